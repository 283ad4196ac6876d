"""Range and closure checks on a table's rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGIES, MOISTURES, QUANTITIES, spoken
from biocalor.fuel.reading.bases import (
    Reading,
    Values,
    closure_miss,
    moistures,
    proximate_excess,
    to_dry,
    ultimate_excess,
)
from biocalor.fuel.reading.basis_detection import Stated, candidates
from biocalor.fuel.reading.columns import Column
from biocalor.options import setting
from biocalor.tables.notes import Notes

CLOSURE_WARNING, CLOSURE_ERROR = 1.0 + 1e-6, 3.0 + 1e-6


def check_as_written(columns: list[Column], notes: Notes, per_dry_mass: bool) -> None:
    for column in columns:
        values = column.values
        if column.name != "lhv":
            notes.error(values < 0, "{} is {}; it cannot be negative.", column.header, values)
        if column.name in MOISTURES and (per_dry_mass or column.basis == "dry"):
            continue
        if column.name in MOISTURES:
            advice = f"If it is percent of the dry mass, {setting(moisture_per_dry_mass=True)}."
            notes.error(values >= 100, "{} is {}%, which leaves no fuel. " + advice, column.header, values)
        elif column.name not in ENERGIES:
            advice = "If it is in mg/kg, write that in its header."
            notes.error(values > 100, "{} is {}, which is over 100%. " + advice, column.header, values)


def check_dry(columns: list[Column], reading: Reading, dry: Values, notes: Notes) -> None:
    for column in columns:
        if (basis := reading.basis_of(column)) != "dry" and column.name in dry:
            needs = "ash" if basis == "daf" else "moisture" if basis == "ar" else "moisture of the analysis sample"
            lost = np.isnan(dry[column.name]) & ~np.isnan(column.values)
            sentence = f"{{}} is {BASES[basis]}, and cannot be made dry without the row's {needs}."
            (notes.warn if column.name in ENERGIES else notes.error)(lost, sentence, column.header)
    if reading.oxygen_holds_ash:
        notes.error(dry["oxygen"] < -0.05, "Oxygen is less than the ash that it is said to hold.")
    for name in (*COMPOSITION, *ENERGIES):
        unit = " MJ/kg" if name in ENERGIES else "%"
        least, most = QUANTITIES[
            name
        ].range  # by difference, or from another basis, a content may pass 0 or 100 a little
        impossible = (dry[name] < (least or -0.05)) | (dry[name] > (100.5 if most == 100 else most))
        notes.error(impossible, f"Dry {spoken(name)} comes to {{}}{unit}, which no fuel has.", dry[name])
    notes.error(dry["ash"] >= 100, "The sample is all ash.")


def check_closure(columns: list[Column], reading: Reading, dry: Values, notes: Notes) -> None:
    """A sum that misses 100 by over 1 point is a warning, and by over 3 an error that names a reading that fits."""
    sums = {"Ash + VM + FC": proximate_excess(dry)[0], "Ash + C + H + N + S + O": ultimate_excess(dry)[0]}
    bad = np.flatnonzero((np.maximum(*map(np.abs, sums.values())) > CLOSURE_ERROR) & ~notes.failed)
    advice = _advice(columns, reading, bad, len(notes.levels)) if len(bad) else {}
    for words, excess in sums.items():
        miss = np.abs(excess)
        if not (miss > CLOSURE_WARNING).any():
            continue
        sentence, total = f"{words} is {{}} on the dry basis, not 100.", 100 + excess
        for hint, rows in advice.items():
            notes.error((miss > CLOSURE_ERROR) & rows, f"{sentence} {hint}", total)
        notes.warn((miss > CLOSURE_WARNING) & (miss <= CLOSURE_ERROR), sentence, total)


def _advice(columns: list[Column], reading: Reading, bad: np.ndarray, rows: int) -> Mapping[str, Mask]:
    """For each piece of advice, the rows that it is for."""
    subset = [replace(column, values=column.values[bad]) for column in columns]
    others = [other for other in candidates(subset, Stated()) if other != reading]
    closing = np.zeros(len(bad), dtype=np.int64)
    for place, other in enumerate(others):
        dry = to_dry(subset, other, moistures(subset, other, len(bad)))
        closing |= ((closure_miss(dry) <= 0.5) & _all_converted(subset, dry)).astype(np.int64) << place
    advice: dict[str, Mask] = {}
    for code in np.unique(closing):
        fitting = [other for place, other in enumerate(others) if code >> place & 1][:2]
        hint = " ".join(f"If the row is {other}, {setting(**other.options())}." for other in fitting)
        if not fitting:
            moist = any(column.name in MOISTURES for column in columns)
            hint = "Check its values." if moist else "Check its values or, if they are of moist fuel, add its moisture."
        advice.setdefault(hint, np.zeros(rows, dtype=bool))[bad[closing == code]] = True
    return advice


def _all_converted(columns: list[Column], dry: Mapping[str, Array]) -> Mask:
    kept = [np.isnan(column.values) | ~np.isnan(dry[column.name]) for column in columns if column.name in COMPOSITION]
    return np.logical_and.reduce(kept)
