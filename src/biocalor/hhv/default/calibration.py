"""Fitting the default model: the lattices, each type's lines, and the intervals from errors on unseen groups.

A type's coefficients are its parent's plus its own, and its own are penalised, so a rare type borrows from its parent.
The penalties were chosen by cross-validation.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import minimize

from biocalor.arrays import Array, Indices, Mask
from biocalor.fuel.fuel_types import UNKNOWN, fuel_types
from biocalor.hhv.default.fitting import INPUT_SETS, fit_lattices, has, least_absolute
from biocalor.hhv.default.levels import Levels
from biocalor.hhv.default.model import DefaultModel, Opinions, TypedLevel, opinions
from biocalor.hhv.default.type_lines import Spread, along, ramps, terms
from biocalor.hhv.estimate import RECHECK_LEVEL
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import Inputs, ranges_of, take
from biocalor.learning.intervals import half_width
from biocalor.learning.parallel import parallel_map

_KINDS = list(fuel_types().values())
_LINEAGE = np.array(
    [[1, *(other.name in kind.lineage for other in _KINDS)] for kind in _KINDS] + [[1] + [0] * len(_KINDS)]
)
"""For each type, and last for none: a constant, then which types it is one of."""
_FAMILY = np.array([len(kind.lineage) == 1 or kind.lineage[1] == "waste" for kind in _KINDS])
"""The types that have little in common with any other."""
_WOODY = np.array([*(kind.origin == "wood" for kind in _KINDS), False])
_CLASS = np.array([*(0 if kind.origin == "wood" else 1 if "biomass" in kind.lineage else 2 for kind in _KINDS), 3])
"""Woody biomass, other raw biomass, other types, and no type."""
_ROOT = np.array([len(kind.lineage) == 1 for kind in _KINDS])
_PROXIMATE_SHARE = 0.25  # beside carbon and ash; once hydrogen is known, it adds nothing that can be measured
_LEVELS = (0.905, 0.905, 0.905, 0.93)
"""For each class; a little over 90%, as other labs' errors run larger, and the odder fuels are those without a type."""
_TAIL = 6  # degrees of freedom of the errors
_HIDDEN_WEIGHT = 0.3  # of a sample that is seen otherwise than as it was named


@dataclass(frozen=True)
class Reference:
    """Fuels with measured values."""

    analyses: Inputs
    hhv: Array
    groups: Indices
    types: Indices
    """What each fuel is known to be."""
    named: Mask
    """Whether its name says so."""
    for_lattices: Mask
    """False for fuels that teach only their own type."""

    def part(self, rows: Indices) -> "Reference":
        _, *columns = vars(self).values()
        return Reference(take(self.analyses, rows), *(values[rows] for values in columns))


