"""Numbers as people type them: ``12,5``, ``1 234.5``, ``<0.02``, ``12%``, ``8.1 ± 0.2``, ``n.d.``."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.tables.words import is_identifier

BLANK = (
    r"(?i)^(|-+|–|—|\.|\?|/|n\.?/?[adm]\.?|n\.?[bnr]\.?|n\.n\.|k\.a\.|nan|null|none|not\w+|x{3,}|"
    r"b\.?d\.?l?\.?|<(lo[dq]|dl|bg|nwg))$"
)
NUMBER = r"^\s*[<≤]?\s*[-+−]?[.,]?\d[\d.,\s']*([eE][-+]?\d+)?\s*%?\s*((±|\+/-)[\d.,\s%]+)?\**\s*$"
WITH_UNIT = (
    r"^\s*([<≤]?\s*\d[\d.,\s]*?)\s*((?:(?:wt\.?|[wm]-)?%|ppm|°C|mm|[a-zA-Zµ]{1,4}/[a-zA-Z]{1,3})[^\d±]{0,25}3?)$"
)
"""A number and its unit, perhaps with a basis: ``4,200 kcal/kg``, ``0.5 % db``."""
PLAIN_NUMBER = r"-?((0|[1-9]\d{0,14})(\.\d+|,(\d\d?|\d{4,}))?|0,\d+)"
"""A number that can be read in only one way, and is no code such as 007 or 2E3."""
_DURATIONS = (
    r"^\s*(\d+):([0-5]\d)(?::([0-5]\d))?\s*$",
    r"^\s*(?:([\d.]+) ?h(?:ours?|rs?)?\s*)?(?:([\d.]+) ?min(?:ute)?s?\s*)?(?:([\d.]+) ?s(?:ec)?\s*)?$",
)
_LARGEST = 1e100  # no measurement, and arithmetic on it may overflow
_EITHER_MARK = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_GROUPED = {".": r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$", ",": r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"}


@dataclass(frozen=True)
class Numbers:
    """A column's values, NaN where a cell is blank or unreadable, and how each cell was written."""

    values: Array
    below: Mask
    """Written as ``<x``; the value is x."""
    percent: Mask
    """Written with a percent sign."""
    unreadable: Mask


def decimal_mark(cells: pl.Series) -> str | None:
    """The mark that the cells use before decimals, or None where they show neither or both."""
    marks = [
        mark
        for mark, other in (".,", ",.")
        if cells.str.contains(rf"^[\s<-]*(0[{mark}]\d+|[\d{other}]+[{mark}](\d{{1,2}}|\d{{4,}}))[\s%]*$").any()
    ]
    return marks[0] if len(marks) == 1 else None


def parse_numbers(cells: pl.Series, *, mark: str | None = None, thousands: bool | None = None) -> Numbers:
    """Read a column. ``1,234`` and ``1.234`` follow ``thousands`` where it is known, else the decimal ``mark``.

    >>> parse_numbers(pl.Series(["12,5", "<0.02", "n.d.", "1 234,5", "8 %"])).values.tolist()
    [12.5, 0.02, nan, 1234.5, 8.0]
    """
    below, percent, unreadable = np.zeros((3, len(cells)), dtype=bool)
    if not cells.dtype.is_numeric():
        cells = cells.cast(pl.String)
    values = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    odd = ~(np.abs(values) < _LARGEST)
    if cells.dtype.is_numeric():
        unreadable = odd & ~np.isnan(values)
        values[odd] = np.nan
        return Numbers(values, below, percent, unreadable)
    point_groups = mark == "," if thousands is None else thousands
    if point_groups:
        odd |= cells.str.contains(_EITHER_MARK).fill_null(False).to_numpy()
    odd &= cells.is_not_null().to_numpy()
    if odd.any():
        comma_groups = {".": True, ",": False, None: None}[mark] if thousands is None else thousands
        typed = cells.filter(odd)
        distinct = typed.unique()
        parsed = typed.to_frame("cell").join(
            _parse_typed(distinct, point_groups, comma_groups), on="cell", how="left", maintain_order="left"
        )
        for target, name in ((values, "value"), (below, "below"), (percent, "percent"), (unreadable, "unreadable")):
            target[odd] = parsed[name].to_numpy()
    return Numbers(values, below, percent, unreadable)


def parse_number(text: str, *, thousands: bool | None = None) -> float:
    """An option's value, by the rules for a cell."""
    if re.fullmatch(r"-?\d+(\.\d+)?", text) and not thousands:
        return float(text)
    (value,) = parse_numbers(pl.Series([text]), thousands=thousands).values
    if np.isnan(value):
        advice = " If the comma parts thousands, leave it out; if decimals, write a point."
        raise InputError(f'"{text[:40]}" cannot be read as a number.{advice if re.match(_EITHER_MARK, text) else ""}')
    return float(value)


