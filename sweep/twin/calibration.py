"""The study's times, fitted to what the floor has shown."""

from collections import defaultdict
from typing import Any, NamedTuple

from floorsweep.core.errors import Place, dotted
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.factory import Factory, names_table
from floorsweep.sweep.results.calibration import Drift, FittedTime
from floorsweep.sweep.study.document import changed, value_at
from floorsweep.sweep.twin.fitting import WrittenTime, fit_time
from floorsweep.sweep.twin.floor.observations import INTERARRIVAL_KEY, Series, between_key, repair_key
from floorsweep.sweep.twin.floor.reconstruction import Reconstruction

Document = dict[str, Any]  # a plant, as its study file has it
_INTERARRIVAL = ("demand", "interarrival")
_HARDLY_EVER = "50000 h"


class CalibratedPlant(NamedTuple):
    """A plant with the estimates put in, and what was found of each time."""

    document: Document
    times: list[FittedTime]


class _StatedTime(NamedTuple):
    """A time in the study file."""

    place: Place
    distribution: Distribution | None  # None if the file does not give it
    path: str  # the place, as the user would write it
    may_be_zero: bool = True


def calibrate_plant(floor: Reconstruction, document: Document) -> CalibratedPlant:
    """`document` describes the plant that `floor` follows."""
    factory = floor.factory
    unfinished = _unfinished_times(floor)
    changes: dict[Place, WrittenTime | str] = {}
    times = []
    for key, series in sorted(floor.state.series.items()):
        stated = _stated_time(key, factory, document)
        distribution = stated.distribution
        if not series.values or (key == INTERARRIVAL_KEY and distribution is None):
            continue
        fit = fit_time(series.values, unfinished[key], distribution)
        is_used = fit.replaces(distribution) and (fit.mean > 0 or stated.may_be_zero)
        if is_used:
            changes[stated.place] = fit.written(distribution)
        times.append(
            FittedTime(
                path=stated.path,
                stated=distribution.average if distribution else None,
                mean=fit.mean,
                sd=fit.sd,
                half_width=fit.half_width,
                observations=fit.observations,
                used=is_used,
                differs=distribution is not None and fit.differs_from(distribution),
                drift=_drift(series),
            )
        )
    _complete_new_failures(changes, factory)
    if _INTERARRIVAL in changes and factory.plant.demand.scale != 1:
        changes["demand", "scale"] = 1  # the orders seen are all that come
    if products := {str(place[1]) for place in changes if place[0] == "products"}:
        document = _with_routes_written_out(document, factory, products)
    return CalibratedPlant(changed(document, changes), times)


def _drift(series: Series) -> Drift | None:
    if series.drift is None:
        return None
    since, mean_before = series.drift
    return Drift(since=since, mean_before=mean_before)


def _unfinished_times(floor: Reconstruction) -> defaultdict[str, list[float]]:
    """By key: the times that are still running, each by what it has lasted so far."""
    times = defaultdict[str, list[float]](list)
    now = floor.now
    floor.machines.run_all_clocks(now)
    if floor.state.last_arrival is not None:
        times[INTERARRIVAL_KEY].append(now - floor.state.last_arrival)
    for station, machines in floor.state.machines.items():
        for number, machine in enumerate(machines):
            if running := floor.machines.running(station, number):
                order, part = running[0]  # a batch counts once
                if part.sound:
                    times[floor.time_key(order, part)].append(part.processed_by(now))
            for mode, age in enumerate(machine.ages):
                times[between_key(station, mode)].append(age)
            began = floor.machines.repair_start(station, machine)
            if began is not None:
                times[repair_key(station, machine.mode)].append(now - began)
    return times


def _stated_time(key: str, factory: Factory, document: Document) -> _StatedTime:
    """The time that has this key in `observations`."""
    kind, _, rest = key.partition("/")
    if kind == INTERARRIVAL_KEY:
        return _StatedTime(_INTERARRIVAL, factory.plant.demand.interarrival, dotted(_INTERARRIVAL), may_be_zero=False)
    if kind == "time":
        place = ("stations", rest, "time")
        return _StatedTime(place, factory.plant.stations[rest].time, dotted(place))
    if kind == "step":
        step, alternative, product = rest.split("/", 2)
        return _step_time(factory, product, int(step), int(alternative))
    mode, _, station = rest.partition("/")
    return _failure_time(factory, document, station, int(mode), kind)


def _step_time(factory: Factory, product: str, step: int, alternative: int) -> _StatedTime:
    step_place = ("products", product, "route", step)
    place = (*step_place, alternative, "time")
    path = dotted((*step_place, "time")) if alternative == 0 else dotted(place)
    return _StatedTime(place, factory.route(product)[step][alternative].time, path)


def _failure_time(factory: Factory, document: Document, station: str, mode: int, name: str) -> _StatedTime:
    """`name` is `between` or `repair`."""
    place: Place = ("stations", station, "failures")
    if isinstance(value_at(document, place), list):
        place = (*place, mode)
    place = (*place, name)
    failures = factory.plant.stations[station].failures
    distribution = getattr(failures[mode], name) if failures else None
    return _StatedTime(place, distribution, dotted(place), may_be_zero=name == "repair")


def _complete_new_failures(changes: dict[Place, WrittenTime | str], factory: Factory) -> None:
    """A station that was not known to fail needs both of a failure's times, or neither."""
    for place in list(changes):
        if place[-1] not in {"between", "repair"} or factory.plant.stations[str(place[1])].failures:
            continue
        between = (*place[:-1], "between")
        if (*place[:-1], "repair") in changes:
            changes.setdefault(between, _HARDLY_EVER)
        else:
            del changes[between]


def _with_routes_written_out(document: Document, factory: Factory, products: set[str]) -> Document:
    """Each step as a list of alternatives, so that any of their times can be set. A table is written out whole."""
    if names_table(document.get("products")):
        products = set(factory.products)
        shares = {
            name: product.model_dump(include={"share"}, exclude_none=True) for name, product in factory.products.items()
        }
        document = {**document, "products": shares}
    routes: dict[Place, object] = {}
    for name in products:
        routes["products", name, "route"] = [
            [option.model_dump(mode="json", exclude_unset=True, exclude_none=True) for option in step]
            for step in factory.route(name)
        ]
    written_out: Document = changed(document, routes)
    return written_out
