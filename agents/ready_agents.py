"""Ready agents. A study names them without a file, as in `{agent: Responder, params: {on_failure: help}}`."""

from math import inf
from operator import attrgetter
from statistics import fmean

from floorsweep.agents.actions import Help, Leave
from floorsweep.agents.events import FAILURE_PRIORITY, Event, checked_names
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.floor_reader import MachineView
from floorsweep.core.engine.tasks import Task

_TIME = attrgetter("time")
_WAITED = attrgetter("waited")


class EasyFirst(Worker):
    """Takes the shortest task, unless one has waited longer than `patience` minutes."""

    patience = inf

    def choose(self, tasks: list[Task]) -> Task:
        if len(tasks) == 1:
            return tasks[0]
        oldest = max(tasks, key=_WAITED)
        if oldest.waited > self.patience:
            return oldest
        return min(tasks, key=_TIME)


class Responder(Worker):
    """Reacts when its machine fails, and when a rush order finds all of the crew busy."""

    on_failure = "leave"  # stay, leave, help (with the repair) or fetch_help (a colleague does)
    on_rush = "stay"  # or leave: drop a less urgent job for it
    gain = 0.5

    def setup(self) -> None:
        checked_names("on_failure", self.on_failure, ("stay", "leave", "help", "fetch_help"))
        checked_names("on_rush", self.on_rush, ("stay", "leave"))
        if self.on_failure != "stay":
            self.subscribe("fail", priority=FAILURE_PRIORITY)
        if self.on_rush == "leave":
            self.subscribe(["arrive", "finish"], priority=1)

    def react(self, events: list[Event]) -> None:
        machine = self.machine
        if machine is None:
            return
        if events[0].kind != "fail":
            self._drop_for_rush()
        elif any(event.station == machine.station and event.machine == machine.number for event in events):
            self._respond_to_failure(machine)

    def _respond_to_failure(self, machine: MachineView) -> None:
        if self.on_failure == "fetch_help":
            self.ask_for_help(self.gain)
        elif self.on_failure == "help":
            self.propose(Leave(self), Help(self, machine, self.gain))
        else:
            self.propose(Leave(self))

    def _drop_for_rush(self) -> None:
        """The one of the crew with the least urgent job goes."""
        team = [self, *self.colleagues]
        jobs = [(machine.job.priority, worker.row) for worker in team if (machine := worker.machine) and machine.job]
        if not jobs:
            return
        priority, least_needed = min(jobs)
        if least_needed != self.row or any(worker.is_free for worker in team):
            return
        if self._could_start_job_above(priority):
            self.leave()

    def _could_start_job_above(self, priority: int) -> bool:
        state = self.model.state
        open_stations = [
            name for name in _stations_of(self) if self.speed_at(name) and state.stations[name].free_machines
        ]
        waiting = [job for name in open_stations for job in state.stations[name].jobs]
        waiting += [job for job in state.backlog if job.station in open_stations]
        return any(job.priority > priority for job in waiting)


class Teammate(Worker):
    """Asks for help with a job of over `long_job` minutes, and hands a job over to a free colleague who is faster."""

    long_job = 10.0
    gain = 0.5
    helps_below = 1  # it helps only while fewer jobs than this wait for its crew

    def setup(self) -> None:
        self._stations = _stations_of(self)
        self.subscribe("start", self._stations)

    def will_help(self, colleague: Worker) -> bool:
        return sum(self.model.state.stations[name].queue for name in self._stations) < self.helps_below

    def react(self, events: list[Event]) -> None:
        if not any(event.worker == self.name for event in events):
            return
        machine = self.machine
        if machine is None or machine.job is None:
            return
        free = [other for other in self.colleagues if other.is_free]
        fastest = max(free, key=lambda other: other.speed_at(machine.station), default=None)
        if fastest and fastest.speed_at(machine.station) > self.speed_at(machine.station):
            self.hand_over(fastest)
        elif machine.job.time > self.long_job:
            self.ask_for_help(self.gain)


class Planner(Worker):
    """Tries its shortest tasks in imagined futures, and takes the one that leaves parts open for the least time."""

    horizon = 60.0
    futures = 4
    options = 3

    def choose(self, tasks: list[Task]) -> Task:
        options = sorted(tasks, key=_TIME)[: int(self.options)]
        if len(options) == 1:
            return options[0]
        return min(options, key=self._cost)

    def choose_quickly(self, tasks: list[Task]) -> Task:
        return min(tasks, key=_TIME)

    def _cost(self, task: Task) -> float:
        costs = []
        for future in range(int(self.futures)):
            with self.model.imagine(future) as run:
                run(self.horizon, task)
                costs.append(self.model.state.part_minutes)
        return fmean(costs)


def _stations_of(worker: Worker) -> list[str]:
    """Those at which its crew works."""
    return [name for name, station in worker.model.factory.plant.stations.items() if station.crew == worker.crew]
