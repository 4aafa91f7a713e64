"""Result folders, and the user's files beside them."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import BUFFERS, LOCAL, ROOT, line, write
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.cli import app
from floorsweep.sweep.replay import target
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.ownership import REGISTER, Register

SMALL = line(run={"length": 30, "warmup": 0, "replications": 3})
SEARCH = SMALL | BUFFERS | {"vary": {"stations.s1.buffer": [0, 5]}, "budget": {"replications": 60}}
OLD = ROOT / "tests" / "engine-2"  # a study, its log, and its twin's folder from floorsweep 0.2.0
LOG = ["cell.yaml", "--events", "events.jsonl"]
TWIN = ["twin", *LOG, "--no-page", "--tracking", "off", "--idle-exit", "0.1"]
QUIET = ["--workers", "1", "--tracking", "off"]


@pytest.fixture
def run(monkeypatch):
    """The command line in this process, beside a study and its log. A traceback fails the test."""
    monkeypatch.setattr(app.registered_callback, "callback", lambda: None)  # it would set up the whole process
    shutil.copy(OLD / "cell.yaml", ".")
    shutil.copy(OLD / "events.jsonl", ".")
    return lambda *words: CliRunner().invoke(app, list(words), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(run, *words, naming):
    before = contents()
    done = run(*words)
    assert done.exit_code == 2 and naming in done.stderr, done.output
    assert contents() == before


WRITERS = [
    (["trace", "cell.yaml", "--to", "9", "--out", "out"], ["events.csv", "trace.html"]),
    (["explain", "cell.yaml", "--order", "1", "--out", "out"], ["order-1.html"]),
    (["forecast", *LOG, "--out", "out"], ["forecast.json"]),
    (["calibrate", *LOG, "--out", "out/fitted.yaml"], ["fitted.yaml"]),
    ([*TWIN, "--out", "out"], ["forecasts.jsonl", "rejected.jsonl", "state.json", "floorsweep.json"]),
    (["init", "two-shifts", "--out", "out"], ["two-shifts.yaml", "two-shifts.orders.csv"]),
    (["simulate", "cell.yaml", *QUIET, "--out", "out"], ["designs.csv", "report.html", "result.json"]),
]
each_writer = pytest.mark.parametrize(("words", "names"), WRITERS, ids=[words[0] for words, _ in WRITERS])


@each_writer
def test_a_file_of_the_users_is_never_overwritten(run, words, names):
    Path("out").mkdir()
    for name in names:
        write(f"out/{name}", '{"mine": 1}\n')
        assert_refused(run, *words, naming=name)
        Path("out", name).unlink()


@each_writer
def test_a_command_runs_again_over_its_own_output_until_that_is_edited(run, words, names):
    assert [run(*words).exit_code for _ in range(2)] == [0, 0]
    for name in names:
        own = Path("out", name).read_bytes()
        Path("out", name).write_bytes(own + b"my note\n")
        assert_refused(run, *words, naming=name)
        Path("out", name).write_bytes(own)


@pytest.mark.parametrize("words", [*(words for words, _ in WRITERS), ["feed", "cell.yaml", "--to", "out/log"]])
def test_a_file_in_place_of_the_folder_is_refused(run, words):
    write("out", "mine")
    assert_refused(run, *words, naming="out is not a folder")


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="needs a folder that not even root can write")
def test_an_unwritable_folder_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(target, "Evaluator", None)
    for work in (floorsweep.trace, floorsweep.explain, floorsweep.simulate):
        with pytest.raises(InputError, match="nothing can be written in /proc/out"):
            work(SMALL, out="/proc/out")


def test_an_input_is_kept_even_if_floorsweep_wrote_it(run):
    assert run("calibrate", *LOG, "--out", "fitted.yaml").exit_code == 0
    assert_refused(run, "calibrate", "fitted.yaml", *LOG[1:], "--out", "fitted.yaml", naming="input")
    assert_refused(run, *TWIN, "--publish", "./events.jsonl", naming="--publish")
    assert_refused(run, *TWIN, "--publish", "cell.yaml", naming="--publish")
    assert [run(*TWIN, "--out", out, "--publish", "new/all.jsonl").exit_code for out in "ab"] == [0, 0]
    assert_refused(run, *TWIN, "--out", "a", "--events", "a/rejected.jsonl", naming="input")


def test_an_order_book_named_like_the_event_log_is_kept():
    write("events.csv", "order,product,arrival\nA,part,0")
    with pytest.raises(InputError, match=r"events\.csv is an input"):
        floorsweep.trace({"stations": {"m": {"time": 1}}, "demand": {"orders": "events.csv"}}, out=".")
    assert list(contents()) == [Path("events.csv")]


@pytest.mark.parametrize("command", ["sweep", "optimize"])
@pytest.mark.parametrize("name", ["study/best.yaml", "study/study.yaml", "designs.csv"])
def test_a_larger_budget_keeps_what_the_user_has_edited(command, name):
    search = getattr(floorsweep, command)
    search(SEARCH, out="out", **LOCAL)
    own = Path("out", name).read_text("utf-8")
    write(f"out/{name}", own + "# mine")
    with pytest.raises(InputError, match=f"{name} has changed"):
        search(SEARCH, {"budget.replications": 200}, out="out", **LOCAL)
    assert Path("out", name).read_text("utf-8") == own + "# mine"


def test_a_file_that_appears_during_the_work_is_kept():
    folder = Folder(Path())
    folder.reserve("events.csv")
    write("events.csv", "mine")
    with pytest.raises(InputError, match="overwritten"):
        folder.write("events.csv", b"ours")
    assert contents() == {Path("events.csv"): b"mine"}


def test_a_crash_does_not_disown_a_file():
    register = Register(Path())
    Folder(Path()).write("a b.txt", b"first")
    register.record("a b.txt", "digest-of-a-draft-that-never-came")
    Path(REGISTER).write_text(Path(REGISTER).read_text() + "\n12ab")  # a line cut short
    Folder(Path()).write("a b.txt", b"second")
    with register.opened("*.csv"):
        write("designs.csv", "half of it")
        Register(Path()).check("designs.csv")  # as the next process sees it after a kill
    write("designs.csv", "mine")
    with pytest.raises(InputError, match="has changed"):
        register.check("designs.csv")


@pytest.mark.parametrize(("words", "names"), WRITERS[:3], ids=["trace", "explain", "forecast"])
def test_output_from_before_the_register_is_told_by_its_content(run, words, names):
    for _ in range(2):
        assert run(*words).exit_code == 0
        Path("out", REGISTER).unlink()
    edited = Path("out", names[0])
    edited.write_bytes(edited.read_bytes().replace(b"part\r", b"Part\r", 1) if words[0] == "trace" else b"mine")
    assert_refused(run, *words, naming=names[0])


def test_a_twins_folder_of_an_older_engine_goes_on(run):
    shutil.copytree(OLD / "twin", "twin")
    with Path("events.jsonl").open("a") as log:
        log.write('{"time": 90, "event": "arrive", "order": "new"}\n')
    assert run(*TWIN, "--out", "twin").exit_code == 0
    lines = Path("twin/forecasts.jsonl").read_text().splitlines()
    assert lines[:1] == (OLD / "twin/forecasts.jsonl").read_text().splitlines()
    assert json.loads(lines[1])["quality"]["events"] == json.loads(lines[0])["quality"]["events"] + 1
    with pytest.raises(InputError, match="twin's folder"):
        floorsweep.load("twin")


@pytest.mark.parametrize("name", ["floorsweep.json", "result.json"])
@pytest.mark.parametrize("junk", [b"", b"\xff{", b"null", b"[1]", b"{}", b'{"format": "1"}', b"[" * 10**5], ids=len)
def test_a_foreign_file_in_a_result_folder_is_a_clear_error(run, name, junk):
    shutil.copytree(ROOT / "tests" / "format-1", "old")
    Path("old", name).write_bytes(junk)
    for command in ("trace", "explain", "sync", "compare"):
        assert_refused(run, command, "old", naming=name)
    with pytest.raises(InputError, match=name):
        floorsweep.load("old")
    if name == "floorsweep.json":
        assert_refused(run, "simulate", "cell.yaml", "--out", "old", naming=name)
        assert_refused(run, *TWIN, "--out", "old", naming=name)


def places_in(content, depth):
    for key, value in content.items():
        yield content, key
        if isinstance(value, dict) and depth > 1:
            yield from places_in(value, depth - 1)


@pytest.mark.filterwarnings("ignore:This is not the stored")
@given(
    name=st.sampled_from(["floorsweep.json", "result.json"]),
    place=st.integers(0, 999),
    junk=st.sampled_from([None, -1, 1.5, "x", [], [[]], {}, {"x": 1}, KeyError]),
)
def test_no_damaged_value_gives_a_traceback(name, place, junk):
    shutil.copytree(ROOT / "tests" / "format-1", "old", dirs_exist_ok=True)
    content = json.loads(Path("old", name).read_text())
    places = list(places_in(content, 2))
    parent, key = places[place % len(places)]
    if junk is KeyError:
        del parent[key]
    else:
        parent[key] = junk
    write(f"old/{name}", json.dumps(content))
    with suppress(InputError):
        result = floorsweep.load("old")
        assert "two stations" in repr(result) or key == "name"
        assert list(result.metrics) == list(result.gain) == ["mean", "half_width", "unit"]
        assert floorsweep.start("old").now == 0


@pytest.mark.parametrize("name", ["floorsweep.json", "result.json"])
def test_a_damaged_default_folder_is_left_alone(name):
    first = floorsweep.simulate(SMALL, **LOCAL).folder
    write(first / name, "mine")
    assert floorsweep.simulate(SMALL, **LOCAL).folder.name == f"{first.name}-2"
    assert (first / name).read_text() == "mine"


def test_a_search_whose_result_is_gone_says_so():
    floorsweep.optimize(SEARCH, out="out", **LOCAL)
    Path("out/result.json").unlink()
    with pytest.raises(InputError, match=r"result\.json .* missing"):
        floorsweep.optimize(SEARCH, out="out", **LOCAL)


NOT_STORED = "not the stored replication"


def test_a_folder_of_format_1_opens_and_its_replays_say_what_they_are(run):
    shutil.copytree(ROOT / "tests" / "format-1", "old")
    result = floorsweep.load("old")
    assert result.best == {"stations.b.buffer": 2}
    assert len(result.designs) == 2
    assert len(result.replications) == result.summary["replications"]
    with pytest.warns(UserWarning, match=f"{NOT_STORED}: old is from floorsweep 0.1.0") as caught:
        trace = floorsweep.trace("old")
        story = floorsweep.explain("old")
        table = floorsweep.compare("old", **LOCAL)
    assert [warning.filename for warning in caught] == [__file__] * 3
    assert len(trace.events) > 0
    assert NOT_STORED in trace.page.read_text("utf-8") and NOT_STORED in story.page.read_text("utf-8")
    assert trace.warnings == story.warnings == table.attrs["warnings"][:1]
    assert NOT_STORED in run("trace", "old").stdout
    for words in (["explain", "old"], ["explain", "old", "--decision", "0"], ["compare", "old", "--workers", "1"]):
        assert NOT_STORED in run(*words).stdout
        assert NOT_STORED in json.loads(run(*words, "--json").stdout)["warnings"][0]


def test_a_replay_is_the_stored_replication_until_the_folders_study_is_edited():
    floorsweep.simulate(SMALL, out="out", **LOCAL)
    assert floorsweep.trace("out").warnings == []
    write("out/study/study.yaml", line((2, 2, 2), run=SMALL["run"]))
    with pytest.warns(UserWarning, match=f"{NOT_STORED}: out/study/study.yaml has changed"):
        floorsweep.trace("out")


def test_a_table_of_designs_that_a_spreadsheet_has_rewritten_is_a_clear_error():
    floorsweep.sweep(SEARCH, out="out", **LOCAL)
    write("out/designs.csv", "Design,stations.s1.buffer\n1,zero\n")
    with pytest.raises(InputError, match=r"designs\.csv is damaged"):
        floorsweep.trace("out", 1)


def test_ui_needs_a_store(run):
    write("notes.db", "These notes are no database. " * 9)
    assert_refused(run, "ui", "--tracking", "off", naming="--tracking off")
    done = run("ui", "--tracking", "sqlite:///notes.db", "--port", "1")
    assert done.exit_code == 2 and "cannot be opened" in done.stderr
