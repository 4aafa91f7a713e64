"""A consistency check of the kernel's state: each count that it keeps is compared with a fresh one."""

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.compiler.memory import Block
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty, Total


def _may_come_back(block: Block) -> NDArray[np.bool_]:
    """By station: whether a job can go from it straight back to it."""
    steps = block["steps"]
    products = block["products"]
    found = np.zeros(len(block["stations"]), bool)
    if products["shuffled"].any() or products["parts"].any():
        return ~found
    for station, following, rework_to in steps[["station", "following", "rework_to"]].tolist():
        for step in {following, rework_to} - {NONE}:
            found[station] |= station in steps["station"][step : step + steps["choices"][step]]
    return found


def audit(block: Block) -> None:
    floor = block.root
    stations = block["stations"]
    machines = block["machines"]
    workers = block["workers"]
    jobs = block["jobs"][: floor["used_jobs"]]
    orders = block["orders"][: floor["used_orders"]]
    jobs = jobs[jobs["order"] != NONE]
    activities = block["activities"]
    levels = block["gauges"]["level"]
    buffered = np.bincount(jobs["station"][(jobs["holder"] == NONE) & (jobs["missing"] == 0)], minlength=len(stations))
    engaged = workers["activity"] != NONE
    teams = np.bincount(workers["activity"][engaged], minlength=len(activities))
    pools = block["pools"]
    carried = np.bincount(jobs["pallet"][jobs["pallet"] != NONE], minlength=len(pools))
    held = np.bincount(machines["station"], machines["jobs"], len(stations))
    overfilled = np.maximum(buffered - stations["buffer"], 0)
    emptied = stations["machines"] * stations["batch_size"] - held  # room for jobs that changed places
    swapped = emptied * _may_come_back(block) if overfilled.any() else 0
    rules = {
        "the WIP is the jobs that have entered": levels[Total.WIP] == jobs["entered"].sum(),
        "open parts are those ordered and not finished": levels[Total.OPEN]
        == orders["left"][orders["arrival"] <= floor["now"]].sum(),
        "machines hold the jobs that are on them": (
            machines["jobs"] == np.bincount(jobs["holder"][jobs["holder"] >= 0], minlength=len(machines))
        ).all(),
        "no machine holds more than a batch": (machines["jobs"] <= stations["batch_size"][machines["station"]]).all(),
        "buffers hold the jobs that are in them": (buffered == stations["places"])[stations["buffer"] > 0].all(),
        "no buffer is overfilled": (overfilled <= swapped).all(),
        "teams are the workers who are in them": (
            teams == activities["team"]["size"] + activities["helpers"]["size"]
        ).all(),
        "a worker with a task works or walks": (engaged == (workers["state"] <= Duty.WALKING)).all(),
        "every pallet is somewhere": (pools["free"] + pools["returning"] + carried == pools["count"]).all(),
    }
    for rule in (rule for rule, holds in rules.items() if not holds):
        raise SimulationError(
            f"Replication {floor['replication']} stopped at minute {floor['now'] / TICKS_PER_MINUTE:,.6g}: "
            "the consistency check "
            f"'{rule}' failed. This is a fault in floorsweep, unless your code wrote to the kernel's tables."
        )
