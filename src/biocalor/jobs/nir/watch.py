"""``nir watch``: predict each file that an instrument writes into a folder, once, and append it to a table."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Unpack

import polars as pl

from biocalor.errors import InputError
from biocalor.jobs.definition import job
from biocalor.jobs.nir._answers import predict_spectra
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding, counted
from biocalor.nir.calibration.model import Calibration, CalibrationSource, load_calibration
from biocalor.nir.monitoring.table import sole_writer
from biocalor.nir.monitoring.watcher import PATIENCE, Watcher
from biocalor.nir.reading.sources import SpectraOptions, read_spectra
from biocalor.nir.spectra import Spectra
from biocalor.options import Hint, option
from biocalor.tables.files import File, PathLike

_Python = Hint(takes="python")


@dataclass(eq=False, repr=False, kw_only=True)
class Watched(Result):
    targets: list[str]
    history: pl.DataFrame
    """The whole results table, with the rows of earlier runs."""


@dataclass(frozen=True)
class Answering:
    calibration: Calibration
    reading: SpectraOptions

    def __call__(self, files: list[File]) -> tuple[Spectra, pl.DataFrame]:
        spectra = read_spectra(files, like=self.calibration.intake, **self.reading)
        return spectra, predict_spectra(self.calibration, spectra).frame


@job
def watch(
    model: CalibrationSource,
    folder: Annotated[PathLike, Hint(takes="path")],
    output: Annotated[PathLike, Hint(takes="path", flags=("--output", "-o"))],
    *,
    once: bool = False,
    interval: float = 0.5,
    settle: float = 2.0,
    on_rows: Annotated[Callable[[Result], object] | None, _Python] = None,
    on_message: Annotated[Callable[[str], object] | None, _Python] = None,
    on_idle: Annotated[Callable[[], object] | None, _Python] = None,
    stop: Annotated[threading.Event | None, _Python] = None,
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Predict each new file in a folder and append it to a table, until Ctrl+C. A restart goes on where it stopped.

    Parameters
    ----------
    folder
        The folder that the instrument writes into. It may also come before the model.
    output
        The CSV table of results. It is also the record of which files are done.
    once
        Answer the files that are there, then end.
    interval
        Seconds between looks at the folder.
    settle
        Seconds for which a file must stay unchanged to count as whole.
    on_rows
        Gets a Result for each batch of new rows.
    on_message
        Hears of trouble that is waited out.
    on_idle
        Is called between looks.
    stop
        Ends the watch when it is set.
    """
    if isinstance(model, str | os.PathLike) and Path(folder).is_file() and not Path(model).is_file():
        model, folder = folder, model
    folder, output, stop = Path(folder), Path(output), stop or threading.Event()
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder.")
    if output.suffix.lower() != ".csv" or output.is_dir():
        raise InputError(f"{output}: the results table is appended to, so it must be a .csv file.")
    if not (0 < interval <= 86_400 and 0 <= settle <= 86_400):
        raise InputError(
            f"{option('interval')} must be above 0 seconds and {option('settle')} 0 or more, and neither over a day."
        )
    calibration = load_calibration(model)
    targets = [target.name for target in calibration.targets]

    def latest(added: int) -> Watched:
        rows, shown = watcher.table.rows, ["file", "sample", *(f"predicted_{name}" for name in targets), "status"]
        return Watched(
            rows.tail(added),
            [],
            calibration.file.provenance,
            shown=shown,
            job="nir watch",
            targets=targets,
            history=rows,
        )

    with sole_writer(output.resolve()):
        watcher = Watcher(
            Answering(calibration, reading), targets, calibration.file.checksum[:12], folder, output, settle, on_message
        )
        earlier, deadline = watcher.table.rows.height, time.monotonic() + 2 * PATIENCE * settle
        with suppress(KeyboardInterrupt):
            while not stop.is_set():
                for added in watcher.poll():
                    if on_rows:
                        on_rows(latest(added))
                    if stop.is_set():
                        break
                if once and (not watcher.waiting or time.monotonic() > deadline):
                    break
                if on_idle:
                    on_idle()
                stop.wait(max(interval, 4 * watcher.listing_seconds))
    if once and watcher.write_error:
        raise InputError(watcher.write_error)
    result = latest(watcher.table.rows.height - earlier)
    result.messages.append(Finding(f"Added {counted(result.frame.height, 'row')} to the {earlier:,} in {output}."))
    if watcher.waiting:
        result.messages.append(
            Caution(f"Not finished, and left for the next run: {counted(len(watcher.waiting), 'file')}.")
        )
    return result
