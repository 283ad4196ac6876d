"""FOSS (WinISI) .NIR and .CAL files, through wai-spectralio."""

import io
import struct

import numpy as np

from biocalor.nir.reading.formats.traces import DamagedError, RefusedError, Traces
from biocalor.tables.files import File

_EVEN_SPACING = 1


def read_foss(file: File) -> list[Traces]:
    """Every spectrum that is not marked as deleted, as log(1/R), with the constituents of a .CAL file."""
    try:
        from wai.spectralio.foss.serialisers import FossFileSerialiser
    except ImportError:
        raise RefusedError(
            'is a FOSS file, which needs an extra: python run.py install foss, or pip install ".[foss]".'
        ) from None
    kept, deleted, points = struct.unpack_from("<2x3H", file.data)
    if not 0 < (kept + deleted) * (4 * points + 256) <= len(file.data):
        raise DamagedError(f"{len(file.data):,} bytes cannot hold {kept + deleted:,} spectra of {points:,} points")
    try:
        content = FossFileSerialiser().deserialise(io.BytesIO(file.data))
    except Exception as error:  # the library has no error type of its own
        raise DamagedError("its records cannot be read") from error
    instrument = content.instrument_header
    if instrument.spacing_mode != _EVEN_SPACING:
        raise RefusedError("is from a filter instrument, or has uneven wavelengths. Export it as JCAMP-DX.")
    segments = list(zip(instrument.starts, instrument.increments, instrument.points_per_segment, strict=False))
    wavelengths = np.concatenate(
        [first + step * np.arange(count) for first, step, count in segments[: instrument.num_seg]]
    )
    samples = [sample for sample in content.samples if not sample[0].deleted]
    if len(wavelengths) != points or not samples:
        raise DamagedError(
            f"it has {len(samples):,} spectra of {points:,} points, for {len(wavelengths):,} wavelengths"
        )
    references = [  # zero stands for "not measured"
        {
            name: f"{value:.7g}"
            for name, value in zip(instrument.constituents, lab.constituents, strict=False)
            if name and value
        }
        for _, _, lab, _ in samples
    ]
    values = np.array([block.amplitudes for _, block, _, _ in samples], dtype=float)
    return [
        Traces(wavelengths, values, "nm", "absorbance", [head.sample_no.strip() for head, *_ in samples], references)
    ]
