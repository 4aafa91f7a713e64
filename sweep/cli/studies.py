"""The commands that make, run and compare studies."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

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


def _run(
    verb: Literal["simulate", "sweep", "optimize"], file: Path, settings: dict[str, Any], as_json: bool, **given: Any
) -> None:
    from floorsweep.sweep.execution.context import Options
    from floorsweep.sweep.reporting.result_printing import print_result
    from floorsweep.sweep.runs import commands
    from floorsweep.sweep.study.study import Study

    options = Options(**given)
    with redirect_stdout(sys.stderr):  # the user's code may print
        result = commands.run(verb, Study(file, settings), options)
    data = {**result.summary, "out": str(result.folder)}
    show(data, as_json, lambda: print_result(result.details, result.folder, is_default_store=not options.tracking))


@command
def init(
    name: Annotated[str | None, typer.Argument(help="A ready study. Leave it out to list them.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path(),
) -> None:
    """Copy a ready study, to make your own from it."""
    from floorsweep.sweep.runs.init import copy_ready_study, list_ready_studies

    if name is None:
        print(list_ready_studies())
    else:
        print(copy_ready_study(name, out))


@command
def check(file: File, set: Set = None, as_json: Json = False) -> None:
    """Validate a study, and show loads, capacity and the resource with the heaviest load."""
    from floorsweep.sweep.reporting.check_printing import print_check
    from floorsweep.sweep.runs.check import check_study
    from floorsweep.sweep.study.study import Study

    with redirect_stdout(sys.stderr):
        result = check_study(Study(file, settings_from(set)))
    show(result.to_dict(), as_json, lambda: print_check(result))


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
    _run("simulate", file, settings_from(set), as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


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
    settings = settings_from(set)
    if samples is not None:
        settings["sweep.samples"] = samples
    if method is not None:
        settings["sweep.method"] = method
    _run("sweep", file, settings, as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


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
    _run("optimize", file, settings_from(set), as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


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
    from floorsweep.sweep.arguments import checked_designs, run_options
    from floorsweep.sweep.reporting.result_printing import print_comparison
    from floorsweep.sweep.runs.compare import compare_designs

    designs = checked_designs([design_from(text) or 0 for text in design or []])
    changes = settings_from(against, "--against")
    settings = settings_from(set)
    options = run_options({"workers": workers, "cluster": cluster})
    with redirect_stdout(sys.stderr):
        comparison = compare_designs(first, second, designs, changes, settings, options)
    show(comparison.to_dict(), as_json, lambda: print_comparison(comparison))


@command
def ui(
    tracking: Tracking = None, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000, browser: bool = True
) -> None:
    """Open MLflow on the tracked studies."""
    from floorsweep.sweep.tracking.stores import store_uri
    from floorsweep.sweep.tracking.ui import serve

    serve(store_uri(tracking), port, browser)


@command
def sync(folder: Annotated[Path, typer.Argument(help="A result folder.")], tracking: Tracking = None) -> None:
    """Fill MLflow from a result folder."""
    from floorsweep.sweep import api

    print(f"MLflow has the study: {api.sync(folder, tracking)}")


@command
def schema() -> None:
    """Print the JSON Schema of study files, for editors."""
    from floorsweep.sweep.study.schema import schema

    print(json.dumps(schema(), indent=1))
