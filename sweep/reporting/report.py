"""report.html, and the template engine of the other pages. A page is one file that needs no network."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from floorsweep.core.analysis.metrics import MACHINE_STATES
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.analysis.bottleneck.reliefs import Key, Reliefs
from floorsweep.sweep.reporting import charts, tabulation, wording
from floorsweep.sweep.reporting.bottleneck_wording import bottleneck_text, gain_title, omissions
from floorsweep.sweep.reporting.diagram import diagram
from floorsweep.sweep.storage.folder import Folder

_LONGEST_STUDY_TEXT = 50_000


@cache
def _plotly() -> str:
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")


def page(template: str, **content: Any) -> bytes:
    engine = Environment(loader=FileSystemLoader(Path(__file__).with_name("pages")), autoescape=True, trim_blocks=True)
    return engine.get_template(template).render(plotly=_plotly(), **content).encode()


def _assumptions(summary: Mapping[str, Any], factory: Factory | None) -> list[str]:
    lines = [
        f"Each replication covers {wording.run_text(summary)}."
        if factory
        else f"Your own model, with {wording.run_text(summary)}."
    ]
    lines.append(
        "Intervals cover the randomness of the simulation. They do not cover errors in the times and rates given."
    )
    if summary.get("best"):
        lines.append(
            "All designs met the same random numbers. The figures at the top come from "
            f"{summary['best']['replications']:,} fresh replications that had no part in the choice."
        )
    if factory is None:
        return lines
    plant, stations = factory.plant, factory.plant.stations.values()
    if plant.demand.is_endless:
        lines.append("Supply is endless and all that is made is sold, so throughput is the plant's capacity.")
    elif plant.demand.gap:
        lines.append(f"An order arrives every {plant.demand.gap:.4g} min on average, and none is lost.")
    elif factory.book:
        scaled = f", {plant.demand.scale:g} times as many as its file has" * (plant.demand.scale != 1)
        lines.append(f"Demand is an order book of {len(factory.book.names):,} orders{scaled}.")
    lines.append("Delivery figures cover every order that arrived in the window, followed past its end.")
    if unlimited := sum(station.places is None for station in stations):
        lines.append(f"{unlimited} of {len(stations)} stations have an unlimited buffer.")
    if reliable := sum(not station.failures for station in stations):
        lines.append(f"{reliable} of {len(stations)} stations never fail.")
    if not plant.shifts:
        lines.append("The plant runs round the clock, with no shifts or breaks.")
    if plant.crews and not factory.fleets and not any(station.position for station in stations):
        lines.append("Workers lose no time in walking.")
    return lines


def _marks(floor: Mapping[str, Any], factory: Factory) -> dict[str, set[str]]:
    """By station: the kinds of its things that the sentence on the bottleneck names."""
    named = list(floor["together"]["of"]) if floor["together"] else []
    if floor["verdict"] in ("clear", "tie"):
        named += [entry for entry in floor["bottlenecks"] if entry["contender"]]
    keys = {Key(entry["kind"], entry["name"], entry["crew"]) for entry in named}
    marks = defaultdict[str, set[str]](set)
    for relief in Reliefs(factory):
        if relief.key in keys:
            for station in relief.stations:
                marks[station].add(relief.kind)
    return dict(marks)


def _plant(
    summary: Mapping[str, Any], factory: Factory, metrics: charts.Figures
) -> tuple[dict[str, Any], dict[str, Any]]:
    drawing, floor = diagram(factory), summary.get("floor")
    for node in drawing["nodes"]:
        shares = [metrics[f"stations.{node['name']}.{state}"]["mean"] or 0 for state in MACHINE_STATES]
        node["shares"] = [
            entry for entry in zip(MACHINE_STATES, accumulate(shares, initial=0), shares, strict=False) if entry[2]
        ]
        places, queue = node["station"].places, metrics[f"stations.{node['name']}.queue"]["mean"] or 0
        node["room"] = (
            "no buffer" if places == 0 else f"queue {queue:,.1f}" + ("" if places is None else f" of {places}")
        )
    base = summary.get("base", {})
    figures = {
        "stations": charts.shares(metrics, "stations", list(factory.plant.stations)),
        "crews": charts.shares(metrics, "crews", list(factory.plant.crews)) if factory.plant.crews else None,
        "delivery": charts.delivery(metrics, base.get("metrics") if base.get("metrics") != metrics else None),
        "wip": floor and charts.wip(floor["wip"]),
    }
    if floor and floor["verdict"] != "none":
        unit = summary["units"][floor["metric"]]
        figures["bottlenecks"] = charts.bottlenecks(floor["bottlenecks"], gain_title(summary), unit)
    content = {
        "diagram": drawing,
        "marked": _marks(floor, factory) if floor else {},
        "omissions": floor and omissions(summary),
        "bottleneck": floor and bottleneck_text(summary, metrics),
        "shown_as": ", with the best design"
        if summary.get("best")
        else ", with the nearest design"
        if summary.get("nearest")
        else "",
    }
    return content, figures


def write_report(folder: Folder, summary: Mapping[str, Any], factory: Factory | None) -> None:
    """`factory` is the design that the result is about."""
    design = wording.subject(summary)
    content, figures = _plant(summary, factory, design["metrics"]) if factory and design else ({}, {})
    figures |= {"progress": charts.progress(summary), "front": charts.front(summary)}
    if variables := summary.get("importance", {}).get("variables"):
        effects = [value for entry in variables[:3] for value in entry["effects"]]
        span = [
            min(effects) - 0.08 * (max(effects) - min(effects)),
            max(effects) + 0.08 * (max(effects) - min(effects)),
        ]
        figures["importance"] = charts.importance(variables)
        figures |= {
            f"effect{i}": charts.effect(entry, summary["importance"]["of"], span)
            for i, entry in enumerate(variables[:3])
        }
    tables = {
        "figures": tabulation.figures(summary, titles=True),
        "variables": tabulation.variables(summary),
        "limits": tabulation.limits(summary),
        "products": tabulation.by_product(summary, total=True),
        "front": tabulation.front(summary),
        "designs": tabulation.designs(summary, 15),
    }
    html = page(
        "report.html",
        title=summary["name"],
        summary=summary,
        scope=wording.scope_text(summary),
        answer=content.get("bottleneck") if summary["command"] == "simulate" else wording.finding(summary),
        notes=wording.selection_notes(summary),
        tables=tables,
        charts={name: figure for name, figure in figures.items() if figure},
        states=MACHINE_STATES,
        colours=charts.COLOURS,
        assumptions=_assumptions(summary, factory),
        study_text=(folder.path / "study" / "study.yaml").read_text("utf-8")[:_LONGEST_STUDY_TEXT],
        version=folder.manifest()["versions"]["floorsweep"],
        **content,
    )
    folder.write("report.html", html)
