"""A study's result folder: the record from which it resumes, and from which reports and MLflow are filled."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from floorsweep.core.errors import InputError, Place, dotted
from floorsweep.sweep.results import AnySummary, UnreadableSummary, read_summary
from floorsweep.sweep.storage.manifest import Manifest
from floorsweep.sweep.storage.ownership import Register, check_writable, digest_of, in_the_way
from floorsweep.sweep.storage.study_copy import copy_of, name_in_copy
from floorsweep.sweep.storage.versions import ENGINE, FORMAT, versions
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.study.study import Study

HOME = Path("floorsweep-results")
MANIFEST = "floorsweep.json"
RESULT = "result.json"
TWIN_FILES = ("forecasts.jsonl", "rejected.jsonl", "state.json")
_RESULTS = ("designs.csv", "report.html", RESULT)
_RESUMING = ("replications", "parts", "clock.json")
# These are written often and are not for editing, so the register leaves them out. Claiming the folder makes them ours.
_UNREGISTERED = (*_RESUMING, *TWIN_FILES)
_WRITTEN_IN_PLACE = ("designs.csv", "study/best-policy-*.json")  # that is, not through `Folder.writing`


class Folder:
    """All writing goes through here, so that no file of the user's is lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._register = Register(path)

    def read(self, name: str) -> dict[str, Any] | None:
        """One of the folder's JSON files, or None if it is not there."""
        path = self.path / name
        if not path.is_file():
            return None
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise damaged(path, "it is not JSON") from None
        if not isinstance(content, dict):
            raise damaged(path, "it holds no JSON object")
        return content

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
        """A mapping is written as JSON."""
        if not isinstance(content, bytes):
            content = json.dumps(content, indent=1).encode()
        with self.writing(name) as file:
            file.write(content)

    def _stored_manifest(self) -> Manifest | None:
        content = self.read(MANIFEST)
        match content:
            case None:
                return None
            case {"format": int(number)} if number > FORMAT:
                raise InputError(f"{self.path} is from a later floorsweep (format {number}). Upgrade to open it.")
        try:
            return Manifest.model_validate(content)
        except ValidationError as error:
            key = dotted(error.errors()[0]["loc"][:1])
            raise damaged(self.path / MANIFEST, f"'{key}' is missing or has a wrong value") from None

    @property
    def is_new(self) -> bool:
        """Whether no study has been begun here."""
        return self._stored_manifest() is None

    def read_manifest(self) -> Manifest:
        manifest = self._stored_manifest()
        if manifest is None:
            raise InputError(f"{self.path} is not a result folder. Name one that simulate, sweep or optimize has made.")
        return manifest

    @contextmanager
    def editing_manifest(self) -> Iterator[Manifest]:
        """The fields that are assigned meanwhile are saved at the end."""
        manifest = self.read_manifest()
        yield manifest
        self._write_manifest(manifest)

    def _write_manifest(self, manifest: Manifest) -> None:
        self.write(MANIFEST, manifest.model_dump(exclude_unset=True))

    def read_summary(self) -> AnySummary | None:
        """result.json, or None if the study has not come to a result."""
        content = self.read(RESULT)
        if content is None:
            return None
        try:
            return read_summary(content)
        except UnreadableSummary as error:
            raise damaged(self.path / RESULT, str(error)) from None

    def write_summary(self, summary: AnySummary) -> None:
        self.write(RESULT, summary.to_dict())

    @property
    def sweep_designs_path(self) -> Path:
        """Where designs.csv grows until its sweep has ended."""
        return self.path / "parts" / "designs"

    def read_clock(self) -> float:
        """The seconds that earlier runs have spent of a time budget."""
        clock = self.read("clock.json")
        return float(clock["seconds"]) if clock else 0.0

    def write_clock(self, seconds: float) -> None:
        self.write("clock.json", {"seconds": seconds})

    def replay_warnings(self) -> list[str]:
        """Why a replication that is run again from here would differ from the one that is stored."""
        manifest = self.read_manifest()
        reasons = []
        if not manifest.may_go_on:
            reasons.append(f"{self.path} is from {manifest.maker}, whose engine can give other results for a seed")
        for name in sorted(self._register.names()):
            is_input = name.startswith("study/") and not name.startswith("study/best")
            if is_input and self._register.is_changed(name):
                reasons.append(f"{self.path / name} has changed since the study ran")
        return [
            f"This is not the stored replication: {reason}. The figures here come from a new run of the design. "
            "For results that replay exactly, run the study again into a new folder."
            for reason in reasons
        ]

    def study(self, settings: Mapping[str, Any] | None = None) -> Study:
        """The folder's own copy of its study."""
        self.read_manifest()  # refuses what is not a result folder
        return Study(self.path / "study" / "study.yaml", settings)

    def save_study(self, study: Study) -> None:
        """With the files that it names, so that it runs from here."""
        self.write("study/study.yaml", copy_of(study.document, study.files))
        for name, content in study.files.contents.items():
            self.write(f"study/{name_in_copy(name)}", content)

    def save_best_design(self, study: Study, changes: Mapping[Place, Any]) -> None:
        """As a study file beside the saved study, whose other files it shares."""
        self.write("study/best.yaml", copy_of(changed(study.subject, changes), study.files))

    @contextmanager
    def claimed(self, study: Study, command: str) -> Iterator[None]:
        """Begin a study here, or go on with the same one."""
        check_writable(self.path)
        if self.is_new:
            self._check_unused(command)
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / ".lock", blocking=False))
            except Timeout:
                raise InputError(
                    f"another floorsweep is working in {self.path}. Wait for it, or give another --out."
                ) from None
            if self.is_new:
                self._begin(study, command)
            self._check_same(study, command)
            if command != "twin":
                self._check_results()
                for pattern in _WRITTEN_IN_PLACE:
                    stack.enter_context(self._register.opened(pattern))
            if self.read_manifest().engine == ENGINE:  # an older twin's folder keeps the copy that it has
                self.save_study(study)
            yield

    def _check_unused(self, command: str) -> None:
        own = TWIN_FILES if command == "twin" else (*_RESULTS, *_RESUMING)
        for name in (MANIFEST, *own, "study"):
            if os.path.lexists(self.path / name):
                raise in_the_way(self.path / name)

    def _begin(self, study: Study, command: str) -> None:
        settings = {path: value for path, value in study.settings.items() if not path.startswith(("run", "budget"))}
        manifest = Manifest.model_validate(
            {
                "format": FORMAT,
                "id": uuid.uuid4().hex,
                "command": command,
                "fingerprint": study.fingerprint(command),
                "engine": ENGINE,
                "versions": versions(),
                "settings": settings,
            }
        )
        self._write_manifest(manifest)

    def _check_same(self, study: Study, command: str) -> None:
        manifest = self.read_manifest()
        if manifest.command != command:
            other = f"`{manifest.command}`"
        elif not manifest.may_go_on:
            other = f"{manifest.maker}, whose replications differ from this one's"
        elif manifest.fingerprint != study.fingerprint(command):
            other = "a study that differs from this one (in its file, a table, its code or a --set)"
        else:
            return
        raise InputError(f"{self.path} holds the results of {other}. Give another --out, or move that folder away.")

    def _check_results(self) -> None:
        """That going on loses nothing of the user's, and builds on nothing that is damaged."""
        has_result = self.read_summary() is not None
        best = [*self.path.glob("study/best.yaml"), *self.path.glob("study/best-policy-*.json")]
        for name in (*_RESULTS, *(f"study/{path.name}" for path in best), MANIFEST):
            self._register.check(name)
        if not has_result and any(record.spent for record in self.read_manifest().rounds):
            raise damaged(self.path / RESULT, "it is missing")


