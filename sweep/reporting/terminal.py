"""Results as the command line prints them."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from floorsweep.core.times import spelled
from floorsweep.sweep.reporting import tabulation, wording
from floorsweep.sweep.reporting.bottleneck_wording import bottleneck_text, gains_table, omissions

Summary = Mapping[str, Any]
MOST_ROWS = 30


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200
    return console


def say(text: str, style: str | None = None) -> None:
    _console().print(text, style=style)


def table(rows: list[list[str]], words: int = 1, most: int = MOST_ROWS) -> None:
    if rows:
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place, title in enumerate(rows[0]):
            grid.add_column(Text(title), justify="left" if place < words else "right", overflow="fold")
        for row in rows[1 : most + 1]:
            grid.add_row(*map(Text, row))
        _console().print("", grid, soft_wrap=False)
        if len(rows) > most + 1:
            say(f"... and {len(rows) - 1 - most:,} more")


def warn(summary: Summary) -> None:
    for warning in summary["warnings"]:
        say(f"Warning: {warning}", "yellow")


def _bottleneck(summary: Summary, metrics: Mapping[str, wording.Figure]) -> None:
    say(bottleneck_text(summary, metrics))
    if summary["command"] == "simulate" and (rows := gains_table(summary, most=5)):
        table(rows, 2)
        say("")
    for note in omissions(summary):
        say(note)


def result(summary: Summary, folder: Path, tracking: str | None) -> None:
    say(f"{summary['name']}: {wording.scope_text(summary)}{', on Ray' * summary['on_ray']}", "bold")
    say(
        f"Each covers {wording.run_text(summary)}. ± is a 95% interval." if summary["units"] else "± is a 95% interval."
    )
    if summary["command"] != "simulate":
        say(f"\n{wording.finding(summary)}", "bold")
    table(tabulation.front(summary), 2)
    table(tabulation.variables(summary))
    table(tabulation.figures(summary), 2, 40)
    table(tabulation.limits(summary))
    table(tabulation.by_product(summary), most=8)
    if "best" not in summary:
        table(tabulation.designs(summary, 50), most=10)
    say("")
    for note in wording.selection_notes(summary):
        say(note)
    if summary.get("floor") and (design := wording.subject(summary)):
        _bottleneck(summary, design["metrics"])
    if summary.get("failed"):
        first = summary["failures"][0]
        say(f"{summary['failed']:,} designs failed. Design {first['design']}: {first['message']}", "yellow")
        if "replay" in first:
            say(f"To replay it: {first['replay']}")
    warn(summary)
    say(f"\nReport: {folder / 'report.html'}")
    say(
        "Tables: designs.csv and replications/ beside "
        f"it{'; study/best.yaml is the best design' * bool(summary.get('best'))}"
    )
    if found := summary.get("tracking"):
        command = "floorsweep ui" + (f" --tracking {shlex.quote(found['uri'])}" if tracking else "")
        say(
            f"MLflow: {found['link']}"
            if found["uri"].startswith("http")
            else f"MLflow: run `{command}`, which opens {found['link']}"
        )


def comparison(summary: Summary) -> None:
    say(f"A: {summary['a']['name']}\nB: {summary['b']['name']}", "bold")
    say(
        f"{summary['replications']:,} pairs of replications on common random numbers: "
        f"{wording.run_text(summary)}. ± is a 95% interval."
    )
    rows = [["Metric", "Unit", "A", "B", "B - A", "B is"]]
    for name in wording.main_metrics(summary, summary["difference"]):
        unit, change = summary["units"].get(name, ""), summary["difference"][name]
        verdict = (
            "the same"
            if change == {"mean": 0, "half_width": 0}
            else ("higher" if change["mean"] > 0 else "lower")
            if wording.is_clear(change)
            else "too close to call"
        )
        rows.append(
            [
                name,
                wording.unit_name(unit),
                *(wording.plain(summary[side]["metrics"][name], unit) for side in "ab"),
                wording.plain(change, unit, signed=True),
                verdict,
            ]
        )
    table(rows, 2, 40)
    warn(summary)


def forecast(summary: Summary) -> None:
    from floorsweep.sweep.twin import tables

    when = summary["date"] or f"minute {summary['time']:,.6g}"
    say(
        f"{summary['name']}: the {spelled(summary['horizon'])} from {when}, "
        f"in {summary['replications']:,} replications",
        "bold",
    )
    say(
        f"{summary['open_orders']:,} orders are open"
        + (f"; down: {', '.join(summary['down'])}." if summary["down"] else ".")
    )
    for rows in (tables.figures(summary), tables.loads(summary), tables.at_risk(summary), tables.calibration(summary)):
        table(rows, 2, 15)
    if summary["advice"]:
        say(f"\n{summary['advice']['text']}", "bold")
    warn(summary)


def calibration(summary: Summary) -> None:
    from floorsweep.sweep.twin import tables

    table(tables.calibration(summary), most=200)
    warn(summary)
    say(f"\nThe fitted study: {summary['out']}")
