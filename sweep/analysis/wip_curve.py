"""A design's work in process over time, from a few of its replications run again."""

import numpy as np

from floorsweep.core.analysis.student import interval
from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE, Status, Total
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.execution.time_scale import typical_step, window_start
from floorsweep.sweep.results import WipCurve, WipHistory
from floorsweep.sweep.storage.replications import RunConditions
from floorsweep.sweep.study.space import Design

_POINTS = 100
_OPERATIONS = 1_000_000  # in all the replications looked at
_MOST_REPLICATIONS = 10


def _operations(plant: PreparedPlant) -> int:
    """Fewer where Python takes part."""
    if plant.factory.fleets:
        return _OPERATIONS // 100
    if plant.factory.is_hybrid or plant.participants.networks:
        return _OPERATIONS // 20
    return _OPERATIONS


def _curve(plant: PreparedPlant, replication: int, times: list[int]) -> list[float]:
    """The mean WIP between each time and the next."""
    run = plant.fresh_run()
    run.begin(replication)
    is_over = False
    areas = [0.0]
    for time in times[1:]:
        if not is_over:
            is_over = run.advance(min(time, HORIZON)) == Status.DONE
        areas.append(run.simulation.area(Total.WIP))
    return list(np.diff(areas) / np.diff(times))


def wip_over_time(
    evaluator: Evaluator, conditions: RunConditions, design: Design, first: int, count: int, window: float
) -> WipHistory:
    """The design has `count` replications from number `first` on, which measured for `window` minutes."""
    plant = evaluator.whole(design, conditions)
    affordable = typical_step(plant, _operations(plant))
    opens = window_start(plant)
    end = opens + max(min(int(window * TICKS_PER_MINUTE), affordable // 2), _POINTS)
    count = min(count, max(affordable // end, 2), _MOST_REPLICATIONS)
    times = np.linspace(0, end, _POINTS + 1).astype(np.int64)
    curves = [_curve(plant, replication, times.tolist()) for replication in range(first, first + count)]
    means, half_widths = interval(np.array(curves))
    middles = (times[1:] + times[:-1]) / 2
    curve = WipCurve(
        minutes=(middles / TICKS_PER_MINUTE).tolist(),
        mean=means.tolist(),
        half_width=np.nan_to_num(half_widths).tolist(),
        opens=opens / TICKS_PER_MINUTE,
    )
    return WipHistory(replications=count, wip=curve)
