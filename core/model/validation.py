"""The rules of a plant description that span several of its parts."""

from collections import Counter
from collections.abc import Collection

from floorsweep.core.errors import InputError, Place, at, unknown
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Crew, Maintenance, Option, Product, Station
from floorsweep.core.times import DAY, LONGEST, spelled, ticks

MOST_MACHINES = 100_000
MOST_WORKERS = 10_000
MOST_PARTS = 100_000  # in one assembly
MOST_SHUFFLED = 60  # steps of a route in random order


def check(factory: Factory) -> None:
    """Raise an `InputError` for the first rule that the plant breaks."""
    plant = factory.plant
    for name, shift in plant.shifts.items():
        for index, pause in enumerate(shift.breaks):
            if (pause.at - shift.start) % DAY + pause.duration > ((shift.end - shift.start) % DAY or DAY):
                raise InputError(
                    "this break is not within the shift. Move or shorten it.", "shifts", name, "breaks", index
                )
        if not factory.timetable([name]):
            raise InputError("its breaks leave no time to work. Shorten them.", "shifts", name)
    for name, crew in plant.crews.items():
        with at("crews", name):
            _check_crew(factory, crew)
    for name, station in plant.stations.items():
        with at("stations", name):
            _check_station(factory, name, station)
    _check_positions(factory)
    _check_products(factory)
    _check_pallets(factory)
    _check_vehicles(factory)
    with at("demand"):
        _check_demand(factory)
    with at("run"):
        _check_run(factory)
    _within(sum(station.machines for station in plant.stations.values()), MOST_MACHINES, "machines", "stations")
    _within(sum(crew.headcount for crew in plant.crews.values()), MOST_WORKERS, "workers", "crews")


