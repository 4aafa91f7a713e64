"""Student's interval for a mean."""

import numpy as np

from floorsweep.core.arrays import Floats


def t_value(count: int, error: float = 0.025) -> float:
    """The quantile of Student's t that leaves `error` above it, for a mean of `count` values."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 1 - error))


def interval(values: Floats, axis: int = 0, error: float = 0.05) -> tuple[Floats, Floats]:
    """The mean and the half-width of Student's interval, which is NaN for a single value. Metrics need `intervals`."""
    count = values.shape[axis]
    mean = values.mean(axis=axis)
    if count == 1:
        return mean, np.full_like(mean, np.nan)
    half_width = t_value(count, error / 2) * values.std(axis=axis, ddof=1) / np.sqrt(count)
    return mean, np.where(half_width < 1e-13 * np.abs(mean), 0.0, half_width)
