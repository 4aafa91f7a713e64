"""`trace`: a span of a replication as a timeline, an animated floor and an event log."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from floorsweep.core.errors import InputError
from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE
from floorsweep.core.times import minutes, ticks
from floorsweep.sweep.execution.time_scale import typical_step, window_start
from floorsweep.sweep.replay.decisions import Decision
from floorsweep.sweep.replay.replayer import ALL_BUT_WAITS, Replayer
from floorsweep.sweep.replay.target import ReplayTarget
from floorsweep.sweep.replay.trace_events import COLUMNS, TraceEvent, as_csv, events_of
from floorsweep.sweep.replay.trace_page import trace_page

if TYPE_CHECKING:
    import pandas as pd

_PAGE = "trace.html"
_EVENT_LOG = "events.csv"
_OPERATIONS_PER_STATION = 150  # in the default span
_MOST_OPERATIONS = 4000  # likewise
_MOST_ON_PAGE = 400_000  # notices
_RECORDING_STEPS = 200  # after each, the page may be full


@dataclass(frozen=True)
class Trace:
    """What happened in a span of one replication."""

    title: str
    start: float
    """In minutes on the clock, like `end`."""
    end: float
    is_cut: bool
    """Whether the span ends early because the page was full."""
    rows: list[TraceEvent] = field(repr=False)
    """The event log. `events` gives it as a DataFrame."""
    decisions: list[Decision] = field(repr=False)
    """Those at which there was a choice."""
    failure: str | None
    """Why the replication stopped, if it failed."""
    page: Path
    """The HTML page with the timeline and the animated floor."""
    event_log: Path
    """The CSV file."""
    warnings: list[str]

    @property
    def events(self) -> "pd.DataFrame":
        """The event log, with the columns of events.csv."""
        import pandas as pd

        return pd.DataFrame([row.cells() for row in self.rows], columns=list(COLUMNS))


class _Span(NamedTuple):
    first: int
    last: int
    failure: str | None = None  # if it was chosen to show one


def trace_replication(target: ReplayTarget, start: float | str | None, end: float | str | None) -> Trace:
    """Write the page and the event log. By default the span begins at the end of the warm-up."""
    folder = target.reserve(_PAGE, _EVENT_LOG)
    span = _span(target, start, end)
    replayer = Replayer(target.prepared, target.replication, ALL_BUT_WAITS, with_decisions=True).skip_to(span.first)
    if replayer.is_over and not replayer.failure:
        raise InputError(
            f"the replication ends at minute {replayer.now / TICKS_PER_MINUTE:,.6g}. Give an earlier --from."
        )
    step = max((span.last - span.first) // _RECORDING_STEPS, 1)
    replayer.record(span.last, step, _MOST_ON_PAGE)
    trace = Trace(
        title=target.title,
        start=min(span.first, replayer.end) / TICKS_PER_MINUTE,
        end=replayer.end / TICKS_PER_MINUTE,
        is_cut=replayer.end < span.last and not replayer.is_over,
        rows=events_of(replayer),
        decisions=replayer.decisions,
        failure=span.failure or replayer.failure,
        page=target.out / _PAGE,
        event_log=target.out / _EVENT_LOG,
        warnings=target.warnings,
    )
    page = trace_page(
        replayer,
        title=trace.title,
        start=trace.start,
        end=trace.end,
        events=trace.rows,
        failure=trace.failure,
        warnings=trace.warnings,
    )
    folder.write(_PAGE, page)
    folder.write(_EVENT_LOG, as_csv(trace.rows))
    return trace


def _span(target: ReplayTarget, start: float | str | None, end: float | str | None) -> _Span:
    prepared = target.prepared
    operations = min(_OPERATIONS_PER_STATION * len(prepared.factory.plant.stations), _MOST_OPERATIONS)
    length = typical_step(prepared, operations)
    if start is None and end is None:
        return _default_span(target, length)
    first = window_start(prepared) if start is None else ticks(minutes(start))
    last = first + length if end is None else ticks(minutes(end))
    if start is None and last <= first:
        first = 0
    if last <= first:
        raise InputError(f"--to {end} is not after --from {start}. Give a later one.")
    return _Span(first, last)


def _default_span(target: ReplayTarget, length: int) -> _Span:
    """A replication that fails is shown up to its failure."""
    rehearsal = Replayer(target.prepared, target.replication, kinds=())
    rehearsal.advance(HORIZON)
    if rehearsal.failure:
        first = max(rehearsal.now - length, 0)
        return _Span(first, first + length + TICKS_PER_MINUTE, rehearsal.failure)
    first = min(window_start(target.prepared), rehearsal.now)
    return _Span(first, first + length)
