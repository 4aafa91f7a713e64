"""Failures, maintenance and outages, on cases small enough to work out by hand."""

import pytest
from helpers import at_once, figures_of

pytestmark = pytest.mark.kernel


def test_overlapping_stops_count_once():
    study = """
    stations:
      m: {time: 10, failures: {between: 6, repair: 5}, outages: [{at: 8, for: 6}, {at: 13, for: 2}]}
    """
    figures_of(study, *at_once(1)).are(makespan=19, stations__m__down=9 / 19)


@pytest.mark.parametrize(("fate", "makespan", "scrapped"), [("resume", 22, 0), ("restart", 27, 0), ("scrap", 27, 1)])
def test_an_interrupted_job(fate, makespan, scrapped):
    station = {"time": 10, "failures": {"between": 15, "repair": 2, "job": fate}}
    station["scrap"] = 1e-12  # so that `scrapped` is a metric under every fate
    found = figures_of({"stations": {"m": station}}, *at_once(2))
    found.are(makespan=makespan, stations__m__scrapped=60 * scrapped / makespan, throughput=120 / makespan)


def test_maintenance_waits_for_the_job_and_keeps_its_timetable():
    found = figures_of("stations: {m: {time: 7, maintenance: {every: 10, for: 2}}}", *at_once(4))
    found.are(makespan=32, stations__m__down=4 / 32)


def test_maintenance_on_the_busy_clock_counts_from_the_last_service():
    found = figures_of("stations: {m: {time: 7, maintenance: {every: 10, for: 2, clock: busy}}}", *at_once(4))
    found.are(makespan=30)


def test_an_operator_who_also_repairs_does_not_wait_for_itself():
    study = """
    stations:
      m: {time: 10, crew: team, failures: {between: 6, repair: 3, crew: team}}
    crews: {team: {size: 1}}
    """
    figures_of(study, *at_once(1)).are(makespan=13, crews__team__working=1)
