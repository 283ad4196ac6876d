"""Bruker OPUS files, through brukeropus.

That library trusts the sizes in a file and can loop for ever on damaged ones, so each block is checked before it
is handed over, and only the blocks of the spectrum are parsed.
"""

import struct
from typing import Any

import numpy as np

from biocalor.nir.reading.formats.traces import DamagedError, Kind, Traces, Unit, even_positions, foreign
from biocalor.tables.files import File

MAX_BLOCKS = 1000
_KINDS: dict[int, Kind] = {4: "absorbance", 15: "absorbance", 16: "absorbance", 19: "absorbance"}
_KINDS |= {12: "ratio", 5: "ratio", 18: "ratio", 6: "kubelka-munk"}
"""By the block's type code, in order of preference."""
_OTHER_BLOCKS = {
    10: "a Raman spectrum",
    11: "an emission spectrum",
    1: "only single-beam spectra",
    2: "an interferogram",
}
_UNITS: dict[str, Unit] = {"WN": "cm-1", "MI": "µm", "NM": "nm"}
_REFERENCE_SIDE, _HISTORY = 2, (0, 0, 0, 0, 0, 5)


def read_opus(file: File) -> list[Traces]:
    """The absorbance block, or else reflectance or transmittance. Of two versions, OPUS shows the later one."""
    from brukeropus.file.block import FileBlock, pair_data_and_status_blocks
    from brukeropus.file.parse import parse_directory, parse_header

    data = file.data
    _, directory, capacity, _ = parse_header(data)
    entries = parse_directory(data[directory : directory + 12 * min(capacity, MAX_BLOCKS)])
    end = max((start + size for code, size, start in entries if code != _HISTORY), default=len(data) + 1)
    if end > len(data):
        raise DamagedError(f"it has {len(data):,} bytes, and its directory calls for more")
    spectral = [(code, size, start) for code, size, start in entries if code[2] < 2 and code[1] != _REFERENCE_SIDE]
    held = {code[3] % 32 for code, _, _ in spectral if not code[4]}  # code[4] marks a derivative
    if (chosen := next((kind for kind in _KINDS if kind in held), None)) is None:
        raise foreign(next((what for kind, what in _OTHER_BLOCKS.items() if kind in held), "other data"))
    wanted = [(code, size, start) for code, size, start in spectral if code[3] % 32 == chosen and not code[4]]
    if not 0 < sum(abs(size) for _, size, _ in wanted) <= len(data):
        raise DamagedError("its blocks overlap")
    blocks = [block for entry in wanted if not (block := FileBlock(data, *entry)).is_report()]
    for block in blocks:
        _check(block)
        block.parse()
        if block.parse_error:
            raise DamagedError("a block of its spectrum cannot be read")
    if not (pairs := pair_data_and_status_blocks(blocks)):
        raise DamagedError("its spectrum has no description")
    block, status = min(
        pairs, key=lambda pair: (pair[0].type[3], pair[0].is_compact_data(), not pair[0].is_data_series())
    )
    return [_traces(block, status.data, _KINDS[chosen])]


def _check(block: Any) -> None:
    content, place = block.bytes, 0
    if block.is_data_series():
        _, spectra, offset, values_size, info_size, stored = struct.unpack_from("<6i", content)
        if (
            min(spectra, offset, values_size) <= 0
            or min(info_size, stored) < 0
            or spectra * values_size > 4 * len(content)
        ):
            raise DamagedError("its series of spectra is not whole")
    while block.is_param() and place < len(content) and content[place : place + 3] != b"END":
        (words,) = struct.unpack_from("<h", content, place + 6)
        if words < 0:
            raise DamagedError("a parameter has a negative size")
        place += 8 + 2 * words


def _traces(block: Any, status: dict[str, Any], kind: Kind) -> Traces:
    points, unit = int(status["npt"]), _UNITS.get(status.get("dxu", "WN"))
    if unit is None:
        raise foreign("a signal without wavelengths")
    stored = block.data["y"] if block.is_data_series() else block.data[None]
    if not 2 <= points <= stored.shape[1]:
        raise DamagedError(f"it has {stored.shape[1]:,} values for {points:,} points")
    stored = stored[:, -points:] if block.is_compact_data() else stored[:, :points]
    if status.get("dpf") == 2:
        stored = stored.view(np.int32)
    values = stored.astype(float) * float(status.get("csf", 1))
    return Traces(even_positions(float(status["fxv"]), float(status["lxv"]), points), values, unit, kind)
