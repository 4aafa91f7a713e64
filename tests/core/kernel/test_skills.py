"""Crews in which workers have different skills, against a plain loop that looks at every worker and every job."""

import random
from typing import NamedTuple

import pytest
from helpers import events_of, with_orders
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.kernel


class Order(NamedTuple):
    number: int
    station: str
    arrival: float


def starts_by_looking_at_everything(skills, times, orders):
    """The worker who has been free longest, of those who can do anything, takes the job that has waited longest."""
    free = list(skills)
    waiting = []
    running = {}  # by station: the end, and the worker
    coming = list(orders)
    starts = {}
    while coming or running:
        ends = min(running, key=running.get, default=None)
        if coming and (ends is None or coming[0].arrival < running[ends][0]):
            now = coming[0].arrival
            waiting.append(coming.pop(0))
        else:
            now, worker = running.pop(ends)
            free.append(worker)
        for worker in free.copy():
            options = [order for order in waiting if order.station in skills[worker] and order.station not in running]
            if options:
                waiting.remove(options[0])
                free.remove(worker)
                running[options[0].station] = (now + times[options[0].station], worker)
                starts[str(options[0].number)] = worker
    return starts


@given(st.integers(0, 10**6), st.sampled_from([0.05, 0.2, 0.7]), st.sampled_from([0.1, 0.4, 2]))
def test_each_job_gets_the_worker_that_a_look_at_everything_finds(seed, density, gap):
    source = random.Random(seed)
    times = {f"s{number}": source.uniform(1, 5) for number in range(12)}
    groups = {f"g{number}": {name for name in times if source.random() < density} for number in range(6)}
    for name in times:
        source.choice(list(groups.values())).add(name)
    members = {group: {"size": source.randint(2, 3), "skills": sorted(own)} for group, own in groups.items() if own}
    arrivals = sorted(source.uniform(0, 100 * gap) for _ in range(100))
    orders = [Order(number, source.choice(list(times)), arrival) for number, arrival in enumerate(arrivals)]
    plant = {
        "stations": {name: {"time": time, "crew": "team"} for name, time in times.items()},
        "products": {name: {"route": [name]} for name in times},
        "crews": {"team": {"members": members}},
    }
    study = with_orders(plant, *(f"{number},{station},{arrival:.9f}" for number, station, arrival in orders))
    skills = {f"{group}.{n + 1}": groups[group] for group, member in members.items() for n in range(member["size"])}
    found = {str(event.order): event.worker for event in events_of(study, "start")}
    assert found == starts_by_looking_at_everything(skills, times, orders)
