"""The composition with the highest heating value in a convex region."""

from collections.abc import Mapping

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.quantities import ANALYSES
from biocalor.hhv.estimate import Model

_SUMS = np.array([[1, 1, 1, 0, 0, 0, 0, 0], [1, 0, 0, 1, 1, 1, 1, 1]], dtype=float)  # over ANALYSES; each is 100
_ROUNDS, _TRIES = 40, 400


def corners_of(limits: Mapping[str, tuple[float, float]], walls: Array) -> Array | None:
    """Corners of the allowed region (rows of ``walls`` say a·x ≤ b), or None if it is empty."""
    from scipy.optimize import linprog

    count = len(limits)
    pad = ((0, 0), (0, count - len(ANALYSES)))
    problem = {"A_eq": np.pad(_SUMS, pad), "b_eq": [100, 100], "bounds": list(limits.values())}
    problem |= {"A_ub": np.pad(walls[:, :-1], pad), "b_ub": walls[:, -1]}
    directions = np.vstack([np.eye(count), -np.eye(count), np.random.default_rng(0).normal(size=(40, count))])
    # Roughly Channiwala-Parikh's and Parikh's slopes, so that some corners lie near the top.
    heat = np.pad([[-0.02, 0, 0, 0.35, 1.18, -0.02, 0.1, -0.1], [0, 0.17, 0.35, 0, 0, 0, 0, 0]], pad)
    directions = np.vstack([directions, *(0.1 * directions[-20:] - rough for rough in heat), -heat])
    corners = []
    for direction in directions:
        if not (solution := linprog(direction, **problem)).success:
            return None
        corners.append(solution.x)
    return np.array(corners)


def climb(model: Model, names: list[str], corners: Array) -> Array:
    """Climb by steps toward corners. A mix of allowed points is allowed, so no step can leave the region."""
    random = np.random.default_rng(0)
    points = np.vstack([corners, random.dirichlet(np.full(len(corners), 0.05), _TRIES) @ corners])
    for round_ in range(_ROUNDS + 1):
        estimate = model.estimate(dict(zip(names, points.T, strict=True)))
        flagged = sum(rows.astype(float) for rows, _ in estimate.warnings)
        best = points[np.argsort(-np.nan_to_num(estimate.value - 100 * flagged, nan=-np.inf))[:10]]
        steps = random.uniform(0, 0.93**round_, (_TRIES, 1))
        points = np.vstack([best, (1 - steps) * random.choice(best, _TRIES) + steps * random.choice(corners, _TRIES)])
    return best[0]
