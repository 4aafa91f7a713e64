"""Taking in events that may be malformed, repeated, late or out of order."""

import heapq
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf

from floorsweep.core.errors import InputError
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import DAY
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.floor.events import KINDS, EventReader, FloorEvent, LogClock
from floorsweep.sweep.twin.floor.reconstruction import Reconstruction, check_routes
from floorsweep.sweep.twin.floor.state import FloorState

REMEMBERED = 50_000  # events, against which duplicates are checked
_MOST_HELD = 5_000
_LONGEST_SILENCE = 7 * DAY
_EVENTS_TO_BELIEVE_A_LEAP = 3

OnReject = Callable[[str, str], object]  # gets the event and the reason


def factory_of(study: Study) -> Factory:
    """The plant whose events are followed."""
    if not isinstance(study.base_model, Factory):
        raise InputError("a `model` has no floor to rebuild from events. Give a study with `stations`.")
    return study.base_model


@dataclass
class IngestionState:
    """All of it is plain data, and is saved in the twin's state.json under the names of these fields."""

    floor: FloorState = field(default_factory=FloorState)
    held: list[FloorEvent] = field(default_factory=list)  # a heap of those that may still be overtaken
    suspects: list[FloorEvent] = field(default_factory=list)  # far ahead of all others
    seen: dict[int, float] = field(default_factory=dict)  # the time of each event, by its key
    forgotten_until: float | None = None  # events up to this time are no longer in `seen`
    latest: float | None = None
    counts: Counter[str] = field(default_factory=Counter)  # of events, and of each kind of trouble
    origin: datetime | None = None  # this and the next two are the `LogClock`
    offset: float | None = None
    has_dates: bool = False


