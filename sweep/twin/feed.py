"""A simulated floor that writes an event log, to try the twin on."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import count
from typing import Any

from floorsweep.core.engine.event_log import Notice, failure_of
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.kernel.codes import HORIZON, NONE, TICKS_PER_MINUTE, Note
from floorsweep.core.times import ticks
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.storage.ownership import check_writable
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.floor.events import Fields
from floorsweep.sweep.twin.floor.ingestion import factory_of
from floorsweep.sweep.twin.streams import file_of, open_sink

_KINDS = (Note.ARRIVE, Note.START, Note.FINISH, Note.SCRAP, Note.FAIL, Note.REPAIR)
_STRIDE = 30  # minutes that are simulated at a time


def check_target(address: str) -> None:
    """That a feed can write there, and harms nothing by it."""
    if log := file_of(address):
        check_writable(log.parent, "--to")
        if log.exists():
            raise InputError(f"{address} exists, and made-up events must not get into a real log. Give another --to.")


def send_events(events: Iterator[Fields], address: str, speed: float) -> None:
    """To a file or a topic, at `speed` times real time. At a speed of 0, as fast as they come."""
    with closing(open_sink(address)) as sink:
        began = time.monotonic()
        for event in events:
            if speed:
                due = began + 60 * event["time"] / speed
                time.sleep(max(due - time.monotonic(), 0))
            sink.publish(event.get("station", ""), event)


def simulated_events(
    study: Study, length: float, changes: Mapping[str, Any], change_at: float, replication: int = 0
) -> Iterator[Fields]:
    """At minute `change_at`, the floor's times become those of the study with `changes`."""
    plant = PreparedPlant(factory_of(study), study.files)
    later = PreparedPlant(factory_of(Study(study.document, changes, study.files)), study.files)
    if not plant.simulation.differs_only_in_times(later.simulation):
        raise InputError("--change can alter times only, and only such as the study already has.")
    plant.simulation.run_without_end()
    replayer = Replayer(plant, replication, _KINDS)
    ids = count(1)
    pauses = {*range(_STRIDE, int(length), _STRIDE), min(change_at, length), length}
    for until in sorted(pauses):
        notices = replayer.drain(ticks(until))
        if replayer.failure:
            raise SimulationError(replayer.failure)
        for notice, number in zip(notices, ids, strict=False):
            if event := _event(plant.simulation, notice):
                yield {"id": number, **event}
        if until == change_at:
            replayer.run.simulation.take_times_from(later.simulation)


def _event(simulation: Simulation, notice: Notice) -> Fields | None:
    """None for a planned stop, which a log does not hold."""
    names = simulation.names
    event: Fields = {"time": notice.time / TICKS_PER_MINUTE, "event": notice.kind.name.lower()}
    if notice.kind in (Note.FAIL, Note.REPAIR):
        failure = failure_of(simulation, notice)
        if failure is None:
            return None
        if failure.name is not None:
            event["mode"] = failure.name
    else:
        event["order"] = names.order(notice.order)
        event["product"] = names.products[notice.product]
    if notice.kind == Note.ARRIVE:
        if notice.due < HORIZON:
            event["due"] = notice.due / TICKS_PER_MINUTE
        if notice.value:
            event["priority"] = notice.value
        if notice.quantity > 1:
            event["quantity"] = notice.quantity
    else:
        event["station"] = names.stations[notice.station]
        event["machine"] = names.machines[notice.machine].number
        if notice.worker != NONE:
            event["worker"] = names.workers[notice.worker].name
    return event
