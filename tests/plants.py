"""Random plants that mix all features."""

import random

from helpers import book

from floorsweep.core.model.policies import RULES


def random_plant(seed):
    draw = random.Random(seed)

    def maybe(chance=0.25):
        return draw.random() < chance

    def time(mean):
        spreads = [{"dist": "exponential", "mean": mean}, {"dist": "lognormal", "mean": mean, "sd": mean / 2}]
        return draw.choice([mean, mean, *spreads, {"dist": "integer", "min": 0, "max": 2 * mean}])

    def policy():
        return draw.choice(
            [*RULES, {"weights": {"time": 1, "waited": -0.2, "next_queue": 2}}, {"weights": {"setup": 3, "due": 0.1}}]
        )

    def failure():
        return {
            "between": time(60),
            "repair": time(5),
            "clock": draw.choice(["busy", "calendar"]),
            "job": draw.choice(["resume", "restart", "scrap"]),
            "crew": draw.choice([None, "fitters", "team"]),
        }

    def station(index):
        spec = {
            "time": time(draw.randint(1, 3)),
            "machines": draw.randint(1, 3),
            "position": [draw.randint(0, 30), index],
        }
        spec |= draw.choice(
            [
                {},
                {"buffer": 0},
                {"buffer": 1},
                {"buffer": 4},
                {"conveyor": {"transit": draw.randint(0, 2), "capacity": 3}},
            ]
        )
        spec |= {"crew": "team", "workers": 1 + maybe()} if maybe(0.5) else {"dispatch": policy()}
        options = {
            "setup": draw.choice([time(1), {"a": {"b": 2}, "b": {"a": time(1)}}]),
            "batch": {"size": 3, "min": draw.randint(1, 3), "wait": draw.choice([None, 4]), "mix": maybe(0.5)},
            "scrap": 0.1,
            "rework": {"share": 0.15, "to": draw.choice(names)},
            "failures": [failure() for _ in range(draw.randint(1, 2))],
            "maintenance": {
                "every": 90,
                "for": time(6),
                "clock": draw.choice(["busy", "calendar"]),
                "crew": draw.choice([None, "fitters"]),
            },
            "outages": [{"at": draw.randint(0, 300), "for": 30} for _ in range(2)],
            "shifts": ["early", "late"],
            "at_shift_end": "finish",
        } | ({"load": time(1), "unload": time(1)} if "crew" in spec else {})
        spec |= {key: value for key, value in options.items() if maybe(0.2)}
        return spec | ({"setup_crew": draw.choice(["none", "fitters"])} if "setup" in spec and maybe(0.5) else {})

    def product():
        route = [name for name in names if maybe(0.7)] or names[:1]
        route = [[name, draw.choice([n for n in names if n != name])] if maybe(0.15) else name for name in route]
        return {"route": route, "route_order": "random" if maybe(0.08) else "fixed"}

    names = [f"s{index}" for index in range(draw.randint(2, 5))]
    members = {
        "old": {"size": 2, "shifts": draw.choice([[], "early", ["early", "late"]])},
        "new": {"speed": 0.7, "skills": names[:2], "shifts": draw.choice([[], "late"])},
    }
    plant = {
        "shifts": {
            "early": {"from": "00:30", "to": "05:00", "breaks": {"at": "02:00", "for": 20}},
            "late": {"from": "05:00", "to": "23:00"},
        },
        "stations": {name: station(index) for index, name in enumerate(names)},
        "crews": {
            "team": {"members": members, "policy": policy(), "at_shift_end": draw.choice(["pause", "finish"])},
            "fitters": {"size": 1, "policy": policy(), "shifts": draw.choice([[], ["early", "late"]])},
        },
        "products": {"a": product(), "b": product()},
        "demand": {"due": draw.choice([{"after": 30}, {"work_factor": 3}]), "times_known": maybe()},
        "run": {
            "length": 600,
            "warmup": draw.choice([0, 45]),
            "drain": 3000,
            "ties": draw.choice(["failure_first", "completion_first"]),
        },
    }
    if maybe():
        plant["products"] |= {"c": product()}
        plant["products"]["b"]["parts"] = {"c": 2}
    if maybe(0.2):
        plant["pallets"] = {
            "p": {"count": 3, "from": names[0], "to": draw.choice([None, names[1]]), "return": draw.randint(0, 2)}
        }
    plant["demand"] |= {"wip_limit": draw.randint(3, 9)} if maybe(0.3) else {}
    plant["demand"] |= {"opening_wip": [{"product": "a", "station": names[1], "quantity": 2}]} if maybe(0.15) else {}
    if maybe(0.4):
        rows = [
            f"{n},{draw.choice('ab')},{draw.randint(0, 400)},{draw.randint(1, 3)},{int(maybe())}" for n in range(30)
        ]
        plant["demand"]["orders"] = book(*rows, header="order,product,arrival,quantity,priority")
        plant["run"] = {"warmup": 0}
    elif maybe(0.6):
        plant["demand"]["interarrival"] = time(8)
    return plant


SHIFTS = {
    "early": {"days": "mon-fri", "from": "06:00", "to": "14:00", "breaks": {"at": "10:00", "for": 30}},
    "late": {"days": "mon-fri", "from": "14:00", "to": "22:00"},
    "days": {"from": "08:00", "to": "17:00"},
}


