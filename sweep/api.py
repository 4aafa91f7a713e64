"""floorsweep from Python. docs/python.md is its reference."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from floorsweep.core.errors import InputError
from floorsweep.sweep.arguments import check_arguments, checked_design, checked_designs, run_options
from floorsweep.sweep.replay import explain_decision as decisions
from floorsweep.sweep.replay.explain_decision import DecisionExplanation
from floorsweep.sweep.replay.explain_order import OrderExplanation, explain_order
from floorsweep.sweep.replay.target import ReplayTarget, replay_warnings
from floorsweep.sweep.replay.trace import Trace, trace_replication
from floorsweep.sweep.results import Check, Forecast, OptimizeSummary, SimulateSummary, SweepSummary
from floorsweep.sweep.results.frames import estimates_frame
from floorsweep.sweep.runs import commands
from floorsweep.sweep.runs.check import check_study
from floorsweep.sweep.runs.compare import compare_designs
from floorsweep.sweep.runs.result import Result
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.study.study import Study, StudySource
from floorsweep.sweep.tracking.stores import OFF, failure_text, store_uri
from floorsweep.sweep.tracking.sync import fill_mlflow

if TYPE_CHECKING:
    import pandas as pd

    from floorsweep.agents.model import FloorModel

Settings = Mapping[str, Any] | None
AnyPath = str | PathLike[str]


class RunOptions(TypedDict, total=False):
    """The keyword arguments that say where and how a study runs. None of them changes a result."""

    out: AnyPath | None
    workers: int | None
    cluster: str | None
    tracking: str | bool | None
    progress: bool


def _run(command: commands.Command, study: StudySource, settings: Settings, options: RunOptions) -> Result[Any]:
    check_arguments(study=study, set=settings)
    checked = run_options(options)
    return commands.run(command, Study(study, settings), checked)


def _warn(notes: list[str], depth: int) -> None:
    """`depth` counts the calls between here and the user's line."""
    for note in notes:
        warnings.warn(note, stacklevel=depth + 2)


def _replay_target(
    source: StudySource, design: int | str | None, replication: int | None, settings: Settings, out: AnyPath | None
) -> ReplayTarget:
    check_arguments(study=source, replication=replication, set=settings, out=out)
    target = ReplayTarget.of(source, checked_design(design), replication, settings, out)
    _warn(target.warnings, depth=2)
    return target


def check(study: StudySource, set: Settings = None) -> Check:
    """Validate a study, and work out its loads and capacity without simulating.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        set: Values to change in the study, by their dotted paths.
    """
    check_arguments(study=study, set=set)
    return check_study(Study(study, set))


def simulate(study: StudySource, set: Settings = None, **options: Unpack[RunOptions]) -> Result[SimulateSummary]:
    """Run the design as written.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        set: Values to change in the study, by their dotted paths.
        out: The result folder. The default is a folder under floorsweep-results/.
        workers: How many cores to use; 1 runs in this process. The default is all of them, if that saves time.
        cluster: The address of a running Ray cluster.
        tracking: The URI of an MLflow store, or False for none. The default is MLFLOW_TRACKING_URI, or a local file.
        progress: Whether to show the progress. The default is True.
    """
    return _run("simulate", study, set, options)


def sweep(study: StudySource, set: Settings = None, **options: Unpack[RunOptions]) -> Result[SweepSummary]:
    """Run every design of `vary`, or a space-filling sample of them.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        set: Values to change in the study, by their dotted paths.
        out: The result folder. The default is a folder under floorsweep-results/.
        workers: How many cores to use; 1 runs in this process. The default is all of them, if that saves time.
        cluster: The address of a running Ray cluster.
        tracking: The URI of an MLflow store, or False for none. The default is MLFLOW_TRACKING_URI, or a local file.
        progress: Whether to show the progress. The default is True.
    """
    return _run("sweep", study, set, options)


def optimize(study: StudySource, set: Settings = None, **options: Unpack[RunOptions]) -> Result[OptimizeSummary]:
    """Search for the best design within the budget.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        set: Values to change in the study, by their dotted paths.
        out: The result folder. The default is a folder under floorsweep-results/.
        workers: How many cores to use; 1 runs in this process. The default is all of them, if that saves time.
        cluster: The address of a running Ray cluster.
        tracking: The URI of an MLflow store, or False for none. The default is MLFLOW_TRACKING_URI, or a local file.
        progress: Whether to show the progress. The default is True.
    """
    return _run("optimize", study, set, options)


def load(folder: AnyPath) -> Result:
    """Open a result from earlier.

    Args:
        folder: A result folder of `simulate`, `sweep` or `optimize`, from this or an earlier version.
    """
    check_arguments(folder=folder)
    return Result(folder)


