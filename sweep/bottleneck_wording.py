"""The bottleneck in words, the same in the terminal and in the report."""

from collections.abc import Mapping
from typing import Any

from floorsweep.sweep.wording import Figure, worded


def bottleneck_text(summary: Mapping[str, Any], metrics: Mapping[str, Figure]) -> str:
    first, *others = summary["floor"]["bottlenecks"]
    if not first["mean"]:
        return "Nothing was busy enough to be a bottleneck."
    name, of_time = first["name"], worded(first, "share")

    def share(state: str) -> float:
        return float(metrics[f"{first['kind']}s.{name}.{state}"]["mean"] or 0)

    doing = {"busy": "processing", "setup": "setting up", "down": "down", "working": "working", "walking": "walking"}
    states = ("busy", "setup", "down") if first["kind"] == "station" else ("working", "walking")
    present = 1 - share("off") if first["kind"] == "station" else 1
    spent = [f"{share(state) / present:.0%} {doing[state]}" for state in states if share(state) / present >= 0.005]
    text = f"The bottleneck is {first['kind']} '{name}', for {of_time} of the time. Its hours go to {', '.join(spent)}."
    if first["mean"] < 0.3:
        text = "No one bottleneck stands out. " + text.replace("The bottleneck is", "Most often it is", 1)
    if sum(map(share, states)) / present < 0.6:
        text += " That leaves it time to spare."
    if others and others[0]["mean"] > 0.6 * first["mean"]:
        text += (
            f" {others[0]['kind'].capitalize()} '{others[0]['name']}' is close behind, at {worded(others[0], 'share')}."
        )
    return text + _setups_text([entry["name"] for entry in (first, *others) if entry["kind"] == "station"], metrics)


def _setups_text(stations: list[str], metrics: Mapping[str, Figure]) -> str:
    """Of the station that sets up most, if that is much."""
    setup, busy, name = max(
        (metrics[f"stations.{name}.setup"]["mean"] or 0, metrics[f"stations.{name}.busy"]["mean"] or 0, name)
        for name in stations
    )
    return f" Setups take {setup / (setup + busy):.0%} of the time that '{name}' works." if setup > 0.5 * busy else ""
