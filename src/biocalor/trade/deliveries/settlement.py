"""The energy and CO2 of loads, and totals whose intervals keep the errors that loads share."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import GROSS_PER_CARBON, net_with_moisture
from biocalor.learning.intervals import Interval
from biocalor.trade.units import GJ_PER_MWH

CO2_PER_CARBON = 3.664  # t/t, as in the EU's rules for monitoring emissions
CARBON_PER_GROSS_VALUE = 1 / GROSS_PER_CARBON
"""Dry carbon [wt%] for each MJ/kg of dry gross value, where no analysis gives it: the reference fuels' median."""


def energy(tonnes: Array, moisture: Array, lhv_dry: Interval) -> Interval:
    """Net energy [MWh] of moist fuel. Weight and moisture count as exact."""
    return lhv_dry.map(lambda dry: tonnes * net_with_moisture(dry, moisture) / GJ_PER_MWH)


def co2(dry_tonnes: Array, carbon: Array) -> Array:
    """Tonnes of CO2 from burning all the carbon [wt% dry]."""
    return CO2_PER_CARBON * dry_tonnes * carbon / 100


class Totals:
    """Sums over loads. Errors add up in full among loads of one ``source``, and in quadrature between sources.

    ``loads`` has the ``keys``, ``source``, ``tonnes``, ``dry_tonnes``, ``energy_mwh`` with its two ends, ``cost`` and
    ``co2_tonnes``. A load without an energy counts as not settled.
    """

    def __init__(self, loads: pl.DataFrame, keys: Sequence[str]) -> None:
        mwh, priced = pl.col("energy_mwh"), pl.col("cost").is_not_null()
        self._sums = {
            "loads": mwh.is_not_null(),
            "not_settled": mwh.is_null(),
            "without_price": mwh.is_not_null() & ~priced,
            "priced_mwh": pl.when(priced).then(mwh),
            **{name: pl.col(name) for name in ("tonnes", "dry_tonnes", "energy_mwh", "cost", "co2_tonnes")},
        }
        errors = {"fall": mwh - pl.col("energy_mwh_low"), "rise": pl.col("energy_mwh_high") - mwh}
        parts = loads.lazy().select(*keys, "source", **self._sums, **errors)
        self._parts = parts.group_by(*keys, "source").sum().collect()

    def by(self, *keys: str) -> pl.LazyFrame:
        """A row for each combination of ``keys``; with none, the one row of the whole."""
        sources = self._parts.lazy().group_by(*keys, "source").agg(pl.col(*self._sums, "fall", "rise").sum())
        sums = pl.col(*self._sums).sum(), pl.col("fall", "rise").pow(2).sum().sqrt()
        totals = sources.group_by(keys).agg(*sums).sort(keys, nulls_last=True) if keys else sources.select(*sums)
        mwh, cost = pl.col("energy_mwh"), pl.when(pl.col("loads") > pl.col("without_price")).then("cost")
        return totals.select(
            *keys,
            pl.col("loads").cast(pl.Int64),
            pl.col("tonnes", "dry_tonnes").round(4),
            moisture=(100 - 100 * pl.col("dry_tonnes") / pl.col("tonnes")).fill_nan(None).round(2),
            energy_mwh=mwh.round(4),
            energy_mwh_low=(mwh - pl.col("fall")).round(4),
            energy_mwh_high=(mwh + pl.col("rise")).round(4),
            cost=cost.round(2),
            cost_per_mwh=pl.when(pl.col("priced_mwh") > 0).then(cost / pl.col("priced_mwh")).round(4),
            co2_tonnes=pl.col("co2_tonnes").round(4),
            without_price=pl.col("without_price").cast(pl.Int64),
            not_settled=pl.col("not_settled").cast(pl.Int64),
        )


def per_mwh(cost: Array, mwh: Array) -> Array:
    return cost / np.where(mwh > 0, mwh, np.nan)
