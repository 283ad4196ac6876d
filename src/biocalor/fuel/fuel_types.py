"""The kinds of fuel: their hierarchy, the type that a text names, and each row's type."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.tables.notes import Notes

UNKNOWN, MIXTURE = -1, -2
_ENDINGS = ("", "s", "es", "n", "en")  # plurals, and the joints of German and Swedish compounds
_LONGEST_PHRASE, _LONGEST_WORD, _LONGEST_TEXT = 4, 40, 200
_UNMISTAKABLE = 9  # letters; shorter names of fuels are also those of people and places


@dataclass(frozen=True)
class FuelType:
    name: str
    code: int
    """Its place in ``fuel_types()``. Files hold names, never codes."""
    lineage: tuple[str, ...]
    """Its own name, its parent's, and so on."""
    origin: str | None
    """wood, non-woody, torrefied, fossil or waste."""
    limits: Mapping[str, list[float]]
    of: tuple[str, ...]


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def fuel_types() -> dict[str, FuelType]:
    """Every type by name, parents first.

    >>> fuel_types()["softwood"].lineage
    ('softwood', 'wood', 'woody biomass', 'biomass')
    """
    types: dict[str, FuelType] = {}
    for name, entry in _entries().items():
        if name != "words":
            parent = types[entry["parent"]] if "parent" in entry else FuelType("", UNKNOWN, (), None, {}, ())
            origin, limits = entry.get("origin", parent.origin), {**parent.limits, **entry.get("limits", {})}
            of = (*parent.of, *entry.get("of", ()))
            types[name] = FuelType(name, len(types), (name, *parent.lineage), origin, limits, of)
    return types


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ł", "l"))
    return re.sub("[\u0300-\u036f]", "", letters)


Meaning = dict[str, list[str]]
"""A term's roles (the keys of the data file), each with the types for which it has that role."""


@cache
def _vocabulary() -> dict[str, Meaning]:
    terms: dict[str, Meaning] = {name: {"names": [name]} for name in fuel_types() if name != "waste"}
    for name, entry in _entries().items():
        for role in entry if name == "words" else entry.keys() & {"names", "plants", "hints", "when"}:
            for term in _folded(entry[role]).split(","):
                terms.setdefault(term.strip(), {}).setdefault(role, []).append(name)
    return terms


def _term(text: str) -> Meaning | None:
    terms = _vocabulary()
    stems = [text.removesuffix(ending) for ending in _ENDINGS if len(text) - len(ending) >= 3 or not ending]
    stems += [text[: len(text) - cut] + "*" for cut in range(7) if cut < len(text) and " " not in text]
    return next((terms[stem] for stem in stems if stem in terms), None)


@lru_cache(10_000)
def _compound(word: str) -> tuple[Meaning, ...]:
    """The terms that make up a whole word, as in Fichtenrinde or woodchips."""
    if meaning := _term(word):
        return (meaning,)
    for cut in range(len(word) - 3, 2, -1) if len(word) <= _LONGEST_WORD else ():
        if (first := _term(word[:cut])) and "firms" not in first and (rest := _compound(word[cut:])):
            return first, *rest
    return ()


def _terms(clause: str) -> Iterator[Meaning]:
    """The meanings of a clause's words, longest phrases first. An unknown word's is empty."""
    words = re.findall(r"[^\W\d_]+|[+&/%]", clause)
    while words:
        for size in range(min(len(words), _LONGEST_PHRASE), 0, -1):
            text = " ".join(words[:size])
            found = _compound(text) if size == 1 else tuple(filter(None, [_term(text)]))
            if found or size == 1:
                break
        del words[:size]
        if text in ("+", "&", "/", "%", "y", "e", "i"):
            yield {"joins": []}
        elif len(text) >= _UNMISTAKABLE and size == 1 and len(found) == 1 and _tells(found[0]):
            yield {**found[0], "unmistakable": []}
        elif found or len(text) > 2:
            yield from found or [{}]


def _tells(meaning: Meaning) -> bool:
    return bool(meaning.keys() & {"names", "plants", "hints"})


