"""Figures and findings in words, the same in the terminal and in the report."""

import math
from collections.abc import Mapping
from typing import Any

from floorsweep.core.metrics import HEADLINE, kind
from floorsweep.core.times import spelled
from floorsweep.sweep.space import label

Figure = Mapping[str, Any]
TITLES = {
    "throughput": "Throughput",
    "wip": "Work in process",
    "utilization": "Machine utilization",
    "worker_utilization": "Worker utilization",
    "delivery_time": "Delivery time, mean",
    "delivery_time_p95": "Delivery time, 95th percentile",
    "flow_time": "Flow time",
    "on_time": "On time",
    "tardiness": "Tardiness, mean",
    "makespan": "Makespan",
    "unfinished": "Orders left unfinished",
}


SPOKEN = {
    "delivery_time": "mean delivery time",
    "flow_time": "mean flow time",
    "on_time": "the share on time",
    "wip": "WIP",
}


def plain(figure: Figure | None, unit: str = "", signed: bool = False) -> str:
    """As `41.66 ± 0.12`, to the digits that the interval supports. Shares become percentages."""
    if not figure or figure["mean"] is None:
        return "n/a"
    scale = 100 if unit == "share" else 1
    mean, half = scale * figure["mean"], scale * (figure["half_width"] or 0)
    size = max(half, 1e-4 * abs(mean), 1e-2 if unit == "share" else 0) if half else abs(mean) / 100
    places = min(max(1 - math.floor(math.log10(size)), 0), 8) if size else 0
    text = f"{mean:{'+' if signed and mean else ''}z,.{places}f}"
    text = text if half or "." not in text else text.rstrip("0").rstrip(".")
    return "≥ " * bool(figure.get("lower_bound")) + text + (f" ± {half:,.{places}f}" if half else "")


def unit_name(unit: str, signed: bool = False) -> str:
    return ("points" if signed else "%") if unit == "share" else unit


def worded(figure: Figure | None, unit: str = "", signed: bool = False) -> str:
    known = figure and figure["mean"] is not None
    return f"{plain(figure, unit, signed)} {unit_name(unit, signed) if known else ''}".strip()


def is_clear(difference: Figure) -> bool:
    return difference["half_width"] is not None and abs(difference["mean"]) > difference["half_width"]


def value_text(value: Any) -> str:
    if isinstance(value, dict) and "agent" in value:
        details = {
            **{key: item for key, item in value.items() if key not in {"agent", "params"}},
            **value.get("params", {}),
        }
        return str(value["agent"]).rpartition(":")[2] + f" ({value_text(details)})" * bool(details)
    if isinstance(value, dict):
        return ", ".join(f"{key}: {value_text(item)}" for key, item in value.items())
    return "default" if value is None else f"{value:.10g}" if isinstance(value, float) else str(label(value))


def short(path: str) -> str:
    return path.removeprefix("stations.").removeprefix("crews.").removeprefix("model.params.")


def goal_text(name: str) -> str:
    """A weighted sum is too long for a sentence or an axis."""
    return "the goal" if " × " in name or " + " in name else name


