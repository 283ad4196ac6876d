"""Each load's dry values: its own measurement, else the latest analysis, else the model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.hhv.models import ModelChoice
from biocalor.hhv.values import BOMB_MARGIN
from biocalor.messages import Caution, Guess, counted
from biocalor.options import option, setting, within
from biocalor.tables.notes import OK
from biocalor.trade.dates import as_dates, date_question
from biocalor.trade.deliveries.carrying import History, pools
from biocalor.trade.deliveries.loads import Loads
from biocalor.trade.properties import Property, dry_key

KINDS = ("measured", "analysis", "analysis, predicted", "model")
MEASURED, ANALYSIS, PREDICTED, MODEL = range(4)
_TOLD = 3


@dataclass(frozen=True)
class Values:
    kinds: Indices
    """Each load's place in KINDS."""
    sources: Indices
    """Loads with one source share its error: a bomb result's, or the model's on a type of fuel."""
    analysis_days: Array
    loads_of: Indices | None
    """For each analysis, how many loads took it."""


@dataclass(frozen=True)
class _Taken:
    history: History
    entries: Indices
    """Each load's, or -1."""
    ages: Array
    """Of the latest entry, even if that is too old."""

    def of(self, entry_values: Array | Indices, otherwise: float = np.nan) -> Array:
        return np.append(entry_values, otherwise)[self.entries]

    def carried(self, fuel: Property) -> Property:
        ends = fuel.map(lambda end: self.of(self.history.mean(end)))
        return Property.of(ends, self.of(self.history.mean(fuel.predicted.astype(float))) > 0)


class _Matching:
    """Loads beside the analyses that may speak for them."""

    def __init__(self, loads: Loads, lab: Loads, max_age: int) -> None:
        self.loads, self.lab, self.max_age = loads, lab, max_age
        ours, theirs, table = loads.streams, lab.streams, lab.fuels.table
        suppliers = [{one.supplier for one in streams} - {""} for streams in (ours, theirs)]
        if len(suppliers[1]) > 1 and not suppliers[0]:
            raise InputError(
                f"{table.name} has several suppliers, and {loads.fuels.table.name} names none. To name that column, "
                f"{setting(columns={'supplier': 'HEADER'})}."
            )
        if not all(suppliers):
            ours, theirs = ([one._replace(supplier="") for one in streams] for streams in (ours, theirs))
            if len(suppliers[0]) > 1:
                loads.fuels.messages.append(Guess(f"{table.name} names no supplier, so its analyses count for all."))
        found = pools(ours, theirs)
        places = {pool: place for place, pool in enumerate(dict.fromkeys(found))}
        self.pools, self.pool_of = list(places), np.array([places[pool] for pool in found])[loads.stream_of]
        self.relevant = np.isin(lab.stream_of, [one for pool in places for one in pool])
        self.days, self.lab_days = loads.days, lab.days
        if lab.dates is None:
            sizes = np.bincount(lab.stream_of[~table.summary_rows], minlength=len(theirs))
            if any(sizes[list(pool)].sum() > 1 for pool in places):
                with within("analyses_reading", ["columns"]):
                    advice = setting(columns={"date": "HEADER"})
                raise InputError(
                    f"{table.name} has several analyses of one fuel, and no dates. To name them, {advice}."
                )
            loads.fuels.messages.append(Guess(f"{table.name} has no dates, so each analysis counts for any date."))
            self.days, self.lab_days = np.zeros(len(self.days)), np.zeros(len(table))
        elif loads.dates is None:
            raise InputError(
                f"{loads.fuels.table.name} has no dates to choose the analyses by. To name that column, "
                f"{setting(columns={'date': 'HEADER'})}."
            )

    def latest(self, usable: Mask, wanted: Mask | bool = True) -> _Taken:
        """The latest ``usable`` analysis of each ``wanted`` load. A date that reads in two ways must not change it."""
        found = []
        for days in self.lab.dates.readings.values() if self.lab.dates else [self.lab_days]:
            history = History.of(self.pools, self.lab.stream_of, days, usable)
            entries, ages = history.latest(self.pool_of, self.days)
            found.append(_Taken(history, np.where(wanted & (ages <= self.max_age), entries, -1), ages))
        first, *others = (taken.of(taken.history.first_rows, -1) for taken in found)
        if self.lab.dates and any((rows != first).any() for rows in others):
            raise InputError(date_question(self.lab.fuels, self.lab.dates, self.lab.dates.doubtful & usable))
        return found[0]


