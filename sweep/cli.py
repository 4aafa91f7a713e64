"""The `floorsweep` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from floorsweep.core.errors import InputError, SimulationError, shown

app = typer.Typer(
    help="Factory capacity studies.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

File = Annotated[Path, typer.Argument(help="A study file, or the name of a ready study.", metavar="FILE")]
Source = Annotated[Path, typer.Argument(help="A study file, or a result folder.", metavar="SOURCE")]
Set = Annotated[
    list[str] | None, typer.Option("--set", help="Change a value of the study. Repeatable.", metavar="PATH=VALUE")
]
Out = Annotated[
    Path | None, typer.Option(help="Where the files go. Default: under floorsweep-results/.", metavar="DIR")
]
Workers = Annotated[
    int | None, typer.Option(help="Cores to use; 1 runs in this process. Default: all, if that pays.", metavar="N")
]
Cluster = Annotated[str | None, typer.Option(help="A running Ray cluster.", metavar="ADDRESS")]
Tracking = Annotated[
    str | None, typer.Option(help="MLflow's store. Default: MLFLOW_TRACKING_URI, else a local file.", metavar="URI|off")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
DesignOption = Annotated[
    str | None, typer.Option("--design", help="In a result folder: a number from designs.csv, best or base.")
]
Events = Annotated[Path, typer.Option(help="An event log, as JSON Lines.", metavar="LOG")]
Horizon = Annotated[str, typer.Option(help="How far to look ahead.", metavar="TIME")]
Replication = Annotated[int | None, typer.Option(min=0, max=2**60, help="Its number. Default: the first.")]


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Bad input ends with 2 and a failed simulation with 1, each with a message and no traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that simulate
    try:
        yield
    except BrokenPipeError:
        raise
    except (InputError, SimulationError, OSError, MemoryError) as error:
        hint = ". What was finished is kept: remedy this, then run the same command again." * isinstance(
            error, OSError | MemoryError
        )
        print(f"Error: {error}{hint}", file=sys.stderr)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise typer.Exit(130) from None


def _settings(pairs: list[str] | None, option: str = "--set") -> dict[str, Any]:
    from floorsweep.core.factory import at
    from floorsweep.sweep.document import parse

    settings = {}
    for pair in pairs or []:
        path, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"{option} {shown(pair)} has no value. Write it like {option} run.seed=2.")
        with at(f"{option} {path}"):
            settings[path.strip()] = parse(text)[0]
    return settings


def _design(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text


def _study(command: str, file: Path, settings: dict[str, Any], as_json: bool, **options: Any) -> None:
    from floorsweep.sweep import commands, terminal
    from floorsweep.sweep.campaign import Options
    from floorsweep.sweep.study import Study

    with redirect_stdout(sys.stderr):
        result = commands.run(command, Study(file, settings), Options(**options))
    print(result.to_json()) if as_json else terminal.result(result.summary, result.folder, options["tracking"])


@app.command()
def init(
    name: Annotated[str | None, typer.Argument(help="A ready study. Leave it out to list them.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path(),
) -> None:
    """Copy a ready study, to make your own from it."""
    with _plain_errors():
        from floorsweep.sweep import starter

        print(starter.listing() if name is None else starter.copy(name, out))


@app.command()
def check(file: File, set: Set = None, as_json: Json = False) -> None:
    """Validate a study, and show loads, capacity and the expected bottleneck."""
    with _plain_errors():
        from floorsweep.sweep import checking, terminal
        from floorsweep.sweep.study import Study

        with redirect_stdout(sys.stderr):
            facts = checking.check(Study(file, _settings(set)))
        print(json.dumps(facts)) if as_json else terminal.check(facts)


@app.command()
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
    with _plain_errors():
        _study("simulate", file, _settings(set), as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


@app.command()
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
    with _plain_errors():
        settings = _settings(set) | {
            f"sweep.{key}": value for key, value in (("samples", samples), ("method", method)) if value is not None
        }
        _study("sweep", file, settings, as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


@app.command()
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
    with _plain_errors():
        _study("optimize", file, _settings(set), as_json, out=out, workers=workers, cluster=cluster, tracking=tracking)


@app.command()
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
    with _plain_errors():
        from floorsweep.sweep import comparison, terminal
        from floorsweep.sweep.campaign import Options

        designs = [_design(text) or 0 for text in design or []]
        with redirect_stdout(sys.stderr):
            summary = comparison.compare(
                first,
                second,
                designs,
                _settings(against, "--against"),
                _settings(set),
                Options(workers=workers, cluster=cluster),
            )
        print(json.dumps(summary)) if as_json else terminal.comparison(summary)


@app.command()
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
    with _plain_errors():
        from floorsweep.sweep.scene import Scene
        from floorsweep.sweep.trace import Trace

        found = Trace(Scene.of(source, _design(design), replication, _settings(set), out), start, end)
        print(
            f"{found.scene.title}: minutes {found.start:,.6g} to {found.end:,.6g}, "
            f"{len(found.rows):,} events, {len(found.decisions):,} decisions."
        )
        if found.is_cut:
            print("That is as much as one page holds. Use --from for what comes after.")
        print(f"Page: {found.page}\nEvent log: {found.page.with_name('events.csv')}")
        if found.failure:
            raise SimulationError(found.failure)


@app.command()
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
    with _plain_errors():
        from floorsweep.sweep import terminal
        from floorsweep.sweep.explain import explain_decision, explain_order
        from floorsweep.sweep.scene import Scene

        if (decision is not None and order is not None) or (decision is None and choose is not None):
            raise InputError("give either --order, or --decision with or without --choose.")
        with redirect_stdout(sys.stderr):
            scene = Scene.of(source, _design(design), replication, _settings(set), out)
            story = explain_order(scene, order) if decision is None else explain_decision(scene, decision, nth, choose)
        print(json.dumps(story.to_dict())) if as_json else (terminal.order if decision is None else terminal.decision)(
            story
        )


@app.command()
def forecast(
    file: File,
    events: Events,
    horizon: Horizon = "2 h",
    calibrated: Annotated[bool, typer.Option("--calibrate", help="Fit the study's times to the log first.")] = False,
    set: Set = None,
    out: Annotated[Path | None, typer.Option(help="Also write forecast.json here.", metavar="DIR")] = None,
    workers: Annotated[int | None, typer.Option(hidden=True)] = None,  # a forecast is too short to repay Ray
    tracking: Annotated[
        str | None, typer.Option(help="Also record it in this MLflow store.", metavar="URI|off")
    ] = None,
    as_json: Json = False,
) -> None:
    """Forecast from the floor's state at the end of an event log."""
    with _plain_errors():
        from floorsweep.sweep import api, terminal

        with redirect_stdout(sys.stderr):
            summary = api.forecast(
                file, events, horizon, calibrated, _settings(set), out=out, tracking=tracking
            ).summary
        print(json.dumps(summary)) if as_json else terminal.forecast(summary)


