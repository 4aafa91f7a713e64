"""What the tests of sweeps and searches share."""

import http.server
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from helpers import COMMAND, LOCAL, write

import floorsweep

LARGE_SPACE = {
    "vary": {"stations.*.buffer": {"min": 0, "max": 9}},
    "goal": {"maximize": {"throughput": 1, "wip": -0.5}},
}
LONGER = {"run": {"length": 6000, "warmup": 100, "replications": 4}, "budget": {"replications": 5000}}
BOTH = pytest.mark.parametrize("command", [floorsweep.optimize, floorsweep.sweep])
X = "model.params.x"
Y = "model.params.y"


def noisy_model(body, **plan):
    write(
        "model.py",
        f"import random\ndef run(p, seed):\n    noise = random.Random(f'{{seed}} {{p}}').gauss(0, 1)\n"
        f"    return {body}",
    )
    return {"model": {"python": "model.py:run", "params": {"x": 0, "y": 0}}, **plan}


def started(*words, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, words), "--out", "out"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def replication_files():
    return list(Path("out").glob("replications/*.parquet"))


def assert_same(one, other):
    one, other = floorsweep.load(one), floorsweep.load(other)
    pd.testing.assert_frame_equal(one.designs, other.designs, check_exact=True)
    pd.testing.assert_frame_equal(one.replications, other.replications, check_exact=True)
    assert one.summary["best"] == other.summary["best"]
    assert len(pd.read_parquet(one.folder / "replications")) == len(one.replications)


@contextmanager
def mock_server(respond):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            respond(self)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def budgeted_model(metrics, budget, written=(0, 0), **plan):
    """`own` is noise that no two designs share, and `common` is the same for all."""
    write(
        "model.py",
        "import random\n"
        "def run(p, seed):\n"
        "    x, y = p['x'], p['y']\n"
        "    own = random.Random(f'{seed} {p}').gauss(0, 1)\n"
        "    common = random.Random(seed).gauss(0, 1)\n"
        f"    return {metrics}",
    )
    params = dict(zip("xy", written, strict=True))
    return {"model": {"python": "model.py:run", "params": params}, "budget": {"replications": budget}, **plan}


def over_seeds(study, count, command=floorsweep.optimize):
    return [command(study, {"run.seed": seed}, **LOCAL).summary for seed in range(1, count + 1)]


def chosen(summary, path=X):
    return summary["best"]["params"][path]
