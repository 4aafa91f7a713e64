"""`simulate`: the design as written."""

import math

import numpy as np

from floorsweep.core.analysis.intervals import estimates
from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.execution.context import RunContext, Summary, figure
from floorsweep.sweep.execution.sample_size import is_out_of_time, next_count
from floorsweep.sweep.study.objectives import known_metrics, verdict
from floorsweep.sweep.study.space import Design

MOST_VALUES = 400_000_000  # replications times columns, all of which are held in memory


def _wanted_precision(context: RunContext) -> dict[str, float]:
    precision, metrics = context.study.run.precision, context.metrics
    if isinstance(precision, dict):
        return {name: share for pattern, share in precision.items() for name in known_metrics(pattern, metrics)}
    usual = [name for name in ("throughput", "delivery_time") if name in metrics.names] or metrics.names
    return dict.fromkeys(context.objectives.metrics or usual, precision) if precision else {}


def _rows(context: RunContext, design: Design, count: int) -> Floats:
    cache = context.cache
    context.expect(count)
    if not cache.ensure([design], count):
        failure = cache.failures[design]
        replay = context.replay_command(cache.number(design), failure)
        raise SimulationError(f"{failure.message}\nTo replay it: {replay}")
    return cache.rows(design, count)


def _to_precision(context: RunContext, design: Design, count: int, most: int) -> int:
    """Run more replications until the stated precision or the budget is reached."""
    wanted = _wanted_precision(context)
    names = list(wanted)
    while True:
        (means,), (half_widths,) = estimates(context.metrics, _rows(context, design, count)[None], names)
        excess = np.nan_to_num(half_widths / np.maximum(np.abs(means) * list(wanted.values()), 1e-300))
        if excess.max() <= 1:
            return count
        if count >= most or is_out_of_time(context):
            worst = int(excess.argmax())
            name = names[worst]
            reached = f"±{half_widths[worst] / abs(means[worst]):.2%}" if means[worst] else f"±{half_widths[worst]:.2g}"
            context.warnings.append(
                f"The budget ended with {name} known to {reached}, not the ±{wanted[name]:.2%} asked for."
            )
            return count
        growth = min(1.1 * min(excess.max(), 10) ** 2, 2 if context.study.plan.budget.time else 10)
        count = min(math.ceil(count * growth), most)


def _replicate(context: RunContext, design: Design) -> int:
    run = context.study.run
    most = MOST_VALUES // len(context.metrics.columns)
    if run.replications > most:
        problem = f"{run.replications:,} is past the limit of {most:,} for this plant. Give fewer."
        raise InputError(problem, "run", "replications")
    count = run.replications
    while more := next_count(context, _rows(context, design, count)):
        count = more
    if not run.precision:
        return count
    budget = context.study.plan.budget.replications or 1_000_000
    return _to_precision(context, design, max(count, 10), min(most, budget))


def verdicts(context: RunContext, design: Design, count: int, stream: int, error: float = 0.05) -> list[Summary]:
    """Each limit's verdict, from an interval that misses the truth with the chance `error`."""
    limits = context.objectives.limits
    if not limits:
        return []
    rows = context.cache.rows(design, count, stream)
    (means,), (half_widths,) = estimates(context.metrics, rows[None], [limit.metric for limit in limits], error)
    return [
        {
            "constraint": str(limit),
            "metric": limit.metric,
            "verdict": verdict(limit.sign * (mean - limit.bound), half_width),
            **figure(mean, half_width),
        }
        for limit, mean, half_width in zip(limits, means, half_widths, strict=True)
    ]


def simulate(context: RunContext) -> Summary:
    design = context.study.base
    context.cache.load(0)
    count = _replicate(context, design)
    figures = context.figures(context.cache.rows(design, count))
    context.warnings += context.cautions(design, figures)
    if count == 1:
        context.warnings.append("One replication gives no interval. If anything in the plant is random, run more.")
    context.write_designs({design: (count, 0)})
    return context.summary(
        replications=count,
        metrics=figures,
        design=context.cache.number(design),
        status=context.cache.status(design),
        constraints=verdicts(context, design, count, 0),
    )
