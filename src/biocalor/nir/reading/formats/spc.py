"""Galactic (GRAMS) SPC files: the new header in either byte order and the old one, with every subfile."""

import struct
from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.reading.formats.traces import (
    DamagedError,
    Kind,
    RefusedError,
    Traces,
    Unit,
    even_positions,
    foreign,
    kind_in,
    refuse_foreign,
    stored_array,
    unit_in,
)
from biocalor.tables.files import File

_NEW, _NEW_BIG_ENDIAN, _OLD = 0x4B, 0x4C, 0x4D
_SHORT_VALUES, _MULTIPLE, _OWN_LABELS, _AXIS_PER_SUBFILE, _LISTED_AXIS = 0x01, 0x04, 0x20, 0x40, 0x80
_FLOATING = -128
_SUBHEADER_BYTES = 32
_UNITS: dict[int, Unit | None] = {0: None, 1: "cm-1", 2: "µm", 3: "nm"}
_KINDS: dict[int, Kind | None] = {0: None, 2: "absorbance", 3: "kubelka-munk", 10: "absorbance", 11: "percent"}
_KINDS |= {128: "ratio", 129: "ratio", 130: None}
_OTHER_TECHNIQUES = dict.fromkeys((1, 2, 3), "a chromatogram") | {8: "an X-ray pattern", 9: "a mass spectrum"}
_OTHER_TECHNIQUES |= {10: "an NMR spectrum", 11: "a Raman spectrum", 12: "an emission spectrum"}
_OTHER_AXES = {4: "a chromatogram", 5: "a chromatogram", 9: "a mass spectrum", 13: "a Raman spectrum"}
_OTHER_SIGNALS = {1: "an interferogram", 4: "raw detector counts", 131: "an emission spectrum"}


@dataclass(frozen=True)
class _Header:
    flags: int
    technique: int
    exponent: int
    points: int
    """With an axis per subfile, the offset of their directory instead."""
    first: float
    last: float
    subfiles: int
    x_type: int
    y_type: int
    labels: bytes
    order: str
    size: int
    old: bool = False


def read_spc(file: File) -> list[Traces]:
    data, header = file.data, _header(file.data)
    unit, kind = _meaning(header)
    count = header.subfiles if header.flags & _MULTIPLE else 1
    if not 0 < count <= len(data) // _SUBHEADER_BYTES:
        raise DamagedError(f"its header gives {count:,} spectra")
    place, floats = header.size, f"{header.order}f4"
    if header.flags & _AXIS_PER_SUBFILE:
        traces, used = [], 0
        for index in range(count):
            if header.points and count > 1:
                (place,) = struct.unpack_from(f"{header.order}I", data, header.points + 12 * index)
            (points,) = struct.unpack_from(f"{header.order}I", data, place + 16)
            positions = stored_array(data, floats, points, place + _SUBHEADER_BYTES)
            values, end = _subfile(data, header, place, points, positions.nbytes)
            if (used := used + end - place) > len(data):
                raise DamagedError("its spectra overlap")
            traces.append(Traces(positions.astype(float), values[None], unit, kind))
            place = end
        return traces
    listed = stored_array(data, floats, header.points, place) if header.flags & _LISTED_AXIS else None
    place += 0 if listed is None else listed.nbytes
    rows = []
    for _ in range(count):
        values, place = _subfile(data, header, place, header.points)
        rows.append(values)
    axis = even_positions(header.first, header.last, header.points) if listed is None else listed.astype(float)
    return [Traces(axis, np.array(rows), unit, kind)]


def _header(data: bytes) -> _Header:
    if data[1] in (_NEW, _NEW_BIG_ENDIAN):
        order = "<" if data[1] == _NEW else ">"
        return _Header(*struct.unpack_from(f"{order}BxBbIddIBB188x30s", data), order, 512)  # type: ignore[call-arg]
    if data[1] != _OLD:
        raise RefusedError("is damaged, or is another maker's SPC file than GRAMS's. Export it as text or JCAMP-DX.")
    flags, exponent, points, first, last, x_type, y_type, labels = struct.unpack_from("<BxhfffBB176x30s", data)
    # The old header has no count of subfiles: they fill the file.
    subfiles, rest = divmod(len(data) - 224, _SUBHEADER_BYTES + abs(int(points)) * (2 if flags & _SHORT_VALUES else 4))
    if rest and flags & _MULTIPLE:
        raise DamagedError("its last spectrum is not whole")
    return _Header(flags, 0, exponent, int(points), first, last, subfiles, x_type, y_type, labels, "<", 224, old=True)


def _meaning(header: _Header) -> tuple[Unit | None, Kind | None]:
    """The unit and the kind of the values. A file's own axis labels overrule its codes."""
    labels = header.labels.decode("latin-1") if header.flags & _OWN_LABELS else ""
    x_label, y_label, *_ = [*labels.split("\0"), ""]
    refuse_foreign(x_label, y_label)
    unit, kind = unit_in(x_label), kind_in(y_label)
    if header.technique in _OTHER_TECHNIQUES:
        raise foreign(_OTHER_TECHNIQUES[header.technique])
    if not unit and header.x_type not in _UNITS:
        raise foreign(
            _OTHER_AXES.get(header.x_type) or _OTHER_SIGNALS.get(header.y_type, "a signal without wavelengths")
        )
    if not kind and header.y_type not in _KINDS:
        raise foreign(_OTHER_SIGNALS.get(header.y_type, "a raw signal"))
    return unit or _UNITS[header.x_type], kind or _KINDS[header.y_type]


def _subfile(data: bytes, header: _Header, place: int, points: int, axis_bytes: int = 0) -> tuple[Array, int]:
    """The values of the subfile at ``place``, and where it ends. Integers are fractions of two to an exponent."""
    start, exponent = place + _SUBHEADER_BYTES + axis_bytes, header.exponent
    if header.flags & _MULTIPLE and exponent != _FLOATING:
        (exponent,) = struct.unpack_from("xb", data, place)
    if exponent == _FLOATING:
        return stored_array(data, f"{header.order}f4", points, start).astype(float), start + 4 * points
    width = 2 if header.flags & _SHORT_VALUES else 4
    integers = stored_array(data, f"{header.order}i{width}", points, start)
    if header.old and width == 4:  # the more significant half comes first
        integers = integers.view("<u2").reshape(-1, 2)[:, ::-1].copy().view("<i4").ravel()
    return np.ldexp(integers.astype(float), exponent - 8 * width), start + width * points
