"""What a lab's column header means: ``Carbon (wt%, db)``, ``Sulphur mg/kg``, ``GCV (kcal/kg)``, ``Asche``."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from biocalor.fuel.quantities import ENERGY_UNITS, QUANTITIES
from biocalor.tables.layout import Vocabulary

_NAMES = {word: name for name, one in QUANTITIES.items() for word in one.spellings.split(", ") if word}
NAMES = tuple(name for name, one in QUANTITIES.items() if one.spellings and name != "heating_value")

_BASES = {  # tried in order
    "daf": r"d ?a ?f|m ?a ?f|waf|(dry|moisture)( and)? ash free",
    "ad": r"a ?d ?b?|air dr(y|ied)|as determined|as analy[sz]ed|lufttrocken",
    "ar": r"a ?r ?b?|as rec(eived|d)?|as (delivered|fired)|w ?b|wet|b ?h|base humeda|roh|anlieferungszustand|sur brut",
    "dry": r"d ?b?|d ?m|d ?w|dry( matter| mass| weight| fuel)?|oven dry|moisture free|mf|wf|b ?s|base seca|sur sec|"
    r"ts|trocken|wasserfrei",
}
_UNITS = {
    **{unit: unit.lower().replace("/", r" ?(?:/|per| |\.) ?") + r"(?:onne|on|s)?(?: ?-1)?" for unit in ENERGY_UNITS},
    "MJ/kg": r"(?:mj ?(?:/|per| |\.)? ?kg|kj ?[/ ] ?g)(?: ?-1)?",
    "mg/kg": r"mg ?[/ ] ?kg(?: ?-1)?|ppmw?|[uμ]g ?/ ?g",
    "g/kg": r"g ?[/ ] ?kg(?: ?-1)?|mg ?/ ?g",
    "fraction": r"(?:mass )?fraction|frac|kg ?/ ?kg|g ?/ ?g",
    "%": r"pct|percent(?:age)?|g ?/ ?100 ?g",
}
_CONDITION_UNITS = {
    "temperature": {"°C": "c|degc|oc|celsius", "K": "k|kelvin", "°F": "f|degf|fahrenheit"},
    "time": {"min": "min|mins|minutes?", "h": "h|hrs?|hours?", "s": "s|secs?|seconds?"},
    "particle_size": {"mm": "mm", "cm": "cm", "µm": "um|μm|microns?"},
    "heating_rate": {"°C/min": "[ck] min"},
}
_FILLER = r"content|contents|value|values|wt|weight|basis|base|measured|in|of|by|diff|difference|gehalt|deg|degrees"
_NOT_A_MEASUREMENT = r"sd|std|stdev|err|error|uncertainty|pred\w*|calc\w*|est\w*|organic|ratio|mol|at|min|max|limit"


@dataclass(frozen=True)
class Header:
    name: str
    """Our name for the quantity, such as ``carbon`` or ``product_ash``."""
    basis: str | None = None
    unit: str | None = None
    exact: bool = False
    """Whether the header uses our own name, which beats another column's looser spelling."""


@lru_cache(maxsize=4096)
def parse_header(text: str) -> Header | None:
    """The quantity that a header names, or None.

    >>> parse_header("Sulphur, mg/kg (d.b.)")
    Header(name='sulfur', basis='dry', unit='mg/kg', exact=False)
    >>> parse_header("C/N ratio") is None
    True
    """
    if len(text) > 120 or not re.search("[A-Za-z]", text) or text.lower().startswith("a.d"):
        return None
    rest, unit = _take_unit(_plain(text).replace("air dry loss", "adl"))
    if _words(rest) == "basis":
        return Header("basis", exact=True)
    basis = _take_basis(_words(rest))[1]
    asides = " ".join(re.findall(r"[(\[](.*?)[)\]]", rest))
    candidates = [rest]
    if asides and "/" not in asides and not re.search(rf"\b({_NOT_A_MEASUREMENT})\b", asides):
        candidates += [re.sub(r"[(\[].*?[)\]]", " ", rest)]
    for candidate in candidates:
        words = _without(_FILLER, _take_basis(_words(candidate))[0])
        core = _without("product|torrefied", words)
        if not words and unit in ENERGY_UNITS:
            return Header("hhv", basis, unit)
        if header := _match(core, basis, unit, ratio="/" in candidate):
            if core == words:
                return header
            return replace(header, name=f"product_{header.name}") if header.name != "sample" else None
    return None


