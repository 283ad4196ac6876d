"""A table's fuel properties with their uncertainty, whether they were measured or predicted by an earlier job."""

from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import net_with_moisture, with_moisture
from biocalor.fuel.quantities import COMPOSITION, ENERGIES, QUANTITIES
from biocalor.fuel.quantities.trade import PHYSICAL, TRACE_METALS, TRADE
from biocalor.fuel.reading.columns import read_numbers
from biocalor.fuel.reading.fuels import Fuels
from biocalor.fuel.reading.meanings import MEASURED, assign_columns
from biocalor.fuel.reading.read import FuelOptions, read_fuel_table, read_fuels
from biocalor.hhv.models import ModelChoice, load
from biocalor.hhv.values import HeatingValues, heating_values
from biocalor.learning.intervals import Interval
from biocalor.messages import FAR_OUTSIDE, Caution, counted
from biocalor.options import setting
from biocalor.tables.read import TableSource
from biocalor.trade import earlier

ON_A_BASIS = (*COMPOSITION, *ENERGIES, *TRACE_METALS)
_SLIPPED = (
    "The heating value comes to {} MJ/kg gross and dry, where such a fuel has about {}. Check its unit and basis, and "
    "the moisture."
)
_SIZES = ("diameter", "length")
_RANGE = r"^\s*(\d[\d.,]*)\s*(?:-|–|to|bis)\s*(\d[\d.,]*)"
_ABOVE = r"^\s*(>=?|≥)"


