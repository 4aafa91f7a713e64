"""A consistency check of the kernel's state: each count that it keeps is compared with a fresh one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.arrays import Rows
from floorsweep.core.compiler.memory import Block
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty, Total


class _Rule(NamedTuple):
    text: str
    holds: np.bool_ | NDArray[np.bool_]  # for the whole, or for each row


def _may_come_back(block: Block) -> NDArray[np.bool_]:
    """By station: whether a job can go from it straight back to it."""
    steps = block["steps"]
    products = block["products"]
    if products["shuffled"].any() or products["parts"].any():
        return np.ones(len(block["stations"]), bool)
    found = np.zeros(len(block["stations"]), bool)
    for station, following, rework_to in steps[["station", "following", "rework_to"]].tolist():
        for step in {following, rework_to} - {NONE}:
            if station in steps["station"][step : step + steps["choices"][step]]:
                found[station] = True
    return found


def _of_totals(block: Block, jobs: Rows) -> Iterator[_Rule]:
    levels = block["gauges"]["level"]
    orders = block["orders"][: block.root["used_orders"]]
    arrived = orders[orders["arrival"] <= block.root["now"]]
    yield _Rule("the WIP is the jobs that have entered", levels[Total.WIP] == jobs["entered"].sum())
    yield _Rule("open parts are those ordered and not finished", levels[Total.OPEN] == arrived["left"].sum())


def _of_machines(block: Block, jobs: Rows) -> Iterator[_Rule]:
    machines = block["machines"]
    held = np.bincount(jobs["holder"][jobs["holder"] >= 0], minlength=len(machines))
    batch_sizes = block["stations"]["batch_size"][machines["station"]]
    yield _Rule("machines hold the jobs that are on them", machines["jobs"] == held)
    yield _Rule("no machine holds more than a batch", machines["jobs"] <= batch_sizes)


def _of_buffers(block: Block, jobs: Rows) -> Iterator[_Rule]:
    stations = block["stations"]
    is_buffered = (jobs["holder"] == NONE) & (jobs["missing"] == 0)
    buffered = np.bincount(jobs["station"][is_buffered], minlength=len(stations))
    yield _Rule("buffers hold the jobs that are in them", (buffered == stations["places"])[stations["buffer"] > 0])
    surplus = np.maximum(buffered - stations["buffer"], 0)
    if surplus.any():
        # A job that comes back to its station changes places with the next one, and leaves its machine empty for that.
        held = np.bincount(block["machines"]["station"], block["machines"]["jobs"], len(stations))
        emptied = stations["machines"] * stations["batch_size"] - held
        yield _Rule("no buffer is overfilled", surplus <= np.where(_may_come_back(block), emptied, 0))


def _of_workers(block: Block) -> Iterator[_Rule]:
    workers = block["workers"]
    activities = block["activities"]
    engaged = workers["activity"] != NONE
    members = np.bincount(workers["activity"][engaged], minlength=len(activities))
    team_sizes = activities["team"]["size"] + activities["helpers"]["size"]
    yield _Rule("teams are the workers who are in them", members == team_sizes)
    yield _Rule("a worker with a task works or walks", engaged == (workers["state"] <= Duty.WALKING))


def _of_pallets(block: Block, jobs: Rows) -> Iterator[_Rule]:
    pools = block["pools"]
    carried = np.bincount(jobs["pallet"][jobs["pallet"] != NONE], minlength=len(pools))
    yield _Rule("every pallet is somewhere", pools["free"] + pools["returning"] + carried == pools["count"])


def _rules(block: Block) -> Iterator[_Rule]:
    jobs = block["jobs"][: block.root["used_jobs"]]
    jobs = jobs[jobs["order"] != NONE]
    yield from _of_totals(block, jobs)
    yield from _of_machines(block, jobs)
    yield from _of_buffers(block, jobs)
    yield from _of_workers(block)
    yield from _of_pallets(block, jobs)


def audit(block: Block) -> None:
    for rule in _rules(block):
        if not rule.holds.all():
            minute = block.root["now"] / TICKS_PER_MINUTE
            raise SimulationError(
                f"Replication {block.root['replication']} stopped at minute {minute:,.6g}: the consistency check "
                f"'{rule.text}' failed. This is a fault in floorsweep, unless your code wrote to the kernel's tables."
            )
