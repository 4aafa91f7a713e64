"""Agents that choose."""

import pytest
import yaml
from agent_studies import by_hand, code, crewed
from helpers import LOCAL, Figures, with_orders
from hypothesis import example, given, settings
from plants import accepted, plants

import floorsweep
from floorsweep import SimulationError
from floorsweep.core.engine.tasks import FEATURE_COLUMNS
from floorsweep.core.kernel.codes import Fact

SUPPLY_BOOKS_A_MACHINE_WITHOUT_A_BUFFER = """
stations: {feeder: {time: 1}, m: {time: 3, machines: 2, buffer: 0, crew: team}}
crews: {team: {size: 1}}
products: {fed: {route: [feeder, m]}, new: {route: [m]}}
demand: {wip_limit: 6, due: {after: 30}}
run: {length: 100, warmup: 0}
"""


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("rule", "key"), [("fifo", "-task.waited"), ("spt", "task.time"), ("edd", "task.due"), ("winq", "task.winq")]
)
@given(plant=plants())
@example(plant=yaml.safe_load(SUPPLY_BOOKS_A_MACHINE_WITHOUT_A_BUFFER))
@settings(max_examples=max(settings.default.max_examples // 4, 1))  # it runs four times
def test_an_agent_coding_a_rule_is_bit_identical_to_it(rule, key, plant):
    code(f"class Picker(Worker):\n    def choose(self, tasks):\n        return min(tasks, key=lambda task: {key})")
    for station in plant["stations"].values():
        station.pop("batch", None)  # an agent picks a batch's first job only
    by_rule = accepted(plant, 2, **{"crews.*.policy": rule})
    Figures(plant, 2, **{"crews.*.policy": {"agent": "agents.py:Picker"}}).same_as(by_rule)


def test_an_agent_that_waits_is_asked_again_at_its_next_step():
    code("class Late(Worker):\n    def choose(self, tasks):\n        return tasks[0] if self.now >= 7 else None")
    text = "{stations: {m: {time: 1, dispatch: {agent: 'agents.py:Late'}}}, mesa: {step: 4}}"
    Figures(by_hand(text, "1,part,0")).are(makespan=9)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / 0", ["ZeroDivisionError", "agents.py, line 4"]),
        ("return 'first'", ["'first'", "neither"]),
        ("self.state.stations['s0'].queue = 0", ["has no setter"]),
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


def ten_orders_at_once(agent):
    """Order n takes n + 1 minutes, and is due at minute 100 - n."""
    plant = {
        "stations": {"m": {"dispatch": {"agent": agent}}},
        "products": {f"p{n}": {"route": [{"station": "m", "time": n + 1}]} for n in range(10)},
    }
    return with_orders(plant, *(f"{n},p{n},0,{100 - n}" for n in range(10)), header="order,product,arrival,due")


def test_a_task_that_an_agent_keeps_has_the_values_of_its_own_decision_for_ever():
    code("""
class Keeper(Worker):
    def setup(self):
        self.kept = []

    def choose(self, tasks):
        self.kept.append(tasks[-1])
        return tasks[0]
""")
    model = floorsweep.start(ten_orders_at_once("agents.py:Keeper"))
    model.run_to()
    kept = model.workers[0].kept
    assert [task.waited for task in kept] == [0, 1, 3, 6, 10, 15, 21, 28, 36, 45]
    assert {(task.product, task.time, task.due, task.station) for task in kept} == {("p9", 10, 91, "m")}
    assert len(set(kept)) == 10


def test_a_task_that_is_first_read_in_an_imagined_future_has_the_values_of_the_present():
    code("""
class Dreamer(Worker):
    def choose(self, tasks):
        if self.now == 1:
            with self.model.imagine() as run:
                run(20, tasks[0])
                seen = (tasks[-1].waited, tasks[-1].queue)
            self.seen = seen
        return tasks[0]
""")
    model = floorsweep.start(ten_orders_at_once("agents.py:Dreamer"))
    model.run_to()
    assert model.workers[0].seen == (1, 9)


def test_the_kernel_measures_only_what_agents_have_read():
    code("class Picker(Worker):\n    def choose(self, tasks):\n        return min(tasks, key=lambda task: task.slack)")
    model = floorsweep.start(ten_orders_at_once("agents.py:Picker"))
    model.run_to(30)
    columns = 1 << Fact.STATION | 1 << FEATURE_COLUMNS["slack"]
    assert model.simulation.block["policies"]["shown"].tolist() == [columns]
