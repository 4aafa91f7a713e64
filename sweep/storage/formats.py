"""What floorsweep.json and result.json must hold for their readers, in the folders of any version.

Keys that are not declared here pass unchecked.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError

from floorsweep.core.errors import dotted

_Count = Annotated[int, Field(ge=0, le=2**60)]
_Minutes = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Versions(_Stored):
    floorsweep: str


class _Manifest(_Stored):
    format: int
    id: str
    command: Literal["simulate", "sweep", "optimize", "twin"]
    fingerprint: str
    engine: int
    versions: _Versions
    settings: dict[str, Any] = {}
    terms: Annotated[tuple[_Minutes, list[str]], Field(strict=False)] = (0, [])


class _Figure(_Stored):
    mean: float | None
    half_width: float | None


class _Design(_Stored):
    design: _Count
    params: dict[str, Any]
    first_replication: _Count = 0
    metrics: dict[str, _Figure] = {}
    gain: dict[str, _Figure] = {}


class _Summary(_Stored):
    name: str
    replications: int
    run: dict[str, Any]
    units: dict[str, str]
    warnings: list[str]
    best: _Design | None = None
    base: _Design | None = None
    nearest: _Design | None = None


class _Simulated(_Summary):
    command: Literal["simulate"]
    design: _Count
    first_replication: _Count = 0
    metrics: dict[str, _Figure]


class _Swept(_Summary):
    command: Literal["sweep"]
    designs: int
    method: str
    each: int
    selection_replications: int = 0


class _Searched(_Summary):
    command: Literal["optimize"]
    designs: int
    method: str
    space: int


class _Result(RootModel[Annotated[_Simulated | _Swept | _Searched, Field(discriminator="command")]]):
    model_config = ConfigDict(defer_build=True)


_SHAPES: dict[str, type[BaseModel]] = {"floorsweep.json": _Manifest, "result.json": _Result}


def flaw_in(name: str, content: Any) -> str | None:
    """In a few words, why this is not what floorsweep writes under that name."""
    if not isinstance(content, dict):
        return "it holds no JSON object"
    if name not in _SHAPES:
        return None
    try:
        _SHAPES[name].model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"]
        if name == "result.json":
            place = place[1:] or ("command",)  # pydantic puts the command's name first
        return f"'{dotted(place)}' is missing or has a wrong value"
    return None
