"""``nir fuel``: from a spectrum to heating values, pellet class and the torrefied product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.quantities import COMPOSITION, ENERGIES
from biocalor.fuel.reading.headers import parse_header
from biocalor.fuel.reading.read import read_fuels
from biocalor.hhv.models import load
from biocalor.jobs.definition import job
from biocalor.jobs.fuel.grade import Graded, grade
from biocalor.jobs.nir._answers import Predicted, predict_spectra
from biocalor.jobs.nir._options import ChainOptions, reading_options
from biocalor.jobs.result import Result, predicted_columns
from biocalor.learning.intervals import NORMAL_90, Interval
from biocalor.learning.model_file import ModelSource
from biocalor.messages import Caution, units_of_energy
from biocalor.nir.calibration.model import Calibration, CalibrationSource, load_calibration
from biocalor.nir.fuel_chain.propagation import Chain
from biocalor.nir.fuel_chain.targets import FuelTarget, fuel_quantities
from biocalor.nir.reading.sources import SpectraSource, read_spectra
from biocalor.nir.spectra import Spectra
from biocalor.options import Hint, option, setting
from biocalor.tables.notes import STATUSES, Notes
from biocalor.tables.table import Table

HEATING_VALUES = ("hhv_dry", "lhv_dry", "hhv_ar", "lhv_ar")

Values = dict[str, Interval]
Columns = dict[str, Array | pl.Series]


@dataclass(eq=False, repr=False, kw_only=True)
class FuelFromSpectra(Result):
    answers: list[Predicted]
    """Each calibration's own."""


@job
def predict_fuel(
    model: CalibrationSource | Sequence[CalibrationSource],
    spectra: SpectraSource,
    *,
    average: Annotated[bool, Hint(label="Average the scans of a sample")] = False,
    **options: Unpack[ChainOptions],
) -> Result:
    """From spectra to gross and net value, pellet class and the torrefied product.

    Every interval holds the calibrations' errors.

    Parameters
    ----------
    average
        One row for each sample, the mean of its scans.
    """
    calibrations, reading = fuel_calibrations(model, options), reading_options(options)
    read = [read_spectra(spectra, like=calibration.intake, **reading) for calibration in calibrations]
    return to_fuel(calibrations, read, options, average=average)


def fuel_calibrations(
    model: CalibrationSource | Sequence[CalibrationSource], options: ChainOptions
) -> list[Calibration]:
    models = model if isinstance(model, Sequence) and not isinstance(model, str) else [model]
    return [load_calibration(one) for one in [*models, *(options.get("also") or ())]]


def to_fuel(
    calibrations: list[Calibration], spectra: list[Spectra], options: ChainOptions, *, average: bool = False
) -> FuelFromSpectra:
    """``spectra`` are the same ones, as read for each of the calibrations."""
    temperature, time = options.get("temperature"), options.get("time")
    per_dry_mass = options.get("moisture_per_dry_mass", False)
    if (temperature is None) != (time is None):
        raise InputError(f"The torrefied product needs both {option('temperature')} and {option('time')}.")
    targets, said = [target for calibration in calibrations for target in calibration.targets], list[str]()
    if len({target.name for target in targets}) < len(targets):
        raise InputError(f"Two models have the same target: {', '.join(target.name for target in targets)}.")
    quantities = fuel_quantities(targets, options.get("basis"), per_dry_mass, options.get("columns") or {}, said)
    answers = [predict_spectra(*pair, average=average) for pair in zip(calibrations, spectra, strict=True)]
    table, notes = _joined(answers)
    far = {name: rows for answer in answers for name, rows in answer.far.items()}
    notes.error(np.any([far[quantity.target] for quantity in quantities], axis=0), "No fuel value or class is given.")
    water = _given_moisture(table, quantities, options.get("moisture"), per_dry_mass, notes, said)
    chain = Chain(quantities, water, load(options.get("hhv_model")), table, options.get("fuel_type"))
    values = chain.propagated({name: one for a in answers for name, one in a.predictions.items()}, notes)
    always = ("_dry", "_ar") if notes.failed.all() else "_dry"
    values = {key: one for key, one in values.items() if not np.isnan(one.value).all() or key.endswith(always)}

    added = {**_fuel_columns(values, quantities), **chain.used}
    name_column = answers[0].shown[0]
    shown = [name_column, *(f"predicted_{key}" for key in ("hhv_dry", "lhv_ar" if "lhv_ar" in values else "lhv_dry"))]
    said += _how(quantities, values)
    classes = _classes(table, name_column, values, options.get("origin"), options.get("scheme"), said)
    added |= classes
    shown += [name for name in classes if name.startswith(("class", "best_possible")) and "notes" not in name]
    provenance = {f"heating value {key}": text for key, text in chain.model.provenance.items()}
    if temperature is not None and time is not None:
        added |= _torrefied(
            values,
            {"temperature": temperature, "time": time},
            options.get("torrefaction_model"),
            notes,
            said,
            provenance,
        )
        shown += ["predicted_mass_yield", "predicted_product_hhv_dry"]

    own = added.keys() & {name for answer in answers for name in _answer_columns(answer)}  # a target named hhv_dry
    frame = replace(table, frame=table.frame.drop(own)).extended(added | _statuses(answers, notes))
    provenance = {key: ", ".join(a.provenance[key] for a in answers) for key in answers[0].provenance} | provenance
    messages = list(dict.fromkeys([*(message for answer in answers for message in answer.messages), *said]))
    return FuelFromSpectra(
        frame, messages, provenance, shown=[*shown, "status"], source=answers[0].source, answers=answers
    )


