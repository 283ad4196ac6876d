"""Workbooks (xlsx, xls, ods) to grids of cells."""

import io
import logging
import re
import zipfile
from functools import partial
from typing import Any
from xml.etree import ElementTree

import fastexcel
import polars as pl

from biocalor.errors import InputError
from biocalor.tables.files import File, check_unpacked_size
from biocalor.tables.layout import Grid, check_size, text_head

_BUILT_IN_PERCENT = {"9", "10"}

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns of every empty column


def read_workbook(file: File, sheet: str | None) -> dict[str, Grid]:
    """The sheet that is named, or else every visible one that holds something."""
    try:
        percent_cells = {}
        if file.data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
                check_unpacked_size(archive, file.name)
                percent_cells = _inspect_xlsx(archive, file.name)
        book = fastexcel.read_excel(file.data)
        names = [name for name in book.sheet_names if sheet is None or name.casefold() == sheet.casefold()]
        if not names:
            raise InputError(f'{file.name} has no sheet "{sheet}". Its sheets are {", ".join(book.sheet_names)}.')
        grids = {}
        for name in names:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            check_size(file.name, rows=loaded.height, columns=loaded.width)
            if loaded.height and (sheet or loaded.visible == "visible"):
                cells = _with_percent_signs(loaded.to_polars(), percent_cells.get(name, {}))
                grids[name] = Grid(text_head(cells), partial(_typed, book, name, cells))
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser and calamine each fail in their own ways
        raise InputError(f"{file.name} cannot be opened as a workbook: it is damaged, or has a password.") from error
    return grids


def _typed(book: Any, name: str, cells: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """The rows from ``first_row``, with columns of numbers or dates as such: their text has only nine decimals."""
    if (text := cells.slice(first_row)).is_empty():
        return text
    typed = book.load_sheet(name, header_row=None, skip_rows=first_row, schema_sample_rows=None).to_polars()
    exact = []
    for as_text, column in zip(text, typed, strict=True):
        if column.dtype == pl.String or column.count() != as_text.count() or as_text.str.ends_with("%").any():
            column = as_text
        elif column.dtype.is_float() and ((column == column.round()) & (column.abs() < 1e15)).all():
            column = column.cast(pl.Int64)
        elif column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
            column = column.dt.date()
        exact.append(column.alias(as_text.name))
    return pl.DataFrame(exact)


def _inspect_xlsx(archive: zipfile.ZipFile, name: str) -> dict[str, dict[int, list[int]]]:
    """Refuse a sheet whose extent would not fit in memory, and find the rows of each column that show as percent.

    A cell that shows 8.5% stores 0.085, and only its style says so. Columns count from the first one in use.
    """
    if not {"xl/workbook.xml", "xl/styles.xml"} <= set(archive.namelist()):
        return {}
    styles, book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}"))
        for part in ("styles.xml", "workbook.xml", "_rels/workbook.xml.rels")
    )
    formats = _BUILT_IN_PERCENT | {
        style.get("numFmtId")
        for style in styles.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|\\.', "", style.get("formatCode", ""))
    }
    percent = [str(i) for i, style in enumerate(styles.iterfind("{*}cellXfs/*")) if style.get("numFmtId") in formats]
    parts = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    found = {}
    for sheet in book.iterfind("{*}sheets/*"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        xml = pl.Series("tag", [archive.read(f"xl/{parts[link]}").decode()])
        tags = xml.str.extract_all(r"<c [^>]*[^/]>").explode().drop_nulls().to_frame()
        cells = tags.select(
            letters=pl.col("tag").str.extract(r' r="([A-Z]+)'),
            row=pl.col("tag").str.extract(r' r="[A-Z]+(\d+)').cast(pl.Int64) - 1,
            percent=pl.col("tag").str.extract(r' s="(\d+)"').is_in(percent) if percent else pl.lit(False),
        ).drop_nulls("row")
        if cells.is_empty():
            continue
        places = {letters: _column_number(letters) for letters in cells["letters"].unique()}
        first = min(places.values())
        check_size(name, rows=cells["row"].to_numpy().max(), columns=max(places.values()) - first + 1)
        shown = cells.filter("percent").group_by("letters").agg("row")
        found[sheet.get("name", "")] = {places[letters] - first: rows for letters, rows in shown.iter_rows()}
    return found


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _with_percent_signs(cells: pl.DataFrame, rows_by_column: dict[int, list[int]]) -> pl.DataFrame:
    for index, rows in rows_by_column.items():
        if index < cells.width:
            column = cells.to_series(index)
            rows = [row for row in rows if row < len(column)]
            stored = column.gather(rows)
            shown = (stored.cast(pl.Float64, strict=False) * 100).round(7).cast(pl.String) + "%"
            cells = cells.with_columns(column.clone().scatter(rows, shown.fill_null(stored)))
    return cells
