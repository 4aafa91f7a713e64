"""The agents that come with floorsweep."""

import pytest
from agent_studies import by_hand
from helpers import LOCAL, Figures
from hypothesis import given
from hypothesis import strategies as st
from plants import accepted, plants

import floorsweep


@pytest.mark.parametrize(("reaction", "makespan"), [("stay", 34), ("leave", 24), ("help", 24)])
def test_reactions_to_a_failure(reaction, makespan):
    text = (
        "{stations: {a: {time: 12, crew: c, failures: {between: 10, repair: 12}}, b: {time: 10, crew: c}}, "
        "products: {x: {route: [a]}, y: {route: [b]}}}"
    )
    policy = {"agent": "Responder", "params": {"on_failure": reaction, "gain": 1}}
    found = Figures(by_hand(text, "1,x,0", "2,y,1", crews={"c": {"size": 1, "policy": policy}}))
    found.are(makespan=makespan + 4 * (reaction == "help"), products__x__delivery_time=18 if reaction == "help" else 24)


def test_a_rush_order_makes_a_worker_drop_a_job():
    text = (
        "{stations: {m: {time: 10, machines: 2, crew: c}}, products: {x: , rush: }, crews: {c: {size: 1, "
        "policy: {agent: Responder, params: {on_rush: leave}}}}}"
    )
    Figures(by_hand(text, "1,x,0,0", "2,rush,3,5", header="order,product,arrival,priority")).are(
        products__rush__delivery_time=10, makespan=20
    )


def test_help_and_handing_over():
    text = "stations: {m: {time: 30, crew: c}}"
    Figures(by_hand(text, "1,part,0", crews={"c": {"size": 2, "policy": {"agent": "Teammate"}}})).are(
        makespan=20, crews__c__working=1
    )
    members = {"slow": {}, "fast": {"speed": 3}}
    Figures(by_hand(text, "1,part,0", crews={"c": {"members": members, "policy": {"agent": "Teammate"}}})).are(
        makespan=10, crews__c__working=0.5
    )


@pytest.mark.kernel
@given(
    plants(),
    st.sampled_from(["Teammate", "Responder", "Planner"]),
    st.sampled_from(["help", "leave", "fetch_help"]),
)
def test_ready_agents_keep_any_plant_consistent(plant, agent, on_failure):
    params = {
        "Teammate": {"long_job": 1},
        "Responder": {"on_failure": on_failure, "on_rush": "leave"},
        "Planner": {"futures": 1, "horizon": 5, "options": 2},
    }
    plant["run"] |= {"length": 20 if agent == "Planner" else 200, "drain": 10}
    failure = accepted(plant, **{"crews.team.policy": {"agent": agent, "params": params[agent]}}).failure
    assert failure is None or failure.status == "deadlock"


def test_the_smart_factory_shows_the_trap_and_the_fix():
    easy, fifo, fixed = (
        floorsweep.simulate(
            "smart-factory", {"crews.team.policy.params.patience": p, "run.replications": 30}, **LOCAL
        ).metrics["mean"]
        for p in (10000, 0, 90)
    )
    assert easy["delivery_time"] < fixed["delivery_time"] < fifo["delivery_time"]
    assert easy["products.complex.on_time"] < 0.9 < fixed["products.complex.on_time"]
