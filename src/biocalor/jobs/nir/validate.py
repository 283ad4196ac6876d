"""``nir validate``: a model scored on new samples with reference values."""

from collections.abc import Mapping
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.jobs.definition import job
from biocalor.jobs.nir._answers import predict_spectra
from biocalor.jobs.nir._options import ReferenceTable
from biocalor.jobs.result import Result
from biocalor.learning.metrics import coverage
from biocalor.messages import Caution, Finding
from biocalor.nir.calibration.iso_12099 import chance_limits
from biocalor.nir.calibration.model import CalibrationSource, load_calibration
from biocalor.nir.calibration.statistics import calibration_scores, suspects
from biocalor.nir.calibration.target import Target
from biocalor.nir.reading.labelled import Labelled
from biocalor.nir.reading.references import References
from biocalor.nir.reading.sources import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.spectra import fingerprints, listed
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
    """Score a model on new samples that have reference values, and test bias, SEP and slope as in ISO 12099.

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
    labelled = References(
        read, references, sample=reading.get("sample"), encoding=reading.get("encoding"), wanted=wanted
    )
    labelled.report_unusable()
    answers, said = predict_spectra(calibration, read, refusing=False), labelled.messages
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
        reference = reference[known]
        samples = Labelled(read.wavelengths, read.values[known], reference, names, names).samples(target.name, said)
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
        pl.DataFrame(rows, infer_schema_length=None),
        [*read.messages, *said],
        calibration.file.provenance,
        shown=["target", "samples", "rmsep", "bias", "sep", "slope", "r2", "coverage", "passed"],
        tables={"predictions": pl.concat(compared), **labelled.tables},
    )


def _scores(target: Target, reference: Array, predicted: Array, samples: Indices) -> dict[str, Any]:
    figures, count, usual = calibration_scores(reference, predicted), int(samples.max() + 1), target.validation
    limits = chance_limits(reference, predicted, count, usual.get("sep"), usual.get("samples", 0))
    row: dict[str, Any] = {
        "target": target.name,
        "spectra": len(reference),
        "samples": count,
        "rmsep": figures.pop("rmse"),
        **figures,
    }
    row |= {f"{name}_limit": limit for name, limit in vars(limits).items()}
    return row | {"passed": None if limits.bias is None else not _failed(row)}


def _failed(row: dict[str, Any]) -> list[str]:
    ideals = {"bias": 0, "sep": 0, "slope": 1}
    tested = [name for name in ideals if row[f"{name}_limit"] is not None]
    return [name for name in tested if abs(row[name] - ideals[name]) > row[f"{name}_limit"] + 1e-12]


def _findings(target: Target, row: dict[str, Any], suspect_names: list[str]) -> list[str]:
    name, cautions = target.name, []
    wording = {
        "bias": "the bias of {bias:+.4g} is more than chance (±{bias_limit:.3g}), which nir transfer can correct",
        "sep": "SEP is {sep:.4g}, over the {sep_limit:.4g} that the training allows, so add these samples to the model",
        "slope": "the slope of {slope:.3f} is further from 1 than chance (±{slope_limit:.3f})",
    }
    verdict = "; ".join(wording[test].format(**row) for test in _failed(row))
    if row["passed"] is not None:
        verdict = verdict or "bias, SEP and slope are all within chance"
    if row["samples"] < ENOUGH_SAMPLES:
        cautions.append(f"the tests need {ENOUGH_SAMPLES} samples or more, and there are {row['samples']}.")
    if suspect_names:
        cautions.append(f"check the references of {listed(suspect_names)}. They are in the figures.")
    said: list[str] = [Finding(f"{name}: {verdict}.")] if verdict else []
    return said + [Caution(f"{name}: {text}") for text in cautions]
