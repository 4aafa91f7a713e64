"""`compare`: the paired difference between two designs or two studies."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from floorsweep.core.analysis.intervals import Side
from floorsweep.core.errors import InputError, SimulationError, dotted
from floorsweep.sweep.execution.context import Options, RunContext, Summary, paired_figures
from floorsweep.sweep.execution.sample_size import next_count
from floorsweep.sweep.replay.target import design_of
from floorsweep.sweep.reporting.wording import subject
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.study.study import Study, StudySource

_STREAM = 7  # which no search uses, so that having been chosen flatters neither side


def _side(source: StudySource, design: int | str | None, settings: Mapping[str, Any]) -> tuple[str, Study]:
    if isinstance(source, Mapping) or not Path(source).is_dir():
        if design is not None:
            raise InputError("--design is for a result folder. With a study file, use --against PATH=VALUE.")
        study = Study(source, settings)
        return study.name, study
    folder = Folder(Path(source))
    study, summary = folder.study(), folder.read("result.json") or {"command": ""}
    found = (
        summary.get(design) if isinstance(design, str) else subject(summary) if design is None else {"design": design}
    )
    if not found:
        raise InputError(
            f"{source} has no {design or 'best'} design. Give --design with a number from its designs.csv."
        )
    document = changed(study.subject, study.space.changes(design_of(folder, study, found["design"])))
    return f"{study.name}, design {found['design']}", Study(document, settings, study.files)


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


def compare(
    first: StudySource,
    second: StudySource | None,
    designs: Sequence[int | str],
    against: Mapping[str, Any],
    settings: Mapping[str, Any],
    options: Options,
) -> Summary:
    if len(designs) not in (0, 2) or (
        second is None and not designs and not against and (isinstance(first, Mapping) or not Path(first).is_dir())
    ):
        raise InputError(
            "name two things to compare: two studies, one and --against PATH=VALUE, or a folder and two --design."
        )
    one, other = designs or (("base", "best") if second is None and not against else (None, None))
    (name_a, a), (name_b, b) = (
        _side(first, one, settings),
        _side(first if second is None else second, other, {**settings, **against}),
    )
    if a.run.length != b.run.length:
        raise InputError(
            f"the two have different values of {dotted(('run', 'length'))}. Give both the same with --set."
        )
    if b.run.seed != a.run.seed:
        b = Study(b.document, {"run.seed": a.run.seed}, b.files)
    with ExitStack() as stack:
        campaigns = []
        for study in (a, b):
            campaigns.append(stack.enter_context(RunContext.scratch(study, options)))
            campaigns[-1].display.__exit__()
        warmup = max(context.conditions.warmup for context in campaigns)
        for context in campaigns:
            if context.study.run.warmup is None:
                context.conditions = context.conditions._replace(warmup=warmup)
            context.cache = context.new_cache()
        sides = _replicate(campaigns, [name_a, name_b])
        names = [name for name in campaigns[0].metrics.names if name in campaigns[1].metrics.names]
        figures = [context.figures(side.rows) for context, side in zip(campaigns, sides, strict=True)]
        cautions = [
            c.cautions(c.study.base, f, title) for c, f, title in zip(campaigns, figures, ("A", "B"), strict=True)
        ]
        summary = campaigns[0].summary(replications=len(sides[0].rows))
    changes = ", ".join(f"{path}={value}" for path, value in against.items())
    return summary | {
        "command": "compare",
        "a": {"name": name_a, "metrics": figures[0]},
        "b": {"name": f"{name_b} with {changes}" if changes else name_b, "metrics": figures[1]},
        "difference": paired_figures(sides[1], sides[0], names),
        "warnings": [*summary["warnings"], *cautions[0], *cautions[1]],
    }
