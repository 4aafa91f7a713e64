"""What must hold before a study is measured. A replay or a twin of the same plant can do without it."""

import numpy as np

from floorsweep.core.capacity.bounds import Capacity, capacity
from floorsweep.core.capacity.pace import order_gap
from floorsweep.core.errors import InputError, Place, shown
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Outage
from floorsweep.core.times import DAY, LONGEST, spelled
from floorsweep.sweep.study.space import Variable
from floorsweep.sweep.study.study import Study

MOST_OPERATIONS = 20_000_000_000  # in one replication


def check_run(study: Study) -> None:
    """The user's code tells its metrics only by running, so goals on them are checked later."""
    factory = study.base_model
    if isinstance(factory, Factory):
        with study.locating():
            _check_length(factory)
            _check_dates(factory)
            for variable in study.space.variables:
                _check_varied_dates(study, variable)
    if study.readings and not study.runs_code:
        study.objectives(study.readings.metrics)


def _check_working_time(view: Capacity) -> None:
    if view.bound == 0:
        idle = view.bottleneck
        raise InputError(
            f"{idle.kind} '{idle.name}' never has time to work. Check its shifts, its crew's and its maintenance.",
            "stations",
        )


def _check_length(factory: Factory) -> None:
    length = factory.plant.run.length
    warmup = factory.plant.run.warmup
    if length is None and factory.book is None:
        raise InputError("the key 'length' is missing. Say how long to measure, as in `run: {length: 5 d}`.", "run")
    if length is None or factory.book or factory.plant.demand.external:
        return
    view = capacity(factory)
    _check_working_time(view)
    span = length.amount
    if warmup:
        span += warmup.amount
    if length.in_orders:
        span *= order_gap(factory, view)
        if LONGEST < span < np.inf:
            raise InputError(
                f"these orders would take about {span / (365 * DAY):,.0f} years, past the limit of 100. "
                "Give fewer, or check the units of the times.",
                "run",
                "length",
            )
    parts_per_hour = view.demand or view.expected
    operations = parts_per_hour / 60 * span * view.operations
    if MOST_OPERATIONS < operations < np.inf:
        raise InputError(
            f"{spelled(span)} would take about {operations:.1e} operations in each replication, past the limit of "
            f"{MOST_OPERATIONS:.0e}. Shorten it, or check the units of the times.",
            "run",
            "length",
        )


def _end_of_warmup(factory: Factory) -> float:
    """In minutes, for a warm-up that the study gives. One that counts orders ends about then."""
    warmup = factory.plant.run.warmup
    if warmup is None:
        return 0
    if not warmup.in_orders:
        return warmup.amount
    if factory.book:
        return float(sorted(factory.book.arrivals)[int(warmup.amount)])
    if factory.plant.demand.external:
        return 0
    return warmup.amount * order_gap(factory, capacity(factory))


def _check_dates(factory: Factory) -> None:
    """No result would show an outage or a closure that is over before the window opens."""
    dated: list[tuple[Outage, Place]] = []
    for name, station in factory.plant.stations.items():
        dated += [(outage, ("stations", name, "outages", index)) for index, outage in enumerate(station.outages)]
    for number, link in enumerate(factory.plant.paths):
        dated += [(closure, ("paths", number, "closures", index)) for index, closure in enumerate(link.closures)]
    if not dated:
        return
    opens = _end_of_warmup(factory)
    for event, place in dated:
        end = event.at + event.duration
        if event.duration > 0 and end <= opens:
            raise InputError(
                f"it is over at {spelled(end)}, within the warm-up of {spelled(opens)}, so no result would show it. "
                "Add the warm-up to `at`, or remove `run.warmup`: dates then count from the start of the window.",
                *place,
            )


def _check_varied_dates(study: Study, variable: Variable) -> None:
    if not {"outages", "closures"} & set(variable.place[2:3]):
        return
    # Of several numbers, the least ends an event soonest. A length of 0 is no event, so the next is tried too.
    values = variable.values[:2] if variable.is_number else variable.values
    for value in values:
        factory = study.model({variable.place: value})
        assert isinstance(factory, Factory)
        try:
            _check_dates(factory)
        except InputError as error:
            raise InputError(f"with the value {shown(value)}, {error}", "vary", variable.path) from None
