"""The parts of a result that `simulate`, `sweep`, `optimize` and `compare` have in common."""

from collections.abc import Iterable, Mapping
from shlex import quote
from typing import NamedTuple, TypedDict

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.results import AnySummary, DesignFailure, RunTerms
from floorsweep.sweep.storage.replications import FailedDesign, Failure, Sample
from floorsweep.sweep.study.space import Design

_MOST_FAILURES_LISTED = 200


class FinishedRun(NamedTuple):
    summary: AnySummary
    cache: ReplicationCache  # with the replications of the designs that the summary has figures of


class CommonFields(TypedDict):
    """Of a `Summary`."""

    name: str
    run: RunTerms
    units: dict[str, str]
    warnings: list[str]
    on_ray: bool


def common_fields(context: RunContext, warnings: Iterable[str] = ()) -> CommonFields:
    """These warnings follow the context's own."""
    run = context.study.run
    terms = RunTerms(
        warmup=context.conditions.warmup,
        length=run.length.amount if run.length else None,
        in_orders=run.length is not None and run.length.in_orders,
        warmup_auto=run.warmup is None,
        seed=run.seed,
        pilots=context.pilots,
    )
    return CommonFields(
        name=context.study.name,
        run=terms,
        units={name: unit for name in context.metrics.names if (unit := context.metrics.unit(name))},
        warnings=list(dict.fromkeys([*context.warnings, *warnings])),
        on_ray=context.executor.on_ray,
    )


def replay_command(context: RunContext, number: int, failure: Failure) -> str:
    """The command that shows how the design of this number failed."""
    return f"floorsweep trace {quote(str(context.folder.path))} --design {number} --replication {failure.replication}"


def listed_failures(context: RunContext, failed: list[FailedDesign]) -> list[DesignFailure]:
    """The first of them."""
    listed = []
    for number, design, failure in failed[:_MOST_FAILURES_LISTED]:
        entry = DesignFailure(
            design=number,
            params=context.study.params(design),
            status=failure.status,
            replication=failure.replication,
            message=failure.message,
        )
        if failure.status != "invalid":
            entry.replay = replay_command(context, number, failure)
        listed.append(entry)
    return listed


def write_designs(
    cache: ReplicationCache,
    samples: Mapping[Design, Sample],
    roles: Mapping[Design, str] | None = None,
    known: Mapping[Design, Floats] | None = None,
) -> None:
    """designs.csv, with each design's estimates from its sample, unless they are `known` already.

    Only with `roles` does it have a column for them.
    """
    tables = cache.context.tables
    designs = sorted(samples, key=cache.number)
    estimates = np.full((len(designs), 2 * len(tables.metrics.names)), np.nan)
    for row, design in enumerate(designs):
        if known and design in known:
            estimates[row] = known[design]
        elif design not in cache.failures:
            rows = cache.rows(design, samples[design].replications, samples[design].stream)
            estimates[row] = tables.estimates(rows[None])[0]
    header = tables.header()
    labels = [[cache.status(design) for design in designs]]
    if roles is not None:
        header = tables.header("role")
        labels.append([roles.get(design, "") for design in designs])
    lines = tables.designs(
        numbers=np.array([cache.number(design) for design in designs]),
        designs=tables.matrix(designs),
        labels=labels,
        counts=np.array([samples[design].replications for design in designs]),
        estimates=estimates,
    )
    cache.context.folder.write("designs.csv", header + lines)
