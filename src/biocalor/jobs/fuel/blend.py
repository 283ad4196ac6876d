"""``fuel blend``: the properties of a given mix, or the least-cost mix under limits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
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
from biocalor.trade.limits import VERDICTS, Limit, own_limits
from biocalor.trade.mixing import Order, cautious, cheapest, mixed
from biocalor.trade.prices import TRADE_COLUMNS, read_trade
from biocalor.trade.properties import Properties, around, read_properties

_KEYS = ("lhv_ar", "hhv_ar", "lhv_dry", "hhv_dry", "moisture", *(f"{name}_dry" for name in COMPOSITION))


@job
def blend(
    table: TableSource,
    *,
    shares: Annotated[Mapping[str, float] | None, Hint(flags=("--share",))] = None,
    minimum: Minimum = None,
    maximum: Maximum = None,
    tonnes: float | None = None,
    per: Literal["tonne", "gj"] = "tonne",
    chance: float = 90,
    model: ModelChoice = None,
    moisture: Moisture = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """The properties of a given mix (a share column), or the cheapest mix within limits (a price column).

    The table has each feed's share by mass as received, and in a last row the blend.

    Parameters
    ----------
    shares
        FEED=SHARE by mass as received, in place of a share column.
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
    limits, overrides = own_limits(minimum, maximum), dict(options.get("columns") or {})
    named = {name: overrides.pop(name) for name in TRADE_COLUMNS if name in overrides}
    options["columns"] = overrides
    properties = read_properties(table, model, moisture, **options)
    fuels = properties.fuels
    _require_moisture(properties, limits)
    price, stock, given = read_trade(properties, named, options)

    if shares or given is not None:
        amounts = given if given is not None and not shares else _given_shares(fuels, shares or {})
        _refuse_bad_feeds(fuels, amounts)
    elif not np.isnan(price).all():
        amounts = _optimise(properties, limits, price, np.where(np.isnan(stock), np.inf, stock), tonnes, per, chance)
    else:
        raise InputError(
            f"{fuels.table.name} needs a share column (or {option('shares')}) for a given mix, "
            "or a price column for the cheapest."
        )
    share = amounts / amounts.sum()
    if tonnes:
        fuels.notes.warn(
            share * tonnes > stock * (1 + 1e-6), "The mix needs {} t, and the stock is {} t.", share * tonnes, stock
        )
    elif np.isfinite(stock[share > 0]).any():
        most = np.nanmin(stock[share > 0] / share[share > 0])
        fuels.messages.append(
            Finding(f"The stock makes {most:,.0f} t of this mix. {option('tonnes')} plans a given amount within it.")
        )
    return _result(properties, limits, share, price, tonnes, chance)


def _require_moisture(properties: Properties, limits: list[Limit]) -> None:
    fuels = properties.fuels
    missing = np.isnan(fuels.moisture)
    if (missing | fuels.notes.failed).all() and not fuels.notes.failed.all():
        if needs := [limit for limit in limits if not limit.key.endswith("_dry")]:
            raise InputError(
                f"{fuels.table.name} has no moisture, which this limit needs: {needs[0]}. "
                f"Add it, or {setting(moisture=...)}."
            )
        fuels.moisture = np.zeros(len(fuels))
        properties.known["moisture"] = around(fuels.moisture)
        properties.provenance["masses"] = "dry"
        fuels.messages.append(Guess("There is no moisture, so shares, tonnes and prices are of dry fuel."))
    else:
        fuels.notes.error(missing, f"The feed has no moisture. Add it, or {setting(moisture=...)}.")


def _given_shares(fuels: Fuels, shares: Mapping[str, float]) -> Array:
    names, amounts = fuels.names.str.strip_chars().str.to_lowercase(), np.zeros(len(fuels))
    for name, share in shares.items():
        rows = (names == name.strip().lower()).to_numpy()
        if rows.sum() != 1 or not 0 <= share < np.inf:
            raise InputError(f'{option("shares")} needs exactly one feed named "{name}", and a share of 0 or more.')
        amounts[rows] = share
    return amounts


def _refuse_bad_feeds(fuels: Fuels, amounts: Array) -> None:
    """A mix without one of its feeds would be another mix."""
    for row in np.flatnonzero(fuels.notes.failed & ~fuels.table.summary_rows):
        if amounts[row] != 0 or fuels.notes.failed.all():
            raise InputError(f"{fuels.table.place(row)}: {fuels.notes.columns()['notes'][int(row)]}")
    amounts[fuels.notes.failed] = 0
    if not amounts.sum() > 0:
        raise InputError("At least one feed needs a share above 0.")


