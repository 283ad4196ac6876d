"""The default model. A row's analyses give one estimate; its fuel type gives two more, which are weighed with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices, Mask
from biocalor.fuel.fuel_types import UNKNOWN, fuel_types
from biocalor.fuel.quantities import ANALYSES
from biocalor.hhv.default.levels import Levels, completed
from biocalor.hhv.default.type_lines import Spread, along, terms
from biocalor.hhv.estimate import Estimate
from biocalor.learning.inputs import Inputs, Ranges, column, take
from biocalor.learning.model_file import ModelFile
from biocalor.learning.parallel import for_blocks

KIND = "hhv-typed"
_BLOCK = 32_768  # rows whose working arrays stay in the processor's cache
_USUAL_GAP = 0.6  # MJ/kg between the estimates from the two analyses; a row with only one counts as usual
_TOWARD_COAL = 0.4  # the skew of an interval that is doubled to hold coals, which lie above chars
_NOTHING_USABLE = "Cannot estimate: the row has no fuel type, carbon, ash, volatile matter or fixed carbon."


def type_codes(inputs: Inputs) -> Indices:
    """The input ``fuel_type`` holds each row's code, or NaN."""
    return np.nan_to_num(column(inputs, "fuel_type"), nan=UNKNOWN).astype(np.intp)


@dataclass(frozen=True)
class Opinions:
    """The separate estimates of some rows' gross values [MJ/kg, dry]."""

    lattice: Array
    line: Array
    """The type's line on the same analyses."""
    typical: Array
    """The type's usual value at the row's ash."""
    proximate: Array
    """The type's line on the proximate analysis, where that is a second one; else NaN."""
    distance: Array
    terms: Array
    share: Array

    def weighed(self, shares: Array) -> Array:
        """``shares`` holds those of the line and of the typical value; the lattice has the rest."""
        return self.lattice + shares[:, 0] * (self.line - self.lattice) + shares[:, 1] * (self.typical - self.lattice)

    def signs(self, value: Array, typed: Mask) -> Array:
        """What tells of a large error: an unusual fuel, and estimates that disagree."""
        gap = np.abs(self.lattice - self.proximate)
        apart = [typed * np.abs(self.lattice - self.typical), np.where(np.isnan(gap), _USUAL_GAP, gap)]
        return np.vstack([value / self.share, self.distance, *apart, self.terms[1:5]])  # sulfur, a fifth, tells nothing


def opinions(
    names: tuple[str, ...],
    lines: Mapping[tuple[str, ...], Array],
    analyses: Inputs,
    types: Indices,
    lattice: tuple[Array, Array] | None,
) -> Opinions:
    """For the level that needs ``names``. ``lattice`` is its value and distance, unless the type is all there is."""

    def by_line(inputs: tuple[str, ...]) -> Array:
        rows, share = terms(analyses, inputs)
        return share * along(lines[inputs], types, rows)

    rows, share = terms(analyses, names)
    line, typical = share * along(lines[names], types, rows), by_line(("ash",) if "ash" in names else ())
    second = "carbon" in names and "ash" in names
    proximate = by_line(("fixed_carbon", "ash")) if second else np.full(len(types), np.nan)
    value, distance = lattice or (typical, np.zeros(len(types)))
    return Opinions(value, line, typical, proximate, distance, rows, share)


@dataclass(frozen=True)
class TypedLevel:
    """Tables with a row for each type."""

    lines: Array
    shares: Array
    hydrogen: Array
    """A line for a missing hydrogen, and last its 90% margin."""
    spread: Spread


