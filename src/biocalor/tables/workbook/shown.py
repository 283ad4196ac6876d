"""What a cell shows, where that is not the value that it stores: 8.5% for 0.085, 0:30:00, lot 24.10, #DIV/0!."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

CELLS = {"row": pl.Int64, "column": pl.Int64, "value": pl.Float64, "format": pl.String, "text": pl.String}
"""A cell's place from 0, and either its number and format or the text that it shows."""


@dataclass(frozen=True)
class Shown:
    cells: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=CELLS))
    merged: Sequence[tuple[int, int, int]] = ()
    """The row, first column and last column of each merged cell."""


def format_kind(code: str) -> str | None:
    """percent, duration, or padded (with zeros that the number lacks); None if the format hides nothing."""
    code = re.sub(r'"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^\]]*\]', "", code.lower()).partition(";")[0]
    if "%" in code:
        return "percent"
    if re.search(r"[hs]|\[m", code) and not re.search("[dy]|general", code):
        return "duration"
    return "padded" if re.fullmatch(r"0+(\.0+)?", code) and code != "0" else None


def shown_texts(cells: pl.DataFrame, identifiers: Collection[int]) -> pl.DataFrame:
    """The row, column and text of the cells that show more than their value. Padding counts only in identifiers."""
    value, found = pl.col("value"), [cells.filter(pl.col("text").is_not_null())]
    seconds = (value * 86_400).round().cast(pl.Int64, strict=False)
    clock = pl.format(
        "{}:{}:{}", seconds // 3600, *((part % 60).cast(pl.String).str.zfill(2) for part in (seconds // 60, seconds))
    )
    for (code,), part in cells.drop_nulls(["value", "format"]).group_by("format"):
        if (kind := format_kind(code)) == "percent":
            found.append(part.with_columns(text=(value * 100).round(7).cast(pl.String).str.strip_suffix(".0") + "%"))
        elif kind == "duration":
            found.append(part.filter(value.is_between(0, 1000)).with_columns(text=clock))
        elif kind == "padded" and len(part := part.filter(pl.col("column").is_in(list(identifiers)))):
            digits = re.sub(r"[^0.]", "", code.partition(";")[0])
            texts = [f"{number:0{len(digits)}.{len(digits.partition('.')[2])}f}" for number in part["value"]]
            found.append(part.with_columns(text=pl.Series(texts)).filter(pl.col("text").cast(pl.Float64) == value))
    return pl.concat(found).select("row", "column", "text")
