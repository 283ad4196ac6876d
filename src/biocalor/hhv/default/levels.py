"""Levels of knowledge: for each set of analyses that a row may have, the lattices that answer it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices, Mask
from biocalor.fuel.quantities import ANALYSES
from biocalor.hhv.default.lattice import Lattice
from biocalor.hhv.estimate import Remarks, outside_ranges
from biocalor.learning.inputs import Inputs, Ranges, column, stored_ranges
from biocalor.learning.model_file import ModelFile

_COAL_LIKE = (38, 50)
"""The fixed carbon over which a char may be a coal. Between these the interval doubles, to hold most coals."""


def completed(inputs: Inputs) -> dict[str, Array]:
    """Every analysis. Volatile matter stands for fixed carbon in rows that were not completed on reading."""
    known = {name: column(inputs, name) for name in ANALYSES}
    rest = 100 - known["ash"] - known["volatile_matter"]
    return known | {"fixed_carbon": np.where(np.isnan(known["fixed_carbon"]), rest, known["fixed_carbon"])}


@dataclass(frozen=True)
class Levels:
    lattices: list[Lattice]
    weights: list[dict[int, float]]
    """For each level, the share of each lattice, by its place. A row takes the first level whose inputs it has."""
    ranges: Ranges

    def needs(self, level: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for place in self.weights[level] for name in self.lattices[place].names))

    @cached_property
    def _by_pattern(self) -> Indices:
        patterns = np.arange(2 ** len(ANALYSES))
        chosen = np.full(len(patterns), -1)
        for level in reversed(range(len(self.weights))):
            needed = sum(1 << ANALYSES.index(name) for name in self.needs(level))
            chosen[patterns & needed == needed] = level
        return chosen

    def of(self, analyses: Inputs) -> Indices:
        """Each row's level; -1 where it has too little."""
        known = sum(np.isfinite(analyses[name]).astype(np.uint8) << bit for bit, name in enumerate(ANALYSES))
        return self._by_pattern[known]

    def groups(self, levels: Indices) -> Iterator[tuple[int, Mask | slice]]:
        """Each level that occurs, with its rows."""
        occurring = np.flatnonzero(np.bincount(levels + 1)) - 1
        for level in occurring:
            yield int(level), slice(None) if len(occurring) == 1 else levels == level

    def evaluate(self, level: int, analyses: Inputs) -> tuple[Array, Array]:
        """Each row's value, and its distance from the training data (1 is the edge)."""
        found = [(weight, *self.lattices[place].evaluate(analyses)) for place, weight in self.weights[level].items()]
        return np.sum([weight * values for weight, values, _ in found], axis=0), found[0][2]

    def doubts(self, analyses: Inputs, levels: Indices, distance: Array, untyped: Mask) -> tuple[Array, Remarks]:
        """How much wider each row's interval must be than held-out errors say, and the warnings that go with it."""
        needs = [*map(self.needs, range(len(self.weights))), ()]
        thin = np.array([len(names) == 1 and "carbon" not in names for names in needs])[levels] & untyped
        proximate = np.array(["fixed_carbon" in names and "carbon" not in names for names in needs])[levels] & untyped
        fixed = np.where(proximate, analyses["fixed_carbon"], 0)
        warnings = [
            *outside_ranges(analyses, self.ranges, ANALYSES, slack=0.02),
            (distance > 1, "Few training fuels are like this one, so the interval is wider and less certain."),
            (
                fixed > _COAL_LIKE[0],
                "A coal like this has several MJ/kg more than a char. Add the fuel type, or C and H.",
            ),
            (thin, "One value says little about a char, coal or waste. Add the fuel type, or the carbon."),
        ]
        return np.clip(distance, 1, 5) * np.interp(fixed, _COAL_LIKE, [1, 2]), warnings

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The parameters for a manifest, and the arrays."""
        arrays: dict[str, NDArray[Any]] = {}
        for place, lattice in enumerate(self.lattices):
            arrays[f"lattice{place}"] = np.concatenate([lattice.line, lattice.spread, *lattice.knots])
            arrays[f"nodes{place}"] = lattice.nodes
        parameters = {
            "lattices": [list(lattice.names) for lattice in self.lattices],
            "levels": [{"weights": [*map(list, weights.items())]} for weights in self.weights],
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
        weights = [dict(level["weights"]) for level in parameters["levels"]]
        return cls(lattices, weights, stored_ranges(parameters["ranges"]))
