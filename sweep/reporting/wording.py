"""Figures, values and the terms of a run in words, the same in the terminal and in the report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from floorsweep.core.analysis.metrics import HEADLINE, kind
from floorsweep.core.times import spelled
from floorsweep.sweep.results import AnySummary, Estimate, OptimizeSummary, RunTerms, Summary, SweepSummary
from floorsweep.sweep.results.naming import unit_name
from floorsweep.sweep.study.space import label

_MOST_DECIMALS = 8
_MOST_METRICS = 40


def _decimals(mean: float, half_width: float, unit: str) -> int:
    """Enough for two figures of the half-width or, without one, for four of the mean."""
    if half_width:
        finest = 1e-2 if unit == "share" else 0
        size = max(half_width, 1e-4 * abs(mean), finest)
    else:
        size = abs(mean) / 100
    if not size:
        return 0
    decimals = 1 - math.floor(math.log10(size))
    return min(max(decimals, 0), _MOST_DECIMALS)


def plain(estimate: Estimate | None, unit: str = "", signed: bool = False) -> str:
    """As `41.66 ± 0.12`, to the digits that the interval supports. Shares become percentages."""
    if estimate is None or estimate.mean is None:
        return "n/a"
    scale = 100 if unit == "share" else 1
    mean = scale * estimate.mean
    half_width = scale * (estimate.half_width or 0)
    decimals = _decimals(mean, half_width, unit)
    sign = "+" if signed and mean else ""
    text = f"{mean:{sign}z,.{decimals}f}"
    if half_width:
        text += f" ± {half_width:,.{decimals}f}"
    elif "." in text:
        text = text.rstrip("0").rstrip(".")
    return f"≥ {text}" if estimate.lower_bound else text


def worded(estimate: Estimate | None, unit: str = "", signed: bool = False) -> str:
    """As `plain`, followed by the unit."""
    text = plain(estimate, unit, signed)
    if estimate is None or estimate.mean is None:
        return text
    return f"{text} {unit_name(unit, signed)}".strip()


def _agent_text(policy: Mapping[str, Any]) -> str:
    name = str(policy["agent"]).rpartition(":")[2]
    details = {key: item for key, item in policy.items() if key not in {"agent", "params"}}
    details |= policy.get("params", {})
    return f"{name} ({value_text(details)})" if details else name


def value_text(value: Any) -> str:
    """The value of a variable."""
    if value is None:
        return "default"
    if isinstance(value, float):
        return f"{value:.10g}"
    if not isinstance(value, dict):
        return str(label(value))
    if "agent" in value:
        return _agent_text(value)
    return ", ".join(f"{key}: {value_text(item)}" for key, item in value.items())


def short(path: str) -> str:
    """A variable's path without the part that says least."""
    return path.removeprefix("stations.").removeprefix("crews.").removeprefix("model.params.")


def differences_text(params: Mapping[str, Any], other: Mapping[str, Any], most: int = 6) -> str:
    """The variables in which a design differs from another."""
    changed = [f"{short(path)} = {value_text(value)}" for path, value in params.items() if value != other.get(path)]
    text = ", ".join(changed[:most])
    if len(changed) > most:
        text += f" and {len(changed) - most} more"
    return text


def size_text(designs: int) -> str:
    """The size of a design space, which may be far too large to write out."""
    if designs < 10**12:
        return f"{designs:,}"
    return f"about 10^{len(str(designs)) - 1}"


def main_metric_names(names: Sequence[str], units: Mapping[str, str], aimed: Sequence[str] = ()) -> list[str]:
    """The plant's own figures, the user's, and any other that a goal or a limit names."""
    main = [name for name in names if name in HEADLINE or name not in units]
    return list(dict.fromkeys([*main, *aimed]))[:_MOST_METRICS]


def main_metrics(metrics: Mapping[str, Estimate], units: Mapping[str, str], aimed: Sequence[str] = ()) -> list[str]:
    """As `main_metric_names`, but unfinished orders are only mentioned if there are any."""
    names = [name for name, estimate in metrics.items() if kind(name) != "unfinished" or estimate.mean]
    return main_metric_names(names, units, aimed)


def products(metrics: Mapping[str, Estimate]) -> list[str]:
    """The names of the products that have metrics."""
    return [
        name.removeprefix("products.").removesuffix(".throughput")
        for name in metrics
        if name.startswith("products.") and kind(name) == "throughput"
    ]


def length_text(amount: float, run: RunTerms) -> str:
    """A window or a warm-up, in the unit of the run."""
    return f"{amount:,.0f} orders" if run.in_orders else spelled(amount)


def run_text(summary: Summary) -> str:
    """What one replication covers."""
    run = summary.run
    if not summary.units:  # the user's own model
        return f"seed {run.seed}"
    window = length_text(run.length, run) if run.length else "the whole order book"
    if not run.warmup:
        return f"{window} with no warm-up, seed {run.seed}"
    warmup = length_text(run.warmup, run)
    if run.warmup_auto:
        warmup += " (auto)"
    return f"{window} after a warm-up of {warmup}, seed {run.seed}"


def scope_text(summary: AnySummary) -> str:
    """How much was simulated."""
    count = "1 replication" if summary.replications == 1 else f"{summary.replications:,} replications"
    if isinstance(summary, SweepSummary):
        text = f"{summary.designs:,} designs ({summary.method}) × {summary.each:,} = {count}"
        if summary.selection_replications:
            text += f", and {summary.selection_replications:,} more to choose"
        return text
    if isinstance(summary, OptimizeSummary):
        tried = f"{summary.designs:,} designs tried of {size_text(summary.space)}"
        return f"{tried}, starting from {summary.method}; {count}"
    return count
