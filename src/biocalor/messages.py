"""How much a job's message matters. A plain string tells how the input was read, and is shown on request."""

import re

from biocalor.options import current_spelling

FAR_OUTSIDE = "Far outside the calibration"
"""Starts the note on a prediction that no later job may use."""


class Finding(str):
    """Part of the answer, such as a verdict or the units of a table. It is always shown, so a job has one or two."""


class Caution(str):
    """Something that needs attention. The terminal shows the first three of these and of the rows' warnings."""


class Guess(str):
    """A reading of the input that rests on an assumption. It is always shown."""


def capital(text: str) -> str:
    """Text as the start of a sentence."""
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Users' text must not steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def counted(count: int, thing: str, things: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row"), counted(2, "spectrum", "spectra")
    ('1 row', '1,200 rows', '2 spectra')
    """
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def units_of_energy() -> Finding:
    """What the columns of heating values hold."""
    legend = ": hhv is gross, lhv is net, and ar is as received" if current_spelling().shows_columns else ""
    return Finding(f"Values are in MJ/kg{legend}.")
