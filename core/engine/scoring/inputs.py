"""What a compiled function has in place of a task and of `self`: a pointer to the results of its instructions.

Numba asks for the type of each attribute that the function reads. That is how the kernel learns what to measure.
"""

import itertools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from floorsweep.core.compiler.lowering import WORD
from floorsweep.core.compiler.rows import CELL
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.tasks import FEATURE_COLUMNS, KINDS
from floorsweep.core.errors import unknown
from floorsweep.core.kernel.codes import NONE, Fact
from floorsweep.core.kernel.state import Instruction

_FACTS = tuple(fact.name.lower() for fact in Fact)
_STRIDE = Instruction.dtype.itemsize // CELL
_serial_numbers = itertools.count()


class Input(NamedTuple):
    name: str
    is_own: bool  # an attribute of the agent, and not of the task

    @property
    def is_fact(self) -> bool:
        return not self.is_own and self.name in _FACTS


class Inputs:
    """Those of one function, in the order of their instructions. These follow the rows of its `parameters`."""

    def __init__(self, names: Names, parameters: int, attributes: Collection[str]) -> None:
        self.read: list[Input] = []
        self.refusal: str | None = None  # why an attribute could not be given
        self.task = _Owner(self, is_agent=False)
        self.agent = _Owner(self, is_agent=True)
        self._parameters = parameters
        self._attributes = attributes
        # Each list begins with the text for NONE.
        self.texts: dict[str, Sequence[str]] = {
            "station": ["", *names.stations],
            "product": ["", *names.products],
            "kind": [KINDS[code] for code in sorted(KINDS)],
        }

    @property
    def attributes(self) -> list[str]:
        """The agent's, of those that are read."""
        return [wanted.name for wanted in self.read if wanted.is_own]

    def read_all(self) -> None:
        """For a function that is not compiled, and so may read anything."""
        self.read = [Input(name, is_own=False) for name in (*FEATURE_COLUMNS, *_FACTS)]
        self.read += [Input(name, is_own=True) for name in self._attributes]

    def row_of(self, wanted: Input) -> int:
        if wanted not in self.read:
            self.read.append(wanted)
        return self._parameters + self.read.index(wanted)

    def type_of(self, wanted: Input) -> Any:
        """None if there is no such input."""
        if wanted.is_own and wanted.name not in self._attributes:
            self.refusal = f"`self.{wanted.name}` is not a number that the class itself has as an attribute"
            return None
        if wanted.is_own or wanted.name in (*FEATURE_COLUMNS, "due"):
            return types.float64
        if wanted.name in _FACTS:
            return types.unicode_type if wanted.name in self.texts else types.int64
        self.refusal = unknown("attribute of a task", wanted.name, [*FEATURE_COLUMNS, *_FACTS])
        return None


class _Owner(types.Type):  # type: ignore[misc]
    def __init__(self, inputs: Inputs, is_agent: bool) -> None:
        self.inputs = inputs
        self._is_agent = is_agent
        super().__init__(f"{'agent' if is_agent else 'task'}#{next(_serial_numbers)}")

    def input(self, name: str) -> Input:
        return Input(name, is_own=self._is_agent and name != "now")


@register_model(_Owner)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _Owner

    def generic_resolve(self, owner: _Owner, name: str) -> Any:
        return owner.inputs.type_of(owner.input(name))


def emit_result(context: Any, builder: Any, address: Any, row: int) -> Any:
    """The result of the instruction that lies so many rows after this address."""
    first = builder.inttoptr(address, context.get_value_type(types.float64).as_pointer())
    return builder.load(builder.gep(first, [WORD(row * _STRIDE)]))


@lower_getattr_generic(_Owner)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, owner: _Owner, address: Any, name: str) -> Any:
    wanted = owner.input(name)
    value = emit_result(context, builder, address, owner.inputs.row_of(wanted))
    kind = owner.inputs.type_of(wanted)
    if kind != types.unicode_type:
        return context.cast(builder, value, types.float64, kind)
    text = cgutils.alloca_once(builder, context.get_value_type(kind))
    found = builder.append_basic_block()
    choice = builder.switch(builder.fptosi(value, WORD), found)
    for code, option in enumerate(owner.inputs.texts[name], NONE):
        case = builder.append_basic_block()
        choice.add_case(WORD(code), case)
        builder.position_at_end(case)
        builder.store(context.get_constant_generic(builder, kind, option), text)
        builder.branch(found)
    builder.position_at_end(found)
    return builder.load(text)
