"""A consistency check of the kernel's state: each count that it keeps is compared with a fresh one."""

import numpy as np

from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import MINUTE, NONE, Duty, Total
from floorsweep.core.memory import Block


def audit(block: Block) -> None:
    floor, stations, machines, workers = block.root, block["stations"], block["machines"], block["workers"]
    jobs, orders = block["jobs"][: floor["used_jobs"]], block["orders"][: floor["used_orders"]]
    jobs, activities, levels = jobs[jobs["order"] != NONE], block["activities"], block["gauges"]["level"]
    buffered = np.bincount(jobs["station"][(jobs["holder"] == NONE) & (jobs["missing"] == 0)], minlength=len(stations))
    engaged = workers["activity"] != NONE
    teams = np.bincount(workers["activity"][engaged], minlength=len(activities))
    pools = block["pools"]
    carried = np.bincount(jobs["pallet"][jobs["pallet"] != NONE], minlength=len(pools))
    held = np.bincount(machines["station"], machines["jobs"], len(stations))
    reworks = np.bincount(block["steps"]["station"], block["steps"]["rework"], len(stations)) > 0
    swapped = reworks * (stations["machines"] * stations["batch_size"] - held)  # room for jobs that changed places
    rules = {
        "the WIP is the jobs that have entered": levels[Total.WIP] == jobs["entered"].sum(),
        "open parts are those ordered and not finished": levels[Total.OPEN]
        == orders["left"][orders["arrival"] <= floor["now"]].sum(),
        "machines hold the jobs that are on them": (
            machines["jobs"] == np.bincount(jobs["holder"][jobs["holder"] >= 0], minlength=len(machines))
        ).all(),
        "no machine holds more than a batch": (machines["jobs"] <= stations["batch_size"][machines["station"]]).all(),
        "buffers hold the jobs that are in them": (buffered == stations["places"])[stations["buffer"] > 0].all(),
        "no buffer is overfilled": (buffered - swapped <= stations["buffer"]).all(),
        "teams are the workers who are in them": (
            teams == activities["team"]["size"] + activities["helpers"]["size"]
        ).all(),
        "a worker with a task works or walks": (engaged == (workers["state"] <= Duty.WALKING)).all(),
        "every pallet is somewhere": (pools["free"] + pools["returning"] + carried == pools["count"]).all(),
    }
    for rule in (rule for rule, holds in rules.items() if not holds):
        raise SimulationError(
            f"Replication {floor['replication']} stopped at minute {floor['now'] / MINUTE:,.6g}: the consistency check "
            f"'{rule}' failed. This is a fault in floorsweep, unless your code wrote to the kernel's tables."
        )
