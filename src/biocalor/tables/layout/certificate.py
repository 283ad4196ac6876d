"""A lab's certificate: the sample's name above, parameters down the side, a column for each basis, footnotes below.

A table with a sample in each column is read in the same way.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from biocalor.tables.cells import NUMBER, WITH_UNIT
from biocalor.tables.joining import joined
from biocalor.tables.layout.footnotes import footnotes_in, unclaimed, unmarked
from biocalor.tables.layout.grid import Grid, Vocabulary, is_number, sheet_heading
from biocalor.tables.layout.parameters import BELOW, Columns, columns_under, header_of, heads_columns, pivoted
from biocalor.tables.table import Table
from biocalor.tables.words import role

MAX_ROWS = 20_000

Rows = list[list[str]]


def certificates(grid: Grid, side: int, name: str, known: Vocabulary) -> Table | None:
    """The samples of all the certificates in a grid, whose parameters stand in the column ``side``."""
    cells = grid.body(0)
    if cells.height > MAX_ROWS:
        return None
    rows = [[" ".join(cell.split()) for cell in row] for row in cells.cast(pl.String).fill_null("").iter_rows()]
    _continue_parameters(rows, side, known)
    tables, header = [], None
    for start, stop in pairwise([*_starts(rows, side, known), len(rows)]):
        own = rows[start:stop]
        first = next(at for at, row in enumerate(own) if _has_result(row, side, known))
        if (top := _top_header(own, side, first, known)) is not None:
            header = own[top]
        elif header:  # the samples share the first one's header
            own, start = [*own[:first], header, *own[first:]], start - 1
        if table := _certificate(own, start, side, sheet_heading(grid, known), name, known):
            tables.append(table)
    return joined(tables, "The parameters stand down the side, so the table was turned.") if tables else None


def _continue_parameters(rows: Rows, side: int, known: Vocabulary) -> None:
    """A row that gives the parameter above on another basis or in another unit leaves the same cells empty.

    A word in the next cell, such as gross or net, completes the parameter.
    """
    for above, row in pairwise(rows):
        start = next((place for place, cell in enumerate(row) if cell), 0)
        if start > side and not is_number(row[start]) and any(map(is_number, row)) and _has_result(above, side, known):
            row[:start] = ["" if is_number(cell) else cell for cell in above[:start]]
    for row in (row for row in rows if len(row) > side + 1 and row[side + 1].isalpha() and known.measures(row[side])):
        if known.measures(both := f"{row[side]} {row[side + 1]}") not in (None, known.measures(row[side])):
            row[side : side + 2] = both, ""


def _has_result(row: list[str], side: int, known: Vocabulary) -> bool:
    numbers = (is_number(cell) or cell[0] in "#=" for cell in row if cell)
    return any(numbers) and bool(known.measures(row[side]))


def _facts(row: list[str], known: Vocabulary) -> dict[str, str]:
    """What a row tells of the sample, as ``Supplier: X`` in one cell or two."""
    cells = [part.strip() for cell in row for part in cell.split(":", 1) if part.strip()]
    facts, place = {}, 0
    while place < len(cells) - 1:
        if known.describes(cells[place]) and not role(cells[place + 1]) and not known.qualifies(cells[place + 1]):
            facts[cells[place]] = cells[place + 1]
            place += 1
        place += 1
    return facts


def _starts(rows: Rows, side: int, known: Vocabulary) -> Iterator[int]:
    """The first row of each certificate. A sample's name below results begins another, with the lines just above."""
    yield (start := 0)
    last_result = named = None
    for index, row in enumerate(rows):
        if _has_result(row, side, known):
            if named is not None and last_result is not None:
                yield (start := next((i for i in range(named, last_result, -1) if not any(rows[i])), named))
            last_result, named = index, None
        elif index > start and named is None and "sample" in map(known.describes, _facts(row, known)):
            named = index


