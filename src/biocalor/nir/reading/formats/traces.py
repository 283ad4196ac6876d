"""What every reader returns, the meaning of axis labels, and the step from stored units to Scans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.messages import Caution
from biocalor.nir.spectra import Scale, Scans
from biocalor.tables.table import Table

Unit = Literal["nm", "µm", "cm-1"]
Kind = Literal["absorbance", "reflectance", "percent", "ratio", "kubelka-munk"]
"""``ratio`` is reflectance or transmittance in a format that allows both fractions and percent."""

MAX_REFERENCES = 200
LEAST_NM = 140
"""Array spectrometers start no deeper in the ultraviolet."""

_FOREIGN = {
    r"raman": "a Raman spectrum",
    r"chromatog|^(min(ute)?s?|sec(ond)?s?)$": "a chromatogram",
    r"interferog": "an interferogram",
    r"\bnmr\b|^(hz|ppm)$": "an NMR spectrum",
    r"mass spec|m/z": "a mass spectrum",
    r"fluoresc|emission": "an emission spectrum",
    r"radiance": "radiance",
    r"\bcounts\b|single.?beam": "raw detector counts",
}
_UNITS: dict[Unit, str] = {
    "cm-1": r"cm\W{0,3}1|1\s*/\s*cm|wave\s*n|wellenzahl",
    "nm": r"(?<![a-z])nm\b|nanomet",
    "µm": r"(?<![a-z])[µμu]m\b|micromet|micron",
}
_KINDS: dict[Kind | None, str] = {
    None: r"transmittance\s*[\\/]\s*reflectance",  # FOSS software writes this above log(1/R)
    "absorbance": r"absorban|absorption|extinktion|\babs\b|log\W*1\s*/\s*[rt]|-\s*log",
    "kubelka-munk": r"kubelka",
    "percent": r"%\s*[rt](\b|efl|rans)|(\b[rt]|refl[a-z.]*|trans[a-z.]*)[\s(\[_]*(%|percent|pct)",
    "ratio": r"reflectan|reflecti|reflexion|transmi(tt|ss)",
}


class RefusedError(Exception):
    """A sound file that cannot be used. The text follows the file's name."""


class DamagedError(Exception):
    """A file that contradicts itself. The text says how."""


@dataclass(frozen=True, eq=False)
class Traces:
    """Spectra on one axis, a row each, in stored order and units. ``unit`` and ``kind`` are None where not stated."""

    positions: Array
    values: Array
    unit: Unit | None
    kind: Kind | None
    titles: Sequence[str] = ()
    references: Sequence[Mapping[str, str]] = ()
    """Each spectrum's laboratory values, where the file has them."""
    messages: Sequence[str] = ()
    joins: tuple[float, ...] = ()
    """The wavelengths at which one detector ends and the next begins."""


def foreign(what: str) -> RefusedError:
    return RefusedError(f"holds {what}, not absorbance, reflectance or transmittance, so it cannot be used.")


def no_white_reference() -> RefusedError:
    return RefusedError("holds raw counts and no white reference. Take a white reference, and scan the sample again.")


def refuse_foreign(*labels: str) -> None:
    """Refuse what a data type or an axis label shows to be another technique, or a raw signal."""
    for pattern, what in _FOREIGN.items():
        if any(re.search(pattern, label.strip().lower()) for label in labels):
            raise foreign(what)


def unit_in(label: str) -> Unit | None:
    return next((unit for unit, pattern in _UNITS.items() if re.search(pattern, label.lower())), None)


def kind_in(label: str) -> Kind | None:
    """What a label says that the values are.

    >>> [kind_in(label) for label in ("Log(1/R)", "%T", "Reflect. %", "REFLECTANCE", "arbitrary")]
    ['absorbance', 'percent', 'percent', 'ratio', None]
    """
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, label.lower())), None)


