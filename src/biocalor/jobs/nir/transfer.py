"""``nir transfer``: a model for a second instrument, or corrected by new references, with intervals of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.jobs.definition import training
from biocalor.jobs.nir._options import Excluded, ReferenceTable
from biocalor.jobs.result import Result
from biocalor.learning.metrics import rmse
from biocalor.messages import Caution
from biocalor.nir.calibration.model import Calibration, CalibrationSource, load_calibration
from biocalor.nir.calibration.statistics import suspects
from biocalor.nir.calibration.target import Prediction, Target
from biocalor.nir.pretreatment.grids import Regridding, covered, span
from biocalor.nir.pretreatment.steps import Step, apply_steps
from biocalor.nir.reading.references import References, as_names
from biocalor.nir.reading.replicates import physical_samples
from biocalor.nir.reading.sources import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.scales import SCALES, Intake
from biocalor.nir.spectra import Spectra, fingerprints, group_means, listed, name_codes
from biocalor.nir.standardisation.fitting import held_out_standardisation, standardised
from biocalor.nir.standardisation.pds import best_window
from biocalor.nir.standardisation.revalidation import after_correction, after_standardisation, widening
from biocalor.nir.standardisation.slope_bias import held_out_correction
from biocalor.options import Hint, option, setting

Method = Literal["filtered-pds", "pds", "slope-bias", "bias"]
MIN_PAIRS, MIN_REFERENCES, ENOUGH_SAMPLES = 5, 3, 10
MAX_SCANS = 2000
_LEAST_COVERAGE = 0.9


@dataclass(frozen=True)
class Moved:
    """A target of the new model. Arrays have a value per scan; ``after`` is from fits that left its sample out."""

    target: Target
    names: pl.Series
    samples: Indices
    wanted: Array
    """The reference values, or the predictions on the first instrument."""
    before: Array
    after: Array
    widening: Array

    @property
    def figures(self) -> dict[str, object]:
        return {
            "target": self.target.name,
            "samples": int(self.samples.max() + 1),
            "error_before": rmse(self.before - self.wanted),
            "error_after": rmse(self.after - self.wanted),
            "slope": self.target.slope,
            "bias": self.target.bias,
            "expected_rmsep": self.target.validation["rmsecv"],
            "interval_half_width": float((self.target.margins(self.after) * self.widening).mean()),
        }

    @property
    def findings(self) -> list[str]:
        name, said = self.target.name, []
        if (
            odd := self.names.filter(suspects(self.wanted, self.after, self.samples))
            .unique(maintain_order=True)
            .to_list()
        ):
            said.append(
                f"{name}: check that {listed(odd)} is named and scanned rightly, or add it to {option('exclude')}."
            )
        if (share := np.ptp(self.wanted) / max(np.ptp(self.target.reference_range), 1e-300)) < 0.5:
            said.append(
                f"{name}: the samples span only {share:.0%} of the calibrated range, so the interval may not hold "
                "beyond them. nir explore picks varied ones."
            )
        if not self.target.has_skill:
            said.append(f"{name}: the new model has no skill, being little better than the mean. Do not use it.")
        return [Caution(text) for text in said]

    def frame(self) -> pl.DataFrame:
        values = {"wanted": self.wanted, "before": self.before, "after": self.after}
        return pl.DataFrame({"target": self.target.name, "sample": self.names, **values})


@dataclass(frozen=True)
class Move:
    """``differences`` are second less first, before and after, where both exist."""

    calibration: Calibration
    moved: list[Moved]
    wavelengths: Array
    differences: tuple[Array, Array] | None


@dataclass(eq=False, repr=False, kw_only=True)
class Transferred(Result):
    move: Move


@training
def transfer(
    model: CalibrationSource,
    spectra: SpectraSource,
    *,
    first: Annotated[SpectraSource, Hint(label="The same samples on the first instrument")] = None,
    first_where: Annotated[Mapping[str, str] | None, Hint(label="On the first instrument, only rows where")] = None,
    references: ReferenceTable = None,
    method: Method | None = None,
    exclude: Excluded = (),
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Move a model to a second instrument, or correct its slope and bias from new references.

    The table has each target's error before and after, the latter on samples left out of the fit.

    Parameters
    ----------
    spectra
        About 15 samples, scanned on the instrument that the new model is for.
    first
        The same samples, by name, scanned on the model's own instrument. Then no references are needed.
    first_where
        COLUMN=VALUE uses only those rows of the first instrument's spectra.
    references
        A table of reference values, if they are not beside the spectra.
    method
        By default filtered-pds with the first instrument's spectra, and otherwise slope-bias.
    """
    method = method or ("slope-bias" if first is None else "filtered-pds")
    if method.endswith("pds") == (first is None) or (first is not None and references is not None):
        raise InputError(
            f"Give either {option('first')}, for filtered-pds or pds, or reference values, for slope-bias or bias."
        )
    calibration = load_calibration(model)
    read = read_spectra(spectra, skip=references, **reading)
    labelled = References(read, references, sample=reading.get("sample"), encoding=reading.get("encoding"))
    labelled.report_unusable()
    labelled.exclude(as_names(exclude))
    regridded = _on_new_grid(calibration, read, labelled.messages)
    if first is None:
        move = _corrected(regridded, labelled, with_slope=method == "slope-bias")
    else:
        sample, replicates = reading.get("sample"), reading.get("replicates")
        known = read_spectra(first, like=calibration.intake, where=first_where, sample=sample, replicates=replicates)
        move = _standardised(calibration, regridded, labelled, known, filtered=method == "filtered-pds")

    history = [*calibration.provenance.get("transfers", []), f"{method}, from model {calibration.file.checksum[:12]}"]
    new = replace(move.calibration, provenance={**calibration.provenance, "transfers": history})
    frame = pl.DataFrame([one.figures for one in move.moved])
    messages = [*read.messages, *labelled.messages, *(finding for one in move.moved for finding in one.findings)]
    if (fewest := min(one.samples.max() + 1 for one in move.moved)) < ENOUGH_SAMPLES:
        messages.append(Caution(f"With {fewest} samples the intervals are themselves uncertain; 15 or more are usual."))
    return Transferred(
        frame if first is None else frame.drop("slope", "bias"),
        messages,
        {**calibration.file.provenance, "new model checksum": new.file.checksum},
        tables={"held-out predictions": pl.concat(one.frame() for one in move.moved), **labelled.tables},
        fitted=new.file,
        move=replace(move, calibration=new),
    )


