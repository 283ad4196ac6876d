"""The least-cost linear programme of a mix, with what its constraints cost. HiGHS solves it."""

from dataclasses import dataclass, replace

import numpy as np

from biocalor.arrays import Array, Mask

_TOUCHING = 1e-9
_NUDGE = 1e-6  # ten times the solver's tolerance
_MOST_NUDGES = 200


@dataclass(frozen=True)
class Programme:
    """The least ``cost @ x`` with ``sum(x) = 1``, ``walls @ x <= room`` and ``least <= x <= most``."""

    cost: Array
    walls: Array
    room: Array
    least: Array
    most: Array


@dataclass(frozen=True)
class Solution:
    x: Array
    wall_prices: Array
    """How fast the cost falls as each wall gives way."""
    reduced_costs: Array
    """How fast it rises with each x, the others adapting: positive on a least, and negative on a most."""


def solve(programme: Programme) -> Solution | None:
    """None if nothing meets the constraints."""
    import highspy

    count, (rows, columns) = len(programme.cost), np.nonzero(programme.walls)
    if (programme.least > programme.most).any():
        return None
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")  # its search for dominated columns is quadratic in the feeds
    none, every = np.zeros(0, dtype=np.int32), np.arange(count, dtype=np.int32)
    highs.addCols(count, programme.cost, programme.least, programme.most, 0, none, none, np.zeros(0))
    walls = len(programme.room)
    starts = np.searchsorted(rows, np.arange(walls)).astype(np.int32)
    entries = len(rows), starts, columns.astype(np.int32), programme.walls[rows, columns]
    highs.addRows(walls, np.full(walls, -np.inf), programme.room, *entries)
    highs.addRow(1, 1, count, every, np.ones(count))
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    found = highs.getSolution()
    x = np.array(found.col_value)
    return Solution(np.where(x > _TOUCHING, x, 0), -np.array(found.row_dual)[:-1], np.array(found.col_dual))


def touching(programme: Programme, x: Array) -> tuple[Mask, Mask, Mask]:
    """The walls, leasts and mosts that x stands on."""
    gaps = programme.room - programme.walls @ x, x - programme.least, programme.most - x
    return gaps[0] < _TOUCHING, gaps[1] < _TOUCHING, gaps[2] < _TOUCHING


def one_sided(programme: Programme, solution: Solution) -> tuple[Array, Array, Array]:
    """The wall prices, and the reduced costs of a little more and of a little less of each x; NaN where impossible.

    Where more constraints meet than fix the mix, as when two stocks make just the amount needed, the solver's prices
    are one choice of many. Each is then taken from a programme that is nudged in its own direction.
    """
    walls, on_least, on_most = touching(programme, solution.x)
    prices, more, less = solution.wall_prices.copy(), solution.reduced_costs.copy(), solution.reduced_costs.copy()
    if (~on_least & ~on_most).sum() > walls.sum():
        return prices, more, less

    def nudged(place: int, **steps: float) -> Solution | None:
        ends = {name: getattr(programme, name).copy() for name in steps}
        for name, step in steps.items():
            ends[name][place] += step
        return solve(replace(programme, **ends))

    allowed = max(1, min(_MOST_NUDGES, 200_000 // len(solution.x)))
    for place in np.flatnonzero(walls)[:allowed]:
        prices[place] = found.wall_prices[place] if (found := nudged(place, room=_NUDGE)) else np.nan
    for place in np.flatnonzero(on_least & (solution.x > 0))[:allowed]:
        less[place] = found.reduced_costs[place] if (found := nudged(place, least=-_NUDGE)) else np.nan
    bound = np.flatnonzero(on_most | (solution.x == 0))
    for place in bound[np.argsort(more[bound])][:allowed]:
        found = nudged(place, most=_NUDGE) if on_most[place] else nudged(place, least=_NUDGE)
        more[place] = found.reduced_costs[place] if found else np.nan
    return prices, more, less
