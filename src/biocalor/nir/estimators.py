"""The regressions as scikit-learn estimators. A setting left at None is tuned by grouped cross-validation.

``fit(X, y, groups)`` keeps rows of one group in one fold, and exact duplicates too. An estimator's own ``pretreatment``
is refitted inside each of its folds, which an earlier step of a Pipeline cannot be.
"""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import folded
from biocalor.nir.regression.combination import Plan, search
from biocalor.nir.regression.kernel_pls import dual_pls
from biocalor.nir.regression.methods import EPSILON, METHODS, settings
from biocalor.nir.regression.predictor import Predictor, Pretreated, combined
from biocalor.nir.regression.tuning import CalibrationSet, after_steps, grid_for, tune
from biocalor.nir.spectra import fingerprints, linked
from biocalor.nir.transformers import Absorbance, RecipeTransformer, wavelengths_for


class _Regressor(RegressorMixin, BaseEstimator):
    members_: tuple[Predictor, ...]

    def _training_set(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, recipe: Recipe) -> CalibrationSet:
        values, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        check_consistent_length(target, groups)
        named = np.arange(len(target)) if groups is None else np.unique(groups, return_inverse=True)[1]
        duplicates = fingerprints(values)
        samples = linked(np.unique(np.column_stack([named, target]), axis=0, return_inverse=True)[1], duplicates)
        wavelengths, groups = wavelengths_for(self, recipe), linked(named, duplicates)
        return CalibrationSet(wavelengths, values, target.astype(float), samples, groups).in_own_order()[0]

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return combined(self.members_, Pretreated(validate_data(self, X, dtype=np.float64, reset=False)))[0]


class _Tuned(_Regressor):
    """Fitted, it has the ``setting_`` in use and, where it tuned, its ``rmsecv_``. The tuning saw those folds."""

    _method: ClassVar[str]
    pretreatment: str
    folds: int

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        recipe, method = Recipe.parse(self.pretreatment), self._method_name()
        data = self._training_set(X, y, groups, recipe)
        grid = grid_for(method, data, {name: getattr(self, name) for name in METHODS[method].grid})
        if wrong := [
            name for name, values in grid.items() if not values[0] > 0 and (name, values[0]) != ("epsilon", 0)
        ]:
            raise InputError(f"{wrong[0]} must be above zero.")
        if len(choices := settings(grid)) > 1:
            if self.folds < 2:
                raise InputError("Tuning needs at least 2 folds.")
            tuned = tune(data, recipe, {method: grid}, self.folds)[method]
            self.setting_, self.rmsecv_, self.members_ = tuned.setting, tuned.error, (tuned.predictor,)
        else:
            steps, data = data.pretreated(recipe)
            self.setting_ = choices[0]
            self.members_ = (after_steps(steps, self._fit_one(data)),)
        return self

    def _method_name(self) -> str:
        return self._method

    def _fit_one(self, data: CalibrationSet) -> Predictor:
        return METHODS[self._method].fit(data.values, data.target, **self.setting_)


class _Linear(_Tuned):
    def __init__(
        self,
        components: int | None = None,
        *,
        pretreatment: str = "none",
        wavelengths: ArrayLike | None = None,
        folds: int = 10,
    ) -> None:
        self.components = components
        self.pretreatment = pretreatment
        self.wavelengths = wavelengths
        self.folds = folds

    def _equation(self) -> tuple[float, Array]:
        check_is_fitted(self)
        (member,) = self.members_
        if not all(step.is_linear for step in member.steps):
            raise AttributeError("after SNV or MSC the model is not linear in X")
        offset, coefficients = folded(member.steps, member.coefficients, self.n_features_in_)
        return member.intercept + offset, coefficients

    @property
    def intercept_(self) -> float:
        return self._equation()[0]

    @property
    def coef_(self) -> Array:
        """Coefficients of X as it is given, with a linear pretreatment folded in."""
        return self._equation()[1]


class PCR(_Linear):
    """Principal component regression on centred spectra."""

    _method = "pcr"


class PLS(_Linear):
    """Partial least squares on centred spectra; ``pretreatment="autoscale"`` also scales them."""

    _method = "pls"


class KernelPLS(_Tuned):
    """Kernel PLS (Rosipal & Trejo 2001), with the kernel ``"linear"`` or ``"rbf"``.

    The latter is ``exp(-gamma distance² / the mean of distance² between training spectra)``.
    """

    _method = "kpls"

    def __init__(
        self,
        components: int | None = None,
        *,
        gamma: float | None = None,
        kernel: str = "rbf",
        pretreatment: str = "none",
        wavelengths: ArrayLike | None = None,
        folds: int = 10,
    ) -> None:
        self.components = components
        self.gamma = gamma
        self.kernel = kernel
        self.pretreatment = pretreatment
        self.wavelengths = wavelengths
        self.folds = folds

    def _method_name(self) -> str:
        if self.kernel not in ("rbf", "linear"):
            raise InputError('The kernel must be "rbf" or "linear".')
        return "pls" if self.kernel == "linear" else "kpls"

    def _fit_one(self, data: CalibrationSet) -> Predictor:
        if self.kernel == "rbf":
            return super()._fit_one(data)
        centred = data.values - (centre := data.values.mean(axis=0))
        duals, intercept, _ = dual_pls(centred @ centred.T, data.target, int(self.setting_["components"]))
        return Predictor("linear kernel PLS", (), intercept - centre @ (slopes := duals @ centred), slopes)


class SVR(_Tuned):
    """Support vector regression with KernelPLS's kernel. ``cost`` and ``epsilon`` apply to the standardised target."""

    _method = "svr"

    def __init__(
        self,
        cost: float | None = None,
        *,
        gamma: float | None = None,
        epsilon: float = EPSILON,
        pretreatment: str = "none",
        wavelengths: ArrayLike | None = None,
        folds: int = 10,
    ) -> None:
        self.cost = cost
        self.gamma = gamma
        self.epsilon = epsilon
        self.pretreatment = pretreatment
        self.wavelengths = wavelengths
        self.folds = folds


class Combination(_Regressor):
    """The default model of ``nir train``: PLS and Gaussian processes over many pretreatments. See ``members_``."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        data = self._training_set(X, y, groups, Recipe())
        self.members_ = search(data, Plan()).members
        return self


def plan_of(pipeline: object) -> Plan:
    """The search that does what a Pipeline of our transformers and one of our estimators does."""
    *transformers, last = _flattened(pipeline)
    recipe = Recipe()
    for place, transformer in enumerate(transformers):
        if isinstance(transformer, RecipeTransformer):
            recipe += Recipe.parse(transformer._text())
        elif not (isinstance(transformer, Absorbance) and place == 0):  # reading gives absorbance already
            raise InputError(f"A model file holds only biocalor's own steps, and not {type(transformer).__name__}.")
    if isinstance(last, Combination):
        return Plan(before=recipe)
    if not isinstance(last, _Tuned):
        raise InputError(
            f"The pipeline must end in PLS, PCR, KernelPLS, SVR or Combination, not {type(last).__name__}."
        )
    settings = {name: getattr(last, name) for name in METHODS[last._method_name()].grid}
    settings = {name: np.asarray(value).item() for name, value in settings.items()}
    return Plan(last._method_name(), Recipe(), recipe + Recipe.parse(last.pretreatment), settings)


def _flattened(pipeline: object) -> list[object]:
    if not isinstance(pipeline, Pipeline):
        return [] if pipeline in (None, "passthrough") else [pipeline]
    return [inner for _, step in pipeline.steps for inner in _flattened(step)]
