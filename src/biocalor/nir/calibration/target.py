"""The model of one quantity, and what it gives for spectra."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices, Mask
from biocalor.messages import counted
from biocalor.nir.calibration.domain import Domain
from biocalor.nir.calibration.statistics import Margins
from biocalor.nir.regression.predictor import Predictor

FAR = 5
"""Times the limit of T² or Q: beyond an unusual sample, and well short of another material."""


@dataclass(frozen=True, eq=False)
class Target:
    """The model of one quantity. Its prediction is ``bias + slope`` times the weighted sum of its members'."""

    name: str
    header: str
    """The header of the reference column, with any unit that it had."""
    basis: str | None
    """The fuel basis of the references (dry, ar, ad or daf), if it was given."""
    members: tuple[Predictor, ...]
    domain: Domain
    margins: Margins
    reference_range: tuple[float, float]
    validation: dict[str, Any]
    """Figures from held-out samples, as plain JSON."""
    has_skill: bool = True
    slope: float = 1.0
    bias: float = 0.0

    @property
    def method(self) -> str:
        """What was fitted, in a few words."""
        if len(self.members) == 1:
            return self.members[0].description
        processes = sum(member.description.startswith("Gaussian") for member in self.members)
        parts = {counted(processes, "Gaussian process", "Gaussian processes"): processes}
        parts[counted(len(self.members) - processes, "PLS model")] = len(self.members) - processes
        return "the average of " + " and ".join(text for text, count in parts.items() if count)

    def is_impossible(self, found: "Prediction") -> Mask:
        """A content whose whole interval lies below zero, or above 100 when no reference does, and far from them."""
        low, high = self.reference_range
        beyond = (found.value + found.half_width < 0) | ((found.value - found.half_width > 100) & (high <= 100))
        return beyond & (low >= 0) & self._is_far_in_value(found, 0.1)

    def is_far(self, found: "Prediction") -> Mask:
        """So far from the training set, in spectrum or in value, that nothing should be decided on it."""
        ratio = np.maximum(found.q / self.domain.q_limit, found.t2 / self.domain.t2_limit)
        return (ratio > FAR) | self._is_far_in_value(found, 1)

    def _is_far_in_value(self, found: "Prediction", ranges: float) -> Mask:
        low, high = self.reference_range
        return np.maximum(low - found.value, found.value - high) > ranges * (high - low)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A target's ``rows`` of the training spectra, with what the folds that left them out gave for them."""

    rows: Indices
    reference: Array
    predicted: Array
    t2: Array
    q: Array


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What a calibration was fitted to, kept so that it can be explained and added to."""

    values: NDArray[np.float32] = field(repr=False)
    names: Sequence[str] = field(repr=False)
    groups: Sequence[str] = field(repr=False)
    targets: Mapping[str, HeldOut] = field(repr=False)


@dataclass(frozen=True)
class Prediction:
    """One target for some spectra. ``t2`` and ``q`` are the distances themselves, not their ratios to the limits."""

    value: Array
    half_width: Array
    t2: Array
    q: Array

    def take(self, rows: Indices | Mask) -> "Prediction":
        return Prediction(self.value[rows], self.half_width[rows], self.t2[rows], self.q[rows])
