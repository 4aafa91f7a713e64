"""Vehicles on a path network."""

import pytest
from agent_studies import by_hand, code
from helpers import Figures

from floorsweep.sweep.study.study import Study

ROADS = """
stations: {haul: {time: 1, machines: 9, crew: agvs, trip: {from: a, to: c}}}
crews: {agvs: {size: 2}}
paths: [{from: a, to: b, time: 2}, {from: b, to: c, time: 2}, {from: b, to: d, time: 2}, {from: d, to: c, time: 1}]
"""


def test_vehicles_reroute_round_closures_and_congestion():
    Figures(by_hand(ROADS, "1,part,0")).are(makespan=5, crews__agvs__working=0.5)
    Figures(by_hand(ROADS, "1,part,0"), **{"paths.1.closures": {"at": 1, "for": 60}}).are(makespan=6)
    jam = {"paths.1.congestion": 2}
    Figures(by_hand(ROADS, "1,part,0", "2,part,0"), **jam).are(makespan=6)
    Figures(by_hand(ROADS, "1,part,0", "2,part,0"), **jam, **{"crews.agvs.routing": "fixed"}).are(makespan=9)
    lone = {"crews.agvs.size": 1}
    Figures(by_hand(ROADS, "1,part,0", "2,part,20"), **lone).are(makespan=29)
    Figures(by_hand(ROADS, "1,part,0", "2,part,20"), **lone, **{"crews.agvs.home": "a"}).are(makespan=25)


@pytest.mark.parametrize("routing", ["fixed", "live"])
def test_remembered_routes_are_those_that_a_search_finds(routing):
    code(
        "class Searching(Vehicle):\n    def link_cost(self, start, end):\n        return super().link_cost(start, end)"
    )
    study = Study("distribution-centre", {"crews.agvs.routing": routing}).subject
    searching = {"crews.agvs.policy": {"agent": "agents.py:Searching", "rule": "fifo"}}
    Figures(study, **searching).same_as(Figures(study))
