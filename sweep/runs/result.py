"""A finished study, as Python sees it."""

from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from floorsweep.core.errors import InputError
from floorsweep.sweep.reporting import wording
from floorsweep.sweep.storage.folder import Folder

if TYPE_CHECKING:
    import pandas as pd


def frame(figures: Mapping[str, Mapping[str, Any]], units: Mapping[str, str]) -> "pd.DataFrame":
    import pandas as pd

    rows = {name: (figure["mean"], figure["half_width"]) for name, figure in figures.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "half_width"], dtype=float)
    return table.assign(unit=[units.get(name, "") for name in rows]).rename_axis("metric")


class Result:
    """Everything here is read from the result folder, so `floorsweep.load(folder)` gives the same later."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        if Folder(self.folder).manifest()["command"] == "twin":
            raise InputError(f"{self.folder} is a twin's folder, which holds no result. See its forecasts.jsonl.")
        if (summary := Folder(self.folder).read("result.json")) is None:
            raise InputError(f"the study in {self.folder} has not ended. Run its command again to finish it.")
        self.summary: dict[str, Any] = summary

    @property
    def warnings(self) -> list[str]:
        return list(self.summary["warnings"])

    @property
    def best(self) -> dict[str, Any] | None:
        """The best design's variables by path; None if there is no goal, or no feasible design."""
        return dict(self.summary["best"]["params"]) if self.summary.get("best") else None

    @property
    def metrics(self) -> "pd.DataFrame":
        """`mean`, `half_width` and `unit` by metric: of the design simulated, or of the best on fresh replications."""
        design = self.summary if self.summary["command"] == "simulate" else self.summary.get("best")
        return frame((design or {}).get("metrics", {}), self.summary["units"])

    @property
    def gain(self) -> "pd.DataFrame":
        """The same for the best design less the base, from paired differences."""
        return frame((self.summary.get("best") or {}).get("gain", {}), self.summary["units"])

    @cached_property
    def designs(self) -> "pd.DataFrame":
        import pandas as pd
        import pyarrow.parquet

        # CSV has no types, and a name such as `1.10` must not become a number. The replications' columns have them.
        stored = islice(self.folder.glob("replications/*.parquet"), 1)
        texts = {
            field.name: str for path in stored for field in pyarrow.parquet.read_schema(path) if field.type == "string"
        }
        return pd.read_csv(self.folder / "designs.csv", dtype=texts, keep_default_na=False, na_values=[""])

    @cached_property
    def replications(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.read_parquet(self.folder / "replications").drop_duplicates(["design", "replication"])
        return table.sort_values(["design", "replication"], ignore_index=True)

    def __repr__(self) -> str:
        return (
            f"<Result of {self.summary['command']} '{self.summary['name']}': "
            f"{wording.scope_text(self.summary)}; in {self.folder}>"
        )


class Forecast:
    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary = summary

    @property
    def metrics(self) -> "pd.DataFrame":
        """As a result's, with the ends `low` and `high` of each 90% prediction interval."""
        figures = self.summary["metrics"]
        low, high = zip(*(figure["interval"] or (None, None) for figure in figures.values()), strict=True)
        return frame(figures, self.summary["units"]).assign(low=list(low), high=list(high))

    @property
    def at_risk(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            self.summary["at_risk"], columns=["order", "product", "due", "late", "delivery", "interval"]
        )
