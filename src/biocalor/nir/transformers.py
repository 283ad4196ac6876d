"""Pretreatments as scikit-learn transformers. They take a row per spectrum, with ascending wavelengths."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.scales import SCALES, to_absorbance
from biocalor.nir.spectra import Scale


def wavelengths_for(estimator: Any, recipe: Recipe) -> Array:
    """The estimator's ``wavelengths``, else its frame's column names, else the points' numbers where those will do."""
    given = getattr(estimator, "wavelengths", None)
    names = getattr(estimator, "feature_names_in_", ["none"])
    if given is None and all(name.replace(".", "", 1).isdigit() for name in names):
        given = names
    if given is None:
        if needs := [name for name, _ in recipe.steps if name in ("crop", "bin", "splice")]:
            raise InputError(f"{needs[0]} works in nm. Pass wavelengths, or a frame with them as its column names.")
        return np.arange(float(estimator.n_features_in_))
    wavelengths = np.asarray(given, dtype=float)
    if (
        wavelengths.shape != (estimator.n_features_in_,)
        or abs(np.sign(np.diff(wavelengths)).sum()) < len(wavelengths) - 1
    ):
        raise InputError(
            f"The wavelengths must be in order, one for each of the {estimator.n_features_in_} feature(s)."
        )
    return wavelengths


class RecipeTransformer(TransformerMixin, BaseEstimator):
    """Fitted, it has ``steps_`` and the ``wavelengths_`` of its output."""

    def _text(self) -> str:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        recipe = Recipe.parse(self._text())
        if y is not None and any(name == "osc" for name, _ in recipe.steps):
            values, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        else:
            values, target = validate_data(self, X, dtype=np.float64), None
        wavelengths = wavelengths_for(self, recipe)
        self.steps_ = recipe.fit(wavelengths, values if recipe.split()[1].steps else values[:1], target)[0]
        self.wavelengths_ = self.steps_[-1].wavelengths if self.steps_ else wavelengths
        return self

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return apply_steps(self.steps_, validate_data(self, X, dtype=np.float64, reset=False))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Any:
        check_is_fitted(self)
        return np.array([f"{wavelength:.10g}" for wavelength in self.wavelengths_], dtype=object)


class Pretreatment(RecipeTransformer):
    """Any recipe of the command line, such as ``"snv,d1:11"``, or one of paper 3's ``"M1"`` to ``"M4"``."""

    def __init__(self, recipe: str = "none", wavelengths: ArrayLike | None = None) -> None:
        self.recipe = recipe
        self.wavelengths = wavelengths

    def _text(self) -> str:
        return self.recipe


class Absorbance(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """``log10(1 / R)`` of reflectance as a fraction (``"reflectance"``) or in ``"percent"``."""

    def __init__(self, scale: Scale = "reflectance") -> None:
        self.scale = scale

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        if self.scale not in SCALES:
            raise InputError(f"The scale must be one of {', '.join(SCALES)}.")
        validate_data(self, X)
        return self

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        absorbance = to_absorbance(validate_data(self, X, dtype=np.float64, reset=False), self.scale)
        if np.isnan(absorbance).any():
            raise InputError("Reflectance must be above zero to have an absorbance.")
        return absorbance


class Crop(RecipeTransformer):
    """The points from ``low`` to ``high`` nm."""

    def __init__(self, low: float = 0, high: float = 100_000, wavelengths: ArrayLike | None = None) -> None:
        self.low = low
        self.high = high
        self.wavelengths = wavelengths

    def _text(self) -> str:
        return f"crop:{self.low}-{self.high}"


class Binning(RecipeTransformer):
    """The mean of each ``width`` nm."""

    def __init__(self, width: float = 4, wavelengths: ArrayLike | None = None) -> None:
        self.width = width
        self.wavelengths = wavelengths

    def _text(self) -> str:
        return f"bin:{self.width}"


class SpliceCorrection(RecipeTransformer):
    """Removes the jump after each of ``joins`` (nm), where one detector ends; by default ASD's 1000 and 1800."""

    def __init__(self, joins: tuple[float, ...] = (), wavelengths: ArrayLike | None = None) -> None:
        self.joins = joins
        self.wavelengths = wavelengths

    def _text(self) -> str:
        return ":".join(["splice", *map(str, self.joins)])


class Center(RecipeTransformer):
    """Subtracts the training set's mean spectrum."""

    def _text(self) -> str:
        return "center"


class MSC(RecipeTransformer):
    """Multiplicative scatter correction against the training set's mean spectrum."""

    def _text(self) -> str:
        return "msc"


class SNV(RecipeTransformer):
    """Standard normal variate: each spectrum less its mean, over its standard deviation (divisor n)."""

    def _text(self) -> str:
        return "snv"


class Detrend(RecipeTransformer):
    """Each spectrum less its least-squares polynomial in wavelength."""

    def __init__(self, degree: int = 2, wavelengths: ArrayLike | None = None) -> None:
        self.degree = degree
        self.wavelengths = wavelengths

    def _text(self) -> str:
        return f"detrend:{self.degree}"


class SavitzkyGolay(RecipeTransformer):
    """Smoothing, or the first or second derivative per point, by a local polynomial of ``window`` points."""

    def __init__(self, window: int = 11, order: int = 2, derivative: int = 0) -> None:
        self.window = window
        self.order = order
        self.derivative = derivative

    def _text(self) -> str:
        if self.derivative not in (0, 1, 2):
            raise InputError("The derivative must be 0, 1 or 2.")
        return f"{('smooth', 'd1', 'd2')[self.derivative]}:{self.window}:{self.order}"


class OSC(RecipeTransformer):
    """Fearn's orthogonal signal correction. It centres the spectra, and ``fit`` needs the target."""

    def __init__(self, components: int = 1) -> None:
        self.components = components

    def _text(self) -> str:
        return f"osc:{self.components}"
