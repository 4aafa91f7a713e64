"""The kernel against an independent SimPy model, order for order."""

import math
import random
from collections import Counter
from typing import NamedTuple

import pytest
from helpers import Figures, book, events_of
from hypothesis import assume, given
from plants import built_by
from simpy_reference import Order, Shop

pytestmark = pytest.mark.kernel

RULES = ("fifo", "spt", "lpt")
SHIFT = {"from": "00:20", "to": "03:00", "breaks": [{"at": "00:50", "for": 10}, {"at": "01:30", "for": 25}]}
HORIZON = 100_000  # minutes, far more than any of these order books takes


class Case(NamedTuple):
    study: dict
    orders: list[Order]


class CaseBuilder:
    """A job shop that cannot deadlock, with the features that the reference has."""

    def __init__(self, choices):
        self.choices = choices
        self.names = [f"s{index}" for index in range(choices.whole(1, 5))]
        self.fractions = random.Random(0)
        self.team = {"size": choices.whole(1, 3), "policy": choices.pick(*RULES)}
        if choices.maybe(0.3):
            self.team |= self.shifts()
        self.stations = {name: self.station() for name in self.names}
        self.inspection = None
        if choices.maybe(0.4):
            self.add_rework()
        self.products = {name: {"route": self.route(self.names)} for name in "ab"}
        self.ordered_products = ["a", "b"]
        if len(self.names) > 1 and choices.maybe(0.4):
            self.add_assembly()

    def case(self):
        study = {
            "shifts": {"short": SHIFT},
            "stations": self.stations,
            "crews": {"team": self.team},
            "products": self.products,
        }
        orders = []
        arrival = 0
        for number in range(self.choices.mostly(40)):
            arrival += self.time(0, 5)
            orders.append(Order(number, self.choices.pick(*self.ordered_products), arrival))
        return Case(study, orders)

    def time(self, low, high):
        """Steps of 1/256 minute are exact both as floats and on the kernel's clock, so both see the same ties."""
        return self.choices.whole(low, high) + self.fractions.randint(1, 255) / 256

    def shifts(self):
        return {"shifts": "short", "at_shift_end": self.choices.pick("pause", "finish")}

    def station(self):
        choices = self.choices
        station = {"time": self.time(0, 2), "machines": choices.whole(1, 2)}
        if choices.maybe(0.75):
            station["buffer"] = choices.pick(2, 1, 0)
        if choices.maybe(0.5):
            station["crew"] = "team"
        else:
            station["dispatch"] = choices.pick(*RULES)
            if choices.maybe(0.3):
                station |= self.shifts()
        # The reference ties a worker to its job between shifts, which is only right while the machine is up.
        may_fail = "crew" not in station or "shifts" not in self.team
        if may_fail and choices.maybe(0.5):
            station["failures"] = {"between": self.time(5, 30), "repair": self.time(0, 6)}
        if choices.maybe(0.3):
            by_pair = {"a": {"b": self.time(0, 2)}, "b": {"a": self.time(0, 2)}}
            station["setup"] = choices.pick(self.time(0, 2), by_pair)
        if choices.maybe(0.3):
            size = choices.whole(2, 3)
            station["batch"] = {
                "size": size,
                "min": choices.whole(1, size),
                "wait": self.time(1, 8),
                "mix": choices.pick(True, False),
            }
        return station

    def route(self, names):
        visited = self.choices.some(0.8, names) or names[:1]
        return [{"station": name, "time": self.time(0, 2)} for name in visited]

    def add_rework(self):
        self.inspection = self.choices.pick(*self.names)
        target = self.choices.pick(*self.names)
        self.stations[self.inspection]["rework"] = {"share": 0.3, "to": target}
        self.stations[target].pop("buffer", None)

    def add_assembly(self):
        first_step = self.choices.whole(1, len(self.names) - 1)
        parts = {}
        for part in ["leg", "top"][: self.choices.whole(1, 2)]:
            self.products[part] = {"route": self.route(self.names[:first_step])}
            parts[part] = self.choices.whole(1, 2)
            if self.inspection in self.names[:first_step]:
                parts[part] = 1  # events do not say which of two equal parts was rejected
        self.products["table"] = {"route": self.route(self.names[first_step:]), "parts": parts}
        self.ordered_products.append("table")


def rejections(study, events):
    """Rework is random, so the reference is told how often the kernel sent each job back."""
    inspections = Counter()
    for event in events:
        if event.kind == "finish" and "rework" in study["stations"][event.station]:
            inspections[event.order, event.product] += 1
    return {job: count - 1 for job, count in inspections.items()}


@given(built_by(lambda choices: CaseBuilder(choices).case()))
def test_each_order_is_delivered_at_the_same_time_and_machines_spend_their_time_alike(case):
    rows = [f"{order.number},{order.product},{order.arrival}" for order in case.orders]
    study = case.study | {"demand": {"orders": book(*rows)}}
    events = events_of(study, "finish", "deliver")
    shop = Shop(case.study, case.orders, rejections(study, events))
    shop.run(HORIZON)
    backwards = Shop(case.study, case.orders, rejections(study, events), backwards=True)
    backwards.run(HORIZON)
    assume(shop.delivered_at == backwards.delivered_at and shop.minutes == backwards.minutes)

    assert len(shop.delivered_at) == len(case.orders)
    assert {event.order: event.time for event in events if event.kind == "deliver"} == shop.delivered_at

    found = Figures(study)
    delivery_times = sorted(shop.delivered_at[order.number] - order.arrival for order in case.orders)
    makespan = max(shop.delivered_at.values())
    found.are(delivery_time=sum(delivery_times) / len(delivery_times), makespan=makespan)
    p95 = delivery_times[math.ceil(0.95 * len(delivery_times)) - 1]
    assert found["delivery_time_p95"] == pytest.approx(p95, rel=0.01)
    for name, station in study["stations"].items():
        for state in ("busy", "setup", "down", "blocked"):
            share = shop.minutes[name, state] / makespan / station["machines"]
            assert found[f"stations.{name}.{state}"] == pytest.approx(share, abs=1e-7), (name, state)
