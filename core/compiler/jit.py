"""How Numba translates the kernel: its many small functions one by one, to be optimized once, as a whole.

Left to itself, Numba optimizes each function again together with all that it calls, which takes minutes here.

The decorators hand back the function itself. So under NUMBA_DISABLE_JIT=1, the same code runs as plain Python.
"""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock
from llvmlite.binding import Linkage, ModuleRef
from numba import config, njit, types
from numba.core import compiler, sigutils, targetconfig
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from floorsweep.core.compiler.accessors import Accessors
from floorsweep.core.compiler.backend import parsed
from floorsweep.core.compiler.rows import ROW_CLASSES
from floorsweep.core.compiler.shape import Shape
from floorsweep.core.errors import InputError

CORE = Path(__file__).parents[1]
F = TypeVar("F", bound=Callable[..., Any])


class _Fragment(JITCodeLibrary):  # type: ignore[misc]
    """One function's code, neither optimized nor runnable until an entry links it."""

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def needed(self) -> list[Any]:
        """The libraries of all that it calls, directly or through others, in the order in which to link them."""
        found = list(dict.fromkeys(self._linking_libraries))
        for library in found:  # which grows as it is read
            if isinstance(library, _Fragment):
                found += [other for other in dict.fromkeys(library._linking_libraries) if other not in found]
        # The linker leaves out a helper or an accessor that nothing calls yet.
        return sorted(found, key=lambda library: type(library) is not _Fragment)

    def linked_with(self, libraries: Sequence[Any]) -> ModuleRef:
        module: ModuleRef = self._final_module.clone()
        own = {function.name for function in module.functions if not function.is_declaration}
        for library in libraries:
            code = library._final_module if isinstance(library, _Fragment) else _inlined_helper(library)
            module.link_in(code, preserve=True)
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = Linkage.linkonce_odr if function.name in own else Linkage.internal
        return module

    def _get_module_for_linking(self) -> ModuleRef:
        return self.linked_with(self.needed())


class _GeneralAccessors(_Fragment):
    """For an `entry` that uses rows. A `Program` leaves them out, and brings its own."""


@cache
def general_accessors(root: str) -> Any:
    """A library for Numba to link."""
    library = _GeneralAccessors(cpu_target.target_context.codegen(), root)
    library._final_module = parsed(Accessors(Shape.general(ROW_CLASSES[root])))
    return library


def _inlined_helper(library: Any) -> ModuleRef:
    """The code of one of Numba's own helpers, such as `min`."""
    module: ModuleRef = library._get_module_for_linking().clone()
    for function in module.functions:
        if not function.is_declaration and b"noinline" not in b"".join(function.attributes):
            function.add_function_attribute("alwaysinline")
    return module


@cache
def _translation(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = True
    flags.no_cpython_wrapper = True
    flags.no_cfunc_wrapper = True
    flags.no_rewrites = True
    flags.error_model = "numpy"
    target = cpu_target.target_context
    library = _Fragment(target.codegen(), function.__name__)
    with targetconfig.ConfigStack().enter(flags):
        return compiler.compile_extra(target.typing_context, target, function, arguments, None, flags, {}, library)


def translated(entries: Sequence[Callable[..., int]]) -> ModuleRef:
    """These functions of whole numbers, under their own names, with all that they call. Accessors are left open."""
    whole = _Fragment(cpu_target.target_context.codegen(), "program")
    names = {}
    for function in entries:
        with global_compiler_lock:
            code = _translation(function, (types.int64,) * function.__code__.co_argcount)
        whole.add_linking_library(code.library)
        names[code.fndesc.mangled_name] = function.__name__
    module = whole.linked_with([library for library in whole.needed() if not isinstance(library, _GeneralAccessors)])
    for mangled, name in names.items():
        module.get_function(mangled).name = name
    return module


def _register(function: F, attribute: str) -> F:
    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            return _translation(function, tuple(map(types.unliteral, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _translation(function, signature.args)
        context.add_linking_libs([code.library])
        code.library._final_module.get_function(code.fndesc.mangled_name).add_function_attribute(attribute)
        if config.BOUNDSCHECK:
            return context.call_internal(builder, code.fndesc, signature, arguments)
        # Nothing else raises, so no status is checked. Numba would also clear a slot per call on every entry.
        callee = context.declare_function(builder.module, code.fndesc)
        with builder.goto_entry_block():
            slots = [builder.alloca(slot.type.pointee) for slot in callee.args[:2]]
        builder.call(callee, [*slots, *context.get_arg_packer(signature.args).as_arguments(builder, arguments)])
        return context.get_returned_value(builder, signature.return_type, builder.load(slots[0]))

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def compiled(function: F) -> F:
    """Make a function callable from compiled code, off the path that most events take. It may not allocate."""
    return _register(function, "cold")


def inlined(function: F) -> F:
    """As `compiled`, for the small functions that every event passes through."""
    return _register(function, "alwaysinline")


def sources_digest(core: Path, own: Path) -> str:
    """Of all that an entry in the file `own` can call, and of the bounds-check switch."""
    sources = [path for package in ("kernel", "compiler") for path in sorted((core / package).rglob("*.py"))]
    digest = hashlib.sha256(b"checked" if config.BOUNDSCHECK else b"unchecked")
    for path in [*sources, own]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def entry(function: F) -> F:
    """Compile on the first call from Python, and keep the machine code on disk.

    Numba keys its cache on the processor and on the function's own file only. A digest of the other sources goes into
    the cache's file name here, so an edit anywhere in them is never missed.
    """
    function.__qualname__ += "_" + sources_digest(CORE, Path(inspect.getfile(function)))
    try:
        return cast(F, njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))
    except RuntimeError:  # Numba has tried the package's folder, then the user's cache folder
        raise InputError(
            "the compiled kernel cannot be kept, since neither floorsweep's own folder nor your home folder can be "
            "written. Set NUMBA_CACHE_DIR to a folder that can."
        ) from None


def load(function: F, signature: str) -> F:
    """Load an entry's machine code, or make it. Other processes on this machine wait for that, then load it.

    The function that is returned takes only these types, and so is quicker to call.
    """
    if config.DISABLE_JIT:
        return function
    dispatcher: Any = function
    if not dispatcher.overloads:
        with FileLock(Path(dispatcher.stats.cache_path, "compiling.lock")):
            dispatcher.compile(sigutils.normalize_signature(signature)[0])  # in the form under which a call seeks it
    return cast(F, next(iter(dispatcher.overloads.values())).entry_point)
