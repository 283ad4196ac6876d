"""The default model: for each set of inputs that a row may have, a lattice and the width of its interval."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices
from biocalor.fuel.quantities import ANALYSES
from biocalor.hhv.default.lattice import Lattice
from biocalor.hhv.estimate import Estimate, outside_ranges
from biocalor.learning.inputs import Inputs, Ranges, column, stored_ranges
from biocalor.learning.model_file import ModelFile

KIND = "hhv-default"
_NOTHING_USABLE = "Cannot estimate: the row has no carbon, ash, volatile matter or fixed carbon."


@dataclass(frozen=True)
class Level:
    """How rows with certain inputs are answered."""

    weights: dict[int, float]
    """The share of each lattice, by its place; they sum to one."""
    margin: float
    """Half the 90% interval, where ``DefaultModel.scale`` is one."""


@dataclass(frozen=True)
class DefaultModel:
    lattices: list[Lattice]
    levels: list[Level]
    """A row takes the first whose inputs it has."""
    scale: Array
    """Predicted values (first row) and how large errors are there, relative to the average (second row)."""
    recheck_ratio: float
    ranges: Ranges
    provenance: dict[str, str]
    inputs: tuple[str, ...] = ANALYSES

    def needs(self, level: Level) -> set[str]:
        return {name for place in level.weights for name in self.lattices[place].names}

    def level_of(self, inputs: Inputs) -> Indices:
        """Each row's place in ``levels``; -1 where it has too little."""
        known = sum(np.isfinite(column(inputs, name)).astype(np.uint8) << bit for bit, name in enumerate(ANALYSES))
        patterns = np.arange(2 ** len(ANALYSES))
        chosen = np.full(len(patterns), -1)
        for place, level in reversed(list(enumerate(self.levels))):
            needed = sum(1 << ANALYSES.index(name) for name in self.needs(level))
            chosen[patterns & needed == needed] = place
        return chosen[known]

    def estimate(self, inputs: Inputs) -> Estimate:
        inputs = {name: column(inputs, name) for name in ANALYSES}
        # Volatile matter stands for fixed carbon, as by difference, in rows that were not completed on reading.
        rest = 100 - inputs["ash"] - inputs["volatile_matter"]
        inputs["fixed_carbon"] = np.where(np.isnan(inputs["fixed_carbon"]), rest, inputs["fixed_carbon"])
        chosen = self.level_of(inputs)
        value, margin, distance = np.full((3, len(chosen)), np.nan)
        thin, coal_like = np.zeros((2, len(chosen)), dtype=bool)
        for place in np.flatnonzero(np.bincount(chosen + 1)[1:]):
            level, rows = self.levels[place], chosen == place
            needs = self.needs(level)
            part = inputs if rows.all() else {name: inputs[name][rows] for name in needs}
            found = [(weight, *self.lattices[index].evaluate(part)) for index, weight in level.weights.items()]
            value[rows] = sum(weight * values for weight, values, _ in found)
            distance[rows] = found[0][2]
            margin[rows] = level.margin
            thin[rows] = len(needs) == 1 and "carbon" not in needs
            if "fixed_carbon" in needs and "carbon" not in needs:  # the data's fuels of much fixed carbon are chars
                coal_like[rows] = part["fixed_carbon"] > 38
                margin[rows] *= np.interp(part["fixed_carbon"], [38, 50], [1, 2])
        value = np.maximum(value, 0)
        margin *= np.interp(value, self.scale[0], self.scale[1]) * np.clip(distance, 1, 5)
        warnings = outside_ranges(inputs, self.ranges, ANALYSES, slack=0.02)
        warnings += [
            (distance > 1, "Few training fuels are like this one, so the interval is wider and less certain."),
            (
                coal_like,
                "A coal with these contents has several MJ/kg more than a char. Add C and H to tell.",
            ),
            (thin, "The estimate rests on one value, which says little about a char, coal or waste. Add the carbon."),
        ]
        return Estimate(value, margin, self.recheck_ratio, warnings, [(chosen < 0, _NOTHING_USABLE)])

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The parameters for a manifest, and the arrays."""
        arrays: dict[str, NDArray[Any]] = {"scale": self.scale}
        for place, lattice in enumerate(self.lattices):
            arrays |= {f"lattice{place}": np.concatenate([lattice.line, lattice.spread, *lattice.knots])}
            arrays |= {f"nodes{place}": lattice.nodes}
        parameters = {
            "lattices": [list(lattice.names) for lattice in self.lattices],
            "levels": [
                {"weights": [*map(list, level.weights.items())], "margin": level.margin} for level in self.levels
            ],
            "recheck_ratio": self.recheck_ratio,
            "ranges": {name: list(ends) for name, ends in self.ranges.items()},
        }
        return parameters, arrays

    @classmethod
    def from_parts(cls, parameters: Mapping[str, Any], file: ModelFile) -> Self:
        lattices = []
        for place, names in enumerate(parameters["lattices"]):
            nodes = file.arrays[f"nodes{place}"]
            sizes = [len(names) + 1, len(names), *nodes.shape[:-2]]
            line, spread, *knots = np.split(file.arrays[f"lattice{place}"], np.cumsum(sizes))
            lattices.append(Lattice(tuple(names), knots, line, spread, nodes))
        levels = [Level(dict(level["weights"]), float(level["margin"])) for level in parameters["levels"]]
        ranges = stored_ranges(parameters["ranges"])
        return cls(lattices, levels, file.arrays["scale"], float(parameters["recheck_ratio"]), ranges, file.provenance)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls.from_parts(file.manifest["parameters"], file)
