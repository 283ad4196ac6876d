"""Which column of a table holds which quantity."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from biocalor.arrays import Mask
from biocalor.errors import InputError
from biocalor.fuel.quantities import COMPOSITION, ENERGIES, ENERGY_UNITS, MOISTURES, QUANTITIES, spoken
from biocalor.fuel.reading.headers import NAMES, Header, parse_header, qualifiers_of, read_header, tokens_and_units
from biocalor.fuel.reading.headings import basis_in
from biocalor.messages import Caution
from biocalor.options import current_spelling, option, setting
from biocalor.tables.table import Table
from biocalor.tables.words import plain, words

MEASURED = (*COMPOSITION, *ENERGIES, *MOISTURES, "air_dry_loss", "dry_matter")
ASSIGNABLE = (*NAMES, *(f"product_{name}" for name in (*COMPOSITION, *ENERGIES, "moisture")))
OF_THE_PRODUCT = "is the product's, not the fuel's"
_PREFERRED_BASES = ("dry", None, "ad", "ar", "daf")
_OUR_COPY = re.compile(r"(measured_)?([a-z_]+)_(dry|ar|ad|daf)(_\w+_per_\w+)?")
_OUR_NAME = re.compile(r"[^\W_]+(_[a-z0-9]+)+")
_NET = re.compile(r"\b(net\w*|lower|ncv|lhv|pci|heizwert)\b")
_HEATS = {*ENERGIES, "heating_value"}
_DERIVED = ("oxygen", "fixed_carbon", *ENERGIES)
_METHODS = {
    "ash": (r"\b550", r"\b(750|815|900)"),
    "lhv": (r"press|presion|druck|tryck|\bq? ?p\b|pcip", r"\bvol|\bq? ?v\b|pciv"),
}
_FIBRE = {"hc", "lg", "hcl", "lig", "hemicellulose", "lignin"}
_GERMAN = {"asche", "aschegehalt", "brennwert", "heizwert", "probe", "wassergehalt", "stickstoff", "schwefel"}
_MOST_SULFUR, _MOST_MOISTURE = 15.0, 75.0  # a column of TS or TM that is mostly above this is dry matter


def assign_columns(table: Table, overrides: Mapping[str, str]) -> dict[str, Header]:
    """The meaning of each header that is understood. Of a quantity's columns, the one to prefer comes first."""
    return {header: meaning for header, meaning in interpret(table, overrides).items() if not meaning.unknown}


def interpret(table: Table, overrides: Mapping[str, str]) -> dict[str, Header]:
    """As ``assign_columns``, with the headers that have words left over."""
    assigned, overridden = {}, set()
    for given, header in overrides.items():
        meant = Header(given) if given in ASSIGNABLE else parse_header(given)
        if meant is None:
            raise InputError(f'{option("columns")}: "{given}" is not a quantity. The names are {", ".join(NAMES)}.')
        overridden.add(meant.name)
        if header:
            found = qualifiers_of(column := table.find(header), meant.name)
            stated = {
                "basis": meant.basis or found.basis,
                "unit": meant.unit or found.unit,
                "rest": meant.rest or found.rest,
            }
            assigned[column] = replace(found, **stated, unknown="" if meant.basis or meant.unit else found.unknown)  # type: ignore[arg-type]
    read = _in_context(table, {column: read_header(column) for column in table.columns if column not in assigned})
    for column, meaning in read.items():
        if meaning.name not in overridden and not (
            meaning.name in MOISTURES and meaning.unknown and overridden & set(MOISTURES)
        ):
            assigned[column] = meaning
    for column, meaning in assigned.items():
        if meaning.name == "moisture" and meaning.basis in ("ar", "ad"):
            assigned[column] = replace(meaning, name=f"moisture_{meaning.basis}", basis=None)
    return dict(sorted(assigned.items(), key=lambda item: (_PREFERRED_BASES.index(item[1].basis), not item[1].exact)))


