"""What a study is after: its goals, and its limits on metrics."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from floorsweep.core.analysis.metrics import ORDER_TIMES, Metrics, kind
from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, at, shown, unknown
from floorsweep.core.fields import Number, Spec, written_as
from floorsweep.core.times import minutes
from floorsweep.sweep.study.space import Design, Designs, Space, Variable, label

Verdict = Literal["meets", "misses", "too close to call"]
Weights = dict[str, Number | dict[str, Number]]


def _terms(value: Any) -> Any:
    return {value: 1} if isinstance(value, str) else value


class GoalSpec(Spec):
    minimize: Annotated[Weights, written_as(str | Weights, _terms)] | None = None
    """A metric, or a weight for each of several metrics and variables. A list variable may have a cost per value."""
    maximize: Annotated[Weights, written_as(str | Weights, _terms)] | None = None


def _goal(value: Any) -> Any:
    if isinstance(value, str):
        raise InputError(f"say which way: {{minimize: {value}}} or {{maximize: {value}}}.")
    if isinstance(value, dict) and all(isinstance(weight, int | float) for weight in value.values()):
        return {"maximize": value}
    return value


GoalField = Annotated[GoalSpec, written_as(GoalSpec | dict[str, float], _goal)]


def _bound(value: Any) -> Any:
    if isinstance(value, str) and not value.strip().endswith("%"):
        return minutes(value)
    return value


Bound = Annotated[Number, written_as(float | str, _bound)]


class Constraint(Spec):
    sum: list[str] | str | None = None
    """Variables whose total is limited."""
    metric: str | None = None
    min: Bound | None = None
    max: Bound | None = None
    equals: Bound | None = None

    def limits(self) -> tuple[float, float]:
        """The least and the most that is allowed. An open end is infinite."""
        if (self.sum is None) == (self.metric is None):
            raise InputError("give either `sum` or `metric`.")
        has_range = self.min is not None or self.max is not None
        if self.equals is not None:
            if self.metric or has_range:
                raise InputError("`equals` goes alone, and only with `sum`. Use `min` and `max`.", "equals")
            return self.equals, self.equals
        if not has_range:
            raise InputError("it limits nothing. Add `min` or `max`.")
        low = -np.inf if self.min is None else self.min
        high = np.inf if self.max is None else self.max
        if low > high:
            raise InputError(f"min {low:g} is above max {high:g}. Swap them.")
        return low, high


@dataclass(frozen=True)
class Goal:
    """A weighted sum of metrics and of the costs of variables."""

    sign: int  # 1 to minimize, -1 to maximize
    metrics: dict[str, float]
    costs: dict[int, Floats]  # by variable and position; the last is the base design's
    name: str

    @property
    def is_known(self) -> bool:
        """Whether it is only a sum of the user's own costs, which takes no simulation to know."""
        return not self.metrics

    def known_gap(self, design: Design, other: Design) -> float:
        """By how much the design's costs make it worse than the other. What is only rounding counts as nothing."""
        own = self._cost(design)
        others = self._cost(other)
        if math.isclose(own, others, rel_tol=1e-12):
            return 0.0
        return self.sign * (own - others)

    def _cost(self, design: Design) -> float:
        if not design:  # the study as written
            return sum(float(costs[-1]) for costs in self.costs.values())
        return sum(float(costs[design[index]]) for index, costs in self.costs.items())


@dataclass(frozen=True)
class Limit:
    """One side of a constraint on one metric."""

    metric: str
    sign: int  # 1 for a max, -1 for a min
    bound: float

    def __str__(self) -> str:
        relation = "<=" if self.sign > 0 else ">="
        return f"{self.metric} {relation} {self.bound:g}"

    @property
    def scale(self) -> float:
        """What an excess is divided by, so that those of different limits can be compared."""
        return abs(self.bound) or 1.0


def verdict(excess: float, half_width: float) -> Verdict:
    """`excess` is how far the mean lies on the wrong side of a limit."""
    if excess + half_width <= 1e-12:
        return "meets"
    has_no_interval = np.isnan(half_width) and not np.isnan(excess)
    if excess <= half_width or has_no_interval:
        return "too close to call"
    return "misses"


