"""The commands that look into one replication."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.cli.common import (
    DesignOption,
    Json,
    Out,
    Replication,
    Set,
    Source,
    command,
    design_from,
    settings_from,
    show,
)


@command
def trace(
    source: Source,
    design: DesignOption = None,
    replication: Replication = None,
    start: Annotated[str | None, typer.Option("--from", help="Default: the warm-up's end.", metavar="TIME")] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="TIME")] = None,
    set: Set = None,
    out: Out = None,
) -> None:
    """Run one replication again: a timeline, an animated floor and the event log."""
    from floorsweep.sweep.replay.target import ReplayTarget
    from floorsweep.sweep.replay.trace import Trace
    from floorsweep.sweep.reporting import terminal

    found = Trace(ReplayTarget.of(source, design_from(design), replication, settings_from(set), out), start, end)
    terminal.warn({"warnings": found.warnings})
    print(
        f"{found.scene.title}: minutes {found.start:,.6g} to {found.end:,.6g}, "
        f"{len(found.rows):,} events, {len(found.decisions):,} decisions."
    )
    if found.is_cut:
        print("That is as much as one page holds. Use --from for what comes after.")
    print(f"Page: {found.page}\nEvent log: {found.page.with_name('events.csv')}")
    if found.failure:
        raise SimulationError(found.failure)


@command
def explain(
    source: Source,
    order: Annotated[str | None, typer.Option(help="Its name or number. Default: the latest order.")] = None,
    decision: Annotated[
        str | None, typer.Option(help="Show the first decision from this time on instead.", metavar="TIME")
    ] = None,
    nth: Annotated[int, typer.Option(min=1, help="Or the one that many on.")] = 1,
    choose: Annotated[
        int | None, typer.Option(help="Replay with this option taken; 0 to wait.", metavar="OPTION")
    ] = None,
    design: DesignOption = None,
    replication: Replication = None,
    set: Set = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Say why an order was late, or what a decision's options were."""
    from floorsweep.sweep.replay.explain import explain_decision, explain_order
    from floorsweep.sweep.replay.target import ReplayTarget
    from floorsweep.sweep.reporting import terminal

    if (decision is not None and order is not None) or (decision is None and choose is not None):
        raise InputError("give either --order, or --decision with or without --choose.")
    with redirect_stdout(sys.stderr):
        scene = ReplayTarget.of(source, design_from(design), replication, settings_from(set), out)
        story = explain_order(scene, order) if decision is None else explain_decision(scene, decision, nth, choose)

    def in_words(facts: dict[str, Any]) -> None:
        terminal.warn(facts)
        if decision is None:
            terminal.order(story)
        else:
            terminal.decision(story)

    show(story.to_dict(), as_json, in_words)