def _in_context(table: Table, read: Mapping[str, Header | None]) -> dict[str, Header]:
    """Symbols that mean several things, told by the other columns. Our own copies of the user's columns go."""
    parts = {column: words(plain(column)).split() or [""] for column in read}
    symbols = {first for first, *_ in parts.values()}
    german = bool(symbols & _GERMAN) or any("tm" in rest for _, *rest in parts.values())
    capitals = any(re.match(r"[CH]\b", column) for column in read)

    def meant(column: str, meaning: Header | None) -> Header | None:
        symbol = parts[column][0]
        if symbol in ("cd", "hd", "nd", "sd", "od") and {"cd", "hd"} <= symbols and not column.startswith("SD"):
            return read_header(re.sub(r"(?i)^\W*(\w)d", r"\1 dry", column))
        if meaning is None or meaning.unit == "mg/kg":
            return meaning
        if column == "n" and capitals:  # the number of samples
            return None
        if symbol == "cl" and symbols & _FIBRE and _typical(table, column) > _MOST_SULFUR:  # cellulose
            return None
        if (symbol, meaning.name) == ("ts", "sulfur") and _typical(table, column) > _MOST_SULFUR:
            return replace(meaning, name="dry_matter")
        if (symbol, meaning.name) == ("tm", "moisture_ar") and german:
            return replace(meaning, name="dry_matter")
        if (symbol, meaning.name) == ("tm", "moisture_ar") and _typical(table, column) > _MOST_MOISTURE:
            return replace(meaning, unknown="TM, which may be total moisture or dry matter")
        return meaning

    meanings = {column: found for column, meaning in read.items() if (found := meant(column, meaning))}
    meanings = _by_the_usual_method(table, meanings)
    if not any(meaning.name == "basis" for meaning in meanings.values()):
        meanings |= {
            column: Header("basis") for column in list(read)[:60] if not read[column] and _holds_bases(table, column)
        }
    return _without_copies(meanings) if table.is_own_output else meanings


def _by_the_usual_method(table: Table, meanings: dict[str, Header]) -> dict[str, Header]:
    """Where a lab gives both, ISO's methods for biofuels count: ash at 550 °C, the net value at constant pressure."""
    spare = set()
    for name, patterns in _METHODS.items():
        headers = [column for column, meaning in meanings.items() if meaning.name == name]
        usual, others = ([one for one in headers if re.search(pattern, plain(one))] for pattern in patterns)
        if usual and others:
            lacking = table.frame.filter(pl.all_horizontal(pl.col(one).is_null() for one in usual))
            spare |= {one for one in others if one not in usual and not lacking[one].count()}
    return {column: meaning for column, meaning in meanings.items() if column not in spare}


def _holds_bases(table: Table, column: str) -> bool:
    """Whether a column's cells name several bases and nothing else. Wet and dry alone may be seasons."""
    cells = table.frame[column]
    if cells.dtype != pl.String or not basis_in(next(filter(None, cells.head(5)), "")):
        return False
    texts = set(cells.head(1000).drop_nulls().str.strip_chars().str.to_lowercase())
    bases = set(map(basis_in, texts))
    return len(bases) > 1 and None not in bases and not texts <= {"wet", "dry", "dried", "fresh"}


def _typical(table: Table, column: str) -> float:
    values = table.numbers(column).values
    return float(np.median(known)) if len(known := values[~np.isnan(values)][:10_000]) else 0.0


def _without_copies(meanings: Mapping[str, Header]) -> dict[str, Header]:
    """Our output repeats the user's values on another basis. If those were edited since, the copies are stale."""
    kept: dict[str, Header] = {}
    seen, copying = set[str](), False
    for column, meaning in meanings.items():
        name = meaning.name.removesuffix("_ar").removesuffix("_ad")
        ours = _OUR_COPY.fullmatch(column) if not column.startswith("input_") else None
        copying = bool(
            ours
            and (
                name in seen
                or (ours[1] and seen & set(ENERGIES))
                or (copying and name in _DERIVED and (name not in ENERGIES or seen & set(ENERGIES)))
            )
        )
        if not copying and not (meaning.unknown and _OUR_NAME.fullmatch(column)):  # such as oxygen_demand_kg
            kept[column] = meaning
            seen.add("moisture" if name == "dry_matter" else name)
    return kept


