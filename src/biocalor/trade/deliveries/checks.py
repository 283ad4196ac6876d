"""The rows of a book that must not be paid as they stand: subtotals, slips of unit and loads entered twice."""

import re

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.trade.deliveries.loads import Loads

_ODD, _OTHER_UNIT = 100, 400  # times the usual weight; kilograms among tonnes are a thousand times it
_is_ticket = re.compile(r"(?i)ticket|docket|schein|kwit|sedel|albar[aá]n|\bbon\b|\bddt\b").search
_SUMMING = r"(?i)\b((sub)?total[est]?|(zwischen)?summe|(gesamt)?ergebnis|summ?a|razem|average|mittelwert)\b"


def subtotals(loads: Loads, tonnes: Array) -> Mask:
    """Rows without a date that say so, or whose weight is that of the two or more loads above, or of all."""
    table, undated = loads.fuels.table, np.isnan(loads.days)
    found = table.summary_rows.copy()
    if not len(rows := np.flatnonzero(undated)):
        return found
    if (text := table.frame[rows].select(pl.col(pl.String))).width:
        found[rows] |= (
            text.select(pl.any_horizontal(pl.all().str.contains(_SUMMING))).to_series().fill_null(False).to_numpy()
        )
    above = np.cumsum(np.where(undated, 0, np.nan_to_num(tonnes)))[rows]
    since, counts = np.diff(above, prepend=0), np.diff(rows, prepend=-1) - 1
    found[rows] |= (counts > 1) & np.isclose(tonnes[rows], since)
    found[rows] |= (rows - np.arange(len(rows)) > 1) & np.isclose(tonnes[rows], above)
    return found


def check_weights(loads: Loads, tonnes: Array) -> None:
    notes = loads.fuels.notes
    notes.error(np.isnan(tonnes), "The load has no weight.")
    if not notes.failed.all():
        usual, sentence = np.median(tonnes[~notes.failed]), "Check the weight: {} t is far from the usual."
        notes.error(tonnes > _OTHER_UNIT * usual, f"{sentence} If it is right, settle it in a file of its own.", tonnes)
        notes.warn((tonnes > _ODD * usual) | (_ODD * tonnes < usual), sentence, tonnes)


def check_repeats(loads: Loads, tonnes: Array) -> None:
    """Two loads may weigh the same on one day, but not under one ticket."""
    fuels = loads.fuels
    if (header := next(filter(_is_ticket, fuels.table.columns), None)) is None:
        return
    tickets = fuels.table.frame[header]
    if tickets.n_unique() < len(tickets):
        rows = pl.DataFrame({"ticket": tickets, "day": loads.days, "tonnes": tonnes, "stream": loads.stream_of})
        again = ~rows.select(pl.struct(pl.all()).is_first_distinct()).to_series() & tickets.is_not_null()
        fuels.notes.warn(again.to_numpy(), "{} {} stands above too, with this date and weight.", header, tickets)
