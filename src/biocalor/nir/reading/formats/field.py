"""The text files of two field spectroradiometers: Spectral Evolution SED and Spectra Vista (SVC) SIG."""

import re

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.nir.reading.formats.traces import DamagedError, Kind, Traces, foreign
from biocalor.tables.delimited import as_utf8
from biocalor.tables.files import File

_SED_COLUMNS: dict[str, Kind] = {
    r"(reflect|trans|tgt\W*ref)[a-z. ]*%": "percent",
    r"(reflect|trans|tgt\W*ref)[a-z. ]*(\[1[.,]0\])?": "reflectance",
    r"(-log|absorb).*": "absorbance",
}
_MAX_DETECTORS = 4


def read_sed(file: File) -> list[Traces]:
    header, body = _halves(as_utf8(file).decode(), r"(?m)^Data:.*\n")
    names, _, body = body.partition("\n")
    columns = [name.strip().lower() for name in names.strip().split("\t")]
    cells = _cells(body, len(columns))
    if (channels := re.search(r"(?m)^Channels:\s*(\d+)", header)) and len(cells) < int(channels[1]):
        raise DamagedError(f"it has {len(cells):,} of its {channels[1]} channels")
    wavelengths = cells[:, columns.index("wvl")]
    for pattern, kind in _SED_COLUMNS.items():
        if found := [place for place, name in enumerate(columns) if re.fullmatch(pattern, name)]:
            return _without_overlaps(wavelengths, cells[:, found[0]], kind)
    sides = [[place for place, name in enumerate(columns) if side in name] for side in ("(target)", "(ref.)")]
    if not all(sides) or not re.search(r"(?mi)^Measurement:\s*(reflect|transmi|absorb)", header):
        raise foreign("radiance")
    return _without_overlaps(wavelengths, cells[:, sides[0][0]] / cells[:, sides[1][0]], "reflectance")


def read_sig(file: File) -> list[Traces]:
    """The columns are wavelength, reference, target, and their ratio in percent."""
    header, body = _halves(as_utf8(file).decode(), r"(?mi)^data=.*\n")
    cells = _cells(body, 4)
    if "HR-1024" in header and cells[-1, 0] < 2450:  # the format has no count of rows
        raise DamagedError(f"it ends at {cells[-1, 0]:g} nm, and its instrument reaches 2,500")
    if (cells[:, 1] == cells[0, 1]).all() and cells[0, 1] <= 1:
        raise foreign("radiance")
    return _without_overlaps(cells[:, 0], cells[:, 3], "percent")


def _halves(text: str, divider: str) -> list[str]:
    if len(halves := re.split(divider, text, maxsplit=1)) < 2:
        raise DamagedError("it has no data below its header")
    return halves


def _cells(body: str, columns: int) -> Array:
    """Rows of numbers, written with a fixed count of decimals and the computer's decimal mark."""
    cells = body.replace(",", ".").split()
    rows = sum(not line.isspace() for line in body.splitlines(keepends=True))
    if rows < 2 or len(cells) != rows * columns:
        raise DamagedError(f"its rows do not all have {columns} values")
    last, above = (len(cells[place].partition(".")[2]) for place in (-1, -1 - columns))
    if last < above and not body[-1].isspace():
        raise DamagedError("its last number is not whole")
    return np.array(cells, dtype=float).reshape(rows, columns)


def _without_overlaps(wavelengths: Array, values: Array, kind: Kind) -> list[Traces]:
    """Each detector up to the middle of the stretch that it shares with the next."""
    restarts = np.flatnonzero(np.diff(wavelengths) <= 0) + 1
    if len(restarts) >= _MAX_DETECTORS:
        raise DamagedError("its wavelengths are out of order")
    joins = (wavelengths[restarts - 1] + wavelengths[restarts]) / 2
    detector = np.searchsorted(restarts, np.arange(len(wavelengths)), side="right")
    kept: Mask = detector == np.searchsorted(joins, wavelengths)
    return [Traces(wavelengths[kept], values[None, kept], "nm", kind, joins=tuple(joins.round(1).tolist()))]
