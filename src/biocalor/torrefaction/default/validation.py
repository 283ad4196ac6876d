"""The default model's predictions of runs that it did not see."""

from functools import partial

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import count, take
from biocalor.learning.parallel import parallel_map
from biocalor.torrefaction.default.fitting import fit_uncalibrated
from biocalor.torrefaction.mixed_model import SeverityModel
from biocalor.torrefaction.quantities import OUTPUTS, Runs, unmeasured

FOLDS = 10
LEAST_GROUPS = 8
"""A model fitted afresh learns the scatter between reactors from its groups."""


def severity_on_unseen_groups(runs: Runs, groups: Indices) -> dict[str, Array]:
    """Each output of the severity model, fitted afresh without the run's group."""
    parts = splits(group_folds(groups, FOLDS))
    return _pooled(parts, parallel_map(partial(_afresh, runs, groups), parts, "Checking the severity model"))


def corrected_by_other_runs(model: SeverityModel, runs: Runs) -> dict[str, Array]:
    """Each output of ``model``, corrected with own runs other than the one predicted. It takes two runs or more."""
    parts = splits(group_folds(np.arange(count(runs)), FOLDS))
    return _pooled(parts, [_values(model.with_runs(take(runs, shown)), take(runs, held)) for shown, held in parts])


def _afresh(runs: Runs, groups: Indices, part: tuple[Indices, Indices]) -> Array:
    training, held = part
    return _values(fit_uncalibrated(take(runs, training), groups[training]), take(runs, held))


def _values(model: SeverityModel, runs: Runs) -> Array:
    return np.stack([estimate.value for estimate in model.predict(unmeasured(runs)).values()])


def _pooled(parts: list[tuple[Indices, Indices]], values: list[Array]) -> dict[str, Array]:
    order = np.concatenate([held for _, held in parts]).argsort()
    return dict(zip(OUTPUTS, np.hstack(values)[:, order], strict=True))
