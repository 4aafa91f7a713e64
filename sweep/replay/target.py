"""Picking one replication of one design, from a study file or a result folder, to look at closely."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from floorsweep.core.errors import InputError, SimulationError, shown
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.context import Options, RunContext
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.results import DesignResult
from floorsweep.sweep.storage.folder import HOME, Folder, damaged, inputs_of, slug
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.storage.result_tables import design_in, design_lines
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study, StudySource


@dataclass
class ReplayTarget:
    """A design and a replication, from a study file or from a result folder."""

    study: Study
    design: Design
    replication: int
    title: str
    out: Path  # the folder for its pages
    stored_conditions: RunConditions | None = None
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        source: StudySource,
        design: int | str | None,
        replication: int | None,
        settings: Mapping[str, Any] | None,
        out: str | PathLike[str] | None,
    ) -> "ReplayTarget":
        """`design` is a number from a result folder's designs.csv, or a role in its result, such as `best`."""
        folder = folder_of(source)
        if folder is None:
            if design is not None:
                raise InputError("--design is for a result folder. With a study file, choose the design with --set.")
            target = cls._written(Study(source, settings), replication or 0)
        else:
            if settings:
                raise InputError(f"--set would not replay {source}. Use it with {folder.path / 'study/study.yaml'}.")
            target = cls._stored(folder, design, replication)
        if out is not None:
            target.out = Path(out)
        return target

    @classmethod
    def _written(cls, study: Study, replication: int) -> "ReplayTarget":
        title = f"{study.name}, replication {replication}"
        return cls(study, study.base, replication, title, out=HOME / f"{slug(study.name)}-trace")

    @classmethod
    def _stored(cls, folder: Folder, design: int | str | None, replication: int | None) -> "ReplayTarget":
        study = folder.study()
        if isinstance(design, int):
            number = design
            first = 0
        elif found := design_result(folder, design):
            number = found.design
            first = found.first_replication
        elif design is None:  # the study has not ended, or has no answer
            number = first = 0
        else:
            raise InputError(f"{folder.path} has no design {shown(design)}. Give a number from its designs.csv.")
        if replication is None:
            replication = first
        return cls(
            study,
            design_of(folder, study, number),
            replication,
            title=f"{study.name}, design {number}, replication {replication}",
            out=folder.path / f"trace-{number}-{replication}",
            stored_conditions=folder.read_manifest().conditions,
            warnings=folder.replay_warnings(),
        )

    def reserve(self, *names: str) -> Folder:
        """The folder for these files, once it is clear that they replace nothing of the user's."""
        folder = Folder(self.out)
        folder.reserve(*names, inputs=inputs_of(self.study))
        return folder

    @cached_property
    def conditions(self) -> RunConditions:
        if self.stored_conditions is not None:
            return self.stored_conditions
        with RunContext.scratch(self.study, Options(workers=1)) as context:
            return context.conditions

    @cached_property
    def prepared(self) -> PreparedPlant:
        """The design's plant. A study of the user's own model has none, but its failure is shown."""
        evaluator = Evaluator(self.study)
        if not isinstance(self.study.base_model, Factory):
            (outcome,) = evaluator.run([ReplicationRange(self.design, self.replication, 1)], self.conditions)
            if outcome.failure:
                raise SimulationError(outcome.failure.message)
            raise InputError(
                "this replication ran well, and a `model` has no floor to show. Trace a study with `stations`."
            )
        return evaluator.whole(self.design, self.conditions)


def folder_of(source: StudySource | None) -> Folder | None:
    """The result folder that `source` names, or None if it is a study."""
    if source is None or isinstance(source, Mapping) or not Path(source).is_dir():
        return None
    return Folder(Path(source))


def replay_warnings(*sources: StudySource | None) -> list[str]:
    """Those of the result folders among these."""
    warnings = []
    for source in sources:
        if folder := folder_of(source):
            warnings += folder.replay_warnings()
    return list(dict.fromkeys(warnings))


def design_result(folder: Folder, role: str | None) -> DesignResult | None:
    """What result.json says of the design with this role. By default, of the design that the result is about."""
    summary = folder.read_summary()
    if summary is None:
        return None
    return summary.subject if role is None else summary.design_with_role(role)


def design_of(folder: Folder, study: Study, number: int) -> Design:
    """Design 0, and the one design of `simulate`, are the study as written."""
    if number == 0 or folder.read_manifest().command == "simulate":
        return study.base
    table = folder.path / "designs.csv"
    if not table.exists():
        table = folder.sweep_designs_path  # of a sweep that has not ended
    try:
        rows = design_lines(table, {number}) if table.exists() else {}
        designs = {found: design_in(study.space, row) for found, row in rows.items()}
    except (LookupError, ValueError, TypeError, csv.Error):
        raise damaged(table, f"the row of design {number} cannot be read") from None
    if number not in designs:
        raise InputError(f"{folder.path} has no design {number}. Take a number from its designs.csv.")
    return designs[number]
