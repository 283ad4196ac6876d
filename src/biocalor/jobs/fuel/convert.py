"""``fuel convert``: another basis and energy unit, with ratios, air demand, flue gas and CO2."""

from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import atomic_ratio, net_with_moisture, with_moisture
from biocalor.fuel.combustion import combustion
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGIES, ENERGY_UNITS, WATER_HYDROGEN, WATER_OXYGEN, Basis
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.fuel.reading.bases import dry_share
from biocalor.hhv.models import ModelChoice
from biocalor.jobs.definition import job
from biocalor.jobs.fuel._options import Moisture
from biocalor.jobs.result import Result, predicted_columns
from biocalor.learning.intervals import Interval
from biocalor.messages import Finding
from biocalor.options import Hint, option
from biocalor.tables.read import TableSource
from biocalor.trade.properties import Properties, read_properties


@dataclass(eq=False, repr=False, kw_only=True)
class Converted(Result):
    fuels: Fuels


@job
def convert(
    table: TableSource,
    *,
    to: Annotated[Basis, Hint(label="Convert to")] = "dry",
    unit: str = "MJ/kg",
    include_water: Annotated[bool, Hint(label="Count the moisture in H and O")] = False,
    air_ratio: float = 1.0,
    model: ModelChoice = None,
    moisture: Moisture = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Another basis or energy unit, with ratios, air demand, flue gas and CO2.

    Each content is NAME_BASIS in wt%. Heating values are hhv_BASIS and lhv_BASIS where measured, and otherwise
    predicted_hhv_BASIS and predicted_lhv_BASIS. A detection limit such as <0.01 stays one. The ratios are fuel_ratio
    (fixed carbon over volatile matter), and h_c, o_c and n_c by mass and _atomic. Burning gives oxygen_demand_kg,
    air_kg, air_m3, dry_flue_gas_m3, water_vapour_m3, co2_kg, so2_at_most_kg, co2_in_dry_gas_percent and co2_g_per_mj.

    Parameters
    ----------
    to
        The basis to convert to.
    unit
        MJ/kg, GJ/t, kJ/kg, J/g, kcal/kg, cal/g, Btu/lb, kWh/kg, MWh/t or kWh/t.
    include_water
        Count the moisture into hydrogen and oxygen in the output.
    air_ratio
        The air supplied over the least needed (lambda).
    """
    units = {name.lower(): name for name in ENERGY_UNITS}
    if unit.lower() not in units:
        raise InputError(f"{option('unit')} must be one of {', '.join(ENERGY_UNITS)}.")
    if not 1 <= air_ratio <= 20:
        raise InputError("The air ratio must be from 1 (no excess air) to 20.")
    properties, unit = read_properties(table, model, moisture, **options), units[unit.lower()]
    fuels = properties.fuels
    water = {"ar": fuels.moisture, "ad": fuels.moisture_ad}
    with np.errstate(all="ignore"):
        share = 1 / dry_share(to, water, fuels.dry["ash"]) * np.ones(len(fuels))
        needs = {"ar": "total moisture", "ad": "moisture of the analysis sample (moisture_ad)", "daf": "ash"}.get(to)
        fuels.notes.error(np.isnan(share), f"Cannot convert to {BASES[to]} without the {needs}.")
        columns = {f"{name}_{to}": fuels.dry[name] * share for name in COMPOSITION if (name, to) != ("ash", "daf")}
        if to in water:
            columns[f"moisture_{to}"] = water[to]
            for name, part in (("hydrogen", WATER_HYDROGEN), ("oxygen", WATER_OXYGEN)):
                columns[f"{name}_{to}"] += part * water[to] if include_water else 0
        columns |= _heating_values(properties, to, unit, share, water.get(to))
        shown = [name for name in columns if not name.endswith(("_low", "_high"))]
        columns |= _ratios(fuels.dry) | _burning(properties, air_ratio)
    empty = np.logical_and.reduce([np.isnan(values) for values in columns.values()])
    fuels.notes.error(empty, "The row has nothing to convert.")
    columns = {
        name: np.where(np.isfinite(x) & ~fuels.notes.failed, x.round(6), np.nan)
        for name, x in columns.items()
        if not np.isnan(x).all()
    }
    messages = [
        *fuels.messages,
        Finding(f"Contents are wt% and heating values {unit}, {BASES[to]}."),
        f"Air, flue gas and CO2 are those of 1 kg of dry fuel at an air ratio of {air_ratio:g}. "
        "CO2 per MJ is on the net value, as received where moisture is known.",
    ]
    limits = {
        f"{name}_{to}": _as_limit(columns[f"{name}_{to}"], below, fuels.dry[name] * share)
        for name, below in fuels.below.items()
        if name in COMPOSITION and f"{name}_{to}" in columns and below.any()
    }
    frame = fuels.table.extended({**columns, **limits, **properties.columns(), **fuels.notes.columns()})
    shown = [*fuels.label, *(name for name in shown if name in columns), "status"]
    return Converted(frame, messages, properties.provenance, shown=shown, source=fuels.table, fuels=fuels)


def _as_limit(values: Array, below: Mask, half: Array) -> pl.Series:
    """A column of text in which ``<x``, whose value counts as ``half`` of x, is a limit again."""
    numbers = pl.Series(np.where(below, values + half, values).round(6), nan_to_null=True)
    return pl.Series(["", "<"]).gather(below.astype(int)) + numbers.cast(pl.String)


def _heating_values(properties: Properties, to: str, unit: str, share: Array, water: Array | None) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for name in ENERGIES:
        dry = properties[f"{name}_dry"]
        moist = dry.map(lambda end: net_with_moisture(end, water)) if name == "lhv" and water is not None else None
        found = (moist or dry.map(lambda end: end * share)).map(lambda end: end / ENERGY_UNITS[unit])
        header = f"{name}_{to}" if unit == "MJ/kg" else f"{name}_{to}_{unit.lower().replace('/', '_per_')}"
        columns[header] = np.where(dry.predicted, np.nan, found.value)
        columns |= predicted_columns(header, Interval(*(np.where(dry.predicted, end, np.nan) for end in found)))
    return columns


def _ratios(dry: dict[str, Array]) -> dict[str, Array]:
    ratios = {"fuel_ratio": dry["fixed_carbon"] / dry["volatile_matter"]}
    for name in ("hydrogen", "oxygen", "nitrogen"):
        ratios[f"{name[0]}_c"] = dry[name] / dry["carbon"]
        ratios[f"{name[0]}_c_atomic"] = atomic_ratio(name, dry[name], dry["carbon"])
    return ratios


def _burning(properties: Properties, air_ratio: float) -> dict[str, Array]:
    dry, moisture = properties.fuels.dry, np.fmax(properties.fuels.moisture, 0)
    figures = combustion(
        {**dry, **{name: np.fmax(dry[name], 0) for name in ("nitrogen", "sulfur")}}, moisture, air_ratio
    )
    figures["so2_at_most_kg"][np.isnan(dry["sulfur"])] = np.nan
    net = net_with_moisture(properties["lhv_dry"].value, moisture)
    return {
        **figures,
        "co2_g_per_mj": 1000 * with_moisture(figures["co2_kg"], moisture) / np.where(net > 0, net, np.nan),
    }
