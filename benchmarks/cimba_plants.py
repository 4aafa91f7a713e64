"""The benchmark plants in cimba, at its fastest setting: the whole run counts as warm-up, so it keeps no histories."""

import math

import cimba as cb
from cimba.inputs import dist
from plants import MEAN, MU, PLACES, REPAIR, SIGMA, STATIONS, UPTIME, WORKERS


class Team(cb.Model):
    hands: cb.Resource = cb.Resource(capacity=WORKERS)


class Buffer(cb.Model):
    jobs: cb.Store[float] = cb.Store(capacity=PLACES)


class Machine(cb.Model):
    time: cb.Input[float]
    life: cb.Input[float] = dist.exponential(mean=UPTIME)
    mending: cb.Input[float] = dist.exponential(mean=REPAIR)
    inbox: cb.Ref[Buffer]
    outbox: cb.Ref[Buffer]
    team: cb.Ref[Team]
    place: cb.Param[int] = 0
    breaks: cb.Param[bool] = False
    needs_worker: cb.Param[bool] = False
    made: cb.Output[float]
    flow: cb.Output[float]
    busy: cb.Output[float]
    down: cb.Output[float]
    blocked: cb.Output[float]

    @cb.process
    def work(self):
        self.made = self.flow = self.busy = self.down = self.blocked = 0.0
        until_failure = self.life.next() if self.breaks else math.inf
        while True:
            entered = self.inbox.jobs.get() if self.place > 0 else cb.now()
            if self.needs_worker:
                self.team.hands.acquire(1)
            to_do = self.time.next()
            self.busy += to_do
            while to_do > until_failure:
                cb.hold(until_failure)
                to_do -= until_failure
                outage = self.mending.next()
                self.down += outage
                cb.hold(outage)
                until_failure = self.life.next()
            cb.hold(to_do)
            until_failure -= to_do
            if self.needs_worker:
                self.team.hands.release(1)
                cb.hold(0.0)  # or this machine would take the worker straight back
            finished = cb.now()
            if self.place < STATIONS - 1:
                self.outbox.jobs.put(entered)
                self.blocked += cb.now() - finished
            else:
                self.made += 1.0
                self.flow += finished - entered


class Plant(cb.Model):
    team: Team
    buffers: list[Buffer]
    machines: list[Machine]


def cimba_runner(plant):
    """A function from minutes to the parts made in them."""
    model = Plant()
    model.team, model.buffers = Team(), [Buffer() for _ in range(STATIONS - 1)]
    machines = [Machine() for _ in range(STATIONS)]
    for place, machine in enumerate(machines):
        machine.place, machine.breaks, machine.needs_worker = place, plant != "LINE5", plant == "CREW"
        machine.time = dist.lognormal(mean=MU, sigma=SIGMA) if machine.breaks else dist.exponential(mean=MEAN)
        machine.inbox, machine.outbox = model.buffers[place - 1], model.buffers[place % (STATIONS - 1)]
        machine.team = model.team
    model.machines = machines

    def parts(minutes):
        results = cb.Experiment(model, window=cb.Window(warmup=minutes, duration=1e-6), seed=1).run(
            workers=1, on_failure="raise"
        )
        return results[machines[-1]].made.values[0, 0]

    return parts
