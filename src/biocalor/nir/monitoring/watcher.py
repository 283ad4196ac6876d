"""Finding the files in a folder that are whole and new, and recording their answers once."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from biocalor.errors import InputError
from biocalor.nir.monitoring.ewma import Monitor
from biocalor.nir.monitoring.rows import Answer, Arrival, answers, changes, ends_in_a_number, failed
from biocalor.nir.monitoring.table import Columns, ResultsTable, columns_for, digest, number_columns
from biocalor.nir.reading.folders import spectrum_files
from biocalor.tables.files import File, read_file

PATIENCE = 5
"""A file that looks unfinished gets this many times the settling time before it is answered as it is."""
_CLOCK_ERROR = 3600
"""Seconds. A file on another computer's disk is dated by that computer's clock, so only great age proves it settled."""
_BATCH_FILES, _BATCH_BYTES = 250, 50_000_000


@dataclass
class _Sighting:
    state: tuple[int, int, int]
    """Size, and times of change."""
    since: float
    doubtful: bool = False
    answered: bool = False

    def close(self, *, opened: bool) -> None:
        """A file that another program holds may open later with no other change, so that one is looked at again."""
        self.answered = True
        if not opened and self.state[0]:
            self.state = (-1, 0, 0)


class Watcher:
    """The state of one watch. Each ``poll`` answers the files that are ready."""

    def __init__(
        self,
        answer: Answer,
        targets: list[str],
        further: Columns,
        model: str,
        folder: Path,
        output: Path,
        settle: float,
        on_message: Callable[[str], object] | None = None,
    ) -> None:
        self.answer, self.targets, self.model, self.folder, self.settle = answer, targets, model, folder, settle
        self.table = ResultsTable(output, columns_for(targets, further))
        self._answered = [*number_columns(targets), *further]
        self.listing_seconds, self.write_error, self._trouble = 0.0, "", ""
        self._say = on_message or (lambda _: None)
        self._sightings: dict[Path, _Sighting] = {}
        self._monitor = self._replayed()

    @property
    def waiting(self) -> list[Path]:
        return [path for path, sighting in self._sightings.items() if not sighting.answered]

    def poll(self) -> Iterator[int]:
        """Answer the settled files, oldest first. Yields the number of rows of each batch that is written."""
        self.write_error = ""
        for batch in self._batches(self._settled()):
            if added := self._record(batch):
                yield added
            if self.write_error:
                break
        trouble = self.write_error or ("" if os.path.isdir(self.folder) else f"{self.folder} is out of reach.")  # noqa: PTH112
        if trouble and trouble != self._trouble:
            self._say(f"{trouble} No file is skipped: they wait until that is put right.")
        self._trouble = trouble

    def _replayed(self, without: Collection[str] = ()) -> Monitor:
        monitor = Monitor(self.targets)
        for row in self.table.rows.iter_rows(named=True):
            if row["id"] not in without:
                monitor.add(row)
        return monitor

    def _settled(self) -> list[Path]:
        now, sightings, output = time.monotonic(), {}, self.table.path
        for path in spectrum_files(self.folder):
            with suppress(OSError):  # it went away in the meantime
                if path.name.lower() == output.name.lower() and output.exists() and path.samefile(output):
                    continue
                state = _state(path)
                if (sighting := self._sightings.get(path)) is None or sighting.state != state:
                    sighting = _Sighting(state, now - max(time.time() - max(state[1:]) / 1e9 - _CLOCK_ERROR, 0))
                sightings[path] = sighting
        self._sightings, self.listing_seconds = sightings, time.monotonic() - now
        ready = [
            path
            for path, sighting in sightings.items()
            if not sighting.answered and now - sighting.since >= self.settle * (PATIENCE if sighting.doubtful else 1)
        ]
        return sorted(ready, key=lambda path: sightings[path].state[1])

    def _batches(self, paths: list[Path]) -> Iterator[list[Arrival]]:
        batch: list[Arrival] = []
        size = 0
        for path in paths:
            name = os.fsencode(path.relative_to(self.folder).as_posix())
            shown, data, fault = name.decode(errors="backslashreplace"), b"", None
            try:
                data = read_file(path).data
            except InputError as error:
                fault = str(error).replace(str(path), shown)
            try:
                if _state(path) != self._sightings[path].state:
                    continue
            except OSError:
                continue
            if (mark := digest(shown.encode(), data)) in self.table.done:
                self._sightings[path].answered = True
                continue
            batch.append(Arrival(path, File(shown, data), mark, self._sightings[path].state[1], fault))
            if len(batch) >= _BATCH_FILES or (size := size + len(data)) > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _record(self, batch: list[Arrival]) -> int:
        found = answers(self.answer, [arrival.file for arrival in batch if not arrival.fault], self._answered)
        rows, replaced, finished = [], [], []
        for arrival in batch:
            sighting = self._sightings[arrival.path]
            own = [failed(arrival.file, arrival.fault)] if arrival.fault else found.get(arrival.file.name, [])
            new, outdated = changes(arrival, own, self.table)
            in_doubt = ends_in_a_number(arrival.file) or any(row["status"] == "error" for row in new)
            if in_doubt and time.monotonic() - sighting.since < PATIENCE * self.settle:
                sighting.doubtful = True
                continue
            replaced += outdated
            written = datetime.fromtimestamp(max(sighting.state[1], 0) / 1e9).astimezone().isoformat(" ", "seconds")
            common = {"time": written, "file": arrival.file.name, "model": self.model}
            rows += [row | common for row in new]
            finished.append((arrival, sighting))
        if replaced:
            self._monitor = self._replayed(replaced)
        for row in rows:
            if warnings := self._monitor.add(row):
                row.update(status="warning", notes=" ".join([*warnings, row["notes"]]).strip())
            row["drift"] = bool(warnings)
        try:
            if rows or replaced:
                self.table.append(pl.DataFrame(rows, self.table.schema), replaced)
        except OSError as error:
            self.write_error = (
                f"{self.table.path} cannot be written: {error.strerror}. If it is open elsewhere, close it."
            )
            self._monitor = self._replayed()
            return 0
        for arrival, sighting in finished:
            sighting.close(opened=not arrival.fault)
        return len(rows)


def _state(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
