"""The one way in for spectra: files, folders, uploads and frames to one Spectra."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, Unpack

import numpy as np

from biocalor.errors import InputError
from biocalor.messages import Guess
from biocalor.nir.reading.alignment import Aligner
from biocalor.nir.reading.folders import expanded
from biocalor.nir.reading.formats import is_text_name, read_instrument
from biocalor.nir.reading.formats.text import MOST_COLUMNS, unpadded
from biocalor.nir.reading.metadata import joined_metadata, selected
from biocalor.nir.reading.tables import SIGNAL_HEADERS, table_scan, table_scans
from biocalor.nir.scales import Intake
from biocalor.nir.spectra import Axis, Scale, Scans, Spectra, listed
from biocalor.options import Hint
from biocalor.tables.delimited import as_utf8
from biocalor.tables.files import File, read_file
from biocalor.tables.read import read_table

SpectraSource = Annotated[
    object, Hint("Tables or instrument files, or folders of them.", takes="spectra", many=True, files=expanded)
]
"""A path, a folder, a File, a frame, Scans, Spectra, a mapping of wavelength to value, or a list of them."""

_Reading = partial(Hint, group="Reading the spectra")


class SpectraOptions(TypedDict, total=False):
    """How to read spectra."""

    scale: Annotated[
        Scale | None,
        _Reading(
            "What the values are, where the file does not say: reflectance is a fraction, percent is 100 times that. "
            "By default the values show it, or the model knows it.",
            "Values are",
        ),
    ]
    axis: Annotated[
        Axis | None,
        _Reading("The unit of the wavelengths, where the file does not say. By default, cm-1 if they pass 3,500."),
    ]
    sample: Annotated[str | None, _Reading("The column that names the samples.", "Column of sample names")]
    replicates: Annotated[
        str | None,
        _Reading(
            r"A regular expression for the part of a name that differs between scans of one sample, such as `_\d+$`; "
            "or with a group in parentheses, for the sample's name.",
            "Ending that tells scans apart",
            over_http=Literal[r"_\d+$", r"-\d+$", r"\.\d+$", r" \d+$", r"[a-zA-Z]$"],  # a free pattern could stall
        ),
    ]
    where: Annotated[Mapping[str, str] | None, _Reading("COLUMN=VALUE uses only those rows.", "Only rows where")]
    sheet: Annotated[str | None, _Reading("The sheet of a workbook to read.")]
    encoding: Annotated[
        str | None,
        _Reading("The code page of a text file that is not in Unicode, such as cp1250. By default, this computer's."),
    ]


def read_spectra(
    spectra: SpectraSource,
    *,
    like: Intake | None = None,
    crop: Sequence[float] | None = None,
    skip: object = None,
    **options: Unpack[SpectraOptions],
) -> Spectra:
    """Read spectra as absorbance on one grid: that of the model intake ``like``, or else the files' commonest.

    A spectrum or file that cannot be used becomes a row with an error; if none can, that error is raised.
    ``crop`` has the ends of ranges in nm. ``skip`` is a file to pass over in folders, such as the references.
    """
    parts: list[Scans | tuple[str, str]] = []
    own: list[Path] = []
    for source in expanded(spectra, skip, own):
        try:
            parts += _scans(source, options)
        except InputError as error:
            parts.append((source.name if isinstance(source, File) else str(source)[:200], str(error)))
    if where := options.get("where"):
        parts = selected(parts, where)
    if not (readable := [part for part in parts if isinstance(part, Scans)]):
        raise InputError(parts[0][1] if parts and isinstance(parts[0], tuple) else "No spectra were given.")

    table, name_column, notes, messages = joined_metadata(parts, options.get("replicates"))
    aligner = Aligner(readable, like, crop, options.get("scale"), options.get("axis"))
    values = aligner.absorbance(parts, notes)
    if notes.failed.all():
        where_first = f"{readable[0].origin}: " if isinstance(parts[0], Scans) else ""
        raise InputError(f"No spectrum can be used. {where_first}{notes.columns()['notes'][0]}")
    count = int((~notes.failed).sum())
    marks = Counter(scans.decimal_mark for scans in readable if scans.decimal_mark)
    messages = [
        *aligner.messages(count),
        *dict.fromkeys(text for scans in readable for text in scans.messages),
        *messages,
    ]
    if own:
        messages.append(Guess(f"Not read, being biocalor's own output: {listed([path.name for path in own])}."))
    mark = next(iter(marks)) if len(marks) == 1 else None
    stored = [part.values if isinstance(part, Scans) else np.empty((1, 0)) for part in parts]
    return Spectra(aligner.wavelengths, values, table, name_column, notes, aligner.scale, mark, messages, stored)


def _scans(source: Any, options: SpectraOptions) -> list[Scans]:
    if isinstance(source, Scans):
        return [source]
    if isinstance(source, Spectra):
        stored = source.table.name, source.wavelengths, source.values, source.names.to_list(), "nm", "absorbance"
        return [Scans(*stored, source.table, source.name_column, source.decimal_mark)]  # type: ignore[arg-type]
    if isinstance(source, np.ndarray):
        raise InputError("An array has no wavelengths. Give a frame whose column names are the wavelengths.")
    if isinstance(source, str | os.PathLike | File):
        source = read_file(source)
        source = unpadded(source) if is_text_name(source) else source
        if (encoding := options.get("encoding")) and b"\0" not in source.data[:4096]:
            source = replace(source, data=as_utf8(source, encoding))
        if (found := read_instrument(source)) is not None:
            return found
    table = read_table(source, sheet=options.get("sheet"))
    if len(table.columns) <= MOST_COLUMNS:
        scan = table_scan(table)
        if scan is None and isinstance(source, File) and len(table) < 20_000:
            with suppress(InputError):
                scan = table_scan(read_table(source, SIGNAL_HEADERS, sheet=options.get("sheet")))
        if scan:
            return [scan]
    return [table_scans(table, options.get("sample"))]
