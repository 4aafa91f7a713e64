"""A user's own model in place of a plant."""

from agent_studies import code
from helpers import LOCAL, write

import floorsweep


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
