"""``biocalor nir``."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from biocalor.cli import nir_plant
from biocalor.cli.common import PRINT, Basis, ModelOutput, Output, Scheduler, answer, pairs
from biocalor.cli.nir_options import AS_STORED, SpectraReading

app = App(name="nir", help="Build and use NIR calibrations.")

Targets = Annotated[list[str], Parameter(help="The column of reference values. Repeat it, or use commas, for several.")]


@Parameter(name="*", group="Samples")
@dataclass(frozen=True)
class Samples:
    references: Path | None = None
    """A table of reference values, joined to the spectra by sample name."""
    group: str | None = None
    """A column, such as a date or a campaign, whose groups are held out whole. Scans of one sample always are."""
    exclude: list[str] = field(default_factory=list)
    """Samples to leave out, by name. Repeat it, or use commas, for several."""
    crop: str | None = None
    """The range to use in nm, such as 1100-2400."""

    def options(self) -> Any:
        return vars(self)


ALL = Samples()


def inputs_in(spectra: list[Path], to: Output | ModelOutput) -> Iterator[Path]:
    """The paths that an output must not replace: those named, and the spectra in named folders."""
    from biocalor.nir.reading import expanded

    yield from spectra
    if any(path and Path(path).is_file() for path in (to.output, to.report)):
        yield from expanded(spectra)


@app.command
def train(
    spectra: list[Path],
    /,
    *,
    target: Targets,
    method: Literal["combination", "pcr", "pls", "kpls", "svr"] | None = None,
    pretreatment: str | None = None,
    components: int | None = None,
    before: str | None = None,
    folds: int | None = None,
    basis: Basis | None = None,
    samples: Samples = ALL,
    reading: SpectraReading = AS_STORED,
    scheduler: Scheduler = None,
    to: ModelOutput,
) -> int:
    """Build a calibration, and validate it on samples that the search never saw.

    Parameters
    ----------
    spectra
        Tables, instrument files or folders of them.
    method
        One regression, in place of the default combination of PLS and Gaussian processes.
    pretreatment
        One pretreatment, in place of the search: none, M1 to M4, or steps such as snv,d1:11. Alone, it means PLS.
    components
        The number of components of PCR, PLS or kernel PLS, in place of tuning it.
    before
        Steps that come before every pretreatment, such as splice,bin:4.
    folds
        Folds of the validation; by default 10, or 5 past 150 samples.
    basis
        The fuel basis of the references, to record in the model for nir predict --fuel.
    """
    from biocalor.nir.training import train as job

    options = {"method": method, "pretreatment": pretreatment, "components": components, "before": before}
    options |= {"folds": folds, "basis": basis, **samples.options(), **reading.options()}
    inputs = *inputs_in(spectra, to), samples.references
    return answer(lambda: job.run(spectra, target, **options), to, *inputs, scheduler=scheduler)  # type: ignore[arg-type]


@app.command
def predict(
    model: Path,
    spectra: list[Path],
    /,
    *,
    average: bool = False,
    fuel: nir_plant.FuelOptions = nir_plant.NO_FUEL,
    reading: SpectraReading = AS_STORED,
    to: Output = PRINT,
) -> int:
    """Predict from spectra, with an interval, and a warning for those unlike the training set.

    Parameters
    ----------
    model
        A model file from nir train or nir transfer.
    spectra
        Tables, instrument files or folders of them.
    average
        One row for each sample, the mean of its scans.
    """
    if fuel.wanted:
        return nir_plant.predict_fuel(model, spectra, average, reading, fuel, to)
    from biocalor.nir.prediction import predict as job

    return answer(
        lambda: job.run(model, spectra, average=average, **reading.options()), to, model, *inputs_in(spectra, to)
    )


@app.command
def validate(
    model: Path,
    spectra: list[Path],
    /,
    *,
    references: Path | None = None,
    column: list[str] | None = None,
    reading: SpectraReading = AS_STORED,
    to: Output = PRINT,
) -> int:
    """Score a model on new samples that have reference values.

    Parameters
    ----------
    model
        A model file.
    spectra
        Tables, instrument files or folders of them.
    references
        A table of reference values, joined to the spectra by sample name.
    column
        TARGET=HEADER, where a target's references have another header than in training. May be repeated.
    """
    from biocalor.nir.validation import validate as job

    options = {"references": references, "columns": pairs(column, "--column TARGET=HEADER"), **reading.options()}
    return answer(lambda: job.run(model, spectra, **options), to, model, references, *inputs_in(spectra, to))


@app.command
def explore(
    spectra: list[Path],
    /,
    *,
    pretreatment: str = "snv",
    colour: Annotated[str | None, Parameter(alias="--color")] = None,
    classes: str | None = None,
    select: int | None = None,
    samples: Samples = ALL,
    reading: SpectraReading = AS_STORED,
    to: Output = PRINT,
) -> int:
    """Look at spectra before calibrating: scores, outliers, samples to analyse, and species. --report has the plots.

    Parameters
    ----------
    spectra
        Tables, instrument files or folders of them.
    pretreatment
        none, M1, M2, or steps such as snv,d1:11.
    colour
        The column that colours the plots first.
    classes
        The column of classes to tell apart; by default species, if there is one.
    select
        How many samples to choose for reference analysis; by default a third, up to 30.
    """
    from biocalor.nir.exploration import explore as job

    options = {"pretreatment": pretreatment, "colour": colour, "classes": classes, "select": select}
    merged: Any = options | samples.options() | reading.options()
    return answer(lambda: job.run(spectra, **merged), to, samples.references, *inputs_in(spectra, to))


@app.command
def study(
    spectra: list[Path],
    /,
    *,
    target: Targets,
    method: list[str] | None = None,
    pretreatment: list[str] | None = None,
    folds: int | None = None,
    leave_one_out: Annotated[bool, Parameter(alias="--leave-three-out")] = False,
    no_random_split: bool = False,
    before: str | None = None,
    samples: Samples = ALL,
    reading: SpectraReading = AS_STORED,
    scheduler: Scheduler = None,
    to: Output = PRINT,
) -> int:
    """Compare PCR, PLS, kernel PLS and SVR after the pretreatments M1 to M4, as paper 3 does.

    Parameters
    ----------
    spectra
        Tables, instrument files or folders of them.
    method
        Only these of pcr, pls, kpls and svr. May be repeated.
    pretreatment
        A pretreatment to compare, in place of M1 to M4. May be repeated.
    folds
        The number of folds. By default up to 30 samples are held out one at a time, and more in 10 folds.
    leave_one_out
        Hold out one sample at a time, with all its scans, however many there are.
    no_random_split
        Skip the second table, which shows how holding out scans at random flatters a set with replicates.
    before
        Steps that come before every pretreatment, such as bin:4.
    """
    from biocalor.nir.comparison import study as job

    options: Any = {"methods": method or (), "pretreatments": pretreatment or (), "folds": folds, "before": before}
    options |= {"leave_one_out": leave_one_out, "random_split": not no_random_split}
    options |= samples.options() | reading.options()
    inputs = *inputs_in(spectra, to), samples.references
    return answer(lambda: job.run(spectra, target, **options), to, *inputs, scheduler=scheduler)


@app.command
def equation(model: Path, /, *, to: Output = PRINT) -> int:
    """Export a PLS or PCR model as an intercept and a coefficient for each wavelength.

    Parameters
    ----------
    model
        A model file from nir train --method pls or --method pcr.
    """
    from biocalor.nir.equations import equation as job

    return answer(lambda: job.run(model), to, model)


for command in (nir_plant.convert, nir_plant.transfer, nir_plant.watch):
    app.command(command)
