"""Support vector regression for several costs at once, by Mehrotra's interior-point method.

Spectra are so collinear that the best cost is often 10,000 or more. libsvm's time grows with the cost, to minutes for
one grid; an interior point takes some twenty Cholesky factorisations whatever the cost.
"""

from collections.abc import Sequence

import numpy as np

from biocalor.arrays import Array

_MAX_ITERATIONS = 60
_TOLERANCE = 1e-7
_SIDES = np.array([1.0, -1.0])[:, None]


def support_vectors(kernel: Array, target: Array, costs: Sequence[float], epsilon: float) -> tuple[Array, Array]:
    """The dual coefficients (cost, row) and the intercepts. ``costs`` and ``epsilon`` are for a target of spread 1."""
    spread = target.std() or 1
    standard = (target - target.mean()) / spread
    duals, intercepts = np.empty((len(costs), len(target))), np.empty(len(costs))
    # For each side of the tube: each row's multiplier and its room below the cost, and the prices of those bounds.
    room = np.empty((len(costs), 2, 2, len(target)))
    room[:, 0] = np.array(costs)[:, None, None] / 10
    room[:, 1] = 9 * room[:, 0]
    prices, intercept, running = np.ones_like(room), np.zeros(len(costs)), np.arange(len(costs))
    for _ in range(_MAX_ITERATIONS):
        coefficients = room[:, 0, 0] - room[:, 0, 1]
        duals[running], intercepts[running] = coefficients, intercept
        gradient = _SIDES * (coefficients @ kernel + intercept[:, None] - standard)[:, None] + epsilon
        imbalance = np.abs(gradient - prices[:, 0] + prices[:, 1]).max(axis=(1, 2))
        gap = (room * prices).mean(axis=(1, 2, 3)) / np.maximum(np.abs(coefficients).mean(axis=1), 1e-3)
        if not (going := (gap > _TOLERANCE) | (imbalance > 100 * _TOLERANCE)).any():
            break
        room, prices, intercept, running = room[going], prices[going], intercept[going], running[going]
        intercept += _advance(kernel, gradient[going], room, prices)
    return duals * spread, intercepts * spread + target.mean()


def _advance(kernel: Array, gradient: Array, room: Array, prices: Array) -> Array:
    """One predictor and corrector step, which changes ``room`` and ``prices``. Returns the intercepts' change."""
    from scipy.linalg.lapack import dpotrf, dpotrs

    rows = len(kernel)
    give = 1 / (prices / room).sum(axis=1)
    stiffness = 1 / give.sum(axis=1)
    factors = []
    for diagonal in stiffness:
        system = kernel.copy()
        system.flat[:: rows + 1] += diagonal + 1e-14 * rows
        factors.append(dpotrf(system.T, lower=True, clean=False, overwrite_a=True)[0])

    def solve(sides: Array) -> Array:
        return np.array([dpotrs(factor, side, lower=True)[0] for factor, side in zip(factors, sides, strict=True)])

    balance = solve(np.ones_like(stiffness))

    def direction(aim: Array) -> tuple[Array, Array, Array, Array]:
        """Newton's step toward ``room * prices == aim``, and the share of it that keeps everything positive."""
        pull = aim / room
        free = (pull[:, 0] - pull[:, 1] - gradient) * give
        change = solve(stiffness * (wanted := free[:, 0] - free[:, 1]))
        shift = change.sum(axis=1) / balance.sum(axis=1)
        change -= shift[:, None] * balance
        move = free - _SIDES * give * (stiffness * (wanted - change))[:, None]
        room_change = np.stack([move, -move], axis=1)
        price_change = pull - prices * (1 + room_change / room)
        fall = -np.minimum(room_change / room, price_change / prices).min(axis=(1, 2, 3), keepdims=True)
        return room_change, price_change, shift, 0.995 / np.maximum(fall, 0.995)

    def gap(products: Array) -> Array:
        return products.mean(axis=(1, 2, 3), keepdims=True)

    room_change, price_change, _, share = direction(np.zeros(1))
    now, then = gap(room * prices), gap((room + share * room_change) * (prices + share * price_change))
    room_change, price_change, shift, share = direction(now * (then / now) ** 3 - room_change * price_change)
    room += share * room_change
    prices += share * price_change
    return share.ravel() * shift
