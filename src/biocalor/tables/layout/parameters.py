"""What certificates and long exports share: parameters down the side, and columns of units, bases and results."""

from dataclasses import dataclass, field
from functools import cache

import polars as pl

from biocalor.tables.cells import BLANK
from biocalor.tables.layout.grid import Vocabulary, is_blank, is_number, is_unit, qualified, with_headings
from biocalor.tables.limits import check_size
from biocalor.tables.words import STANDARD, role

BELOW = ("<", "≤", "<=", "U", "ND", "LT")
"""The signs with which a LIMS marks a result as a detection limit."""
_WIDEST = 60


@dataclass
class Columns:
    """What the header over some parameters says of each column."""

    roles: dict[str, int] = field(default_factory=dict)
    """The columns of units, bases and signs."""
    results: dict[int, tuple[str, str]] = field(default_factory=dict)
    """Each column of results, with the sample that it is of, if it names one, and its basis."""


def parameter_column(head: list[list[str]], known: Vocabulary) -> tuple[int, list[int]] | None:
    """The column that names the parameters, and its rows that have a result; None if they stand across the top."""

    @cache
    def measured(cell: str) -> str | None:
        return None if not cell or is_number(cell) or known.qualifies(cell) else known.measures(cell)

    def named(row: list[str]) -> int:
        return len(
            {measured(cell) for cell in row[: 4 * _WIDEST] if not is_unit(cell) or " " in cell or len(cell) < 2}
            - {None}
        )

    for row in head[:30]:
        if not any(map(is_number, row)) and named(row) > 1:
            return None
        if {"parameter", "value"} <= set(map(role, row[:_WIDEST])):  # below it, sample A with Carbon n.d. is no header
            break
    numeric = [i for i, row in enumerate(head) if any(map(is_number, row))]
    sides = [[i for i in numeric if measured(head[i][place])] for place in range(min(len(head[0]), _WIDEST))]
    counts = [len({measured(head[i][place]) for i in rows}) for place, rows in enumerate(sides)]
    side = counts.index(max(counts))
    if not (rows := sides[side]):
        return None
    headed = any(role(row[side]) == "parameter" for row in head[: rows[0]])
    spelled = any(len(head[i][side]) > 2 for i in rows)  # lots are often named A, B and C
    wide = any(named(row) for i, row in enumerate(head[: rows[0]]) if i not in numeric and sum(map(bool, row)) > 1)
    return (side, rows) if counts[side] >= (1 if headed else 2 if spelled and not wide else 3) else None


def heads_columns(row: list[str], side: int, known: Vocabulary) -> bool:
    """Whether a row is plainly a header."""
    over = [cell for place, cell in enumerate(row) if cell and place != side]
    signs = sum(role(cell) in ("unit", "value") or bool(known.qualifies(cell)) for cell in over)
    if known.measures(row[side]):  # "Calorific value" may head a section, and a result may have a basis beside it
        return signs > 1 and not any(map(is_number, over))
    if any(map(is_number, over)) and row[side]:  # a parameter that we do not know, unless the numbers name samples
        signs = sum(role(cell) in ("unit", "value") for cell in over)
    return signs > 0 or (bool(over) and role(row[side]) == "parameter")


def columns_under(titles: list[str], names: list[str], rows: list[list[str]], side: int, known: Vocabulary) -> Columns:
    """From the header, any samples' ``names`` over it, and some rows of results."""
    columns, labels = Columns(), {}
    for place, title in enumerate(titles):
        cells = [row[place] for row in rows if row[place] and not is_blank(row[place])]
        if place == side or not cells:
            continue
        kind = "value" if known.qualifies(title) else role(title)
        if kind in ("unit", "basis", "sign"):
            columns.roles.setdefault(kind, place)
        elif set(cells) <= {*BELOW, ">", "="}:
            columns.roles.setdefault("sign", place)
        elif kind == "value":
            labels[place] = "", title if known.qualifies(title) else ""
        elif kind != "aside" and any(map(is_number, cells)):
            spans = [(start, end) for start, end in known.bases(title) if end - start > 1]
            basis = title[spans[0][0] : spans[-1][1]] if spans else ""
            labels[place] = title.replace(basis, "").strip(" ,;:()[]-") if basis else title, basis
        elif kind is None and all(map(known.qualifies, cells)):
            columns.roles.setdefault("basis", place)
        elif kind is None and all(is_unit(cell) and not STANDARD.search(cell) for cell in cells):
            columns.roles.setdefault("unit", place)
    of_one = any(not label and titles[place] for place, (label, _) in labels.items())
    plain = [place for place, (label, _) in labels.items() if not label]
    for place, (label, basis) in labels.items():  # beside a column of plain results, another's words qualify it
        if of_one and label and not basis and all(any(row[at] for at in plain) for row in rows if row[place]):
            continue  # it adds no result, as a column of limits or of single runs
        columns.results[place] = (names[place], titles[place] if label else basis) if of_one else (label, basis)
    return columns


def header_of(label: str, unit: str, basis: str, headings: list[str], known: Vocabulary) -> str:
    """A parameter as a column's header. ``basis`` is its row's own, and ``headings`` stand over others too."""
    own = ["" if is_blank(text) else text for text in (unit, basis)]
    if known.qualifies(own[1]) and not known.bases(
        label.partition(" ")[2]
    ):  # a LIMS marks whole samples as dry, their moisture too
        own, headings = own[:1], [own[1], *headings]
    return qualified(label, [*own, *with_headings(qualified(label, own), headings, known)])


def pivoted(records: pl.DataFrame, name: str) -> pl.DataFrame:
    """A row for each ``key`` and a column for each ``header``. Results that differ stand together, as no number."""
    check_size(name, rows=records["key"].n_unique(), columns=records["header"].n_unique())
    records = records.select("key", "header", "cell").unique(maintain_order=True)
    if records.select("key", "header").is_duplicated().any():
        cells = pl.col("cell").filter(~pl.col("cell").str.contains(BLANK)).head(5).str.join(" or ")
        records = records.group_by("key", "header", maintain_order=True).agg(cells)
    headers = records["header"].unique(maintain_order=True)
    places = records.with_columns(
        pl.col("header").replace_strict(headers, range(len(headers))), pl.col("cell").replace("", None)
    )
    frame = places.pivot("header", index="key", values="cell").drop("key")
    frame.columns = headers.to_list()
    return frame
