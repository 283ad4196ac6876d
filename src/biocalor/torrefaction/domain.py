"""The feeds and conditions that a model has seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from biocalor.learning.inputs import Ranges, column, ranges_of, stored_ranges
from biocalor.tables.notes import Notes
from biocalor.torrefaction.conditions import check_celsius
from biocalor.torrefaction.quantities import ANALYSIS, Runs, quantity

WATCHED = (*ANALYSIS, "hhv", "moisture", "temperature", "time", "particle_size")
MARGIN = 0.05
"""How far past its range, as a share of it, a feed's value may lie without a flag. Conditions have no margin."""


def widened(ranges: Ranges, runs: Runs) -> Ranges:
    """``ranges`` stretched to hold ``runs``."""
    return ranges_of({name: np.append(column(runs, name), ranges.get(name, ())) for name in WATCHED})


def read_ranges(stored: Mapping[str, Any]) -> Ranges:
    return {name: ends for name, ends in stored_ranges(stored).items() if name in WATCHED}


def flag_outside(ranges: Ranges, runs: Runs, notes: Notes) -> None:
    """Warn of each value that the model has not seen the like of, by its name."""
    check_celsius(runs["temperature"], ranges.get("temperature", (0, 0))[1], notes)
    for name in [name for name in ranges if name in runs]:
        (low, high), words, unit = ranges[name], quantity(name).label, quantity(name).unit
        margin = 0 if name in ("temperature", "time", "particle_size") else MARGIN * (high - low)
        outside = (runs[name] > high + margin) | ((runs[name] < low - margin) & (name != "particle_size"))
        unit = unit if unit == "%" else f" {unit}"
        sentence = f"{words.capitalize()} of {{}}{unit} is outside the model's data ({low:.4g} to {high:.4g}{unit})."
        notes.warn(outside, sentence, runs[name])
