"""From a translated program to machine code in memory, with LLVM.

There is no fast-math, so results depend neither on the processor's instructions nor on what the optimizer knows.
"""

from collections.abc import Collection
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding import Linkage, ModuleRef
from numba import config
from numba.core.registry import cpu_target

from floorsweep.core.compiler.accessors import Accessors

_TIDYING = ("sroa", "simplify_cfg", "always_inliner", "sroa", "instruction_combine", "simplify_cfg")
_SUBSTITUTING = ("always_inliner", "ipsccp", "simplify_cfg")
_engines: list[Any] = []  # each owns the memory of some machine code


def _target_machine() -> Any:
    """This computer's processor, as Numba has set it up."""
    return cpu_target.target_context.codegen()._tm


def processor() -> tuple[str, ...]:
    """Machine code runs wherever this is the same."""
    return tuple(cpu_target.target_context.codegen().magic_tuple())


def run_passes(module: ModuleRef, *passes: str) -> None:
    """Run these passes of LLVM, and then remove the functions that are no longer called."""
    manager = llvm.create_new_module_pass_manager()
    for name in (*passes, "global_dead_code_eliminate"):
        getattr(manager, f"add_{name}_pass")()
    manager.run(module, llvm.create_pass_builder(_target_machine(), llvm.create_pipeline_tuning_options()))


def _keep_only(module: ModuleRef, entries: Collection[str]) -> None:
    for definition in (*module.functions, *module.global_variables):
        if not definition.is_declaration:
            definition.linkage = Linkage.external if definition.name in entries else Linkage.internal
    run_passes(module)


def tidied(module: ModuleRef, entries: Collection[str]) -> bytes:
    """A translation as bitcode, after the optimizations that are the same for every shape."""
    _keep_only(module, entries)
    run_passes(module, *_TIDYING)
    return bytes(module.as_bitcode())


def parsed(accessors: Accessors) -> ModuleRef:
    module = llvm.parse_assembly(str(accessors))
    module.triple = _target_machine().triple
    module.data_layout = str(_target_machine().target_data)
    return module


def linked(translation: bytes, entries: Collection[str], accessors: Accessors) -> ModuleRef:
    """These entries of a translation, with the accessors that they call."""
    module = llvm.parse_bitcode(translation)
    _keep_only(module, entries)
    module.link_in(parsed(accessors))
    return module


def object_code(module: ModuleRef) -> bytes:
    """Optimize a linked module, and give its machine code as an object file."""
    run_passes(module, *_SUBSTITUTING)
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = False  # most loops take one or two turns
    builder = llvm.create_pass_builder(_target_machine(), options)
    builder.getModulePassManager().run(module, builder)
    return bytes(_target_machine().emit_object(module))


def loaded(code: bytes, entries: Collection[str]) -> dict[str, int]:
    """The addresses of an object file's entries, for `call_at`. They stay valid while the process lives."""
    machine = llvm.Target.from_triple(_target_machine().triple).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine, use_lmm=config.USE_LLVMLITE_MEMORY_MANAGER)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return {name: engine.get_function_address(name) for name in entries}
