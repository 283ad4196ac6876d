"""Paper 3's four regressions. Each predicts held-out rows for its whole grid of settings at once, and fits one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.messages import counted
from biocalor.nir.pretreatment.steps import Step
from biocalor.nir.regression.kernel_pls import dual_pls, kernel_pls, pls_predictions
from biocalor.nir.regression.pls import LatentModel, fit_pcr, fit_pls
from biocalor.nir.regression.predictor import Predictor, gaussian_kernel, squared_distances
from biocalor.nir.regression.support_vectors import support_vectors

# Paper 3 gives no grids. These span the optima that cross-validation finds on the public sets.
MAX_COMPONENTS = 20
GAMMAS = (0.003, 0.03, 0.3, 3.0)
"""The kernel is exp(-gamma distance² / the mean of distance² between training spectra)."""
COSTS = (1.0, 10.0, 1e2, 1e3, 1e4, 1e5)
EPSILON = 0.05
"""The half-width of SVR's tube, in standard deviations of the target."""
MAX_KERNEL_ROWS = 10_000

Grid = dict[str, Sequence[float]]


@dataclass(frozen=True)
class Method:
    """``held_out(values, target, new, **grid)`` is (setting, new row), in the order of ``settings(grid)``."""

    label: str
    grid: Grid
    held_out: Callable[..., Array]
    fit: Callable[..., Predictor]


def settings(grid: Grid) -> list[dict[str, float]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _pls_held_out(values: Array, target: Array, new: Array, components: Sequence[int]) -> Array:
    training = (np.arange(len(values) + len(new)) < len(values)).astype(float)[None]
    every = pls_predictions(np.vstack([values, new]), np.pad(target, (0, len(new))), training, max(components))
    return every[0, np.array(components) - 1, len(values) :]


def _pcr_held_out(values: Array, target: Array, new: Array, components: Sequence[int]) -> Array:
    model = fit_pcr(values, target, max(components))
    parts = model.slopes[:, None] * (model.rotations @ (new - model.centre).T)
    return (np.array(components)[:, None] > np.arange(len(parts))) @ parts + model.mean


def linear_predictor(label: str, model: LatentModel) -> Predictor:
    count = len(model.slopes)
    return Predictor(f"{label} with {counted(count, 'component')}", (), model.intercept, model.coefficients)


def kernel_scaling(values: Array, gamma: float) -> Step:
    """The step after which ``gaussian_kernel`` is the kernel of this ``gamma``."""
    factor = np.full(values.shape[1], np.sqrt(gamma / (values.var(axis=0).sum() or 1)))
    return Step("scale", "scaling", np.arange(float(len(factor))), {"centre": values.mean(axis=0), "factor": factor})


def _exponents(values: Array, new: Array) -> Array:
    """The logarithm of the kernel for a gamma of 1, between all rows (training, then new) and the training rows."""
    scaled = kernel_scaling(values, 1)(np.vstack([values, new]))
    return squared_distances(scaled, scaled[: len(values)]) / -2


def _kpls_held_out(
    values: Array, target: Array, new: Array, gamma: Sequence[float], components: Sequence[int]
) -> Array:
    rows = len(values)
    kernels = np.expm1(np.multiply.outer(gamma, _exponents(values, new)))  # centring removes the 1 anyway
    training = np.tile(np.arange(rows + len(new)) < rows, (len(gamma), 1)).astype(float)
    every, _ = kernel_pls(
        lambda vectors: np.matvec(kernels, vectors[:, :rows]), np.pad(target, (0, len(new))), training, max(components)
    )
    return every[:, np.array(components) - 1, rows:].reshape(-1, len(new))


def check_kernel_size(rows: int) -> None:
    if rows > MAX_KERNEL_ROWS:
        raise InputError(
            f"Kernel PLS and SVR take at most {MAX_KERNEL_ROWS:,} spectra, not {rows:,}. Use PLS or the default."
        )


def _scaled_kernel(values: Array, gamma: float) -> tuple[Step, Array, Array]:
    check_kernel_size(len(values))
    scaled = (scaling := kernel_scaling(values, gamma))(values)
    return scaling, scaled, gaussian_kernel(scaled, scaled)


def _fit_kpls(values: Array, target: Array, gamma: float, components: int) -> Predictor:
    scaling, scaled, kernel = _scaled_kernel(values, gamma)
    duals, intercept, components = dual_pls(kernel, target, components)
    description = f"kernel PLS with {counted(components, 'component')} and gamma {gamma:g}"
    return Predictor(description, (scaling,), intercept, np.zeros(values.shape[1]), scaled, duals)


def _svr_held_out(
    values: Array, target: Array, new: Array, gamma: Sequence[float], epsilon: Sequence[float], cost: Sequence[float]
) -> Array:
    exponents, predictions = _exponents(values, new), []
    for sharpness, tube in product(gamma, epsilon):
        kernel = np.exp(sharpness * exponents)
        duals, intercepts = support_vectors(kernel[: len(values)], target, cost, tube)
        predictions.append(duals @ kernel[len(values) :].T + intercepts[:, None])
    return np.vstack(predictions)


def _fit_svr(values: Array, target: Array, gamma: float, epsilon: float, cost: float) -> Predictor:
    scaling, scaled, kernel = _scaled_kernel(values, gamma)
    (duals,), (intercept,) = support_vectors(kernel, target, [cost], epsilon)
    description = f"SVR with cost {cost:g} and gamma {gamma:g}"
    return Predictor(description, (scaling,), float(intercept), np.zeros(values.shape[1]), scaled, duals)


def _fit_pcr(values: Array, target: Array, components: int) -> Predictor:
    return linear_predictor("PCR", fit_pcr(values, target, components))


def _fit_pls(values: Array, target: Array, components: int) -> Predictor:
    return linear_predictor("PLS", fit_pls(values, target, components))


_COUNTS = range(1, MAX_COMPONENTS + 1)
METHODS = {
    "pcr": Method("PCR", {"components": _COUNTS}, _pcr_held_out, _fit_pcr),
    "pls": Method("PLS", {"components": _COUNTS}, _pls_held_out, _fit_pls),
    "kpls": Method("KPLS", {"gamma": GAMMAS, "components": _COUNTS}, _kpls_held_out, _fit_kpls),
    "svr": Method("SVR", {"gamma": GAMMAS, "epsilon": (EPSILON,), "cost": COSTS}, _svr_held_out, _fit_svr),
}
