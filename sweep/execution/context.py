"""What every run of a study works with: its folder, its workers, and what the pilot runs have settled."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from floorsweep.core.analysis.metrics import Metrics
from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.errors import InputError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.evaluator import metrics_of
from floorsweep.sweep.execution.executor import Executor
from floorsweep.sweep.execution.pilots import PilotRuns
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.storage.folder import Folder, default_folder
from floorsweep.sweep.storage.replications import RunConditions
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.objectives import Objectives
from floorsweep.sweep.study.preflight import check_run
from floorsweep.sweep.study.study import Study


@dataclass(frozen=True)
class Options:
    """Where and how a study runs. None of these changes a result."""

    out: str | PathLike[str] | None = None
    workers: int | None = None
    cluster: str | None = None
    tracking: str | None = None
    progress: bool = True


@dataclass(frozen=True)
class RunContext:
    """Get one from `opened` or `scratch`."""

    study: Study
    command: str
    folder: Folder
    executor: Executor
    display: Display
    conditions: RunConditions
    pilots: int  # the replications that the pilot runs took
    warnings: tuple[str, ...]  # from reading the study's tables, and from the pilot runs
    metrics: Metrics
    objectives: Objectives
    tables: ResultTables
    started: float  # by `time.monotonic`

    @classmethod
    @contextmanager
    def opened(cls, study: Study, command: str, options: Options) -> Iterator["RunContext"]:
        """Claim the folder, compile the kernel, and do the pilot runs unless the folder has their findings."""
        if options.workers is not None and options.workers < 1:
            raise InputError(f"--workers {options.workers} is impossible. Give 1 or more.")
        check_run(study)
        folder = default_folder(study, command) if options.out is None else Folder(Path(options.out))
        with ExitStack() as stack:
            display = stack.enter_context(Display(options.progress))
            executor = Executor(study, options.workers, options.cluster, display)
            executor.varies = command in ("sweep", "optimize")
            stack.enter_context(folder.claimed(study, command))
            stack.callback(executor.close)
            if isinstance(study.base_model, Factory):
                compile_kernel(display.compiling)
            started = time.monotonic()
            if not folder.read_manifest().has_run_pilots:
                PilotRuns(study, command, folder, executor, display).run()
            manifest = folder.read_manifest()
            metrics = metrics_of(study.readings, manifest.conditions)
            context = cls(
                study=study,
                command=command,
                folder=folder,
                executor=executor,
                display=display,
                conditions=manifest.conditions,
                pilots=manifest.pilots,
                warnings=(*study.files.notes, *manifest.warnings),
                metrics=metrics,
                objectives=study.objectives(metrics),
                tables=ResultTables(study.space, metrics),
                started=started,
            )
            display.stage("Simulating")
            yield context

    @classmethod
    @contextmanager
    def scratch(cls, study: Study, options: Options) -> Iterator["RunContext"]:
        """As for `simulate`, but leaving no files."""
        with TemporaryDirectory() as folder, cls.opened(study, "simulate", replace(options, out=folder)) as context:
            yield context

    def with_warmup(self, warmup: float) -> "RunContext":
        """The same with another warm-up, in the unit of `run.length`."""
        return replace(self, conditions=self.conditions._replace(warmup=warmup))

    @property
    def elapsed(self) -> float:
        """Seconds since the pilot runs began."""
        return time.monotonic() - self.started
