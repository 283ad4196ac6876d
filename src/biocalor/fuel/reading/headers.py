"""What a lab's column header means. Each word is a quantity, a basis, a unit or harmless, or else it is left over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from biocalor.fuel.quantities import ENERGIES, ENERGY_UNITS, MOISTURES, QUANTITIES
from biocalor.fuel.quantities.trade import TRACE_METALS
from biocalor.fuel.reading import words as lexicon
from biocalor.tables.words import STANDARD, plain, words

Tokens = tuple[str, ...]
UNUSABLE = "unusable"


def phrases(listed: dict[str, str]) -> dict[Tokens, str]:
    """What each phrase means, from each meaning's phrases."""
    return {tuple(phrase.split()): meaning for meaning, text in listed.items() for phrase in text.split(", ") if phrase}


NAMES = tuple(name for name in QUANTITIES if name != "heating_value")
BASIS_PHRASES = phrases(lexicon.BASIS_WORDS)
_QUANTITIES = phrases({name: one.spellings for name, one in QUANTITIES.items()})
_UNITS, _KINDS = phrases(lexicon.UNIT_WORDS), phrases(lexicon.KIND_WORDS)
_ROLES = phrases(
    {
        "other": lexicon.OTHER_WORDS,
        "harmless": lexicon.HARMLESS_WORDS,
        "product": lexicon.PRODUCT_WORDS,
        "calculated": lexicon.CALCULATED_WORDS,
    }
)
_GAP = ""  # stands where the quantity's name was, so that no phrase reaches across it
_LONGEST = 5
_HEATS = (*ENERGIES, "heating_value")
_ANY_UNIT = re.compile("|".join(rf"\b({pattern})(?![a-z])" for pattern in lexicon.UNIT_PATTERNS.values()))
_PERCENT = re.compile(r"\b(?:ma|gew|masse|vikt|wag)[ .-]*%|\b[mw]\.?-%|\bw%|%")
_NO_MEANING = re.compile(  # the temperature of ashing or drying, a footnote's number, the name of a lab or method
    r"\b(5[0-9][05]|600|710|750|815|900|950|10[357]) ?(° ?c|deg ?c|oc|c)?\b|\b\d\)|[(\[]\d\d?[)\]]|"
    r"\b(lab(oratory)?|methode?) ([a-z]{0,3}\d+|[a-z])\b"
)
_GLUED = re.compile(  # Vdaf and Mad, and Polish symbols such as Qir
    r"(m|a|v|vm|fc|c|h|n|s|st|o|cl|ash|hhv|lhv|gcv|ncv|cv|qgr|qnet)(ar|ad|daf|db|adb|arb|dmmf)|"
    r"(a|v|vm|fc|hhv|lhv|gcv|ncv|qs|qi|ct|ht)(d)|(qs|qi|wt|st|ct|ht)([ra])|(w|v)([ra])|"
    r"(c|h|n|s|cl)(tot|total|ges)|(ash|hhv|lhv|gcv|ncv)(dry|wet)|(gesamt|total)(\w{5,})"
)
_RESPELLED = {  # before letter case is lost
    r"^A(?=[rad]\b(?![./]))": "A_",  # Ad is dry ash, and AD air-dried
    r"(?<=[Pp]opi[oó]ł)(u?\W+A)(?=[rad]\b)": r"\1_",
    r"(?<=kowit[ae])(j?\W+St)d\b": r"\1_d",  # after the Polish for total, Std is no deviation
    r"(?i)(total (sul\w+|moisture)|moisture) *[(,] *t[sm]\b": r"\1",
    r"(?i)(?<=/kg)(?=ts|tm|dm|db|ms)": " ",
    r"(?i)^(gross|net)(?= (as \w+|air dried|dry)( basis)?$)": r"\1 calorific",
    r"(?i)^((?:dry|maf|ar|as received) )?btu$": r"\1 Btu/lb",
    r"(?i)(net|gr), ?m\b": r"\1,ar",  # ISO 18125 writes m for moist
    r"[ᵃᵇᶜᵈ]|(?<![m⁻-])[¹²³⁴]": "",  # a footnote's mark
    r"\bGE\b(?=.*MJ)": "gross energy",
}
_TRACES = ("nitrogen", "sulfur", "chlorine", *TRACE_METALS)


