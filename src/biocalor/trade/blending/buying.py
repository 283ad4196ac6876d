"""The cheapest mix within limits, stocks and shares, and what each of those costs."""

from dataclasses import dataclass, replace

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.options import option
from biocalor.trade.blending.linear import Programme, Solution, one_sided, solve, touching
from biocalor.trade.blending.mixing import cautious, weights
from biocalor.trade.blending.shares import ShareLimit
from biocalor.trade.limits import MAX_LIMITS, Limit
from biocalor.trade.properties import Properties

_MOST_ROUNDS = 20
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Order:
    """What to buy. Each array has an entry for every feed; prices are per tonne as received."""

    price: Array
    stock: Array
    """Infinite where it is not limited."""
    tonnes: float | None
    """Without it, the stock only tells which feeds there are."""
    share_limits: list[ShareLimit]
    net: Array | None
    """GJ in a tonne, if the mix is to be cheapest per GJ and not per tonne."""


@dataclass(frozen=True)
class Binding:
    """A constraint that raises the cost."""

    words: str
    shadow_price: float
    """What the mix would save, per tonne or GJ, for each unit by which the constraint gave way. For a stock it is the
    whole saving from one more tonne."""
    step: str
    saving_without: float = np.nan
    """Per tonne or GJ, if a limit on a property were dropped."""
    of_stock: bool = False


@dataclass(frozen=True)
class Purchase:
    share: Array
    """By mass as received; they sum to 1."""
    binding: list[Binding]
    entry_price: Array
    """Per tonne: below it an unused feed would enter the mix. NaN for the others, and where no price would do."""


@dataclass(frozen=True)
class _Wall:
    """``(counts * (values - bound)) @ x`` is at most 0, or with ``sign`` -1 at least 0."""

    words: str
    counts: Array
    values: Array
    bound: float
    sign: int
    step: str

    @property
    def scale(self) -> float:
        return max(abs(self.bound), 0.01)

    @property
    def row(self) -> Array:
        return self.sign * self.counts * (self.values - self.bound) / self.scale


class _Search:
    """The programme over the usable feeds, any of whose constraints can be left out by its words."""

    def __init__(self, properties: Properties, limits: list[Limit], order: Order, chance: float) -> None:
        self.usable, self.order = ~properties.fuels.notes.failed, order
        usable = self.usable
        self.names = properties.fuels.names.filter(usable)
        self.net = np.ones(usable.sum()) if order.net is None else order.net[usable]
        self.walls = [
            _Wall(
                str(one),
                weights(properties, one.key)[usable],
                cautious(properties[one.key], one, chance)[usable],
                one.bound,
                1 if one.upper else -1,
                one.step,
            )
            for one in limits
        ]
        stock = order.stock[usable]
        self.stock_words = f"{order.tonnes:,g} t from the stock" if order.tonnes else "only feeds in stock"
        self.stock = stock / order.tonnes if order.tonnes else np.where(stock > 0, np.inf, 0)
        self.ends: dict[str, Array] = {}
        for limit in order.share_limits:
            shares = limit.shares[usable]
            if limit.counts is None:
                self.ends[limit.words] = shares
                continue
            if len(feeds := np.flatnonzero(~np.isnan(shares))) > MAX_LIMITS:
                raise InputError(f"At most {MAX_LIMITS:,} feeds can have a limit on their share of {limit.measure}.")
            for feed in feeds:
                own, words = 100.0 * (np.arange(len(shares)) == feed), limit.of(self.names[int(feed)], shares[feed])
                wall = _Wall(
                    words, limit.counts[usable], own, 100 * shares[feed], 1 if limit.upper else -1, "percentage point"
                )
                self.walls.append(wall)
        self.rows = np.array([wall.row for wall in self.walls]).reshape(len(self.walls), len(stock))

    def programme(self, without: set[str]) -> Programme:
        least, most = np.zeros(len(self.stock)), np.full(len(self.stock), np.inf)
        if self.stock_words not in without:
            most = self.stock
        for limit in self.order.share_limits:
            if limit.words in self.ends.keys() - without:
                ends = self.ends[limit.words]
                least, most = (least, np.fmin(most, ends)) if limit.upper else (np.fmax(least, ends), most)
        rows = self.rows[np.array([wall.words not in without for wall in self.walls], dtype=bool)]
        return Programme(self.order.price[self.usable], rows, np.zeros(len(rows)), least, most)

    def cost(self, x: Array) -> float:
        return float(self.order.price[self.usable] @ x / max(float(self.net @ x), 1e-3))

    def best(self, *without: str) -> tuple[Programme, Solution] | None:
        """A cost per GJ is least where no mix gains at that ratio (Dinkelbach's method)."""
        programme = self.programme(set(without))
        price, solution = programme.cost, solve(programme)
        for _ in range(_MOST_ROUNDS if self.order.net is not None else 0):
            if solution is None:
                break
            ratio = self.cost(solution.x)
            solution = solve(programme := replace(programme, cost=price - ratio * self.net))
            if solution and self.cost(solution.x) > ratio - 1e-10:
                break
        return (programme, solution) if solution else None

    def conflict(self) -> list[str]:
        """A set of constraints that no mix meets, and from which none can be spared."""
        every, spared = [*(wall.words for wall in self.walls), *self.ends, self.stock_words], set[str]()
        for words in every:
            if solve(self.programme({*spared, words})) is None:
                spared.add(words)
        return [words for words in every if words not in spared]


