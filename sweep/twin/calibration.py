"""The study's times, fitted to what the floor has shown."""

from collections import defaultdict
from typing import Any

from floorsweep.core.errors import Place, dotted
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.study.document import changed, value_at
from floorsweep.sweep.twin.estimates import estimate
from floorsweep.sweep.twin.mirror import Mirror


def _unfinished(mirror: Mirror) -> dict[str, list[float]]:
    """The times that are still running, each by what it has lasted so far."""
    found, now = defaultdict[str, list[float]](list), mirror.floor.now or 0.0
    if mirror.floor.last_arrival is not None:
        found["interarrival"].append(now - mirror.floor.last_arrival)
    for station, machines in mirror.floor.machines.items():
        for index, machine in enumerate(machines):
            mirror.settle(station, index, now)
            for order, part in mirror.running(station, index)[:1]:
                key = mirror.time_key(order.product, part.step, station) or f"time/{station}"
                found[key] += [(now - part.since - part.lost) * part.speed] * part.sound
            for mode, age in enumerate(machine.ages):
                found[f"between/{mode}/{station}"].append(age)
            if (began := mirror.repair_start(station, machine)) is not None:
                found[f"repair/{machine.mode}/{station}"].append(now - began)
    return found


def _stated(key: str, factory: Factory, subject: Any) -> tuple[Place, Distribution | None]:
    kind, _, rest = key.partition("/")
    if kind == "interarrival":
        return ("demand", kind), factory.plant.demand.interarrival
    if kind == "time":
        return ("stations", rest, kind), factory.plant.stations[rest].time
    if kind == "step":
        step, place, product = rest.split("/", 2)
        return ("products", product, "route", int(step), int(place), "time"), factory.route(product)[int(step)][
            int(place)
        ].time
    mode, _, station = rest.partition("/")
    failures, within = factory.plant.stations[station].failures, ("stations", station, "failures")
    listed = isinstance(value_at(subject, within), list)
    return (*within, *[int(mode)] * listed, kind), getattr(failures[int(mode)], kind) if failures else None


def _with_routes_written_out(subject: Any, factory: Factory, names: set[Any]) -> Any:
    """Each step as a list of alternatives, so that any of their times can be set."""
    table = subject.get("products")
    in_table = isinstance(table, str) or isinstance((table or {}).get("file"), str)
    products = (
        {name: {"share": p.share} if p.share is not None else {} for name, p in factory.products.items()}
        if in_table
        else table
    )
    subject = {**subject, "products": products}
    routes = {
        name: [
            [option.model_dump(mode="json", exclude_unset=True, exclude_none=True) for option in step]
            for step in factory.route(name)
        ]
        for name in (products if in_table else names)
    }
    return changed(subject, {("products", name, "route"): route for name, route in routes.items()})


def calibrate(mirror: Mirror, subject: Any) -> tuple[Any, list[dict[str, Any]]]:
    """Returns the study with the estimates put in, and what was found of each time."""
    factory, unfinished = mirror.factory, _unfinished(mirror)
    changes: dict[Place, Any] = {}
    findings = []
    for key, series in sorted(mirror.floor.series.items()):
        place, stated = _stated(key, factory, subject)
        found = estimate(series.values, unfinished.get(key, []), stated)
        if found is None or (key == "interarrival" and stated is None):
            continue
        if used := found.replaces(stated) and (found.mean > 0 or place[-1] not in {"between", "interarrival"}):
            changes[place] = found.written(stated)
        drift = series.drift and {"since": series.drift[0], "mean_before": series.drift[1]}
        differs = stated is not None and found.observations >= 5 and found.differs_from(stated)
        name = dotted(place[:4] + place[5:] if key.startswith("step") and place[4] == 0 else place)
        findings.append(
            {
                "path": name,
                "stated": stated and stated.average,
                **found._asdict(),
                "used": used,
                "differs": differs,
                "drift": drift,
            }
        )
    for place in [
        place
        for place in changes
        if place[-1] in {"between", "repair"} and not factory.plant.stations[str(place[1])].failures
    ]:
        changes.setdefault((*place[:-1], "between"), "50000 h")  # a station that was not known to fail needs both
        if (*place[:-1], "repair") not in changes:
            changes.pop((*place[:-1], "between"))
    if ("demand", "interarrival") in changes and factory.plant.demand.scale != 1:
        changes["demand", "scale"] = 1  # the orders seen are all that come
    if products := {place[1] for place in changes if place[0] == "products"}:
        subject = _with_routes_written_out(subject, factory, products)
    return changed(subject, changes), findings
