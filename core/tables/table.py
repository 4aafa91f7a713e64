"""Tables in CSV and xlsx files: their named columns, and reading cells with their row and column at hand."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import Any, TypeVar

from floorsweep.core.errors import InputError, shown
from floorsweep.core.fields import Spec
from floorsweep.core.tables import cells, headers, totals
from floorsweep.core.tables.columns import Column, HeaderSearch
from floorsweep.core.tables.files import Files, decoded
from floorsweep.core.tables.grids import WORKBOOKS, Grid, sheet_grids, text_grids
from floorsweep.core.times import UNITS, minutes, unit_length

T = TypeVar("T")

_NAME_THE_ENCODING = (
    "Save it as UTF-8, or give the table as {file: ..., encoding: NAME}: usually cp1252 for Western Windows, "
    "gb18030 for Chinese, or utf-16 for Excel's Unicode text."
)
_AMOUNT = re.compile(r"([\d.,]+) ?(\w+)")
_SHORT_CLOCK = re.compile(r"(\d+):([0-5]\d(?:\.\d+)?)")


class Source(Spec):
    """A table, and how to read it."""

    file: str
    sheet: str | None = None
    """Default: the one that has the columns."""
    columns: dict[str, str | None] = {}
    """Your own name for each column that differs, as in {product: Artikel}, or null for one to be left unread."""
    unit: str | None = None
    """Of times whose cell and header name none. Default: minutes."""
    decimal: cells.DecimalMark | None = None
    dates: cells.DateOrder | None = None
    encoding: str = "UTF-8"
    """Of a CSV file, such as cp1252, gb18030 or utf-16."""


def _grids(files: Files, source: Source) -> Sequence[Grid]:
    """Each way of seeing the file as rows: a workbook's sheets, or text split at each usual separator."""
    content = files.read(source.file)
    if source.file.casefold().endswith(WORKBOOKS):
        return sheet_grids(source.file, content, source.sheet)
    text = decoded(content, source.file, source.encoding, _NAME_THE_ENCODING)
    if "\0" in text[:10]:
        raise InputError(f"{source.file} is not {source.encoding} text. {_NAME_THE_ENCODING}")
    return text_grids(source.file, text)


