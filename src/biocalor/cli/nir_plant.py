"""The ``biocalor nir`` commands for a plant: convert, transfer, watch, and the --fuel part of predict."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from biocalor.cli.common import PRINT, Basis, ModelOutput, Output, answer, check_destinations, pairs
from biocalor.cli.nir_options import AS_STORED, SpectraReading
from biocalor.cli.terminal import print_notes, print_table, say
from biocalor.errors import InputError

if TYPE_CHECKING:
    from biocalor.workflow import Result

REPORT_SECONDS = 10
"""The least time between two writings of a watch's report."""


@Parameter(name="*", group="From spectrum to fuel")
@dataclass(frozen=True)
class FuelOptions:
    fuel: bool = False
    """Go on from the predicted fuel quantities to gross and net value and pellet class. The options below imply it."""
    also: list[Path] = field(default_factory=list)
    """A further model file, for other quantities. May be repeated."""
    basis: Basis | None = None
    """The basis of targets that were trained without one."""
    column: list[str] = field(default_factory=list)
    """NAME=TARGET reads that target as that quantity, as in hhv=energy or "hhv kcal/kg=energy". May be repeated."""
    moisture_per_dry_mass: bool = False
    """The moisture target is percent of the dry mass, not of the wet mass."""
    moisture: float | None = None
    """Total moisture in percent of the wet mass, where no model predicts it."""
    origin: str | None = None
    """wood or non-woody, which picks the part of ISO 17225. By default both are graded."""
    scheme: str | None = None
    """iso-17225-2, iso-17225-6, enplus or pfi."""
    temperature: float | None = None
    """With --time, also predict the product of torrefaction at this temperature in °C."""
    time: float | None = None
    """Minutes at temperature."""
    hhv_model: str | None = None
    """A model from hhv train, for the step from composition to heating value."""
    torrefaction_model: Path | None = None
    """A model from torrefaction train."""

    @property
    def wanted(self) -> bool:
        return self != NO_FUEL


NO_FUEL = FuelOptions()


def predict_fuel(
    model: Path, spectra: list[Path], average: bool, reading: SpectraReading, fuel: FuelOptions, to: Output
) -> int:
    from biocalor.cli.nir import inputs_in
    from biocalor.planning.spectrum import predict_fuel as job

    options: Any = {name: value for name, value in asdict(fuel).items() if name not in ("fuel", "also", "column")}
    options |= {"average": average, "columns": pairs(fuel.column, "--column NAME=TARGET"), **reading.options()}
    inputs = model, *fuel.also, fuel.hhv_model, fuel.torrefaction_model, *inputs_in(spectra, to)
    return answer(lambda: job.run([model, *fuel.also], spectra, **options), to, *inputs)


def convert(
    spectra: list[Path], /, *, pretreatment: str | None = None, reading: SpectraReading = AS_STORED, to: Output = PRINT
) -> int:
    """Write instrument files as one table: a row for each spectrum, with its absorbance at ascending nm.

    Parameters
    ----------
    spectra
        ASD, OPUS, SPC, SPA, JCAMP-DX, SED, SIG, FOSS or two-column files, tables, or folders of them.
    pretreatment
        Steps that treat each spectrum on its own, such as splice,crop:1100-2400.
    """
    from biocalor.cli.nir import inputs_in
    from biocalor.nir.conversion import convert as job

    return answer(lambda: job.run(spectra, pretreatment=pretreatment, **reading.options()), to, *inputs_in(spectra, to))


def transfer(
    model: Path,
    spectra: list[Path],
    /,
    *,
    first: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    first_where: list[str] | None = None,
    references: Path | None = None,
    method: Literal["filtered-pds", "pds", "slope-bias", "bias"] | None = None,
    exclude: list[str] | None = None,
    reading: SpectraReading = AS_STORED,
    to: ModelOutput,
) -> int:
    """Move a model to a second instrument, or correct its slope and bias from new references.

    Parameters
    ----------
    model
        A model file.
    spectra
        About 15 samples, scanned on the instrument that the new model is for.
    first
        The same samples, by name, scanned on the model's own instrument. Then no references are needed.
    first_where
        COLUMN=VALUE uses only those rows of --first. May be repeated.
    references
        Without --first: a table of reference values, if they are not beside the spectra.
    method
        By default filtered-pds with --first, and otherwise slope-bias.
    exclude
        Samples to leave out, by name. Repeat it, or use commas, for several.
    """
    from biocalor.cli.nir import inputs_in
    from biocalor.nir.transferring import transfer as job

    options: Any = {"first": first, "references": references, "method": method, "exclude": exclude or ()}
    options |= {"first_where": pairs(first_where, "--first-where COLUMN=VALUE"), **reading.options()}
    inputs = model, references, *inputs_in([*spectra, *(first or [])], to)
    return answer(lambda: job.run(model, spectra, **options), to, *inputs)


def watch(
    folder: Path,
    model: Path,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    report: Path | None = None,
    once: bool = False,
    settle: float = 2.0,
    interval: float = 0.5,
    reading: SpectraReading = AS_STORED,
) -> int:
    """Predict each new file in a folder and append it to a table, until Ctrl+C. A restart goes on where it stopped.

    Parameters
    ----------
    folder
        The folder that the instrument writes into.
    model
        A model file. It may also come first, as in nir predict.
    output
        The CSV table of results. It is also the record of which files are done.
    report
        An HTML page of control charts, kept up to date.
    once
        Answer the files that are there, then end.
    settle
        Seconds for which a file must stay unchanged to count as whole.
    interval
        Seconds between looks at the folder.
    """
    from biocalor.nir.watching import watch as job

    if folder.is_file() and not model.is_file():
        folder, model = model, folder
    check_destinations([output, report], (model,))
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: the report is written again and again, so its name must end in .html.")
    display = _WatchDisplay(report)
    if not once:
        say(f"Watching {folder}. Ctrl+C ends it.")
    options = {"once": once, "settle": settle, "interval": interval, **reading.options()}
    result = job.run(model, folder, output, on_rows=display.show, on_message=say, on_idle=display.catch_up, **options)
    display.save(result)
    for message in result.messages:
        say(message)
    return 1 if result.errors else 0


class _WatchDisplay:
    """Prints each batch of rows, and keeps the report fresh without writing it for every file."""

    def __init__(self, report: Path | None) -> None:
        self.report, self.saved_at = report, -float("inf")
        self.unsaved: Result | None = None

    def show(self, result: Result) -> None:
        print_table(result)
        print_notes(result)
        self.unsaved = result

    def catch_up(self) -> None:
        if self.unsaved and time.monotonic() - self.saved_at > REPORT_SECONDS:
            try:
                self.save(self.unsaved)
            except InputError as error:  # the predictions matter more than the page
                say(str(error))

    def save(self, result: Result) -> None:
        if self.report:
            from biocalor.reports.page import save_report

            self.unsaved, self.saved_at = None, time.monotonic()
            save_report(result, self.report)
