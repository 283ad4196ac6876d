"""Tables out, as CSV, xlsx, Parquet or JSON. Text never becomes a formula."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import polars as pl

from biocalor.errors import InputError
from biocalor.tables.cells import retyped
from biocalor.tables.files import PathLike

FORMATS = (".csv", ".xlsx", ".parquet", ".json")
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^\s*([-+][\d.,]+([eE][-+]?\d+)?\s*%?|-+)\s*$"
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384


def table_format(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"{path}: a table's name must end in one of {', '.join(FORMATS)}.")
    return suffix


def write_table(
    stream: BinaryIO,
    suffix: str,
    frame: pl.DataFrame,
    about: Mapping[str, str | list[str]],
    tables: Mapping[str, pl.DataFrame],
) -> None:
    """Write ``frame``. All but CSV also hold ``about``, and xlsx and JSON hold the further ``tables``."""
    if suffix == ".csv":
        write_csv(stream, frame, mark_encoding=True)
    elif suffix == ".parquet":
        retyped(frame).write_parquet(stream, metadata={"biocalor": json.dumps(about)})
    elif suffix == ".json":
        further = ", ".join(f"{json.dumps(name)}: {table.write_json()}" for name, table in tables.items())
        stream.write(f'{{"about": {json.dumps(about)}, "tables": {{{further}}}, "rows": '.encode())
        stream.write(retyped(_flat(frame)).write_json().encode() + b"}\n")
    else:
        lines = [(key, line) for key, text in about.items() for line in ([text] if isinstance(text, str) else text)]
        notes = pl.DataFrame(lines, schema=["about", "text"], orient="row")
        _write_workbook(stream, {"results": retyped(frame), **tables, "about": notes})


def write_csv(stream: BinaryIO, frame: pl.DataFrame, *, header: bool = True, mark_encoding: bool = False) -> None:
    """CSV in UTF-8. With ``mark_encoding``, text beyond ASCII gets the byte-order mark that Excel needs."""
    frame = _flat(frame)
    headers = _as_text(pl.Series(frame.columns, dtype=pl.String))
    cells = pl.all().str
    text = frame.select(pl.col(pl.String))
    odd = text.select(cells.contains(rf"{_FORMULA}|[^\x00-\x7f]").any()).row(0, named=True) if text.width else {}
    suspects = [frame[name] for name, found in odd.items() if found]
    frame = frame.with_columns(_as_text(column) for column in suspects)
    frame.columns = headers.to_list()
    beyond_ascii = any(column.str.contains(r"[^\x00-\x7f]").any() for column in [headers, *suspects])
    frame.write_csv(stream, include_header=header, include_bom=mark_encoding and beyond_ascii)


def _as_text(column: pl.Series) -> pl.Series:
    formula = column.str.contains(_FORMULA) & ~column.str.contains(_HARMLESS)
    return ("'" + column).zip_with(formula.fill_null(False), column).alias(column.name)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with lists, categories and other types that a sheet lacks as text."""
    return frame.with_columns(
        pl.Series(column.name, [None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
        for column in frame
        if not (column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Null))
    )


def _write_workbook(stream: BinaryIO, sheets: Mapping[str, pl.DataFrame]) -> None:
    import io

    import xlsxwriter

    if any(frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS for frame in sheets.values()):
        raise InputError("The table is too large for an Excel sheet. Write CSV or Parquet.")
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    dates = {"default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    with xlsxwriter.Workbook(packed := io.BytesIO(), {**options, **dates, "constant_memory": True}) as book:
        bold, timed = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for number, (name, frame) in enumerate(sheets.items(), 1):
            name = re.sub(r"[\[\]:*?/\\']", " ", name)[:27]
            sheet = book.add_worksheet(
                f"{name} {number}" if any(name.lower() == s.name.lower() for s in book.worksheets()) else name
            )
            sheet.freeze_panes(1, 0)
            frame = _flat(frame)
            writers = []
            for place, column in enumerate(frame):
                longest = column.head(100).str.len_chars().to_numpy() if column.dtype == pl.String else [0]
                sheet.set_column(place, place, min(60, max(10, len(column.name), *longest) + 2))
                sheet.write_string(0, place, column.name, bold)
                write = sheet.write_string if column.dtype == pl.String else sheet.write
                style = timed if column.dtype == pl.Datetime else None
                writers.append((place, sheet.write_number if column.dtype.is_numeric() else write, style))
            for row, cells in enumerate(frame.iter_rows(), 1):
                for (place, write, style), cell in zip(writers, cells, strict=True):
                    if cell is not None and cell != "":
                        write(row, place, cell, style)
    stream.write(packed.getvalue())
