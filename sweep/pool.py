"""Calling a study's `Bench` many times over: in this process or, where that pays, on Ray."""

import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from floorsweep.agents.networks import NO_GPU, cupy_if_present
from floorsweep.core.errors import InputError
from floorsweep.sweep import cluster
from floorsweep.sweep.bench import Bench
from floorsweep.sweep.progress import Display
from floorsweep.sweep.study import Study
from floorsweep.sweep.versions import build

T = TypeVar("T")
_RAY_COSTS = 6.0  # seconds, to start and to stop
_NOT_WORTH_SENDING = 0.004  # seconds of work
_benches: dict[str, Bench] = {}  # in a Ray worker: that of its latest study


@dataclass
class Call:
    """`function(bench, *arguments)`, which runs so many replications."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    replications: int = 0
    attempts: int = 2


class Crashed:
    """In place of the result of a call whose worker died on every attempt."""


def _timed(bench: Bench, function: Callable[..., T], arguments: tuple[Any, ...]) -> tuple[T, float]:
    start = time.perf_counter()
    return function(bench, *arguments), time.perf_counter() - start


def serve(key: str, study: list[Any], call: bytes, home: str | None) -> tuple[Any, float]:
    """One call in a Ray worker."""
    import ray

    from floorsweep.agents.runs import Watchdog

    if key not in _benches:
        if home:
            os.environ["HOME"] = os.environ["USERPROFILE"] = home
        Watchdog.expendable = True
        _benches.clear()
        _benches[key] = Bench(pickle.loads(ray.get(study[0])))
    return _timed(_benches[key], *pickle.loads(call))


def _task() -> Callable[..., Any]:
    """Made here so that Ray sends its code, which can then tell of a node that lacks this floorsweep."""

    def task(wanted: str, *arguments: Any) -> Any:
        import socket

        try:
            from floorsweep.sweep.versions import build as found
        except ImportError:
            return f"the node {socket.gethostname()} has no floorsweep"
        if found() != wanted:
            return f"the node {socket.gethostname()} has floorsweep {found()}"
        from floorsweep.sweep.pool import serve

        return serve(*arguments)

    return task


def own_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, study: Study, workers: int | None, address: str | None, display: Display) -> None:
        self.study, self._workers, self._address, self._display = study, workers, address, display
        self._stack = ExitStack()
        self.seconds: float | None = None  # per replication
        self.expected = 0  # replications still to come
        self.cores, self.on_ray, self._largest, self._counted = 1, False, 1, 0.0
        if "gpu" in study.devices and not address and cupy_if_present() is None:
            raise InputError(NO_GPU)
        self._home = None if address else str(Path.home())
        self._ray_only = bool(address) or (workers or 0) > 1 or (study.runs_code and workers is None)

    @cached_property
    def bench(self) -> Bench:
        return Bench(self.study)

    def _connect(self) -> None:
        self._display.stage("Joining the Ray cluster" if self._address else "Starting Ray", slow=True)
        self._stack.enter_context(cluster.connected(self._address, self._workers))
        import ray

        self.on_ray, self._key, self._shipped = True, os.urandom(8).hex(), [ray.put(pickle.dumps(self.study))]
        resources = ray.cluster_resources()
        gpus = "gpu" in self.study.devices or ("auto" in self.study.devices and "GPU" in resources)
        self._remote = ray.remote(max_retries=0, num_gpus=0.25 if gpus else 0, max_calls=0)(_task())
        self._count_cores()
        self._display.stage("Simulating")

    def close(self) -> None:
        self._stack.close()

    def _count_cores(self) -> None:
        import ray

        self.cores, self._counted = max(int(ray.cluster_resources().get("CPU", 0)), 1), time.monotonic()
        self.cores = min(self.cores, self._workers or self.cores)

    def _choose_place(self) -> None:
        work, cores = self.expected * (self.seconds or 0), own_cores() if self._workers is None else 1
        started = "ray" in sys.modules and sys.modules["ray"].is_initialized() and self._workers != 1
        if not self.on_ray and (self._ray_only or started or work * (1 - 1 / cores) > _RAY_COSTS):
            self._connect()

    def task_size(self, batch: int) -> int:
        """How many of a batch's replications to put in one call: enough to hide its cost, and few enough to share."""
        self._choose_place()
        if self.seconds is None:
            return 1
        longest = max(1.0, self.cores / 200) if self.on_ray else 0.5
        shares = self.cores * (4 if batch * self.seconds > 0.4 * self.cores else 1) if self.on_ray else 1
        return max(1, min(int(longest / self.seconds), -(-batch // shares), 16 * self._largest, 100_000))

    def _learn(self, call: Call, seconds: float) -> None:
        if call.replications:
            each, weight = max(seconds / call.replications, 1e-7), min(0.5, call.replications / self._largest)
            first_large = self.seconds is None or call.replications > self._largest
            self.seconds = each if first_large or not self.seconds else self.seconds + weight * (each - self.seconds)
            self._largest = max(self._largest, call.replications)

    def map(
        self, calls: Iterable[Call], meanwhile: Callable[[], object] = lambda: None, batch: int | None = None
    ) -> Iterator[tuple[Call, Any]]:
        """Each call with its result, in order. `meanwhile` runs once, while the first are under way."""
        calls = iter(calls)
        small = batch is not None and batch * (self.seconds or 1) < _NOT_WORTH_SENDING and not self.study.runs_code
        self._choose_place()
        while (small or not self.on_ray) and (call := next(calls, None)):
            result, seconds = _timed(self.bench, call.function, call.arguments)
            self._learn(call, seconds)
            yield call, result
        if self.on_ray and not small:
            yield from self._map_on_ray(calls, meanwhile)
        else:
            meanwhile()

    def _map_on_ray(self, calls: Iterator[Call], meanwhile: Callable[[], object] | None) -> Iterator[tuple[Call, Any]]:
        import ray

        line, running, finished = deque[Call](), dict[Any, Call](), dict[int, Any]()

        def submit(call: Call) -> None:
            call.attempts -= 1
            message = pickle.dumps((call.function, call.arguments))
            running[self._remote.remote(build(), self._key, self._shipped, message, self._home)] = call

        while True:
            if time.monotonic() > self._counted + 2:
                self._count_cores()  # nodes come and go; an autoscaler adds more for the calls that queue
            room = self.cores if self._address and self._workers else 2 * self.cores + 8 * bool(self._address)
            while len(running) < room and len(line) < 4 * room and (call := next(calls, None)):
                line.append(call)
                submit(call)
            if meanwhile:
                meanwhile()
                meanwhile = None
            if not line:
                return
            if ray.wait(list(running), timeout=1.0)[0]:
                for reference in ray.wait(list(running), num_returns=len(running), timeout=0)[0]:
                    call = running.pop(reference)
                    result = self._fetch(reference, call)
                    if isinstance(result, Crashed) and call.attempts > 0:
                        submit(call)
                    else:
                        finished[id(call)] = result
            elif not ray.cluster_resources().get("CPU"):
                self._display.stage("Waiting for the cluster to have a worker", slow=True)
            while line and id(line[0]) in finished:
                call = line.popleft()
                yield call, finished.pop(id(call))

    def _fetch(self, reference: Any, call: Call) -> Any:
        import ray

        try:
            answer = ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError:
            return Crashed()
        if isinstance(answer, str):
            raise InputError(f"--cluster: {answer}, and this machine has {build()}. Install the same on every node.")
        self._learn(call, answer[1])
        return answer[0]
