"""What is left of a round's budget."""

import pytest
from helpers import LOCAL
from study_helpers import noisy_model

from floorsweep.sweep.execution.context import Options, RunContext
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.search.budget import Budget
from floorsweep.sweep.study.study import BASE, Study


@pytest.fixture
def cache():
    with RunContext.scratch(Study(noisy_model("{'z': noise}")), Options(**LOCAL)) as context:
        yield ReplicationCache(context)


def test_a_phase_gets_its_share_less_what_is_spent_and_leaves_some_to_confirm(cache):
    budget = Budget(cache, replications=100, seconds=None)
    cache.ensure([BASE], 20)
    assert [budget.left(share) for share in (0.1, 0.5, 0.95, 1)] == [0, 30, 68, 80]
    assert budget.share_after(0.5, until=0.8) == pytest.approx(0.5)
    assert budget.affords([BASE], 50, stream=0, until=0.5)
    assert not budget.affords([BASE], 50, stream=1, until=0.5)


def test_asking_what_is_left_of_a_time_budget_does_not_change_the_executor(cache):
    executor = cache.context.executor
    before = dict(vars(executor))
    assert Budget(cache, replications=None, seconds=3600).left() > 0
    assert vars(executor) == before
