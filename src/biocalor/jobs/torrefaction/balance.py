"""``torrefaction balance``: a plant's flows of mass and heat."""

from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import net_dry
from biocalor.fuel.reading import FuelOptions, read_fuels
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction._products import (
    OwnRuns,
    RunsReading,
    Temperature,
    Time,
    conditions_given,
    prepare,
    product_columns,
)
from biocalor.learning.intervals import Interval
from biocalor.messages import Finding
from biocalor.options import Hint, option, setting
from biocalor.tables.read import TableSource
from biocalor.torrefaction.domain import flag_outside
from biocalor.torrefaction.feed import Feed, unchanged
from biocalor.torrefaction.heat_balance import DRYER_HEAT, KW, LOSSES, Flows, flows
from biocalor.torrefaction.models import TorrefactionModel, open_model, severity_model
from biocalor.torrefaction.quantities import YIELDS
from biocalor.torrefaction.reading import Feeds, percent, read_runs
from biocalor.torrefaction.weighings import rate

UNCHECKED = "The balance has not been checked against a plant. Heat is net, and a negative outside heat is a surplus."
UNCERTAIN = ("product_kg_h", "gas_kg_h", "gas_kw", "external_heat_kw", "self_sufficient_moisture")
SHOWN = ("product_kg_h", "gas_kw", "drying_kw", "external_heat_kw", "self_sufficient_moisture")


@dataclass(eq=False, repr=False, kw_only=True)
class Balances(Result):
    names: pl.Series
    answered: Indices


@job
def balance(
    table: TableSource,
    *,
    feed_rate: Annotated[float | None, Hint(label="Wet feed (kg/h)")] = None,
    temperature: Temperature = None,
    time: Time = None,
    moisture: Annotated[float | None, Hint(label="Moisture where missing")] = None,
    dryer_heat: Annotated[float, Hint(label="Dryer heat (MJ/kg of water)")] = DRYER_HEAT,
    losses: float = LOSSES,
    runs: OwnRuns = None,
    model: TorrefactionModel = None,
    runs_reading: RunsReading = None,
    **reading: Unpack[FuelOptions],
) -> Result:
    """A plant's flows of product, water and gas, and the outside heat that it needs.

    Parameters
    ----------
    table
        Feeds with their moisture as received, and temperature and time unless given here. A row's mass_yield, and
        with it an energy_yield or product_hhv, is taken as measured.
    feed_rate
        kg/h of wet feed, for every row. Without it, the table's feed_rate column.
    moisture
        Percent of the wet feed, for rows that have none.
    dryer_heat
        MJ that the dryer takes for each kg of water. Convective dryers take 3.6 to 7.2.
    losses
        Percent of the heat released that is lost in flue gas and through walls. Biomass boilers lose 10 to 20.
    model
        A model file from torrefaction train.
    """
    _check(
        feed_rate=(feed_rate, 0.001, 1e7),
        moisture=(moisture, 0, 95),
        dryer_heat=(dryer_heat, 0.5, 20),
        losses=(losses, 0, 90),
    )
    given = conditions_given(temperature, time)
    feeds = read_runs(table, reading, given, moisture=moisture)
    fuels, notes = feeds.fuels, feeds.fuels.notes
    wet = rate(fuels, "feed_rate") if feed_rate is None else np.full(len(fuels), feed_rate)
    if np.isnan(wet).all() and not notes.failed.all():
        raise InputError(f"{fuels.table.name} has no feed_rate. For the kg/h of wet feed, {setting(feed_rate=...)}.")
    notes.error(np.isnan(wet), "The row has no feed rate.")
    notes.error(
        np.isnan(feeds.runs["moisture"]), f"The feed has no moisture as received. Add it, or {setting(moisture=...)}."
    )
    measured_energy = _measured_energy(feeds, reading)
    file = open_model(model)[1]
    prepared = prepare(severity_model(file, "A balance"), file, feeds, runs, reading, runs_reading)
    flag_outside(prepared.model.ranges, feeds.runs, notes)
    notes.inform(np.isnan(feeds.runs["hydrogen"]), "Without the feed's hydrogen, that of typical biomass is used.")

    raw = unchanged(Feed.of(feeds.runs))
    lacking = {
        name: np.where(np.isnan(feeds.runs[name]), raw[name], feeds.runs[name])
        for name in ("ash", "carbon", "hydrogen", "nitrogen")
    }
    product = prepared.model.predict(feeds.runs | lacking, feeds.errors)
    product["energy_yield"] = product["energy_yield"].map(
        lambda x: np.where(np.isnan(measured_energy), x, measured_energy)
    )
    best, *ends = (
        flows(
            wet,
            feeds.runs["moisture"],
            feeds.runs["temperature"],
            kept,
            raw["lhv_dry"],
            _product_lhv(raw, product, kept, energy),
            dryer_heat=dryer_heat,
            losses=losses,
        )
        for kept, energy in zip(product["mass_yield"], product["energy_yield"], strict=True)
    )
    notes.inform(best.gas_kw < 0, "The gas is mostly water, and takes more heat than it gives.")
    gross = KW * (wet - best.water_kg_h) * raw["hhv_dry"] * (1 - product["energy_yield"].value / 100)
    heat = _columns(best, ends) | {"gas_gross_kw": gross}
    added: dict[str, Array | pl.Series] = {
        **{name: np.full(len(fuels), value) for name, value in given.items()},
        **{name: np.where(notes.failed, np.nan, x.round(2)) for name, x in heat.items()},
        **product_columns({name: product[name] for name in YIELDS}, feeds),
        **fuels.types.columns(),
        **notes.columns(),
    }
    plant = f"the dryer takes {dryer_heat:g} MJ per kg of water; {losses:g}% of the heat released is lost"
    return Balances(
        fuels.table.extended(added),
        [Finding(UNCHECKED), *prepared.messages, f"Plant: {plant}."],
        {**prepared.provenance, "plant": plant},
        shown=[*fuels.label, *SHOWN, "status"],
        source=fuels.table,
        names=fuels.names,
        answered=np.flatnonzero(~notes.failed),
    )


