"""The message of a replication in which a formula or a function has given no score."""

from collections.abc import Mapping

import numpy as np

from floorsweep.core.compiler.memory import Block
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.scoring.calls import Call
from floorsweep.core.engine.scoring.messages import failure_of
from floorsweep.core.errors import shown
from floorsweep.core.kernel.codes import FEATURES, NONE, TICKS_PER_MINUTE, Operation
from floorsweep.core.model.factory import Factory


def describe_missing_score(factory: Factory, block: Block, calls: Mapping[int, Call]) -> str:
    unscored = block.root["unscored"]
    names = Names(factory)
    policies = block["policies"]
    is_it = (policies["first_instruction"] == unscored["instruction"]) & (policies["instructions"] > 0)
    policy = int(np.flatnonzero(is_it)[0])
    work = "work" if unscored["order"] == NONE else f"order {names.order(int(unscored['order']))}"
    where = f"At minute {unscored['time'] / TICKS_PER_MINUTE:,.6g}, for {work} at {names.stations[unscored['station']]}"
    if policy in calls:
        call = calls[policy]
        results = block["instructions"]["value"][call.first_number : call.end].tolist()
        problem = failure_of(lambda: call.function.in_python(results))
        return f"{where}, {call.function.function.__qualname__} {problem}. Correct it there."
    rows = block["instructions"][unscored["instruction"] :][: policies["instructions"][policy]]
    features = rows[rows["operation"] == Operation.FEATURE]
    values = ", ".join(f"{FEATURES[row['a']]} = {row['value']:.6g}" for row in features)
    return (
        f"{where}, the formula {shown(factory.policies[policy].formula)} has no value: {values}. It may take the "
        "logarithm or a root of a negative number, or go on with a division by 0. "
        "Guard against that, as in max(slack, 1)."
    )
