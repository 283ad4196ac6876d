"""Each lot's class, from its verdict on every limit, and the reason in words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.tables.notes import Notes
from biocalor.trade.limits import FAILED, NOT_CHECKED, UNCONFIRMED, UNDECIDED, Limit
from biocalor.trade.properties import Properties

Subject = TypeVar("Subject")

ESSENTIAL = ("moisture", "ash", "lhv", "nitrogen", "sulfur", "chlorine")
"""No class is given without these. A standard's other limits count where the table has their column."""


@dataclass(frozen=True)
class Grading:
    """Classes are places in ``grades``; one past the last is none of them."""

    properties: Properties
    limits: list[Limit]
    grades: list[str]
    verdicts: list[Indices]
    """For each limit, each row's place in VERDICTS."""
    met: Indices
    """The first class of which every limit is passed."""
    possible: Indices
    """The first with none failed."""
    missed: Indices
    """The class whose failures explain that: the one before it or, without one, the nearest. -1 if none failed."""

    @property
    def told(self) -> Indices:
        """The class that a row is held against: its own, else the best possible, else the nearest."""
        none = len(self.grades)
        return np.where(self.met < none, self.met, np.where(self.possible < none, self.possible, self.missed))

    def rows(self, classes: Indices, *verdicts: int) -> Iterable[tuple[Limit, Mask]]:
        """Each limit, with the rows that are held against its class by ``classes`` and have one of ``verdicts``."""
        held = {grade: classes == place for place, grade in enumerate(self.grades)}
        wanted = np.isin(np.arange(FAILED + 1), verdicts)
        for limit, found in zip(self.limits, self.verdicts, strict=True):
            if (rows := held[limit.grade] & wanted[found]).any():
                yield limit, rows

    def by_quantity(self) -> dict[tuple[str, str], Indices]:
        """The worse verdict of a least and a most, by class and key."""
        worst: dict[tuple[str, str], Indices] = {}
        for limit, found in zip(self.limits, self.verdicts, strict=True):
            worst[limit.grade, limit.key] = np.maximum(worst.get((limit.grade, limit.key), 0), found)
        return worst


def counting(limits: list[Limit], properties: Properties) -> list[Limit]:
    """The limits that decide a class."""
    return [one for one in limits if not one.origin or one.name in ESSENTIAL or properties.has_column(one.name)]


def graded(properties: Properties, limits: list[Limit], grades: list[str], excluded: Mask) -> Grading:
    """Rows that are ``excluded`` get no class, and no limit explains that."""
    verdicts = [limit.verdicts(properties[limit.key]) for limit in limits]
    worst, failures = np.zeros((2, len(grades), len(excluded)), dtype=np.int16)
    checked = np.zeros(worst.shape, dtype=bool)
    for limit, found in zip(limits, verdicts, strict=True):
        place = grades.index(limit.grade)
        np.maximum(worst[place], found, out=worst[place])
        failures[place] += found == FAILED
        checked[place] = True
    none = len(grades)
    met = np.select(list((worst <= UNCONFIRMED) & checked & ~excluded), range(none), none)
    possible = np.select(list((worst < FAILED) & ~excluded), range(none), none)
    nearest = none - 1 - failures[::-1].argmin(axis=0)
    missed = np.where(excluded, -1, np.where(possible < none, possible - 1, nearest))
    return Grading(properties, limits, grades, verdicts, met, possible, missed)


def note(grading: Grading, notes: Notes) -> None:
    for limit, rows in grading.rows(grading.missed, FAILED):
        notes.inform(rows, f"Fails {limit.grade}: {limit}.")
    for limit, rows in grading.rows(grading.possible, UNDECIDED):
        notes.warn(rows, f"Undecided for {limit.grade}: {limit}.")
    for label, rows in _by_label(grading.rows(grading.possible, NOT_CHECKED)).items():
        notes.warn(rows, f"Not checked: {label}.")
    notes.warn(_on_unconfirmed(grading), "The class rests on unconfirmed limits.")


