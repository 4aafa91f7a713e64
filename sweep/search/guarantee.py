"""Putting into words how sure the choice of the best design is."""

import math

import numpy as np

from floorsweep.sweep.results import Selection
from floorsweep.sweep.results.naming import spoken_goal, unit_name
from floorsweep.sweep.search.round import SearchRound


def rounded_up(value: float) -> float:
    """To two figures. Rounding down would claim more than is known."""
    if value == 0:
        return 0.0
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.2g}")


def _amount(value: float, unit: str) -> str:
    shown = 100 * value if unit == "share" else value
    return f"{np.format_float_positional(shown, precision=10, trim='-')} {unit_name(unit, signed=True)}".strip()


def guarantee(search: SearchRound, selection: Selection) -> str:
    """What is known of the recommended design."""
    goal = search.objectives.goals[0]
    unit = search.context.metrics.unit(goal.name)
    beyond = f" by more than {_amount(selection.reached, unit)}" if selection.reached else ""
    if goal.is_known:
        among = "design that was shown to meet the limits" if search.objectives.limits else "finalist"
        return f"The goal is known exactly, and no {among} is better on it{beyond}."
    rivals = len(selection.finalists) - 1
    if not rivals:
        return "No other design was left to compare it with."
    if selection.reached is None:
        return "The budget was too small to compare the finalists, so nothing is guaranteed."
    others = "the other finalist is not" if rivals == 1 else f"none of the {rivals} other finalists is"
    text = f"With 95% confidence, {others} better on {spoken_goal(goal.name)}{beyond}."
    if not selection.guaranteed:
        wanted = search.study.plan.search.indifference or 0.0
        text += f" The {_amount(wanted, unit)} asked for in `search.indifference` needs a larger budget."
    return f"{text} Designs that were not finalists are not covered."
