"""The kinds ``hhv-default`` and ``hhv-adapted``, which version 0.1 saved. They know no fuel types."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.quantities import ANALYSES
from biocalor.hhv.default.correction import Correction
from biocalor.hhv.default.levels import Levels, completed
from biocalor.hhv.estimate import Estimate
from biocalor.learning.inputs import Inputs, Ranges, take
from biocalor.learning.model_file import ModelFile


@dataclass(frozen=True)
class UntypedModel:
    levels: Levels
    margins: Array
    """Half of each level's 90% interval, where ``scale`` is one."""
    scale: Array
    """Predicted values (first row) and how large errors are there, relative to the average (second row)."""
    recheck_ratio: float
    ranges: Ranges
    provenance: dict[str, str]
    correction: Correction | None = None
    margin_factor: float = 1.0
    uses_types = False

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*ANALYSES, *(self.correction.names if self.correction else ())]))

    def estimate(self, inputs: Inputs) -> Estimate:
        analyses = completed(inputs)
        levels = self.levels.of(analyses)
        value, distance = np.full((2, len(levels)), np.nan)
        for level, rows in self.levels.groups(levels):
            if level >= 0:
                value[rows], distance[rows] = self.levels.evaluate(level, take(analyses, rows))
        value = np.maximum(value, 0)
        widening, warnings = self.levels.doubts(analyses, levels, distance, np.ones(len(levels), dtype=bool))
        warnings = [(rows, text.replace("the fuel type, or ", "")) for rows, text in warnings]
        margin = self.margins[levels] * np.interp(value, self.scale[0], self.scale[1]) * widening
        if (correction := self.correction) is not None:
            beyond = value - np.clip(value, correction.low[0], correction.high[0])
            likeness = np.exp(-0.5 * np.nan_to_num(beyond / max(correction.high[0] - correction.low[0], 3.0)) ** 4)
            factor = likeness * self.margin_factor + (1 - likeness) * max(self.margin_factor, 1)
            warnings.append((likeness < 0.6, "The fuel is unlike the samples that the model was adapted to."))
            for missing, sentence in correction.missing_extras(inputs):
                factor = np.where(missing, np.maximum(factor, 1), factor)
                warnings.append((missing, sentence))
            value = np.maximum(value + correction.offset + likeness * correction.sloped(inputs, value), 0)
            margin *= factor
        refusal = "Cannot estimate: the row has no carbon, ash, volatile matter or fixed carbon."
        return Estimate(value, margin, self.recheck_ratio, warnings, [(levels < 0, refusal)])

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        own: Mapping[str, Any] = file.manifest["parameters"]
        base = own.get("base", own)
        levels, margins = Levels.from_parts(base, file), np.array([float(one["margin"]) for one in base["levels"]])
        parts = levels, margins, file.arrays["scale"], float(base["recheck_ratio"])
        if file.kind == "hhv-default":
            return cls(*parts, levels.ranges, file.provenance)
        ranges = {**file.manifest["training_range"], **levels.ranges}
        correction = Correction.from_parts(own, file.arrays["correction"])
        return cls(*parts, ranges, file.provenance, correction, float(own["margin_factor"]))
