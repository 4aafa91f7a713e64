"""The digital twin's commands."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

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
    from floorsweep.sweep.twin.terminal import print_forecast

    with redirect_stdout(sys.stderr):
        found = api.forecast(file, events, horizon, calibrated, settings_from(set), out=out, tracking=tracking)
    show(found.summary, as_json, lambda: print_forecast(found.details))


@command
def calibrate(
    file: File,
    events: Events,
    out: Annotated[Path | None, typer.Option(help="Default: NAME.fitted.yaml.", metavar="FILE")] = None,
    set: Set = None,
    as_json: Json = False,
) -> None:
    """Write the study with its times fitted to an event log."""
    from floorsweep.sweep.study.study import Study
    from floorsweep.sweep.twin import commands
    from floorsweep.sweep.twin.terminal import print_calibration

    study = Study(file, settings_from(set))
    found = commands.calibrate(study, events, out or file.with_suffix(".fitted.yaml"))
    show(found.to_dict(), as_json, lambda: print_calibration(found))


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
        str,
        typer.Option(help="Floor time between forecasts; a failure or a repair brings one at once.", metavar="TIME"),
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
    from floorsweep.sweep.twin.commands import horizon_minutes
    from floorsweep.sweep.twin.live.service import ServiceOptions, run_twin
    from floorsweep.sweep.twin.live.twin import Schedule

    study = Study(file, settings_from(set))
    folder = Folder(out) if out else default_folder(study, "twin")
    schedule = Schedule(horizon=horizon_minutes(horizon), every=max(minutes(every), 1e-6), patience=minutes(patience))
    options = ServiceOptions(
        events=events,
        publish=publish,
        tracking_uri=store_uri(tracking),
        port=port if page else None,
        idle_exit=idle_exit,
    )
    run_twin(study, folder, schedule, options, say=lambda text: print(text, flush=True))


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
    from floorsweep.core.times import minutes
    from floorsweep.sweep.study.study import Study
    from floorsweep.sweep.twin.feed import check_target, send_events, simulated_events

    check_target(to)
    study = Study(file, settings_from(set))
    duration = minutes(length)
    events = simulated_events(study, duration, settings_from(change, "--change"), change_at=duration / 2)
    send_events(events, to, speed)
