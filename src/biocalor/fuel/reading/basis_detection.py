"""Telling a table's basis from its options, headers and sums."""

from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from biocalor.arrays import Mask
from biocalor.fuel.quantities import COMPOSITION, MOISTURES, PROXIMATE, ULTIMATE
from biocalor.fuel.reading.bases import (
    Reading,
    Values,
    closure_miss,
    column_to_dry,
    moistures,
    proximate_excess,
    to_dry,
    ultimate_excess,
)
from biocalor.fuel.reading.columns import Column
from biocalor.options import option

EVIDENCE_ROWS = 2000


@dataclass(frozen=True)
class Stated:
    """What the user's options say."""

    basis: str | None = None
    ultimate_basis: str | None = None
    water_in_elements: bool = False
    oxygen_holds_ash: bool = False


@dataclass(frozen=True)
class Verdict:
    reading: Reading
    reason: str
    rivals: list[Reading]
    """Readings that the evidence cannot tell from ``reading``."""
    unusual: Reading | None = None
    """A reading that also fits, but that labs state when they use it."""


@dataclass(frozen=True)
class _Trial:
    reading: Reading
    dry: Values
    miss: float
    odd: float


def candidates(columns: list[Column], stated: Stated) -> list[Reading]:
    """The readings that the options and the moisture columns allow, the plainest first."""
    names = {column.name for column in columns}
    moist = [basis for basis, own in (("ad", {"moisture_ad"}), ("ar", {"moisture", "moisture_ar"})) if names & own]
    open_bases = ["dry", *moist, "daf"] if "ash" in names and not stated.oxygen_holds_ash else ["dry", *moist]
    readings = []
    for basis in [stated.basis] if stated.basis else open_bases:
        ultimate = stated.ultimate_basis or stated.basis
        for elements in [ultimate] if ultimate else dict.fromkeys([basis, "dry", *open_bases[len(moist) + 1 :]]):
            plain = Reading(basis, elements, stated.water_in_elements, stated.oxygen_holds_ash)
            wet = any(plain.basis_of(c) in ("ar", "ad") for c in columns if c.name in ("hydrogen", "oxygen"))
            if stated.water_in_elements and not wet and moist and not ultimate:
                continue
            readings.append(plain)
            if not (stated.water_in_elements or stated.oxygen_holds_ash):
                if wet:
                    readings.append(replace(plain, water_in_elements=True))
                elif elements == "dry" and "oxygen" in names:
                    readings.append(replace(plain, oxygen_holds_ash=True))
    return readings or [Reading(stated.basis or "dry", stated.ultimate_basis or "dry")]


