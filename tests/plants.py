"""Random plants, as Hypothesis strategies.

A plant is built from a series of small choices, and the first option of each choice is the plainest. Hypothesis
shrinks every choice towards that option, so a failure is reported on a plant with only the features that cause it.
"""

import random
from pathlib import Path

from helpers import Figures, book, exponential
from hypothesis import currently_in_test_context, note, reject
from hypothesis import strategies as st

from floorsweep import InputError
from floorsweep.core.model.policies import RULES


class Choices:
    """The choices of a builder, taken from a `random.Random`: a seeded one, or one that Hypothesis controls."""

    def __init__(self, source):
        self._source = source

    def whole(self, low, high):
        """A whole number, both ends included. It shrinks to `low`."""
        return self._source.randint(low, high)

    def pick(self, *options):
        return options[self.whole(0, len(options) - 1)]

    def maybe(self, chance):
        """True with this chance. It shrinks to False."""
        return self.whole(0, 99) >= 100 - round(100 * chance)

    def some(self, chance, options):
        """Each option with this chance. It shrinks to none of them."""
        return [option for option in options if self.maybe(chance)]

    def mostly(self, count):
        """`count` nine times in ten, and otherwise fewer. It shrinks to 1."""
        return min(self.whole(1, 10 * count), count)


@st.composite
def built_by(draw, build):
    """The strategy for whatever `build(choices)` returns."""
    # With a strategy for each choice, Hypothesis would spend most examples on near copies of an earlier plant.
    source = draw(st.randoms(use_true_random=False))
    return build(Choices(source))


def plants():
    """Two to five stations that mix all features. A plant with an order book writes `orders.csv`."""
    return built_by(_mixed_plant)


def lean_plants():
    """One to three stations with room in front of them, so that little is lost to what a capacity bound leaves out."""
    return built_by(_lean_plant)


def hauling_plants():
    """Two products, each carried one way across a small ring of paths."""
    return built_by(_hauling_plant)


def random_plant(seed):
    """A plant like those of `plants`, for a fixed list of cases."""
    return _mixed_plant(Choices(random.Random(seed)))


def accepted(plant, replications=1, **settings):
    """A random plant's figures. Hypothesis skips the plant if floorsweep refuses it as an input."""
    try:
        return Figures(plant, replications, **settings)
    except InputError:
        reject()


def finished(plant, replications=1):
    """The same, and it also skips a plant that ends in a deadlock. Any other failure is a fault."""
    found = accepted(plant, replications)
    if found.failure:
        assert found.failure.status == "deadlock", found.failure
        reject()
    return found


def _route(choices, names, alternatives):
    """Some of the stations in file order. A step has a second station with the chance `alternatives`."""
    route = []
    for name in choices.some(0.7, names) or names[:1]:
        others = [other for other in names if other != name]
        if others and choices.maybe(alternatives):
            route.append([name, choices.pick(*others)])
        else:
            route.append(name)
    return route


# Plants that mix all features.

MIXED_SHIFTS = {
    "early": {"from": "00:30", "to": "05:00", "breaks": {"at": "02:00", "for": 20}},
    "late": {"from": "05:00", "to": "23:00"},
}


def _mixed_plant(choices):
    names = [f"s{index}" for index in range(choices.whole(2, 5))]
    plant = {
        "shifts": MIXED_SHIFTS,
        "stations": {name: _mixed_station(choices, names) for name in names},
        "crews": _mixed_crews(choices, names),
        "products": {name: _mixed_product(choices, names) for name in "ab"},
        "demand": _mixed_demand(choices, names),
    }
    if choices.maybe(0.99):
        for index, station in enumerate(plant["stations"].values()):
            station["position"] = [choices.whole(0, 30), index]
    if choices.maybe(0.25):
        plant["products"]["c"] = _mixed_product(choices, names)
        plant["products"]["b"]["parts"] = {"c": 2}
    if choices.maybe(0.2):
        pallets = {"count": 3, "from": names[0], "to": choices.pick(None, names[1]), "return": choices.whole(0, 2)}
        plant["pallets"] = {"p": pallets}
    if "orders" in plant["demand"]:
        plant["run"] = {"warmup": 0}
    else:
        plant["run"] = {"length": 600, "warmup": choices.pick(0, 45), "drain": 3000}
        if choices.maybe(0.5):
            plant["run"]["ties"] = "completion_first"
    return plant


