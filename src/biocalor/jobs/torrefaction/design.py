"""``torrefaction design``: the conditions with the best energy yield that meet a specification."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction._products import OwnRuns, RunsReading, prepare, product_columns
from biocalor.learning.inputs import column
from biocalor.learning.intervals import chance_as_fraction
from biocalor.messages import Finding
from biocalor.options import Hint, option, setting
from biocalor.progress import track
from biocalor.tables.read import TableSource
from biocalor.torrefaction.conditions import check_given
from biocalor.torrefaction.default.chemistry import NEEDS
from biocalor.torrefaction.default.model import SeverityModel
from biocalor.torrefaction.domain import flag_outside
from biocalor.torrefaction.models import TorrefactionModel, severity_model
from biocalor.torrefaction.quantities import LABELS
from biocalor.torrefaction.reading import Feeds, read_feeds
from biocalor.torrefaction.search import TEMPERATURES, TIMES, Limit, Search, Surface

Bound = Annotated[float | None, Hint(group="Specification of the dry product")]
MAX_FEEDS = 10_000
PICTURED_FEEDS = 12
LIMIT_RANGES = {"hhv_dry": (5, 45), "lhv_dry": (5, 45), "o_c": (0, 3), "h_c": (0, 0.3), "fuel_ratio": (0, 20)}
"""A limit outside these is in another unit. The others are percentages."""


@dataclass(frozen=True)
class Plan:
    """One feed's search, with the chosen place on its surface."""

    name: str
    feed: dict[str, float]
    errors: dict[str, float]
    surface: Surface
    place: tuple[int, int]
    met: bool


@dataclass(eq=False, repr=False, kw_only=True)
class Designs(Result):
    """The plans of the first feeds, and the search over all usual times that a map needs."""

    plans: list[Plan]
    chance: float
    all_times: Search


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
    min_yield: Bound = None,
    chance: float = 90,
    time: float | None = None,
    runs: OwnRuns = None,
    model: TorrefactionModel = None,
    runs_reading: RunsReading = None,
    **reading: Unpack[FuelOptions],
) -> Result:
    """The temperature and time with the best energy yield that meet a specification.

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
        The chance, in percent, with which all limits must be met at once.
    time
        Minutes at temperature. Without it, every equally severe pair from 10 to 180 min is given.
    model
        A model file from torrefaction train.
    """
    least = {"hhv_dry": min_hhv, "lhv_dry": min_lhv, "fuel_ratio": min_fuel_ratio, "mass_yield": min_yield}
    most = {"o_c": max_o_c, "h_c": max_h_c, "fuel_ratio": max_fuel_ratio, "ash": max_ash}
    limits, wanted = _limits(least, most), chance_as_fraction(chance)
    check_given({} if time is None else {"time": time})
    feeds = read_feeds(table, reading)
    if len(feeds.fuels) > MAX_FEEDS:
        raise InputError(
            f"{feeds.fuels.table.name} has more than the limit of {MAX_FEEDS:,} feeds to design for. Split it."
        )
    severity_model(model, "Designing")
    prepared = prepare(model, feeds, runs, reading, runs_reading)
    assert isinstance(prepared.model, SeverityModel)
    for limit in limits:
        for need in NEEDS.get(limit.output, ()):
            lacking = np.isnan(column(feeds.runs, need))
            feeds.fuels.notes.error(
                lacking, f"A limit on {LABELS[limit.output][0]} needs the feed's {LABELS[need][0]}."
            )

    search = Search(prepared.model, limits, TIMES if time is None else (float(time),))
    choices, plans, tables = _search_all(search, feeds, wanted)
    conditions = {name: choices[name].to_numpy() for name in ("temperature", "time")}
    chosen = {**feeds.runs, **conditions}
    flag_outside(prepared.model.ranges, chosen, feeds.fuels.notes)
    feeds.note_gaps()
    for note in choices["note"].drop_nulls().unique(maintain_order=True):
        feeds.fuels.notes.warn((choices["note"] == note).fill_null(False).to_numpy(), note)
    estimates = prepared.model.predict(chosen, feeds.errors)
    tonnes = _tonnes(estimates["mass_yield"].value, feeds)
    added: dict[str, Any] = {
        **choices.drop("note").to_dict(),
        **tonnes,
        **product_columns(estimates, feeds),
        **feeds.fuels.notes.columns(),
    }

    specification = f"{', '.join(map(str, limits))}; with a chance of {100 * wanted:g}%"
    pairs = zip(feeds.fuels.names.head(PICTURED_FEEDS), choices["equally_severe"], strict=False)
    curves = [Finding(f"Equally severe for {name}: {curve}.") for name, curve in pairs if curve and time is None]
    figures = dict.fromkeys(f"predicted_{name}" for name in ("energy_yield", *(limit.output for limit in limits)))
    tonnage = "wet_feed_per_product" if np.isfinite(feeds.runs["moisture"]).any() else "dry_feed_per_product"
    if tonnage.startswith("dry"):
        prepared.messages.append("Tonnes of wet feed need its moisture as received, so only dry tonnes are given.")
    shown = [*feeds.fuels.label, "temperature", "time", "chance", *figures, tonnage, "status"]
    return Designs(
        feeds.fuels.table.extended(added),
        [*prepared.messages, f"Specification of the dry product: {specification}.", *curves],
        {**prepared.provenance, "specification": specification},
        tables=tables,
        shown=shown,
        source=feeds.fuels.table,
        plans=plans,
        chance=wanted,
        all_times=Search(prepared.model, limits),
    )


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
            unit = LABELS[limit.output][1].replace("%", "percent") or "a mass ratio"
            raise InputError(f"The limit of {limit} is out of range. Give it as {unit}, over {low} and up to {high}.")
    if (least["fuel_ratio"] or 0) > (most["fuel_ratio"] or math.inf):
        raise InputError(f"{option('min_fuel_ratio')} is above {option('max_fuel_ratio')}, so nothing could meet both.")
    return limits


