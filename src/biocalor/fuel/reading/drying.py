"""From columns as they were written to dry fuels: settle the bases, convert, and check."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from biocalor.arrays import Indices, Mask
from biocalor.fuel.quantities import BASES, COMPOSITION, ELEMENTS, ENERGIES, spoken
from biocalor.fuel.reading import checks
from biocalor.fuel.reading.bases import Reading, Values, fill_by_difference, moistures, to_dry
from biocalor.fuel.reading.basis_detection import Stated, Verdict, decide, differing
from biocalor.fuel.reading.columns import Column
from biocalor.fuel.reading.energy_basis import Placement, place
from biocalor.fuel.reading.fuels import Fuels, Question
from biocalor.fuel.reading.two_bases import check_agreement, fill_moisture
from biocalor.messages import Caution, Guess
from biocalor.options import setting
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table

_MOST_UNSTATED = 3  # heating values whose bases are searched together
_LITTLE_ASH = 2.0  # points, or 0.4 MJ/kg: a quarter of the interval that type and ash give
_WHOLE = 99.7  # a sum of elements that leaves no room for ash


def dry_fuels(
    table: Table,
    columns: list[Column],
    stated: Stated,
    notes: Notes,
    for_heat: bool,
    types: Callable[[Values], Indices],
) -> Fuels:
    """``types`` gives the fuel types that a dry composition allows."""
    told = [column for column in columns if column.name not in ENERGIES or column.basis]
    verdict = decide(told, stated, ~notes.failed)
    reading, question = verdict.reading, None
    moisture = moistures(columns, reading, len(table))
    messages = [*_on_basis(verdict, told), *fill_moisture(columns, reading, moisture, notes)]
    dry = to_dry(columns, reading, moisture)
    for rival in verdict.rivals:
        other = to_dry(columns, rival, moistures(columns, rival, len(table)))
        if for_heat and _only_a_little_ash(columns, dry, other):
            messages[0] = Guess(
                f"The ash is taken as dry, as labs report it. If it is not, {setting(basis=rival.basis)}."
            )
            break
        question = Question(
            "Which basis are the analyses on?", {f"they are {one}": dict(one.options()) for one in (reading, rival)}
        )
        notes.error(differing(dry, other), str(question))
    if not question and (unstated := _possible_bases(columns, stated, reading, moisture)):
        fill_by_difference(analysis := dict(dry))
        found = place(unstated, columns, reading, analysis, moisture, types(analysis))
        columns, question = _with_energy_bases(found, columns, dry, notes, messages)
        dry |= {
            name: values
            for name, values in to_dry(
                [one for one in columns if one.name in ("ash", *ENERGIES)], reading, moisture
            ).items()
            if name in ENERGIES
        }

    checks.check_dry(columns, reading, dry, notes)
    check_agreement(columns, reading, moisture, dry, notes)
    checks.check_closure(columns, reading, dry, notes)
    notes.error(
        dry["lhv"] > dry["hhv"] + 0.02,
        "On the dry basis the net value, {}, is above the gross value, {}. Check their bases.",
        dry["lhv"],
        dry["hhv"],
    )
    if (no_ash := np.isnan(dry["ash"])).any():
        whole = no_ash & ~np.isnan(dry["oxygen"]) & (sum(np.fmax(dry[name], 0) for name in ELEMENTS) >= _WHOLE)
        notes.warn(
            whole, "The elements sum to 100 and no ash is given. If they are ash-free, add the ash to get dry values."
        )

    if notes.failed.any() or any((dry[name] < 0).any() for name in COMPOSITION):
        dry = {name: np.where(notes.failed, np.nan, np.maximum(values, 0)) for name, values in dry.items()}
    if derived := fill_by_difference(dry):
        messages.append(f"Taken by difference where missing: {', '.join(map(spoken, derived))}.")
    total = np.where(notes.failed, np.nan, moisture["ar"])
    return Fuels(
        table, dry, total, moisture["ad"], notes, messages, {}, _below(columns), derived, question, basis=reading.basis
    )


def _only_a_little_ash(columns: list[Column], dry: Values, other: Values) -> bool:
    """Whether the basis touches nothing but the ash, and that by too little to matter for a heating value."""
    unstated = {column.name for column in columns if column.name in COMPOSITION and not column.basis}
    return unstated == {"ash"} and not (np.abs(dry["ash"] - other["ash"]) > _LITTLE_ASH).any()


def _below(columns: list[Column]) -> dict[str, Mask]:
    """The rows whose value, from the first column that has one, was written as ``<x``."""
    below: dict[str, Mask] = {}
    for column in reversed(columns):
        earlier = below.get(column.name)
        below[column.name] = (
            column.below if earlier is None else np.where(np.isnan(column.values), earlier, column.below)
        )
    return below


def _on_basis(verdict: Verdict, columns: list[Column]) -> list[str]:
    reading, messages = verdict.reading, list[str]()
    if verdict.rivals:
        messages.append(f"The basis is in doubt: {reading}, or {verdict.rivals[0]}.")
    elif len(reading.options()) > 1 or any(not column.basis for column in columns if column.name in COMPOSITION):
        kind = Guess if verdict.reason.startswith(("assumed", "the only")) else str
        messages.append(kind(f"Basis: {reading} ({verdict.reason})."))
    if unusual := verdict.unusual:
        messages.append(Guess(f"The sums also fit a table that is {unusual}; if so, {setting(**unusual.options())}."))
    return messages


def _possible_bases(columns: list[Column], stated: Stated, reading: Reading, moisture: Values) -> dict[str, list[str]]:
    """For each heating value that could be on several bases, those. The trade quotes net values as received."""
    moist = [basis for basis, values in moisture.items() if (values > 0).any()]
    ash_free = any(column.basis == "daf" for column in columns) and any(column.name == "ash" for column in columns)
    possible = {}
    for column in columns:
        if column.name in ENERGIES and not column.basis:
            bases = [reading.basis, "dry", *moist, *(["daf"] if ash_free else [])]
            if stated.basis:
                bases = [stated.basis, "ar"] if column.name == "lhv" and "ar" in moist else []
            if len(set(bases)) > 1 and reading.basis in ("dry", "daf", *moist):
                possible[column.header] = list(dict.fromkeys(bases))
    return dict(list(possible.items())[:_MOST_UNSTATED])


def _with_energy_bases(
    found: Placement, columns: list[Column], dry: Values, notes: Notes, messages: list[str]
) -> tuple[list[Column], Question | None]:
    names = {column.header: column.name for column in columns}
    columns = [replace(one, basis=one.basis or found.bases.get(one.header)) for one in columns]
    if found.rival is None:
        messages += [
            Guess(f'"{header}" names no basis, and is taken to be {BASES[basis]}, which fits the other columns.')
            for header, basis in found.bases.items()
        ]
        return columns, None
    open_headers = [header for header in found.bases if found.bases[header] != found.rival[header]]
    answers: dict[str, dict[str, object]] = {
        " and ".join(f'"{header}" is {BASES[bases[header]]}' for header in open_headers): {
            "columns": {f"{names[header]} {bases[header]}": header for header in open_headers}
        }
        for bases in (found.bases, found.rival)
    }
    question = Question("Which basis is the heating value on?", answers)
    if all(names[header] == "lhv" for header in open_headers) and not np.isnan(dry["hhv"][found.doubtful]).any():
        messages.append(Caution(f"The net value is not used, as the gross value will do. {question}"))
        return [column for column in columns if column.header not in open_headers], None
    notes.error(found.doubtful, str(question))
    return columns, question