@dataclass(frozen=True)
class Header:
    name: str
    """Our name for the quantity, such as ``carbon`` or ``product_ash``."""
    basis: str | None = None
    unit: str | None = None
    exact: bool = field(default=False, repr=False)
    """Whether the header uses our own name, which beats another column's looser spelling."""
    unknown: str = field(default="", repr=False)
    """The words that are left over. A header that has any is not understood."""
    rest: str = field(default="", repr=False)
    """For a quantity that has words of its own, such as a price, the header without the quantity's name."""


@dataclass
class Qualifiers:
    """What the words beside a quantity's name say."""

    bases: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)
    unknown: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)

    @property
    def basis(self) -> str | None:
        """Dry beside ash-free, as in ``dry basis, ash-free``, is one basis."""
        bases = set(self.bases) - {"dry"} if "daf" in self.bases else set(self.bases)
        return bases.pop() if len(bases) == 1 else None


def parse_header(text: str) -> Header | None:
    """The quantity that a header names, if every word of it is understood.

    >>> parse_header("Sulphur, mg/kg (d.b.)")
    Header(name='sulfur', basis='dry', unit='mg/kg')
    >>> parse_header("C/N ratio"), parse_header("C (dmmf)")
    (None, None)
    """
    header = read_header(text)
    return None if header is None or header.unknown else header


@lru_cache(maxsize=4096)
def read_header(text: str) -> Header | None:
    """The quantity that a header is about, with any words that are left over; None if it is about none."""
    if len(text) > 200 or not re.search(r"[^\W\d_]", text):
        return None
    whole = tuple(words(plain(text)).split())
    if (name := _QUANTITIES.get(whole)) and QUANTITIES[name].kind == "text":
        return Header(name, exact=whole == tuple(name.split("_")))
    languages = {_QUANTITIES.get(tuple(words(plain(part)).split()), "") for part in text.split("/")}
    if len(languages) == 1 and (name := languages.pop()) and QUANTITIES[name].kind == "text":  # "Probe / Sample"
        return Header(name)
    tokens, units = tokens_and_units(text)
    readings = [(place, _reading(text, tokens, units, *place)) for place in _spans(tokens, units)]
    readings.sort(key=lambda one: (bool(one[1] is None or one[1].unknown or one[1].rest), one[0][0], -one[0][1]))
    if readings and readings[0][0][2] == "tonnes":  # it is also the unit of others, as in "Tonnes available"
        readings.sort(key=lambda one: one[0][2] == "tonnes" or not QUANTITIES[one[0][2]].own_words)
    for (start, end, _), header in readings:
        if header is None or not (header.unknown or header.rest):
            return header
        if not any(
            first <= start and end <= last and last - first > 1 for first, last, _ in found(tokens, BASIS_PHRASES)
        ):
            return _unless_another_thing(text, header, tokens[:start], tokens[start:end], units)
    return None


def qualifiers_of(text: str, name: str) -> Header:
    """The basis and unit in a header that the user has assigned to ``name``. Only an unusable basis is left over."""
    quantity = QUANTITIES[name.removeprefix("product_")]
    if (own := read_header(text)) and own.name == name and not own.unknown:
        return replace(own, exact=True)
    if quantity.own_words or quantity.kind == "text":
        return Header(name, exact=True, rest=plain(text) if quantity.own_words else "")
    tokens, units = tokens_and_units(text)
    said = qualifiers(tokens if len(tokens) > 1 or len("".join(tokens)) > 2 else (), quantity.name)
    unit = next((unit for unit in (*units, *said.units) if unit in quantity.units), None)
    foreign = [] if unit or not units else units
    return Header(name, own.basis if own else said.basis, unit, True, " ".join([*said.unusable, *foreign]))


