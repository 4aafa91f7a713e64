"""Stopping user code that hangs."""

import faulthandler
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from floorsweep.core.errors import SimulationError

_STANDARD_ERROR = 2  # its file descriptor


class Watchdog:
    """The last resort against code that ignores signals: it ends the whole process."""

    expendable = False  # true in a Ray worker, whose process may be ended


@contextmanager
def time_limit(seconds: float, replication: int) -> Iterator[None]:
    """Raise SimulationError in code that runs for longer. Code that ignores the signal ends its worker soon after."""

    def ring(*_: object) -> None:
        raise SimulationError(
            f"Replication {replication} hung: it ran for {seconds:g} s. If it needs longer, raise `run.timeout`."
        )

    can_ring = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if can_ring:
        previous = signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    if Watchdog.expendable:
        faulthandler.dump_traceback_later(1.5 * seconds + 1, exit=True, file=sys.__stderr__ or _STANDARD_ERROR)
    try:
        yield
    finally:
        if can_ring:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        if Watchdog.expendable:
            faulthandler.cancel_dump_traceback_later()
