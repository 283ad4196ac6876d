"""``fuel grade``: which pellet class, or whether a contract, a fuel is within."""

import re
from functools import cache
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.hhv.models import ModelChoice
from biocalor.planning.limits import (
    FAILED,
    PASSED,
    PELLET_CLASSES,
    UNDECIDED,
    VERDICTS,
    Limit,
    Numbers,
    own_limits,
    read_limits,
)
from biocalor.planning.properties import read_properties
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow, predicted_columns

_ORIGINS = {
    "torrefied": r"torref|thermally|\b(bio)?char(coal)?\b",
    "non-woody": r"non.?wood|straw|stroh|paja|paille|stover|husk|hull|shell|"
    r"miscanthus|grass|\bhay\b|bagasse|herbaceous|agri|\bpits?\b",
    "wood": r"wood|bark|sawdust|forest",
}
_NOT_CERTIFIED = (
    "A class here means within the limits that were checked. It is no certification: a class also depends on origin, "
    "size, durability, fines, density and trace metals."
)


@Workflow
def grade(
    table: TableSource,
    *,
    scheme: str | None = None,
    origin: str | None = None,
    limits: TableSource = None,
    minimum: Numbers = None,
    maximum: Numbers = None,
    model: ModelChoice = None,
    moisture: float | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Each sample's best class, and a verdict on each limit as ``CLASS_QUANTITY``.

    Name a ``scheme``, or an ``origin`` (wood, non-woody), or give your own ``limits`` table, or ``minimum`` and
    ``maximum`` mappings such as ``{"lhv_ar": 16.5}``. ``moisture`` is for rows that have none.
    """
    chosen = choose_limits(scheme, origin, limits, own_limits(minimum, maximum))
    properties = read_properties(table, model, moisture, **options)
    fuels, notes = properties.fuels, properties.fuels.notes
    values = {key: properties[key] for key in dict.fromkeys(limit.key for limit in chosen)}
    unknown = np.logical_and.reduce([np.isnan(fuel.value) for fuel in values.values()])
    notes.error(unknown, "Cannot grade: the row has none of the quantities that the limits are on.")
    foreign = _other_origin(fuels, chosen[0])

    verdicts: dict[tuple[str, str], Array] = {}
    for limit in chosen:
        earlier = verdicts.get((limit.grade, limit.key), PASSED)
        verdicts[limit.grade, limit.key] = np.maximum(earlier, limit.verdicts(values[limit.key]))
    grades = list(dict.fromkeys(limit.grade for limit in chosen))
    worst = {name: np.max([found for (of, _), found in verdicts.items() if of == name], axis=0) for name in grades}
    within, possible = (
        np.select([(worst[name] < bar) & ~foreign for name in grades], range(len(grades)), len(grades))
        for bar in (UNDECIDED, FAILED)
    )
    names = pl.Series([*grades, "none", "undecided"])
    within[(within == len(grades)) & (possible < len(grades))] += 1
    for limit in {(limit.grade, limit.key): limit for limit in chosen}.values():
        found, place = verdicts[limit.grade, limit.key], grades.index(limit.grade)
        notes.warn((possible == place) & (found == UNDECIDED), f"Undecided for {limit.grade}: {limit}.")
        missed = possible == place + 1
        notes.inform(missed & (found == FAILED) & ~foreign, f"Fails {limit.grade}: {limit}.")
    for limit in {limit.key: limit for limit in chosen}.values():
        notes.warn(np.isnan(values[limit.key].value), f"Not checked: {limit.quantity}.")

    def words(options: pl.Series, places: Array) -> pl.Series:
        return options.gather(places).scatter(np.flatnonzero(notes.failed), None)

    columns: dict[str, Array | pl.Series] = {
        "class": words(names, within),
        "best_possible_class": words(names, possible),
    }
    for key in values:
        if key.startswith(("hhv", "lhv")):
            columns |= predicted_columns(key, values[key].value, values[key].low, values[key].high)
    shown = [*fuels.label, *columns, "status"]
    columns |= {f"{name}_{key}": words(pl.Series(VERDICTS), found) for (name, key), found in verdicts.items()}
    frame = fuels.table.extended({**columns, **notes.columns()})
    provenance = {**properties.provenance, "scheme": chosen[0].scheme}
    tables = {"limits": _limit_table(chosen)}
    return Result(
        "fuel grade",
        frame,
        [*fuels.messages, *_remarks(chosen)],
        provenance,
        tables,
        shown,
        fuels.table,
        details=verdicts,
    )


@cache
def bundled_limits() -> list[Limit]:
    return read_limits(PELLET_CLASSES)


def choose_limits(scheme: str | None, origin: str | None, table: TableSource, own: list[Limit]) -> list[Limit]:
    """The limits of one scheme, best class first."""
    if own and (scheme or origin or table is not None):
        raise InputError("Give either --min and --max, or a scheme, origin or table of limits.")
    limits = own or (bundled_limits() if table is None else read_limits(table))
    schemes = {_letters(limit.scheme): limit for limit in reversed(limits)}
    listed = ", ".join(dict.fromkeys(limit.scheme + f" ({limit.origin})" * bool(limit.origin) for limit in limits))
    if scheme:
        limits = [limit for limit in limits if _letters(limit.scheme) in (_letters(scheme), f"iso{_letters(scheme)}")]
        if not limits:
            raise InputError(f'There is no scheme "{scheme}". The schemes are {listed}.')
    if origin:
        kind = next((name for name, pattern in _ORIGINS.items() if re.search(pattern, origin.lower())), origin.lower())
        limits = [limit for limit in limits if limit.origin in (kind, "")]
        if not limits:
            which = f"{scheme} is not" if scheme else "No scheme is"
            raise InputError(
                f"{which} for {origin} fuel. The schemes are {listed}; --min and --max set your own limits."
            )
    elif not scheme and len(schemes) > 1:
        raise InputError(
            "Name the fuel's --origin (wood or non-woody) or a --scheme, or give --min and --max. "
            f"The schemes are {listed}."
        )
    return [limit for limit in limits if limit.scheme == limits[0].scheme]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _other_origin(fuels: Fuels, limit: Limit) -> Mask:
    """Rows that an origin column, their name, or their coming from torrefaction puts outside the scheme."""
    foreign = np.zeros(len(fuels), dtype=bool)
    if limit.origin not in _ORIGINS:
        return foreign
    column = fuels.table.lookup("origin")
    text = (
        fuels.table.frame[column].cast(pl.String).fill_null(fuels.names) if column else fuels.names
    ).str.to_lowercase()
    product = fuels.table.lookup("predicted_mass_yield") is not None
    for kind in ("torrefied", "non-woody"):
        named = text.str.contains(_ORIGINS[kind]).to_numpy() | (product and kind == "torrefied")
        if kind != limit.origin and limit.origin != "torrefied":
            fuels.notes.warn(
                named & ~foreign,
                f"No class is given: the fuel appears to be {kind}, and {limit.scheme} is for {limit.origin} fuel.",
            )
            foreign |= named
    return foreign


def _remarks(limits: list[Limit]) -> list[str]:
    sources = "; ".join(dict.fromkeys(limit.source for limit in limits if limit.source))
    doubtful: dict[str, list[str]] = {}
    for limit in limits:
        if not limit.confirmed:
            doubtful.setdefault(limit.grade, []).append(limit.quantity.partition(" (")[0])
    unconfirmed = "; ".join(f"{name}: {', '.join(quantities)}" for name, quantities in doubtful.items())
    return [
        f"Limits: {sources or '; '.join(map(str, limits))}.",
        *[f"Unconfirmed limits, to check against your copy of the standard: {unconfirmed}."] * bool(doubtful),
        *[_NOT_CERTIFIED] * bool(limits[0].origin),
    ]


def _limit_table(limits: list[Limit]) -> pl.DataFrame:
    rows = [(one.scheme, one.grade, str(one), "yes" if one.confirmed else "no", one.source) for one in limits]
    return pl.DataFrame(rows, schema=["scheme", "class", "limit", "confirmed", "source"], orient="row")
