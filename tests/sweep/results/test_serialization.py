"""Results as typed objects, and as JSON."""

import json
import math

import pytest
from helpers import BUFFERS, LOCAL, ROOT, line, write

import floorsweep
from floorsweep import DesignResult, Estimate, WipHistory
from floorsweep.sweep.results import UnreadableSummary, read_summary

OLD = ROOT / "tests" / "format-1" / "result.json"
COMMON_KEYS = {"name", "command", "replications", "run", "units", "warnings", "on_ray", "aimed"}
SWEEP_KEYS = {"designs", "each", "method", "importance", "leading", "failed", "failures", "table"}
SHORT_RUN = {"length": 100, "warmup": 0, "replications": 3}


def as_text(content):
    """In which 0 and 0.0 differ."""
    return json.dumps(content, sort_keys=True)


def stored(result):
    return json.loads((result.folder / "result.json").read_text("utf-8"))


def test_an_old_result_is_kept_whole_even_with_keys_that_no_type_has():
    content = json.loads(OLD.read_text("utf-8"))
    content["best"]["colour"] = None
    summary = read_summary(content)
    assert as_text(summary.to_dict()) == as_text(content)
    assert summary.best.gain["throughput"].mean == 6.875
    assert summary.progress[0].replications == 6
    assert type(summary.floor) is WipHistory
    assert summary.bottleneck is None


@pytest.mark.parametrize(
    ("place", "junk"),
    [
        ("command", "compare"),
        ("command", ["optimize"]),
        ("run.warmup", "0"),
        ("best.design", -1),
        ("best.metrics.wip.mean", "2.6"),
        ("floor.wip.opens", None),
        ("selection.guaranteed", 0),
    ],
)
def test_a_damaged_value_is_named(place, junk):
    content = json.loads(OLD.read_text("utf-8"))
    *path, key = place.split(".")
    parent = content
    for step in path:
        parent = parent[step]
    parent[key] = junk
    with pytest.raises(UnreadableSummary, match=f"^'{place}' is missing or has a wrong value"):
        read_summary(content)


def test_what_is_not_known_is_null_and_what_does_not_apply_is_left_out():
    assert Estimate.from_floats(1.5, math.nan).to_dict() == {"mean": 1.5, "half_width": None}
    failed = DesignResult(design=1, params={}, status="deadlock")
    assert failed.metrics == {}
    assert failed.to_dict() == {"design": 1, "params": {}, "status": "deadlock"}


def test_a_simulation_has_the_same_figures_as_objects_as_dicts_and_in_its_file():
    result = floorsweep.simulate(line(run=SHORT_RUN), **LOCAL)
    assert result.summary == stored(result)
    assert set(result.summary) == COMMON_KEYS | {"design", "status", "metrics", "constraints", "floor"}
    assert result.details.metrics["wip"].mean == result.summary["metrics"]["wip"]["mean"] > 0
    assert result.details.bottleneck.verdict == result.summary["floor"]["verdict"]


def test_a_sweep_without_a_goal_has_no_key_for_a_best_design():
    result = floorsweep.sweep(line(run=SHORT_RUN, vary={"stations.s1.buffer": [0, 1]}), **LOCAL)
    assert set(stored(result)) == COMMON_KEYS | SWEEP_KEYS
    assert result.details.best is None


@pytest.mark.parametrize(("least", "keys"), [(1, {"selection"}), (1000, {"nearest"})])
def test_only_a_search_with_no_feasible_design_has_a_null_best_and_a_nearest(least, keys):
    limit = {"metric": "throughput", "min": least}
    study = line(**BUFFERS, run=SHORT_RUN, constraints=[limit], budget={"replications": 150})
    content = stored(floorsweep.optimize(study, **LOCAL))
    assert content.keys() & {"selection", "nearest", "front"} == keys
    assert (content["best"] is None) == ("nearest" in keys)


def test_a_check_reads_like_the_dict_that_it_was():
    check = floorsweep.check(line())
    assert check["capacity_bound"] == check.capacity_bound == pytest.approx(60)
    assert check["resources"][0]["name"] == check.resources[0].name == "s0"
    assert (check["demand"], check["shortfall"], check["overloaded"]) == (None, None, False)
    assert dict(check) == check.to_dict()
    write("model.py", "def run(params, seed):\n    return {'cost': 1}")
    own = floorsweep.check({"model": {"python": "model.py:run"}})
    assert set(own.keys()) == {"name", "variables", "designs", "warnings"}
    assert "resources" not in own
    assert own.get("demand", "absent") == "absent"
