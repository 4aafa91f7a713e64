"""The precision that a result states, against the true means of its designs."""

from statistics import median

import pytest
from helpers import LOCAL, line
from study_helpers import X, budgeted_model, chosen, over_seeds

import floorsweep
from floorsweep.sweep.runs import commands
from floorsweep.sweep.search.estimates import ScoreEstimate


@pytest.fixture(autouse=True)
def no_pages(monkeypatch):
    monkeypatch.setattr(commands, "write_report", lambda *_: None)


def test_the_stated_precision_is_true_of_the_design_recommended():
    study = budgeted_model("{'z': 0.1 * x + own}", 500, vary={X: {"min": 0, "max": 7}}, goal={"maximize": "z"})
    false, stated = 0, []
    for summary in over_seeds(study, 40):
        selection = summary["selection"]
        shortfall = 0.1 * (max(design["params"][X] for design in selection["finalists"]) - chosen(summary))
        false += shortfall > selection["indifference"]
        stated.append(selection["indifference"])
    assert false <= 2
    assert median(stated) < 1  # 3.7 standard errors of a difference over 28 pairs, the least that a finalist gets


def test_a_sweep_without_a_budget_states_a_useful_precision_with_its_unit():
    vary = {"stations.s0.time.mean": [0.9, 1], "stations.s2.time.mean": [0.9, 1]}
    constraints = {"sum": "stations.*.time.mean", "equals": 1.9}  # two mirror images, which make the same
    summary = floorsweep.sweep(line(vary=vary, constraints=constraints, goal={"maximize": "throughput"}), **LOCAL)
    selection = summary.summary["selection"]
    assert 0 < selection["indifference"] < 0.02 * summary.metrics.loc["throughput", "mean"]
    assert f"{selection['indifference']} per h" in selection["statement"]


@pytest.mark.parametrize(("zone", "is_reached"), [(0.8, True), (0.01, False)])
def test_a_wanted_precision_is_reached_or_said_not_to_be(zone, is_reached):
    plan = {"vary": {X: [0, 1, 2]}, "goal": {"maximize": "z"}, "search": {"indifference": zone}}
    selection = floorsweep.optimize(budgeted_model("{'z': own}", 2000, **plan), **LOCAL).summary["selection"]
    assert selection["guaranteed"] == is_reached == (selection["indifference"] == zone)
    assert ("needs a larger budget" in selection["statement"]) != is_reached


SEEDS = 160
MOST_FALSE = 0.05 * SEEDS


def false_guarantees():
    """The seeds for which a finalist is truly better than the recommended design by more than the result states.

    This is the hardest case. With one rival, a single bound decides. And the rival is better by too little to be
    chosen, so that nearly every statement is at stake.
    """
    means = [0, 0.05]
    study = budgeted_model(f"{{'z': {means}[x] + own}}", 100, vary={X: [0, 1]}, goal={"maximize": "z"})
    for seed in range(SEEDS):
        summary = floorsweep.optimize(study, {"run.seed": seed}, **LOCAL).details
        truly_best = max(means[finalist.params[X]] for finalist in summary.selection.finalists)
        assert summary.selection.guaranteed and len(summary.selection.finalists) == 2
        if truly_best - means[summary.best.params[X]] > summary.selection.reached:
            yield seed


def test_the_guarantee_holds_with_95_percent_confidence():
    assert len(list(false_guarantees())) <= MOST_FALSE


def test_bounds_of_half_the_width_would_be_noticed(monkeypatch):
    doubt = ScoreEstimate.doubt
    monkeypatch.setattr(ScoreEstimate, "doubt", lambda self, error: doubt(self, error) / 2)
    assert any(count > MOST_FALSE for count, _ in enumerate(false_guarantees(), start=1))