def refuse_unclear(table: Table, meanings: Mapping[str, Header], name: str) -> None:
    """Stop if a column that is not understood has a value of ``name`` in a row where no other column has one."""

    def filled(header: str) -> Mask:
        cells = table.frame[header].cast(pl.String, strict=False)
        return cells.str.contains(r"^\s*[<>≤~]?\s*[-.,]?\d|^[#=]").fill_null(False).to_numpy(writable=True)

    alike = {"moisture", "moisture_ar", "dry_matter"}
    for header, meaning in meanings.items():
        if meaning.name == name and meaning.unknown:
            rows = filled(header)
            for other, known in meanings.items():
                if not known.unknown and (known.name == name or {name, known.name} <= alike):
                    rows &= ~filled(other)
            if rows.any():
                raise InputError(f"{table.name}: {_unclear(header, meaning)}")


def _unclear(header: str, meaning: Header) -> str:
    quantity = QUANTITIES[meaning.name.removeprefix("product_")]
    parts = ["BASIS", "UNIT"] if quantity.kind in ("content", "net") else ["UNIT"]
    choices = f"UNIT is one of {', '.join(quantity.units)}" + ("; BASIS is dry, ar, ad or daf" if parts[1:] else "")
    advice = setting(columns={" ".join([meaning.name, *parts]): header})
    if current_spelling().shows_columns:
        advice += f" ({choices})"
    return (
        f'"{header}" looks like {spoken(quantity.name)}, but "{meaning.unknown}" is not understood. If it is that '
        f"quantity, mend the header or {advice}. To leave it out, {setting(columns={meaning.name: ''})}."
    )


def unused_columns(table: Table, meanings: Mapping[str, Header], overrides: Mapping[str, str]) -> list[str]:
    """A message for each unused column of numbers that looks like a heating value, or like a lacking quantity."""
    lacking = {*COMPOSITION, "moisture"} - {one.name.removesuffix("_ar") for one in meanings.values()} - set(overrides)
    messages: list[str] = []
    for header in table.columns:
        meaning = meanings.get(header)
        if header.lower().startswith("product") or (table.is_own_output and _OUR_NAME.fullmatch(header)):
            continue
        name, why = _resembles(header, meaning, lacking)
        if name and not (name == "hhv" and "" in map(overrides.get, ENERGIES)) and _typical(table, header):
            name = "lhv" if name == "hhv" and _NET.search(plain(header)) else name
            advice = f"If it is the fuel's {spoken(name)}, {setting(columns={name: header})}."
            messages.append(Caution(f'"{header}" {why}. {advice}'))
    return messages


def _resembles(header: str, meaning: Header | None, lacking: set[str]) -> tuple[str | None, str]:
    """The quantity that an unused column might be taken for, and why it is not."""
    if meaning is None and re.search("[A-Za-z]", header):
        tokens, units = tokens_and_units(header[:200])
        named = [one.name for one in map(parse_header, (token for token in tokens if len(token) > 2)) if one]
        heat = ENERGY_UNITS.keys() & units or _HEATS.intersection(named)
        return "hhv" if heat else next((name for name in named if name in lacking), None), "is not used"
    if meaning is None or meaning.name.removeprefix("product_") not in _HEATS:
        return None, ""
    if meaning.unknown:
        return "hhv", f'is not used, as "{meaning.unknown}" is not understood'
    if meaning.name == "heating_value":
        return "hhv", "says neither gross nor net, so it is not used"
    return None if meaning.name in ENERGIES else "hhv", OF_THE_PRODUCT