@dataclass(frozen=True)
class Property(Interval):
    """Values with their ends: a prediction's 90% interval, 0 to x for ``<x``, x and above for ``>x``, or the value."""

    predicted: Mask
    """Whether the ends are an interval rather than hard bounds."""

    @staticmethod
    def of(interval: Interval, predicted: Mask) -> "Property":
        return Property(interval.value, interval.low, interval.high, predicted)

    def otherwise(self, other: "Property | None") -> "Property":
        """This property, with ``other`` in the rows where it is unknown."""
        if other is None or not (gaps := np.isnan(self.value)).any():
            return self
        if gaps.all():
            return other
        return Property(*(np.where(gaps, b, a) for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def only(self, rows: Mask) -> "Property":
        return Property.of(self.map(lambda end: np.where(rows, end, np.nan)), self.predicted & rows)


def around(value: Array, margin: Array | float = 0.0) -> Property:
    if isinstance(margin, float) and not margin:
        return Property(value, value, value, np.zeros(len(value), dtype=bool))
    return Property(value, value - margin, value + margin, np.broadcast_to(np.greater(margin, 0), value.shape))


def _halved(value: Array, below: Mask | None) -> Property:
    """Values that are half their limit where they are ``below`` it."""
    if below is None or not below.any():
        return around(value)
    return replace(around(value), low=np.where(below, 0, value), high=np.where(below, 2 * value, value))


def split(key: str) -> tuple[str, str]:
    """The quantity and basis of a key such as ``ash_dry`` or ``fines``; empty for a column that is none of ours."""
    name, _, basis = key.rpartition("_")
    if name in ON_A_BASIS and basis in ("dry", "ar"):
        return name, basis
    return key if key in ("moisture", *PHYSICAL) else "", ""


def dry_key(key: str) -> str:
    return f"{name}_dry" if (name := split(key)[0]) in ON_A_BASIS else key


@dataclass(eq=False)
class Properties:
    fuels: Fuels
    foreseen: dict[str, Property]
    """What an earlier job predicted, by quantity."""
    torrefied: bool = False
    provenance: dict[str, str] = field(default_factory=dict)
    _known: dict[str, Property] = field(default_factory=dict)
    _stamps: dict[str, pl.Series] = field(default_factory=dict)

    def __post_init__(self) -> None:
        fuels, dry = self.fuels, self.fuels.dry
        self.measured: Mask = ~(np.isnan(dry["hhv"]) & np.isnan(dry["lhv"]))
        """The rows with a measured heating value."""
        self.analysed: Mask = ~np.all([np.isnan(dry[name]) for name in ("carbon", *COMPOSITION[:3])], axis=0)
        """Those with an analysis that the model can use."""
        self._stamped, unedited = earlier.stamped(fuels)
        # Only a heating value that came from this row's own analysis goes stale when that is edited.
        spectra = any(header.startswith("q_ratio_") for header in fuels.table.columns)
        other_inputs = self.torrefied or spectra or bool(self.foreseen.keys() - ENERGIES)
        typed = fuels.types.known if "hhv" in self.foreseen else False
        lasting = unedited | ~(self.analysed | typed) | other_inputs
        self._outdated = self.foreseen["hhv"].only(~lasting).value if "hhv" in self.foreseen else None
        self.foreseen.update({name: self.foreseen[name].only(lasting) for name in ENERGIES if name in self.foreseen})
        self._known["moisture"] = around(fuels.moisture).otherwise(self.foreseen.get("moisture"))
        fuels.moisture = self._known["moisture"].value
        for name in self.foreseen.keys() & COMPOSITION:
            dry[name] = self[f"{name}_dry"].value

    def __getitem__(self, key: str) -> Property:
        """``moisture``, ``NAME_dry``, ``NAME_ar``, a physical property, or any other column; NaN where unknown."""
        if key not in self._known:
            self._known[key] = self._read(key)
        return self._known[key]

    def set(self, key: str, fuel: Property) -> None:
        self._known = {one: known for one, known in self._known.items() if split(one)[1] != "ar"} | {key: fuel}

    @property
    def foretold(self) -> Mask:
        """The rows whose heating value an earlier job gave."""
        return ~np.isnan(self.foreseen["hhv"].value) if "hhv" in self.foreseen else np.zeros(len(self.fuels), bool)

    def has_column(self, name: str) -> bool:
        """Whether the table measures or predicts a quantity. Either heating value gives the other."""
        names = {"moisture": ("moisture", "moisture_ar", "dry_matter"), **dict.fromkeys(ENERGIES, ENERGIES)}.get(
            name, (name,)
        )
        return any(self.fuels.header(one) or one in self.foreseen for one in names)

    def columns(self) -> dict[str, pl.Series]:
        """What a job adds to its table about the model's inputs."""
        return {**self.fuels.types.columns(), **self._stamps}

    def _read(self, key: str) -> Property:
        (name, basis), fuels = split(key), self.fuels
        if basis == "ar":
            return self._as_received(name)
        if name in ENERGIES:
            return around(np.full(len(fuels), np.nan))
        if name in COMPOSITION:
            own = _halved(fuels.dry[name], fuels.below.get(name))
        elif name in TRACE_METALS:
            values, below = fuels.content(name)
            fuels.notes.error(values < 0, f"The {name} cannot be negative.")
            own = _halved(np.where(below, values / 2, values), below)
        else:
            own = around(np.full(len(fuels), np.nan))
            headers = fuels.headers(name) if name else {key} & {*fuels.table.columns}
            for header in sorted(headers, key=fuels.table.columns.index):  # the user's column, before our copy
                own = own.otherwise(self._column(header, name))
        return own.otherwise(self.foreseen.get(name))

    def _as_received(self, name: str) -> Property:
        dry, moisture = self[f"{name}_dry"], self["moisture"]
        convert = net_with_moisture if name == "lhv" else with_moisture
        value, low, high = (convert(end, moisture.value) for end in dry)
        if moisture.predicted.any():
            low = value - np.hypot(value - low, value - convert(dry.value, moisture.high))
            high = value + np.hypot(value - high, value - convert(dry.value, moisture.low))
        return Property(value, low, high, dry.predicted | moisture.predicted)

    def _column(self, header: str, name: str) -> Property:
        """A column without a basis. A size may be a range, such as 5-30."""
        cells = self.fuels.table.frame[header]
        if name not in _SIZES or cells.dtype != pl.String or not cells.str.contains(_RANGE).any():
            return self._numbers(cells, name)
        least, most = (self._numbers(cells.str.replace(_RANGE, end), name) for end in ("$1", "$2"))
        return Property((least.value + most.value) / 2, least.low, most.high, least.predicted)

    def _numbers(self, cells: pl.Series, name: str) -> Property:
        """Ash that did not melt in the furnace is reported as ``>1500``."""
        fuels, header = self.fuels, cells.name
        above, bare = np.zeros(len(fuels), dtype=bool), cells
        signs = rf"{_ABOVE}|^\s*[DØ]|\s*mm\s*$" if name in _SIZES else _ABOVE
        if cells.dtype == pl.String and cells.str.contains(signs).any():
            above = cells.str.contains(_ABOVE).fill_null(False).to_numpy()
            bare = cells.str.replace_all(signs, "")
        table = fuels.table.with_cells(bare)
        quantity, unit = QUANTITIES.get(name), fuels.meanings[header].unit if name else None
        thousands = name == "ash_deformation_temperature" if name else None
        numbers = read_numbers(table, header, fuels.notes, thousands=thousands)
        values = numbers.values
        if quantity is not None:
            values = np.where(numbers.percent, values, quantity.in_own_unit(values, unit))
            least, most = quantity.range
            possible = f"is no {quantity.label}, which is from {least:g} to {most:g} {quantity.unit}. Check its unit."
            fuels.notes.error((values < least) | (values > most), '{}: "{}" {}', header, cells, possible)
        fuel = _halved(np.where(numbers.below, values / 2, values), numbers.below)
        return replace(fuel, high=np.where(above, np.inf, fuel.high))

    def add_heating_values(self, model: ModelChoice, noted: Mask | None = None, *, strict: bool = False) -> None:
        """Measured, else an earlier job's, else the model's. Its remarks go to the rows it answers, or ``noted``.

        A measured value that such a fuel cannot have is a warning, or if ``strict`` an error.
        """
        fuels, chosen = self.fuels, load(model)
        if model is not None and not self.torrefied:
            self._outdated, self.foreseen = None, {k: one for k, one in self.foreseen.items() if k not in ENERGIES}
            self._stamps = earlier.stamps(fuels, chosen.provenance["model"])
        if noted is None:
            estimable = self.analysed | fuels.types.known | any(name in self.foreseen for name in COMPOSITION)
            noted = estimable & ~self.measured & ~self.foretold
        values = heating_values(fuels, chosen, noted=noted)
        gross, net = (
            around(np.where(values.measured, found, np.nan), np.isnan(fuels.dry[name]) * values.latent_margin)
            for name, found in (("hhv", values.gross), ("lhv", values.net))
        )
        if given := self.foreseen.get("hhv"):
            latent = Property.of(given.map(lambda end: end - values.latent), given.predicted)
            gross, net = gross.otherwise(given), net.otherwise(self.foreseen.get("lhv")).otherwise(latent)
        every = ~np.isnan(values.gross)
        self.set("hhv_dry", gross.otherwise(Property.of(values.gross_interval, every)))
        self.set("lhv_dry", net.otherwise(Property.of(values.net_interval, every)))
        self.provenance.update(chosen.provenance)
        note = fuels.notes.error if strict else fuels.notes.warn
        note(values.slipped, _SLIPPED, values.gross, values.estimate.value)
        if model is None:
            self._tell_of_replaced(values)

    def _tell_of_replaced(self, values: HeatingValues) -> None:
        again = f"so the default model answers. For the other, {setting(model=...)}."
        anew = ~self.measured & ~self.foretold & ~np.isnan(values.gross)
        self.fuels.notes.warn(anew & self._stamped, f"The row is not as {earlier.STAMP} left it, {again}")
        if self._outdated is not None:
            changed = anew & ~self._stamped & (np.abs(self._outdated - values.gross) > 0.005)
            if count := int(changed.sum()):
                self.fuels.messages.append(
                    Caution(
                        f"The predicted_ values of {counted(count, 'row')} do not fit the analysis, and are worked out "
                        f"afresh. If they are another model's, {setting(model=...)}."
                    )
                )


def read_analyses(
    source: TableSource, moisture: float | None, options: FuelOptions, *, for_heat: bool = False
) -> Properties:
    """Measured values where the table has them, else its ``predicted_`` columns; as yet no heating values.

    A table from ``torrefaction predict`` describes the product, not the feed in its first columns. ``moisture`` is for
    the rows that have none.
    """
    if moisture is not None and not 0 <= moisture < 100:
        raise InputError(f"The moisture is {moisture:g}; it must be from 0 to below 100% of the wet mass.")
    table = read_fuel_table(source, options)
    of = "product_" if any(header.startswith("predicted_product_") for header in table.columns) else ""
    names = (
        (*ON_A_BASIS, "moisture", *PHYSICAL)
        if any(one.lower().startswith("predicted_") for one in table.columns)
        else ()
    )
    foreseen = {
        name: Property(*ends, ends[2] > ends[1]) for name in names if (ends := earlier.predicted(table, of + name))
    }
    torrefied = table.lookup("predicted_mass_yield") is not None
    meanings = assign_columns(table, options.get("columns") or {}) if foreseen else {}
    if torrefied or (foreseen and not any(one.name in MEASURED for one in meanings.values())):
        fuels = read_fuels(table, prefix="product_", **options)
        lasting = {one.name for one in TRADE} - ({*PHYSICAL, *TRACE_METALS} if torrefied else set())
        fuels.meanings |= {header: meaning for header, meaning in meanings.items() if meaning.name in lasting}
    else:
        fuels = read_fuels(table, for_heat=for_heat, **options)
    if foreseen:
        what = "the torrefied product" if torrefied else "values that were not measured"
        fuels.messages.append(f"The predicted_ columns are read as {what}, on the dry basis.")
        if remarks := table.lookup("notes"):
            far = table.frame[remarks].cast(pl.String).str.contains(FAR_OUTSIDE, literal=True).fill_null(False)
            fuels.notes.error(far.to_numpy(), f"{FAR_OUTSIDE}, so its predicted values are not used. Analyse it.")
    properties = Properties(fuels, foreseen, torrefied)
    if moisture is not None:
        properties.set("moisture", properties["moisture"].otherwise(around(np.full(len(table), float(moisture)))))
        fuels.moisture = properties["moisture"].value
    return properties


def read_properties(
    source: TableSource, model: ModelChoice = None, moisture: float | None = None, **options: Unpack[FuelOptions]
) -> Properties:
    """As ``read_analyses``, with the heating values."""
    properties = read_analyses(source, moisture, options)
    properties.add_heating_values(model)
    return properties
