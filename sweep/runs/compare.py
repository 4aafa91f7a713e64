"""`compare`: the paired difference between two designs or two studies."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from floorsweep.core.analysis.intervals import Side
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.execution.context import Options, RunContext
from floorsweep.sweep.execution.counter import ReplicationCounter
from floorsweep.sweep.execution.figures import metric_figures, paired_figures
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.execution.sample_size import next_count
from floorsweep.sweep.replay.target import design_of, design_result, folder_of, replay_warnings
from floorsweep.sweep.results import ComparedSide, Comparison
from floorsweep.sweep.runs.cautions import cautions
from floorsweep.sweep.runs.output import common_fields
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.study.study import Study, StudySource

_STREAM = 7  # which no search uses, so that having been chosen flatters neither side


class _NamedStudy(NamedTuple):
    """One side of a comparison. Its design as written is the one to run."""

    name: str
    study: Study


def _design_number(folder: Folder, design: int | str | None) -> int | None:
    """From a number or a role. By default, of the design that the result is about."""
    if isinstance(design, int):
        return design
    found = design_result(folder, design)
    return found.design if found else None


def _named_study(source: StudySource, design: int | str | None, settings: Mapping[str, Any]) -> _NamedStudy:
    folder = folder_of(source)
    if folder is None:
        if design is not None:
            raise InputError("--design is for a result folder. With a study file, use --against PATH=VALUE.")
        study = Study(source, settings)
        return _NamedStudy(study.name, study)
    study = folder.study()
    number = _design_number(folder, design)
    if number is None:
        role = design or "best"
        raise InputError(f"{source} has no {role} design. Give --design with a number from its designs.csv.")
    changes = study.space.changes(design_of(folder, study, number))
    document = changed(study.subject, changes)
    return _NamedStudy(f"{study.name}, design {number}", Study(document, settings, study.files))


def _two_designs(
    first: StudySource, second: StudySource | None, designs: Sequence[int | str], against: Mapping[str, Any]
) -> Sequence[int | str | None]:
    """For each side, the design to take from a result folder. None is for the usual one."""
    if len(designs) == 2:
        return designs
    if not designs:
        if second is not None or against:
            return None, None
        if folder_of(first):
            return "base", "best"
    raise InputError(
        "name two things to compare: two studies, one and --against PATH=VALUE, or a folder and two --design."
    )


def _paired_with(study: Study, other: Study) -> Study:
    """The study, on the other's random numbers."""
    if study.run.length != other.run.length:
        raise InputError("the two have different values of run.length. Give both the same with --set.")
    if study.run.seed == other.run.seed:
        return study
    return Study(study.document, {"run.seed": other.run.seed}, study.files)


class _Runner:
    """Runs one side. A warm-up that the study leaves open is the `warmup` that both sides share."""

    def __init__(self, name: str, context: RunContext, warmup: float) -> None:
        self.name = name
        self.context = context.with_warmup(warmup) if context.study.run.warmup is None else context
        self._counter = ReplicationCounter(self.context)
        self.cache = ReplicationCache(self.context, self._counter.count)

    def run(self, count: int) -> Side:
        base = self.context.study.base
        self._counter.expect(count)
        with self.context.display:
            if not self.cache.ensure([base], count, _STREAM):
                raise SimulationError(f"{self.name}: {self.cache.failures[base].message}")
        return Side(self.context.metrics, self.cache.rows(base, count, _STREAM))

    def described(self, side: Side) -> ComparedSide:
        return ComparedSide(name=self.name, metrics=metric_figures(self.context.tables, side.rows))


def _replicate(a: _Runner, b: _Runner) -> tuple[Side, Side]:
    """Both sides get as many replications as the one that needs more."""
    count = max(a.context.study.run.replications, b.context.study.run.replications)
    while True:
        side_a = a.run(count)
        side_b = b.run(count)
        count = max(next_count(a.context, side_a.rows) or 0, next_count(b.context, side_b.rows) or 0)
        if count == 0:
            return side_a, side_b


def _opened(stack: ExitStack, study: Study, options: Options) -> RunContext:
    context = stack.enter_context(RunContext.scratch(study, options))
    context.display.hide()  # only one bar can show at a time
    return context


def _simulated(a: _NamedStudy, b: _NamedStudy, options: Options) -> Comparison:
    with ExitStack() as stack:
        context_a = _opened(stack, a.study, options)
        context_b = _opened(stack, b.study, options)
        warmup = max(context_a.conditions.warmup, context_b.conditions.warmup)
        runner_a = _Runner(a.name, context_a, warmup)
        runner_b = _Runner(b.name, context_b, warmup)
        side_a, side_b = _replicate(runner_a, runner_b)
    shared = [name for name in context_a.metrics.names if name in context_b.metrics.names]
    comparison = Comparison(
        command="compare",
        replications=len(side_a.rows),
        a=runner_a.described(side_a),
        b=runner_b.described(side_b),
        difference=paired_figures(side_b, side_a, shared),
        **common_fields(runner_a.context),
    )
    comparison.warnings += cautions(runner_a.cache, a.study.base, comparison.a.metrics, "A")
    comparison.warnings += cautions(runner_b.cache, b.study.base, comparison.b.metrics, "B")
    return comparison


def compare_designs(
    first: StudySource,
    second: StudySource | None,
    designs: Sequence[int | str],
    against: Mapping[str, Any],
    settings: Mapping[str, Any],
    options: Options,
) -> Comparison:
    """`settings` change both sides, and `against` only the second. Without `second`, both sides come from `first`."""
    stale = replay_warnings(first, second)
    design_a, design_b = _two_designs(first, second, designs, against)
    a = _named_study(first, design_a, settings)
    b = _named_study(first if second is None else second, design_b, {**settings, **against})
    b = b._replace(study=_paired_with(b.study, a.study))
    comparison = _simulated(a, b, options)
    if against:
        changes = ", ".join(f"{path}={value}" for path, value in against.items())
        comparison.b.name += f" with {changes}"
    comparison.warnings = stale + comparison.warnings
    return comparison
