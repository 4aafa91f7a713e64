"""`init`: a ready study to start from."""

import os
from itertools import takewhile
from pathlib import Path

from floorsweep.core.errors import InputError, unknown
from floorsweep.sweep.storage.ownership import check_writable, in_the_way
from floorsweep.sweep.study.study import Study, ready_studies


def listing() -> str:
    lines = ["Ready studies. Copy one with `floorsweep init NAME`, or run it by its name."]
    for name, path in ready_studies().items():
        comment = " ".join(
            line[2:] for line in takewhile(lambda line: line.startswith("#"), path.read_text("utf-8").splitlines())
        )
        lines.append(f"  {name:20} {comment.partition('. ')[0].rstrip('.')}")
    return "\n".join(lines)


def copy(name: str, folder: Path) -> str:
    if name not in (studies := ready_studies()):
        raise InputError(unknown("ready study", name, studies))
    files = {studies[name].name: studies[name].read_bytes(), **Study(studies[name]).files.contents}
    check_writable(folder)
    for file, content in files.items():
        path = folder / file
        is_the_same = path.is_file() and path.read_bytes() == content
        if os.path.lexists(path) and not is_the_same:
            raise in_the_way(path)
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        (folder / file).write_bytes(content)
    return (
        f"Wrote {', '.join(str(folder / file) for file in files)}. Next: floorsweep check {folder / studies[name].name}"
    )
