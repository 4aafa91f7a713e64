"""Why a design performs as it does: its WIP over time, and its bottleneck by the active-period method."""

from typing import Any

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.kernel.codes import MINUTE, NEVER, NONE, Duty, Note, Share, Total
from floorsweep.core.metrics import interval
from floorsweep.sweep.bench import Bench, Laid, Terms
from floorsweep.sweep.campaign import figure
from floorsweep.sweep.recording import Recording, Steps, bits, typical_step, window_start
from floorsweep.sweep.space import Design

_POINTS = 100
_OPERATIONS = 1_000_000  # in all the replications looked at; fewer where Python takes part
_MOMENTS = 2000  # at which the bottleneck is determined, in each


def _active_for(members: list[Steps], active: list[int], resting: int, end: int, moments: Any) -> Floats:
    """At each moment, the length of the resource's active period, 0 if it is inactive and -1 if it is off.

    Time off neither ends a period nor adds to it.

    A station or a crew is active while none of its machines or workers could do more.
    """
    if not members:
        return np.zeros(len(moments))
    times = np.concatenate([steps.times for steps in members])
    order = np.argsort(times, kind="stable")

    def total(states: Any) -> Any:
        return np.cumsum(np.concatenate([np.diff(states[steps.values], prepend=0) for steps in members])[order])

    states = np.array([*Share, NONE])
    working, spare = total(np.isin(states, active) * 1), total(~np.isin(states, [*active, resting]) * 1)
    lengths = np.diff(times[order], append=end).astype(float)
    is_active = (spare == 0) & (working > 0)
    periods = np.cumsum((spare > 0) & (lengths > 0))
    places = np.searchsorted(times[order], moments, side="right") - 1
    spans = np.bincount(periods, lengths * is_active)[periods] * is_active
    return np.where(working[places] + spare[places] == 0, -1.0, spans[places])


def bottleneck_shares(recording: Recording, laid: Laid) -> Floats:
    """For each station, then each crew: the share of time in which its active period is the longest (Roser, 2002)."""
    machines, workers, names = recording.histories(Note.MACHINE), recording.histories(Note.WORKER), recording.names
    moments, end = np.linspace(recording.start, recording.end, _MOMENTS, endpoint=False), recording.end
    stations = recording.run.block["stations"][["first_machine", "machines"]].tolist()
    busy, tied = [Share.BUSY.value, Share.SETUP.value, Share.DOWN.value], [Duty.WORKING.value, Duty.WALKING.value]
    crews = [
        [steps for steps, (own, _) in zip(workers, names.workers, strict=True) if own == crew]
        for crew in laid.factory.plant.crews
    ]
    lengths = np.array(
        [_active_for(machines[first : first + count], busy, Share.OFF, end, moments) for first, count in stations]
        + [_active_for(members, tied, Duty.AWAY, end, moments) for members in crews]
    )
    # One long operation makes a long active period even at a station that mostly stands idle, and holds nothing up.
    activity = (lengths > 0).sum(axis=1) / np.maximum((lengths >= 0).sum(axis=1), 1)
    lengths[activity < 0.7 * activity.max()] = 0
    anyone = lengths.max(axis=0) > 0
    # Endless supply keeps all that is before an unlimited buffer active. Of those never idle, the most loaded counts.
    always = np.flatnonzero((lengths > 0).sum(axis=1) > 0.97 * anyone.sum())
    if len(always) > 1:
        loads = [laid.capacity.resources[index].load(1) for index in always]
        lengths[always[np.array(loads) < max(loads) * (1 - 1e-9)]] = 0
    return np.bincount(lengths.argmax(axis=0)[anyone], minlength=len(lengths)) / max(anyone.sum(), 1)


def diagnose(bench: Bench, terms: Terms, design: Design, first: int, count: int, window: float) -> dict[str, Any]:
    """From a few of the design's replications, run again. `window` is the minutes that they measured."""
    laid = bench.whole(design, terms)
    operations = _OPERATIONS // (
        100 if laid.factory.fleets else 20 if laid.factory.is_hybrid or laid.cast.networks else 1
    )
    opens = window_start(laid)
    end = min(opens + max(int(window * MINUTE), _POINTS), opens + typical_step(laid, operations / 2))
    count = int(np.clip(typical_step(laid, operations) // end, min(count, 2), min(count, 10)))
    watched = min(end, opens + typical_step(laid, max(operations / 30, 1500 * laid.capacity.operations)))
    times = np.linspace(0, end, _POINTS + 1).astype(np.int64)
    curves, shares = [], []
    for replication in range(first, first + count):
        recording, areas = Recording(laid, replication, bits(Note.MACHINE, Note.WORKER)), {0: 0.0}
        for time in sorted({*times[1:].tolist(), opens, watched}):
            recording.advance(time)
            areas[time] = recording.run.simulation.area(Total.WIP)
            if time == opens:
                recording.start = opens
            if time == watched and recording.end > opens:
                shares.append(bottleneck_shares(recording, laid))
                recording.close()
                recording.start = NEVER
        curves.append(np.diff([areas[time] for time in times.tolist()]) / np.diff(times))
    means, half_widths = interval(np.array(curves))
    resources = laid.capacity.resources
    ranking = zip(resources, *interval(np.array(shares or [np.zeros(len(resources))])), strict=True)
    return {
        "replications": count,
        "wip": {
            "minutes": ((times[1:] + times[:-1]) / 2 / MINUTE).tolist(),
            "mean": means.tolist(),
            "half_width": np.nan_to_num(half_widths).tolist(),
            "opens": opens / MINUTE,
        },
        "bottlenecks": sorted(
            ({"kind": r.kind, "name": r.name, **figure(mean, half)} for r, mean, half in ranking),
            key=lambda e: -e["mean"],
        ),
    }
