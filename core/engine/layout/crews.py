"""The rows of crews and their workers."""

from collections import Counter

from floorsweep.core.engine.layout.dispatching import crew_policy
from floorsweep.core.engine.layout.draft import Draft
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty
from floorsweep.core.model.plant import Plant

FEWEST_SEATS = 16  # a crew with fewer stations looks at them all, and needs no bracket


def _stations_served(plant: Plant) -> Counter[str | None]:
    return Counter(station.crew for station in plant.stations.values())


def seats(plant: Plant) -> dict[str, int]:
    """Each station's place in its crew's bracket. The leaves are the bracket's second half."""
    next_seat = _stations_served(plant)
    found = {}
    for name, station in plant.stations.items():
        found[name] = next_seat[station.crew]
        next_seat[station.crew] += 1
    return found


def _add_workers(draft: Draft, name: str) -> None:
    crew = draft.plant.crews[name]
    stations = draft.plant.stations
    for member in crew.everyone.values():
        skills = dict.fromkeys(stations, 1.0) if member.skills is None else member.skills
        speeds = draft.add_reals(member.speed * skills.get(station, 0) for station in stations)
        calendar = draft.calendar(crew.shifts if member.shifts is None else member.shifts)
        for _ in range(member.size):
            draft.add(state.Worker(crew=draft.crews[name], calendar=calendar, speeds=speeds))


def _add_bracket(draft: Draft, stations: int) -> int:
    first = draft.count(state.Seat)
    for _ in range(2 * stations):
        draft.add(state.Seat())
    return first


def add_crews(draft: Draft) -> None:
    stations = draft.plant.stations.values()
    served = _stations_served(draft.plant)
    has_distances = any(station.position for station in stations)
    for name, crew in draft.plant.crews.items():
        first_worker = draft.count(state.Worker)
        _add_workers(draft, name)
        policy = crew_policy(draft, name)
        alike = all(member.skills is None for member in crew.everyone.values())
        bracket = NONE
        if alike and served[name] >= FEWEST_SEATS and draft.factory.policies[policy].sorts_across_stations:
            bracket = _add_bracket(draft, served[name])
        row = state.Crew(
            first_worker=first_worker,
            workers=draft.count(state.Worker) - first_worker,
            policy=policy,
            alike=alike,
            bracket=bracket,
            repairs=any(name in station.menders for station in stations),
            finishes=crew.at_shift_end == "finish" or name in draft.factory.fleets,
            pace=TICKS_PER_MINUTE / crew.walking_speed if has_distances else 0,
            gauges=draft.gauges.first(Duty, name),
        )
        draft.add(row)
