"""Workers: skills, speeds, walking, loading, and jobs for two."""

import pytest
from helpers import at_once, figures_of

pytestmark = pytest.mark.kernel


def two_stations_two_minutes_apart(members):
    study = {
        "stations": {
            "a": {"time": 6, "crew": "c", "position": [0, 0]},
            "b": {"time": 6, "crew": "c", "position": [30, 40]},
        },
        "crews": {"c": {"walking_speed": 35, "members": members}},
    }
    return figures_of(study, *at_once(1))


def test_speed_shortens_work_but_not_walking():
    found = two_stations_two_minutes_apart({"ann": {"speed": 2}})
    found.are(makespan=8, crews__c__walking=0.25, stations__b__waiting=0.25)


def test_skills_say_where_a_worker_works_and_how_fast():
    found = two_stations_two_minutes_apart({"ann": {"skills": ["a"]}, "bo": {"skills": {"b": 3}}})
    found.are(makespan=8, crews__c__walking=0)


def test_one_worker_tends_several_machines():
    study = """
    stations: {m: {time: 8, machines: 3, crew: c, load: 1, unload: 1}}
    crews: {c: {size: 1}}
    run: {length: 1000, warmup: 100}
    """
    figures_of(study).are(throughput=18, crews__c__working=0.6)


def test_a_job_for_two_waits_for_the_second_worker():
    study = """
    stations: {a: {time: 5, crew: c}, b: {time: 2, crew: c, workers: 2}}
    crews: {c: {size: 2}}
    products: {x: {route: [a]}, y: {route: [b]}}
    """
    figures_of(study, "1,x,0", "2,y,1", "3,x,2").are(products__y__delivery_time=6, makespan=12)
