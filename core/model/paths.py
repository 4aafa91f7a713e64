"""Distances on a plant's paths."""

from functools import lru_cache
from typing import Any

from floorsweep.core.model.factory import Factory


@lru_cache(1024)
def _times_from(roads: Any, start: str) -> dict[str, float]:
    import networkx

    return dict(networkx.single_source_dijkstra_path_length(roads, start, weight="time"))


def driving_time(factory: Factory, start: str, end: str) -> float:
    """By the shortest way, with no other vehicle on it."""
    return _times_from(factory.roads, start)[end]


def trip_ends(factory: Factory, fleet: str | None) -> list[str]:
    """The places at which a fleet's vehicles become free."""
    stations = factory.plant.stations.values()
    return list(dict.fromkeys(station.trip.end for station in stations if station.trip and station.crew == fleet))
