"""Calling a study's `Evaluator` many times over: in this thread, in several or, where that pays, on Ray."""

import math
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

from floorsweep.agents.networks import NO_GPU, cupy_if_present
from floorsweep.core.errors import InputError
from floorsweep.sweep.execution import cluster
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.kernel_choice import Outlook
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.execution.worker import Answer, ray_task, timed
from floorsweep.sweep.storage.versions import build
from floorsweep.sweep.study.study import Study

_RAY_COSTS = 6.0  # seconds, to start and to stop
_RAY_YIELD = 0.85  # of its cores' time
_LONGEST_IN_THREAD = 1.0  # seconds of one replication; Ctrl-C has to wait for it
_NOT_WORTH_SENDING = 0.004  # seconds of work
_RECOUNT_EVERY = 2.0  # seconds; a cluster's nodes come and go
_MOST_IN_A_CALL = 100_000  # replications


@dataclass
class Call:
    """`function(evaluator, *arguments)`, which runs so many replications."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    replications: int = 0
    attempts: int = 2


class Crashed:
    """In place of the result of a call whose worker died on every attempt."""


def own_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Executor:
    """Learns from each call how long a replication takes, and chooses by that where the next calls run."""

    def __init__(self, study: Study, workers: int | None, address: str | None, display: Display) -> None:
        if "gpu" in study.devices and not address and cupy_if_present() is None:
            raise InputError(NO_GPU)
        self.study = study
        self.cores = 1
        self.on_ray = False
        self.seconds: float | None = None  # per replication
        self.expected = 0  # replications still to come
        self.varies = False  # whether they are of other designs than the base
        self._workers = workers
        self._address = address
        self._display = display
        self._thread_state = threading.local()
        self._threads = ThreadPoolExecutor(own_cores())
        self._stack = ExitStack()
        self._stack.callback(self._threads.shutdown, cancel_futures=True)
        self._worked = 0.0  # seconds, over all calls
        self._waited = 0.0
        self._largest_call = 1  # replications
        self._cores_counted_at = 0.0

    def close(self) -> None:
        self._stack.close()

    @property
    def rate(self) -> float:
        """A cautious estimate of the replications per second."""
        return 0.8 * self.cores / (self.seconds or 0.01)

    def task_size(self, batch: int) -> int:
        """How many of a batch's replications to put in one call: enough to hide its cost, and few enough to share."""
        self._choose_place()
        if self.seconds is None:
            return 1
        longest = max(1.0, self.cores / 200) if self.on_ray else 0.5  # seconds
        shares = self.cores
        if self.cores > 1 and batch * self.seconds > 0.4 * self.cores:
            shares *= 4
        size = min(int(longest / self.seconds), math.ceil(batch / shares), 16 * self._largest_call, _MOST_IN_A_CALL)
        return max(size, 1)

    def map(
        self, calls: Iterable[Call], meanwhile: Callable[[], object] = lambda: None, batch: int | None = None
    ) -> Iterator[tuple[Call, Any]]:
        """Each call with its result, in order. `meanwhile` runs once, while the first are under way. `batch` is the
        number of replications in all calls together, where it is known."""
        calls = iter(calls)
        meanwhile = cache(meanwhile)
        is_trifle = self._is_trifle(batch)
        self._choose_place()
        # Taking the next call may change the place, since its size is asked for then.
        while (is_trifle or self._is_serial) and (call := next(calls, None)):
            yield call, self._learn(call, self._run_here(call))
        yield from self._map_on_threads(calls, meanwhile)
        if self.on_ray:
            yield from self._map_on_ray(calls, meanwhile)

    @property
    def _outlook(self) -> Outlook:
        """A study that has run longer than it expects to go on is taken to be halfway."""
        return Outlook(max(self.expected * (self.seconds or 0), self._worked), self.varies)

    @property
    def _is_serial(self) -> bool:
        return self.cores == 1 and not self.on_ray

    def _is_trifle(self, batch: int | None) -> bool:
        """Whether handing the batch over would cost more than running it. The user's code is always handed over."""
        if batch is None or self.study.runs_code:
            return False
        return batch * (self.seconds or 1) < _NOT_WORTH_SENDING

    def _choose_place(self) -> None:
        """The kernel runs without Python's lock, so threads serve a plant that needs no Python."""
        if self.on_ray:
            return
        if self._workers is None and self.seconds:
            threads_serve = self.seconds < _LONGEST_IN_THREAD and not self.study.needs_python
            self.cores = own_cores() if threads_serve else 1
        if self._wants_ray():
            self._connect()

    def _wants_ray(self) -> bool:
        if self._address:
            return True
        if self._workers is not None:
            return self._workers > 1
        if self.study.runs_code or cluster.is_running():
            return True
        return self._saving_on_ray() > _RAY_COSTS

    def _saving_on_ray(self) -> float:
        """In seconds: from the cores left idle, or from the time that threads wait for each other."""
        if not self.seconds:
            return 0.0
        working = 1.0  # the share of a call's time
        if self.cores > 1:
            working -= self._waited / max(self._worked, 1)
        return self.expected * self.seconds * (1 / self.cores - working / (_RAY_YIELD * own_cores()))

    def _learn(self, call: Call, answer: Answer) -> Any:
        """Update the time per replication, and return the call's result."""
        self._worked += answer.seconds
        self._waited += answer.waited
        if not call.replications:
            return answer.result
        each = max(answer.seconds / call.replications, 1e-7)
        if self.seconds is None or call.replications > self._largest_call:
            self.seconds = each
        else:
            weight = min(0.5, call.replications / self._largest_call)
            self.seconds += weight * (each - self.seconds)
        self._largest_call = max(self._largest_call, call.replications)
        return answer.result

    def _run_here(self, call: Call) -> Answer:
        if not hasattr(self._thread_state, "evaluator"):
            self._thread_state.evaluator = Evaluator(self.study)
        return timed(self._thread_state.evaluator, call.function, call.arguments, self._outlook)

    def _map_on_threads(self, calls: Iterator[Call], meanwhile: Callable[[], object]) -> Iterator[tuple[Call, Any]]:
        """Ends early, leaving the other calls, once Ray has been started."""
        pending: deque[tuple[Call, Future[Answer]]] = deque()
        while pending or not self.on_ray:
            while len(pending) < 2 * self.cores and not self.on_ray and (call := next(calls, None)):
                pending.append((call, self._threads.submit(self._run_here, call)))
            meanwhile()
            if not pending:
                return
            call, future = pending.popleft()
            yield call, self._learn(call, future.result())

    def _connect(self) -> None:
        self._display.stage("Joining the Ray cluster" if self._address else "Starting Ray", slow=True)
        is_private = self._stack.enter_context(cluster.connected(self._address, self._workers))
        import ray

        self.on_ray = True
        self._study_key = os.urandom(8).hex()
        self._shipped_study = [ray.put(pickle.dumps(self.study))]
        devices = self.study.devices
        uses_gpu = "gpu" in devices or ("auto" in devices and "GPU" in ray.cluster_resources())
        self._remote = ray.remote(max_retries=0, num_gpus=0.25 if uses_gpu else 0, max_calls=0)(ray_task(is_private))
        self._count_cores()
        self._display.stage("Simulating")

    def _count_cores(self) -> None:
        import ray

        self.cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
        if self._workers:
            self.cores = min(self.cores, self._workers)
        self._cores_counted_at = time.monotonic()

    def _most_running(self) -> int:
        """The calls that Ray may have at one time."""
        if time.monotonic() > self._cores_counted_at + _RECOUNT_EVERY:
            self._count_cores()
        if not self._address:
            return 2 * self.cores
        if self._workers:
            return self.cores
        return 2 * self.cores + 8  # an autoscaler adds nodes for the calls that queue

    def _map_on_ray(self, calls: Iterator[Call], meanwhile: Callable[[], object]) -> Iterator[tuple[Call, Any]]:
        import ray

        pending: deque[Call] = deque()  # not yet handed to the caller
        running: dict[Any, Call] = {}  # by Ray's reference
        results: dict[int, Any] = {}  # by the call's id

        def submit(call: Call) -> None:
            call.attempts -= 1
            message = pickle.dumps((call.function, call.arguments, self._outlook))
            running[self._remote.remote(build(), self._study_key, self._shipped_study, message)] = call

        while True:
            most = self._most_running()
            while len(running) < most and len(pending) < 4 * most and (call := next(calls, None)):
                pending.append(call)
                submit(call)
            meanwhile()
            if not pending:
                return
            finished = _wait_for_some(list(running))
            if not finished and not ray.cluster_resources().get("CPU"):
                self._display.stage("Waiting for the cluster to have a worker", slow=True)
            for reference in finished:
                call = running.pop(reference)
                result = self._fetch(reference, call)
                if isinstance(result, Crashed) and call.attempts > 0:
                    submit(call)
                else:
                    results[id(call)] = result
            while pending and id(pending[0]) in results:
                call = pending.popleft()
                yield call, results.pop(id(call))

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


def _wait_for_some(references: list[Any]) -> list[Any]:
    """All the Ray tasks that have finished, as soon as one has, or none after a second."""
    import ray

    first, _ = ray.wait(references, timeout=1.0)
    if not first:
        return []
    finished, _ = ray.wait(references, num_returns=len(references), timeout=0)
    return list(finished)
