"""What needs attention in a result, with rows that share a problem counted together."""

import re
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding, Guess, counted

SHOWN_ERRORS, SHOWN_WARNINGS = 20, 3
_VARYING = r'"[^"]*"|-?\d+(\.\d+)?'
_MOST_KINDS = 1000


@dataclass(frozen=True)
class Remarks:
    findings: list[str]
    guesses: list[str]
    errors: list[str]
    attention: list[str]
    """The job's cautions, then the rows' warnings, the commonest first."""
    details: list[str]
    """How the input was read, and the notes of rows that are ok."""

    @property
    def foremost(self) -> list[str]:
        return [*self.findings, *self.guesses, *self.errors[:SHOWN_ERRORS], *self.attention[:SHOWN_WARNINGS]]


def remarks_on(result: Result) -> Remarks:
    def of(kind: type) -> list[str]:
        return [message for message in result.messages if type(message) is kind]

    errors, warnings, others = (_problems(result, status) for status in ("error", "warning", "ok"))
    return Remarks(of(Finding), of(Guess), errors, [*of(Caution), *warnings], [*of(str), *others])


def _problems(result: Result, status: str) -> list[str]:
    """A line for each problem of the rows of one status: its first row, the count of the others, and its words.

    Notes that differ only in their values are alike. One that tells of several problems is split before each sentence
    with which another note begins.
    """
    frame = result.frame
    if not {"status", "notes"} <= set(frame.columns):
        return []
    noted = frame.select("status", "notes").with_row_index("row").filter(pl.col("notes") != "", status=status)
    first = pl.first("row"), pl.col("count").sum()
    distinct = noted.with_columns(count=1).group_by("notes", maintain_order=True).agg(*first)
    kinds = distinct.group_by(kind=pl.col("notes").str.replace_all(_VARYING, "#"), maintain_order=True)
    notes = kinds.agg(pl.first("notes"), *first).head(_MOST_KINDS)
    split = [(re.split(r"(?<=\.) (?=[A-Z\"])", note), row, count) for _, note, row, count in notes.iter_rows()]
    starts = {re.sub(_VARYING, "#", sentences[0]) for sentences, _, _ in split}
    problems: dict[str, tuple[str, int, int]] = {}
    for sentences, row, count in split:
        cuts = [place for place, sentence in enumerate(sentences) if re.sub(_VARYING, "#", sentence) in starts]
        for words in (" ".join(sentences[start:stop]) for start, stop in pairwise([*cuts, len(sentences)])):
            shown, first_row, earlier = problems.get(kind := re.sub(_VARYING, "#", words), (words, row, 0))
            problems[kind] = shown, first_row, earlier + count
    lines = []
    for words, row, count in sorted(problems.values(), key=lambda problem: -problem[2]):
        others = f" and {counted(count - 1, 'more row')}" if count > 1 else ""
        lines.append(f"{_place(result, row)}{others}: {words}")
    return lines


def _place(result: Result, row: int) -> str:
    name = result.frame[result.shown[0] if result.shown else result.frame.columns[0]][row]
    where = result.source.place(row) if result.source else f"Row {row + 1}"
    return f"{where} ({name.strip()[:60]})" if isinstance(name, str) else where
