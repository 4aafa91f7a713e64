"""report.html."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from floorsweep.core.analysis.metrics import MACHINE_STATES
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.analysis.bottleneck.reliefs import Reliefs
from floorsweep.sweep.reporting import result_charts, tabulation
from floorsweep.sweep.reporting.assumptions import assumptions
from floorsweep.sweep.reporting.bottleneck_wording import bottleneck_text, omissions
from floorsweep.sweep.reporting.charts import COLOURS, Chart
from floorsweep.sweep.reporting.diagram import Diagram, diagram
from floorsweep.sweep.reporting.page import page
from floorsweep.sweep.reporting.recommendation_wording import finding, selection_notes
from floorsweep.sweep.reporting.wording import scope_text
from floorsweep.sweep.results import AnySummary, Bottleneck, Candidate, DesignSpaceSummary, Estimate, OptimizeSummary
from floorsweep.sweep.storage.folder import Folder

_LONGEST_STUDY_TEXT = 50_000
_EFFECT_CHARTS = 3  # report.html has places for so many


class _Segment(NamedTuple):
    """One state's part of the bar in a station's box. The whole bar has a length of 1."""

    state: str
    start: float
    share: float


@dataclass(frozen=True)
class _PlantSection:
    """What the report shows of the floor of the design that it is about."""

    title: str
    diagram: Diagram
    rooms: dict[str, str]  # by station: its queue and buffer in words
    bars: dict[str, list[_Segment]]  # by station
    marks: dict[str, set[str]]  # by station: the kinds of its parts that are the bottleneck
    bottleneck_text: str | None
    omissions: list[str]


def _plant_title(summary: AnySummary) -> str:
    if isinstance(summary, DesignSpaceSummary):
        if summary.best:
            return "The plant, with the best design"
        if summary.nearest:
            return "The plant, with the nearest design"
    return "The plant"


def _room(station: str, places: int | None, metrics: Mapping[str, Estimate]) -> str:
    if places == 0:
        return "no buffer"
    queue = metrics[f"stations.{station}.queue"].mean or 0
    if places is None:
        return f"queue {queue:,.1f}"
    return f"queue {queue:,.1f} of {places}"


def _bar(station: str, metrics: Mapping[str, Estimate]) -> list[_Segment]:
    segments = []
    start: float = 0
    for state in MACHINE_STATES:
        if share := metrics[f"stations.{station}.{state}"].mean:
            segments.append(_Segment(state, start, share))
            start += share
    return segments


def _marks(bottleneck: Bottleneck, factory: Factory) -> dict[str, set[str]]:
    """By station: the kinds of its parts that the sentence on the bottleneck names."""
    named: list[Candidate] = []
    if bottleneck.together:
        named += bottleneck.together.of
    if bottleneck.is_found:
        named += bottleneck.contenders
    marks = defaultdict[str, set[str]](set)
    for relief in Reliefs(factory):
        if any(relief.relieves(candidate) for candidate in named):
            for station in relief.stations:
                marks[station].add(relief.kind)
    return dict(marks)


def _plant_section(summary: AnySummary, factory: Factory, metrics: Mapping[str, Estimate]) -> _PlantSection:
    stations = factory.plant.stations
    bottleneck = summary.bottleneck
    return _PlantSection(
        title=_plant_title(summary),
        diagram=diagram(factory),
        rooms={name: _room(name, station.places, metrics) for name, station in stations.items()},
        bars={name: _bar(name, metrics) for name in stations},
        marks=_marks(bottleneck, factory) if bottleneck else {},
        bottleneck_text=bottleneck_text(bottleneck, metrics, summary.units) if bottleneck else None,
        omissions=omissions(bottleneck, summary.run) if bottleneck else [],
    )


def _other_base_metrics(summary: AnySummary, metrics: Mapping[str, Estimate]) -> Mapping[str, Estimate]:
    """Those of the design as written, unless they are the ones given."""
    if isinstance(summary, DesignSpaceSummary) and summary.base and summary.base.metrics != metrics:
        return summary.base.metrics
    return {}


def _plant_charts(summary: AnySummary, factory: Factory, metrics: Mapping[str, Estimate]) -> dict[str, Chart]:
    plant = factory.plant
    charts = {
        "stations": result_charts.time_shares(metrics, "stations", list(plant.stations)),
        "delivery": result_charts.delivery(metrics, _other_base_metrics(summary, metrics)),
    }
    if plant.crews:
        charts["crews"] = result_charts.time_shares(metrics, "crews", list(plant.crews))
    if summary.floor:
        charts["wip"] = result_charts.wip(summary.floor.wip)
    if summary.bottleneck and summary.bottleneck.verdict != "none":
        charts["bottlenecks"] = result_charts.gains(summary.bottleneck, summary.units)
    return charts


def _design_space_charts(summary: DesignSpaceSummary) -> dict[str, Chart]:
    charts = {}
    if isinstance(summary, OptimizeSummary) and summary.progress and summary.best:
        charts["progress"] = result_charts.progress(summary, summary.best)
    if summary.front:
        charts["front"] = result_charts.front(summary.goals, summary.front, summary.base)
    if variables := summary.importance.variables:
        charts["importance"] = result_charts.importance(variables)
        effects = result_charts.effects(variables[:_EFFECT_CHARTS], summary.importance.of)
        charts |= {f"effect{place}": effect for place, effect in enumerate(effects)}
    return charts


def _tables(summary: AnySummary) -> dict[str, tabulation.Rows]:
    tables = {
        "figures": tabulation.figures(summary, titles=True),
        "limits": tabulation.limits(summary),
        "products": tabulation.by_product(summary, total=True),
    }
    if isinstance(summary, DesignSpaceSummary):
        tables["variables"] = tabulation.variables(summary)
        tables["front"] = tabulation.front(summary)
        tables["designs"] = tabulation.designs(summary, most=15)
    return tables


def write_report(folder: Folder, summary: AnySummary, factory: Factory | None) -> None:
    """`factory` is the design that the result is about, or None for the user's own model."""
    plant = None
    answer = None
    notes: list[str] = []
    charts: dict[str, Chart] = {}  # by the id of their place in the page
    if factory and (design := summary.subject):
        plant = _plant_section(summary, factory, design.metrics)
        answer = plant.bottleneck_text
        charts |= _plant_charts(summary, factory, design.metrics)
    if isinstance(summary, DesignSpaceSummary):
        answer = finding(summary)
        notes = selection_notes(summary)
        charts |= _design_space_charts(summary)
    study_text = (folder.path / "study" / "study.yaml").read_text("utf-8")
    html = page(
        "report.html",
        title=summary.name,
        summary=summary,
        scope=scope_text(summary),
        answer=answer,
        notes=notes,
        plant=plant,
        tables=_tables(summary),
        charts=charts,
        states=MACHINE_STATES,
        colours=COLOURS,
        assumptions=assumptions(summary, factory),
        study_text=study_text[:_LONGEST_STUDY_TEXT],
        version=folder.read_manifest().versions["floorsweep"],
    )
    folder.write("report.html", html)
