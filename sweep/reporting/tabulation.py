"""The tables of a result, as rows of text with a header first."""

from collections.abc import Mapping
from typing import Any

from floorsweep.sweep.reporting.wording import (
    TITLES,
    differences_text,
    main_metrics,
    plain,
    products,
    short,
    subject,
    unit_name,
    value_text,
    worded,
)

Rows = list[list[str]]
Summary = Mapping[str, Any]


def figures(summary: Summary, titles: bool = False) -> Rows:
    if not (design := subject(summary)):
        return []
    base, units = summary.get("base", {}), summary["units"]
    compared = "gain" in design and base["design"] != design["design"]
    own = "Result" if design is summary else "Best" if summary["best"] else "Nearest"
    rows = [["Metric", "Unit", *(["As written", own, "Change"] if compared else [own])]]
    for name in main_metrics(summary, design["metrics"]):
        unit = units.get(name, "")
        cells = [plain(design["metrics"][name], unit)]
        if compared:
            cells = [plain(base["metrics"][name], unit), *cells, plain(design["gain"][name], unit, signed=True)]
        rows.append([TITLES.get(name, name) if titles and unit else name, unit_name(unit), *cells])
    return rows


def variables(summary: Summary) -> Rows:
    if not (design := summary.get("best") or summary.get("nearest")):
        return []
    base = summary.get("base", {}).get("params", {})
    rows = [[path, value_text(base.get(path)), value_text(value)] for path, value in design["params"].items()]
    return [["Variable", "As written", "Best" if summary["best"] else "Nearest"], *rows]


def limits(summary: Summary) -> Rows:
    found = (subject(summary) or {}).get("constraints", [])
    rows = [
        [entry["constraint"], worded(entry, summary["units"].get(entry["metric"], "")), entry["verdict"]]
        for entry in found
    ]
    return [["Constraint", "Result", "Verdict"], *rows] if rows else []


def by_product(summary: Summary, total: bool = False) -> Rows:
    metrics = (subject(summary) or {}).get("metrics", {})
    names = products(metrics)
    titles = {
        "throughput": "Parts per h",
        "delivery_time": "Delivery (min)",
        "delivery_time_p95": "p95 (min)",
        "on_time": "On time (%)",
        "unfinished": "Open orders",
    }
    titles = {metric: title for metric, title in titles.items() if metric in metrics and metric in summary["units"]}
    prefixes = [("all orders", "")] * total + [(name, f"products.{name}.") for name in names if len(names) > 1]
    rows = [
        [name, *(plain(metrics[prefix + metric], summary["units"][metric]) for metric in titles)]
        for name, prefix in prefixes
    ]
    return [["Product", *titles.values()], *rows] if rows and titles else []


def front(summary: Summary) -> Rows:
    if not (members := summary.get("front")):
        return []
    goals = [goal["name"] for goal in summary["goals"]]
    rows = [["Design", "Variables", *goals]]
    for design in members:
        cells = [
            worded(found, summary["units"].get(goal, "")) for found, goal in zip(design["goals"], goals, strict=True)
        ]
        rows.append([str(design["design"]), differences_text(design["params"], {}), *cells])
    if members[0]["constraints"]:
        rows[0].append("Limits")
        for row, design in zip(rows[1:], members, strict=True):
            is_sure = all(entry["verdict"] == "meets" for entry in design["constraints"])
            row.append("meets" if is_sure else "too close to call")
    return rows


def designs(summary: Summary, most: int) -> Rows:
    listed = summary.get("table", [])[:most]
    if not listed:
        return []
    paths = list(listed[0]["params"])[:6]
    names = list(
        dict.fromkeys(
            [
                *summary.get("aimed", []),
                *(n for n in listed[0]["metrics"] if n in {"throughput", "delivery_time"} or not summary["units"]),
            ]
        )
    )[:4]
    rows = [
        [f"{d['design']} {d['role']}".strip(), *(value_text(d["params"][path]) for path in paths)]
        + [plain(d["metrics"].get(name), summary["units"].get(name, "")) for name in names]
        + [f"{d['replications']:,}", d["status"]]
        for d in listed
    ]
    heads = [f"{name} ({unit_name(unit)})" if (unit := summary["units"].get(name)) else name for name in names]
    return [
        [
            "Design",
            *map(short, paths),
            *heads,
            "Runs",
            "Status",
        ],
        *rows,
    ]
