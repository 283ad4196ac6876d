"""Finding the table in a grid of cells: titles, the header, units, and empty rows and columns."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.tables.cells import BLANK, NUMBER
from biocalor.tables.table import Table

HEAD_ROWS = 100
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 150_000_000

_UNIT = re.compile(
    r"[%°‰]|[a-z] ?/ ?[a-z]|^[\[(].*[\])]$|^(ppm|nm|cm-1|min|h|s|mm|k|c|t|kg|mj|eur|usd)$", re.IGNORECASE
)
_is_number = re.compile(NUMBER).match
_is_blank = re.compile(BLANK).match


@dataclass(frozen=True)
class Vocabulary:
    """What a job expects in a header, which helps to find the header among titles and sheets."""

    names: Callable[[str], object] = lambda text: False
    """Whether a cell names a column that the job knows."""
    qualifies: Callable[[str], object] = lambda text: False
    """Whether a cell above or below a header changes the column's meaning, as a basis does."""
    turnable: bool = False
    """Whether a table with these names down its side, and a sample in each column, is turned."""


@dataclass(frozen=True)
class Grid:
    """A file's or a sheet's cells."""

    head: list[list[str]]
    """The first HEAD_ROWS + 1 rows as text, all of one length."""
    body: Callable[[int], pl.DataFrame]
    """The rows from a given one on."""
    widths: list[int] | None = None
    """The number of cells on each of the first lines of a text file."""


def text_head(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS + 1).iter_rows()]


def check_size(name: str, *, rows: int, columns: int = 1) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} has more than the limit of {limit:,} {what}. Split it into several files.")


def find_table(grid: Grid, name: str, vocabulary: Vocabulary) -> Table | None:
    """The table in a grid, or None if the grid is empty."""
    head = [list(map(str.strip, row)) for row in grid.head]
    if not any(map(any, head)):
        return None
    index, known = _header_row(head, vocabulary)
    if vocabulary.turnable and known < 2 and (turned := _turned(head, vocabulary)):
        table = find_table(turned, name, Vocabulary(vocabulary.names, vocabulary.qualifies))
        if table is not None:
            table.messages.append("The samples stand in columns, so the table was turned.")
        return table

    bare = _header(head, index)
    qualifiers = [[group] if vocabulary.qualifies(group) else [] for group in _groups(head, index)]
    first = index + 1
    while first < min(len(head), index + 4) and (units := _units(head, first, vocabulary)) is not None:
        qualifiers = [[*earlier, unit] if unit else earlier for earlier, unit in zip(qualifiers, units, strict=True)]
        first += 1

    body = grid.body(first)
    keep = _filled_rows(body)
    body = body if keep.all() else body.filter(keep)
    used = [i for i, text in enumerate(bare) if text or not _is_empty(body.to_series(i))]
    headers = unique_headers(
        [f"{bare[i]} ({', '.join(qualifiers[i])})" if bare[i] and qualifiers[i] else bare[i] for i in used]
    )
    beyond = [i for i in used if grid.widths and i >= grid.widths[min(index, len(grid.widths) - 1)]]
    frame = body[:, used]
    frame.columns = headers
    title = " ".join(cell for row in head[:index] if sum(map(bool, row)) <= 2 for cell in row if cell)
    return Table(
        name,
        frame,
        np.flatnonzero(keep) + first + 1,
        [f"The header is in row {index + 1}."] if index else [],
        title,
        {header: bare[i] for header, i in zip(headers, used, strict=True) if bare[i] != header},
        _filled_rows(body[:, beyond]) if beyond else None,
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


def _header_row(head: list[list[str]], vocabulary: Vocabulary) -> tuple[int, int]:
    """The row that names most known columns, and how many; without any, the first row that is nearly full."""
    filled = [sum(map(bool, row)) for row in head]
    rows = range(len(head) if len(head[0]) < 200 else min(len(head), 30))
    known = [sum(bool(vocabulary.names(cell)) for cell in _header(head, i) if cell) if filled[i] else 0 for i in rows]
    named, full = known.index(max(known)), next(i for i, count in enumerate(filled) if count > 0.6 * max(filled))
    wide_enough = filled[named] > 0.6 * max(filled) or max(filled) == 2
    sure = max(known) > 1 or (max(known) == 1 and wide_enough and not any(map(_is_number, head[named])))
    return named if sure else full, max(known)


def _row_above(head: list[list[str]], index: int) -> list[str]:
    """The row above the header, unless it is a title."""
    above = head[index - 1] if index else []
    places = [place for place, cell in enumerate(above) if cell]
    start = next(place for place, cell in enumerate(head[index]) if cell)
    return above if places and places[-1] > min(start, places[0]) else [""] * len(head[index])


def _header(head: list[list[str]], index: int) -> list[str]:
    """A row as the header; a cell merged with the one above it has its text there."""
    return [" ".join((cell or above).split()) for cell, above in zip(head[index], _row_above(head, index), strict=True)]


def _groups(head: list[list[str]], index: int) -> list[str]:
    """The name over each column in a row of merged cells."""
    above = _row_above(head, index)
    groups: Iterable[str] = accumulate(above, lambda left, cell: cell or left)
    return [group if cell else "" for group, cell in zip(groups, head[index], strict=True)]


def _units(head: list[list[str]], index: int, vocabulary: Vocabulary) -> list[str] | None:
    """The row's text over each column of numbers, if it is a row of units or of dashes."""
    row, below = head[index], head[index + 1 : index + 12]
    if any(_is_number(cell) for cell in row if cell):
        return None
    units = [
        cell if not _is_blank(cell) and any(_is_number(later[place]) for later in below) else ""
        for place, cell in enumerate(row)
    ]
    ruled = any(row) and not "".join(row).strip("-=:–")
    if not ruled and not any(unit and (_UNIT.search(unit) or vocabulary.qualifies(unit)) for unit in units):
        return None
    return [unit.strip("[]()") if unit[:1] in "[(" else unit for unit in units]


def _turned(head: list[list[str]], vocabulary: Vocabulary) -> Grid | None:
    sides = [[row[place] for row in head] for place in range(min(3, len(head[0])))]
    if len(head) > HEAD_ROWS or max(sum(bool(vocabulary.names(cell)) for cell in side) for side in sides) < 3:
        return None
    columns = [pl.Series([cell or None for cell in row], dtype=pl.String) for row in head if sum(map(bool, row)) > 1]
    cells = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return Grid(text_head(cells), cells.slice)


def _is_empty(column: pl.Series) -> bool:
    return not column.count() or (column.dtype == pl.String and not column.str.contains(r"\S").any())


def _filled_rows(frame: pl.DataFrame) -> np.ndarray:
    """Rows that hold something. Most show it in their first cell, so later columns look only at the rest."""
    filled = np.zeros(frame.height, dtype=bool)
    for column in frame:
        rest = np.flatnonzero(~filled)
        if not len(rest):
            break
        cells = column.gather(rest) if len(rest) < len(column) else column
        holds = cells.str.contains(r"\S").fill_null(False) if cells.dtype == pl.String else cells.is_not_null()
        filled[rest] = holds.to_numpy()
    return filled
