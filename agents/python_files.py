"""Users' own Python files: finding all that they import, and loading them on any machine."""

import ast
import atexit
import hashlib
import importlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from floorsweep.agents import object_files
from floorsweep.agents.faults import described
from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.tables.files import Files

READY_AGENTS = ("EasyFirst", "Planner", "Responder", "Teammate", "Vehicle", "Worker")
_MOST_FOLDERS_UP = 8  # in which an imported module is sought
_modules: dict[str, ModuleType] = {}  # by the digest of a study's files


def load(reference: str, files: Files) -> Any:
    """The thing that `file.py:Name` names. The file may also be one of objects that were given from Python."""
    file, _, name = reference.rpartition(":")
    if file.endswith(".py"):
        defined = vars(files.once(("module", file), lambda: _module(file, files)))
    elif file.endswith(object_files.SUFFIX):
        defined = dict(object_files.objects_in(file, files))
    else:
        ready = ", ".join(READY_AGENTS)
        raise InputError(f"{shown(reference)} names no code. Write it like agents.py:Picker. Ready agents: {ready}.")
    if name not in defined:
        public = [other for other in defined if not other.startswith("_")]
        raise InputError(f"{file}: {unknown('name', name, public)}")
    return defined[name]


def _module(file: str, files: Files) -> ModuleType:
    helpers = _helpers(file, files)  # this reads them, so that they count in the digest and travel with the study
    digest = hashlib.sha256(repr((file, files.folder, sorted(files.contents.items()))).encode()).hexdigest()
    if digest not in _modules:
        _forget(helpers, file)
        _modules[digest] = _run(file, files, f"floorsweep_user_{digest[:12]}")
    return _modules[digest]


def _forget(helpers: list[str], file: str) -> None:
    """Have Python import these files anew, since another study may have had helpers of the same names."""
    depth = len(PurePosixPath(file).parent.parts)
    for helper in helpers:
        parts = PurePosixPath(helper).with_suffix("").parts[depth:]
        sys.modules.pop(".".join(part for part in parts if part != "__init__"), None)


def _run(file: str, files: Files, module_name: str) -> ModuleType:
    path = _on_disk(file, files)
    sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    module = ModuleType(module_name)
    module.__file__ = str(path)
    sys.modules[module_name] = module
    try:
        exec(compile(files.read(file), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise InputError(f"loading {file} raised {described(error)}. Correct it there.") from error
    return module


def _helpers(file: str, files: Files) -> list[str]:
    """The study's files that this one imports, directly or through others."""
    found = [file]
    for current in found:  # which grows as it is read
        for other in _imported_by(current, files):
            if other not in found:
                found.append(other)
    return found[1:]


def _imported_by(file: str, files: Files) -> Iterator[str]:
    folders = list(PurePosixPath(file).parents)[:_MOST_FOLDERS_UP]
    for parts in _imported_names(file, files):
        for folder in folders:
            for size in range(1, len(parts) + 1):
                stem = folder.joinpath(*parts[:size])
                yield from filter(files.has, (f"{stem}.py", f"{stem}/__init__.py"))


def _imported_names(file: str, files: Files) -> Iterator[list[str]]:
    """The parts of each dotted name in the file's import statements."""
    try:
        tree = ast.parse(files.read(file), file)
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}. Correct the Python there.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = node.module.split(".") if node.module else []
            yield from ([*package, alias.name] for alias in node.names)


def _on_disk(file: str, files: Files) -> Path:
    """The file in the study's folder or, where this machine lacks any of the study's files, in a private copy."""
    if all(_holds(files.folder / name, content) for name, content in files.contents.items()):
        return files.folder.resolve() / file
    return _private_copy(files) / _relative(file)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _private_copy(files: Files) -> Path:
    root = Path(tempfile.mkdtemp(prefix="floorsweep-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    depth = max(Path(name).parts.count("..") for name in files.contents)  # so that every file lands within the root
    folder = root.joinpath(*["up"] * depth)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.contents.items():
        path = folder / _relative(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder


def _relative(name: str) -> Path:
    return Path(name).relative_to(Path(name).anchor)
