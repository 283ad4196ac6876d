"""``nir validate``: a model scored on new samples with reference values."""

from collections.abc import Mapping
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl
from scipy.special import fdtri, stdtrit

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.jobs.definition import job
from biocalor.jobs.nir._answers import predict_spectra
from biocalor.jobs.nir._options import ReferenceTable
from biocalor.jobs.result import Result
from biocalor.learning.metrics import coverage
from biocalor.messages import Caution
from biocalor.nir.calibration.model import CalibrationSource, load_calibration
from biocalor.nir.calibration.statistics import calibration_scores, suspects
from biocalor.nir.calibration.target import Target
from biocalor.nir.reading.references import References
from biocalor.nir.reading.sources import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.spectra import fingerprints, listed, name_codes
from biocalor.options import Hint, setting

ENOUGH_SAMPLES = 20


@job
def validate(
    model: CalibrationSource,
    spectra: SpectraSource,
    *,
    references: ReferenceTable = None,
    columns: Annotated[Mapping[str, str] | None, Hint(flags=("--column",))] = None,
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Score a model on new samples that have reference values.

    Parameters
    ----------
    columns
        TARGET=HEADER, where a target's references have another header than in training.
    """
    calibration, columns = load_calibration(model), columns or {}
    if unknown := set(columns) - {target.name for target in calibration.targets}:
        raise InputError(
            f"The model has no target {unknown.pop()}. It has {listed([t.name for t in calibration.targets])}."
        )
    read = read_spectra(spectra, like=calibration.intake, skip=references, **reading)
    wanted = [columns.get(target.name, target.name) for target in calibration.targets]
    labelled = References(read, references, sample=reading.get("sample"), wanted=wanted)
    labelled.report_unusable()
    answers, said = predict_spectra(calibration, read), labelled.messages
    rows, compared = [], []
    for target in calibration.targets:
        header = columns.get(target.name) or next(filter(labelled.lookup, (target.header, target.name)), None)
        reference = np.full(len(read), np.nan) if header is None else labelled.numbers(header)
        if not (known := labelled.usable & np.isfinite(reference)).any():
            said.append(
                Caution(
                    f"{target.name} has no reference values here. To name its column, "
                    f"{setting(columns={target.name: 'HEADER'})}."
                )
            )
            continue
        part, names = answers.frame.filter(known), read.names.filter(known)
        predicted, low, high = (part[f"predicted_{target.name}{end}"].to_numpy() for end in ("", "_low", "_high"))
        reference, samples = reference[known], name_codes(names)
        rows.append(
            _scores(target, reference, predicted, samples)
            | {"coverage": coverage(reference, low, high), "flagged": (part["status"] != "ok").mean()}
        )
        suspect = suspects(reference, predicted, samples)
        said += _findings(target, rows[-1], names.filter(suspect).unique(maintain_order=True).to_list())
        if seen := int(np.isin(fingerprints(read.values[known]), calibration.seen).sum()):
            said.append(
                Caution(
                    f"{target.name}: {seen:,} of these spectra were in the training set, which flatters the figures."
                )
            )
        values = {
            "reference": reference,
            "predicted": predicted,
            "error": predicted - reference,
            "low": low,
            "high": high,
        }
        frame = pl.DataFrame({"target": target.name, "sample": names, **values, "suspect": suspect})
        compared.append(frame.hstack(part.select("status", "notes")))
    if not rows:
        raise InputError(f"{said[-1]} If the references are in another file, {setting(references=...)}.")
    return Result(
        pl.DataFrame(rows),
        [*read.messages, *said],
        calibration.file.provenance,
        tables={"predictions": pl.concat(compared)},
    )


def _scores(target: Target, reference: Array, predicted: Array, samples: Indices) -> dict[str, Any]:
    figures = calibration_scores(reference, predicted)
    counts = {"target": target.name, "spectra": len(reference), "samples": int(samples.max() + 1)}
    return {**counts, "rmsep": figures.pop("rmse"), **figures}


def _findings(target: Target, row: dict[str, Any], suspect_names: list[str]) -> list[str]:
    """The tests of ISO 12099 for bias and for a grown SEP, counting samples and not scans."""
    name, count, said = target.name, row["samples"], []
    if count < ENOUGH_SAMPLES:
        said.append(f"{name}: {count} samples are few for a validation; {ENOUGH_SAMPLES} or more are usual.")
    if count > 2:
        if abs(row["bias"]) > stdtrit(count - 1, 0.975) * row["sep"] / np.sqrt(count):
            said.append(f"{name}: the bias of {row['bias']:+.4g} is more than chance. nir transfer can correct it.")
        usual, trained_on = target.validation.get("sep"), target.validation.get("samples", 0)
        if usual and row["sep"] > usual * np.sqrt(fdtri(count - 1, trained_on - 1, 0.95)):
            said.append(f"{name}: SEP is {row['sep']:.4g}, significantly above the {usual:.4g} found in training.")
    if suspect_names:
        said.append(f"{name}: check the references of {listed(suspect_names)}. They are in the figures.")
    return [Caution(text) for text in said]
