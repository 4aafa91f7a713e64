"""What one visit to a station takes of its machines, of workers and of vehicles."""

from collections import defaultdict
from collections.abc import Mapping

from floorsweep.core.capacity.fleet_travel import Haulage
from floorsweep.core.capacity.linear_programme import Tally, Uses, add
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.rotas import Response, Rota
from floorsweep.core.capacity.staffing import Staffing
from floorsweep.core.capacity.visits import JobMix
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Option


class Resources:
    def __init__(
        self, factory: Factory, jobs: JobMix, case: Case, standing_repairs: bool, responses: Mapping[str, Response]
    ) -> None:
        """With `standing_repairs`, stops on the calendar clock call for their crews however little is made."""
        plant = factory.plant
        self.factory = factory
        self.case = case
        self.standing_repairs = standing_repairs
        rotas = {name: Rota(factory, name, responses.get(name)) for name in plant.crews}
        self.machines = {name: Machines(factory, name, rotas, case, jobs) for name in plant.stations}
        served = defaultdict[str | None, list[Machines]](list)
        for machines in self.machines.values() if rotas else ():
            station = machines.station
            for crew in {station.crew, station.setters if station.setup else None, *station.menders}:
                served[crew].append(machines)
        self.crews = {name: Staffing(factory, rota, served[name], case) for name, rota in rotas.items()}
        self.fleets = {name: Haulage(self.crews[name]) for name in factory.fleets}
        self.operations = Tally()
        self.standing: Uses = {}
        self._running = {name: self._minute_of(machines) for name, machines in self.machines.items()}

    def _minute_of(self, machines: Machines) -> Uses:
        """What a running minute takes of the machine and of those who repair it."""
        uses: Uses = {machines.limit: machines.uptime.stretch}
        stops = machines.stops.all if machines.stops else []
        for stop in stops:
            if stop.cause.crew is None:
                continue
            mending = self.crews[stop.cause.crew].mending(machines)
            if stop.on_busy_clock or not self.standing_repairs:
                add(uses, {mending: stop.work.average}, stop.rate)
            else:
                down = 0 if stop.is_dated else sum(other.ratio for other in stops if not other.on_busy_clock)
                add(self.standing, {mending: stop.work.average}, stop.calls * machines.station.machines / (1 + down))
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
            uses[self.crews[station.crew].attending(machines, hands, running)] = visit.attended / machines.batch
            if station.trip:
                uses[self.fleets[station.crew].trip(machines)] = 1 / machines.batch
        if station.setup and machines.setup:
            if station.setters:
                setters = hands if station.setters == station.crew else 1
                uses[self.crews[station.setters].setting_up(machines, setters)] = machines.setup
            else:
                add(uses, {machines.limit: 1, machines.setups: 1}, machines.setup)
        return uses

    def survives(self, option: Option) -> float:
        return max(self.machines[option.station].visit(option).survives, 1e-9)
