"""Arithmetic on the bits of real numbers."""

from decimal import Context, Decimal
from itertools import accumulate

import numpy as np

from floorsweep.core.compiler.jit import inlined

FRACTION_BITS = 52
_STEP_BITS = 9
_STEPS = 1 << _STEP_BITS  # in each doubling
_DIGITS = Context(prec=30)
_STEP = _DIGITS.divide(_DIGITS.ln(2), _STEPS)
_FACTORS = [_DIGITS.exp(_STEP)] * (_STEPS - 1)
_POWERS = np.array([float(power) for power in accumulate(_FACTORS, _DIGITS.multiply, initial=Decimal(1))])
_STEPS_PER_UNIT = float(_DIGITS.divide(1, _STEP))
_STEP_HEAD = float(np.float32(float(_STEP)))  # so short that its multiples are exact
_STEP_TAIL = float(_DIGITS.subtract(_STEP, Decimal(_STEP_HEAD)))
_ROUNDER = 1.5 * 2**FRACTION_BITS  # a sum with it has no fraction, and holds the other number in its lowest bits


@inlined
def bits_of(real: float) -> int:
    return int(np.float64(real).view(np.int64))


@inlined
def real_from(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))


@inlined
def exp(x: float) -> float:
    """For x between -700 and 700. It is quicker than a call of the system's, and the same on every system."""
    rounded: float = x * _STEPS_PER_UNIT + _ROUNDER
    nearest = rounded - _ROUNDER
    rest: float = x - nearest * _STEP_HEAD - nearest * _STEP_TAIL
    steps = bits_of(rounded) - bits_of(_ROUNDER)
    doublings = steps >> _STEP_BITS
    power: float = real_from(bits_of(_POWERS[steps & (_STEPS - 1)]) + (doublings << FRACTION_BITS))
    square = rest * rest
    return power + power * (rest + square * (1 / 2 + rest * (1 / 6) + square * (1 / 24)))
