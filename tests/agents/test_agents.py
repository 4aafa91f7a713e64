"""Mesa agents, SimPy processes, vehicles, networks and users' own models."""

import gc
import textwrap

import mesa
import numpy as np
import pytest
import yaml
from helpers import LOCAL, Figures, book, exponential, line, write
from hypothesis import assume, example, given
from hypothesis import strategies as st
from plants import random_plant

import floorsweep
from floorsweep import InputError, SimulationError
from floorsweep.agents import AddOrder, Help, Leave, Stop, Take
from floorsweep.agents.networks import cupy_if_present, save
from floorsweep.core.model.policies import Network
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import RunConditions


def code(text):
    return write("agents.py", "from floorsweep.agents import *\n" + textwrap.dedent(text))


def crewed(policy, **more):
    study = line((1, 0.8, 1.2, 1), 2, crews={"team": {"size": 2, "policy": policy}}, **more)
    for station in study["stations"].values():
        station |= {"crew": "team", "failures": {"between": exponential(60), "repair": 4}}
    return study


def by_hand(text, *orders, header="order,product,arrival", **more):
    study = yaml.safe_load(text) | more
    return study | {"demand": {"orders": book(*orders, header=header)}}


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("rule", "key"), [("fifo", "-task.waited"), ("spt", "task.time"), ("edd", "task.due"), ("winq", "task.winq")]
)
@given(seed=st.integers(0, 10**9))
@example(seed=487676)  # endless supply books a machine that has no buffer
def test_an_agent_coding_a_rule_is_bit_identical_to_it(rule, key, seed):
    code(f"class Picker(Worker):\n    def choose(self, tasks):\n        return min(tasks, key=lambda task: {key})")
    assume(seed % 4 == 0)
    plant = random_plant(seed)
    for station in plant["stations"].values():
        station.pop("batch", None)  # an agent picks a batch's first job only
    try:
        by_rule = Figures(plant, 2, **{"crews.*.policy": rule})
    except InputError:
        assume(False)
    Figures(plant, 2, **{"crews.*.policy": {"agent": "agents.py:Picker"}}).same_as(by_rule)


def test_agents_step_collect_data_and_report_and_their_parameters_vary():
    code("""
        import mesa
        class Counter(Worker):
            weight = 1
            steps = 0
            def step(self):
                self.steps += self.weight
        class Shop(FloorModel):
            def setup(self):
                self.data = mesa.DataCollector({"wip": lambda model: model.state.wip}, {"steps": "steps"})
            def step(self):
                self.agents.shuffle_do("step")
                self.data.collect(self)
            def finish(self):
                self.report("steps", self.agents.agg("steps", sum) / len(self.data.get_model_vars_dataframe()))
    """)
    study = crewed(
        {"agent": "agents.py:Counter", "rule": "spt"},
        mesa={"python": "agents.py:Shop", "step": 50},
        vary={"crews.team.policy.params.weight": [1, 3]},
    )
    assert floorsweep.sweep(study, {"run.replications": 2}, **LOCAL).designs["steps"].tolist() == [2, 6]


def test_models_do_not_leak():
    Figures(crewed({"agent": "EasyFirst"}), 20)
    gc.collect()
    assert sum(isinstance(thing, mesa.Model) for thing in gc.get_objects()) <= 2


def test_an_agent_that_waits_is_asked_again_at_its_next_step():
    code("class Late(Worker):\n    def choose(self, tasks):\n        return tasks[0] if self.now >= 7 else None")
    text = "{stations: {m: {time: 1, dispatch: {agent: 'agents.py:Late'}}}, mesa: {step: 4}}"
    Figures(by_hand(text, "1,part,0")).are(makespan=9)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / 0", ["ZeroDivisionError", "agents.py, line 4"]),
        ("return 'first'", ["'first'", "neither"]),
        ("self.state.table('jobs')['time'][0] = 0", ["read-only"]),
    ],
)
def test_a_faulty_agent_is_named_with_the_time_and_a_replay_command(body, words):
    code(f"class Bad(Worker):\n    def choose(self, tasks):\n        {body}")
    with pytest.raises(SimulationError) as error:
        floorsweep.simulate(crewed({"agent": "agents.py:Bad"}), out="out", **LOCAL)
    assert [
        word for word in [*words, "minute 0", "'team.1' (Bad)", "floorsweep trace out"] if word not in str(error.value)
    ] == []
    assert words[0] in floorsweep.trace("out", 0, 0).failure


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
@given(st.integers(0, 10**9), st.sampled_from(["Teammate", "Responder", "Planner"]))
def test_ready_agents_keep_any_plant_consistent(seed, agent):
    params = {
        "Teammate": {"long_job": 1},
        "Responder": {"on_failure": ("help", "leave", "fetch_help")[seed % 3], "on_rush": "leave"},
        "Planner": {"futures": 1, "horizon": 5, "options": 2},
    }
    plant = random_plant(seed)
    plant["run"] |= {"length": 20 if agent == "Planner" else 200, "drain": 10}
    try:
        failure = Figures(plant, **{"crews.team.policy": {"agent": agent, "params": params[agent]}}).failure
    except InputError:
        assume(False)
    assert failure is None or failure.status == "deadlock"


