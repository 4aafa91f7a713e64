"""The rows of machines, and of the ways in which each goes down."""

from floorsweep.core.engine.layout.draft import Draft, salt, ticks_or
from floorsweep.core.engine.servicing import Servicing
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NONE, Cause, Fate, Share
from floorsweep.core.model.distributions import constant
from floorsweep.core.times import merged, ticks


def _failure(draft: Draft, station: str, number: int, position: int) -> state.Mode:
    failure = draft.plant.stations[station].failures[position]
    starts_new = failure.between.is_fixed and not draft.plant.finds_warmup
    return state.Mode(
        machine=draft.count(state.Machine),
        cause=Cause.FAILURE,
        salt=salt("failure", station, number, failure.name or position),
        on_busy_clock=failure.clock == "busy",
        between=draft.dist(failure.between),
        repair=draft.dist(failure.repair),
        crew=draft.crews[failure.crew],
        fate=Fate[failure.job.upper()],
        dated=failure.age is not None,
        spent_at_start=ticks_or(failure.age, 0),
        age_known=failure.age is not None or starts_new,
    )


def _maintenance(draft: Draft, servicing: Servicing, name: str, number: int, position: int) -> state.Mode:
    station = draft.plant.stations[name]
    work = station.maintenance[position]
    failures = [failure.name for failure in station.failures]
    return state.Mode(
        machine=draft.count(state.Machine),
        cause=Cause.MAINTENANCE,
        salt=salt("maintenance", name, number, position),
        on_busy_clock=work.clock == "busy",
        between=draft.dist(constant(work.every)),
        repair=draft.dist(work.duration),
        crew=draft.crews[work.crew],
        dated=work.first is not None,
        first_service=ticks_or(servicing.first_service(name, number, work), NONE),
        turn=servicing.turn(name, number, work),
        phase_salt=salt("phase", name, position),
        first_renewed=draft.add_indices(failures.index(failure) for failure in work.renews),
        renewed=len(work.renews),
        busy_share=servicing.busy_share(name) if station.renews_across_clocks(work) else 1.0,
    )


def add_machines(draft: Draft, servicing: Servicing, name: str) -> None:
    """Each machine's modes are its failures, then its maintenance plans, then one for all outages."""
    station = draft.plant.stations[name]
    edges = merged((ticks(outage.at), ticks(outage.at) + ticks(outage.duration)) for outage in station.outages)
    first_outage = draft.add_indices(edges)
    for number in range(station.machines):
        first_mode = draft.count(state.Mode)
        for position in range(len(station.failures)):
            draft.add(_failure(draft, name, number, position))
        for position in range(len(station.maintenance)):
            draft.add(_maintenance(draft, servicing, name, number, position))
        if edges:
            outages = state.Mode(
                machine=draft.count(state.Machine),
                cause=Cause.OUTAGE,
                dated=True,
                first_outage=first_outage,
                outages=len(edges) // 2,
            )
            draft.add(outages)
        machine = state.Machine(
            station=draft.stations[name],
            gauges=draft.gauges.first(Share, name),
            first_mode=first_mode,
            modes=draft.count(state.Mode) - first_mode,
        )
        draft.add(machine)
