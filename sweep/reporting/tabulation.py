"""The tables of a result, as rows of text with a header first. A table with nothing to show has no rows."""

from collections.abc import Mapping

from floorsweep.sweep.reporting.bottleneck_wording import gain_title, label
from floorsweep.sweep.reporting.wording import (
    differences_text,
    main_metrics,
    plain,
    products,
    short,
    value_text,
    worded,
)
from floorsweep.sweep.results import (
    AnySummary,
    Bottleneck,
    Comparison,
    DesignResult,
    DesignSpaceSummary,
    Estimate,
    ListedDesign,
    SimulateSummary,
)
from floorsweep.sweep.results.naming import unit_name

Rows = list[list[str]]
_MOST_VARIABLES = 6  # columns, in the table of designs
_MOST_METRICS = 4  # likewise
_TITLES = {
    "throughput": "Throughput",
    "wip": "Work in process",
    "utilization": "Machine utilization",
    "worker_utilization": "Worker utilization",
    "delivery_time": "Delivery time, mean",
    "delivery_time_p95": "Delivery time, 95th percentile",
    "flow_time": "Flow time",
    "on_time": "On time",
    "tardiness": "Tardiness, mean",
    "makespan": "Makespan",
    "unfinished": "Orders left unfinished",
}
_PRODUCT_TITLES = {
    "throughput": "Parts per h",
    "delivery_time": "Delivery (min)",
    "delivery_time_p95": "p95 (min)",
    "on_time": "On time (%)",
    "unfinished": "Open orders",
}


def _subject_title(summary: AnySummary | DesignSpaceSummary) -> str:
    if isinstance(summary, SimulateSummary):
        return "Result"
    return "Best" if summary.best else "Nearest"


def _compared_base(summary: AnySummary, design: DesignResult) -> DesignResult | None:
    """The design as written, if this is another and has gains over it."""
    if isinstance(summary, SimulateSummary) or summary.base is None:
        return None
    if not design.gain or summary.base.design == design.design:
        return None
    return summary.base


def figures(summary: AnySummary, titles: bool = False) -> Rows:
    """The main metrics of the design that the result is about. With `titles`, they are named in words."""
    design = summary.subject
    if design is None:
        return []
    base = _compared_base(summary, design)
    columns = [_subject_title(summary)]
    if base:
        columns = ["As written", *columns, "Change"]
    rows = [["Metric", "Unit", *columns]]
    for name in main_metrics(design.metrics, summary.units, summary.aimed):
        unit = summary.units.get(name, "")
        cells = [plain(design.metrics[name], unit)]
        if base:
            cells = [plain(base.metrics[name], unit), *cells, plain(design.gain[name], unit, signed=True)]
        title = _TITLES.get(name, name) if titles and unit else name
        rows.append([title, unit_name(unit), *cells])
    return rows


def variables(summary: DesignSpaceSummary) -> Rows:
    """The values of the best design, or the nearest, beside those as written."""
    design = summary.best or summary.nearest
    if design is None:
        return []
    written = summary.base.params if summary.base else {}
    rows = [[path, value_text(written.get(path)), value_text(value)] for path, value in design.params.items()]
    return [["Variable", "As written", _subject_title(summary)], *rows]


def limits(summary: AnySummary) -> Rows:
    """The verdict on each constraint."""
    design = summary.subject
    if design is None or not design.constraints:
        return []
    rows = [["Constraint", "Result", "Verdict"]]
    for result in design.constraints:
        unit = summary.units.get(result.metric, "")
        rows.append([result.constraint, worded(result, unit), result.verdict])
    return rows


def by_product(summary: AnySummary, total: bool = False) -> Rows:
    """A row for each of several products and, with `total`, one for all orders."""
    design = summary.subject
    if design is None:
        return []
    metrics = [metric for metric in _PRODUCT_TITLES if metric in design.metrics and metric in summary.units]
    prefixes = []
    if total:
        prefixes.append(("all orders", ""))
    if len(names := products(design.metrics)) > 1:
        prefixes += [(name, f"products.{name}.") for name in names]
    if not metrics or not prefixes:
        return []
    rows = [["Product", *(_PRODUCT_TITLES[metric] for metric in metrics)]]
    for name, prefix in prefixes:
        cells = [plain(design.metrics[prefix + metric], summary.units[metric]) for metric in metrics]
        rows.append([name, *cells])
    return rows


def front(summary: DesignSpaceSummary) -> Rows:
    """The designs of the Pareto front."""
    if not summary.front:
        return []
    goals = [goal.name for goal in summary.goals]
    units = [summary.units.get(goal, "") for goal in goals]
    rows = [["Design", "Variables", *goals]]
    for design in summary.front:
        cells = [worded(estimate, unit) for estimate, unit in zip(design.goals, units, strict=True)]
        rows.append([str(design.design), differences_text(design.params, {}), *cells])
    if summary.front[0].constraints:
        rows[0].append("Limits")
        for row, design in zip(rows[1:], summary.front, strict=True):
            is_sure = all(result.verdict == "meets" for result in design.constraints)
            row.append("meets" if is_sure else "too close to call")
    return rows


def _listed_metrics(summary: DesignSpaceSummary, design: ListedDesign) -> list[str]:
    usual = list(design.metrics)
    if summary.units:  # a plant, not the user's own model
        usual = [name for name in usual if name in {"throughput", "delivery_time"}]
    return list(dict.fromkeys([*summary.aimed, *usual]))[:_MOST_METRICS]


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit_name(unit)})" if unit else name


def designs(summary: DesignSpaceSummary, most: int) -> Rows:
    """The leading designs or, without a goal, a sample."""
    listed = summary.table[:most]
    if not listed:
        return []
    paths = list(listed[0].params)[:_MOST_VARIABLES]
    units = {name: summary.units.get(name, "") for name in _listed_metrics(summary, listed[0])}
    titles = [_with_unit(name, unit) for name, unit in units.items()]
    rows = [["Design", *map(short, paths), *titles, "Runs", "Status"]]
    for design in listed:
        number = f"{design.design} {design.role}".strip()
        values = [value_text(design.params[path]) for path in paths]
        cells = [plain(design.metrics.get(name), unit) for name, unit in units.items()]
        rows.append([number, *values, *cells, f"{design.replications:,}", design.status])
    return rows


def gains(bottleneck: Bottleneck, units: Mapping[str, str], most: int) -> Rows:
    """The leading candidates for the bottleneck, unless none helps."""
    if bottleneck.verdict == "none":
        return []
    unit = units[bottleneck.metric]
    rows = [[label(candidate), candidate.added, plain(candidate, unit)] for candidate in bottleneck.bottlenecks[:most]]
    return [["Candidate", "Added", gain_title(bottleneck.metric, unit)], *rows]


def _direction(difference: Estimate) -> str:
    if difference.mean == 0 and difference.half_width == 0:
        return "the same"
    if difference.mean is None or not difference.is_clear:
        return "too close to call"
    return "higher" if difference.mean > 0 else "lower"


def differences(comparison: Comparison) -> Rows:
    """The main metrics of two designs, side by side."""
    rows = [["Metric", "Unit", "A", "B", "B - A", "B is"]]
    for name in main_metrics(comparison.difference, comparison.units):
        unit = comparison.units.get(name, "")
        difference = comparison.difference[name]
        sides = [plain(side.metrics[name], unit) for side in (comparison.a, comparison.b)]
        rows.append([name, unit_name(unit), *sides, plain(difference, unit, signed=True), _direction(difference)])
    return rows
