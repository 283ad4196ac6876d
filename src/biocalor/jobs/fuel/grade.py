"""``fuel grade``: which class of pellets or chips, or whether a contract, each lot is within."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.hhv.models import ModelChoice
from biocalor.jobs.definition import job
from biocalor.jobs.fuel._options import DayOrder, LimitTable, Maximum, Minimum, Moisture
from biocalor.jobs.result import Result, predicted_columns
from biocalor.messages import Caution, Finding
from biocalor.options import setting
from biocalor.tables.cells import NUMBER
from biocalor.tables.read import TableSource
from biocalor.tables.words import is_identifier
from biocalor.trade.dates import Dates, date_question, read_dates
from biocalor.trade.grading import Grading, counting, explained, graded, note
from biocalor.trade.limits import VERDICTS, Limit, matched, own_limits
from biocalor.trade.properties import read_properties
from biocalor.trade.schemes import choose_limits, other_origin

NOT_CERTIFIED = "A class here means within the limits that were checked. It is no certification."


@dataclass(eq=False, repr=False, kw_only=True)
class Graded(Result):
    grading: Grading
    limits: list[Limit]
    """The scheme's, with those that the table has no column for."""
    verdicts: dict[tuple[str, str], Indices]
    """Each row's place in VERDICTS, by class and quantity."""
    dates: Dates | None
    """None without them, and while their order is in doubt."""


@job
def grade(
    table: TableSource,
    *,
    scheme: str | None = None,
    origin: str | None = None,
    limits: LimitTable = None,
    minimum: Minimum = None,
    maximum: Maximum = None,
    model: ModelChoice = None,
    moisture: Moisture = None,
    date_order: DayOrder = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Check lots against the classes of pellets or chips, or a contract's limits. This is no certification.

    The table has each lot's class and the reason. The class is blank where an analysis is missing or undecided, and
    best_possible_class then tells the rest. A file also has the verdict on each limit, as CLASS_QUANTITY. The report
    has a sheet for each lot and, with a date column, each property over time.

    Parameters
    ----------
    scheme
        For pellets enplus, pfi, iso-17225-2 or iso-17225-6; for chips baltpool or iso-17225-4.
    origin
        wood or non-woody (straw, grass, husks), which picks the part of ISO 17225 for pellets.
    """
    chosen = choose_limits(scheme, origin, limits, own_limits(minimum, maximum))
    properties = read_properties(table, model, moisture, **options)
    fuels, notes, first = properties.fuels, properties.fuels.notes, chosen[0]
    chosen = matched(chosen, properties)
    counted = counting(chosen, properties)
    values = {limit.key: properties[limit.key] for limit in counted}
    unknown = np.all([np.ones(len(fuels)), *(np.isnan(fuel.value) for fuel in values.values())], axis=0)
    notes.error(unknown, "Cannot grade: the row has none of the quantities that the limits are on.")
    others = other_origin(properties, first.origin, declared=bool(origin))
    foreign, unfit = others.is_not_null().to_numpy(), f", and {first.scheme} is for {first.origin} fuel."
    notes.warn(foreign, "No class is given: the fuel is {}{}", others, unfit)

    grading = graded(properties, counted, list(dict.fromkeys(one.grade for one in chosen)), foreign | notes.failed)
    note(grading, notes)
    failed, none, verdicts = notes.failed, len(grading.grades), grading.by_quantity()

    def words(options: list[str], places: Indices) -> pl.Series:
        return pl.Series([*options, None]).gather(np.where(failed, len(options), places))

    said, status = explained(grading), notes.columns()
    reason = ("The fuel is " + others + unfit).fill_null(said["reason"])
    classes = [*grading.grades, "none"]
    columns: dict[str, Array | pl.Series] = {
        "class": words(classes, grading.met + ((grading.met == none) & (grading.possible < none))),
        "best_possible_class": words(classes, grading.possible),
        **said.to_dict(),
        "reason": status["notes"].zip_with(pl.Series(failed), reason),
        **properties.columns(),
    }
    for limit in {one.key: one for one in counted if one.name in ("hhv", "lhv")}.values():
        columns |= predicted_columns(limit.key, values[limit.key])
    columns |= {f"{name}_{key}": words([*VERDICTS], found) for (name, key), found in verdicts.items()}
    if (dates := read_dates(fuels, date_order)) is not None and (doubtful := dates.doubtful).any():
        fuels.messages.append(Caution(f"{date_question(fuels, dates, doubtful)} Until then a report shows no trends."))
        dates = None
    edition = {"edition": first.edition} if first.edition else {}
    return Graded(
        fuels.table.extended({**columns, **status}),
        [*fuels.messages, *_remarks(chosen, grading), *_unread(fuels, chosen)],
        {**properties.provenance, "scheme": first.scheme, **edition},
        tables={"limits": _limit_table(chosen)},
        shown=[*fuels.label, "class", "reason"],
        source=fuels.table,
        grading=grading,
        limits=chosen,
        verdicts=verdicts,
        dates=dates,
    )


def _remarks(limits: list[Limit], grading: Grading) -> list[str]:
    first, doubtful = limits[0], dict[str, dict[str, None]]()
    for limit in grading.limits:
        place = grading.grades.index(limit.grade)
        if not limit.confirmed and ((grading.met == place) | (grading.possible == place)).any():
            doubtful.setdefault(limit.grade, {})[limit.label] = None
    unconfirmed = "; ".join(f"{name}: {', '.join(labels)}" for name, labels in doubtful.items())
    remarks: list[str] = []
    if doubtful:
        remarks.append(Caution(f"Unconfirmed limits, to check against your copy of the standard: {unconfirmed}."))
    if not first.origin:
        return [*remarks, f"Limits: {'; '.join(map(str, limits))}."]
    counted = {one.key for one in grading.limits}
    lacking = ", ".join(dict.fromkeys(one.label for one in limits if one.key not in counted))
    lacking = f" The table has no column for {lacking}." if lacking else ""
    return [*remarks, Finding(f"{first.title}. {NOT_CERTIFIED}{lacking}")]


def _unread(fuels: Fuels, limits: list[Limit]) -> list[str]:
    """A standard's class must not seem to rest on a column of numbers whose header was not understood."""
    table, known = fuels.table, {*fuels.meanings, *fuels.label, *(one.key for one in limits)}
    if not limits[0].origin or table.is_own_output:
        return []
    others = table.frame[
        [header for header in table.columns[:200] if header not in known and not is_identifier(header)]
    ]
    unread = [cells.name for cells in others.head(20) if cells.cast(pl.String).str.contains(NUMBER).any()]
    advice = f"If a limit is on one of them, {setting(columns={'durability': 'HEADER'})} or the like."
    return [Caution(f"Not understood, and so not checked: {', '.join(unread[:12])}. {advice}")] if unread else []


def _limit_table(limits: list[Limit]) -> pl.DataFrame:
    rows = [
        (one.scheme, one.edition, one.grade, str(one), "yes" if one.confirmed else "no", one.source) for one in limits
    ]
    return pl.DataFrame(rows, schema=["scheme", "edition", "class", "limit", "confirmed", "source"], orient="row")
