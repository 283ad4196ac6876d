"""A table's cells as text for people to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from biocalor.jobs.result import Result
from biocalor.messages import counted, printable
from biocalor.reports.remarks import remarks_on

SUMMARY_ROWS = 20


@dataclass(frozen=True)
class Readable:
    """A column as text. A prediction and its interval share a cell."""

    name: str
    cells: list[str]
    numeric: bool
    interval: bool


def readable(frame: pl.DataFrame, names: Sequence[str]) -> list[Readable]:
    """The named columns.

    >>> readable(pl.DataFrame({"x": [20.123], "x_low": [19.0], "x_high": [21.5]}), ["x"])[0].cells
    ['20.12 (19.00 to 21.50)']
    """
    columns, merged = [], {f"{name}_{end}" for name in names for end in ("low", "high") if _has_interval(frame, name)}
    for name in (name for name in names if name not in merged):
        column = frame[name]
        decimals = _decimals(column)
        cells = [_text(cell, decimals) for cell in column]
        if interval := _has_interval(frame, name):
            ends = zip(cells, frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
            cells = [
                cell if low is None or low == high else f"{cell} ({_text(low, decimals)} to {_text(high, decimals)})"
                for cell, low, high in ends
            ]
        columns.append(Readable(name, cells, column.dtype.is_numeric(), interval))
    return columns


def _has_interval(frame: pl.DataFrame, name: str) -> bool:
    return {f"{name}_low", f"{name}_high"} <= set(frame.columns)


def _decimals(column: pl.Series) -> int:
    """Enough for about four significant digits of a typical cell, and a sum to be paid to the cent."""
    if not column.dtype.is_float():
        return 0
    if column.name.lower() == "cost":
        return 2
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
    for column in columns:
        header = f"{column.name.removeprefix('predicted_')} (90% interval)" if column.interval else column.name
        lines = [printable(text) for text in (header, *column.cells)]
        width = max(map(cell_len, lines))
        lines.insert(1, "-" * width)
        gaps = [" " * (width - cell_len(text)) for text in lines]
        padded.append([gap + text if column.numeric else text + gap for gap, text in zip(gaps, lines, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def summary_text(result: Result) -> str:
    """A result as Python's prompt shows it."""
    head = f"biocalor {result.job}: {counted(result.frame.height, 'row')}"
    return "\n".join([head, text_table(result, SUMMARY_ROWS), *remarks_on(result).foremost])
