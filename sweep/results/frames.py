"""Estimates as a pandas table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from floorsweep.sweep.results.estimates import Estimate

if TYPE_CHECKING:
    import pandas as pd


def estimates_frame(estimates: Mapping[str, Estimate], units: Mapping[str, str]) -> "pd.DataFrame":
    """The columns `mean`, `half_width` and `unit`, by metric."""
    import pandas as pd

    rows = {name: (estimate.mean, estimate.half_width) for name, estimate in estimates.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "half_width"], dtype=float)
    return table.assign(unit=[units.get(name, "") for name in rows]).rename_axis("metric")
