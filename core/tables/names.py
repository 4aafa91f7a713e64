"""Finding the study's name for a station or a product that a table spells in its own way."""

import unicodedata
from collections.abc import Callable, Collection
from itertools import islice

from floorsweep.core.errors import InputError, unknown
from floorsweep.core.tables import cells


def folded(name: str) -> str:
    """The same for spellings of a name that differ only in case, width, spaces or a stray mark at the end."""
    return cells.text_of(unicodedata.normalize("NFKC", name)).casefold().rstrip(".,;\0")


def name_reader(kind: str, names: Collection[str]) -> Callable[[str], str]:
    """Finds a name of the study as a table spells it: in any letter case, or as a number without its leading zeros."""

    def key(name: str) -> str:
        return folded(name).lstrip("0")

    exact = set(names)
    loose: dict[str, str] = {}
    for name in names:
        is_ambiguous = key(name) in loose
        loose[key(name)] = "" if is_ambiguous else name

    def read(text: str) -> str:
        if isinstance(text, cells.Stored):
            _refuse_lost_zeros(kind, text, names)
        if text in exact:
            return text
        if found := loose.get(key(text)):
            return found
        raise InputError(unknown(kind, text, islice(names, 2000)))

    return read


def _refuse_lost_zeros(kind: str, text: str, names: Collection[str]) -> None:
    """A workbook holds 1.10 as the number 1.1."""
    for name in names:
        if name != text and name.rstrip("0") == text:
            raise InputError(f"the number {text} may be the {kind} '{name}'. Format the column as text, and retype it.")
