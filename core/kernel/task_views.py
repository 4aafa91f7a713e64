"""The tasks of a decision as an outsider sees them: in the order that breaks ties, each as a row of `views`."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NEVER, NONE
from floorsweep.core.kernel.features import measure
from floorsweep.core.kernel.state import Floor, Policy, Task
from floorsweep.core.kernel.tallies import due_date

TASK_FACTS = ("station", "order", "product", "priority", "due", "phase")  # before the features, in a row of `views`
_STATION, _ORDER, _PRODUCT, _PRIORITY, _DUE, _PHASE = range(len(TASK_FACTS))


@inlined
def wins_tie(floor: Floor, a: Task, b: Task) -> bool:
    """By order number, then station, then the job made first."""
    number_a = NEVER if a.job == NONE else floor.jobs[a.job].number
    number_b = NEVER if b.job == NONE else floor.jobs[b.job].number
    if number_a != number_b:
        return number_a < number_b
    if a.station != b.station:
        return a.station < b.station
    if a.activity != b.activity:
        return a.activity < b.activity
    return floor.jobs[a.job].serial < floor.jobs[b.job].serial


@inlined
def _swap(a: Task, b: Task) -> None:
    a.job, b.job = b.job, a.job
    a.activity, b.activity = b.activity, a.activity
    a.station, b.station = b.station, a.station


@inlined
def _sort_tasks(floor: Floor) -> None:
    """By Shell's method, which needs no memory."""
    gap = floor.task_count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for index in range(gap, floor.task_count):
            while index >= gap and wins_tie(floor, floor.tasks[index], floor.tasks[index - gap]):
                _swap(floor.tasks[index], floor.tasks[index - gap])
                index -= gap


@inlined
def _write_facts(floor: Floor, task: Task, cell: int) -> None:
    views = floor.views
    views[cell + _STATION].value = task.station
    views[cell + _PHASE].value = NONE if task.activity == NONE else floor.activities[task.activity].phase
    if task.job == NONE:
        views[cell + _ORDER].value = NONE
        views[cell + _PRODUCT].value = NONE
        views[cell + _PRIORITY].value = NONE
        views[cell + _DUE].value = NEVER
        return
    job = floor.jobs[task.job]
    order = floor.orders[job.order]
    views[cell + _ORDER].value = job.number
    views[cell + _PRODUCT].value = job.product
    views[cell + _PRIORITY].value = order.priority
    views[cell + _DUE].value = due_date(floor, order)


@compiled
def show_tasks(floor: Floor, policy: Policy) -> None:
    _sort_tasks(floor)
    for index in range(floor.task_count):
        task = floor.tasks[index]
        cell = index * (len(TASK_FACTS) + policy.terms)
        _write_facts(floor, task, cell)
        for term in range(policy.terms):
            feature = floor.terms[policy.first_term + term].feature
            floor.views[cell + len(TASK_FACTS) + term].value = measure(floor, feature, policy, task, floor.decider)
