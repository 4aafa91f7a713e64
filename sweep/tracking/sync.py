"""Filling MLflow from a result folder. It can be done again at any time, and adds no run twice."""

import hashlib
import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from floorsweep.sweep.reporting.recommendation_wording import finding
from floorsweep.sweep.reporting.wording import main_metrics, scope_text, short, value_text
from floorsweep.sweep.results import (
    AnySummary,
    DesignResult,
    DesignSpaceSummary,
    Estimate,
    ListedDesign,
    OptimizeSummary,
    TrackedRun,
)
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.manifest import Manifest
from floorsweep.sweep.tracking.stores import link, without_password
from floorsweep.sweep.tracking.writer import DESIGN_TAG, WHOLE_STUDY, Run, Writer, is_current, key, study_tags

_LARGEST_ARTIFACT = 200_000_000  # bytes
_MOST_NAMED = 5  # values in a run's name
_MOST_VARIABLES = 50  # logged as metrics
_MOST_PROGRESS_POINTS = 500
_ROLES = ("best", "base", "pareto", "nearest", "finalist", "")  # in the order of MLflow's table


@dataclass(frozen=True)
class _Child:
    """A design that gets a run below the study's."""

    design: DesignResult | ListedDesign
    role: str  # the main one
    confirmed_roles: tuple[str, ...] = ()  # each of which becomes a tag

    @property
    def name(self) -> str:
        name = f"{_values_text(self.design.params)} (#{self.design.design})"
        return f"{self.role}: {name}" if self.role else name

    @property
    def digest(self) -> str:
        return _digest([self.design.to_dict(), self.role, self.confirmed_roles])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _numbers(estimates: Mapping[str, Estimate], prefix: str = "") -> dict[str, float]:
    """The means and half-widths that are known, by their names in MLflow."""
    numbers = {}
    for name, estimate in estimates.items():
        numbers[f"{prefix}{key(name)}"] = estimate.mean
        numbers[f"{prefix}{key(name)}.half_width"] = estimate.half_width
    return {name: value for name, value in numbers.items() if value is not None and math.isfinite(value)}


def _variables(params: Mapping[str, Any]) -> dict[str, float]:
    """MLflow sorts parameters as text, so numbers are logged as metrics too."""
    return {f"var.{key(path)}": float(value) for path, value in params.items() if isinstance(value, int | float)}


