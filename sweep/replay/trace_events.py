"""A trace's event log, as a table."""

import csv
import io
from typing import NamedTuple

from floorsweep.agents.events import KINDS, event_from
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.storage.result_tables import as_text


class TraceEvent(NamedTuple):
    """A row of events.csv. What does not apply to the event is None."""

    minute: float
    event: str
    station: str
    machine: int | None  # its number at the station, from 1
    worker: str | None
    order: str | None
    product: str | None

    def cells(self) -> list[float | str]:
        return ["" if value is None else value for value in self]


COLUMNS = TraceEvent._fields


def events_of(replayer: Replayer) -> list[TraceEvent]:
    """Those of its span."""
    names = replayer.names
    notices = replayer.notices.of(*KINDS.values())
    rows = []
    for notice in notices.where(notices.time >= replayer.start):
        event = event_from(notice, names)
        order = None if event.order is None else names.order(event.order)
        rows.append(
            TraceEvent(event.time, event.kind, event.station, event.machine, event.worker, order, event.product)
        )
    return rows


def as_csv(events: list[TraceEvent]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for event in events:
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in event])
    return text.getvalue().encode("utf-8-sig")
