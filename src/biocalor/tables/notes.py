"""Each row's status and the reasons for it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from biocalor.arrays import Array, Indices, Mask

STATUSES = ("ok", "warning", "error")
OK, WARNING, ERROR = range(3)


class Notes:
    """Sentences about rows. Each ``{}`` in a sentence takes the row's entry of one of ``values``.

    A row that is an error keeps its first reason and nothing else, since later checks would only echo it.

    >>> notes = Notes(2)
    >>> notes.warn(np.array([False, True]), "Ash is {}%.", np.array([1.0, 61.234]))
    >>> notes.columns()["notes"].to_list()
    ['', 'Ash is 61.23%.']
    """

    def __init__(self, rows: int) -> None:
        self.levels = np.zeros(rows, dtype=np.uint8)
        self._sentences: list[tuple[int, Indices, pl.Series]] = []

    @property
    def failed(self) -> Mask:
        return self.levels == ERROR

    def inform(self, rows: Mask, sentence: str, *values: Array | pl.Series | str) -> None:
        self._add(OK, rows, sentence, values)

    def warn(self, rows: Mask, sentence: str, *values: Array | pl.Series | str) -> None:
        self._add(WARNING, rows, sentence, values)

    def error(self, rows: Mask, sentence: str, *values: Array | pl.Series | str) -> None:
        self._add(ERROR, rows, sentence, values)

    def overrule(self, rows: Mask, sentence: str) -> None:
        """An error that takes the place of the rows' earlier notes."""
        if rows.any():
            self._sentences = [(level, at[~rows[at]], text.filter(~rows[at])) for level, at, text in self._sentences]
            self.levels[rows] = OK
            self.error(rows, sentence)

    def _add(self, level: int, rows: ArrayLike, sentence: str, values: tuple[Array | pl.Series | str, ...]) -> None:
        chosen = np.flatnonzero(rows)
        chosen = chosen[self.levels[chosen] != ERROR]
        if not len(chosen):
            return
        self.levels[chosen] = np.maximum(self.levels[chosen], level)
        first, *rest = sentence.split("{}") if values else [sentence]
        parts = [pl.repeat(first, len(chosen))]
        for value, after in zip(values, rest, strict=True):
            if isinstance(value, str):
                parts.append(pl.lit(value))
            else:
                entries = value.gather(chosen) if isinstance(value, pl.Series) else pl.Series(value[chosen].round(2))
                parts.append(pl.lit(entries.cast(pl.String).str.head(200).fill_null("")))
            parts.append(pl.lit(after))
        self._sentences.append((level, chosen, pl.select(pl.concat_str(parts) if values else parts[0]).to_series()))

    @staticmethod
    def joined(parts: "Sequence[Notes]") -> "Notes":
        """The notes of tables that stand one below the other."""
        whole, start = Notes(0), 0
        whole.levels = np.concatenate([part.levels for part in parts])
        for part in parts:
            whole._sentences += [(level, rows + start, text) for level, rows, text in part._sentences]
            start += len(part.levels)
        return whole

    def columns(self) -> dict[str, pl.Series]:
        """The ``status`` and ``notes`` columns."""
        text = pl.repeat("", len(self.levels), eager=True)
        noted, failed = np.zeros(len(self.levels), dtype=bool), self.failed
        for level, rows, sentences in self._sentences:
            if level != ERROR:
                rows, sentences = rows[~failed[rows]], sentences.filter(~failed[rows])
            if noted[rows].any():
                sentences = (text.gather(rows) + " " + sentences).str.strip_prefix(" ")
            text = text.scatter(rows, sentences)
            noted[rows] = True
        return {"status": pl.Series(STATUSES).gather(self.levels), "notes": text}
