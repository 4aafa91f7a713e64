"""A new kind of thing that jobs hold takes one class."""

import pytest

from floorsweep.core.capacity import workload
from floorsweep.core.capacity.bounds import capacity
from floorsweep.core.capacity.held_kinds import HELD_KINDS, HeldKind
from floorsweep.core.capacity.holdings import Holding
from floorsweep.sweep.study.study import Study


class HeldTools(HeldKind):
    """Two tools, of which a job holds one while it is on any machine."""

    def declared(self):
        return [Holding("tools", "clamps", 2)]

    def claims(self, product, sold):
        return [self] * len(self.factory.route(product))

    def uses(self, machines, option):
        return {self.holdings["clamps"].at(machines): machines.stay(option)}

    def at_bench(self):
        return self


def test_a_listed_kind_sets_the_bound_and_gets_a_row(monkeypatch):
    factory = Study({"stations": {"a": {"time": 4}, "b": {"time": 3}, "c": {"time": 3}}}).base_model
    assert capacity(factory).bound == pytest.approx(60 / 4)
    monkeypatch.setattr(workload, "HELD_KINDS", [*HELD_KINDS, HeldTools])
    found = capacity(factory)
    assert found.bound == pytest.approx(2 * 60 / 10)
    assert (found.bottleneck.kind, found.bottleneck.name) == ("tools", "clamps")
