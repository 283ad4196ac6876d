"""Models with a fixed list of inputs: the network and the straight line."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from biocalor.arrays import Array
from biocalor.hhv.estimate import MOST_HHV, Estimate, missing_inputs, outside_ranges
from biocalor.hhv.network.perceptron import Network
from biocalor.learning.inputs import Inputs, Ranges, column, stored_ranges
from biocalor.learning.model_file import ModelFile


@dataclass(frozen=True)
class Regression(ABC):
    inputs: tuple[str, ...]
    ranges: Ranges
    margin: float
    recheck_ratio: float
    provenance: dict[str, str]
    uses_types = False

    @abstractmethod
    def evaluate(self, rows: Array) -> Array: ...

    def estimate(self, inputs: Inputs) -> Estimate:
        value = self.evaluate(np.column_stack([column(inputs, name) for name in self.inputs]))
        absurd = (value <= 0) | (value > MOST_HHV)
        refusals = [
            *missing_inputs(inputs, self.inputs),
            (absurd, "The fuel is far outside this model's training data."),
        ]
        warnings = outside_ranges(inputs, self.ranges, self.inputs, slack=0.02)
        value[absurd] = np.nan
        return Estimate(value, np.where(np.isnan(value), np.nan, self.margin), self.recheck_ratio, warnings, refusals)

    @staticmethod
    def _shared(file: ModelFile) -> tuple[tuple[str, ...], Ranges, float, float, dict[str, str]]:
        manifest, names = file.manifest, tuple(map(str, file.manifest["inputs"]))
        ranges = stored_ranges({name: manifest["training_range"][name] for name in (*names, "hhv")})
        parameters = manifest["parameters"]
        return names, ranges, float(parameters["margin"]), float(parameters["recheck_ratio"]), file.provenance


@dataclass(frozen=True)
class NetworkModel(Regression):
    network: Network

    def evaluate(self, rows: Array) -> Array:
        return self.network.predict(rows)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        sizes = (len(file.manifest["inputs"]), *map(int, file.manifest["parameters"]["hidden"]), 1)
        return cls(*cls._shared(file), Network(sizes, *(file.arrays[name] for name in ("weights", "low", "span"))))


@dataclass(frozen=True)
class LinearModel(Regression):
    coefficients: Array
    """The slope of each input, then the intercept."""

    def evaluate(self, rows: Array) -> Array:
        return along_line(self.coefficients, rows)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls(*cls._shared(file), file.arrays["coefficients"].reshape(len(file.manifest["inputs"]) + 1))


def fit_line(rows: Array, target: Array) -> Array:
    """Least squares. Analyses sum to 100, so directions that vary only by rounding are left out of the fit."""
    centre = rows.mean(axis=0)
    spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
    slopes = np.linalg.lstsq((rows - centre) / spread, target - target.mean(), rcond=0.02)[0] / spread
    return np.append(slopes, target.mean() - centre @ slopes)


def along_line(coefficients: Array, rows: Array) -> Array:
    return rows @ coefficients[:-1] + coefficients[-1]
