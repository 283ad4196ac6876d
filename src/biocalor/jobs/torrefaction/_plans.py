"""A search's answers for a table of feeds, as columns, notes and tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.inputs import take
from biocalor.learning.intervals import LEVEL, NORMAL_90, Interval
from biocalor.progress import track
from biocalor.torrefaction.default.intervals import chance_within
from biocalor.torrefaction.feed import Feed, gaps, unchanged
from biocalor.torrefaction.quantities import OUTPUTS, Runs
from biocalor.torrefaction.reading import Feeds
from biocalor.torrefaction.search import TIMES, Answers, Search, estimates, span

COLUMNS = (
    *("temperature", "temperature_low", "temperature_high", "time", "chance"),
    *("cautious_temperature", "cautious_mass_yield", "cautious_yield_cost", "trial_temperature"),
)
TABLED = ("mass_yield", "energy_yield", "hhv_dry", "fuel_ratio", "o_c", "ash")
FEEDS_AT_ONCE = 200


@dataclass(frozen=True)
class Plans:
    """A row that needs no roasting has no conditions, and its product is the feed."""

    columns: dict[str, Array]
    verdicts: dict[str, pl.Series]
    product: dict[str, Interval]
    tables: dict[str, pl.DataFrame]
    answered: Indices
    raw_will_do: Mask


def plan(search: Search, feeds: Feeds, times: Array, *, other_times: bool) -> Plans:
    total, notes = len(feeds.fuels), feeds.fuels.notes
    answered, names = np.flatnonzero(~notes.failed), feeds.fuels.names
    columns = {name: np.full(total, np.nan) for name in COLUMNS}
    met, raw_will_do = np.zeros(total, dtype=bool), np.zeros(total, dtype=bool)
    shortfalls, others = [""] * total, np.full((total, len(TIMES)), np.nan)
    raw, curves, fronts = _raw(feeds.runs, feeds.errors), [], []
    pieces = [answered[start : start + FEEDS_AT_ONCE] for start in range(0, len(answered), FEEDS_AT_ONCE)]
    for rows in track(pieces, "Searching conditions", len(pieces)) if len(pieces) > 1 else pieces:
        runs, errors = take(feeds.runs, rows), take(feeds.errors, rows)
        answers = search.answers(runs, errors, times[rows], other_times=other_times)
        found, mass_yield = _columns(search, answers, runs, errors)
        for name, values in found.items():
            columns[name][rows] = values
        raw_will_do[rows] = np.isnan(found["temperature"])
        met[rows] = answers.met | raw_will_do[rows]
        for at in np.flatnonzero(~met[rows]).tolist():
            shortfalls[rows[at]] = _shortfall(search, answers, at)
        others[rows] = np.where((met & ~raw_will_do)[rows, None], search.equally_severe(runs, mass_yield), np.nan)
        chances = search.together(search.chances(runs, errors, np.nan_to_num(others[rows], nan=250), np.array(TIMES)))
        outputs = estimates(search.model, runs, others[rows], np.array(TIMES))
        curves.append(_table(names.gather(rows), others[rows], np.array(TIMES), chances, outputs))
        every_5 = np.where(search.allowed & (np.arange(len(search.allowed)) % 2 == 1), search.temperatures, np.nan)
        fronts.append(
            _table(names.gather(rows), every_5, answers.time[:, None], answers.curves.chance, answers.curves.outputs)
        )

    for sentence in dict.fromkeys(filter(None, shortfalls)):
        notes.warn(np.array(shortfalls) == sentence, sentence)
    notes.inform(raw_will_do, "The raw feed meets the specification, so it needs no roasting.")
    notes.inform(
        met & ~raw_will_do & (columns["time"] != times),
        "At {} min no temperature will do, so this is another time.",
        times,
    )
    notes.inform(
        met & np.isnan(columns["cautious_mass_yield"]),
        f"No temperature is {LEVEL:.0%} sure yet; the trial run would tell more.",
    )
    mildest = met & (columns["temperature"] == span(search.model)[0])
    notes.inform(mildest, "This is the mildest run that the model knows; a milder one may do.")
    endless = met & (columns["temperature_high"] >= search.temperatures.max())
    notes.inform(endless, "The range is open above: this feed may never reach the specification.")
    if search.way < 0:
        notes.inform(met, "No limit calls for roasting, so these are the hardest conditions that keep to them.")
    made = search.model.predict(feeds.runs | {name: columns[name] for name in ("temperature", "time")}, feeds.errors)
    product = {name: Interval(*np.where(raw_will_do, list(raw[name]), list(made[name]))) for name in OUTPUTS}
    severe = [
        "; ".join(f"{hot:g} °C for {at:g} min" for hot, at in zip(row, TIMES, strict=True) if hot > 0)
        for row in others.tolist()
    ]
    verdicts = {"meets_specification": pl.Series(met), "equally_severe": pl.Series(severe, dtype=pl.String)}
    tables = {"Equally severe conditions": curves, "Trade-off front": fronts}
    return Plans(
        columns,
        {name: values.scatter(np.flatnonzero(notes.failed), None) for name, values in verdicts.items()},
        product,
        {name: pl.concat(parts) for name, parts in tables.items() if parts},
        answered,
        raw_will_do,
    )


def _raw(runs: Runs, errors: Runs) -> dict[str, Interval]:
    """The feeds as their own product. Only an estimated heating value is in doubt."""
    values, margin = unchanged(Feed.of(runs)), NORMAL_90 * errors.get("hhv", np.zeros(1))
    return {
        name: Interval.around(values[name] + gaps(runs, name), margin if name.endswith("hv_dry") else 0.0)
        for name in OUTPUTS
    }


def _columns(search: Search, answers: Answers, runs: Runs, errors: Runs) -> tuple[dict[str, Array], Array]:
    """COLUMNS, and the mass yield at the answer."""
    temperatures = np.column_stack([answers.temperature, answers.best, answers.cautious])
    at_answer, best, cautious = estimates(search.model, runs, temperatures, answers.time[:, None])["mass_yield"].T
    chance = search.together(search.chances(runs, errors, temperatures[:, :1], answers.time[:, None]))[:, 0]
    raw = _raw(runs, errors)
    raw_meets = np.all([limit.margin(raw[limit.output].value) >= -1e-9 for limit in search.limits], 0) & (
        search.way > 0
    )
    raw_chances = [np.where(raw[x.output].margin > 0, chance_within(x, raw[x.output]), 1) for x in search.limits]
    raw_chance = np.min(raw_chances, 0)
    raw_is_sure = raw_meets & (raw_chance >= (search.wanted or LEVEL))
    best, cautious = np.where(raw_meets, 100, best), np.where(raw_is_sure, 100, cautious)
    roasted = {
        "temperature": answers.temperature,
        "temperature_low": answers.low,
        "temperature_high": answers.high,
        "time": answers.time,
        "trial_temperature": answers.trial,
    }
    as_it_is = raw_is_sure if search.wanted else raw_meets
    return {
        **{name: np.where(as_it_is, np.nan, values) for name, values in roasted.items()},
        "chance": (100 * np.where(as_it_is, raw_chance, chance)).round(1),
        "cautious_temperature": np.where(raw_is_sure, np.nan, answers.cautious),
        "cautious_mass_yield": cautious.round(2),
        "cautious_yield_cost": (best - cautious).round(2),
    }, at_answer


def _table(
    names: pl.Series, temperatures: Array, times: Array, chances: Array, outputs: dict[str, Array]
) -> pl.DataFrame:
    """A row for each feed and condition that has a temperature."""
    temperatures, times, _ = np.broadcast_arrays(temperatures, times, chances)
    kept = np.isfinite(temperatures)
    columns = {
        "time": times[kept],
        "temperature": temperatures[kept].round(1),
        "chance": (100 * chances[kept]).round(1),
    }
    columns |= {f"predicted_{name}": outputs[name][kept].round(4) for name in TABLED}
    return pl.DataFrame({"sample": names.gather(np.nonzero(kept)[0]), **columns}, nan_to_null=True)


def _shortfall(search: Search, answers: Answers, row: int) -> str:
    """Why the specification cannot be met: which limits are out of reach, or that they pull against each other."""
    best = zip(search.limits, answers.curves.chances[:, row, search.allowed].max(1), strict=True)
    beyond = [str(limit) for limit, chance in best if chance < (search.wanted or 0.5)]
    cause = f"out of reach: {', '.join(beyond)}" if beyond else "each limit can, but not all at once"
    how, (low, high) = f" with a chance of {100 * search.wanted:g}%" if search.wanted else "", span(search.model)
    return f"The specification cannot be met{how} within {low:g}-{high:g} °C ({cause}); this is the nearest."
