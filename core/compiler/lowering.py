"""How Numba compiles access to rows and tables. A row is one pointer, so calls cost nothing and count no references."""

import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable

from floorsweep.core.compiler.rows import CELL, ROW_CLASSES, Field, Role, Row

WORD = ir.IntType(64)
_SCALAR_TYPES = {int: types.int64, bool: types.boolean, float: types.float64}


class RowType(types.Type):  # type: ignore[misc]
    def __init__(self, row: str) -> None:
        self.row = row
        super().__init__(row)


class _TableType(types.Type):  # type: ignore[misc]
    def __init__(self, row: str) -> None:
        self.row = row
        super().__init__(f"{row}Table")


@register_model(RowType)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@register_model(_TableType)
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("first", RowType(kind.row)), ("size", types.int64)])


def _numba_type(field: Field) -> Any:
    if field.row is None:
        return _SCALAR_TYPES[field.kind]
    if field.is_table:
        return _TableType(field.row.__name__)
    return RowType(field.row.__name__)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> Any:
        field = ROW_CLASSES[row.row].fields.get(name)
        return _numba_type(field) if field else None


class _Place:
    """One field of one row. Each field is its own alias class, so LLVM knows that a store to it changes no other."""

    def __init__(self, builder: Any, row: type[Row], pointer: Any, name: str) -> None:
        self.builder = builder
        self.field = row.fields[name]
        self.pointer = builder.gep(pointer, [WORD(self.field.cell)], inbounds=True)
        if self.field.kind is float:
            self.pointer = builder.bitcast(self.pointer, ir.DoubleType().as_pointer())
        node = builder.module.add_metadata
        scalar = node([f"{row.__name__}.{name}", node(["rows"]), WORD(0)])
        self._alias = node([scalar, scalar, WORD(0)])

    def _load(self, pointer: Any) -> Any:
        value = self.builder.load(pointer)
        value.set_metadata("tbaa", self._alias)
        return value

    def load(self) -> Any:
        return self._load(self.pointer)

    def store(self, value: Any) -> None:
        self.builder.store(value, self.pointer).set_metadata("tbaa", self._alias)

    def extent(self) -> tuple[Any, Any]:
        """A table's first row and its size. Neither changes while the kernel runs."""
        address = self.load()
        size = self._load(self.builder.gep(self.pointer, [WORD(1)]))
        for value in (address, size):
            value.set_metadata("invariant.load", self.builder.module.add_metadata([]))
        return self.builder.inttoptr(address, WORD.as_pointer()), size


@lower_getattr_generic(RowType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, row: RowType, pointer: Any, name: str) -> Any:
    place = _Place(builder, ROW_CLASSES[row.row], pointer, name)
    if place.field.is_table:
        table = cgutils.create_struct_proxy(_numba_type(place.field))(context, builder)
        table.first, table.size = place.extent()
        return table._getvalue()
    if place.field.row:
        return place.pointer
    if place.field.kind is bool:
        return builder.icmp_signed("!=", place.load(), WORD(0))
    return place.load()


@lower_setattr_generic(RowType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    row, given = signature.args
    place = _Place(builder, ROW_CLASSES[row.row], args[0], name)
    if place.field.role is Role.DESCRIBES:
        raise TypeError(f"{row.row}.{name} describes the plant. To change it, give it a marker such as `starts`.")
    stored = types.float64 if place.field.kind is float else types.int64
    place.store(context.cast(builder, args[1], given, stored))


def _nth(builder: Any, row: type[Row], first: Any, index: Any) -> Any:
    return builder.gep(first, [builder.mul(index, WORD(row.dtype.itemsize // CELL))], inbounds=True)


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _row_type(_: Any) -> Any:
    return lambda table, index: RowType(table.row) if isinstance(table, _TableType) else None


@lower_builtin(operator.getitem, _TableType, types.Integer)  # type: ignore[untyped-decorator]
def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, index = args
    name = signature.args[0].row
    if config.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", index, builder.extract_value(table, 1)), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, (f"no such {name}",))
    pointer = _nth(builder, ROW_CLASSES[name], builder.extract_value(table, 0), index)
    # An empty instruction that LLVM cannot see through, so that it keeps a row in one register and not in two.
    opaque = ir.InlineAsm(ir.FunctionType(pointer.type, [pointer.type]), "", "=r,0")
    return builder.call(opaque, [pointer], attrs=("readnone", "nounwind"))


@type_callable(len)  # type: ignore[untyped-decorator]
def _size_type(_: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, _TableType) else None


@lower_builtin(len, _TableType)  # type: ignore[untyped-decorator]
def _size(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


def emit_restart(builder: Any, row: type[Row], pointer: Any) -> None:
    """The stores that give a row, and the rows and tables in it, their declared values for a start."""
    for field in row.fields.values():
        if not field.restarts:
            continue
        place = _Place(builder, row, pointer, field.name)
        if field.row and field.is_table:
            first, size = place.extent()
            with cgutils.for_range(builder, size) as loop:
                emit_restart(builder, field.row, _nth(builder, field.row, first, loop.index))
        elif field.row:
            emit_restart(builder, field.row, place.pointer)
        elif field.role is Role.STARTS_AS:
            place.store(_Place(builder, row, pointer, field.initial).load())
        elif field.kind is float:
            place.store(ir.DoubleType()(float(field.initial)))
        else:
            place.store(WORD(int(field.initial)))
