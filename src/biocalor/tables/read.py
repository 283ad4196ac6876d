"""The one way in: a path, an upload, a frame or a mapping to a Table."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.messages import Guess, counted
from biocalor.options import Hint
from biocalor.tables.delimited import as_utf8, read_delimited
from biocalor.tables.files import MAX_UNPACKED_BYTES, File, PathLike, read_file
from biocalor.tables.folders import input_files, is_result, tables_in
from biocalor.tables.frames import PandasFrame, from_pandas, from_records, is_pandas
from biocalor.tables.joining import joined, joined_sheets
from biocalor.tables.layout import Grid, Vocabulary, find_table, turned_table
from biocalor.tables.layout.grid import text_head
from biocalor.tables.layout.pasted import pasted_certificate
from biocalor.tables.limits import MAX_FILES, check_size
from biocalor.tables.table import UNNAMED, Table
from biocalor.tables.words import role

TableSource = Annotated[
    PathLike | File | Table | pl.DataFrame | pl.LazyFrame | PandasFrame | Mapping[str, Any] | Sequence[Any],
    Hint(
        "CSV, TSV, xlsx, xls, ods, Parquet or JSON files, or folders of them.",
        takes="table",
        many=True,
        files=input_files,
    ),
]
"""Files or folders, a Table, a polars or pandas frame, one sample's mapping, a list of those, or columns by name."""

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ANY_HEADER = Vocabulary()


def read_table(
    source: TableSource, vocabulary: Vocabulary = _ANY_HEADER, *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a table that has at least one row. A file's format is told by its content, not its name."""
    if isinstance(source, Table):
        return source
    sources = source if isinstance(source, list | tuple) and source else [source]
    if all(isinstance(one, str | os.PathLike | File) for one in sources):
        table = _read_files(sources, vocabulary, sheet, encoding)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        table = _whole(UNNAMED, source.lazy().collect(), vocabulary)
    elif is_pandas(source):
        table = _whole(UNNAMED, frame := from_pandas(source), vocabulary)
        table = replace(table, pandas_frame=source) if table.frame is frame else table
    elif isinstance(source, Mapping | Sequence):
        table = _whole(UNNAMED, from_records(source, UNNAMED), vocabulary)
    else:
        raise InputError(
            f"A {type(source).__name__} is not a table. Give a path, a mapping, or a pandas or polars frame."
        )
    if not len(table):
        raise InputError(f"{table.name} has no rows of data.")
    return table


def _whole(name: str, frame: pl.DataFrame, vocabulary: Vocabulary) -> Table:
    """A frame as it is, unless it is a certificate or a long export."""
    whole = Table(name, frame, np.arange(1, frame.height + 1))
    if "parameter" not in map(role, frame.columns[:60]) or any(dtype.is_nested() for dtype in frame.dtypes):
        return whole
    cells = pl.concat([pl.DataFrame({header: [header] for header in frame.columns}), frame.cast(pl.String)])
    found = turned_table(Grid(text_head(cells), cells.slice), name, vocabulary)
    return whole if found is None else replace(found, lines=found.lines - 1)


def _read_files(sources: Sequence[Any], vocabulary: Vocabulary, sheet: str | None, encoding: str | None) -> Table:
    """Several files get a ``file`` column. Of a folder or a wildcard, our own earlier output is passed over."""
    named = [one if isinstance(one, File) else Path(one) for one in sources]
    files = [file for one in named for file in (tables_in(one) if isinstance(one, Path) else [one])]
    if len(named) == 1 and files == named:
        return _read_file(read_file(sources[0]), vocabulary, sheet, encoding)
    if len(files) > MAX_FILES:
        raise InputError(f"There are more than the limit of {MAX_FILES:,} files. Give them in several runs.")
    tables, passed_over, cells, in_folders = [], [], 0, set(files) - set(named)
    for file in files:
        ours = isinstance(file, Path) and file in in_folders and is_result(file)
        table = None if ours else _read_file(read_file(file), vocabulary, sheet, encoding)
        if table is None or (file in in_folders and not any(map(vocabulary.names, table.columns))):
            passed_over.append(file.name)
        else:
            tables.append(table)
            check_size("The files", rows=1 + (cells := cells + len(table) * len(table.columns)) // 30, columns=30)
    name = str(sources[0]) if len(sources) == 1 else f"the {len(files):,} files"
    if not (tables := [table for table in tables if len(table)]):
        raise InputError(f"There is no table to read in {name}.")
    table = joined(
        tables, f"Read from {counted(len(tables), 'file')}.", "file", [Path(one.name).name for one in tables]
    )
    if passed_over:
        table.messages.append(Guess(f"Passed over, as earlier output or no such table: {', '.join(passed_over[:10])}."))
    return replace(table, name=name) if table.parts else table


def _read_file(file: File, vocabulary: Vocabulary, sheet: str | None, encoding: str | None) -> Table:
    if file.data.startswith(b"PAR1"):
        return _whole(file.name, _read_parquet(file), vocabulary)
    if file.data.startswith(_WORKBOOK_STARTS):
        from biocalor.tables.workbook.read import read_workbook

        grids = read_workbook(file, sheet)
    else:
        file = File(file.name, as_utf8(file, encoding))
        if file.suffix == ".json":
            return _whole(file.name, _read_json(file), vocabulary)
        grids = {"": pasted_certificate(file.data, file.name, vocabulary) or read_delimited(file)}
    tables = {name: table for name, grid in grids.items() if (table := find_table(grid, file.name, vocabulary))}
    if not tables:
        return Table(file.name, pl.DataFrame(), np.arange(0))
    if len(grids) == 1:
        return next(iter(tables.values()))
    return joined_sheets(
        tables, {name: sum(map(bool, map(vocabulary.names, one.columns))) for name, one in tables.items()}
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
        content = json.loads(file.data)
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
