"""Which analysis each load takes: the latest on or before its date, of its supplier and fuel."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.fuel_types import fuel_types
from biocalor.learning.intervals import NORMAL_90
from biocalor.tables.words import plain

MAX_FUELS = 300
"""Of one supplier."""
_DAYS = 100_000  # more than any date's number, so that a pool and a day make one key to sort by
_LEAST_STEPS = 4  # between analyses, to tell how much a fuel varies
_LEGAL_FORMS = r"\b(ltd|limited|plc|inc|llc|co|gmbh|kg|ag|ab|oy|as|sa|sas|sarl|sl|srl|spa|bv|sp z oo)\b"


class Stream(NamedTuple):
    """One supplier's deliveries of one fuel."""

    supplier: str
    fuel: str
    """The fuel's name as it was stated, as a ``key``."""
    type: str
    """Our type, or empty."""

    @property
    def kind(self) -> str:
        return self.type or self.fuel


def key(name: str) -> str:
    """A name, without what differs between two people who type it.

    >>> key("Müller Holz GmbH") == key("MULLER-HOLZ ") == key("Mueller Holz")
    True
    """
    words = " ".join(re.findall(r"[^\W_]+", plain(name).replace(".", "")))
    first, _, rest = words.partition(" ")
    return re.sub(r"(?<=[aou])e(?=[a-z])", "", first + re.sub(_LEGAL_FORMS, "", rest).replace(" ", ""))


def pools(loads: Sequence[Stream], analyses: Sequence[Stream]) -> list[tuple[int, ...]]:
    """For each stream of loads, the streams of analyses that speak for it."""
    delivered, analysed = defaultdict[str, list[Stream]](list), defaultdict[str, dict[int, Stream]](dict)
    for stream in loads:
        delivered[stream.supplier].append(stream)
    for place, stream in enumerate(analyses):
        analysed[stream.supplier][place] = stream
    if any(len(streams) > MAX_FUELS for streams in (*delivered.values(), *analysed.values())):
        raise InputError(f"A supplier has over {MAX_FUELS} fuel types. Is that column one of lot numbers?")
    return [_pool(stream, delivered[stream.supplier], analysed[stream.supplier]) for stream in loads]


def _pool(load: Stream, delivered: list[Stream], analysed: dict[int, Stream]) -> tuple[int, ...]:
    """Analyses of the same name or type; else of a wider, narrower or unstated type, where no other fuel fits."""
    named = [place for place, one in analysed.items() if load.fuel and one.fuel == load.fuel]
    # Spruce and pine are one type, but a supplier who has both analysed keeps them apart.
    others = {one.fuel for one in delivered if one.fuel} if named else set()
    same = [place for place, one in analysed.items() if one.kind == load.kind and one.fuel not in others]
    kinds = {one.kind for one in delivered if one.kind}
    unstated = [place for place, one in analysed.items() if not one.kind and len(kinds) <= 1]
    if named or same:
        return tuple(sorted({*named, *same, *unstated}))
    akin = {place: one for place, one in analysed.items() if one.kind and _akin(load, one)}
    if len({one.kind for one in akin.values()}) != 1:
        return tuple(unstated)
    rivals = {other.kind for other in delivered if other.kind and _akin(other, next(iter(akin.values())))}
    return tuple(sorted({*(akin if len(rivals) <= 1 else ()), *unstated}))


def _akin(load: Stream, analysis: Stream) -> bool:
    if not (load.type and analysis.type):
        return not load.kind
    types = fuel_types()
    return load.type in types[analysis.type].lineage or analysis.type in types[load.type].lineage


@dataclass(frozen=True)
class History:
    """Each pool's analyses in order of date. Those of one day are one entry."""

    keys: Indices
    rows: Indices
    """The rows of the analyses, entry by entry."""
    starts: Indices
    """Where each entry starts in ``rows``."""

    @staticmethod
    def of(pools: Sequence[tuple[int, ...]], streams: Indices, days: Array, usable: Mask) -> "History":
        """``streams`` and ``days`` are those of each analysis."""
        rows = np.flatnonzero(usable & ~np.isnan(days))
        rows = rows[np.argsort(streams[rows], kind="stable")]
        edges = np.searchsorted(streams[rows], np.arange(streams.max() + 2))
        members = [np.concatenate([rows[:0], *(rows[edges[one] : edges[one + 1]] for one in pool)]) for pool in pools]
        rows = np.concatenate(members)
        keys = np.repeat(np.arange(len(pools)), list(map(len, members))) * _DAYS + days[rows].astype(np.intp)
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        return History(distinct, rows[order], starts)

    @property
    def first_rows(self) -> Indices:
        return self.rows[self.starts]

    @property
    def counts(self) -> Indices:
        return np.diff(self.starts, append=len(self.rows))

    def latest(self, pools: Indices, days: Array) -> tuple[Indices, Array]:
        """Each load's entry and its age in days; -1 and NaN without one."""
        wanted = pools * _DAYS + np.nan_to_num(days).astype(np.intp)
        entries = np.searchsorted(self.keys, wanted, side="right") - 1
        found = np.append(self.keys, -1)[entries]
        matched = (found >= pools * _DAYS) & ~np.isnan(days)
        return np.where(matched, entries, -1), np.where(matched, wanted - found, np.nan)

    def mean(self, values: Array) -> Array:
        """Of each entry's analyses that have the value."""
        entries, known = np.repeat(np.arange(len(self.keys)), self.counts), ~np.isnan(values[self.rows])
        sums, counts = (
            np.bincount(entries, part, len(self.keys)) for part in (np.nan_to_num(values[self.rows]), known)
        )
        return sums / np.where(counts > 0, counts, np.nan)

    def drift(self, values: Array) -> Array:
        """For each entry, half the 90% interval of the step from one analysis of its pool to the next; 0 if unknown."""
        pools, steps = self.keys // _DAYS, np.diff(self.mean(values))
        within = np.diff(pools) == 0
        size = pools.max(initial=0) + 1
        squares, counts = (np.bincount(pools[1:][within], part, size) for part in (steps[within] ** 2, None))
        return np.where(counts >= _LEAST_STEPS, NORMAL_90 * np.sqrt(squares / np.maximum(counts, 1)), 0)[pools]
