"""The one way in for spectra: files, folders, uploads and frames to one Spectra."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack, get_args

import numpy as np

from biocalor.errors import InputError
from biocalor.nir import instruments
from biocalor.nir.alignment import Aligner
from biocalor.nir.metadata import joined_metadata, selected
from biocalor.nir.scales import SCALES, Intake
from biocalor.nir.spectra import Axis, Scale, Scans, Spectra
from biocalor.nir.spectra_tables import table_scans
from biocalor.tables.files import File, read_file
from biocalor.tables.read import read_table

SpectraSource = Any
"""A path, a folder, a File, a frame, Scans, Spectra, a mapping of wavelength to value, or a list of them."""

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet"}


class SpectraOptions(TypedDict, total=False):
    """How to read spectra; every NIR job takes these as keywords."""

    scale: Scale | None
    """What the values are, where the file does not say. By default the values show it, or the model knows it."""
    axis: Axis | None
    """The unit of the wavelengths, where the file does not say."""
    sample: str | None
    """The column that names the samples."""
    replicates: str | None
    """A regular expression for the part of a name that differs between scans of one sample, such as ``_\\d+$``.
    If it has a group in parentheses, that group is the sample's name."""
    where: Mapping[str, str] | None
    """Only rows with these values in these columns."""
    sheet: str | None


def read_spectra(
    spectra: SpectraSource,
    *,
    like: Intake | None = None,
    crop: tuple[float, float] | None = None,
    skip: object = None,
    **options: Unpack[SpectraOptions],
) -> Spectra:
    """Read spectra as absorbance on one grid: that of the model intake ``like``, or else the files' commonest.

    A spectrum or file that cannot be used becomes a row with an error; if none can, that error is raised.
    ``crop`` keeps a range in nm. ``skip`` is a file to pass over in folders, such as the table of references.
    """
    _check(options)
    parts: list[Scans | tuple[str, str]] = []
    for source in expanded(spectra, skip):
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
        where_first = f"{readable[0].origin}: " * isinstance(parts[0], Scans)
        raise InputError(f"No spectrum can be used. {where_first}{notes.columns()['notes'][0]}")
    count = int((~notes.failed).sum())
    marks = Counter(scans.decimal_mark for scans in readable if scans.decimal_mark)
    messages = [
        *aligner.messages(count),
        *dict.fromkeys(text for scans in readable for text in scans.messages),
        *messages,
    ]
    mark = next(iter(marks)) if len(marks) == 1 else None
    return Spectra(aligner.wavelengths, values, table, name_column, notes, aligner.scale, mark, messages)


def _check(options: SpectraOptions) -> None:
    if unknown := set(options) - set(SpectraOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    for name, choices in (("scale", tuple(SCALES)), ("axis", get_args(Axis))):
        if options.get(name) not in (None, *choices):
            raise InputError(f"The {name} must be one of {', '.join(choices)}.")


def expanded(spectra: SpectraSource, skip: object = None) -> Iterator[Any]:
    """Each source on its own, with the files of folders and of wildcards in their place."""
    several = isinstance(spectra, list | tuple) and not (spectra and isinstance(spectra[0], Mapping))
    for source in spectra if several else [spectra]:
        if not isinstance(source, str | os.PathLike):
            yield source
        elif Path(source).is_dir():
            skipped = Path(skip).resolve() if isinstance(skip, str | os.PathLike) else None
            if not (
                found := [path for path in spectrum_files(Path(source)) if not skipped or path.resolve() != skipped]
            ):
                raise InputError(f"The folder {source} holds no spectra files.")
            yield from found
        elif Path(source).exists():
            yield source
        elif found := sorted(
            Path(source).parent.glob(Path(source).name.replace("**", "*"))
        ):  # Windows leaves this to us
            yield from found
        else:
            raise InputError(f"{source} cannot be read: there is no such file or folder.")


def spectrum_files(folder: Path) -> list[Path]:
    """The files in a folder and below it that may hold spectra, in order of name."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
        found += [path for path in paths if _may_hold_spectra(path)]
    return sorted(found)


def _may_hold_spectra(path: Path) -> bool:
    return (path.suffix.lower() in TABLE_SUFFIXES or instruments.is_spectrum_name(path.name)) and path.is_file()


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
        if (found := instruments.read_instrument(source)) is not None:
            return found
    return [table_scans(read_table(source, sheet=options.get("sheet")), options.get("sample"))]
