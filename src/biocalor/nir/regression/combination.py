"""The search that ``nir train`` runs: many recipes, weighted by how well each predicts samples left out of its fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from biocalor.learning.metrics import rmse
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import Step, apply_steps
from biocalor.nir.regression.gaussian_process import feature_sets, fit_process
from biocalor.nir.regression.predictor import Predictor
from biocalor.nir.regression.tuning import CalibrationSet, Tuned, after_steps, grid_for, tune

COMBINATION = "combination"
# Chosen by cross-validation on the public sets.
_SHARPNESS = 4
"""A member's weight goes with its error to the power of minus this: clear winners lead, near ties are averaged."""
_OPTIMISM = 10
"""A process tunes its weights on the rows that score it, so its error is raised by exp(this / samples)."""
_SMALLEST_SHARE = 0.1
"""Members with less than this share of the leader's weight are left out."""


@dataclass(frozen=True)
class Found:
    """The members of a calibration, and the best plain PLS of the same search."""

    members: tuple[Predictor, ...]
    plain: Tuned


def search(
    data: CalibrationSet, recipes: Sequence[Recipe], method: str = COMBINATION, components: int | None = None
) -> Found:
    """Combine PLS and Gaussian processes over ``recipes``, or choose the best recipe for one ``method``."""
    grids = {"pls": grid_for("pls", data)}
    if method != COMBINATION:
        grids[method] = grid_for(method, data, {"components": components})
    candidates: list[tuple[float, Predictor]] = []
    plain = []
    for seed, recipe in enumerate(recipes):
        tuned = tune(data, recipe, grids)
        plain.append(tuned["pls"])
        chosen = tuned["pls" if method == COMBINATION else method]
        candidates.append((chosen.error, chosen.predictor))
        if method == COMBINATION:
            candidates += _processes(data, chosen.predictor.steps, seed)
    candidates.sort(key=lambda candidate: candidate[0])
    members = _weighted(candidates if method == COMBINATION else candidates[:1])
    return Found(members, min(plain, key=lambda one: one.error))


def _processes(data: CalibrationSet, steps: tuple[Step, ...], seed: int) -> Iterator[tuple[float, Predictor]]:
    optimism = np.exp(_OPTIMISM / len(np.unique(data.samples)))
    wavelengths = steps[-1].wavelengths if steps else data.wavelengths
    for features in feature_sets(wavelengths, apply_steps(steps, data.values)):
        if fit := fit_process(features, data.target, data.samples, data.tuning_groups, seed):
            yield optimism * rmse(fit[1]), after_steps(steps, fit[0])


def _weighted(ranked: list[tuple[float, Predictor]]) -> tuple[Predictor, ...]:
    errors = np.maximum([error for error, _ in ranked], 1e-30)
    shares = (errors / errors[0]) ** -_SHARPNESS
    shares = shares[shares >= _SMALLEST_SHARE]
    return tuple(replace(ranked[rank][1], weight=float(share / shares.sum())) for rank, share in enumerate(shares))