@dataclass(frozen=True)
class Objectives:
    """A study's goals and limits, by which its designs are scored."""

    goals: list[Goal]
    limits: list[Limit]

    @cached_property
    def metrics(self) -> list[str]:
        names = [name for goal in self.goals for name in goal.metrics] + [limit.metric for limit in self.limits]
        return list(dict.fromkeys(names))

    @cached_property
    def needs_finished_orders(self) -> bool:
        return any(kind(name) in ORDER_TIMES for name in self.metrics)

    @cached_property
    def needs_steady_state(self) -> bool:
        return self.needs_finished_orders or any(kind(name) in {"on_time", "wip", "queue"} for name in self.metrics)

    def prices(self, design: Design, other: Design) -> bool:
        """Whether a goal already weighs what the design saves in costs against what it does to the metrics."""
        return any(not goal.is_known and goal.known_gap(design, other) < 0 for goal in self.goals)

    def telling(self, means: Floats) -> tuple[str, Floats]:
        """From mean scores by design, the result whose causes are of interest, and its name: the first goal or, if that
        is only a sum of the user's own costs, the first metric that is limited."""
        if not self.goals[0].is_known or not self.limits:
            return self.goals[0].name, self.goals[0].sign * means[:, 0]
        limit = self.limits[0]
        return limit.metric, limit.bound + limit.sign * means[:, len(self.goals)]

    def scores(self, metrics: Metrics, designs: Designs, rows: Floats) -> Floats:
        """By design and replication: each goal as a loss, then each limit's excess. Lower is better in all."""
        by_metric = np.moveaxis(metrics.pseudo_values(rows, self.metrics), 2, 0)
        values = dict(zip(self.metrics, by_metric, strict=True))
        scores = np.zeros((*rows.shape[:2], len(self.goals) + len(self.limits)))
        for index, goal in enumerate(self.goals):
            scores[..., index] += sum(weight * values[name] for name, weight in goal.metrics.items())
            for variable, costs in goal.costs.items():
                scores[..., index] += costs[designs[:, variable], None]
            scores[..., index] *= goal.sign
        for index, limit in enumerate(self.limits, len(self.goals)):
            scores[..., index] = limit.sign * (values[limit.metric] - limit.bound)
        return scores


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """The names that a path stands for; `*` is any one name."""
    if pattern in names:
        return [pattern]
    form = re.compile(".+".join(map(re.escape, pattern.split("*"))))
    return [name for name in names if form.fullmatch(name)]


def known_metrics(pattern: str, metrics: Metrics, others: Sequence[str] = ()) -> list[str]:
    """The metrics, or `others`, that a pattern stands for. One that stands for none is refused."""
    if found := matching(pattern, [*metrics.names, *others]):
        return found
    if kind(pattern) in {"on_time", "tardiness"} and "on_time" not in metrics.names and metrics.helpers:
        raise InputError(f"{shown(pattern)} needs due dates. Add `demand.due`, or a `due` column to the order book.")
    wanted = "metric or variable" if others else "metric"
    raise InputError(unknown(wanted, pattern, [*metrics.names, *others]))


def read_limits(constraints: Sequence[Constraint], metrics: Metrics) -> list[Limit]:
    """From the constraints that name a metric."""
    limits = []
    for index, constraint in enumerate(constraints):
        if constraint.metric:
            with at("constraints", index):
                for name in known_metrics(constraint.metric, metrics):
                    limits += _limits_on(name, constraint, metrics)
    return limits


def _limits_on(name: str, constraint: Constraint, metrics: Metrics) -> list[Limit]:
    low, high = constraint.limits()
    sides = [Limit(name, sign=-1, bound=low), Limit(name, sign=1, bound=high)]
    limits = [limit for limit in sides if np.isfinite(limit.bound)]
    if metrics.unit(name) == "share" and any(limit.bound > 1 for limit in limits):
        raise InputError(f"'{name}' is a share, from 0 to 1. Write 0.95 or 95%.")
    return limits


def read_goals(specs: Sequence[GoalSpec], space: Space, metrics: Metrics, base: Sequence[Any]) -> list[Goal]:
    """`base` has each variable's value in the study as written."""
    goals = []
    for index, spec in enumerate(specs):
        place = ("goal", index) if len(specs) > 1 else ("goal",)
        with at(*place):
            goals.append(_read_goal(spec, space, metrics, base))
    return goals


def _read_goal(spec: GoalSpec, space: Space, metrics: Metrics, base: Sequence[Any]) -> Goal:
    terms = spec.minimize or spec.maximize
    if not terms or (spec.minimize and spec.maximize):
        raise InputError("give either `minimize` or `maximize`. For several goals, make a list.")
    paths = [variable.path for variable in space.variables]
    weights: dict[str, float] = {}
    costs: dict[int, Floats] = {}
    for pattern, weight in terms.items():
        for name in known_metrics(pattern, metrics, paths):
            if name in paths:
                index = paths.index(name)
                costs[index] = costs.get(index, 0) + _costs(space.variables[index], weight, base[index])
            elif isinstance(weight, dict):
                raise InputError(f"the metric '{name}' takes one weight. Give a number.")
            else:
                weights[name] = weights.get(name, 0) + weight
    sign = 1 if spec.minimize else -1
    formula = " + ".join(_spelled_term(pattern, weight) for pattern, weight in terms.items())
    return Goal(sign, weights, costs, name=formula.replace("+ -", "- "))


def _spelled_term(pattern: str, weight: float | dict[str, float]) -> str:
    if isinstance(weight, dict):
        return f"cost of {pattern}"
    if weight == 1:
        return pattern
    return f"{weight:g} × {pattern}"


def _costs(variable: Variable, weight: float | dict[str, float], base: Any) -> Floats:
    """Of each of the variable's values, and then of its value in the study as written."""
    labels = [str(cell) for cell in variable.labels.tolist()]
    if isinstance(weight, dict):
        for value in weight:
            if value not in labels:
                raise InputError(unknown(f"value of {variable.path}", value, labels))
        return np.array([weight.get(value, 0.0) for value in [*labels, str(label(base))]])
    if not variable.is_number:
        raise InputError(f"'{variable.path}' is not a number. Give a cost per value, as in {{{labels[0]}: 100}}.")
    if not isinstance(base, int | float):
        base = np.nan
    return np.array([weight * value for value in (*variable.values, base)], float)
