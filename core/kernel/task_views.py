"""The tasks of a decision as an outsider sees them: in the order that breaks ties, each as a row of `views`.

A row has the task's facts, its score, and then the features of the policy's terms, in minutes. Only the columns that
are `shown` are there.
"""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Fact
from floorsweep.core.kernel.facts import fact_of
from floorsweep.core.kernel.features import measure
from floorsweep.core.kernel.reals import FRACTION_BITS, bits_of
from floorsweep.core.kernel.scores import score
from floorsweep.core.kernel.state import Floor, Policy, Task, floor_at

SCORE_COLUMN = len(Fact)  # only where the kernel `suggests`
FIRST_FEATURE_COLUMN = SCORE_COLUMN + 1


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
def _lowest_bit(bits: int) -> int:
    """Its position, which is the exponent of that power of two."""
    return (bits_of(float(bits & -bits)) - bits_of(1.0)) >> FRACTION_BITS


@inlined
def _cell(floor: Floor, policy: Policy, task: Task, column: int) -> float:
    if column < SCORE_COLUMN:
        return fact_of(floor, column, task)
    if column == SCORE_COLUMN:
        unit = 1 if policy.instructions > 0 else TICKS_PER_MINUTE
        return score(floor, policy, task, floor.decider) / unit if floor.suggests else 0.0
    feature = floor.terms[policy.first_term + column - FIRST_FEATURE_COLUMN].feature
    return measure(floor, feature, policy, task, floor.decider) / TICKS_PER_MINUTE


@compiled
def _show(floor: Floor, columns: int) -> None:
    policy = floor.policies[floor.asked]
    floor.shown = columns
    cell = 0
    for index in range(floor.task_count):
        left = columns & ((1 << (FIRST_FEATURE_COLUMN + policy.terms)) - 1)
        while left != 0:
            floor.views[cell].value = _cell(floor, policy, floor.tasks[index], _lowest_bit(left))
            cell += 1
            left &= left - 1


@compiled
def show_tasks(floor: Floor, policy: Policy) -> None:
    _sort_tasks(floor)
    _show(floor, policy.shown)


@compiled
def show_columns(address: int, columns: int, _: int) -> int:
    """For an outsider who wants more of the open decision."""
    floor = floor_at(address)
    _show(floor, columns)
    return floor.status
