"""Where each machine stands when a forecast starts: its failures' ages, and its place in each maintenance plan."""

from typing import Any

from floorsweep.core.compiler.memory import Block
from floorsweep.core.engine.servicing import Servicing
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Failure, Maintenance
from floorsweep.core.times import ticks
from floorsweep.sweep.twin.floor import Machine
from floorsweep.sweep.twin.machines import first_date, last_date
from floorsweep.sweep.twin.mirror import Mirror


class Stops:
    """`study` is the plant on the log's clock, and `ahead` the same with the present as its time 0."""

    def __init__(self, study: Factory, ahead: Factory, mirror: Mirror) -> None:
        self.study = study
        self.ahead = ahead
        self.mirror = mirror
        self.now = mirror.floor.now or 0.0
        self.servicing = Servicing(study)

    def lay_out(self, block: Block) -> None:
        for index, (station, spec) in enumerate(self.ahead.plant.stations.items()):
            for number in range(spec.machines):
                row = block["stations"]["first_machine"][index] + number
                modes = block["modes"][block["machines"]["first_mode"][row] :]
                for position in range(len(spec.failures)):
                    self._set_failure(modes[position], station, number, position)
                for position, work in enumerate(spec.maintenance, len(spec.failures)):
                    self._set_maintenance(modes[position], station, number, work)

    def _set_failure(self, mode: Any, station: str, number: int, position: int) -> None:
        machine = self._seen(station, number)
        if machine is None:
            return
        if machine.down_since is not None and machine.mode == position:
            began = self.mirror.repair_start(station, machine)
            mode["down_at_start"] = True
            mode["spent_at_start"] = 0 if began is None else ticks(self.now - began)
        elif position < len(machine.ages):
            failure = self.ahead.plant.stations[station].failures[position]
            age = machine.ages[position]
            if not machine.aged_fully[position]:
                age += failure.age or 0
            mode["spent_at_start"] = ticks(age)
            mode["age_known"] = self._is_age_known(station, number, failure, machine.aged_fully[position], age)

    def _is_age_known(self, station: str, number: int, failure: Failure, was_renewed: bool, age: float) -> bool:
        """If not, the kernel draws the age of a machine that has long been in use, and has been up at least so long."""
        starts_new = failure.between.is_fixed and not self.study.plant.finds_warmup
        if not (was_renewed or starts_new or failure.age is not None):
            return False
        # A service without a date is not in the log either, and after half its interval it has more likely come.
        plans = [work for work in self.study.plant.stations[station].maintenance if failure.name in work.renews]
        undated = [work for work in plans if first_date(self.servicing, station, number, work) is None]
        return all(age < work.every / 2 for work in undated)

    def _set_maintenance(self, mode: Any, station: str, number: int, work: Maintenance) -> None:
        if self.study.plant.stations[station].renews_across_clocks(work):
            mode["busy_share"] = self.servicing.busy_share(station)
        first = first_date(self.servicing, station, number, work)
        if first is None:
            mode["first_service"] = NONE  # a random phase in each replication
            return
        date = last_date(first, work, self.now)
        if date is None:
            mode["first_service"] = ticks(first - self.now)
        elif self._has_held_a_job_since(station, number, date):
            mode["first_service"] = 1  # just after the job is put on the machine, so that the service waits for it
        else:
            mode["first_service"] = ticks(date + work.every - self.now)
            if self.now < date + work.duration.average and self._is_idle(station, number):
                mode["down_at_start"] = True
                mode["spent_at_start"] = ticks(self.now - date)

    def _seen(self, station: str, number: int) -> Machine | None:
        """None for a machine that only an alternative has."""
        machines = self.mirror.machines(station)
        return machines[number] if number < len(machines) else None

    def _has_held_a_job_since(self, station: str, number: int, date: float) -> bool:
        jobs = self.mirror.running(station, number) if self._seen(station, number) else []
        return any(part.since < date for _, part in jobs)

    def _is_idle(self, station: str, number: int) -> bool:
        machine = self._seen(station, number)
        return machine is None or not machine.holds
