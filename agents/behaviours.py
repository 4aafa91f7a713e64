"""Ready agents. A study names them without a file, as in `{agent: Responder, params: {on_failure: help}}`."""

from math import inf
from statistics import fmean

from floorsweep.agents.actions import Help, Leave
from floorsweep.agents.events import FAILURE_PRIORITY, Event, chosen
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.decisions import Task


class EasyFirst(Worker):
    """Takes the shortest task, unless one has waited longer than `patience` minutes."""

    patience = inf

    def choose(self, tasks: list[Task]) -> Task:
        oldest = max(tasks, key=lambda task: task.waited)
        return oldest if oldest.waited > self.patience else min(tasks, key=lambda task: task.time)


class Responder(Worker):
    """Reacts when its machine fails, and when a rush order finds all of the crew busy."""

    on_failure = "leave"  # stay, leave, help (with the repair) or fetch_help (a colleague does)
    on_rush = "stay"  # or leave: drop a less urgent job for it
    gain = 0.5

    def setup(self) -> None:
        chosen("on_failure", self.on_failure, ("stay", "leave", "help", "fetch_help"))
        chosen("on_rush", self.on_rush, ("stay", "leave"))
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
        elif any((event.station, event.machine) == (machine.station, machine.number) for event in events):
            if self.on_failure == "fetch_help":
                self.ask_for_help(self.gain)
            else:
                self.propose(Leave(self), *[Help(self, machine, self.gain)] * (self.on_failure == "help"))

    def _rush_tasks(self, above: int) -> bool:
        stations = self.model.factory.plant.stations
        mine = [
            s
            for s in self.model.state.stations.values()
            if stations[s.name].crew == self.crew and self.speed_at(s.name)
        ]
        waiting = [job for s in mine if s.free_machines for job in s.jobs]
        waiting += [
            job for job in self.model.state.backlog if any(s.name == job.station and s.free_machines for s in mine)
        ]
        return any(job.priority > above for job in waiting)

    def _drop_for_rush(self) -> None:
        """The one of the crew with the least urgent job goes."""
        team = sorted([self, *self.colleagues], key=lambda worker: worker.row)
        jobs = [(machine.job.priority, w.row) for w in team if (machine := w.machine) and machine.job]
        if jobs and min(jobs)[1] == self.row and not any(w.is_free for w in team) and self._rush_tasks(min(jobs)[0]):
            self.leave()


class Teammate(Worker):
    """Asks for help with a job of over `long_job` minutes, and hands a job over to a free colleague who is faster."""

    long_job = 10.0
    gain = 0.5
    helps_below = 1  # it helps only while fewer jobs than this wait for its crew

    def setup(self) -> None:
        self._stations = [name for name, s in self.model.factory.plant.stations.items() if s.crew == self.crew]
        self.subscribe("start", self._stations)

    def will_help(self, colleague: Worker) -> bool:
        return sum(self.model.state.stations[name].queue for name in self._stations) < self.helps_below

    def react(self, events: list[Event]) -> None:
        machine = self.machine
        if not (machine and machine.job and any(event.worker == self.name for event in events)):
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
        options = sorted(tasks, key=lambda task: task.time)[: int(self.options)]
        return options[0] if len(options) == 1 else min(options, key=self._cost)

    def choose_quickly(self, tasks: list[Task]) -> Task:
        return min(tasks, key=lambda task: task.time)

    def _cost(self, task: Task) -> float:
        costs = []
        for future in range(int(self.futures)):
            with self.model.imagine(future) as run:
                run(self.horizon, task)
                costs.append(self.model.state.part_minutes)
        return fmean(costs)