def _joined(answers: list[Predicted]) -> tuple[Table, Notes]:
    """The metadata with every calibration's columns, and notes in which a row that any of them refused is an error."""
    frame = answers[0].frame.drop("status", "notes")
    table = Table(answers[0].spectra.table.name, frame, np.arange(1, frame.height + 1))
    added = {name: answer.frame[name] for answer in answers[1:] for name in _answer_columns(answer)}
    notes = Notes(frame.height)
    notes.error(np.any([(answer.frame["status"] == "error").to_numpy() for answer in answers], axis=0), "")
    return replace(table, frame=table.extended(added)), notes


def _answer_columns(answer: Predicted) -> list[str]:
    forms = "predicted_{}", "predicted_{}_low", "predicted_{}_high", "t2_ratio_{}", "q_ratio_{}"
    return [form.format(name) for name in answer.predictions for form in forms]


def _statuses(answers: list[Predicted], notes: Notes) -> Columns:
    levels = [notes.levels, *((answer.frame["status"] != "ok").to_numpy() for answer in answers)]
    texts = [*(answer.frame["notes"] for answer in answers), notes.columns()["notes"]]
    distinct = pl.concat_list(map(pl.lit, texts)).list.unique(maintain_order=True).list.filter(pl.element() != "")
    return {
        "status": pl.Series(STATUSES).gather(np.max(levels, axis=0)),
        "notes": pl.select(distinct.list.join(" ")).to_series(),
    }


def _given_moisture(
    table: Table,
    quantities: list[FuelTarget],
    moisture: float | None,
    per_dry_mass: bool,
    notes: Notes,
    said: list[str],
) -> Array:
    """Where no model predicts the total moisture: a column beside the spectra, and else the value given for all."""
    if moisture is not None and not 0 <= moisture < 100:
        raise InputError(f"The moisture is {moisture:g}; it must be from 0 to below 100% of the wet mass.")
    names = {quantity.name for quantity in quantities}
    if names & {"moisture", "moisture_ar"}:
        if moisture is not None:
            said.append(Caution(f"A model predicts the moisture, so {option('moisture')} is not used."))
        return np.full(len(table), np.nan)
    given = np.full(len(table), np.nan if moisture is None else moisture)
    total = ("moisture_ar",) if "moisture_ad" in names else ("moisture", "moisture_ar")
    if headers := [name for name in table.columns if (meaning := parse_header(name)) and meaning.name in total]:
        beside = read_fuels(replace(table, frame=table.frame.select(headers)), moisture_per_dry_mass=per_dry_mass)
        notes.error(beside.notes.failed, "{}", beside.notes.columns()["notes"])
        if not np.isnan(beside.moisture).all():
            said.append(f'The moisture is taken from the column "{headers[0]}".')
        return np.where(np.isnan(beside.moisture), given, beside.moisture)
    return given


def _interval(name: str, values: Interval) -> Mapping[str, Array]:
    return predicted_columns(name, values if name.startswith("lhv") else replace(values, low=np.maximum(values.low, 0)))


