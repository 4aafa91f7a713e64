"""The bottleneck in words, the same in the terminal and in the report."""

from collections.abc import Mapping, Sequence

from floorsweep.core.analysis.metrics import kind
from floorsweep.sweep.analysis.bottleneck.gains import more_is_better
from floorsweep.sweep.reporting.wording import length_text, plain
from floorsweep.sweep.results import Bottleneck, Candidate, Estimate, Gain, RunTerms
from floorsweep.sweep.results.naming import spoken_metric, unit_name

_MOST_NAMED = 4
_MOST_FAILURES = 3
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


def label(candidate: Candidate) -> str:
    """For a row of a table or a chart."""
    form = _LABELS.get(candidate.kind, "{name} ({kind})")
    return form.format(name=candidate.name, kind=candidate.kind, crew=candidate.crew)


def _thing(candidate: Candidate) -> str:
    return _THINGS[candidate.kind].format(name=candidate.name, crew=candidate.crew)


def _things(candidates: Sequence[Candidate]) -> str:
    names = [_thing(candidate) for candidate in candidates]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more"]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def gain_title(metric: str, unit: str) -> str:
    """For a column or an axis of gains."""
    change = "Rise" if more_is_better(metric) else "Cut"
    return f"{change} in {spoken_metric(metric)} ({unit_name(unit, signed=True)})"


def _effect(gain: Gain, metric: str, unit: str) -> str:
    """As "raises throughput by 1.2 ± 0.1 per h (8%)"."""
    verb = "raises" if more_is_better(metric) else "cuts"
    text = f"{verb} {spoken_metric(metric)} by {plain(gain, unit)} {unit_name(unit, signed=True)}"
    if unit == "share" or gain.mean is None or not gain.before:
        return text
    share = gain.mean / gain.before
    decimals = 1 if abs(share) < 0.1 else 0
    return f"{text} ({share:.{decimals}%})"


def _finding(bottleneck: Bottleneck, unit: str) -> str:
    if not bottleneck.bottlenecks:
        return "The bottleneck is not known, because no larger plant could be simulated."
    if bottleneck.verdict == "none":
        addition = "addition that was tried" if bottleneck.not_tried else "addition"
        return f"There is no single bottleneck: no one {addition} improves {spoken_metric(bottleneck.metric)} by 1%."
    first = bottleneck.bottlenecks[0]
    effect = _effect(first, bottleneck.metric, unit)
    if bottleneck.verdict == "clear":
        return f"The bottleneck is {_thing(first)}: adding {first.added} {effect}."
    best = f"The best estimate is for {_thing(first)}, where adding {first.added} {effect}"
    if bottleneck.verdict == "tie":
        return f"The bottleneck is too close to call: it is a tie of {_things(bottleneck.contenders)}. {best}."
    return f"The bottleneck is too close to call. {best}, which may be chance. More replications would tell."


def bottleneck_text(bottleneck: Bottleneck, metrics: Mapping[str, Estimate], units: Mapping[str, str]) -> str:
    """`metrics` are those of the design whose bottleneck it is."""
    unit = units[bottleneck.metric]
    sentences = [_finding(bottleneck, unit)]
    if together := bottleneck.together:
        opening = "Beyond that, the" if bottleneck.is_found else "The"
        effect = _effect(together, bottleneck.metric, unit)
        things = _things(together.of)
        sentences.append(f"{opening} plant is limited by {things} together: adding to all of them {effect}.")
    if setups := _setups_text(metrics):
        sentences.append(setups)
    return " ".join(sentences)


def _setups_text(metrics: Mapping[str, Estimate]) -> str | None:
    """Of the station that sets up most, if that is much: fewer setups may then do what a machine would."""

    def share(station: str, state: str) -> float:
        return metrics[f"stations.{station}.{state}"].mean or 0

    stations = [
        name.removeprefix("stations.").removesuffix(".setup")
        for name in metrics
        if name.startswith("stations.") and kind(name) == "setup"
    ]
    station = max(stations, key=lambda name: share(name, "setup"))
    setup = share(station, "setup")
    busy = share(station, "busy")
    if setup <= 0.5 * busy:
        return None
    return f"Setups take {setup / (setup + busy):.0%} of the time that '{station}' works."


def omissions(bottleneck: Bottleneck, run: RunTerms) -> list[str]:
    """What the ranking does not cover."""
    notes = [
        f"With more of {_thing(candidate)}, the plant {_FAILURES[candidate.status]}."
        for candidate in bottleneck.failed[:_MOST_FAILURES]
    ]
    if len(bottleneck.failed) > _MOST_FAILURES:
        notes.append(f"{len(bottleneck.failed) - _MOST_FAILURES} more additions could not be simulated.")
    if bottleneck.not_tried:
        notes.append(f"Less likely, and not tried in order to save time: {_things(bottleneck.not_tried)}.")
    if bottleneck.length:
        notes.append(f"The gains were measured over a shorter window, of {length_text(bottleneck.length, run)}.")
    return notes
