"""Finding the spectra in a table: a row or a column for each, with whatever stands beside them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.nir.reading.formats import spectrum_name
from biocalor.nir.reading.formats.signals import one_scan, roles_of
from biocalor.nir.reading.formats.traces import (
    LEAST_NM,
    RefusedError,
    Traces,
    as_scans,
    kind_in,
    on_a_scale,
    shared_kind,
    unit_in,
)
from biocalor.nir.spectra import Axis, Scans, clean_names
from biocalor.options import option
from biocalor.tables.cells import decimal_mark
from biocalor.tables.layout.grid import Vocabulary
from biocalor.tables.table import Table

_PER_CM = r"cm\s*\^?\s*[-−⁻]\s*[1¹]|1\s*/\s*cm"
_POSITION = re.compile(rf"(\D{{0,20}}?)(\d[\d.,]*(?:e[-+]?\d\d?)?)(\D{{0,12}}(?:(?:{_PER_CM})\D?)?)", re.IGNORECASE)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}\b)")
_WAVENUMBERS = re.compile(rf"{_PER_CM}|wave\s*n|wellenzahl", re.IGNORECASE)
_NANOMETRES = re.compile(r"(?<![a-z])nm(?![a-z])", re.IGNORECASE)
_AXIS_HEADER = re.compile(rf"{_PER_CM}|wave|wellen|lambda|λ|onde|onda|^\W*(nm|wl|wvl|[µμu]m)\W*$", re.IGNORECASE)
_UNNAMED = ("column 1", "Unnamed: 0")
_SAMPLE_HEADERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(samples?|proben?|muestra|[eé]chantillon|amostra|campione)[\W_]*(id|name|code|no|nr|num(b|m)er|label)?\W*",
        r"((lab|spectrum)[\W_]*)?(id|name|code|label|nom|nombre)|spectrum|scan|file[\W_]*(name)?",
    )
]


SIGNAL_HEADERS = Vocabulary(lambda cell: ":" not in cell and (_AXIS_HEADER.search(cell) or roles_of([cell])[0]))
"""Finds the header of one scan's columns below an instrument's settings."""


def names_samples(header: str) -> bool:
    return any(pattern.fullmatch(header.strip()) for pattern in _SAMPLE_HEADERS)


def name_column(table: Table, columns: Sequence[str], wanted: str | None = None) -> str | None:
    """The one of ``columns`` that names the samples: by its header, else a first column of text or without a header."""
    if wanted is not None:
        return table.find(wanted)
    for pattern in _SAMPLE_HEADERS:
        if found := next((column for column in columns if pattern.fullmatch(column.strip())), None):
            return found
    first = table.columns[0]
    if first not in columns:
        return None
    unnamed = first in _UNNAMED
    return first if unnamed or (table.frame[first].count() and table.numbers(first).unreadable.mean() > 0.5) else None


def table_scans(table: Table, sample: str | None = None) -> Scans:
    """The spectra of a table. ``sample`` is the column, or the row, that names them."""
    headers = [table.bare_headers.get(column, column) for column in table.columns]
    across, positions, marking = _positions(headers)
    if not len(across):
        table = _axis_first(table)
    first = table.frame.to_series(0)
    if not names_samples(headers[0]) or not len(across):
        down = _positions(first.cast(pl.String).fill_null("").to_list())
        if len(headers) > 1 and len(down[0]) > max(len(table) / 2, 4) and _runs_down(table, across, *down[:2]):
            return _from_columns(table, *down, sample)
    if not len(across):
        raise InputError(
            f"{table.name} holds no spectra. They need wavelengths (nm or cm-1) as column headers, or down the first "
            f"column. Its columns are {table.listed_columns()}."
        )
    columns = table.columns
    beside = np.setdiff1d(np.arange(len(columns)), across).tolist()
    named_by = name_column(table, [columns[place] for place in beside], sample)
    metadata = replace(table, frame=table.frame[:, beside] if beside else pl.DataFrame(height=len(table)))
    names = (
        [f"row {line}" for line in table.lines] if named_by is None else clean_names(table.frame[named_by]).to_list()
    )
    if table.pandas_frame is not None:
        metadata = replace(metadata, pandas_frame=table.pandas_frame.iloc[:, beside])
        names = names if named_by else [str(label) for label in table.pandas_frame.index]
    values, scale = on_a_scale(table.matrix([columns[place] for place in across]), kind_in(marking))
    said = []
    if named_by is None and len(table) > 1 and table.pandas_frame is None:
        said.append(f"No column names the samples, so rows are named by their numbers; {option('sample')} picks one.")
    return Scans(
        table.name,
        positions,
        values,
        names,
        _stated_axis(marking + columns[across[0]]),
        scale,
        table=metadata,
        name_column=named_by,
        decimal_mark=_mark(table.frame.to_series(int(across[len(across) // 2]))),
        messages=[*table.messages, *said],
    )


def _axis_first(table: Table) -> Table:
    """The table with a column headed as the axis moved to the front, and without a script's row numbers."""
    axes = [column for column in table.columns if _AXIS_HEADER.search(column)]
    if not axes or axes[0] == table.columns[0]:
        return table
    rest = [column for column in table.columns if column not in (axes[0], *_UNNAMED)]
    return replace(table, frame=table.frame[[axes[0], *rest]])


