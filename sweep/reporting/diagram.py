"""Where to draw each station, and the flows between them."""

from collections import Counter
from itertools import pairwise, product
from typing import Any

from floorsweep.core.model.factory import Factory

WIDTH, HEIGHT, _GAP_X, _GAP_Y = 124, 62, 36, 26
_COLUMNS = 7
_MOST_FLOWS = 400


def flows(factory: Factory) -> Counter[tuple[str, str]]:
    """For each two stations: in how many steps of fixed routes a job goes from the first to the second."""
    found = Counter[tuple[str, str]]()
    for name, spec in factory.products.items():
        route = factory.route(name)
        steps = list(pairwise(route)) if spec.route_order == "fixed" else []
        steps += [(factory.route(part)[-1], route[0]) for part in spec.parts]
        found.update(
            (a.station, b.station)
            for before, after in steps
            for a, b in product(before, after)
            if a.station != b.station
        )
    return found


def _cells(factory: Factory, flows: list[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    """Columns follow the flow, and wrap round in bands, every other one from right to left."""
    names, before = list(factory.plant.stations), dict[str, list[str]]()
    for a, b in flows:
        before.setdefault(b, []).append(a)
    depths: dict[str, int] = {}
    for index, name in enumerate(names):
        depths[name] = 1 + max((depths[a] for a in before.get(name, []) if a in depths), default=-1) if flows else index
    layers = [[name for name in names if depths[name] == depth] for depth in range(max(depths.values()) + 1)]
    columns = [layer[start : start + 6] for layer in layers for start in range(0, len(layer), 6)]
    cells, top = dict[str, tuple[int, int]](), 0
    for band, start in enumerate(range(0, len(columns), _COLUMNS)):
        for place, column in enumerate(columns[start : start + _COLUMNS]):
            cells |= {name: (_COLUMNS - 1 - place if band % 2 else place, top + row) for row, name in enumerate(column)}
        top += max(map(len, columns[start : start + _COLUMNS]))
    return cells


def _edge(centre: tuple[float, float], towards: tuple[float, float]) -> tuple[float, float]:
    dx, dy = towards[0] - centre[0], towards[1] - centre[1]
    scale = 1 / max(abs(dx) / (WIDTH / 2 + 2), abs(dy) / (HEIGHT / 2 + 2))
    return round(centre[0] + dx * scale, 1), round(centre[1] + dy * scale, 1)


def diagram(factory: Factory) -> dict[str, Any]:
    stations = factory.plant.stations
    drawn = [flow for flow, _ in flows(factory).most_common(_MOST_FLOWS)]
    cells = _cells(factory, drawn)
    corners = {name: (4 + x * (WIDTH + _GAP_X), 18 + y * (HEIGHT + _GAP_Y)) for name, (x, y) in cells.items()}
    centres = {name: (x + WIDTH / 2, y + HEIGHT / 2) for name, (x, y) in corners.items()}
    rework = [(name, s.rework.to) for name, s in stations.items() if s.rework and s.rework.to not in (None, name)]
    arrows = []
    for a, b in [*drawn, *rework]:
        assert b is not None
        (x1, y1), (x2, y2) = _edge(centres[a], centres[b]), _edge(centres[b], centres[a])
        path = f"M{x1},{y1}L{x2},{y2}"
        if cells[a][1] == cells[b][1] and (
            abs(cells[a][0] - cells[b][0]) > 1 or (a, b) in rework
        ):  # over those between
            (x1, y1), (x2, _) = (centres[a][0], corners[a][1]), centres[b]
            path = f"M{x1},{y1}C{x1},{y1 - 21} {x2},{y1 - 21} {x2},{y1 - 2}"
        arrows.append({"path": path, "rework": (a, b) in rework})
    return {
        "width": max(x for x, _ in corners.values()) + WIDTH + 4,
        "height": max(y for _, y in corners.values()) + HEIGHT + 4,
        "box": (WIDTH, HEIGHT),
        "arrows": arrows,
        "nodes": [
            {"name": name, "x": corners[name][0], "y": corners[name][1], "station": s} for name, s in stations.items()
        ],
    }
