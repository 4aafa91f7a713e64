"""What agents can read of the floor."""

from math import inf

from agent_studies import by_hand

import floorsweep

SHOP = """
stations: {cut: {time: 10, crew: team}, pack: {time: 4, machines: 2}}
crews: {team: {members: {ann: {speed: 2}, bob: {}}, policy: {agent: Worker}}}
"""


def test_the_state_in_the_middle_of_a_job():
    study = by_hand(SHOP, "a,part,0,30,0", "b,part,1,40,3", "c,part,2,,0", header="order,product,arrival,due,priority")
    study["demand"]["wip_limit"] = 2
    model = floorsweep.start(study)
    model.run_to(3)
    state = model.state
    assert (state.now, state.wip, state.open_parts, state.part_minutes) == (3, 2, 3, 6)
    assert [(job.order, job.due) for job in state.backlog] == [(2, inf)]

    cut = state.stations["cut"]
    assert (cut.name, cut.queue, cut.work, cut.free_machines) == ("cut", 1, 10, 0)
    assert [job._asdict() for job in cut.jobs] == [
        {"order": 1, "product": "part", "station": "cut", "time": 10, "waited": 2, "due": 40, "priority": 3}
    ]
    (saw,) = cut.machines
    assert (saw.state, saw.phase, saw.job.order, saw.stopped) == ("busy", "process", 0, False)
    packers = state.stations["pack"].machines
    assert [(machine.number, machine.state, machine.phase, machine.job) for machine in packers] == [
        (1, "starved", None, None),
        (2, "starved", None, None),
    ]

    ann, bob = model.workers
    assert (ann.name, ann.is_free, ann.machine, ann.speed_at("cut")) == ("ann", False, saw, 2)
    assert (bob.name, bob.is_free, bob.machine, bob.speed_at("cut")) == ("bob", True, None, 1)
