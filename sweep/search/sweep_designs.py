"""The designs of a sweep: a grid or a space-filling sample."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.core.errors import InputError
from floorsweep.sweep.study.space import Design, Designs
from floorsweep.sweep.study.study import Study

MOST_DESIGNS = 10_000_000
DEFAULT_SAMPLES = 256


def _too_many(count: int) -> InputError:
    size = f"{count:,}" if count < 10**15 else f"about 10^{len(str(count)) - 1}"
    return InputError(
        f"{size} designs are past the limit of {MOST_DESIGNS:,}. Take a sample (--samples 1000), "
        "give ranges a `step`, or use `optimize`.",
        "vary",
    )


class SweepDesigns:
    """A design's place counts from 0, and its number from 1."""

    def __init__(self, study: Study) -> None:
        space = study.space
        if not space.variables:
            raise InputError("there is nothing to sweep. Add `vary`, as in {stations.weld.buffer: {min: 0, max: 20}}.")
        spec = study.plan.sweep
        default_method = "sobol" if spec.samples or space.is_continuous else "grid"
        self.method = spec.method or default_method
        self.is_grid = self.method == "grid"
        self._space = space
        self._seed = study.run.seed
        self._wanted = spec.samples or DEFAULT_SAMPLES
        if self.is_grid:
            self._wanted = space.size
        if self._wanted > MOST_DESIGNS:
            raise _too_many(self._wanted)

    @cached_property
    def _sample(self) -> Designs:
        return self._space.sample(self.method, self._wanted, self._seed)

    def __len__(self) -> int:
        return self._wanted if self.is_grid else len(self._sample)

    def matrix(self, places: Ints) -> Designs:
        """A row for each place."""
        return self._space.numbered(places) if self.is_grid else self._sample[places]

    def designs_at(self, places: Sequence[int] | Ints) -> list[Design]:
        if len(places) == 0:
            return []
        return [tuple(row) for row in self.matrix(np.asarray(places)).tolist()]

    def number(self, design: Design) -> int:
        """0 for a design that is not among them."""
        if self.is_grid:
            return 1 + self._space.rank(design)
        places = np.flatnonzero((self._sample == design).all(axis=1))
        return 1 + int(places[0]) if len(places) else 0
