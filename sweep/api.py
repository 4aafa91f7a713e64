"""floorsweep from Python. A study is a file's path, the name of a ready study, or a dict with the same keys."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack
from uuid import uuid4

from floorsweep.core.errors import InputError
from floorsweep.sweep.arguments import check_arguments, checked_design, run_options
from floorsweep.sweep.replay import explain_decision as decisions
from floorsweep.sweep.replay.explain_order import OrderExplanation, explain_order
from floorsweep.sweep.replay.target import ReplayTarget, replay_warnings
from floorsweep.sweep.replay.trace import Trace, trace_replication
from floorsweep.sweep.runs import commands
from floorsweep.sweep.runs import compare as comparison
from floorsweep.sweep.runs.result import Forecast, Result, frame
from floorsweep.sweep.storage.folder import Folder, inputs_of
from floorsweep.sweep.storage.versions import FORMAT
from floorsweep.sweep.study import check as checking
from floorsweep.sweep.study.study import Study, StudySource
from floorsweep.sweep.tracking import sync as tracking
from floorsweep.sweep.tracking.sync import store

if TYPE_CHECKING:
    import pandas as pd

    from floorsweep.agents.model import FloorModel

Settings = Mapping[str, Any] | None
Place = str | PathLike[str]


class RunOptions(TypedDict, total=False):
    out: Place | None  # default: a folder under floorsweep-results/
    workers: int | None  # 1 runs in this process. Default: Ray, if the work repays starting it
    cluster: str | None
    tracking: str | bool | None  # an MLflow URI; False or "off" for none. Default, or True: the default store
    progress: bool


def _run(command: str, study: StudySource, settings: Settings, options: RunOptions) -> Result:
    check_arguments(study=study, set=settings)
    checked = run_options(options)
    return commands.run(command, Study(study, settings), checked)


def _warn(notes: list[str], depth: int) -> None:
    """`depth` counts the calls between here and the user's line."""
    for note in notes:
        warnings.warn(note, stacklevel=depth + 2)


def _scene(
    source: StudySource, design: int | str | None, replication: int | None, set: Settings, out: Place | None
) -> ReplayTarget:
    check_arguments(study=source, replication=replication, set=set, out=out)
    scene = ReplayTarget.of(source, checked_design(design), replication, set, out)
    _warn(scene.warnings, depth=2)
    return scene


def simulate(study: StudySource, set: Settings = None, **options: Unpack[RunOptions]) -> Result:
    """Run the design as written. `set` changes values by their dotted paths."""
    return _run("simulate", study, set, options)


def sweep(study: StudySource, set: Settings = None, **options: Unpack[RunOptions]) -> Result:
    """Run every design of `vary`, or a space-filling sample."""
    return _run("sweep", study, set, options)


def optimize(study: StudySource, set: Settings = None, **options: Unpack[RunOptions]) -> Result:
    """Search for the best design within the budget."""
    return _run("optimize", study, set, options)


def load(folder: Place) -> Result:
    check_arguments(folder=folder)
    return Result(folder)


def check(study: StudySource, set: Settings = None) -> dict[str, Any]:
    """Validate, and work out loads and capacity without simulating."""
    check_arguments(study=study, set=set)
    return checking.check(Study(study, set))


def comparison_summary(
    first: StudySource,
    second: StudySource | None,
    designs: Sequence[int | str],
    against: Settings,
    set: Settings,
    options: RunOptions,
) -> dict[str, Any]:
    """What `compare --json` prints."""
    check_arguments(study=first, second=second, designs=designs, against=against, set=set)
    chosen = [checked_design(design) or 0 for design in designs]
    cautions = replay_warnings(first, second)
    summary = comparison.compare(first, second, chosen, against or {}, set or {}, run_options(options))
    return summary | {"warnings": [*cautions, *summary["warnings"]]}