def test_a_process_waits_on_events_adds_orders_stops_machines_and_reports():
    code("""
        def supplier(env, plant, orders):
            for _ in range(orders):
                plant.add_order(due=env.now + 5)
                events = yield plant.wait("deliver")
                assert events[0].time == env.now == plant.now
                yield env.timeout(1)
            plant.report("last", env.now)
        def energy_cap(env, plant):
            yield env.timeout(6)
            plant.stop("m")
            yield env.timeout(10)
            plant.start("m")
    """)
    processes = {
        "supplier": {"python": "agents.py:supplier", "params": {"orders": 3}},
        "cap": {"python": "agents.py:energy_cap"},
    }
    study = {
        "stations": {"m": {"time": 4}},
        "demand": {"external": True},
        "processes": processes,
        "run": {"length": 50, "warmup": 0, "replications": 2},
    }
    means = floorsweep.simulate(study, **LOCAL).metrics["mean"]
    assert means[["last", "stations.m.off", "on_time", "throughput"]].tolist() == pytest.approx([25, 0.2, 2 / 3, 3.6])


def test_an_event_storm_comes_as_one_batch_above_a_threshold():
    outages = [{"at": 10, "for": 1}, {"at": 12, "for": 1}, {"at": 30, "for": 1}]
    model = floorsweep.start(
        {
            "stations": {"a": {"time": 1, "machines": 50, "outages": outages}, "b": {"time": 0, "outages": outages}},
            "run": {"length": 60, "warmup": 0},
        }
    )
    instants, merged = [], []
    model.subscribe(model, instants.append, ["fail", "repair", "finish"], "a", priority=2)
    model.subscribe(model, merged.append, "fail", merge=5)
    model.run_to()
    assert [len(batch) for batch in instants] == [50, 50, 50] and [len(batch) for batch in merged] == [102, 51]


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


@pytest.mark.parametrize("processes", [{}, {"p": {"python": "agents.py:orders"}}])
def test_rollback_restores_the_floor_and_the_agents(processes):
    code("""
        class Moody(Worker):
            def setup(self):
                self.picked = []
            def choose(self, tasks):
                self.picked.append(self.random.choice(tasks).order)
                return next(task for task in tasks if task.order == self.picked[-1])
        def orders(env, plant):
            while True:
                yield env.timeout(plant.rng.exponential(20))
                plant.add_order()
    """)
    model = floorsweep.start(crewed({"agent": "agents.py:Moody"}, processes=processes))
    model.run_to(200)
    snapshot, endings = model.snapshot(), []
    for _ in range(2):
        model.run_to()
        endings.append((model.simulation.results().tolist(), [worker.picked.copy() for worker in model.workers]))
        model = model.rollback(snapshot)
        assert model.now == 200
    assert endings[0] == endings[1]


def stepping(body):
    """A plant whose model steps every 10 minutes. It has the methods in `body`, and notes the minute of each step."""
    start = """
        import mesa
        class Base(FloorModel):
            def setup(self):
                self.seen = []
            def step(self):
                self.seen.append(self.now)
        class Shop(Base):
            pass
    """
    code(textwrap.dedent(start) + textwrap.indent(textwrap.dedent(body), "    "))
    return floorsweep.start(line(mesa={"python": "agents.py:Shop", "step": 10}))


def test_no_step_is_lost_in_an_imagined_future_or_after_one_or_after_a_rollback():
    model = stepping("")
    model.run_to(25)
    snapshot = model.snapshot()
    with model.imagine() as run:
        run(30)
        assert model.seen == [10, 20, 30, 40, 50]
    for _ in range(2):
        gc.collect()  # Mesa holds its events' callbacks weakly
        model.run_to(65)
        assert model.seen == [10, 20, 30, 40, 50, 60] and model.steps == 6
        model = model.rollback(snapshot)
        assert model.seen == [10, 20] and model.steps == 2


def test_a_step_may_itself_look_ahead_and_take_a_snapshot():
    model = stepping("""
        snapshots = []
        def step(self):
            super().step()
            if self.now == 20:
                with self.imagine() as run:
                    run(25)
                    imagined = self.seen.copy()
                self.imagined = imagined
            if self.now == 50:
                self.snapshots.append(self.snapshot())
    """)
    for _ in range(2):
        model.run_to(75)
        assert model.imagined == [10, 20, 30, 40]
        assert model.seen == [10, 20, 30, 40, 50, 60, 70] and model.steps == 7
        model = model.rollback(model.snapshots[0])


