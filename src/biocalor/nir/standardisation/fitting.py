"""A calibration for a second instrument, from samples scanned on both."""

from dataclasses import replace

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.folds import group_folds, splits
from biocalor.nir.calibration.model import Calibration
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.spectra import group_means
from biocalor.nir.standardisation.pds import Window, standardisation, wiener_filter, without
from biocalor.progress import track

_FOLDS = 20


def standardised(
    old: Calibration, first: Array, second: Array, samples: Indices, window: Window, spread: Array | None
) -> Calibration:
    """The model for the second instrument's spectra on the first's grid.

    The filter makes any spectrum look like a training one, so only the regressions get it: T² and Q see through.
    """
    means = group_means(second, samples)
    step, errors = standardisation(old.intake.wavelengths, first, means, window)
    new = replace(old, transfer=(step, *old.transfer), training=None)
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


def held_out_standardisation(
    old: Calibration,
    first: Array,
    second: Array,
    samples: Indices,
    window: Window,
    spread: Array | None,
    trained_on: Mask,
) -> tuple[Array, Array]:
    """Each scan's predictions (target, figure, scan) and rebuilt spectrum, from a transfer without its sample."""
    held_out, rebuilt = np.empty((len(old.targets), 4, len(second))), np.empty_like(second)
    folds = splits(group_folds(np.arange(len(first)), _FOLDS))
    for kept, left in track(folds, "Validating the transfer", len(folds)):
        scans, unseen = np.isin(samples, kept), spread
        if spread is not None and trained_on[left].any():
            own = apply_steps(old.transfer, first[left[trained_on[left]]])
            unseen = without(spread, own, max(target.validation["samples"] for target in old.targets))
        trial = standardised(old, first[kept], second[scans], np.searchsorted(kept, samples[scans]), window, unseen)
        held_out[:, :, ~scans] = [list(vars(one).values()) for one in trial.predict(second[~scans]).values()]
        rebuilt[~scans] = trial.transfer[0](second[~scans])
    return held_out, rebuilt