def stored_array(data: bytes, dtype: str, count: int, offset: int) -> NDArray[np.number]:
    """A view of ``count`` numbers, once it is sure that the file holds them."""
    if count < 2:
        raise DamagedError(f"its header gives {count} points")
    if not 0 <= offset <= (end := offset + count * np.dtype(dtype).itemsize) <= len(data):
        raise DamagedError(f"it has {len(data):,} bytes, and its header calls for {end:,}")
    return np.frombuffer(data, dtype, count, offset)


@lru_cache(maxsize=4)
def even_positions(first: float, last: float, count: int) -> Array:
    """An evenly spaced axis, shared by the files of a folder."""
    if not np.isfinite(last - first) or first == last:
        raise DamagedError(f"its axis runs from {first:g} to {last:g}")
    positions = np.linspace(first, last, count)
    positions.flags.writeable = False
    return positions


def as_scans(origin: str, name: str, traces: Sequence[Traces]) -> list[Scans]:
    """One spectrum takes the file's ``name``. Several take their titles, or else that name and a number."""
    total, done, found = sum(len(one.values) for one in traces), 0, []
    for _, run in groupby(traces, lambda one: total > 1 and (one.unit, one.kind, one.positions.tobytes())):
        first, *_ = alike = list(run)
        titles = [title for one in alike for title in one.titles or [""] * len(one.values)]
        names = [title or f"{name}_{done + row}" for row, title in enumerate(titles, 1)] if total > 1 else [name]
        done += len(names)
        values, scale = on_a_scale(
            first.values if len(alike) == 1 else np.vstack([t.values for t in alike]), first.kind
        )
        messages: list[str] = [Caution(f"{origin}: {message}") for one in alike for message in one.messages]
        if first.joins:
            splice = ":".join(f"{join:g}" for join in first.joins)
            messages.append(f"The pretreatment splice:{splice} removes any jumps where the detectors join.")
        if first.kind == "kubelka-munk":
            messages.append("Kubelka-Munk values were turned back into reflectance.")
        positions, unit = (
            (np.round(first.positions * 1000, 6), "nm") if first.unit == "µm" else (first.positions, first.unit)
        )
        if unit == "cm-1" and positions.min() == 0:  # an uncropped Fourier transform starts there
            positions, values = positions[positions > 0], values[:, positions > 0]
        least, most = (0.01, 1e7) if unit else (LEAST_NM, 60_000)
        if not least <= positions.min(initial=most) < positions.max(initial=least) <= most:
            raise InputError(f"{origin} has no axis in nm or cm-1: it starts at {first.positions[0]:g}.")
        table = _reference_table(origin, names, alike)
        found.append(Scans(origin, positions, values, names, unit, scale, table, table and "sample", None, messages))  # type: ignore[arg-type]
    return found


def on_a_scale(values: Array, kind: Kind | None) -> tuple[Array, Scale | None]:
    if kind == "kubelka-munk":
        remission = np.clip(values, 0, 1e100)
        return 1 / (1 + remission + np.sqrt(remission * (remission + 2))), "reflectance"
    if kind == "ratio":
        return values, "percent" if np.count_nonzero(values > 2) > values.size / 3 else "reflectance"
    return values, kind


def _reference_table(origin: str, names: list[str], alike: Sequence[Traces]) -> Table | None:
    if not any(any(one.references) for one in alike):
        return None
    rows = [row for one in alike for row in one.references or [{}] * len(one.values)]
    headers = dict.fromkeys(header for row in rows for header in row if header != "sample")
    if len(headers) > MAX_REFERENCES:
        raise InputError(f"{origin} names more than the limit of {MAX_REFERENCES} constituents.")
    columns = {"sample": names, **{header: [row.get(header) for row in rows] for header in headers}}
    return Table(origin, pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), np.arange(1, len(names) + 1))


def shared_kind(labels: Sequence[str]) -> Kind | None:
    """What all of these labels say that the values are."""
    first = kind_in(labels[0]) if labels else None
    return first if first and all(kind_in(label) == first for label in labels) else None
