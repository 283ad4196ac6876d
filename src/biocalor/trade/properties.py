"""A table's fuel properties with their uncertainty, whether they were measured or predicted by an earlier job."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import net_with_moisture, with_moisture
from biocalor.fuel.quantities import COMPOSITION
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuel_table, read_fuels
from biocalor.fuel.reading.meanings import MEASURED, assign_columns
from biocalor.hhv.models import ModelChoice, load
from biocalor.hhv.values import heating_values
from biocalor.learning.intervals import Interval
from biocalor.tables.read import TableSource
from biocalor.tables.table import Table


@dataclass(frozen=True)
class Property(Interval):
    """Values with their ends: a prediction's 90% interval, 0 to x for ``<x``, and the value itself if measured."""

    predicted: Mask
    """Whether the ends are an interval rather than hard bounds."""

    def otherwise(self, other: "Property | None") -> "Property":
        """This property, with ``other`` in the rows where it is unknown."""
        if other is None:
            return self
        gaps = np.isnan(self.value)
        return Property(*(np.where(gaps, b, a) for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


def around(value: Array, margin: Array | float = 0.0, lean: Array | float = 0.0) -> Property:
    _, low, high = Interval.around(value, margin, lean)
    return Property(value, low, high, np.broadcast_to(np.greater(margin, 0), value.shape))


@dataclass(frozen=True)
class Properties:
    fuels: Fuels
    known: dict[str, Property]
    """``moisture``, and ``NAME_dry`` for each content, ``hhv`` and ``lhv``."""
    provenance: dict[str, str]

    def __getitem__(self, key: str) -> Property:
        """As ``known``, and ``NAME_ar`` too."""
        if key in self.known:
            return self.known[key]
        dry, moisture = self.known[key.removesuffix("_ar") + "_dry"], self.known["moisture"]
        convert = net_with_moisture if key == "lhv_ar" else with_moisture
        value = convert(dry.value, moisture.value)
        fall = np.hypot(value - convert(dry.low, moisture.value), value - convert(dry.value, moisture.high))
        rise = np.hypot(value - convert(dry.high, moisture.value), value - convert(dry.value, moisture.low))
        return Property(value, value - fall, value + rise, dry.predicted | moisture.predicted)


def read_properties(
    source: TableSource, model: ModelChoice = None, moisture: float | None = None, **options: Unpack[FuelOptions]
) -> Properties:
    """Measured values where the table has them, else its ``predicted_`` columns, else the model's heating value.

    A table from ``torrefaction predict`` describes the product, not the feed in its first columns. ``moisture`` is for
    the rows that have none.
    """
    if moisture is not None and not 0 <= moisture < 100:
        raise InputError(f"The moisture is {moisture:g}; it must be from 0 to below 100% of the wet mass.")
    table, chosen = read_fuel_table(source, options), load(model)
    of = "product_" if any(header.startswith("predicted_product_") for header in table.columns) else ""
    names = (*COMPOSITION, "moisture", "hhv", "lhv")
    earlier = {name: found for name in names if (found := _earlier(table, of + name))}
    torrefied = table.lookup("predicted_mass_yield") is not None
    measures = any(meaning.name in MEASURED for meaning in assign_columns(table, options.get("columns") or {}).values())
    fuels = read_fuels(table, prefix="product_" if torrefied or (earlier and not measures) else "", **options)
    if earlier:
        what = "the torrefied product" if torrefied else "values that were not measured"
        fuels.messages.append(f"The predicted_ columns are read as {what}, on the dry basis.")

    known = {"moisture": around(fuels.moisture).otherwise(earlier.get("moisture"))}
    if moisture is not None:
        known["moisture"] = known["moisture"].otherwise(around(np.full(len(table), float(moisture))))
    fuels.moisture = known["moisture"].value
    for name in COMPOSITION:
        value, below = fuels.dry[name], fuels.below.get(name, False)
        ends = np.where(below, 0, value), np.where(below, 2 * value, value)
        known[f"{name}_dry"] = Property(value, *ends, np.zeros(len(value), bool)).otherwise(earlier.get(name))
        fuels.dry[name] = known[f"{name}_dry"].value

    given = earlier.get("hhv") if model is None or torrefied else None
    estimable = np.logical_or.reduce([~np.isnan(fuels.dry[name]) for name in ("carbon", *COMPOSITION[:3])])
    unanswered = np.isnan(fuels.dry["hhv"]) & np.isnan(fuels.dry["lhv"]) & (np.isnan(given.value) if given else True)
    values = heating_values(fuels, chosen, noted=unanswered & (estimable | fuels.types.known))
    gross = around(np.where(values.measured, values.gross, np.nan), np.isnan(fuels.dry["hhv"]) * values.latent_margin)
    net = around(np.where(values.measured, values.net, np.nan), np.isnan(fuels.dry["lhv"]) * values.latent_margin)
    if given:
        latent = values.latent
        net = net.otherwise(earlier.get("lhv")).otherwise(
            Property(given.value - latent, given.low - latent, given.high - latent, given.predicted)
        )
    known["hhv_dry"] = gross.otherwise(given).otherwise(around(values.gross, values.gross_margin, values.lean))
    known["lhv_dry"] = net.otherwise(around(values.net, values.net_margin, values.lean))
    return Properties(fuels, known, chosen.provenance)


def _earlier(table: Table, name: str) -> Property | None:
    """A quantity that an earlier job predicted, with its interval."""
    column = table.lookup(f"predicted_{name}_dry") or table.lookup(f"predicted_{name}")
    if column is None:
        return None
    ends = (table.lookup(f"{column}_{end}") or column for end in ("low", "high"))
    value, low, high = (table.numbers(header, thousands=False).values for header in (column, *ends))
    return Property(value, low, high, high > low)
