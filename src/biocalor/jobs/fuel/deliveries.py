"""``fuel deliveries``: the energy, cost and CO2 of each load, with totals."""

from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions
from biocalor.hhv.models import ModelChoice
from biocalor.jobs.definition import job
from biocalor.jobs.fuel._options import DayOrder, LimitTable, Maximum, Minimum, Moisture
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding, counted
from biocalor.options import Hint, option
from biocalor.tables.read import TableSource
from biocalor.trade.amounts import read_weights
from biocalor.trade.dates import as_dates
from biocalor.trade.deliveries.checks import check_repeats, check_weights, subtotals
from biocalor.trade.deliveries.loads import Loads, read_lab, read_loads
from biocalor.trade.deliveries.settlement import CARBON_PER_GROSS_VALUE, Totals, co2, energy, per_mwh
from biocalor.trade.deliveries.values import KINDS, Values, dry_values, used_analyses
from biocalor.trade.limits import FAILED, Limit, matched, own_limits
from biocalor.trade.prices import Prices, read_prices
from biocalor.trade.properties import split
from biocalor.trade.schemes import choose_limits

AnalysesReading = Annotated[FuelOptions | None, Hint(flags=("--analyses",), group="Reading the analyses")]
GROUPS = {
    "by supplier": ("supplier",),
    "by fuel type": ("fuel_type",),
    "by month": ("month",),
    "by supplier, fuel and month": ("supplier", "fuel_type", "month"),
}
_TOLD_SUPPLIERS = 8


@dataclass(eq=False, repr=False, kw_only=True)
class Settled(Result):
    loads: Loads
    lab: Loads | None
    analyses_used: Mask | None
    limits: list[Limit]
    currency: str


