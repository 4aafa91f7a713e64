"""What a search or a sweep recommends."""

import pytest
import yaml
from helpers import LOCAL, book, exponential, line
from hypothesis import given, settings
from hypothesis import strategies as st
from study_helpers import BOTH, X, Y, budgeted_model, chosen, over_seeds

import floorsweep
from floorsweep.sweep.reporting.recommendation_wording import finding, selection_notes
from floorsweep.sweep.results import read_summary
from floorsweep.sweep.runs import commands


@pytest.fixture(autouse=True)
def no_pages(monkeypatch):
    monkeypatch.setattr(commands, "write_report", lambda *_: None)


def cheapest(limit, most=9):
    return {"vary": {X: {"min": 0, "max": most}}, "goal": {"minimize": X}, "constraints": {"metric": "z", "min": limit}}


@BOTH
def test_the_budget_goes_to_a_cheap_design_that_barely_meets_the_limit(command):
    # At 0.13 standard deviations above the limit, x = 3 takes about a thousand replications to prove.
    study = budgeted_model(
        "{'z': [-3, -2, -1, 0.13, 0.13, 0.13, 0.13, 0.13, 0.13, 3][x] + common}", 4000, **cheapest(0)
    )
    for summary in over_seeds(study, 3, command):
        assert chosen(summary) == 3
        assert summary["best"]["constraints"][0]["verdict"] == "meets"


def test_many_looks_at_many_designs_pass_none_that_misses():
    study = budgeted_model("{'z': (5 if x == 12 else -1e-9) + own}", 500, **cheapest(0, most=12))
    wrong = [summary for summary in over_seeds(study, 60) if chosen(summary) != 12]
    assert len(wrong) <= 6  # at a true 5%, more has a chance of 3%; one plain look at each design would give 16


@BOTH
def test_cheaper_designs_that_stay_undecided_are_all_counted_and_shown_with_figures(command):
    study = budgeted_model("{'z': (5 if x == 30 else 0) + common}", 600, **cheapest(0, most=30))
    summary = command(study, **LOCAL).summary
    selection = summary["selection"]
    assert (chosen(summary), selection["borderline_total"]) == (30, 30)
    for design in selection["borderline"]:
        assert design["goals"][0]["mean"] == design["params"][X]
        assert design["constraints"][0]["half_width"] > 0
    assert "30 designs are better on the goal" in finding(read_summary(summary))
    assert sum("±" in note for note in selection_notes(read_summary(summary))) == 5


def test_a_larger_budget_keeps_what_was_proved():
    study = budgeted_model("{'z': [-3, 0.13, 3][x] + common}", 3000, **cheapest(0, most=2))
    first = floorsweep.optimize(study, out="out", **LOCAL).summary
    study["budget"] = {"replications": first["replications"] + 3000}
    more = floorsweep.optimize(study, out="out", **LOCAL).summary
    assert more["replications"] > first["replications"]
    assert (chosen(more), more["best"]["constraints"]) == (1, first["best"]["constraints"])


def test_the_fewest_pallets_and_no_spare_places():
    # n pallets over three equal stations make 60 n / (n + 2) an hour: 42.9 with five, and 45 with six.
    study = line(
        buffer=15,
        pallets={"loop": {"count": 12, "from": "s0", "to": "s2"}},
        vary={"pallets.loop.count": {"min": 1, "max": 30}, "stations.s1.buffer": {"min": 8, "max": 30}},
        constraints={"metric": "throughput", "min": 44},
        goal={"minimize": "pallets.loop.count"},
        budget={"replications": 1000},
    )
    assert floorsweep.optimize(study, **LOCAL).best == {"pallets.loop.count": 6, "stations.s1.buffer": 8}


@BOTH
def test_needless_places_machines_and_rules_are_left_out(command):
    study = {
        "stations": {"a": {"time": 1}, "b": {"time": {"dist": "uniform", "min": 0.2, "max": 1.4}, "buffer": 0}},
        "run": {"length": 1000, "warmup": 20},
        "vary": {
            "stations.b.buffer": {"min": 0, "max": 30},
            "stations.b.machines": [1, 2, 3],
            "stations.b.dispatch": ["spt", "fifo"],
        },
        "goal": {"maximize": "throughput"},
        "budget": {"replications": 1500},
    }
    buffer, machines, rule = command(study, **LOCAL).best.values()
    assert (machines, rule) == (1, "fifo")
    assert 2 <= buffer <= 4


def test_other_numbers_change_as_little_as_they_can():
    vary = {X: {"min": 0, "max": 60}, Y: {"min": 0, "max": 60}}
    study = budgeted_model("{'z': min(x, 20) + common}", 1500, written=(5, 33), vary=vary, goal={"maximize": "z"})
    best = floorsweep.optimize(study, **LOCAL).best
    assert best[Y] == 33
    assert 20 <= best[X] <= 23


def test_ties_do_not_lead_downhill():
    # No budget here tells neighbours apart, and 100 replications tell ten steps apart.
    study = budgeted_model("{'z': 0.05 * x + own}", 4000, vary={X: {"min": 0, "max": 60}}, goal={"maximize": "z"})
    assert min(chosen(summary) for summary in over_seeds(study, 5)) >= 50


