"""Which scheme's limits apply, and the fuels that it is not for."""

import re
from functools import cache

import numpy as np
import polars as pl

from biocalor.arrays import Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import Fuels
from biocalor.options import option
from biocalor.tables.read import TableSource
from biocalor.trade.limits import PELLET_CLASSES, Limit, read_limits

_ORIGINS = {
    "torrefied": r"torref|thermally|\b(bio)?char(coal)?\b",
    "non-woody": r"non.?wood|straw|stroh|paja|paille|stover|husk|hull|shell|"
    r"miscanthus|grass|\bhay\b|bagasse|herbaceous|agri|\bpits?\b",
    "wood": r"wood|bark|sawdust|forest",
}


@cache
def bundled_limits() -> list[Limit]:
    return read_limits(PELLET_CLASSES)


def choose_limits(scheme: str | None, origin: str | None, table: TableSource | None, own: list[Limit]) -> list[Limit]:
    """The limits of one scheme, best class first."""
    own_options = f"{option('minimum')} and {option('maximum')}"
    if own and (scheme or origin or table is not None):
        raise InputError(f"Give either {own_options}, or a scheme, origin or table of limits.")
    limits = own or (bundled_limits() if table is None else read_limits(table))
    schemes = {_letters(limit.scheme): limit for limit in reversed(limits)}
    listed = ", ".join(dict.fromkeys(f"{one.scheme} ({one.origin})" if one.origin else one.scheme for one in limits))
    if scheme:
        limits = [limit for limit in limits if _letters(limit.scheme) in (_letters(scheme), f"iso{_letters(scheme)}")]
        if not limits:
            raise InputError(f'There is no scheme "{scheme}". The schemes are {listed}.')
    if origin:
        kind = next((name for name, pattern in _ORIGINS.items() if re.search(pattern, origin.lower())), origin.lower())
        limits = [limit for limit in limits if limit.origin in (kind, "")]
        if not limits:
            which = f"{scheme} is not" if scheme else "No scheme is"
            raise InputError(f"{which} for {origin} fuel. The schemes are {listed}; {own_options} set your own limits.")
    elif not scheme and len(schemes) > 1:
        raise InputError(
            f"Name the fuel's {option('origin')} (wood or non-woody) or a {option('scheme')}, or give {own_options}. "
            f"The schemes are {listed}."
        )
    return [limit for limit in limits if limit.scheme == limits[0].scheme]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def other_origin(fuels: Fuels, limit: Limit) -> Mask:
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
