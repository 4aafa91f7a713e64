"""Dotted paths into a study."""

import pytest

from floorsweep import InputError
from floorsweep.sweep.study.document import changed, required_places

STUDY = {"stations": {"a": {"time": 1}, "b.c": {"failures": [{"repair": 2}]}}, "crews": {}}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("stations.*.buffer", [("stations", "a", "buffer"), ("stations", "b.c", "buffer")]),
        ("stations.b.c.failures.0.repair", [("stations", "b.c", "failures", 0, "repair")]),
        ("demand.due.after", [("demand", "due", "after")]),
    ],
)
def test_a_path_names_places(path, found):
    assert required_places(STUDY, path) == found


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("crews.*.size", "matches nothing"),
        ("stations.z.time", "unknown station 'z'"),
        ("stations.a.time.mean", "has no 'mean'"),
        ("run..seed", "not a path"),
    ],
)
def test_a_path_that_leads_nowhere_is_refused(path, words):
    with pytest.raises(InputError, match=words):
        required_places(STUDY, path)


def test_a_rate_replaces_the_mean_in_a_copy():
    study = {"time": {"dist": "exponential", "mean": 2}}
    assert changed(study, {("time", "rate"): 6}) == {"time": {"dist": "exponential", "rate": 6}}
    assert study["time"] == {"dist": "exponential", "mean": 2}
