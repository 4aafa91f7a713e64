"""A study: a plant or a model, what may vary in it, and what to aim for. Reading one checks all that can be checked."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from floorsweep.agents.object_files import lasting_part
from floorsweep.agents.own_model import check_model
from floorsweep.agents.participants import Participants
from floorsweep.agents.python_files import load
from floorsweep.core.analysis.metrics import Metrics
from floorsweep.core.analysis.overload import may_overload
from floorsweep.core.analysis.readings import Readings
from floorsweep.core.errors import InputError, Place, at, dotted, shown, unknown
from floorsweep.core.fields import Minutes, Name, Number, Positive, Spec, listed, takes_name, validated, written_as
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Plant, Run
from floorsweep.core.model.validation import check
from floorsweep.core.tables.files import Files, decoded
from floorsweep.sweep.study.as_written import WrittenDesign
from floorsweep.sweep.study.document import Changes, changed, places, required_places
from floorsweep.sweep.study.frames import is_frame, plain
from floorsweep.sweep.study.objectives import (
    Constraint,
    GoalField,
    Objectives,
    known_metrics,
    matching,
    read_goals,
    read_limits,
)
from floorsweep.sweep.study.objects import store_objects
from floorsweep.sweep.study.space import Design, Range, Space
from floorsweep.sweep.study.value_checks import ValueCheck
from floorsweep.sweep.study.vary import read_sums, read_variables, write_out_networks
from floorsweep.sweep.study.yaml_text import read_yaml, settle_numerals

BASE: Design = ()  # the study as written, where that is not a design of its space
LARGEST_STUDY_FILE = 5_000_000
StudySource = str | PathLike[str] | Mapping[str, Any]


class Budget(Spec):
    replications: Positive | None = None
    """Pilot runs and confirmation count too. The runs that test for overload or find the bottleneck do not."""
    time: Annotated[Minutes, Field(gt=0)] | None = None


class SweepSpec(Spec):
    method: Literal["grid", "sobol", "lhs"] | None = None
    """Default: `grid`, or `sobol` if `samples` is given or a variable is continuous."""
    samples: Positive | None = None


class SearchSpec(Spec):
    sampler: Literal["auto", "tpe", "cmaes", "nsga2", "qmc", "random"] = "auto"
    indifference: Annotated[Number, Field(gt=0)] | None = None
    """A difference in the goal too small to matter. Default: as small as the budget allows."""


class StudyPlan(Spec):
    """The keys of a study file that are not about the plant."""

    vary: dict[str, Annotated[Any, written_as(Range | list[Any], lambda value: value)]] = {}
    constraints: Annotated[list[Constraint], written_as(Constraint | list[Constraint], listed)] = []
    goal: Annotated[list[GoalField], written_as(GoalField | list[GoalField], listed), Field(max_length=6)] = []
    budget: Budget = Budget.model_construct()
    sweep: SweepSpec = SweepSpec.model_construct()
    search: SearchSpec = SearchSpec.model_construct()
    files: list[str] = []
    """Data files that your own code reads, to be shipped with it."""


class ModelSpec(Spec):
    python: str
    """A function `run(params, seed)` that returns metrics, or a `mesa.Model` class, as in model.py:run."""
    params: dict[str, Any] = {}
    steps: Positive = 1000
    """For a Mesa model: the most steps of one replication."""


class OwnModel(Spec):
    """What a study describes in place of a plant when it runs the user's own model."""

    name: Name = "model"
    model: ModelSpec
    run: Run = Run.model_construct()


