"""A fitted calibration: everything between an absorbance spectrum and a value with its interval and flags."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from biocalor.arrays import Array
from biocalor.learning.model_file import ModelFile, ModelSource, load_model
from biocalor.learning.parallel import for_blocks, one_blas_thread
from biocalor.nir.calibration.storage import KINDS, Parts, from_file, require, to_file
from biocalor.nir.calibration.target import Prediction
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.regression.predictor import Pretreated, combined
from biocalor.options import Hint
from biocalor.tables.files import PathLike

_CHUNK_CELLS = 200_000
"""Spectra go through in chunks of this many points, which stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Calibration(Parts):
    """Models of one or more targets on one instrument's spectra. Change a part with ``dataclasses.replace``."""

    def predict(self, absorbance: Array) -> dict[str, Prediction]:
        """Each target's prediction for rows of absorbance on the intake's grid. A row of NaN gives NaN."""
        found = np.empty((len(self.targets), 4, len(absorbance)))
        chunk = max(_CHUNK_CELLS // absorbance.shape[1], 1)

        def answer(rows: slice) -> None:
            spectra = Pretreated(apply_steps(self.transfer, absorbance[rows]))
            for figures, target in zip(found, self.targets, strict=True):
                mean, disagreement = combined(target.members, spectra)
                value = target.bias + target.slope * mean
                figures[:, rows] = value, target.margins(value, disagreement), *target.domain.distances(spectra)

        if len(absorbance) <= 8 * chunk:
            for first in range(0, len(absorbance), chunk):
                answer(slice(first, first + chunk))
        else:
            with one_blas_thread():
                for_blocks(answer, len(absorbance), chunk)
        found[:, :, np.isnan(absorbance[:, 0])] = np.nan
        return {target.name: Prediction(*figures) for target, figures in zip(self.targets, found, strict=True)}

    @cached_property
    def file(self) -> ModelFile:
        return to_file(self)

    def save(self, path: PathLike) -> None:
        self.file.save(path)


CalibrationSource = Annotated[
    Calibration | ModelSource, Hint("A model file from nir train or nir transfer.", takes="nir model")
]


def load_calibration(model: CalibrationSource) -> Calibration:
    """Open a model file. Keep the result to answer many spectra without reading the file again."""
    return model if isinstance(model, Calibration) else load_model(model, dict.fromkeys(KINDS, _opened))


def _opened(file: ModelFile) -> Calibration:
    calibration = Calibration(**vars(from_file(file)))
    with np.errstate(all="ignore"):  # whatever else is out of shape fails here
        trial = calibration.predict(calibration.intake.mean[None])
    require(all(np.isfinite([one.value, one.t2, one.q]).all() for one in trial.values()))
    vars(calibration)["file"] = file
    return calibration
