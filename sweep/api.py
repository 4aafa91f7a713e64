"""floorsweep from Python. A study is a file's path, the name of a ready study, or a dict with the same keys."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from floorsweep.core.errors import InputError
from floorsweep.sweep import checking, commands, comparison, replay, tracking
from floorsweep.sweep.campaign import Options
from floorsweep.sweep.folder import Folder
from floorsweep.sweep.results import Result, frame
from floorsweep.sweep.study import Source, Study

if TYPE_CHECKING:
    import pandas as pd

    from floorsweep.agents.model import FloorModel

Settings = Mapping[str, Any] | None
Place = str | PathLike[str]


class RunOptions(TypedDict, total=False):
    out: Place | None  # default: a folder under floorsweep-results/
    workers: int | None  # 1 runs in this process. Default: Ray, if the work repays starting it
    cluster: str | None
    tracking: str | None  # an MLflow URI, or "off"
    progress: bool


def simulate(study: Source, set: Settings = None, **options: Unpack[RunOptions]) -> Result:
    """Run the design as written. `set` changes values by their dotted paths."""
    return commands.run("simulate", Study(study, set), Options(**options))


def sweep(study: Source, set: Settings = None, **options: Unpack[RunOptions]) -> Result:
    """Run every design of `vary`, or a space-filling sample."""
    return commands.run("sweep", Study(study, set), Options(**options))


def optimize(study: Source, set: Settings = None, **options: Unpack[RunOptions]) -> Result:
    """Search for the best design within the budget."""
    return commands.run("optimize", Study(study, set), Options(**options))


def load(folder: Place) -> Result:
    return Result(folder)


def check(study: Source, set: Settings = None) -> dict[str, Any]:
    """Validate, and work out loads and capacity without simulating."""
    return checking.check(Study(study, set))


def compare(
    first: Source,
    second: Source | None = None,
    *,
    against: Settings = None,
    designs: Sequence[int | str] = (),
    set: Settings = None,
    **options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """By metric: the means `a` and `b`, and the `mean` and `half_width` of b - a from paired replications."""
    summary = comparison.compare(first, second, designs, against or {}, set or {}, Options(**options))
    table = frame(summary["difference"], summary["units"])
    return table.assign(**{side: [summary[side]["metrics"][name]["mean"] for name in table.index] for side in "ab"})


def trace(
    source: Source,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    start: float | str | None = None,
    end: float | str | None = None,
    set: Settings = None,
    out: Place | None = None,
) -> replay.Trace:
    """Run one replication again, and write its timeline and event log. `source` may be a result folder."""
    return replay.Trace(replay.Scene.of(source, design, replication, set, out), start, end)


def explain(
    source: Source,
    order: str | int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
    out: Place | None = None,
) -> replay.OrderStory:
    """Split an order's delivery time into its causes. By default, the latest order's."""
    return replay.explain_order(replay.Scene.of(source, design, replication, set, out), order)


def explain_decision(
    source: Source,
    time: float | str,
    nth: int = 1,
    choose: int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
) -> replay.DecisionStory:
    """A decision's options and scores and, with `choose`, the replication's figures had it gone another way."""
    return replay.explain_decision(replay.Scene.of(source, design, replication, set, None), time, nth, choose)


def start(study: Source, replication: int = 0, set: Settings = None) -> "FloorModel":
    """One replication as a Mesa model, to be run a stretch at a time with `run_to`."""
    from floorsweep.agents.model import FloorModel

    laid = replay.Scene.of(study, None, replication, set, None).laid
    model: FloorModel = getattr(laid.cast, "model", FloorModel)(laid.simulation, laid.cast, replication)
    model.close()
    return model


def sync(folder: Place, tracking_uri: str | None = None) -> str:
    """Fill MLflow from a result folder, and return the link to it."""
    uri = tracking.store(tracking_uri)
    if uri == "off":
        raise InputError("there is nothing to fill with --tracking off. Name a store.")
    Result(folder)
    try:
        return tracking.link(uri, tracking.sync(Folder(Path(folder)), uri)["experiment"])
    except Exception as error:  # MLflow raises many kinds
        raise ConnectionError(tracking.failure_text(uri, error)) from error
