"""Thermo OMNIC SPA files."""

import struct

from biocalor.nir.reading.formats.traces import (
    DamagedError,
    Kind,
    RefusedError,
    Traces,
    Unit,
    even_positions,
    foreign,
    stored_array,
)
from biocalor.tables.files import File

_COUNT_AT, _DIRECTORY_AT = 294, 304
_ENTRY = struct.Struct("<BxII6x")  # key, offset, bytes
_DESCRIPTION = struct.Struct("<4xIB3xB3xff")  # points, x unit, y unit, first x, last x
_DESCRIPTION_KEY, _VALUES_KEY = 2, 3
_UNITS: dict[int, Unit] = {1: "cm-1", 3: "nm", 4: "µm"}
_KINDS: dict[int, Kind] = {11: "percent", 12: "absorbance", 16: "percent", 17: "absorbance", 20: "kubelka-munk"}
_OTHER_AXES = {2: "an interferogram", 32: "a Raman spectrum"}
_OTHER_SIGNALS = {
    15: "raw detector counts",
    22: "an interferogram",
    26: "a photoacoustic signal",
    31: "a Raman spectrum",
}


def read_spa(file: File) -> list[Traces]:
    data = file.data
    if not data.startswith(b"Spectral Data File"):
        raise DamagedError("it has no header")
    (count,) = struct.unpack_from("<H", data, _COUNT_AT)
    entries = [_ENTRY.unpack_from(data, _DIRECTORY_AT + index * _ENTRY.size) for index in range(count)]
    if (end := max((offset + size for key, offset, size in entries if key > 1), default=0)) > len(data):
        raise DamagedError(f"it has {len(data):,} bytes, and its header calls for {end:,}")
    if file.suffix == ".spg":
        raise RefusedError("is a group of OMNIC spectra. Save each as an SPA file.")
    blocks = {key: (offset, size) for key, offset, size in reversed(entries)}
    points, unit, kind, first, last = _DESCRIPTION.unpack_from(data, blocks[_DESCRIPTION_KEY][0])
    if what := _OTHER_AXES.get(unit) or _OTHER_SIGNALS.get(kind):
        raise foreign(what)
    offset, size = blocks[_VALUES_KEY]
    if size < 4 * points:
        raise DamagedError(f"it has {size // 4:,} values for {points:,} points")
    values = stored_array(data, "<f4", points, offset).astype(float)
    return [Traces(even_positions(first, last, points), values[None], _UNITS.get(unit), _KINDS.get(kind))]
