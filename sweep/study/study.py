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

import numpy as np
from pydantic import Field

from floorsweep.agents.own_model import check_model
from floorsweep.agents.participants import Participants
from floorsweep.agents.python_files import load
from floorsweep.core.analysis.metrics import Metrics, Readings
from floorsweep.core.analysis.overload import may_overload
from floorsweep.core.errors import InputError, Place, at, dotted, shown, unknown
from floorsweep.core.fields import Minutes, Name, Number, Positive, Spec, listed, takes_name, validated, written_as
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Plant, Run
from floorsweep.core.model.policies import Policy
from floorsweep.core.model.validation import check
from floorsweep.core.tables.files import Files, decoded
from floorsweep.sweep.study.as_written import WrittenDesign
from floorsweep.sweep.study.document import changed, places, value_at
from floorsweep.sweep.study.frames import is_frame, plain
from floorsweep.sweep.study.objectives import (
    Constraint,
    GoalField,
    Limit,
    Objectives,
    known_metrics,
    matching,
    read_goal,
)
from floorsweep.sweep.study.space import Design, Range, Space, Sum, Variable, choices
from floorsweep.sweep.study.value_checks import Trials
from floorsweep.sweep.study.yaml_text import read_yaml, settle_numerals

BASE: Design = ()  # the study as written, where that is not a design of its space
LARGEST_STUDY_FILE = 5_000_000
MOST_VARIABLES = 2_000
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
    name: Name = "model"
    model: ModelSpec
    run: Run = Run.model_construct()


