"""`forecast` and `calibrate`, from a log or from the twin's intake."""

from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from floorsweep.core.engine.simulation import compile_kernel
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.core.tables.files import decoded
from floorsweep.core.times import minutes
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.storage.folder import Dumper, Folder, inputs_of
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.study.frames import is_frame
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.advice import advise
from floorsweep.sweep.twin.calibration import calibrate
from floorsweep.sweep.twin.forecast import Forecaster
from floorsweep.sweep.twin.intake import Intake

REPLICATIONS = 1000
Summary = dict[str, Any]


def plant_of(study: Study) -> Factory:
    if not isinstance(study.base_model, Factory):
        raise InputError("a `model` has no floor to rebuild from events. Give a study with `stations`.")
    return study.base_model


def horizon_minutes(horizon: float | str) -> float:
    if (time := minutes(horizon)) < 1e-6:
        raise InputError(f"--horizon {horizon} is no time at all. Give a longer one, such as '2 h'.")
    return time


def read_log(study: Study, log: str | PathLike[str]) -> tuple[Intake, list[str]]:
    """The whole of a log, settled, and what was wrong with it."""
    path, problems, line = Path(log), list[str](), 0
    if not path.is_file():
        raise InputError(f"--events {path}: there is no such file. Give the path of a JSON Lines log.")
    with study.locating():
        intake = Intake(
            plant_of(study),
            inf,
            lambda what, why: problems.append(f"{path}, {f'line {line}' if line else what[:200]}: {why}"),
        )
    for line, text in enumerate(decoded(path.read_bytes(), str(path)).split("\n"), 1):  # noqa: B007
        intake.take(text.encode())
    line = 0
    intake.settle_all()
    quality = intake.quality()
    if not quality["events"] or len(problems) > max(0.2 * quality["events"], 1):
        raise InputError(
            f"{problems[0]} ({len(problems):,} lines are unusable.)"
            if problems
            else f"{path} has no events. Give a log with some."
        )
    odd = ", ".join(f"{count:,} {kind}" for kind, count in quality.items() if kind != "events")
    return intake, [f"Of the log's events: {odd}."] * bool(odd) + [f"Skipped {problem}" for problem in problems[:5]]


class Outlook:
    """The present of an intake, ready to be forecast."""

    def __init__(self, study: Study, intake: Intake, horizon: float, calibrated: bool) -> None:
        self.study, self.intake, self.horizon, self.mirror = study, intake, horizon, intake.present()
        fitted: tuple[Any, list[Summary]] = (
            calibrate(intake.settled, study.subject) if calibrated else (study.subject, [])
        )
        self.subject, self.findings = fitted
        self.count = study.run.replications if "replications" in study.run.model_fields_set else REPLICATIONS

    def _forecaster(self, design: Design) -> Forecaster:
        changes = self.study.space.changes(design) if design != self.study.base else {}
        return Forecaster(
            changed(self.subject, changes), self.study.files, self.mirror, self.intake.reader.origin, self.horizon
        )

    def forecast(self) -> Summary:
        forecaster, reader = self._forecaster(self.study.base), self.intake.reader
        summary = forecaster.summary(forecaster.run(0, self.count))
        for order in summary["at_risk"] if reader.has_dates else ():
            order["dates"] = [
                time and reader.date(time) for time in (order["due"], order["delivery"], *order["interval"])
            ]
        facts = {
            "name": self.study.name,
            "command": "forecast",
            "time": forecaster.now,
            "date": reader.date(forecaster.now),
            "horizon": self.horizon,
        }
        return facts | summary | {"calibration": self.findings, "quality": self.intake.quality()}

    def advice(self) -> Summary | None:
        try:
            return advise(self.study, self._forecaster, self.count)
        except SimulationError as error:
            return {"recommended": False, "text": f"The alternatives could not be compared. {error}"}


def forecast(study: Study, log: str | PathLike[str], horizon: float | str, calibrated: bool = False) -> Summary:
    length = horizon_minutes(horizon)
    intake, warnings = read_log(study, log)
    compile_kernel(Display(True).compiling)
    outlook = Outlook(study, intake, length, calibrated)
    summary = outlook.forecast()
    return summary | {"advice": outlook.advice(), "warnings": warnings + summary["warnings"]}


def write_calibrated(study: Study, log: str | PathLike[str], out: Path) -> Summary:
    folder = Folder(out.parent)
    folder.reserve(out.name, inputs=[Path(log), *inputs_of(study)])
    frames = {name: content for name, content in study.files.contents.items() if is_frame(name)}
    folder.reserve(*frames)
    if study.files.contents.keys() - frames.keys() and out.resolve().parent != study.files.folder.resolve():
        raise InputError(f"the study names other files, which {out} would not find. Put it in the study's folder.")
    intake, warnings = read_log(study, log)
    fitted, findings = calibrate(intake.settled, study.subject)
    folder.write(
        out.name,
        yaml.dump(
            study.document | fitted, Dumper=Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
        ).encode(),
    )
    for name, content in frames.items():
        folder.write(name, content)
    return {"out": str(out), "calibration": findings, "warnings": warnings}
