"""What ``train`` and ``study`` share: their options, and the rows of a table that a model can learn from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, TypedDict

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.quantities import ANALYSES, COMPOSITION, ENERGIES, spoken
from biocalor.fuel.reading import Fuels
from biocalor.fuel.reading.headers import parse_header
from biocalor.hhv.bomb_results import BombResults
from biocalor.hhv.models import default_model
from biocalor.hhv.network.training import Settings
from biocalor.hhv.values import heating_values, model_inputs
from biocalor.learning.inputs import take
from biocalor.messages import Caution, Guess, counted
from biocalor.options import Hint, setting

_OTHER_UNIT = 2.0  # times the expected value
_Network = partial(Hint, group="The network")
InputColumns = Annotated[
    Sequence[str],
    Hint("A column to use as an input. By default, the analyses that most rows have.", flags=("--input",)),
]


class NetworkOptions(TypedDict, total=False):
    hidden: Annotated[Sequence[int], _Network("Units in each hidden layer; the default is 6,6.", "Hidden layers")]
    learning_rate: Annotated[float, _Network("The default is 0.3.")]
    momentum: Annotated[float, _Network("The default is 0.4.")]
    epochs: Annotated[int, _Network("The default is 15,000 (1,000 in fine-tuning), and fewer for a large table.")]
    seed: Annotated[int, _Network("Seeds the weights and the splits; the default is 0.")]


def network_settings(given: NetworkOptions | None, usual: Settings) -> Settings:
    settings = replace(usual, **(given or {}))  # type: ignore[arg-type]
    return replace(settings, hidden=tuple(settings.hidden))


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


def _measured_gross(fuels: Fuels) -> Array:
    """From the gross or the net value. A row without either is an error, as is a slip of unit or decimal point."""
    if not any(map(fuels.header, ENERGIES)):
        advice = setting(columns={"hhv": "HEADER"})
        raise InputError(f"{fuels.table.name} has no measured gross value. Add a column hhv, or {advice}.")
    values = heating_values(fuels, noted=np.zeros(len(fuels), dtype=bool))
    fuels.notes.error(~values.measured, "It has no measured gross value.")
    if from_net := int((values.measured & np.isnan(fuels.dry["hhv"])).sum()):
        fuels.messages.append(Guess(f"The gross value of {counted(from_net, 'row')} is worked out from the net value."))
    times = values.gross / values.estimate.value
    slipped = values.slipped & ((times > _OTHER_UNIT) | (times < 1 / _OTHER_UNIT))
    if slipped.sum() < values.measured.sum() / 4:  # else it is the fuel that the default model does not know
        sentence = "Its gross value is {} MJ/kg, where such a fuel has about {}."
        fuels.notes.error(slipped, sentence, values.gross, values.estimate.value)
    return values.gross


def bomb_results(
    fuels: Fuels,
    names: tuple[str, ...],
    least: int,
    *,
    group: str | None = None,
    whole: bool = True,
    varied: bool = True,
) -> BombResults:
    """Sound rows with a measured gross value and, if ``whole``, every input. There must be ``least`` distinct ones."""
    fuels.require_settled()
    table = fuels.table
    inputs = model_inputs(fuels, default_model()) | {name: fuels.values(name) for name in names}
    gross = _measured_gross(fuels)
    if whole:
        for name in names:
            fuels.notes.error(np.isnan(inputs[name]), "It has no {}.", spoken(name))
    else:
        fuels.notes.error(
            np.isnan(default_model().estimate(inputs).value), "It has no fuel type, carbon, ash or volatile matter."
        )
    rows, failed = np.flatnonzero(~fuels.notes.failed), np.flatnonzero(fuels.notes.failed)
    reasons = fuels.notes.columns()["notes"]
    left_out = " ".join(f"Row {table.lines[row]}: {reasons[int(row)]}" for row in failed[:3])
    if left_out:
        left_out = f"Left out: {len(failed):,} of {len(table):,} rows. {left_out}"
        fuels.messages.append(Caution(left_out))

    # An order of the rows' own, so that no result depends on the order in the table.
    named = table.find(group) if group else next(iter(fuels.label), None)
    keys = table.frame[named].cast(pl.String) if named else pl.repeat(None, len(table), dtype=pl.String, eager=True)
    ranks = (keys.fill_null("") if group else keys).rank("dense").fill_null(0).to_numpy().astype(np.intp)
    rows = rows[np.lexsort([values[rows] for values in (ranks, *inputs.values(), gross)])]
    groups = np.where(ranks[rows] > 0, ranks[rows], -1 - np.arange(len(rows)))
    if group is None and len(np.unique(groups)) < least:  # the names are kinds of fuel, not samples
        groups = np.arange(len(rows))
    if len(rows) < least:
        raise InputError(
            f"{table.name} has {len(rows)} usable rows, and this needs at least {least}. {left_out}".strip()
        )
    if len(np.unique(groups)) < 2:
        raise InputError(f'{table.name}: "{group}" has one value, and cross-validation needs at least two groups.')
    inputs = take(inputs, rows)
    hhv = gross[rows]
    for name, values in ({"hhv": hhv} | {name: inputs[name] for name in names}).items():
        known = values[~np.isnan(values)]
        if len(known) <= len(rows) / 2:
            raise InputError(f"{table.name}: {spoken(name)} is missing in most rows. Leave it out, or fill it in.")
        if varied and np.ptp(known) == 0:
            raise InputError(
                f"{table.name}: {spoken(name)} is the same in every row, so nothing can be learned from it."
            )
    return BombResults(names, inputs, hhv, groups, fuels.names.gather(rows), np.argsort(rows))
