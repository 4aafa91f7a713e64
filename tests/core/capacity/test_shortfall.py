"""Order books that outrun their plant, and books that only look as if they did."""

import pytest
from helpers import Figures, book, cli, write
from hypothesis import given
from hypothesis import strategies as st

import floorsweep
from floorsweep.core.times import DAY, WEEK

SHIFTS = {"day": {"days": "mon-fri", "from": "06:00", "to": "14:00"}}


def study(orders, station=None, **more):
    """Orders are (arrival, due, quantity), for one machine that takes 10 min a part."""
    rows = [f"{number},p,{arrival},{due},{quantity}" for number, (arrival, due, quantity) in enumerate(orders)]
    demand = {"orders": book(*rows, header="order,product,arrival,due,quantity"), **more.pop("demand", {})}
    plant = {"stations": {"m": {"time": 10, **(station or {})}}, "products": {"p": {}}, "shifts": SHIFTS}
    return plant | {"demand": demand} | more


def shortfall(*args, **more):
    facts = floorsweep.check(study(*args, **more))
    assert facts["overloaded"] == (facts["shortfall"] is not None)
    return facts["shortfall"]


def steady(gap, start, end):
    return [(arrival, "", 1) for arrival in range(start, end, gap)]


def test_orders_that_all_arrive_at_once_outrun_nothing():
    assert shortfall([(0, "", 100)] * 50) is None


def test_more_work_than_hours_until_a_due_date_is_reported():
    found = shortfall([(0, 2 * DAY, 10)] * 10 + [(0, 4 * WEEK, 10)] * 10, {"shifts": "day"})
    assert (found["name"], found["work"], found["available"], found["end"]) == ("m", 1000, pytest.approx(960), 2 * DAY)
    assert found["by_due_date"]
    assert shortfall([(0, 2 * DAY, 8)] * 12, {"shifts": "day"}) is None


def test_work_cannot_start_before_its_order_arrives():
    found = shortfall([(0, WEEK, 1), (2 * WEEK, 2 * WEEK + DAY, 200)])
    assert (found["start"], found["work"], found["available"]) == (2 * WEEK, 2000, pytest.approx(DAY))


def test_due_dates_from_the_study_count_too():
    assert shortfall([(0, "", 10)] * 10, demand={"due": {"after": 900}})["end"] == 900
    assert shortfall([(0, "", 10)] * 10, demand={"due": {"work_factor": 9}})["end"] == 900


def test_one_rash_promise_is_not_overload():
    orders = [(arrival, arrival + 600, 1) for arrival in range(0, WEEK, 20)]
    assert shortfall([(0, 5, 1), *orders]) is None


def test_an_outage_takes_hours_from_a_due_date():
    assert shortfall([(0, 1200, 100)], {"outages": {"at": 100, "for": 300}})["available"] == pytest.approx(900)


def test_orders_that_keep_arriving_too_fast_build_a_backlog():
    found = shortfall(steady(9, 0, 3 * WEEK))
    assert not found["by_due_date"]
    assert found["work"] / found["available"] == pytest.approx(10 / 9)
    assert shortfall(steady(10, 0, 3 * WEEK)) is None


def test_a_long_rush_is_reported_though_the_whole_book_fits():
    found = shortfall(steady(40, 0, 6 * WEEK) + steady(7, 6 * WEEK, 10 * WEEK))
    assert found["start"] == pytest.approx(6 * WEEK, abs=WEEK / 2)


@pytest.mark.parametrize("start", [0, WEEK, 3 * WEEK])
def test_a_burst_that_is_soon_worked_off_is_not_overload(start):
    assert shortfall(steady(20, 0, 3 * WEEK) + steady(1, start, start + 100)) is None


@pytest.mark.parametrize(("parts", "load"), [(5, 5 / 6), (7, 7 / 6)])
def test_a_week_of_orders_in_working_hours_is_a_whole_weeks_demand(parts, load):
    orders = [(day * DAY + hour * 60, "", parts) for day in range(5) for hour in range(6, 14)]
    facts = floorsweep.check(study(orders, {"shifts": "day"}))
    assert facts["demand"] == pytest.approx(40 * parts / 168)
    assert facts["resources"][0]["load"] == pytest.approx(load)
    assert facts["overloaded"] == (load > 1)


@pytest.mark.parametrize(("parts", "fits"), [(150, True), (151, False)])
def test_unlike_alternatives_are_judged_together(parts, fits):
    more = {"stations": {"m": {"time": 10}, "n": {"time": 20}}, "products": {"p": {"route": [["m", "n"]]}}}
    found = shortfall([(0, 1000, parts)], **more)
    assert (found is None) == fits
    assert fits or found["name"] == "m, n"


@given(st.lists(st.tuples(st.integers(0, WEEK), st.integers(1, 60)), min_size=1, max_size=12), st.booleans())
def test_a_due_date_that_the_plant_meets_is_never_called_impossible(orders, finishes):
    station = {"time": 7, "machines": 2, "shifts": "day", "at_shift_end": "finish" if finishes else "pause"}
    makespan = Figures(study([(arrival, "", parts) for arrival, parts in orders], station))["makespan"]
    found = shortfall([(arrival, makespan, parts) for arrival, parts in orders], station)
    assert found is None or not found["by_due_date"]


def test_check_says_it_in_words():
    printed = cli("check", write("study.yaml", study([(0, 900, 100)]))).stdout
    assert "due by 15 h need 16.7 h of station 'm', which has 15.0 h until then" in printed