def _is_clear(terms: list[Meaning]) -> bool:
    """Whether a clause of a sample's name is about a fuel, and not about a firm or a place."""
    pairs = list(pairwise(term for term in terms if "joins" not in term and set(term) != {"harmless"}))
    if any(_tells(first) and "firms" in second for first, second in pairs):
        return False
    sure = [term for term in terms if _tells(term) and "doubtful" not in term]
    beside = [pair for pair in pairs if all(_tells(term) or term.keys() & {"forms", "when"} for term in pair)]
    return (
        any("unmistakable" in term for term in terms)
        or any(term in sure for pair in beside for term in pair)
        or any(all(map(_tells, pair)) for pair in beside)
        or bool(sure and all(terms))
    )


def _one_fuel(terms: list[Meaning]) -> set[str]:
    """The types that remain once the general has yielded to the particular, and a plant to its part."""
    types = fuel_types()
    named = {name for term in terms for name in (*term.get("names", ()), *term.get("plants", ()))}
    hinted = {name for term in terms for name in term.get("hints", ())}
    named |= {name for name in hinted if named <= set(types[name].lineage)}
    named |= {name for term in terms for name in term.get("when", ()) if types[name].lineage[1] in named}
    if treated := {name for name in named if "*" in types[name].of}:
        return treated
    named -= {name for one in named for name in types[one].lineage[1:]}
    return named - {name for one in named for name in types[one].of}


def match(text: str, *, stated: bool = True) -> int:
    """The code of the type that a text names, UNKNOWN or MIXTURE. A sample's name (not ``stated``) must be clear.

    >>> [list(fuel_types())[match(text)] for text in ("Fichtenrinde", "paille de riz", "spruce + beech chips")]
    ['bark', 'rice straw', 'wood']
    >>> match("wood/straw") == MIXTURE, match("Shell Energy lot 4", stated=False) == UNKNOWN
    (True, True)
    """
    if stated and text in fuel_types():
        return fuel_types()[text].code
    clauses = [list(_terms(clause)) for clause in re.split(r"[,;:()\[\]]| - ", _folded(text[:_LONGEST_TEXT]))]
    if any(
        "foreign" in term for clause in clauses if clause is clauses[0] or any(map(_tells, clause)) for term in clause
    ):
        return UNKNOWN
    if not stated:
        if not any(map(_is_clear, clauses)):
            return UNKNOWN
        clauses = [clause for clause in clauses if all(clause) or _is_clear(clause)]
    parts: list[list[Meaning]] = [[]]
    for term in (term for clause in clauses for term in clause):
        if "joins" in term:
            parts.append([])
        else:
            parts[-1].append(term)
    parts = [part for part in parts if any(map(_tells, part))]
    if all(any("plants" in term for term in part) for part in parts) and (
        sum(any("names" in term for term in part) for part in parts) <= 1
    ):
        parts = [[term for part in parts for term in part]]  # wheat and barley straw
    lineages = [fuel_types()[name].lineage for part in parts for name in _one_fuel(part)]
    if not lineages:
        return UNKNOWN
    shared = [name for name in lineages[0] if all(name in lineage for lineage in lineages)]
    # Spruce with beech is still wood, but wood with bark has only a broad group in common.
    return fuel_types()[shared[0]].code if len(set(lineages)) == 1 or len(shared) > 2 else MIXTURE


def match_all(texts: pl.Series, *, stated: bool = True) -> Indices:
    """``match`` of each text. Texts that differ only in their numbers are matched once."""
    texts = texts.cast(pl.String).fill_null("")
    worded = texts.str.contains(r"\pL{2}")
    stems = texts.filter(worded).str.replace_all(r"[0-9]+", " ")
    distinct = stems.unique()
    if len(distinct) > 1000:  # mostly codes, which hold no fuel's name
        words = [term.rstrip("*").split()[0] for term, meaning in _vocabulary().items() if _tells(meaning)]
        plain = distinct.str.to_lowercase().str.contains_any(words) | distinct.str.contains(r"[^ -~]")
        distinct = distinct.filter(plain)
    codes = np.full(len(texts), UNKNOWN)
    if len(distinct):
        found = [match(text, stated=stated) for text in distinct]
        codes[worded.to_numpy()] = stems.replace_strict(distinct, found, default=UNKNOWN).to_numpy()
    return codes