def _within(count: int, limit: int, things: str, *place: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {things} are past the limit of {limit:,}. Use fewer.", *place)


def _known(kind: str, name: str | None, names: Collection[str], *place: str | int) -> None:
    if name is not None and name not in names:
        raise InputError(unknown(kind, name, names), *place)


def _not_zero(time: float, *place: str | int) -> None:
    if ticks(time) == 0:
        raise InputError("a time of 0 would repeat for ever within one instant. Give a longer one.", *place)


def _check_crew(factory: Factory, crew: Crew) -> None:
    if (crew.size is None) == (not crew.members):
        raise InputError("give either `size`, or `members` where workers differ.")
    for shift in crew.shifts:
        _known("shift", shift, factory.plant.shifts, "shifts")
    for name, member in crew.members.items():
        for shift in member.shifts or []:
            _known("shift", shift, factory.plant.shifts, "members", name, "shifts")
        for station in member.skills or {}:
            _known("station", station, factory.plant.stations, "members", name, "skills")


def _staffed(factory: Factory, crew: str | None, station: str, hands: int, *place: str | int) -> None:
    """Enough of the crew must be able to work at the station, at the same time."""
    _known("crew", crew, factory.plant.crews, *place)
    if crew is None:
        return
    spec, changes = factory.plant.crews[crew], Counter[int]()
    for member in spec.everyone.values():
        if member.skills is None or station in member.skills:
            shifts = spec.shifts if member.shifts is None else member.shifts
            for turn, time in enumerate(factory.timetable(shifts) if shifts else [0]):
                changes[time] += -member.size if turn % 2 else member.size
    present = most = 0
    for time in sorted(changes):
        present += changes[time]
        most = max(most, present)
    if most < hands:
        raise InputError(
            f"station '{station}' needs {hands} of crew '{crew}', but at most {most} who can work there are ever "
            "on duty. Raise the crew's size, or add the skill.",
            *place,
        )


def _check_renewed(station: Station, work: Maintenance) -> None:
    names = [failure.name for failure in station.failures if failure.name]
    for name in work.renews:
        if not names:
            raise InputError(f"no failure of this station has a name. Add `name: {name}` to the one that is renewed.")
        _known("failure", name, names)


def _jobs_per_card(factory: Factory, station: str) -> int:
    """The most jobs at a station that count as one against `wip_limit`: the parts of one assembly."""
    jobs: dict[str, int] = {}
    for name in factory.parts_first:
        parts = sum(count * jobs[part] for part, count in factory.products[name].parts.items())
        jobs[name] = max(parts, 1) if station in factory.visits(name) else parts
    return max(*jobs.values(), 1)


def _room_to_wait(factory: Factory, name: str, most: int) -> int:
    """How many jobs can wait at a station at one time, up to `most`. A station without a buffer has no such limit."""
    room = min(factory.plant.stations[name].places or most, most)
    if limit := factory.plant.demand.wip_limit:
        return min(room, limit * _jobs_per_card(factory, name))
    return room


def _check_station(factory: Factory, name: str, station: Station) -> None:
    plant, given = factory.plant, station.model_fields_set
    _staffed(factory, station.crew, name, station.workers, "crew")
    _staffed(factory, station.setters, name, 1, "setup_crew")
    for key in sorted(given & {"workers", "load", "unload"} if not station.crew else ()):
        raise InputError(f"`{key}` is about workers, and the station has no `crew`. Add one, or remove this.", key)
    if station.crew and station.dispatch:
        raise InputError(f"the crew chooses here. Remove `dispatch`, and set crews.{station.crew}.policy.", "dispatch")
    if station.setup_crew and not station.setup:
        raise InputError("the station has no `setup`. Add one, or remove this.", "setup_crew")
    if station.conveyor and station.buffer is not None:
        raise InputError("the conveyor is this station's buffer. Remove `buffer`, and set its `capacity`.", "buffer")
    for shift in station.shifts:
        _known("shift", shift, plant.shifts, "shifts")
    for index, failure in enumerate(station.failures):
        _not_zero(failure.between.average, "failures", index, "between")
        _staffed(factory, failure.crew, name, 1, "failures", index, "crew")
        if failure.name and [other.name for other in station.failures].index(failure.name) < index:
            raise InputError(f"two failures are named '{failure.name}'. Rename one.", "failures", index, "name")
    for index, work in enumerate(station.maintenance):
        _staffed(factory, work.crew, name, 1, "maintenance", index, "crew")
        if work.clock == "calendar" and ticks(work.duration.average) >= ticks(work.every):
            raise InputError("it lasts as long as its interval. Shorten `for`.", "maintenance", index)
        if work.clock == "busy" and work.first is not None:
            raise InputError("`first` is a time on the calendar clock. Remove it.", "maintenance", index, "first")
        with at("maintenance", index, "renews"):
            _check_renewed(station, work)
    for last, times in station.setup.pairs.items() if station.setup else ():
        for product in (last, *times):
            _known("product", product, factory.products, "setup", last)
        if last in times and times[last].average > 0:
            raise InputError(
                f"no setup is made from '{last}' to itself. Remove it, or use `load`.", "setup", last, last
            )
    if station.rework:
        _known("station", station.rework.to, plant.stations, "rework", "to")
        if station.scrap + station.rework.share >= 1:
            raise InputError("scrap and rework leave no good job. Keep their sum below 1.", "rework", "share")
    if batch := station.batch:
        if batch.fewest > batch.size:
            raise InputError(f"{batch.min} is above the size {batch.size}. Lower it.", "batch", "min")
        room = _room_to_wait(factory, name, batch.size)
        if batch.wait is None and room < batch.fewest:
            raise InputError(
                f"only {room} jobs can wait here, and a batch needs {batch.fewest}. "
                "Raise the buffer or `wip_limit`, lower `min`, or give a longest `wait`.",
                "batch",
            )


def _check_positions(factory: Factory) -> None:
    stations = factory.plant.stations
    placed = next((name for name, station in stations.items() if station.position), None)
    for name, station in stations.items() if placed else ():
        crews = {station.crew, station.setters, *station.menders}
        if not station.position and not station.trip and crews != {None}:
            raise InputError(f"workers come here, and '{placed}' has a `position`. Give it one too.", "stations", name)


def _check_option(factory: Factory, product: Product, option: Option, *place: str | int) -> None:
    stations = factory.plant.stations
    _known("station", option.station, stations, *place)
    station = stations[option.station]
    if option.time is None and station.time is None:
        raise InputError("it has no `time`. Give one here, or in each step that visits it.", "stations", option.station)
    if option.workers:
        if not station.crew:
            raise InputError(f"station '{option.station}' has no `crew`. Add one, or remove `workers`.", *place)
        _staffed(factory, station.crew, option.station, option.workers, *place)
    if station.rework and product.route_order == "random":
        raise InputError(f"station '{option.station}' has rework, which needs `route_order: fixed`.", *place)


def _check_products(factory: Factory) -> None:
    stations, sizes = factory.plant.stations, dict[str, int]()
    for name in factory.parts_first:
        product, route = factory.products[name], factory.route(name)
        for position, step in enumerate(route):
            for option in step:
                _check_option(factory, product, option, "products", name, "route", position)
                rework = stations[option.station].rework
                off_route = rework and factory.rework_step(route, position, option.station) is None
                if rework and rework.to and off_route and stations[rework.to].time is None:
                    raise InputError(
                        f"rework from '{option.station}' comes here. Give it a `time`.", "stations", rework.to
                    )
        if product.route_order == "random":
            _within(len(route), MOST_SHUFFLED, "steps in random order", "products", name, "route")
        sizes[name] = sum(count * (1 + sizes[part]) for part, count in product.parts.items())
        _within(sizes[name], MOST_PARTS, "parts", "products", name, "parts")
    if factory.book:
        return
    parts = {part for product in factory.products.values() for part in product.parts}
    shares = {name: p.share for name, p in factory.products.items() if p.share is not None or name not in parts}
    given = [share for share in shares.values() if share is not None]
    for name in (name for name, share in shares.items() if given and share is None):
        raise InputError("it has no `share`, though others do. Give every product one, or none.", "products", name)
    if given and max(given) < 1 and abs(sum(given) - 1) > 0.011:
        raise InputError(
            f"the shares add up to {sum(given):g}. Make it 1, or give weights such as 7 and 3.", "products"
        )


def _check_pallets(factory: Factory) -> None:
    stations, taken = factory.plant.stations, set[tuple[str, str | None]]()
    for name, pallets in factory.plant.pallets.items():
        for key, station in (("from", pallets.start), ("to", pallets.end)):
            _known("station", station, stations, "pallets", name, key)
            if station and (key, station) in taken:
                raise InputError(f"other pallets have `{key}: {station}` too. Merge the two.", "pallets", name, key)
            taken.add((key, station))
        if stations[pallets.start].batch:
            raise InputError(
                f"'{pallets.start}' works in batches. Start at a station before it.", "pallets", name, "from"
            )
    for name in factory.products if taken else ():
        factory.pallets_on(name)


def _check_vehicles(factory: Factory) -> None:
    plant, seen = factory.plant, set[tuple[str, str]]()
    for index, link in enumerate(plant.paths):
        ways = {(link.start, link.end)} if link.one_way else {(link.start, link.end), (link.end, link.start)}
        if link.start == link.end or ways & seen:
            raise InputError(f"'{link.start}' and '{link.end}' are joined already. Remove this link.", "paths", index)
        seen |= ways
    stops: list[tuple[str, Place]] = [(c.home, ("crews", name, "home")) for name, c in plant.crews.items() if c.home]
    for name, station in plant.stations.items():
        if bool(station.trip) != (station.crew in factory.fleets):
            raise InputError("a trip needs a `crew` of vehicles, and such a crew makes only trips.", "stations", name)
        if station.trip:
            for key in sorted(station.model_fields_set & {"setup", "load", "unload", "shifts", "workers", "position"}):
                raise InputError(f"`{key}` does not go with `trip`. Remove it.", "stations", name, key)
            stops += [(stop, ("stations", name, "trip")) for stop in (station.trip.start, station.trip.end)]
    for stop, place in stops:
        import networkx

        _known("place in `paths`", stop, factory.roads, *place)
        for start, end in ((stop, stops[0][0]), (stops[0][0], stop)):
            if not networkx.has_path(factory.roads, start, end):
                raise InputError(f"no path leads from '{start}' to '{end}'. Add a link to `paths`.", *place)


def _check_demand(factory: Factory) -> None:
    demand, stations = factory.plant.demand, factory.plant.stations
    if bool(demand.interarrival) + bool(demand.orders) + demand.external > 1:
        raise InputError("give only one of `interarrival`, `orders` and `external`.")
    if demand.external and not factory.is_hybrid:
        raise InputError("nothing here brings orders. Add `processes`, or remove this.", "external")
    if demand.gap is not None:
        _not_zero(demand.gap, "interarrival")
    if demand.scale != 1 and not (demand.interarrival or demand.orders):
        raise InputError("`scale` goes with `interarrival` or `orders`. Add one, or remove this.", "scale")
    if demand.quantity and not demand.interarrival:
        raise InputError("`quantity` goes with `interarrival`. Add that, or remove this.", "quantity")
    if demand.quantity and not 1 <= demand.quantity.average <= 100_000:
        raise InputError(f"{demand.quantity.average:g} is impossible. Give 1 to 100,000 on average.", "quantity")
    if demand.due.after is not None and demand.due.work_factor is not None:
        raise InputError("give `after` or `work_factor`, not both.", "due")
    standing = Counter[str]()
    for index, stock in enumerate(demand.opening_wip):
        with at("opening_wip", index):
            _known("station", stock.station, stations, "station")
            _known("product", stock.product, factory.products, "product")
            if stock.product is None and len(factory.products) > 1:
                raise InputError("there are several products. Say which with `product`.")
            product, position = factory.whereabouts(stock)
            if factory.products[product].route_order == "random":
                raise InputError(f"'{product}' has its route in random order, so it cannot start midway. Remove this.")
            station = stations[stock.station]
            standing[stock.station] += stock.quantity
            machines = 0 if station.conveyor else station.machines * (station.batch.size if station.batch else 1)
            if station.places is not None and standing[stock.station] > station.places + machines:
                raise InputError(
                    f"'{stock.station}' holds only {station.places + machines} jobs. Give fewer.", "quantity"
                )
            if pool := factory.pallets_on(product)[position]:
                standing[f"pallets.{pool}"] += stock.quantity
                if standing[f"pallets.{pool}"] > factory.plant.pallets[pool].count:
                    raise InputError(f"these jobs need more pallets than '{pool}' has. Give fewer.", "quantity")
    _within(sum(stock.quantity for stock in demand.opening_wip), 1_000_000, "jobs", "opening_wip")


def _check_run(factory: Factory) -> None:
    length, warmup = factory.plant.run.length, factory.plant.run.warmup
    if length and (length.amount if length.in_orders else ticks(length.amount)) == 0:
        raise InputError("a window of 0 measures nothing. Give a longer one, such as '5 d'.", "length")
    if warmup and warmup.amount > 0:
        if warmup.in_orders != bool(length and length.in_orders):
            raise InputError("count both `warmup` and `length` in orders, or both in time.", "warmup")
        if length and not length.in_orders and warmup.amount + length.amount > LONGEST:
            raise InputError("with the warm-up, the run is over 100 years. Shorten it.", "length")
        book = factory.book
        if book and warmup.amount > (len(book.names) - 1 if warmup.in_orders else book.arrivals.max()):
            last = spelled(book.arrivals.max())
            raise InputError(f"the last order arrives at {last}, before the warm-up ends. Shorten it.", "warmup")
