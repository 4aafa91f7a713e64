"""Picking one replication of one design, from a study file or a result folder, to look at closely."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from floorsweep.core.errors import InputError, SimulationError, shown
from floorsweep.core.factory import Factory
from floorsweep.sweep.bench import Bench, Laid, Stretch, Terms
from floorsweep.sweep.campaign import Campaign, Options
from floorsweep.sweep.folder import HOME, Folder, slug
from floorsweep.sweep.records import design_in, design_lines
from floorsweep.sweep.space import Design
from floorsweep.sweep.study import Source, Study
from floorsweep.sweep.wording import subject


@dataclass
class Scene:
    """A design and a replication, from a study file or from a result folder."""

    study: Study
    design: Design
    terms: Terms
    replication: int
    title: str
    out: Path

    @classmethod
    def of(
        cls,
        source: Source,
        design: int | str | None,
        replication: int | None,
        settings: Mapping[str, Any] | None,
        out: str | PathLike[str] | None,
    ) -> "Scene":
        if isinstance(source, Mapping) or not Path(source).is_dir():
            if design is not None:
                raise InputError("--design is for a result folder. With a study file, choose the design with --set.")
            study = Study(source, settings)
            with Campaign.scratch(study, Options(workers=1)) as campaign:
                terms = campaign.terms
            title = f"{study.name}, replication {replication or 0}"
            return cls(
                study, study.base, terms, replication or 0, title, Path(out or HOME / f"{slug(study.name)}-trace")
            )
        folder = Folder(Path(source))
        if settings:
            raise InputError(f"--set would not replay {source}. Use it with {folder.path / 'study' / 'study.yaml'}.")
        study, summary = folder.study(), folder.read("result.json")
        warmup, reported = folder.manifest().get("terms", (0, ()))
        found = (
            (summary.get(design) if isinstance(design, str) else subject(summary) if design is None else None)
            if summary
            else None
        )
        if isinstance(design, str) and not found:
            raise InputError(f"{source} has no design {shown(design)}. Give best, base or a number from designs.csv.")
        number = int(found["design"] if found else design or 0)
        point = design_of(folder, study, number)
        replication = (found or {}).get("first_replication", 0) if replication is None else replication
        title = f"{study.name}, design {number}, replication {replication}"
        return cls(
            study,
            point,
            Terms(warmup, tuple(reported)),
            replication,
            title,
            Path(out or folder.path / f"trace-{number}-{replication}"),
        )

    @cached_property
    def laid(self) -> Laid:
        bench = Bench(self.study)
        if not isinstance(self.study.base_model, Factory):
            if failure := bench.run([Stretch(self.design, self.replication, 1)], self.terms)[0].failure:
                raise SimulationError(failure.message)
            raise InputError(
                "this replication ran well, and a `model` has no floor to show. Trace a study with `stations`."
            )
        return bench.whole(self.design, self.terms)


def design_of(folder: Folder, study: Study, number: int) -> Design:
    """Design 0, and the one design of `simulate`, are the study as written."""
    if number == 0 or folder.manifest()["command"] == "simulate":
        return study.base
    table = next(
        (path for path in (folder.path / "designs.csv", folder.path / "parts" / "designs") if path.exists()), None
    )
    if table is None or number not in (rows := design_lines(table, {number})):
        raise InputError(f"{folder.path} has no design {number}. Take a number from its designs.csv.")
    return design_in(study.space, rows[number])
