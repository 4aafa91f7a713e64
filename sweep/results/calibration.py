"""What an event log shows of a study's times."""

from typing import TYPE_CHECKING

from floorsweep.sweep.results.serialization import Serializable

if TYPE_CHECKING:
    import pandas as pd


class Drift(Serializable):
    """The last change in a time's mean. The observations before it are not used."""

    since: float
    """The minute of the change, on the log's clock."""
    mean_before: float


class FittedTime(Serializable):
    """One time of the study, as the log shows it, in minutes."""

    path: str
    """Its dotted path in the study file."""
    stated: float | None
    """Its mean in the study file, if that has one."""
    mean: float
    sd: float
    half_width: float
    """Of the mean's 95% confidence interval."""
    observations: int
    used: bool
    """Whether the estimate replaces the study's value."""
    differs: bool
    """Whether it clearly differs from the study's value."""
    drift: Drift | None


class Calibration(Serializable):
    """What `calibrate` has found and written."""

    out: str
    """The path of the fitted study."""
    calibration: list[FittedTime]
    warnings: list[str]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each time, and a column for each attribute of `FittedTime`."""
        import pandas as pd

        return pd.DataFrame([time.to_dict() for time in self.calibration])