class Ingestion:
    """Events wait `patience` minutes of floor time for stragglers before they are applied for good, to `settled`.

    The present state is that settled one with the waiting events on top, so the wait delays no forecast. For a log
    that is complete, `patience` is infinite.
    """

    def __init__(
        self, factory: Factory, patience: float, on_reject: OnReject, saved: IngestionState | None = None
    ) -> None:
        check_routes(factory)
        self.factory = factory
        self.patience = patience
        self.state = saved or IngestionState()
        self.settled = Reconstruction(factory, self.state.floor)
        if saved:
            self.clock = LogClock(saved.origin, saved.offset, saved.has_dates)
        else:
            self.clock = LogClock(factory.start)
        self._is_live = patience < inf
        self._on_reject = on_reject
        self._reader = EventReader(factory, self.clock)
        self._station_numbers = {name: number for number, name in enumerate(factory.plant.stations)}

    def take(self, line: bytes) -> FloorEvent | None:
        """Returns the event if it is news."""
        event = self._read(line)
        if event is None or not self._is_new(event, line):
            return None
        self._remember(event)
        for believed in self._believed(event):
            self._hold(believed)
        return None if self.state.suspects else event

    def settle_all(self) -> Reconstruction:
        """Wait for no more stragglers."""
        while self.state.held:
            self._settle_instant()
        return self.settled

    def present(self) -> Reconstruction:
        """A copy of the settled floor, with the waiting events applied."""
        settled = self.state.floor
        held = self.state.held.copy()
        still_named = {event.order: settled.closed[event.order] for event in held if event.order in settled.closed}
        state = deepcopy(replace(settled, closed=still_named, series={}))
        floor = Reconstruction(self.factory, state, learns=False)
        while held:
            self._apply(floor, _pop_instant(held))  # an event that does not fit is rejected once it is settled
        return floor

    def quality(self) -> dict[str, int]:
        """The number of events, and of each kind of trouble that there was."""
        quality = {"events": 0, **self.state.counts}
        for kind, count in self.state.floor.inferred.items():
            if count:
                title = f"missing {kind}" if kind in KINDS else kind
                quality[title] = count
        return quality

    def _reject(self, trouble: str, event: bytes | FloorEvent, reason: str) -> None:
        self.state.counts[trouble] += 1
        if isinstance(event, bytes):
            self._on_reject(event.decode(errors="replace").strip(), reason)
        else:
            self._on_reject(repr(event), reason)

    def _read(self, line: bytes) -> FloorEvent | None:
        if not line.strip():
            return None
        try:
            event = self._reader.read(line)
        except InputError as error:
            self._reject("malformed", line, str(error))
            return None
        self.state.origin = self.clock.origin
        self.state.offset = self.clock.utc_offset
        self.state.has_dates = self.clock.has_dates
        return event

    def _is_new(self, event: FloorEvent, line: bytes) -> bool:
        state = self.state
        if event.key in state.seen:
            state.counts["duplicate"] += 1
            return False
        if state.forgotten_until is not None and event.time <= state.forgotten_until:
            self._reject("too old", line, "it is older than the events remembered, so it may be a duplicate.")
            return False
        return True

    def _remember(self, event: FloorEvent) -> None:
        state = self.state
        state.seen[event.key] = event.time
        if self._is_live and len(state.seen) > 1.1 * REMEMBERED:
            by_time = sorted(state.seen.items(), key=lambda entry: entry[1])
            _, state.forgotten_until = by_time[-REMEMBERED - 1]
            state.seen = dict(by_time[-REMEMBERED:])

    def _believed(self, event: FloorEvent) -> list[FloorEvent]:
        """One wrong date must not move the clock for good. A leap counts once three events in a row agree with it."""
        state = self.state
        is_leap = state.latest is not None and event.time > state.latest + _LONGEST_SILENCE
        if is_leap and self._is_live:
            state.suspects.append(event)
            if len(state.suspects) < _EVENTS_TO_BELIEVE_A_LEAP:
                return []
            believed = state.suspects
        else:
            for suspect in state.suspects:
                self._reject("malformed", suspect, "its time is over a week ahead of the events around it.")
            believed = [event]
        state.suspects = []
        return believed

    def _hold(self, event: FloorEvent) -> None:
        state = self.state
        state.counts["events"] += 1
        if state.latest is None or event.time >= state.latest:
            state.latest = event.time
        elif state.floor.now is not None and event.time < state.floor.now:
            state.counts["late"] += 1
        else:
            state.counts["out of order"] += 1
        heapq.heappush(state.held, event)
        if not self._is_live:
            return
        waited_enough = state.latest - self.patience
        while state.held and (state.held[0].time < waited_enough or len(state.held) > _MOST_HELD):
            self._settle_instant()

    def _settle_instant(self) -> None:
        for event, reason in self._apply(self.settled, _pop_instant(self.state.held)):
            self._reject("malformed", event, reason)

    def _apply(self, floor: Reconstruction, events: list[FloorEvent]) -> list[tuple[FloorEvent, str]]:
        """The events of one time. Returns those that do not fit the plant, each with the reason."""
        misfits = []
        for event in self._in_turn(floor, events):
            try:
                floor.apply(event)
            except InputError as error:
                misfits.append((event, str(error)))
        return misfits

    def _in_turn(self, floor: Reconstruction, events: list[FloorEvent]) -> list[FloorEvent]:
        """A job's finish goes before the starts, unless the job took no time and so follows its own start."""
        if len(events) == 1:
            return events
        started = {(event.order, event.station) for event in events if event.kind == "start"}

        def took_no_time(event: FloorEvent) -> bool:
            if event.kind != "finish" or (event.order, event.station) not in started:
                return False
            order = floor.state.orders.get(event.order)
            return order is None or all(part.station != event.station for part in order.parts)

        def turn(event: FloorEvent) -> tuple[int, int, bool]:
            if event.kind == "start" or took_no_time(event):
                return KINDS.index("start"), self._station_numbers[event.station], event.kind == "finish"
            return event.rank, 0, False

        return sorted(events, key=turn)


def _pop_instant(held: list[FloorEvent]) -> list[FloorEvent]:
    events = [heapq.heappop(held)]
    while held and held[0].time == events[0].time:
        events.append(heapq.heappop(held))
    return events