def dry_values(loads: Loads, lab: Loads | None, model: ModelChoice, max_age: int, limited: list[str]) -> Values:
    """Give the loads' properties their heating values, and from the analyses their carbon and ``limited`` keys."""
    properties, fuels, count = loads.properties, loads.fuels, len(loads.fuels)
    kinds = np.where(np.isnan(fuels.dry["hhv"]) & np.isnan(fuels.dry["lhv"]), MODEL, MEASURED)
    if loads.dates is not None:
        undated = np.isnan(loads.days)
        fuels.notes.error(
            undated & (kinds == MODEL) & bool(lab and lab.dates), "The load has no date to choose its analysis by."
        )
        fuels.notes.warn(undated, "The load has no date.")
    matching, takings = lab and _Matching(loads, lab, max_age), dict[int, _Taken]()
    if lab and matching:
        measured, sound = lab.properties.measured, ~lab.fuels.notes.failed
        analysed = lab.properties.analysed & ~np.isnan(lab.properties["lhv_dry"].value)
        for kind, usable in ((ANALYSIS, measured), (PREDICTED, analysed & ~measured)):
            takings[kind] = matching.latest(usable & sound, (kinds == MODEL) & ~fuels.notes.failed)
            kinds[takings[kind].entries >= 0] = kind
        _note_matches(matching, takings, kinds)

    modelled = (kinds == MODEL) & ~fuels.notes.failed
    unknown = modelled & ~fuels.types.known & ~properties.analysed & ~properties.foretold
    lacking = f"no analysis{' within ' + counted(max_age, 'day') if lab else ''}, and no fuel type that the model knows"
    fuels.notes.error(unknown, f"The load has no heating value, {lacking}. Add one, or {setting(fuel_type=...)}.")
    if (modelled & ~unknown).any() or (kinds == MEASURED).any():
        properties.add_heating_values(model, noted=modelled & ~properties.foretold, strict=True)
        properties.set("lhv_dry", _with_bomb_error(properties["lhv_dry"], kinds == MEASURED))
    by_type = -2 - fuels.types.codes
    sources, days = np.where(kinds == MEASURED, np.arange(count), by_type), np.full(count, np.nan)
    if not (lab and matching):
        return Values(kinds, sources, days, None)

    properties.provenance.update({**lab.properties.provenance, "analyses": lab.fuels.table.name})
    loads_of = np.zeros(len(lab.fuels), dtype=np.int64)
    for kind, taken in takings.items():
        history, rows = taken.history, taken.entries >= 0
        if not rows.any():
            continue
        net = _with_bomb_error(lab.properties["lhv_dry"], lab.properties.measured)
        value, low, high = taken.carried(net)
        drift = taken.of(history.drift(net.value))
        net = Property(value, np.minimum(low, value - drift), np.maximum(high, value + drift), rows)
        properties.set("lhv_dry", net.otherwise(properties["lhv_dry"]))
        properties.set("hhv_dry", taken.carried(lab.properties["hhv_dry"]).otherwise(properties["hhv_dry"]))
        shared = count + history.first_rows if kind == ANALYSIS else -2 - lab.fuels.types.codes[history.first_rows]
        sources = np.where(rows, taken.of(shared, 0), sources)
        days = np.fmax(days, taken.of(lab.days[history.first_rows]))
        taking = np.bincount(taken.entries[rows], minlength=len(history.keys))
        np.add.at(loads_of, history.rows, np.repeat(taking, history.counts))
    for key in {"carbon_dry", *map(dry_key, limited)} - {"moisture", "lhv_dry", "hhv_dry"}:
        known = ~np.isnan((fuel := lab.properties[key]).value) & ~lab.fuels.notes.failed
        if known.any():
            properties.set(key, properties[key].otherwise(matching.latest(known).carried(fuel)))
    fuels.messages += _about_lab(matching, loads_of > 0)
    return Values(kinds, sources, days, loads_of)