def lean_plant(seed):
    """One to three stations with room in front of them, so that little is lost to what a capacity bound leaves out."""
    draw = random.Random(seed)

    def maybe(chance=0.25):
        return draw.random() < chance

    def time(mean):
        spreads = [
            {"dist": "exponential", "mean": mean},
            {"dist": draw.choice(["lognormal", "gamma", "weibull", "normal"]), "mean": mean, "sd": mean * 0.3},
            {"dist": draw.choice(["lognormal", "gamma"]), "mean": mean, "sd": mean * 1.5},
            {"dist": "triangular", "min": 0, "mode": mean, "max": 2 * mean},
        ]
        return draw.choice([mean, mean, mean, *spreads])

    def rota():
        return draw.choice([[], [], "early", ["early", "late"], "days"])

    def failure(name):
        life = draw.choice([120, 480, 3000])
        return {
            "name": name,
            "between": time(life),
            "repair": time(life * draw.choice([0.05, 0.25])),
            "clock": draw.choice(["busy", "busy", "calendar"]),
            "job": draw.choice(["resume", "resume", "restart", "scrap"]),
            "crew": draw.choice([None, None, "fitters", "team"]),
        }

    def service(failures):
        every = draw.choice([100, 480, 1440, 10080])
        spec = {"every": every, "for": time(every / 12), "crew": draw.choice([None, None, "fitters"])}
        spec["renews"] = [failure["name"] for failure in failures if maybe(0.6)]
        return spec | draw.choice([{"clock": "busy"}, {}, {"first": draw.choice([0, 500, 1380])}])

    def station():
        spec = {"time": time(draw.choice([4, 7, 15, 50])), "machines": draw.choice([1, 1, 2, 4])}
        spec["failures"] = [failure(name) for name in "xy" if maybe(0.3)]
        spec["maintenance"] = [service(spec["failures"]) for _ in range(2) if maybe(0.2)]
        options = {
            "shifts": rota(),
            "at_shift_end": "finish",
            "scrap": 0.3,
            "rework": {"share": 0.2, "to": draw.choice(names)},
        }
        rare = {
            "batch": {"size": 4, "min": draw.choice([1, 4]), "wait": 200},
            "setup": time(3),
            "conveyor": {"transit": 60, "capacity": 5},
        }
        if maybe(0.5):
            spec |= {"crew": "team", "workers": 1 + maybe(0.2)}
            rare |= {"load": time(2), "unload": time(1)}
        spec |= {key: value for key, value in options.items() if maybe(0.3)}
        return spec | {key: value for key, value in rare.items() if maybe(0.15)}

    def product():
        route = [name for name in names if maybe(0.7)] or names[:1]
        others = {name: [other for other in names if other != name] for name in names}
        route = [[name, draw.choice(others[name])] if others[name] and maybe() else name for name in route]
        return {"route": route, "route_order": "random" if maybe(0.05) else "fixed"}

    names = [f"s{index}" for index in range(draw.choice([1, 1, 2, 3]))]
    members = {"old": {"size": draw.randint(1, 3), "shifts": rota()}}
    if maybe(0.5):
        members["new"] = {"speed": draw.choice([0.6, 1, 1.5]), "skills": [draw.choice(names)], "shifts": rota()}
    plant = {
        "shifts": SHIFTS,
        "stations": {name: station() for name in names},
        "crews": {
            "team": {"members": members, "at_shift_end": draw.choice(["pause", "finish"])},
            "fitters": {"size": 1, "shifts": rota(), "at_shift_end": draw.choice(["pause", "finish"])},
        },
        "products": {name: product() for name in "ab" if name == "a" or maybe(0.5)},
        "demand": {"times_known": maybe(0.1)},
        "dispatch": draw.choice(["fifo", "fifo", "spt", "lpt"]),
    }
    if maybe(0.15):
        plant["products"]["c"] = product()
        plant["products"]["a"]["parts"] = {"c": 2}
    if maybe(0.15):
        pool = {"count": draw.randint(1, 3), "from": names[0], "to": draw.choice([None, names[-1]]), "return": 5}
        plant["pallets"] = {"p": pool}
    return plant


def hauling_plant(seed):
    """Two products, each carried one way across a small ring of paths."""
    draw = random.Random(seed)
    places = "wxyz"

    def trip():
        start, end = draw.sample(places, 2)
        spec = {"time": draw.randint(0, 2), "machines": draw.randint(1, 4), "crew": "agvs"}
        return spec | {"trip": {"from": start, "to": end}} | draw.choice([{}, {}, {"batch": {"size": 2, "min": 1}}])

    fleet = {
        "size": draw.randint(1, 4),
        "home": draw.choice([None, *places[:2]]),
        "policy": draw.choice(["fifo", "nearest"]),
        "shifts": draw.choice([[], "days"]),
    }
    ring = zip(places, places[1:] + places[0], strict=True)
    return {
        "shifts": SHIFTS,
        "stations": {"out": trip(), "back": trip()},
        "crews": {"agvs": fleet},
        "paths": [{"from": a, "to": b, "time": draw.randint(5, 30), "one_way": draw.random() < 0.3} for a, b in ring],
        "products": {"a": {"route": ["out"], "share": draw.randint(1, 3)}, "b": {"route": ["back"], "share": 1}},
        "demand": {},
    }
