"""A study's result folder: the record from which it resumes, and from which reports and MLflow are filled."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

import yaml
from filelock import FileLock, Timeout

from floorsweep.core.errors import InputError, Place
from floorsweep.sweep.storage.formats import flaw_in
from floorsweep.sweep.storage.ownership import Register, check_writable, digest_of, in_the_way
from floorsweep.sweep.storage.versions import ENGINE, FORMAT, versions
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.study.study import Study

HOME = Path("floorsweep-results")
MANIFEST = "floorsweep.json"
TWIN_FILES = ("forecasts.jsonl", "rejected.jsonl", "state.json")
_RESULTS = ("designs.csv", "report.html", "result.json")
_RESUMING = ("replications", "parts", "clock.json")
# These are written often and are not for editing, so the register leaves them out. Claiming the folder makes them ours.
_UNREGISTERED = (*_RESUMING, *TWIN_FILES)
_WRITTEN_IN_PLACE = ("designs.csv", "study/best-policy-*.json")  # that is, not through `Folder.writing`


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._register = Register(path)

    def read(self, name: str) -> Any:
        """One of the folder's JSON files, or None if it is not there."""
        path = self.path / name
        if not path.is_file():
            return None
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise damaged(path, "it is not JSON") from None
        if name == MANIFEST:
            self._check_format(content)
        if flaw := flaw_in(name, content):
            raise damaged(path, flaw)
        return content

    def _check_format(self, manifest: Any) -> None:
        match manifest:
            case {"format": int(number)} if number > FORMAT:
                raise InputError(f"{self.path} is from a later floorsweep (format {number}). Upgrade to open it.")

    def reserve(self, *names: str, inputs: Iterable[Path] = ()) -> None:
        """Before any work: refuse if these files cannot be written, or only at the loss of something of the user's."""
        check_writable(self.path)
        read = {path.resolve() for path in inputs}
        for name in names:
            if (self.path / name).resolve() in read:
                raise in_the_way(self.path / name, "is an input of this command")
            self._register.check(name)

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """The file appears whole or not at all, and never in place of one of the user's."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.draft")
        try:
            with draft.open("wb") as file:
                yield file
            if Path(name).parts[0] not in _UNREGISTERED:
                self._enter(name, digest_of(draft))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _enter(self, name: str, digest: str) -> None:
        if name != MANIFEST and digest != digest_of(self.path / name):  # a manifest is only ever added to
            self._register.check(name)
        self._register.record(name, digest)

    def write(self, name: str, content: bytes | Mapping[str, Any]) -> None:
        with self.writing(name) as file:
            file.write(content if isinstance(content, bytes) else json.dumps(content, indent=1).encode())

    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] | None = self.read(MANIFEST)
        if manifest is None:
            raise InputError(f"{self.path} is not a result folder. Name one that simulate, sweep or optimize has made.")
        return manifest

    def note(self, **facts: Any) -> None:
        self.write(MANIFEST, self.manifest() | facts)

    def replay_warnings(self) -> list[str]:
        """Why a replication that is run again from here would differ from the one that is stored."""
        manifest = self.manifest()
        reasons = []
        if not _may_go_on(manifest):
            reasons.append(f"{self.path} is from {_maker(manifest)}, whose engine can give other results for a seed")
        for name in sorted(self._register.names()):
            if name.startswith("study/") and not name.startswith("study/best") and self._register.is_changed(name):
                reasons.append(f"{self.path / name} has changed since the study ran")
        return [
            f"This is not the stored replication: {reason}. The figures here come from a new run of the design. "
            "For results that replay exactly, run the study again into a new folder."
            for reason in reasons
        ]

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
        check_writable(self.path)
        if self.read(MANIFEST) is None:
            self._check_unused(command)
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / ".lock", blocking=False))
            except Timeout:
                raise InputError(
                    f"another floorsweep is working in {self.path}. Wait for it, or give another --out."
                ) from None
            if self.read(MANIFEST) is None:
                self._begin(study, command)
            self._check_same(study, command)
            if command != "twin":
                self._check_results()
                for pattern in _WRITTEN_IN_PLACE:
                    stack.enter_context(self._register.opened(pattern))
            if self.manifest()["engine"] == ENGINE:  # an older twin's folder keeps the copy that it has
                self.save_study(study)
            yield

    def _check_unused(self, command: str) -> None:
        own = TWIN_FILES if command == "twin" else (*_RESULTS, *_RESUMING)
        for name in (MANIFEST, *own, "study"):
            if os.path.lexists(self.path / name):
                raise in_the_way(self.path / name)

    def _begin(self, study: Study, command: str) -> None:
        settings = {path: value for path, value in study.settings.items() if not path.startswith(("run", "budget"))}
        manifest = {
            "format": FORMAT,
            "id": uuid.uuid4().hex,
            "command": command,
            "fingerprint": study.fingerprint(command),
            "engine": ENGINE,
            "versions": versions(),
            "settings": settings,
        }
        self.write(MANIFEST, manifest)

    def _check_same(self, study: Study, command: str) -> None:
        manifest = self.manifest()
        if manifest["command"] != command:
            other = f"`{manifest['command']}`"
        elif not _may_go_on(manifest):
            other = f"{_maker(manifest)}, whose replications differ from this one's"
        elif manifest["fingerprint"] != study.fingerprint(command):
            other = "a study that differs from this one (in its file, a table, its code or a --set)"
        else:
            return
        raise InputError(f"{self.path} holds the results of {other}. Give another --out, or move that folder away.")

    def _check_results(self) -> None:
        """That going on loses nothing of the user's, and builds on nothing that is damaged."""
        summary = self.read("result.json")
        best = [*self.path.glob("study/best.yaml"), *self.path.glob("study/best-policy-*.json")]
        for name in (*_RESULTS, *(f"study/{path.name}" for path in best), MANIFEST):
            self._register.check(name)
        if summary is None and any(played.get("spent") for played in self.manifest().get("rounds", [])):
            raise damaged(self.path / "result.json", "it is missing")


def damaged(path: Path, flaw: str) -> InputError:
    return InputError(
        f"{path} is damaged, or is not from floorsweep: {flaw}. Name another folder, or put the original file back."
    )


def inputs_of(study: Study) -> list[Path]:
    """The study file, and the files that it names."""
    named = [study.files.folder / name for name in study.files.contents]
    return [Path(study.origin), *named] if study.origin else named


def _maker(manifest: Mapping[str, Any]) -> str:
    return f"floorsweep {manifest['versions']['floorsweep'].partition('+')[0]}"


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
    """The same study gets the same folder, as long as it can go on there."""
    name = f"{slug(study.name)}-{command}-{study.fingerprint(command)[:8]}"
    for number in count(1):
        folder = Folder(HOME / (name if number == 1 else f"{name}-{number}"))
        if _serves(folder, study):
            break
    return folder


def _serves(folder: Folder, study: Study) -> bool:
    try:
        manifest = folder.read(MANIFEST)
        has_ended = folder.read("result.json") is not None
    except InputError:
        return False
    if manifest is None:
        return True
    if has_ended and study.runs_code:  # the code's inputs may have changed
        return False
    return _may_go_on(manifest)