def _mixed_time(choices, mean):
    lognormal = {"dist": "lognormal", "mean": mean, "sd": mean / 2}
    integer = {"dist": "integer", "min": 0, "max": 2 * mean}
    return choices.pick(mean, mean, exponential(mean), lognormal, integer)


def _mixed_policy(choices):
    unsortable = {"weights": {"time": 1, "waited": -0.2, "next_queue": 2}}
    sortable = {"weights": {"setup": 3, "due": 0.1}}
    formulas = [{"formula": "time / work_left"}, {"formula": "max(slack, time) - next_free if wip > 3 else age"}]
    return choices.pick(*RULES, unsortable, sortable, *formulas)


def _mixed_station(choices, names):
    station = {"time": _mixed_time(choices, choices.whole(1, 3)), "machines": choices.whole(1, 3)}
    if choices.maybe(0.6):
        station["buffer"] = choices.pick(4, 1, 0)
    elif choices.maybe(0.5):
        station["conveyor"] = {"transit": choices.whole(0, 2), "capacity": 3}
    if choices.maybe(0.5):
        station |= _mixed_staffing(choices)
    else:
        station["dispatch"] = _mixed_policy(choices)
    if choices.maybe(0.2):
        station |= _mixed_setup(choices)
    if choices.maybe(0.2):
        station["batch"] = {
            "size": 3,
            "min": choices.whole(1, 3),
            "wait": choices.pick(None, 4),
            "mix": choices.pick(True, False),
        }
    if choices.maybe(0.2):
        station["scrap"] = 0.1
    if choices.maybe(0.2):
        station["rework"] = {"share": 0.15, "to": choices.pick(*names)}
    return station | _mixed_stops(choices)


def _mixed_staffing(choices):
    keys = {"crew": "team"}
    if choices.maybe(0.25):
        keys["workers"] = 2
    for key in choices.some(0.2, ["load", "unload"]):
        keys[key] = _mixed_time(choices, 1)
    return keys


def _mixed_setup(choices):
    time = _mixed_time(choices, 1)
    keys = {"setup": choices.pick(time, {"a": {"b": 2}, "b": {"a": time}})}
    if choices.maybe(0.5):
        keys["setup_crew"] = choices.pick("none", "fitters")
    return keys


def _mixed_stops(choices):
    keys = {}
    if choices.maybe(0.2):
        keys["failures"] = [_mixed_failure(choices) for _ in range(choices.whole(1, 2))]
    if choices.maybe(0.2):
        keys["maintenance"] = {
            "every": 90,
            "for": _mixed_time(choices, 6),
            "clock": choices.pick("calendar", "busy"),
            "crew": choices.pick(None, "fitters"),
        }
    if choices.maybe(0.2):
        keys["outages"] = [{"at": choices.whole(0, 300), "for": 30} for _ in range(2)]
    if choices.maybe(0.2):
        keys["shifts"] = ["early", "late"]
    if choices.maybe(0.2):
        keys["at_shift_end"] = "finish"
    return keys


def _mixed_failure(choices):
    return {
        "between": _mixed_time(choices, 60),
        "repair": _mixed_time(choices, 5),
        "clock": choices.pick("busy", "calendar"),
        "job": choices.pick("resume", "restart", "scrap"),
        "crew": choices.pick(None, "fitters", "team"),
    }


