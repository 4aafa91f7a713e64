"""From a checked plant to the kernel's tables."""

from collections import Counter, defaultdict
from functools import cache
from hashlib import blake2b
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.compiler.memory import Block, table_kinds
from floorsweep.core.engine.servicing import Servicing
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Cause, Duty, Event, Family, Fate, Share, Total
from floorsweep.core.kernel.dispatch import TASK_FACTS
from floorsweep.core.kernel.events import clock_rows
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.tallies import BINS
from floorsweep.core.model.distributions import Distribution, constant
from floorsweep.core.model.factory import Factory, Route
from floorsweep.core.model.plant import Crew, Option, Station
from floorsweep.core.model.policies import FEATURES, Policy
from floorsweep.core.times import WEEK, merged, ticks

_FEWEST_SEATS = 16  # a crew with fewer stations looks at them all
_MOST_SHELVES = 100  # beyond so many products, looking at every job is quicker than at every shelf


@cache
def salt(*source: object) -> int:
    """A number for a source of randomness, from its name alone."""
    return int.from_bytes(blake2b(repr(source).encode(), digest_size=8).digest()) >> 2


def lay_out(factory: Factory) -> Block:
    return Layout(factory).block()


def dist_row(time: Distribution, unit: float = TICKS_PER_MINUTE) -> tuple[int, int, float, float, float]:
    if time.is_fixed:
        return Family.CONSTANT, round(time.average * unit), 0, 0, 0
    return Family[time.dist.upper()], round(time.average * unit), *time.coefficients(unit)


def _numbered(names: Any) -> defaultdict[Any, int]:
    return defaultdict(lambda: NONE, {name: index for index, name in enumerate(names)})


def _ticks_or(time: float | None, default: int) -> int:
    return default if time is None else ticks(time)


class _Mode(NamedTuple):
    """A row of `modes`, with the values that hold where a cause has no use for a field."""

    machine: int
    cause: Cause
    salt: int = 0
    on_busy_clock: bool = False
    between: int = NONE
    repair: int = NONE
    crew: int = NONE
    fate: Fate = Fate.RESUME
    dated: bool = False
    first_time: int = 0
    times: int = 0
    turn: float = 0.0
    phase_salt: int = 0
    first_renewed: int = 0
    renewed: int = 0
    busy_share: float = 1.0
    spent_at_start: int = 0
    age_known: bool = False


