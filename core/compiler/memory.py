"""Rows and tables in one block of memory, and how Numba compiles access to them.

A `Row` subclass is a C-like struct of 8-byte cells. The root row also has `Table` fields, whose rows follow it in
the same block. Compiled code holds a row as one pointer, so calls cost nothing and no references are counted.
Python reads the same memory through NumPy. Rows refer to each other by index, so copying a block copies the state.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from floorsweep.core.arrays import Ints, Rows

CELL = 8
R = TypeVar("R", bound="Row")

_SCALARS = {int: (np.int64, types.int64), bool: (np.int64, types.boolean), float: (np.float64, types.float64)}
_EXTENT = np.dtype([("address", np.int64), ("size", np.int64), ("start", np.int64)])
_WORD = ir.IntType(64)
_CLASSES: dict[str, type[Row]] = {}


class Row:
    """Subclasses declare fields by annotation: `int`, `bool`, `float`, another row, or a `Table` of rows.

    Large rows are padded to a power of two, so that a shift finds one. `packed` is for those that NumPy copies in bulk.
    """

    dtype: ClassVar[np.dtype[np.void]]
    kinds: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, packed: bool = False) -> None:
        cls.kinds = {name: kind for name, kind in get_type_hints(cls).items() if get_origin(kind) is not ClassVar}
        formats = [np.dtype(_dtype(kind)) for kind in cls.kinds.values()]
        size = sum(field.itemsize for field in formats)
        padded = size if packed or size <= 4 * CELL else 1 << (size - 1).bit_length()
        cls.dtype = np.dtype({"names": list(cls.kinds), "formats": formats, "itemsize": padded})
        _CLASSES[cls.__name__] = cls


class Table(Generic[R]):
    """Rows of one kind. Indexing is checked, negative numbers included, only under NUMBA_BOUNDSCHECK=1."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> R: ...
        def __len__(self) -> int: ...


def _dtype(kind: Any) -> Any:
    if get_origin(kind) is Table:
        return _EXTENT
    return _SCALARS[kind][0] if kind in _SCALARS else kind.dtype


def table_kinds(root: type[Row]) -> dict[str, type[Row]]:
    return {name: get_args(kind)[0] for name, kind in root.kinds.items() if get_origin(kind) is Table}


def cell_of(row: type[Row], field: str) -> int:
    assert row.dtype.fields
    return int(row.dtype.fields[field][1]) // CELL


@cache
def _address_cells(name: str) -> Ints:
    return np.array([cell_of(_CLASSES[name], table) for table in table_kinds(_CLASSES[name])])


