"""The files that a study names."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from floorsweep.core.errors import InputError, shown

T = TypeVar("T")

LARGEST_FILE = 500_000_000


def decoded(content: bytes, name: str, encoding: str = "UTF-8", remedy: str = "Save it as UTF-8.") -> str:
    """Bytes do not tell their encoding, and a wrong guess would garble names. So none is guessed."""
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name} is not {encoding} text, at line {line}. {remedy}") from None
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {shown(encoding)} for {name}. {remedy}") from None
    return text.removeprefix("\N{BYTE ORDER MARK}")


@dataclass
class Files:
    """The files that a study names, read once, so that they travel with it and cannot change under it."""

    folder: Path = Path()
    contents: dict[str, bytes] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    _parsed: dict[Any, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Files, (self.folder, self.contents, self.notes)

    def note(self, remark: str) -> None:
        """Keep a remark about a file for the user. Each is kept once, however often the file is parsed."""
        self.notes[remark] = None

    def has(self, name: str) -> bool:
        return name in self.contents or (self.folder / name).is_file()

    def read(self, name: str) -> bytes:
        if name not in self.contents:
            path = self.folder / name
            if not path.is_file():
                neighbours = [other.name for other in islice(path.parent.glob("*"), 1000)]
                near = get_close_matches(path.name, neighbours, n=1)
                hint = f"Did you mean '{near[0]}'?" if near else "Paths start from the study file's folder."
                raise InputError(f"there is no file {shown(name)}. {hint}")
            if path.stat().st_size > LARGEST_FILE:
                raise InputError(f"{name} is larger than {LARGEST_FILE // 10**6} MB. Keep only the rows you need.")
            self.contents[name] = path.read_bytes()
        return self.contents[name]

    def once(self, key: Any, parse: Callable[[], T]) -> T:
        """Parse a file the first time; all designs share the result."""
        if key not in self._parsed:
            self._parsed[key] = parse()
        return self._parsed[key]  # type: ignore[no-any-return]
