"""The Mesa model of a replication."""

import gc

import mesa
from agent_studies import code, crewed
from helpers import LOCAL, Figures

import floorsweep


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
