"""``fuel blend``: the properties of a given mix, or the least-cost mix under limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.quantities import COMPOSITION
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.hhv.models import ModelChoice
from biocalor.jobs.definition import job
from biocalor.jobs.fuel._options import Maximum, Minimum, Moisture
from biocalor.jobs.result import Result, predicted_columns
from biocalor.learning.intervals import Interval, chance_as_fraction
from biocalor.messages import Finding, Guess
from biocalor.options import Hint, option, setting
from biocalor.tables.read import TableSource
from biocalor.tables.table import Table
from biocalor.trade.amounts import read_stock
from biocalor.trade.blending.buying import Binding, Order, Purchase, cheapest
from biocalor.trade.blending.mixing import checked, mixed, mixes_by, weights
from biocalor.trade.blending.shares import ShareLimit, given_mix, read_share_limit
from biocalor.trade.limits import PASSED, VERDICTS, Limit, matched, own_limits
from biocalor.trade.prices import Prices, read_prices
from biocalor.trade.properties import Properties, around, read_properties

_KEYS = ("lhv_ar", "hhv_ar", "lhv_dry", "hhv_dry", "moisture", *(f"{name}_dry" for name in COMPOSITION))
_TOLD = 5
_LIMITS = {
    **{"limit": pl.String, "expected": pl.Float64, "with_margin": pl.Float64, "verdict": pl.String},
    **{"binds": pl.Boolean, "shadow_price": pl.Float64, "shadow_price_unit": pl.String, "saving_without": pl.Float64},
}


@dataclass(eq=False, repr=False, kw_only=True)
class Blended(Result):
    feeds: Table
    """It is no ``source``, since the blend adds a row."""

    @property
    def measured(self) -> set[str]:
        return self.feeds.measured


@job
def blend(
    table: TableSource,
    *,
    shares: Annotated[Mapping[str, float] | None, Hint(flags=("--share",))] = None,
    minimum: Minimum = None,
    maximum: Maximum = None,
    min_share: Annotated[Mapping[str, float] | None, Hint(label="Least share", group="Shares")] = None,
    max_share: Annotated[Mapping[str, float] | None, Hint(label="Most share", group="Shares")] = None,
    tonnes: Annotated[float | None, Hint(label="Tonnes wanted")] = None,
    per: Annotated[Literal["tonne", "gj"], Hint(label="Cheapest per")] = "tonne",
    chance: Annotated[float, Hint(label="Chance of keeping the limits (%)")] = 90,
    model: ModelChoice = None,
    moisture: Moisture = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """The properties of a given mix (a share column), or the cheapest mix within limits (a price column).

    The table has each feed's share by mass as received and, for an unused one, the entry_price below which it would be
    bought; its last row is the blend. A further table tells which limits bind, and what each costs.

    Parameters
    ----------
    shares
        FEED=SHARE by mass as received, in place of a share column.
    min_share
        FEED=PERCENT, the least of the blend's mass that a feed must be, in place of a min_share column.
    max_share
        FEED=PERCENT, the most that it may be, in place of a max_share column.
    tonnes
        How much blend is needed, which a stock column then limits.
    per
        Whether the mix is cheapest per tonne or per GJ of net value.
    chance
        How sure a limit on a predicted quantity must be, in percent; 50 keeps no margin.
    """
    chance = chance_as_fraction(chance)
    if tonnes is not None and tonnes <= 0:
        raise InputError(f"{option('tonnes')} must be above 0.")
    limits = own_limits(minimum, maximum)
    for limit in limits:
        mixes_by(limit.key)
    properties = read_properties(table, model, moisture, **options)
    fuels, limits = properties.fuels, matched(limits, properties)
    fuels.messages += [Guess(f'"{one.key}" is mixed by {mixes_by(one.key)}.') for one in limits if not one.name]
    _require_moisture(properties, limits)
    prices, stock = read_prices(properties, options), read_stock(properties, options)
    share_limits = [
        one
        for name, given in (("min_share", min_share), ("max_share", max_share))
        if (one := read_share_limit(properties, name, _by_feed(fuels, given, name, 100) if given else None))
    ]
    priced = not np.isnan(prices.per_tonne).all()
    given = (
        _by_feed(fuels, shares, "shares")
        if shares
        else given_mix(properties, options, might_buy=priced and bool(limits or tonnes))
    )
    if given is not None:
        purchase = Purchase(_usable_mix(fuels, np.nan_to_num(given)), [], np.full(len(fuels), np.nan))
        for one in share_limits:
            fuels.notes.warn(one.broken(purchase.share), f"The feed's share is outside {one.words}.")
    elif priced:
        net = properties["lhv_ar"].value if per == "gj" else None
        order = Order(prices.per_tonne, np.where(np.isnan(stock), np.inf, stock), tonnes, share_limits, net)
        _leave_out(properties, limits, order, share_limits)
        purchase = cheapest(properties, limits, order, chance)
    else:
        _refuse_errors(fuels, np.zeros(len(fuels), dtype=bool))
        raise InputError(
            f"{fuels.table.name} needs a share column (or {option('shares')}) for a given mix, "
            "or a price column for the cheapest."
        )
    _check_stock(fuels, purchase.share, stock, tonnes)
    verdicts = _limit_table(properties, limits, purchase, chance, None if given is not None else per)
    return _result(properties, limits, purchase, prices, tonnes, verdicts)


def _require_moisture(properties: Properties, limits: list[Limit]) -> None:
    fuels = properties.fuels
    missing = np.isnan(fuels.moisture)
    if (missing | fuels.notes.failed).all() and not fuels.notes.failed.all():
        if needs := [limit for limit in limits if limit.key == "moisture" or limit.key.endswith("_ar")]:
            raise InputError(
                f"{fuels.table.name} has no moisture, which this limit needs: {needs[0]}. "
                f"Add it, or {setting(moisture=...)}."
            )
        fuels.moisture = np.zeros(len(fuels))
        properties.set("moisture", around(fuels.moisture))
        properties.provenance["masses"] = "dry"
        fuels.messages.append(Guess("There is no moisture, so shares, tonnes and prices are of dry fuel."))
    else:
        fuels.notes.error(missing, f"The feed has no moisture. Add it, or {setting(moisture=...)}.")


def _by_feed(fuels: Fuels, shares: Mapping[str, float], given_as: str, most: float = 1e12) -> Array:
    names, values = fuels.names.str.strip_chars().str.to_lowercase(), np.full(len(fuels), np.nan)
    for name, share in shares.items():
        rows = (names == name.strip().lower()).to_numpy()
        if rows.sum() != 1 or not 0 <= share <= most:
            allowed = "from 0 to 100" if most == 100 else "of 0 or more"
            raise InputError(f'{option(given_as)} needs exactly one feed named "{name}", and a share {allowed}.')
        values[rows] = share
    return values


def _refuse_errors(fuels: Fuels, needed: Mask) -> None:
    """A mix without one of its feeds would be another mix."""
    failed = fuels.notes.failed
    for row in np.flatnonzero(failed & ~fuels.table.summary_rows & (needed | failed.all()))[:1]:
        raise InputError(f"{fuels.table.place(row)}: {fuels.notes.columns()['notes'][int(row)]}")


def _usable_mix(fuels: Fuels, amounts: Array) -> Array:
    _refuse_errors(fuels, amounts != 0)
    amounts = np.where(fuels.notes.failed, 0, amounts)
    if not amounts.sum() > 0:
        raise InputError("At least one feed needs a share above 0.")
    return amounts / amounts.sum()


def _leave_out(properties: Properties, limits: list[Limit], order: Order, share_limits: list[ShareLimit]) -> None:
    """The feeds that lack something which the search needs."""
    fuels = properties.fuels
    fuels.notes.error(np.isnan(order.price), "The feed has no price, so it is left out.")
    for limit in limits:
        unknown = ~np.isfinite(properties[limit.key].high if limit.upper else properties[limit.key].low)
        fuels.notes.error(unknown, f"The feed has no {limit.quantity}, which is limited, so it is left out.")
        unweighed = np.isnan(weights(properties, limit.key))
        fuels.notes.error(
            unweighed, f"The feed has no {mixes_by(limit.key)} to mix {limit.quantity} by, so it is left out."
        )
    if order.net is not None:
        fuels.notes.error(np.isnan(order.net), "The feed has no net value, so it is left out.")
    needed = [one.shares > 0 for one in share_limits if not one.upper]
    _refuse_errors(fuels, np.any([np.zeros(len(fuels), dtype=bool), *needed], axis=0))
    if fuels.notes.failed.all():
        raise InputError(f"{fuels.table.name} has no feed.")


def _check_stock(fuels: Fuels, share: Array, stock: Array, tonnes: float | None) -> None:
    if tonnes:
        needed = share * tonnes
        fuels.notes.warn(needed > stock * (1 + 1e-6), "The mix needs {} t, and the stock is {} t.", needed, stock)
    elif np.isfinite(stock[share > 0]).any():
        most = np.nanmin(stock[share > 0] / share[share > 0])
        fuels.messages.append(
            Finding(f"The stock makes {most:,.0f} t of this mix. {option('tonnes')} plans a given amount within it.")
        )


def _limit_table(
    properties: Properties, limits: list[Limit], purchase: Purchase, chance: float, per: str | None
) -> pl.DataFrame:
    """Every limit on a property, then the stocks and shares that bind. A given mix has no ``per``, and no costs."""

    def costs(one: Binding) -> tuple[float, str, float]:
        unit = (
            "for each further t"
            if one.of_stock
            else f"per {'GJ' if per == 'gj' else 't'} of blend, for each {one.step}"
        )
        return one.shadow_price, unit, one.saving_without

    binding = {one.words: one for one in purchase.binding}
    rows: list[tuple[object, ...]] = []
    for limit in limits:
        expected, assured, verdict = checked(properties, limit, purchase.share, chance)
        binds = str(limit) in binding
        cost = costs(binding.pop(str(limit), Binding("", 0, limit.step, 0)))
        rows.append((str(limit), expected, assured, VERDICTS[verdict], binds, *cost))
    rows += [(words, None, None, VERDICTS[PASSED], True, *costs(one)) for words, one in binding.items()]
    if any(properties[limit.key].predicted[purchase.share > 0].any() for limit in limits):
        properties.fuels.messages.append(
            f"Limits on predicted values keep a margin, for a {chance:.0%} chance of meeting each."
        )
    table = pl.DataFrame(rows, _LIMITS, orient="row").fill_nan(None).with_columns(pl.col(pl.Float64).round(6))
    return table if per else table[:, :4]


def _result(
    properties: Properties,
    limits: list[Limit],
    purchase: Purchase,
    prices: Prices,
    tonnes: float | None,
    verdicts: pl.DataFrame,
) -> Result:
    fuels, share, dry_masses = properties.fuels, purchase.share, "masses" in properties.provenance
    columns: dict[str, Array] = {"share": 100 * np.append(share, 1)}
    if tonnes:
        columns["tonnes"] = tonnes * np.append(share, 1)
    headers = {one.key: one.key if one.name else f"blend_{one.key}" for one in limits}
    for key in dict.fromkeys([*_KEYS, *headers]):
        both = Interval(*map(np.append, properties[key], mixed(properties, key, share)))
        if dry_masses and (key == "moisture" or key.endswith("_ar")):
            continue
        if key in ("lhv_ar", "hhv_ar", "lhv_dry", "hhv_dry"):
            columns |= predicted_columns(key, both)
            headers[key] = f"predicted_{key}" if key in headers else ""
        elif not np.isnan(both.value).all():
            columns["moisture_ar" if key == "moisture" else headers.get(key, key)] = both.value
    if not np.isnan(price := prices.per_tonne).all():
        net = np.append(properties["lhv_ar"].value, mixed(properties, "lhv_ar", share).value)
        columns["cost_per_tonne"] = np.append(price, share[share > 0] @ price[share > 0])
        columns["cost_per_gj"] = columns["cost_per_tonne"] / np.where(net > 0, net, np.nan)
    if "binds" in verdicts.columns:
        columns["entry_price"] = np.append(purchase.entry_price / prices.units_per_tonne / prices.money, np.nan)
        columns["entry_price_per_tonne"] = np.append(purchase.entry_price, np.nan)

    unmet = verdicts.filter(pl.col("verdict") != VERDICTS[PASSED]).select("verdict", "limit").iter_rows()
    said = " ".join(f"{verdict.capitalize()}: {words}." for verdict, words in unmet)
    last = {"status": "warning" if said else "ok", "notes": said}
    added: dict[str, Array | pl.Series] = {"feed": fuels.names.extend_constant("Blend", 1)}
    added |= {key: values.round(4) for key, values in columns.items()}
    texts = {**properties.columns(), **fuels.notes.columns()}
    added |= {key: values.extend_constant(last.get(key), 1) for key, values in texts.items()}
    entering = ["entry_price"] if not np.isnan(purchase.entry_price).all() else []
    shown = ["feed", "share", "tonnes", f"predicted_lhv_{'dry' if dry_masses else 'ar'}", "moisture_ar", "ash_dry"]
    shown += [*headers.values(), "cost_per_tonne", "cost_per_gj", *entering]
    units = "Shares are percent by mass. The last row is the blend; cost per GJ is on its net value."
    if entering:
        units += " An unused feed would be bought below its entry_price, in the unit of its price."
    return Blended(
        fuels.table.with_blank_row().extended(added),
        [*fuels.messages, Finding(units), *_what_binds(verdicts)],
        properties.provenance,
        tables={"limits": verdicts} if len(verdicts) else {},
        shown=[name for name in dict.fromkeys(shown) if name in added],
        feeds=fuels.table,
    )


def _what_binds(verdicts: pl.DataFrame) -> list[str]:
    binding = verdicts.filter("binds") if "binds" in verdicts.columns else verdicts.clear()
    lines = []
    for row in binding.head(_TOLD).iter_rows(named=True):
        without = f", and dropping it saves {row['saving_without']:,.4g}" if row["saving_without"] else ""
        lines.append(
            f"Binds: {row['limit']}. Easing it saves {row['shadow_price']:,.4g} {row['shadow_price_unit']}{without}."
        )
    if len(binding) > _TOLD:
        lines.append(f"{len(binding) - _TOLD:,} more bind; a workbook or report lists them all.")
    return list(map(Finding, lines))
