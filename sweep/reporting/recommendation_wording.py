"""The recommendation of a sweep or a search in words, the same in the terminal and in the report."""

from collections.abc import Sequence

from floorsweep.sweep.reporting.wording import differences_text, worded
from floorsweep.sweep.results import (
    BorderlineDesign,
    ConstraintResult,
    DesignResult,
    DesignSpaceSummary,
    Estimate,
    NumberedDesign,
    Selection,
)
from floorsweep.sweep.results.naming import spoken_goal

_MOST_TIES = 3
_MOST_BORDERLINE = 5


def finding(summary: DesignSpaceSummary) -> str:
    """The answer in a few sentences."""
    sentences = [_choice(summary)]
    if summary.best and (unsure := _unsure_text(summary.best)):
        sentences.append(f"Whether it meets {unsure} is too close to call.")
    if summary.selection and (count := _borderline_count(summary.selection)):
        designs = "One design is" if count == 1 else f"{count:,} designs are"
        sentences.append(f"{designs} better on the goal, but too close to a limit to call.")
    return " ".join(sentences)


def _unsure(constraints: Sequence[ConstraintResult]) -> list[ConstraintResult]:
    return [result for result in constraints if result.verdict != "meets"]


def _unsure_text(design: DesignResult) -> str:
    """The constraints that it was not shown to meet, or an empty text."""
    return " and ".join(result.constraint for result in _unsure(design.constraints))


def _borderline_count(selection: Selection) -> int:
    if selection.borderline_total is None:
        return len(selection.borderline)
    return selection.borderline_total


def _goal_name(summary: DesignSpaceSummary) -> str:
    return spoken_goal(summary.goals[0].name)


def _goal_figure(summary: DesignSpaceSummary, estimate: Estimate, signed: bool = False) -> str:
    """An estimate of the first goal, with its unit."""
    unit = summary.units.get(summary.goals[0].name, "")
    return worded(estimate, unit, signed)


def _choice(summary: DesignSpaceSummary) -> str:
    if not summary.goals:
        return "The study has no `goal`, so no design is called best."
    if summary.best is None:
        if summary.nearest:
            return "No design tried is feasible. The nearest is shown."
        return "No design tried is feasible."
    numbers = [design.design for design in summary.front or [summary.best]]
    if summary.base and numbers == [summary.base.design]:
        return "Keep the design as written: no change tried is clearly better."
    if summary.front:
        return _front_text(summary, numbers)
    return _best_text(summary, summary.best)


def _best_text(summary: DesignSpaceSummary, best: DesignResult) -> str:
    base = summary.base
    changes = differences_text(best.params, base.params if base else {}, most=4)
    text = f"Best design: {changes}. It brings {_goal_name(summary)} to {_goal_figure(summary, best.goals[0])}"
    objection = _objection(base) if base else ""
    if best.goal_gains and best.goal_gains[0].mean is not None:
        gain = best.goal_gains[0]
        text += f", which is {_goal_figure(summary, gain, signed=True)} against the design as written"
        won_on_the_goal = base is not None and not objection
        if won_on_the_goal and gain.mean != 0 and not gain.is_clear:
            text += " (the final comparison showed the gain more clearly)"
    return f"{text}. {objection}".strip()


def _front_text(summary: DesignSpaceSummary, numbers: list[int]) -> str:
    names = " and ".join(goal.name for goal in summary.goals)
    if len(numbers) == 1:
        return f"One design is the whole Pareto front of {names}."
    text = f"{len(numbers)} designs are on the Pareto front of {names}. The one shown is the best on the first."
    if summary.base and summary.base.design in numbers:
        text += f" The design as written, number {summary.base.design}, is one of them."
    return text


def _objection(base: DesignResult) -> str:
    """Why the design as written could not be kept, if its goal is not the reason."""
    if base.status == "infeasible":
        return "The design as written is not feasible."
    if base.status != "ok":
        return f"The design as written has status '{base.status}'."
    if unsure := _unsure_text(base):
        return f"The design as written could not be shown to meet {unsure}."
    return ""


def _named(design: NumberedDesign, best: DesignResult) -> str:
    return f"design {design.design} ({differences_text(design.params, best.params)})"


def _ties_text(ties: Sequence[NumberedDesign], best: DesignResult) -> str:
    names = [_named(design, best) for design in ties[:_MOST_TIES]]
    if len(ties) > _MOST_TIES:
        names.append(f"and {len(ties) - _MOST_TIES} more")
    return f"On the goal it cannot be told apart from {'; '.join(names)}."


def _borderline_text(summary: DesignSpaceSummary, design: BorderlineDesign, best: DesignResult) -> str:
    text = f"Too close to a limit to call: {_named(design, best)}"
    if not design.goals:  # results of 0.2.0 hold no figures for it
        return f"{text}."
    shown = _unsure(design.constraints) or design.constraints
    figures = [f"{result.metric} {worded(result, summary.units.get(result.metric, ''))}" for result in shown[:3]]
    goal = f"{_goal_name(summary)} to {_goal_figure(summary, design.goals[0])}"
    return f"{text} brings {goal}, with {' and '.join(figures)} in {shown[0].replications:,} replications."


def selection_notes(summary: DesignSpaceSummary) -> list[str]:
    """How sure the choice is, and which other designs came close."""
    selection = summary.selection
    best = summary.best
    if selection is None or best is None:
        return []
    notes = [selection.statement]
    if challenger := selection.challenger:
        gain = _goal_figure(summary, challenger.goal_gains[0], signed=True)
        name = _named(challenger, best)
        notes.append(f"The best change tried is {name}. It changes {_goal_name(summary)} by {gain}.")
    if selection.too_close:
        notes.append(_ties_text(selection.too_close, best))
    named = selection.borderline[:_MOST_BORDERLINE]
    notes += [_borderline_text(summary, design, best) for design in named]
    unnamed = _borderline_count(selection) - len(named)
    if unnamed > 0:
        notes.append(f"And {unnamed:,} more: see `selection.borderline` in result.json, and designs.csv.")
    if named:
        notes.append("To settle more, run the study again with a larger budget. It goes on from where it stopped.")
    return notes
