"""What the study plans for a station, and a log does not show: its shifts, outages and services.

Times are minutes on the log's clock.
"""

from floorsweep.core.engine.servicing import Servicing
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Maintenance
from floorsweep.core.times import WEEK

_Span = tuple[float, float]
_WHOLE_WEEK: list[_Span] = [(0, WEEK)]


class Timetables:
    """Those of all the stations of a plant."""

    def __init__(self, factory: Factory) -> None:
        self.factory = factory
        self.stations = factory.plant.stations
        self.servicing = Servicing(factory)
        self._weeks: dict[str, list[_Span]] = {}

    def time_off_shift(self, station: str, start: float, end: float) -> float:
        """The minutes in which the station, or the crew that must stay with its jobs, was off shift."""
        if station not in self._weeks:
            self._weeks[station] = self._working_week(station)
        week = self._weeks[station]
        if week == _WHOLE_WEEK:
            return 0.0
        return end - start - (_time_on_shift(week, end) - _time_on_shift(week, start))

    def _working_week(self, station: str) -> list[_Span]:
        edges = [edge / TICKS_PER_MINUTE for edge in self.factory.timetable(self._pausing_shifts(station))]
        return list(zip(edges[::2], edges[1::2], strict=True)) or _WHOLE_WEEK

    def _pausing_shifts(self, station: str) -> list[str]:
        """The shifts outside which a job on this station pauses. Empty if it never does."""
        spec = self.stations[station]
        if spec.shifts and spec.at_shift_end == "pause":
            return spec.shifts
        if not spec.crew or spec.load:
            return []
        crew = self.factory.plant.crews[spec.crew]
        if crew.at_shift_end != "pause":
            return []
        rotas = [crew.shifts_of(member) for member in crew.everyone.values()]
        if not all(rotas):
            return []  # someone is always there
        return [shift for rota in rotas for shift in rota]

    def time_in_outages(self, station: str, start: float, end: float) -> float:
        outages = self.stations[station].outages
        return sum(max(min(end, outage.at + outage.duration) - max(start, outage.at), 0) for outage in outages)

    def first_service(self, station: str, machine: int, work: Maintenance) -> float | None:
        """The date of a machine's first service. None where neither the study nor the log can tell."""
        if work.clock == "busy":
            return None
        return self.servicing.first_service(station, machine, work)


def last_service(first: float, work: Maintenance, time: float) -> float | None:
    """The latest of the dates from `first` on that has come by this time."""
    if time < first:
        return None
    return time - (time - first) % work.every


def _time_on_shift(week: list[_Span], until: float) -> float:
    weeks, rest = divmod(until, WEEK)
    return sum(weeks * (end - start) + min(max(rest - start, 0), end - start) for start, end in week)