class Layout:
    def __init__(self, factory: Factory) -> None:
        self.factory, self.plant = factory, factory.plant
        self.rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self.fields: dict[str, list[str]] = {}
        self.stations, self.crews = _numbered(self.plant.stations), _numbered(self.plant.crews)
        self.products = _numbered(factory.parts_first)
        self.known_dists: dict[tuple[int, float], tuple[int, Distribution]] = {}
        self.calendars: dict[tuple[str, ...], int] = {}
        self.gates: dict[tuple[str, ...], int] = {(name,): index for name, index in self.stations.items()}
        self.shelves: dict[str, dict[tuple[int, str], int]] = {name: {} for name in self.plant.stations}
        self.sortings = {name: self.sorting(name) for name in self.plant.stations}
        self.seats = defaultdict[str | None, dict[str, int]](dict)  # each crew's stations
        for name, station in self.plant.stations.items():
            self.seats[station.crew][name] = len(self.seats[station.crew])
        self.first_steps: dict[str, list[int]] = {}
        self.batch_steps: dict[str, list[int]] = {}
        self.servicing = Servicing(factory)
        self.crew_gauges = len(Total) + len(Share) * len(self.plant.stations)
        self.pool_gauges = self.crew_gauges + len(Duty) * len(self.plant.crews)

    def add(self, table: str, **fields: Any) -> int:
        if table not in self.fields:
            self.fields[table] = list(fields)
        self.rows[table].append(tuple(fields.values()))
        return len(self.rows[table]) - 1

    def next(self, table: str) -> int:
        return len(self.rows[table])

    def extend(self, table: str, values: Any) -> int:
        first = self.next(table)
        self.fields[table] = ["value"]
        self.rows[table] += zip(values)
        return first

    def dist(self, time: Distribution | None, unit: float = TICKS_PER_MINUTE) -> int:
        if time is None:
            return NONE
        if (id(time), unit) not in self.known_dists:
            family, mean, a, b, c = dist_row(time, unit)
            if family == Family.EMPIRICAL:
                a, b = self.extend("reals", (value * unit for value in sorted(time.values))), len(time.values)
            row = self.add("dists", family=family, mean=mean, a=a, b=b, c=c)
            self.known_dists[id(time), unit] = row, time  # keeping `time` keeps its id unique
        return self.known_dists[id(time), unit][0]

    def calendar(self, shifts: list[str]) -> int:
        key = tuple(sorted(shifts))
        if shifts and key not in self.calendars:
            edges = self.factory.timetable(shifts)
            starts_on = edges[0] == 0
            if starts_on:
                edges = edges[1:-1] if edges[-1] == ticks(WEEK) else [*edges[1:], ticks(WEEK)]
            first = self.extend("indices", edges)
            self.calendars[key] = self.add("calendars", first_time=first, times=len(edges), starts_on=starts_on)
        return self.calendars.get(key, NONE)

    def add_policy(self, policy: Policy) -> None:
        first = self.next("terms")
        for feature, weight in policy.terms.items():
            self.add("terms", feature=FEATURES.index(feature), weight=weight)
        asks = 2 if policy.network else 1 if policy.is_outside else NEVER
        self.add("policies", first_term=first, terms=len(policy.terms), asks_from=asks, k=policy.k, b=policy.b)

    def chooser(self, name: str) -> int:
        """The policy that picks a station's jobs."""
        crew = self.plant.stations[name].crew
        return len(self.plant.stations) + self.crews[crew] if crew else self.stations[name]

    def sorting(self, name: str) -> tuple[tuple[str, float] | None, bool]:
        """The term that keeps a station's shelves sorted, if one can, and whether each product has its own shelf."""
        station, policy = self.plant.stations[name], self.factory.policies[self.chooser(name)]
        if station.batch:  # the rest of a batch follows a plain rule, or else goes by waiting time
            plain = len(policy.terms) == 1 and "setup" not in policy.terms
            return policy.sort_by if plain else None, not station.batch.mix or station.setup is not None
        if station.setup and "setup" in policy.terms and policy.sort_by:
            return (policy.sort_by, True) if len(self.products) <= _MOST_SHELVES else (None, False)
        return policy.sort_by, False

    def add_step(self, product: str, option: Option, step: list[Option], visit: int, following: int, back: int) -> None:
        """`back` is where rework goes. Shelves are numbered within their station until all are known."""
        station = self.plant.stations[option.station]
        shelves, (_, apart) = self.shelves[option.station], self.sortings[option.station]
        self.add(
            "steps",
            station=self.stations[option.station],
            choices=len(step),
            gate=self.gates.setdefault(tuple(other.station for other in step), len(self.gates)),
            shelf=shelves.setdefault((self.factory.hands(option), product if apart else ""), len(shelves)),
            time=self.dist(self.factory.time(option)),
            salt=salt("time", option.station, visit),
            following=following,
            rework_to=back,
            scrap=station.scrap,
            rework=station.rework.share if station.rework and back != NONE else 0.0,
        )

    def add_route(self, product: str, route: Route) -> int:
        firsts = self.first_steps[product] = list(accumulate(map(len, route), initial=self.next("steps")))
        benches: list[tuple[Option, int, int]] = []
        visits = Counter[str]()
        for position, step in enumerate(route):
            for option in step:
                rework, back = self.plant.stations[option.station].rework, NONE
                if rework and (earlier := self.factory.rework_step(route, position, option.station)) is not None:
                    back = firsts[earlier]
                elif rework:
                    back = firsts[-1] + len(benches)
                    benches.append((Option.model_construct(station=rework.to), -1 - position, firsts[position]))
                following = firsts[position + 1] if position + 1 < len(route) else NONE
                self.add_step(product, option, step, visits[option.station], following, back)
                visits[option.station] += 1
        for bench, visit, following in benches:
            self.add_step(product, bench, [bench], visit, following, NONE)
        return firsts[0]

    def find_batch_steps(self, product: str) -> list[int]:
        """The steps, its own and its parts', at which a job waits for a batch to fill."""
        found = {step for part in self.factory.products[product].parts for step in self.batch_steps[part]}
        options = [option for step in self.factory.route(product) for option in step]
        for row, option in enumerate(options, self.first_steps[product][0]):
            if self.plant.stations[option.station].batch:
                found.add(row)
        return sorted(found)

    def add_products(self) -> None:
        groups, threshold = _numbered(["", *self.factory.reported]), 0.0
        last_sold = [name for name in self.products if self.factory.mix[name] > 0][-1]
        for name in self.products:
            product, route = self.factory.products[name], self.factory.route(name)
            threshold = 1.0 if name == last_sold else threshold + self.factory.mix[name]
            first_step = self.add_route(name, route)
            batch_steps = self.batch_steps[name] = self.find_batch_steps(name)
            self.add(
                "products",
                first_step=first_step,
                first_batch_step=self.extend("indices", batch_steps),
                batch_steps=len(batch_steps),
                steps=len(route),
                shuffled=product.route_order == "random",
                first_part=self.next("parts"),
                parts=len(product.parts),
                group=groups.get(name, NONE),
                salt=salt("part", name),
                threshold=threshold,
            )
            for part, count in product.parts.items():
                self.add("parts", product=self.products[part], count=count)

    def add_machines(self, name: str, station: Station) -> None:
        outages = merged((ticks(outage.at), ticks(outage.at) + ticks(outage.duration)) for outage in station.outages)
        first_outage = self.extend("indices", outages)
        for number in range(station.machines):
            machine, first = self.next("machines"), self.next("modes")
            for position in range(len(station.failures)):
                self.add("modes", **self.failure_mode(name, number, position)._asdict())
            for position in range(len(station.maintenance)):
                self.add("modes", **self.maintenance_mode(name, number, position)._asdict())
            if outages:
                outage = _Mode(machine, Cause.OUTAGE, dated=True, first_time=first_outage, times=len(outages))
                self.add("modes", **outage._asdict())
            self.add("machines", station=self.stations[name], first_mode=first, modes=self.next("modes") - first)

    def failure_mode(self, name: str, number: int, position: int) -> _Mode:
        failure = self.plant.stations[name].failures[position]
        starts_new = failure.between.is_fixed and not self.plant.finds_warmup
        return _Mode(
            machine=self.next("machines"),
            cause=Cause.FAILURE,
            salt=salt("failure", name, number, failure.name or position),
            on_busy_clock=failure.clock == "busy",
            between=self.dist(failure.between),
            repair=self.dist(failure.repair),
            crew=self.crews[failure.crew],
            fate=Fate[failure.job.upper()],
            dated=failure.age is not None,
            spent_at_start=_ticks_or(failure.age, 0),
            age_known=failure.age is not None or starts_new,
        )

    def maintenance_mode(self, name: str, number: int, position: int) -> _Mode:
        station = self.plant.stations[name]
        work = station.maintenance[position]
        failures = [failure.name for failure in station.failures]
        return _Mode(
            machine=self.next("machines"),
            cause=Cause.MAINTENANCE,
            salt=salt("maintenance", name, number, position),
            on_busy_clock=work.clock == "busy",
            between=self.dist(constant(work.every)),
            repair=self.dist(work.duration),
            crew=self.crews[work.crew],
            dated=work.first is not None,
            first_time=_ticks_or(self.servicing.first_service(name, number, work), NONE),
            turn=self.servicing.turn(name, number, work),
            phase_salt=salt("phase", name, position),
            first_renewed=self.extend("indices", [failures.index(failure) for failure in work.renews]),
            renewed=len(work.renews),
            busy_share=self.servicing.busy_share(name) if station.renews_across_clocks(work) else 1.0,
        )

    def setups(self, station: Station) -> dict[str, int]:
        if station.setup is None or station.setup.always:
            return {
                "setups": self.dist(station.setup.always if station.setup else None),
                "setup_classes": 0,
                "setup_width": 0,
            }
        pairs = station.setup.pairs
        named = ["", *dict.fromkeys(name for last, times in pairs.items() for name in (last, *times))]
        matrix = [self.dist(pairs.get(last, {}).get(product)) for last in named for product in named]
        classes = {name: index for index, name in enumerate(named)}
        return {
            "setups": self.extend("indices", matrix),
            "setup_classes": self.extend("indices", [classes.get(name, 0) for name in self.products]),
            "setup_width": len(named),
        }

    def add_station(self, name: str, station: Station) -> None:
        index, batch, pools = self.stations[name], station.batch, list(self.plant.pallets.values())
        side_gates = [gate for members, gate in self.side_gates if name in members]
        sort_by, _ = self.sortings[name]
        feature, weight = sort_by or ("waited", -1)
        x, y = station.position or (0, 0)
        self.add(
            "stations",
            first_machine=self.next("machines"),
            machines=station.machines,
            buffer=NEVER if station.places is None else station.places,
            transit=ticks(station.conveyor.transit) if station.conveyor else 0,
            first_shelf=self.next("shelves"),
            shelves=len(self.shelves[name]),
            first_side_gate=self.extend("indices", side_gates),
            side_gates=len(side_gates),
            policy=self.chooser(name),
            sortable=sort_by is not None,
            sort_by=(FEATURES.index(feature), weight),
            crew=self.crews[station.crew],
            seat=len(self.seats[station.crew]) + self.seats[station.crew][name],
            setup_crew=self.crews[station.setters],
            **self.setups(station),
            load=self.dist(station.load),
            unload=self.dist(station.unload),
            batch_size=batch.size if batch else 1,
            batch_min=batch.fewest if batch else 1,
            batch_wait=_ticks_or(batch.wait if batch and batch.fewest > 1 else None, NEVER),
            takes_pallet=_numbered(pool.start for pool in pools)[name],
            frees_pallet=_numbered(pool.end for pool in pools)[name],
            calendar=self.calendar(station.shifts),
            finishes=station.at_shift_end == "finish",
            driven=station.trip is not None,
            gauges=len(Total) + len(Share) * index,
            x=x,
            y=y,
        )
        for hands, _ in self.shelves[name]:
            self.add("shelves", hands=hands)
        self.add_machines(name, station)

    def add_crew(self, name: str, crew: Crew) -> None:
        stations, index, first = self.plant.stations, self.crews[name], self.next("workers")
        for member in crew.everyone.values():
            skills = dict.fromkeys(stations, 1.0) if member.skills is None else member.skills
            speeds = self.extend("reals", [member.speed * skills.get(station, 0) for station in stations])
            calendar = self.calendar(crew.shifts if member.shifts is None else member.shifts)
            for _ in range(member.size):
                self.add("workers", crew=index, calendar=calendar, speeds=speeds)
        alike = all(member.skills is None for member in crew.everyone.values())
        seats, policy = len(self.seats[name]), self.factory.policies[len(stations) + index]
        bracketed = alike and seats >= _FEWEST_SEATS and policy.sorts_across_stations
        self.add(
            "crews",
            first_worker=first,
            workers=self.next("workers") - first,
            policy=len(stations) + index,
            alike=alike,
            bracket=self.extend("brackets", [NONE] * 2 * seats) if bracketed else NONE,
            repairs=any(name in station.menders for station in stations.values()),
            finishes=crew.at_shift_end == "finish" or name in self.factory.fleets,
            pace=TICKS_PER_MINUTE / crew.walking_speed if any(s.position for s in stations.values()) else 0,
            gauges=self.crew_gauges + len(Duty) * index,
        )

    def bookings(self) -> Any:
        """Opening WIP, numbered below 0, then the order book by arrival."""
        stocks, book = self.plant.demand.opening_wip, self.factory.book
        standing = sum(stock.quantity for stock in stocks)
        rows = np.zeros(standing + (len(book.names) if book else 0), table_kinds(Floor)["book"].dtype)
        rows["quantity"], rows["due"], rows["step"], rows["pallet"] = 1, NEVER, NONE, NONE
        rows["number"] = np.arange(len(rows)) - standing
        rows["order"] = np.where(rows["number"] < 0, np.arange(len(rows)), NONE)
        for stock, end in zip(stocks, accumulate(stock.quantity for stock in stocks), strict=True):
            product, position = self.factory.whereabouts(stock)
            jobs = rows[end - stock.quantity : end]
            jobs["product"], jobs["step"] = self.products[product], self.first_steps[product][position]
            jobs["pallet"] = _numbered(self.plant.pallets)[self.factory.pallets_on(product)[position]]
        if book:
            orders, dated = rows[standing:], ~np.isnan(book.dues)
            orders["product"] = [self.products[name] for name in book.products]
            orders["arrival"] = np.rint(book.arrivals * TICKS_PER_MINUTE)
            orders["due"][dated] = np.rint(book.dues[dated] * TICKS_PER_MINUTE)
            orders["quantity"], orders["priority"] = book.quantities, book.priorities
        return rows[np.argsort(rows["arrival"], kind="stable")]

    def has_dates(self) -> bool:
        dated_modes = any(_Mode._make(mode).dated for mode in self.rows["modes"])
        return dated_modes or any(link.closures for link in self.plant.paths)

    def settings(self) -> dict[str, Any]:
        demand, run = self.plant.demand, self.plant.run
        by_orders = bool(run.length and run.length.in_orders)
        count = int if by_orders else ticks
        return {
            "seed": run.seed,
            "endless": demand.is_endless,
            "external": demand.external,
            "on_offer": demand.is_endless and demand.wip_limit is None,
            "interarrival": self.dist(demand.interarrival, unit=TICKS_PER_MINUTE / demand.scale),
            "quantity": self.dist(demand.quantity, unit=1),
            "due_after": _ticks_or(demand.due.after, NEVER),
            "due_factor": demand.due.work_factor or 0,
            "wip_limit": demand.wip_limit or NEVER,
            "times_known": demand.times_known,
            "failure_event": Event.FAILURE if run.ties == "failure_first" else Event.LATE_FAILURE,
            "warmup": count(run.warmup.amount) if run.warmup else 0,
            "length": count(run.length.amount) if run.length else NEVER,
            "by_orders": by_orders,
            "dates_wait": self.plant.finds_warmup and self.has_dates(),
            "drain": _ticks_or(run.drain, NONE),
        }

    def margin(self) -> int:
        """Twice the rows that one action can take from a pool, since a decision may come before the pools grow."""
        held = sum(s.machines * (s.batch.size if s.batch else 1) for s in self.plant.stations.values())
        parts = max(sum(product.parts.values()) for product in self.factory.products.values())
        return 32 + 8 * (held + parts + self.next("modes") + self.next("workers") + self.next("calendars"))

    def block(self) -> Block:
        for policy in self.factory.policies:
            self.add_policy(policy)
        self.add_products()
        self.side_gates = [(members, gate) for members, gate in self.gates.items() if len(members) > 1]
        for name, station in self.plant.stations.items():
            self.add_station(name, station)
        for name, crew in self.plant.crews.items():
            self.add_crew(name, crew)
        for index, pool in enumerate(self.plant.pallets.values()):
            start, back = self.stations[pool.start], ticks(pool.return_time)
            self.add("pools", count=pool.count, station=start, return_time=back, gauge=self.pool_gauges + index)
        settings, bookings, margin = self.settings(), self.bookings(), self.margin()
        activities, groups = self.next("machines") + self.next("modes"), 1 + len(self.factory.reported)
        sizes = {name: self.next(name) for name in table_kinds(Floor)}
        sizes |= {
            "activities": activities,
            "clocks": clock_rows(self.next("machines")),
            "gates": len(self.gates) + 1,
            "book": len(bookings),
        }
        sizes |= {"gauges": self.pool_gauges + self.next("pools"), "groups": groups, "bins": groups * BINS}
        shown = max((len(policy.terms) for policy in self.factory.policies if policy.is_outside), default=NONE)
        block = Block.zeros(Floor, sizes | pool_sizes(2 * margin, 2 * margin, activities, shown))
        for table, fields in self.fields.items():
            for name, column in zip(fields, zip(*self.rows[table], strict=True), strict=False):
                block[table][name] = list(column)
        for name, value in {**settings, "margin": margin}.items():
            block.root[name] = value
        block["book"][:] = bookings
        block["activities"]["machine"] = [*range(self.next("machines")), *block["modes"]["machine"]]
        block["machines"]["first_product"] = NONE
        block["machines"]["gauges"] = block["stations"]["gauges"][block["machines"]["station"]]
        block["steps"]["shelf"] += block["stations"]["first_shelf"][block["steps"]["station"]]
        return block


def pool_sizes(jobs: int, events: int, activities: int, features: int) -> dict[str, int]:
    """`features` is the most that an outsider is shown of a task, or NONE if none decides."""
    views = 0 if features == NONE else (len(TASK_FACTS) + features) * (jobs + activities)
    return {"jobs": jobs, "orders": jobs, "tasks": jobs + activities, "views": views, "heap": events}
