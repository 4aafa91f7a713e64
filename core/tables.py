"""Tables in CSV and xlsx files: finding the header, and reading cells with their row and column at hand."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import time, timedelta
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from charset_normalizer import from_bytes

from floorsweep.core import cells
from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.spec import Spec
from floorsweep.core.times import UNITS, minutes, unit_length

T = TypeVar("T")

LARGEST_FILE = 500_000_000
_HEADER_WITHIN = 50  # rows
_OTHER_NAMES = {
    "order": ("orderid", "orderno", "ordernumber"),
    "quantity": ("qty",),
    "due": ("duedate", "duetime"),
    "arrival": ("arrivaldate", "arrivaltime"),
}


def decoded(content: bytes, name: str, names: Collection[str] = ()) -> str:
    """Where a short file reads as Western text and as Chinese, the reading with the study's `names` in it is right."""
    readings = from_bytes(content, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=1.0)
    if not readings:
        raise InputError(f"{name} is not text. Save it as UTF-8.")
    return str(max(readings, key=lambda way: ("utf_8" in way.could_be_from_charset, sum(n in str(way) for n in names))))


@dataclass
class Files:
    """The files that a study names, read once, so that they travel with it and cannot change under it."""

    folder: Path = Path()
    contents: dict[str, bytes] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    _parsed: dict[Any, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Files, (self.folder, self.contents, self.notes)

    def has(self, name: str) -> bool:
        return name in self.contents or (self.folder / name).is_file()

    def read(self, name: str) -> bytes:
        if name not in self.contents:
            path = self.folder / name
            if not path.is_file():
                near = get_close_matches(path.name, [other.name for other in islice(path.parent.glob("*"), 1000)], 1)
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


class Source(Spec):
    """A table, and how to read it."""

    file: str
    sheet: str | None = None
    """Default: the one that has the columns."""
    columns: dict[str, str] = {}
    """Your own name for each column that differs, as in {product: Artikel}."""
    unit: str | None = None
    """Of times that carry none. Default: that in the header, as in 'time (s)', else minutes."""
    decimal: cells.DecimalMark | None = None
    dates: cells.DateOrder | None = None


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return " ".join((cell if cell.isascii() else unicodedata.normalize("NFC", cell)).split())
    if isinstance(cell, time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds()} s"
    if isinstance(cell, float):  # four decimals or more, which no one can take for a group of thousands
        return str(int(cell)) if cell.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell))
    return str(cell)


def _bare(title: str) -> tuple[str, str | None]:
    """A column's name without case and punctuation, and the unit in brackets after it."""
    title = unicodedata.normalize("NFKC", title).casefold()
    found = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", title) or re.fullmatch(r"(.+?)[ _](s|sec|min|h|hours)", title)
    return re.sub(r"[\W_]", "", found[1] if found else title), found[2] if found else None


def _grids(
    source: Source, content: bytes, names: Collection[str]
) -> Iterator[tuple[str, str, Iterator[Sequence[object]]]]:
    """Each way of seeing the file as rows: a workbook's sheets, or text split at each usual separator."""
    if Path(source.file).suffix.casefold() not in {".xlsx", ".xlsm", ".xls", ".ods"}:
        text = decoded(content, source.file, names)
        for separator in ",;\t|":
            yield "", separator, csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        return
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise InputError(f"{source.file} cannot be read as a workbook ({error}). Save it again as xlsx.") from None
    if source.sheet is not None and source.sheet not in book.sheet_names:
        raise InputError(f"{source.file}: {unknown('sheet', source.sheet, book.sheet_names)}")
    for sheet in [source.sheet] if source.sheet else book.sheet_names:
        yield sheet, "", iter(book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False))


