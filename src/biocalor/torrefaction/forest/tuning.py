"""Cross-validating a grid of forests from one forest for each fold and number of features.

The first trees of a large forest are a smaller forest, and a deep tree cut off at some depth is a shallower tree.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.parallel import parallel_map
from biocalor.learning.trees import Forest


@dataclass(frozen=True)
class Settings:
    """scikit-learn's ``n_estimators``, ``max_depth`` and ``max_features`` (a share of the inputs)."""

    trees: int
    depth: int | None
    features: float


@dataclass(frozen=True)
class Grid:
    """The values to try, each ascending."""

    trees: tuple[int, ...] = (50, 100, 150, 200)
    depths: tuple[int, ...] = (4, 8, 12, 16, 32, 48)
    features: tuple[float, ...] = (0.25, 0.4, 0.6)

    def best(self, errors: Array) -> Settings:
        """The settings with the least error; of equals, the smallest forest."""
        features, depth, trees = np.unravel_index(errors.argmin(), errors.shape)
        return Settings(self.trees[trees], self.depths[depth], self.features[features])


def grow(x: Array, y: Array, settings: Settings, seed: int, *, out_of_bag: bool = False) -> Any:
    """scikit-learn's fitted forest."""
    from sklearn import config_context
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(
        settings.trees,
        max_depth=settings.depth,
        max_features=settings.features,
        oob_score=out_of_bag,
        random_state=seed,
    )
    with config_context(skip_parameter_validation=True):
        return forest.fit(x, y)


def fold_errors(x: Array, y: Array, grid: Grid, seed: int, job: tuple[float, tuple[Indices, Indices]]) -> Array:
    """The mean squared error on one fold with one share of features, depths by trees."""
    features, (training, held) = job
    fitted = grow(x[training], y[training], Settings(grid.trees[-1], grid.depths[-1], features), seed)
    forest, node_values = Forest.with_node_values(fitted)
    sizes = np.array(grid.trees)
    *at_depths, _ = forest.descend(x[held], grid.depths)
    predictions = np.stack([node_values[nodes].cumsum(0)[sizes - 1] / sizes[:, None] for nodes in at_depths])
    return ((predictions - y[held]) ** 2).mean(2)


def cross_validate(x: Array, y: Array, folds: list[tuple[Indices, Indices]], grid: Grid, seed: int = 0) -> Array:
    """The mean squared error, averaged over ``folds``, for each point of the grid: features by depths by trees."""
    counts = [max(1, int(share * x.shape[1])) for share in grid.features]
    distinct = dict(zip(counts, grid.features, strict=True))
    jobs = list(product(distinct.values(), folds))
    errors = parallel_map(partial(fold_errors, x, y, grid, seed), jobs, "Tuning a forest", threads=False)
    means = np.reshape(errors, (len(distinct), len(folds), len(grid.depths), len(grid.trees))).mean(1)
    return means[[list(distinct).index(count) for count in counts]]
