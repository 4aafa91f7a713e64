"""How the kernel is compiled: its many small functions are translated one by one, then optimized once, as a whole.

Left to itself, Numba optimizes each function again together with all that it calls, which takes minutes here.
There is no fast-math, so results do not depend on the processor's instructions.

The decorators hand back the function itself. So under NUMBA_DISABLE_JIT=1, the same code runs as plain Python.
"""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock
from llvmlite.binding import Linkage
from numba import config, njit, types
from numba.core import compiler, event, sigutils, targetconfig
from numba.core.codegen import JITCodeLibrary
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from floorsweep.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])


class _Fragment(JITCodeLibrary):  # type: ignore[misc]
    """One function's code, neither optimized nor runnable until an entry links it."""

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        module = self._final_module.clone()
        needed = list(dict.fromkeys(self._linking_libraries))
        own = {function.name for function in module.functions if not function.is_declaration}
        for library in needed:
            if isinstance(library, _Fragment):
                needed += [other for other in dict.fromkeys(library._linking_libraries) if other not in needed]
        for library in sorted(needed, key=lambda library: not isinstance(library, _Fragment)):
            code = library._final_module if isinstance(library, _Fragment) else library._get_module_for_linking()
            module.link_in(code, preserve=True)
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = Linkage.linkonce_odr if function.name in own else Linkage.internal
        return module


def _register(function: F, *attributes: str) -> F:
    @cache
    def translate(arguments: tuple[Any, ...]) -> Any:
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

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            return translate(tuple(map(types.unliteral, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = translate(signature.args)
        context.add_linking_libs([code.library])
        for attribute in attributes:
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
    """Make a function callable from compiled code. It may not allocate."""
    return _register(function, "noinline", "cold")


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
    function.__qualname__ += "_" + sources_digest(Path(__file__).parents[1], Path(inspect.getfile(function)))
    try:
        return cast(F, njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))
    except RuntimeError:  # Numba has tried the package's folder, then the user's cache folder
        raise InputError(
            "the compiled kernel cannot be kept, since neither floorsweep's own folder nor your home folder can be "
            "written. Set NUMBA_CACHE_DIR to a folder that can."
        ) from None


def load(function: Any, signature: str, on_compile: Callable[[], object]) -> None:
    """Load an entry's machine code, or make it. Other processes on this machine wait for that, then load it."""
    if config.DISABLE_JIT or function.signatures:
        return
    announce = cache(on_compile)  # Numba also reports each helper of its own that it compiles on the way

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            announce()

        def on_end(self, _: object) -> None: ...

    lock = FileLock(Path(function.stats.cache_path, "compiling.lock"))
    with lock, event.install_listener("numba:compile", Listener()):
        function.compile(sigutils.normalize_signature(signature)[0])  # in the form under which a call seeks it
