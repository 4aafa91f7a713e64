"""Stations whose jobs a vehicle carries: one-way paths, and loads that find no place."""

import pytest
import yaml
from helpers import Figures, at_once, figures_of

from floorsweep import InputError

pytestmark = pytest.mark.kernel


def link(start, end, time, **more):
    return {"from": start, "to": end, "time": time, **more}


def carried(start, end, paths, jobs=1):
    """One vehicle carries the jobs one by one, and drives back empty in between. Handling takes a minute."""
    study = {
        "stations": {"move": {"time": 1, "crew": "agvs", "trip": {"from": start, "to": end}}},
        "crews": {"agvs": {"size": 1}},
        "paths": paths,
    }
    return figures_of(study, *at_once(jobs))


def triangle(**short_link):
    """From a to b it is 4 minutes straight, and 30 by way of c."""
    return [link("a", "b", 4, **short_link), link("b", "c", 10), link("c", "a", 20)]


@pytest.mark.parametrize(
    ("one_way", "start", "end", "driving"),
    [(False, "a", "b", 4), (False, "b", "a", 4), (True, "a", "b", 4), (True, "b", "a", 30)],
)
def test_a_load_goes_round_rather_than_against_a_one_way_link(one_way, start, end, driving):
    carried(start, end, triangle(one_way=one_way)).are(makespan=driving + 1)


@pytest.mark.parametrize(("one_way", "way_back"), [(False, 4), (True, 30)])
def test_an_empty_vehicle_heeds_one_way_links_too(one_way, way_back):
    carried("a", "b", triangle(one_way=one_way), jobs=2).are(makespan=5 + way_back + 5)


def test_two_one_way_links_give_each_direction_its_own_time():
    paths = [link("a", "b", 4, one_way=True), link("b", "a", 9, one_way=True)]
    carried("a", "b", paths, jobs=2).are(makespan=5 + 9 + 5)


def test_a_vehicle_waits_for_a_closed_link_if_the_way_round_is_one_way_against_it():
    closed = link("a", "b", 4, closures={"at": 0, "for": 100})
    carried("a", "b", [closed, link("b", "c", 9, one_way=True), link("c", "a", 20)]).are(makespan=105)
    carried("a", "b", [closed, link("b", "c", 9), link("c", "a", 20)]).are(makespan=30)


def test_a_one_way_link_with_no_way_back_is_refused():
    with pytest.raises(InputError, match="no path leads from 'b' to 'a'"):
        carried("a", "b", [link("a", "b", 4, one_way=True)])


BLOCKED_FLEET = """
stations:
  move: {time: 1, machines: 6, crew: agvs, trip: {from: a, to: b}}
  weld: {time: 1, buffer: 0, outages: [{at: 0, for: 100}]}
crews: {agvs: {size: 1, home: a}}
paths: [{from: a, to: b, time: 4}]
"""


def test_a_vehicle_that_cannot_unload_keeps_its_load():
    figures_of(BLOCKED_FLEET, *at_once(2)).are(makespan=110, crews__agvs__working=109 / 110)


def test_it_goes_home_once_the_load_is_off():
    figures_of(BLOCKED_FLEET, "1,part,0", "2,part,200").are(makespan=206)


def test_vehicles_that_all_hold_loads_are_a_deadlock():
    study = yaml.safe_load(BLOCKED_FLEET)
    study["stations"]["weld"] = {"time": 20, "buffer": 0}
    study["stations"]["back"] = {"time": 1, "buffer": 0, "crew": "agvs", "trip": {"from": "b", "to": "a"}}
    for demand in ({}, {"interarrival": 5}):
        failure = Figures(study | {"demand": demand, "run": {"length": 500}}).failure
        assert failure.status == "deadlock"
        assert "add vehicles" in failure.message
    assert figures_of(study, *at_once(3)).failure.status == "deadlock"
