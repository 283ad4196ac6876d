"""Workbooks (xlsx, xls, ods) to grids of cells, each as the spreadsheet shows it."""

import io
import logging
import re
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

import fastexcel
import polars as pl

from biocalor.errors import InputError
from biocalor.tables.files import File, check_unpacked_size
from biocalor.tables.layout.grid import HEAD_ROWS, Grid, text_head
from biocalor.tables.limits import check_size
from biocalor.tables.words import is_identifier
from biocalor.tables.workbook.shown import Shown, shown_texts
from biocalor.tables.workbook.xlsx import Xlsx

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns of every empty column


def read_workbook(file: File, sheet: str | None) -> dict[str, Grid]:
    """The sheet that is named, or else every visible one that holds something. Of our own output, the results."""
    try:
        inspect = _inspector(file)
        book = fastexcel.read_excel(file.data)
        names = [name for name in book.sheet_names if sheet is None or name.casefold() == sheet.casefold()]
        if not names:
            raise InputError(f'{file.name} has no sheet "{sheet}". Its sheets are {", ".join(book.sheet_names)}.')
        if names[0] == "results" and "about" in names:
            names = names[:1]
        grids = {}
        for name in names:
            shown = inspect(name)
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            check_size(file.name, rows=loaded.height, columns=loaded.width)
            if loaded.height and loaded.width and (sheet or loaded.visible == "visible"):
                grids[name] = _grid(book, loaded, shown)
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser, xlrd and calamine each fail in their own ways
        raise InputError(f"{file.name} cannot be opened as a workbook: it is damaged, or has a password.") from error
    return grids


def _inspector(file: File) -> Callable[[str], Callable[..., Shown]]:
    """Opens a sheet, which refuses one that is too large before calamine loads it, to give what its cells show."""
    if not file.data.startswith(b"PK"):
        from biocalor.tables.workbook.xls import xls_sheets

        sheets = xls_sheets(file.data)
    else:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        check_unpacked_size(archive, file.name)
        if "content.xml" not in archive.namelist():
            book = Xlsx(archive, file.name)
            return lambda name: book.sheet(name).shown
        from biocalor.tables.workbook.ods import ods_sheets

        sheets = ods_sheets(archive, file.name)
    return lambda name: lambda **_: sheets.get(name, Shown())


def _grid(book: Any, loaded: Any, inspect: Callable[..., Shown]) -> Grid:
    cells, first = loaded.to_polars(), loaded.available_columns()[0].absolute_index
    identifiers = [first + place for place, column in enumerate(cells.head(HEAD_ROWS)) if _holds_codes(column)]
    shown = inspect(padded=bool(identifiers))
    texts = shown_texts(shown.cells, identifiers).with_columns(pl.col("column") - first)
    texts = texts.filter(pl.col("row") < cells.height, pl.col("column").is_between(0, cells.width - 1))
    changed = {place: part for (place,), part in texts.group_by("column")}
    cells = cells.with_columns(
        cells.to_series(at).clone().scatter(part["row"], part["text"]) for at, part in changed.items()
    )
    merged = [(row, left - first, right - first) for row, left, right in shown.merged]
    return Grid(text_head(cells), partial(_typed, book, loaded.name, cells, set(changed)), None, merged, loaded.name)


def _holds_codes(column: pl.Series) -> bool:
    texts = column.drop_nulls()
    return any(map(is_identifier, texts.head(5))) and any(re.fullmatch(r"[\d.]+", text) for text in texts)


def _typed(book: Any, name: str, cells: pl.DataFrame, as_shown: set[int], first_row: int) -> pl.DataFrame:
    """The rows from ``first_row``, with columns of numbers or dates as such: their text has only nine decimals."""
    if (text := cells.slice(first_row)).is_empty() or not first_row:
        return text
    typed = book.load_sheet(name, header_row=None, skip_rows=first_row, schema_sample_rows=None).to_polars()
    exact = []
    for place, (as_text, column) in enumerate(zip(text, typed, strict=True)):
        if place in as_shown or column.dtype == pl.String or column.count() != as_text.count():
            column = as_text.str.strip_suffix(" 00:00:00")
        elif column.dtype.is_float() and ((column == column.round()) & (column.abs() < 1e15)).all():
            column = column.cast(pl.Int64)
        elif column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
            column = column.dt.date()
        exact.append(column.alias(as_text.name))
    return pl.DataFrame(exact)