def tokens_and_units(text: str) -> tuple[Tokens, list[str]]:
    """A header's words without its standards, and the units that are written with signs."""
    text = STANDARD.sub(" ", text)
    for pattern, spelling in _RESPELLED.items():
        text = re.sub(pattern, spelling, text)
    text = re.sub(
        r"\b([GN])(AR|AD|DB|DAF)B?\b(?!.*%)|^g(ar|ad)\b",
        lambda found: f"{found[1] or 'g'}cv {found[2] or found[3]}",
        text,
    )
    text = re.sub(r"\bi\. ?d\.", " ", re.sub(r"\b(a/[rd]|d/b)\b", _unslashed, plain(text).replace("‰", " g/kg ")))
    text = re.sub(r"\b(?:[a-z]\. ?){1,3}[a-z]\b", lambda found: re.sub(r"[. ]", "", found[0]), text)
    text = re.sub(r"\b([kmg]) (j|wh|cal)\b", r"\1\2", re.sub(r"\bat\.? ?%", " atomic ", text))
    units = [list(lexicon.UNIT_PATTERNS)[(found.lastindex or 1) - 1] for found in _ANY_UNIT.finditer(text)]
    text, signs = _PERCENT.subn(" ", _ANY_UNIT.sub(" ", text))
    tokens: list[str] = []
    for token in words(_NO_MEANING.sub(" ", re.sub(r"(?<=[a-z]{3})(?=\d{3})", " ", text))).split():
        glued = None if (token,) in _QUANTITIES or (token,) in BASIS_PHRASES else _GLUED.fullmatch(token)
        symbol, basis = filter(None, glued.groups()) if glued else (token, "")
        tokens += filter(None, [{"wt": "w" if basis else "wt"}.get(symbol, symbol), {"a": "ad"}.get(basis, basis)])
    if signs and "fraction" in units:  # "Mass fraction, %"
        units.remove("fraction")
    return ("a", "ad") if tokens == ["a", "a"] else tuple(tokens), list(
        dict.fromkeys([*units, "%"] if signs else units)
    )


def _unslashed(letters: re.Match[str]) -> str:
    return letters[0].replace("/", "")


def found(tokens: Tokens, known: dict[Tokens, str]) -> Iterator[tuple[int, int, str]]:
    """The start, end and meaning of each known phrase among the tokens."""
    for start in range(len(tokens)):
        for end in range(min(start + _LONGEST, len(tokens)), start, -1):
            if meaning := known.get(tokens[start:end]):
                yield start, end, meaning


