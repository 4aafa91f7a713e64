"""Figures and findings in words, the same in the terminal and in the report."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from floorsweep.core.analysis.metrics import HEADLINE, kind
from floorsweep.core.times import spelled
from floorsweep.sweep.study.objectives import Goal
from floorsweep.sweep.study.space import label

Figure = Mapping[str, Any]
_MOST_TIES = 3
_MOST_NAMED = 5  # designs in the notes under a result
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
    """The answer in a few sentences."""
    sentences = [_choice(summary)]
    verdicts = (summary.get("best") or {}).get("constraints", [])
    if unsure := " and ".join(entry["constraint"] for entry in verdicts if entry["verdict"] != "meets"):
        sentences.append(f"Whether it meets {unsure} is too close to call.")
    if open_cases := _open_cases(summary.get("selection", {})):
        designs = "One design is" if open_cases == 1 else f"{open_cases:,} designs are"
        sentences.append(f"{designs} better on the goal, but too close to a limit to call.")
    return " ".join(sentences)


def _open_cases(selection: Mapping[str, Any]) -> int:
    return int(selection.get("borderline_total", len(selection.get("borderline", []))))


def _goal_unit(summary: Mapping[str, Any]) -> str:
    return str(summary["units"].get(summary["goals"][0]["name"], ""))


def _spoken(name: str) -> str:
    return SPOKEN.get(name, goal_text(name))


def _choice(summary: Mapping[str, Any]) -> str:
    best, base = summary.get("best"), summary.get("base")
    if "best" not in summary:
        return "The study has no `goal`, so no design is called best."
    if best is None:
        return "No design tried is feasible." + (" The nearest is shown." if summary["nearest"] else "")
    front = [design["design"] for design in summary.get("front", [best])]
    if base and front == [base["design"]]:
        return "Keep the design as written: no change tried is clearly better."
    if "front" in summary:
        return _front_text(summary, front)
    changes = differences_text(best["params"], base["params"] if base else {}, most=4)
    name, unit = _spoken(summary["goals"][0]["name"]), _goal_unit(summary)
    text = f"Best design: {changes}. It brings {name} to {worded(best['goals'][0], unit)}"
    gain = best.get("goal_gains", [{"mean": None}])[0]
    if gain["mean"] is not None:
        text += f", which is {worded(gain, unit, signed=True)} against the design as written"
        if gain["mean"] and not is_clear(gain) and base and not _base_text(base):
            text += " (the playoff's replications showed the gain more clearly)"
    return f"{text}. {_base_text(base)}".strip() if base else f"{text}."


def _front_text(summary: Mapping[str, Any], front: list[int]) -> str:
    names = " and ".join(goal["name"] for goal in summary["goals"])
    if len(front) == 1:
        return f"One design is the whole Pareto front of {names}."
    text = f"{len(front)} designs are on the Pareto front of {names}. The one shown is the best on the first."
    if (base := summary.get("base")) and base["design"] in front:
        text += f" The design as written, number {base['design']}, is one of them."
    return text


def _base_text(base: Mapping[str, Any]) -> str:
    """Why the design as written could not be kept, if its goal is not the reason."""
    if base["status"] == "infeasible":
        return "The design as written is not feasible."
    if base["status"] != "ok":
        return f"The design as written has status '{base['status']}'."
    if unsure := [entry["constraint"] for entry in base["constraints"] if entry["verdict"] != "meets"]:
        return f"The design as written could not be shown to meet {' and '.join(unsure)}."
    return ""


def guarantee(selection: Mapping[str, Any], goal: Goal, unit: str, wanted: float, is_limited: bool) -> str:
    """What is known of the recommended design. `wanted` is `search.indifference`, or 0."""

    def amount(value: float) -> str:
        shown = 100 * value if unit == "share" else value
        return f"{np.format_float_positional(shown, precision=10, trim='-')} {unit_name(unit, signed=True)}".strip()

    rivals, name = len(selection["finalists"]) - 1, _spoken(goal.name)
    if goal.is_known:
        among = "design that was shown to meet the limits" if is_limited else "finalist"
        beyond = f" by more than {amount(selection['reached'])}" if selection["reached"] else ""
        return f"The goal is known exactly, and no {among} is better on it{beyond}."
    if not rivals:
        return "No other design was left to compare it with."
    if "reached" not in selection:
        return "The budget was too small to compare the finalists, so nothing is guaranteed."
    others = "the other finalist is not" if rivals == 1 else f"none of the {rivals} other finalists is"
    beyond = f" by more than {amount(selection['reached'])}" if selection["reached"] else ""
    text = f"With 95% confidence, {others} better on {name}{beyond}."
    if not selection["guaranteed"]:
        text += f" The {amount(wanted)} asked for in `search.indifference` needs a larger budget."
    return f"{text} Designs that were not finalists are not covered."


def _named(design: Mapping[str, Any], best: Mapping[str, Any]) -> str:
    return f"design {design['design']} ({differences_text(design['params'], best['params'])})"


def _open_case_text(summary: Mapping[str, Any], design: Mapping[str, Any]) -> str:
    text = f"Too close to a limit to call: {_named(design, summary['best'])}"
    if "goals" not in design:  # results of 0.2.0 hold no figures for it
        return f"{text}."
    unsure = [entry for entry in design["constraints"] if entry["verdict"] != "meets"] or design["constraints"]
    figures = [f"{entry['metric']} {worded(entry, summary['units'].get(entry['metric'], ''))}" for entry in unsure]
    goal = f"{_spoken(summary['goals'][0]['name'])} to {worded(design['goals'][0], _goal_unit(summary))}"
    return f"{text} brings {goal}, with {' and '.join(figures[:3])} in {unsure[0]['replications']:,} replications."


def selection_notes(summary: Mapping[str, Any]) -> list[str]:
    selection, best = summary.get("selection"), summary.get("best")
    if not selection or not best:
        return []
    notes = [selection["statement"]]
    if challenger := selection.get("challenger"):
        gain = worded(challenger["goal_gains"][0], _goal_unit(summary), signed=True)
        name = _spoken(summary["goals"][0]["name"])
        notes.append(f"The best change tried is {_named(challenger, best)}. It changes {name} by {gain}.")
    if ties := selection["too_close"]:
        names = "; ".join(_named(design, best) for design in ties[:_MOST_TIES])
        more = f"; and {len(ties) - _MOST_TIES} more" if len(ties) > _MOST_TIES else ""
        notes.append(f"On the goal it cannot be told apart from {names}{more}.")
    named = selection["borderline"][:_MOST_NAMED]
    notes += [_open_case_text(summary, design) for design in named]
    if (unnamed := _open_cases(selection) - len(named)) > 0:
        notes.append(f"And {unnamed:,} more: see `selection.borderline` in result.json, and designs.csv.")
    if named:
        notes.append("To settle more, run the study again with a larger budget. It goes on from where it stopped.")
    return notes
