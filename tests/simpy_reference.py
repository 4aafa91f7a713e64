"""A plain SimPy model of a job shop, which shares no code with floorsweep."""

import simpy


class Twin:
    """`stations` maps a name to (machines, buffer, rule, manned, (busy time to failure, repair time) or None)."""

    def __init__(self, stations, workers, jobs):
        self.env, self.stations, self.free_workers = simpy.Environment(), stations, workers
        self.queues = {name: [] for name in stations}
        self.doors = {name: ([], []) for name in stations}  # blocked jobs, then the backlog
        self.idle = {name: [{"age": 0.0} for _ in range(spec[0])] for name, spec in stations.items()}
        self.shares = {(name, state): 0.0 for name in stations for state in ("busy", "down", "blocked")}
        self.delivery = []
        for number, (arrival, route) in enumerate(jobs):
            self.env.process(self.job(number, arrival, route))
        self.env.run()

    def job(self, number, arrival, route):
        env, held = self.env, None
        yield env.timeout(arrival)
        for name, work in route:
            place, turn, finished = env.event(), env.event(), env.now
            self.doors[name][held is None].append((place, {"number": number, "work": work, "turn": turn}, held))
            self.settle()
            yield place
            if held:
                self.shares[held[0], "blocked"] += env.now - finished
            machine = yield turn
            yield from self.process(name, machine, work)
            self.free_workers += self.stations[name][3]
            held = name, machine
        self.delivery.append(env.now - arrival)
        self.idle[held[0]].append(held[1])
        self.settle()

    def process(self, name, machine, work):
        life, repair = self.stations[name][4] or (float("inf"), 0)
        self.shares[name, "busy"] += work
        while machine["age"] + work >= life:
            yield self.env.timeout(life - machine["age"] + repair)
            work, machine["age"] = work - (life - machine["age"]), 0.0
            self.shares[name, "down"] += repair
        machine["age"] += work
        yield self.env.timeout(work)

    def settle(self):
        while self.move() or self.start(manned=False) or (self.free_workers and self.start(manned=True)):
            pass

    def move(self):
        for kind in (0, 1):
            for name, doors in self.doors.items():
                if doors[kind] and len(self.queues[name]) < self.stations[name][1]:
                    place, task, held = doors[kind].pop(0)
                    self.queues[name].append(task | {"since": self.env.now, "station": name})
                    if held:
                        self.idle[held[0]].append(held[1])
                    place.succeed()
                    return True
        return False

    def start(self, manned):
        open_ = [
            name for name, spec in self.stations.items() if spec[3] == manned and self.idle[name] and self.queues[name]
        ]
        tasks = [task for name in (open_ if manned else open_[:1]) for task in self.queues[name]]
        if not tasks:
            return False
        key = "work" if self.stations[open_[0]][2] == "spt" else "since"
        task = min(tasks, key=lambda task: (task[key], task["number"]))
        self.queues[task["station"]].remove(task)
        self.free_workers -= manned
        task["turn"].succeed(self.idle[task["station"]].pop(0))
        return True