@job
def deliveries(
    loads: TableSource,
    *,
    analyses: TableSource | None = None,
    max_age: Annotated[int, Hint(label="Days that an analysis holds")] = 90,
    price: Annotated[str | None, Hint(label="Price where missing")] = None,
    supplier: Annotated[str | None, Hint(label="Only this supplier")] = None,
    limits: LimitTable = None,
    minimum: Minimum = None,
    maximum: Maximum = None,
    model: ModelChoice = None,
    moisture: Moisture = None,
    date_order: DayOrder = None,
    analyses_reading: AnalysesReading = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Energy, cost and CO2 of each load from its weight and moisture, with totals by supplier, fuel type and month.

    A load's dry value is its own measurement, else its supplier's latest analysis of that fuel, else the model's;
    value_from tells which. A load outside a limit gets a warning. Workbooks, JSON and the report hold the totals.

    Parameters
    ----------
    loads
        A row for each load: date, supplier, fuel_type, tonnes, moisture and price. The headers give the units.
    analyses
        Lab results with their date, supplier and fuel type. Each load takes the latest on or before its date.
    max_age
        The most days for which a lab result is carried forward.
    price
        For loads that have none, with its unit, as in "28 EUR/MWh" or "95 per dry t".
    supplier
        Settle this supplier's loads alone, for a workbook with a statement to print, and nothing of the others.
    """
    if max_age < 0:
        raise InputError(f"{option('max_age')} must be 0 days or more.")
    contract = own_limits(minimum, maximum)
    contract = contract if limits is None else choose_limits(None, None, limits, contract)
    for_heat = not any(split(one.key)[0] == "ash" for one in contract)
    read = read_loads(loads, supplier, moisture, date_order, options, for_heat=for_heat)
    lab = (
        None
        if analyses is None
        else read_lab(analyses, model, date_order, options, analyses_reading, for_heat=for_heat)
    )
    properties, fuels, notes = read.properties, read.properties.fuels, read.properties.fuels.notes
    contract = matched(
        [one for one in contract if one.grade == contract[0].grade], properties, lab.properties if lab else None
    )
    values = dry_values(read, lab, model, max_age, [one.key for one in contract])

    tonnes = read_weights(properties)
    notes.overrule(sums := subtotals(read, tonnes), "A summary row, not a load.")
    check_weights(read, tonnes)
    check_repeats(read, tonnes)
    prices = read_prices(properties, options, price, of_loads=True)
    if prices.units:
        notes.warn(prices.places < 0, "The load has no price.")
    notes.warn(properties["lhv_ar"].value <= 0, "The load is too wet to give any net energy.")
    for limit in contract:
        notes.warn(limit.verdicts(properties[limit.key]) == FAILED, f"Outside the limit: {limit}.")

    figures = _figures(read, values, tonnes, prices)
    keys = pl.DataFrame({"supplier": read.suppliers, "fuel_type": read.fuel_names, "month": read.months})
    parts = keys.with_columns(source=values.sources, tonnes=figures["wet_tonnes"]).hstack(
        figures.select("dry_tonnes", "^energy_mwh.*$", "cost", "co2_tonnes")
    )
    totals = Totals(parts.filter(~sums), keys.columns)
    whole, *grouped = pl.collect_all([totals.by(), *(totals.by(*by) for by in GROUPS.values())])
    tables = {"statement": _statement(read, figures, prices)} if supplier else {}
    tables |= {"total": whole, **dict(zip(GROUPS, grouped, strict=True))}
    if lab and values.loads_of is not None:
        tables["analyses"] = used_analyses(lab, values.loads_of)
    tables["method"] = _method(figures, properties["moisture"].value, prices, max_age, price)

    added = {"month": keys["month"], **properties.columns(), **figures.to_dict(), **notes.columns()}
    named = [fuels.header(name) for name in ("sample", "date", "supplier")]
    shown = ["wet_tonnes", "lhv_ar", "energy_mwh", *(["cost", "cost_per_mwh"] if prices.units else [])]
    return Settled(
        fuels.table.extended(added),
        [*dict.fromkeys(fuels.messages), *_findings(tables, prices.currency)],
        properties.provenance,
        tables=tables,
        shown=[*filter(None, named), *shown, "co2_tonnes", "value_from", "status"],
        source=fuels.table,
        loads=read,
        lab=lab,
        analyses_used=None if values.loads_of is None else values.loads_of > 0,
        limits=contract,
        currency=prices.currency,
    )


def _figures(loads: Loads, values: Values, tonnes: Array, prices: Prices) -> pl.DataFrame:
    """Each step from the weight to the cost; blank in a row that is an error."""
    properties = loads.properties
    moisture, net, carbon = properties["moisture"].value, properties["lhv_dry"], properties["carbon_dry"].value
    dry_tonnes, mwh, failed = (
        tonnes * (1 - moisture / 100),
        energy(tonnes, moisture, net),
        properties.fuels.notes.failed,
    )
    if (estimated := np.isnan(carbon) & ~failed).any():
        carbon = np.where(estimated, CARBON_PER_GROSS_VALUE * properties["hhv_dry"].value, carbon)
        properties.fuels.messages.append(
            f"The carbon of {counted(int(estimated.sum()), 'load')} is estimated from the gross value."
        )
    cost = tonnes * prices.per_tonne

    def number(figures: Array, decimals: int = 4) -> pl.Series:
        return pl.Series(np.where(failed, np.nan, figures.round(decimals)), nan_to_null=True)

    def text(options: list[str], places: Indices) -> pl.Series:
        return pl.Series([*options, None], dtype=pl.String).gather(np.where(failed, -1, places))

    return pl.DataFrame(
        {
            "wet_tonnes": number(tonnes),
            "dry_tonnes": number(dry_tonnes),
            "value_from": text(list(KINDS), values.kinds),
            "analysis_date": as_dates(np.where(failed, np.nan, values.analysis_days)),
            "lhv_dry": number(net.value),
            "lhv_ar": number(properties["lhv_ar"].value),
            **{f"energy_mwh{end}": number(one) for end, one in zip(("", "_low", "_high"), mwh, strict=True)},
            "units_billed": number(tonnes * prices.units_per_tonne),
            "billed_in": text([unit.name for unit in prices.units], prices.places),
            "cost": number(cost, 2),
            "cost_per_mwh": number(per_mwh(cost, mwh.value)),
            "carbon_dry": number(carbon, 2),
            "co2_tonnes": number(co2(dry_tonnes, carbon)),
        }
    )


def _statement(loads: Loads, figures: pl.DataFrame, prices: Prices) -> pl.DataFrame:
    """The columns that a supplier checks, few enough to print, with their sums."""
    currency = f", {prices.currency}" if prices.currency else ""
    columns = {
        "Load": loads.fuels.names,
        "Date": as_dates(loads.days),
        "Fuel": loads.fuel_names,
        "Tonnes": figures["wet_tonnes"],
        "Moisture, %": loads.properties["moisture"].value.round(4),
        "Net dry, MJ/kg": figures["lhv_dry"],
        "Value from": figures["value_from"],
        "Analysis of": figures["analysis_date"],
        "Net moist, MJ/kg": figures["lhv_ar"],
        "MWh": figures["energy_mwh"],
        f"Price{currency}": prices.quoted * prices.money,
        "Per": figures["billed_in"],
        f"Cost{currency}": figures["cost"],
    }
    rows = pl.DataFrame(columns, nan_to_null=True).with_columns(pl.col("Value from").fill_null("not settled"))
    sums = rows.select(pl.lit("Total").alias("Load"), pl.col("Tonnes", "MWh", f"Cost{currency}").sum().round(4))
    return pl.concat([rows, sums], how="diagonal")[:, : None if prices.units else -3]


def _method(figures: pl.DataFrame, moisture: Array, prices: Prices, max_age: int, usual: str | None) -> pl.DataFrame:
    """How to check each column by hand, worked for the first load that is settled."""
    first = (figures["cost"] if figures["cost"].count() else figures["energy_mwh"]).is_not_null().arg_max() or 0
    known = figures.row(first, named=True) | {
        "moisture": moisture[first],
        "price": (prices.quoted * prices.money)[first],
    }
    rules = {
        "dry_tonnes": "{wet_tonnes} × (1 − {moisture} / 100)",
        "lhv_ar": "{lhv_dry} × (1 − {moisture} / 100) − 0.02443 × {moisture}",
        "energy_mwh": "{wet_tonnes} × {lhv_ar} / 3.6",
        "cost": "{price} × {units_billed}",
        "co2_tonnes": "{dry_tonnes} × {carbon_dry} / 100 × 3.664",
    }
    numbers = {name: f"{value:.10g}" for name, value in known.items() if isinstance(value, float)}
    rows = [
        (
            name,
            rule.format_map({one: one for one in known}),
            f"{rule.format_map(numbers)} = {numbers[name]}" if name in numbers else "",
        )
        for name, rule in rules.items()
    ]
    notes = [
        ("lhv_dry", "Net value of the dry fuel in MJ/kg (the formula of ISO 18125), from where value_from says"),
        ("value_from", f"measured: the load's own. analysis: the latest within {max_age} days. model: an estimate"),
        (
            "energy_mwh_low, energy_mwh_high",
            "90% interval of the dry value. Loads that share an analysis share its error",
        ),
        ("carbon_dry", f"wt% from the analysis, or else {CARBON_PER_GROSS_VALUE} × the dry gross value"),
        *([("price", f"{usual} for loads that have none")] if usual else []),
    ]
    return pl.DataFrame([*rows, *((*note, "") for note in notes)], ["column", "rule", "example"], orient="row")


def _findings(tables: dict[str, pl.DataFrame], currency: str) -> list[str]:
    def line(name: str, row: dict[str, float]) -> str:
        energy = f"{row['energy_mwh']:,.1f} MWh net ({row['energy_mwh_low']:,.1f} to {row['energy_mwh_high']:,.1f})"
        cost = "" if row["cost"] is None else f", cost {row['cost']:,.2f} {currency}".rstrip()
        loads = counted(int(row["loads"]), "load")
        return Finding(f"{name}: {loads}, {row['tonnes']:,.1f} t, {energy}{cost}, {row['co2_tonnes']:,.1f} t of CO2.")

    whole, suppliers = tables["total"].row(0, named=True), tables["by supplier"].filter(pl.col("loads") > 0)
    told = suppliers.iter_rows(named=True) if 1 < len(suppliers) <= _TOLD_SUPPLIERS else iter(())
    lines = [line(row["supplier"] or "No supplier", row) for row in told] + [line("In all", whole)]
    if whole["not_settled"]:
        lines.append(Caution(f"The totals leave out {counted(whole['not_settled'], 'load')} with an error."))
    return lines