@app.command()
def calibrate(
    file: File,
    events: Events,
    out: Annotated[Path | None, typer.Option(help="Default: NAME.fitted.yaml.", metavar="FILE")] = None,
    set: Set = None,
    as_json: Json = False,
) -> None:
    """Write the study with its times fitted to an event log."""
    with _plain_errors():
        from floorsweep.sweep import terminal
        from floorsweep.sweep.study import Study
        from floorsweep.sweep.twin.outlook import write_calibrated

        summary = write_calibrated(Study(file, _settings(set)), events, out or file.with_suffix(".fitted.yaml"))
        print(json.dumps(summary)) if as_json else terminal.calibration(summary)


@app.command()
def twin(
    file: File,
    events: Annotated[
        str, typer.Option(help="A growing log, or kafka://HOST:PORT/TOPIC.", metavar="SOURCE")
    ] = "events.jsonl",
    publish: Annotated[
        str | None, typer.Option(help="A file or a topic, beside forecasts.jsonl in --out.", metavar="TARGET")
    ] = None,
    horizon: Horizon = "2 h",
    every: Annotated[
        str, typer.Option(help="Floor time between forecasts; a failure brings one at once.", metavar="TIME")
    ] = "5",
    patience: Annotated[
        str, typer.Option(help="How late an event may come and still be put in order.", metavar="TIME")
    ] = "15",
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of the live page; 0 takes any free one.")] = 8050,
    page: bool = True,
    idle_exit: Annotated[
        float | None, typer.Option(help="End after so long without an event.", metavar="SECONDS")
    ] = None,
    set: Set = None,
    out: Out = None,
    tracking: Tracking = None,
) -> None:
    """Follow live events: forecast, calibrate and advise."""
    with _plain_errors():
        from floorsweep.core.times import minutes
        from floorsweep.sweep.folder import Folder, default_folder
        from floorsweep.sweep.study import Study
        from floorsweep.sweep.tracking import store
        from floorsweep.sweep.twin.outlook import horizon_minutes
        from floorsweep.sweep.twin.service import Service

        study = Study(file, _settings(set))
        folder = Folder(out) if out else default_folder(study, "twin")
        service = Service(
            study,
            folder,
            horizon_minutes(horizon),
            max(minutes(every), 1e-6),
            minutes(patience),
            lambda text: print(text, flush=True),
        )
        service.run(events, publish, store(tracking), port if page else None, idle_exit)


@app.command()
def feed(
    file: File,
    to: Annotated[str, typer.Option(help="A new log, or kafka://HOST:PORT/TOPIC.", metavar="TARGET")] = "events.jsonl",
    length: Annotated[str, typer.Option(metavar="TIME")] = "2 d",
    speed: Annotated[float, typer.Option(min=0, help="Times real time; 0 for as fast as it goes.")] = 600,
    change: Annotated[
        list[str] | None, typer.Option(help="A time that changes halfway. Repeatable.", metavar="PATH=VALUE")
    ] = None,
    set: Set = None,
) -> None:
    """Write the events of a simulated floor, to try the twin on."""
    with _plain_errors():
        import time
        from contextlib import closing

        from floorsweep.core.times import minutes
        from floorsweep.sweep.study import Study
        from floorsweep.sweep.twin.feed import simulated_events
        from floorsweep.sweep.twin.streams import sink

        if Path(to).exists():
            raise InputError(f"{to} exists, and made-up events must not get into a real log. Give another --to.")
        events = simulated_events(
            Study(file, _settings(set)), minutes(length), _settings(change, "--change"), minutes(length) / 2
        )
        with closing(sink(to)) as target:
            began = time.monotonic()
            for event in events:
                time.sleep(max(began + 60 * event["time"] / speed - time.monotonic(), 0) if speed else 0)
                target.publish(event.get("station", ""), event)


@app.command()
def ui(
    tracking: Tracking = None, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000, browser: bool = True
) -> None:
    """Open MLflow on the tracked studies."""
    with _plain_errors():
        from floorsweep.sweep.tracking import store
        from floorsweep.sweep.ui import serve

        serve(store(tracking), port, browser)


@app.command()
def sync(folder: Annotated[Path, typer.Argument(help="A result folder.")], tracking: Tracking = None) -> None:
    """Fill MLflow from a result folder."""
    with _plain_errors():
        from floorsweep.sweep import api

        print(f"MLflow has the study: {api.sync(folder, tracking)}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of study files, for editors."""
    from floorsweep.sweep import checking

    print(json.dumps(checking.schema(), indent=1))
