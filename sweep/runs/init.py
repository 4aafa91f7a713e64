"""`init`: a ready study to start from."""

import os
from itertools import takewhile
from pathlib import Path

from floorsweep.core.errors import InputError, unknown
from floorsweep.sweep.storage.ownership import check_writable, in_the_way
from floorsweep.sweep.study.study import Study, ready_studies


def _description(study: Path) -> str:
    """The first sentence of the comment that the file begins with."""
    lines = study.read_text("utf-8").splitlines()
    comment = " ".join(line[2:] for line in takewhile(lambda line: line.startswith("#"), lines))
    return comment.partition(". ")[0].rstrip(".")


def list_ready_studies() -> str:
    lines = ["Ready studies. Copy one with `floorsweep init NAME`, or run it by its name."]
    lines += [f"  {name:20} {_description(path)}" for name, path in ready_studies().items()]
    return "\n".join(lines)


def copy_ready_study(name: str, folder: Path) -> str:
    """Copy it with the files that it names, and say what to do next."""
    studies = ready_studies()
    if name not in studies:
        raise InputError(unknown("ready study", name, studies))
    source = studies[name]
    files = {source.name: source.read_bytes(), **Study(source).files.contents}
    copies = {folder / file: content for file, content in files.items()}
    check_writable(folder)
    for path, content in copies.items():
        is_the_same = path.is_file() and path.read_bytes() == content
        if os.path.lexists(path) and not is_the_same:
            raise in_the_way(path)
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in copies.items():
        path.write_bytes(content)
    return f"Wrote {', '.join(map(str, copies))}. Next: floorsweep check {folder / source.name}"
