"""What `simulate`, `sweep` and `optimize` share: the folder, the workers, the pilot runs, and the summary."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from floorsweep.agents.networks import compile_lockstep
from floorsweep.core.analysis.intervals import Side, differences
from floorsweep.core.analysis.metrics import ORDER_TIMES, kind
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import capacity
from floorsweep.core.capacity.shortfall import book_shortfall
from floorsweep.core.engine.simulation import compile_kernel
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.evaluator import metrics_of
from floorsweep.sweep.execution.executor import Executor
from floorsweep.sweep.execution.pilots import Piloting
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.storage.folder import Folder, default_folder
from floorsweep.sweep.storage.replications import Failure, RunConditions
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.preflight import check_run
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study

Summary = dict[str, Any]


@dataclass(frozen=True)
class Options:
    out: str | PathLike[str] | None = None
    workers: int | None = None
    cluster: str | None = None
    tracking: str | None = None
    progress: bool = True


def figure(mean: float, half_width: float) -> dict[str, Any]:
    return {
        "mean": None if np.isnan(mean) else float(mean),
        "half_width": None if np.isnan(half_width) else float(half_width),
    }


def paired_figures(first: Side, second: Side, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By metric: the first less the second."""
    (means,), (half_widths,) = differences(first, second, names)
    return {name: figure(mean, half) for name, mean, half in zip(names, means, half_widths, strict=True)}