def _values_text(values: Mapping[str, Any]) -> str:
    named = [f"{short(path)}={value_text(value)[:24]}" for path, value in values.items()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = ["…"]
    return ", ".join(named)


def _children(summary: AnySummary) -> list[_Child]:
    """The listed designs, and the confirmed ones with their fresh figures. MLflow shows the last one first."""
    if not isinstance(summary, DesignSpaceSummary):
        return []
    children = {design.design: _Child(design, design.role) for design in summary.table}
    confirmed = [("pareto", design) for design in summary.front or []]
    for role in ("nearest", "base", "best"):
        if design := summary.design_with_role(role):
            confirmed.append((role, design))
    for role, design in confirmed:
        earlier = children.get(design.design)
        roles = earlier.confirmed_roles if earlier else ()
        children[design.design] = _Child(design, role, (*roles, role))
    return sorted(children.values(), key=lambda child: _ROLES.index(child.role))[::-1]


def _note(summary: AnySummary) -> str:
    """In Markdown."""
    note = f"{scope_text(summary)}. "
    if isinstance(summary, DesignSpaceSummary):
        note += finding(summary)
    return re.sub(r"([^\w\s.,:;±%+-])", r"\\\1", note)


def _write_study(writer: Writer, known: Run | None, manifest: Manifest, summary: AnySummary) -> str:
    settings = manifest.settings
    title = f"{summary.name}: {summary.command}"
    if settings:
        title += f" with {_values_text(settings)}"
    tags = study_tags(manifest.id, title)
    tags["mlflow.note.content"] = _note(summary)
    tags |= {f"version.{name}": version for name, version in manifest.versions.items()}
    params = {
        "command": summary.command,
        "run.seed": summary.run.seed,
        "run.length": summary.run.length,
        "run.warmup": summary.run.warmup,
        **settings,
    }
    metrics = _numbers(summary.subject.metrics) if summary.subject else {}
    metrics["replications"] = summary.replications
    metrics["designs"] = summary.designs if isinstance(summary, DesignSpaceSummary) else 1
    progress = summary.progress if isinstance(summary, OptimizeSummary) else []
    return writer.write(known, tags, params, metrics, progress[-_MOST_PROGRESS_POINTS:])


def _child_metrics(summary: AnySummary, child: _Child) -> dict[str, float]:
    design = child.design
    names = main_metrics(design.metrics, summary.units, summary.aimed) if design.metrics else []
    metrics = _numbers({name: design.metrics[name] for name in names})
    metrics["replications"] = design.replications
    if isinstance(design, DesignResult):
        if design.gain and child.role != "base":
            metrics |= _numbers({name: design.gain[name] for name in names}, "gain.")
        metrics |= _numbers({f"goal{number or ''}": goal for number, goal in enumerate(design.goals)})
    metrics.update(list(_variables(design.params).items())[:_MOST_VARIABLES])
    return metrics


def _write_child(writer: Writer, known: Run | None, family: dict[str, str], summary: AnySummary, child: _Child) -> None:
    design = child.design
    tags = family | {
        DESIGN_TAG: str(design.design),
        "mlflow.runName": child.name,
        "role": child.role or "design",
        "status": design.status,
    }
    if known:  # a larger budget may have given its role to another design
        tags |= {role: "false" for role in ("best", "base", "pareto") if role in known.data.tags}
    tags |= dict.fromkeys(child.confirmed_roles, "true")
    run_id = writer.write(known, tags, design.params, _child_metrics(summary, child))
    writer.finish(run_id, child.digest, failed=design.status in {"failed", "deadlock", "invalid"})


def _write_children(writer: Writer, runs: dict[str, Run], family: dict[str, str], summary: AnySummary) -> None:
    """`runs` are the ones that the study's designs have already."""
    outdated = dict(runs)
    for child in _children(summary):
        known = outdated.pop(str(child.design.design), None)
        if known is None or not is_current(known, child.digest):
            _write_child(writer, known, family, summary, child)
    for run in outdated.values():  # a larger budget has left these off the list
        writer.client.delete_run(run.info.run_id)


def _write_artifacts(writer: Writer, run_id: str, folder: Folder) -> None:
    for name in ("report.html", "designs.csv", "result.json"):
        path = folder.path / name
        if path.exists() and path.stat().st_size <= _LARGEST_ARTIFACT:
            writer.client.log_artifact(run_id, str(path))
    writer.client.log_artifacts(run_id, str(folder.path / "study"), "study")


def _columns(summary: AnySummary) -> list[str]:
    """The metrics that MLflow's table opens with."""
    names = summary.aimed[:3]
    if summary.units:
        names += ["throughput", "utilization", "delivery_time"]
    columns = [key(name) + suffix for name in dict.fromkeys(names) for suffix in ("", ".half_width")]
    if summary.subject:
        columns += list(_variables(summary.subject.params))[:6]
    return columns


def _write_all(writer: Writer, folder: Folder, summary: AnySummary) -> str:
    """Returns the id of the study's own run."""
    manifest = folder.read_manifest()
    content = summary.to_dict()
    del content["on_ray"]  # the result is the same either way
    digest = _digest(content)
    runs = writer.runs(manifest.id)
    parent = runs.pop(WHOLE_STUDY, None)
    if parent and is_current(parent, digest):
        return str(parent.info.run_id)
    run_id = _write_study(writer, parent, manifest, summary)
    family = study_tags(manifest.id, "") | {"mlflow.parentRunId": run_id}
    _write_children(writer, runs, family, summary)
    _write_artifacts(writer, run_id, folder)
    writer.show(_columns(summary))
    writer.finish(run_id, digest)
    return run_id


def fill_mlflow(folder: Folder, summary: AnySummary, uri: str, patience: float = math.inf) -> TrackedRun:
    """`summary` is the folder's result. It gives up after `patience` seconds."""
    writer = Writer(uri, summary.name, time.monotonic() + patience)
    run_id = _write_all(writer, folder, summary)
    return TrackedRun(
        experiment=writer.experiment, run=run_id, uri=without_password(uri), link=link(uri, writer.experiment)
    )
