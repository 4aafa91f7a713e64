"""Text files and worksheets as rows of cells, before anything is known of their columns."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree import ElementTree

from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.tables.cells import UNCALCULATED
from floorsweep.core.tables.formulas import formulas_without_result

if TYPE_CHECKING:
    from _csv import Reader

    from python_calamine import CalamineSheet

Cells = Sequence[object]
RowTest = Callable[[Sequence[str]], bool]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"


class Merge(NamedTuple):
    """Cells that show as one. Rows and columns count from 0."""

    rows: range
    columns: range
    value: object


@dataclass
class TextGrid:
    """A text file, split at one separator."""

    file: str
    lines: list[str]
    separator: str
    sheet = ""

    def _records(self, lines: Sequence[str], strict: bool = False) -> "Reader":
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def top(self, count: int) -> Iterator[Cells]:
        try:
            yield from islice(self._records(self.lines), count)
        except csv.Error:
            return  # the separator is the wrong one, or `rows` will say what is amiss

    def rows(self, is_row: RowTest) -> Sequence[Cells]:
        """`is_row` tells a line of the table from a line of a long remark."""
        reader = self._records(self.lines)
        rows: list[Cells] = []
        first = 0
        try:
            for row in reader:
                last = reader.line_num
                if last > first + 1 or last == len(self.lines):
                    self._check_quotes(first, last, is_row)
                rows.append(row)
                first = last
        except csv.Error:  # a cell has grown past any sensible length
            raise self._open_quote(first) from None
        return rows

    def _check_quotes(self, first: int, last: int, is_row: RowTest) -> None:
        """A quoted cell may hold line breaks. It must end properly, and its lines must not be rows of the table."""
        lines = self.lines[first:last]
        if len(lines) == 1 and not any("\n" in cell for row in self._records(lines) for cell in row):
            return
        try:
            list(self._records(lines, strict=True))
        except csv.Error:
            raise self._open_quote(first) from None
        if sum(is_row(self._split(line)) for line in lines) > 1:
            raise self._open_quote(first)

    def _split(self, line: str) -> list[str]:
        return [cell.strip() for cell in line.replace('"', "").split(self.separator)]

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f"{self.file}, line {line + 1}: a quote opens in {shown(self.lines[line].strip())} and is not closed "
            'in that row. Close it or remove it. Inside quotes, write an inch mark twice, as in "6"" pipe".'
        )

    def merges(self) -> Iterator[Merge]:
        return iter(())


def text_grids(file: str, text: str) -> list[TextGrid]:
    lines = io.StringIO(text + "\n", newline=None).readlines()  # the last line, too, ends in a break
    return [TextGrid(file, lines, separator) for separator in SEPARATORS]


@dataclass
class SheetGrid:
    """One sheet of a workbook."""

    file: str
    content: bytes
    worksheet: "CalamineSheet"
    separator = ""

    @property
    def sheet(self) -> str:
        return self.worksheet.name

    def top(self, count: int) -> Iterator[Cells]:
        return iter(self.worksheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True))

    def rows(self, is_row: RowTest) -> Sequence[Cells]:
        return self._cells

    @cached_property
    def _cells(self) -> list[list[Any]]:
        rows: list[list[Any]] = self.worksheet.to_python(skip_empty_area=False, preserve_errors=True)
        for row, column in self._uncalculated():
            rows.extend([] for _ in range(row + 1 - len(rows)))
            rows[row].extend([""] * (column + 1 - len(rows[row])))
            rows[row][column] = UNCALCULATED
        return rows

    def merges(self) -> Iterator[Merge]:
        if _is_ods(self.file):
            if self._archive and re.search(rb'number-rows-spanned="(?!1")', self._archive.read("content.xml")):
                raise InputError(f"{self.file} has merged cells, which can be read only from xlsx. Save it as xlsx.")
            return
        for (top, left), (bottom, right) in self.worksheet.merged_cell_ranges:
            if top < len(self._cells) and left < len(self._cells[top]):
                rows = range(top, min(bottom + 1, len(self._cells)))
                yield Merge(rows, range(left, right + 1), self._cells[top][left])

    @cached_property
    def _archive(self) -> zipfile.ZipFile | None:
        stream = io.BytesIO(self.content)
        if zipfile.is_zipfile(stream):
            return zipfile.ZipFile(stream)
        return None

    def _uncalculated(self) -> list[tuple[int, int]]:
        """Programs that write formulas leave out the results, which calamine then gives as empty cells or as 0."""
        if self._archive is None or "xl/workbook.xml" not in self._archive.namelist():
            return []
        try:
            return list(formulas_without_result(self._archive, self.sheet))
        except (KeyError, ValueError, zipfile.BadZipFile, ElementTree.ParseError) as error:
            raise _unreadable(self.file, error) from None


def _is_ods(file: str) -> bool:
    return file.casefold().endswith(".ods")


def _unreadable(file: str, error: Exception) -> InputError:
    return InputError(f"{file} cannot be read as a workbook ({error}). Save it again as xlsx.")


def sheet_grids(file: str, content: bytes, sheet: str | None) -> list[SheetGrid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{file}: {unknown('sheet', sheet, book.sheet_names)}")
        names = book.sheet_names if sheet is None else [sheet]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=not _is_ods(file)) for name in names]
    except CalamineError as error:
        raise _unreadable(file, error) from None
    return [SheetGrid(file, content, worksheet) for worksheet in sheets]


Grid = TextGrid | SheetGrid
