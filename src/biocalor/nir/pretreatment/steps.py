"""Fitted pretreatment steps: the few array operations that every pretreatment comes down to."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices

_UNIT_SPECTRA_AT_ONCE = 512
_FLAT = 1e-12


@dataclass(frozen=True, eq=False)
class Step:
    """One operation on spectra (a row each), with all that it learned. It treats every row on its own.

    ``text`` is how a recipe spells it, and ``wavelengths`` label the columns that it gives.
    """

    operation: str
    text: str
    wavelengths: Array = field(repr=False)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict, repr=False)

    def __call__(self, values: Array) -> Array:
        return self._function(values)

    @cached_property
    def _function(self) -> Callable[[Array], Array]:
        return OPERATIONS[self.operation](**self.arrays)

    @property
    def is_linear(self) -> bool:
        return self.operation in ("map", "scale", "project")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_function"}


def apply_steps(steps: Iterable[Step], values: Array) -> Array:
    for step in steps:
        values = step(values)
    return values


def linear_map(
    text: str, wavelengths: Array, weights: Array, starts: Indices | None = None, offset: Array | None = None
) -> Step:
    """A banded map: output ``j`` is ``weights[j] @ values[starts[j]:][:band] + offset[j]``. No ``starts`` is dense.

    >>> difference = linear_map("difference", np.array([1.0, 2]), np.array([[-1.0, 1], [-1, 1]]), np.arange(2))
    >>> difference(np.array([[1, 2, 4]]))
    array([[1., 2.]])
    """
    starts = np.zeros(len(weights), dtype=np.intp) if starts is None else starts
    arrays = {"weights": weights, "starts": starts.astype(np.int64)}
    return Step("map", text, wavelengths, arrays if offset is None else {**arrays, "offset": offset})


def _map(weights: Array, starts: Indices, offset: Array | None = None) -> Callable[[Array], Array]:
    outputs, band = weights.shape
    if starts.shape != (outputs,) or starts.min() < 0 or starts.max() > 1_000_000:
        raise ValueError("the band of a linear map is out of place")
    blocks = []  # dense pieces along the band, so that BLAS does the work
    size = 8 if band <= 48 else 48  # the quickest that we measured
    for first in range(0, outputs, size):
        columns = slice(first, first + size)
        local = starts[columns] - (low := starts[columns].min())
        block = np.zeros((local.max() + band, len(local)))
        block[local[:, None] + np.arange(band), np.arange(len(local))[:, None]] = weights[columns]
        blocks.append((slice(low, low + len(block)), columns, block))

    def apply(values: Array) -> Array:
        mapped = np.empty((len(values), outputs))
        for inputs, columns, block in blocks:
            np.matmul(values[:, inputs], block, out=mapped[:, columns])
        if offset is not None:
            mapped += offset
        return mapped

    return apply


def _scale(centre: Array, factor: Array) -> Callable[[Array], Array]:
    return lambda values: (values - centre) * factor


def _project(centre: Array, weights: Array, loadings: Array) -> Callable[[Array], Array]:
    def apply(values: Array) -> Array:
        centred = values - centre
        centred -= (centred @ weights.T) @ loadings
        return centred

    return apply


def _snv() -> Callable[[Array], Array]:
    def apply(values: Array) -> Array:
        centred = values - values.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / values.shape[1])
        centred *= 1 / np.where(spread > _FLAT, spread, np.inf)[:, None]
        return centred

    return apply


def _msc(reference: Array) -> Callable[[Array], Array]:
    shape = reference - reference.mean()
    regression = shape / max(shape @ shape, _FLAT**2)

    def apply(values: Array) -> Array:
        centred = values - values.mean(axis=1, keepdims=True)
        slope = centred @ regression
        centred *= 1 / np.where(np.abs(slope) > _FLAT, slope, np.inf)[:, None]
        centred += reference.mean()
        return centred

    return apply


OPERATIONS: dict[str, Callable[..., Callable[[Array], Array]]] = {
    "map": _map,
    "scale": _scale,
    "project": _project,
    "snv": _snv,
    "msc": _msc,
}


def folded(steps: tuple[Step, ...], coefficients: Array, points: int) -> tuple[float, Array]:
    """The response of linear ``steps`` and ``coefficients`` to a spectrum of zeros, and to each point on its own."""
    zero = apply_steps(steps, np.zeros((1, points)))
    responses = [
        (apply_steps(steps, np.eye(min(_UNIT_SPECTRA_AT_ONCE, points - first), points, first)) - zero) @ coefficients
        for first in range(0, points, _UNIT_SPECTRA_AT_ONCE)
    ]
    return float(zero[0] @ coefficients), np.concatenate(responses)


def fused(steps: tuple[Step, ...], points: int) -> tuple[tuple[Step, ...], Step | None]:
    """``steps`` without the maps and scalings at their end, and those as one map. The first step takes ``points``."""
    from scipy.sparse import csr_array, diags_array, eye_array

    kept = max((place + 1 for place, step in enumerate(steps) if step.operation not in ("map", "scale")), default=0)
    if kept == len(steps):
        return steps, None
    points = len(steps[kept - 1].wavelengths) if kept else points
    matrix = eye_array(points, format="csr")
    for step in steps[kept:]:
        if step.operation == "scale":
            matrix = diags_array(step.arrays["factor"]) @ matrix
        else:
            outputs, band = (weights := step.arrays["weights"]).shape
            columns = (step.arrays["starts"][:, None] + np.arange(band)).ravel()
            matrix = (
                csr_array((weights.ravel(), columns, band * np.arange(outputs + 1)), (outputs, matrix.shape[0]))
                @ matrix
            )
    entries = matrix.tocoo()
    starts = np.full(matrix.shape[0], points)
    np.minimum.at(starts, entries.row, entries.col)
    band = int((entries.col - starts[entries.row]).max(initial=0)) + 1
    starts = np.minimum(starts, points - band)
    weights = np.zeros((len(starts), band))
    weights[entries.row, entries.col - starts[entries.row]] = entries.data
    offset = apply_steps(steps[kept:], np.zeros((1, points)))[0]
    text = ",".join(step.text for step in steps[kept:])
    return steps[:kept], linear_map(text, steps[-1].wavelengths, weights, starts, offset)
