"""A study's result folder: the record from which it resumes, and from which reports and MLflow are filled."""

import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

import yaml
from filelock import FileLock, Timeout

from floorsweep.core.errors import InputError, Place
from floorsweep.sweep.document import changed
from floorsweep.sweep.study import Study
from floorsweep.sweep.versions import ENGINE, FORMAT, versions

HOME = Path("floorsweep-results")
_OURS = ("designs.csv", "report.html", "result.json", "replications", "study", "parts")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, name: str) -> Any:
        return json.loads((self.path / name).read_text("utf-8")) if (self.path / name).is_file() else None

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """The file appears whole or not at all."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.draft")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def write(self, name: str, content: bytes | Mapping[str, Any]) -> None:
        with self.writing(name) as file:
            file.write(content if isinstance(content, bytes) else json.dumps(content, indent=1).encode())

    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] | None = self.read("floorsweep.json")
        if manifest is None:
            raise InputError(f"{self.path} is not a result folder. Name one that simulate, sweep or optimize has made.")
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{self.path} is from a later floorsweep (format {manifest['format']}). Upgrade to open it."
            )
        return manifest

    def note(self, **facts: Any) -> None:
        self.write("floorsweep.json", self.manifest() | facts)

    def study(self, settings: Mapping[str, Any] | None = None) -> Study:
        self.manifest()
        return Study(self.path / "study" / "study.yaml", settings)

    def save_study(self, study: Study, name: str = "study.yaml", changes: Mapping[Place, Any] | None = None) -> None:
        """With the files it names, so that it runs from here."""
        inside = {file: _inside(file) for file in study.files.contents}

        def moved(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: moved(item) for key, item in value.items()}
            if isinstance(value, list):
                return [moved(item) for item in value]
            file, colon, rest = value.rpartition(":") if isinstance(value, str) else ("", "", "")
            return inside[file] + colon + rest if file in inside else inside.get(value, value)

        document = study.document if changes is None else changed(study.subject, changes)
        self.write(
            f"study/{name}",
            yaml.dump(
                moved(document), Dumper=Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
            ).encode(),
        )
        for file, content in study.files.contents.items() if changes is None else ():
            self.write(f"study/{inside[file]}", content)

    @contextmanager
    def claimed(self, study: Study, command: str) -> Iterator[None]:
        """Begin a study here, or go on with the same one."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"another floorsweep is working in {self.path}. Wait for it, or give another --out."
            ) from None
        try:
            self._check(study, command)
            self.save_study(study)
            yield
        finally:
            lock.release()

    def _check(self, study: Study, command: str) -> None:
        identity = {"command": command, "fingerprint": study.fingerprint(command), "engine": ENGINE}
        settings = {path: value for path, value in study.settings.items() if not path.startswith(("run", "budget"))}
        if not (self.path / "floorsweep.json").exists():
            if found := [name for name in _OURS if (self.path / name).exists()]:
                raise InputError(f"{self.path / found[0]} exists and would be overwritten. Give another --out.")
            self.write(
                "floorsweep.json",
                {"format": FORMAT, "id": uuid.uuid4().hex, **identity, "versions": versions(), "settings": settings},
            )
        manifest = self.manifest()
        if _may_go_on(manifest):
            del identity["engine"]
        reasons = {
            "command": f"`{manifest['command']}`",
            "fingerprint": "a study that differs from this one (in its file, a table, its code or a --set)",
            "engine": "a floorsweep whose replications differ from this one's",
        }
        for key in (key for key in identity if manifest[key] != identity[key]):
            raise InputError(
                f"{self.path} holds the results of {reasons[key]}. Give another --out, or delete that folder."
            )


def _may_go_on(manifest: Mapping[str, Any]) -> bool:
    """Replications of two engines must not be mixed. A twin keeps none."""
    return bool(manifest["engine"] == ENGINE or manifest["command"] == "twin")


class Dumper(yaml.SafeDumper):
    """Quotes the text that the study reader, with its YAML 1.2 numbers, would not take for text."""


Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[.0-9]+([eE][-+]?[0-9]+)?$"), list("-+.0123456789")
)


def _inside(name: str) -> str:
    parts = Path(name).relative_to(Path(name).anchor).parts
    return "/".join("up" if part == os.pardir else part for part in parts)


def slug(name: str) -> str:
    """A name as part of a file's."""
    return "".join(letter if letter.isalnum() else "-" for letter in name)[:40].strip("-") or "x"


def default_folder(study: Study, command: str) -> Folder:
    """The same study gets the same folder, unless it has ended and runs code, whose inputs may have changed."""
    name = f"{slug(study.name)}-{command}-{study.fingerprint(command)[:8]}"
    for number in count(1):
        folder = Folder(HOME / (name if number == 1 else f"{name}-{number}"))
        manifest, result = folder.read("floorsweep.json"), folder.read("result.json")
        if manifest is None or (_may_go_on(manifest) and not (study.runs_code and result)):
            break
    return folder
