"""The instructions by which policies call compiled functions.

They are added to a finished layout, since only the compiled function tells which features it reads.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from floorsweep.core.compiler.memory import Block, describe
from floorsweep.core.engine.scoring.functions import ScoreFunction
from floorsweep.core.engine.scoring.inputs import Input
from floorsweep.core.kernel.codes import FEATURES, NEVER, Fact, Operation
from floorsweep.core.kernel.state import Instruction
from floorsweep.core.model.policies import FIXED


class Score(NamedTuple):
    """What one policy calls."""

    function: ScoreFunction
    numbers: Sequence[float]  # those of its arguments that are
    agents: int = 0  # each of which has its own attributes


class Call(NamedTuple):
    """Where a policy's rows are: each agent's attributes, the numbers, the function's inputs, and then the call."""

    function: ScoreFunction
    first_attribute: int
    first_number: int
    end: int  # of the inputs


def with_calls(block: Block, scores: Mapping[int, Score]) -> tuple[Block, dict[int, Call]]:
    """A copy of the block in which these policies call their functions."""
    start = len(block["instructions"])
    rows: list[Instruction] = []
    calls = {}
    for policy, score in scores.items():
        calls[policy] = _add_rows(rows, start, score)
    block = block.resized({"instructions": start + len(rows)})
    describe(block["instructions"][start:], rows)
    for policy, score in scores.items():
        _connect(block, policy, score, calls[policy])
    return block, calls


def _add_rows(rows: list[Instruction], start: int, score: Score) -> Call:
    inputs = score.function.inputs
    attributes = inputs.attributes
    first_attribute = start + len(rows)
    first_number = first_attribute + score.agents * len(attributes)
    rows += [Instruction(operation=Operation.NUMBER)] * (first_number - first_attribute + len(score.numbers))
    for wanted in inputs.read:
        if wanted.is_own:
            own = first_attribute + attributes.index(wanted.name)
            rows.append(Instruction(operation=Operation.OWN, a=own, b=len(attributes)))
        elif wanted.is_fact:
            rows.append(Instruction(operation=Operation.FACT, a=Fact[wanted.name.upper()]))
        else:
            rows.append(Instruction(operation=Operation.FEATURE, a=FEATURES.index(wanted.name)))
    call = Call(score.function, first_attribute, first_number, end=start + len(rows))
    rows.append(Instruction(operation=Operation.CALL, a=score.function.code, b=first_number))
    return call


def _connect(block: Block, policy: int, score: Score, call: Call) -> None:
    first_input = call.first_number + len(score.numbers)
    block["instructions"]["value"][call.first_number : first_input] = score.numbers
    row = block["policies"][policy]
    row["first_instruction"] = first_input
    row["instructions"] = call.end + 1 - first_input
    row["asks_from"] = NEVER
    if not all(map(_is_fixed, score.function.inputs.read)):
        block["stations"]["sortable"][np.flatnonzero(block["stations"]["policy"] == policy)] = False


def _is_fixed(wanted: Input) -> bool:
    return not wanted.is_own and (wanted.is_fact or wanted.name in FIXED)
