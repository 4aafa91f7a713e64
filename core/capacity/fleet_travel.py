"""The driving that a fleet's trips take. Each trip needs a vehicle at its start, and frees one at its end."""

from collections import defaultdict

from floorsweep.core.capacity.linear_programme import Need, ResourceLimit, Uses, add
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.staffing import Staffing
from floorsweep.core.model.paths import driving_time, trip_ends


class FleetTravel:
    def __init__(self, staffing: Staffing) -> None:
        self.staffing = staffing
        self.factory = staffing.factory
        self.crew = staffing.rota.crew
        self.ends = trip_ends(self.factory, staffing.rota.name)
        self.freed = {end: ResourceLimit() for end in self.ends}  # no more vehicles can leave a place than come to it
        self._trips: dict[str, Need] = {}

    def trip(self, machines: Machines) -> Need:
        """One trip of this station, with the empty drive to its start."""
        if machines.name not in self._trips:
            self._trips[machines.name] = Need(*self._ways(machines))
        return self._trips[machines.name]

    def _ways(self, machines: Machines) -> list[Uses]:
        trip = machines.station.trip
        assert trip is not None
        takes_any_job = machines.case is Case.USUAL and self.crew.policy.rule != "nearest"
        if len(self.ends) == 1 or takes_any_job:
            blend: Uses = {}
            for end, share in self._shares_of_ends().items():
                add(blend, self._driving(machines, end), share)
            return [blend]
        ways = [self._driving(machines, end) for end in self.ends]
        for way, end in zip(ways, self.ends, strict=True):
            add(way, {self.freed[end]: 1})
            add(way, {self.freed[trip.end]: -1})
        return ways

    def _shares_of_ends(self) -> dict[str, float]:
        if len(self.ends) == 1:
            return {self.ends[0]: 1}
        trips = defaultdict[str, float](float)
        for machines in self.staffing.attended:
            if machines.station.trip:
                trips[machines.station.trip.end] += sum(job.visits for job in machines.jobs) / machines.batch
        return {end: count / sum(trips.values()) for end, count in trips.items()}

    def _driving(self, machines: Machines, last_end: str) -> Uses:
        """A machine is held from when a vehicle takes the job. One that drives home meanwhile holds none."""
        trip = machines.station.trip
        assert trip is not None
        loaded = driving_time(self.factory, trip.start, trip.end)
        empty = driving_time(self.factory, last_end, trip.start)
        held = empty
        if self.crew.home and machines.case is Case.BEST:
            held = max(empty - driving_time(self.factory, last_end, self.crew.home), 0)
        elif self.crew.home:
            held = min(empty, driving_time(self.factory, self.crew.home, trip.start))
        share = 1.0
        if machines.case is Case.BEST and machines.stops:  # the vehicle drives on while the machine is down
            share = min(machines.uptime.available / (machines.hours.share or 1), 1)
        return {self.staffing.driving(machines): loaded + empty, machines.limit: (loaded + held) * share}
