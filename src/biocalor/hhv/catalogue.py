"""The published correlations."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from types import CodeType

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.fuel.arithmetic import ash_free, with_moisture
from biocalor.fuel.quantities import SYMBOLS
from biocalor.hhv.estimate import MOST_HHV, Estimate, missing_inputs
from biocalor.learning.inputs import Inputs, Ranges, column

_NAMES = {symbol: name for name, symbol in SYMBOLS.items()}
_ZERO_IF_MISSING = ("sulfur", "chlorine")
PLAUSIBLE_ASH_FREE = (10.0, MOST_HHV)
"""MJ/kg that a solid fuel's organic matter can have; sugars, the poorest, have about 15."""


@dataclass(frozen=True)
class Correlation:
    key: str
    formula: str
    family: str
    status: str
    citation: str
    basis: str = "dry"
    limits: Mapping[str, list[float]] = field(default_factory=dict)
    paper: str = ""
    note: str = ""

    @cached_property
    def _code(self) -> CodeType:
        return compile(self.formula, self.key, "eval")  # formulas come only from the package's own catalogue

    @property
    def inputs(self) -> tuple[str, ...]:
        """What a row must have. Sulfur and chlorine count as zero where they are missing."""
        symbols = {*self._code.co_names, "Ash"} if self.basis == "daf" else set(self._code.co_names)
        return tuple(name for name, symbol in SYMBOLS.items() if symbol in symbols and name not in _ZERO_IF_MISSING)

    @property
    def range(self) -> str:
        return "; ".join(f"{symbol} {low:g}-{high:g}" for symbol, (low, high) in self.limits.items())

    def raw(self, inputs: Inputs) -> tuple[Array, Mask]:
        """The formula's value on the dry basis, however absurd, and the rows outside its stated range."""
        share: Array | float = 1.0
        values: dict[str, Array] = {}
        with np.errstate(all="ignore"):
            if self.basis == "daf":
                share = ash_free(np.ones(1), column(inputs, "ash"))
            elif self.basis != "dry":
                values["M"] = np.fmax(column(inputs, "moisture" if self.basis == "ar" else "moisture_ad"), 0)
                share = with_moisture(np.ones(1), values["M"])
            for symbol in {*self._code.co_names, *self.limits} & set(_NAMES):
                given = column(inputs, _NAMES[symbol])
                given = np.fmax(given, 0) if _NAMES[symbol] in _ZERO_IF_MISSING else given
                values[symbol] = given if self.basis == "dry" else given * share
            values["HHV"] = eval(self._code, {"__builtins__": {}}, values) / share
        outside = np.zeros(len(values["HHV"]), dtype=bool)
        for symbol, (low, high) in self.limits.items():
            outside |= (values[symbol] < low) | (values[symbol] > high)
        return values["HHV"], outside

    def apply(self, inputs: Inputs) -> tuple[Array, Mask]:
        """As ``raw``, with NaN for a value that no fuel has, which also counts as outside the range."""
        value, outside = self.raw(inputs)
        ash, (least, most) = column(inputs, "ash"), PLAUSIBLE_ASH_FREE
        organic = np.where(np.isnan(ash), 1, 1 - ash / 100)
        absurd = (value < np.where(np.isnan(ash), 0.5, least * organic)) | (value > most * organic)
        return np.where(absurd, np.nan, value), (outside | absurd) & ~np.isnan(value)


@cache
def catalogue() -> dict[str, Correlation]:
    entries = tomllib.loads(Path(__file__).with_name("correlations.toml").read_text("utf-8"))
    return {key: Correlation(key, **entry) for key, entry in entries.items()}


@dataclass(frozen=True)
class CorrelationModel:
    """A correlation as a model, with the interval that its errors on the reference fuels give it."""

    correlation: Correlation
    margin: float
    recheck_ratio: float
    ranges: Ranges
    uses_types = False

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.correlation.inputs

    @property
    def provenance(self) -> dict[str, str]:
        formula = self.correlation
        return {"model": f"{formula.key} ({formula.citation}; {formula.status})", "formula": formula.formula}

    def estimate(self, inputs: Inputs) -> Estimate:
        value, outside = self.correlation.apply(inputs)
        key, absurd = self.correlation.key, outside & np.isnan(value)
        return Estimate(
            value,
            np.where(np.isnan(value), np.nan, self.margin),
            self.recheck_ratio,
            [(outside, f"The fuel is outside the range of {key} ({self.correlation.range}).")],
            [*missing_inputs(inputs, self.inputs), (absurd, f"The fuel is far outside the range of {key}.")],
        )
