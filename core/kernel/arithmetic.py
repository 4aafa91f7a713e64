"""The operations of formulas. A result that has no value is NaN, and so is whatever depends on it."""

import math
from math import inf, isnan, nan

import numpy as np

from floorsweep.core.compiler.jit import inlined
from floorsweep.core.kernel.codes import Operation

_LARGEST_EXPONENT = 709.0


@inlined
def _quotient(x: float, y: float) -> float:
    """Real routes have steps of no time, so 0 / 0 must have a value."""
    if y != 0:
        return x / y
    return 0.0 if x == 0 else x * inf


@inlined
def _of_one(operation: int, x: float) -> float:
    if operation == Operation.NEGATE:
        return -x
    if operation == Operation.ABS:
        return abs(x)
    if operation == Operation.EXP:
        return inf if x > _LARGEST_EXPONENT else math.exp(x)
    if x < 0:
        return nan
    if operation == Operation.SQRT:
        return math.sqrt(x)
    return -inf if x == 0 else math.log(x)


@inlined
def _by_comparing(operation: int, x: float, y: float) -> float:
    if isnan(x) or isnan(y):
        return nan
    if operation == Operation.MIN:
        return min(x, y)
    if operation == Operation.MAX:
        return max(x, y)
    if operation == Operation.LESS:
        return 1.0 if x < y else 0.0
    if operation == Operation.AT_MOST:
        return 1.0 if x <= y else 0.0
    return 1.0 if x == y else 0.0


@inlined
def result_of(operation: int, x: float, y: float, z: float) -> float:
    """Operations of fewer than three numbers ignore the others."""
    if operation == Operation.ADD:
        return x + y
    if operation == Operation.SUBTRACT:
        return x - y
    if operation == Operation.MULTIPLY:
        return x * y
    if operation == Operation.DIVIDE:
        return _quotient(x, y)
    if operation == Operation.POWER:
        return float(np.float64(x) ** y)
    if operation == Operation.CHOOSE:
        if isnan(x):
            return nan
        return y if x != 0 else z
    if operation <= Operation.EQUAL:
        return _by_comparing(operation, x, y)
    return _of_one(operation, x)
