"""The files that folders and wildcards stand for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from biocalor.errors import InputError
from biocalor.nir.reading.formats import is_spectrum_name
from biocalor.tables.folders import is_result, matching

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet"}


def expanded(spectra: object, skip: object = None, own: list[Path] | None = None) -> Iterator[Any]:
    """Each source on its own, with the files of folders and of wildcards in their place.

    Where a folder holds our own results beside other files, they are left out, and added to ``own``.
    """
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
            yield from _without_results(found, own)
        elif Path(source).exists():
            yield source
        elif found := matching(Path(source)):
            yield from _without_results(found, own)
        else:
            raise InputError(f"{source} cannot be read: there is no such file or folder.")


def _without_results(paths: list[Path], own: list[Path] | None) -> list[Path]:
    results = {path for path in paths if is_result(path)} if len(paths) > 1 else set()
    if len(results) == len(paths):
        return paths
    if own is not None:
        own += sorted(results)
    return [path for path in paths if path not in results]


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
