"""The designs of a sweep: a grid or a space-filling sample."""

from functools import cached_property
from typing import Any

import numpy as np

from floorsweep.core.errors import InputError
from floorsweep.sweep.study.space import Design, Designs
from floorsweep.sweep.study.study import Study

MOST_DESIGNS = 10_000_000
DEFAULT_SAMPLES = 256


class Listing:
    """The designs of a sweep, numbered from 1."""

    def __init__(self, study: Study) -> None:
        self.space, spec = study.space, study.plan.sweep
        if not self.space.variables:
            raise InputError("there is nothing to sweep. Add `vary`, as in {stations.weld.buffer: {min: 0, max: 20}}.")
        self.method = spec.method or ("sobol" if spec.samples or self.space.is_continuous else "grid")
        self._wanted = self.space.size if self.method == "grid" else spec.samples or DEFAULT_SAMPLES
        self._seed = study.run.seed
        if self._wanted > MOST_DESIGNS:
            size = f"{self._wanted:,}" if self._wanted < 10**15 else f"about 10^{len(str(self._wanted)) - 1}"
            raise InputError(
                f"{size} designs are past the limit of {MOST_DESIGNS:,}. Take a sample (--samples 1000), "
                "give ranges a `step`, or use `optimize`.",
                "vary",
            )

    @cached_property
    def _sample(self) -> Designs:
        return self.space.sample(self.method, self._wanted, self._seed)

    def __len__(self) -> int:
        return self._wanted if self.method == "grid" else len(self._sample)

    def pick(self, places: Any) -> Designs:
        return self.space.numbered(np.asarray(places)) if self.method == "grid" else self._sample[places]

    def slice(self, start: int, stop: int) -> Designs:
        return self.pick(np.arange(start, stop))

    def number(self, design: Design) -> int:
        """0 for a design that is not among them."""
        if self.method == "grid":
            return 1 + self.space.rank(design)
        return next(iter(1 + np.flatnonzero((self._sample == design).all(axis=1))), np.int64(0)).item()