@dataclass(frozen=True)
class RowTypes:
    """Each row's type."""

    codes: Indices
    """UNKNOWN where the row has none that can be used."""
    stated: Mask
    """Whether a column or an option, and not the sample's name, gave it."""

    @property
    def known(self) -> Mask:
        return self.codes >= 0

    @property
    def names(self) -> pl.Series:
        """Null without a type."""
        return pl.Series([*fuel_types(), None]).gather(self.codes)

    @property
    def origins(self) -> pl.Series:
        """As ``FuelType.origin``; null without a type."""
        return pl.Series([*(kind.origin for kind in fuel_types().values()), None]).gather(self.codes)

    def within(self, name: str) -> Mask:
        """The rows of this type or of one below it."""
        return np.array([*(name in kind.lineage for kind in fuel_types().values()), False])[self.codes]

    def columns(self) -> dict[str, pl.Series]:
        return {"fuel_type_used": self.names}


def limits_of(codes: Indices, name: str) -> tuple[Array, Array]:
    """The least and most of a quantity that each row's type allows; 0 and 100 without a type."""
    least, most = np.array([*(kind.limits.get(name, [0, 100]) for kind in fuel_types().values()), [0, 100]], float).T
    return least[codes], most[codes]


def contradictions(codes: Indices, dry: Mapping[str, Array]) -> Iterator[tuple[str, Mask]]:
    """Each quantity, with the rows in which it is beyond their type's limits."""
    organic = 1 - dry["ash"] / 100
    for name in ("ash", "carbon", "volatile_matter", "nitrogen"):
        least, most = limits_of(codes, name)
        with np.errstate(all="ignore"):
            values = dry[name] if name == "ash" else np.minimum(dry[name] / organic, 100)
        yield name, (values < least) | (np.fmax(values, dry[name]) > most)


def identify(
    stated: pl.Series | None,
    usual: str | None,
    names: Sequence[pl.Series],
    origins: pl.Series | None,
    dry: Mapping[str, Array],
    notes: Notes,
) -> RowTypes:
    """Each row's stated type, or the ``usual``; else one that its names clearly give and its origin allows."""
    rows, without = len(notes.levels), "so the answer is without a fuel type."
    codes, given = np.full(rows, UNKNOWN), np.zeros(rows, dtype=bool)
    if stated is not None or usual:
        stated = pl.repeat("", rows, eager=True) if stated is None else stated.cast(pl.String).str.strip_chars()
        stated = stated.replace(["", "-"], None)
        stated = stated.fill_null(usual) if usual else stated
        codes, given = match_all(stated), stated.is_not_null().to_numpy()
        notes.warn(given & (codes == UNKNOWN), f'"{{}}" is no type that "fuel types" lists, {without}', stated)
        notes.warn(codes == MIXTURE, f'"{{}}" is a mixture, {without}', stated)
    if not given.all():
        named = np.full(rows, UNKNOWN)
        for column in names:
            named = np.where(given | (named != UNKNOWN), named, match_all(column, stated=False))
        notes.inform(named == MIXTURE, f"The name is a mixture's, {without}")
        if origins is not None:
            ours, theirs = (
                RowTypes(np.maximum(found, UNKNOWN), given).origins for found in (named, match_all(origins))
            )
            named[(ours != theirs).fill_null(False).to_numpy()] = UNKNOWN
        codes = np.where(given, codes, named)
    codes = np.maximum(codes, UNKNOWN)
    if (codes >= 0).any():
        spoken = RowTypes(codes, given).names
        for quantity, rows_beyond in contradictions(codes, dry):
            sentence = f"The {quantity.replace('_', ' ')} does not fit {{}}, {without}"
            notes.warn(rows_beyond & given & (codes >= 0), sentence, spoken)
            notes.inform(rows_beyond & ~given & (codes >= 0), sentence, spoken)
            codes[rows_beyond] = UNKNOWN
    codes[notes.failed] = UNKNOWN
    return RowTypes(codes, given & (codes >= 0))
