"""Spectra as a file holds them (Scans), and on one grid and one scale with their metadata (Spectra)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table

Scale = Literal["absorbance", "reflectance", "percent"]
"""``reflectance`` is a fraction, and ``percent`` is reflectance times 100. Transmittance counts as reflectance."""
Axis = Literal["nm", "cm-1"]


@dataclass(frozen=True, eq=False)
class Scans:
    """The spectra of one file or frame that share an axis, as they were stored."""

    origin: str
    positions: Array
    """In the unit of ``axis``, in any order."""
    values: Array
    """A row per spectrum; NaN for a blank point."""
    names: Sequence[str]
    axis: Axis | None = None
    """None where the file does not say; likewise ``scale``."""
    scale: Scale | None = None
    table: Table | None = None
    """The columns beside the spectra, a row for each."""
    name_column: str | None = None
    decimal_mark: str | None = None
    messages: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Spectra:
    """Absorbance spectra, a row each, on ascending wavelengths in nm.

    Every spectrum that was given has a row. One that cannot be used is NaN throughout, and ``notes`` says why.
    """

    wavelengths: Array = field(repr=False)
    values: Array = field(repr=False)
    table: Table = field(repr=False)
    """The metadata, with a ``file`` column where there are several files."""
    name_column: str
    notes: Notes = field(repr=False)
    scale: Scale = "absorbance"
    """The scale on which tables held the spectra."""
    decimal_mark: str | None = None
    messages: list[str] = field(default_factory=list)
    stored: Sequence[Array] = field(default=(), repr=False)
    """Each file's values as it held them; one row of nothing for a file that could not be read."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def names(self) -> pl.Series:
        """Each row's sample name; empty where it has none."""
        return clean_names(self.table.frame[self.name_column])

    def to_frame(self) -> pl.DataFrame:
        """The metadata, then a column per wavelength."""
        headers = [f"{wavelength:.10g}" for wavelength in self.wavelengths]
        beside = self.table.extended(
            {header: pl.Series([None] * len(self)) for header in set(headers) & set(self.table.columns)}
        )
        if np.isnan(self.values).any():
            points = pl.DataFrame(self.values, headers, orient="row", nan_to_null=True)
        else:  # polars splits the columns itself, in a third of the time
            points = pl.Series(np.ascontiguousarray(self.values)).arr.to_struct(headers).struct.unnest()
        return beside.drop(set(headers) & set(beside.columns)).hstack(points)


def clean_names(cells: pl.Series) -> pl.Series:
    """Names as text, without the spaces around them or the ``.0`` of a number stored as a float."""
    text = cells.cast(pl.String).fill_null("").str.strip_chars_end("\0").str.strip_chars()
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def fingerprints(values: Array) -> NDArray[np.uint64]:
    """A number for each spectrum, equal for exact duplicates."""
    digests = [hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in values.astype("<f4") + np.float32(0)]
    return np.frombuffer(b"".join(digests), dtype="<u8")


def name_codes(names: pl.Series) -> Indices:
    """A number for each name, in order of first appearance. Each row without a name has its own."""
    seen: dict[str | int, int] = {}
    return np.array([seen.setdefault(name or row, len(seen)) for row, name in enumerate(names)], dtype=np.intp)


def renumbered(codes: Indices) -> Indices:
    """Codes from 0 in order of first appearance."""
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def linked(*labellings: NDArray[np.integer]) -> Indices:
    """A number for each row, shared by rows that any chain of equal labels connects.

    >>> linked(np.array([0, 0, 1, 2]), np.array([5, 6, 6, 7])).tolist()
    [0, 0, 0, 1]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = len(labellings[0])
    leaders = []
    for labels in labellings:
        _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
        leaders.append(first[inverse])
    ends = np.tile(np.arange(rows), len(leaders)), np.concatenate(leaders)
    return connected_components(coo_array((np.ones(len(ends[0])), ends), (rows, rows)), directed=False)[1].astype(
        np.intp
    )


def group_means(values: Array, codes: Indices) -> Array:
    """The mean of the rows of each code; codes count from 0 and none is skipped."""
    order = np.argsort(codes, kind="stable")
    sizes = np.bincount(codes)
    return (np.add.reduceat(values[order], np.cumsum(sizes) - sizes).T / sizes).T


def listed(names: Sequence[str], limit: int = 12) -> str:
    """Names for a message."""
    shown = ", ".join(name[:60] for name in names[:limit])
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown
