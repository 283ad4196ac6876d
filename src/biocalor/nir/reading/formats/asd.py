"""ASD FieldSpec and LabSpec files, versions 1 to 8."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biocalor.nir.reading.formats.traces import (
    DamagedError,
    Kind,
    Traces,
    even_positions,
    foreign,
    no_white_reference,
    stored_array,
)
from biocalor.tables.files import File

_HEADER_BYTES = 484
_DESCRIPTION = struct.Struct("<186xB4xffB4xH")  # data type, first wavelength, step, number format, channels
_JOINS = struct.Struct("<444xff")
_REFERENCE = struct.Struct("<H16xH")  # whether a white reference was taken, and the length of its description
_INTEGER = 1
_NUMBER_FORMATS = {0: ["<f4"], _INTEGER: ["<u2", "<i2", "<i4"], 2: ["<f8"]}
_RAW, _REFLECTANCE, _TRANSMITTANCE, _ABSORBANCE = 0, 1, 6, 8
_OTHER_TYPES = {2: "radiance", 3: "a signal without units", 4: "irradiance", 5: "a quality index"}


def read_asd(file: File) -> list[Traces]:
    """From version 2 on, a file stores the counts of sample and white reference, whatever type its header shows."""
    data = file.data
    if data[:2].lower() != b"as" or len(data) < _HEADER_BYTES:
        raise DamagedError("it has no whole header")
    kind, first, step, number_format, channels = _DESCRIPTION.unpack_from(data)
    if number_format not in _NUMBER_FORMATS or not (first > 0 and step > 0):
        raise DamagedError("its header gives no number format or wavelengths")
    signal = _smoothest(data, _NUMBER_FORMATS[number_format], channels, _HEADER_BYTES)
    wavelengths = even_positions(first, first + step * (channels - 1), channels)
    joins = tuple(join for join in _JOINS.unpack_from(data) if first < join < wavelengths[-1])
    absorbing = kind in (_RAW, _REFLECTANCE, _TRANSMITTANCE, _ABSORBANCE)
    if data[2] in b"23456789":
        taken, described = _REFERENCE.unpack_from(data, end := _HEADER_BYTES + signal.nbytes)
        types = [signal.dtype.str, "<f8"] if number_format == _INTEGER else [signal.dtype.str]
        white = _smoothest(data, types, channels, end + _REFERENCE.size + described)
        if white.any() and (taken or absorbing):
            said = [] if taken or kind != _RAW else ["its white reference is not marked as taken, and may be old."]
            ratio = np.divide(signal, white, dtype=float)
            return [Traces(wavelengths, ratio[None], "nm", "reflectance", messages=said, joins=joins)]
    if not absorbing:
        raise foreign(_OTHER_TYPES.get(kind, "an unknown type of data"))
    if kind == _RAW or np.median(signal) > 10:
        raise no_white_reference()
    stored: Kind = "absorbance" if kind == _ABSORBANCE else "reflectance"
    return [Traces(wavelengths, signal.astype(float)[None], "nm", stored, joins=joins)]


def _smoothest(data: bytes, types: Sequence[str], count: int, offset: int) -> NDArray[np.number]:
    """The format does not say how wide an integer is. Read in the wrong width, a spectrum jumps at every point."""
    fitting = [one for one in types[1:] if offset + count * np.dtype(one).itemsize <= len(data)]
    arrays = [stored_array(data, one, count, offset) for one in (types[0], *fitting)]
    return min(arrays, key=_roughness) if fitting else arrays[0]


def _roughness(stored: NDArray[np.number]) -> float:
    values = stored.astype(float)
    size = np.median(np.abs(values[1:]) + np.abs(values[:-1]))
    return float(np.median(np.abs(np.diff(values))) / size) if 1e-9 < size < 1e12 else np.inf
