"""A task's score under a policy: a weighted sum of features, or the result of a list of instructions.

Formulas and users' compiled functions are both such lists. Each instruction keeps its result, for later ones to read.
"""

from math import inf, isnan

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.compiler.primitives import address_of, call_at
from floorsweep.core.kernel.arithmetic import result_of
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Feature, Operation, Status
from floorsweep.core.kernel.facts import fact_of
from floorsweep.core.kernel.features import job_feature, measure
from floorsweep.core.kernel.reals import real_from
from floorsweep.core.kernel.state import Floor, Instruction, Policy, Station, Task


@inlined
def _result(floor: Floor, instruction: Instruction, policy: Policy, task: Task, worker: int) -> float:
    rows = floor.instructions
    operation = instruction.operation
    if operation == Operation.FEATURE:
        return measure(floor, instruction.a, policy, task, worker) / TICKS_PER_MINUTE
    if operation == Operation.CALL:
        return real_from(call_at(instruction.a, (address_of(rows[instruction.b]),)))
    if operation == Operation.FACT:
        return fact_of(floor, instruction.a, task)
    if operation == Operation.OWN:
        colleague = 0 if worker == NONE else worker - floor.crews[floor.workers[worker].crew].first_worker
        return rows[instruction.a + colleague * instruction.b].value
    return result_of(operation, rows[instruction.a].value, rows[instruction.b].value, rows[instruction.c].value)


@compiled
def _fail(floor: Floor, policy: Policy, task: Task) -> None:
    floor.status = Status.NO_SCORE.value
    floor.unscored.instruction = policy.first_instruction
    floor.unscored.time = floor.now
    floor.unscored.station = task.station
    floor.unscored.order = NONE if task.job == NONE else floor.jobs[task.job].number


@inlined
def _calculate(floor: Floor, policy: Policy, task: Task, worker: int) -> float:
    if floor.unscored.instruction != NONE:  # the results stay as they were then, for the message
        return inf
    value = 0.0
    for index in range(policy.first_instruction, policy.first_instruction + policy.instructions):
        instruction = floor.instructions[index]
        value = _result(floor, instruction, policy, task, worker)
        instruction.value = value
    if isnan(value):
        _fail(floor, policy, task)
        return inf
    return value


@inlined
def score(floor: Floor, policy: Policy, task: Task, worker: int) -> float:
    if policy.instructions > 0:
        return _calculate(floor, policy, task, worker)
    total = 0.0
    for index in range(policy.first_term, policy.first_term + policy.terms):
        term = floor.terms[index]
        total += term.weight * measure(floor, term.feature, policy, task, worker)
    return total


@compiled
def _steady_key(floor: Floor, station: Station, index: int) -> float:
    term = station.sort_by
    job = floor.jobs[index]
    if term.feature != NONE:
        return term.weight * job_feature(floor, term.feature, job, 0)
    if not station.keyed:
        return 0.0
    task = floor.tasks[len(floor.tasks) - 1]  # which no decision reaches, since the pools have a margin
    task.job = index
    task.activity = NONE
    task.station = job.station
    return _calculate(floor, floor.policies[station.policy], task, NONE)


@inlined
def queue_key(floor: Floor, station: Station, index: int) -> float:
    """A job's place on a sorted shelf."""
    term = station.sort_by
    if term.feature == Feature.WAITED:
        return term.weight * -floor.jobs[index].since
    if term.feature <= Feature.NEXT_TIME:
        return _steady_key(floor, station, index)
    return 0.0
