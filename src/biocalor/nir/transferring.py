"""``nir transfer``: a model for a second instrument, or corrected by new references, with intervals of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Unpack, get_args

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.learning.folds import group_folds, splits
from biocalor.nir.calibration import Calibration, CalibrationSource, Prediction, load_calibration
from biocalor.nir.grids import Regridding, covered, span
from biocalor.nir.reading import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.references import References, as_names
from biocalor.nir.scales import SCALES, Intake
from biocalor.nir.spectra import Spectra, fingerprints, group_means, listed, name_codes
from biocalor.nir.steps import Step, apply_steps
from biocalor.nir.transfer_maps import Window, best_window, slope_and_bias, standardisation, wiener_filter, without
from biocalor.nir.transfer_targets import Moved, after_correction, after_standardisation
from biocalor.progress import track
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow

Method = Literal["filtered-pds", "pds", "slope-bias", "bias"]
MIN_PAIRS, MIN_REFERENCES, ENOUGH_SAMPLES = 5, 3, 10
MAX_SCANS = 2000
_FOLDS = 20
_LEAST_COVERAGE = 0.9


@dataclass(frozen=True)
class Transferred:
    """The details of a transfer's Result. ``differences`` are second less first, before and after, where both exist."""

    calibration: Calibration
    moved: list[Moved]
    wavelengths: Array
    differences: tuple[Array, Array] | None


