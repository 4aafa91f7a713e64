"""Writing runs to one experiment of an MLflow store."""

import hashlib
import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any

from floorsweep.sweep.reporting.wording import value_text
from floorsweep.sweep.tracking.stores import VIEW, client_for, database_of

Run = Any  # mlflow.entities.Run, whose methods have no types
_VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
_DIGEST_TAG = "floorsweep.digest"
_STUDY_TAG = "floorsweep.study"
DESIGN_TAG = "floorsweep.design"
WHOLE_STUDY = "all"  # the design of a study's own run


def key(name: str) -> str:
    """MLflow allows few characters in names. One that has to change gets a digest, so that no two become the same."""
    allowed = re.sub(r"[^\w.\- ]", "_", name)
    if allowed == name and len(name) <= 220 and not name.startswith(".."):
        return name
    return f"{allowed[:200].lstrip('.')}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def study_tags(study: str, title: str) -> dict[str, str]:
    """Of a study's own run. `study` is the id of its folder."""
    return {
        _STUDY_TAG: study,
        DESIGN_TAG: WHOLE_STUDY,
        "role": "study",
        "mlflow.runName": title,
        "mlflow.source.name": "floorsweep",
    }


def is_current(run: Run, digest: str) -> bool:
    """Whether the run was finished with content of this digest."""
    return bool(run.data.tags.get(_DIGEST_TAG) == digest)


def _milliseconds() -> int:
    return int(time.time() * 1000)


class Writer:
    """For the experiment `name`, which it creates if need be. `deadline` is by `time.monotonic`."""

    def __init__(self, uri: str, name: str, deadline: float = math.inf) -> None:
        self.client = client_for(uri)
        self._deadline = deadline
        self.experiment = self._experiment_id(uri, name)

    def _experiment_id(self, uri: str, name: str) -> str:
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                raise RuntimeError(f"the experiment '{name}' is deleted there: restore it, or rename the study")
            return str(experiment.experiment_id)
        database = database_of(uri)
        artifacts = (database.parent / "artifacts").as_uri() if database else None
        tags = {"mlflow.experimentKind": "custom_model_development", _VIEW_TAG: "{}"}
        return self.client.create_experiment(name, artifacts, tags)

    def runs(self, study: str) -> dict[str, Run]:
        """Those that a study has already, by their design's number."""
        found = self.client.search_runs([self.experiment], f"tags.`{_STUDY_TAG}` = '{study}'", max_results=5000)
        return {run.data.tags[DESIGN_TAG]: run for run in found}

    def write(
        self,
        run: Run | None,
        tags: dict[str, str],
        params: Mapping[str, Any],
        metrics: Mapping[str, float],
        progress: Iterable[tuple[int, float]] = (),
    ) -> str:
        """Add to a run, or to a new one, and return its id."""
        from mlflow.entities import Metric, Param, RunTag

        if time.monotonic() > self._deadline:
            raise TimeoutError("the server is too slow")
        if run is None:
            run = self.client.create_run(self.experiment, tags=tags)
        now = _milliseconds()
        figures = [Metric(name, value, now, 0) for name, value in metrics.items()]
        figures += [Metric("progress", value, now, step) for step, value in progress]
        texts = {key(name): value_text(value) for name, value in params.items()}
        new_params = [Param(name, text) for name, text in texts.items() if name not in run.data.params]
        new_tags = [RunTag(name, value) for name, value in tags.items() if run.data.tags.get(name) != value]
        self.client.log_batch(run.info.run_id, figures, new_params, new_tags)
        return str(run.info.run_id)

    def show(self, metrics: list[str]) -> None:
        """Have the link open with these columns; MLflow's default shows no metric."""
        columns = ["tags.`role`", *(f"metrics.`{name}`" for name in metrics)]
        self.client.set_experiment_tag(self.experiment, _VIEW_TAG, json.dumps({"selectedColumns": columns}))

    def log(self, run_id: str, metrics: Mapping[str, float], step: int) -> None:
        """Add a point to the history of each metric."""
        from mlflow.entities import Metric

        now = _milliseconds()
        self.client.log_batch(run_id, [Metric(name, value, now, step) for name, value in metrics.items()])

    def finish(self, run_id: str, digest: str, failed: bool = False) -> None:
        """The digest goes in last, so that a run that was cut short is written again."""
        self.client.set_terminated(run_id, "FAILED" if failed else "FINISHED")
        self.client.set_tag(run_id, _DIGEST_TAG, digest)
