"""Which scheme's limits apply, and the fuels that it is not for."""

import csv
import re
from pathlib import Path

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.fuel.fuel_types import UNKNOWN, RowTypes, fuel_types, match_all
from biocalor.options import option
from biocalor.tables.read import TableSource
from biocalor.trade.limit_tables import limits_in, read_limits
from biocalor.trade.limits import Limit
from biocalor.trade.properties import Properties

PELLET_CLASSES = Path(__file__).with_name("pellet_classes.csv")
_NON_WOODY = r"(?i)non.?wood|agri"


def choose_limits(scheme: str | None, origin: str | None, table: TableSource | None, own: list[Limit]) -> list[Limit]:
    """The limits of one scheme, best class first."""
    own_options = f"{option('minimum')} and {option('maximum')}"
    if own and (scheme or origin or table is not None):
        raise InputError(f"Give either {own_options}, or a scheme, origin or table of limits.")
    if own:
        return own
    if table is not None:
        limits = read_limits(table)
        name = _chosen({one.scheme: (one.edition, one.origin) for one in limits}, scheme, origin, own_options)
        return [one for one in limits if one.scheme == name]
    rows = bundled_rows()
    name = _chosen({row["scheme"]: (row["edition"], row["origin"]) for row in rows}, scheme, origin, own_options)
    return [one for row in rows if row["scheme"] == name for one in limits_in(row)]


def bundled_rows() -> list[dict[str, str]]:
    return list(csv.DictReader(PELLET_CLASSES.read_text("utf-8").splitlines()))


def _chosen(schemes: dict[str, tuple[str, str]], scheme: str | None, origin: str | None, own_options: str) -> str:
    """The first that fits, of ``schemes`` with their editions and origins."""
    listed = ", ".join(f"{name} ({kind})" if kind else name for name, (_, kind) in schemes.items())
    names = list(schemes)
    if scheme:
        typed = {_letters(scheme), _letters(f"iso{scheme}")}
        names = [name for name in names if typed & {_letters(name), _letters(name + schemes[name][0])}]
        if not names:
            raise InputError(f'There is no scheme "{scheme}". The schemes are {listed}.')
    if origin:
        kind = origins_of(pl.Series([origin]))[0] or origin.lower()
        if not (names := [name for name in names if schemes[name][1] in (kind, "")]):
            which = f"{scheme} is not" if scheme else "No scheme is"
            raise InputError(f"{which} for {origin} fuel. The schemes are {listed}; {own_options} set your own limits.")
    elif len(names) > 1:
        raise InputError(
            f"Name the fuel's {option('origin')} (wood or non-woody) or a {option('scheme')}, or give {own_options}. "
            f"The schemes are {listed}."
        )
    return names[0]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def origins_of(texts: pl.Series) -> pl.Series:
    """The origin that each text names, as ``FuelType.origin``; null where it names none."""
    texts = texts.cast(pl.String)
    origins = RowTypes(np.maximum(match_all(texts), UNKNOWN), np.ones(len(texts), dtype=bool)).origins
    return origins.set(texts.str.contains(_NON_WOODY).fill_null(False), "non-woody")


def other_origin(properties: Properties, wanted: str, *, declared: bool) -> pl.Series:
    """The origin of each row that a scheme for ``wanted`` fuel is not for; null for the others.

    An origin column wins over the fuel type, and an origin that was ``declared`` for the table wins over a name.
    """
    fuels, types = properties.fuels, properties.fuels.types
    if wanted not in {kind.origin for kind in fuel_types().values()}:
        return pl.repeat(None, len(fuels), dtype=pl.String, eager=True)
    origins = pl.repeat("torrefied", len(fuels), eager=True) if properties.torrefied else types.origins
    treated = (origins == "torrefied").fill_null(False)  # which is still of wood, or of straw
    if declared:
        named = pl.Series(~types.stated) & ~treated
        unlike = (named & (origins != wanted)).fill_null(False).to_numpy()
        fuels.notes.warn(unlike, f"The name is that of {{}} fuel, but it is graded as {wanted}, as stated.", origins)
        origins = origins.set(named, None)
    if column := fuels.table.lookup("origin"):
        origins = origins.zip_with(treated, origins_of(fuels.table.frame[column]).fill_null(origins))
    return origins.replace(wanted, None)
