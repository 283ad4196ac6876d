"""The search that ``nir train`` runs: by default an average of Gaussian processes and PLS over many pretreatments."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit

from biocalor.errors import InputError
from biocalor.learning.metrics import rmse
from biocalor.nir.pretreatment.recipes import LEAST_POINTS_TO_DERIVE, Recipe, usual_recipes, window_for
from biocalor.nir.pretreatment.steps import Step
from biocalor.nir.regression.gaussian_process import Process, fit_process
from biocalor.nir.regression.methods import METHODS
from biocalor.nir.regression.predictor import Predictor
from biocalor.nir.regression.robust import tempered
from biocalor.nir.regression.tuning import CalibrationSet, Tuned, after_steps, grid_for, tune

COMBINATION = "combination"

# All of these were chosen by cross-validation within the training parts of the public sets.
_PROCESSES = {
    "snv,d1:{wide}": False,
    "d2:{middle}": True,
    "d1:{middle},snv": False,
    "d1:{narrow}": True,
    "d2:{narrow},snv": False,
    "snv,d1:{narrow}": True,
    "snv,d2:{wide}": False,
    "d1:{wide}": False,
    "none": False,
}
"""Each process's pretreatment, and whether it models the square root, which suits contents that bunch near zero."""
_PILOTS = ("snv,d1:{middle}", "d2:{middle}")
_WINDOWS = {"narrow": 7, "middle": 13, "wide": 23}
_TOLERANCE = 0.3
"""Weights fall as a bell of this width in the logarithm of the error: near ties are averaged, clear losers dropped."""
_PLS_WEIGHT = 0.15
_MOST_SHRINKAGE, _CLEAR_LEAD, _PLS_TOLERANCE = 0.3, 0.1, 0.08
"""Unless the processes lead clearly, up to this share goes to the best PLS. It costs a little, and cuts the losses."""
_OPTIMISM = 10
"""A process tunes its weights on the rows that score it, so its error is raised by exp(this / samples)."""
_SMALLEST_SHARE = 0.05
"""Members with less than this share of the leader's weight are left out."""


@dataclass(frozen=True)
class Plan:
    """What the user fixed. Everything else is searched."""

    method: str = COMBINATION
    before: Recipe = field(default_factory=Recipe)
    pretreatment: Recipe | None = None
    settings: Mapping[str, float | None] = field(default_factory=dict)

    @classmethod
    def from_record(cls, provenance: Mapping[str, Any]) -> "Plan":
        """The plan of a saved model. Version 0.1 recorded only the recipes, which show the rest."""
        try:
            recipes = [Recipe.parse(text) for text in provenance["pretreatments"]]
            before = (
                Recipe.parse(provenance["before"])
                if "before" in provenance
                else recipes[0]
                if recipes[1:]
                else Recipe()
            )
            fixed = None if recipes[1:] else Recipe(recipes[0].steps[len(before.steps) :])
            grid = {} if provenance["method"] == COMBINATION else METHODS[provenance["method"]].grid
            settings = {name: value + 0 for name, value in provenance.get("settings", {}).items() if name in grid}
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError("The model does not say how it was trained. Train a new one.") from error
        return cls(provenance["method"], before, fixed, settings)

    def record(self, points: int) -> dict[str, object]:
        return {
            "method": self.method,
            "before": str(self.before),
            "pretreatments": [str(self.before + recipe) for recipe in self.recipes(points)],
            "settings": {name: value for name, value in self.settings.items() if value is not None},
        }

    def recipes(self, points: int) -> list[Recipe]:
        """Those to try on spectra that have so many points after ``before``."""
        return usual_recipes(points) if self.pretreatment is None else [self.pretreatment]


@dataclass(frozen=True)
class Found:
    """The members of a calibration, and the best plain PLS of the same search."""

    members: tuple[Predictor, ...]
    plain: Tuned


def search(data: CalibrationSet, plan: Plan) -> Found:
    """The combination, or the best recipe for one method."""
    first, treated = data.pretreated(plan.before)
    recipes = [plan.before + recipe for recipe in plan.recipes(len(treated.wavelengths))]
    grids = {"pls": grid_for("pls", data)}
    if plan.method != COMBINATION:
        grids[plan.method] = grid_for(plan.method, data, plan.settings)
    tuned = [tune(data, recipe, grids) for recipe in recipes]
    plain = min((one["pls"] for one in tuned), key=lambda one: one.error)
    if plan.method != COMBINATION:
        return Found((min((one[plan.method] for one in tuned), key=lambda one: one.error).predictor,), plain)

    pilots = [fit for _, fit in _processes(treated, plan, dict.fromkeys(_PILOTS, False), rough=True)]
    if pilots and (target := tempered(data.target, pilots)).std() > 0 and not np.allclose(target, data.target):
        data, treated = replace(data, target=target), replace(treated, target=target)
        tuned = [tune(data, recipe, grids) for recipe in recipes]
    candidates = [(one["pls"].error, _PLS_WEIGHT, one["pls"].predictor) for one in tuned]
    optimism = np.exp(_OPTIMISM / len(np.unique(data.samples)))
    for steps, fit in _processes(treated, plan, _PROCESSES):
        candidates.append((optimism * rmse(fit.held_out - data.target), 1, after_steps(first + steps, fit.predictor)))
    return Found(_weighted(candidates), plain)


def _processes(
    data: CalibrationSet, plan: Plan, designs: Mapping[str, bool], *, rough: bool = False
) -> Iterator[tuple[tuple[Step, ...], Process]]:
    points = len(data.wavelengths)
    windows = {name: window_for(points, usual) for name, usual in _WINDOWS.items()}
    for seed, (text, root) in enumerate(designs.items()):
        recipe = plan.pretreatment or Recipe.parse(text.format(**windows) if points >= LEAST_POINTS_TO_DERIVE else "")
        steps, treated = data.pretreated(recipe)
        if fit := fit_process(treated, seed, root=root and bool(data.target.min() >= 0), rough=rough):
            yield steps, fit


def _weighted(candidates: list[tuple[float, float, Predictor]]) -> tuple[Predictor, ...]:
    errors, priors, predictors = zip(*candidates, strict=True)
    logarithms = np.log(np.maximum(errors, 1e-30))
    shares = np.exp(-0.5 * ((logarithms - logarithms.min()) / _TOLERANCE) ** 2) * priors
    if (is_pls := np.less(priors, 1)).any() and not is_pls.all():
        lead = logarithms[is_pls].min() - np.median(logarithms[~is_pls])
        shrinkage = _MOST_SHRINKAGE * expit(-1 - lead / _CLEAR_LEAD)
        best = np.exp(-0.5 * ((logarithms - logarithms[is_pls].min()) / _PLS_TOLERANCE) ** 2) * is_pls
        shares = (1 - shrinkage) * shares / shares.sum() + shrinkage * best / best.sum()
    kept = np.argsort(-shares, kind="stable")[: (shares >= _SMALLEST_SHARE * shares.max()).sum()]
    return tuple(replace(predictors[place], weight=float(shares[place] / shares[kept].sum())) for place in kept)
