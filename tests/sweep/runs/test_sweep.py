"""`sweep`: its designs and its files."""

import json

import numpy as np
import pytest
from helpers import BUFFERS, LOCAL, cli, line, write
from study_helpers import (
    noisy_model,
)

import floorsweep
from floorsweep import InputError


def test_the_files_and_the_json():
    done = cli(
        "sweep",
        write("s.yaml", line(**BUFFERS)),
        "--set",
        "run.replications=3",
        "--json",
        "--tracking",
        "off",
        "--out",
        "out",
    )
    answer, result = json.loads(done.stdout), floorsweep.load("out")
    assert (answer["designs"], answer["replications"], len(result.designs)) == (81, 243, 81)
    first = result.replications.query("replication < 3").groupby("design")["throughput"].mean()
    assert first.tolist() == pytest.approx(result.designs["throughput"].tolist())
    assert {"stations.s1.buffer", "status", "replications", "wip.half_width"} <= set(result.designs)
    assert answer["best"]["first_replication"] > 3 and floorsweep.check("out/study/best.yaml")["variables"] == 0


@pytest.mark.parametrize("method", ["sobol", "lhs"])
def test_space_filling_sweeps_show_which_variables_matter(method):
    vary = {"model.params.x": {"min": 0.0, "max": 1.0}, "model.params.y": {"min": 0.0, "max": 1.0}}
    result = floorsweep.sweep(
        noisy_model(
            "{'z': 30 * p['x'] + 10 * p['y']}",
            vary=vary,
            sweep={"method": method, "samples": 128},
            run={"replications": 1},
        ),
        **LOCAL,
    )
    assert np.histogram(result.designs["model.params.x"], 8, (0, 1.001))[0].tolist() == pytest.approx([16] * 8, abs=1)
    assert [entry["share"] for entry in result.summary["importance"]["variables"]] == pytest.approx(
        [0.9, 0.1], abs=0.04
    )


def test_a_space_past_the_limit_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"1,003,003,001 designs.*--samples"):
        floorsweep.sweep(line(vary={"stations.*.buffer": {"min": 0, "max": 1000}}), **LOCAL)
