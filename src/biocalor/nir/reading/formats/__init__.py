"""Instruments' own files. A format is told by its content where it has a signature, and otherwise by its name."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from os.path import basename, splitext

import numpy as np

from biocalor.errors import InputError
from biocalor.nir.reading.formats.asd import read_asd
from biocalor.nir.reading.formats.field import read_sed, read_sig
from biocalor.nir.reading.formats.foss import read_foss
from biocalor.nir.reading.formats.jcamp_dx import read_jcamp
from biocalor.nir.reading.formats.omnic import read_spa
from biocalor.nir.reading.formats.opus import read_opus
from biocalor.nir.reading.formats.spc import read_spc
from biocalor.nir.reading.formats.text import read_text_columns
from biocalor.nir.reading.formats.traces import DamagedError, RefusedError, Traces, as_scans
from biocalor.nir.spectra import Scans
from biocalor.tables.files import File

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[File], list[Traces]]
    signature: re.Pattern[bytes] | None = None


FORMATS = [
    Format("ASD", (".asd",), read_asd, re.compile(rb"(ASD|as[d1-9])[^\0]{0,157}\0")),
    Format("Bruker OPUS", (), read_opus, re.compile(rb"\n\n\xfe\xfe")),
    Format("OMNIC SPA", (".spa",), read_spa, re.compile(rb"Spectral Data File")),
    Format("SVC SIG", (".sig",), read_sig, re.compile(rb"\W*(Spectra Vista SIG|GER SIGNATUR)")),
    Format("Spectral Evolution SED", (".sed",), read_sed, re.compile(rb"\W*Comment:.*\nVersion:")),
    Format(
        "JCAMP-DX",
        (".dx", ".jdx", ".jcm", ".jcamp"),
        read_jcamp,
        re.compile(rb"(?im)(?=[\s\S]*^##\s*JCAMP)(\xef\xbb\xbf)?(\s|\$\$.*$)*+##"),
    ),
    Format("GRAMS SPC", (".spc",), read_spc),
    Format("FOSS", (".nir", ".cal"), read_foss),
]
_TEXT_SUFFIXES = (".dpt", ".asc", ".prn", ".xy", ".dat", ".ttt", ".trt", ".tat", ".jaz", ".abs", ".trm")
_TEXT = Format("columns of text", _TEXT_SUFFIXES, read_text_columns)
_BY_SUFFIX = {suffix: kind for kind in FORMATS for suffix in kind.suffixes}


def _is_counter(suffix: str) -> bool:
    """OPUS and older ASD software number their files in the extension: ``.0``, ``.017``."""
    return suffix[1:].isdecimal()


def is_spectrum_name(name: str) -> bool:
    """Whether a file in a folder is named as instruments name theirs."""
    suffix = splitext(name)[1].lower()  # noqa: PTH122 (a Path for each of many files costs as much as reading it)
    return suffix in _BY_SUFFIX or suffix in _TEXT.suffixes or _is_counter(suffix)


def read_traces(file: File) -> list[Traces]:
    """The spectra of an instrument's file in stored order and units; none if it is no such file.

    A file that is damaged, or holds something other than absorption spectra, raises an InputError that names it.
    """
    head = file.data[:_HEAD_BYTES]
    kind = next((kind for kind in FORMATS if kind.signature and kind.signature.match(head)), None)
    kind = kind or _BY_SUFFIX.get(file.suffix, _TEXT)
    try:
        with np.errstate(all="ignore"):
            traces = kind.read(file)
    except RefusedError as reason:
        raise InputError(f"{file.name} {reason}") from None
    except InputError:
        raise
    except (DamagedError, struct.error, ValueError, LookupError, OverflowError, TypeError) as error:
        cause = error if isinstance(error, DamagedError) else "its content does not fit its header"
        raise InputError(f"{file.name} is cut short or damaged as {kind.name}: {cause}. Save it again.") from error
    if not traces and _is_counter(file.suffix) and b"\0\0" in head:
        raise InputError(f"{file.name} is damaged, or is neither an OPUS nor an ASD file. Export it as JCAMP-DX.")
    return traces


def read_instrument(file: File) -> list[Scans] | None:
    """The named spectra of an instrument's file, or None for any other file, which may be a table."""
    if not (traces := read_traces(file)):
        return None
    return as_scans(file.name, spectrum_name(file.name), traces)


def spectrum_name(path: str) -> str:
    """What the one spectrum of a file is called."""
    stem, suffix = splitext(name := basename(path))  # noqa: PTH119, PTH122
    return name if _is_counter(suffix) else stem


def is_text_name(file: File) -> bool:
    return not _is_counter(file.suffix) and file.suffix not in (".asd", ".spa", ".spc", ".nir", ".cal")