def _check(**options: tuple[float | None, float, float]) -> None:
    for name, (value, least, most) in options.items():
        if value is not None and not least <= value <= most:
            raise InputError(f"{option(name)} must be from {least:,.10g} to {most:,.10g}, not {value:g}.")


def _measured_energy(feeds: Feeds, reading: FuelOptions) -> Array:
    """The energy yield of the rows that have it, or the product's gross value, beside a measured mass yield."""
    fuels = feeds.fuels
    if "mass_yield" not in feeds.runs:
        return np.full(len(fuels), np.nan)
    mass_yield, energy = feeds.runs["mass_yield"], percent(fuels, "energy_yield")
    if fuels.header("product_hhv"):
        products = read_fuels(fuels.table, prefix="product_", **reading)
        fuels.notes.error(products.notes.failed, "Product: {}", products.notes.columns()["notes"])
        energy = np.where(np.isnan(energy), mass_yield * products.dry["hhv"] / feeds.runs["hhv"], energy)
    energy = np.where(np.isnan(mass_yield), np.nan, energy)
    impossible = (energy > 100) | (energy < mass_yield / 2)
    fuels.notes.error(impossible, "An energy yield of {}% cannot be. Check the yields and both gross values.", energy)
    return energy


def _product_lhv(raw: dict[str, Array], product: dict[str, Interval], mass_yield: Array, energy_yield: Array) -> Array:
    """The product's net value at these yields, if the gas has the elements of the best estimate's."""
    best = product["mass_yield"].value
    gas = np.divide(100 - mass_yield, 100 - best, out=np.zeros_like(best), where=best < 100)
    hydrogen, oxygen, nitrogen = (
        (100 * raw[name] - gas * (100 * raw[name] - best * product[name].value)) / mass_yield
        for name in ("hydrogen", "oxygen", "nitrogen")
    )
    return net_dry(raw["hhv_dry"] * energy_yield / mass_yield, hydrogen, oxygen, nitrogen)


def _columns(best: Flows, ends: list[Flows]) -> dict[str, Array]:
    """The flows, with the range that the yields' intervals give them."""
    columns = {}
    for name, values in vars(best).items():
        columns[name] = values
        if name in UNCERTAIN:
            spread = np.array([values, *(getattr(end, name) for end in ends)])
            columns |= {f"{name}_low": spread.min(0), f"{name}_high": spread.max(0)}
    return columns
