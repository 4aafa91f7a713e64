"""`compare`: the paired difference between two designs or two studies."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from floorsweep.core.analysis.intervals import Side
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.execution.context import Options, RunContext, paired_figures
from floorsweep.sweep.execution.sample_size import next_count
from floorsweep.sweep.replay.target import design_of, design_result, folder_of, replay_warnings
from floorsweep.sweep.results import Comparison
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


def _run(context: RunContext, name: str, count: int) -> Side:
    cache, base = context.cache, context.study.base
    context.expect(count)
    with context.display:
        if not cache.ensure([base], count, _STREAM):
            raise SimulationError(f"{name}: {cache.failures[base].message}")
    return Side(context.metrics, cache.rows(base, count, _STREAM))


def _replicate(campaigns: list[RunContext], names: list[str]) -> list[Side]:
    """Both sides get as many replications as the one that needs more."""
    count = max(context.study.run.replications for context in campaigns)
    while True:
        sides = [_run(context, name, count) for context, name in zip(campaigns, names, strict=True)]
        count = max(next_count(context, side.rows) or 0 for context, side in zip(campaigns, sides, strict=True))
        if count == 0:
            return sides


def _simulated(a: _NamedStudy, b: _NamedStudy, options: Options) -> Comparison:
    with ExitStack() as stack:
        campaigns = []
        for study in (a.study, b.study):
            campaigns.append(stack.enter_context(RunContext.scratch(study, options)))
            campaigns[-1].display.__exit__()
        warmup = max(context.conditions.warmup for context in campaigns)
        for context in campaigns:
            if context.study.run.warmup is None:
                context.conditions = context.conditions._replace(warmup=warmup)
            context.cache = context.new_cache()
        sides = _replicate(campaigns, [a.name, b.name])
        names = [name for name in campaigns[0].metrics.names if name in campaigns[1].metrics.names]
        figures = [context.figures(side.rows) for context, side in zip(campaigns, sides, strict=True)]
        cautions = [
            c.cautions(c.study.base, f, title) for c, f, title in zip(campaigns, figures, ("A", "B"), strict=True)
        ]
        summary = campaigns[0].summary(replications=len(sides[0].rows))
    return Comparison.model_validate(
        summary
        | {
            "command": "compare",
            "a": {"name": a.name, "metrics": figures[0]},
            "b": {"name": b.name, "metrics": figures[1]},
            "difference": paired_figures(sides[1], sides[0], names),
            "warnings": [*summary["warnings"], *cautions[0], *cautions[1]],
        }
    )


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
