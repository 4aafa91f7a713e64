"""Random plants that mix all features."""

import random

from helpers import book

from floorsweep.core.policies import RULES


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
