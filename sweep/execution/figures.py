"""From the rows of a design's replications to the figures that a result shows."""

from collections.abc import Sequence

from floorsweep.core.analysis.intervals import Side, differences, estimates
from floorsweep.core.analysis.metrics import ORDER_TIMES, kind
from floorsweep.core.arrays import Floats
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.results import ConstraintResult, Estimate
from floorsweep.sweep.results.estimates import known
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.objectives import verdict


def metric_figures(tables: ResultTables, rows: Floats) -> dict[str, Estimate]:
    """By metric."""
    return figures_from(tables, tables.estimates(rows[None])[0])


def figures_from(tables: ResultTables, estimates: Floats) -> dict[str, Estimate]:
    """By metric, from one design's `ResultTables.estimates`."""
    pairs = estimates.reshape(-1, 2)
    figures = {name: Estimate.from_floats(*pair) for name, pair in zip(tables.metrics.names, pairs, strict=True)}
    is_plant = bool(tables.metrics.helpers)
    if is_plant:
        _mark_lower_bounds(figures)
    return figures


def _mark_lower_bounds(figures: dict[str, Estimate]) -> None:
    """An unfinished order counts at its age, so the times of a group that has some are too low."""
    for name, figure in figures.items():
        if kind(name) not in ORDER_TIMES:
            continue
        unfinished = figures.get(name.removesuffix(kind(name)) + "unfinished")
        if unfinished is not None and unfinished.mean:
            figure.lower_bound = True


def paired_figures(first: Side, second: Side, names: Sequence[str]) -> dict[str, Estimate]:
    """By metric: the first less the second."""
    (means,), (half_widths,) = differences(first, second, names)
    return {
        name: Estimate.from_floats(mean, half_width)
        for name, mean, half_width in zip(names, means, half_widths, strict=True)
    }


def limit_verdicts(context: RunContext, rows: Floats, error: float = 0.05) -> list[ConstraintResult]:
    """Each limit's verdict, from an interval that misses the truth with the chance `error`."""
    limits = context.objectives.limits
    if not limits:
        return []
    (means,), (half_widths,) = estimates(context.metrics, rows[None], [limit.metric for limit in limits], error)
    return [
        ConstraintResult(
            constraint=str(limit),
            metric=limit.metric,
            verdict=verdict(limit.sign * (mean - limit.bound), half_width),
            mean=known(mean),
            half_width=known(half_width),
        )
        for limit, mean, half_width in zip(limits, means, half_widths, strict=True)
    ]
