"""Large sweeps through the command line, and what they cost the driver.

`python benchmarks/scale.py million` takes a few minutes and 2 GB of disk; `grid` under one.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from plants import simpy_parts, study

import floorsweep
from floorsweep.sweep.execution import executor
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.storage.sweep_journal import SweepJournal
from floorsweep.sweep.study.study import Study

GRID = study("LINE5F", vary={f"stations.s{n}.buffer": {"min": 1, "max": 5} for n in range(2, 6)})


def timed_sweep(source, folder, *words):
    """The result, the wall time, and the driver's peak memory."""
    command = [sys.executable, "-m", "floorsweep", "sweep", source, "--json", "--out", "out", *words]
    start = time.perf_counter()
    peak = 0
    with Path(folder, "answer.json").open("w") as answer:
        driver = psutil.Popen(command, cwd=folder, stdout=answer, stderr=subprocess.DEVNULL)
        while driver.poll() is None:
            peak = max(peak, driver.memory_info().rss)
            time.sleep(0.1)
    return json.loads(Path(folder, "answer.json").read_text()), time.perf_counter() - start, peak


def million(folder):
    flow_line = Study("flow-line")
    evaluator = Evaluator(flow_line)
    conditions = RunConditions(flow_line.run.warmup.amount)
    designs = flow_line.space.sample("lhs", 4000, 0)
    kernel = 0.0
    for design in map(tuple, designs.tolist()):
        simulation = evaluator.plant(design, conditions).simulation
        simulation.begin(0)
        start = time.process_time()
        simulation.advance()
        kernel += time.process_time() - start
    answer, wall, peak = timed_sweep("flow-line", folder)
    ideal = kernel / len(designs) * answer["designs"] / psutil.cpu_count()
    print(
        f"{answer['designs']:,} designs in {wall:.0f} s: {ideal / wall:.0%} of the general kernel's rate on all cores."
    )
    print(f"On Ray: {answer['on_ray']}. Driver: {peak / 1e6:.0f} MB.")
    print(f"Best: {answer['best']['params']}, {answer['best']['metrics']['throughput']}")


def grid(folder):
    Path(folder, "grid.yaml").write_text(json.dumps(GRID))
    _, wall, _ = timed_sweep("grid.yaml", folder, "--set", "run.replications=200")
    parts = floorsweep.load(Path(folder, "out")).designs["throughput"].sum() * 40 * 200
    start = time.process_time()
    simpy_rate = simpy_parts("LINE5F", 100_000) / (time.process_time() - start)
    print(
        f"625 designs x 200 in {wall:.1f} s: {parts / simpy_rate / psutil.cpu_count() / wall:.0f}x SimPy on all cores."
    )


def driver(folder):
    """The driver's CPU time for slices of two sizes, against the workers'."""
    document = study("LINE5F", vary={f"stations.s{n}.buffer": {"min": 1, "max": 7} for n in range(2, 6)})
    evaluator = Evaluator(Study(document))
    start = time.process_time()
    evaluator.run([ReplicationRange((3, 3, 3, 3), 0, 3000)], RunConditions())
    per_design = (time.process_time() - start) / 100
    marks = []
    add = SweepJournal.add

    def marked(journal, piece, stop):
        add(journal, piece, stop)
        marks.append((stop, time.thread_time(), time.process_time()))

    SweepJournal.add = marked
    totals = []
    for size in (4, 200):
        marks.clear()
        executor.Executor.task_size = lambda self, batch, size=size: 30 * size
        floorsweep.sweep(document, out=f"{folder}/{size}", workers=2, tracking="off", progress=False)
        totals.append([len(marks) - 3, *np.subtract(marks[-1], marks[2])])
    tasks, designs, *seconds = np.transpose(totals)
    size = sum(path.stat().st_size for path in Path(folder, "200").rglob("*") if path.suffix in {".csv", ".parquet"})
    print(f"A design of 30 replications takes {1e3 * per_design:.1f} ms and {size / 7**4 / 1e3:.1f} kB.")
    for threads, spent in zip(("Main thread", "All threads"), seconds, strict=True):
        task, design = np.linalg.solve(np.column_stack([tasks, designs]), spent)
        cores = 1 / (task / 5 + design / per_design)
        print(
            f"{threads}: {1e3 * task:.2f} ms per task, {1e6 * design:.1f} µs per design. In 5 s tasks, "
            f"a core feeds {cores:,.0f}."
        )
    search = document | {"goal": {"maximize": {"throughput": 1, "wip": -1}}, "budget": {"replications": 20_000}}
    floorsweep.optimize(
        search, {"budget.replications": 100}, out=f"{folder}/warm", workers=1, tracking="off", progress=False
    )
    start = time.thread_time()
    floorsweep.optimize(search, out=f"{folder}/search", workers=2, tracking="off", progress=False)
    print(f"A search of 20,000 replications: {per_design / 30 * 20_000 / (time.thread_time() - start):.1f} cores.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"million": million, "grid": grid, "driver": driver}[sys.argv[1]](scratch)
