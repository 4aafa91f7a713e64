"""The rows of stations, with their shelves and setups, and of pallets."""

from collections import defaultdict
from typing import NamedTuple

from floorsweep.core.engine.layout.crews import seats
from floorsweep.core.engine.layout.dispatching import station_policy, term
from floorsweep.core.engine.layout.draft import Draft, numbered, ticks_or
from floorsweep.core.engine.layout.machines import add_machines
from floorsweep.core.engine.layout.routes import Routes
from floorsweep.core.engine.servicing import Servicing
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NEVER, NONE, Share, Use
from floorsweep.core.model.plant import Setup
from floorsweep.core.times import ticks

_LONGEST_WAITING_FIRST = ("waited", -1.0)


class _Setups(NamedTuple):
    first: int  # of the matrix; or, where all setups are alike, their distribution
    classes: int = 0
    width: int = 0


def _add_setups(draft: Draft, setup: Setup | None) -> _Setups:
    """Each product that the matrix names is a class of its own. All others share the first, which needs no setup."""
    if setup is None:
        return _Setups(NONE)
    if setup.always:
        return _Setups(draft.dist(setup.always))
    named = ["", *dict.fromkeys(name for last, times in setup.pairs.items() for name in (last, *times))]
    matrix = [draft.dist(setup.pairs.get(last, {}).get(product)) for last in named for product in named]
    classes = {name: index for index, name in enumerate(named)}
    return _Setups(
        first=draft.add_indices(matrix),
        classes=draft.add_indices(classes.get(name, 0) for name in draft.factory.parts_first),
        width=len(named),
    )


def _side_gates(routes: Routes) -> defaultdict[str, list[int]]:
    """By station: the gates of the steps for which it is one of several alternatives."""
    found = defaultdict[str, list[int]](list)
    for stations, gate in routes.gates.items():
        if len(stations) > 1:
            for station in stations:
                found[station].append(gate)
    return found


def add_stations(draft: Draft, routes: Routes) -> None:
    servicing = Servicing(draft.factory)
    side_gates = _side_gates(routes)
    seat_of = seats(draft.plant)
    takes_pallet = numbered(pallets.start for pallets in draft.plant.pallets.values())
    frees_pallet = numbered(pallets.end for pallets in draft.plant.pallets.values())
    for name, station in draft.plant.stations.items():
        sort_by = routes.sortings[name].by
        setups = _add_setups(draft, station.setup)
        x, y = station.position or (0, 0)
        row = state.Station(
            first_machine=draft.count(state.Machine),
            machines=station.machines,
            buffer=NEVER if station.places is None else station.places,
            first_shelf=draft.count(state.Shelf),
            shelves=len(routes.shelves[name]),
            first_side_gate=draft.add_indices(side_gates[name]),
            side_gates=len(side_gates[name]),
            policy=station_policy(draft, name),
            sortable=sort_by is not None,
            sort_by=term(*sort_by or _LONGEST_WAITING_FIRST),
            crew=draft.crews[station.crew],
            seat=seat_of[name],
            setup_crew=draft.crews[station.setters],
            setups=setups.first,
            setup_classes=setups.classes,
            setup_width=setups.width,
            load=draft.dist(station.load),
            unload=draft.dist(station.unload),
            takes_pallet=takes_pallet[name],
            frees_pallet=frees_pallet[name],
            calendar=draft.calendar(station.shifts),
            finishes=station.at_shift_end == "finish",
            driven=station.trip is not None,
            gauges=draft.gauges.first(Share, name),
            x=x,
            y=y,
        )
        if station.conveyor:
            row.transit = ticks(station.conveyor.transit)
        if station.batch:
            row.batch_size = station.batch.size
            row.batch_min = station.batch.fewest
            if row.batch_min > 1:
                row.batch_wait = ticks_or(station.batch.wait, NEVER)
        draft.add(row)
        for shelf in routes.shelves[name]:
            draft.add(state.Shelf(hands=shelf.hands))
        add_machines(draft, servicing, name)


def add_pallets(draft: Draft) -> None:
    for name, pallets in draft.plant.pallets.items():
        pool = state.Pool(
            count=pallets.count,
            station=draft.stations[pallets.start],
            return_time=ticks(pallets.return_time),
            gauges=draft.gauges.first(Use, name),
        )
        draft.add(pool)
