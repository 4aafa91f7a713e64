"""The report, traces and explanations, and MLflow, in a real browser where there is one."""

import csv
import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, LOCAL, book, cli, exponential, line, write

import floorsweep
from floorsweep.sweep.tracking.stores import client_for
from floorsweep.sweep.tracking.writer import key

NASTY = ["<img src=x onerror=document.title='hacked'>", "</script>焊接（二）", "=1+1 [a,b] 100%"]


def nasty_study():
    stations = {name: {"time": exponential(1), "buffer": 1, "crew": NASTY[0]} for name in NASTY}
    products = {name: {} for name in NASTY}
    vary = {f"stations.{NASTY[1]}.buffer": [0, 2, 10]}
    return {
        "name": NASTY[1],
        "stations": stations,
        "crews": {NASTY[0]: {"size": 2}},
        "products": products,
        "run": {"length": 200, "warmup": 0},
        "vary": vary,
        "goal": {"maximize": "throughput"},
        "budget": {"replications": 200},
    }


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


def opened(browser, path):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request",
        lambda request: (
            trouble.append(request.url) if not request.url.startswith(("file:", "data:", "blob:")) else None
        ),
    )
    page.goto(Path(path).resolve().as_uri())
    page.wait_for_selector(".main-svg")
    assert not trouble and page.title() != "hacked" and page.locator("img").count() == 0
    return page


def test_pages_work_offline_and_names_stay_text(browser):
    floorsweep.optimize(nasty_study(), out="out", **LOCAL)
    report = opened(browser, "out/report.html")
    assert all(name in report.locator("svg.plant").text_content() for name in NASTY)
    assert (
        NASTY[1] in report.locator("#stations").text_content()
        and "Best design" in report.locator(".answer").text_content()
    )
    trace = opened(browser, floorsweep.trace("out").page)
    first = trace.locator("#log tr").first.text_content()
    trace.locator("#clock").evaluate("clock => { clock.value = 100; clock.oninput(); }")
    assert "100.0" in trace.locator("#time").text_content() and trace.locator("#log tr").first.text_content() != first
    assert "on a machine of" in opened(browser, floorsweep.explain("out").page).locator("#causes").text_content()