@dataclass(frozen=True)
class _Regridded:
    """The model with an intake for the new instrument's grid, and that instrument's spectra on both grids."""

    calibration: Calibration
    steps: tuple[Step, ...]
    stored: Array
    resampled: Array


def _on_new_grid(calibration: Calibration, read: Spectra, messages: list[str]) -> _Regridded:
    old = calibration.intake
    if len(read) > MAX_SCANS:
        raise InputError(f"There are {len(read):,} spectra, and a transfer takes at most {MAX_SCANS:,}.")
    if (reached := covered(read.wavelengths, old.wavelengths).mean()) < _LEAST_COVERAGE:
        raise InputError(
            f"The spectra run from {span(read.wavelengths)}, too little of the model's {span(old.wavelengths)}. "
            "Train the model again, cropped to the range that both instruments have."
        )
    if reached < 1:
        messages.append(
            Caution(f"The spectra lack {1 - reached:.1%} of the model's wavelengths; the nearest ones stand in.")
        )
    way = Regridding.between(read.wavelengths, old.wavelengths)
    steps = () if way.interpolation is None else (way.interpolation,)
    stored = read.values[:, way.used]
    resampled = apply_steps(steps, stored)
    usable = ~read.notes.failed
    if np.corrcoef(mean := resampled[usable].mean(axis=0), old.mean)[0, 1] < 0:
        raise InputError(f"Read as {SCALES[read.scale]}, the spectra dip where the model's rise: {setting(scale=...)}.")
    # A few samples do not show the range of levels that is usual, so the training set's range moves with them.
    own = Intake.of(read.wavelengths[way.used], stored[usable], read.scale)
    shift, gain = float((mean - old.mean).mean()), float(np.linalg.norm(mean) / np.linalg.norm(old.mean))
    intake = replace(
        own,
        least_correlation=min(own.least_correlation, old.least_correlation),
        levels=(min(own.levels[0], old.levels[0] + shift), max(own.levels[1], old.levels[1] + shift)),
        sizes=(min(own.sizes[0], old.sizes[0] * gain), max(own.sizes[1], old.sizes[1] * gain)),
    )
    same_grid = np.array_equal(intake.wavelengths, old.wavelengths)
    return _Regridded(
        replace(
            calibration,
            training=calibration.training if same_grid else None,
            intake=intake,
            transfer=(*steps, *calibration.transfer),
        ),
        steps,
        stored,
        resampled,
    )


