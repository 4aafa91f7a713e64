"""The results of `simulate`, `sweep`, `optimize` and `compare`, as the command line prints them."""

import shlex
from pathlib import Path

from floorsweep.sweep.reporting import tabulation
from floorsweep.sweep.reporting.bottleneck_wording import bottleneck_text, omissions
from floorsweep.sweep.reporting.recommendation_wording import finding, selection_notes
from floorsweep.sweep.reporting.terminal import say, table, warn
from floorsweep.sweep.reporting.wording import run_text, scope_text
from floorsweep.sweep.results import AnySummary, Comparison, DesignSpaceSummary, SimulateSummary, TrackedRun


def _print_heading(summary: AnySummary) -> None:
    title = f"{summary.name}: {scope_text(summary)}"
    if summary.on_ray:
        title += ", on Ray"
    say(title, "bold")
    if summary.units:
        say(f"Each covers {run_text(summary)}. ± is a 95% interval.")
    else:
        say("± is a 95% interval.")


def _print_figures(summary: AnySummary) -> None:
    table(tabulation.figures(summary), words=2, most=40)
    table(tabulation.limits(summary))
    table(tabulation.by_product(summary), most=8)


def _print_bottleneck(summary: AnySummary) -> None:
    bottleneck = summary.bottleneck
    design = summary.subject
    if bottleneck is None or design is None:
        return
    say(bottleneck_text(bottleneck, design.metrics, summary.units))
    if isinstance(summary, SimulateSummary) and (rows := tabulation.gains(bottleneck, summary.units, most=5)):
        table(rows, words=2)
        say("")
    for note in omissions(bottleneck, summary.run):
        say(note)


def _print_failures(summary: DesignSpaceSummary) -> None:
    if not summary.failed:
        return
    first = summary.failures[0]
    say(f"{summary.failed:,} designs failed. Design {first.design}: {first.message}", "yellow")
    if first.replay:
        say(f"To replay it: {first.replay}")


def _print_files(summary: AnySummary, folder: Path) -> None:
    say(f"\nReport: {folder / 'report.html'}")
    tables = "Tables: designs.csv and replications/ beside it"
    if isinstance(summary, DesignSpaceSummary) and summary.best:
        tables += "; study/best.yaml is the best design"
    say(tables)


def _print_tracking(tracked: TrackedRun, is_default_store: bool) -> None:
    if tracked.uri.startswith("http"):
        say(f"MLflow: {tracked.link}")
        return
    command = "floorsweep ui"
    if not is_default_store:
        command += f" --tracking {shlex.quote(tracked.uri)}"
    say(f"MLflow: run `{command}`, which opens {tracked.link}")


def print_result(summary: AnySummary, folder: Path, is_default_store: bool) -> None:
    _print_heading(summary)
    if isinstance(summary, SimulateSummary):
        _print_figures(summary)
        say("")
        _print_bottleneck(summary)
    else:
        say(f"\n{finding(summary)}", "bold")
        table(tabulation.front(summary), words=2)
        table(tabulation.variables(summary))
        _print_figures(summary)
        if not summary.goals:
            table(tabulation.designs(summary, most=50), most=10)
        say("")
        for note in selection_notes(summary):
            say(note)
        _print_bottleneck(summary)
        _print_failures(summary)
    warn(summary.warnings)
    _print_files(summary, folder)
    if summary.tracking:
        _print_tracking(summary.tracking, is_default_store)


def print_comparison(comparison: Comparison) -> None:
    say(f"A: {comparison.a.name}\nB: {comparison.b.name}", "bold")
    say(
        f"{comparison.replications:,} pairs of replications on common random numbers: "
        f"{run_text(comparison)}. ± is a 95% interval."
    )
    table(tabulation.differences(comparison), words=2, most=40)
    warn(comparison.warnings)