@pytest.mark.skipif(not hasattr(mesa.Model, "schedule_event"), reason="Mesa has planned events from 3.5 on")
def test_events_planned_with_mesa_are_part_of_a_snapshot():
    model = stepping("""
        def setup(self):
            super().setup()
            self.rung = []
            self.single = self.schedule_event(self.ring, at=4)
            self.schedule_recurring(self.ring_and_look, mesa.time.Schedule(interval=3, count=2))
        def ring(self):
            self.rung.append(self.time)
        def ring_and_look(self):
            self.ring()
            self.snapshot().restore()
    """)
    model.run_to(25)
    with model.imagine() as run:
        model.single.cancel()
        model.schedule_event(model.ring, at=9)
        run(50)
        assert model.rung == [3, 6]
    model.run_to(125)
    assert model.rung == [3, 4, 6]


def test_agents_come_back_in_their_old_order():
    model = floorsweep.start(crewed({"agent": "EasyFirst"}))
    before = [(agent, agent.unique_id) for agent in model.agents]
    with model.imagine():
        model.workers[0].remove()
        mesa.Agent(model)
    assert [(agent, agent.unique_id) for agent in model.agents] == before


def test_looking_ahead_draws_afresh_given_the_time_spent_and_leaves_no_mark():
    study = {
        "stations": {"m": {"time": {"dist": "uniform", "min": 0, "max": 100}}},
        "demand": {"orders": book("1,part,0")},
    }
    model = next(
        model for model in (floorsweep.start(study, n) for n in range(20)) if model.run_to(60) or not model.is_over
    )
    before, ends = model.simulation.block.memory.copy(), []
    for future in range(400):
        with model.imagine(future) as run:
            run(100)
            ends.append(model.now)
    assert min(ends) >= 60 and np.mean(ends) == pytest.approx(80, abs=2) and len(set(ends)) == 400
    assert (model.simulation.block.memory != before).sum() <= 40  # its tables' addresses
    code(
        "class Idle(Planner):\n    def choose(self, tasks):\n        super().choose(tasks)\n"
        "        return self.choose_quickly(tasks)"
    )
    short = {"run.length": 30, "run.warmup": 0}
    Figures(crewed({"agent": "agents.py:Idle"}), **short).same_as(Figures(crewed("spt"), **short))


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


def test_a_network_that_codes_a_rule_gives_its_results():
    network = {"features": ["time"], "hidden": 1, "weights": [1, 0, 1]}
    Figures(crewed({"network": network}), 5).same_as(Figures(crewed("spt"), 5))


@pytest.mark.kernel
def test_networks_choose_the_same_in_lockstep_alone_and_from_a_file(tmp_path):
    study = crewed({"network": {}}, demand={"interarrival": exponential(1.5)})
    study["stations"]["s0"]["buffer"], study["run"] = None, {"length": 200, "warmup": 50, "drain": 0}
    study["stations"]["last"] = {"time": 1.9, "dispatch": {"network": {"features": ["age"], "hidden": 3}}}
    together = Figures(study, 150)
    laid = Evaluator(together.study).whole((), RunConditions(50))
    for replication in (0, 149):
        run = laid.fresh_run()
        run.begin(replication)
        run.advance()
        np.testing.assert_array_equal(
            run.simulation.results(), laid.fresh_run().replicate(0, 150)[0][replication][None]
        )
    save(Network(), tmp_path / "policy.json")
    Figures(study, 150, **{"crews.team.policy": {"network": "policy.json"}}).same_as(together)


def test_a_gpu_chooses_the_same_or_its_absence_is_a_clear_error():
    on_gpu = crewed({"network": {"device": "gpu"}})
    if cupy_if_present():
        Figures(on_gpu, 20).same_as(Figures(crewed({"network": {}}), 20))
    else:
        with pytest.raises(InputError, match="device: gpu"):
            floorsweep.simulate(on_gpu, **LOCAL)


def test_a_users_function_and_mesa_model_are_searched_like_a_plant():
    write("shape.py", "def loss(x):\n    return (x - 3) ** 2")
    code("""
        import random, mesa
        from shape import loss
        def run(params, seed):
            return {"loss": loss(params["x"]) + random.Random(seed + params["x"]).random()}
        class Walk(mesa.Model):
            def __init__(self, x=0, rng=None):
                super().__init__(rng=rng)
                self.x, self.total = x, 0
                self.datacollector = mesa.DataCollector({"loss": "total"})
            def step(self):
                self.total += loss(self.x) + self.random.random()
    """)
    for name in ("run", "Walk"):
        study = {
            "model": {"python": f"agents.py:{name}", "params": {"x": 0}, "steps": 3},
            "vary": {"model.params.x": {"min": 0, "max": 9}},
        }
        assert floorsweep.optimize(
            study | {"goal": {"minimize": "loss"}, "budget": {"replications": 300}}, **LOCAL
        ).best == {"model.params.x": 3}


def test_the_smart_factory_shows_the_trap_and_the_fix():
    easy, fifo, fixed = (
        floorsweep.simulate(
            "smart-factory", {"crews.team.policy.params.patience": p, "run.replications": 30}, **LOCAL
        ).metrics["mean"]
        for p in (10000, 0, 90)
    )
    assert easy["delivery_time"] < fixed["delivery_time"] < fifo["delivery_time"]
    assert easy["products.complex.on_time"] < 0.9 < fixed["products.complex.on_time"]