@BOTH
def test_among_equals_the_design_as_written_stays(command):
    study = budgeted_model("{'z': own}", 400, written=(4, 0), vary={X: {"min": 0, "max": 9}}, goal={"maximize": "z"})
    assert sum(chosen(summary) == 4 for summary in over_seeds(study, 20, command)) >= 18


def test_a_small_gain_that_the_budget_can_show_is_not_given_away():
    study = budgeted_model("{'z': 0.25 * x + own}", 3000, vary={X: [0, 1]}, goal={"maximize": "z"})
    assert [chosen(summary) for summary in over_seeds(study, 6)] == [1] * 6


@BOTH
def test_a_design_as_written_that_beats_the_whole_space_stays(command):
    study = line((1, 1), 20, vary={"stations.s1.buffer": [0, 1, 2]}, goal={"maximize": "throughput"})
    result = command(study | {"budget": {"replications": 300}}, **LOCAL)
    assert result.best == {"stations.s1.buffer": 20}
    assert yaml.safe_load((result.folder / "study" / "best.yaml").read_text())["stations"]["s1"]["buffer"] == 20
    assert finding(result.details).startswith("Keep the design as written")
    assert result.summary["selection"]["challenger"]["params"] == {"stations.s1.buffer": 2}


def test_a_design_as_written_that_breaks_a_sum_does_not_stay():
    vary = {"stations.s1.buffer": [0, 1, 2], "stations.s2.buffer": [0, 1, 2]}
    study = line(buffer=9, vary=vary, constraints={"sum": list(vary), "max": 2}, goal={"maximize": "throughput"})
    result = floorsweep.optimize(study | {"budget": {"replications": 400}}, **LOCAL)
    assert list(result.best.values()) == [1, 1]
    assert result.summary["base"]["status"] == "infeasible"


def test_an_equal_cost_is_no_reason_to_change():
    plan = cheapest(0)
    plan["vary"][Y] = ["a", "b", "c"]
    study = budgeted_model("{'z': x - 2.5 + (y == 'c') / 10 + common}", 1500, written=(3, "b"), **plan)
    assert floorsweep.optimize(study, **LOCAL).best == {X: 3, Y: "b"}


def test_several_limits_and_a_goal_of_costs_and_metrics():
    limits = [{"metric": "a", "min": 2.5}, {"metric": "b", "max": 4.5}]
    vary = {X: {"min": 0, "max": 9}, Y: {"min": 0, "max": 9}}
    plan = {"vary": vary, "constraints": limits, "goal": {"minimize": {"z": 1, X: 2}}}
    study = budgeted_model("{'a': x + own, 'b': y + common, 'z': common - y}", 3000, **plan)
    assert floorsweep.optimize(study, **LOCAL).best == {X: 3, Y: 4}


def test_a_front_has_the_design_as_written_and_none_that_is_no_better():
    plan = {"vary": {X: [0, 1, 2], Y: {"min": 0, "max": 20}}, "goal": [{"minimize": X}, {"maximize": "z"}]}
    study = budgeted_model("{'z': min(x, 1.5) + (y == 50) + common}", 1200, written=(1, 50), **plan)
    front = floorsweep.optimize(study, **LOCAL).summary["front"]
    assert [list(design["params"].values()) for design in front] == [[0, 20], [1, 50]]


@BOTH
def test_an_exact_answer_leaves_a_large_budget_unspent(command):
    study = {
        "stations": {"m": {"time": 10}},
        "products": {"p": {"route": ["m"]}},
        "demand": {"orders": book("1,p,0", "2,p,0", "3,p,0")},
        "vary": {"stations.m.machines": {"min": 1, "max": 8}},
        "goal": {"minimize": "makespan"},
        "budget": {"replications": 50_000},
    }
    result = command(study, **LOCAL)
    assert result.best == {"stations.m.machines": 3}
    assert result.summary["selection"]["indifference"] == 0
    assert len(result.replications) < 1000


def test_a_clear_answer_leaves_a_large_budget_unspent():
    study = line((1, 1), vary={"stations.s1.time": [exponential(1), exponential(0.5)]}, goal={"maximize": "throughput"})
    assert floorsweep.optimize(study | {"budget": {"replications": 50_000}}, **LOCAL).summary["replications"] < 1000


@settings(max_examples=40)
@given(
    command=st.sampled_from([floorsweep.optimize, floorsweep.sweep]),
    budget=st.integers(60, 200),
    goal=st.sampled_from([{"minimize": X}, {"maximize": "z"}, [{"minimize": X}, {"maximize": "z"}]]),
    limit=st.sampled_from([None, -9, 2, 30]),
    written=st.sampled_from([0, 2, 9]),
    metric=st.sampled_from(["x + own", "x", "x + own if own < 2 or x == 0 else 1 / 0"]),
)
def test_any_small_study_ends_within_its_budget(command, budget, goal, limit, written, metric):
    limits = [] if limit is None else [{"metric": "z", "min": limit}]
    plan = {"vary": {X: {"min": 0, "max": 3}, Y: [0, 1]}, "goal": goal, "constraints": limits}
    result = command(budgeted_model(f"{{'z': {metric}}}", budget, written=(written, 0), **plan), **LOCAL)
    assert len(result.replications) + result.summary["run"]["pilots"] <= budget
    assert all([finding(result.details), *selection_notes(result.details)])
    if limit == 30:
        assert result.best is None or result.summary["best"]["constraints"][0]["verdict"] != "meets"
