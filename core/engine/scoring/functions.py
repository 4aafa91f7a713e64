"""A user's function as machine code that the kernel can call."""

import ctypes
import warnings
from collections.abc import Collection, Sequence
from math import nan
from types import FunctionType, SimpleNamespace
from typing import Any

from numba import config, njit, typeof, types
from numba.extending import intrinsic

from floorsweep.core.compiler.primitives import plain_address
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.scoring.inputs import Inputs, emit_result
from floorsweep.core.engine.scoring.messages import NOT_A_NUMBER, OWN_RANDOMNESS, compiler_problem, refusal, refusal_at
from floorsweep.core.engine.scoring.plain_python import Freezer
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.kernel.reals import bits_of
from floorsweep.core.kernel.state import Instruction


def is_number(value: object) -> bool:
    return isinstance(value, int | float)


class ScoreFunction:
    """The function is called with a task and then these arguments. Those that are numbers can change without compiling.

    A method has the names of its agent's `attributes`, and is called with the agent first.
    Making one raises InputError if it cannot be compiled.
    """

    def __init__(
        self, function: FunctionType, arguments: Sequence[Any], names: Names, attributes: Collection[str] | None
    ) -> None:
        self.function = function
        self._arguments = arguments
        self._is_method = attributes is not None
        self._numbers = sum(map(is_number, arguments))
        self.inputs = Inputs(names, self._numbers, attributes or ())
        if config.DISABLE_JIT:
            self.inputs.read_all()
            self.code = plain_address(self._uncompiled)
        else:
            self._entry = self._compile()
            (code,) = self._entry.overloads.values()
            self.code = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)

    def in_python(self, results: Sequence[float]) -> Any:
        """Call the user's own function, on the results of the rows of its numbers and its inputs."""
        task = SimpleNamespace()
        agent = SimpleNamespace()
        for (name, is_own), value in zip(self.inputs.read, results[self._numbers :], strict=True):
            if is_own or name == "now":
                setattr(agent, name, value)
            if not is_own:
                setattr(task, name, self._shown(name, value))
        numbers = iter(results)
        arguments = [type(argument)(next(numbers)) if is_number(argument) else argument for argument in self._arguments]
        names = self.function.__code__.co_varnames[2 if self._is_method else 1 :]
        owners = [agent, task] if self._is_method else [task]
        return self.function(*owners, **dict(zip(names, arguments, strict=False)))

    def _shown(self, name: str, value: float) -> Any:
        if name in self.inputs.texts:
            return self.inputs.texts[name][int(value) - NONE]
        return int(value) if name in ("order", "priority") else value

    def _uncompiled(self, address: int) -> int:
        rows = range(self._numbers + len(self.inputs.read))
        results = [ctypes.c_double.from_address(address + row * Instruction.dtype.itemsize).value for row in rows]
        try:
            return bits_of(self.in_python(results))
        except Exception:  # the message comes from calling it again
            return bits_of(nan)

    def _compile(self) -> Any:
        freezer = Freezer()
        function = freezer.frozen(self.function)
        constants = [freezer.frozen(argument) for argument in self._arguments]
        owners = [self.inputs.agent, self.inputs.task] if self._is_method else [self.inputs.task]
        try:
            kinds = (*owners, *map(typeof, constants))
            with warnings.catch_warnings(action="ignore"):  # Numba's, about its experimental features
                function.compile(kinds)
        except Exception as error:  # Numba raises many kinds
            raise compiler_problem(freezer.functions, error, self.inputs.refusal) from None
        (code,) = function.overloads.values()
        if not isinstance(code.signature.return_type, types.Integer | types.Float | types.Boolean):
            raise refusal(self.function, NOT_A_NUMBER)
        if "_random_state" in code.library.get_llvm_str():
            raise refusal_at(freezer.functions, OWN_RANDOMNESS, "random")
        return _entry(function, _arguments_at(kinds, len(owners), constants))


def _arguments_at(kinds: tuple[Any, ...], owners: int, constants: Sequence[Any]) -> Any:
    """A compiled function that gives all arguments of a call, from the address of the first row of its numbers."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        (address,) = given
        values = [address] * owners
        row = 0
        for kind, constant in zip(kinds[owners:], constants, strict=True):
            if is_number(constant):
                values.append(context.cast(builder, emit_result(context, builder, address, row), types.float64, kind))
                row += 1
            else:
                values.append(context.get_constant_generic(builder, kind, constant))
        return context.make_tuple(builder, signature.return_type, values)

    return intrinsic(lambda _, address: (types.Tuple(kinds)(types.int64), emit))


def _entry(function: Any, arguments_at: Any) -> Any:
    """What the kernel calls. It gives the bits of the score, or of NaN if the function raises."""

    def entry(address: int) -> int:
        try:
            score = function(*arguments_at(address)) + 0.0
        except Exception:
            score = nan
        return bits_of(score)

    return njit("int64(int64)", no_cfunc_wrapper=True)(entry)
