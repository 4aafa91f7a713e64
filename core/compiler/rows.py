"""Declaring the kernel's state: rows of 8-byte cells, and the role of each field.

A `Row` subclass is a C-like struct. A field without a marker describes the plant, and the kernel never writes to it.
Every other field has one of the markers below, which says how it gets its value at the start of a replication.

A kernel that is fitted to a plant takes the describing fields for granted. Declare those that users change from one
study to the next as `Amount` or `Data`, so that such a change needs no new kernel.

From Python, `Station(machines=2, ...)` holds the describing fields of one row, to be written into a `Block`.
"""

import dataclasses
from enum import Enum, auto
from functools import cache
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

CELL = 8  # bytes
UNLIMITED = 1 << 62  # as an `Amount`
EXTENT = np.dtype([("address", np.int64), ("size", np.int64), ("start", np.int64)])  # of a table
ROW_CLASSES: dict[str, type["Row"]] = {}
_SCALARS = {int: np.int64, bool: np.int64, float: np.float64}
R = TypeVar("R", bound="Row")


class Role(Enum):
    DESCRIBES = auto()
    STARTS = auto()
    STARTS_AS = auto()
    DERIVED = auto()
    SCRATCH = auto()
    KEPT = auto()


class Detail(Enum):
    """How much of a describing field belongs to the plant's shape."""

    VALUE = auto()
    PRESENCE = auto()  # whether there is none, some, or no limit
    NOTHING = auto()


Amount = Annotated[int, Detail.PRESENCE]
Data = Annotated[int, Detail.NOTHING]


def _marker(role: Role, initial: object = None) -> Any:
    return dataclasses.field(init=False, metadata={"role": role, "initial": initial})


def starts(value: float) -> Any:
    """It changes, and every replication begins with this value."""
    return _marker(Role.STARTS, value)


def starts_as(field: str) -> Any:
    """It changes, and every replication begins with the value of that describing field of the same row."""
    return _marker(Role.STARTS_AS, field)


def starts_empty() -> Any:
    """A row within the row, whose own fields say how it begins."""
    return _marker(Role.STARTS)


def derived() -> Any:
    """The kernel works it out from the description before a replication. It does not change during one."""
    return _marker(Role.DERIVED)


def scratch() -> Any:
    """It changes, and needs no value to begin with, since it is written before it is read."""
    return _marker(Role.SCRATCH)


def kept() -> Any:
    """It changes, and its value outlasts the run: for the next one, or because Python reads or sets it."""
    return _marker(Role.KEPT)


class Field(NamedTuple):
    name: str
    kind: Any  # int, bool, float, a row's class, or a table of rows
    cell: int  # from the row's start
    role: Role
    initial: Any
    detail: Detail

    @property
    def is_table(self) -> bool:
        return get_origin(self.kind) is Table

    @property
    def row(self) -> type["Row"] | None:
        """The class of the row that it holds, or of its table's rows."""
        if self.is_table:
            return get_args(self.kind)[0]  # type: ignore[no-any-return]
        return None if self.kind in _SCALARS else self.kind

    @property
    def restarts(self) -> bool:
        """Whether any of it gets a value at the start of a replication."""
        if self.row:
            return any(field.restarts for field in self.row.fields.values())
        return self.role in (Role.STARTS, Role.STARTS_AS)


def _format(kind: Any) -> np.dtype[Any]:
    if get_origin(kind) is Table:
        return EXTENT
    return np.dtype(_SCALARS.get(kind) or kind.dtype)


@dataclass_transform(kw_only_default=True)
class Row:
    """Large rows are padded to a power of two, so that a shift finds one. Those that NumPy copies are `packed`."""

    dtype: ClassVar[np.dtype[np.void]]
    fields: ClassVar[dict[str, Field]]

    def __init_subclass__(cls, packed: bool = False) -> None:
        kinds = get_type_hints(cls)
        annotated = get_type_hints(cls, include_extras=True)
        cls.fields = {}
        size = 0
        for declared in dataclasses.fields(dataclasses.dataclass(cls, kw_only=True, repr=False, eq=False)):  # type: ignore[arg-type]
            kind = kinds[declared.name]
            role = declared.metadata.get("role", Role.DESCRIBES)
            initial = declared.metadata.get("initial")
            (detail,) = getattr(annotated[declared.name], "__metadata__", [Detail.VALUE])
            cls.fields[declared.name] = Field(declared.name, kind, size // CELL, role, initial, detail)
            size += _format(kind).itemsize
        if size > 4 * CELL and not packed:
            size = 1 << (size - 1).bit_length()
        formats = [_format(field.kind) for field in cls.fields.values()]
        cls.dtype = np.dtype({"names": list(cls.fields), "formats": formats, "itemsize": size})
        ROW_CLASSES[cls.__name__] = cls

    @classmethod
    @cache
    def tables(cls) -> dict[str, type["Row"]]:
        return {name: field.row for name, field in cls.fields.items() if field.is_table and field.row}

    @classmethod
    def description(cls) -> list[Field]:
        return [field for field in cls.fields.values() if field.role is Role.DESCRIBES and not field.is_table]


class Table(Generic[R]):
    """Rows of one kind. Indexing is checked, negative numbers included, under NUMBA_BOUNDSCHECK=1 and uncompiled."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> R: ...
        def __len__(self) -> int: ...


# Tables whose size is an `Amount`, or `Data`. Declare them last, so that the others are always in the same place.
AmountTable = Annotated[Table[R], Detail.PRESENCE]
DataTable = Annotated[Table[R], Detail.NOTHING]
