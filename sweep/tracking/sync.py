"""Filling MLflow from a result folder. It can be done again at any time, and adds no run twice."""

import hashlib
import json
import logging
import math
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from floorsweep.core.errors import InputError, shown
from floorsweep.sweep.reporting.wording import finding, main_metrics, scope_text, short, subject, value_text
from floorsweep.sweep.storage.folder import HOME, Folder

PORT = 5000
LARGEST_ARTIFACT = 200_000_000
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
_IMPATIENT = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
}
_VIEW = "floorsweep"
Summary = Mapping[str, Any]


def store(tracking: str | bool | None) -> str:
    """The URI of the MLflow store that is meant, or "off". None and True mean the default store."""
    option = "--tracking"
    if tracking is None or tracking is True:
        option = "MLFLOW_TRACKING_URI"
        tracking = os.environ.get(option) or f"sqlite:///{(HOME / 'mlflow.db').as_posix()}"
    if tracking is False or str(tracking).casefold() == "off":
        return "off"
    if not isinstance(tracking, str) or not re.match(r"[a-z][\w+]+:|databricks", tracking):
        given = shown(without_password(str(tracking)))
        raise InputError(f"{option} {given} is not a store. Give `off`, sqlite:///FILE.db or http://HOST:PORT.")
    if path := database_of(tracking):
        return f"sqlite:///{path.as_posix()}"
    return tracking


def without_password(uri: str) -> str:
    return re.sub(r"(?<=://)[^/@]*@", "", uri)


def reason_of(error: Exception) -> str:
    return without_password(str(error).strip() or type(error).__name__).splitlines()[0][:160]


def failure_text(uri: str, error: Exception) -> str:
    return f"MLflow at {without_password(uri)} was not filled ({reason_of(error)})"


def link(uri: str, experiment: str | None, port: int = PORT) -> str:
    """It opens on the table of runs; MLflow's own default is its GenAI view."""
    server = without_password(uri).rstrip("/") if uri.startswith("http") else f"http://127.0.0.1:{port}"
    page = (
        f"/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={_VIEW}"
        if experiment
        else "?workflowType=machine_learning"
    )
    return f"{server}/#/experiments{page}"


def client_for(uri: str) -> Any:
    os.environ.update(QUIET)
    for name, value in _IMPATIENT.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
    if path := database_of(uri):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _create(path)
    return MlflowClient(uri)


def database_of(uri: str) -> Path | None:
    return Path(uri.removeprefix("sqlite:///")).resolve() if uri.startswith("sqlite:///") else None


def _create(path: Path) -> None:
    """Under another name first: a database whose migrations were cut short cannot be opened again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    draft = path.with_name(f".{path.name}.{os.getpid()}")
    cast(Any, SqlAlchemyStore)(f"sqlite:///{draft.as_posix()}", (path.parent / "artifacts").as_uri()).engine.dispose()
    draft.replace(path)


def key(name: str) -> str:
    """MLflow allows few characters in names. One that has to change gets a digest, so that no two become the same."""
    allowed = re.sub(r"[^\w.\- ]", "_", name)
    if allowed == name and len(name) <= 220 and not name.startswith(".."):
        return name
    return f"{allowed[:200].lstrip('.')}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _numbers(figures: Summary, prefix: str = "") -> dict[str, float]:
    pairs = [
        (prefix + key(name) + suffix, figure[part])
        for name, figure in figures.items()
        for part, suffix in (("mean", ""), ("half_width", ".half_width"))
    ]
    return {name: value for name, value in pairs if value is not None and math.isfinite(value)}


def _values_text(values: Summary) -> str:
    named = [f"{short(path)}={value_text(value)[:24]}" for path, value in values.items()]
    return ", ".join(named[:5]) + ", …" * (len(named) > 5)


def _run_name(design: Summary) -> str:
    return f"{design['role'] + ': ' if design['role'] else ''}{_values_text(design['params'])} (#{design['design']})"


def study_tags(study: str, title: str) -> dict[str, str]:
    """Of a study's own run."""
    own = {"floorsweep.study": study, "floorsweep.design": "all", "role": "study"}
    return own | {"mlflow.runName": title, "mlflow.source.name": "floorsweep"}


class Writer:
    def __init__(self, uri: str, name: str, deadline: float = math.inf) -> None:
        self.client, self.deadline = client_for(uri), deadline
        database = database_of(uri)
        experiment = self.client.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage == "deleted":
            raise RuntimeError(f"the experiment '{name}' is deleted there: restore it, or rename the study")
        place = (database.parent / "artifacts").as_uri() if database else None
        tags = {"mlflow.experimentKind": "custom_model_development", f"mlflow.sharedViewState.{_VIEW}": "{}"}
        self.experiment = experiment.experiment_id if experiment else self.client.create_experiment(name, place, tags)

    def runs(self, study: str) -> dict[str, Any]:
        found = self.client.search_runs([self.experiment], f"tags.`floorsweep.study` = '{study}'", max_results=5000)
        return {run.data.tags["floorsweep.design"]: run for run in found}

    def write(
        self, run: Any, tags: dict[str, str], params: Summary, metrics: Mapping[str, float], steps: Any = ()
    ) -> str:
        from mlflow.entities import Metric, Param, RunTag

        if time.monotonic() > self.deadline:
            raise TimeoutError("the server is too slow")
        run = run or self.client.create_run(self.experiment, tags=tags)
        now = int(time.time() * 1000)
        history = [Metric("progress", value, now, step) for step, value in steps]
        self.client.log_batch(
            run.info.run_id,
            [Metric(name, value, now, 0) for name, value in metrics.items()] + history,
            [Param(key(name), value_text(value)) for name, value in params.items() if key(name) not in run.data.params],
            [RunTag(name, value) for name, value in tags.items() if run.data.tags.get(name) != value],
        )
        return str(run.info.run_id)

    def show(self, metrics: list[str]) -> None:
        """Have the link open with these columns; MLflow's default shows no metric."""
        view = {
            "selectedColumns": ["tags.`role`", *(f"metrics.`{name}`" for name in metrics)],
        }
        self.client.set_experiment_tag(self.experiment, f"mlflow.sharedViewState.{_VIEW}", json.dumps(view))

    def log(self, run: str, metrics: Mapping[str, float], step: int) -> None:
        from mlflow.entities import Metric

        self.client.log_batch(
            run, [Metric(name, value, int(time.time() * 1000), step) for name, value in metrics.items()]
        )

    def finish(self, run: str, digest: str, failed: bool = False) -> None:
        self.client.set_terminated(run, "FAILED" if failed else "FINISHED")
        self.client.set_tag(run, "floorsweep.digest", digest)


