"""Tables as the sheets of an xlsx workbook. Each cell keeps its kind, and text never becomes a formula."""

import io
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import polars as pl
from rustpy_xlsxwriter import Format, write_worksheets

from biocalor.errors import InputError
from biocalor.tables.cells import PLAIN_NUMBER

_ROWS, _COLUMNS, _CHARACTERS, _FIRST_YEAR = 1_048_575, 16_384, 32_767, 1900  # Excel's limits
_DAY, _MOMENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
_PAGE = {"landscape": True, "paper_size": 9, "fit_to_pages": (1, 0), "repeat_rows": 0, "print_gridlines": True}  # A4
_WIDEST_PAGE = 450  # characters; a wider sheet could not be read on one page
_DATE = r"^(19|2\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?$"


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
        formats[name] = [code and Format().set_num_format(code) for _, _, code in typed]
        widths[name] = [min(60, max(10, len(column.name), _longest(column)) + 2) for column in frame]
        mixed = any(rest is not None for _, rest, _ in typed)
        entries[name] = _records(typed) if mixed else pl.DataFrame([values for values, _, _ in typed])
    options: dict[str, Any] = {"column_formats": formats, "column_widths": widths, "bold_headers": True}
    options["page_setup"] = {name: _PAGE for name, sizes in widths.items() if sum(sizes) < _WIDEST_PAGE}
    write_worksheets(list(entries.items()), packed := io.BytesIO(), freeze_panes={"general": {"row": 1}}, **options)
    return packed.getvalue()


def _longest(column: pl.Series) -> int:
    return max(column.head(100).cast(pl.String).str.len_chars().fill_null(0), default=0)


def _typed(column: pl.Series, is_name: bool) -> tuple[pl.Series, pl.Series | None, str | None]:
    """A column's values, the cells among them that stay text, and the format that shows them as they were written."""
    if isinstance(column.dtype, pl.Datetime | pl.Date):
        if (column.dt.year() >= _FIRST_YEAR).all():
            return (
                (column, None, _DAY) if column.dtype == pl.Date else (column.dt.replace_time_zone(None), None, _MOMENT)
            )
        column, is_name = column.cast(pl.String), True
    if column.dtype != pl.String:
        return column, None, None
    if (column.str.len_chars() > _CHARACTERS).any():
        raise InputError(f'A cell of "{column.name[:60]}" is too long for Excel. Write CSV or Parquet.')
    if is_name:
        return column, None, None
    text = column.str.strip_chars()
    kinds = {
        kind: text.str.contains(pattern)
        for kind, pattern in (("", f"^{PLAIN_NUMBER}$"), ("%", f"^{PLAIN_NUMBER} ?%$"), ("date", _DATE))
    }
    kind = max(kinds, key=lambda one: kinds[one].sum())
    if not kinds[kind].any():
        return column, None, None
    chosen = text.zip_with(kinds[kind], pl.Series([None], dtype=pl.String))
    if kind == "date":
        timed = chosen.str.contains(":").any()
        values = (chosen + " 00:00:00").str.head(19).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
        code: str | None = _MOMENT if timed else _DAY
    else:
        digits = chosen.str.strip_chars_end("% ").str.replace(",", ".", literal=True)
        values = (digits + ("e-2" if kind else "")).cast(pl.Float64)
        decimals = digits.drop_nulls().str.extract(r"\.(\d+)").str.len_chars().fill_null(0).to_numpy()
        code = f"{0:.{decimals.max()}f}{kind}" if kind or decimals.min() == decimals.max() > 0 else None
    rest = column.zip_with(values.is_null(), pl.Series([None], dtype=pl.String))
    return values.alias(column.name), rest if rest.count() else None, code


def _records(
    typed: list[tuple[pl.Series, pl.Series | None, str | None]],
) -> Iterator[dict[str, float | str | datetime]]:
    """Rows one by one, since a frame's column holds only one kind of cell."""
    texts = [(values.name, rest.to_list()) for values, rest, _ in typed if rest is not None]
    for place, row in enumerate(pl.DataFrame([values for values, _, _ in typed]).iter_rows(named=True)):
        for name, cells in texts:
            if cells[place] is not None:
                row[name] = cells[place]
        yield row
