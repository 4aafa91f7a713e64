"""Calling a study's `Bench` many times over: in this thread, in several or, where that pays, on Ray."""

import os
import pickle
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from floorsweep.agents.networks import NO_GPU, cupy_if_present
from floorsweep.core.errors import InputError
from floorsweep.sweep.execution import cluster
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.storage.versions import build
from floorsweep.sweep.study.study import Study

_RAY_COSTS = 6.0  # seconds, to start and to stop
_RAY_YIELD = 0.85  # of its cores' time
_LONGEST_IN_THREAD = 1.0  # seconds of one replication; Ctrl-C has to wait for it
_NOT_WORTH_SENDING = 0.004  # seconds of work
_PATH_AT_IMPORT = sys.path.copy()  # before any study's folder is put in front
_benches: dict[str, Evaluator] = {}  # in a Ray worker: that of its latest study


@dataclass
class Call:
    """`function(bench, *arguments)`, which runs so many replications."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    replications: int = 0
    attempts: int = 2


class Crashed:
    """In place of the result of a call whose worker died on every attempt."""


class Answer(NamedTuple):
    result: Any
    seconds: float
    waited: float  # of those, off the processor: in a thread, mostly for Python's lock


def _timed(evaluator: Evaluator, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Answer:
    start, used = time.perf_counter(), time.thread_time()
    result = function(evaluator, *arguments)
    seconds = time.perf_counter() - start
    return Answer(result, seconds, seconds - (time.thread_time() - used))


def serve(key: str, study: list[Any], call: bytes) -> Answer:
    """One call in a Ray worker."""
    import ray

    from floorsweep.agents.time_limit import Watchdog

    if key not in _benches:
        Watchdog.expendable = True
        _benches.clear()
        _benches[key] = Evaluator(pickle.loads(ray.get(study[0])))
    return _timed(_benches[key], *pickle.loads(call))


def _task(is_private: bool) -> Callable[..., Any]:
    """Made here so that Ray sends its code, which can then tell of a node that lacks this floorsweep.

    A private Ray's worker takes on the driver's home and import path before it imports floorsweep. Where the package's
    folder is read-only, Numba keeps the kernel under the home that it sees at import. And Ray puts the current folder
    first on the path, where any file of the user's could hide a package.
    """
    home = os.path.expanduser("~")  # noqa: PTH111  (Path.home raises for a user who has none)
    import_path = list(dict.fromkeys([*_PATH_AT_IMPORT, *sys.path]))

    def task(wanted: str, *arguments: Any) -> Any:
        import socket

        if is_private and "floorsweep" not in sys.modules:
            os.environ["HOME"] = os.environ["USERPROFILE"] = home
            sys.path[:] = import_path
        try:
            from floorsweep.sweep.storage.versions import build as found
        except ImportError:
            return f"the node {socket.gethostname()} has no floorsweep"
        if found() != wanted:
            return f"the node {socket.gethostname()} has floorsweep {found()}"
        from floorsweep.sweep.execution.executor import serve

        return serve(*arguments)

    return task


def own_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Executor:
    def __init__(self, study: Study, workers: int | None, address: str | None, display: Display) -> None:
        self.study, self._workers, self._address, self._display = study, workers, address, display
        self._stack, self._own, self._threads = ExitStack(), threading.local(), ThreadPoolExecutor(own_cores())
        self._stack.callback(self._threads.shutdown, cancel_futures=True)
        self._worked = self._waited = 0.0  # seconds, over all calls
        self.seconds: float | None = None  # per replication
        self.expected = 0  # replications still to come
        self.cores, self.on_ray, self._largest, self._counted = 1, False, 1, 0.0
        if "gpu" in study.devices and not address and cupy_if_present() is None:
            raise InputError(NO_GPU)
        self._ray_only = bool(address) or (workers or 0) > 1 or (study.runs_code and workers is None)

    def _run_here(self, call: Call) -> Answer:
        if not hasattr(self._own, "evaluator"):
            self._own.evaluator = Evaluator(self.study)
        return _timed(self._own.evaluator, call.function, call.arguments)

    def _connect(self) -> None:
        self._display.stage("Joining the Ray cluster" if self._address else "Starting Ray", slow=True)
        is_private = self._stack.enter_context(cluster.connected(self._address, self._workers))
        import ray

        self.on_ray, self._key, self._shipped = True, os.urandom(8).hex(), [ray.put(pickle.dumps(self.study))]
        resources = ray.cluster_resources()
        gpus = "gpu" in self.study.devices or ("auto" in self.study.devices and "GPU" in resources)
        self._remote = ray.remote(max_retries=0, num_gpus=0.25 if gpus else 0, max_calls=0)(_task(is_private))
        self._count_cores()
        self._display.stage("Simulating")

    def close(self) -> None:
        self._stack.close()

    def _count_cores(self) -> None:
        import ray

        self.cores, self._counted = max(int(ray.cluster_resources().get("CPU", 0)), 1), time.monotonic()
        self.cores = min(self.cores, self._workers or self.cores)

    def _choose_place(self) -> None:
        """The kernel runs without Python's lock, so threads serve a plant that needs no Python. Ray starts once it
        would save more than it costs: on the cores left idle, or on the time that threads wait for each other."""
        if self.on_ray:
            return
        saving = 0.0
        if self._workers is None and self.seconds:
            self.cores = own_cores() if self.seconds < _LONGEST_IN_THREAD and not self.study.needs_python else 1
            working = 1 - self._waited / max(self._worked, 1) if self.cores > 1 else 1
            saving = self.expected * self.seconds * (1 / self.cores - working / (_RAY_YIELD * own_cores()))
        started = "ray" in sys.modules and sys.modules["ray"].is_initialized() and self._workers != 1
        if self._ray_only or started or saving > _RAY_COSTS:
            self._connect()

    def task_size(self, batch: int) -> int:
        """How many of a batch's replications to put in one call: enough to hide its cost, and few enough to share."""
        self._choose_place()
        if self.seconds is None:
            return 1
        longest = max(1.0, self.cores / 200) if self.on_ray else 0.5
        shares = self.cores * (4 if self.cores > 1 and batch * self.seconds > 0.4 * self.cores else 1)
        return max(1, min(int(longest / self.seconds), -(-batch // shares), 16 * self._largest, 100_000))

    def _learn(self, call: Call, answer: Answer) -> Any:
        self._worked, self._waited = self._worked + answer.seconds, self._waited + answer.waited
        if call.replications:
            each = max(answer.seconds / call.replications, 1e-7)
            weight = 1 if call.replications > self._largest else min(0.5, call.replications / self._largest)
            self.seconds = self.seconds + weight * (each - self.seconds) if self.seconds else each
            self._largest = max(self._largest, call.replications)
        return answer.result

    def map(
        self, calls: Iterable[Call], meanwhile: Callable[[], object] = lambda: None, batch: int | None = None
    ) -> Iterator[tuple[Call, Any]]:
        """Each call with its result, in order. `meanwhile` runs once, while the first are under way."""
        calls, meanwhile = iter(calls), cache(meanwhile)
        small = batch is not None and batch * (self.seconds or 1) < _NOT_WORTH_SENDING and not self.study.runs_code
        self._choose_place()
        while (small or (self.cores == 1 and not self.on_ray)) and (call := next(calls, None)):
            yield call, self._learn(call, self._run_here(call))
        yield from self._map_on_threads(calls, meanwhile)
        if self.on_ray:
            yield from self._map_on_ray(calls, meanwhile)

    def _map_on_threads(self, calls: Iterator[Call], meanwhile: Callable[[], object]) -> Iterator[tuple[Call, Any]]:
        line = deque[tuple[Call, Future[Answer]]]()
        while line or not self.on_ray:
            while len(line) < 2 * self.cores and not self.on_ray and (call := next(calls, None)):
                line.append((call, self._threads.submit(self._run_here, call)))
            meanwhile()
            if not line:
                return
            call, future = line.popleft()
            yield call, self._learn(call, future.result())

    def _map_on_ray(self, calls: Iterator[Call], meanwhile: Callable[[], object]) -> Iterator[tuple[Call, Any]]:
        import ray

        line, running, finished = deque[Call](), dict[Any, Call](), dict[int, Any]()

        def submit(call: Call) -> None:
            call.attempts -= 1
            message = pickle.dumps((call.function, call.arguments))
            running[self._remote.remote(build(), self._key, self._shipped, message)] = call

        while True:
            if time.monotonic() > self._counted + 2:
                self._count_cores()  # nodes come and go; an autoscaler adds more for the calls that queue
            room = self.cores if self._address and self._workers else 2 * self.cores + 8 * bool(self._address)
            while len(running) < room and len(line) < 4 * room and (call := next(calls, None)):
                line.append(call)
                submit(call)
            meanwhile()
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
        return self._learn(call, answer)
