"""What a title, a sheet's name or a heading says of the columns under it."""

import re

from biocalor.fuel.quantities import ENERGIES, QUANTITIES, ULTIMATE
from biocalor.fuel.quantities.trade import TRACE_METALS
from biocalor.fuel.reading.headers import (
    BASIS_PHRASES,
    UNUSABLE,
    found,
    parse_header,
    qualifiers,
    read_header,
    tokens_and_units,
)
from biocalor.fuel.reading.words import RESULT_WORDS
from biocalor.tables.layout import Vocabulary
from biocalor.tables.words import plain, words

_RESULTS = set(RESULT_WORDS.split(", "))
_BEFORE_BASIS = {"on", "base", "sur", "sul", "im", "w", "stan", "stanie"}
_AFTER_BASIS = {"basis", "base", "prov", "fuel", "weight", "sample"}
_LONGEST_TEXT = 300
_ASH_HEADING = re.compile(
    r"^\W*ash (analys|compos|chemistry|oxides)|(elements|oxides|analysis|composition) (in|of) (the )?ash\b|askanalys|"
    r"aschen?(analyse|zusammensetzung)|(anali?[sy]\w+|composi\w+|sklad) (\w+ ){0,2}(cendres|cenizas|ceneri|popiolu)"
)
_ANALYSIS = re.compile(r"ultimate|element")  # a heating value that follows the elements is not one of them
_HEAT = re.compile(r"heat|calor|hhv|gcv|wert")


def basis_in(text: str) -> str | None:
    """The basis that a cell names and nothing else: ``d.b.``, ``As received``, ``wt% daf``."""
    if len(text) > _LONGEST_TEXT or not text:
        return None
    if text.strip().lower() in ("ar", "ad"):
        return text.strip().lower()
    said = qualifiers(tuple(word for word in tokens_and_units(text)[0] if word not in _RESULTS or word == "analysis"))
    if said.unknown or said.roles - {"harmless"}:
        return None
    return UNUSABLE if said.unusable else said.basis


def bases_in(text: str) -> list[tuple[int, int]]:
    """Where a text names a basis, with the word ``basis`` or its like if that stands beside it."""
    parts = list(re.finditer(r"(?:[^\W\d_]\.){2,}|[^\W_]+", text[:_LONGEST_TEXT]))
    tokens = tuple(plain(part[0]).replace(".", "") for part in parts)
    spans, reached = [], 0
    for start, end, _ in found(tokens, BASIS_PHRASES):
        if start >= reached:
            while start > reached and tokens[start - 1] in _BEFORE_BASIS:
                start -= 1
            reached = end + 1 if _AFTER_BASIS.intersection(tokens[end : end + 1]) else end
            spans.append((parts[start].start(), parts[reached - 1].end()))
    return spans


def basis_in_title(title: str) -> str | None:
    """The one basis that a title gives to the results. "Samples listed as received at the gate" gives none."""
    bases = set()
    for clause in re.split(
        r"[;:,()]|\.\s+(?=[A-Z])|\s[-–]\s", re.sub(r"(?i),? except (for )?(total )?moisture\b\.?$", "", title[:20_000])
    ):
        spans = [(start, end) for start, end in bases_in(clause) if end - start > 2 or basis_in(clause)]
        if not spans:
            continue
        before, after = clause[: spans[-1][0]], clause[spans[-1][1] :]
        speaks = basis_in(clause) or _RESULTS & set(words(plain(clause)).split())
        some = any(
            (one := parse_header(word)) and one.name != "moisture" and QUANTITIES[one.name].kind != "text"
            for word in before.split()
            if len(word) > 2
        )
        ends = not set(qualifiers(tokens_and_units(after)[0]).unknown) - {"unless", "otherwise", "stated", "noted"}
        if speaks and ends and not some:
            bases |= {basis_in(clause[start:end]) for start, end in spans}
    return (
        bases.pop()
        if len(bases) == 1 and not re.search(r"(?i)\bexcept (?!(for )?(total )?moisture\W*(;|$))", title)
        else None
    )


def inherited(header: str, heading: str) -> str:
    """The part of a heading that bears on a column: a basis or unit that it lacks, or words that may be either."""
    own = read_header(header)
    quantity = own and QUANTITIES[own.name.removeprefix("product_")]
    if not own or not quantity or quantity.kind in ("text", "number") or len(heading) > _LONGEST_TEXT:
        return ""
    if own.name in (*ULTIMATE, *TRACE_METALS) and _ASH_HEADING.search(plain(heading)):
        return "in ash"
    if own.name in ENERGIES and _ANALYSIS.search(plain(heading)) and not _HEAT.search(plain(heading)):
        return ""
    tokens, units = tokens_and_units(heading)
    said, taken = qualifiers(tokens), []
    spans = [heading[start:end] for start, end in bases_in(heading) if end - start > 1 or basis_in(heading)]
    if (
        spans
        and not own.basis
        and (quantity.kind != "moisture" or (own.name == "moisture" and said.basis in ("ar", "ad")))
    ):
        taken += (
            [heading] if basis_in(heading) and set(units) <= set(quantity.units) and not (own.unit and units) else spans
        )
    elif not spans and not own.basis and quantity.kind != "moisture":
        asides = re.findall(r"[(\[](.*?)[)\]]|(\w+) basis", heading, re.IGNORECASE)
        taken += [
            word
            for parts in asides
            for word in qualifiers(tokens_and_units("".join(parts))[0]).unknown
            if word.isalpha()
        ]
    if heading not in taken and not own.unit:
        taken += [unit for unit in units if unit in quantity.units and unit != "%"]
    if "product" in said.roles and not said.unknown and heading not in taken and not own.name.startswith("product_"):
        taken.append("product")
    return ", ".join(taken)


def _kind(text: str, *kinds: str) -> str | None:
    header = read_header(text)
    quantity = header and QUANTITIES[header.name.removeprefix("product_")]
    return header.name if header and quantity and quantity.kind in kinds and not quantity.own_words else None


def _measure(text: str) -> str | None:
    name = _kind(text, "content", "net", "moisture", "number")
    return None if name == "ash" and _ASH_HEADING.search(plain(text)) else name


FUEL_HEADERS = Vocabulary(
    names=read_header,
    measures=_measure,
    describes=lambda text: _kind(text, "text"),
    bases=bases_in,
    qualifies=basis_in,
    states=basis_in_title,
    inherited=inherited,
    is_doubtful=lambda header: _kind(header, "content", "net") in ENERGIES,
)