def _with_bomb_error(net: Property, measured: Mask) -> Property:
    fall, rise = (np.hypot(end - net.value, BOMB_MARGIN * measured) for end in (net.low, net.high))
    return Property(net.value, net.value - fall, net.value + rise, net.predicted)


def _note_matches(matching: _Matching, takings: dict[int, _Taken], kinds: Indices) -> None:
    notes, lab = matching.loads.fuels.notes, matching.lab
    ages = np.fmin(*(taken.ages for taken in takings.values()))
    if (broken := lab.fuels.notes.failed & ~lab.fuels.table.summary_rows).any():
        skipped = matching.latest(broken, kinds != MEASURED)
        newer = (skipped.entries >= 0) & ~(skipped.ages > ages)
        notes.error(newer, f"The load's latest analysis has an error. Mend it in {lab.fuels.table.name}, or remove it.")
    modelled = kinds == MODEL
    if (old := modelled & (ages > matching.max_age)).any():
        sentence = (
            f"The latest analysis is {{}} days old, more than {option('max_age')} allows, so the model's value is used."
        )
        notes.warn(old, sentence, np.nan_to_num(ages).astype(int))
    notes.warn(
        modelled & np.isnan(ages),
        "No analysis of this supplier and fuel comes before the load, so the model's value is used.",
    )
    for taken in takings.values():
        notes.inform(taken.of(taken.history.counts) > 1, "The analyses of that day are averaged.")


def _about_lab(matching: _Matching, used: Mask) -> list[str]:
    """How the analyses were read, and the problems of those that concern these loads."""
    lab, relevant = matching.lab, matching.relevant
    notes, table = lab.fuels.notes, lab.fuels.table
    messages = [type(message)(f"Analyses: {message}") for message in lab.fuels.messages]
    if lab.dates is not None:
        notes.error(np.isnan(lab.days), "The analysis has no date.")
        if (lab.dates.doubtful & used).any():
            messages.append(Guess(f"The dates in {table.name} are shown day first; either order gives these values."))
    odd = np.flatnonzero((notes.failed & relevant & ~table.summary_rows) | (used & (notes.levels > OK)))
    said = notes.columns()["notes"] if len(odd) else pl.Series([""])
    for row in odd[:_TOLD]:
        messages.append(Caution(f"{table.place(row)}{' is not used' if notes.failed[row] else ''}: {said[int(row)]}"))
    if len(odd) > _TOLD:
        messages.append(Caution(f"{table.name} has problems in {counted(len(odd) - _TOLD, 'more row')}."))
    return messages


def used_analyses(lab: Loads, loads_of: Indices) -> pl.DataFrame:
    values = {key: lab.properties[key].value.round(4) for key in ("hhv_dry", "lhv_dry", "ash_dry", "carbon_dry")}
    columns = {
        "sample": lab.fuels.names,
        "date": as_dates(lab.days),
        "supplier": lab.suppliers,
        "fuel_type": lab.fuel_names,
        **values,
        "heating_value": pl.Series(["predicted", "measured"]).gather(lab.properties.measured.astype(int)),
        "loads": loads_of,
    }
    return (
        pl.DataFrame(columns, nan_to_null=True)
        .filter(loads_of > 0)
        .sort("supplier", "fuel_type", "date", maintain_order=True)
    )
