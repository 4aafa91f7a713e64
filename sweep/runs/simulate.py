"""`simulate`: the design as written."""

import math

import numpy as np

from floorsweep.core.analysis.intervals import estimates
from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.counter import ReplicationCounter
from floorsweep.sweep.execution.figures import figures_from, limit_verdicts
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.execution.sample_size import is_out_of_time, next_count
from floorsweep.sweep.results import SimulateSummary
from floorsweep.sweep.runs.cautions import cautions
from floorsweep.sweep.runs.output import FinishedRun, common_fields, replay_command, write_designs
from floorsweep.sweep.storage.replications import Sample
from floorsweep.sweep.study.objectives import known_metrics

MOST_VALUES = 400_000_000  # replications times columns, all of which are held in memory
_MOST_FOR_PRECISION = 1_000_000  # replications, without a budget


def simulate(context: RunContext) -> FinishedRun:
    """Replicate the design as written, and write designs.csv."""
    design = context.study.base
    replicator = _Replicator(context)
    cache = replicator.cache
    with cache.saving():
        rows = replicator.run()
    (estimated,) = context.tables.estimates(rows[None])
    figures = figures_from(context.tables, estimated)
    warnings = [*replicator.warnings, *cautions(cache, design, figures)]
    if len(rows) == 1:
        warnings.append("One replication gives no interval. If anything in the plant is random, run more.")
    write_designs(cache, {design: Sample(len(rows), stream=0)}, known={design: estimated})
    summary = SimulateSummary(
        command="simulate",
        replications=len(rows),
        metrics=figures,
        design=cache.number(design),
        status=cache.status(design),
        constraints=limit_verdicts(context, rows),
        **common_fields(context, warnings),
    )
    return FinishedRun(summary, cache)


def _wanted_precision(context: RunContext) -> dict[str, float]:
    """By metric: the half-width, as a share of the mean."""
    precision = context.study.run.precision
    metrics = context.metrics
    if not precision:
        return {}
    if isinstance(precision, dict):
        return {name: share for pattern, share in precision.items() for name in known_metrics(pattern, metrics)}
    if context.objectives.metrics:
        return dict.fromkeys(context.objectives.metrics, precision)
    usual = [name for name in ("throughput", "delivery_time") if name in metrics.names]
    return dict.fromkeys(usual or metrics.names, precision)


def _imprecision_warning(name: str, mean: float, half_width: float, wanted: float) -> str:
    reached = f"±{half_width / abs(mean):.2%}" if mean else f"±{half_width:.2g}"
    return f"The budget ended with {name} known to {reached}, not the ±{wanted:.2%} asked for."


class _Replicator:
    """Gives the design as written as many replications as it needs."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._counter = ReplicationCounter(context)
        self.cache = ReplicationCache(context, self._counter.count)
        self.warnings: list[str] = []

    def run(self) -> Floats:
        study = self._context.study
        most = MOST_VALUES // len(self._context.metrics.columns)
        if study.run.replications > most:
            problem = f"{study.run.replications:,} is past the limit of {most:,} for this plant. Give fewer."
            raise InputError(problem, "run", "replications")
        rows = self._rows(study.run.replications)
        while count := next_count(self._context, rows):
            rows = self._rows(count)
        if not study.run.precision:
            return rows
        budget = study.plan.budget.replications or _MOST_FOR_PRECISION
        return self._to_precision(max(len(rows), 10), min(most, budget))

    def _rows(self, count: int) -> Floats:
        design = self._context.study.base
        self._counter.expect(count)
        if not self.cache.ensure([design], count):
            failure = self.cache.failures[design]
            replay = replay_command(self._context, self.cache.number(design), failure)
            raise SimulationError(f"{failure.message}\nTo replay it: {replay}")
        return self.cache.rows(design, count)

    def _to_precision(self, count: int, most: int) -> Floats:
        """Run more replications until the stated precision or the budget is reached."""
        context = self._context
        wanted = _wanted_precision(context)
        names = list(wanted)
        most_growth = 2 if context.study.plan.budget.time else 10  # the clock is only read between steps
        while True:
            rows = self._rows(count)
            (means,), (half_widths,) = estimates(context.metrics, rows[None], names)
            allowed = np.maximum(np.abs(means) * list(wanted.values()), 1e-300)
            excess = np.nan_to_num(half_widths / allowed)
            worst = int(excess.argmax())
            if excess[worst] <= 1:
                return rows
            if count >= most or is_out_of_time(context):
                name = names[worst]
                self.warnings.append(_imprecision_warning(name, means[worst], half_widths[worst], wanted[name]))
                return rows
            growth = min(1.1 * min(excess[worst], 10) ** 2, most_growth)
            count = min(math.ceil(count * growth), most)
