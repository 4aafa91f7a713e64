"""The `twin` command: connecting a twin to its source of events, its folder, its sinks, MLflow and its page."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from math import inf

from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.tracking.stores import OFF
from floorsweep.sweep.twin.live.folder import TwinFolder
from floorsweep.sweep.twin.live.twin import Schedule, Twin
from floorsweep.sweep.twin.streams import Sink, Source, open_sink, open_source
from floorsweep.sweep.twin.terminal import forecast_line
from floorsweep.sweep.twin.tracking import ForecastTracker

_SAVE_EVERY = 5.0  # seconds
_CATCHING_UP = 1000  # lines at once, from which no forecast is made


@dataclass(frozen=True)
class ServiceOptions:
    """Where a twin reads and writes, and when it ends."""

    events: str  # a file or a topic
    publish: str | None  # likewise
    tracking_uri: str  # or OFF
    port: int | None  # of the live page; None for no page
    idle_exit: float | None  # seconds without an event


def run_twin(
    study: Study, folder: Folder, schedule: Schedule, options: ServiceOptions, say: Callable[[str], object]
) -> None:
    """Follow the events until Ctrl-C or `idle_exit`. A twin that has run in this folder before goes on."""
    own = TwinFolder(folder)
    own.check_addresses(options.events, options.publish)
    with ExitStack() as stack:
        stack.enter_context(folder.claimed(study, "twin"))
        manifest = folder.read_manifest()
        if manifest.events not in (None, options.events):
            raise InputError(f"{folder.path} follows {manifest.events}. Give another --out.")
        twin = Twin(study, schedule, own.reject, own.restore())
        source = stack.enter_context(closing(open_source(options.events, twin.saved.position)))
        sinks: list[Sink] = [own.forecasts]
        if options.publish:
            sinks.append(stack.enter_context(closing(open_sink(options.publish))))
        with folder.editing_manifest() as edited:
            edited.events = options.events
        compile_kernel(lambda: say("Compiling the kernel, once for this machine"))
        tracker = None
        if options.tracking_uri != OFF:
            tracker = ForecastTracker(options.tracking_uri, study.name, manifest.id, say)
            stack.callback(tracker.close)
        if options.port is not None:
            from floorsweep.sweep.twin.live.dashboard import serving  # Dash is slow to import

            address = stack.enter_context(serving(twin, options.port))
            say(f"The live page is at {address}")
        target = options.publish or own.forecasts.path
        say(f"Following {options.events}. Forecasts go to {target}. Press Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):  # the last save stands: events taken since are read again
            _Service(twin, own, source, sinks, tracker, say).follow(options.idle_exit)


@dataclass
class _Service:
    twin: Twin
    folder: TwinFolder
    source: Source
    sinks: list[Sink]
    tracker: ForecastTracker | None
    say: Callable[[str], object]

    def __post_init__(self) -> None:
        self._heard_at = time.monotonic()
        self._saved_at = time.monotonic()
        self._has_unsaved_events = False
        self._was_connected = True

    def follow(self, idle_exit: float | None) -> None:
        longest_silence = inf if idle_exit is None else idle_exit
        while time.monotonic() < self._heard_at + longest_silence:
            lines = self.source.poll()
            self._watch_connection()
            self._take(lines)
            if self.twin.is_due and len(lines) < _CATCHING_UP:
                self._forecast()
                self._save()
            elif self._has_unsaved_events and time.monotonic() > self._saved_at + _SAVE_EVERY:
                self._save()
        self._save()

    def _watch_connection(self) -> None:
        if self.source.is_connected == self._was_connected:
            return
        self._was_connected = self.source.is_connected
        if self.source.is_connected:
            self.say("The events are back.")
        else:
            self.twin.ingestion.state.counts["outages"] += 1
            self.say("The source of events cannot be reached. Waiting for it.")

    def _take(self, lines: list[bytes]) -> None:
        for line in lines:
            self.twin.take(line)
        if lines:
            self._heard_at = time.monotonic()
            self._has_unsaved_events = True

    def _save(self) -> None:
        self.folder.save(self.twin.saved, self.source.position)
        self._saved_at = time.monotonic()
        self._has_unsaved_events = False

    def _forecast(self) -> None:
        """The forecast goes out at once, and the advice when it is ready."""
        try:
            forecast = self.twin.forecast()
        except SimulationError as error:
            self.say(f"No forecast from this state. {error}")
            return
        forecast.seconds = time.monotonic() - self._heard_at
        self._publish(str(forecast.id), forecast.to_dict())
        if self.tracker:
            self.tracker.send(forecast, step=forecast.id)
        advice = self.twin.advise()
        if advice:
            message = {"command": "advice", "id": forecast.id, "time": forecast.time, **advice.to_dict()}
            self._publish(f"{forecast.id} advice", message)
        self.say(forecast_line(forecast, advice))

    def _publish(self, key: str, message: object) -> None:
        for sink in self.sinks:
            sink.publish(key, message)
