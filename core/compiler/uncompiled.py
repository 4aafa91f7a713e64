"""Rows and tables for a kernel that runs as plain Python, under NUMBA_DISABLE_JIT=1.

ctypes places the fields by itself, so equal results also check how `lowering` compiles them.
"""

import ctypes
from functools import cache
from typing import Any

from floorsweep.core.compiler.rows import ROW_CLASSES, Field, Role, Row


class _Table(ctypes.Structure):
    _fields_ = [("address", ctypes.c_int64), ("size", ctypes.c_int64), ("start", ctypes.c_int64)]
    row: type[ctypes.Structure]

    def __len__(self) -> int:
        return int(self.size)

    def __getitem__(self, index: int) -> ctypes.Structure:
        if not 0 <= index < self.size:
            raise IndexError(f"no {self.row.__name__} {index} among {self.size}")
        return self.row.from_address(int(self.address + index * ctypes.sizeof(self.row)))


class _Proxy(ctypes.Structure):
    declaration: type[Row]

    def __repr__(self) -> str:
        names = [name for name, field in self.declaration.fields.items() if not field.is_table]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


def _c_type(field: Field) -> Any:
    if field.row is None:
        return ctypes.c_double if field.kind is float else ctypes.c_int64
    if field.is_table:
        return type(f"{field.row.__name__}Table", (_Table,), {"row": proxy_class(field.row.__name__)})
    return proxy_class(field.row.__name__)


@cache
def proxy_class(name: str) -> Any:
    row = ROW_CLASSES[name]
    fields = [(field.name, _c_type(field)) for field in row.fields.values()]
    padding = row.dtype.itemsize - sum(ctypes.sizeof(kind) for _, kind in fields)
    fields.append(("padding", ctypes.c_byte * padding))
    return type(name, (_Proxy,), {"_fields_": fields, "declaration": row})


def restart_proxy(row: Any) -> None:
    for field in row.declaration.fields.values():
        if not field.restarts:
            continue
        if field.is_table:
            for member in getattr(row, field.name):
                restart_proxy(member)
        elif field.row:
            restart_proxy(getattr(row, field.name))
        elif field.role is Role.STARTS_AS:
            setattr(row, field.name, getattr(row, field.initial))
        else:
            setattr(row, field.name, field.initial)