@dataclass(frozen=True)
class DefaultModel:
    levels: Levels
    typed: list[TypedLevel]
    """One for each level, and a last for the type alone."""
    types: tuple[str, ...]
    recheck_ratio: float
    provenance: dict[str, str]
    inputs = ANALYSES
    uses_types = True

    @property
    def ranges(self) -> Ranges:
        return self.levels.ranges

    def needs(self, level: int) -> tuple[str, ...]:
        return self.levels.needs(level) if 0 <= level < len(self.levels.weights) else ()

    @cached_property
    def _places(self) -> Indices:
        """Each code's row in the tables. A type that is newer than the model takes its nearest ancestor's."""
        known = [[name for name in kind.lineage if name in self.types] for kind in fuel_types().values()]
        return np.array([*(self.types.index(names[0]) if names else UNKNOWN for names in known), UNKNOWN])

    def estimate(self, inputs: Inputs) -> Estimate:
        analyses, codes = completed(inputs), type_codes(inputs)
        levels, types = self.levels.of(analyses), self._places[codes]
        woody = np.array([*(kind.origin == "wood" for kind in fuel_types().values()), False])[codes]
        found = np.empty((6, len(levels)))

        def fill(block: slice) -> None:
            for level, rows in self.levels.groups(levels[block]):
                part = take(take(analyses, block), rows)
                found[:, block][:, rows] = self._at_level(level, part, types[block][rows], woody[block][rows])

        for_blocks(fill, len(levels), _BLOCK)
        nothing = (levels < 0) & (types < 0)
        found[:, nothing] = np.nan
        value, margin, skew, distance, hydrogen, hydrogen_margin = found
        widening, warnings = self.levels.doubts(analyses, levels, distance, types < 0)
        skew += (widening / np.clip(distance, 1, 5) - 1) * (_TOWARD_COAL - skew)
        hydrogen[types < 0] = np.nan
        refusals = [(nothing, _NOTHING_USABLE)]
        return Estimate(
            value, margin * widening, self.recheck_ratio, warnings, refusals, skew, (hydrogen, hydrogen_margin)
        )

    def _at_level(self, level: int, analyses: Inputs, types: Indices, woody: Mask) -> list[Array]:
        own, lines = self.typed[level], {self.needs(place): one.lines for place, one in enumerate(self.typed)}
        lattice = self.levels.evaluate(level, analyses) if level >= 0 else None
        held = opinions(self.needs(level), lines, analyses, types, lattice)
        value = np.maximum(held.weighed(own.shares.take(types, axis=0)), 0)
        margin, skew = own.spread(held.signs(value, types >= 0), types, woody)
        hydrogen = np.maximum(held.share * along(own.hydrogen[:, :-1], types, held.terms), 0)
        return [value, margin, skew, held.distance, hydrogen, own.hydrogen[:, -1].take(types)]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The parameters for a manifest, and the arrays."""
        parameters, arrays = self.levels.stored()
        for place, one in enumerate(self.typed):
            arrays[f"types{place}"] = np.hstack([one.lines, one.hydrogen, one.shares, one.spread.by_type])
            arrays[f"signs{place}"] = np.vstack([one.spread.knots, one.spread.by_sign.reshape(8, -1)])
        return parameters | {"types": list(self.types), "recheck_ratio": self.recheck_ratio}, arrays

    @classmethod
    def from_parts(cls, parameters: Mapping[str, Any], file: ModelFile) -> Self:
        levels, types, typed = Levels.from_parts(parameters, file), tuple(map(str, parameters["types"])), []
        for place in range(len(levels.weights) + 1):
            table, signs = file.arrays[f"types{place}"], file.arrays[f"signs{place}"]
            if len(table) != len(types) + 1 or len(signs) != 11:
                raise ValueError("the tables do not match the types")
            lines, hydrogen = np.hsplit(table[:, :-4], [table.shape[1] // 2 - 2])
            spread = Spread(signs[:3], table[:, -2:], signs[3:].reshape(4, -1))
            typed.append(TypedLevel(lines, table[:, -4:-2], hydrogen, spread))
        return cls(levels, typed, types, float(parameters["recheck_ratio"]), file.provenance)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls.from_parts(file.manifest["parameters"], file)
