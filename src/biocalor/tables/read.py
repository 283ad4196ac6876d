"""The one way in: a path, an upload, a frame or a mapping to a Table."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.messages import counted
from biocalor.options import Hint, option
from biocalor.tables.delimited import as_utf8, read_delimited
from biocalor.tables.files import MAX_UNPACKED_BYTES, File, PathLike, read_file
from biocalor.tables.frames import PandasFrame, from_pandas, from_records, is_pandas
from biocalor.tables.layout import Vocabulary, check_size, find_table
from biocalor.tables.table import UNNAMED, Table

TableSource = Annotated[
    PathLike | File | Table | pl.DataFrame | pl.LazyFrame | PandasFrame | Mapping[str, Any] | Sequence[Any],
    Hint(takes="table", help="A CSV, TSV, xlsx, xls, ods, Parquet or JSON table."),
]
"""A path, a File, a Table, a polars or pandas frame, one sample's mapping, a list of those, or a mapping of columns."""

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ANY_HEADER = Vocabulary()


def read_table(source: TableSource, vocabulary: Vocabulary = _ANY_HEADER, *, sheet: str | None = None) -> Table:
    """Read a table that has at least one row. A file's format is told by its content, not its name."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike | File):
        table = _read_file(read_file(source), vocabulary, sheet)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        table = _whole(UNNAMED, source.lazy().collect())
    elif is_pandas(source):
        table = replace(_whole(UNNAMED, from_pandas(source)), pandas_frame=source)
    elif isinstance(source, Mapping | Sequence):
        table = _whole(UNNAMED, from_records(source, UNNAMED))
    else:
        raise InputError(
            f"A {type(source).__name__} is not a table. Give a path, a mapping, or a pandas or polars frame."
        )
    if not len(table):
        raise InputError(f"{table.name} has no rows of data.")
    return table


def _whole(name: str, frame: pl.DataFrame) -> Table:
    return Table(name, frame, np.arange(1, frame.height + 1))


def _read_file(file: File, vocabulary: Vocabulary, sheet: str | None) -> Table:
    if file.data.startswith(b"PAR1"):
        return _whole(file.name, _read_parquet(file))
    if file.suffix == ".json":
        return _whole(file.name, _read_json(file))
    if file.data.startswith(_WORKBOOK_STARTS):
        from biocalor.tables.workbook import read_workbook

        grids = read_workbook(file, sheet)
    else:
        grids = {"": read_delimited(file)}
    tables = {name: table for name, grid in grids.items() if (table := find_table(grid, file.name, vocabulary))}
    if not tables:
        raise InputError(f"{file.name} has no rows of data.")
    return _join_sheets(tables, vocabulary) if len(grids) > 1 else next(iter(tables.values()))


def _join_sheets(tables: dict[str, Table], vocabulary: Vocabulary) -> Table:
    """The sheets that hold the job's columns, one below the other; without such columns, the largest sheet."""
    known = {name: sum(bool(vocabulary.names(header)) for header in table.columns) for name, table in tables.items()}
    best = max(tables, key=lambda name: (known[name], len(tables[name]) * len(tables[name].columns)))
    chosen = {name: table for name, table in tables.items() if name == best or known[name] > max(2, known[best] / 3)}
    message = f"Read from {counted(len(chosen), 'sheet')}: {', '.join(chosen)}; {option('sheet')} picks one."
    if len(chosen) == 1:
        return replace(tables[best], messages=[message, *tables[best].messages])
    frames = [table.extended({"sheet": pl.Series([name] * len(table))}) for name, table in chosen.items()]
    return Table(
        tables[best].name,
        pl.concat(frames, how="diagonal_relaxed"),
        np.concatenate([table.lines for table in chosen.values()]),
        [message],
        " ".join(table.title for table in chosen.values()),
        {header: bare for table in chosen.values() for header, bare in table.bare_headers.items()},
    )


def _read_parquet(file: File) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(io.BytesIO(file.data))
        check_size(file.name, rows=scan.select(pl.len()).collect().item(), columns=len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{file.name} is a damaged Parquet file.") from error
    if frame.estimated_size() > 2 * MAX_UNPACKED_BYTES:
        raise InputError(f"{file.name} unpacks to more than the limit of {2 * MAX_UNPACKED_BYTES / 1e6:,.0f} MB.")
    return frame


def _read_json(file: File) -> pl.DataFrame:
    """A list of samples, one sample, a mapping of columns (as lists, or as pandas writes it), or our own output."""
    try:
        content = json.loads(as_utf8(file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from error
    if isinstance(content, dict):
        lists = [value for value in content.values() if isinstance(value, list) and value]
        if records := [value for value in lists if isinstance(value[0], dict)]:
            content = content.get("rows", records[0])
        elif content and all(isinstance(value, dict) for value in content.values()):
            inner = list(dict.fromkeys(key for value in content.values() for key in value))
            check_size(file.name, rows=len(inner), columns=len(content))
            if all(key.isdigit() for key in inner):
                content = {header: [cells.get(key) for key in inner] for header, cells in content.items()}
            else:
                content = [{"sample": sample, **values} for sample, values in content.items()]
    return from_records(content, file.name)