class Block:
    """A root row and its tables. `block.root["now"]` and `block["machines"]["state"]` are writable views."""

    def __init__(self, kind: type[Row], memory: Ints) -> None:
        self.kind, self.memory = kind, memory
        self.address: int = memory.ctypes.data
        self.root: Any = np.frombuffer(memory, kind.dtype, count=1)[0]
        self.cells = memory.data  # the quickest way for Python to read one; see `cell_of`
        self._tables: dict[str, Rows] = {}
        cells = _address_cells(kind.__name__)
        memory[cells] = memory[cells + 2] + self.address

    @classmethod
    def zeros(cls, kind: type[Row], sizes: Mapping[str, int]) -> Block:
        root: Any = np.zeros(1, kind.dtype)
        end = kind.dtype.itemsize
        for name, row in table_kinds(kind).items():
            root[name] = (0, sizes[name], end)
            end += row.dtype.itemsize * sizes[name]
        memory = np.zeros(end // CELL, np.int64)
        memory[: kind.dtype.itemsize // CELL] = root.view(np.int64)
        return cls(kind, memory)

    def __getitem__(self, name: str) -> Rows:
        if name not in self._tables:
            _, size, start = self.root[name].item()
            row = get_args(self.kind.kinds[name])[0]
            self._tables[name] = np.frombuffer(self.memory, row.dtype, count=size, offset=start)
        return self._tables[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.kind, self.memory)

    def copy(self) -> Block:
        return Block(self.kind, self.memory.copy())

    def resized(self, sizes: Mapping[str, int]) -> Block:
        """A copy in which the named tables have grown to these sizes."""
        tables = table_kinds(self.kind)
        grown = Block.zeros(self.kind, {name: sizes.get(name, len(self[name])) for name in tables})
        for name in self.kind.kinds:
            if name in tables:
                grown[name].view(np.int64)[: self[name].nbytes // CELL] = self[name].view(np.int64)
            else:
                grown.root[name] = self.root[name]
        return grown


def _unpickle(kind: type[Row], memory: Ints) -> Block:
    return Block(kind, memory.copy())  # Ray delivers arrays read-only


# What follows teaches Numba the two types above.


class _RowType(types.Type):  # type: ignore[misc]
    def __init__(self, row: str) -> None:
        self.row = row
        super().__init__(row)


class _TableType(types.Type):  # type: ignore[misc]
    def __init__(self, row: str) -> None:
        self.row = row
        super().__init__(f"{row}Table")


@register_model(_RowType)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@register_model(_TableType)
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("first", _RowType(kind.row)), ("size", types.int64)])


def _numba_type(kind: Any) -> Any:
    if get_origin(kind) is Table:
        return _TableType(get_args(kind)[0].__name__)
    return _SCALARS[kind][1] if kind in _SCALARS else _RowType(kind.__name__)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _RowType

    def generic_resolve(self, row: _RowType, name: str) -> Any:
        kinds = _CLASSES[row.row].kinds
        return _numba_type(kinds[name]) if name in kinds else None


class _Field(NamedTuple):
    kind: Any
    pointer: Any
    alias: Any


def _field(builder: Any, row: _RowType, pointer: Any, name: str) -> _Field:
    """Locate a field. Each gets its own alias class, so LLVM knows that a store to one leaves the others alone."""
    cls = _CLASSES[row.row]
    pointer = builder.gep(pointer, [_WORD(cell_of(cls, name))], inbounds=True)
    if cls.kinds[name] is float:
        pointer = builder.bitcast(pointer, ir.DoubleType().as_pointer())
    node = builder.module.add_metadata
    scalar = node([f"{row.row}.{name}", node(["rows"]), _WORD(0)])
    return _Field(cls.kinds[name], pointer, node([scalar, scalar, _WORD(0)]))


@lower_getattr_generic(_RowType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, row: _RowType, pointer: Any, name: str) -> Any:
    field = _field(builder, row, pointer, name)

    def load(place: Any) -> Any:
        value = builder.load(place)
        value.set_metadata("tbaa", field.alias)
        return value

    if get_origin(field.kind) is Table:
        table = cgutils.create_struct_proxy(_numba_type(field.kind))(context, builder)
        first, size = load(field.pointer), load(builder.gep(field.pointer, [_WORD(1)]))
        for value in (first, size):
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        table.first, table.size = builder.inttoptr(first, _WORD.as_pointer()), size
        return table._getvalue()
    if field.kind is bool:
        return builder.icmp_signed("!=", load(field.pointer), _WORD(0))
    return load(field.pointer) if field.kind in _SCALARS else field.pointer


@lower_setattr_generic(_RowType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    field = _field(builder, signature.args[0], args[0], name)
    value = context.cast(builder, args[1], signature.args[1], types.float64 if field.kind is float else types.int64)
    builder.store(value, field.pointer).set_metadata("tbaa", field.alias)


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _row_type(_: Any) -> Any:
    return lambda table, index: _RowType(table.row) if isinstance(table, _TableType) else None


@lower_builtin(operator.getitem, _TableType, types.Integer)  # type: ignore[untyped-decorator]
def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row = signature.args[0].row
    first, size = builder.extract_value(args[0], 0), builder.extract_value(args[0], 1)
    if config.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", args[1], size), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, (f"no such {row}",))
    pointer = builder.gep(first, [builder.mul(args[1], _WORD(_CLASSES[row].dtype.itemsize // CELL))], inbounds=True)
    # An empty instruction that LLVM cannot see through, so that it keeps a row in one register and not in two.
    opaque = ir.InlineAsm(ir.FunctionType(pointer.type, [pointer.type]), "", "=r,0")
    return builder.call(opaque, [pointer], attrs=("readnone", "nounwind"))


@type_callable(len)  # type: ignore[untyped-decorator]
def _size_type(_: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, _TableType) else None


@lower_builtin(len, _TableType)  # type: ignore[untyped-decorator]
def _size(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


def opener(kind: type[R]) -> Callable[[int], R]:
    """A function for compiled code that turns a `Block.address` into its root row."""

    def typed(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], _WORD.as_pointer())

        return _RowType(kind.__name__)(types.int64), emit

    return intrinsic(typed)  # type: ignore[no-any-return]
