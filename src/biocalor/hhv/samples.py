"""The rows of a table that a model can learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.headers import parse_header
from biocalor.fuel.quantities import ANALYSES, COMPOSITION, ENERGIES, spoken
from biocalor.fuel.reading import Fuels
from biocalor.hhv.models import default_model
from biocalor.hhv.values import model_inputs
from biocalor.learning.inputs import take


@dataclass(frozen=True)
class Samples:
    names: tuple[str, ...]
    """The chosen inputs."""
    inputs: dict[str, Array]
    """Those, and every other quantity that the table has."""
    hhv: Array
    groups: Indices
    labels: pl.Series
    source: str
    messages: list[str]

    @property
    def matrix(self) -> Array:
        return np.column_stack([self.inputs[name] for name in self.names])

    def part(self, rows: Indices) -> dict[str, Array]:
        return take(self.inputs, rows)


def input_names(fuels: Fuels, given: Sequence[str], *, choose: bool = True) -> tuple[str, ...]:
    """Our names for the user's columns. Without any, and if asked to, those of paper 1's nine that most rows have."""
    if not given and choose:
        values = {name: fuels.values(name)[~fuels.notes.failed] for name in ("moisture", *ANALYSES)}
        known = {name: column[~np.isnan(column)] for name, column in values.items()}
        names = [name for name in values if len(known[name]) > 0.6 * len(values[name]) and np.ptp(known[name]) > 0]
        return tuple(names or ["carbon"])
    names = []
    for text in given:
        column = fuels.table.lookup(text)
        meaning = fuels.meanings.get(column) if column else parse_header(text)
        name = meaning.name.removesuffix("_ar") if meaning else ""
        if name in ENERGIES:
            raise InputError(f'"{text}" is a heating value, so it cannot be an input.')
        names.append(name if name in (*COMPOSITION, "moisture") else fuels.table.find(text))
    return tuple(dict.fromkeys(names))


def measured_samples(
    fuels: Fuels,
    names: tuple[str, ...],
    least: int,
    *,
    group: str | None = None,
    whole: bool = True,
    varied: bool = True,
) -> Samples:
    """Sound rows with a measured gross value and, if ``whole``, every input. There must be ``least`` distinct ones."""
    table = fuels.table
    inputs = model_inputs(fuels, default_model()) | {name: fuels.values(name) for name in names}
    if fuels.header("hhv") is None:
        raise InputError(
            f"{table.name} has no measured gross value. Add a column hhv, or name it with --column hhv=HEADER."
        )
    fuels.notes.error(np.isnan(fuels.dry["hhv"]), "It has no measured gross value.")
    for name in names * whole:
        fuels.notes.error(np.isnan(inputs[name]), "It has no {}.", spoken(name))
    if not whole:
        fuels.notes.error(default_model().level_of(inputs) < 0, "It has no carbon, ash or volatile matter.")
    rows, failed = np.flatnonzero(~fuels.notes.failed), np.flatnonzero(fuels.notes.failed)
    reasons = fuels.notes.columns()["notes"]
    left_out = " ".join(f"Row {table.lines[row]}: {reasons[int(row)]}" for row in failed[:3])
    left_out = f"Left out: {len(failed):,} of {len(table):,} rows. {left_out}" * bool(len(failed))

    keys = table.frame[table.find(group)].cast(pl.String).fill_null("") if group else fuels.names
    groups = keys.gather(rows).rank("dense").to_numpy().astype(np.intp)
    if group is None and len(np.unique(groups)) < least:  # the names are kinds of fuel, not samples
        groups = np.arange(len(rows))
    if len(rows) < least:
        raise InputError(
            f"{table.name} has {len(rows)} usable rows, and this needs at least {least}. {left_out}".strip()
        )
    if len(np.unique(groups)) < 2:
        raise InputError(f'{table.name}: "{group}" has one value, and cross-validation needs at least two groups.')
    inputs = take(inputs, rows)
    hhv = fuels.dry["hhv"][rows]
    for name, values in ({"hhv": hhv} | {name: inputs[name] for name in names}).items():
        known = values[~np.isnan(values)]
        if len(known) <= len(rows) / 2:
            raise InputError(f"{table.name}: {spoken(name)} is missing in most rows. Leave it out, or fill it in.")
        if varied and np.ptp(known) == 0:
            raise InputError(
                f"{table.name}: {spoken(name)} is the same in every row, so nothing can be learned from it."
            )
    messages = [*fuels.messages, *filter(None, [left_out])]
    return Samples(names, inputs, hhv, groups, fuels.names.gather(rows), Path(table.name).name, messages)
