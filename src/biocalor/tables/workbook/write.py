"""Tables as the sheets of an xlsx workbook. Each cell keeps its kind, and text never becomes a formula."""

import io
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import polars as pl
from rustpy_xlsxwriter import Format, write_worksheets

from biocalor.errors import InputError
from biocalor.tables.cells import PLAIN_NUMBER, parse_minutes

_ROWS, _COLUMNS, _CHARACTERS, _FIRST_YEAR = 1_048_575, 16_384, 32_767, 1900  # Excel's limits
_DAY, _MOMENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
_PAGE = {"landscape": True, "paper_size": 9, "fit_to_pages": (1, 0), "repeat_rows": 0, "print_gridlines": True}  # A4
_WIDEST_PAGE = 450  # characters; a wider sheet could not be read on one page
_DATE = r"^(19|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d:\d\d)?$"
_CLOCK = r"^\d{1,4}:[0-5]\d:[0-5]\d$"


class Typed(NamedTuple):
    """A column as a sheet holds it."""

    values: pl.Series
    code: str | None = None
    """The format that shows them as they were written."""
    others: tuple[pl.Series, ...] = ()
    """The cells of other kinds."""


def workbook(sheets: Mapping[str, pl.DataFrame], names: Mapping[str, set[str]]) -> bytes:
    """The numbers, percentages and dates in a text column are written as such, unless its cells are ``names``."""
    if any(frame.height > _ROWS or frame.width > _COLUMNS for frame in sheets.values()):
        raise InputError("The table is too large for an Excel sheet. Write CSV or Parquet.")
    entries: dict[str, Any] = {}
    formats, widths = {}, {}
    for number, (title, frame) in enumerate(sheets.items(), 1):
        name = re.sub(r"[\[\]:*?/\\']", " ", title)[:27]
        name = f"{name} {number}" if name.lower() in map(str.lower, entries) else name
        typed = [_typed(column, column.name in names.get(title, ())) for column in frame]
        formats[name] = [one.code and Format().set_num_format(one.code) for one in typed]
        widths[name] = [min(60, max(10, len(column.name), _longest(column)) + 2) for column in frame]
        mixed = any(one.others for one in typed)
        entries[name] = _records(typed) if mixed else pl.DataFrame([one.values for one in typed])
    options: dict[str, Any] = {"column_formats": formats, "column_widths": widths, "bold_headers": True}
    options["page_setup"] = {name: _PAGE for name, sizes in widths.items() if sum(sizes) < _WIDEST_PAGE}
    options |= {"datetime_format": _DAY, "float_format": "General"}  # else a date would format the cells below it
    write_worksheets(list(entries.items()), packed := io.BytesIO(), freeze_panes={"general": {"row": 1}}, **options)
    return packed.getvalue()


def _longest(column: pl.Series) -> int:
    return max(column.head(100).cast(pl.String).str.len_chars().fill_null(0), default=0)


def _typed(column: pl.Series, is_name: bool) -> Typed:
    if isinstance(column.dtype, pl.Datetime | pl.Date):
        if not (column.dt.year() >= _FIRST_YEAR).all():
            return Typed(column.cast(pl.String))
        return Typed(column, _DAY) if column.dtype == pl.Date else Typed(column.dt.replace_time_zone(None), _MOMENT)
    if column.dtype == pl.String and (column.str.len_chars() > _CHARACTERS).any():
        raise InputError(f'A cell of "{column.name[:60]}" is too long for Excel. Write CSV or Parquet.')
    if column.dtype != pl.String or is_name:
        return Typed(column)
    text = column.str.strip_chars()
    plain, percent, dated = (text.str.contains(one) for one in (f"^{PLAIN_NUMBER}$", f"^{PLAIN_NUMBER} ?%$", _DATE))
    if dated.any():
        days = (_only(text, dated).str.replace("T", " ") + " 00:00:00").str.head(19)
        days = days.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
        code = _MOMENT if _only(text, dated).str.contains(":").any() else _DAY
        # A column's format would show its numbers as dates. Without one, each date takes the workbook's.
        typed = Typed(_numbers(text, plain).values, None, (days,)) if plain.any() else Typed(days, code)
    elif plain.any() or percent.any():
        typed = _numbers(text, percent if percent.sum() > plain.sum() else plain)
    elif (timed := text.str.contains(_CLOCK)).any():
        typed = Typed(pl.Series(column.name, parse_minutes(_only(text, timed)) / 1440, nan_to_null=True), "[h]:mm:ss")
    else:
        return Typed(column)
    rest = _only(column, reduce(and_, (cells.is_null() for cells in (typed.values, *typed.others))))
    return typed._replace(others=(*typed.others, rest)) if rest.count() else typed


def _only(cells: pl.Series, rows: pl.Series) -> pl.Series:
    return cells.zip_with(rows, pl.Series([None], dtype=pl.String))


def _numbers(text: pl.Series, rows: pl.Series) -> Typed:
    """Those rows, which are all plain numbers or all percentages."""
    sign = "%" if text.filter(rows)[0].endswith("%") else ""
    digits = _only(text, rows).str.strip_chars_end("% ").str.replace(",", ".", literal=True)
    decimals = digits.drop_nulls().str.extract(r"\.(\d+)").str.len_chars().fill_null(0).to_numpy()
    code = f"{0:.{decimals.max()}f}{sign}" if sign or decimals.min() == decimals.max() > 0 else None
    return Typed((digits + ("e-2" if sign else "")).cast(pl.Float64), code)


def _records(typed: list[Typed]) -> Iterator[dict[str, float | str | datetime]]:
    """Rows one by one, since a frame's column holds only one kind of cell."""
    others = [(column.values.name, cells.to_list()) for column in typed for cells in column.others]
    for place, row in enumerate(pl.DataFrame([column.values for column in typed]).iter_rows(named=True)):
        for name, cells in others:
            if cells[place] is not None:
                row[name] = cells[place]
        yield row
