"""The design that a sweep or a search recommends, and how sure that is."""

from typing import Literal

from floorsweep.sweep.results.designs import DesignResult, NumberedDesign
from floorsweep.sweep.results.estimates import ConstraintResult, Estimate
from floorsweep.sweep.results.serialization import Number, Serializable


class GoalName(Serializable):
    """A goal of the study, in words."""

    name: str
    way: Literal["minimize", "maximize"]


class BorderlineDesign(NumberedDesign):
    """A design that is better on the goal, but too close to a limit to call. In results of 0.2.0 it has no figures."""

    goals: list[Estimate] = []
    constraints: list[ConstraintResult] = []


class Challenger(NumberedDesign):
    """The best change that was tried, where the design as written is kept."""

    goals: list[Estimate]
    goal_gains: list[Estimate]


class Selection(Serializable):
    """What can be said of the choice of the best design, for one goal."""

    finalists: list[NumberedDesign]
    too_close: list[NumberedDesign]
    """The finalists that cannot be told apart from the best."""
    borderline: list[BorderlineDesign]
    borderline_total: int | None = None
    """How many such designs there are, listed or not. Results of 0.2.0 do not say."""
    guaranteed: bool
    reached: Number | None = None
    """With 95% confidence, no other finalist is better by more than this."""
    indifference: Number | None = None
    challenger: Challenger | None = None
    statement: str
    """The guarantee in words."""


class Recommendation(Serializable):
    """The answer of a sweep or a search. It is empty if the study has no goal."""

    goals: list[GoalName] = []
    best: DesignResult | None = None
    nearest: DesignResult | None = None
    """If no design is feasible: the one that comes nearest."""
    base: DesignResult | None = None
    """The design as written."""
    front: list[DesignResult] | None = None
    """With several goals: the Pareto front, in the order of the first goal."""
    selection: Selection | None = None
