"""Reading the lines of a log."""

import json

from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.floor.events import EventReader, LogClock


def read(**fields):
    return EventReader(Study("warehouse").base_model, LogClock(None)).read(json.dumps(fields).encode())


def test_events_keep_the_keys_that_saved_twins_know_them_by():
    assert read(time=1, event="start", order="A", station="pick", worker="w", quantity=2).key == 16623584218923335823
    assert read(time=1, event="start", order="A", station="pick", id=7).key == 2829709792179755591


def test_dates_count_from_the_monday_of_the_first_and_in_its_time_zone():
    clock = LogClock(None)
    assert clock.minutes("2027-01-05T06:00:00+01:00") == 30 * 60
    assert clock.minutes("2027-01-05T06:00:00Z") == 31 * 60
    assert clock.date(31 * 60) == "2027-01-05T07:00:00"
