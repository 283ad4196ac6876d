"""A fitted calibration: everything between an absorbance spectrum and a value with its interval and flags."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array
from biocalor.learning.model_file import ModelFile, ModelSource, load_model
from biocalor.nir.domain import Domain
from biocalor.nir.predictor import Predictor, Pretreated, combined
from biocalor.nir.scales import Intake
from biocalor.nir.statistics import Interval
from biocalor.nir.steps import Step, apply_steps
from biocalor.tables.files import PathLike

KIND = "nir"
_CHUNK_CELLS = 200_000
"""Spectra go through in chunks of this many points, which stay in the processor's cache."""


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
    interval: Interval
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


@dataclass(frozen=True, eq=False)
class Calibration:
    """Models of one or more targets on one instrument's spectra. Change a part with ``dataclasses.replace``."""

    intake: Intake
    """The spectra that it takes. After a transfer, these are the second instrument's."""
    targets: tuple[Target, ...]
    provenance: dict[str, Any] = field(default_factory=dict)
    transfer: tuple[Step, ...] = ()
    """Maps from the intake's grid to the spectra that the targets were fitted to, applied before all else."""
    seen: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64), repr=False)
    """Fingerprints of the training spectra."""
    spread: Array = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    """For a transfer: the mean training spectrum, then the principal axes times their standard deviations."""

    def predict(self, absorbance: Array) -> dict[str, Prediction]:
        """Each target's prediction for rows of absorbance on the intake's grid. A row of NaN gives NaN."""
        found = np.empty((len(self.targets), 4, len(absorbance)))
        chunk = max(_CHUNK_CELLS // absorbance.shape[1], 1)
        for first in range(0, len(absorbance), chunk):
            rows = slice(first, first + chunk)
            spectra = Pretreated(apply_steps(self.transfer, absorbance[rows]))
            for figures, target in zip(found, self.targets, strict=True):
                value = target.bias + target.slope * combined(target.members, spectra)
                figures[:, rows] = value, target.interval(value), *target.domain.distances(spectra)
        found[:, :, np.isnan(absorbance[:, 0])] = np.nan
        return {target.name: Prediction(*figures) for target, figures in zip(self.targets, found, strict=True)}

    @cached_property
    def file(self) -> ModelFile:
        from biocalor.nir.storage import to_file

        return to_file(self)

    def save(self, path: PathLike) -> None:
        self.file.save(path)


CalibrationSource = Calibration | ModelSource


def load_calibration(model: CalibrationSource) -> Calibration:
    """Open a model file. Keep the result to answer many spectra without reading the file again."""
    from biocalor.nir.storage import from_file

    return model if isinstance(model, Calibration) else load_model(model, {KIND: from_file})