def _mixed_crews(choices, names):
    members = {
        "old": {"size": 2, "shifts": choices.pick([], "early", ["early", "late"])},
        "new": {"speed": 0.7, "skills": names[:2], "shifts": choices.pick([], "late")},
    }
    return {
        "team": {"members": members, "policy": _mixed_policy(choices), "at_shift_end": choices.pick("pause", "finish")},
        "fitters": {"size": 1, "policy": _mixed_policy(choices), "shifts": choices.pick([], ["early", "late"])},
    }


def _mixed_product(choices, names):
    product = {"route": _route(choices, names, alternatives=0.15)}
    if choices.maybe(0.08):
        product["route_order"] = "random"
    return product


def _mixed_demand(choices, names):
    demand = {"due": choices.pick({"after": 30}, {"work_factor": 3})}
    if choices.maybe(0.25):
        demand["times_known"] = True
    if choices.maybe(0.3):
        demand["wip_limit"] = choices.whole(3, 9)
    if choices.maybe(0.15):
        demand["opening_wip"] = [{"product": "a", "station": names[1], "quantity": 2}]
    if choices.maybe(0.4):
        demand["orders"] = _mixed_order_book(choices)
    elif choices.maybe(0.6):
        demand["interarrival"] = _mixed_time(choices, 8)
    return demand


def _mixed_order_book(choices):
    rows = []
    for number in range(choices.mostly(30)):
        product = choices.pick("a", "b")
        arrival = choices.whole(0, 400)
        quantity = choices.whole(1, 3)
        priority = choices.pick(0, 0, 0, 1)
        rows.append(f"{number},{product},{arrival},{quantity},{priority}")
    file = book(*rows, header="order,product,arrival,quantity,priority")
    if currently_in_test_context():
        note(f"{file}:\n{Path(file).read_text()}")
    return file


# Plants for the capacity bounds.

WEEKLY_SHIFTS = {
    "early": {"days": "mon-fri", "from": "06:00", "to": "14:00", "breaks": {"at": "10:00", "for": 30}},
    "late": {"days": "mon-fri", "from": "14:00", "to": "22:00"},
    "days": {"from": "08:00", "to": "17:00"},
}


def _lean_plant(choices):
    names = [f"s{index}" for index in range(choices.pick(1, 1, 2, 3))]
    plant = {
        "shifts": WEEKLY_SHIFTS,
        "stations": {name: _lean_station(choices, names) for name in names},
        "crews": _lean_crews(choices, names),
        "products": {"a": _lean_product(choices, names)},
        "demand": {"times_known": choices.maybe(0.1)},
        "dispatch": choices.pick("fifo", "fifo", "spt", "lpt"),
    }
    if choices.maybe(0.5):
        plant["products"]["b"] = _lean_product(choices, names)
    if choices.maybe(0.15):
        plant["products"]["c"] = _lean_product(choices, names)
        plant["products"]["a"]["parts"] = {"c": 2}
    if choices.maybe(0.15):
        pallets = {"count": choices.whole(1, 3), "from": names[0], "to": choices.pick(None, names[-1]), "return": 5}
        plant["pallets"] = {"p": pallets}
    return plant


def _lean_time(choices, mean):
    narrow = {"dist": choices.pick("lognormal", "gamma", "weibull", "normal"), "mean": mean, "sd": mean * 0.3}
    wide = {"dist": choices.pick("lognormal", "gamma"), "mean": mean, "sd": mean * 1.5}
    triangular = {"dist": "triangular", "min": 0, "mode": mean, "max": 2 * mean}
    return choices.pick(mean, mean, mean, exponential(mean), narrow, wide, triangular)


def _lean_shifts(choices):
    return choices.pick([], [], "early", ["early", "late"], "days")


