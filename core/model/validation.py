"""The rules of a plant description that span several of its parts."""

from collections import Counter
from collections.abc import Collection
from itertools import accumulate

from floorsweep.core.errors import InputError, Place, at, unknown
from floorsweep.core.model.factory import Factory, Route
from floorsweep.core.model.plant import Batch, Crew, Link, Maintenance, Option, Plant, Product, Setup, Station, Stock
from floorsweep.core.times import LONGEST, spelled, ticks

MOST_MACHINES = 100_000
MOST_WORKERS = 10_000
MOST_PARTS = 100_000  # in one assembly
MOST_OPENING_JOBS = 1_000_000
MOST_SHUFFLED = 60  # steps of a route in random order


def check(factory: Factory) -> None:
    """Raise an `InputError` for the first rule that the plant breaks."""
    plant = factory.plant
    for name in plant.shifts:
        with at("shifts", name):
            _check_shift(factory, name)
    for name, crew in plant.crews.items():
        with at("crews", name):
            _check_crew(factory, crew)
    for name, station in plant.stations.items():
        with at("stations", name):
            _check_station(factory, name, station)
    _check_positions(factory)
    _check_products(factory)
    _check_pallets(factory)
    _check_paths(plant.paths)
    _check_trips(factory)
    _check_connections(factory)
    with at("demand"):
        _check_demand(factory)
    with at("run"):
        _check_run(factory)
    _check_count(sum(station.machines for station in plant.stations.values()), MOST_MACHINES, "machines", "stations")
    _check_count(sum(crew.headcount for crew in plant.crews.values()), MOST_WORKERS, "workers", "crews")