class Table:
    """The named columns of a file, as tidy text."""

    def __init__(
        self,
        files: Files,
        source: Source,
        required: Sequence[str],
        optional: Sequence[str] = (),
        names: Iterable[str] = (),
    ) -> None:
        self._names = [name for name in (*required, *source.columns.values(), *names) if not name.isascii()][:100]
        self.source, self._wanted = source, [*required, *optional]
        for name in source.columns:
            if name not in self._wanted:
                raise InputError(unknown("column", name, self._wanted), "columns", name)
        try:
            start, header, rows = self._find_header(files, [*required, *source.columns])
            self._places = self._match(header)
            self.titles = {name: header[place] for name, place in self._places.items()}
            self._note_others(files, header)
            self._read(start, header, rows)
        except csv.Error as error:
            raise InputError(f"{source.file} is not a readable table ({error}). Save it as CSV or xlsx.") from None

    def _match(self, header: list[str]) -> dict[str, int]:
        places, bare = {}, [_bare(title)[0] for title in header]
        for name in self._wanted:
            own = self.source.columns.get(name)
            names = [_bare(own)[0]] if own else [_bare(name)[0], *_OTHER_NAMES.get(name, ())]
            found = [place for place, title in enumerate(bare) if title in names]
            found = [place for place in found if header[place] == (own or name)] or found
            if len(found) > 1:
                titles = " and ".join(shown(header[place]) for place in found)
                raise InputError(f"{self.source.file}: the columns {titles} could both be '{name}'. Rename one.")
            if found:
                places[name] = found[0]
        return places

    def _find_header(self, files: Files, required: list[str]) -> tuple[int, list[str], Iterator[Sequence[object]]]:
        closest: dict[str, tuple[int, list[str], list[str]]] = {}  # by sheet: the fit, what is missing, the header
        headers = []
        for sheet, separator, rows in _grids(self.source, files.read(self.source.file), self._names):
            for number, row in enumerate(islice(rows, _HEADER_WITHIN), 1):
                header = [_text(cell) for cell in row]
                missing = [name for name in required if name not in self._match(header)]
                if not missing:
                    headers.append((sheet, separator, number, header, rows))
                    break
                fit = 1000 * (len(required) - len(missing)) + sum(map(bool, header))
                if sheet not in closest or fit > closest[sheet][0]:
                    closest[sheet] = fit, missing, [title for title in header if title]
        if len({sheet for sheet, *_ in headers}) > 1:
            sheets = " and ".join(shown(sheet) for sheet, *_ in headers)
            raise InputError(
                f"{self.source.file}: the sheets {sheets} both fit. Choose with {{file: ..., sheet: ...}}."
            )
        if headers:
            # A lone column fits under every separator; a semicolon then keeps decimal commas whole.
            _, self._separator, number, header, rows = max(headers, key=lambda way: (len(way[3]), way[1] == ";"))
            self._separator = self._separator if len(header) > 1 else ""
            return number, header, rows
        missing = max(closest.values(), key=lambda attempt: attempt[0], default=(0, required))[1]
        titles = ", ".join(shown(self.source.columns.get(name, name)) for name in missing)
        seen = ", ".join(
            f"[{', '.join(map(shown, header[:30]))}]" + f" on the sheet {shown(sheet)}" * bool(sheet)
            for sheet, (*_, header) in islice(closest.items(), 10)
        )
        raise InputError(
            f"{self.source.file} has no column {titles}; its header seems to be {seen or 'missing'}. "
            f"Name your own with {{file: ..., columns: {{{', '.join(f'{name}: YOUR NAME' for name in missing)}}}}}."
        )

    def _note_others(self, files: Files, header: list[str]) -> None:
        others = [title for place, title in enumerate(header) if title and place not in self._places.values()]
        for name in set(self._wanted) - set(self._places):
            for title in others:
                if get_close_matches(_bare(title)[0], [name], cutoff=0.8) or name in title.casefold().split():
                    raise InputError(
                        f"{self.source.file}: the column {shown(title)} looks like '{name}'. If it is, say so with "
                        f"{{file: ..., columns: {{{name}: {title}}}}}; if not, rename it."
                    )
        if others and len(self._wanted) > 1:
            files.notes[f"{self.source.file}: these columns are not used: {', '.join(others)}."] = None

    def _read(self, start: int, header: list[str], rows: Iterator[Sequence[object]]) -> None:
        self.rows: list[int] = []
        self.columns: dict[str, list[str]] = {name: [] for name in self._places}
        width, titles = max(place for place, title in enumerate(header) if title) + 1, list(self.titles.values())
        for number, row in enumerate(rows, start + 1):
            texts = [_text(row[place]) if place < len(row) else "" for place in self._places.values()]
            if not any(texts) or texts == titles:
                continue
            if self._separator and any(map(_text, row[width:])):
                raise InputError(
                    f"{self.source.file}, row {number}: {shown(list(row))} has more cells than the header. "
                    "Put quotes around any value that contains the separator, such as a decimal comma."
                )
            self.rows.append(number)
            for column, text in zip(self.columns.values(), texts, strict=True):
                column.append(text)
        if not self.rows:
            raise InputError(f"{self.source.file} has no rows below its header. Add some.")

    def error(self, index: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.source.file}, row {self.rows[index]}, column '{self.titles[column]}': {problem}")

    def each(self, column: str, read: Callable[[str], T], blank: Any = ...) -> list[T]:
        """Read a column. Empty cells, and an absent column, give `blank` where there is one."""
        texts = self.columns.get(column, [""] * len(self.rows))
        values: dict[str, T] = {} if blank is ... else {"": blank}
        for index, text in enumerate(texts):
            if text not in values:
                try:
                    if not text:
                        raise InputError("the cell is empty. Fill it in, or remove the row.")
                    values[text] = read(text)
                except InputError as error:
                    raise self.error(index, column, error.problem) from None
        return [values[text] for text in texts]

    def _value_texts(self) -> Iterator[str]:
        names = {"order", "product", "station"}
        return chain.from_iterable(dict.fromkeys(texts) for name, texts in self.columns.items() if name not in names)

    @cached_property
    def _mark(self) -> cells.DecimalMark | None:
        return self.source.decimal or cells.decimal_mark(self._value_texts())

    @cached_property
    def date_order(self) -> cells.DateOrder | None:
        return self.source.dates or cells.date_order(self._value_texts())

    def number(self, text: str, whole: bool = False) -> float:
        return cells.number(text, self._mark, self._separator, whole)

    def whole(self, low: int, high: int) -> Callable[[str], int]:
        def read(text: str) -> int:
            if not (value := self.number(text, whole=True)).is_integer() or not low <= value <= high:
                raise InputError(f"{shown(text)} is impossible. Give a whole number from {low:,} to {high:,}.")
            return int(value)

        return read

    def unit(self, column: str) -> str | None:
        return self.source.unit or _bare(self.titles.get(column, ""))[1]

    def time(self, column: str) -> Callable[[str], float]:
        unit = self.unit(column) or "min"

        def read(text: str) -> float:
            if cells.is_number(text):
                return minutes(self.number(text) * unit_length(unit))
            amount = re.fullmatch(r"([\d.,]+) ?(\w+)", text)
            if amount and amount[2].casefold() in UNITS:
                return minutes(self.number(amount[1]) * unit_length(amount[2]))
            return minutes(text)

        return read


def folded(name: str) -> str:
    """The same for spellings of a name that differ only in case, width, spaces or a stray mark at the end."""
    return _text(unicodedata.normalize("NFKC", name)).casefold().rstrip(".,;\0")


def name_reader(kind: str, names: Sequence[str] | Mapping[str, Any]) -> Callable[[str], str]:
    """Finds a name of the study as a table spells it: in any letter case, or as a number without its leading zeros."""
    exact, loose = set(names), {}

    def key(name: str) -> str:
        return folded(name).lstrip("0")

    for name in names:
        loose[key(name)] = name if key(name) not in loose else ""

    def read(text: str) -> str:
        if found := text if text in exact else loose.get(key(text)):
            return found
        raise InputError(unknown(kind, text, islice(names, 2000)))

    return read
