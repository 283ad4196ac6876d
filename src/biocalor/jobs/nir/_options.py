"""The options that NIR jobs share, and the start of every job that fits to spectra."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, cast

import numpy as np
from numpy.typing import ArrayLike

from biocalor.errors import InputError
from biocalor.fuel.quantities import Basis
from biocalor.learning.model_file import ModelSource
from biocalor.nir.calibration.model import Calibration, CalibrationSource
from biocalor.nir.reading.references import References, as_names
from biocalor.nir.reading.sources import SpectraOptions, SpectraSource, read_spectra
from biocalor.options import Hint, option, setting
from biocalor.tables.read import TableSource

MAX_TRAINING_ROWS = 50_000

Targets = Annotated[
    str | Sequence[str],
    Hint("The column of reference values. Give several, or use commas.", "Property", flags=("--target",)),
]
ReferenceTable = Annotated[
    TableSource | None, Hint("A table of reference values, joined to the spectra by sample name.", "Reference values")
]
Excluded = Annotated[
    str | Sequence[str], Hint("Samples to leave out, by name. Give several, or use commas.", "Leave out")
]
_Choosing = partial(Hint, group="Samples")
_ToFuel = partial(Hint, group="From spectrum to fuel")


class SampleOptions(SpectraOptions, total=False):
    """Which samples to fit to."""

    references: Annotated[ReferenceTable, _Choosing()]
    group: Annotated[
        str | None,
        _Choosing(
            "A column, such as a date or a campaign, whose groups are held out whole. Scans of one sample always are.",
            "Hold out together",
        ),
    ]
    exclude: Annotated[Excluded, _Choosing()]
    crop: Annotated[
        str | tuple[float, float] | None,
        _Choosing("The range to use in nm, such as 1100-2400, or several: 1100-1350,1450-1800.", "Range"),
    ]


class ChainOptions(SpectraOptions, total=False):
    """How to go on from predicted quantities to a fuel."""

    also: Annotated[
        Sequence[CalibrationSource],
        _ToFuel("Further model files, for other quantities.", "Second calibration", takes="nir model", many=True),
    ]
    basis: Annotated[Basis | None, _ToFuel("The basis of targets that were trained without one.")]
    columns: Annotated[
        Mapping[str, str] | None,
        _ToFuel(
            'NAME=TARGET reads that target as that quantity, as in hhv=energy or "hhv kcal/kg=energy".',
            flags=("--column",),
        ),
    ]
    moisture_per_dry_mass: Annotated[
        bool, _ToFuel("The moisture target is percent of the dry mass.", "Moisture is per dry mass")
    ]
    moisture: Annotated[
        float | None,
        _ToFuel("Total moisture in percent of the wet mass, where no model predicts it.", "Moisture where missing"),
    ]
    fuel_type: Annotated[
        str | None, _ToFuel("The kind of fuel, such as spruce pellets, for rows that state none.", "Kind of fuel")
    ]
    origin: Annotated[
        str | None, _ToFuel("wood or non-woody, which picks the part of ISO 17225. By default both are graded.")
    ]
    scheme: Annotated[str | None, _ToFuel("iso-17225-2, iso-17225-6, enplus or pfi.")]
    temperature: Annotated[
        float | None, _ToFuel("With a time, also predict the product of torrefaction at this temperature in °C.")
    ]
    time: Annotated[float | None, _ToFuel("Minutes at temperature.")]
    hhv_model: Annotated[
        ModelSource | None,
        _ToFuel("A model from hhv train, for the step from composition to heating value.", takes="hhv model"),
    ]
    torrefaction_model: Annotated[
        ModelSource | None, _ToFuel("A model from torrefaction train.", takes="torrefaction model")
    ]


def reading_options(options: SpectraOptions) -> SpectraOptions:
    """Those of a job's options that say how to read spectra."""
    return cast(
        SpectraOptions, {name: value for name, value in options.items() if name in SpectraOptions.__optional_keys__}
    )


def wants_fuel(options: ChainOptions) -> bool:
    given = {name for name, value in options.items() if value or (value == 0 and value is not False)}
    return bool(given - SpectraOptions.__optional_keys__)


def labelled_spectra(
    spectra: SpectraSource,
    options: SampleOptions,
    wanted: Sequence[str] = (),
    folds: int | None = None,
    start: Calibration | None = None,
) -> References:
    """The start of every job that fits to spectra. With a model to ``start`` from, they are put on its grid."""
    crop: ArrayLike | None = options.get("crop")
    references = options.get("references")
    if folds is not None and folds < 2:
        raise InputError(f"{option('folds')} must be at least 2.")
    if isinstance(crop, str):
        if not re.fullmatch(r"(\s*\d+(\.\d+)?\s*[-:–,]\s*\d+(\.\d+)?\s*(nm)?(\s*[,;:+]|\s|$))+", crop):
            raise InputError(f'"{crop}" is not a range. Write it in nm, as in 1100-2400 or 1100-1350,1450-1800.')
        crop = [float(end) for end in re.findall(r"[\d.]+", crop)]
    if start and crop is not None:
        raise InputError(f"A model keeps its range when samples are added, so leave out {option('crop')}.")
    earlier = start.training.names if start and start.training else ()
    read = read_spectra(
        spectra,
        like=start.intake if start else None,
        crop=None if crop is None else np.ravel(crop).tolist(),
        skip=references,
        **reading_options(options),
    )
    if len(read) > MAX_TRAINING_ROWS:
        raise InputError(f"There are {len(read):,} spectra, and this job takes at most {MAX_TRAINING_ROWS:,}.")
    labelled = References(
        read, references, sample=options.get("sample"), encoding=options.get("encoding"), wanted=wanted
    )
    labelled.report_unusable()
    labelled.exclude(as_names(options.get("exclude")), earlier)
    return labelled


def target_names(target: str | Sequence[str], labelled: References) -> list[str]:
    """The names in ``target``. One that is no column may be a list with commas."""
    names = [part for name in as_names(target) for part in ([name] if labelled.lookup(name) else name.split(","))]
    if not (names := [name.strip() for name in names if name.strip()]):
        raise InputError(f"To name the column to calibrate, {setting(target=...)}.")
    return as_names(names)