def damaged(path: Path, flaw: str) -> InputError:
    """The refusal of a stored file."""
    return InputError(
        f"{path} is damaged, or is not from floorsweep: {flaw}. Name another folder, or put the original file back."
    )


def inputs_of(study: Study) -> list[Path]:
    """The study file, and the files that it names."""
    named = [study.files.folder / name for name in study.files.contents]
    return [Path(study.origin), *named] if study.origin else named


def slug(name: str) -> str:
    """A name as part of a file's."""
    return "".join(letter if letter.isalnum() else "-" for letter in name)[:40].strip("-") or "x"


def default_folder(study: Study, command: str) -> Folder:
    """The same study gets the same folder, as long as it can go on there."""
    name = f"{slug(study.name)}-{command}-{study.fingerprint(command)[:8]}"
    folder = Folder(HOME / name)
    number = 1
    while not _can_go_on_in(folder, study):
        number += 1
        folder = Folder(HOME / f"{name}-{number}")
    return folder


def _can_go_on_in(folder: Folder, study: Study) -> bool:
    try:
        is_new = folder.is_new
        has_ended = folder.read_summary() is not None
    except InputError:
        return False
    if is_new:
        return True
    if has_ended and (study.runs_code or study.compiles_code):  # the code's inputs may have changed
        return False
    return folder.read_manifest().may_go_on
