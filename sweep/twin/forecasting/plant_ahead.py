"""The plant as a forecast runs it: with the present as its minute 0, and the horizon as its length."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from floorsweep.core.errors import Place
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Outage
from floorsweep.core.model.validation import check
from floorsweep.core.tables.files import Files
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.twin.calibration import Document
from floorsweep.sweep.twin.floor.reconstruction import Reconstruction

_A_MONDAY = datetime(2024, 1, 1)
_NEVER = "36500 d"


class PlantAhead(NamedTuple):
    """One plant on two clocks."""

    on_log_clock: Factory  # as the study has it
    from_now: Factory
    warnings: list[str]


def plant_ahead(
    document: Document, files: Files, floor: Reconstruction, origin: datetime | None, horizon: float
) -> PlantAhead:
    """`origin` is the date of the log's minute 0."""
    now = floor.now
    factory = Factory.read(document, files)
    start = (origin or _A_MONDAY) + timedelta(minutes=now)
    changes: dict[Place, object] = {
        ("run", "length"): horizon,
        ("run", "warmup"): 0,
        ("run", "start"): start.isoformat(" "),
        ("demand", "opening_wip"): [],
    }
    if factory.book:
        # The opening state brings the orders that are still to come.
        changes["demand", "orders"] = None
        changes["demand", "interarrival"] = _NEVER
        changes["demand", "scale"] = 1
    warnings = []
    for name, station in factory.plant.stations.items():
        changes["stations", name, "outages"] = _outages_ahead(station.outages, now)
        down_since = [machine.down_since for machine in floor.machines.at(name) if machine.down_since is not None]
        if down_since and not station.failures:
            changes["stations", name, "failures"] = {"between": _NEVER, "repair": now - min(down_since) + horizon}
            warnings.append(
                f"'{name}' is down and has no repair time, so it is taken to stay down to the horizon. "
                "Give it `failures`."
            )
    for index, link in enumerate(factory.plant.paths):
        changes["paths", index, "closures"] = _outages_ahead(link.closures, now)
    from_now = Factory.read(changed(document, changes), files)
    check(from_now)

    # Which metrics there are must follow from the study and the log, not from the demand as it is rewritten above.
    log_has_due_dates = any(order.due is not None for order in floor.state.orders.values())
    vars(from_now).update(reported=floor.factory.reported, has_due_dates=factory.has_due_dates or log_has_due_dates)
    return PlantAhead(factory, from_now, warnings)


def _outages_ahead(outages: Iterable[Outage], now: float) -> list[dict[str, float]]:
    """What is left of them, as a study file writes it."""
    ahead = []
    for outage in outages:
        end = outage.at + outage.duration
        if end > now:
            ahead.append({"at": max(outage.at - now, 0), "for": end - max(outage.at, now)})
    return ahead
