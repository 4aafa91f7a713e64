"""Distributions as rows of equally likely values."""

import numpy as np
import pytest

from floorsweep.core.capacity.slices import renewal_rates, slices
from floorsweep.core.model.distributions import Distribution


@pytest.mark.parametrize("family", ["lognormal", "gamma", "weibull"])
@pytest.mark.parametrize("sd", [1, 8])
def test_slices_have_their_distributions_mean_and_spread(family, sd):
    values = slices(Distribution(dist=family, mean=10, sd=sd))
    assert values.mean() == pytest.approx(10)
    assert values.std() == pytest.approx(sd, rel=0.01)


def test_renewals_follow_the_formula_for_two_exponential_stages():
    life = Distribution(dist="gamma", mean=2, sd=2**0.5)
    failures = 3 / 2 - (1 - np.exp(-2 * 3)) / 4
    assert renewal_rates(life, 3, 3)[0] == pytest.approx(failures / 3, rel=0.005)
