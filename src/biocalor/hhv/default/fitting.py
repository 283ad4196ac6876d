"""Fitting the lattices.

Each lattice is the mean of two learners that err differently, tabulated and then made to rise with carbon: a kernel
regression and a median forest, both on top of a straight line. Errors in compiled fuel data are heavy-tailed, so all
three minimise absolute rather than squared error.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor

from biocalor.arrays import Array, Indices, Mask
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.default.lattice import Lattice, coordinates
from biocalor.learning.inputs import Inputs, count

_WITH_ASH = [("carbon", "ash", "hydrogen", "nitrogen", "sulfur")[:size] for size in (5, 4, 3, 2)]
_ELEMENTS = [("carbon", "hydrogen", "nitrogen")[:size] for size in (3, 2, 1)]
_PROXIMATE = ("fixed_carbon", "ash")
INPUT_SETS = [*_WITH_ASH[:3], *_ELEMENTS[:2], _WITH_ASH[3], _ELEMENTS[2], _PROXIMATE]
INPUT_SETS += [("ash",), ("fixed_carbon",), ("volatile_matter",)]
"""In order of preference."""

# The sizes, lengths and penalties of this module were chosen by cross-validation.
_KNOTS = {"carbon": 24, "ash": 9, "hydrogen": 12, "nitrogen": 5, "sulfur": 3, "fixed_carbon": 16, "volatile_matter": 16}
_LENGTHS = {
    "carbon": 12,
    "ash": 3,
    "hydrogen": 3,
    "nitrogen": 3,
    "sulfur": 3,
    "fixed_carbon": 15,
    "volatile_matter": 15,
}
_LEAST_CARBON_SLOPE = 0.02
_TREES = 120


def has(inputs: Inputs, names: tuple[str, ...]) -> Mask:
    return np.logical_and.reduce([np.ones(count(inputs), dtype=bool), *(np.isfinite(inputs[name]) for name in names)])


def fit_lattices(inputs: Inputs, hhv: Array, rows: Indices) -> list[Lattice]:
    subsets = [(names, rows[has(inputs, names)[rows]]) for names in INPUT_SETS]
    return [fit_lattice({name: inputs[name][known] for name in names}, hhv[known]) for names, known in subsets]


def fit_lattice(inputs: Inputs, hhv: Array) -> Lattice:
    """A lattice over the inputs, in their order. It rises with the first if that is carbon."""
    names = tuple(inputs)
    points, share = coordinates(inputs, names)
    knots = [_knots(values, _KNOTS[name]) for name, values in zip(names, points, strict=True)]
    grid = np.array(np.meshgrid(*knots, indexing="ij"))
    nodes = grid.reshape(len(names), -1)

    terms = np.column_stack([points.T, np.ones(len(hhv))])
    line = least_absolute(terms * share[:, None], hhv, np.full(len(names) + 1, 1e-6))
    residual = hhv / share - terms @ line
    smooth, smooth_nodes = (_even_scale(values, names) for values in (points, nodes))
    penalty, leaf = (0.2, 2) if len(names) > 3 else (0.3, 3) if names[0] == "carbon" else (3.0, 10)
    kernel = _kernel_regression(smooth, smooth_nodes, residual, share, penalty)
    forest = _median_forest(_views(points, names, line), _views(nodes, names, line), residual, leaf)
    correction = (kernel + forest) / 2
    if {"ash", "hydrogen"} <= set(names):
        correction = _toward_formula(dict(zip(names, nodes, strict=True)), line[:-1] @ nodes + line[-1], correction)
    correction = correction.reshape(grid.shape[1:])

    tree = KDTree(smooth)
    edge = np.quantile(tree.query(smooth, 4)[0][:, -1], 0.995)
    distance = (tree.query(smooth_nodes, 3)[0][:, -1] / edge).reshape(correction.shape)
    if names[0] == "carbon":
        correction = _rising(correction, (line[0] - _LEAST_CARBON_SLOPE) * knots[0], 1 / (0.1 + distance))
    lattice = Lattice(names, knots, line, 2 * points.std(axis=1), np.stack([correction, distance], -1).astype("<f4"))
    lattice.nodes[..., 1] /= np.quantile(lattice.evaluate(inputs)[1], 0.99)
    return lattice


def _toward_formula(ash_free: Inputs, line: Array, correction: Array) -> Array:
    """Chars and coals are few in the data, and there Channiwala-Parikh does as well, so it takes over by degrees."""
    share = 1 - ash_free["ash"] / 100
    dry = {"nitrogen": share, "sulfur": 0.5 * share} | {name: values * share for name, values in ash_free.items()}
    dry["ash"] = ash_free["ash"]
    dry["oxygen"] = np.maximum(100 - sum(dry.values()), 0)
    formula = catalogue()["channiwala_parikh"].raw(dry)[0] / share
    weight = np.interp(ash_free["carbon"], [53, 72], [0, 0.75])
    return (1 - weight) * correction + weight * (formula - line)


def _knots(values: Array, size: int) -> Array:
    """Dense where the data is, and no further apart than a few even steps where it is not."""
    ordered = np.unique(values)
    rank = 0.7 * np.searchsorted(np.sort(values), ordered) / len(values) + 0.3 * (ordered - ordered[0]) / np.ptp(
        ordered
    )
    return np.interp(np.linspace(0, rank[-1], size), rank, ordered)


def _even_scale(points: Array, names: tuple[str, ...]) -> Array:
    """Rows of coordinates in which a step of one changes a fuel's character about equally."""
    squeeze = {"ash": np.log1p, "nitrogen": np.sqrt, "sulfur": np.sqrt}
    return np.column_stack(
        [squeeze.get(name, np.asarray)(x) / _LENGTHS[name] for name, x in zip(names, points, strict=True)]
    )


