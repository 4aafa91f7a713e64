"""Design spaces."""

import itertools
import math

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from floorsweep.sweep.study.space import Space, Sum, Variable


@given(
    st.lists(st.sets(st.integers(-3, 9), min_size=1, max_size=4), min_size=3, max_size=4),
    st.integers(0, 12),
    st.integers(0, 6),
    st.booleans(),
)
def test_sums_hold_by_construction(values, total, slack, overlapping):
    variables = [Variable((str(index),), [value / 2 for value in sorted(own)]) for index, own in enumerate(values)]
    sums = [Sum((0, 1), (total - slack) / 2, total / 2), *[Sum((1, 2), -math.inf, 3)] * overlapping]
    every = itertools.product(*(range(len(own)) for own in values))
    valid = {
        d for d in every if all(s.low <= sum(variables[m].values[d[m]] for m in s.members) <= s.high for s in sums)
    }
    assume(valid)
    space, rng = Space(variables, sums), np.random.default_rng(0)
    listed = list(map(tuple, space.numbered(np.arange(space.size)).tolist()))
    assert sorted(listed) == sorted(valid) and [space.rank(design) for design in listed] == list(range(len(valid)))
    assert set(map(tuple, space.decode(rng.random((50, len(values)))).tolist())) <= valid
    assert tuple(space.decode(np.array([space.encode(listed[-1])]))[0]) == listed[-1]
    assert set(space.neighbours(listed[0], 0, 99, rng)) <= valid
