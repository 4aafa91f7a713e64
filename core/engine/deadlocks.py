"""What to tell the user when a replication cannot go on: where it is stuck, and what would help."""

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.compiler.memory import Block
from floorsweep.core.kernel.codes import NEVER, TICKS_PER_MINUTE
from floorsweep.core.model.plant import Plant

_MOST_NAMES = 20


def describe_deadlock(plant: Plant, block: Block) -> str:
    stations = block["stations"]
    stuck = stations["stuck"] > 0
    since = stations["last_start"][stuck].max(initial=0) / TICKS_PER_MINUTE
    waits_for_batch = (stations["batch_min"] > 1) & (stations["batch_wait"] == NEVER)
    names = _names(plant, stuck)
    remedies = _remedies(plant, names, bool((stuck & waits_for_batch).any()))
    return (
        f"Deadlock: the jobs at {_listed(names)} wait for each other, and none has started there since "
        f"minute {since:,.6g}. To avoid it, {', or '.join(remedies)}."
    )


def describe_endless_instant(plant: Plant, block: Block) -> str:
    now = int(block.root["now"])
    names = _names(plant, block["stations"]["last_start"] == now)
    return (
        f"Minute {now / TICKS_PER_MINUTE:,.6g} never ends: endless supply passes {_listed(names)} in no time. "
        "Give a station a time above 0 and limit the buffers before it, or give `demand.interarrival`."
    )


def _remedies(plant: Plant, stuck: list[str], waits_for_batch: bool) -> list[str]:
    stations = [plant.stations[name] for name in stuck]
    rework_targets = dict.fromkeys(station.rework.to for station in stations if station.rework and station.rework.to)
    remedies = [
        f"remove the limit on the buffer of '{name}', where rework goes"
        for name in rework_targets
        if plant.stations[name].places is not None
    ]
    if not remedies:
        remedies.append("add buffer places")
    remedies.append("set a `wip_limit` low enough that these stations cannot all fill")
    if waits_for_batch:
        remedies.append("give batches a longest `wait`")
    if plant.pallets:
        remedies.append("add pallets")
    if any(station.trip for station in stations):
        remedies.append("add vehicles, since one that cannot unload keeps its load")
    return remedies


def _names(plant: Plant, chosen: NDArray[np.bool_]) -> list[str]:
    return [name for name, is_chosen in zip(plant.stations, chosen, strict=True) if is_chosen]


def _listed(names: list[str]) -> str:
    text = ", ".join(f"'{name}'" for name in names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        text += f" and {len(names) - _MOST_NAMES} more"
    return text
