"""Choosing what the kernel logs, and reading the log."""

from floorsweep.core.engine.event_log import Notice, Notices, failure_of, listen, listen_also, take_notices
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE, Note, Status
from floorsweep.sweep.study.study import Study


def begun(**more_of_b):
    """A job enters every 3 minutes, takes 3 minutes at a, and then 1 at b."""
    stations = {"a": {"time": 3}, "b": {"time": 1, **more_of_b}}
    simulation = Simulation(Study({"stations": stations, "run": {"length": 8.5, "warmup": 0}}).base_model)
    simulation.begin(0)
    return simulation


def seen(simulation):
    return [(notice.time / TICKS_PER_MINUTE, notice.kind.name, notice.station) for notice in take_notices(simulation)]


def test_a_notice_has_the_kernels_fields_in_their_order():
    assert Notice._fields == state.Notice.dtype.names


def test_only_the_kinds_listened_for_are_logged_and_each_is_taken_once():
    simulation = begun()
    listen(simulation, {Note.FINISH})
    simulation.advance(4 * TICKS_PER_MINUTE)
    assert seen(simulation) == [(3, "FINISH", 0), (4, "FINISH", 1)]
    assert seen(simulation) == []


def test_an_urgent_kind_pauses_the_kernel_at_its_station_only():
    simulation = begun()
    listen(simulation, (), urgent=[set(), {Note.FINISH}])
    assert simulation.advance() == Status.ALARM
    assert seen(simulation) == [(4, "FINISH", 1)]
    listen_also(simulation, {Note.START})
    assert simulation.advance() == Status.ALARM
    assert sorted(seen(simulation)) == [(6, "START", 0), (6, "START", 1), (7, "FINISH", 1)]


def test_columns_and_selections_agree_with_the_entries():
    simulation = begun()
    listen(simulation, {Note.START, Note.FINISH, Note.DELIVER})
    simulation.advance(8 * TICKS_PER_MINUTE)
    notices = take_notices(simulation)
    entries = list(notices)
    assert notices[0].kind is Note.START
    for column in ("time", "kind", "station", "machine", "worker", "order", "product", "due", "value"):
        assert getattr(notices, column).tolist() == [getattr(entry, column) for entry in entries]
    assert (notices.of(Note.DELIVER).time / TICKS_PER_MINUTE).tolist() == [4, 7]
    early = notices.time < 5 * TICKS_PER_MINUTE
    assert list(Notices.joined([notices.where(early), Notices(), notices.where(~early)])) == entries


def test_a_failure_has_its_name_and_an_outage_has_none():
    failures = [
        {"name": "wear", "between": 100, "age": 0, "repair": 1},
        {"name": "jam", "between": 100, "age": 99.5, "repair": 1},
    ]
    simulation = begun(failures=failures, outages={"at": 1, "for": 1})
    listen(simulation, {Note.FAIL})
    simulation.advance(8 * TICKS_PER_MINUTE)
    planned, unplanned = (failure_of(simulation, notice) for notice in take_notices(simulation))
    assert planned is None
    assert unplanned.name == "jam"
