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
from biocalor.jobs.nir._options import ChainOptions, reading_options, wants_fuel
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding, counted
from biocalor.nir.calibration.model import CalibrationSource, load_calibration
from biocalor.nir.monitoring.table import Columns, sole_writer
from biocalor.nir.monitoring.watcher import PATIENCE, Watcher
from biocalor.nir.reading.sources import read_spectra
from biocalor.nir.spectra import Scans, Spectra
from biocalor.options import Hint, option
from biocalor.tables.files import File, PathLike

_Python = Hint(takes="python")


@dataclass(eq=False, repr=False, kw_only=True)
class Watched(Result):
    targets: list[str]
    history: pl.DataFrame
    """The whole results table, with the rows of earlier runs."""


class Answering:
    """Predicts files, and goes on to the fuel's values if ``fuel`` is set."""

    def __init__(self, model: CalibrationSource, options: ChainOptions, *, fuel: bool = False) -> None:
        self.options, self.fuel = options, fuel
        self.calibrations = [load_calibration(one) for one in (model, *(options.get("also") or ()))]
        self.targets = [target.name for calibration in self.calibrations for target in calibration.targets]

    def __call__(self, files: list[File]) -> tuple[Spectra, pl.DataFrame]:
        read = [read_spectra(files, like=one.intake, **reading_options(self.options)) for one in self.calibrations]
        return read[0], self._result(read).frame

    def _result(self, read: list[Spectra]) -> Result:
        if not self.fuel:
            return predict_spectra(self.calibrations[0], read[0])
        from biocalor.jobs.nir.fuel import to_fuel

        return to_fuel(self.calibrations, read, self.options)

    def trial(self) -> tuple[Result, Columns]:
        """The answer to the models' mean spectra, which checks the options, and the columns that the fuel adds."""
        means = [
            Scans("trial", one.intake.wavelengths, one.intake.mean[None], ["trial"], "nm", "absorbance")
            for one in self.calibrations
        ]
        result = self._result(
            [read_spectra(mean, like=one.intake) for mean, one in zip(means, self.calibrations, strict=True)]
        )
        if not self.fuel:
            return result, {}
        heats = [f"predicted_{key}" for key in ("hhv_dry", "lhv_dry", "hhv_ar", "lhv_ar")]
        values = [*heats, *(name for name in result.shown if name.startswith("predicted_"))]
        columns: Columns = {name + end: pl.Float64 for name in values for end in ("", "_low", "_high")}
        return result, columns | {
            name: pl.String for name in result.shown if "class" in name and name not in (*values, "sample")
        }


@job
def watch(
    model: CalibrationSource,
    folder: Annotated[PathLike, Hint(takes="path")],
    output: Annotated[PathLike, Hint(takes="path", flags=("--output", "-o"))],
    *,
    fuel: bool = False,
    once: bool = False,
    interval: float = 0.5,
    settle: float = 2.0,
    on_rows: Annotated[Callable[[Result], object] | None, _Python] = None,
    on_message: Annotated[Callable[[str], object] | None, _Python] = None,
    on_idle: Annotated[Callable[[], object] | None, _Python] = None,
    stop: Annotated[threading.Event | None, _Python] = None,
    **options: Unpack[ChainOptions],
) -> Result:
    """Predict each new file in a folder and append it to a table, until Ctrl+C. A restart goes on where it stopped.

    Parameters
    ----------
    folder
        The folder that the instrument writes into. It may also come before the model.
    output
        The CSV table of results. It is also the record of which files are done.
    fuel
        Add gross and net value and pellet class to each row, as nir predict does. The options for that imply it.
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
    answering = Answering(model, options, fuel=fuel or wants_fuel(options))
    targets, (trial, further) = answering.targets, answering.trial()
    shown = ["file", *(name for name in trial.shown if not name.endswith(("_low", "_high")))]
    checksums = " ".join(one.file.checksum[:12] for one in answering.calibrations)

    def latest(added: int) -> Watched:
        rows = watcher.table.rows
        return Watched(
            rows.tail(added),
            [],
            trial.provenance,
            shown=shown,
            job="nir watch",
            targets=targets,
            history=rows,
        )

    with sole_writer(output.resolve()):
        watcher = Watcher(answering, targets, further, checksums, folder, output, settle, on_message)
        total, deadline = 0, time.monotonic() + 2 * PATIENCE * settle
        with suppress(KeyboardInterrupt):
            while not stop.is_set():
                for added in watcher.poll():
                    total += added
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
    result = latest(total)
    result.messages.append(
        Finding(f"Added {counted(result.frame.height, 'row')} to {output}, which has {result.history.height:,}.")
    )
    if watcher.waiting:
        result.messages.append(
            Caution(f"Not finished, and left for the next run: {counted(len(watcher.waiting), 'file')}.")
        )
    return result
