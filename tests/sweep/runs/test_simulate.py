"""`simulate`: its precision, its warnings and its refusals."""

import pytest
from helpers import LOCAL, book, exponential, line, queue

import floorsweep


@pytest.mark.parametrize(
    ("study", "overloaded"),
    [
        (queue(1.02, length=300), True),
        (queue(0.9, length=60, warmup=0), False),
        *((line((1, 1), 0, demand={"interarrival": exponential(gap)}), gap < 1.5) for gap in (1.35, 1.7)),
    ],
)
def test_overload_is_found_also_where_only_blocking_causes_it(study, overloaded):
    assert any("overloaded" in warning for warning in floorsweep.simulate(study, **LOCAL).warnings) == overloaded


def test_replicating_to_a_precision_and_saying_when_the_budget_ends_first():
    study = queue(0.7, length=200, warmup=50, precision={"delivery_time": "3%"})
    mean, half_width, _ = floorsweep.simulate(study, **LOCAL).metrics.loc["delivery_time"]
    assert 0.015 < half_width / mean <= 0.03
    assert (
        "budget ended"
        in floorsweep.simulate(study | {"budget": {"replications": 50}}, out="short", **LOCAL).warnings[0]
    )


def test_seeded_results_are_unchanged():
    """If this fails on purpose, raise `versions.ENGINE`: folders of the two must not be mixed."""
    found = floorsweep.simulate("two-shifts", {"run.replications": 2}, **LOCAL).metrics["mean"]
    assert found["delivery_time"] == pytest.approx(490.19287258400624, rel=1e-9)


def test_an_order_book_that_outruns_the_plant_is_reported():
    def warnings(gap):
        demand = {"orders": book(*(f"{number},part,{number * gap}" for number in range(200)))}
        study = {"stations": {"m": {"time": 10}}, "demand": demand, "run": {"replications": 2}}
        return floorsweep.simulate(study, **LOCAL).warnings

    assert "cannot keep up with the order book" in warnings(8)[0]
    assert warnings(11) == []


def test_a_station_whose_crew_is_never_there_with_it_is_refused():
    study = {
        "shifts": {"early": {"from": "06:00", "to": "14:00"}, "late": {"from": "14:00", "to": "22:00"}},
        "stations": {"m": {"time": 1, "shifts": "early", "crew": "team"}},
        "crews": {"team": {"size": 1, "shifts": "late"}},
        "run": {"length": "7 d"},
    }
    with pytest.raises(floorsweep.InputError, match="never has time to work"):
        floorsweep.simulate(study, **LOCAL)


@pytest.mark.parametrize("gap", ["60 w", "2000 w"])
def test_very_rare_orders_are_simulated_or_refused(gap):
    study = {"stations": {"m": {"time": 1}}, "demand": {"interarrival": gap}, "run": {"length": "4000 w"}}
    assert floorsweep.simulate(study, **LOCAL).metrics.loc["delivery_time", "mean"] == pytest.approx(1)
    with pytest.raises(floorsweep.InputError, match="years"):
        floorsweep.simulate(study, {"run.length": "500 orders"}, **LOCAL)
