"""A forecast's tables, as rows of text with a header first."""

from collections.abc import Mapping
from typing import Any

from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.sweep.reporting.wording import plain
from floorsweep.sweep.results import Estimate
from floorsweep.sweep.results.naming import unit_name

Summary = Mapping[str, Any]
Rows = list[list[str]]


def _row(forecast: Summary, name: str, title: str) -> list[str]:
    figure, unit = forecast["metrics"][name], forecast["units"][name]
    ends = [f"{end * (100 if unit == 'share' else 1):,.1f}" for end in figure["interval"] or []]
    return [title, unit_name(unit), plain(Estimate.model_validate(figure), unit), " to ".join(ends)]


def figures(forecast: Summary) -> Rows:
    names = [
        name
        for name in forecast["metrics"]
        if name in HEADLINE and name not in {"unfinished", "flow_time", "delivery_time_p95"}
    ]
    return [["Metric", "Unit", "Expected", "90% of outcomes"], *(_row(forecast, name, name) for name in names)]


def loads(forecast: Summary) -> Rows:
    names = sorted(
        (name for name in forecast["metrics"] if name.endswith((".busy", ".working"))),
        key=lambda name: -(forecast["metrics"][name]["mean"] or 0),
    )
    return [
        ["Load", "Unit", "Expected", "90% of outcomes"],
        *(
            _row(forecast, name, name.partition(".")[2].rpartition(".")[0] + " (crew)" * name.startswith("crews"))
            for name in names
        ),
    ]


def at_risk(forecast: Summary) -> Rows:
    rows = []
    for order in forecast["at_risk"]:
        times = order.get("dates") or [
            time if time is None else f"{time:,.1f}" for time in (order["due"], order["delivery"], *order["interval"])
        ]
        due, middle, low, high = (str(time or "not soon").replace("T", " ")[:16] for time in times)
        rows.append([order["order"], order["product"], f"{order['late']:.0%}", due, middle, f"{low} to {high}"])
    return [["Order at risk", "Product", "Chance late", "Due", "Expected", "90% of outcomes"], *rows] if rows else []


def calibration(summary: Summary) -> Rows:
    rows = []
    for found in summary["calibration"]:
        drift = (
            found["drift"]
            and f"drift at minute {found['drift']['since']:,.0f}, from {found['drift']['mean_before']:.3g}"
        )
        remark = drift or (
            "too few to use" if not found["used"] else "differs from the study" if found["differs"] else ""
        )
        rows.append(
            [
                found["path"],
                "none" if found["stated"] is None else f"{found['stated']:.4g}",
                plain(Estimate.model_validate(found)),
                f"{found['observations']:,}",
                remark,
            ]
        )
    return [["Mean time (min)", "In the study", "Observed", "Count", "Remark"], *rows] if rows else []
