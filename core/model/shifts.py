"""When shifts are on duty in the week."""

from collections.abc import Iterable

from floorsweep.core.model.plant import Shift
from floorsweep.core.times import DAY, WEEK, merged, ticks


def weekly_edges(shifts: Iterable[Shift], offset: float) -> list[int]:
    """When work begins and ends, in turn, in clock ticks. The week starts `offset` minutes after Monday at 00:00."""
    week = ticks(WEEK)
    spans = []
    for shift in shifts:
        working = _between_breaks(shift)
        for day in shift.days:
            start = ticks(day * DAY + shift.start) - ticks(offset)
            for begin, end in working:
                first = (start + begin) % week
                last = first + end - begin
                spans.append((first, min(last, week)))
                if last > week:
                    spans.append((0, last - week))
    return merged(spans)


def _between_breaks(shift: Shift) -> list[tuple[int, int]]:
    """The spans of work, in clock ticks from the shift's start."""
    breaks = []
    for pause in shift.breaks:
        begin = shift.minutes_until(pause)
        breaks.append((ticks(begin), ticks(begin + pause.duration)))
    edges = [0, *merged(breaks), ticks(shift.length)]
    return list(zip(edges[::2], edges[1::2], strict=True))
