"""A table with a sample in each row: its titles, header, headings and units, and its empty rows and columns."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from biocalor.tables.layout.grid import (
    Grid,
    Vocabulary,
    is_blank,
    is_number,
    is_unit,
    qualified,
    sheet_heading,
    with_headings,
)
from biocalor.tables.limits import check_size
from biocalor.tables.table import Table, unique_headers


def wide_table(grid: Grid, name: str, vocabulary: Vocabulary) -> Table:
    head = grid.stripped
    index = _header_row(head, vocabulary)
    bare = _header(head, index)
    qualifiers: list[list[str]] = [[] for _ in bare]
    first = index + 1
    while first < min(len(head), index + 4) and (units := _units(head, first, bare, vocabulary)) is not None:
        bare = _completed(bare, head[first], units, vocabulary)
        qualifiers = [[*earlier, unit] if unit else earlier for earlier, unit in zip(qualifiers, units, strict=True)]
        first += 1
    headings = [row for row in range(index - 1, max(index - 4, -1), -1) if _is_heading(grid, head, row, index)]
    sheet = sheet_heading(grid, vocabulary)
    for place, header in enumerate(bare):
        if header and (headings or sheet):
            own = qualified(header, qualifiers[place])
            over = [*_over(grid, head, headings, place, header, vocabulary), sheet]
            qualifiers[place][:0] = with_headings(own, over, vocabulary)

    body = grid.body(first)
    keep = _filled_rows(body)
    body = body if keep.all() else body.filter(keep)
    used = [i for i, text in enumerate(bare) if text or not _is_empty(body.to_series(i))]
    check_size(name, rows=body.height, columns=len(used))
    headers = unique_headers([qualified(bare[i], qualifiers[i]) for i in used])
    beyond = [i for i in used if grid.widths and i >= grid.widths[min(index, len(grid.widths) - 1)]]
    frame = body[:, used]
    frame.columns = headers
    title = " ; ".join(" ".join(filter(None, row)) for at, row in enumerate(head[:index]) if at not in headings)
    return Table(
        name,
        frame,
        np.flatnonzero(keep) + first + 1,
        [f"The header is in row {index + 1}."] if index else [],
        title,
        {header: bare[i] for header, i in zip(headers, used, strict=True) if bare[i] != header},
        _filled_rows(body[:, beyond]) if beyond else None,
    )


def _header_row(head: list[list[str]], vocabulary: Vocabulary) -> int:
    """The row that names most known columns; without any, the first row that is nearly full."""
    filled = [sum(map(bool, row)) for row in head]
    rows = range(len(head) if len(head[0]) < 200 else min(len(head), 30))
    known = [sum(bool(vocabulary.names(cell)) for cell in _header(head, i) if cell) if filled[i] else 0 for i in rows]
    named, full = known.index(max(known)), next(i for i, count in enumerate(filled) if count > 0.6 * max(filled))
    wide_enough = filled[named] > 0.6 * max(filled) or max(filled) == 2
    sure = max(known) > 1 or (max(known) == 1 and wide_enough and not any(map(is_number, head[named])))
    return named if sure else full


def _row_above(head: list[list[str]], index: int) -> list[str]:
    """The row above the header, unless it is a title."""
    above = head[index - 1] if index else []
    places = [place for place, cell in enumerate(above) if cell]
    start = next(place for place, cell in enumerate(head[index]) if cell)
    return above if places and places[-1] > min(start, places[0]) else [""] * len(head[index])


def _header(head: list[list[str]], index: int) -> list[str]:
    """A row as the header; a cell merged with the one above it has its text there."""
    return [" ".join((cell or above).split()) for cell, above in zip(head[index], _row_above(head, index), strict=True)]


def _is_heading(grid: Grid, head: list[list[str]], row: int, index: int) -> bool:
    """Whether a row above the header holds headings over some of its columns, and is no title over all."""
    places = [place for place, cell in enumerate(head[row]) if cell]
    columns = [place for place, cell in enumerate(_header(head, index)) if cell]
    if any(
        down == row and first <= columns[0] and last < columns[-1] and last > first for down, first, last in grid.merged
    ):
        return bool(places)
    return bool(places) and places[-1] > min(columns[0], places[0]) and not head[row][places[0]].endswith(":")


def _over(
    grid: Grid, head: list[list[str]], rows: list[int], place: int, header: str, vocabulary: Vocabulary
) -> Iterator[str]:
    """The headings over a column. Where no cells are merged, as in a text file, each reaches to the next."""
    for row in rows:
        start = next((at for at in range(place, -1, -1) if head[row][at]), None)
        if start is None or head[row][start] == header:
            continue
        spans = {first: last for down, first, last in grid.merged if down == row}
        repeated = any(header in cells[:start] for cells in head[row + 1 : row + 4])
        sure = start == place or repeated or any(head[row][place + 1 :]) or not vocabulary.is_doubtful(header)
        if place <= spans.get(start, start) if spans else sure:
            yield head[row][start]


def _completed(headers: list[str], row: list[str], units: list[str], vocabulary: Vocabulary) -> list[str]:
    """The headers with those that a row of units shows to be merged: Ash over both ar and dry, or Sample below."""
    headers = list(headers)
    for place, cell in enumerate(row):
        if not headers[place] and place and units[place] and units[place - 1]:
            headers[place] = headers[place - 1] if vocabulary.measures(headers[place - 1]) else ""
        elif not headers[place] and not units[place] and vocabulary.describes(cell):
            headers[place] = cell
    return headers


def _units(head: list[list[str]], index: int, headers: list[str], vocabulary: Vocabulary) -> list[str] | None:
    """The row's text over each column of numbers, if it is a row of dashes, or of units, bases, or gross and net."""
    row, below = head[index], head[index + 1 : index + 12]
    if any(is_number(cell) for cell in row if cell):
        return None
    units = [
        cell if not is_blank(cell) and any(is_number(later[place]) for later in below) else ""
        for place, cell in enumerate(row)
    ]
    ruled = any(row) and not "".join(row).strip("-=:–")
    telling = (
        is_unit(unit)
        or vocabulary.qualifies(unit)
        or vocabulary.measures(qualified(header, [unit])) not in (None, vocabulary.measures(header))
        for header, unit in zip(headers, units, strict=True)
        if unit
    )
    return units if ruled or any(telling) else None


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
