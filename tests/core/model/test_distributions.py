"""The coefficients from which the kernel draws give the mean and the spread that were written."""

import math

import pytest
from scipy import stats

from floorsweep.core.model.distributions import Distribution, standard_deviation


@pytest.mark.parametrize("sd", [0.1, 3, 10, 200])
def test_a_weibull_has_its_mean_and_spread(sd):
    shape, scale, _ = Distribution(dist="weibull", mean=10, sd=sd).coefficients(1)
    drawn = stats.weibull_min(shape, scale=scale)
    assert (drawn.mean(), drawn.std()) == pytest.approx((10, sd))


@pytest.mark.parametrize("sd", [1, 10, 50])
def test_a_normal_keeps_its_mean_without_its_negative_draws(sd):
    centre, spread, _ = Distribution(dist="normal", mean=10, sd=sd).coefficients(1)
    assert stats.truncnorm(-centre / spread, math.inf, centre, spread).mean() == pytest.approx(10)


@pytest.mark.parametrize(
    ("keys", "reference"),
    [
        ({"dist": "exponential", "rate": 15}, stats.expon(scale=4)),
        ({"dist": "uniform", "min": 2, "max": 7}, stats.uniform(2, 5)),
        ({"dist": "integer", "min": 2, "max": 7}, stats.randint(2, 8)),
        ({"dist": "triangular", "min": 2, "mode": 3, "max": 7}, stats.triang(0.2, 2, 5)),
    ],
)
def test_the_moments_of_families_that_do_not_state_them(keys, reference):
    time = Distribution(**keys)
    assert (time.average, standard_deviation(time)) == pytest.approx((reference.mean(), reference.std()))