def _spans(tokens: Tokens, units: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each place where a quantity may be named. A unit can name one by itself, as in ``Btu/lb`` and ``T (K)``."""
    yield from (span for span in found(tokens, _QUANTITIES) if QUANTITIES[span[2]].kind != "text")
    if tokens[:1] == ("t",) and (unit := _UNITS.get(tokens[1:])):
        yield from ((0, 1, name) for name in ("temperature", "time") if unit in QUANTITIES[name].units)
    if ENERGY_UNITS.keys() & units:
        yield len(tokens), len(tokens), "heating_value"


def qualifiers(tokens: Tokens, name: str = "") -> Qualifiers:
    """What the words beside the quantity ``name`` say, each phrase taken as long as it goes."""
    said, place = Qualifiers(), 0
    family = next(
        (group for group in (MOISTURES, (name, "heating_value") if name in ENERGIES else ()) if name in group), (name,)
    )
    while place < len(tokens):
        for end in range(min(place + _LONGEST, len(tokens)), place, -1):
            phrase = tokens[place:end]
            if name and _UNITS.get(phrase) in QUANTITIES[name].units and (phrase != ("in",) or end == len(tokens)):
                said.units.append(_UNITS[phrase])
            elif name in _HEATS and phrase in _KINDS and name in (_KINDS[phrase], "heating_value"):
                said.roles.add(_KINDS[phrase])
            elif _QUANTITIES.get(phrase) in family and not _is_dry_matter(phrase, tokens):
                said.roles.add(_QUANTITIES[phrase])
            elif basis := BASIS_PHRASES.get(phrase):
                said.unusable.append(" ".join(phrase)) if basis == UNUSABLE else said.bases.append(basis)
            elif role := _ROLES.get(phrase):
                said.roles.add(role)
            else:
                continue
            break
        else:
            said.unknown += [tokens[place]] if tokens[place] != _GAP else []
            end = place + 1
        place = end
    return said


def _is_dry_matter(phrase: Tokens, others: Tokens) -> bool:
    """TS and TM beside a quantity are German and Swedish for the dry basis, unless they repeat a coal's total."""
    bases = [others[start:end] for start, end, _ in found(others, BASIS_PHRASES)]
    return phrase in (("ts",), ("tm",)) and bases == [phrase]


def _reading(text: str, tokens: Tokens, units: list[str], start: int, end: int, name: str) -> Header | None:
    """The header with its quantity at that place; None if its other words make it no measurement."""
    if QUANTITIES[name].own_words:
        pattern = r"[\W_]+".join(map(re.escape, tokens[start:end]))
        rest = re.sub(rf"\b{pattern}\b", " ", plain(text), count=1).strip()
        return Header(name, exact=tokens[start:end] == (name,), rest=rest)
    said = qualifiers((*tokens[:start], _GAP, *tokens[end:]), name)
    if "other" in said.roles or (
        "calculated" in said.roles and not {name, *said.roles} & {"oxygen", "fixed_carbon", "lhv"}
    ):
        return None
    if _is_another_symbol(text, tokens[start:end], name, units):
        return None
    if name == "heating_value" and len(kinds := said.roles & set(ENERGIES)) == 1:
        name = kinds.pop()
    elif start == end and not said.unknown and units == ["Btu/lb"]:  # American reports head the gross value so
        name = "hhv"
    elif name == "moisture":
        name = next((one for one in MOISTURES[1:] if one in said.roles), name)
    quantity, units = QUANTITIES[name], list(dict.fromkeys([*units, *said.units]))
    unknown = [*said.unusable, *said.unknown, *(unit for unit in units if unit not in quantity.units or len(units) > 1)]
    if said.bases and (
        not said.basis
        or (said.basis != "dry" and name.endswith("_yield"))
        or (said.basis == "daf" and quantity.kind == "moisture")
    ):
        unknown += said.bases
    exact = tokens[start:end] == tuple(name.split("_"))
    unit = units[0] if units and units[0] in quantity.units else None
    product = "product" in said.roles and quantity.kind != "number"
    return Header(f"product_{name}" if product else name, said.basis, unit, exact, " ".join(unknown))


def _is_another_symbol(text: str, spelling: Tokens, name: str, units: list[str]) -> bool:
    """Mo and V in mg/kg are metals, and M/V is a ship."""
    symbol = 0 < len("".join(spelling)) <= 2
    return symbol and (("mg/kg" in units and name not in _TRACES) or bool(re.match(r"\w/\w\b", text)))


def _unless_another_thing(
    text: str, header: Header, before: Tokens, spelling: Tokens, units: list[str]
) -> Header | None:
    """A header with words left over, unless it is a ratio, or has a symbol by chance, as ``Plot A`` has."""
    if QUANTITIES[header.name.removeprefix("product_")].own_words:
        return header
    sides = re.split(r"[/:]", _ANY_UNIT.sub(" ", plain(text)))
    if len(sides) > 1 and all(any(found(tuple(words(side).split()), _QUANTITIES)) for side in sides):
        return None
    if spelling in BASIS_PHRASES and (qualifiers(before).unknown or "mg/kg" in units):  # as in "Lignin (% DM)"
        return None
    if spelling and len("".join(spelling)) <= 2:
        alien = any(
            (word,) in _UNITS or word in ("m3", "kg", "t", "ml", "l", "g", "nm") for word in header.unknown.split()
        )
        if not header.unit and (alien or qualifiers(before).unknown or (units and header.name not in _HEATS)):
            return None
    return header