def fit_default(fuels: Reference) -> DefaultModel:
    general = fuels.for_lattices
    folds = np.empty(len(general), dtype=np.intp)
    for rows in (general, ~general):
        folds[rows] = group_folds(fuels.groups[rows], 5)
    subsets = [np.arange(len(folds)), *(known for known, _ in splits(folds))]
    fit = partial(fit_lattices, fuels.analyses, fuels.hhv)
    lattices = parallel_map(fit, [rows[general[rows]] for rows in subsets], "Fitting lattices")
    weights = [{place: 1.0} for place in range(len(INPUT_SETS))]
    carbon, proximate = INPUT_SETS.index(("carbon", "ash")), INPUT_SETS.index(("fixed_carbon", "ash"))
    weights.insert(carbon, {carbon: 1 - _PROXIMATE_SHARE, proximate: _PROXIMATE_SHARE})
    ranges = ranges_of(take({**fuels.analyses, "hhv": fuels.hhv}, general))
    whole, *partial_levels = (Levels(fitted, weights, ranges) for fitted in lattices)

    needs = [*map(whole.needs, range(len(weights))), ()]
    lines = [{names: _type_lines(fuels.part(rows), names, fuels.hhv[rows]) for names in needs} for rows in subsets]
    typed, ratios = [], []
    for level, names in enumerate(needs):
        # Each fuel is seen with its type, and again with the type hidden.
        usable = np.flatnonzero(has(fuels.analyses, names))
        known, hidden = usable[fuels.types[usable] >= 0], usable[general[usable]] if names else usable[:0]
        rows, types = np.r_[known, hidden], np.r_[fuels.types[known], np.full(len(hidden), UNKNOWN)]
        order = np.argsort(folds[rows], kind="stable")
        rows, types, parts = rows[order], types[order], []
        for fold, levels in enumerate(partial_levels):
            unseen = folds[rows] == fold
            analyses = take(fuels.analyses, rows[unseen])
            lattice = levels.evaluate(level, analyses) if names else None
            parts.append(opinions(names, lines[fold + 1], analyses, types[unseen], lattice))
        held_out = Opinions(*map(np.hstack, zip(*(vars(part).values() for part in parts), strict=True)))
        shares = _shares(held_out, types, fuels.hhv[rows], alone=names in ((), ("ash",)))
        value = held_out.weighed(shares[types])
        errors = (fuels.hhv[rows] - value) / np.clip(held_out.distance, 1, 5)
        as_named = np.where(types >= 0, fuels.named[rows], ~fuels.named[rows]) & general[rows]
        weight = np.where(as_named | ~general[rows], 1, _HIDDEN_WEIGHT)
        signs = held_out.signs(value, types >= 0)
        spread, ratio = _spread(signs, types, errors, weight, folds[rows], as_named | (types < 0))
        typed.append(TypedLevel(lines[0][names], shares, _hydrogen(fuels, names, folds), spread))
        ratios.append(ratio)
    return DefaultModel(whole, typed, tuple(fuel_types()), ratios[0], {})


def _penalties(broad: float, other: float, among: Mask = _FAMILY) -> Array:
    return np.r_[1e-3, np.where(among, broad, other)]


def _by_type(rows: Array, types: Indices, target: Array, penalties: list[Array]) -> Array:
    """Each type's coefficients on ``rows``, of least absolute error."""
    design = np.hstack([_LINEAGE[types] * row[:, None] for row in rows])
    return _LINEAGE @ least_absolute(design, target, np.concatenate(penalties)).reshape(len(rows), -1).T


def _type_lines(fuels: Reference, names: tuple[str, ...], target: Array) -> Array:
    usable = has(fuels.analyses, names) & np.isfinite(target)
    rows, share = terms(take(fuels.analyses, usable), names)
    rows, target, types = rows * share, target[usable], fuels.types[usable]
    # The more the analyses tell, the less is left for the type.
    offsets = _penalties(3, 5) if "carbon" in names else _penalties(0.05, 5 if "fixed_carbon" in names else 1.5)
    typed, general = types >= 0, fuels.for_lattices[usable]
    lines = _by_type(
        rows[:, typed], types[typed], target[typed], [offsets, *[_penalties(3, 40, _ROOT)] * (len(rows) - 1)]
    )
    lines[UNKNOWN] = least_absolute(rows[:, general].T, target[general], np.full(len(rows), 1e-3))
    return lines


def _shares(held_out: Opinions, types: Indices, hhv: Array, *, alone: bool) -> Array:
    """Of each type's line and typical value. With no more than the ash, the typical value stands ``alone``."""
    typed = types >= 0
    if alone:
        shares = np.tile([0.0, 1.0], (len(_LINEAGE), 1))
    else:
        pulls = np.array([held_out.line, held_out.typical]) - held_out.lattice
        shares = _by_type(
            pulls[:, typed], types[typed], (hhv - held_out.lattice)[typed], [_penalties(5, 1e4, _ROOT)] * 2
        )
        shares = np.clip(shares, 0, 1)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
    shares[UNKNOWN] = 0
    return shares