def _children(summary: Summary) -> list[dict[str, Any]]:
    """The listed designs; the confirmed ones with their fresh figures."""
    if summary["command"] == "simulate":
        return []
    designs = {design["design"]: dict(design) for design in summary["table"]}
    confirmed = [("pareto", design) for design in summary.get("front", [])] + [
        (role, summary.get(role)) for role in ("nearest", "base", "best")
    ]
    for role, design in confirmed:
        if design:
            roles = {**designs.get(design["design"], {}).get("roles", {}), role: "true"}
            designs[design["design"]] = {"metrics": {}, "replications": 0, **design, "role": role, "roles": roles}
    return sorted(
        designs.values(), key=lambda design: ("best", "base", "pareto", "nearest", "finalist", "").index(design["role"])
    )[::-1]


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _write_study(writer: Writer, known: Any, manifest: Summary, summary: Summary) -> str:
    note = scope_text(summary) + ". " + (finding(summary) if summary["command"] != "simulate" else "")
    settings = manifest.get("settings", {})
    title = f"{summary['name']}: {summary['command']}" + f" with {_values_text(settings)}" * bool(settings)
    tags = {
        **study_tags(manifest["id"], title),
        "mlflow.note.content": re.sub(r"([^\w\s.,:;±%+-])", r"\\\1", note),
        **{f"version.{name}": version for name, version in manifest["versions"].items()},
    }
    params = {
        "command": summary["command"],
        **{f"run.{name}": summary["run"][name] for name in ("seed", "length", "warmup")},
        **settings,
    }
    metrics = _numbers((subject(summary) or {}).get("metrics", {}))
    metrics |= {"replications": summary["replications"], "designs": summary.get("designs", 1)}
    return writer.write(known, tags, params, metrics, summary.get("progress", [])[-500:])


def _write_design(writer: Writer, known: Any, family: dict[str, str], summary: Summary, design: Summary) -> None:
    names = main_metrics(summary, design["metrics"]) if design["metrics"] else []
    metrics = _numbers({name: design["metrics"][name] for name in names}) | {"replications": design["replications"]}
    if "gain" in design and design["role"] != "base":
        metrics |= _numbers({name: design["gain"][name] for name in names}, "gain.")
    metrics |= _numbers({f"goal{number or ''}": figure for number, figure in enumerate(design.get("goals", []))})
    metrics |= dict(list(_variables(design).items())[:50])
    tags = {
        **family,
        "floorsweep.design": str(design["design"]),
        "mlflow.runName": _run_name(design),
        "role": design["role"] or "design",
        "status": design["status"],
        **{role: "false" for role in ("best", "base", "pareto") if known and role in known.data.tags},
        **design.get("roles", {}),
    }
    run = writer.write(known, tags, design["params"], metrics)
    writer.finish(run, _digest(design), design["status"] in {"failed", "deadlock", "invalid"})


def _variables(design: Summary) -> dict[str, float]:
    params = design.get("params", {})
    return {f"var.{key(path)}": float(value) for path, value in params.items() if isinstance(value, int | float)}


def _columns(summary: Summary) -> list[str]:
    usual = ["throughput", "utilization", "delivery_time"] if summary["units"] else []
    figures = [
        key(name) + end for name in dict.fromkeys([*summary["aimed"][:3], *usual]) for end in ("", ".half_width")
    ]
    return [*figures, *list(_variables(subject(summary) or {}))[:6]]


def _is_current(run: Any, digest: str) -> bool:
    return run is not None and run.data.tags.get("floorsweep.digest") == digest


def sync(folder: Folder, uri: str, patience: float = math.inf) -> dict[str, str]:
    manifest, summary = folder.manifest(), folder.read("result.json")
    writer = Writer(uri, summary["name"], time.monotonic() + patience)
    runs = writer.runs(manifest["id"])
    parent, digest = runs.pop("all", None), _digest({key: value for key, value in summary.items() if key != "on_ray"})
    if _is_current(parent, digest):
        return {"experiment": writer.experiment, "run": parent.info.run_id}
    run = _write_study(writer, parent, manifest, summary)
    family = study_tags(manifest["id"], "") | {"mlflow.parentRunId": run}
    for design in _children(summary):
        if not _is_current(known := runs.pop(str(design["design"]), None), _digest(design)):
            _write_design(writer, known, family, summary, design)
    for outdated in runs.values():  # a larger budget has left these off the list
        writer.client.delete_run(outdated.info.run_id)
    for path in (folder.path / name for name in ("report.html", "designs.csv", "result.json")):
        if path.exists() and path.stat().st_size <= LARGEST_ARTIFACT:
            writer.client.log_artifact(run, str(path))
    writer.client.log_artifacts(run, str(folder.path / "study"), "study")
    writer.show(_columns(summary))
    writer.finish(run, digest)
    return {"experiment": writer.experiment, "run": run}
