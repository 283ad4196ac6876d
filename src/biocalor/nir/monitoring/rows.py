"""The rows that ``nir watch`` makes of the files that have arrived."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from biocalor.errors import InputError
from biocalor.nir.monitoring.table import digest, number_columns
from biocalor.nir.spectra import Spectra, fingerprints
from biocalor.tables.files import File

Row = dict[str, Any]
Answer = Callable[[list[File]], tuple[Spectra, pl.DataFrame]]
"""Reads files, and gives their spectra and a row of results for each."""


@dataclass(frozen=True)
class Arrival:
    """A settled file, named from the watched folder. ``mark`` stands for its name and content."""

    path: Path
    file: File
    mark: str
    fault: str | None
    """Why it could not be opened."""


def answers(answer: Answer, files: list[File], targets: list[str]) -> dict[str, list[Row]]:
    """Each file's rows. Where a batch as a whole fails, its halves are tried apart."""
    if not files:
        return {}
    try:
        spectra, frame = answer(files)
    except Exception as error:  # no file, however odd, may end the watch
        if half := len(files) // 2:
            return answers(answer, files[:half], targets) | answers(answer, files[half:], targets)
        reason = str(error) if isinstance(error, InputError) else f"{files[0].name} cannot be read ({error!r:.200})."
        return {files[0].name: [failed(files[0], reason)]}
    if len(files) > 1 and spectra.table.name != "the spectra":  # a filter left rows of one file only
        files = [file for file in files if file.name == spectra.table.name]
    owners = frame["file"] if len(files) > 1 else [files[0].name] * frame.height
    kept = frame.select(number_columns(targets))
    rows = kept.with_columns(frame["status"], frame["notes"], sample=spectra.names).iter_rows(named=True)
    by_file: dict[str, list[Row]] = {}
    for owner, row, fingerprint in zip(owners, rows, fingerprints(spectra.values).tolist(), strict=True):
        by_file.setdefault(owner, []).append(row | {"id": fingerprint})
    return by_file


def failed(file: File, reason: str) -> Row:
    return {"sample": Path(file.name).stem, "status": "error", "notes": reason, "id": 0}


def identified(arrival: Arrival, rows: list[Row]) -> Iterator[Row]:
    """Rows with ids that stay the same when their file grows, or is saved again with the same spectra."""
    repeats: Counter[str] = Counter()
    for row in rows:
        key = arrival.mark if row["status"] == "error" and len(rows) == 1 else str(row["id"])
        repeats[key] += 1
        yield row | {"id": "s" + digest(arrival.file.name.encode(), f"{key} {repeats[key]}".encode())}


def ends_in_a_number(file: File) -> bool:
    """Text without a last line end may have been caught in the middle of a number."""
    return b"\0" not in file.data[:4096] and file.data[-1:] in b"0123456789.,;\t -eE"