def qualifiers(text: str, name: str) -> Header:
    """The basis and unit in a header that the user has assigned to the quantity ``name``."""
    rest, unit = _take_unit(_plain(text))
    words = _words(rest)
    for symbol, pattern in _CONDITION_UNITS.get(name, {}).items():
        unit = symbol if re.search(rf" ({pattern})$", words) else unit
    parsed = parse_header(text)
    return Header(name, parsed.basis if parsed else _take_basis(words)[1] if " " in words else None, unit, True)


def basis_in(text: str) -> str | None:
    """The basis that a cell names and nothing else: ``d.b.``, ``As received``, ``wt% daf``."""
    words, basis = _take_basis(_words(_take_unit(_plain(text[:120]))[0]))
    return None if _without(rf"{_FILLER}|proximate|ultimate|elemental|analysis|results?|on|a", words) else basis


def basis_in_title(text: str) -> str | None:
    """The one basis that a title spells out."""
    phrases = re.findall(
        r"\b(as received|air dr(?:y|ied) basis|dry(?: and)? ash free|dry basis)\b", _words(_plain(text))
    )
    bases = {_take_basis(phrase)[1] for phrase in phrases}
    return bases.pop() if len(bases) == 1 else None


def _match(words: str, basis: str | None, unit: str | None, *, ratio: bool) -> Header | None:
    for name, units in _CONDITION_UNITS.items():
        for symbol, pattern in units.items():
            stem = re.sub(rf" ({pattern})$", "", words)
            if stem != words and (_NAMES.get(stem) == name or (stem == "t" and name in ("temperature", "time"))):
                return Header(name, None, symbol, stem == name)
    if glued := re.fullmatch(r"(m|a|v|vm|fc|c|h|n|s|o|cl|hhv|lhv|gcv|ncv)(ar|ad|daf|db)|(a|v|vm|fc|hhv|lhv)d", words):
        words, basis = glued[1] or glued[3], _take_basis(glued[2] or "d")[1]
    if words not in _NAMES:  # "Total carbon", "Carbon (C)", "HHV gross"
        parts = _without("total|elemental", words).split()
        halves = [(" ".join(parts[:cut]), " ".join(parts[cut:])) for cut in range(1, len(parts) + 1)]
        words = next((one for one, other in halves if _NAMES.get(one, 0) == _NAMES.get(other or one)), words)
    if words not in _NAMES or (ratio and " " in words):
        return None
    return Header(_NAMES[words], basis, unit, words == _NAMES[words].replace("_", " "))


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", text))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter)).casefold()
    return re.sub(r"[_·*]", " ", plain).replace("−", "-").replace("^", "")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text))


def _without(pattern: str, words: str) -> str:
    return " ".join(re.sub(rf"\b({pattern})\b", " ", words).split())


def _take_unit(text: str) -> tuple[str, str | None]:
    text = re.sub(r"\b([kmg]) (j|wh|cal)\b", r"\1\2", text)
    for unit, pattern in _UNITS.items():
        if found := re.search(rf"\b(?:{pattern})(?![a-z])", text):
            return text.replace(found[0], " "), unit
    rest = re.sub(r"\b(?:(?:ma|gew|mass)[ .-]*|m\.?-|w-?)%|%(?: ?\(?[wm]/[wm]\)?| mass\b)?|\b[wm]/[wm]\b", " ", text)
    return rest, "%" if rest != text else None


def _take_basis(words: str) -> tuple[str, str | None]:
    """The words without their basis. A leading ``A`` is ash, so ``A d`` is dry ash."""
    start = 2 if re.match(r"a (d|d ?b|d ?m|dry)\b(?! ?a ?f)", words) else 0
    for basis, pattern in _BASES.items():
        if (rest := _without(pattern, words[start:])) != words[start:]:
            return f"{words[:start]}{rest}".strip(), basis
    return words, None


FUEL_HEADERS = Vocabulary(parse_header, basis_in, turnable=True)
