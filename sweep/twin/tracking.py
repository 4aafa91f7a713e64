"""Logging forecasts to MLflow, as the steps of one run."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.sweep.results.forecast import ForecastSummary
from floorsweep.sweep.tracking.stores import failure_text
from floorsweep.sweep.tracking.writer import WHOLE_STUDY, Writer, key, study_tags
from floorsweep.sweep.twin.tables import is_load

_MOST_WAITING = 10_000  # forecasts, while the server is away
_SECONDS_TO_FINISH = 20


class _Step(NamedTuple):
    number: int
    values: dict[str, float]


class ForecastTracker:
    """It works in a thread of its own, so that a slow or absent server does not hold up the twin."""

    def __init__(self, uri: str, study_name: str, study_id: str, say: Callable[[str], object]) -> None:
        self._uri = uri
        self._study_name = study_name
        self._study_id = study_id
        self._say = say
        self._inbox = queue.SimpleQueue[_Step | None]()  # None ends the run
        self._waiting = deque[_Step](maxlen=_MOST_WAITING)
        self._writer: Writer | None = None
        self._run_id: str | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def send(self, forecast: ForecastSummary, step: int) -> None:
        self._inbox.put(_Step(step, _values(forecast)))

    def close(self) -> None:
        self._inbox.put(None)
        self._thread.join(_SECONDS_TO_FINISH)

    def _work(self) -> None:
        is_closing = False
        was_failing = False
        while not is_closing:
            steps = [self._inbox.get()]
            steps += [self._inbox.get() for _ in range(self._inbox.qsize())]
            is_closing = None in steps
            self._waiting.extend(step for step in steps if step is not None)
            try:
                self._write_waiting(is_closing)
                was_failing = False
            except Exception as error:  # MLflow raises many kinds
                if not was_failing:
                    self._say(f"{failure_text(self._uri, error)}. It will be tried again.")
                was_failing = True

    def _write_waiting(self, is_closing: bool) -> None:
        if self._writer is None:
            self._writer = Writer(self._uri, self._study_name)
        writer = self._writer
        if self._run_id is None:
            tags = study_tags(self._study_id, f"{self._study_name}: forecasts")
            self._run_id = writer.write(writer.runs(self._study_id).get(WHOLE_STUDY), tags, {}, {})
        while self._waiting:
            step = self._waiting[0]  # it stays until it is written
            writer.log(self._run_id, step.values, step.number)
            self._waiting.popleft()
        if is_closing:
            writer.finish(self._run_id, "")


def _values(forecast: ForecastSummary) -> dict[str, float]:
    values = {}
    for name, metric in forecast.metrics.items():
        if metric.interval is None or not (name in HEADLINE or is_load(name)):
            continue
        if metric.mean is not None:
            values[key(name)] = metric.mean
        low, high = metric.interval
        values[f"{key(name)}.low"] = low
        values[f"{key(name)}.high"] = high
    values["orders_at_risk"] = len(forecast.at_risk)
    values["minute"] = forecast.time
    return values