class Table:
    """The named columns of a file, as tidy text, without the rows that are no data.

    A table of which only one column is wanted holds measurements. Any other holds records, such as orders.
    """

    def __init__(self, files: Files, source: Source, wanted: Sequence[Column]) -> None:
        self.source = source
        self.header = HeaderSearch(source.file, wanted, source.columns).find(_grids(files, source))
        self.titles = {name: self.header.titles[place] for name, place in self.header.places.items()}
        self._wanted = [column for column in wanted if column.name in self.titles]
        self._separator = self.header.grid.separator if len(self.header.titles) > 1 else ""
        holds_records = len(wanted) > 1

        self._cells = self.header.grid.rows(self._is_row)[self.header.number :]
        self.rows = list(range(self.header.number + 1, self.header.number + 1 + len(self._cells)))
        self.columns = {name: self.texts_at(place) for name, place in self.header.places.items()}
        self._keep(self._has_content())
        self._spread_merged_cells()
        self._drop_summaries(files, holds_records)
        self._refuse_extra_cells()
        if not self.rows:
            raise InputError(f"{source.file} has no rows below its header. Add some.")
        if self.header.unused and holds_records:
            files.note(f"{source.file}: these columns are not used: {', '.join(self.header.unused.values())}.")

    def texts_at(self, place: int) -> list[str]:
        """Any column, wanted or not."""
        return [cells.text_of(row[place]) if place < len(row) else "" for row in self._cells]

    def _is_row(self, texts: Sequence[str]) -> bool:
        """Whether a line of text has the form of one of this table's rows."""
        places = self.header.places
        if len(texts) <= max(places.values()):
            return False
        values = [texts[places[column.name]] for column in self._wanted if column.holds != "names"]
        if not any(values):
            return len(texts) == len(self.header.titles)
        return all(re.search(r"\d", value) for value in values if value)

    def _has_content(self) -> list[bool]:
        """By row: whether it is neither empty nor the header again."""
        titles = tuple(self.titles.values())
        return [any(texts) and texts != titles for texts in zip(*self.columns.values(), strict=True)]

    def _keep(self, kept: list[bool]) -> None:
        if all(kept):
            return
        self._cells = list(compress(self._cells, kept))
        self.rows = list(compress(self.rows, kept))
        self.columns = {name: list(compress(texts, kept)) for name, texts in self.columns.items()}

    def _spread_merged_cells(self) -> None:
        """A row that has nothing of its own is gone by now: it is the lower half of the row above, not another."""
        merges = list(self.header.grid.merges())
        if not merges:
            return
        index_of = {number - 1: index for index, number in enumerate(self.rows)}
        for merge in merges:
            value = cells.text_of(merge.value)
            names = [name for name, place in self.header.places.items() if place in merge.columns]
            indexes = [index_of[row] for row in merge.rows if row in index_of]
            for name in names:
                for index in indexes:
                    self.columns[name][index] = value

    def _drop_summaries(self, files: Files, holds_records: bool) -> None:
        content = self._records() if holds_records else self._measurements()
        found = content.summaries()
        if not found:
            return
        numbers = [str(self.rows[index]) for index in sorted(found)]
        if len(numbers) > 10:
            numbers[10:] = [f"and {len(numbers) - 10:,} more"]
        files.note(f"{self.source.file}: these rows are totals or the like, not data: {', '.join(numbers)}.")
        self._keep([index not in found for index in range(len(self.rows))])

    def _measurements(self) -> totals.MeasurementRows:
        ((name, place),) = self.header.places.items()
        width = max(map(len, self._cells), default=0)
        others = [self.texts_at(other) for other in range(width) if other != place]
        return totals.MeasurementRows(self.columns[name], others, self._amount)

    def _records(self) -> totals.RecordRows:
        lacking: dict[int, bool] = {}
        for column in sorted(self._wanted, key=lambda column: column.holds == "names"):
            lacking |= dict.fromkeys(self._unfit(column), column.holds == "names")
        by_sum = sorted(self._wanted, key=lambda column: not column.adds_up)
        telling = [column for column in self._wanted if column.known or column.need == "usual"]
        return totals.RecordRows(
            names=[self.columns[column.name] for column in self._wanted if column.holds == "names"],
            lacking=lacking,
            kinds=next((self.columns[column.name] for column in self._wanted if column.known), None),
            amounts=next((self.columns[column.name] for column in by_sum if column.holds != "names"), None),
            is_telling=len(telling) > 1,
            read=self._amount,
            whole_row=lambda index: [cells.text_of(cell) for cell in self._cells[index]],
        )

    def _unfit(self, column: Column) -> list[int]:
        """The rows whose cell in this column no record can have."""
        texts = self.columns[column.name]
        unfit = set()
        if column.holds == "names" or column.need == "usual":
            unfit.add("")
        if column.known:
            unfit |= {text for text in set(texts) if not _is_read_by(column.known, text)}
        return [index for index, text in enumerate(texts) if text in unfit]

    def _amount(self, text: str) -> totals.Amount | None:
        """A cell's figure, if it has one, for checking a total."""
        try:
            if not cells.is_number(text):
                return totals.Amount(minutes(text), 1e-6)
            value = self.number(text)
        except InputError:
            return None
        if abs(value) > 1e30:  # which no sum could hold, and which is refused later
            return None
        decimals = re.search(r"[.,](\d+)$", text)
        digits = len(decimals[1]) if decimals else 0
        return totals.Amount(value, rounding=0.501 * 10**-digits)

    def _refuse_extra_cells(self) -> None:
        width = self.header.width
        if not self._separator:
            return
        for number, row in zip(self.rows, self._cells, strict=True):
            if len(row) > width and any(map(cells.text_of, row[width:])):
                raise InputError(
                    f"{self.source.file}, row {number}: {shown(list(row))} has more cells than the header. "
                    "Put quotes around any value that contains the separator, such as a decimal comma."
                )

    def error(self, index: int, column: str, problem: str) -> InputError:
        """A problem with one cell, under its row's number in the file and its column's title."""
        return InputError(f"{self.source.file}, row {self.rows[index]}, column '{self.titles[column]}': {problem}")

    def each(self, column: str, read: Callable[[str], T], blank: Any = ...) -> list[T]:
        """Read a column. Empty cells, and an absent column, give `blank` where there is one."""
        texts = self.columns.get(column, [""] * len(self.rows))
        values: dict[str, T] = {}
        if blank is not ...:
            values[""] = blank
        for index, text in enumerate(texts):
            if text in values:
                continue
            try:
                if not text:
                    raise InputError("the cell is empty. Fill it in, or remove the row.")
                if text[0] in "#E" and (failure := cells.failure_in(text)):
                    raise InputError(failure)
                values[text] = read(text)
            except InputError as error:
                raise self.error(index, column, error.problem) from None
        return [values[text] for text in texts]

    def _value_texts(self) -> Iterator[str]:
        names = [column.name for column in self._wanted if column.holds != "names"]
        return chain.from_iterable(dict.fromkeys(self.columns[name]) for name in names)

    @cached_property
    def _mark(self) -> cells.DecimalMark | None:
        return self.source.decimal or cells.decimal_mark(self._value_texts())

    @cached_property
    def date_order(self) -> cells.DateOrder | None:
        return self.source.dates or cells.date_order(self._value_texts())

    def number(self, text: str, whole: bool = False) -> float:
        if cells.is_plain(text):
            return float(text)
        return cells.number(text, self._mark, self._separator, whole)

    def whole(self, low: int, high: int) -> Callable[[str], int]:
        """A reader of whole numbers within these limits."""

        def read(text: str) -> int:
            value = self.number(text, whole=True)
            if not value.is_integer() or not low <= value <= high:
                raise InputError(f"{shown(text)} is impossible. Give a whole number from {low:,} to {high:,}.")
            return int(value)

        return read

    def unit(self, column: str) -> headers.Unit:
        """Of the plain numbers in a column, by its title and the `unit` option. Its length is None if neither says."""
        title = self.titles[column]
        try:
            unit = headers.unit_of(title)
        except InputError as error:
            raise InputError(f"{self.source.file}, column {shown(title)}: {error.problem}") from None
        if unit == headers.Unit():  # the study may have asked for 'ct (s)' where the header has only 'ct'
            unit = headers.unit_of(self.source.columns.get(column) or column)
        if self.source.unit is None:
            if unit == headers.Unit():
                return self._unit_of_the_table()
            return unit
        given = unit_length(self.source.unit)
        if unit.length not in (None, given):
            raise InputError(
                f"{self.source.file}: the column {shown(title)} names another unit than {shown(self.source.unit)}. "
                "Remove `unit`, or correct the header.",
                "unit",
            )
        return headers.Unit(given, clock=unit.clock)

    def _unit_of_the_table(self) -> headers.Unit:
        """A unit in a caption or in a fellow column's title may be meant for this column too."""
        for caption in self.header.captions:
            if unit := headers.unit_in_caption(caption):
                return headers.Unit(doubt=f"names no unit, while a line above it says '{unit}'")
        for column in self._wanted:
            title = self.titles[column.name]
            if column.holds == "times" and headers.unit_of(title).length not in (None, 1):
                return headers.Unit(doubt=f"names no unit, while {shown(title)} does")
        return headers.Unit()

    def times(self, column: str, blank: Any = ...) -> list[float]:
        """A column of times, in minutes."""
        if column not in self.columns:
            return self.each(column, float, blank)
        unit = self.unit(column)
        if unit.length is None and (lengths := self._units_beside(column)):
            times = self.each(column, self._time_reader(headers.Unit(1)), blank)
            plain = map(cells.is_number, self.columns[column])
            return [time * length if bare else time for time, length, bare in zip(times, lengths, plain, strict=True)]
        return self.each(column, self._time_reader(unit), blank)

    def _units_beside(self, column: str) -> list[float] | None:
        """By row, from a column that gives the unit of each time, if there is one."""
        places = [place for place, title in self.header.unused.items() if headers.is_about_units(title)]
        next_place = self.header.places[column] + 1
        if next_place in places:
            places = [next_place]
        if len(places) != 1:
            return None
        texts = self.texts_at(places[0])
        lengths = {text: headers.unit_named(text) for text in set(texts)}
        if not any(length for text, length in lengths.items() if text.casefold() != "m"):  # which may be metres
            return None
        for index, (text, time) in enumerate(zip(texts, self.columns[column], strict=True)):
            if lengths[text] is None and cells.is_number(time):
                title = self.header.titles[places[0]]
                raise self.error(index, column, f"its unit in {shown(title)} is {shown(text)}. Give s, min, h or d.")
        return [lengths[text] or 1 for text in texts]

    def _time_reader(self, unit: headers.Unit) -> Callable[[str], float]:
        def read(text: str) -> float:
            if cells.is_number(text):
                if unit.doubt:
                    raise InputError(
                        f"the title {unit.doubt}. Put one unit in it, as in 'time (s)', "
                        "or give the table as {file: ..., unit: s}, with s, min, h or d."
                    )
                return minutes(self.number(text) * (unit.length or 1))
            amount = _AMOUNT.fullmatch(text)
            if amount and amount[2].casefold() in UNITS:
                return minutes(self.number(amount[1]) * unit_length(amount[2]))
            clock = _SHORT_CLOCK.fullmatch(text)
            if clock and unit.clock:
                return minutes((int(clock[1]) + float(clock[2]) / 60) * unit.clock)
            return minutes(text)

        return read


def _is_read_by(read: Callable[[str], object], text: str) -> bool:
    try:
        read(text)
    except InputError:
        return False
    return True