def _search_all(
    search: Search, feeds: Feeds, wanted: float
) -> tuple[pl.DataFrame, list[Plan], dict[str, pl.DataFrame]]:
    """Each row's choice; the first feeds' plans; and every feed's curve and trade-off front."""
    schema = {"temperature": float, "time": float, "meets_specification": bool, "chance": float}
    choices: list[dict[str, Any]] = [{}] * len(feeds.fuels)
    plans, curves, fronts = list[Plan](), [], []
    rows, names = np.flatnonzero(~feeds.fuels.notes.failed).tolist(), feeds.fuels.names
    for row in track(rows, "Searching conditions", len(rows)) if len(rows) > PICTURED_FEEDS else rows:
        feed, errors = ({name: float(x[row]) for name, x in part.items()} for part in (feeds.runs, feeds.errors))
        surface = search.surface(feed, errors)
        curve = surface.curve(wanted)
        plan = Plan(names[row], feed, errors, surface, surface.best(wanted), bool(curve))
        if len(plans) < PICTURED_FEEDS:
            plans.append(plan)
        curves.append(_places(plan, tuple(np.array(curve, dtype=np.intp).reshape(-1, 2).T)))
        fronts.append(_places(plan, surface.front()))
        choices[row] = {
            "temperature": TEMPERATURES[plan.place[1]],
            "time": surface.times[plan.place[0]],
            "meets_specification": plan.met,
            "chance": round(100 * surface.chance[plan.place], 1),
            "equally_severe": "; ".join(f"{TEMPERATURES[hot]:g} °C for {surface.times[at]:g} min" for at, hot in curve),
            "note": None if plan.met else _shortfall(plan, search, wanted),
        }
    frame = pl.DataFrame(choices, schema={**schema, "equally_severe": str, "note": str})
    tables = {"Equally severe conditions": curves, "Trade-off front": fronts}
    return frame, plans, {name: pl.concat(parts) for name, parts in tables.items() if parts}


def _places(plan: Plan, places: tuple[Indices, ...]) -> pl.DataFrame:
    surface = plan.surface
    columns = {"time": surface.times[places[0]], "temperature": TEMPERATURES[places[1]]}
    columns["chance"] = (100 * surface.chance[places]).round(1)
    for name in ("mass_yield", "energy_yield", "hhv_dry", "fuel_ratio", "o_c", "ash"):
        columns[f"predicted_{name}"] = surface.outputs[name][places].round(4)
    return pl.DataFrame(
        {"sample": pl.Series([plan.name] * len(places[0]), dtype=pl.String), **columns}, nan_to_null=True
    )


def _shortfall(plan: Plan, search: Search, wanted: float) -> str:
    """Why the specification cannot be met: which limits are out of reach, or that they pull against each other."""
    best = zip(search.limits, plan.surface.chances.max((1, 2)), strict=True)
    beyond = [str(limit) for limit, chance in best if chance < wanted]
    cause = f"out of reach: {', '.join(beyond)}" if beyond else "each limit can, but not all at once"
    when = f" at {search.times[0]:g} min" if len(search.times) == 1 else ""
    return (
        f"The specification cannot be met with a chance of {100 * wanted:g}% within 200-300 °C{when} ({cause}). "
        "These conditions are the nearest."
    )


def _tonnes(mass_yield: Array, feeds: Feeds) -> dict[str, Array]:
    """Tonnes of feed for a tonne of dry product. The wet figure needs the feed's moisture as received."""
    dry = 100 / mass_yield
    wet = dry / (1 - column(feeds.runs, "moisture") / 100)
    return {"dry_feed_per_product": dry.round(3), "wet_feed_per_product": wet.round(3)}