def _check_count(count: int, limit: int, things: str, *place: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {things} are past the limit of {limit:,}. Use fewer.", *place)


def _check_name(kind: str, name: str | None, names: Collection[str], *place: str | int) -> None:
    if name is not None and name not in names:
        raise InputError(unknown(kind, name, names), *place)


def _check_not_zero(time: float, *place: str | int) -> None:
    if ticks(time) == 0:
        raise InputError("a time of 0 would repeat for ever within one instant. Give a longer one.", *place)


def _check_shift(factory: Factory, name: str) -> None:
    shift = factory.plant.shifts[name]
    for index, pause in enumerate(shift.breaks):
        if shift.minutes_until(pause) + pause.duration > shift.length:
            raise InputError("this break is not within the shift. Move or shorten it.", "breaks", index)
    if not factory.timetable([name]):
        raise InputError("its breaks leave no time to work. Shorten them.")


def _check_crew(factory: Factory, crew: Crew) -> None:
    has_size = crew.size is not None
    if has_size == bool(crew.members):
        raise InputError("give either `size`, or `members` where workers differ.")
    for shift in crew.shifts:
        _check_name("shift", shift, factory.plant.shifts, "shifts")
    for name, member in crew.members.items():
        for shift in member.shifts or []:
            _check_name("shift", shift, factory.plant.shifts, "members", name, "shifts")
        for station in member.skills or {}:
            _check_name("station", station, factory.plant.stations, "members", name, "skills")


def _most_on_duty(factory: Factory, crew: Crew, station: str) -> int:
    """At one time, of those who can work at the station."""
    changes = Counter[int]()
    for member in crew.everyone.values():
        if member.skills is not None and station not in member.skills:
            continue
        shifts = crew.shifts_of(member)
        edges = factory.timetable(shifts) if shifts else [0]
        for start in edges[::2]:
            changes[start] += member.size
        for end in edges[1::2]:
            changes[end] -= member.size
    return max(accumulate((changes[time] for time in sorted(changes)), initial=0))


def _check_staffed(factory: Factory, crew: str | None, station: str, hands: int, *place: str | int) -> None:
    """Enough of the crew must be able to work at the station, at the same time."""
    _check_name("crew", crew, factory.plant.crews, *place)
    if crew is None:
        return
    most = _most_on_duty(factory, factory.plant.crews[crew], station)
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
        _check_name("failure", name, names)


def _jobs_per_card(factory: Factory, station: str) -> int:
    """The most jobs at a station that count as one against `wip_limit`: the parts of one assembly."""
    jobs: dict[str, int] = {}
    for name in factory.parts_first:
        parts = sum(count * jobs[part] for part, count in factory.products[name].parts.items())
        jobs[name] = parts
        if station in factory.visits(name):
            jobs[name] = max(parts, 1)
    return max(*jobs.values(), 1)


def _room_to_wait(factory: Factory, name: str, most: int) -> int:
    """How many jobs can wait at a station at one time, up to `most`. A station without a buffer has no such limit."""
    room = min(factory.plant.stations[name].places or most, most)
    if limit := factory.plant.demand.wip_limit:
        return min(room, limit * _jobs_per_card(factory, name))
    return room


def _check_station(factory: Factory, name: str, station: Station) -> None:
    _check_staffed(factory, station.crew, name, station.workers, "crew")
    _check_staffed(factory, station.setters, name, 1, "setup_crew")
    _check_keys_go_together(station)
    for shift in station.shifts:
        _check_name("shift", shift, factory.plant.shifts, "shifts")
    _check_failures(factory, name, station)
    for index, work in enumerate(station.maintenance):
        with at("maintenance", index):
            _check_maintenance(factory, name, work)
    if station.setup:
        _check_setup(factory, station.setup)
    if station.rework:
        _check_name("station", station.rework.to, factory.plant.stations, "rework", "to")
        if station.scrap + station.rework.share >= 1:
            raise InputError("scrap and rework leave no good job. Keep their sum below 1.", "rework", "share")
    if station.batch:
        _check_batch(factory, name, station.batch)


def _check_keys_go_together(station: Station) -> None:
    about_workers = station.model_fields_set & {"workers", "load", "unload"}
    if about_workers and not station.crew:
        key = min(about_workers)
        raise InputError(f"`{key}` is about workers, and the station has no `crew`. Add one, or remove this.", key)
    if station.crew and station.dispatch:
        raise InputError(f"the crew chooses here. Remove `dispatch`, and set crews.{station.crew}.policy.", "dispatch")
    if station.setup_crew and not station.setup:
        raise InputError("the station has no `setup`. Add one, or remove this.", "setup_crew")
    if station.conveyor and station.buffer is not None:
        raise InputError("the conveyor is this station's buffer. Remove `buffer`, and set its `capacity`.", "buffer")


def _check_failures(factory: Factory, name: str, station: Station) -> None:
    taken = set()
    for index, failure in enumerate(station.failures):
        _check_not_zero(failure.between.average, "failures", index, "between")
        _check_staffed(factory, failure.crew, name, 1, "failures", index, "crew")
        if failure.name in taken:
            raise InputError(f"two failures are named '{failure.name}'. Rename one.", "failures", index, "name")
        if failure.name:
            taken.add(failure.name)


def _check_maintenance(factory: Factory, name: str, work: Maintenance) -> None:
    _check_staffed(factory, work.crew, name, 1, "crew")
    if work.clock == "calendar" and ticks(work.duration.average) >= ticks(work.every):
        raise InputError("it lasts as long as its interval. Shorten `for`.")
    if work.clock == "busy" and work.first is not None:
        raise InputError("`first` is a time on the calendar clock. Remove it.", "first")
    with at("renews"):
        _check_renewed(factory.plant.stations[name], work)


def _check_setup(factory: Factory, setup: Setup) -> None:
    for last, times in setup.pairs.items():
        for product in (last, *times):
            _check_name("product", product, factory.products, "setup", last)
        if last in times and times[last].average > 0:
            problem = f"no setup is made from '{last}' to itself. Remove it, or use `load`."
            raise InputError(problem, "setup", last, last)


def _check_batch(factory: Factory, name: str, batch: Batch) -> None:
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
    if placed is None:
        return
    for name, station in stations.items():
        has_workers = any([station.crew, station.setters, *station.menders])
        if has_workers and not station.position and not station.trip:
            raise InputError(f"workers come here, and '{placed}' has a `position`. Give it one too.", "stations", name)


def _check_option(factory: Factory, product: Product, option: Option, *place: str | int) -> None:
    stations = factory.plant.stations
    _check_name("station", option.station, stations, *place)
    station = stations[option.station]
    if option.time is None and station.time is None:
        raise InputError("it has no `time`. Give one here, or in each step that visits it.", "stations", option.station)
    if option.workers:
        if not station.crew:
            raise InputError(f"station '{option.station}' has no `crew`. Add one, or remove `workers`.", *place)
        _check_staffed(factory, station.crew, option.station, option.workers, *place)
    if station.rework and product.route_order == "random":
        raise InputError(f"station '{option.station}' has rework, which needs `route_order: fixed`.", *place)


def _check_rework_bench(factory: Factory, route: Route, position: int, station: str) -> None:
    """A bench off the route has no step that could give it a time."""
    stations = factory.plant.stations
    rework = stations[station].rework
    if rework is None or rework.to is None:
        return
    is_off_route = factory.rework_step(route, position, station) is None
    if is_off_route and stations[rework.to].time is None:
        raise InputError(f"rework from '{station}' comes here. Give it a `time`.", "stations", rework.to)


def _check_products(factory: Factory) -> None:
    sizes: dict[str, int] = {}
    for name in factory.parts_first:
        product = factory.products[name]
        route = factory.route(name)
        for position, step in enumerate(route):
            for option in step:
                _check_option(factory, product, option, "products", name, "route", position)
                _check_rework_bench(factory, route, position, option.station)
        if product.route_order == "random":
            _check_count(len(route), MOST_SHUFFLED, "steps in random order", "products", name, "route")
        sizes[name] = sum(count * (1 + sizes[part]) for part, count in product.parts.items())
        _check_count(sizes[name], MOST_PARTS, "parts", "products", name, "parts")
    if factory.book is None:
        _check_shares(factory)


def _check_shares(factory: Factory) -> None:
    given = [product.share for product in factory.products.values() if product.share is not None]
    if not given:
        return
    for name, product in factory.products.items():
        if product.share is None and name not in factory.parts:
            raise InputError("it has no `share`, though others do. Give every product one, or none.", "products", name)
    if max(given) < 1 and abs(sum(given) - 1) > 0.011:
        raise InputError(
            f"the shares add up to {sum(given):g}. Make it 1, or give weights such as 7 and 3.", "products"
        )


def _check_pallets(factory: Factory) -> None:
    if not factory.plant.pallets:
        return
    stations = factory.plant.stations
    taken: set[tuple[str, str | None]] = set()
    for name, pallets in factory.plant.pallets.items():
        for key, station in (("from", pallets.start), ("to", pallets.end)):
            _check_name("station", station, stations, "pallets", name, key)
            if station and (key, station) in taken:
                raise InputError(f"other pallets have `{key}: {station}` too. Merge the two.", "pallets", name, key)
            taken.add((key, station))
        if stations[pallets.start].batch:
            raise InputError(
                f"'{pallets.start}' works in batches. Start at a station before it.", "pallets", name, "from"
            )
    for name in factory.products:
        factory.pallets_on(name)  # which refuses a route that the pallets do not fit


def _check_paths(paths: list[Link]) -> None:
    seen: set[tuple[str, str]] = set()
    for index, link in enumerate(paths):
        ways = {(link.start, link.end)}
        if not link.one_way:
            ways.add((link.end, link.start))
        if link.start == link.end or ways & seen:
            raise InputError(f"'{link.start}' and '{link.end}' are joined already. Remove this link.", "paths", index)
        seen |= ways


def _check_trips(factory: Factory) -> None:
    for name, station in factory.plant.stations.items():
        if bool(station.trip) != (station.crew in factory.fleets):
            raise InputError("a trip needs a `crew` of vehicles, and such a crew makes only trips.", "stations", name)
        unfit = station.model_fields_set & {"setup", "load", "unload", "shifts", "workers", "position"}
        if station.trip and unfit:
            key = min(unfit)
            raise InputError(f"`{key}` does not go with `trip`. Remove it.", "stations", name, key)


def _destinations(plant: Plant) -> dict[str, Place]:
    """Where vehicles must be able to go, each with the first place in the study that says so."""
    found: dict[str, Place] = {}
    for name, crew in plant.crews.items():
        if crew.home:
            found.setdefault(crew.home, ("crews", name, "home"))
    for name, station in plant.stations.items():
        if station.trip:
            found.setdefault(station.trip.start, ("stations", name, "trip"))
            found.setdefault(station.trip.end, ("stations", name, "trip"))
    return found


def _check_connections(factory: Factory) -> None:
    """Every destination can be reached from every other if each has a way to the first and back."""
    destinations = _destinations(factory.plant)
    if not destinations:
        return
    import networkx

    first = next(iter(destinations))
    for destination, place in destinations.items():
        _check_name("place in `paths`", destination, factory.roads, *place)
        for start, end in ((destination, first), (first, destination)):
            if not networkx.has_path(factory.roads, start, end):
                raise InputError(f"no path leads from '{start}' to '{end}'. Add a link to `paths`.", *place)


def _check_demand(factory: Factory) -> None:
    demand = factory.plant.demand
    sources = [source for source in (demand.interarrival, demand.orders, demand.external) if source]
    if len(sources) > 1:
        raise InputError("give only one of `interarrival`, `orders` and `external`.")
    if demand.external and not factory.is_hybrid:
        raise InputError("nothing here brings orders. Add `processes`, or remove this.", "external")
    if demand.gap is not None:
        _check_not_zero(demand.gap, "interarrival")
    if demand.scale != 1 and not (demand.interarrival or demand.orders):
        raise InputError("`scale` goes with `interarrival` or `orders`. Add one, or remove this.", "scale")
    if demand.quantity and not demand.interarrival:
        raise InputError("`quantity` goes with `interarrival`. Add that, or remove this.", "quantity")
    if demand.quantity and not 1 <= demand.quantity.average <= 100_000:
        raise InputError(f"{demand.quantity.average:g} is impossible. Give 1 to 100,000 on average.", "quantity")
    if demand.due.after is not None and demand.due.work_factor is not None:
        raise InputError("give `after` or `work_factor`, not both.", "due")
    with at("opening_wip"):
        _check_opening_wip(factory)


def _check_opening_wip(factory: Factory) -> None:
    plant = factory.plant
    at_stations = Counter[str]()
    on_pallets = Counter[str]()
    for index, stock in enumerate(plant.demand.opening_wip):
        with at(index):
            product, position = _checked_whereabouts(factory, stock)
            at_stations[stock.station] += stock.quantity
            room = _room_at(plant.stations[stock.station])
            if room is not None and at_stations[stock.station] > room:
                raise InputError(f"'{stock.station}' holds only {room} jobs. Give fewer.", "quantity")
            if pallets := factory.pallets_on(product)[position]:
                on_pallets[pallets] += stock.quantity
                if on_pallets[pallets] > plant.pallets[pallets].count:
                    raise InputError(f"these jobs need more pallets than '{pallets}' has. Give fewer.", "quantity")
    _check_count(at_stations.total(), MOST_OPENING_JOBS, "jobs")


def _checked_whereabouts(factory: Factory, stock: Stock) -> tuple[str, int]:
    _check_name("station", stock.station, factory.plant.stations, "station")
    _check_name("product", stock.product, factory.products, "product")
    if stock.product is None and len(factory.products) > 1:
        raise InputError("there are several products. Say which with `product`.")
    product, position = factory.whereabouts(stock)
    if factory.products[product].route_order == "random":
        raise InputError(f"'{product}' has its route in random order, so it cannot start midway. Remove this.")
    return product, position


def _room_at(station: Station) -> int | None:
    """For jobs at the start, or None for no limit. Those on a conveyor are not yet at the machines."""
    if station.places is None or station.conveyor:
        return station.places
    per_machine = station.batch.size if station.batch else 1
    return station.places + station.machines * per_machine


def _check_run(factory: Factory) -> None:
    length = factory.plant.run.length
    warmup = factory.plant.run.warmup
    if length and ticks(length.amount) == 0:
        raise InputError("a window of 0 measures nothing. Give a longer one, such as '5 d'.", "length")
    if warmup is None or warmup.amount == 0:
        return
    counts_orders = length is not None and length.in_orders
    if warmup.in_orders != counts_orders:
        raise InputError("count both `warmup` and `length` in orders, or both in time.", "warmup")
    if length and not counts_orders and warmup.amount + length.amount > LONGEST:
        raise InputError("with the warm-up, the run is over 100 years. Shorten it.", "length")
    if book := factory.book:
        last_arrival = book.arrivals.max()
        longest = len(book.names) - 1 if counts_orders else last_arrival
        if warmup.amount > longest:
            problem = f"the last order arrives at {spelled(last_arrival)}, before the warm-up ends. Shorten it."
            raise InputError(problem, "warmup")
