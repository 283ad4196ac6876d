"""A scheme's or a contract's limits, from a table."""

import re

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.tables.layout import Vocabulary
from biocalor.tables.read import TableSource, read_table
from biocalor.trade.limits import MAX_LIMITS, Limit, limit

_HEADERS = {"minimum": "min", "maximum": "max", "property": "quantity", "parameter": "quantity", "grade": "class"}
_HEADERS |= dict.fromkeys(("limits", "specification", "spec", "requirement", "grenzwert"), "limit")
_ENDS = {"min": r"(?:>=?|≥|min\w*\.?|at least)", "max": r"(?:<=?|≤|max\w*\.?|at most)"}
_ABOUT = {"scheme": "scheme", "edition": "edition", "class": "grade", "origin": "origin", "source": "source"}
_FIELDS = (*_ABOUT, "quantity", "unit", "basis", "min", "max", "limit", "confirmed")


def _field(header: str) -> str:
    return _HEADERS.get(name := header.strip(" .").lower(), name)


def read_limits(source: TableSource) -> list[Limit]:
    """A table with a row for each limit: quantity, min or max, and optionally the other ``_FIELDS``."""
    table = read_table(source, Vocabulary(lambda header: _field(header) in _FIELDS))
    columns = {_field(header): header for header in table.columns}
    if "quantity" not in columns or not {"min", "max", "limit"} & set(columns) or len(table) > MAX_LIMITS:
        raise InputError(f"{table.name} needs the columns quantity and min or max, and at most {MAX_LIMITS:,} rows.")
    text = table.frame.select(pl.col(columns.values()).cast(pl.String).fill_null("").str.strip_chars())
    text = text.with_columns(_one_spelling(text[columns[name]]) for name in ("scheme", "class") if name in columns)
    limits = []
    for row, cells in enumerate(text.iter_rows(named=True)):
        entry = {name: cells[header] for name, header in columns.items()}
        entry["origin"] = entry.get("origin", "").lower()
        for end in ("min", "max"):
            if end in columns and table.frame[columns[end]].dtype.is_numeric():
                entry[end] = "" if entry[end] in ("", "NaN") else np.format_float_positional(float(entry[end]))
        try:
            limits += limits_in(entry | _ends(entry.get("limit", "")), table.decimal_mark)
        except InputError as error:
            raise InputError(f"{table.place(row)}: {error}") from error
    if not limits:
        raise InputError(f"{table.name} holds no limit.")
    return limits


def _ends(text: str) -> dict[str, str]:
    """A limit as a contract words it: "≤ 10", "16.5 min", "600 - 750"."""
    if both := re.fullmatch(r"([\d.,]+) *(?:-|–|to) *([\d.,]+)", text):
        return {"min": both[1], "max": both[2]}
    for end, sign in _ENDS.items():
        if found := re.fullmatch(rf"(?i){sign}(.+)|(.+?)\s*{sign}", text):
            return {end: (found[1] or found[2]).strip()}
    if text.strip("-–— "):
        raise InputError(f'"{text[:40]}" does not say whether it is a least or a most. Write ≥ or ≤ before it.')
    return {}


def limits_in(entry: dict[str, str], mark: str | None = ".") -> list[Limit]:
    """Of one row. ``mark`` is its table's decimal mark."""
    about = {field: entry[name] for name, field in _ABOUT.items() if entry.get(name)}
    confirmed = entry.get("confirmed", "").lower() not in ("no", "false", "0")
    quantity = " ".join(filter(None, (entry.get(name) for name in ("quantity", "unit", "basis"))))
    return [
        limit(quantity, end == "max", entry[end], mark, confirmed=confirmed, **about)
        for end in ("min", "max")
        if entry.get(end, "").strip("-–— ")
    ]


def _one_spelling(names: pl.Series) -> pl.Series:
    """Each name as it was first typed, whatever its letter case. A blank, as under a merged cell, repeats the last."""
    filled = names.replace("", None).forward_fill().fill_null("").to_frame()
    key = pl.first().str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    return filled.select(pl.first().first().over(key)).to_series()
