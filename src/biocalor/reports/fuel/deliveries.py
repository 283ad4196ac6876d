"""The report of ``fuel deliveries``."""

import re

import polars as pl

from biocalor.fuel.quantities.trade import PHYSICAL, TRACE_METALS
from biocalor.jobs.fuel.deliveries import GROUPS, Settled
from biocalor.messages import capital
from biocalor.reports.figures import COLOURS, Figure, bars, figure, label
from biocalor.reports.fuel._trends import limited, trends
from biocalor.reports.headings import heading
from biocalor.reports.page import Section
from biocalor.trade.limits import titled
from biocalor.trade.properties import split

_INTERVALS = "Energy is net, with its 90% interval; loads that share an analysis share its error."
_QUALITIES = (
    "ash_dry",
    "nitrogen_dry",
    "sulfur_dry",
    "chlorine_dry",
    *PHYSICAL,
    *(f"{one}_dry" for one in TRACE_METALS),
)
_HEADINGS = {
    "moisture": "Moisture, %",
    "energy_mwh": "MWh",
    "energy_mwh_low": "90% interval",
    "cost_per_mwh": "Per MWh",
    "co2_tonnes": "CO2, t",
}


def report(result: Settled) -> list[Section]:
    loads, tables, frame = result.loads, result.tables, result.frame
    money = f"{result.currency} per MWh".strip()
    figures = [_monthly(tables["by supplier, fuel and month"])] if loads.dates else []
    if len(priced := tables["by supplier"].drop_nulls("cost_per_mwh").sort("cost_per_mwh").head(20)):
        figures.append(
            bars(priced["supplier"].fill_null("No supplier"), priced["cost_per_mwh"], "Cost of energy", money)
        )
    sections = [Section("Totals", _INTERVALS, figures, _told(tables["total"]))]
    sections += [Section(f"Totals {title}", table=_told(tables[title])) for title in GROUPS if len(tables[title]) > 1]
    if loads.dates:
        limits = limited(result.limits)
        measured = [key for key in _QUALITIES if loads.properties.has_column(split(key)[0])]
        keys = dict.fromkeys(["moisture", "lhv_ar", "lhv_dry", *limits, *measured])
        values = {titled(key): (loads.properties[key].value, limits.get(key, [])) for key in keys}
        values[f"Cost of energy ({money})"] = frame["cost_per_mwh"].to_numpy(), []
        drawn = trends(loads.days, loads.suppliers, loads.fuels.names, (frame["status"] != "error").to_numpy(), values)
        sections.append(Section("Over time", "Each point is a load.", drawn))
    if result.lab and result.analyses_used is not None:
        lab, drawn_already = result.lab, {one.key for one in result.limits}
        others = [key for key in _QUALITIES if key not in drawn_already and lab.properties.has_column(split(key)[0])]
        values = {titled(key): (lab.properties[key].value, []) for key in others}
        drawn = trends(lab.days, lab.suppliers, lab.fuels.names, result.analyses_used, values)
        sections.append(
            Section("Analyses used", "Heating values are MJ/kg, and contents wt%.", drawn, tables["analyses"])
        )
    in_words = pl.col("column", "rule").map_elements(_spoken, pl.String)
    return [*sections, Section("How to check a load", table=tables["method"].with_columns(in_words))]


def _spoken(rule: str) -> str:
    """The workbook's rules name its columns."""
    return re.sub(r"\w+_\w+", lambda name: f"[{heading(name[0], units=False)}]", rule)


def _told(totals: pl.DataFrame) -> pl.DataFrame:
    """In words, and without the columns that have nothing to tell."""
    unsaid = [name for name in ("without_price", "not_settled") if not totals[name].sum()]
    unsaid += ["cost", "cost_per_mwh", "without_price"] if not totals["cost"].count() else []
    ends = (pl.col(f"energy_mwh_{end}").round(1) for end in ("low", "high"))
    totals = totals.with_columns(energy_mwh_low=pl.format("{} to {}", *ends)).drop({*unsaid, "energy_mwh_high"})
    return totals.rename(lambda name: _HEADINGS.get(name, capital(name.replace("_", " "))))


def _monthly(totals: pl.DataFrame) -> Figure:
    totals = totals.drop_nulls("month").with_columns(pl.col("supplier").fill_null("No supplier"))
    largest = totals.group_by("supplier").agg(pl.sum("energy_mwh")).sort("energy_mwh", "supplier", descending=True)
    named = sorted(largest["supplier"].head(len(COLOURS) - (len(largest) > len(COLOURS))))
    totals = totals.with_columns(pl.col("supplier").replace_strict(named, named, default="Others"))
    months = totals.group_by("supplier", "month").agg(pl.sum("energy_mwh")).sort("month")
    traces = [
        {"type": "bar", "x": own["month"], "y": own["energy_mwh"], "name": label(name)}
        for name in dict.fromkeys([*named, "Others"])
        if len(own := months.filter(supplier=name))
    ]
    axis = {"type": "category", "categoryorder": "category ascending"}
    return figure(traces, "Energy by month", "", "MWh, net", barmode="stack", xaxis=axis)
