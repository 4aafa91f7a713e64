"""What one visit to a station takes of its machines, of workers and of vehicles."""

from collections import defaultdict
from collections.abc import Mapping

from floorsweep.core.capacity.fleet_travel import FleetTravel
from floorsweep.core.capacity.linear_programme import Tally, Uses, add
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.rotas import RepairQueue, Rota
from floorsweep.core.capacity.staffing import Staffing
from floorsweep.core.capacity.visits import JobMix
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Option, Station


def _crews_at(station: Station) -> set[str]:
    crews = {station.crew, *station.menders}
    if station.setup:
        crews.add(station.setters)
    return {crew for crew in crews if crew}


class PlantResources:
    """A plant's machines, crews and fleets. `standing` is what each minute takes of them, whatever is made."""

    def __init__(
        self,
        factory: Factory,
        jobs: JobMix,
        case: Case,
        standing_repairs: bool,
        repair_queues: Mapping[str, RepairQueue],
    ) -> None:
        """With `standing_repairs`, stops on the calendar clock call for their crews however little is made."""
        plant = factory.plant
        self.factory = factory
        self.case = case
        self.standing_repairs = standing_repairs
        rotas = {name: Rota(factory, name, repair_queues.get(name)) for name in plant.crews}
        self.machines = {name: Machines(factory, name, rotas, case, jobs) for name in plant.stations}
        served = defaultdict[str, list[Machines]](list)
        for machines in self.machines.values():
            for crew in _crews_at(machines.station):
                served[crew].append(machines)
        self.crews = {name: Staffing(factory, rota, served[name], case) for name, rota in rotas.items()}
        self.fleets = {name: FleetTravel(self.crews[name]) for name in factory.fleets}
        self.operations = Tally()
        self.standing: Uses = {}
        self._running = {name: self._minute_of(machines) for name, machines in self.machines.items()}

    def _minute_of(self, machines: Machines) -> Uses:
        """What a running minute takes of the machine and of those who repair it."""
        uses: Uses = {machines.limit: machines.uptime.stretch}
        stops = machines.stoppages
        for stop in stops:
            if stop.cause.crew is None:
                continue
            mending = self.crews[stop.cause.crew].mending(machines)
            if stop.on_busy_clock or not self.standing_repairs:
                add(uses, {mending: stop.work.average}, stop.rate)
            else:
                calls = stop.calls * machines.station.machines
                if not stop.is_dated:  # a machine that is down does not fail
                    calls /= 1 + sum(other.ratio for other in stops if not other.on_busy_clock)
                add(self.standing, {mending: stop.work.average}, calls)
        return uses

    def visit(self, option: Option) -> Uses:
        machines = self.machines[option.station]
        station = machines.station
        visit = machines.visit(option)
        running = self._running[option.station]
        hands = self.factory.hands(option)
        uses: Uses = {self.operations: 1}
        add(uses, running, visit.unattended / machines.batch)
        if station.crew:
            attending = self.crews[station.crew].attending(machines, hands, running)
            uses[attending] = visit.attended / machines.batch
            if station.trip:
                trip = self.fleets[station.crew].trip(machines)
                uses[trip] = 1 / machines.batch
        if station.setup and machines.setup:
            if station.setters:
                setters = hands if station.setters == station.crew else 1
                setting_up = self.crews[station.setters].setting_up(machines, setters)
                uses[setting_up] = machines.setup
            else:
                add(uses, {machines.limit: 1, machines.setups: 1}, machines.setup)
        return uses

    def survives(self, option: Option) -> float:
        """The chance that no failure scraps a job at this step."""
        return max(self.machines[option.station].visit(option).survives, 1e-9)
