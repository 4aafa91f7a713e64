"""What is known of a task besides its features. Unlike those, facts are in the units that users read."""

from math import inf

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Fact
from floorsweep.core.kernel.state import Floor, Task
from floorsweep.core.kernel.tallies import due_date


@compiled
def fact_of(floor: Floor, fact: int, task: Task) -> float:
    if fact == Fact.STATION:
        return float(task.station)
    if fact == Fact.KIND:
        return float(NONE if task.activity == NONE else floor.activities[task.activity].phase)
    if task.job == NONE:
        return _without_job(fact)
    job = floor.jobs[task.job]
    if fact == Fact.ORDER:
        return float(job.number)
    if fact == Fact.PRODUCT:
        return float(job.product)
    order = floor.orders[job.order]
    if fact == Fact.PRIORITY:
        return float(order.priority)
    due = due_date(floor, order)
    return inf if due == NEVER else due / TICKS_PER_MINUTE


@compiled
def _without_job(fact: int) -> float:
    if fact == Fact.DUE:
        return inf
    return 0.0 if fact == Fact.PRIORITY else float(NONE)