def subject(summary: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The design that a result is about."""
    if summary["command"] in {"simulate", "forecast"}:
        return summary
    return next(
        (found for role in ("best", "nearest", "base") if (found := summary.get(role)) and "metrics" in found), None
    )


def main_metrics(summary: Mapping[str, Any], metrics: Mapping[str, Figure]) -> list[str]:
    """The plant's own figures, the user's, and any other that a goal or a limit names."""
    names = [name for name in metrics if name in HEADLINE or name not in summary["units"]]
    names = [name for name in names if kind(name) != "unfinished" or metrics[name]["mean"]]
    return list(dict.fromkeys([*names, *summary.get("aimed", [])]))[:40]


def products(metrics: Mapping[str, Figure]) -> list[str]:
    return [
        name[len("products.") : -len(".throughput")]
        for name in metrics
        if name.startswith("products.") and kind(name) == "throughput"
    ]


def run_text(summary: Mapping[str, Any]) -> str:
    run = summary["run"]

    def span(amount: float) -> str:
        return f"{amount:,.0f} orders" if run["in_orders"] else spelled(amount)

    if not summary["units"]:
        return f"seed {run['seed']}"
    window = span(run["length"]) if run["length"] else "the whole order book"
    start = (
        f"after a warm-up of {span(run['warmup'])}{' (auto)' * run['warmup_auto']}"
        if run["warmup"]
        else "with no warm-up"
    )
    return f"{window} {start}, seed {run['seed']}"


def scope_text(summary: Mapping[str, Any]) -> str:
    count = f"{summary['replications']:,} replication{'s' * (summary['replications'] != 1)}"
    if summary["command"] == "sweep":
        more = (
            f", and {summary['selection_replications']:,} more to choose"
            if summary.get("selection_replications")
            else ""
        )
        return f"{summary['designs']:,} designs ({summary['method']}) × {summary['each']:,} = {count}{more}"
    if summary["command"] == "optimize":
        size = f"{summary['space']:,}" if summary["space"] < 10**12 else f"about 10^{len(str(summary['space'])) - 1}"
        return f"{summary['designs']:,} designs tried of {size}, starting from {summary['method']}; {count}"
    return count


def differences_text(params: Mapping[str, Any], other: Mapping[str, Any], most: int = 6) -> str:
    changed = [f"{short(path)} = {value_text(value)}" for path, value in params.items() if value != other.get(path)]
    return ", ".join(changed[:most]) + (f" and {len(changed) - most} more" if len(changed) > most else "")


def finding(summary: Mapping[str, Any]) -> str:
    """The answer in a sentence or two."""
    verdicts = (summary.get("best") or {}).get("constraints", [])
    unsure = " and ".join(entry["constraint"] for entry in verdicts if entry["verdict"] != "meets")
    return _choice(summary) + f" Whether it meets {unsure} is too close to call." * bool(unsure)


def _choice(summary: Mapping[str, Any]) -> str:
    best, base = summary.get("best"), summary.get("base")
    if "best" not in summary:
        return "The study has no `goal`, so no design is called best."
    if best is None:
        return "No design tried is feasible." + " The nearest is shown." * bool(summary["nearest"])
    if "front" in summary:
        names = " and ".join(goal["name"] for goal in summary["goals"])
        return (
            f"{len(summary['front'])} designs are on the Pareto front of {names}. "
            "The one shown is the best on the first."
        )
    if base and base["design"] == best["design"]:
        return "Keep the design as written: none tried was better."
    goal, unit = summary["goals"][0], summary["units"].get(summary["goals"][0]["name"], "")
    changes = differences_text(best["params"], base["params"] if base else {}, most=4)
    name = SPOKEN.get(goal["name"], goal_text(goal["name"]))
    reached = f"Best design: {changes}. It brings {name} to {worded(best['goals'][0], unit)}"
    if not base or "goal_gains" not in best or best["goal_gains"][0]["mean"] is None:
        return f"{reached}." + (
            f" The design as written has status '{base['status']}'." if base and base["status"] != "ok" else ""
        )
    gain = best["goal_gains"][0]
    doubt = "" if is_clear(gain) or not gain["mean"] else ", and within chance"
    infeasible = " The design as written is not feasible." if base["status"] != "ok" else ""
    return f"{reached}, which is {worded(gain, unit, signed=True)} against the design as written{doubt}.{infeasible}"


def selection_notes(summary: Mapping[str, Any]) -> list[str]:
    selection, best = summary.get("selection"), summary.get("best")
    if not selection or not best:
        return []
    notes = [selection["statement"]]
    for key, words in (
        ("too_close", "Too close to call"),
        ("borderline", "Better on the goal, but too close to a limit to call"),
    ):
        if others := selection[key]:
            notes.append(
                f"{words}: "
                + "; ".join(f"design {o['design']} ({differences_text(o['params'], best['params'])})" for o in others)
                + "."
            )
    return notes
