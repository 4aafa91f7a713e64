"""Random times, as written in a study file and as the kernel draws them."""

import math
from functools import cached_property
from statistics import NormalDist, fmean, pstdev
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, model_validator

from floorsweep.core.errors import InputError, unknown
from floorsweep.core.fields import Minutes, Number, Spec, validated, written_as
from floorsweep.core.tables.columns import Column
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.table import Source, Table
from floorsweep.core.times import LONGEST, minutes

PARAMETERS = {
    "constant": ["mean"],
    "exponential": ["mean"],
    **{family: ["mean", "sd"] for family in ("lognormal", "gamma", "weibull", "normal")},
    **{family: ["min", "max"] for family in ("uniform", "integer")},
    "triangular": ["min", "mode", "max"],
    "empirical": ["values"],
}
_WIDEST = 20  # sd over mean


class Distribution(Spec):
    dist: str = Field(json_schema_extra={"enum": list(PARAMETERS)})
    mean: Minutes = 0
    rate: Annotated[Number, Field(ge=60 / LONGEST)] = 1
    """Per hour; for `exponential`, in place of the mean."""
    sd: Minutes = 0
    min: Minutes = 0
    mode: Minutes = 0
    max: Minutes = 0
    values: Annotated[tuple[Minutes, ...], Field(min_length=1)] = (0,)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.dist not in PARAMETERS:
            raise InputError(unknown("distribution", self.dist, PARAMETERS), "dist")
        self._check_keys()
        if self.min > self.max:
            raise InputError(f"min {self.min:g} is above max {self.max:g}. Swap them.", "min")
        if self.dist == "triangular" and not self.min <= self.mode <= self.max:
            raise InputError(f"the mode {self.mode:g} is outside {self.min:g} to {self.max:g}. Move it inside.", "mode")
        if self.dist == "integer" and not (self.min.is_integer() and self.max.is_integer()):
            raise InputError(f"{self.min:g} and {self.max:g} must be whole numbers. Round them, or use `uniform`.")
        if self.sd > _WIDEST * self.mean:
            raise InputError(f"{self.sd:g} is over {_WIDEST} times the mean {self.mean:g}. Check their units.", "sd")
        return self

    def _check_keys(self) -> None:
        given = self.model_fields_set - {"dist"}
        needed = set(PARAMETERS[self.dist])
        takes = " and ".join(PARAMETERS[self.dist])
        if self.dist == "exponential":
            takes = "mean or rate"
            if "rate" in given:
                needed = {"rate"}
        if extra := given - needed:
            key = min(extra)
            raise InputError(f"'{key}' does not belong here: {self.dist} takes {takes}. Remove it.", key)
        if missing := needed - given:
            raise InputError(f"the key '{min(missing)}' is missing: {self.dist} takes {takes}. Add it.")

    @cached_property
    def average(self) -> float:
        """The mean, whichever keys the distribution is written with."""
        match self.dist:
            case "uniform" | "integer":
                return (self.min + self.max) / 2
            case "triangular":
                return (self.min + self.mode + self.max) / 3
            case "empirical":
                return fmean(self.values)
        if "rate" in self.model_fields_set:
            return 60 / self.rate
        return self.mean

    @property
    def is_fixed(self) -> bool:
        """Whether every draw is the same."""
        if self.dist == "exponential":
            return self.average == 0
        return self.sd <= 1e-7 * self.mean and self.min == self.max and len(set(self.values)) == 1

    def coefficients(self, unit: float) -> tuple[float, float, float]:
        """What `kernel.draws` needs, for values counted in `unit`s of a minute."""
        mean = self.average * unit
        sd = self.sd * unit
        match self.dist:
            case "lognormal":
                variance = math.log1p((sd / mean) ** 2)
                return math.log(mean) - variance / 2, math.sqrt(variance), 0
            case "gamma":
                return (mean / sd) ** 2, sd * sd / mean, 0
            case "weibull":
                shape = _weibull_shape(sd / mean)
                return shape, mean / math.gamma(1 + 1 / shape), 0
            case "normal":  # negative draws are redrawn, and all are scaled so that the mean stays as written
                truncated_mean = mean + sd * NormalDist().pdf(mean / sd) / NormalDist().cdf(mean / sd)
                scale = mean / truncated_mean
                return scale * mean, scale * sd, 0
            case "uniform":
                return self.min * unit, self.max * unit, 0
            case "integer":
                return self.min * unit, self.max - self.min + 1, unit
            case "triangular":
                return self.min * unit, self.mode * unit, self.max * unit
        return mean, 0, 0


def _weibull_shape(spread: float) -> float:
    """The shape at which the standard deviation is `spread` times the mean."""
    from scipy.optimize import brentq

    def excess(log_shape: float) -> float:
        inverse = math.exp(-log_shape)
        return math.lgamma(1 + 2 * inverse) - 2 * math.lgamma(1 + inverse) - math.log1p(spread**2)

    lowest = math.log(0.05)
    highest = math.log(1e8)
    if excess(highest) >= 0:
        return math.exp(highest)  # the spread is too small for floats to tell shapes apart
    return math.exp(brentq(excess, lowest, highest, xtol=1e-14))


def standard_deviation(time: Distribution) -> float:
    """Of any family. For `normal` it is the `sd` as written, before negative draws are redrawn."""
    width = time.max - time.min
    match time.dist:
        case "exponential":
            return time.average
        case "uniform":
            return width / math.sqrt(12)
        case "integer":
            return math.sqrt(width * (width + 2) / 12)
        case "triangular":
            return math.sqrt((width**2 - (time.mode - time.min) * (time.max - time.mode)) / 18)
        case "empirical":
            return pstdev(time.values)
    return time.sd


def constant(time: float) -> Distribution:
    return Distribution.model_construct(dist="constant", mean=time)


class MeasuredTimes(Source):
    """An empirical distribution from a table's column."""

    dist: str = Field(json_schema_extra={"const": "empirical"})
    column: str


def _read(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, Distribution):
        return value
    if not isinstance(value, dict):
        return constant(minutes(value))
    if isinstance(value.get("dist"), str):
        value = {**value, "dist": value["dist"].casefold()}
    if value.get("dist") != "empirical" or "file" not in value:
        return value
    assert info.context is not None
    return _measured(validated(MeasuredTimes, value), info.context)


def _measured(source: MeasuredTimes, files: Files) -> Distribution:
    def parse() -> Distribution:
        table = Table(files, source, [Column(source.column, "times", "required")])
        return Distribution.model_construct(dist="empirical", values=tuple(table.times(source.column)))

    return files.once(source.model_dump_json(), parse)


Time = Annotated[Distribution, written_as(float | str | Distribution | MeasuredTimes, _read)]
