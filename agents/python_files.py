"""Users' own Python files: finding all that they import, and loading them on any machine."""

import ast
import atexit
import hashlib
import importlib
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.tables.files import Files

READY_AGENTS = ("EasyFirst", "Planner", "Responder", "Teammate", "Vehicle", "Worker")
_modules: dict[str, ModuleType] = {}


def _imported(name: str, files: Files) -> Iterator[str]:
    """The files beside `name` that its import statements mean."""
    try:
        tree = ast.parse(files.read(name), name)
    except SyntaxError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}. Correct the Python there.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            within = (node.module or "").split(".") if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                parts = [part for part in (*within, *alias.name.split(".")) if part]
                for folder in list(PurePosixPath(name).parents)[:8]:
                    for stem in (folder.joinpath(*parts[:size]) for size in range(1, len(parts) + 1)):
                        yield from (f for f in (f"{stem}.py", f"{stem}/__init__.py") if files.has(f))


def _gather(name: str, files: Files) -> list[str]:
    names = [name]
    for current in names:
        names += [other for other in dict.fromkeys(_imported(current, files)) if other not in names]
    return names


def _folder(files: Files) -> Path:
    """The study's folder or, where this machine lacks it, a private copy."""
    paths = {name: files.folder / name for name in files.contents}
    if all(path.is_file() and path.read_bytes() == files.contents[name] for name, path in paths.items()):
        return files.folder.resolve()
    root = Path(tempfile.mkdtemp(prefix="floorsweep-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    folder = root.joinpath(*["up"] * max(Path(name).parts.count("..") for name in paths))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.contents.items():
        path = folder / _relative(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder


def _relative(name: str) -> Path:
    return Path(name).relative_to(Path(name).anchor)


def _module(name: str, files: Files) -> ModuleType:
    names = _gather(name, files)
    digest = hashlib.sha256(repr((name, files.folder, sorted(files.contents.items()))).encode()).hexdigest()
    if digest not in _modules:
        folder = _folder(files)
        path = folder / name if folder == files.folder.resolve() else folder / _relative(name)
        for helper in names[1:]:  # another study may have had a helper of the same name
            parts = PurePosixPath(helper).with_suffix("").parts[len(PurePosixPath(name).parent.parts) :]
            sys.modules.pop(".".join(part for part in parts if part != "__init__"), None)
        sys.path.insert(0, str(path.parent))
        importlib.invalidate_caches()
        module = sys.modules[f"floorsweep_user_{digest[:12]}"] = ModuleType(f"floorsweep_user_{digest[:12]}")
        module.__file__ = str(path)
        try:
            exec(compile(files.read(name), path, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise InputError(f"loading {name} raised {described(error)}. Correct it there.") from error
        _modules[digest] = module
    return _modules[digest]


def load(reference: str, files: Files) -> Any:
    """The thing that `file.py:Name` names, or the ready agent of that name."""
    name, colon, attribute = reference.rpartition(":")
    if not colon and reference in READY_AGENTS:
        return getattr(importlib.import_module("floorsweep.agents"), reference)
    if not name.endswith(".py"):
        ready = ", ".join(READY_AGENTS)
        raise InputError(f"{shown(reference)} names no code. Write it like agents.py:Picker. Ready agents: {ready}.")
    module = files.once(("module", name), lambda: _module(name, files))
    if not hasattr(module, attribute):
        raise InputError(f"{name}: {unknown('name', attribute, (n for n in vars(module) if not n.startswith('_')))}")
    return getattr(module, attribute)


def described(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code."""
    while error.__cause__ is not None and type(error.__cause__) is type(error):  # SimPy raises a copy
        error = error.__cause__
    ours = str(Path(__file__).parent)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if "site-packages" not in f.filename]
    frames = [frame for frame in frames if not frame.filename.startswith((ours, "<"))]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"
