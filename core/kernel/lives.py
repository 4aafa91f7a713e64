"""Times that are already under way: what is left of one of a known age, or of one met at a random moment."""

import math

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.codes import HORIZON, Family
from floorsweep.core.kernel.draws import draw, gamma, mix, uniform
from floorsweep.core.kernel.state import Dist, Floor, Mode

_TRIES = 3000
_FORGOTTEN_AFTER = 20  # mean lives, after which a renewal has left no trace in a machine's age
_NORMAL_REACH = 8  # standard deviations, past which no draw is expected


@compiled
def remainder(floor: Floor, index: int, spent: int, bits: int) -> int:
    """What is left of a time from distribution `index` that has lasted `spent` so far."""
    dist = floor.dists[index]
    if dist.family == Family.EXPONENTIAL:
        return draw(floor, index, bits)
    for attempt in range(1 if dist.family == Family.CONSTANT else _TRIES):
        time = draw(floor, index, mix(bits, attempt))
        if time >= spent:
            return time - spent
    return abs(draw(floor, index, bits) - dist.mean)  # past all that the distribution expects: end within its spread


@compiled
def _longest(floor: Floor, dist: Dist) -> float:
    """Of a distribution that has no long tail."""
    if dist.family == Family.NORMAL:
        return dist.a + _NORMAL_REACH * dist.b
    if dist.family == Family.UNIFORM:
        return dist.b
    if dist.family == Family.INTEGER:
        return dist.a + (dist.b - 1) * dist.c
    if dist.family == Family.TRIANGULAR:
        return dist.c
    if dist.family == Family.EMPIRICAL:
        return floor.reals[int(dist.a + dist.b) - 1].value
    return float(dist.mean)


@compiled
def _met_by_chance(floor: Floor, index: int, bits: int) -> float:
    """The whole length of the time that is under way at a random moment. Twice as long is twice as likely to be met."""
    dist = floor.dists[index]
    if dist.family == Family.EXPONENTIAL:
        return dist.a * gamma(2.0, bits)
    if dist.family == Family.GAMMA:
        return dist.b * gamma(dist.a + 1, bits)
    if dist.family == Family.WEIBULL:
        return dist.b * math.pow(gamma(1 + 1 / dist.a, bits), 1 / dist.a)
    if dist.family == Family.LOGNORMAL:
        return draw(floor, index, bits) * math.exp(dist.b * dist.b)
    longest = _longest(floor, dist)
    while True:
        time = draw(floor, index, mix(bits, 0))
        if time >= longest * uniform(mix(bits, 1)):
            return float(time)
        bits = mix(bits, 2)


@compiled
def lost_per_stop(floor: Floor, mode: Mode) -> int:
    """The mean time by which each stop puts off the next.

    A warm-up can stand in for a repair that was under way at the start, so the first stop is put off by what was
    left of it. Where orders set the pace, a machine makes up the work, and its busy clock loses nothing.
    """
    if floor.warmup == 0 or (mode.on_busy_clock and not floor.endless):
        return 0
    return floor.dists[mode.repair].mean


@compiled
def _since_renewal(floor: Floor, mode: Mode, age: int, bits: int) -> tuple[int, int]:
    while True:
        life = draw(floor, mode.between, bits)
        if life > age:
            return age, life - age
        age -= life
        bits = mix(bits, 0)


@compiled
def _at_random_moment(floor: Floor, mode: Mode, bits: int) -> tuple[int, int]:
    """Of a machine that has long been in use, and has been up for at least `spent_at_start`."""
    lost = lost_per_stop(floor, mode)
    cycle = lost + floor.dists[mode.between].mean
    if uniform(mix(bits, -2)) * cycle < lost:
        repair_left = uniform(mix(bits, -3)) * _met_by_chance(floor, mode.repair, mix(bits, -4))
        return 0, int(min(repair_left, HORIZON)) + draw(floor, mode.between, bits)
    for attempt in range(_TRIES):
        life = int(min(_met_by_chance(floor, mode.between, mix(bits, 2 * attempt)), HORIZON))
        age = int(life * uniform(mix(bits, 2 * attempt + 1)))
        if age >= mode.spent_at_start:
            return age, life - age
    return mode.spent_at_start, remainder(floor, mode.between, mode.spent_at_start, bits)


@compiled
def first_life(floor: Floor, mode: Mode, renewed_ago: int, bits: int) -> tuple[int, int]:
    """A failure's age at the start, and the time left until it first comes."""
    if mode.age_known or floor.dists[mode.between].family == Family.EXPONENTIAL:
        return mode.spent_at_start, remainder(floor, mode.between, mode.spent_at_start, bits)
    if renewed_ago // _FORGOTTEN_AFTER < floor.dists[mode.between].mean:
        return _since_renewal(floor, mode, renewed_ago, bits)
    return _at_random_moment(floor, mode, bits)
