"""When shifts are on duty in the week."""

from floorsweep.core.fields import validated
from floorsweep.core.model.plant import Shift
from floorsweep.core.model.shifts import weekly_edges
from floorsweep.core.times import ticks

SUNDAY_NIGHT = {"days": "sun", "from": "22:00", "to": "06:00", "breaks": {"at": "02:00", "for": 30}}


def hours(*edges):
    return [ticks(60 * edge) for edge in edges]


def test_a_shift_runs_on_into_the_next_week_with_its_break():
    assert weekly_edges([validated(Shift, SUNDAY_NIGHT)], offset=0) == hours(0, 2, 2.5, 6, 166, 168)


def test_the_week_counts_from_the_start_of_the_run():
    assert weekly_edges([validated(Shift, SUNDAY_NIGHT)], offset=24 * 60) == hours(142, 146, 146.5, 150)