def _optimise(
    properties: Properties,
    limits: list[Limit],
    price: Array,
    stock: Array,
    tonnes: float | None,
    per: str,
    chance: float,
) -> Array:
    fuels = properties.fuels
    fuels.notes.error(np.isnan(price), "The feed has no price, so it is left out.")
    for limit in limits:
        fuels.notes.error(
            np.isnan(properties[limit.key].value),
            f"The feed has no {limit.quantity}, which is limited, so it is left out.",
        )
    net = properties["lhv_ar"].value
    fuels.notes.error(np.isnan(net) & (per == "gj"), "The feed has no net value, so it is left out.")
    if fuels.notes.failed.all():
        _refuse_bad_feeds(fuels, np.ones(len(fuels)))
    words = f"{tonnes:,g} t from the stock" if tonnes else "only feeds in stock"
    order = Order(price, stock if tonnes else np.where(stock > 0, np.inf, 0), tonnes or 1, words)
    amounts = cheapest(properties, limits, order, chance)
    for _ in range(20 if per == "gj" else 0):  # Dinkelbach's method: a ratio is least where no mix gains at that ratio
        used = amounts > 0
        ratio = (amounts[used] @ price[used]) / max(float(amounts[used] @ net[used]), 1e-3 * amounts.sum())
        before, amounts = (
            amounts,
            cheapest(properties, limits, replace(order, price=price - ratio * net), chance),
        )
        if np.allclose(before, amounts):
            break
    return amounts


def _result(
    properties: Properties, limits: list[Limit], share: Array, price: Array, tonnes: float | None, chance: float
) -> Result:
    fuels, used = properties.fuels, share > 0
    columns: dict[str, Array] = {"share": 100 * np.append(share, 1)}
    if tonnes:
        columns["tonnes"] = tonnes * np.append(share, 1)
    dry_masses = "masses" in properties.provenance
    for key in _KEYS:
        feeds, whole = properties[key], mixed(properties, key, share)
        both = Interval(*map(np.append, feeds, whole))
        if key.startswith(("hhv", "lhv")) and not (dry_masses and key.endswith("_ar")):
            columns |= predicted_columns(key, both)
        elif key.endswith("_dry") and not np.isnan(both.value).all():
            columns[key] = both.value
        elif key == "moisture" and not dry_masses:
            columns["moisture_ar"] = both.value
    net = np.append(properties["lhv_ar"].value, mixed(properties, "lhv_ar", share).value)
    if not np.isnan(price).all():
        columns["cost_per_tonne"] = np.append(price, share[used] @ price[used])
        columns["cost_per_gj"] = columns["cost_per_tonne"] / np.where(net > 0, net, np.nan)

    checked = []
    for limit in limits:
        guarded = {**properties.known, limit.key: around(cautious(properties[limit.key], limit, chance))}
        expected, assured = (mixed(of, limit.key, share) for of in (properties, Properties(fuels, guarded, {})))
        verdict = limit.verdicts(assured)[0]
        verdict = (
            verdict if VERDICTS[verdict] != "failed" else max(limit.verdicts(expected)[0], VERDICTS.index("undecided"))
        )
        checked.append((str(limit), float(expected.value[0]), float(assured.value[0]), VERDICTS[verdict]))
    tables = (
        {"limits": pl.DataFrame(checked, ["limit", "expected", "with_margin", "verdict"], orient="row").fill_nan(None)}
        if limits
        else {}
    )
    unmet = " ".join(f"{verdict.capitalize()}: {words}." for words, _, _, verdict in checked if verdict != "passed")
    last = {"status": "warning" if unmet else "ok", "notes": unmet}
    added: dict[str, Array | pl.Series] = {"feed": pl.concat([fuels.names, pl.Series(["Blend"])])}
    added |= {key: values.round(4) for key, values in columns.items()}
    added |= {key: pl.concat([values, pl.Series([last[key]])]) for key, values in fuels.notes.columns().items()}
    messages = [
        *fuels.messages,
        Finding("Shares are percent by mass. The last row is the blend; cost per GJ is on its net value."),
    ]
    if any(properties[limit.key].predicted[used].any() for limit in limits):
        messages.append(f"Limits on predicted values keep a margin, for a {chance:.0%} chance of meeting each.")
    shown = [
        "feed",
        "share",
        "tonnes",
        f"predicted_lhv_{'dry' if dry_masses else 'ar'}",
        "moisture_ar",
        "ash_dry",
        *(limit.key for limit in limits),
        "cost_per_tonne",
        "cost_per_gj",
    ]
    frame = fuels.table.with_blank_row().extended(added)
    shown = [name for name in dict.fromkeys(shown) if name in added]
    return Result(frame, messages, properties.provenance, tables=tables, shown=shown)
