"""The files that folders and wildcards stand for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from biocalor.errors import InputError
from biocalor.nir.reading.formats import is_spectrum_name

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet"}


def expanded(spectra: object, skip: object = None) -> Iterator[Any]:
    """Each source on its own, with the files of folders and of wildcards in their place."""
    several = isinstance(spectra, list | tuple) and not (spectra and isinstance(spectra[0], Mapping))
    for source in spectra if several and isinstance(spectra, Sequence) else [spectra]:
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
    return (path.suffix.lower() in TABLE_SUFFIXES or is_spectrum_name(path.name)) and path.is_file()