def _certificate(rows: Rows, offset: int, side: int, sheet: str, name: str, known: Vocabulary) -> Table | None:
    results = [i for i, row in enumerate(rows) if _has_result(row, side, known)]
    top = _top_header(rows, side, results[0], known)
    headers = [top, *(i for i in range(results[0], results[-1]) if heads_columns(rows[i], side, known))]
    last = max(
        i
        for i, row in enumerate(rows)
        if i in results or (row[side] and any(map(is_number, row)) and not _facts(row, known))
    )
    first = results[0] if top is None else top
    outside = [*rows[:first], *rows[last + 1 :]]
    facts = {key: text for row in outside for key, text in _facts(row, known).items()}
    named = [facts.pop(key) for key in list(facts) if known.describes(key) == "sample"][:1]
    lines = [" ".join(filter(None, row)) for row in outside]
    footnotes = footnotes_in(lines)

    records: list[tuple[str, str, str]] = []
    for header, stop in pairwise([*headers, last + 1]):
        start = first if header is None else header + 1
        below = [rows[i] for i in results if start <= i < (stop or 0)]
        columns = _columns(rows, header, below, side, bool(named), known)
        section = rows[header][side] if header is not None else rows[start - 1][side] if start else ""
        section = section if header is not None or known.qualifies(section) else ""
        for row in rows[start:stop]:
            if sum(map(bool, row)) == 1 and not known.measures(row[side]):
                section = max(row)
            elif row[side] and not any(row[place] for place in columns.results):
                facts |= _facts(row, known)
            elif row[side]:
                records += _entries(row, side, columns, [section, sheet], footnotes, known)
    if not records:
        return None
    samples = list(dict.fromkeys(sample for sample, _, _ in records))
    about = [(sample, "sample", sample or "".join(named)) for sample in samples]
    about += [(sample, key, text) for sample in samples for key, text in facts.items()]
    frame = pivoted(pl.DataFrame([*about, *records], ["key", "header", "cell"], orient="row"), name)
    title = " ; ".join(unclaimed(lines, (row[side] for row in rows[first : last + 1])))
    return Table(name, frame, np.full(frame.height, offset + results[0] + 1), title=title)


def _top_header(rows: Rows, side: int, first: int, known: Vocabulary) -> int | None:
    """The header over the first result: one that names its parts, or else one with a name over each number."""
    above = range(first - 1, -1, -1)
    numeric = [place for place, cell in enumerate(rows[first]) if is_number(cell)]
    plainly = (i for i in above if heads_columns(rows[i], side, known))
    full = [i for i in above if all(rows[i][place] for place in numeric) and not rows[i][side].endswith(":")]
    by_name = (i for i in full if known.describes(rows[i][side]) == "sample")
    by_place = (
        i for i in reversed(full) if not known.describes(rows[i][side]) and (len(numeric) > 1 or not rows[i][side])
    )
    return next((i for found in (plainly, by_name, by_place) for i in found), None)


def _columns(rows: Rows, header: int | None, results: Rows, side: int, named: bool, known: Vocabulary) -> Columns:
    blank = [""] * len(rows[0])
    titles = blank if header is None else rows[header]
    above = rows[header - 1] if header else blank
    over_results = [
        cell if results and any(is_number(row[at]) for row in results) else "" for at, cell in enumerate(above)
    ]
    names = blank
    kinds = [known.qualifies(title) or title for title in titles if known.qualifies(title) or role(title) == "value"]
    if sum(map(bool, over_results)) > 1 and len(set(kinds)) < len(kinds):  # each sample has its own set of columns
        names = pl.Series(over_results).replace("", None).forward_fill().fill_null("").to_list()
    columns = columns_under(titles, names, results, side, known)
    if len(columns.results) == 1 and named:  # the one column of a named sample is no other sample
        ((place, (label, basis)),) = columns.results.items()
        columns.results[place] = "", basis if re.search(r"\d", label) or not label else titles[place]
    elif header is None:
        columns.results = (
            {place: (f"column {place + 1}", "") for place in columns.results}
            if len(columns.results) > 1
            else columns.results
        )
    return columns


def _entries(
    row: list[str], side: int, columns: Columns, headings: list[str], footnotes: dict[str, str], known: Vocabulary
) -> Iterator[tuple[str, str, str]]:
    """A row's results, each as its sample, header and cell."""
    label, (unit, basis, sign) = (
        row[side],
        (row[columns.roles[kind]] if kind in columns.roles else "" for kind in ("unit", "basis", "sign")),
    )
    label, mark = unmarked(label, footnotes)
    headings = [footnotes.get(mark, ""), *headings]
    for place, (sample, over) in columns.results.items():
        if cell := row[place]:
            worded = None if re.match(NUMBER, cell) else re.match(WITH_UNIT, cell)
            cell, own_unit = worded.groups() if worded else (cell, unit)
            before = "<" if sign.upper() in BELOW else ">" if sign == ">" else ""
            yield sample, header_of(label, own_unit, basis or over, headings, known), before + cell.lstrip(before)
