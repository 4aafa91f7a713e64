"""`simulate`, `sweep` and `optimize` from start to end: run, look at the answer's floor, report, track."""

from collections.abc import Callable

from floorsweep.core.errors import SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.analysis.bottleneck.verdict import Subject, rank
from floorsweep.sweep.analysis.wip_curve import wip_over_time
from floorsweep.sweep.execution.context import Options, RunContext, Summary
from floorsweep.sweep.execution.executor import Call, Crashed
from floorsweep.sweep.reporting import wording
from floorsweep.sweep.reporting.report import write_report
from floorsweep.sweep.runs.optimize import check_search, optimize
from floorsweep.sweep.runs.result import Result
from floorsweep.sweep.runs.simulate import simulate
from floorsweep.sweep.runs.sweep import check_sweep, sweep
from floorsweep.sweep.storage.replications import STREAM_LENGTH
from floorsweep.sweep.storage.result_tables import design_in, design_lines
from floorsweep.sweep.study.study import BASE, Study
from floorsweep.sweep.tracking import sync as tracking

MOST_LISTED = 50  # designs in the report and in MLflow, beside the base and the Pareto front
_TRACKING_PATIENCE = 60.0  # seconds
_COMMANDS: dict[str, tuple[Callable[[Study], object], Callable[[RunContext], Summary]]] = {
    "simulate": (lambda study: None, simulate),
    "sweep": (check_sweep, sweep),
    "optimize": (check_search, optimize),
}


def _table(context: RunContext, summary: Summary) -> list[Summary]:
    """The most useful designs: the leading ones or, with no goal, some from all over."""
    total = summary["designs"]
    numbers = summary["leading"][:MOST_LISTED] or sorted(
        {1 + step * (total - 1) // (MOST_LISTED - 1) for step in range(MOST_LISTED)}
    )
    rows, table = design_lines(context.folder.path / "designs.csv", set(numbers)), []
    names = wording.main_metrics(summary, dict.fromkeys(context.metrics.names, {"mean": 1}))  # noqa: RUF024
    for row in (rows[number] for number in numbers if number in rows):
        cells = {name: (row.get(title := context.tables.title(name)), row.get(f"{title}.half_width")) for name in names}
        metrics = {
            name: {"mean": float(m) if m else None, "half_width": float(h) if h else None}
            for name, (m, h) in cells.items()
        }
        params = context.study.params(design_in(context.study.space, row))
        facts = {
            "design": int(row["design"]),
            "role": row.get("role", ""),
            "status": row["status"],
            "replications": int(row["replications"]),
        }
        table.append({**facts, "params": params, "metrics": metrics})
    return table


def _subject(context: RunContext, summary: Summary) -> Subject | None:
    """The design that the result is about, if it is a plant."""
    study = context.study
    facts = wording.subject(summary)
    if facts is None or not isinstance(study.base_model, Factory):
        return None
    design = study.base if facts is summary else study.space.locate(list(facts["params"].values())) or BASE
    changes = {} if design == study.base else study.space.changes(design)
    factory = study.model(changes) if changes else study.base_model
    assert isinstance(factory, Factory)
    first = facts.get("first_replication", 0)
    rows = context.cache.rows(design, facts["replications"], first // STREAM_LENGTH)
    return Subject(design, changes, factory, facts, context.metrics, rows, first)


def _floor(context: RunContext, summary: Summary, subject: Subject) -> Summary | None:
    """The subject's WIP over time and its bottleneck. A study that has run no more since last time keeps them."""
    stored = context.folder.read("result.json") or {}
    if "verdict" in (stored.get("floor") or {}) and stored["replications"] == summary["replications"]:
        return dict(stored["floor"])
    context.display.stage("Finding the bottleneck")
    window = float(subject.column("window").max())
    call = Call(wip_over_time, (context.conditions, subject.design, subject.first, len(subject.rows), window))
    ((_, wip),) = context.executor.map([call], batch=0)
    if isinstance(wip, Crashed):
        return None
    return {**wip, **rank(context, subject, summary["replications"])}


def run(command: str, study: Study, options: Options) -> Result:
    check, work = _COMMANDS[command]
    with study.locating():
        check(study)
    uri = tracking.store(options.tracking)
    with RunContext.opened(study, command, options) as context:
        folder = context.folder
        summary = work(context)
        context.cache.save()
        summary["aimed"] = context.objectives.metrics
        if command != "simulate" and "table" not in summary:
            summary["table"] = _table(context, summary)
        factory = study.base_model if isinstance(study.base_model, Factory) else None
        if subject := _subject(context, summary):
            factory = subject.factory
            summary["floor"] = _floor(context, summary, subject)
        context.executor.close()
        folder.write("result.json", summary)
        write_report(folder, summary, factory)
        result = Result(folder.path)
        if command != "simulate" and summary["failed"] >= summary["designs"] > 0:
            first = summary["failures"][0]
            raise SimulationError(
                f"Every design failed. Design {first['design']}: {first['message']}"
                + (f"\nTo replay it: {first['replay']}" if "replay" in first else "")
            )
        if uri != "off":
            context.display.stage("Recording in MLflow")
            result.summary["tracking"] = _track(context, uri, result.summary["warnings"])
    return result


def _track(context: RunContext, uri: str, warnings: list[str]) -> Summary | None:
    try:
        found = tracking.sync(context.folder, uri, _TRACKING_PATIENCE)
    except Exception as error:  # MLflow raises many kinds, and none may cost the study
        where = tracking.without_password(uri)
        warnings.append(
            f"{tracking.failure_text(uri, error)}. The results are safe; later, run: "
            f"floorsweep sync {context.folder.path} --tracking {where}"
        )
        return None
    return {**found, "uri": tracking.without_password(uri), "link": tracking.link(uri, found["experiment"])}
