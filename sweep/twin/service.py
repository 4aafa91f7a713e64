"""`twin`: following a stream of events, and forecasting as they come."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from math import inf
from typing import Any

from pydantic import TypeAdapter, ValidationError

from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.core.engine.simulation import compile_kernel
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.storage.folder import Folder, damaged
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.tracking import writer as tracking
from floorsweep.sweep.tracking.stores import failure_text
from floorsweep.sweep.twin import logs, streams
from floorsweep.sweep.twin.intake import Intake, Progress
from floorsweep.sweep.twin.outlook import Outlook, Summary, plant_of

_HISTORY = 500  # forecasts kept for the page
_SAVE_EVERY = 5.0  # seconds


@dataclass
class Prediction:
    time: float
    mean: float
    low: float
    high: float
    parts: int = 0  # finished within its horizon
    actual: float | None = None


@dataclass
class Saved:
    progress: Progress = field(default_factory=Progress)
    position: dict[str, Any] = field(default_factory=dict)
    forecasts: int = 0
    covered: int = 0
    judged: int = 0
    history: list[Prediction] = field(default_factory=list)
    lengths: dict[str, int] = field(default_factory=dict)  # of the folder's own logs


class Twin:
    """Takes events, and forecasts when enough floor time has passed or a machine fails or is repaired."""

    def __init__(
        self,
        study: Study,
        horizon: float,
        every: float,
        patience: float,
        on_reject: Callable[[str, str], object],
        saved: Saved | None = None,
    ) -> None:
        self.study, self.horizon, self.every, self.saved = study, horizon, every, saved or Saved()
        with study.locating():
            self.intake = Intake(plant_of(study), patience, on_reject, saved.progress if saved else None)
        self.saved.progress = self.intake.progress
        self.latest: Summary | None = None
        self._urgent, self._tried_at = False, self.saved.history[-1].time if self.saved.history else -inf

    def take(self, line: bytes) -> None:
        event = self.intake.take(line)
        self._urgent |= event is not None and event.kind in {"fail", "repair"}
        self._judge()

    def _judge(self) -> None:
        """Compare past forecasts of throughput with what came of them."""
        saved, finishes, now = self.saved, self.intake.settled.finishes, self.intake.progress.floor.now
        if not finishes:
            return
        open_ = [prediction for prediction in saved.history if prediction.actual is None]
        while finishes:
            when, change = finishes.popleft()
            for prediction in open_:
                prediction.parts += change * (prediction.time < when <= prediction.time + self.horizon)
        for prediction in (p for p in open_ if now is not None and p.time + self.horizon < now):
            prediction.actual = 60 * prediction.parts / self.horizon
            saved.judged += 1
            saved.covered += prediction.low - 1e-6 <= prediction.actual <= prediction.high + 1e-6

    @property
    def is_due(self) -> bool:
        now = self.intake.progress.latest
        return now is not None and (self._urgent or now >= self._tried_at + self.every)

    def forecast(self) -> Outlook:
        saved, self._urgent, self._tried_at = self.saved, False, self.intake.progress.latest or 0
        outlook = Outlook(self.study, self.intake, self.horizon, calibrated=True)
        summary = outlook.forecast()
        saved.forecasts += 1
        throughput = summary["metrics"]["throughput"]
        saved.history = [
            *saved.history[-_HISTORY:],
            Prediction(summary["time"], throughput["mean"], *throughput["interval"]),
        ]
        accuracy = {"judged": saved.judged, "covered": saved.covered}
        self.latest = summary | {
            "id": saved.forecasts,
            "accuracy": accuracy,
            "advice": (self.latest or {}).get("advice"),
        }
        return outlook


class Tracker(threading.Thread):
    """Logs forecasts to MLflow beside the twin, which a slow or absent server must not hold up."""

    def __init__(self, uri: str, name: str, study: str, say: Callable[[str], object]) -> None:
        super().__init__(daemon=True)
        self.uri, self.title, self.study, self.say = uri, name, study, say
        self.inbox, self._waiting = (
            queue.SimpleQueue[tuple[int, dict[str, float]] | None](),
            deque[tuple[int, dict[str, float]]](maxlen=10_000),
        )
        self.start()

    def run(self) -> None:
        writer, run, failing = None, None, False
        while True:
            items = [self.inbox.get(), *(self.inbox.get() for _ in range(self.inbox.qsize()))]
            self._waiting.extend(item for item in items if item)
            try:
                writer = writer or tracking.Writer(self.uri, self.title)
                tags = tracking.study_tags(self.study, f"{self.title}: forecasts")
                run = run or writer.write(writer.runs(self.study).get("all"), tags, {}, {})
                while self._waiting:
                    writer.log(run, self._waiting[0][1], self._waiting[0][0])
                    self._waiting.popleft()
                failing = False
                if None in items:
                    writer.finish(run, "")
            except Exception as error:  # MLflow raises many kinds
                if not failing:
                    self.say(f"{failure_text(self.uri, error)}. It will be tried again.")
                failing = True
            if None in items:
                return

    def send(self, forecast: Summary) -> None:
        figures = {
            name: figure
            for name, figure in forecast["metrics"].items()
            if figure["interval"] and (name in HEADLINE or name.endswith((".busy", ".working")))
        }
        values = {
            tracking.key(name) + end: value
            for name, f in figures.items()
            for end, value in zip(("", ".low", ".high"), (f["mean"], *f["interval"]), strict=True)
            if value is not None
        }
        self.inbox.put(
            (forecast["id"], values | {"orders_at_risk": len(forecast["at_risk"]), "minute": forecast["time"]})
        )

    def close(self) -> None:
        self.inbox.put(None)
        self.join(20)


class Service:
    def __init__(
        self, study: Study, folder: Folder, horizon: float, every: float, patience: float, say: Callable[[str], object]
    ) -> None:
        self.study, self.folder, self.say, self._settings = study, folder, say, (horizon, every, patience)
        self._adapter, self._saved_at = TypeAdapter(Saved), time.monotonic()
        self._own = {name: streams.FileSink(folder.path / name) for name in logs.NAMES}

    def _last_save(self) -> Saved | None:
        content = self.folder.read("state.json")
        if content is None:
            return None
        path = self.folder.path / "state.json"
        if not {"progress", "position", "lengths"} <= content.keys():
            raise damaged(path, "it holds no twin's state")
        try:
            return self._adapter.validate_json(path.read_bytes())
        except ValidationError:
            raise damaged(path, "its state cannot be read") from None

    def _restore(self) -> Twin:
        saved = self._last_save()
        logs.cut_back(self.folder.path, saved.lengths if saved else {})
        return Twin(
            self.study,
            *self._settings,
            lambda event, why: self._own["rejected.jsonl"].publish("", {"event": event[:2000], "problem": why}),
            saved,
        )

    def _save(self, source: streams.Source) -> None:
        saved = self.twin.saved
        saved.position, saved.lengths = (
            source.position,
            {name: sink.path.stat().st_size for name, sink in self._own.items()},
        )
        self.folder.write("state.json", self._adapter.dump_json(saved))
        self._saved_at = time.monotonic()

    def run(self, events: str, publish: str | None, uri: str, port: int | None, idle_exit: float | None) -> None:
        logs.check_places(self.folder.path, events, publish)
        with ExitStack() as stack:
            stack.enter_context(self.folder.claimed(self.study, "twin"))
            if self.folder.manifest().setdefault("events", events) != events:
                raise InputError(f"{self.folder.path} follows {self.folder.manifest()['events']}. Give another --out.")
            self.twin = self._restore()
            source = stack.enter_context(closing(streams.source(events, self.twin.saved.position)))
            sinks = [
                self._own["forecasts.jsonl"],
                *([stack.enter_context(closing(streams.sink(publish)))] if publish else []),
            ]
            self.folder.note(events=events)
            compile_kernel(lambda: self.say("Compiling the kernel, once for this machine"))
            tracker = (
                None
                if uri == "off"
                else stack.enter_context(closing(Tracker(uri, self.study.name, self.folder.manifest()["id"], self.say)))
            )
            if port is not None:
                from floorsweep.sweep.twin.dashboard import serving

                self.say(f"The live page is at {stack.enter_context(serving(self.twin, port))}")
            self.say(
                f"Following {events}. Forecasts go to {publish or self._own['forecasts.jsonl'].path}. "
                "Press Ctrl-C to stop."
            )
            with suppress(KeyboardInterrupt):  # the last save stands: events taken since are read again
                self._follow(source, sinks, tracker, idle_exit)
                self._save(source)

    def _follow(
        self, source: streams.Source, sinks: list[streams.Sink], tracker: Tracker | None, idle_exit: float | None
    ) -> None:
        twin, heard, connected, unsaved = self.twin, time.monotonic(), True, False
        while idle_exit is None or time.monotonic() < heard + idle_exit:
            lines = source.poll()
            if source.is_connected != connected:
                connected = source.is_connected
                twin.saved.progress.counts["outages"] += not connected
                self.say(
                    "The events are back." if connected else "The source of events cannot be reached. Waiting for it."
                )
            for line in lines:
                twin.take(line)
            heard, unsaved = time.monotonic() if lines else heard, unsaved or bool(lines)
            if twin.is_due and len(lines) < 1000:  # not while catching up
                self._publish(sinks, tracker, heard)
                self._saved_at, unsaved = -_SAVE_EVERY, True
            if unsaved and time.monotonic() > self._saved_at + _SAVE_EVERY:
                self._save(source)
                unsaved = False

    def _publish(self, sinks: list[streams.Sink], tracker: Tracker | None, heard: float) -> None:
        twin = self.twin
        try:
            outlook = twin.forecast()
        except SimulationError as error:
            self.say(f"No forecast from this state. {error}")
            return
        assert twin.latest is not None
        forecast: Summary = twin.latest | {"seconds": time.monotonic() - heard, "advice": None}
        for sink in sinks:
            sink.publish(str(forecast["id"]), forecast)
        if tracker:
            tracker.send(forecast)
        if advice := outlook.advice():
            twin.latest = twin.latest | {"advice": advice}
            for sink in sinks:
                sink.publish(
                    f"{forecast['id']} advice",
                    {"command": "advice", "id": forecast["id"], "time": forecast["time"], **advice},
                )
        low, high = forecast["metrics"]["throughput"]["interval"]
        change = f" {advice['text']}" if advice and advice["recommended"] else ""
        self.say(
            f"{forecast['date'] or format(forecast['time'], ',.1f')}: "
            f"{low:,.1f} to {high:,.1f} parts per h, {len(forecast['at_risk'])} orders at risk.{change}"
        )
