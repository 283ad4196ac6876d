"""A given mix, and the least and most share of each feed."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.messages import Guess
from biocalor.options import setting
from biocalor.trade.amounts import filled, numbers_of, only_column, per_tonne, unit_of
from biocalor.trade.properties import Properties
from biocalor.trade.units import Measure


@dataclass(frozen=True)
class ShareLimit:
    upper: bool
    shares: Array
    """Fractions; NaN for a feed without a limit."""
    measure: Measure
    counts: Array | None
    """What a tonne of each feed counts for, unless the shares are by mass."""

    @property
    def words(self) -> str:
        return f"the {'most' if self.upper else 'least'} shares"

    def of(self, feed: str, share: float) -> str:
        return f"{feed} at {'most' if self.upper else 'least'} {100 * share:.4g}% of the {self.measure}"

    def broken(self, amounts: Array) -> Mask:
        parts = np.nan_to_num(amounts if self.counts is None else amounts * self.counts)
        return (parts / parts.sum() - self.shares) * (1 if self.upper else -1) > 1e-7


def _forget_earlier_mix(fuels: Fuels, options: FuelOptions, might_buy: bool) -> None:
    """In the output of an earlier blend, the user's own column of shares wins over ours."""
    table = fuels.table
    if not (table.is_own_output and {"feed", "share"} <= set(table.columns)):
        return
    fuels.meanings.pop("tonnes", None)
    if {*filled(fuels, "share"), *filled(fuels, "tonnes")} - {"share"} and "share" not in (
        options.get("columns") or {}
    ):
        fuels.meanings.pop("share", None)
    elif might_buy and "share" not in (options.get("columns") or {}):
        raise InputError(
            f"{table.name} holds the shares of an earlier blend. To keep them, {setting(columns={'share': 'share'})}; "
            f"to search afresh, {setting(columns={'share': ''})}."
        )


def given_mix(properties: Properties, options: FuelOptions, *, might_buy: bool) -> Array | None:
    """Amounts by mass from a share column or one of tonnes, unless a buyer may have meant that as the stock."""
    fuels = properties.fuels
    _forget_earlier_mix(fuels, options, might_buy)
    if (header := only_column(fuels, "share")) is None:
        if (header := only_column(fuels, "tonnes")) is None:
            return None
        if might_buy:
            raise InputError(
                f'{fuels.table.name}: "{header}" may be the mix or the stock. For the mix, '
                f"{setting(columns={'share': header})}; for the stock, {setting(columns={'stock': header})}."
            )
        fuels.messages.append(Guess(f'"{header}" is taken as the amount of each feed in the mix.'))
    values = np.nan_to_num(numbers_of(fuels, header))
    return np.where(values == 0, 0, values / per_tonne(properties, unit_of(fuels, header), values > 0, f'"{header}"'))


def read_share_limit(properties: Properties, name: str, percents: Array | None) -> ShareLimit | None:
    """``min_share`` or ``max_share``: the ``percents`` by mass that were given, or else that column."""
    fuels, upper = properties.fuels, name == "max_share"
    if percents is not None and not filled(fuels, name):
        return ShareLimit(upper, percents / 100, "mass", None)
    if (header := only_column(fuels, name)) is None:
        return None
    unit, values = unit_of(fuels, header), numbers_of(fuels, header, thousands=False)
    if unit.stated or (percents is not None and unit.measure != "mass"):
        raise InputError(f'{fuels.table.name}: "{header}" must be in percent{"" if unit.stated else " by mass"}.')
    signed = unit.percent or fuels.table.numbers(header).percent.any()
    if not signed and not (values > 1).any() and (values > 0).any():
        fuels.messages.append(Guess(f'"{header}" is taken as fractions. If it is percent, write (%) in it.'))
        values = values * 100
    fuels.notes.error(values > 100, "{} is {}; it cannot be over 100%.", header, values)
    values = values if percents is None else np.where(np.isnan(percents), values, percents)
    counts = None if unit.measure == "mass" else per_tonne(properties, unit, np.ones(len(fuels), bool), f'"{header}"')
    return ShareLimit(upper, values / 100, unit.measure, counts)
