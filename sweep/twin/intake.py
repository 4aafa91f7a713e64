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
from floorsweep.sweep.twin.events import KINDS, FloorEvent, Reader
from floorsweep.sweep.twin.floor import Floor
from floorsweep.sweep.twin.mirror import Mirror, check_twin

REMEMBERED = 50_000  # events, against which duplicates are checked
_MOST_HELD = 5_000
_LONGEST_SILENCE = 7 * DAY


@dataclass
class Progress:
    """All of it is plain data, so that it can be saved."""

    floor: Floor = field(default_factory=Floor)
    held: list[FloorEvent] = field(default_factory=list)  # a heap of those that may still be overtaken
    suspects: list[FloorEvent] = field(default_factory=list)  # far ahead of all others
    seen: dict[int, float] = field(default_factory=dict)
    forgotten_until: float | None = None
    latest: float | None = None
    counts: Counter[str] = field(default_factory=Counter)
    origin: datetime | None = None
    offset: float | None = None
    has_dates: bool = False


class Intake:
    """Events wait `patience` minutes of floor time for stragglers before they are applied for good.

    The present state is that settled one with the waiting events on top, so the wait delays no forecast.
    """

    def __init__(
        self,
        factory: Factory,
        patience: float,
        on_reject: Callable[[str, str], object],
        progress: Progress | None = None,
    ) -> None:
        check_twin(factory)
        self.factory, self.patience, self.progress, self._on_reject = (
            factory,
            patience,
            progress or Progress(),
            on_reject,
        )
        self.reader, self.settled = Reader(factory), Mirror(factory, self.progress.floor)
        self._places = {name: place for place, name in enumerate(factory.plant.stations)}
        if progress:
            self.reader.origin, self.reader.offset, self.reader.has_dates = (
                progress.origin,
                progress.offset,
                progress.has_dates,
            )

    def _reject(self, kind: str, what: object, reason: str) -> None:
        self.progress.counts[kind] += 1
        self._on_reject(what.decode(errors="replace").strip() if isinstance(what, bytes) else repr(what), reason)

    def take(self, line: bytes) -> FloorEvent | None:
        """Returns the event if it is news."""
        progress, reader = self.progress, self.reader
        if not line.strip():
            return None
        try:
            event = reader.read(line)
        except InputError as error:
            self._reject("malformed", line, str(error))
            return None
        progress.origin, progress.offset, progress.has_dates = reader.origin, reader.offset, reader.has_dates
        if event.key in progress.seen:
            progress.counts["duplicate"] += 1
            return None
        if progress.forgotten_until is not None and event.time <= progress.forgotten_until:
            self._reject("too old", line, "it is older than the events remembered, so it may be a duplicate.")
            return None
        progress.seen[event.key] = event.time
        if len(progress.seen) > 1.1 * REMEMBERED and self.patience < inf:
            by_time = sorted(progress.seen.items(), key=lambda entry: entry[1])
            progress.forgotten_until, progress.seen = by_time[-REMEMBERED - 1][1], dict(by_time[-REMEMBERED:])
        for ready in self._past_suspicion(event):
            self._hold(ready)
        return event if not progress.suspects else None

    def _past_suspicion(self, event: FloorEvent) -> list[FloorEvent]:
        """One wrong date must not move the clock for good. A leap counts once three events in a row agree with it."""
        progress = self.progress
        if self.patience < inf and progress.latest is not None and event.time > progress.latest + _LONGEST_SILENCE:
            progress.suspects.append(event)
            ready = progress.suspects if len(progress.suspects) >= 3 else []
            progress.suspects = [] if ready else progress.suspects
            return ready
        for suspect in progress.suspects:
            self._reject("malformed", suspect, "its time is over a week ahead of the events around it.")
        progress.suspects = []
        return [event]

    def _hold(self, event: FloorEvent) -> None:
        progress, settled_until = self.progress, self.progress.floor.now
        progress.counts["events"] += 1
        if progress.latest is not None and event.time < progress.latest:
            progress.counts["late" if settled_until is not None and event.time < settled_until else "out of order"] += 1
        progress.latest = event.time if progress.latest is None else max(event.time, progress.latest)
        heapq.heappush(progress.held, event)
        while (
            progress.held
            and self.patience < inf
            and (progress.held[0].time < progress.latest - self.patience or len(progress.held) > _MOST_HELD)
        ):
            self._apply(self.settled, _pop_instant(progress.held), report=True)

    def _apply(self, mirror: Mirror, events: list[FloorEvent], report: bool) -> None:
        """The events of one time. A job's finish goes before the starts, unless it follows its own start."""
        started = {(event.order, event.station) for event in events if event.kind == "start"}

        def turn(event: FloorEvent) -> tuple[int, int, int]:
            order = mirror.floor.orders.get(event.order)
            was_running = order is not None and any(part.station == event.station for part in order.parts)
            own = event.kind == "start" or (
                event.kind == "finish" and (event.order, event.station) in started and not was_running
            )
            place = self._places[event.station] if own else 0
            return (KINDS.index("start"), place, event.kind == "finish") if own else (event.rank, 0, 0)

        for event in sorted(events, key=turn) if len(events) > 1 else events:
            try:
                mirror.apply(event)
            except InputError as error:
                if report:
                    self._reject("malformed", event, str(error))

    def settle_all(self) -> Mirror:
        while self.progress.held:
            self._apply(self.settled, _pop_instant(self.progress.held), report=True)
        return self.settled

    def present(self) -> Mirror:
        floor, held = self.progress.floor, self.progress.held.copy()
        recent = {event.order: floor.closed[event.order] for event in held if event.order in floor.closed}
        mirror = Mirror(self.factory, deepcopy(replace(floor, closed=recent, series={})), learns=False)
        while held:
            self._apply(mirror, _pop_instant(held), report=False)
        return mirror

    def quality(self) -> dict[str, int]:
        missing = {
            f"missing {kind}" if " " not in kind else kind: count
            for kind, count in self.progress.floor.inferred.items()
            if count
        }
        return {"events": 0, **self.progress.counts, **missing}


def _pop_instant(held: list[FloorEvent]) -> list[FloorEvent]:
    events = [heapq.heappop(held)]
    while held and held[0].time == events[0].time:
        events.append(heapq.heappop(held))
    return events
