"""`init`: a ready study to start from."""

from itertools import takewhile
from pathlib import Path

from floorsweep.core.errors import InputError, unknown
from floorsweep.sweep.study import Study, ready_studies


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
    for file in files:
        if (folder / file).exists():
            raise InputError(f"{folder / file} exists and would be overwritten. Give another folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        (folder / file).write_bytes(content)
    return (
        f"Wrote {', '.join(str(folder / file) for file in files)}. Next: floorsweep check {folder / studies[name].name}"
    )