def test_names_stay_text_in_spreadsheets():
    events = floorsweep.trace(nasty_study()).page.with_name("events.csv")
    write("model.py", "def run(params, seed):\n    return {'@cost': -1}")
    study = {
        "model": {"python": "model.py:run"},
        "vary": {"model.params.label": ["=cmd()", "+x"]},
        "run": {"replications": 2},
    }
    for path in (events, floorsweep.sweep(study, **LOCAL).folder / "designs.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
        assert any(cell.startswith("'") for cell in cells) and not any(
            cell.startswith(("=", "+", "@")) for cell in cells
        )


def test_the_report_charts_the_gains_and_marks_the_bottleneck(browser):
    stations = {NASTY[0]: {"time": 1}, NASTY[1]: {"time": 3, "buffer": 2}, NASTY[2]: {"time": 2, "buffer": 2}}
    floorsweep.simulate({"stations": stations, "run": {"length": 600, "warmup": 60}}, out="out", **LOCAL)
    report = opened(browser, "out/report.html")
    assert f"The bottleneck is station '{NASTY[1]}'" in report.locator(".answer").text_content()
    assert f"{NASTY[1]}: 1 more machine" in report.locator("#bottlenecks").text_content()
    assert report.locator(".short-of-station > title").all_text_contents() == [NASTY[1]]
    assert "Jobs on the floor" in report.locator("#wip").text_content()


def test_the_chain_of_causes_reaches_the_fitter():
    failures = {"between": 1, "repair": 10, "crew": "fitters"}
    stations = {
        "a": {"time": 1},
        "b": {"time": 1.5, "buffer": 0, "failures": failures | {"between": 1.25}},
        "c": {"time": 1.5, "failures": failures},
    }
    study = {
        "stations": stations,
        "crews": {"fitters": {"size": 1}},
        "products": {"p": {"route": ["a", "b"]}, "q": {"route": ["c"]}, "r": {"route": ["a"]}},
    }
    study["demand"] = {"orders": book("1,q,0", "2,p,0", "3,p,0", "late,r,3"), "due": {"after": 5}}
    story = floorsweep.explain(study, "late")
    chain = story.causes.parts["1. waiting for a"].parts["a was blocked by b"].parts["b was down"]
    assert (story.causes.minutes, chain.parts["waiting for fitters"].minutes) == pytest.approx((19.25, 8))
    assert "14.2 min late" in story.sentence


def test_a_decision_shows_its_scores_and_replays_with_another_choice():
    products = {name: {"route": [{"station": "m", "time": time}]} for name, time in (("long", 9), ("short", 1))}
    study = {
        "stations": {"m": {"dispatch": "spt"}},
        "products": products,
        "demand": {"orders": book("L,long,0", "S,short,0")},
    }
    story = json.loads(cli("explain", write("s.yaml", study), "--decision", 0, "--choose", 1, "--json").stdout)
    assert [option["score"] for option in story["options"]] == [9, 1] and story["chosen"] == 2
    assert story["metrics"]["delivery_time"] == [5.5, 9.5]


def test_a_trace_reruns_the_very_replication():
    result = floorsweep.sweep(line(vary={"stations.s1.buffer": [0, 5]}), out="out", **LOCAL)
    events = floorsweep.trace("out", 2, 7, start=50, end=650).events
    parts = result.replications.query("design == 2 and replication == 7")["throughput"].item() * 10
    assert (events["event"] == "deliver").sum() == pytest.approx(parts)


def test_mlflow_gets_each_run_once():
    uri = f"sqlite:///{Path('store.db').resolve()}"
    result = floorsweep.optimize(nasty_study(), out="out", **LOCAL | {"tracking": uri})
    floorsweep.sync("out", uri)
    client = client_for(uri)
    runs = {run.data.tags["role"]: run for run in client.search_runs([result.summary["tracking"]["experiment"]])}
    assert (
        len(client.search_runs([result.summary["tracking"]["experiment"]])) == 5
    )  # the study, three designs and the base
    assert runs["best"].data.metrics["throughput.half_width"] == result.metrics.loc["throughput", "half_width"]
    assert runs["best"].data.metrics["var." + key(f"stations.{NASTY[1]}.buffer")] == next(iter(result.best.values()))
    assert (
        runs["best"].data.tags["mlflow.parentRunId"] == runs["study"].info.run_id
        and runs["base"].data.tags["base"] == "true"
    )
    assert {"report.html", "designs.csv", "study"} <= {
        artifact.path for artifact in client.list_artifacts(runs["study"].info.run_id)
    }
    assert len({key(name) for name in ("a(1)", "a[1]", "a_1_")}) == 3


def test_comparing_runs_in_mlflows_own_ui(browser):
    floorsweep.optimize(nasty_study(), workers=1, progress=False)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([*COMMAND, "ui", "--port", str(port), "--no-browser"], stdout=subprocess.PIPE, text=True)
    try:
        page = browser.new_page(viewport={"width": 1700, "height": 900})
        page.goto(server.stdout.readline().split()[-1])
        page.get_by_role("columnheader", name="throughput.half_width").first.wait_for()
        page.get_by_role("row").filter(has_text="optimize").get_by_role("button").first.click()
        for role in ("best:", "base:"):
            page.get_by_role("row").filter(has_text=role).locator(".ag-checkbox-input").click()
        page.get_by_role("button", name="Compare").click()
        page.get_by_text("Comparing 2 Runs").first.wait_for()
        assert page.get_by_text("throughput.half_width").count() > 0
    finally:
        server.terminate()
        assert server.wait(30) == 0
