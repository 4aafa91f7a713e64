"""Finding a table's header among its sheets and title rows, and the wanted columns in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.tables.cells import text_of
from floorsweep.core.tables.grids import Grid
from floorsweep.core.tables.headers import squeezed, stem, words

_HEADER_WITHIN = 50  # rows


@dataclass(frozen=True)
class Column:
    """A column that a table may have."""

    name: str
    holds: Literal["names", "times", "numbers"]
    need: Literal["required", "usual", "optional"] = "optional"
    """Of two sheets that fit, the one that has the usual columns too is meant."""
    synonyms: tuple[str, ...] = ()
    known: Callable[[str], str] | None = None
    """Finds the study's name for a cell, where only those are allowed."""
    adds_up: bool = False
    """Whether this is the column whose sum a total row is most likely to give."""


@dataclass(frozen=True)
class Header:
    grid: Grid
    number: int  # of its row, from 1
    titles: list[str]
    places: dict[str, int]  # by the name of each column that is there
    captions: list[str]  # the texts above it

    @property
    def width(self) -> int:
        return max(place for place, title in enumerate(self.titles) if title) + 1

    @property
    def unused(self) -> dict[int, str]:
        used = self.places.values()
        return {place: title for place, title in enumerate(self.titles) if title and place not in used}


class HeaderSearch:
    """`own` has the user's titles for some columns, and None for those that are switched off."""

    def __init__(self, file: str, columns: Sequence[Column], own: Mapping[str, str | None]) -> None:
        by_name = {column.name: column for column in columns}
        for name, title in own.items():
            if name not in by_name:
                raise InputError(unknown("column", name, by_name), "columns", name)
            if title is None and by_name[name].need == "required":
                raise InputError("this column is needed, and cannot be switched off. Give its title.", "columns", name)
        self.file = file
        self.own = {name: title for name, title in own.items() if title}
        self.columns = [column for column in columns if own.get(column.name, "") is not None]
        self.required = [column.name for column in self.columns if column.need == "required" or column.name in self.own]
        self.usual = [column.name for column in self.columns if column.need == "usual"]

    def find(self, grids: Sequence[Grid]) -> Header:
        closest = [header for grid in grids if (header := self._best_in(grid))]
        fitting = [header for header in closest if not self._missing(header)]
        if not fitting:
            raise self._not_found(closest)
        if complete := [header for header in fitting if self._has_usual(header)]:
            fitting = complete
        if len({header.grid.sheet for header in fitting}) > 1:
            sheets = " and ".join(shown(header.grid.sheet) for header in fitting)
            raise InputError(f"{self.file}: the sheets {sheets} both fit. Choose with {{file: ..., sheet: ...}}.")
        # A lone column fits under every separator; a semicolon then keeps decimal commas whole.
        header = max(fitting, key=lambda way: (len(way.titles), way.grid.separator == ";"))
        self._refuse_near_misses(header)
        return header

    def _best_in(self, grid: Grid) -> Header | None:
        candidates = []
        captions: list[str] = []
        for number, row in enumerate(grid.top(_HEADER_WITHIN), 1):
            titles = [text_of(cell) for cell in row]
            header = Header(grid, number, titles, self._places(titles), captions)
            if not self._missing(header) and self._has_usual(header):
                return header
            candidates.append(header)
            captions = [*captions, *filter(None, titles)]
        return max(candidates, key=self._fit, default=None)

    def _missing(self, header: Header) -> list[str]:
        return [name for name in self.required if name not in header.places]

    def _has_usual(self, header: Header) -> bool:
        return all(name in header.places for name in self.usual)

    def _fit(self, header: Header) -> tuple[int, int]:
        titles = [title for title in header.titles if title]
        return -len(self._missing(header)), len(titles)

    def _places(self, titles: list[str]) -> dict[str, int]:
        places = {}
        for column in self.columns:
            found = self._matches(column, titles)
            if len(found) > 1:
                both = " and ".join(shown(titles[place]) for place in found)
                raise InputError(f"{self.file}: the columns {both} could both be '{column.name}'. Rename one.")
            if found:
                places[column.name] = found[0]
        return places

    def _matches(self, column: Column, titles: list[str]) -> list[int]:
        """The titles that fit best: to the letter, without case and punctuation, or also without a unit."""
        names = [column.name, *column.synonyms]
        if column.name in self.own:
            names = [self.own[column.name]]
        for key in (text_of, squeezed, lambda title: stem(title, has_unit=column.holds == "times")):
            keys = {key(name) for name in names} - {""}
            if found := [place for place, title in enumerate(titles) if key(title) in keys]:
                return found
        return []

    def _not_found(self, closest: list[Header]) -> InputError:
        by_sheet: dict[str, Header] = {}
        for header in sorted(closest, key=self._fit, reverse=True):
            by_sheet.setdefault(header.grid.sheet, header)
        best = list(by_sheet.values())[:10]
        missing = self._missing(best[0]) if best else self.required
        titles = ", ".join(shown(self.own.get(name, name)) for name in missing)
        seen = ", ".join(map(_described, best)) or "missing"
        example = ", ".join(f"{name}: YOUR NAME" for name in missing)
        return InputError(
            f"{self.file} has no column {titles}; its header seems to be {seen}. "
            f"Name your own with {{file: ..., columns: {{{example}}}}}."
        )

    def _refuse_near_misses(self, header: Header) -> None:
        absent = [column.name for column in self.columns if column.name not in header.places]
        for name in absent:
            for title in header.unused.values():
                is_misspelt = get_close_matches(stem(title, has_unit=True), [name], cutoff=0.8)
                if is_misspelt or name in words(title):
                    raise doubtful_column(self.file, title, name)


def doubtful_column(file: str, title: str, name: str) -> InputError:
    """The error for a column that may or may not be the one of this name."""
    return InputError(
        f"{file}: the column {shown(title)} looks like '{name}'. If it is, say so with "
        f"{{file: ..., columns: {{{name}: {title}}}}}; if not, with {{file: ..., columns: {{{name}: null}}}}."
    )


def _described(header: Header) -> str:
    titles = [shown(title) for title in header.titles if title]
    text = f"[{', '.join(titles[:30])}]"
    if header.grid.sheet:
        text += f" on the sheet {shown(header.grid.sheet)}"
    return text
