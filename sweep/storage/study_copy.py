"""The copy of a study that a result folder keeps, with the files that it names moved inside."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from floorsweep.core.tables.files import Files
from floorsweep.sweep.study.yaml_text import dump_yaml


def name_in_copy(name: str) -> str:
    """Where a file goes in the copy, even if the study names it by an absolute path or by one that leads upwards."""
    parts = Path(name).relative_to(Path(name).anchor).parts
    return "/".join("up" if part == os.pardir else part for part in parts)


def _renamed(value: Any, new_names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, new_names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, new_names) for item in value]
    if not isinstance(value, str):
        return value
    file, colon, definition = value.rpartition(":")  # as in "agents.py:Picker"
    if file in new_names:
        return new_names[file] + colon + definition
    return new_names.get(value, value)


def copy_of(document: Mapping[str, Any], files: Files) -> bytes:
    """The document as YAML, naming its files as they are called in the copy."""
    moved = _renamed(document, {name: name_in_copy(name) for name in files.contents})
    return dump_yaml(moved).encode()