def cheapest(properties: Properties, limits: list[Limit], order: Order, chance: float) -> Purchase:
    """Feeds that are errors get no share."""
    search = _Search(properties, limits, order, chance)
    if (found := search.best()) is None:
        named = search.conflict()
        guarded = any(properties[one.key].predicted[search.usable].any() for one in limits if str(one) in named)
        advice = (
            f" Predicted values keep a margin for a {chance:.0%} chance; measure them, or lower {option('chance')}."
        )
        advice = advice if guarded else ""
        fuels = properties.fuels
        for row in np.flatnonzero(fuels.notes.failed & ~fuels.table.summary_rows)[:3]:
            advice += f" Not counted: {fuels.table.place(row)}: {fuels.notes.columns()['notes'][int(row)]}"
        if len(named) > 1:
            raise InputError(f"No mix meets these together: {'; '.join(named)}. Relax one of them.{advice}")
        raise InputError(f"No mix of these feeds can meet this: {''.join(named)}.{advice}")
    programme, solution = found
    x, (prices, more, less) = solution.x, one_sided(programme, solution)
    yielded, binding = float(search.net @ x), []
    for place in np.flatnonzero(prices > _NEGLIGIBLE):
        wall, freed = search.walls[place], search.best(search.walls[place].words) if place < len(limits) else None
        price = prices[place] * (wall.counts @ x) / wall.scale / yielded
        binding.append(
            Binding(wall.words, price, wall.step, search.cost(x) - search.cost(freed[1].x) if freed else np.nan)
        )
    _, on_least, on_most = touching(programme, x)
    held = on_least & (x > 0) & (less > _NEGLIGIBLE), on_most & (more < -_NEGLIGIBLE)
    binding += _held_feeds(search, programme, held, np.where(held[0], less, -more), yielded)
    share, entry = np.zeros(len(order.price)), np.full(len(order.price), np.nan)
    share[search.usable] = x / x.sum()
    entry[search.usable] = np.where((x == 0) & ~on_most, order.price[search.usable] - more, np.nan)
    return Purchase(share, binding, entry)


def _held_feeds(
    search: _Search, programme: Programme, held: tuple[Mask, Mask], savings: Array, yielded: float
) -> list[Binding]:
    """The feeds that a least share, or a most share or their stock, holds where they are."""
    by_mass = {limit.upper: limit for limit in search.order.share_limits if limit.counts is None}
    binding = []
    for upper, feeds in zip((False, True), held, strict=True):
        for feed in np.flatnonzero(feeds):
            name, end = search.names[int(feed)], (programme.most if upper else programme.least)[feed]
            if not upper or end < search.stock[feed]:
                binding.append(Binding(by_mass[upper].of(name, end), savings[feed] / 100 / yielded, "percentage point"))
            elif search.order.tonnes:
                binding.append(
                    Binding(f"stock of {name}: {end * search.order.tonnes:,.6g} t", savings[feed], "t", of_stock=True)
                )
    return binding
