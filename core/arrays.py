"""Names for the kinds of NumPy array that are passed around."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Rows = NDArray[np.void]  # of one of the kernel's tables


def joined(parts: Sequence[Rows]) -> Rows:
    """A copy of these rows in one array. `np.concatenate` alone would go field by field, several times slower."""
    return np.concatenate([part.view(np.int64) for part in parts]).view(parts[0].dtype)
