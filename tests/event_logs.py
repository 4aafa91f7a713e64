"""Event logs for the twin's tests."""

import json

from helpers import write

from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.floor.ingestion import Ingestion


def log(*events):
    """Each as a dict, or as 'time event order station', with '-' for what does not apply."""
    return write("log.jsonl", "".join(json.dumps(_fields(event)) + "\n" for event in events))


def _fields(event):
    if isinstance(event, dict):
        return event
    words = zip(("time", "event", "order", "station"), event.split(), strict=False)
    return {key: word for key, word in words if word != "-"}


def warehouse(length, **changes):
    """The events of the ready study, with these changes from halfway on."""
    return list(simulated_events(Study("warehouse"), length, changes, length / 2))


class Followed:
    """What a twin of the warehouse makes of some events, each given as a dict or as a raw line."""

    def __init__(self, events):
        self.rejected = []
        ingestion = Ingestion(Study("warehouse").base_model, 15, lambda *problem: self.rejected.append(problem))
        for event in events:
            ingestion.take(event if isinstance(event, bytes) else json.dumps(event).encode())
        state = ingestion.settle_all().state
        self.finished = state.finished
        self.open_orders = {
            name: [(part.step, part.station) for part in order.parts] for name, order in state.orders.items()
        }
        self.quality = ingestion.quality()
