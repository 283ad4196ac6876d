"""``torrefaction design``: the conditions that just meet a specification."""

import math
from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction._plans import Plans, plan
from biocalor.jobs.torrefaction._products import OwnRuns, RunsReading, conditions_given, prepare, product_columns
from biocalor.learning.inputs import column
from biocalor.learning.intervals import LEVEL, chance_as_fraction
from biocalor.messages import Finding
from biocalor.options import Hint, option, setting
from biocalor.tables.read import TableSource
from biocalor.torrefaction.conditions import check_conditions, check_given
from biocalor.torrefaction.domain import flag_outside
from biocalor.torrefaction.feed import NEEDS
from biocalor.torrefaction.mixed_model import Limit, SeverityModel
from biocalor.torrefaction.models import TorrefactionModel, open_model, severity_model
from biocalor.torrefaction.quantities import quantity
from biocalor.torrefaction.reading import Feeds, read_feeds
from biocalor.torrefaction.search import USUAL_TIME, Search

Bound = Annotated[float | None, Hint(group="Specification of the dry product")]
MAX_FEEDS = 10_000
LIMIT_RANGES = {"hhv_dry": (5, 45), "lhv_dry": (5, 45), "o_c": (0, 3), "h_c": (0, 0.3), "fuel_ratio": (0, 20)}
"""A limit outside these is in another unit. The others are percentages."""


@dataclass(eq=False, repr=False, kw_only=True)
class Designs(Result):
    search: Search
    feeds: Feeds
    plans: Plans


@job
def design(
    table: TableSource,
    *,
    min_hhv: Bound = None,
    min_lhv: Bound = None,
    max_o_c: Bound = None,
    max_h_c: Bound = None,
    min_fuel_ratio: Bound = None,
    max_fuel_ratio: Bound = None,
    max_ash: Bound = None,
    min_yield: Annotated[Bound, Hint(label="Least mass yield (%)")] = None,
    chance: float | None = None,
    time: float | None = None,
    runs: OwnRuns = None,
    model: TorrefactionModel = None,
    runs_reading: RunsReading = None,
    **reading: Unpack[FuelOptions],
) -> Result:
    """The conditions that just meet a specification, their range, a cautious setting and the best trial run.

    Parameters
    ----------
    table
        Feeds. With moisture as received, the answer includes tonnes of wet feed per tonne of product.
    min_hhv
        Least gross heating value, MJ/kg.
    min_lhv
        Least net heating value, MJ/kg.
    max_o_c
        Most oxygen per carbon, by mass.
    max_h_c
        Most hydrogen per carbon, by mass.
    min_fuel_ratio
        Least fixed carbon per volatile matter.
    max_fuel_ratio
        Most fixed carbon per volatile matter.
    max_ash
        Most ash, percent.
    min_yield
        Least mass yield, percent of the dry feed.
    chance
        Answer with the conditions that meet all limits at once with this chance, in percent, and not with the best
        estimate.
    time
        Minutes at temperature. Without it the row's time, the own runs' or 30, unless only another time will do.
    model
        A model file from torrefaction train.
    """
    least = {"hhv_dry": min_hhv, "lhv_dry": min_lhv, "fuel_ratio": min_fuel_ratio, "mass_yield": min_yield}
    most = {"o_c": max_o_c, "h_c": max_h_c, "fuel_ratio": max_fuel_ratio, "ash": max_ash}
    limits, wanted = _limits(least, most), None if chance is None else chance_as_fraction(chance)
    check_given(conditions_given(None, time))
    feeds = read_feeds(table, reading)
    if len(feeds.fuels) > MAX_FEEDS:
        raise InputError(
            f"{feeds.fuels.table.name} has more than the limit of {MAX_FEEDS:,} feeds to design for. Split it."
        )
    file = open_model(model)[1]
    prepared = prepare(severity_model(file, "Designing"), file, feeds, runs, reading, runs_reading)
    fuels, search = feeds.fuels, Search(prepared.model, limits, wanted)
    for limit in limits:
        for need in NEEDS.get(limit.output, ()):
            sentence = f"A limit on {quantity(limit.output).label} needs the feed's {quantity(need).label}."
            fuels.notes.error(np.isnan(column(feeds.runs, need)), sentence)

    times = _own_times(feeds, prepared.model) if time is None else np.full(len(fuels), float(time))
    plans = plan(search, feeds, times, other_times=time is None)
    flag_outside(
        prepared.model.ranges, feeds.runs | {name: plans.columns[name] for name in ("temperature", "time")}, fuels.notes
    )
    feeds.note_gaps()
    dry = 100 / plans.product["mass_yield"].value
    tonnes = {"dry_feed_per_product": dry, "wet_feed_per_product": dry / (1 - feeds.runs["moisture"] / 100)}
    added: dict[str, Array | pl.Series] = {
        **plans.columns,
        **plans.verdicts,
        **{name: values.round(3) for name, values in tonnes.items()},
        **product_columns(plans.product, feeds),
        **fuels.types.columns(),
        **fuels.notes.columns(),
    }
    specification = ", ".join(map(str, limits)) + (f"; with a chance of {100 * wanted:g}%" if wanted else "")
    answer = f"{wanted:.0%} sure" if wanted else f"the best estimate, and the cautious one is {LEVEL:.0%} sure"
    findings = [f"The temperature is {answer}, at a cost in points of yield. A trial run would narrow its range."]
    if len(raw := fuels.names.filter(plans.raw_will_do)):
        findings.append(f"No roasting is needed for {', '.join(raw.head(5))}{' and others' if len(raw) > 5 else ''}.")
    beside = ["chance" if wanted else "cautious_temperature", "cautious_yield_cost"]
    return Designs(
        fuels.table.extended(added),
        [*map(Finding, findings), *prepared.messages, f"Specification of the dry product: {specification}."],
        {**prepared.provenance, "specification": specification},
        tables=plans.tables,
        shown=[
            *fuels.label,
            "temperature",
            "time",
            "predicted_mass_yield",
            *beside,
            "trial_temperature",
            "status",
        ],
        source=fuels.table,
        search=search,
        feeds=feeds,
        plans=plans,
    )


def _own_times(feeds: Feeds, model: SeverityModel) -> Array:
    """Each row's time, or else the commonest of the own runs, or the usual one."""
    of_runs, counts = np.unique(model.reactor.conditions[:, 1], return_counts=True)
    times = feeds.fuels.condition("time")
    times = np.where(np.isnan(times), of_runs[counts.argmax()] if len(counts) else USUAL_TIME, times)
    check_conditions({"time": times}, feeds.fuels.notes)
    return times


def _limits(least: dict[str, float | None], most: dict[str, float | None]) -> list[Limit]:
    limits = [
        Limit(output, float(value), is_least)
        for is_least, values in ((True, least), (False, most))
        for output, value in values.items()
        if value is not None
    ]
    if not limits:
        raise InputError(f"Give at least one limit. For example, {setting(min_hhv=21)}.")
    for limit in limits:
        low, high = LIMIT_RANGES.get(limit.output, (1 if limit.output == "mass_yield" else 0, 100))
        if not low < limit.value <= high:
            unit = quantity(limit.output).unit.replace("%", "percent") or "a mass ratio"
            raise InputError(f"The limit of {limit} is out of range. Give it as {unit}, over {low} and up to {high}.")
    if (least["fuel_ratio"] or 0) > (most["fuel_ratio"] or math.inf):
        raise InputError(f"{option('min_fuel_ratio')} is above {option('max_fuel_ratio')}, so nothing could meet both.")
    return limits