def _fuel_columns(values: Values, quantities: list[FuelTarget]) -> Columns:
    """The heating values, and any content that was predicted under another name, unit or basis than ours."""
    converted = [quantity.name.removesuffix("_ar") for quantity in quantities if not quantity.is_plain]
    keys = {f"{name}_dry": name for name in COMPOSITION if name in converted}
    keys |= {"moisture_ar": "moisture"} if "moisture" in converted else {}
    keys |= {key: key for key in HEATING_VALUES}
    return {
        header: cells
        for name, key in keys.items()
        if key in values
        for header, cells in _interval(name, values[key]).items()
    }


def _how(quantities: list[FuelTarget], values: Values) -> list[str]:
    direct = any(quantity.name in ENERGIES for quantity in quantities)
    said = [
        f"Targets read: {', '.join(map(str, quantities))}.",
        f"Heating values come {'from their own calibration' if direct else 'from the predicted composition'}.",
        units_of_energy(),
    ]
    if "lhv_ar" not in values:
        said.append(
            Caution(f"As-received values need the total moisture: add a model of it, or {setting(moisture=...)}.")
        )
    return said


def _classes(
    table: Table, name_column: str, values: Values, origin: str | None, scheme: str | None, said: list[str]
) -> Columns:
    """The class and the verdict on each limit. A spectrum does not show the origin, so without one both are graded."""
    cells: Columns = {"sample": table.frame[name_column].cast(pl.String)}
    if column := table.lookup("origin"):
        cells["origin"] = table.frame[column]
    for key in values.keys() - {"hhv_ar", "lhv_ar"}:
        cells |= _interval(key, values[key])
    fuels = Table(table.name, pl.DataFrame(cells, nan_to_null=True), table.lines)
    origins = {"": origin} if origin or scheme else {"_if_wood": "wood", "_if_non_woody": "non-woody"}
    columns: Columns = {}
    for suffix, kind in origins.items():
        graded = grade.run(fuels, origin=kind, scheme=scheme)
        assert isinstance(graded, Graded)
        verdicts = [] if suffix else [f"{name}_{key}" for name, key in graded.verdicts]
        columns |= {name + suffix: graded.frame[name] for name in ("class", "best_possible_class", *verdicts)}
        if not suffix:
            columns["class_reason"] = graded.frame["reason"].set(graded.frame["status"] == "error", None)
        columns[f"class_notes{suffix}"] = graded.frame["notes"].set(graded.frame["status"] == "error", "")
        said += [message for message in graded.messages if not message.startswith("The predicted_")]
    if lacking := [name for name in ("moisture", "ash", "nitrogen", "sulfur", "chlorine") if name not in values]:
        said.append(Caution(f"No model predicts {', '.join(lacking)}, so no limit on that is checked."))
    if len(origins) > 1:
        said.append(f"Classes are given for wood and for non-woody fuel; {option('origin')} picks one.")
    return columns


def _torrefied(
    values: Values,
    conditions: dict[str, float],
    source: ModelSource | None,
    notes: Notes,
    said: list[str],
    provenance: dict[str, str],
) -> Columns:
    from biocalor.torrefaction.conditions import check_given
    from biocalor.torrefaction.domain import flag_outside
    from biocalor.torrefaction.models import LAB_RUNS, open_model, severity_model
    from biocalor.torrefaction.quantities import ANALYSIS, YIELDS

    check_given(conditions)
    if not values.keys() & {"carbon", "volatile_matter"} and not notes.failed.all():
        raise InputError(
            f"The torrefied product needs a model of carbon or of volatile matter. To add one, {setting(also=...)}."
        )
    file = open_model(source)[1]
    model = severity_model(file, "nir predict")
    feed = {name: values[name] for name in ANALYSIS if name in values} | {"hhv": values["hhv_dry"]}
    settings = {name: np.full(len(notes.levels), float(value)) for name, value in conditions.items()}
    runs = {name: one.value for name, one in feed.items()} | settings
    flag_outside(model.ranges, runs, notes)
    estimates = model.predict(runs, {name: one.margin / NORMAL_90 for name, one in feed.items()})
    columns: Columns = dict(settings)
    for name, estimate in estimates.items():
        ends = Interval(*(np.where(notes.failed, np.nan, end) for end in estimate))
        if name in (*YIELDS, "hhv_dry") or not np.isnan(ends.value).all():
            columns |= predicted_columns(name if name in YIELDS else f"product_{name}", ends)
    provenance |= {f"torrefaction {key}": text for key, text in file.provenance.items()}
    said.append("The product_ values are dry. Those that rest on a content that no model predicts are left out.")
    if source is None:
        said.append(LAB_RUNS)
    return columns
