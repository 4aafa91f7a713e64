"""Where to draw each station, and the flows between them. Lengths are in pixels."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Station
from floorsweep.sweep.analysis.flows import Flow, flows

_WIDTH = 124  # of a station's box
_HEIGHT = 62
_GAP_X = 36
_GAP_Y = 26
_MARGIN = 4
_TOP_MARGIN = 18  # room for the arrows that arch over the first row
_ARCH = 21
_COLUMNS = 7  # in a band
_ROWS = 6  # in a column
_MOST_FLOWS = 400


class _Cell(NamedTuple):
    column: int
    row: int


class _Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Node:
    """A station's box, by its upper left corner."""

    name: str
    station: Station
    x: int
    y: int

    @property
    def centre(self) -> _Point:
        return _Point(self.x + _WIDTH / 2, self.y + _HEIGHT / 2)


@dataclass(frozen=True)
class Arrow:
    path: str  # in SVG's notation
    rework: bool


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    nodes: list[Node]
    arrows: list[Arrow]
    box: tuple[int, int] = (_WIDTH, _HEIGHT)


def _depths(names: list[str], drawn: list[Flow]) -> dict[str, int]:
    """How far along the flow each station lies. Without any flows, they follow the order of the file."""
    if not drawn:
        return {name: index for index, name in enumerate(names)}
    feeders = defaultdict[str, list[str]](list)
    for flow in drawn:
        feeders[flow.target].append(flow.source)
    depths: dict[str, int] = {}
    for name in names:
        earlier = [depths[feeder] for feeder in feeders[name] if feeder in depths]
        depths[name] = 1 + max(earlier, default=-1)
    return depths


def _cells(names: list[str], drawn: list[Flow]) -> dict[str, _Cell]:
    """Columns follow the flow, and wrap round in bands, every other one from right to left."""
    depths = _depths(names, drawn)
    layers = [[name for name in names if depths[name] == depth] for depth in range(max(depths.values()) + 1)]
    columns = [layer[start : start + _ROWS] for layer in layers for start in range(0, len(layer), _ROWS)]
    bands = [columns[start : start + _COLUMNS] for start in range(0, len(columns), _COLUMNS)]
    cells = {}
    top = 0
    for number, band in enumerate(bands):
        for place, stations in enumerate(band):
            column = _COLUMNS - 1 - place if number % 2 else place
            for row, name in enumerate(stations, top):
                cells[name] = _Cell(column, row)
        top += max(map(len, band))
    return cells


def _node(name: str, station: Station, cell: _Cell) -> Node:
    x = _MARGIN + cell.column * (_WIDTH + _GAP_X)
    y = _TOP_MARGIN + cell.row * (_HEIGHT + _GAP_Y)
    return Node(name, station, x, y)


def _edge(node: Node, towards: Node) -> _Point:
    """Where the line between two centres leaves the first box."""
    centre = node.centre
    dx = towards.centre.x - centre.x
    dy = towards.centre.y - centre.y
    scale = 1 / max(abs(dx) / (_WIDTH / 2 + 2), abs(dy) / (_HEIGHT / 2 + 2))
    return _Point(round(centre.x + dx * scale, 1), round(centre.y + dy * scale, 1))


def _line(source: Node, target: Node) -> str:
    start = _edge(source, target)
    end = _edge(target, source)
    return f"M{start.x},{start.y}L{end.x},{end.y}"


def _arch(source: Node, target: Node) -> str:
    start = source.centre.x
    end = target.centre.x
    y = source.y
    return f"M{start},{y}C{start},{y - _ARCH} {end},{y - _ARCH} {end},{y - 2}"


def _arrow(source: Node, target: Node, is_rework: bool) -> Arrow:
    """Within a row, it arches over the boxes between, or over the arrow that goes the other way."""
    are_neighbours = abs(source.x - target.x) <= _WIDTH + _GAP_X
    if source.y == target.y and (is_rework or not are_neighbours):
        return Arrow(_arch(source, target), is_rework)
    return Arrow(_line(source, target), is_rework)


def _rework_flows(stations: dict[str, Station]) -> list[Flow]:
    found = []
    for name, station in stations.items():
        if station.rework and station.rework.to and station.rework.to != name:
            found.append(Flow(name, station.rework.to))
    return found


def diagram(factory: Factory) -> Diagram:
    stations = factory.plant.stations
    drawn = [flow for flow, _ in flows(factory).most_common(_MOST_FLOWS)]
    rework = _rework_flows(stations)
    cells = _cells(list(stations), drawn)
    nodes = {name: _node(name, station, cells[name]) for name, station in stations.items()}
    return Diagram(
        width=max(node.x for node in nodes.values()) + _WIDTH + _MARGIN,
        height=max(node.y for node in nodes.values()) + _HEIGHT + _MARGIN,
        nodes=list(nodes.values()),
        arrows=[_arrow(nodes[flow.source], nodes[flow.target], flow in rework) for flow in drawn + rework],
    )
