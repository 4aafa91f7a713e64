"""The designs that the report and MLflow list, read back from designs.csv."""

from collections.abc import Mapping

from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.reporting.wording import main_metric_names
from floorsweep.sweep.results import DesignSpaceSummary, Estimate, ListedDesign
from floorsweep.sweep.storage.result_tables import design_in, design_lines

MOST_LISTED = 50  # beside the base and the Pareto front


def _numbers(summary: DesignSpaceSummary) -> list[int]:
    """The leading designs or, with no goal, some from all over."""
    if summary.leading:
        return summary.leading[:MOST_LISTED]
    return sorted({1 + step * (summary.designs - 1) // (MOST_LISTED - 1) for step in range(MOST_LISTED)})


def _number_in(cell: str | None) -> float | None:
    return float(cell) if cell else None


def _estimate(row: Mapping[str, str], column: str) -> Estimate:
    return Estimate(mean=_number_in(row.get(column)), half_width=_number_in(row.get(f"{column}.half_width")))


def _listed_design(context: RunContext, row: Mapping[str, str], metrics: list[str]) -> ListedDesign:
    return ListedDesign(
        design=int(row["design"]),
        params=context.study.params(design_in(context.study.space, row)),
        role=row.get("role", ""),
        status=row["status"],
        replications=int(row["replications"]),
        metrics={name: _estimate(row, context.tables.title(name)) for name in metrics},
    )


def listed_designs(context: RunContext, summary: DesignSpaceSummary) -> list[ListedDesign]:
    numbers = _numbers(summary)
    rows = design_lines(context.folder.path / "designs.csv", set(numbers))
    metrics = main_metric_names(context.metrics.names, summary.units, summary.aimed)
    return [_listed_design(context, rows[number], metrics) for number in numbers if number in rows]
