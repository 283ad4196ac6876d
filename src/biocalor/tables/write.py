"""Tables out, as CSV, xlsx, Parquet or JSON. Text never becomes a formula."""

import io
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import BinaryIO

import polars as pl

from biocalor.errors import InputError
from biocalor.tables.cells import code_columns, retyped
from biocalor.tables.files import PathLike

FORMATS = (".csv", ".xlsx", ".parquet", ".json")
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^\s*([-+][\d.,]+([eE][-+]?\d+)?\s*%?|-+)\s*$"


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
    measured: Collection[str] = (),
) -> None:
    """Write ``frame``. All but CSV also hold ``about``, and xlsx and JSON hold the further ``tables``.

    Its ``measured`` columns hold numbers, whatever they look like.
    """
    if suffix == ".csv":
        write_csv(stream, frame, mark_encoding=True)
    elif suffix == ".parquet":  # through memory, since polars would wrap a full disk in an error of its own
        retyped(frame, measured).write_parquet(packed := io.BytesIO(), metadata={"biocalor": json.dumps(about)})
        stream.write(packed.getbuffer())
    elif suffix == ".json":
        further = ", ".join(f"{json.dumps(name)}: {table.write_json()}" for name, table in tables.items())
        stream.write(f'{{"about": {json.dumps(about)}, "tables": {{{further}}}, "rows": '.encode())
        stream.write(retyped(_flat(frame), measured).write_json().encode() + b"}\n")
    else:
        from biocalor.tables.workbook.write import workbook

        lines = [(key, line) for key, text in about.items() for line in ([text] if isinstance(text, str) else text)]
        notes = pl.DataFrame(lines, schema=["about", "text"], orient="row")
        sheets = {title: _flat(table) for title, table in {"results": frame, **tables, "about": notes}.items()}
        codes = {title: code_columns(table, measured) for title, table in sheets.items()}
        stream.write(workbook(sheets, {**codes, "about": {"text"}}))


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