def compare(
    first: StudySource,
    second: StudySource | None = None,
    *,
    against: Settings = None,
    designs: Sequence[int | str] = (),
    set: Settings = None,
    **options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """By metric: the means `a` and `b`, and the `mean` and `half_width` of b - a from paired replications.

    Nothing is saved or tracked. The table's `attrs["warnings"]` holds any warnings.
    """
    summary = comparison_summary(first, second, designs, against, set, options)
    _warn(replay_warnings(first, second), depth=1)
    table = frame(summary["difference"], summary["units"])
    table.attrs["warnings"] = summary["warnings"]
    return table.assign(**{side: [summary[side]["metrics"][name]["mean"] for name in table.index] for side in "ab"})


def trace(
    source: StudySource,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    start: float | str | None = None,
    end: float | str | None = None,
    set: Settings = None,
    out: Place | None = None,
) -> Trace:
    """Run one replication again, and write its timeline and event log. `source` may be a result folder."""
    return trace_replication(_scene(source, design, replication, set, out), start, end)


def explain(
    source: StudySource,
    order: str | int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
    out: Place | None = None,
) -> OrderExplanation:
    """Split an order's delivery time into its causes. By default, the latest order's."""
    return explain_order(_scene(source, design, replication, set, out), order)


def explain_decision(
    source: StudySource,
    time: float | str,
    nth: int = 1,
    choose: int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
) -> decisions.DecisionExplanation:
    """A decision's options and scores and, with `choose`, the replication's figures had it gone another way."""
    check_arguments(nth=nth, choose=choose)
    return decisions.explain_decision(_scene(source, design, replication, set, None), time, nth, choose)


def start(study: StudySource, replication: int = 0, set: Settings = None) -> "FloorModel":
    """One replication as a Mesa model, to be run a stretch at a time with `run_to`."""
    from floorsweep.agents.model import FloorModel

    laid = _scene(study, None, replication, set, None).prepared
    model: FloorModel = getattr(laid.participants, "model", FloorModel)(laid.simulation, laid.participants, replication)
    model.close()
    return model


def forecast(
    study: StudySource,
    events: Place,
    horizon: float | str = "2 h",
    calibrate: bool = False,
    set: Settings = None,
    *,
    out: Place | None = None,
    tracking: str | bool | None = None,
) -> Forecast:
    """From the floor's state at the log's last event. It is saved and tracked only where asked."""
    from floorsweep.sweep.twin import outlook

    check_arguments(study=study, events=events, calibrate=calibrate, set=set, out=out)
    uri = "off" if tracking is None else store(tracking)
    plant = Study(study, set)
    if out is not None:
        Folder(Path(out)).reserve("forecast.json", inputs=[Path(events), *inputs_of(plant)])
    summary = outlook.forecast(plant, events, horizon, calibrate)
    if out is not None:
        Folder(Path(out)).write("forecast.json", {"format": FORMAT, **summary})
    if uri != "off":
        from floorsweep.sweep.twin.service import Tracker

        with closing(Tracker(uri, summary["name"], uuid4().hex, summary["warnings"].append)) as tracker:
            tracker.send({"id": 0, **summary})
    return Forecast(summary)


def calibrate(study: StudySource, events: Place, out: Place, set: Settings = None) -> "pd.DataFrame":
    """Write the study with its times fitted to the log, and return the estimates."""
    import pandas as pd

    from floorsweep.sweep.twin.outlook import write_calibrated

    check_arguments(study=study, events=events, set=set, file=out)
    return pd.DataFrame(write_calibrated(Study(study, set), events, Path(out))["calibration"])


def sync(folder: Place, tracking_uri: str | bool | None = None) -> str:
    """Fill MLflow from a result folder, and return the link to it."""
    check_arguments(folder=folder)
    uri = store(tracking_uri)
    if uri == "off":
        raise InputError("there is nothing to fill with --tracking off. Name a store.")
    Result(folder)
    try:
        return tracking.link(uri, tracking.sync(Folder(Path(folder)), uri)["experiment"])
    except Exception as error:  # MLflow raises many kinds
        raise ConnectionError(tracking.failure_text(uri, error)) from error
