"""The three benchmark plants, for floorsweep and as plain models for SimPy and cimba.

Five stations in a line with three places between them, and endless supply. LINE5 has exponential times. LINE5F has
lognormal times and failures on the busy clock. CREW is LINE5F with three workers for the five machines.
"""

import math

PLANTS = ("LINE5", "LINE5F", "CREW")
STATIONS, PLACES, WORKERS = 5, 3, 3
MEAN, SD, UPTIME, REPAIR = 1.0, 0.3, 100.0, 5.0
SIGMA = math.sqrt(math.log1p((SD / MEAN) ** 2))
MU = math.log(MEAN) - SIGMA**2 / 2


def study(plant, stations=STATIONS, **more):
    station = {"time": {"dist": "exponential", "mean": MEAN}, "buffer": PLACES}
    if plant != "LINE5":
        station["time"] = {"dist": "lognormal", "mean": MEAN, "sd": SD}
        station["failures"] = {
            "between": {"dist": "exponential", "mean": UPTIME},
            "repair": {"dist": "exponential", "mean": REPAIR},
        }
    found = {
        "name": plant,
        "stations": {f"s{n + 1}": station | ({"crew": "team"} if plant == "CREW" else {}) for n in range(stations)},
    }
    crews = {"crews": {"team": {"size": WORKERS}}} if plant == "CREW" else {}
    return found | crews | {"run": {"length": 2400, "warmup": 0}} | more


def simpy_parts(plant, minutes):
    import random

    import simpy

    env, rng, done = simpy.Environment(), random.Random(1), [0, 0.0]
    buffers, team = [simpy.Store(env, PLACES) for _ in range(STATIONS - 1)], simpy.Resource(env, WORKERS)
    spent = [[0.0] * 3 for _ in range(STATIONS)]

    def machine(inbox, outbox, tally):
        life = math.inf if plant == "LINE5" else rng.expovariate(1 / UPTIME)
        while True:
            entered = (yield inbox.get()) if inbox else env.now
            if plant == "CREW":
                yield (hand := team.request())
            work = rng.expovariate(1 / MEAN) if plant == "LINE5" else rng.lognormvariate(MU, SIGMA)
            tally[0] += work
            while work > life:
                yield env.timeout(life)
                yield env.timeout(down := rng.expovariate(1 / REPAIR))
                tally[1], work, life = tally[1] + down, work - life, rng.expovariate(1 / UPTIME)
            yield env.timeout(work)
            life, finished = life - work, env.now
            if plant == "CREW":
                team.release(hand)
            if outbox:
                yield outbox.put(entered)
                tally[2] += env.now - finished
            else:
                done[0], done[1] = done[0] + 1, done[1] + finished - entered

    for inbox, outbox, tally in zip([None, *buffers], [*buffers, None], spent, strict=True):
        env.process(machine(inbox, outbox, tally))
    env.run(minutes)
    return done[0]
