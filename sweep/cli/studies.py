"""The commands that make, run and compare studies."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from floorsweep.sweep.cli.common import (
    Cluster,
    File,
    Json,
    Out,
    Set,
    Source,
    Tracking,
    Workers,
    command,
    design_from,
    settings_from,
    show,
)


def _study(verb: str, file: Path, settings: dict[str, Any], as_json: bool, **options: Any) -> None:
    from floorsweep.sweep.execution.context import Options
    from floorsweep.sweep.reporting import terminal
    from floorsweep.sweep.runs import commands
    from floorsweep.sweep.study.study import Study

    with redirect_stdout(sys.stderr):
        result = commands.run(verb, Study(file, settings), Options(**options))
    summary = {**result.summary, "out": str(result.folder)}
    show(summary, as_json, lambda summary: terminal.result(summary, result.folder, options["tracking"]))


@command
def init(
    name: Annotated[str | None, typer.Argument(help="A ready study. Leave it out to list them.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path(),
) -> None:
    """Copy a ready study, to make your own from it."""
    from floorsweep.sweep.runs import init as starter

    print(starter.listing() if name is None else starter.copy(name, out))


@command
def check(file: File, set: Set = None, as_json: Json = False) -> None:
    """Validate a study, and show loads, capacity and the expected bottleneck."""
    from floorsweep.sweep.cli.loads import print_check
    from floorsweep.sweep.study import check as checking
    from floorsweep.sweep.study.study import Study

    with redirect_stdout(sys.stderr):
        facts = checking.check(Study(file, settings_from(set)))
    show(facts, as_json, print_check)


@command
def simulate(
    file: File,
    set: Set = None,
    out: Out = None,
    workers: Workers = None,
    cluster: Cluster = None,
    tracking: Tracking = None,
    as_json: Json = False,
) -> None:
    """Run the design as written."""
    _study("simulate", file, settings_from(set), as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


@command
def sweep(
    file: File,
    set: Set = None,
    samples: Annotated[
        int | None, typer.Option(help="Take a space-filling sample of this many designs.", metavar="N")
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="grid|sobol|lhs")] = None,
    out: Out = None,
    workers: Workers = None,
    cluster: Cluster = None,
    tracking: Tracking = None,
    as_json: Json = False,
) -> None:
    """Run every design, or a space-filling sample."""
    settings = settings_from(set) | {
        f"sweep.{key}": value for key, value in (("samples", samples), ("method", method)) if value is not None
    }
    _study("sweep", file, settings, as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


@command
def optimize(
    file: File,
    set: Set = None,
    out: Out = None,
    workers: Workers = None,
    cluster: Cluster = None,
    tracking: Tracking = None,
    as_json: Json = False,
) -> None:
    """Search for the best design, and say how sure that is."""
    _study("optimize", file, settings_from(set), as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


@command
def compare(
    first: Source,
    second: Annotated[
        Path | None, typer.Argument(help="Another. A folder stands for its best design.", metavar="[SOURCE]")
    ] = None,
    against: Annotated[
        list[str] | None, typer.Option(help="Change a value on the second side only. Repeatable.", metavar="PATH=VALUE")
    ] = None,
    design: Annotated[list[str] | None, typer.Option(help="Twice, for two designs of result folders.")] = None,
    set: Set = None,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Show the paired differences between two designs or studies."""
    from floorsweep.sweep import api
    from floorsweep.sweep.reporting import terminal

    with redirect_stdout(sys.stderr):
        summary = api.comparison_summary(
            first,
            second,
            [design_from(text) or 0 for text in design or []],
            settings_from(against, "--against"),
            settings_from(set),
            {"workers": workers, "cluster": cluster},
        )
    show(summary, as_json, terminal.comparison)


@command
def ui(
    tracking: Tracking = None, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000, browser: bool = True
) -> None:
    """Open MLflow on the tracked studies."""
    from floorsweep.sweep.tracking.sync import store
    from floorsweep.sweep.tracking.ui import serve

    serve(store(tracking), port, browser)


@command
def sync(folder: Annotated[Path, typer.Argument(help="A result folder.")], tracking: Tracking = None) -> None:
    """Fill MLflow from a result folder."""
    from floorsweep.sweep import api

    print(f"MLflow has the study: {api.sync(folder, tracking)}")


@command
def schema() -> None:
    """Print the JSON Schema of study files, for editors."""
    from floorsweep.sweep.study import check as checking

    print(json.dumps(checking.schema(), indent=1))
