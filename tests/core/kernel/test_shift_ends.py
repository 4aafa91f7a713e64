"""Shifts, breaks and weekends, and the work in hand when they begin."""

import pytest
from helpers import Figures, figures_of

pytestmark = pytest.mark.kernel

DAY_SHIFT = {"days": "mon-fri", "from": "06:00", "to": "14:00", "breaks": {"at": "10:00", "for": 30}}
NIGHT_SHIFT = {"days": "sun", "from": "22:00", "to": "06:00"}


def minute(day, hour, minutes=0):
    """On the clock, whose first day is day 0."""
    return (24 * day + hour) * 60 + minutes


@pytest.mark.parametrize(
    ("rule", "arrival", "makespan", "overtime"),
    [
        ("pause", minute(1, 13, 30), minute(4, 6, 50), 0),
        ("finish", minute(1, 13), minute(1, 14, 20), 20),
    ],
)
def test_work_in_hand_on_a_friday_at_the_shifts_end(rule, arrival, makespan, overtime):
    study = {
        "stations": {"m": {"time": 80, "crew": "c"}},
        "shifts": {"day": DAY_SHIFT},
        "crews": {"c": {"size": 1, "shifts": "day", "at_shift_end": rule}},
        "run": {"start": "2027-01-07"},  # a Thursday
    }
    found = figures_of(study, f"1,part,{arrival}")
    found.are(makespan=makespan)
    assert found["crews.c.overtime"] * found["crews.c.on_duty"] * makespan == pytest.approx(overtime)


def machine_on(shift, length):
    return Figures({"shifts": {"s": shift}, "stations": {"m": {"time": 10, "shifts": "s"}}, "run": {"length": length}})


def test_a_machine_is_off_in_breaks_at_night_and_at_weekends():
    machine_on(DAY_SHIFT, "14 d").are(throughput=10 * 45 / 336, stations__m__off=1 - 75 / 336)


def test_a_shift_may_run_past_the_end_of_the_week():
    machine_on(NIGHT_SHIFT, "7 d").are(utilization=8 / 168)
