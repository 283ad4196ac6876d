"""The arithmetic of a mix, and the cheapest mix under limits. Amounts are tonnes as received."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.options import option
from biocalor.trade.limits import Limit
from biocalor.trade.properties import Properties, Property

_Z_OF_INTERVAL = NormalDist().inv_cdf(0.95)


def weights(properties: Properties, key: str) -> Array:
    """What a tonne of each feed counts for in the mean: dry quantities mix by dry mass."""
    moisture = properties["moisture"].value
    return 1 - moisture / 100 if key.endswith("_dry") else np.ones(len(moisture))


def mixed(properties: Properties, key: str, amounts: Array) -> Property:
    """A property of the mix. Errors of one model are taken to move together, so mixing does not narrow an interval."""
    used, fuel = amounts > 0, properties[key]
    shares = (amounts * weights(properties, key))[used]
    value, low, high = (np.array([shares @ end[used] / shares.sum()]) for end in (fuel.value, fuel.low, fuel.high))
    return Property(value, low, high, np.array([fuel.predicted[used].any()]))


def cautious(fuel: Property, limit: Limit, chance: float) -> Array:
    """Values that a prediction stays within with ``chance``; for ``<x``, the worse end."""
    reach = (fuel.high if limit.upper else fuel.low) - fuel.value
    return fuel.value + reach * np.where(fuel.predicted, NormalDist().inv_cdf(chance) / _Z_OF_INTERVAL, 1)


@dataclass(frozen=True)
class Order:
    """What to buy: amounts x that sum to ``total``, at the least ``price @ x``."""

    price: Array
    stock: Array
    total: float
    stock_in_words: str


def cheapest(properties: Properties, limits: list[Limit], order: Order, chance: float) -> Array:
    """The amount of each feed. Feeds that are errors get none."""
    from scipy.optimize import linprog

    usable = ~properties.fuels.notes.failed
    walls = np.zeros((len(limits), usable.sum()))
    for wall, limit in zip(walls, limits, strict=True):
        excess = (cautious(properties[limit.key], limit, chance) - limit.bound) * weights(properties, limit.key)
        wall[:] = (excess if limit.upper else -excess)[usable] / max(limit.bound, 0.01)

    def solve(kept: list[int]) -> Array | None:
        rows = [place for place in kept if place < len(limits)]
        most = order.stock[usable] if len(limits) in kept else np.full(usable.sum(), np.inf)
        bounds = np.column_stack([np.zeros(len(most)), most / order.total])
        found = linprog(
            order.price[usable], walls[rows], np.zeros(len(rows)), [np.ones(len(most))], [1], bounds, method="highs"
        )
        return found.x * order.total if found.success else None

    conflict = list(range(len(limits) + 1))  # the last stands for the stock
    if (solution := solve(conflict)) is not None:
        amounts = np.zeros(len(usable))
        amounts[usable] = np.where(solution > 1e-9 * solution.sum(), solution, 0)
        return amounts
    for place in list(conflict):
        if solve(rest := [other for other in conflict if other != place]) is None:
            conflict = rest
    named = [str(limits[place]) if place < len(limits) else order.stock_in_words for place in conflict]
    guarded = any(properties[limits[place].key].predicted[usable].any() for place in conflict if place < len(limits))
    advice = f" Predicted values keep a margin for a {chance:.0%} chance; measure them, or lower {option('chance')}."
    advice = advice if guarded else ""
    if len(named) > 1:
        raise InputError(f"No mix meets these together: {'; '.join(named)}. Relax one of them.{advice}")
    raise InputError(f"No mix of these feeds can meet this: {named[0] if named else 'a net value above zero'}.{advice}")
