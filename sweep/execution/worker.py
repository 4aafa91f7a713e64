"""Making one call on an evaluator, in a thread or in a Ray worker."""

import os
import pickle
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from floorsweep.agents.time_limit import Watchdog
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.kernel_choice import Outlook

_PATH_AT_IMPORT = sys.path.copy()  # before any study's folder is put in front
_evaluators: dict[str, Evaluator] = {}  # in a Ray worker: that of its latest study


class Answer(NamedTuple):
    result: Any
    seconds: float
    waited: float  # of those, off the processor: in a thread, mostly for Python's lock


def timed(evaluator: Evaluator, function: Callable[..., Any], arguments: tuple[Any, ...], outlook: Outlook) -> Answer:
    if evaluator.kernels:
        evaluator.kernels.update(outlook)
    start = time.perf_counter()
    processor_start = time.thread_time()
    result = function(evaluator, *arguments)
    seconds = time.perf_counter() - start
    worked = time.thread_time() - processor_start
    return Answer(result, seconds, seconds - worked)


def serve(key: str, study: list[Any], call: bytes) -> Answer:
    """One call in a Ray worker. The reference to the study is in a list, so that Ray does not fetch it every time."""
    import ray

    if key not in _evaluators:
        Watchdog.expendable = True
        _evaluators.clear()
        _evaluators[key] = Evaluator(pickle.loads(ray.get(study[0])))
    function, arguments, outlook = pickle.loads(call)
    return timed(_evaluators[key], function, arguments, outlook)


def ray_task(is_private: bool) -> Callable[..., Answer | str]:
    """Made here so that Ray sends its code, which can then say in words that a node lacks this floorsweep.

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
            from floorsweep.sweep.storage.versions import build
        except ImportError:
            return f"the node {socket.gethostname()} has no floorsweep"
        if build() != wanted:
            return f"the node {socket.gethostname()} has floorsweep {build()}"
        # Using the module's own `serve` would make Ray import floorsweep before any of the above.
        from floorsweep.sweep.execution.worker import serve

        return serve(*arguments)

    return task