@Workflow
def transfer(
    model: CalibrationSource,
    spectra: SpectraSource,
    *,
    first: SpectraSource = None,
    references: TableSource = None,
    method: Method | None = None,
    exclude: str | Sequence[str] = (),
    first_where: Mapping[str, str] | None = None,
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Fit a model to the instrument that took ``spectra``. ``transfer.run(...).model`` is the new model.

    With ``first``, the same samples as scanned on the model's own instrument, the spectra are standardised and no
    laboratory values are needed. Otherwise slope and bias are corrected from ``references``, or from the spectra's
    own columns. The table has each target's error before and after, the latter on samples left out of the fit.
    """
    method = method or ("slope-bias" if first is None else "filtered-pds")
    if method not in get_args(Method):
        raise InputError(f'There is no method "{method}". Choose one of {", ".join(get_args(Method))}.')
    if method.endswith("pds") == (first is None) or (first is not None and references is not None):
        raise InputError("Give either --first, for filtered-pds or pds, or reference values, for slope-bias or bias.")
    calibration = load_calibration(model)
    read = read_spectra(spectra, skip=references, **reading)
    labelled = References(read, references, sample=reading.get("sample"))
    labelled.report_unusable()
    labelled.exclude(as_names(exclude))
    regridded = _on_new_grid(calibration, read, labelled.messages)
    if first is None:
        details = _corrected(regridded, labelled, with_slope=method == "slope-bias")
    else:
        sample, replicates = reading.get("sample"), reading.get("replicates")
        known = read_spectra(first, like=calibration.intake, where=first_where, sample=sample, replicates=replicates)
        details = _standardised(calibration, regridded, labelled, known, filtered=method == "filtered-pds")

    history = [*calibration.provenance.get("transfers", []), f"{method}, from model {calibration.file.checksum[:12]}"]
    new = replace(details.calibration, provenance={**calibration.provenance, "transfers": history})
    frame = pl.DataFrame([one.figures for one in details.moved])
    messages = [*read.messages, *labelled.messages, *(finding for one in details.moved for finding in one.findings)]
    if (fewest := min(one.samples.max() + 1 for one in details.moved)) < ENOUGH_SAMPLES:
        messages.append(f"With {fewest} samples the intervals are themselves uncertain; 15 or more are usual.")
    return Result(
        "nir transfer",
        frame if first is None else frame.drop("slope", "bias"),
        messages,
        {**calibration.file.provenance, "new model checksum": new.file.checksum},
        {"held-out predictions": pl.concat(one.frame() for one in details.moved)},
        model=new.file,
        details=replace(details, calibration=new),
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
            "Train the model again with --crop set to the range that both instruments have."
        )
    if reached < 1:
        messages.append(f"The spectra lack {1 - reached:.1%} of the model's wavelengths; the nearest ones stand in.")
    way = Regridding.between(read.wavelengths, old.wavelengths)
    steps = () if way.interpolation is None else (way.interpolation,)
    stored = read.values[:, way.used]
    resampled = apply_steps(steps, stored)
    usable = ~read.notes.failed
    if np.corrcoef(mean := resampled[usable].mean(axis=0), old.mean)[0, 1] < 0:
        raise InputError(
            f"Read as {SCALES[read.scale]}, the spectra dip where the model's rise. Say what they are with --scale."
        )
    # A few samples do not show the range of levels that is usual, so the training set's range moves with them.
    own = Intake.of(read.wavelengths[way.used], stored[usable], read.scale)
    shift, gain = float((mean - old.mean).mean()), float(np.linalg.norm(mean) / np.linalg.norm(old.mean))
    intake = replace(
        own,
        least_correlation=min(own.least_correlation, old.least_correlation),
        levels=(min(own.levels[0], old.levels[0] + shift), max(own.levels[1], old.levels[1] + shift)),
        sizes=(min(own.sizes[0], old.sizes[0] * gain), max(own.sizes[1], old.sizes[1] * gain)),
    )
    return _Regridded(
        replace(calibration, intake=intake, transfer=(*steps, *calibration.transfer)), steps, stored, resampled
    )


def _corrected(regridded: _Regridded, labelled: References, *, with_slope: bool) -> Transferred:
    calibration, moved, targets = regridded.calibration, [], []
    predictions = calibration.predict(regridded.stored)
    for target in calibration.targets:
        header = next(filter(labelled.lookup, (target.header, target.name)), None)
        reference = np.full(len(regridded.stored), np.nan) if header is None else labelled.numbers(header)
        rows = labelled.usable & np.isfinite(reference)
        samples = name_codes(names := labelled.spectra.names.filter(rows))
        if (count := int(samples.max(initial=-1)) + 1) < MIN_REFERENCES:
            labelled.messages.append(f"{target.name} has {count} reference values, too few, and is left as it was.")
            targets.append(target)
            continue
        found, reference = _rows(predictions[target.name], rows), reference[rows]
        means, after = group_means(np.column_stack([found.value, reference]), samples), np.empty(len(samples))
        for sample in range(count):
            slope, bias = slope_and_bias(*np.delete(means, sample, axis=0).T, with_slope=with_slope)
            after[samples == sample] = bias + slope * found.value[samples == sample]
        line = slope_and_bias(*means.T, with_slope=with_slope)
        if not 0.2 < line[0] < 5:
            raise InputError(
                f"The references of {target.name} need a slope of {line[0]:.3g}, far from the 1 that is usual. "
                f"Check their names, and that they are in the unit of the model's {target.header}."
            )
        if seen := int(np.isin(fingerprints(regridded.stored[rows]), calibration.seen).sum()):
            labelled.messages.append(f"{target.name}: {seen:,} of these are training spectra; use new ones.")
        targets.append(after_correction(target, line, found, after - reference, count))
        moved.append(Moved(targets[-1], names, samples, reference, found.value, after))
    if not moved:
        raise InputError(
            f"Correcting slope and bias needs {MIN_REFERENCES} or more samples with values of "
            f"{listed([target.name for target in targets])}, beside the spectra or in --references. To standardise "
            "spectra instead, give the same samples from the model's own instrument with --first."
        )
    return Transferred(replace(calibration, targets=tuple(targets)), moved, calibration.intake.wavelengths, None)


def _rows(prediction: Prediction, rows: np.ndarray) -> Prediction:
    return Prediction(*(values[rows] for values in vars(prediction).values()))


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
            f"{listed(known.names.to_list(), 3)}. --sample picks the column of names, and --replicates trims them."
        )
    if alone := names.filter(labelled.usable & ~matched).unique(maintain_order=True).to_list():
        labelled.messages.append(f"Left out, having no usable spectrum from the first instrument: {listed(alone, 40)}.")
    return rows, name_codes(keys.gather(rows)), [partners[key] for key in keys.gather(rows).unique(maintain_order=True)]


def _standardised(
    old: Calibration, regridded: _Regridded, labelled: References, known: Spectra, *, filtered: bool
) -> Transferred:
    rows, samples, partners = _paired(labelled, known)
    first, second = np.array([known.values[own].mean(axis=0) for own in partners]), regridded.resampled[rows]
    if np.isin(fingerprints(second), fingerprints(known.values[np.concatenate(partners)])).any():
        raise InputError(
            "The same spectra are given for both instruments. If one table holds both, pick their rows with --where "
            "and --first-where."
        )
    trained_on = np.array([np.isin(fingerprints(known.values[own]), old.seen).any() for own in partners])
    wavelengths, count = old.intake.wavelengths, len(first)
    window = best_window(wavelengths, first, group_means(second, samples))
    spread = old.spread.astype(float) if filtered and len(old.spread) > 1 else None

    held_out, rebuilt = np.empty((len(old.targets), 4, len(rows))), np.empty_like(second)
    folds = splits(group_folds(np.arange(count), _FOLDS))
    for kept, left in track(folds, "Validating the transfer", len(folds)):
        scans, unseen = np.isin(samples, kept), spread
        if spread is not None and trained_on[left].any():
            own = apply_steps(old.transfer, first[left[trained_on[left]]])
            unseen = without(spread, own, max(target.validation["samples"] for target in old.targets))
        trial = _fitted(old, first[kept], second[scans], np.searchsorted(kept, samples[scans]), window, unseen)
        held_out[:, :, ~scans] = [list(vars(one).values()) for one in trial.predict(second[~scans]).values()]
        rebuilt[~scans] = trial.transfer[0](second[~scans])

    new, names = _fitted(old, first, second, samples, window, spread), labelled.spectra.names.gather(rows)
    wanted, before, moved = old.predict(first), old.predict(second), []
    for target, figures in zip(new.targets, held_out, strict=True):
        on_first, after = _rows(wanted[target.name], samples), Prediction(*figures)
        validated = after_standardisation(target, on_first, after, count)
        moved.append(Moved(validated, names, samples, on_first.value, before[target.name].value, after.value))
    labelled.messages.append(
        f"{count:,} samples were scanned on both instruments. The standardisation that rebuilt them best is {window}. "
        "Errors are differences from the first instrument's predictions."
    )
    steps, targets = (*regridded.steps, *new.transfer), tuple(one.target for one in moved)
    calibration = replace(new, intake=regridded.calibration.intake, transfer=steps, targets=targets)
    return Transferred(calibration, moved, wavelengths, (second - first[samples], rebuilt - first[samples]))


def _fitted(
    old: Calibration, first: Array, second: Array, samples: Indices, window: Window, spread: Array | None
) -> Calibration:
    """The model for the second instrument's spectra on the first's grid.

    The filter makes any spectrum look like a training one, so only the regressions get it: T² and Q see through.
    """
    means = group_means(second, samples)
    step, errors = standardisation(old.intake.wavelengths, first, means, window)
    new = replace(old, transfer=(step, *old.transfer))
    if spread is None:
        return new
    rebuilt = (first + errors)[samples] + step(second) - step(means)[samples]  # with each scan's own noise
    errors = apply_steps(old.transfer, rebuilt) - apply_steps(old.transfer, first)[samples]
    steps = wiener_filter(new.transfer[-1].wavelengths, spread, errors)
    targets = [
        replace(target, members=tuple(replace(member, steps=(*steps, *member.steps)) for member in target.members))
        for target in old.targets
    ]
    return replace(new, targets=tuple(targets))