def least_absolute(terms: Array, target: Array, penalty: Array) -> Array:
    """Penalised coefficients of least (smoothed) absolute error, by reweighting."""
    weight, coefficients = np.ones(len(target)), np.zeros(terms.shape[1])
    for _ in range(10):
        coefficients[:] = np.linalg.solve((terms.T * weight) @ terms + np.diag(penalty), terms.T @ (weight * target))
        weight = 1 / np.hypot(target - terms @ coefficients, 0.3)
    return coefficients


def _kernel_regression(known: Array, wanted: Array, residual: Array, share: Array, penalty: float) -> Array:
    """A Matérn 3/2 kernel on a random 250 of the rows as centres."""
    centres = np.random.default_rng(0).permutation(known)[:250]

    def kernel(rows: Array) -> Array:
        distance = np.sqrt(3) * cdist(rows, centres)
        return (1 + distance) * np.exp(-distance)

    values, vectors = np.linalg.eigh(kernel(centres))
    whiten = vectors[:, values > 1e-7] / np.sqrt(values[values > 1e-7])
    terms = kernel(known) @ whiten * share[:, None]
    return kernel(wanted) @ (whiten @ least_absolute(terms, residual * share, np.full(terms.shape[1], penalty)))


def _views(points: Array, names: tuple[str, ...], line: Array) -> Array:
    """What the forest may split on: contents and the line's value, ash-free and dry, and the ratio H/C."""
    named = dict(zip(names, points, strict=True))
    views = [*points, line[:-1] @ points + line[-1]]
    if len(names) > 1:
        views.append(sum(values for name, values in named.items() if name != "ash"))
    if "ash" in names:
        views += [values * (1 - named["ash"] / 100) for values in views if values is not named["ash"]]
    if "hydrogen" in names:
        views.append(named["hydrogen"] / named["carbon"])
    return np.column_stack(views)


def _median_forest(known: Array, wanted: Array, residual: Array, leaf: int) -> Array:
    """The middle of the residuals that share leaves with each wanted row (a quantile regression forest)."""
    forest = ExtraTreesRegressor(_TREES, min_samples_leaf=leaf, max_features=0.5, random_state=0)
    forest.fit(known, residual.clip(-3, 3))
    order = np.argsort(residual)
    offsets = np.cumsum([0, *(tree.tree_.node_count for tree in forest.estimators_)])

    def membership(rows: Array) -> sparse.csr_array:
        leaves = (forest.apply(rows) + offsets[:-1]).ravel()
        starts = np.arange(0, len(leaves) + 1, _TREES)
        return sparse.csr_array((np.ones(len(leaves), np.float32), leaves, starts), shape=(len(rows), offsets[-1]))

    members = membership(known[order])
    shares = (members / np.maximum(members.sum(axis=0), 1) / _TREES).T.tocsr()
    middles = []
    for chunk in np.array_split(wanted, len(wanted) // 2000 + 1):
        cumulative = (membership(chunk) @ shares).toarray().cumsum(axis=1)
        middles.append(np.mean([residual[order][(cumulative < q).sum(axis=1)] for q in (0.4, 0.5, 0.6)], axis=0))
    return np.concatenate(middles)


def _rising(correction: Array, rise: Array, weights: Array) -> Array:
    """The nearest corrections that, added to ``rise``, never fall along the first axis."""
    columns = zip(correction.reshape(len(rise), -1).T, weights.reshape(len(rise), -1).T, strict=True)
    mended = [isotonic_regression(values + rise, weights=weight).x - rise for values, weight in columns]
    return np.array(mended).T.reshape(correction.shape)
