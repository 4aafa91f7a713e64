"""Who is told of which events, and when."""

from collections.abc import Callable
from dataclasses import dataclass, field

from floorsweep.agents.caller import Caller
from floorsweep.agents.events import KINDS, Event, event_from, is_event
from floorsweep.agents.observer import Observer
from floorsweep.agents.timers import Timers
from floorsweep.core.engine.event_log import listen, take_notices
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import Note

Deliver = Callable[[list[Event]], object]


@dataclass(eq=False)
class Subscription:
    """A wish to be told of some events."""

    owner: object  # None for a process that waits
    deliver: Deliver
    kinds: frozenset[str]
    stations: frozenset[str] | None  # None: all
    priority: float  # the least
    merge: float  # minutes for which events are held, to come as one batch
    once: bool
    held: list[Event] = field(default_factory=list)

    def wants(self, event: Event) -> bool:
        is_here = self.stations is None or event.station in self.stations
        return is_here and event.kind in self.kinds and event.priority >= self.priority


class Subscriptions:
    """Those of one replication. The kernel logs only what they or the observer want, and pauses only for them."""

    def __init__(self, simulation: Simulation, caller: Caller, timers: Timers, observer: Observer | None) -> None:
        self._simulation = simulation
        self._caller = caller
        self._timers = timers
        self._observer = observer
        self._all: list[Subscription] = []
        # It is part of the state, since one subscriber may take a snapshot while others have yet to be told.
        self._untold: list[tuple[Subscription, list[Event]]] = []
        self._heard: set[tuple[frozenset[str], frozenset[str] | None]] = set()  # the kinds and stations in the log
        self._listen()

    def add(self, subscription: Subscription) -> None:
        self._all.append(subscription)
        wish = (subscription.kinds, subscription.stations)
        if wish not in self._heard:
            self._listen()

    def of_processes(self) -> list[Subscription]:
        return [subscription for subscription in self._all if subscription.owner is None]

    def begin_imagining(self) -> None:
        """Neither processes nor the observer are told of an imagined future."""
        self._observer = None
        self._all = [subscription for subscription in self._all if subscription.owner is not None]

    def hand_out_news(self) -> None:
        """Empty the kernel's log, and tell each subscriber of its share."""
        events = self._take_events()
        if not events:
            return
        kinds = {event.kind for event in events}
        self._untold += [(subscription, events) for subscription in self._all if subscription.kinds & kinds]
        while self._untold:
            self._tell(*self._untold.pop(0))

    def _tell(self, subscription: Subscription, events: list[Event]) -> None:
        was_empty = not subscription.held
        subscription.held += filter(subscription.wants, events)
        if subscription.held and not subscription.merge:
            self._deliver(subscription)
        elif subscription.held and was_empty:
            self._timers.add(subscription.merge, self._deliver, subscription)

    def _take_events(self) -> list[Event]:
        notices = take_notices(self._simulation)
        if self._observer is not None:
            self._observer.on_news(notices)
            notices = notices.of(*KINDS.values())  # quicker than `is_event` for the many notices of a trace
        names = self._simulation.names
        # In an imagined future the kernel still logs for the observer.
        return [event_from(notice, names) for notice in notices if is_event(notice)]

    def _deliver(self, subscription: Subscription) -> None:
        events = subscription.held
        subscription.held = []
        if subscription not in self._all:
            return
        if subscription.once:
            self._all.remove(subscription)
        self._caller.call(subscription.owner, subscription.deliver, events)

    def _listen(self) -> None:
        self._heard = {(subscription.kinds, subscription.stations) for subscription in self._all}
        urgent: dict[str, set[Note]] = {station: set() for station in self._simulation.names.stations}
        for subscription in self._all:
            kinds = [KINDS[kind] for kind in subscription.kinds]
            stations = urgent.keys() if subscription.stations is None else subscription.stations
            for station in stations:
                urgent[station].update(kinds)
        observed = () if self._observer is None else self._observer.kinds
        listen(self._simulation, observed, list(urgent.values()))
