"""Going back in time, and imagining futures."""

import gc
import textwrap

import mesa
import numpy as np
import pytest
from agent_studies import code, crewed
from helpers import Figures, book, line

import floorsweep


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


def test_a_trace_shows_nothing_of_imagined_futures_in_which_timers_ring():
    policy = {"agent": "Planner", "params": {"horizon": 3, "futures": 1}}
    study = crewed(policy, mesa={"step": 1}, run={"length": 10, "warmup": 0})
    trace = floorsweep.trace(study, out="trace")
    assert trace.failure is None
    assert trace.events["minute"].is_monotonic_increasing