class RunContext:
    def __init__(self, study: Study, command: str, folder: Folder, executor: Executor, display: Display) -> None:
        self.study, self.command, self.folder, self.executor, self.display = study, command, folder, executor, display
        self.started, self.planned, self.earlier = time.monotonic(), 0, 0
        if "terms" not in folder.manifest():
            found = Piloting(study, command, folder, executor, display).run()
            folder.note(terms=found.conditions, pilots=found.pilots, warnings=found.warnings)
        manifest = folder.manifest()
        self.conditions, self.pilots = (
            RunConditions(manifest["terms"][0], tuple(manifest["terms"][1])),
            manifest["pilots"],
        )
        self.warnings: list[str] = [*study.files.notes, *manifest["warnings"]]
        self.metrics = metrics_of(study.readings, self.conditions)
        self.objectives, self.tables = study.objectives(self.metrics), ResultTables(study.space, self.metrics)
        self.numbering: Callable[[Design], int] | None = None
        self.clock_offset: float | None = None  # under a time budget: the seconds spent before this process
        self.cache = self.new_cache()
        display.stage("Simulating")

    @classmethod
    @contextmanager
    def opened(cls, study: Study, command: str, options: Options) -> Iterator["RunContext"]:
        if options.workers is not None and options.workers < 1:
            raise InputError(f"--workers {options.workers} is impossible. Give 1 or more.")
        check_run(study)
        folder = default_folder(study, command) if options.out is None else Folder(Path(options.out))
        with ExitStack() as stack:
            display = stack.enter_context(Display(options.progress))
            executor = Executor(study, options.workers, options.cluster, display)
            stack.enter_context(folder.claimed(study, command))
            stack.callback(executor.close)
            if isinstance(study.base_model, Factory):
                compile_kernel(display.compiling)
            if study.devices:
                compile_lockstep(
                    lambda: display.stage("Compiling the kernel for networks, once for this machine", slow=True)
                )
            context = cls(study, command, folder, executor, display)
            try:
                yield context
            except (KeyboardInterrupt, SimulationError):
                context.cache.save()
                raise

    @classmethod
    @contextmanager
    def scratch(cls, study: Study, options: Options) -> Iterator["RunContext"]:
        """As for `simulate`, but leaving no files."""
        with TemporaryDirectory() as folder, cls.opened(study, "simulate", replace(options, out=folder)) as context:
            yield context

    def new_cache(self) -> ReplicationCache:
        return ReplicationCache(self.executor, self.conditions, self.tables, self.folder, self.count, self.numbering)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def expect(self, replications: int) -> None:
        self.planned = self.executor.expected = replications

    def count(self, done: int) -> None:
        self.executor.expected = self.planned - self.earlier - done
        self.display.count(self.earlier + done, self.planned)
        if self.clock_offset is not None:
            self.folder.write("clock.json", {"seconds": self.clock_offset + self.elapsed})

    def figures(self, rows: Floats) -> dict[str, dict[str, Any]]:
        estimates = self.tables.estimates(rows[None]).reshape(-1, 2)
        figures = {name: figure(*pair) for name, pair in zip(self.metrics.names, estimates, strict=True)}
        for name, values in figures.items() if self.metrics.helpers else ():
            unfinished = figures.get(name.removesuffix(kind(name)) + "unfinished")
            if kind(name) in ORDER_TIMES and unfinished and unfinished["mean"] > 0:
                values["lower_bound"] = True
        return figures

    def differences(self, rows: Floats, base: Floats) -> dict[str, dict[str, Any]]:
        return paired_figures(Side(self.metrics, rows), Side(self.metrics, base), self.metrics.names)

    def replay_command(self, number: int, failure: Failure) -> str:
        return f"floorsweep trace {quote(str(self.folder.path))} --design {number} --replication {failure.replication}"

    def failure(self, number: int, design: Design, failure: Failure) -> Summary:
        facts = {"design": number, "params": self.study.params(design), **failure._asdict()}
        return facts if failure.status == "invalid" else facts | {"replay": self.replay_command(number, failure)}

    def _shortfall(self, design: Design) -> str | None:
        study = self.study
        if not isinstance(study.base_model, Factory) or study.base_model.book is None or design in self.cache.failures:
            return None
        factory = study.base_model if design == study.base else study.model(study.space.changes(design))
        assert isinstance(factory, Factory)
        found = book_shortfall(factory, capacity(factory))
        return found.sentence(factory.start) if found else None

    def cautions(self, design: Design, figures: dict[str, dict[str, Any]], subject: str = "The plant") -> list[str]:
        cautions = []
        if design in self.cache.overloaded:
            cautions.append(
                f"{subject} is overloaded: its backlog grows without bound, so WIP and delivery figures depend on the "
                "run's length. `floorsweep check` shows the loads."
            )
        if shortfall := self._shortfall(design):
            cautions.append(f"{subject} cannot keep up with the order book. {shortfall}")
        if figures.get("delivery_time", {}).get("lower_bound"):
            cautions.append(
                f"{subject} left {figures['unfinished']['mean']:,.3g} orders per replication unfinished when the drain "
                "ended. They count as late and at their age, so the times are lower bounds."
            )
        return cautions

    def write_designs(self, shown: dict[Design, tuple[int, int]], roles: dict[Design, str] | None = None) -> None:
        """designs.csv, from each design's count of replications and its stream."""
        cache, blank = self.cache, np.full(2 * len(self.metrics.names), np.nan)
        designs = sorted(shown, key=cache.number)
        estimates = [
            blank if d in cache.failures else self.tables.estimates(cache.rows(d, *shown[d])[None])[0] for d in designs
        ]
        labels = [
            [cache.status(d) for d in designs],
            *([[roles.get(d, "") for d in designs]] if roles is not None else []),
        ]
        numbers, counts = np.array([cache.number(d) for d in designs]), np.array([shown[d][0] for d in designs])
        lines = self.tables.designs(numbers, self.tables.matrix(designs), labels, counts, np.array(estimates))
        self.folder.write("designs.csv", self.tables.header(*["role"] * (roles is not None)) + lines)

    def summary(self, **facts: Any) -> Summary:
        length, run = self.study.run.length, self.study.run
        spans = {
            "warmup": self.conditions.warmup,
            "length": length and length.amount,
            "in_orders": bool(length and length.in_orders),
        }
        return {
            "name": self.study.name,
            "command": self.command,
            **facts,
            "run": {**spans, "warmup_auto": run.warmup is None, "seed": run.seed, "pilots": self.pilots},
            "units": {name: unit for name in self.metrics.names if (unit := self.metrics.unit(name))},
            "warnings": list(dict.fromkeys(self.warnings)),
            "on_ray": self.executor.on_ray,
        }
