"""Where each machine stands when a forecast starts: its failures' ages, and its place in each maintenance plan."""

from floorsweep.core.engine.opening import Age, MachineState, Repair, Service
from floorsweep.core.model.plant import Failure, Maintenance
from floorsweep.sweep.twin.floor.reconstruction import Reconstruction
from floorsweep.sweep.twin.floor.state import Machine
from floorsweep.sweep.twin.floor.timetables import Timetables, last_service
from floorsweep.sweep.twin.forecasting.plant_ahead import PlantAhead


def machine_states(plant: PlantAhead, floor: Reconstruction) -> dict[str, list[MachineState]]:
    """By station. The machines' clocks must have been run up to the present."""
    timetables = Timetables(plant.on_log_clock)
    return {
        name: [_Stops(plant, floor, timetables, name, number).state() for number in range(station.machines)]
        for name, station in plant.from_now.plant.stations.items()
    }


class _Stops:
    """Those of one machine."""

    def __init__(
        self, plant: PlantAhead, floor: Reconstruction, timetables: Timetables, station: str, number: int
    ) -> None:
        self.floor = floor
        self.timetables = timetables
        self.station = station
        self.number = number
        self.spec = plant.from_now.plant.stations[station]
        self.finds_warmup = plant.on_log_clock.plant.finds_warmup
        machines = floor.machines.at(station)
        self.machine = machines[number] if number < len(machines) else None  # None if only an alternative has it

    def state(self) -> MachineState:
        services = [self._service(work) for work in self.spec.maintenance]
        if self.machine is None:
            return MachineState(services=services)
        failures = [self._failure(self.machine, mode) for mode in range(len(self.spec.failures))]
        return MachineState(self.machine.product, failures, services)

    def _failure(self, machine: Machine, mode: int) -> Age | Repair | None:
        if machine.is_down() and machine.mode == mode:
            began = self.floor.machines.repair_start(self.station, machine)
            return Repair(spent=0 if began is None else self.floor.now - began)
        if mode >= len(machine.ages):
            return None  # only an alternative has this failure
        failure = self.spec.failures[mode]
        was_renewed = machine.aged_fully[mode]
        age = machine.ages[mode]
        if not was_renewed:
            age += failure.age or 0
        return Age(age, is_exact=self._is_age_exact(failure, was_renewed, age))

    def _is_age_exact(self, failure: Failure, was_renewed: bool, age: float) -> bool:
        starts_new = failure.between.is_fixed and not self.finds_warmup
        if not (was_renewed or starts_new or failure.age is not None):
            return False
        # A service without a date is not in the log either, and after half its interval it has more likely come.
        renewing = [work for work in self.spec.maintenance if failure.name in work.renews]
        return all(age < work.every / 2 for work in renewing if self._first_date(work) is None)

    def _first_date(self, work: Maintenance) -> float | None:
        return self.timetables.first_service(self.station, self.number, work)

    def _service(self, work: Maintenance) -> Service:
        service = self._service_by_timetable(work)
        if self.spec.renews_across_clocks(work):
            return service._replace(busy_share=self.timetables.servicing.busy_share(self.station))
        return service

    def _service_by_timetable(self, work: Maintenance) -> Service:
        now = self.floor.now
        first = self._first_date(work)
        if first is None:
            return Service()
        last = last_service(first, work, now)
        if last is None:
            return Service(next_in=first - now)
        if self._has_held_a_job_since(last):
            return Service(waits_for_job=True)
        next_in = last + work.every - now
        if now < last + work.duration.average and self._is_idle():
            return Service(next_in, spent=now - last)
        return Service(next_in)

    def _has_held_a_job_since(self, date: float) -> bool:
        if self.machine is None:
            return False
        return any(part.since < date for _, part in self.floor.machines.running(self.station, self.number))

    def _is_idle(self) -> bool:
        return self.machine is None or not self.machine.holds
