"""`simulate`, `sweep` and `optimize` from start to end: run, look at the answer's floor, report, track."""

from typing import Any, Literal

from floorsweep.core.errors import SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.analysis.bottleneck.subject import Subject
from floorsweep.sweep.analysis.bottleneck.verdict import rank
from floorsweep.sweep.analysis.wip_curve import wip_over_time
from floorsweep.sweep.execution.context import Options, RunContext
from floorsweep.sweep.execution.executor import Call, Crashed
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.reporting.report import write_report
from floorsweep.sweep.results import AnySummary, DesignSpaceSummary, Floor, SimulateSummary
from floorsweep.sweep.runs.listed_designs import listed_designs
from floorsweep.sweep.runs.optimize import check_search, optimize
from floorsweep.sweep.runs.result import Result
from floorsweep.sweep.runs.simulate import simulate
from floorsweep.sweep.runs.sweep import check_sweep, sweep
from floorsweep.sweep.storage.replications import STREAM_LENGTH
from floorsweep.sweep.study.study import BASE, Study
from floorsweep.sweep.tracking.stores import OFF, failure_text, store_uri, without_password
from floorsweep.sweep.tracking.sync import fill_mlflow

Command = Literal["simulate", "sweep", "optimize"]
_TRACKING_PATIENCE = 60.0  # seconds
_CHECKS = {"sweep": check_sweep, "optimize": check_search}
_RUNS = {"simulate": simulate, "sweep": sweep, "optimize": optimize}


def _subject(context: RunContext, summary: AnySummary, cache: ReplicationCache) -> Subject | None:
    """The design that the result is about, if it is a plant."""
    study = context.study
    result = summary.subject
    if result is None or not isinstance(study.base_model, Factory):
        return None
    design = study.base
    if not isinstance(summary, SimulateSummary):
        design = study.space.locate(list(result.params.values())) or BASE
    changes = {} if design == study.base else study.space.changes(design)
    factory = study.model(changes) if changes else study.base_model
    assert isinstance(factory, Factory)
    rows = cache.rows(design, result.replications, result.first_replication // STREAM_LENGTH)
    return Subject(design, changes, factory, result, context.metrics, rows)


def _floor(context: RunContext, summary: AnySummary, subject: Subject) -> Floor | None:
    """The subject's WIP over time and its bottleneck. A study that has run no more since last time keeps them."""
    stored = context.folder.read_summary()
    if stored and isinstance(stored.floor, Floor) and stored.replications == summary.replications:
        return stored.floor
    context.display.stage("Finding the bottleneck")
    first = subject.result.first_replication
    window = float(subject.column("window").max())
    call = Call(wip_over_time, (context.conditions, subject.design, first, len(subject.rows), window))
    ((_, history),) = context.executor.map([call], batch=0)
    if isinstance(history, Crashed):
        return None
    bottleneck = rank(context, subject, summary.replications)
    return Floor(**dict(history), **dict(bottleneck))


def _finish(context: RunContext, summary: AnySummary, cache: ReplicationCache) -> None:
    """Add what the results of all three commands have, and write result.json and report.html."""
    summary.aimed = context.objectives.metrics
    if isinstance(summary, DesignSpaceSummary) and not summary.table:
        summary.table = listed_designs(context, summary)
    model = context.study.base_model
    if subject := _subject(context, summary, cache):
        model = subject.factory
        summary.floor = _floor(context, summary, subject)
    context.executor.close()
    context.folder.write_summary(summary)
    write_report(context.folder, summary, model if isinstance(model, Factory) else None)


def _raise_if_all_failed(summary: DesignSpaceSummary) -> None:
    if not summary.failed >= summary.designs > 0:
        return
    first = summary.failures[0]
    message = f"Every design failed. Design {first.design}: {first.message}"
    if first.replay:
        message += f"\nTo replay it: {first.replay}"
    raise SimulationError(message)


def _track(context: RunContext, summary: AnySummary, uri: str) -> None:
    """Fill MLflow, and say in the summary how that went."""
    context.display.stage("Recording in MLflow")
    try:
        summary.tracking = fill_mlflow(context.folder, summary, uri, _TRACKING_PATIENCE)
    except Exception as error:  # MLflow raises many kinds, and none may cost the study
        summary.tracking = None
        remedy = f"floorsweep sync {context.folder.path} --tracking {without_password(uri)}"
        summary.warnings.append(f"{failure_text(uri, error)}. The results are safe; later, run: {remedy}")


def run(command: Command, study: Study, options: Options) -> Result[Any]:
    """The result's summary has the type that goes with the command."""
    if command in _CHECKS:
        with study.locating():
            _CHECKS[command](study)
    uri = store_uri(options.tracking)
    with RunContext.opened(study, command, options) as context:
        summary, cache = _RUNS[command](context)
        _finish(context, summary, cache)
        if isinstance(summary, DesignSpaceSummary):
            _raise_if_all_failed(summary)
        result = Result(context.folder.path)
        if uri != OFF:
            _track(context, result.details, uri)
    return result