def table_scan(table: Table) -> Scans | None:
    """The spectrum of a table whose columns are the signals of one scan, named after its file."""
    table = _axis_first(table)
    axis, *labels = table.columns
    if not _AXIS_HEADER.search(axis) or not any(roles_of(labels)):
        return None
    numbers = table.matrix(table.columns)
    numbers = numbers[numbers[:, 0] > 0]  # some instruments fill a fixed length with zeros
    try:
        scan = one_scan(labels, numbers[:, 1:]) if len(numbers) > 4 else None
    except RefusedError as reason:
        raise InputError(f"{table.name} {reason}") from None
    traces = scan and Traces(numbers[:, 0], scan[0][None], unit_in(axis), scan[1])
    return as_scans(table.name, spectrum_name(table.name), [traces])[0] if traces else None


def _positions(cells: Sequence[str]) -> tuple[Indices, Array, str]:
    """The places of the cells that are wavelengths or wavenumbers, their values, and the text around the numbers."""
    families: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for place, cell in enumerate(cells):
        if match := _POSITION.fullmatch(_THOUSANDS_SPACE.sub("", cell.strip())):
            before, number, after = match.groups()
            try:
                value = float(number.replace(",", "" if "." in number else "."))
            except ValueError:
                continue
            families[f"{before} {after}"].append((place, value))
    marking, members = max(families.items(), key=lambda family: len(family[1]), default=("", []))
    places, values = np.array(members).reshape(-1, 2).T
    if len(values) > 2:  # a lone number among the metadata, such as a year, is no wavelength
        joined = np.diff(places) == 1
        kept = np.append(joined, False) | np.insert(joined, 0, False)
        places, values = places[kept], values[kept]
    if len(values) > 4 and values.min() > 0.3 and values.max() < 26 and (values % 1).any():
        values, marking = np.round(values * 1000, 6), "nm"  # micrometres
    kept = (values >= (LEAST_NM if values.max(initial=0) > 400 else 180)) & (values <= 60_000)
    kept &= kept.sum() >= max(2, 0.9 * len(kept))
    return places[kept].astype(np.intp), values[kept], marking


def _runs_down(table: Table, across: Indices, down: Indices, positions: Array) -> bool:
    """Whether the first column is the axis. Where numbered samples look like one too, spectra are the smoother way."""
    if _AXIS_HEADER.search(table.columns[0]) and not _POSITION.fullmatch(table.columns[0]):
        return len(np.unique(positions)) == len(positions)
    if abs(np.sign(np.diff(positions)).sum()) < 0.9 * len(positions) - 1:
        return False
    if len(across) < 5:
        return True
    corner = replace(table, frame=table.frame[down[:200]]).matrix([table.columns[place] for place in across[:200]])
    return bool(np.nansum(np.abs(np.diff(corner, 2, axis=0))) < np.nansum(np.abs(np.diff(corner, 2, axis=1))))


def _from_columns(table: Table, down: Indices, positions: Array, marking: str, sample: str | None) -> Scans:
    axis_header, *columns = table.columns
    again = [one for one in columns if table.bare_headers.get(one) == axis_header]  # each spectrum has its own axis
    if any(not table.frame[one][down].equals(table.frame[axis_header][down]) for one in again):
        raise InputError(f"{table.name} has spectra on different axes side by side. Export each to a file of its own.")
    columns = [one for one in columns if one not in again]
    names = [one if again else table.bare_headers.get(one) or one for one in columns]
    if re.fullmatch(r"[\d.,]+", axis_header) and axis_header != "0":
        raise InputError(f"{table.name} needs a first row with a header for the wavelengths and each spectrum's name.")
    labels = table.frame[axis_header].cast(pl.String).fill_null("").str.strip_chars().to_list()
    others = np.setdiff1d(np.arange(len(table)), down)
    fields = dict(zip((labels[row] for row in others), table.frame[others][columns].iter_rows(), strict=True))
    fields = {"spectrum" if "sample" in fields else "sample": tuple(names), **fields}
    frame = pl.DataFrame(
        {label: [None if cell is None else str(cell) for cell in cells] for label, cells in fields.items() if label}
    )
    metadata = Table(table.name, frame, np.arange(2, len(columns) + 2))
    named_by = name_column(metadata, frame.columns, sample) or "sample"
    stored = np.ascontiguousarray(replace(table, frame=table.frame[down]).matrix(columns).T)
    values, scale = on_a_scale(stored, shared_kind(columns))
    return Scans(
        table.name,
        positions,
        values,
        clean_names(frame[named_by]).to_list(),
        "nm" if marking == "nm" else _stated_axis(f"{marking} {axis_header}"),
        scale,
        table=metadata,
        name_column=named_by,
        decimal_mark=_mark(table.frame[columns[0]]),
        messages=[*table.messages, "Each column is a spectrum."],
    )


def _stated_axis(text: str) -> Axis | None:
    return "cm-1" if _WAVENUMBERS.search(text) else "nm" if _NANOMETRES.search(text) else None


def _mark(cells: pl.Series) -> str | None:
    return decimal_mark(cells.head(50)) if cells.dtype == pl.String else None
