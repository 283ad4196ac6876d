"""A table as it was read, with what is needed to talk about its rows and columns."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.tables.cells import Numbers, decimal_mark, parse_numbers
from biocalor.tables.notes import Notes

UNNAMED = "the table"
"""The name of a table that is no file."""
_TOTAL = r"(?:grand |sub-? ?)?total[est]?|(?:zwischen|gesamt)?summe|sum|summ?a|gesamt(?:ergebnis)?|razem|sous-total"
_SPREAD = r"min(?:imum)?|max(?:imum)?|s\.?d|st(?:d|andard)\.? ?dev(?:iation)?"
_SUMMARY = rf"(?i)^\s*(?:{_TOTAL}|total g[eé]n[eé]ral|{_SPREAD})[.:]?\s*$"


@dataclass(frozen=True)
class Part:
    """A sheet, file or certificate within a table that was joined from several."""

    start: int
    name: str
    title: str


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pl.DataFrame
    """Every cell as it was written. A row of units is folded into the headers: ``Sulphur (mg/kg)``."""
    lines: Indices
    """Each row's number in its file."""
    messages: list[str] = field(default_factory=list)
    title: str = ""
    """Text above the header."""
    bare_headers: dict[str, str] = field(default_factory=dict)
    """Headers without what was folded into them."""
    overlong: Mask | None = None
    """Rows with more cells than the header, whose values may have shifted."""
    pandas_frame: Any = None
    parts: Sequence[Part] = ()
    measured: set[str] = field(default_factory=set)
    """The columns that have been read as numbers, and so hold no names."""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @property
    def is_own_output(self) -> bool:
        return self.columns[-2:] == ["status", "notes"] or any(name.startswith("predicted_") for name in self.columns)

    @cached_property
    def decimal_mark(self) -> str | None:
        text = self.frame.head(1000).select(pl.col(pl.String)).get_columns()[:60]
        return decimal_mark(pl.concat(text)) if text else None

    @cached_property
    def summary_rows(self) -> Mask:
        """Rows of totals or standard deviations."""
        text = next((name for name, kind in self.frame.schema.items() if kind == pl.String), None)
        return (
            self.frame[text].str.contains(_SUMMARY).fill_null(False).to_numpy() if text else np.zeros(len(self), bool)
        )

    def place(self, row: int | np.integer[Any]) -> str:
        """Where a row stands, for a message."""
        name = (
            self.parts[bisect_right(self.parts, row, key=lambda part: part.start) - 1].name if self.parts else self.name
        )
        return f"Row {self.lines[row]}" if name == UNNAMED else f"{name}, row {self.lines[row]}"

    def split(self) -> Iterator["Table"]:
        """Each part by itself, with the columns that it fills."""
        for part, stop in zip(self.parts, [*(part.start for part in self.parts[1:]), len(self)], strict=True):
            rows = slice(part.start, stop)
            frame = self.frame[rows]
            frame = frame[[column.name for column in frame if column.count()]]
            overlong = None if self.overlong is None else self.overlong[rows]
            yield replace(
                self, name=part.name, frame=frame, lines=self.lines[rows], title=part.title, overlong=overlong, parts=()
            )

    def rows(self, chosen: Mask) -> "Table":
        """The table with these rows alone."""
        before = np.append(0, np.cumsum(chosen))
        parts = {int(before[part.start]): part for part in self.parts if before[part.start] < before[-1]}
        return replace(
            self,
            frame=self.frame.filter(chosen),
            lines=self.lines[chosen],
            overlong=None if self.overlong is None else self.overlong[chosen],
            pandas_frame=None if self.pandas_frame is None else self.pandas_frame[chosen],
            parts=[replace(part, start=start) for start, part in parts.items()],
        )

    def with_cells(self, cells: pl.Series) -> "Table":
        """The table with these cells in place of the column of their name."""
        return replace(self, frame=self.frame.with_columns(cells))

    def with_blank_row(self) -> "Table":
        return replace(self, frame=pl.concat([self.frame, self.frame.clear(1)]))

    def lookup(self, name: str) -> str | None:
        """The column that a user means by ``name``, whatever its letter case, or None."""
        if name in self.frame.schema:
            return name
        wanted = name.strip().casefold()
        spellings = ((column, self.bare_headers.get(column) or column.partition(" (")[0]) for column in self.columns)
        return next((both[0] for both in spellings if wanted in (text.strip().casefold() for text in both)), None)

    def find(self, name: str) -> str:
        """As ``lookup``, for a column that must be there."""
        if (column := self.lookup(name)) is None:
            raise InputError(f'{self.name} has no column "{name}". Its columns are {self.listed_columns()}.')
        return column

    def listed_columns(self) -> str:
        return ", ".join(column[:40] for column in self.columns[:15]) + (", ..." if len(self.columns) > 15 else "")

    def numbers(self, column: str, *, thousands: bool | None = None) -> Numbers:
        """A column's values. ``thousands`` says whether ``1,234`` is over a thousand, where the caller can know."""
        self.measured.add(column)
        return parse_numbers(self.frame[column], mark=self.decimal_mark, thousands=thousands)

    def matrix(self, columns: Sequence[str]) -> Array:
        """Many columns of numbers below a thousand, such as a spectrum; NaN where a cell holds no number."""
        cells = self.frame[list(columns)]
        others = ~pl.selectors.by_dtype(pl.Float64)
        values = cells.with_columns(others.cast(pl.Float64, strict=False))
        if any(before.count() != after.count() for before, after in zip(cells, values, strict=True)):
            plain = others.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
            values = cells.with_columns(plain.cast(pl.Float64, strict=False))
        matrix = values.to_numpy(order="c", writable=True)
        matrix[np.isinf(matrix)] = np.nan
        return matrix

    def notes(self) -> Notes:
        """Notes for these rows, starting with the rows that are no sample or cannot be trusted."""
        notes = Notes(len(self))
        if self.overlong is not None:
            notes.error(
                self.overlong,
                "The row has more cells than the header, so values may have shifted. "
                "Quote cells that hold the separator.",
            )
        notes.error(self.summary_rows, "A summary row, not a sample.")
        return notes

    def extended(self, columns: Mapping[str, Array | pl.Series]) -> pl.DataFrame:
        """The table with ``columns`` added. An input column of the same name is kept as ``input_NAME``."""
        taken, renamed = {*self.columns, *columns}, dict[str, str]()
        added = {name.casefold() for name in columns}
        for name in self.columns:
            if name in columns or (name.casefold() in added and name.casefold().startswith("predicted_")):
                kept = f"input_{name}"
                while kept in taken:
                    kept = f"input_{kept}"
                taken.add(renamed.setdefault(name, kept))
        return self.frame.rename(renamed).hstack(
            [pl.Series(name, values, nan_to_null=True) for name, values in columns.items()]
        )


def unique_headers(headers: list[str]) -> list[str]:
    """Headers made distinct, with names for the blank ones.

    >>> unique_headers(["C", "", "C"])
    ['C', 'column 2', 'C (2)']
    """
    seen: dict[str, int] = {}
    for place, header in enumerate(headers, 1):
        name = base = header or f"column {place}"
        while name in seen:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] = 1
    return list(seen)
