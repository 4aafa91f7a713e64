"""Finding the formulas in an xlsx file that have never been calculated, from its XML."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

_FORMULA_WITHOUT_RESULT = re.compile(rb"f(?<=[/:]f)>(?!<(?:\w+:)?v>(?!0?<))|f(?<=[<:]f)(?: [^<>]*)?/>(?!<v>(?!0?<))")


def formulas_without_result(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    """The row and the column of each, from 0."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    markup = archive.read(_sheet_path(archive, workbook, sheet))
    if not _FORMULA_WITHOUT_RESULT.search(markup):  # a quick look, since parsing takes much longer
        return
    zero_stands_in = any(mode.get("fullCalcOnLoad") in {"1", "true"} for mode in workbook.iterfind("{*}calcPr"))
    row_number = 0
    for _, row in ElementTree.iterparse(io.BytesIO(markup)):
        if not row.tag.endswith("}row"):
            continue
        row_number = int(row.get("r", row_number + 1))
        column = -1
        for cell in row:
            column = _column_of(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            if cell.find("{*}f") is not None and _lacks_result(cell, zero_stands_in):
                yield row_number - 1, column
        row.clear()


def _lacks_result(cell: ElementTree.Element, zero_stands_in: bool) -> bool:
    result = cell.findtext("{*}v")
    if cell.get("t") in {"str", "inlineStr"}:  # a formula may well give empty text
        return result is None and cell.find("{*}is") is None
    if result == "0":
        return zero_stands_in
    return not result


def _sheet_path(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet: str) -> str:
    entries = {entry.get("name"): entry for entry in workbook.iterfind("{*}sheets/{*}sheet")}
    (link,) = [value for key, value in entries[sheet].items() if key.endswith("}id")]
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.attrib["Target"] for relation in relations}
    return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")


def _column_of(reference: str) -> int:
    """From 0, for a reference such as AB12."""
    number = 0
    for letter in reference.rstrip("0123456789")[:3].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