class Study:
    def __init__(
        self, source: StudySource, settings: Mapping[str, Any] | None = None, files: Files | None = None
    ) -> None:
        self.origin = ""
        self.lines: dict[Place, int] = {}
        self.settings: dict[str, Any] = {}
        self.files = files or Files()
        with self.locating():
            document = plain(source, self.files) if isinstance(source, Mapping) else self._read_file(Path(source))
            if not isinstance(document, dict):
                raise InputError(f"{shown(document)} is not a study. Start with `stations:`, or see `floorsweep init`.")
            given = plain(settings or {}, self.files)
            for path, value in given.items():
                with at(f"--set {path}"):
                    found = _some(document, path)
                    document = changed(document, dict.fromkeys(found, value))
                self.settings[path] = settle_numerals(value, found[0], _name_test(document))
            self.document: dict[str, Any] = settle_numerals(document, (), _name_test(document))
            self.document = _without_encodings(self.document, is_frame)
            self._read_document()

    def _read_file(self, path: Path) -> Any:
        path = find(path)
        self.origin = str(path)
        self.files = Files(path.parent.resolve())
        if path.stat().st_size > LARGEST_STUDY_FILE:
            raise InputError(f"it is larger than {LARGEST_STUDY_FILE // 10**6} MB. Move routings and orders to tables.")
        document, self.lines = read_yaml(decoded(path.read_bytes(), "the file").replace("\N{NO-BREAK SPACE}", " "))
        return {"name": path.stem, **document} if isinstance(document, dict) else document

    def _read_document(self) -> None:
        kind = OwnModel if "model" in self.document else Plant
        for key in self.document:
            if key not in (keys := [*kind.keys(), *StudyPlan.keys()]):
                raise InputError(unknown("key", key, [*keys, "model"]), key)
        plan_keys = StudyPlan.keys()
        self.plan = validated(StudyPlan, {key: value for key, value in self.document.items() if key in plan_keys})
        self.subject = {key: value for key, value in self.document.items() if key not in plan_keys}
        self.runs_code, self.may_overload, self.devices = kind is OwnModel, False, set[str]()
        self.needs_python = self.runs_code  # between the kernel's steps, in any design
        self._networks: dict[Place, Any] = {}  # those that `vary` needs and the study as written does not have
        self._write_out_networks()
        self.base_model: Factory | OwnModel = self.model({})
        described = self.base_model.plant if isinstance(self.base_model, Factory) else self.base_model
        self.name, self.run = described.name, described.run
        for index, name in enumerate(self.plan.files):
            with at("files", index):
                self.files.read(name)
        variables = self._variables()
        with at("constraints"):
            self.space = Space(variables, list(self._sums(variables)), self._networks)
        self._try_values()
        written = WrittenDesign(self.subject, variables, self.base_model, self._unchecked)
        self.base_values = written.values()
        self.base = self.space.locate(self.base_values) or BASE
        if self.base != BASE and not self._is_as_written(written, self.space.changes(self.base)):
            self.base = BASE

    def _is_as_written(self, written: WrittenDesign, changes: Mapping[Place, Any]) -> bool:
        if self._networks or not written.is_given_by(changes):
            return False
        try:
            self.model(changes)  # a default may be out of place, as `workers` is at a station without a crew
        except InputError:
            return False
        return True

    @cached_property
    def readings(self) -> Readings | None:
        return Readings(self.base_model) if isinstance(self.base_model, Factory) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Study, (self.document, None, self.files)

    def _write_out_networks(self) -> None:
        """Give each network whose weights vary its full list of them."""
        heads = {path.partition(".network.weights.")[0]: path for path in self.plan.vary if ".network.weights." in path}
        for head, path in heads.items():
            with at("vary", path):
                for place in _some(self.subject, f"{head}.network"):
                    self._write_out_network(place)

    def _write_out_network(self, place: Place) -> None:
        written = value_at(self.subject, place)
        if written is None and place[0] == "stations" and value_at(self.subject, place[:-1]) is None:
            written = value_at(self.subject, ("dispatch", "network"))
        network = validated(Policy, {"network": written or {}}, self.files).network
        assert network is not None
        whole = {place: {**network.model_dump(), "weights": network.all_weights}}
        if value_at(self.subject, place) is None:
            self._networks |= whole
        else:
            self.subject = changed(self.subject, whole)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the file and the line to any input error raised inside."""
        try:
            yield
        except InputError as error:
            if not self.origin or error.problem.startswith(self.origin):
                raise
            place = tuple(step for step in error.place if step not in {"always", "pairs"})
            line = next(
                (self.lines[place[:size]] for size in range(len(place), 0, -1) if place[:size] in self.lines), 0
            )
            given = any(f"{dotted(place)}.".startswith(f"{path}.") for path in self.settings)
            where = [
                self.origin,
                *([f"line {line}"] if line and not given else []),
                *([dotted(place)] if place else []),
            ]
            joint = ", " if error.problem.startswith("line ") else " (from --set): " if given else ": "
            raise InputError(", ".join(where) + joint + error.problem) from None

    def _unchecked(self, changes: Mapping[Place, Any]) -> Factory | OwnModel:
        entered = {place[:-2] for place in changes}
        networks = {place: network for place, network in self._networks.items() if place in entered}
        subject = changed(self.subject, {**networks, **changes})
        return validated(OwnModel, subject) if "model" in subject else Factory.read(subject, self.files)

    def model(self, changes: Mapping[Place, Any]) -> Factory | OwnModel:
        """The checked plant or model with these values put in."""
        factory = self._unchecked(changes)
        if isinstance(factory, OwnModel):
            own = factory.model
            with at("model"):
                check_model(load(own.python, self.files), own.python, own.params)
            return factory
        check(factory)
        if changes and isinstance(self.base_model, Factory) and factory.outline != self.base_model.outline:
            raise InputError(
                "this changes which stations, crews, pallets or products there are. Vary their values only."
            )
        if factory.is_hybrid:
            Participants(factory, self.files)
        self.runs_code |= factory.runs_code
        self.may_overload |= may_overload(factory)
        self.devices |= {policy.network.device for policy in factory.policies if policy.network}
        self.needs_python |= factory.is_hybrid or bool(self.devices)
        return factory

    def _variables(self) -> list[Variable]:
        found: dict[Place, Variable] = {}
        subject = changed(self.subject, self._networks)
        for path, values in self.plan.vary.items():
            with at("vary", path):
                if path.split(".")[0] in {"run", "name", *StudyPlan.keys()}:
                    raise InputError("only the plant or the model can vary: all designs share the rest. Use --set.")
                span = None if isinstance(values, list) else validated(Range, values)
                options = span.values() if span else values
                for place in _some(subject, path):  # a later entry overrides what `*` gave
                    if span:
                        found[place] = Variable(place, options, span.is_continuous, span.log)
                    else:
                        found[place] = choices(place, _names_as_text(options) if takes_name(Plant, place) else options)
        if len(found) > MOST_VARIABLES:
            raise InputError(f"{len(found):,} variables are past the limit of {MOST_VARIABLES:,}. Vary fewer.", "vary")
        for place in found:
            if outer := next((place[:size] for size in range(len(place)) if place[:size] in found), None):
                raise InputError(f"it is part of {dotted(outer)}, which varies too. Keep one.", "vary", dotted(place))
        return list(found.values())

    def _sums(self, variables: list[Variable]) -> Iterator[Sum]:
        paths = [variable.path for variable in variables]
        for index, constraint in enumerate(self.plan.constraints):
            with at(index):
                low, high = constraint.limits()
                members: list[int] = []
                for pattern in listed(constraint.sum):
                    if not (names := matching(pattern, paths)):
                        raise InputError(unknown("variable", pattern, paths), "sum")
                    members += [paths.index(name) for name in names]
                for member in members:
                    if not variables[member].is_number or members.count(member) > 1:
                        raise InputError(f"'{paths[member]}' must be a number, and be named once. Remove it.", "sum")
                if members:
                    yield Sum(tuple(members), low, high)

    def _try_values(self) -> None:
        refusal = Trials(self.space.variables, self.model).first_refusal()
        if refusal is None:
            return
        entry = next(path for path in reversed(self.plan.vary) if matching(path, [dotted(refusal.place)]))
        raise InputError(f"with the value {shown(refusal.value)}, {refusal.problem}", "vary", entry)

    def objectives(self, metrics: Metrics) -> Objectives:
        goals, limits = [], []
        with self.locating():
            for index, goal in enumerate(self.plan.goal):
                with at("goal", *([index] if len(self.plan.goal) > 1 else [])):
                    goals.append(read_goal(goal, self.space, metrics, self.base_values))
            for index, constraint in enumerate(self.plan.constraints):
                with at("constraints", index):
                    for name in known_metrics(constraint.metric, metrics) if constraint.metric else ():
                        low, high = constraint.limits()
                        if metrics.unit(name) == "share" and max(low, 0 if high == np.inf else high) > 1:
                            raise InputError(f"'{name}' is a share, from 0 to 1. Write 0.95 or 95%.")
                        limits += [
                            Limit(name, sign, bound) for sign, bound in ((-1, low), (1, high)) if np.isfinite(bound)
                        ]
            with at("run", "precision"):
                for name in self.run.precision if isinstance(self.run.precision, dict) else ():
                    known_metrics(name, metrics)
        return Objectives(goals, limits)

    def params(self, design: Design) -> dict[str, Any]:
        if design == BASE:
            return {
                variable.path: value for variable, value in zip(self.space.variables, self.base_values, strict=True)
            }
        return self.space.params(design)

    def fingerprint(self, command: str) -> str:
        """The same for two studies whose results may be put together: they differ at most in how much they run."""
        more = ("precision", "timeout") if command == "sweep" else ("precision", "timeout", "replications")
        run = {key: value for key, value in (self.document.get("run") or {}).items() if key not in more}
        document = {key: value for key, value in self.document.items() if key != "budget"} | {"run": run}
        if command == "twin":  # it stores no replications, and must go on once its tables' encoding has been named
            document = _without_encodings(document, lambda file: True)
        digest = hashlib.sha256(json.dumps([command, document]).encode())
        for name, content in sorted(self.files.contents.items()):
            digest.update(name.encode() + hashlib.sha256(content).digest())
        return digest.hexdigest()


def _some(document: Any, path: str) -> list[Place]:
    if found := list(places(document, path)):
        return found
    raise InputError("this path matches nothing. Check the names before and after the `*`.")


def _name_test(document: dict[str, Any]) -> Callable[[Place], bool]:
    """Tells the places of a study that take names. A value under `vary` counts as at the place that it varies."""

    def test(place: Place) -> bool:
        if place[0] == "vary" and len(place) > 2 and isinstance(place[2], int):
            with at(*place[:2]):
                varied = next(places(document, str(place[1])), None)
            return varied is not None and takes_name(Plant, (*varied, *place[3:]))
        return any(takes_name(model, place) for model in (Plant, StudyPlan))

    return test


def _names_as_text(values: list[Any]) -> list[Any]:
    return [str(value) if type(value) in (int, float) else value for value in values]


def _without_encodings(value: Any, applies_to: Callable[[str], bool]) -> Any:
    """With the `encoding` taken from the tables whose file it applies to. One with no other option becomes its name."""
    if isinstance(value, list):
        return [_without_encodings(item, applies_to) for item in value]
    if not isinstance(value, dict):
        return value
    if "encoding" in value and isinstance(value.get("file"), str) and applies_to(value["file"]):
        options = {key: item for key, item in value.items() if key != "encoding"}
        return options if len(options) > 1 else value["file"]
    return {key: _without_encodings(item, applies_to) for key, item in value.items()}


def ready_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(resources.files("floorsweep.experiments"))).glob("*.yaml"))}


def find(path: Path) -> Path:
    """A study file, or the ready study of that name."""
    if path.is_file():
        return path
    if str(path) in ready_studies():
        return ready_studies()[str(path)]
    nearby = [str(other) for other in path.parent.glob("*.y*ml")]
    raise InputError(unknown("study file", str(path), [*nearby, *ready_studies()]))