def _hydrogen(fuels: Reference, names: tuple[str, ...], folds: Indices) -> Array:
    """Each type's line for hydrogen, and its margin: that of the nearest type with 30 samples."""
    hydrogen, (rows, share) = fuels.analyses["hydrogen"], terms(fuels.analyses, names)
    if "hydrogen" in names:
        return np.zeros((len(_LINEAGE), len(rows) + 1))
    errors = np.empty(len(hydrogen))
    for known, unseen in splits(folds):
        lines = _type_lines(fuels.part(known), names, hydrogen[known])
        errors[unseen] = share[unseen] * along(lines, fuels.types[unseen], rows[:, unseen]) - hydrogen[unseen]
    members = _LINEAGE[fuels.types] * (np.isfinite(errors) & (fuels.types >= 0))[:, None] > 0
    nearest = [np.flatnonzero(lineage * (members.sum(axis=0) >= 30))[-1] for lineage in _LINEAGE]
    margins = [half_width(errors[members[:, place]]) for place in nearest]
    return np.column_stack([_type_lines(fuels, names, hydrogen), margins])


def _spread(
    signs: Array, types: Indices, errors: Array, weight: Array, folds: Indices, judged: Mask
) -> tuple[Spread, float]:
    """The spread, sized so that unseen groups of the ``judged`` fall within it, and the 99% interval's ratio to it."""
    knots = np.array([np.quantile(sign[sign != 0], [0.01, 0.5, 0.99]) if sign.any() else [0, 1, 2] for sign in signs]).T
    knots += [[0], [1e-3], [2e-3]]
    sizes = np.empty(len(errors))
    for known, unseen in splits(folds):
        spread = _two_piece_student(signs[:, known], knots, types[known], errors[known], weight[known])
        margin, skew = spread(signs[:, unseen], types[unseen], _WOODY[types[unseen]])
        sizes[unseen] = errors[unseen] / (margin * (1 + np.sign(errors[unseen]) * skew))
    # The tails differ between broad classes of fuel, so each class is sized by its own errors.
    classes = [(judged & (_CLASS[types] == place), level) for place, level in enumerate(_LEVELS)]
    factors = np.array([half_width(sizes[rows if rows.sum() >= 50 else judged], level) for rows, level in classes])[
        _CLASS
    ]
    spread = _two_piece_student(signs, knots, types, errors, weight)
    by_type = spread.by_type + np.outer(np.log(factors), [1, 0])
    return replace(spread, by_type=by_type), half_width((sizes / factors[types])[judged], RECHECK_LEVEL)


def _two_piece_student(signs: Array, knots: Array, types: Indices, errors: Array, weight: Array) -> Spread:
    """Penalised maximum likelihood of Student's t with one scale above the value and another below."""
    bends = ramps(signs, knots).T
    centre, woody = bends.mean(axis=0), _WOODY[types, None]
    design = np.hstack([_LINEAGE[types], types[:, None] >= 0, bends - centre, woody * (bends - centre)])
    penalty = np.r_[_penalties(6, 20), 0.1, np.full(2 * len(centre), 5)]
    penalty, side = np.array([penalty, 30 * penalty + 3]), np.array([np.ones(len(errors)), np.sign(errors)])

    def loss(flat: Array) -> tuple[float, Array]:
        coefficients = flat.reshape(2, -1)
        log_scale = (side * (coefficients @ design.T)).sum(axis=0)
        misfit = (errors / np.exp(log_scale)) ** 2 / _TAIL
        slope = weight * (1 - (_TAIL + 1) * misfit / (1 + misfit))
        total = weight @ (log_scale + (_TAIL + 1) / 2 * np.log1p(misfit)) + 0.5 * np.sum(penalty * coefficients**2)
        return total, ((side * slope) @ design + penalty * coefficients).ravel()

    fitted = minimize(loss, np.zeros(penalty.size), jac=True, method="L-BFGS-B").x.reshape(2, -1)
    own, typed, shared, of_wood = np.hsplit(fitted, np.cumsum([_LINEAGE.shape[1], 1, len(centre)]))
    by_type = _LINEAGE @ own.T - shared @ centre - np.outer(_WOODY, of_wood @ centre)
    by_type[:UNKNOWN] += typed.T
    return Spread(knots, by_type, np.vstack([shared, of_wood]))