def _corrected(regridded: _Regridded, labelled: References, *, with_slope: bool) -> Move:
    calibration, moved, targets = regridded.calibration, [], []
    predictions = calibration.predict(regridded.stored)
    for target in calibration.targets:
        header = next(filter(labelled.lookup, (target.header, target.name)), None)
        reference = np.full(len(regridded.stored), np.nan) if header is None else labelled.numbers(header)
        rows = labelled.usable & np.isfinite(reference)
        names = labelled.spectra.names.filter(rows)
        samples = physical_samples(names, regridded.stored[rows], reference[rows]) if rows.any() else np.empty(0, int)
        if (count := int(samples.max(initial=-1)) + 1) < MIN_REFERENCES:
            labelled.messages.append(
                Caution(f"{target.name} has {count} reference values, too few, and is left as it was.")
            )
            targets.append(target)
            continue
        found, reference = predictions[target.name].take(rows), reference[rows]
        line, after = held_out_correction(found.value, reference, samples, with_slope=with_slope)
        if not 0.2 < line[0] < 5:
            raise InputError(
                f"The references of {target.name} need a slope of {line[0]:.3g}, far from the 1 that is usual. "
                f"Check their names, and that they are in the unit of the model's {target.header}."
            )
        if seen := int(np.isin(fingerprints(regridded.stored[rows]), calibration.seen).sum()):
            labelled.messages.append(Caution(f"{target.name}: {seen:,} of these are training spectra; use new ones."))
        targets.append(after_correction(target, line, found, after - reference, count))
        moved.append(Moved(targets[-1], names, samples, reference, found.value, after, widening(target, found)))
    if not moved:
        raise InputError(
            f"Correcting slope and bias needs {MIN_REFERENCES} or more samples with values of "
            f"{listed([target.name for target in targets])}, beside the spectra or in {option('references')}. To "
            f"standardise instead, give the same samples from the model's own instrument as {option('first')}."
        )
    return Move(replace(calibration, targets=tuple(targets)), moved, calibration.intake.wavelengths, None)


def _paired(labelled: References, known: Spectra) -> tuple[Indices, Indices, list[list[int]]]:
    """The new instrument's rows that have a partner, their samples, and each sample's rows among ``known``."""
    partners: dict[str, list[int]] = {}
    for row, name in enumerate(known.names.str.to_lowercase()):
        if name and not known.notes.failed[row]:
            partners.setdefault(name, []).append(row)
    names = labelled.spectra.names
    keys = names.str.to_lowercase()
    matched = keys.is_in(list(partners)).to_numpy()
    rows = np.flatnonzero(labelled.usable & matched)
    if (count := keys.gather(rows).n_unique()) < MIN_PAIRS:
        raise InputError(
            f"{count} samples have a usable spectrum of the same name from both instruments, and a transfer needs "
            f"{MIN_PAIRS}. The new instrument's are named like {listed(names.to_list(), 3)}, and the first's like "
            f"{listed(known.names.to_list(), 3)}. {option('sample')} picks the column of names, and "
            f"{option('replicates')} trims them."
        )
    if alone := names.filter(labelled.usable & ~matched).unique(maintain_order=True).to_list():
        labelled.messages.append(
            Caution(f"Left out, having no usable spectrum from the first instrument: {listed(alone, 40)}.")
        )
    rows = rows[keys.gather(rows).arg_sort().to_numpy()]
    return rows, name_codes(keys.gather(rows)), [partners[key] for key in keys.gather(rows).unique(maintain_order=True)]


def _standardised(
    old: Calibration, regridded: _Regridded, labelled: References, known: Spectra, *, filtered: bool
) -> Move:
    rows, samples, partners = _paired(labelled, known)
    first, second = np.array([known.values[own].mean(axis=0) for own in partners]), regridded.resampled[rows]
    if np.isin(fingerprints(second), fingerprints(known.values[np.concatenate(partners)])).any():
        raise InputError(
            "The same spectra are given for both instruments. If one table holds both, pick their rows with "
            f"{option('where')} and {option('first_where')}."
        )
    trained_on = np.array([np.isin(fingerprints(known.values[own]), old.seen).any() for own in partners])
    wavelengths, count = old.intake.wavelengths, len(first)
    window = best_window(wavelengths, first, group_means(second, samples))
    spread = old.spread.astype(float) if filtered and len(old.spread) > 1 else None

    held_out, rebuilt = held_out_standardisation(old, first, second, samples, window, spread, trained_on)

    new, names = standardised(old, first, second, samples, window, spread), labelled.spectra.names.gather(rows)
    wanted, before, moved = old.predict(first), old.predict(second), []
    for target, figures in zip(new.targets, held_out, strict=True):
        on_first, after = wanted[target.name].take(samples), Prediction(*figures)
        validated = after_standardisation(target, on_first, after, count)
        moved.append(
            Moved(
                validated,
                names,
                samples,
                on_first.value,
                before[target.name].value,
                after.value,
                widening(target, after),
            )
        )
    labelled.messages.append(
        f"{count:,} samples were scanned on both instruments. The standardisation that rebuilt them best is {window}. "
        "Errors are differences from the first instrument's predictions."
    )
    steps, targets = (*regridded.steps, *new.transfer), tuple(one.target for one in moved)
    calibration = replace(new, intake=regridded.calibration.intake, transfer=steps, targets=targets)
    return Move(calibration, moved, wavelengths, (second - first[samples], rebuilt - first[samples]))
