"""Paper 2's model as it is saved and applied: one random forest for each target, on z-scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from biocalor.arrays import Array
from biocalor.learning.inputs import Ranges, column
from biocalor.learning.intervals import Interval
from biocalor.learning.model_file import ModelFile
from biocalor.learning.trees import Forest
from biocalor.torrefaction.domain import read_ranges
from biocalor.torrefaction.quantities import TARGETS, Runs, quantity

FOREST_KIND = "torrefaction-forest"
FEATURES = (
    *("temperature", "time", "volatile_matter", "fixed_carbon", "carbon", "hydrogen", "oxygen", "nitrogen"),
    *("moisture", "ash"),
)
"""Paper 2's ten inputs. Of two that are correlated, screening drops the later."""


def matrix(runs: Runs, features: tuple[str, ...]) -> Array:
    return np.column_stack([column(runs, name) for name in features])


@dataclass(frozen=True)
class TargetForest:
    """``means`` and ``deviations`` have an entry for each of ``features`` and a last one for the target."""

    features: tuple[str, ...]
    means: Array
    deviations: Array
    forest: Forest

    def z_scores(self, runs: Runs) -> Array:
        return (matrix(runs, self.features) - self.means[:-1]) / self.deviations[:-1]

    def predict(self, runs: Runs) -> Array:
        return self.forest.predict(self.z_scores(runs)) * self.deviations[-1] + self.means[-1]

    def partial_dependence(self, runs: Runs, grids: Mapping[str, Array]) -> Array:
        """The mean prediction over ``runs``, with one axis for each feature's ascending grid, in own units."""
        places = {self.features.index(name): grid for name, grid in grids.items()}
        scaled = {at: (grid - self.means[at]) / self.deviations[at] for at, grid in places.items()}
        return self.forest.partial_dependence(self.z_scores(runs), scaled) * self.deviations[-1] + self.means[-1]


@dataclass(frozen=True)
class ForestModel:
    forests: Mapping[str, TargetForest]
    half_widths: Mapping[str, float]
    ranges: Ranges
    details: Mapping[str, Any] = field(default_factory=dict)
    """The manifest's ``description``, ``validation`` and ``provenance``."""

    @property
    def inputs(self) -> list[str]:
        return [name for name in FEATURES if any(name in forest.features for forest in self.forests.values())]

    def predict(self, runs: Runs) -> dict[str, Interval]:
        """Each target. The forests know nothing of one another, nor of a measured yield."""
        estimates = {}
        for target, forest in self.forests.items():
            value, width = forest.predict(runs), self.half_widths[target]
            estimates[target] = Interval(value, np.maximum(value - width, 0), np.minimum(value + width, 100))
        return estimates

    def to_file(self) -> ModelFile:
        arrays: dict[str, Any] = {}
        for target, part in self.forests.items():
            arrays |= {f"{target}.scaling": np.stack([part.means, part.deviations])}
            arrays |= part.forest.to_arrays(f"{target}.")
        manifest = {
            **self.details,
            "inputs": self.inputs,
            "targets": list(self.forests),
            "units": {name: quantity(name).unit for name in (*self.inputs, *self.forests)},
            "training_range": {name: list(ends) for name, ends in self.ranges.items()},
            "parameters": {
                target: {"features": list(part.features), "half_width": self.half_widths[target]}
                for target, part in self.forests.items()
            },
        }
        return ModelFile(FOREST_KIND, manifest, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> "ForestModel":
        forests, half_widths = {}, {}
        for target in file.manifest["targets"]:
            stored = file.manifest["parameters"][target]
            features, scaling = tuple(stored["features"]), file.arrays[f"{target}.scaling"].astype(float)
            half_widths[target] = float(stored["half_width"])
            if target not in TARGETS or not features or not set(features) <= set(FEATURES) or half_widths[target] < 0:
                raise ValueError("a forest has an unknown target or input")
            if scaling.shape != (2, len(features) + 1) or not np.isfinite(scaling).all() or scaling[1].min() <= 0:
                raise ValueError("a forest's scaling does not fit its inputs")
            forest = Forest.from_arrays(file.arrays, len(features), f"{target}.")
            forests[target] = TargetForest(features, scaling[0], scaling[1], forest)
        if not forests:
            raise ValueError("there is no forest")
        details: dict[str, Any] = {
            key: file.manifest[key] for key in ("description", "validation", "provenance") if key in file.manifest
        }
        return cls(forests, half_widths, read_ranges(file.manifest["training_range"]), details)
