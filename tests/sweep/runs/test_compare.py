"""`compare`."""

from helpers import BUFFERS, LOCAL, cli, line
from theory import line_throughput

import floorsweep


def test_compare_pairs_its_replications():
    table = floorsweep.compare(
        line((1, 1), 2), against={"stations.s1.buffer": 3}, set={"run.replications": 200}, workers=1, progress=False
    )
    mean, half_width = table.loc["throughput", ["mean", "half_width"]]
    assert abs(mean - (line_throughput((1, 1), 3) - line_throughput((1, 1), 2))) < 2 * half_width < 0.2
    floorsweep.optimize(line(**BUFFERS, budget={"replications": 400}), out="out", **LOCAL)
    assert "higher" in cli("compare", "out").stdout
