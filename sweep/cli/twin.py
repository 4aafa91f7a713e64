"""The digital twin's commands."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from floorsweep.core.errors import InputError
from floorsweep.sweep.cli.common import Events, File, Horizon, Json, Out, Set, Tracking, command, settings_from, show


@command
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
    from floorsweep.sweep import api
    from floorsweep.sweep.reporting import terminal

    with redirect_stdout(sys.stderr):
        summary = api.forecast(
            file, events, horizon, calibrated, settings_from(set), out=out, tracking=tracking
        ).summary
    show(summary, as_json, lambda: terminal.forecast(summary))


@command
def calibrate(
    file: File,
    events: Events,
    out: Annotated[Path | None, typer.Option(help="Default: NAME.fitted.yaml.", metavar="FILE")] = None,
    set: Set = None,
    as_json: Json = False,
) -> None:
    """Write the study with its times fitted to an event log."""
    from floorsweep.sweep.reporting import terminal
    from floorsweep.sweep.study.study import Study
    from floorsweep.sweep.twin.outlook import write_calibrated

    summary = write_calibrated(Study(file, settings_from(set)), events, out or file.with_suffix(".fitted.yaml"))
    show(summary, as_json, lambda: terminal.calibration(summary))


@command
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
    from floorsweep.core.times import minutes
    from floorsweep.sweep.storage.folder import Folder, default_folder
    from floorsweep.sweep.study.study import Study
    from floorsweep.sweep.tracking.stores import store_uri
    from floorsweep.sweep.twin.outlook import horizon_minutes
    from floorsweep.sweep.twin.service import Service

    study = Study(file, settings_from(set))
    folder = Folder(out) if out else default_folder(study, "twin")
    service = Service(
        study,
        folder,
        horizon_minutes(horizon),
        max(minutes(every), 1e-6),
        minutes(patience),
        lambda text: print(text, flush=True),
    )
    service.run(events, publish, store_uri(tracking), port if page else None, idle_exit)


@command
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
    import time
    from contextlib import closing

    from floorsweep.core.times import minutes
    from floorsweep.sweep.storage.ownership import check_writable
    from floorsweep.sweep.study.study import Study
    from floorsweep.sweep.twin.feed import simulated_events
    from floorsweep.sweep.twin.streams import file_of, sink

    if log := file_of(to):
        check_writable(log.parent, "--to")
        if log.exists():
            raise InputError(f"{to} exists, and made-up events must not get into a real log. Give another --to.")
    events = simulated_events(
        Study(file, settings_from(set)), minutes(length), settings_from(change, "--change"), minutes(length) / 2
    )
    with closing(sink(to)) as target:
        began = time.monotonic()
        for event in events:
            time.sleep(max(began + 60 * event["time"] / speed - time.monotonic(), 0) if speed else 0)
            target.publish(event.get("station", ""), event)
