"""A simulated floor that writes an event log, to try the twin on."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.kernel.codes import HORIZON, NONE, TICKS_PER_MINUTE, Cause, Note
from floorsweep.core.times import ticks
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.outlook import plant_of

_KINDS = (Note.ARRIVE, Note.START, Note.FINISH, Note.SCRAP, Note.FAIL, Note.REPAIR)


def simulated_events(
    study: Study, length: float, changes: Mapping[str, Any], change_at: float, replication: int = 0
) -> Iterator[dict[str, Any]]:
    """At `change_at`, the floor's times become those of the study with `changes`."""
    laid = PreparedPlant(plant_of(study), study.files)
    later = PreparedPlant(plant_of(Study(study.document, changes, study.files)), study.files).simulation.block
    if any(
        later[name].tobytes() != laid.simulation.block[name].tobytes()
        for name in ("stations", "steps", "modes", "workers")
    ):
        raise InputError("--change can alter times only, and only such as the study already has.")
    laid.simulation.block.root["warmup"], laid.simulation.block.root["length"] = 0, HORIZON
    recording, numbers = Replayer(laid, replication, _KINDS), count(1)
    names, stations, modes = recording.names, laid.factory.plant.stations, laid.simulation.block["modes"]
    for until in sorted({*range(30, int(length), 30), min(change_at, length), length}):
        notices = recording.drain(ticks(until))
        if recording.failure:
            raise SimulationError(recording.failure)
        for time, kind, station, machine, worker, order, _, product, due, quantity, value in notices:
            event = {"id": next(numbers), "time": time / TICKS_PER_MINUTE, "event": Note(kind).name.lower()}
            if kind in (Note.FAIL, Note.REPAIR):
                if modes["cause"][value] != Cause.FAILURE:
                    continue
                event["mode"] = (
                    stations[names.stations[station]]
                    .failures[value - laid.simulation.block["machines"]["first_mode"][machine]]
                    .name
                )
            else:
                event |= {"order": names.order(order), "product": names.products[product]}
            if kind == Note.ARRIVE:
                event |= {
                    "due": due / TICKS_PER_MINUTE if due < HORIZON else None,
                    "priority": value or None,
                    "quantity": quantity if quantity > 1 else None,
                }
            else:
                event |= {
                    "station": names.stations[station],
                    "machine": names.machines[machine][1],
                    "worker": None if worker == NONE else names.workers[worker][1],
                }
            yield {key: fact for key, fact in event.items() if fact is not None}
        if until == change_at:
            recording.run.block["dists"][:] = later["dists"]
