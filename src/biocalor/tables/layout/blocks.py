"""The rows of a wide table that are no samples: a second header, a heading that names a basis, and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from biocalor.tables.joining import joined
from biocalor.tables.layout.footnotes import footnotes_in, is_footnote, unclaimed, unmarked
from biocalor.tables.layout.grid import Grid, Vocabulary, qualified, text_head, with_headings
from biocalor.tables.layout.wide import wide_table
from biocalor.tables.table import Table, unique_headers

_LOOKED_AT = 1000  # rows without a result, from each end
_NOTE = re.compile(r"(?i)(notes?|source|remarks?|anmerkung|quelle|nota|uwagi)\s*:")

Remarks = dict[int, list[str]]
"""The filled cells of rows that hold no result."""


def in_blocks(table: Table, known: Vocabulary) -> Table:
    """The table without those rows, and with what they say of the rows that they cover."""
    if not (remarks := _remarks(table, known)):
        return table
    starts = [_block_start(row, remarks) for row, cells in remarks.items() if _is_header(cells, table, known)]
    if not starts:
        return _by_section(_with_footnotes(table, remarks, known), remarks, known)
    first, *later = (_part(table, start, stop) for start, stop in pairwise([0, *starts, len(table)]))
    blocks = [block for block in (first, *(_under_own_header(part, known) for part in later)) if len(block)]
    blocks = [_by_section(_with_footnotes(one, found := _remarks(one, known), known), found, known) for one in blocks]
    return joined(blocks, "Rows below a second header are read by that one.") if blocks else table


def _remarks(table: Table, known: Vocabulary) -> Remarks:
    rows = np.arange(len(table))
    for header in (measured := [header for header in table.columns[:60] if known.measures(header)]):
        if len(rows):
            cells = table.frame[header].gather(rows) if len(rows) < len(table) else table.frame[header]
            holds = cells.str.contains(r"^[\s<≤-]*[\d.,]") if cells.dtype == pl.String else cells.is_not_null()
            rows = rows[~holds.fill_null(False).to_numpy()]
    if not measured or not len(rows):
        return {}
    rows = np.union1d(rows[:_LOOKED_AT], rows[-_LOOKED_AT:])
    texts = table.frame[rows].cast(pl.String).iter_rows()
    filled = ([cell.strip() for cell in cells if cell and cell.strip()] for cells in texts)
    return dict(zip(rows.tolist(), filled, strict=True))


def _is_header(cells: list[str], table: Table, known: Vocabulary) -> bool:
    named = {known.measures(cell): cell for cell in cells if known.measures(cell)}
    enough = 2 if any(len(cell) > 2 for cell in named.values()) else 3  # lots and grades are often A, B and C
    return len(named) >= enough or cells == _bare(table)


def _bare(table: Table) -> list[str]:
    return [table.bare_headers.get(header, header) for header in table.columns]


def _block_start(header: int, remarks: Remarks) -> int:
    """Titles just above a header belong to it."""
    while len(cells := remarks.get(header - 1, [])) == 1 and not _is_note(cells[0]):
        header -= 1
    return header


def _part(table: Table, start: int, stop: int) -> Table:
    overlong = None if table.overlong is None else table.overlong[start:stop]
    return replace(table, frame=table.frame[start:stop], lines=table.lines[start:stop], overlong=overlong)


def _under_own_header(part: Table, known: Vocabulary) -> Table:
    """The table's title holds for the block too, unless it has its own."""
    cells = part.frame.cast(pl.String)
    grid = Grid(text_head(cells), cells.slice)
    block = wide_table(grid, part.name, known)
    same = _bare(block) == _bare(part)
    if same and not block.bare_headers and not block.title:  # repeated on a new page, without its row of units
        block = replace(_renamed(block, part.columns), bare_headers=part.bare_headers)
    return replace(block, lines=part.lines[block.lines - 1], title=block.title or part.title, messages=[])


def _with_footnotes(table: Table, remarks: Remarks, known: Vocabulary) -> Table:
    """A marked footnote goes to the headers with its mark. The others join the title."""
    stop = len(table)
    while len(remarks.get(stop - 1, [])) in (1, 2) and stop > 1:
        stop -= 1
    lines = {row: ", ".join(remarks[row]) for row in range(stop, len(table))}
    if (start := next((row for row, line in lines.items() if _is_note(line) or known.states(line)), None)) is None:
        return table
    below = [line for row, line in lines.items() if row >= start]
    footnotes = footnotes_in(below)
    marked = (unmarked(header, footnotes) for header in table.columns)
    headers = [_under(header, footnotes.get(mark, ""), known) for header, mark in marked]
    title = " ; ".join(filter(None, [table.title, *unclaimed(below, table.columns)]))
    return replace(_renamed(_part(table, 0, start), headers), title=title)


def _is_note(line: str) -> bool:
    return is_footnote(line) or bool(_NOTE.match(line))


def _by_section(table: Table, remarks: Remarks, known: Vocabulary) -> Table:
    """A row that holds nothing but a basis gives it to the rows below."""
    headings = {
        row: cells[0]
        for row, cells in remarks.items()
        if row < len(table) - 1 and len(cells) == 1 and len(cells[0]) > 2 and known.states(cells[0])
    }
    if not headings:
        return table
    sections = []
    for start, stop in pairwise([-1, *headings, len(table)]):
        section = _part(table, start + 1, stop)
        sections.append(_renamed(section, [_under(one, headings.get(start, ""), known) for one in table.columns]))
    return joined([one for one in sections if len(one)], "A row that names a basis gives it to the rows below.")


def _under(header: str, heading: str, known: Vocabulary) -> str:
    return qualified(header, with_headings(header, [heading], known))


def _renamed(table: Table, headers: Sequence[str]) -> Table:
    names = dict(zip(table.columns, unique_headers(list(headers)), strict=True))
    bare = {new: table.bare_headers.get(old, old) for old, new in names.items()}
    return replace(table, frame=table.frame.rename(names), bare_headers={k: v for k, v in bare.items() if k != v})
