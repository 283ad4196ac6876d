"""A file's cells before any of them is a header, and what a job expects to find there."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from biocalor.tables.cells import BLANK, NUMBER, WITH_UNIT

HEAD_ROWS = 100

is_number = re.compile(f"{NUMBER}|{WITH_UNIT}").match
is_blank = re.compile(BLANK).match
is_unit = re.compile(
    r"[%°‰]|[a-z] ?/ ?[a-z]|^[\[(].*[\])]$|^(ppm|nm|cm-1|min|h|s|mm|k|c|t|kg|mj|eur|usd)$", re.IGNORECASE
).search


@dataclass(frozen=True)
class Vocabulary:
    """What a job expects in a header. All but ``names`` serve to read lab reports."""

    names: Callable[[str], object] = lambda text: False
    """Whether a cell names a column that the job knows."""
    measures: Callable[[str], str | None] = lambda text: None
    """The measured quantity that a cell names."""
    describes: Callable[[str], str | None] = lambda text: None
    """The fact about a sample that a cell names, such as ``sample`` or ``date``."""
    bases: Callable[[str], list[tuple[int, int]]] = lambda text: []
    """Where a text names a basis."""
    qualifies: Callable[[str], object] = lambda text: False
    """Whether a cell names a basis and nothing else."""
    states: Callable[[str], object] = lambda text: False
    """Whether a title or a footnote gives the results a basis."""
    inherited: Callable[[str, str], str] = lambda header, heading: ""
    """What a column takes from a heading that stands over it and others."""
    is_doubtful: Callable[[str], bool] = lambda header: False
    """Whether a column often differs from its neighbours, so that only a heading that surely covers it applies."""


@dataclass(frozen=True)
class Grid:
    """A file's or a sheet's cells."""

    head: list[list[str]]
    """The first HEAD_ROWS + 1 rows as text, all of one length."""
    body: Callable[[int], pl.DataFrame]
    """The rows from a given one on."""
    widths: list[int] | None = None
    """The number of cells on each of the first lines of a text file."""
    merged: Sequence[tuple[int, int, int]] = ()
    """The row, first column and last column of each merged cell."""
    heading: str = ""
    """The sheet's name."""

    @cached_property
    def stripped(self) -> list[list[str]]:
        """The head without spaces around its cells."""
        return [list(map(str.strip, row)) for row in self.head]


def text_head(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS + 1).iter_rows()]


def grid_of(rows: list[list[str]]) -> Grid:
    cells = pl.DataFrame([[cell or None for cell in row] for row in rows], orient="row", infer_schema_length=None)
    return Grid(rows[: HEAD_ROWS + 1], cells.cast(pl.String).slice)


def qualified(header: str, qualifiers: Sequence[str]) -> str:
    """A header with its unit and basis folded in: ``Sulphur (mg/kg, dry)``."""
    added = ", ".join(text.strip("[]()") if text[0] in "[(" else text for text in qualifiers if text)
    return f"{header} ({added})" if header and added else header


def with_headings(header: str, headings: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    """What a column takes from the headings over it, the nearest first."""
    taken: list[str] = []
    for heading in filter(None, headings):
        taken += filter(None, [vocabulary.inherited(qualified(header, taken), heading)])
    return taken


def sheet_heading(grid: Grid, vocabulary: Vocabulary) -> str:
    """A sheet's name, where it spells out a basis. DB may be a database, and Wet a season."""
    name = grid.heading.strip()
    spans = [name[start:end].lower() for start, end in vocabulary.bases(name)]
    spelled = any(" " in span or "-" in span for span in spans) or vocabulary.qualifies(name)
    return name if spelled and name.lower() != "wet" and (len(name) > 2 or name.lower() == "ar") else ""
