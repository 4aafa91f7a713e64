"""`simulate`: the design as written."""

import math

import numpy as np

from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.metrics import interval
from floorsweep.sweep.aims import known_metrics, verdict
from floorsweep.sweep.campaign import Campaign, Summary, figure
from floorsweep.sweep.space import Design

MOST_VALUES = 400_000_000  # replications times columns, all of which are held in memory


def _wanted_precision(campaign: Campaign) -> dict[str, float]:
    precision, metrics = campaign.study.run.precision, campaign.metrics
    if isinstance(precision, dict):
        return {name: share for pattern, share in precision.items() for name in known_metrics(pattern, metrics)}
    usual = [name for name in ("throughput", "delivery_time") if name in metrics.names] or metrics.names
    return dict.fromkeys(campaign.aims.metrics or usual, precision) if precision else {}


def _replicate(campaign: Campaign, design: Design) -> int:
    """Run the stated number of replications, then more until the stated precision or the budget is reached."""
    ledger, wanted, budget = campaign.ledger, _wanted_precision(campaign), campaign.study.plan.budget
    count, most = campaign.study.run.replications, MOST_VALUES // len(campaign.metrics.columns)
    if count > most:
        raise InputError(f"{count:,} is past the limit of {most:,} for this plant. Give fewer.", "run", "replications")
    count, most = max(count, 10) if wanted else count, min(most, budget.replications or 1_000_000)
    while True:
        campaign.expect(count)
        if not ledger.ensure([design], count):
            failure = ledger.failures[design]
            raise SimulationError(
                f"{failure.message}\nTo replay it: {campaign.replay_command(ledger.number(design), failure)}"
            )
        if not wanted:
            return count
        means, half_widths = interval(campaign.metrics.pseudo_values(ledger.rows(design, count)[None], list(wanted))[0])
        excess = np.nan_to_num(half_widths / np.maximum(np.abs(means) * list(wanted.values()), 1e-300))
        if excess.max() <= 1:
            return count
        if count >= most or campaign.elapsed > 60 * (budget.time or math.inf):
            worst = int(excess.argmax())
            name, reached = list(wanted)[worst], half_widths[worst] / abs(means[worst])
            campaign.warnings.append(
                f"The budget ended with {name} known to ±{reached:.2%}, not the ±{wanted[name]:.2%} asked for."
            )
            return count
        count = min(math.ceil(count * min(1.1 * min(excess.max(), 10) ** 2, 2 if budget.time else 10)), most)


def verdicts(campaign: Campaign, design: Design, count: int, stream: int, error: float = 0.05) -> list[Summary]:
    """Each limit's verdict, from an interval that misses the truth with the chance `error`."""
    rows, aims = campaign.ledger.rows(design, count, stream), campaign.aims
    if not aims.limits:
        return []
    excess, half_widths = interval(
        aims.scores(campaign.metrics, campaign.records.matrix([design]), rows[None])[0, :, len(aims.goals) :],
        error=error,
    )
    return [
        {
            "constraint": str(limit),
            "metric": limit.metric,
            "verdict": verdict(over, half),
            **figure(limit.bound + limit.sign * over, half),
        }
        for limit, over, half in zip(aims.limits, excess, half_widths, strict=True)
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
