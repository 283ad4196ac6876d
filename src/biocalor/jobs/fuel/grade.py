"""``fuel grade``: which pellet class, or whether a contract, a fuel is within."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.fuel.reading import FuelOptions
from biocalor.hhv.models import ModelChoice
from biocalor.jobs.definition import job
from biocalor.jobs.fuel._options import Maximum, Minimum, Moisture
from biocalor.jobs.result import Result, predicted_columns
from biocalor.messages import Caution, Finding
from biocalor.tables.read import TableSource
from biocalor.trade.limits import (
    FAILED,
    PASSED,
    UNDECIDED,
    VERDICTS,
    Limit,
    own_limits,
)
from biocalor.trade.properties import read_properties
from biocalor.trade.schemes import choose_limits, other_origin

_NOT_CERTIFIED = (
    "A class here means within the limits that were checked. It is no certification: a class also depends on origin, "
    "size, durability, fines, density and trace metals."
)


@dataclass(eq=False, repr=False, kw_only=True)
class Graded(Result):
    verdicts: dict[tuple[str, str], Array]
    """Each row's place in VERDICTS, by class and quantity."""


@job
def grade(
    table: TableSource,
    *,
    scheme: str | None = None,
    origin: str | None = None,
    limits: TableSource | None = None,
    minimum: Minimum = None,
    maximum: Maximum = None,
    model: ModelChoice = None,
    moisture: Moisture = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Check fuels against pellet classes or a contract's limits. This is no certification.

    The table has each sample's best class, and a verdict on each limit as CLASS_QUANTITY.

    Parameters
    ----------
    scheme
        iso-17225-2, iso-17225-6, enplus or pfi.
    origin
        wood or non-woody (straw, grass, husks), which picks the part of ISO 17225.
    limits
        Your own table of limits, in the form of pellet_classes.csv from the examples.
    """
    chosen = choose_limits(scheme, origin, limits, own_limits(minimum, maximum))
    properties = read_properties(table, model, moisture, **options)
    fuels, notes = properties.fuels, properties.fuels.notes
    values = {key: properties[key] for key in dict.fromkeys(limit.key for limit in chosen)}
    unknown = np.logical_and.reduce([np.isnan(fuel.value) for fuel in values.values()])
    notes.error(unknown, "Cannot grade: the row has none of the quantities that the limits are on.")
    foreign = other_origin(fuels, chosen[0])

    verdicts: dict[tuple[str, str], Array] = {}
    for limit in chosen:
        earlier = verdicts.get((limit.grade, limit.key), PASSED)
        verdicts[limit.grade, limit.key] = np.maximum(earlier, limit.verdicts(values[limit.key]))
    grades = list(dict.fromkeys(limit.grade for limit in chosen))
    worst = {name: np.max([found for (of, _), found in verdicts.items() if of == name], axis=0) for name in grades}
    within, possible = (
        np.select([(worst[name] < bar) & ~foreign for name in grades], range(len(grades)), len(grades))
        for bar in (UNDECIDED, FAILED)
    )
    names = pl.Series([*grades, "none", "undecided"])
    within[(within == len(grades)) & (possible < len(grades))] += 1
    for limit in {(limit.grade, limit.key): limit for limit in chosen}.values():
        found, place = verdicts[limit.grade, limit.key], grades.index(limit.grade)
        notes.warn((possible == place) & (found == UNDECIDED), f"Undecided for {limit.grade}: {limit}.")
        missed = possible == place + 1
        notes.inform(missed & (found == FAILED) & ~foreign, f"Fails {limit.grade}: {limit}.")
    for limit in {limit.key: limit for limit in chosen}.values():
        notes.warn(np.isnan(values[limit.key].value), f"Not checked: {limit.quantity}.")

    def words(options: pl.Series, places: Array) -> pl.Series:
        return options.gather(places).scatter(np.flatnonzero(notes.failed), None)

    columns: dict[str, Array | pl.Series] = {
        "class": words(names, within),
        "best_possible_class": words(names, possible),
    }
    for key in values:
        if key.startswith(("hhv", "lhv")):
            columns |= predicted_columns(key, values[key])
    shown = [*fuels.label, *columns, "status"]
    columns |= {f"{name}_{key}": words(pl.Series(VERDICTS), found) for (name, key), found in verdicts.items()}
    frame = fuels.table.extended({**columns, **notes.columns()})
    provenance = {**properties.provenance, "scheme": chosen[0].scheme}
    tables = {"limits": _limit_table(chosen)}
    messages = [*fuels.messages, *_remarks(chosen)]
    return Graded(frame, messages, provenance, tables=tables, shown=shown, source=fuels.table, verdicts=verdicts)


def _remarks(limits: list[Limit]) -> list[str]:
    sources = "; ".join(dict.fromkeys(limit.source for limit in limits if limit.source))
    doubtful: dict[str, list[str]] = {}
    for limit in limits:
        if not limit.confirmed:
            doubtful.setdefault(limit.grade, []).append(limit.quantity.partition(" (")[0])
    unconfirmed = "; ".join(f"{name}: {', '.join(quantities)}" for name, quantities in doubtful.items())
    remarks = [f"Limits: {sources or '; '.join(map(str, limits))}."]
    if doubtful:
        remarks.append(Caution(f"Unconfirmed limits, to check against your copy of the standard: {unconfirmed}."))
    return [*remarks, Finding(_NOT_CERTIFIED)] if limits[0].origin else remarks


def _limit_table(limits: list[Limit]) -> pl.DataFrame:
    rows = [(one.scheme, one.grade, str(one), "yes" if one.confirmed else "no", one.source) for one in limits]
    return pl.DataFrame(rows, schema=["scheme", "class", "limit", "confirmed", "source"], orient="row")
