"""Piecewise direct standardisation, and a filter for what it leaves."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.messages import counted
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import Step, apply_steps, linear_map

_WHITE_NOISE = 0.003
"""The filter's allowance for unstructured differences, as a share of those that the transfer samples show.
Chosen on the corn and sugarcane sets."""


@dataclass(frozen=True)
class Window:
    """The points in each local regression, and its ridge penalty as a share of the window's variance."""

    points: int
    penalty: float

    def __str__(self) -> str:
        if self.penalty > 1:
            return "an offset at each wavelength"
        return f"windows of {counted(self.points, 'point')}, ridge penalty {self.penalty:g}"


WINDOWS = [Window(1, 1e6), Window(1, 0.01), Window(7, 0.01), Window(7, 1e-3), Window(7, 1e-4), Window(21, 0.1)]
WINDOWS += [Window(21, 0.01), Window(21, 1e-3)]


def standardisation(wavelengths: Array, first: Array, second: Array, window: Window) -> tuple[Step, Array]:
    """The map from ``second`` to ``first`` (a row per sample, on one grid), and each sample's error when left out.

    Each point of the first instrument is regressed on a window of the second's, with an offset (Wang, Veltkamp and
    Kowalski 1991). The ridge penalty pulls toward no change, which is the best guess where few samples say little.
    """
    samples, points = second.shape
    width = min(window.points, points)
    starts = np.clip(np.arange(points) - width // 2, 0, points - width)
    places = starts[:, None] + np.arange(width)
    centred = second - second.mean(axis=0)
    local = centred.T[places]  # point, place in its window, sample
    gaps = (first - first.mean(axis=0) - centred).T
    gram = local @ local.mT
    ridge = window.penalty * np.trace(gram, axis1=1, axis2=2) + 1e-30
    solver = np.linalg.solve(gram + ridge[:, None, None] * np.eye(width), local)
    weights = np.matvec(solver, gaps)
    leverage = np.einsum("pws,pws->ps", solver, local) + 1 / samples
    errors = (np.vecmat(weights, local) - gaps) / np.maximum(1 - leverage, 1e-9)
    weights[np.arange(points), np.arange(points) - starts] += 1
    offset = first.mean(axis=0) - np.vecdot(weights, second.mean(axis=0)[places])
    return linear_map("standardisation", wavelengths, weights, starts, offset), errors.T


def slopes(wavelengths: Array) -> tuple[Step, ...]:
    """A first derivative. Calibrations read the shapes of bands, so errors are weighed by their slopes."""
    points = len(wavelengths)
    recipe = Recipe.parse(f"d1:{min(max(11, points // 64), points // 3) | 1}" if points >= 9 else "")
    return recipe.fit(wavelengths, np.zeros((1, points)))[0]


def best_window(wavelengths: Array, first: Array, second: Array) -> Window:
    """The window that best rebuilds the first instrument's spectra of samples left out."""
    derivative = slopes(wavelengths)
    errors = (apply_steps(derivative, standardisation(wavelengths, first, second, window)[1]) for window in WINDOWS)
    return WINDOWS[int(np.argmin([np.vdot(error, error) for error in errors]))]


def wiener_filter(wavelengths: Array, spread: Array, errors: Array) -> tuple[Step, ...]:
    """Steps that give the likeliest spectrum on the first instrument, from one with ``errors`` like these rows.

    ``spread`` is the mean training spectrum, then rows whose outer products sum to the training covariance.
    """
    derivative, mean, signal = slopes(wavelengths), spread[0], spread[1:]
    sources = apply_steps(derivative, np.vstack([signal, errors / np.sqrt(len(errors))]))
    gram = sources @ sources.T
    white = _WHITE_NOISE * np.trace(gram[len(signal) :, len(signal) :]) + 1e-12 * np.trace(gram) + 1e-30
    scores = np.linalg.solve(gram + white * np.eye(len(gram)), sources)[: len(signal)]
    offset = -scores @ apply_steps(derivative, mean[None])[0]
    return (
        *derivative,
        linear_map("transfer scores", np.arange(1.0, len(signal) + 1), scores, offset=offset),
        linear_map("transfer filter", wavelengths, np.ascontiguousarray(signal.T), offset=mean),
    )


def without(spread: Array, spectra: Array, samples: int) -> Array:
    """``spread`` as it would be had these of its ``samples`` not been in the training set."""
    signal = spread[1:]
    scores = (spectra - spread[0]) @ signal.T / np.maximum(np.vecdot(signal, signal), 1e-300)
    left, axes = np.linalg.eigh(np.eye(len(signal)) - scores.T @ scores / max(samples - 1, 1))
    return np.vstack([spread[0], (axes * np.sqrt(np.maximum(left, 0))).T @ signal])
