"""Replications as Parquet and designs as CSV."""

import json
from collections.abc import Mapping, Sequence
from csv import DictReader
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as parquet
from numpy.typing import NDArray

from floorsweep.core.analysis import intervals
from floorsweep.core.analysis.metrics import Metrics
from floorsweep.core.arrays import Floats, Ints
from floorsweep.sweep.study.space import Design, Designs, Space, Variable

_NOTES = b"floorsweep"  # the key of our metadata in a Parquet file
_VALUES_AT_ONCE = 4_000_000  # while estimating, to bound the memory


def as_text(cell: str) -> str:
    """So that a spreadsheet does not take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _quoted(cell: str) -> str:
    escaped = as_text(cell).replace('"', '""')
    return f'"{escaped}"'


def _arrow(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> Any:
    """Built from its buffers, since `pyarrow.array` would import pandas."""
    if values.dtype.kind == "U":
        return pa.array(values.tolist(), pa.string(), mask=missing)
    valid = None
    if missing is not None and missing.any():
        valid = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def design_lines(path: Path, numbers: set[int]) -> dict[int, dict[str, str]]:
    """Some rows of designs.csv, which may be far too large to parse whole."""
    starts = {str(number).encode() for number in numbers}
    with path.open("rb") as file:
        lines = [file.readline(), *(line for line in file if line[: line.find(b",")] in starts)]
    return {int(row["design"]): row for row in DictReader(line.decode("utf-8-sig") for line in lines)}


def design_in(space: Space, row: Mapping[str, str]) -> Design:
    """The design of a row of designs.csv. The base design has empty cells where it is outside the space."""
    cells = [row.get(variable.path) or row.get(f"'{variable.path}", "") for variable in space.variables]
    if not all(cells):
        return ()
    return tuple(_position(variable, cell) for variable, cell in zip(space.variables, cells, strict=True))


def _position(variable: Variable, cell: str) -> int:
    if variable.is_number:
        return variable.position[float(cell)]
    if cell in variable.position:
        return variable.position[cell]
    return variable.position[cell[1:]]  # without the apostrophe of `as_text`


class ResultTables:
    """The columns of one study's tables, and how its designs and replications are encoded in them."""

    def __init__(self, space: Space, metrics: Metrics) -> None:
        self.space = space
        self.metrics = metrics
        self.paths = [variable.path for variable in space.variables]

    def title(self, metric: str) -> str:
        """A station's `setup` is both a share of time and a thing to vary."""
        return f"{metric}.share" if metric in self.paths else metric

    def matrix(self, designs: Sequence[Design]) -> Designs:
        """With -1 throughout for a base design that is outside the space."""
        outside = (-1,) * len(self.paths)
        return np.array([design or outside for design in designs], np.int64).reshape(len(designs), len(outside))

    def _variables(self, designs: Designs, for_spreadsheet: bool = False) -> dict[str, Any]:
        columns = {}
        for variable, positions in zip(self.space.variables, designs.T, strict=True):
            labels = variable.labels
            if for_spreadsheet and not variable.is_number:
                labels = np.array([as_text(cell) for cell in labels.tolist()])
            columns[variable.path] = _arrow(labels[positions], positions < 0)
        return columns

    def replications(self, numbers: Ints, designs: Designs, replications: Ints, rows: Floats, notes: Any) -> bytes:
        """A Parquet file. The arrays have an entry per replication."""
        columns = {"design": _arrow(numbers), **self._variables(designs), "replication": _arrow(replications)}
        for name, column in zip(self.metrics.columns, rows.T.copy(), strict=True):
            columns[self.title(name)] = _arrow(column)
        sink = pa.BufferOutputStream()
        table = pa.Table.from_arrays(list(columns.values()), list(columns), metadata={_NOTES: json.dumps(notes)})
        parquet.write_table(
            table,
            sink,
            compression="zstd",
            use_dictionary=False,
            use_byte_stream_split=list(map(self.title, self.metrics.columns)),
            write_statistics=["design"],
        )
        return sink.getvalue().to_pybytes()  # type: ignore[no-any-return]

    def read_replications(self, path: Path) -> tuple[Floats, Any]:
        """The rows and the notes of a Parquet file."""
        with parquet.ParquetFile(path) as file:
            table = file.read([self.title(name) for name in self.metrics.columns], use_threads=False)
            notes = json.loads(file.schema_arrow.metadata[_NOTES])
        return np.column_stack([column.to_numpy() for column in table.columns]), notes

    def estimates(self, rows: Floats) -> Floats:
        """From rows by design and replication: by design, each metric's mean and half-width in turn."""
        names = self.metrics.names
        estimates = np.full((len(rows), len(names), 2), np.nan)
        if rows.size:
            step = max(1, _VALUES_AT_ONCE // (rows.shape[0] * rows.shape[1]))
            for start in range(0, len(names), step):
                found = intervals.estimates(self.metrics, rows, names[start : start + step])
                estimates[:, start : start + step] = np.stack(found, axis=2)
        return estimates.reshape(len(rows), -1)

    def header(self, *more: str) -> bytes:
        """The first line of designs.csv, with more columns of labels after `status`."""
        figures = [f"{self.title(name)}{suffix}" for name in self.metrics.names for suffix in ("", ".half_width")]
        titles = ["design", *self.paths, "status", *more, "replications", *figures]
        return ",".join(map(_quoted, titles)).encode("utf-8-sig") + b"\n"

    def designs(
        self, numbers: Ints, designs: Designs, labels: Sequence[Sequence[str]], counts: Ints, estimates: Floats
    ) -> bytes:
        """Lines of designs.csv. `labels` holds the column `status`, and any more that the header names."""
        columns = [_arrow(numbers), *self._variables(designs, for_spreadsheet=True).values()]
        columns += [*(pa.array(list(column), pa.string()) for column in labels), _arrow(counts)]
        columns += [_arrow(column, np.isnan(column)) for column in estimates.T.copy()]
        sink = pa.BufferOutputStream()
        table = pa.Table.from_arrays(columns, [str(index) for index in range(len(columns))])
        csv.write_csv(table, sink, csv.WriteOptions(include_header=False))
        return sink.getvalue().to_pybytes()  # type: ignore[no-any-return]
