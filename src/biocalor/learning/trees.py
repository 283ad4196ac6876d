"""A random forest as plain arrays: its predictions and partial dependence, without scikit-learn.

Nodes are stored level by level across all trees, and the children of the n-th split come n-th after the roots, side by
side. No index is stored, so none can point astray.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.parallel import for_blocks

LEAF = -1
WALKERS = 65_536
"""Pairs of a row and a tree that descend at once: few enough to stay in the processor's cache."""
BITSET_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Forest:
    """``numbers`` holds a split's threshold or a leaf's value; ``features`` is LEAF at a leaf."""

    inputs: int
    features: Indices
    numbers: Array
    missing_left: Mask

    @classmethod
    def from_sklearn(cls, fitted: Any) -> "Forest":
        """From a fitted RandomForestRegressor or ExtraTreesRegressor with one output."""
        return cls.with_node_values(fitted)[0]

    @classmethod
    def with_node_values(cls, fitted: Any) -> tuple["Forest", Array]:
        """As ``from_sklearn``, and the value that each node would have as a leaf."""
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        counts = np.array([tree.node_count for tree in trees])
        roots = counts.cumsum() - counts
        left, right, features, thresholds, values, missing_left = (
            np.concatenate([getattr(tree, part).ravel() for tree in trees])
            for part in ("children_left", "children_right", "feature", "threshold", "value", "missing_go_to_left")
        )
        children = np.column_stack([left, right]) + np.repeat(roots, counts)[:, None]
        levels = [roots]
        while len(levels[-1]):
            levels.append(children[levels[-1][left[levels[-1]] >= 0]].ravel())
        order = np.concatenate(levels)
        split = left[order] >= 0
        forest = cls(
            int(fitted.n_features_in_),
            np.where(split, features[order], LEAF).astype(np.intp),
            np.where(split, thresholds[order], values[order]),
            split & (missing_left[order] > 0),
        )
        return forest, values[order]

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        return {
            f"{prefix}features": self.features.astype(np.int16 if self.inputs < 2**15 else np.int32),
            f"{prefix}numbers": self.numbers,
            f"{prefix}missing_left": self.missing_left,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], inputs: int, prefix: str = "") -> "Forest":
        """Raises ValueError unless the arrays make a forest over ``inputs`` columns."""
        features, numbers, missing_left = (arrays[prefix + part] for part in ("features", "numbers", "missing_left"))
        if features.ndim != 1 or not features.shape == numbers.shape == missing_left.shape:
            raise ValueError("the arrays of a forest differ in shape")
        forest = cls(inputs, features.astype(np.intp), numbers.astype(float), missing_left.astype(bool))
        if forest.trees < 1 or forest.features.min() < LEAF or forest.features.max() >= inputs:
            raise ValueError("a forest has no tree, or splits on an input that it lacks")
        splits = np.flatnonzero(forest.features != LEAF)
        if (forest.left[splits] <= splits).any() or not np.isfinite(np.delete(forest.numbers, splits)).all():
            raise ValueError("a forest's nodes do not make trees")
        return forest

    @cached_property
    def trees(self) -> int:
        return len(self.features) - 2 * int((self.features != LEAF).sum())

    @cached_property
    def left(self) -> Indices:
        """Each split's left child, which the right one follows. A leaf leads to itself."""
        split = self.features != LEAF
        return np.where(split, self.trees + 2 * (split.cumsum() - 1), np.arange(len(split)))

    @cached_property
    def _tests(self) -> tuple[Indices, Array]:
        """Each node's column of ``_gaps_both_ways`` and the threshold above which a row goes right."""
        leaf = self.features == LEAF
        thresholds = np.minimum(self.numbers, np.finfo(float).max)  # an infinite one parts the gaps from the rest
        return np.where(leaf, 0, self.features + self.inputs * self.missing_left), np.where(leaf, np.inf, thresholds)

    def predict(self, x: Array) -> Array:
        """The mean of the trees for each row of ``x``, which may hold NaN."""
        out = np.empty(len(x))

        def fill(rows: slice) -> None:
            *_, leaves = self.descend(x[rows])
            out[rows] = self.numbers[leaves].sum(0) / self.trees

        for_blocks(fill, len(x), max(WALKERS // self.trees, 1))
        return out

    def descend(self, x: Array, depths: Sequence[int] = ()) -> Iterator[Indices]:
        """The node, trees by rows, that each row has reached at each of the ascending ``depths``, and at the end."""
        cells = _gaps_both_ways(x).ravel()
        columns, thresholds = self._tests
        reached = np.repeat(np.arange(self.trees), len(x))
        walking, nodes = np.arange(len(reached)), reached.copy()
        starts = np.tile(np.arange(len(x)) * 2 * self.inputs, self.trees)
        depth = 0
        for stop in (*depths, len(self.features)):
            while depth < stop and len(walking):
                steps = min(stop - depth, 4)
                for _ in range(steps):
                    nodes = self.left.take(nodes) + (cells.take(starts + columns.take(nodes)) > thresholds.take(nodes))
                depth += steps
                reached[walking] = nodes
                going = np.flatnonzero(self.features.take(nodes) != LEAF)
                walking, nodes, starts = walking.take(going), nodes.take(going), starts.take(going)
            yield reached.reshape(self.trees, len(x)).copy()

    def partial_dependence(self, x: Array, grids: Mapping[int, Array]) -> Array:
        """The mean prediction over the rows of ``x``, with the columns of ``grids`` at each of their ascending values.

        It equals predicting every row at every point, but visits each node once: a leaf adds its value, times the
        number of rows that the other columns lead to it, to the box of grid points that lead to it.
        """
        shape = [len(grid) + 1 for grid in grids.values()]
        leaves = self.features == LEAF
        weights = sum(
            self._rows_reaching(x[at : at + BITSET_ROWS], list(grids)) for at in range(0, len(x), BITSET_ROWS)
        )
        weights = (weights * np.where(leaves, self.numbers, 0))[leaves]
        boxes = [self._points_reaching(feature, grid)[:, leaves] for feature, grid in grids.items()]
        steps = np.zeros(shape)
        for corner in product((0, 1), repeat=len(grids)):
            places = np.ravel_multi_index([box[end] for box, end in zip(boxes, corner, strict=True)], shape)
            steps += (-1) ** sum(corner) * np.bincount(places, weights, steps.size).reshape(shape)
        for axis in range(len(grids)):
            steps = steps.cumsum(axis)
        return steps[(slice(-1),) * len(grids)] / (len(x) * self.trees)

    def _levels(self) -> Iterator[Indices]:
        """The splits of each depth."""
        start, stop = 0, self.trees
        while len(splits := start + np.flatnonzero(self.features[start:stop] != LEAF)):
            yield splits
            start, stop = stop, stop + 2 * len(splits)

    def _points_reaching(self, feature: int, grid: Array) -> Indices:
        """Each node's first grid point and the one past its last."""
        points = grid.astype(np.float32).astype(float)
        box = np.tile([[0], [len(grid)]], len(self.features))
        for splits in self._levels():
            box[:, self.left[splits]] = box[:, self.left[splits] + 1] = box[:, splits]
            own = splits[self.features[splits] == feature]
            cut = np.clip(np.searchsorted(points, self.numbers[own], side="right"), *box[:, own])
            box[1, self.left[own]] = box[0, self.left[own] + 1] = cut
        return box

    def _rows_reaching(self, x: Array, free: list[int]) -> Indices:
        """How many rows reach each node if splits on the ``free`` columns let every row go both ways."""
        cells = _gaps_both_ways(x).T
        columns, thresholds = self._tests
        words = -(-len(x) // 64)
        bits = np.zeros((len(x), words), dtype=np.uint64)
        bits[np.arange(len(x)), np.arange(len(x)) // 64] = np.uint64(1) << np.arange(len(x), dtype=np.uint64) % 64
        lowest = np.zeros((len(cells), len(x) + 1, words), dtype=np.uint64)  # the set of a column's n lowest rows
        ranks = np.zeros(len(columns), dtype=np.intp)
        for column, values in enumerate(cells):
            order = values.argsort()
            lowest[column, 1:] = bits[order].cumsum(0)
            testing = columns == column
            ranks[testing] = np.searchsorted(values[order], thresholds[testing], side="right")
        rows = np.tile(lowest[0, -1], (self.trees, 1))
        counts, start = [np.full(self.trees, len(x))], 0
        for splits in self._levels():
            parents, start = rows[splits - start], start + len(rows)
            going_left = lowest[columns[splits], ranks[splits]]
            both_ways = np.isin(self.features[splits], free)[:, None] * ~np.uint64(0)
            rows = np.hstack([parents & (going_left | both_ways), parents & (~going_left | both_ways)])
            rows = rows.reshape(-1, words)
            counts.append(np.bitwise_count(rows).sum(1, dtype=np.intp))
        return np.concatenate(counts)


def _gaps_both_ways(x: Array) -> Array:
    """The columns rounded to single precision, as scikit-learn sees them: with gaps going right, then going left."""
    largest = float(np.finfo(np.float32).max)
    rounded = np.clip(x, -largest, largest).astype(np.float32).astype(float)
    gaps = np.isnan(rounded)
    return np.hstack([np.where(gaps, np.inf, rounded), np.where(gaps, -np.inf, rounded)])
