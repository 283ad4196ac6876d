"""Which of a calibration's targets are fuel quantities, and in what unit and on what basis they were recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import wet_basis_moisture
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGIES, MOISTURES
from biocalor.fuel.reading.columns import Column, read_columns
from biocalor.fuel.reading.meanings import assign_columns
from biocalor.messages import Caution
from biocalor.nir.calibration.target import Target
from biocalor.options import option, setting
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table


@dataclass(frozen=True)
class FuelTarget:
    """A target as a fuel quantity. ``factor`` takes its values to wt% or MJ/kg; a dry moisture is per dry mass."""

    target: str
    name: str
    basis: str | None
    unit: str
    factor: float

    def __str__(self) -> str:
        basis = "of the dry mass" if self.name in MOISTURES and self.basis else BASES.get(self.basis or "")
        return f"{self.target} as {self.name} [{', '.join(filter(None, [self.unit, basis]))}]"

    @property
    def is_plain(self) -> bool:
        """Whether the prediction already has our own name, unit and basis."""
        return (self.target, self.factor, self.basis) == (self.name, 1, None if self.name in MOISTURES else "dry")

    def column(self, predicted: Array) -> Column:
        values, never = np.maximum(predicted * self.factor, 0), np.zeros(len(predicted), dtype=bool)
        if self.name in MOISTURES:
            values = wet_basis_moisture(values) if self.basis else values
        return Column(
            self.target, self.name, None if self.name in MOISTURES else self.basis, None, values, never, never
        )


def fuel_quantities(
    targets: Sequence[Target], basis: str | None, per_dry_mass: bool, columns: Mapping[str, str], messages: list[str]
) -> list[FuelTarget]:
    """Units are told from the middle of each calibrated range, so that no spectrum's answer depends on its batch."""
    by_header = {target.header: target for target in targets}
    middles = {header: [sum(target.reference_range) / 2] for header, target in by_header.items()}
    bare = {target.header: target.name for target in targets}
    table = Table("the model", pl.DataFrame(middles), np.ones(1, dtype=np.intp), bare_headers=bare)
    meanings, notes = assign_columns(table, columns), Notes(1)
    for header, meaning in meanings.items():
        if meaning.name == "heating_value":
            messages.append(
                Caution(
                    f'"{header}" says neither gross nor net, so it is not used. If it is gross, '
                    f"{setting(columns={'hhv': header})}."
                )
            )
    read = read_columns(table, meanings, notes, [])
    if notes.levels[0] and (bare_moistures := [one for one in read if one.name in MOISTURES and not one.unit]):
        header = bare_moistures[0].header
        raise InputError(
            f'"{header}" may be percent or a fraction. If percent, {setting(columns={"moisture %": header})}.'
        )

    quantities = []
    for column in read:
        target = by_header[column.header]
        factor = float(f"{column.values[0] / (middles[column.header][0] or 1) or 1:.9g}")
        stated = column.basis or target.basis or basis
        quantity = FuelTarget(
            target.name, column.name, stated, column.unit or ("%" if factor == 1 else "fraction"), factor
        )
        if column.name in MOISTURES:
            name = "moisture_ad" if column.name == "moisture" and stated == "ad" else column.name
            quantity = replace(quantity, name=name, basis="dry" if per_dry_mass or column.basis == "dry" else None)
            if quantity.basis is None and target.reference_range[1] * factor >= 100:
                raise InputError(
                    f"{target.name} goes up to {target.reference_range[1] * factor:.4g}%, which leaves no fuel. "
                    f"If it is percent of the dry mass, {setting(moisture_per_dry_mass=True)}."
                )
        elif column.name not in (*COMPOSITION, *ENERGIES):
            continue
        elif stated is None:
            raise InputError(f"The model does not record the basis of {target.name}. To give it, {setting(basis=...)}.")
        elif basis not in (None, stated):
            messages.append(
                Caution(f"{target.name} was recorded as {BASES[stated]}, so {option('basis')} does not apply.")
            )
        quantities.append(quantity)
    if not {quantity.name for quantity in quantities} & {*ENERGIES, "carbon", "ash", "volatile_matter", "fixed_carbon"}:
        raise InputError(
            f"A heating value needs a model of hhv, lhv, carbon, ash or volatile matter, and the targets are "
            f"{', '.join(by_header)}. To add a model, {setting(also=...)}; to say what a target is, "
            f"{setting(columns={'hhv': 'TARGET'})}."
        )
    return quantities
