"""Actions, and how they are committed."""

import pytest
from agent_studies import by_hand

import floorsweep
from floorsweep.agents import AddOrder, Help, Leave, Stop, Take


def test_proposals_commit_all_or_none_and_conflict_in_a_fixed_order():
    text = "{stations: {m: {time: 30, crew: c}}, crews: {c: {size: 3, policy: {agent: Worker}}}}"
    model = floorsweep.start(by_hand(text, "1,part,0"))
    model.run_to(5)
    busy, second, third = model.workers
    partly = model.propose(AddOrder(), Leave(second))
    low, high = (
        model.propose(Help(second, busy.machine)),
        model.propose(Leave(busy), Take(third, busy.machine), priority=1),
    )
    model.run_to(6)
    assert [partly.status, low.status, high.status] == ["rejected", "rejected", "committed"]
    assert model.state.open_parts == 1 and third.machine and busy.is_free
    with pytest.raises(KeyError, match="unknown station"):
        model.propose(Stop("nowhere"))
