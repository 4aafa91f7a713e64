"""A study's values from Python, as YAML would have given them. A DataFrame becomes a CSV file that the study names."""

import csv
import hashlib
import io
import re
import sys
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from floorsweep.core.errors import InputError, Place, shown
from floorsweep.core.tables.cells import Stored, text_of
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.headers import unit_of
from floorsweep.sweep.study.yaml_text import Numeral

if TYPE_CHECKING:
    import pandas as pd

_FRAME_FILE = re.compile(r"dataframe-[0-9a-f]{12}\.csv")
_KEYS = {None: "null", True: "true", False: "false"}


def plain(value: Any, files: Files, place: Place = ()) -> Any:
    """The tables in it are added to `files`. Classes and functions stay as they are, for `store_objects`."""
    if value is None or type(value) in (str, int, float, bool, Numeral) or callable(value):
        return value
    if isinstance(value, Mapping):
        return {_key(key): plain(item, files, (*place, _key(key))) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, files, (*place, index)) for index, item in enumerate(value)]
    pandas = sys.modules.get("pandas")  # which takes long to import
    if pandas and isinstance(value, pandas.DataFrame):
        return _as_csv_file(value, files)
    if pandas and isinstance(value, pandas.Series):
        return _series(value, files, place)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        value = value.astype(f"{value.dtype.kind}8[us]")  # or `tolist` gives bare nanoseconds
    if hasattr(value, "tolist"):
        return plain(value.tolist(), files, place)
    if isinstance(value, timedelta):
        return text_of(value)
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, str):
        return str.__str__(value)  # the text itself, also of an enum's member
    return str(value)


def is_frame(file: str) -> bool:
    """Such a file is UTF-8, whatever the study says of the file that it replaces."""
    return bool(_FRAME_FILE.fullmatch(file))


def _key(key: object) -> str:
    if key is None or isinstance(key, bool):
        return _KEYS[key]
    return str(key)


def _series(series: "pd.Series[Any]", files: Files, place: Place) -> Any:
    """As a `file`, it is a table whose header is its name. Anywhere else it is a list."""
    key = str(place[-1]).rpartition(".")[2] if place else ""
    if key == "file":
        return _as_csv_file(series.to_frame(), files)
    if key != "values":
        return plain(series.tolist(), files, place)
    if series.dtype.kind != "m" and _names_another_unit(str(series.name)):
        # A Series keeps its name when it is divided by 60, so the name alone proves nothing.
        raise InputError(
            f"the Series is named {shown(series.name)}, while `values` are minutes. If it is in minutes, give its "
            "`to_numpy()`; if not, give it as `file`, with its name as `column`.",
            *place,
        )
    return plain(series.dropna().tolist(), files, place)


def _names_another_unit(title: str) -> bool:
    try:
        return unit_of(title).length not in (None, 1)
    except InputError:
        return True


def _as_csv_file(frame: "pd.DataFrame", files: Files) -> str:
    """The file is named after its content, so that other data make another study."""
    titles = [_title(label) for label in frame.columns]
    columns = [_texts(frame.iloc[:, place]) for place in range(len(titles))]
    for level, label in enumerate(frame.index.names):  # it may hold the orders' names, or the word Total
        has_own_title = label is not None and _title(label) not in titles
        titles.insert(level, _title(label) if has_own_title else "")
        columns.insert(level, _texts(frame.index.get_level_values(level).to_series()))
    if any("," in text for column in columns for text in column):
        columns = [list(map(_unmistakable, column)) for column in columns]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([titles, *zip(*columns, strict=True)])
    content = text.getvalue().encode(errors="replace")
    name = f"dataframe-{hashlib.sha256(content).hexdigest()[:12]}.csv"
    files.contents[name] = content
    return name


def _title(label: object) -> str:
    levels = label if isinstance(label, tuple) else (label,)
    return text_of(" ".join(map(str, levels)))


def _texts(column: "pd.Series[Any]") -> list[str]:
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_missing else text_of(cell) for cell, is_missing in pairs]


def _unmistakable(text: str) -> str:
    """Beside text with decimal commas, the number 1.234 would be read as 1234."""
    if isinstance(text, Stored):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", text)
    return text