class Study:
    """A study that has been read and checked. `settings` are values to put in by dotted path, as with `--set`."""

    origin: str
    """The study file, or "" for a study given as a mapping."""
    document: dict[str, Any]
    """As the user wrote it, with the settings put in."""
    subject: dict[str, Any]
    """The part of the document that describes the plant or the model."""
    plan: StudyPlan
    """The rest of the document."""
    base_model: Factory | OwnModel
    """The subject as written."""
    space: Space
    base: Design
    """The subject as written, as a design of the space, or else `BASE`."""
    base_values: list[Any]
    """Each variable's value in the subject as written. None is a default that no value can express."""

    def __init__(
        self, source: StudySource, settings: Mapping[str, Any] | None = None, files: Files | None = None
    ) -> None:
        self.origin = ""
        self.lines: dict[Place, int] = {}
        self.settings: dict[str, Any] = {}
        self.files = files or Files()

        # These hold for any of the designs that `model` has been asked for.
        self.runs_code = False  # the user's own, as Python
        self.compiles_code = False  # the user's own, into the kernel
        self.may_overload = False
        self.needs_python = False  # between the kernel's steps
        self.devices: set[str] = set()

        with self.locating():
            self.document = self._read_document(source, settings or {})
            self._read_subject()
            self._read_space()
            self._find_base()

    def __reduce__(self) -> tuple[Any, ...]:
        return Study, (self.document, None, self.files)

    def _read_document(self, source: StudySource, settings: Mapping[str, Any]) -> Any:
        document = plain(source, self.files) if isinstance(source, Mapping) else self._read_file(Path(source))
        if not isinstance(document, dict):
            raise InputError(f"{shown(document)} is not a study. Start with `stations:`, or see `floorsweep init`.")
        given = plain(settings, self.files)
        document, given = store_objects(document, given, self.files)
        for path, value in given.items():
            with at(f"--set {path}"):
                found = required_places(document, path)
                document = changed(document, dict.fromkeys(found, value))
            self.settings[path] = settle_numerals(value, found[0], _name_test(document))
        document = settle_numerals(document, (), _name_test(document))
        return _without_encodings(document, is_frame)

    def _read_file(self, path: Path) -> Any:
        path = find_study_file(path)
        self.origin = str(path)
        self.files = Files(path.parent.resolve())
        if path.stat().st_size > LARGEST_STUDY_FILE:
            raise InputError(f"it is larger than {LARGEST_STUDY_FILE // 10**6} MB. Move routings and orders to tables.")
        text = decoded(path.read_bytes(), "the file").replace("\N{NO-BREAK SPACE}", " ")
        document, self.lines = read_yaml(text)
        if not isinstance(document, dict):
            return document
        return {"name": path.stem, **document}

    def _read_subject(self) -> None:
        kind = OwnModel if "model" in self.document else Plant
        plan_keys = StudyPlan.keys()
        known_keys = [*kind.keys(), *plan_keys]
        for key in self.document:
            if key not in known_keys:
                raise InputError(unknown("key", key, [*known_keys, "model"]), key)
        self.plan = validated(StudyPlan, {key: value for key, value in self.document.items() if key in plan_keys})
        subject = {key: value for key, value in self.document.items() if key not in plan_keys}
        self.subject, self._added_networks = write_out_networks(subject, self.plan.vary, self.files)
        self.base_model = self.model({})
        described = self.base_model.plant if isinstance(self.base_model, Factory) else self.base_model
        self.name = described.name
        self.run = described.run
        for index, name in enumerate(self.plan.files):
            with at("files", index):
                self.files.read(name)

    def _read_space(self) -> None:
        subject = changed(self.subject, self._added_networks)
        variables = read_variables(subject, self.plan.vary, fixed_keys={"run", "name", *StudyPlan.keys()})
        with at("constraints"):
            self.space = Space(variables, read_sums(self.plan.constraints, variables), self._added_networks)
        if refusal := ValueCheck(variables, self.model).first_refusal():
            entry = next(path for path in reversed(self.plan.vary) if matching(path, [dotted(refusal.place)]))
            raise InputError(f"with the value {shown(refusal.value)}, {refusal.problem}", "vary", entry)

    def _find_base(self) -> None:
        written = WrittenDesign(self.subject, self.space.variables, self.base_model, self._unchecked_model)
        self.base_values = written.values()
        self.base = BASE
        design = self.space.locate(self.base_values)
        if design and self._is_as_written(written, self.space.changes(design)):
            self.base = design

    def _is_as_written(self, written: WrittenDesign, changes: Changes) -> bool:
        if self._added_networks or not written.is_given_by(changes):
            return False
        try:
            self.model(changes)  # a default may be out of place, as `workers` is at a station without a crew
        except InputError:
            return False
        return True

    @cached_property
    def readings(self) -> Readings | None:
        """None for the user's own model, which tells its metrics only by running."""
        if isinstance(self.base_model, Factory):
            return Readings(self.base_model)
        return None

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the file and the line to any input error raised inside."""
        try:
            yield
        except InputError as error:
            if not self.origin or error.problem.startswith(self.origin):
                raise
            raise InputError(self._located(error)) from None

    def _located(self, error: InputError) -> str:
        place = tuple(step for step in error.place if step not in {"always", "pairs"})  # no file has these keys
        is_setting = any(f"{dotted(place)}.".startswith(f"{path}.") for path in self.settings)
        where = self.origin
        line = self._line_of(place)
        if line and not is_setting:
            where += f", line {line}"
        if place:
            where += f", {dotted(place)}"
        if error.problem.startswith("line "):
            return f"{where}, {error.problem}"
        if is_setting:
            where += " (from --set)"
        return f"{where}: {error.problem}"

    def _line_of(self, place: Place) -> int | None:
        """Of the place or, if the file leaves it out, of the nearest one around it."""
        while place and place not in self.lines:
            place = place[:-1]
        return self.lines[place] if place else None

    def _unchecked_model(self, changes: Changes) -> Factory | OwnModel:
        entered = {place[:-2] for place in changes}
        networks = {place: network for place, network in self._added_networks.items() if place in entered}
        subject = changed(self.subject, {**networks, **changes})
        if "model" in subject:
            return validated(OwnModel, subject)
        return Factory.read(subject, self.files)

    def model(self, changes: Changes) -> Factory | OwnModel:
        """The checked plant or model with these values put in."""
        model = self._unchecked_model(changes)
        if isinstance(model, OwnModel):
            self._check_own_model(model.model)
            return model
        check(model)
        if changes and isinstance(self.base_model, Factory) and model.outline != self.base_model.outline:
            raise InputError(
                "this changes which stations, crews, pallets or products there are. Vary their values only."
            )
        if model.is_hybrid or model.has_score_functions:
            Participants(model, self.files)  # which refuses code that cannot be loaded
        self._note_needs(model)
        return model

    def _check_own_model(self, spec: ModelSpec) -> None:
        with at("model"):
            check_model(load(spec.python, self.files), spec.python, spec.params)
        self.runs_code = True
        self.needs_python = True

    def _note_needs(self, factory: Factory) -> None:
        self.devices |= {policy.network.device for policy in factory.policies if policy.network}
        if factory.runs_code:
            self.runs_code = True
        if factory.has_score_functions:
            self.compiles_code = True
        if may_overload(factory):
            self.may_overload = True
        if factory.is_hybrid or self.devices:
            self.needs_python = True

    def objectives(self, metrics: Metrics) -> Objectives:
        """The goals and limits, in terms of these metrics. Every metric that the study names must be among them."""
        with self.locating():
            goals = read_goals(self.plan.goal, self.space, metrics, self.base_values)
            limits = read_limits(self.plan.constraints, metrics)
            if isinstance(self.run.precision, dict):
                with at("run", "precision"):
                    for name in self.run.precision:
                        known_metrics(name, metrics)
        return Objectives(goals, limits)

    def params(self, design: Design) -> dict[str, Any]:
        """A design's values, by the variables' paths."""
        if design != BASE:
            return self.space.params(design)
        paths = [variable.path for variable in self.space.variables]
        return dict(zip(paths, self.base_values, strict=True))

    def fingerprint(self, command: str) -> str:
        """The same for two studies whose results may be put together: they differ at most in how much they run."""
        effort_keys = {"precision", "timeout"}
        if command != "sweep":
            effort_keys.add("replications")
        run = self.document.get("run") or {}
        document = {key: value for key, value in self.document.items() if key != "budget"}
        document["run"] = {key: value for key, value in run.items() if key not in effort_keys}
        if command == "twin":  # it stores no replications, and must go on once its tables' encoding has been named
            document = _without_encodings(document, lambda file: True)
        digest = hashlib.sha256(json.dumps([command, document]).encode())
        for name, content in sorted(self.files.contents.items()):
            digest.update(name.encode() + hashlib.sha256(lasting_part(content)).digest())
        return digest.hexdigest()


def _name_test(document: dict[str, Any]) -> Callable[[Place], bool]:
    """Tells the places of a study that take names. A value under `vary` counts as at the place that it varies."""

    def test(place: Place) -> bool:
        if place[0] == "vary" and len(place) > 2 and isinstance(place[2], int):
            with at(*place[:2]):
                varied = next(places(document, str(place[1])), None)
            return varied is not None and takes_name(Plant, (*varied, *place[3:]))
        return any(takes_name(model, place) for model in (Plant, StudyPlan))

    return test


def _without_encodings(value: Any, applies_to: Callable[[str], bool]) -> Any:
    """With the `encoding` taken from the tables whose file it applies to. One with no other option becomes its name."""
    if isinstance(value, list):
        return [_without_encodings(item, applies_to) for item in value]
    if not isinstance(value, dict):
        return value
    if "encoding" in value and isinstance(value.get("file"), str) and applies_to(value["file"]):
        options = {key: item for key, item in value.items() if key != "encoding"}
        if len(options) == 1:
            return value["file"]
        return options
    return {key: _without_encodings(item, applies_to) for key, item in value.items()}


def ready_studies() -> dict[str, Path]:
    """The study files that come with floorsweep, by name."""
    folder = Path(str(resources.files("floorsweep.experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_study_file(path: Path) -> Path:
    """A study file, or the ready study of that name."""
    if path.is_file():
        return path
    ready = ready_studies()
    if str(path) in ready:
        return ready[str(path)]
    nearby = [str(other) for other in path.parent.glob("*.y*ml")]
    raise InputError(unknown("study file", str(path), [*nearby, *ready]))
