"""ASD FieldSpec and LabSpec files, versions 1 to 8."""

import struct

import numpy as np

from biocalor.nir.reading.formats.traces import (
    DamagedError,
    Kind,
    RefusedError,
    Traces,
    even_positions,
    foreign,
    stored_array,
)
from biocalor.tables.files import File

_HEADER_BYTES = 484
_DESCRIPTION = struct.Struct("<186xB4xffB4xH")  # data type, first wavelength, step, number format, channels
_JOINS = struct.Struct("<444xff")
_REFERENCE = struct.Struct("<H16xH")  # whether a white reference was taken, and the length of its description
_NUMBER_FORMATS = {0: "<f4", 2: "<f8"}
_RAW, _REFLECTANCE, _TRANSMITTANCE, _ABSORBANCE = 0, 1, 6, 8
_OTHER_TYPES = {2: "radiance", 3: "a signal without units", 4: "irradiance", 5: "a quality index"}


def read_asd(file: File) -> list[Traces]:
    """From version 2 on, a file stores the counts of sample and white reference, whatever type its header shows."""
    data = file.data
    if data[:2].lower() != b"as" or len(data) < _HEADER_BYTES:
        raise DamagedError("it has no whole header")
    kind, first, step, number_format, channels = _DESCRIPTION.unpack_from(data)
    if kind not in (_RAW, _REFLECTANCE, _TRANSMITTANCE, _ABSORBANCE):
        raise foreign(_OTHER_TYPES.get(kind, "an unknown type of data"))
    if number_format not in _NUMBER_FORMATS or not (first > 0 and step > 0):
        raise DamagedError("its header gives no number format or wavelengths")
    signal = stored_array(data, _NUMBER_FORMATS[number_format], channels, _HEADER_BYTES)
    wavelengths = even_positions(first, first + step * (channels - 1), channels)
    joins = tuple(join for join in _JOINS.unpack_from(data) if first < join < wavelengths[-1])
    if data[2] in b"23456789":
        taken, described = _REFERENCE.unpack_from(data, end := _HEADER_BYTES + signal.nbytes)
        white = stored_array(data, signal.dtype.str, channels, end + _REFERENCE.size + described)
        if taken or (kind != _RAW and white.any()):
            signal = np.divide(signal, white, dtype=float)
            return [Traces(wavelengths, signal[None], "nm", "reflectance", joins=joins)]
    if kind == _RAW or np.median(signal) > 10:
        raise RefusedError(
            "holds raw counts and no white reference. Take a white reference, and scan the sample again."
        )
    stored: Kind = "absorbance" if kind == _ABSORBANCE else "reflectance"
    return [Traces(wavelengths, signal.astype(float)[None], "nm", stored, joins=joins)]
