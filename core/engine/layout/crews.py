"""The rows of crews and their workers."""

from array import array
from collections import Counter

from floorsweep.core.engine.layout.dispatching import crew_policy
from floorsweep.core.engine.layout.draft import Draft
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty
from floorsweep.core.model.plant import Member, Plant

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


def _speeds(draft: Draft, member: Member) -> "array[float]":
    """By station."""
    if member.skills is None:
        return array("d", [member.speed]) * len(draft.plant.stations)
    speeds = array("d", [0]) * len(draft.plant.stations)
    for station, skill in member.skills.items():
        speeds[draft.stations[station]] = member.speed * skill
    return speeds


def _add_workers(draft: Draft, name: str, alike: bool) -> None:
    crew = draft.plant.crews[name]
    for member in crew.everyone.values():
        speeds = draft.add_reals(_speeds(draft, member))
        calendar = draft.calendar(crew.shifts if member.shifts is None else member.shifts)
        trade = NONE if alike or member.size == 0 else _add_trade(draft, name, member)
        for _ in range(member.size):
            draft.add(state.Worker(crew=draft.crews[name], trade=trade, calendar=calendar, speeds=speeds))


def _skilled_at(draft: Draft, member: Member) -> list[str]:
    if member.skills is None:
        return list(draft.plant.stations)
    return [station for station, skill in member.skills.items() if skill > 0]


def _add_trade(draft: Draft, crew: str, member: Member) -> int:
    own = [draft.stations[name] for name in _skilled_at(draft, member) if draft.plant.stations[name].crew == crew]
    row = state.Trade(
        first_worker=draft.count(state.Worker),
        workers=member.size,
        first_station=draft.add_indices(own),
        stations=len(own),
    )
    return draft.add(row)


def _add_trades_by_station(draft: Draft, crew: str, first_trade: int) -> int:
    trades: dict[str, list[int]] = {station: [] for station in draft.plant.stations}
    members = [member for member in draft.plant.crews[crew].everyone.values() if member.size]
    for trade, member in enumerate(members, first_trade):
        for station in _skilled_at(draft, member):
            trades[station].append(trade)
    firsts = [draft.add_indices(own) for own in trades.values()]
    return draft.add_indices([*firsts, len(draft.indices)])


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
        first_trade = draft.count(state.Trade)
        alike = all(member.skills is None for member in crew.everyone.values())
        _add_workers(draft, name, alike)
        policy = crew_policy(draft, name)
        bracket = NONE
        if alike and served[name] >= FEWEST_SEATS and draft.factory.policies[policy].sorts_across_stations:
            bracket = _add_bracket(draft, served[name])
        row = state.Crew(
            first_worker=first_worker,
            workers=draft.count(state.Worker) - first_worker,
            policy=policy,
            alike=alike,
            trades_by_station=NONE if alike else _add_trades_by_station(draft, name, first_trade),
            bracket=bracket,
            repairs=any(name in station.menders for station in stations),
            finishes=crew.at_shift_end == "finish" or name in draft.factory.fleets,
            pace=TICKS_PER_MINUTE / crew.walking_speed if has_distances else 0,
            gauges=draft.gauges.first(Duty, name),
        )
        draft.add(row)
