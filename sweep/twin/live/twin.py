"""The twin itself: it takes events, decides when to forecast, and keeps score of its forecasts."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from floorsweep.sweep.results.forecast import Accuracy, Advice, LiveForecast
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.floor.ingestion import Ingestion, IngestionState, OnReject, factory_of
from floorsweep.sweep.twin.forecasting.forecaster import Forecaster
from floorsweep.sweep.twin.streams import Position

_HISTORY = 500  # forecasts kept for the page
_ROUNDING = 1e-6


class Schedule(NamedTuple):
    """In minutes of floor time."""

    horizon: float  # how far a forecast looks ahead
    every: float  # between forecasts
    patience: float  # how late an event may come, and still be put in order


@dataclass
class PastForecast:
    """A forecast of throughput, and what came of it."""

    time: float
    mean: float
    low: float
    high: float
    parts: int = 0  # finished within its horizon
    actual: float | None = None  # once its horizon has passed


@dataclass
class SavedTwin:
    """All that a twin needs to go on after a restart. The names of these fields are the keys of its state.json."""

    progress: IngestionState = field(default_factory=IngestionState)
    position: Position = field(default_factory=dict)  # in the source of events
    forecasts: int = 0
    covered: int = 0
    judged: int = 0
    history: list[PastForecast] = field(default_factory=list)
    lengths: dict[str, int] = field(default_factory=dict)  # of the folder's own logs


class Twin:
    """A forecast is due when enough floor time has passed, or a machine fails or is repaired."""

    def __init__(self, study: Study, schedule: Schedule, on_reject: OnReject, saved: SavedTwin | None = None) -> None:
        self.study = study
        self.schedule = schedule
        progress = saved.progress if saved else None
        with study.locating():
            self.ingestion = Ingestion(factory_of(study), schedule.patience, on_reject, progress)
        self.saved = saved or SavedTwin(self.ingestion.state)
        self.latest: LiveForecast | None = None
        self.latest_advice: Advice | None = None
        self._forecaster: Forecaster | None = None
        self._is_urgent = False
        self._tried_at = self.saved.history[-1].time if self.saved.history else -inf

    def take(self, line: bytes) -> None:
        event = self.ingestion.take(line)
        if event is not None and event.kind in {"fail", "repair"}:
            self._is_urgent = True
        if self.ingestion.settled.outputs:
            self._keep_score()

    @property
    def is_due(self) -> bool:
        now = self.ingestion.state.latest
        if now is None:
            return False
        return self._is_urgent or now >= self._tried_at + self.schedule.every

    def forecast(self) -> LiveForecast:
        """With the study's times fitted to the events so far."""
        self._is_urgent = False
        self._tried_at = self.ingestion.state.latest or 0
        self._forecaster = Forecaster(self.study, self.ingestion, self.schedule.horizon, calibrated=True)
        summary = self._forecaster.forecast()
        mean = summary.metrics["throughput"].mean
        assert mean is not None
        saved = self.saved
        saved.forecasts += 1
        saved.history = [*saved.history[-_HISTORY:], PastForecast(summary.time, mean, *summary.throughput_interval)]
        accuracy = Accuracy(judged=saved.judged, covered=saved.covered)
        self.latest = LiveForecast(**dict(summary), id=saved.forecasts, accuracy=accuracy)
        return self.latest

    def advise(self) -> Advice | None:
        """From the state of the last forecast."""
        advice = self._forecaster.advice() if self._forecaster else None
        if advice:
            self.latest_advice = advice
        return advice

    def _keep_score(self) -> None:
        """Compare past forecasts of throughput with what came of them."""
        floor = self.ingestion.settled
        horizon = self.schedule.horizon
        pending = [forecast for forecast in self.saved.history if forecast.actual is None]
        while floor.outputs:
            output = floor.outputs.popleft()
            for forecast in pending:
                if forecast.time < output.time <= forecast.time + horizon:
                    forecast.parts += output.parts
        for forecast in pending:
            if forecast.time + horizon < floor.now:
                forecast.actual = 60 * forecast.parts / horizon
                self.saved.judged += 1
                if forecast.low - _ROUNDING <= forecast.actual <= forecast.high + _ROUNDING:
                    self.saved.covered += 1