def _parse_typed(cells: pl.Series, point_groups: bool, comma_groups: bool | None) -> pl.DataFrame:
    text, digits = pl.col("text"), pl.col("digits")
    as_decimal = digits.str.replace(",", ".", literal=True)
    ungrouped = digits.str.replace_all("[.,]", "")
    either = digits.str.contains(_EITHER_MARK)
    plain = (
        pl.when(either & digits.str.contains(",", literal=True))
        .then({True: ungrouped, False: as_decimal, None: pl.lit(None, pl.String)}[comma_groups])
        .when(either)
        .then(ungrouped if point_groups else digits)
        .when(digits.str.contains(_GROUPED[","]))
        .then(digits.str.replace_all(",", "", literal=True))
        .when(digits.str.contains(_GROUPED["."]))
        .then(digits.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .otherwise(as_decimal)
        .cast(pl.Float64, strict=False)
    )
    normal = pl.col("cell").str.normalize("NFKC").str.replace("−", "-", literal=True)
    return (
        cells.to_frame("cell")
        .with_columns(
            text=normal.str.replace_all(r"(\d)[\s'’](\d{3})\b", "$1$2").str.replace_all(r"(\d)\s+(\d)", "$1?$2")
        )
        .with_columns(text=text.str.replace_all(r"[\s\x00€$£]", ""))
        .with_columns(text=text.str.replace(r"(\d%?)(?:(?:±|\+/-)[\d.,]+%?)?\**$", "$1"))
        .with_columns(digits=text.str.replace_all(r"^(<=?|≤|')|(wt\.?)?%$|(°C|min|[.,]-+)$", ""))
        .with_columns(value=pl.when(plain.abs() < _LARGEST).then(plain))
        .select(
            "cell",
            "value",
            below=text.str.contains("^[<≤]") & pl.col("value").is_not_null(),
            percent=text.str.ends_with("%"),
            unreadable=pl.col("value").is_null() & ~text.str.contains(BLANK),
        )
    )


def parse_minutes(cells: pl.Series) -> Array:
    """Durations; NaN for other cells, and for 30:00, which may be hours or minutes.

    >>> parse_minutes(pl.Series(["0:30", "1:15:00", "1,5 h", "1 h 5 min", "90 s", "30:00", "30"])).tolist()
    [30.0, 75.0, 90.0, 65.0, 1.5, nan, nan]
    """
    texts = cells.cast(pl.String)
    if not texts.str.contains("[:a-z]").any():
        return np.full(len(texts), np.nan)
    texts = texts.str.replace(r",(\d\d?\b)", ".$1")
    clock, worded = (
        texts.str.extract_groups(pattern).struct.unnest().cast(pl.Float64, strict=False).to_numpy()
        for pattern in _DURATIONS
    )
    clock = np.where((np.isnan(clock[:, 2]) & (clock[:, 0] >= 10))[:, None], np.nan, clock)
    parts = np.fmax(clock, worded)
    return np.where(np.isnan(parts).all(axis=1), np.nan, np.nan_to_num(parts) @ [60, 1, 1 / 60])


def code_columns(frame: pl.DataFrame, measured: Collection[str] = ()) -> set[str]:
    """The text columns whose numbers are names that a number would change, as lot 24.10 would become 24.1."""
    codes = set()
    for place, column in enumerate(frame):
        if column.dtype != pl.String or column.name in measured:
            continue
        if (padded := column.str.contains(r"^0\d|^\d+([.,]\d*0|,\d+)$")).any():
            texts = column.filter(column.str.contains(r"^[\d.,]+$")).unique()
            clash = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).n_unique() < len(texts)
            if place == 0 or clash or is_identifier(column.name) or column.filter(padded).str.contains(r"^0\d").any():
                codes.add(column.name)
    return codes


def retyped(frame: pl.DataFrame, measured: Collection[str] = ()) -> pl.DataFrame:
    """The frame with text columns of plain numbers as numbers. Codes stay text."""
    text = [column for column in frame if column.dtype == pl.String and column.count()]
    plain = [one for one in text if all(cells.str.contains(f"^{PLAIN_NUMBER}$").all() for cells in (one.head(20), one))]
    codes = code_columns(frame, {*measured, *frame.columns} - {one.name for one in plain if one.name not in measured})
    return frame.with_columns(
        column.str.replace(",", ".", literal=True).cast(pl.Float64 if column.str.contains("[.,]").any() else pl.Int64)
        for column in plain
        if column.name not in codes
    )