def explained(grading: Grading) -> pl.DataFrame:
    """The columns reason, missing_analyses, limits_checked and closest_limit."""
    count = len(grading.met)

    def with_values(found: Iterable[tuple[Limit, Mask]]) -> pl.Series:
        return _listed(count, found, lambda limit, rows: limit.against(grading.properties[limit.key], rows))

    checked, tightest, closest = np.zeros(count, dtype=np.int64), np.full(count, np.inf), np.full(count, -1)
    answered = list(grading.rows(grading.told, *set(range(FAILED + 1)) - {NOT_CHECKED}))
    for place, (limit, rows) in enumerate(answered):
        checked += rows
        room: Array = limit.room(grading.properties[limit.key])
        nearer = rows & (room < tightest)
        tightest[nearer], closest[nearer] = room[nearer], place
    missing = _by_label(grading.rows(grading.possible, NOT_CHECKED)).items()
    names = pl.Series([*grading.grades, None])
    parts = pl.DataFrame(
        {
            **{name: names.gather(getattr(grading, name)) for name in ("met", "possible", "missed")},
            "failed": with_values(grading.rows(grading.missed, FAILED)),
            "undecided": with_values(grading.rows(grading.possible, UNDECIDED)),
            "missing_analyses": _listed(count, missing, lambda label, rows: pl.repeat(label, len(rows), eager=True)),
            "limits_checked": checked,
            "closest_limit": with_values((limit, closest == place) for place, (limit, _) in enumerate(answered)),
            "unconfirmed": _on_unconfirmed(grading),
        }
    )
    limits = pl.format(
        "{} limit{}", "limits_checked", pl.when(pl.col("limits_checked") == 1).then(pl.lit("")).otherwise(pl.lit("s"))
    )
    doubts = pl.concat_str(
        "no " + pl.col("missing_analyses"), "undecided on " + pl.col("undecided"), separator="; ", ignore_nulls=True
    )
    sentences = [
        pl.when(pl.col("possible").is_not_null() & pl.col("possible").ne_missing(pl.col("met"))).then(
            pl.format("Possibly {}: {}.", "possible", doubts)
        ),
        pl.format("Fails {}: {}.", "missed", "failed"),
        pl.when(pl.col("met") == pl.col("possible"), pl.col("failed").is_null()).then(
            pl.format("Within {}; closest is {}.", limits, "closest_limit")
        ),
        pl.when("unconfirmed").then(pl.format("{} rests on unconfirmed limits.", "met")),
    ]
    reason = pl.concat_str(sentences, separator=" ", ignore_nulls=True)
    return parts.select(reason.alias("reason"), "missing_analyses", "limits_checked", "closest_limit")


def _on_unconfirmed(grading: Grading) -> Mask:
    return np.any([np.zeros(len(grading.met), bool), *(r for _, r in grading.rows(grading.met, UNCONFIRMED))], axis=0)


def _by_label(found: Iterable[tuple[Limit, Mask]]) -> dict[str, Mask]:
    merged: dict[str, Mask] = {}
    for limit, rows in found:
        merged[limit.label] = merged.get(limit.label, False) | rows
    return merged


def _listed(
    count: int, found: Iterable[tuple[Subject, Mask]], words: Callable[[Subject, Indices], pl.Series]
) -> pl.Series:
    """For each row, the words of the subjects that it has, between commas; null without any."""
    parts = [
        pl.DataFrame({"row": rows, "words": words(one, rows)})
        for one, mask in found
        if len(rows := np.flatnonzero(mask))
    ]
    if not parts:
        return pl.repeat(None, count, dtype=pl.String, eager=True)
    listed = pl.concat(parts)
    if np.bincount(listed["row"]).max() > 1:
        listed = listed.group_by("row").agg(pl.col("words").str.join(", "))
    places = np.full(count, -1)
    places[listed["row"]] = np.arange(len(listed))
    return listed["words"].extend_constant(None, 1).gather(places)