def compare(
    first: StudySource,
    second: StudySource | None = None,
    *,
    against: Settings = None,
    designs: Sequence[int | str] = (),
    set: Settings = None,
    **options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Run two designs, A and B, on the same random numbers.

    Args:
        first: The study or the result folder of A. A folder stands for its best design. A folder on its own compares
            the design as written with the best.
        second: The same for B. By default, B also comes from `first`.
        against: Values to change in B only, by their dotted paths.
        designs: For result folders, the designs of A and B: numbers from designs.csv, "best" or "base".
        set: Values to change in both, by their dotted paths.
        out: Not used, because a comparison is not saved.
        workers: How many cores to use; 1 runs in this process. The default is all of them, if that saves time.
        cluster: The address of a running Ray cluster.
        tracking: Not used, because a comparison is not recorded in MLflow.
        progress: Whether to show the progress. The default is True.

    Returns:
        A row for each metric, with the `mean` and `half_width` of B - A, the `unit`, and the means `a` and `b`.
        The table's `attrs["warnings"]` holds any warnings.
    """
    check_arguments(study=first, second=second, designs=designs, against=against, set=set)
    chosen = checked_designs(designs)
    comparison = compare_designs(first, second, chosen, against or {}, set or {}, run_options(options))
    _warn(replay_warnings(first, second), depth=1)
    table = estimates_frame(comparison.difference, comparison.units)
    table["a"] = [comparison.a.metrics[name].mean for name in comparison.difference]
    table["b"] = [comparison.b.metrics[name].mean for name in comparison.difference]
    table.attrs["warnings"] = comparison.warnings
    return table


def trace(
    source: StudySource,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    start: float | str | None = None,
    end: float | str | None = None,
    set: Settings = None,
    out: AnyPath | None = None,
) -> Trace:
    """Run one replication again, and write its timeline and event log.

    Args:
        source: A study, or a result folder.
        design: In a result folder: a number from designs.csv, "best" or "base". The default is the best design.
        replication: The replication's number. The default is the design's first.
        start: Where the trace begins, in minutes or as a text such as "3 h". The default is the end of the warm-up.
        end: Where it ends. By default it is as long as suits a page.
        set: Values to change in a study, by their dotted paths.
        out: The folder for trace.html and events.csv.
    """
    return trace_replication(_replay_target(source, design, replication, set, out), start, end)


def explain(
    source: StudySource,
    order: str | int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
    out: AnyPath | None = None,
) -> OrderExplanation:
    """Split an order's delivery time into its causes.

    Args:
        source: A study, or a result folder.
        order: The order's name or number. The default is the most delayed order, or else the slowest.
        design: In a result folder: a number from designs.csv, "best" or "base". The default is the best design.
        replication: The replication's number. The default is the design's first.
        set: Values to change in a study, by their dotted paths.
        out: The folder for the page.
    """
    return explain_order(_replay_target(source, design, replication, set, out), order)


def explain_decision(
    source: StudySource,
    time: float | str,
    nth: int = 1,
    choose: int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
) -> DecisionExplanation:
    """Show a decision's options and scores, and what another choice would have led to.

    Args:
        source: A study, or a result folder.
        time: The decision is the first with a real choice from this time on. Give minutes, or a text such as "3 h".
        nth: 2 takes the second decision from that time on, and so on.
        choose: Run the replication again with this option taken. The first option is 1, and 0 is to wait.
        design: In a result folder: a number from designs.csv, "best" or "base". The default is the best design.
        replication: The replication's number. The default is the design's first.
        set: Values to change in a study, by their dotted paths.
    """
    check_arguments(nth=nth, choose=choose)
    return decisions.explain_decision(_replay_target(source, design, replication, set, None), time, nth, choose)


def start(study: StudySource, replication: int = 0, set: Settings = None) -> "FloorModel":
    """Begin one replication as a Mesa model, which its `run_to` then runs a stretch at a time.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        replication: The replication's number.
        set: Values to change in the study, by their dotted paths.
    """
    plant = _replay_target(study, None, replication, set, None).prepared
    return plant.participants.start_model(plant.simulation, replication)


def forecast(
    study: StudySource,
    events: AnyPath,
    horizon: float | str = "2 h",
    calibrate: bool = False,
    set: Settings = None,
    *,
    out: AnyPath | None = None,
    tracking: str | bool | None = None,
) -> Forecast:
    """Forecast from the state of the floor at the last event of a log.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        events: The event log, as JSON Lines.
        horizon: How far to look ahead, in minutes or as a text such as "2 h".
        calibrate: Whether to fit the study's times to the log first.
        set: Values to change in the study, by their dotted paths.
        out: A folder for forecast.json. By default nothing is saved.
        tracking: The URI of an MLflow store, or True for the default store. By default nothing is recorded.
    """
    from floorsweep.sweep.twin import commands as twin

    check_arguments(study=study, events=events, calibrate=calibrate, set=set, out=out)
    uri = OFF if tracking is None else store_uri(tracking)
    folder = None if out is None else Path(out)
    return Forecast(twin.forecast(Study(study, set), Path(events), horizon, calibrate, folder, uri))


def calibrate(study: StudySource, events: AnyPath, out: AnyPath, set: Settings = None) -> "pd.DataFrame":
    """Write a copy of the study with its times fitted to a log.

    Args:
        study: The path of a study file, the name of a ready study, or a dict with the keys of a study file.
        events: The event log, as JSON Lines.
        out: The file for the fitted study.
        set: Values to change in the study, by their dotted paths.

    Returns:
        A row for each time that was estimated.
    """
    from floorsweep.sweep.twin import commands as twin

    check_arguments(study=study, events=events, set=set, file=out)
    return twin.calibrate(Study(study, set), Path(events), Path(out)).to_frame()


def sync(folder: AnyPath, tracking_uri: str | bool | None = None) -> str:
    """Fill MLflow from a result folder. Doing it again adds no run twice.

    Args:
        folder: A result folder.
        tracking_uri: The URI of an MLflow store. The default is MLFLOW_TRACKING_URI, or else a local file.

    Returns:
        The link to the study in MLflow.
    """
    check_arguments(folder=folder)
    uri = store_uri(tracking_uri)
    if uri == OFF:
        raise InputError("there is nothing to fill with --tracking off. Name a store.")
    result = Result(folder)
    try:
        return fill_mlflow(Folder(result.folder), result.details, uri).link
    except Exception as error:  # MLflow raises many kinds
        raise ConnectionError(failure_text(uri, error)) from error