def _lean_station(choices, names):
    station = {"time": _lean_time(choices, choices.pick(4, 7, 15, 50)), "machines": choices.pick(1, 1, 2, 4)}
    station["failures"] = [_lean_failure(choices, name) for name in choices.some(0.3, "xy")]
    station["maintenance"] = [_lean_service(choices, station["failures"]) for _ in choices.some(0.2, range(2))]
    if choices.maybe(0.5):
        station["crew"] = "team"
        if choices.maybe(0.2):
            station["workers"] = 2
        if choices.maybe(0.15):
            station["load"] = _lean_time(choices, 2)
        if choices.maybe(0.15):
            station["unload"] = _lean_time(choices, 1)
    if choices.maybe(0.3):
        station["shifts"] = _lean_shifts(choices)
    if choices.maybe(0.3):
        station["at_shift_end"] = "finish"
    if choices.maybe(0.3):
        station["scrap"] = 0.3
    if choices.maybe(0.3):
        station["rework"] = {"share": 0.2, "to": choices.pick(*names)}
    if choices.maybe(0.15):
        station["batch"] = {"size": 4, "min": choices.pick(1, 4), "wait": 200}
    if choices.maybe(0.15):
        station["setup"] = _lean_time(choices, 3)
    if choices.maybe(0.15):
        station["conveyor"] = {"transit": 60, "capacity": 5}
    return station


def _lean_failure(choices, name):
    life = choices.pick(120, 480, 3000)
    return {
        "name": name,
        "between": _lean_time(choices, life),
        "repair": _lean_time(choices, life * choices.pick(0.05, 0.25)),
        "clock": choices.pick("busy", "busy", "calendar"),
        "job": choices.pick("resume", "resume", "restart", "scrap"),
        "crew": choices.pick(None, None, "fitters", "team"),
    }


def _lean_service(choices, failures):
    every = choices.pick(100, 480, 1440, 10080)
    service = {
        "every": every,
        "for": _lean_time(choices, every / 12),
        "crew": choices.pick(None, None, "fitters"),
        "renews": [failure["name"] for failure in choices.some(0.6, failures)],
    }
    return service | choices.pick({}, {"clock": "busy"}, {"first": choices.pick(0, 500, 1380)})


def _lean_crews(choices, names):
    members = {"old": {"size": choices.whole(1, 3), "shifts": _lean_shifts(choices)}}
    if choices.maybe(0.5):
        members["new"] = {
            "speed": choices.pick(1, 0.6, 1.5),
            "skills": [choices.pick(*names)],
            "shifts": _lean_shifts(choices),
        }
    return {
        "team": {"members": members, "at_shift_end": choices.pick("pause", "finish")},
        "fitters": {"size": 1, "shifts": _lean_shifts(choices), "at_shift_end": choices.pick("pause", "finish")},
    }


def _lean_product(choices, names):
    product = {"route": _route(choices, names, alternatives=0.25)}
    if choices.maybe(0.05):
        product["route_order"] = "random"
    return product


# Plants with vehicles.

PLACES = "wxyz"


def _hauling_plant(choices):
    fleet = {
        "size": choices.whole(1, 4),
        "home": choices.pick(None, *PLACES[:2]),
        "policy": choices.pick("fifo", "nearest"),
        "shifts": choices.pick([], "days"),
    }
    paths = []
    for start, end in zip(PLACES, PLACES[1:] + PLACES[0], strict=True):
        paths.append({"from": start, "to": end, "time": choices.whole(5, 30), "one_way": choices.maybe(0.3)})
    return {
        "shifts": WEEKLY_SHIFTS,
        "stations": {"out": _trip(choices), "back": _trip(choices)},
        "crews": {"agvs": fleet},
        "paths": paths,
        "products": {"a": {"route": ["out"], "share": choices.whole(1, 3)}, "b": {"route": ["back"], "share": 1}},
        "demand": {},
    }


def _trip(choices):
    start = choices.pick(*PLACES)
    end = choices.pick(*PLACES.replace(start, ""))
    station = {
        "time": choices.whole(0, 2),
        "machines": choices.whole(1, 4),
        "crew": "agvs",
        "trip": {"from": start, "to": end},
    }
    if choices.maybe(0.33):
        station["batch"] = {"size": 2, "min": 1}
    return station
