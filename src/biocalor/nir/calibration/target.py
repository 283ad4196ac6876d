"""The model of one quantity, and what it gives for spectra."""

from dataclasses import dataclass
from typing import Any

from biocalor.arrays import Array, Indices, Mask
from biocalor.nir.calibration.domain import Domain
from biocalor.nir.calibration.statistics import Margins
from biocalor.nir.regression.predictor import Predictor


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


@dataclass(frozen=True)
class Prediction:
    """One target for some spectra. ``t2`` and ``q`` are the distances themselves, not their ratios to the limits."""

    value: Array
    half_width: Array
    t2: Array
    q: Array

    def take(self, rows: Indices | Mask) -> "Prediction":
        return Prediction(self.value[rows], self.half_width[rows], self.t2[rows], self.q[rows])
