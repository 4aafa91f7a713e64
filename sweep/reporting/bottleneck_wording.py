"""The bottleneck in words, the same in the terminal and in the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from floorsweep.core.analysis.metrics import kind
from floorsweep.core.times import spelled
from floorsweep.sweep.reporting.wording import SPOKEN, Figure, plain, unit_name

Entry = Mapping[str, Any]
Summary = Mapping[str, Any]
_MOST_NAMED = 4
_THINGS = {
    "station": "station '{name}'",
    "crew": "crew '{name}'",
    "skill": "group '{name}' of crew '{crew}'",
    "buffer": "the buffer of '{name}'",
    "conveyor": "the conveyor to '{name}'",
    "pallets": "pallets '{name}'",
    "wip_limit": "the WIP limit",
}
_LABELS = {"station": "{name}", "skill": "{name} ({crew})", "wip_limit": "WIP limit"}
_FAILURES = {"deadlock": "deadlocks", "invalid": "is not valid", "failed": "fails"}


def label(entry: Entry) -> str:
    """For a row of a table or a chart."""
    return _LABELS.get(entry["kind"], "{name} ({kind})").format_map(entry)


def _thing(entry: Entry) -> str:
    return _THINGS[entry["kind"]].format_map(entry)


def _things(entries: Sequence[Entry]) -> str:
    names = [_thing(entry) for entry in entries]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more"]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _spoken(metric: str) -> str:
    return SPOKEN.get(metric, metric)


def _rises(metric: str) -> bool:
    return kind(metric) in ("throughput", "on_time")


def gain_title(summary: Summary) -> str:
    metric = summary["floor"]["metric"]
    unit = unit_name(summary["units"][metric], signed=True)
    return f"{'Rise' if _rises(metric) else 'Cut'} in {_spoken(metric)} ({unit})"


def _effect(gain: Entry, summary: Summary) -> str:
    """As "raises throughput by 1.2 ± 0.1 per h (8%)"."""
    metric = summary["floor"]["metric"]
    unit = summary["units"][metric]
    verb = "raises" if _rises(metric) else "cuts"
    text = f"{verb} {_spoken(metric)} by {plain(gain, unit)} {unit_name(unit, signed=True)}"
    if unit == "share" or not gain["before"]:
        return text
    share = gain["mean"] / gain["before"]
    return f"{text} ({share:.1%})" if abs(share) < 0.1 else f"{text} ({share:.0%})"


def _finding(summary: Summary) -> str:
    floor = summary["floor"]
    if not floor["bottlenecks"]:
        return "The bottleneck is not known, because no larger plant could be simulated."
    if floor["verdict"] == "none":
        among = " that was tried" if floor["not_tried"] else ""
        return f"There is no single bottleneck: no one addition{among} improves {_spoken(floor['metric'])} by 1%."
    first = floor["bottlenecks"][0]
    effect = _effect(first, summary)
    if floor["verdict"] == "clear":
        return f"The bottleneck is {_thing(first)}: adding {first['added']} {effect}."
    best = f"The best estimate is for {_thing(first)}, where adding {first['added']} {effect}"
    if floor["verdict"] == "tie":
        contenders = [entry for entry in floor["bottlenecks"] if entry["contender"]]
        return f"The bottleneck is too close to call: it is a tie of {_things(contenders)}. {best}."
    return f"The bottleneck is too close to call. {best}, which may be chance. More replications would tell."


def bottleneck_text(summary: Summary, metrics: Mapping[str, Figure]) -> str:
    sentences = [_finding(summary)]
    if together := summary["floor"]["together"]:
        effect = _effect(together, summary)
        opening = "Beyond that, the" if summary["floor"]["verdict"] in ("clear", "tie") else "The"
        things = _things(together["of"])
        sentences.append(f"{opening} plant is limited by {things} together: adding to all of them {effect}.")
    return " ".join(sentences + _setups(metrics))


def _setups(metrics: Mapping[str, Figure]) -> list[str]:
    """Of the station that sets up most, if that is much: fewer setups may then do what a machine would."""
    stations = [
        name.removesuffix(".setup") for name in metrics if name.startswith("stations.") and kind(name) == "setup"
    ]
    station = max(stations, key=lambda name: metrics[f"{name}.setup"]["mean"] or 0)
    setup = metrics[f"{station}.setup"]["mean"] or 0
    busy = metrics[f"{station}.busy"]["mean"] or 0
    if setup <= 0.5 * busy:
        return []
    return [f"Setups take {setup / (setup + busy):.0%} of the time that '{station.removeprefix('stations.')}' works."]


def gains_table(summary: Summary, most: int) -> list[list[str]]:
    """The leading reliefs, or nothing if none helps."""
    floor = summary["floor"]
    if floor["verdict"] == "none":
        return []
    unit = summary["units"][floor["metric"]]
    rows = [[label(entry), entry["added"], plain(entry, unit)] for entry in floor["bottlenecks"][:most]]
    return [["Candidate", "Added", gain_title(summary)], *rows]


def omissions(summary: Summary) -> list[str]:
    """What the ranking does not cover."""
    floor = summary["floor"]
    notes = [f"With more of {_thing(entry)}, the plant {_FAILURES[entry['status']]}." for entry in floor["failed"][:3]]
    if len(floor["failed"]) > 3:
        notes.append(f"{len(floor['failed']) - 3} more additions could not be simulated.")
    if floor["not_tried"]:
        notes.append(f"Less likely, and not tried in order to save time: {_things(floor['not_tried'])}.")
    if length := floor["length"]:
        window = f"{length:,.0f} orders" if summary["run"]["in_orders"] else spelled(length)
        notes.append(f"The gains were measured over a shorter window, of {window}.")
    return notes
