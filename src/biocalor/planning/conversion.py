"""``fuel convert``: another basis and energy unit, with ratios, air demand, flue gas and CO2."""

from typing import Unpack

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import atomic_ratio, net_with_moisture, with_moisture
from biocalor.fuel.bases import dry_share
from biocalor.fuel.combustion import combustion
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGIES, ENERGY_UNITS, WATER_HYDROGEN, WATER_OXYGEN, Basis
from biocalor.fuel.reading import FuelOptions
from biocalor.hhv.models import ModelChoice
from biocalor.planning.properties import Properties, read_properties
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow, predicted_columns


@Workflow
def convert(
    table: TableSource,
    *,
    to: Basis = "dry",
    unit: str = "MJ/kg",
    include_water: bool = False,
    air_ratio: float = 1.0,
    model: ModelChoice = None,
    moisture: float | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Each content as ``NAME_BASIS`` in wt%, and heating values in ``unit``, on the basis ``to``.

    Heating values are ``hhv_BASIS`` and ``lhv_BASIS`` where measured, and ``predicted_...`` otherwise.
    ``include_water`` puts the moisture into hydrogen and oxygen. ``moisture`` is for rows that have none.
    """
    units = {name.lower(): name for name in ENERGY_UNITS}
    if to not in BASES or unit.lower() not in units:
        raise InputError(f"The basis must be one of {', '.join(BASES)}, and the unit one of {', '.join(ENERGY_UNITS)}.")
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
                columns[f"{name}_{to}"] += include_water * part * water[to]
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
        f"Contents are wt% and heating values {unit}, {BASES[to]}.",
        f"-o FILE adds ratios, and the air, flue gas and CO2 of 1 kg of dry fuel at an air ratio of {air_ratio:g}. "
        "CO2 per MJ is on the net value, as received where moisture is known.",
    ]
    frame = fuels.table.extended({**columns, **fuels.notes.columns()})
    shown = [*fuels.label, *(name for name in shown if name in columns), "status"]
    return Result("fuel convert", frame, messages, properties.provenance, {}, shown, fuels.table, details=fuels)


def _heating_values(properties: Properties, to: str, unit: str, share: Array, water: Array | None) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for name in ENERGIES:
        dry = properties[f"{name}_dry"]
        ends = [
            (net_with_moisture(end, water) if name == "lhv" and water is not None else end * share) / ENERGY_UNITS[unit]
            for end in (dry.value, dry.low, dry.high)
        ]
        header = f"{name}_{to}" + f"_{unit.lower().replace('/', '_per_')}" * (unit != "MJ/kg")
        columns[header] = np.where(dry.predicted, np.nan, ends[0])
        columns |= predicted_columns(header, *(np.where(dry.predicted, end, np.nan) for end in ends))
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
