"""A table's cells as text for people to read."""

import math
from collections.abc import Sequence

import polars as pl

from biocalor.jobs.result import Result
from biocalor.messages import counted, printable
from biocalor.reports.remarks import remarks_on

SUMMARY_ROWS = 20


def readable(frame: pl.DataFrame, names: Sequence[str]) -> dict[str, tuple[list[str], bool]]:
    """Each header's cells and whether they are numbers. A prediction and its interval share a cell.

    >>> readable(pl.DataFrame({"predicted_x": [20.123], "predicted_x_low": [19.0], "predicted_x_high": [21.5]}),
    ...          ["predicted_x"])
    {'x (90% interval)': (['20.12 (19.00 to 21.50)'], True)}
    """
    columns, merged = {}, {f"{name}_{end}" for name in names for end in ("low", "high") if _has_interval(frame, name)}
    for name in names:
        if name in merged:
            continue
        column = frame[name]
        decimals = _decimals(column)
        cells = [_text(cell, decimals) for cell in column]
        if _has_interval(frame, name):
            ends = zip(cells, frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
            cells = [
                cell if low is None or low == high else f"{cell} ({_text(low, decimals)} to {_text(high, decimals)})"
                for cell, low, high in ends
            ]
            name = f"{name.removeprefix('predicted_')} (90% interval)"
        columns[name] = cells, column.dtype.is_numeric()
    return columns


def _has_interval(frame: pl.DataFrame, name: str) -> bool:
    return {f"{name}_low", f"{name}_high"} <= set(frame.columns)


def _decimals(column: pl.Series) -> int:
    """Enough for about four significant digits of a typical cell."""
    if not column.dtype.is_float():
        return 0
    typical = column.filter(column.is_finite() & (column != 0)).abs().median()
    return (
        min(8, max(0, (3 if typical >= 10 else 2) - math.floor(math.log10(typical))))
        if isinstance(typical, float)
        else 0
    )


def _text(cell: object, decimals: int) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:z.{decimals}f}"
    return "" if cell is None else str(cell)


def text_table(result: Result, rows: int) -> str:
    """The columns that fit, each prediction with its interval in one cell. Notes are listed apart."""
    from rich.cells import cell_len

    frame = result.frame.head(rows)
    columns = readable(frame, [name for name in result.shown or frame.columns if name != "notes"])
    padded = []
    for header, (cells, numeric) in columns.items():
        lines = [printable(text) for text in (header, *cells)]
        width = max(map(cell_len, lines))
        lines.insert(1, "-" * width)
        gaps = [" " * (width - cell_len(text)) for text in lines]
        padded.append([gap + text if numeric else text + gap for gap, text in zip(gaps, lines, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def summary_text(result: Result) -> str:
    """A result as Python's prompt shows it."""
    head = f"biocalor {result.job}: {counted(result.frame.height, 'row')}"
    return "\n".join([head, text_table(result, SUMMARY_ROWS), *remarks_on(result).foremost])
