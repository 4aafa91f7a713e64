"""The commands that look into one replication."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from floorsweep.sweep.replay.target import ReplayTarget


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
    from floorsweep.sweep.replay.terminal import print_trace
    from floorsweep.sweep.replay.trace import trace_replication

    found = trace_replication(_target(source, design, replication, set, out), start, end)
    print_trace(found)
    if found.failure:
        raise SimulationError(found.failure)


@command
def explain(
    source: Source,
    order: Annotated[
        str | None, typer.Option(help="Its name or number. Default: the most delayed order, or else the slowest.")
    ] = None,
    decision: Annotated[
        str | None, typer.Option(help="Show the first decision from this time on instead.", metavar="TIME")
    ] = None,
    nth: Annotated[int, typer.Option(min=1, help="With --decision: 2 shows the second decision, and so on.")] = 1,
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
    from floorsweep.sweep.replay.explain_decision import explain_decision
    from floorsweep.sweep.replay.explain_order import explain_order
    from floorsweep.sweep.replay.terminal import print_decision, print_order

    if (decision is not None and order is not None) or (decision is None and choose is not None):
        raise InputError("give either --order, or --decision with or without --choose.")
    # What the user's own code prints must not get into the JSON.
    if decision is None:
        with redirect_stdout(sys.stderr):
            of_order = explain_order(_target(source, design, replication, set, out), order)
        show(of_order.to_dict(), as_json, lambda: print_order(of_order))
    else:
        with redirect_stdout(sys.stderr):
            of_decision = explain_decision(_target(source, design, replication, set, out), decision, nth, choose)
        show(of_decision.to_dict(), as_json, lambda: print_decision(of_decision))


def _target(
    source: Path, design: str | None, replication: int | None, settings: list[str] | None, out: Path | None
) -> "ReplayTarget":
    from floorsweep.sweep.arguments import checked_design
    from floorsweep.sweep.replay.target import ReplayTarget

    return ReplayTarget.of(source, checked_design(design_from(design)), replication, settings_from(settings), out)
