"""What every heating value model takes and gives."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.fuel.quantities import spoken
from biocalor.learning.inputs import Inputs, Ranges, column
from biocalor.learning.intervals import Interval, half_width
from biocalor.tables.notes import Notes

Remarks = list[tuple[Mask, str]]
"""Sentences, each with the rows that it is about."""
RECHECK_LEVEL = 0.99
MOST_HHV = 56.0
"""MJ/kg that no fuel exceeds: methane has 55.5."""


@dataclass(frozen=True)
class Estimate:
    """Gross values of dry fuel [MJ/kg]; NaN where the model cannot answer."""

    value: Array
    margin: Array
    """Half the width of the 90% interval."""
    recheck_ratio: float
    """The 99% interval's width over the 90% interval's."""
    warnings: Remarks = field(default_factory=list)
    refusals: Remarks = field(default_factory=list)
    """Why each row without a value has none."""
    skew: Array | float = 0.0
    """The interval reaches ``1 + skew`` margins above the value, and ``1 - skew`` below."""
    hydrogen: tuple[Array, Array] | None = None
    """The hydrogen that the fuel's type leads one to expect, and its 90% margin; NaN without a type."""

    @property
    def interval(self) -> Interval:
        """The value, and the ends of its 90% interval. No gross value is below zero."""
        middle = self.value + self.skew * self.margin
        return Interval(self.value, np.maximum(middle - self.margin, 0), middle + self.margin)

    def note(self, notes: Notes, among: Mask | None = None) -> None:
        """Add the refusals and warnings to ``notes``, for all rows or only those ``among``."""
        for add, remarks in ((notes.error, self.refusals), (notes.warn, self.warnings)):
            for rows, sentence in remarks:
                add(rows if among is None else rows & among, sentence)


class Model(Protocol):
    @property
    def inputs(self) -> tuple[str, ...]: ...

    @property
    def uses_types(self) -> bool:
        """Whether it reads the input ``fuel_type``, which holds each row's code."""

    @property
    def provenance(self) -> dict[str, str]: ...

    @property
    def ranges(self) -> Ranges:
        """The least and greatest of each input, and of ``hhv``, in the training data."""

    def estimate(self, inputs: Inputs) -> Estimate:
        """From dry contents in wt%, the moisture, and any other inputs of the model."""


def outside_ranges(inputs: Inputs, ranges: Ranges, names: tuple[str, ...], slack: float = 0.0) -> Remarks:
    """A warning for each input that lies beyond its training range by more than ``slack`` of that range."""
    warnings = []
    for name in names:
        (low, high), values = ranges[name], column(inputs, name)
        beyond = (values < low - slack * (high - low)) | (values > high + slack * (high - low))
        warnings.append((beyond, f"The {spoken(name)} is outside the training data ({low:.3g} to {high:.3g})."))
    return warnings


def missing_inputs(inputs: Inputs, names: tuple[str, ...]) -> Remarks:
    """A refusal for each set of inputs that rows lack."""
    gaps = np.column_stack([np.isnan(column(inputs, name)) for name in names])
    codes = gaps @ 2.0 ** np.arange(len(names))
    return [
        (codes == code, f"Cannot estimate: this model needs {', '.join(map(spoken, np.array(names)[gaps[row]]))}.")
        for code, row in zip(*np.unique(codes, return_index=True), strict=True)
        if code
    ]


def margins(errors: Array) -> dict[str, float]:
    """The 90% half width, and the ratio of the 99% one to it, from errors on rows that a model never saw."""
    margin = max(half_width(errors), 1e-6)
    return {"margin": margin, "recheck_ratio": max(1.57, half_width(errors, RECHECK_LEVEL) / margin)}  # 1.57: normal
