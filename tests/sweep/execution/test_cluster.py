"""Ray, on one node and on several, and what happens when workers die. Everything here stays on loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml
from helpers import COMMAND, LOCAL, ROOT, cli, exponential, line, wait_for, write
from study_helpers import LARGE_SPACE, LONGER, assert_same, mock_server, replication_files, started

import floorsweep
from floorsweep.sweep.execution.cluster import private_home

CLUSTER = """
import sys
from ray.cluster_utils import Cluster
head = {"num_cpus": 0, "include_dashboard": False, "object_store_memory": 10**8}
cluster, nodes = Cluster(initialize_head=True, head_node_args=head), []
print(cluster.address, flush=True)
try:
    for order in sys.stdin:
        if order.strip() == "kill":
            cluster.remove_node(nodes.pop(0), allow_graceful=False)
        else:
            nodes.append(cluster.add_node(num_cpus=1, object_store_memory=10**8))
        print("done", flush=True)
finally:
    cluster.shutdown()
"""


def test_a_killed_worker_costs_nothing():
    driver = started("sweep", write("s.yaml", line(**LARGE_SPACE | LONGER)), "--tracking", "off", "--workers", 2)
    wait_for(lambda: len(replication_files()) > 3)
    family = psutil.Process(driver.pid).children(recursive=True)
    busy = wait_for(
        lambda: [process for process in family if process.name().endswith("task") or "::ray_task" in process.name()]
    )
    busy[0].kill()
    assert driver.wait() == 0
    assert not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in family)
    floorsweep.sweep("s.yaml", out="whole", **LOCAL)
    assert_same("out", "whole")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_run_listens_on_loopback_and_contacts_nobody():
    quiet = {
        name: value for name, value in os.environ.items() if name not in {"CI", "PYTEST_CURRENT_TEST"}
    }  # MLflow mutes itself for these
    words = ["simulate", write("s.yaml", line()), "--workers", "2", "--json"]
    done = subprocess.run(
        ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect", "-o", "calls", *COMMAND, *words],
        env=quiet,
        capture_output=True,
        timeout=200,
    )
    assert json.loads(done.stdout)["on_ray"] and json.loads(done.stdout)["tracking"]
    calls = [call for call in Path("calls").read_text().splitlines() if "AF_INET" in call]
    assert calls and [call for call in calls if not any(f'{own}"' in call for own in ("127.0.0.1", '"::1'))] == []


def test_designs_that_raise_hang_or_crash_are_recorded_while_the_rest_go_on():
    write("helper.py", "WORTH = 2")
    body = "import os, signal, time\nfrom helper import WORTH\ndef run(p, seed):\n    x = p['x']\n"
    faults = (
        "    assert x != 2\n    time.sleep(99 * (x == 4))\n    if x == 6: os._exit(1)\n    if x == 8: "
        "signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(99)\n"
    )
    write("agents.py", body + faults + "    print('noise')\n    return {'z': WORTH * x}")
    study = {
        "model": {"python": "agents.py:run", "params": {"x": 1}},
        "vary": {"model.params.x": {"min": 1, "max": 9}},
        "run": {"replications": 2, "timeout": "0.5 s"},
    }
    answer = json.loads(cli("sweep", write("s.yaml", study), "--json", "--tracking", "off", "--out", "out").stdout)
    failures = {failure["params"]["model.params.x"]: failure for failure in answer["failures"]}
    assert answer["on_ray"] and list(failures) == [2, 4, 6, 8]
    assert (
        "AssertionError" in failures[2]["message"]
        and "hung" in failures[4]["message"]
        and "crashed" in failures[6]["message"]
    )
    assert floorsweep.load("out").designs["z"].dropna().tolist() == [2, 6, 10, 14, 18]
    replay = cli(*failures[2]["replay"].split()[1:])
    assert replay.returncode == 1 and "AssertionError" in replay.stderr


def test_workers_share_the_drivers_cache_and_package_whatever_the_current_folder_holds():
    for name in ("core", "sweep", "study"):
        Path(name).mkdir()
    for decoy in ("floorsweep.py", "core/__init__.py", "sweep/__init__.py"):
        write(decoy, "raise ImportError('this is a file of the user')")
    home = str(Path("home").resolve())
    write(
        "study/probe.py",
        "from floorsweep.core.engine.machine_code import _call\n"
        "def run(params, seed):\n"
        f"    return {{'at_home': _call.stats.cache_path.startswith({home!r})}}",
    )
    study = write("study/s.yaml", {"model": {"python": "probe.py:run"}, "run": {"replications": 2}})
    # Numba is left the one place that it has when site-packages is read-only.
    settings = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    settings |= {"HOME": home, "NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator", "PYTHONSAFEPATH": "1"}
    done = cli("simulate", study, "--workers", 2, "--tracking", "off", "--json", env=settings)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["on_ray"] and json.loads(done.stdout)["metrics"]["at_home"]["mean"] == 1


def test_a_cluster_gets_the_files_uses_new_nodes_survives_a_lost_one_and_refuses_another_version():
    Path("mine").mkdir()
    write(
        "mine/agents.py",
        "from floorsweep.agents import Worker\nimport taste\nclass Picker(Worker):\n    def choose(self, "
        "tasks):\n        return min(tasks, key=taste.key)",
    )
    write("mine/taste.py", "def key(task):\n    return task.time")
    write("mine/routes.csv", "product,station,time\na,s0,\na,s1,\nb,s0,0.5\nb,s2,")
    study = line(
        **LARGE_SPACE,
        products="routes.csv",
        dispatch={"agent": "agents.py:Picker"},
        run={"length": 500, "warmup": 0, "replications": 1},
    )
    write("mine/s.yaml", study)
    floorsweep.sweep("mine/s.yaml", out="whole", **LOCAL)
    with private_home() as settings, mock_server(lambda request: request.send_error(404)) as usage:
        env = (
            os.environ
            | settings
            | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "test" * 16, "RAY_USAGE_STATS_REPORT_URL": usage}
        )
        cluster = subprocess.Popen(
            [sys.executable, "-c", CLUSTER], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

        def tell(order):
            print(order, file=cluster.stdin, flush=True)
            assert cluster.stdout.readline() == "done\n"

        try:
            address = cluster.stdout.readline().strip()
            driver = started("sweep", "mine/s.yaml", "--cluster", address, "--tracking", "off", env=env)
            wait_for(Path("out/study/taste.py").exists)
            shutil.rmtree("mine")  # the nodes must do with what was shipped
            tell("add")
            wait_for(replication_files)
            tell("kill")
            assert driver.poll() is None
            tell("add")
            assert driver.wait(150) == 0, driver.stderr.read()
            other = (
                "from floorsweep.sweep import cli\n"
                "from floorsweep.sweep.execution import executor\n"
                "executor.build = lambda: '0.0.0'\n"
                "cli.app()"
            )
            refused = subprocess.run(
                [sys.executable, "-c", other, "simulate", "one-shift", "--cluster", address],
                env=env,
                capture_output=True,
                text=True,
                timeout=90,
            )
            assert refused.returncode == 2 and "0.0.0" in refused.stderr and "every node" in refused.stderr
        finally:
            cluster.stdin.close()
            cluster.wait(60)
    assert_same("out", "whole")


def test_cluster_yaml_passes_rays_own_validation_and_opens_no_port_to_the_world():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    config["file_mounts"] = {target: str(ROOT / source) for target, source in config["file_mounts"].items()}
    validate_config(prepare_config(config))
    workers = [kind for name, kind in config["available_node_types"].items() if name != config["head_node_type"]]
    assert config["auth_mode"] == "token" and all(kind["min_workers"] == 0 for kind in workers)
    assert all(kind["node_config"]["SecurityGroupIds"] for kind in config["available_node_types"].values())
    assert "0.0.0.0" not in json.dumps(config)


def test_a_score_function_given_from_python_gives_the_same_on_ray():
    sign = -1
    demand = {"interarrival": exponential(1.1), "times_known": True}
    study = line(buffer=20, demand=demand, run={"length": 200, "replications": 4})
    here = floorsweep.simulate(study | {"dispatch": "lpt"}, **LOCAL)
    there = floorsweep.simulate(
        study | {"dispatch": {"score": lambda task: sign * task.time}}, **LOCAL | {"workers": 2}
    )
    pd.testing.assert_frame_equal(there.replications, here.replications)