def decide(columns: list[Column], stated: Stated, usable: Mask) -> Verdict:
    """The reading under which most rows close and look like fuels."""
    rows = np.flatnonzero(usable) if usable.any() else np.arange(len(usable))
    rows = rows[:: max(1, len(rows) // EVIDENCE_ROWS)]
    columns = [replace(column, values=column.values[rows]) for column in columns]
    trials = [_try(columns, reading, len(rows)) for reading in candidates(columns, stated)]
    plain = trials[0]
    if not any(trial.miss < 2.5 for trial in trials):
        return Verdict(plain.reading, "no other reading fits better", [])

    best = min(trial.miss for trial in trials)
    fitting = [trial for trial in trials if trial.miss <= 2 * best + max(0.03, 0.12 / len(rows) ** 0.5)]
    if plain.miss < 0.5 and plain.odd < 0.5 and not any(trial is plain for trial in fitting):
        fitting = [plain]  # a sum that is off by the ash of a clean wood is no sign of anything
    least_odd = min(trial.odd for trial in fitting)
    fitting = [trial for trial in fitting if trial.odd <= least_odd + 0.5]

    closes = {"proximate": proximate_excess(plain.dry)[1].any(), "ultimate": ultimate_excess(plain.dry)[1].any()}
    fitting = _like_their_neighbours(fitting, columns, bool(closes["ultimate"]))
    chosen, *others = fitting
    others = [trial for trial in others if differing(chosen.dry, trial.dry).any()]
    rivals = [trial.reading for trial in others]
    unusual = None
    if chosen.reading == Reading("dry", "dry") and any(closes.values()):
        unusual = next((reading for reading in rivals if reading.water_in_elements), None)
        rivals = []

    undeclared = [column for column in columns if column.name in COMPOSITION and not column.basis]
    if stated.basis or stated.ultimate_basis or stated.oxygen_holds_ash:
        reason = "as stated"
    elif any(closes.values()) and (undeclared or chosen is not plain):
        reason = "from the sums of the analyses"
    elif any(column.basis for column in columns if column.name in COMPOSITION):
        reason = "from the headers"
    elif any(column.name in MOISTURES for column in columns):
        reason = "the only reading that gives a fuel"
    else:
        reason = f"assumed, as there is no moisture column or other sign; {option('basis')} changes it"
    return Verdict(chosen.reading, reason, rivals[:1], unusual)


def differing(one: Values, other: Values) -> Mask:
    """Rows in which two readings give different fuels."""
    rows = np.zeros(len(one["ash"]), dtype=bool)
    for name, slack in (("carbon", 0), ("volatile_matter", 0), ("hhv", 0), ("lhv", 0), ("ash", 0.01), ("oxygen", 0.5)):
        rows |= np.abs(one[name] - other[name]) > 0.011 * np.abs(one[name]) + slack
    return rows


def _try(columns: list[Column], reading: Reading, rows: int) -> _Trial:
    dry = to_dry(columns, reading, moisture := moistures(columns, reading, rows))
    lost = np.zeros(rows, dtype=bool)
    for column in columns:
        if column.name in COMPOSITION:
            lost |= np.isnan(dry[column.name]) & ~np.isnan(column.values)
    for one, other in combinations(columns, 2):  # a column without a basis must agree with its twin that has one
        if (
            one.name == other.name
            and one.name in ("ash", "carbon", "volatile_matter")
            and bool(one.basis) != bool(other.basis)
        ):
            first, second = (column_to_dry(column, reading, moisture, dry["ash"]) for column in (one, other))
            lost |= np.abs(first - second) > 0.02 * first + 0.06
    miss = np.where(lost, 3, np.minimum(closure_miss(dry), 3))
    ordered = np.sort(miss)
    organic = 1 - np.fmax(dry["ash"], 0) / 100
    carbon, hydrogen = dry["carbon"] / organic, dry["hydrogen"] / organic
    odd = ((carbon < 36) & ~np.isnan(dry["ash"])) | (carbon > 100) | (hydrogen > 9.5) | (dry["oxygen"] < -0.5)
    odd |= (dry["hhv"] / organic > 42) | (hydrogen < 0)
    return _Trial(reading, dry, float(ordered[: max(1, round(0.9 * rows))].mean()), float(odd.mean()))


def _like_their_neighbours(fitting: list[_Trial], columns: list[Column], elements_close: bool) -> list[_Trial]:
    """Among readings that fit, those that give columns without a basis the one that the others have."""
    declared = {
        group: {column.basis for column in columns if column.name in group and column.basis}
        for group in (PROXIMATE, ULTIMATE, COMPOSITION)
    }
    for field, own in product(("basis", "ultimate_basis"), (True, False)):
        bases = declared[(PROXIMATE if field == "basis" else ULTIMATE) if own else COMPOSITION]
        if len(bases) == 1 and not (field == "basis" and not own and bases == {"daf"}):
            fitting = [trial for trial in fitting if getattr(trial.reading, field) in bases] or fitting
    if not elements_close or all(trial.reading.basis == "daf" for trial in fitting):
        fitting = [trial for trial in fitting if trial.reading.basis == trial.reading.ultimate_basis] or fitting
    if all(proximate_excess(trial.dry)[1].sum() == 0 for trial in fitting):  # nothing says that the rest is ash-free
        fitting = [trial for trial in fitting if trial.reading.basis != "daf"] or fitting
    return fitting
