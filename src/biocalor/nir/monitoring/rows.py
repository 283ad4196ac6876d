"""The rows that ``nir watch`` makes of the files that have arrived."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.nir.monitoring.table import ResultsTable, as_stored, digest
from biocalor.nir.spectra import Spectra, fingerprints
from biocalor.tables.files import File

_CUT = "The file may be cut off inside its last number. If it is completed, this row is replaced."

Row = dict[str, Any]
Answer = Callable[[list[File]], tuple[Spectra, pl.DataFrame]]
"""Reads files, and gives their spectra and a row of results for each."""


@dataclass(frozen=True)
class Arrival:
    """A settled file, named from the watched folder. ``mark`` stands for its name and content."""

    path: Path
    file: File
    mark: str
    saved: int
    """Its time of change, which tells a second failed scan from the first where both are the same bytes."""
    fault: str | None
    """Why it could not be opened."""

    def mark_of(self, length: int) -> str:
        """The mark that the file had when it was so long, if it has only grown since."""
        return digest(self.file.name.encode(), self.file.data[:length])


def answers(answer: Answer, files: list[File], columns: list[str]) -> dict[str, list[Row]]:
    """Each file's rows. Where a batch as a whole fails, its halves are tried apart."""
    if not files:
        return {}
    try:
        spectra, frame = answer(files)
    except Exception as error:  # no file, however odd, may end the watch
        if half := len(files) // 2:
            return answers(answer, files[:half], columns) | answers(answer, files[half:], columns)
        reason = str(error) if isinstance(error, InputError) else f"{files[0].name} cannot be read ({error!r:.200})."
        return {files[0].name: [failed(files[0], reason)]}
    if len(files) > 1 and spectra.table.name != "the spectra":  # a filter left rows of one file only
        files = [file for file in files if file.name == spectra.table.name]
    owners = frame["file"] if len(files) > 1 else [files[0].name] * frame.height
    kept = frame.select(name for name in columns if name in frame.columns)
    rows = kept.with_columns(frame["status"], frame["notes"], sample=spectra.names).iter_rows(named=True)
    by_file: dict[str, list[Row]] = {}
    for owner, row, fingerprint in zip(owners, rows, _fingerprints(spectra), strict=True):
        by_file.setdefault(owner, []).append(row | {"id": fingerprint})
    return by_file


def _fingerprints(spectra: Spectra) -> list[int]:
    """Of each spectrum; for one that could not be used, of its values as they were stored."""
    found = fingerprints(spectra.values)
    if (unusable := np.isnan(spectra.values[:, 0])).any():
        stored = [fingerprints(np.nan_to_num(part)) for part in spectra.stored]
        found = np.where(unusable, np.concatenate(stored), found)
    return found.tolist()


def failed(file: File, reason: str) -> Row:
    return {"sample": Path(file.name).stem, "status": "error", "notes": reason, "id": 0}


def identified(arrival: Arrival, rows: list[Row]) -> Iterator[Row]:
    """Rows with ids that stay the same when their file grows, or is saved again with the same spectra."""
    repeats: Counter[str] = Counter()
    for row in rows:
        key = f"{arrival.mark} {arrival.saved}" if row["status"] == "error" and len(rows) == 1 else str(row["id"])
        repeats[key] += 1
        yield row | {"id": "s" + digest(arrival.file.name.encode(), f"{key} {repeats[key]}".encode())}


def ends_in_a_number(file: File) -> bool:
    """Text without a last line end may have been caught in the middle of a number."""
    return b"\0" not in file.data[:4096] and re.search(rb"[\d.,;\t -]\Z|\d[eE]\+?\Z", file.data[-3:]) is not None


def may_be_cut(file: File) -> bool:
    """Whether the number in which a file stops has fewer decimals than most of those before it."""
    *earlier, last = [b"", *re.split(rb"[;\s]+|,(?=-?\d+\.)", file.data[-600:])]
    decimals = [len(re.split(rb"[.,]", cell)[-1]) for cell in earlier[1:] if re.search(rb"[.,]", cell)]
    usual = float(np.percentile(decimals or [0], 75))
    return (len(re.split(rb"[.,]", last)[-1]) if re.search(rb"[.,]", last) else 0) < usual


def changes(arrival: Arrival, rows: list[Row], table: ResultsTable) -> tuple[list[Row], list[str]]:
    """The rows that the table lacks for a file, and the ids of the rows that they replace.

    A row is replaced when its sample's name was corrected, or when it was the last of a file that has since gone on.
    """
    known, replaced = dict(table.of_file(arrival.file.name)), []
    for key, (whole, _) in list(known.items()):
        _, mark, length = [*whole.split("-"), "", ""][:3]
        if length and mark != arrival.mark and mark == arrival.mark_of(int(length, 16)):
            replaced.append(known.pop(key)[0])
    new = []
    for row in identified(arrival, rows):
        if row["id"] not in known:
            new.append(row)
        elif as_stored(row["sample"]) != as_stored(name := known[row["id"]][1]):
            replaced.append(known[row["id"]][0])
            new.append(row | {"notes": f"Renamed from {name}. {row['notes']}".strip()})
        last = row
    if new and ends_in_a_number(arrival.file) and new[-1]["id"] == last["id"]:
        if new[-1]["status"] != "error" and may_be_cut(arrival.file):
            new[-1] |= {"status": "warning", "notes": f"{_CUT} {new[-1]['notes']}".strip()}
        new[-1]["id"] += f"-{arrival.mark}-{len(arrival.file.data):x}"
    elif new and not any(row["status"] == "error" for row in rows):  # else a restart tries the file again
        new[-1]["id"] += f"-{arrival.mark}"
    return new, replaced
