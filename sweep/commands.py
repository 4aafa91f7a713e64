"""`simulate`, `sweep` and `optimize` from start to end: run, look at the answer's floor, report, track."""

from collections.abc import Callable

from floorsweep.core.errors import SimulationError
from floorsweep.core.factory import Factory
from floorsweep.sweep import tracking, wording
from floorsweep.sweep.bottleneck import Subject, rank
from floorsweep.sweep.campaign import Campaign, Options, Summary
from floorsweep.sweep.diagnosis import wip_over_time
from floorsweep.sweep.ledger import STREAM
from floorsweep.sweep.optimize import check_search, optimize
from floorsweep.sweep.pool import Call, Crashed
from floorsweep.sweep.records import design_in, design_lines
from floorsweep.sweep.report import write_report
from floorsweep.sweep.results import Result
from floorsweep.sweep.simulate import simulate
from floorsweep.sweep.study import BASE, Study
from floorsweep.sweep.sweeping import check_sweep, sweep

MOST_LISTED = 50  # designs in the report and in MLflow, beside the base and the Pareto front
_TRACKING_PATIENCE = 60.0  # seconds
_COMMANDS: dict[str, tuple[Callable[[Study], object], Callable[[Campaign], Summary]]] = {
    "simulate": (lambda study: None, simulate),
    "sweep": (check_sweep, sweep),
    "optimize": (check_search, optimize),
}


def _table(campaign: Campaign, summary: Summary) -> list[Summary]:
    """The most useful designs: the leading ones or, with no goal, some from all over."""
    total = summary["designs"]
    numbers = summary["leading"][:MOST_LISTED] or sorted(
        {1 + step * (total - 1) // (MOST_LISTED - 1) for step in range(MOST_LISTED)}
    )
    rows, table = design_lines(campaign.folder.path / "designs.csv", set(numbers)), []
    names = wording.main_metrics(summary, dict.fromkeys(campaign.metrics.names, {"mean": 1}))  # noqa: RUF024
    for row in (rows[number] for number in numbers if number in rows):
        cells = {
            name: (row.get(title := campaign.records.title(name)), row.get(f"{title}.half_width")) for name in names
        }
        metrics = {
            name: {"mean": float(m) if m else None, "half_width": float(h) if h else None}
            for name, (m, h) in cells.items()
        }
        params = campaign.study.params(design_in(campaign.study.space, row))
        facts = {
            "design": int(row["design"]),
            "role": row.get("role", ""),
            "status": row["status"],
            "replications": int(row["replications"]),
        }
        table.append({**facts, "params": params, "metrics": metrics})
    return table


def _subject(campaign: Campaign, summary: Summary) -> Subject | None:
    """The design that the result is about, if it is a plant."""
    study = campaign.study
    facts = wording.subject(summary)
    if facts is None or not isinstance(study.base_model, Factory):
        return None
    design = study.base if facts is summary else study.space.locate(list(facts["params"].values())) or BASE
    changes = {} if design == study.base else study.space.changes(design)
    factory = study.model(changes) if changes else study.base_model
    assert isinstance(factory, Factory)
    first = facts.get("first_replication", 0)
    rows = campaign.ledger.rows(design, facts["replications"], first // STREAM)
    return Subject(design, changes, factory, facts, campaign.metrics, rows, first)


def _floor(campaign: Campaign, summary: Summary, subject: Subject) -> Summary | None:
    """The subject's WIP over time and its bottleneck. A study that has run no more since last time keeps them."""
    stored = campaign.folder.read("result.json") or {}
    if "verdict" in (stored.get("floor") or {}) and stored["replications"] == summary["replications"]:
        return dict(stored["floor"])
    campaign.display.stage("Finding the bottleneck")
    window = float(subject.column("window").max())
    call = Call(wip_over_time, (campaign.terms, subject.design, subject.first, len(subject.rows), window))
    ((_, wip),) = campaign.pool.map([call], batch=0)
    if isinstance(wip, Crashed):
        return None
    return {**wip, **rank(campaign, subject, summary["replications"])}


def run(command: str, study: Study, options: Options) -> Result:
    check, work = _COMMANDS[command]
    with study.locating():
        check(study)
    uri = tracking.store(options.tracking)
    with Campaign.opened(study, command, options) as campaign:
        folder = campaign.folder
        summary = work(campaign)
        campaign.ledger.save()
        summary["aimed"] = campaign.aims.metrics
        if command != "simulate" and "table" not in summary:
            summary["table"] = _table(campaign, summary)
        factory = study.base_model if isinstance(study.base_model, Factory) else None
        if subject := _subject(campaign, summary):
            factory = subject.factory
            summary["floor"] = _floor(campaign, summary, subject)
        campaign.pool.close()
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
            campaign.display.stage("Recording in MLflow")
            result.summary["tracking"] = _track(campaign, uri, result.summary["warnings"])
    return result


def _track(campaign: Campaign, uri: str, warnings: list[str]) -> Summary | None:
    try:
        found = tracking.sync(campaign.folder, uri, _TRACKING_PATIENCE)
    except Exception as error:  # MLflow raises many kinds, and none may cost the study
        where = tracking.without_password(uri)
        warnings.append(
            f"{tracking.failure_text(uri, error)}. The results are safe; later, run: "
            f"floorsweep sync {campaign.folder.path} --tracking {where}"
        )
        return None
    return {**found, "uri": tracking.without_password(uri), "link": tracking.link(uri, found["experiment"])}
