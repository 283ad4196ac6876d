"""Footnotes, and the headers that carry their marks."""

import re
import unicodedata
from collections.abc import Iterable

_SIGNS = r"\*+|†|[¹²⁴ᵃᵇᶜᵈ]\)?|(?<!m)³\)?|\(\d\)|(?<![\w(.,])\d\)"
_IN_HEADER = re.compile(rf"\s*({_SIGNS}|(?<=[)\]])[a-d]\)?$)")
_IN_FOOTNOTE = re.compile(rf"(?:^|(?<=\s))({_SIGNS})\s*|(?:^|(?<=[;.] ))([a-d])\)?\s+")


def footnotes_in(lines: Iterable[str]) -> dict[str, str]:
    """Each mark's text. A line may hold several.

    >>> footnotes_in(["* dry basis; ** by difference", "a) as received", "Signed"])
    {'*': 'dry basis', '**': 'by difference', 'a': 'as received'}
    """
    found = {}
    for line in filter(is_footnote, lines):
        _, *parts = _IN_FOOTNOTE.split(line)
        for sign, letter, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            found[_plain(sign or letter)] = text.strip(" ;,.")
    return found


def is_footnote(line: str) -> bool:
    return bool(_IN_FOOTNOTE.match(line))


def unmarked(header: str, footnotes: dict[str, str]) -> tuple[str, str]:
    """A header without its mark, and that mark; empty if it has none of these."""
    for found in _IN_HEADER.finditer(header):
        if (mark := _plain(found[1])) in footnotes:
            return header[: found.start()] + header[found.end() :], mark
    return header, ""


def unclaimed(lines: Iterable[str], headers: Iterable[str]) -> list[str]:
    """The lines that are no footnote to one of the headers, and so may speak of all results."""
    headers = list(headers)
    return [line for line in lines if not any(unmarked(header, footnotes_in([line]))[1] for header in headers)]


def _plain(mark: str) -> str:
    return unicodedata.normalize("NFKC", mark).strip("()")
