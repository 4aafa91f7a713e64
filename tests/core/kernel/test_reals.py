"""The kernel's own arithmetic."""

import math

from hypothesis import example, given
from hypothesis import strategies as st

from floorsweep.core.kernel.draws import uniform
from floorsweep.core.kernel.reals import exp


@given(st.floats(-700, 700))
def test_exp_is_within_two_units_of_the_last_place(x):
    assert abs(exp(x) - math.exp(x)) <= 2 * math.ulp(math.exp(x))


@given(st.integers(-(2**63), 2**63 - 1))
@example(0)
@example(-1)
def test_a_uniform_draw_is_the_middle_of_one_of_equal_intervals(bits):
    assert uniform(bits) == ((bits % 2**64 >> 12) + 0.5) / 2**52
