"""`simulate`: the design as written."""

import math

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.intervals import estimates
from floorsweep.sweep.aims import known_metrics, verdict
from floorsweep.sweep.campaign import Campaign, Summary, figure
from floorsweep.sweep.sample_size import is_out_of_time, next_count
from floorsweep.sweep.space import Design

MOST_VALUES = 400_000_000  # replications times columns, all of which are held in memory


def _wanted_precision(campaign: Campaign) -> dict[str, float]:
    precision, metrics = campaign.study.run.precision, campaign.metrics
    if isinstance(precision, dict):
        return {name: share for pattern, share in precision.items() for name in known_metrics(pattern, metrics)}
    usual = [name for name in ("throughput", "delivery_time") if name in metrics.names] or metrics.names
    return dict.fromkeys(campaign.aims.metrics or usual, precision) if precision else {}


def _rows(campaign: Campaign, design: Design, count: int) -> Floats:
    ledger = campaign.ledger
    campaign.expect(count)
    if not ledger.ensure([design], count):
        failure = ledger.failures[design]
        replay = campaign.replay_command(ledger.number(design), failure)
        raise SimulationError(f"{failure.message}\nTo replay it: {replay}")
    return ledger.rows(design, count)


def _to_precision(campaign: Campaign, design: Design, count: int, most: int) -> int:
    """Run more replications until the stated precision or the budget is reached."""
    wanted = _wanted_precision(campaign)
    names = list(wanted)
    while True:
        (means,), (half_widths,) = estimates(campaign.metrics, _rows(campaign, design, count)[None], names)
        excess = np.nan_to_num(half_widths / np.maximum(np.abs(means) * list(wanted.values()), 1e-300))
        if excess.max() <= 1:
            return count
        if count >= most or is_out_of_time(campaign):
            worst = int(excess.argmax())
            name = names[worst]
            reached = f"±{half_widths[worst] / abs(means[worst]):.2%}" if means[worst] else f"±{half_widths[worst]:.2g}"
            campaign.warnings.append(
                f"The budget ended with {name} known to {reached}, not the ±{wanted[name]:.2%} asked for."
            )
            return count
        growth = min(1.1 * min(excess.max(), 10) ** 2, 2 if campaign.study.plan.budget.time else 10)
        count = min(math.ceil(count * growth), most)


def _replicate(campaign: Campaign, design: Design) -> int:
    run = campaign.study.run
    most = MOST_VALUES // len(campaign.metrics.columns)
    if run.replications > most:
        problem = f"{run.replications:,} is past the limit of {most:,} for this plant. Give fewer."
        raise InputError(problem, "run", "replications")
    count = run.replications
    while more := next_count(campaign, _rows(campaign, design, count)):
        count = more
    if not run.precision:
        return count
    budget = campaign.study.plan.budget.replications or 1_000_000
    return _to_precision(campaign, design, max(count, 10), min(most, budget))


def verdicts(campaign: Campaign, design: Design, count: int, stream: int, error: float = 0.05) -> list[Summary]:
    """Each limit's verdict, from an interval that misses the truth with the chance `error`."""
    limits = campaign.aims.limits
    if not limits:
        return []
    rows = campaign.ledger.rows(design, count, stream)
    (means,), (half_widths,) = estimates(campaign.metrics, rows[None], [limit.metric for limit in limits], error)
    return [
        {
            "constraint": str(limit),
            "metric": limit.metric,
            "verdict": verdict(limit.sign * (mean - limit.bound), half_width),
            **figure(mean, half_width),
        }
        for limit, mean, half_width in zip(limits, means, half_widths, strict=True)
    ]


def simulate(campaign: Campaign) -> Summary:
    design = campaign.study.base
    campaign.ledger.load(0)
    count = _replicate(campaign, design)
    figures = campaign.figures(campaign.ledger.rows(design, count))
    campaign.warnings += campaign.cautions(design, figures)
    if count == 1:
        campaign.warnings.append("One replication gives no interval. If anything in the plant is random, run more.")
    campaign.write_designs({design: (count, 0)})
    return campaign.summary(
        replications=count,
        metrics=figures,
        design=campaign.ledger.number(design),
        status=campaign.ledger.status(design),
        constraints=verdicts(campaign, design, count, 0),
    )
