"""floorsweep from Python. A study is a file's path, the name of a ready study, or a dict with the same keys."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack
from uuid import uuid4

from floorsweep.core.errors import InputError
from floorsweep.sweep import checking, commands, comparison, tracking
from floorsweep.sweep import explain as explaining
from floorsweep.sweep.campaign import Options
from floorsweep.sweep.folder import Folder
from floorsweep.sweep.results import Forecast, Result, frame
from floorsweep.sweep.scene import Scene
from floorsweep.sweep.study import Source, Study
from floorsweep.sweep.trace import Trace
from floorsweep.sweep.tracking import store
from floorsweep.sweep.versions import FORMAT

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
) -> Trace:
    """Run one replication again, and write its timeline and event log. `source` may be a result folder."""
    return Trace(Scene.of(source, design, replication, set, out), start, end)


def explain(
    source: Source,
    order: str | int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
    out: Place | None = None,
) -> explaining.OrderStory:
    """Split an order's delivery time into its causes. By default, the latest order's."""
    return explaining.explain_order(Scene.of(source, design, replication, set, out), order)


def explain_decision(
    source: Source,
    time: float | str,
    nth: int = 1,
    choose: int | None = None,
    design: int | str | None = None,
    replication: int | None = None,
    *,
    set: Settings = None,
) -> explaining.DecisionStory:
    """A decision's options and scores and, with `choose`, the replication's figures had it gone another way."""
    return explaining.explain_decision(Scene.of(source, design, replication, set, None), time, nth, choose)


def start(study: Source, replication: int = 0, set: Settings = None) -> "FloorModel":
    """One replication as a Mesa model, to be run a stretch at a time with `run_to`."""
    from floorsweep.agents.model import FloorModel

    laid = Scene.of(study, None, replication, set, None).laid
    model: FloorModel = getattr(laid.cast, "model", FloorModel)(laid.simulation, laid.cast, replication)
    model.close()
    return model


def forecast(
    study: Source,
    events: Place,
    horizon: float | str = "2 h",
    calibrate: bool = False,
    set: Settings = None,
    *,
    out: Place | None = None,
    tracking: str | None = None,
) -> Forecast:
    """From the floor's state at the log's last event. It is saved and tracked only where asked."""
    from floorsweep.sweep.twin import outlook

    summary = outlook.forecast(Study(study, set), events, horizon, calibrate)
    if out is not None:
        Folder(Path(out)).write("forecast.json", {"format": FORMAT, **summary})
    if tracking and (uri := store(tracking)) != "off":
        from floorsweep.sweep.twin.service import Tracker

        with closing(Tracker(uri, summary["name"], uuid4().hex, summary["warnings"].append)) as tracker:
            tracker.send({"id": 0, **summary})
    return Forecast(summary)


def calibrate(study: Source, events: Place, out: Place, set: Settings = None) -> "pd.DataFrame":
    """Write the study with its times fitted to the log, and return the estimates."""
    import pandas as pd

    from floorsweep.sweep.twin.outlook import write_calibrated

    return pd.DataFrame(write_calibrated(Study(study, set), events, Path(out))["calibration"])


def sync(folder: Place, tracking_uri: str | None = None) -> str:
    """Fill MLflow from a result folder, and return the link to it."""
    uri = store(tracking_uri)
    if uri == "off":
        raise InputError("there is nothing to fill with --tracking off. Name a store.")
    Result(folder)
    try:
        return tracking.link(uri, tracking.sync(Folder(Path(folder)), uri)["experiment"])
    except Exception as error:  # MLflow raises many kinds
        raise ConnectionError(tracking.failure_text(uri, error)) from error
