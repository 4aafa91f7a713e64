"""A finished study, as Python sees it."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, cast

from typing_extensions import TypeVar

from floorsweep.core.errors import InputError
from floorsweep.sweep.reporting.wording import scope_text
from floorsweep.sweep.results import AnySummary, DesignResult, Estimate, SimulateSummary
from floorsweep.sweep.results.frames import estimates_frame
from floorsweep.sweep.storage.folder import Folder

if TYPE_CHECKING:
    import pandas as pd

SummaryType = TypeVar("SummaryType", bound=AnySummary, default=AnySummary, covariant=True)


def _summary_in(folder: Folder) -> AnySummary:
    if folder.read_manifest().command == "twin":
        raise InputError(f"{folder.path} is a twin's folder, which holds no result. See its forecasts.jsonl.")
    summary = folder.read_summary()
    if summary is None:
        raise InputError(f"the study in {folder.path} has not ended. Run its command again to finish it.")
    return summary


class Result(Generic[SummaryType]):
    """The result of `simulate`, `sweep` or `optimize`.

    Everything here is read from the result folder, so `floorsweep.load(folder)` gives the same later.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._details = cast(SummaryType, _summary_in(Folder(self.folder)))

    @property
    def details(self) -> SummaryType:
        """All of result.json, as typed objects whose attributes have the names of its keys."""
        return self._details

    @cached_property
    def summary(self) -> dict[str, Any]:
        """All of result.json, as plain dicts and lists."""
        return self.details.to_dict()

    @property
    def warnings(self) -> list[str]:
        return list(self.details.warnings)

    @property
    def _best_design(self) -> DesignResult | None:
        return self.details.design_with_role("best")

    @property
    def best(self) -> dict[str, Any] | None:
        """The best design's variables by path; None if there is no goal, or no feasible design."""
        return dict(self._best_design.params) if self._best_design else None

    @property
    def metrics(self) -> "pd.DataFrame":
        """`mean`, `half_width` and `unit` by metric: of the design simulated, or of the best on fresh replications."""
        estimates: dict[str, Estimate] = {}
        if isinstance(self.details, SimulateSummary):
            estimates = self.details.metrics
        elif self._best_design:
            estimates = self._best_design.metrics
        return estimates_frame(estimates, self.details.units)

    @property
    def gain(self) -> "pd.DataFrame":
        """The same for the best design less the base, from paired differences."""
        estimates = self._best_design.gain if self._best_design else {}
        return estimates_frame(estimates, self.details.units)

    def _text_columns(self) -> list[str]:
        """CSV has no types, and a name such as `1.10` must not become a number. The replications' columns have them."""
        import pyarrow.parquet

        stored = next(self.folder.glob("replications/*.parquet"), None)
        if stored is None:
            return []
        return [field.name for field in pyarrow.parquet.read_schema(stored) if field.type == "string"]

    @cached_property
    def designs(self) -> "pd.DataFrame":
        """designs.csv: a row for each design."""
        import pandas as pd

        types = dict.fromkeys(self._text_columns(), str)
        return pd.read_csv(self.folder / "designs.csv", dtype=types, keep_default_na=False, na_values=[""])

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each replication of each design."""
        import pandas as pd

        table = pd.read_parquet(self.folder / "replications").drop_duplicates(["design", "replication"])
        return table.sort_values(["design", "replication"], ignore_index=True)

    def __repr__(self) -> str:
        details = self.details
        return f"<Result of {details.command} '{details.name}': {scope_text(details)}; in {self.folder}>"
