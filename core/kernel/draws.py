"""Random numbers without a generator: a draw is a hash of what it is for, so every design meets the same ones."""

import math
from collections.abc import Callable

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.compiler.primitives import signed, unsigned
from floorsweep.core.kernel.codes import HORIZON, Family
from floorsweep.core.kernel.reals import FRACTION_BITS, bits_of, exp, real_from
from floorsweep.core.kernel.state import Dist, Floor

_LAYERS = 256
_JUST_BELOW_ONE = math.nextafter(1, 0)


def _ziggurat(
    tail: float, area: float, density: Callable[[float], float], inverse: Callable[[float], float]
) -> tuple[Floats, Floats]:
    """The widths and heights of equal-area layers under a density (Marsaglia and Tsang, 2000)."""
    widths = [area / density(tail), tail]
    while len(widths) < _LAYERS:
        widths.append(inverse(density(widths[-1]) + area / widths[-1]))
    widths.append(0.0)
    return np.array(widths), np.array([density(width) for width in widths])


_EXP_TAIL = 7.69711747013104972
_NORMAL_TAIL = 3.6541528853610088
_EXP_X, _EXP_Y = _ziggurat(_EXP_TAIL, 0.0039496598225815572, lambda x: math.exp(-x), lambda y: -math.log(y))
_NORMAL_X, _NORMAL_Y = _ziggurat(
    _NORMAL_TAIL, 0.00492867323399, lambda x: math.exp(-x * x / 2), lambda y: math.sqrt(-2 * math.log(y))
)


@inlined
def mix(seed: int, index: int) -> int:
    """The `index`th value of the SplitMix64 sequence that starts at `seed`."""
    z = unsigned(unsigned(seed) + unsigned(index + 1) * 0x9E3779B97F4A7C15)
    z = unsigned((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9)
    z = unsigned((z ^ (z >> 27)) * 0x94D049BB133111EB)
    return signed(z ^ (z >> 31))


@inlined
def uniform(bits: int) -> float:
    """In (0, 1), from the upper 52 bits."""
    fraction = (bits >> 12) & ((1 << FRACTION_BITS) - 1)
    return real_from(bits_of(1.0) | fraction) - _JUST_BELOW_ONE


@compiled
def _exponential(bits: int) -> float:
    while True:
        layer = bits & (_LAYERS - 1)
        x: float = uniform(bits) * _EXP_X[layer]
        if x < _EXP_X[layer + 1]:
            return x
        height = uniform(mix(bits, 0))
        if layer == 0:
            return _EXP_TAIL - math.log(height)
        if _EXP_Y[layer] + height * (_EXP_Y[layer + 1] - _EXP_Y[layer]) < math.exp(-x):
            return x
        bits = mix(bits, 1)


@compiled
def _normal(bits: int) -> float:
    while True:
        layer = bits & (_LAYERS - 1)
        x: float = (2 * uniform(bits) - 1) * _NORMAL_X[layer]
        if abs(x) < _NORMAL_X[layer + 1]:
            return x
        while layer == 0:
            beyond = -math.log(uniform(mix(bits, 0))) / _NORMAL_TAIL
            if -2 * math.log(uniform(mix(bits, 1))) > beyond * beyond:
                return math.copysign(_NORMAL_TAIL + beyond, x)
            bits = mix(bits, 2)
        if _NORMAL_Y[layer] + uniform(mix(bits, 0)) * (_NORMAL_Y[layer + 1] - _NORMAL_Y[layer]) < math.exp(-x * x / 2):
            return x
        bits = mix(bits, 1)


@compiled
def gamma(shape: float, bits: int) -> float:
    """Marsaglia and Tsang's method (2000)."""
    boost = 1.0
    if shape < 1:
        boost = uniform(mix(bits, 3)) ** (1 / shape)
        shape += 1
    d = shape - 1 / 3
    while True:
        x = _normal(bits)
        root = 1 + x / math.sqrt(9 * d)
        v = root * root * root  # `**` would round otherwise in plain Python than when compiled
        if v > 0 and math.log(uniform(mix(bits, 4))) < x * x / 2 + d - d * v + d * math.log(v):
            return boost * d * v
        bits = mix(bits, 5)


@compiled
def _other(floor: Floor, dist: Dist, bits: int) -> float:
    u = uniform(bits)
    if dist.family == Family.NORMAL:
        x = dist.a + dist.b * _normal(bits)
        while x < 0:
            bits = mix(bits, 3)
            x = dist.a + dist.b * _normal(bits)
        return x
    if dist.family == Family.GAMMA:
        return dist.b * gamma(dist.a, bits)
    if dist.family == Family.WEIBULL:
        return dist.b * math.pow(_exponential(bits), 1 / dist.a)
    if dist.family == Family.UNIFORM:
        return dist.a + u * (dist.b - dist.a)
    if dist.family == Family.INTEGER:
        return dist.a + math.floor(u * dist.b) * dist.c
    if dist.family == Family.TRIANGULAR:
        low = dist.a
        mode = dist.b
        high = dist.c
        if u * (high - low) < mode - low:
            return low + math.sqrt(u * (high - low) * (mode - low))
        return high - math.sqrt((1 - u) * (high - low) * (high - mode))
    return floor.reals[int(dist.a) + int(u * dist.b)].value


@inlined
def _value(floor: Floor, dist: Dist, bits: int) -> float:
    layer = bits & (_LAYERS - 1)
    if dist.family == Family.EXPONENTIAL:
        x: float = uniform(bits) * _EXP_X[layer]
        return dist.a * (x if x < _EXP_X[layer + 1] else _exponential(bits))
    if dist.family == Family.LOGNORMAL:
        x = (2 * uniform(bits) - 1) * _NORMAL_X[layer]
        return exp(dist.a + dist.b * (x if abs(x) < _NORMAL_X[layer + 1] else _normal(bits)))
    return _other(floor, dist, bits)


@inlined
def draw_now(floor: Floor, index: int, bits: int) -> int:
    """A time from distribution `index`."""
    dist = floor.dists[index]
    if dist.family == Family.CONSTANT:
        return dist.mean
    return int(min(_value(floor, dist, bits), HORIZON) + 0.5)


@compiled
def draw(floor: Floor, index: int, bits: int) -> int:
    return draw_now(floor, index, bits)
