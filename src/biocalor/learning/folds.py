"""Splits that keep groups (labs, studies, physical samples) whole."""

import numpy as np
from numpy.typing import ArrayLike

from biocalor.arrays import Indices


def group_folds(groups: ArrayLike, count: int, *, seed: int = 0) -> Indices:
    """Each row's fold, from 0. Folds are of near equal size; there are fewer than ``count`` if groups are fewer."""
    _, codes, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    load = np.zeros(min(count, len(sizes)), dtype=np.intp)
    fold_of_group = np.empty(len(sizes), dtype=np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of_group[group] = lightest = load.argmin()
        load[lightest] += sizes[group]
    return fold_of_group[codes]


def splits(folds: Indices) -> list[tuple[Indices, Indices]]:
    """The training and held-out rows of each fold; usable as scikit-learn's ``cv``."""
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def random_split(rows: int, training_rows: int, *, seed: int) -> tuple[Indices, Indices]:
    """A split that ignores groups, as the papers use."""
    order = np.random.default_rng(seed).permutation(rows)
    return order[:training_rows], order[training_rows:]
