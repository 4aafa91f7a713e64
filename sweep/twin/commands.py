"""`forecast` and `calibrate`, on an event log that is complete."""

from contextlib import closing
from pathlib import Path
from uuid import uuid4

from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.errors import InputError
from floorsweep.core.times import minutes
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.results.calibration import Calibration
from floorsweep.sweep.results.forecast import ForecastSummary
from floorsweep.sweep.storage.folder import Folder, inputs_of
from floorsweep.sweep.storage.versions import FORMAT
from floorsweep.sweep.study.frames import is_frame
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.study.yaml_text import dump_yaml
from floorsweep.sweep.tracking.stores import OFF
from floorsweep.sweep.twin.calibration import calibrate_plant
from floorsweep.sweep.twin.floor.log_file import read_log
from floorsweep.sweep.twin.forecasting.forecaster import Forecaster
from floorsweep.sweep.twin.tracking import ForecastTracker

_FORECAST_FILE = "forecast.json"


def horizon_minutes(horizon: float | str) -> float:
    """Read `--horizon`."""
    length = minutes(horizon)
    if length < 1e-6:
        raise InputError(f"--horizon {horizon} is no time at all. Give a longer one, such as '2 h'.")
    return length


def forecast(
    study: Study, log: Path, horizon: float | str, calibrated: bool, out: Path | None, tracking_uri: str
) -> ForecastSummary:
    """From the floor's state at the log's last event. It is saved if `out` is a folder, and tracked unless OFF."""
    if out is not None:
        Folder(out).reserve(_FORECAST_FILE, inputs=[log, *inputs_of(study)])
    length = horizon_minutes(horizon)
    ingestion, warnings = read_log(study, log)
    compile_kernel(Display(True).compiling)
    forecaster = Forecaster(study, ingestion, length, calibrated)
    summary = forecaster.forecast()
    summary.advice = forecaster.advice()
    summary.warnings = [*warnings, *summary.warnings]
    if out is not None:
        Folder(out).write(_FORECAST_FILE, {"format": FORMAT, **summary.to_dict()})
    if tracking_uri != OFF:
        with closing(ForecastTracker(tracking_uri, study.name, uuid4().hex, summary.warnings.append)) as tracker:
            tracker.send(summary, step=0)
    return summary


def calibrate(study: Study, log: Path, out: Path) -> Calibration:
    """Write the study with its times fitted to the log. Tables that were given as DataFrames are written beside it."""
    folder = Folder(out.parent)
    folder.reserve(out.name, inputs=[log, *inputs_of(study)])
    frames = {name: content for name, content in study.files.contents.items() if is_frame(name)}
    folder.reserve(*frames)
    names_files = len(study.files.contents) > len(frames)
    if names_files and out.resolve().parent != study.files.folder.resolve():
        raise InputError(f"the study names other files, which {out} would not find. Put it in the study's folder.")
    ingestion, warnings = read_log(study, log)
    plant = calibrate_plant(ingestion.settled, study.subject)
    folder.write(out.name, dump_yaml(study.document | plant.document).encode())
    for name, content in frames.items():
        folder.write(name, content)
    return Calibration(out=str(out), calibration=plant.times, warnings=warnings)
