"""One scan saved as several columns: its result, and the signals of sample, white reference and dark."""

import re
from collections.abc import Sequence

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.reading.formats.traces import Kind, kind_in, no_white_reference

_FILLERS = re.compile(r"[(\[].*|\b(signal|spectrum|data|counts|current|intensity|raw|dn|values?|scan)\b|[\W_]")
_ROLES = {
    "sample": r"sample|target|probe|measure(d|ment)?|scope|i|",
    "reference": r"(white)?ref(eren[cz]e?)?|white|blank|background|bkg|i0",
    "dark": r"dark(ref(erence)?)?|dunkel|black",
    "scatter": r"sd|st(d|andard)?dev(iation)?|std|noise|snr|error|uncertainty",
    "processed": r"processed|result",
}
_OCEAN = {"D": "dark", "R": "reference", "S": "sample", "P": "processed"}
_RESULTS: tuple[Kind, ...] = ("absorbance", "percent", "ratio", "kubelka-munk")


def roles_of(labels: Sequence[str]) -> list[str | None]:
    """What each label says that its column is: one of the signals, or a kind of result.

    >>> roles_of(["Absorbance (AU)", "Reference Signal (unitless)", "intensity", "oak"])
    ['absorbance', 'reference', 'sample', None]
    """
    if len(labels) > 1 and set(labels) <= _OCEAN.keys():
        return [_OCEAN[label] for label in labels]
    words = [_FILLERS.sub("", label.lower().replace("_", " ")) if label.strip() else "?" for label in labels]
    return [
        kind_in(label) or next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, word)), None)
        for label, word in zip(labels, words, strict=True)
    ]


def one_scan(labels: Sequence[str], columns: Array) -> tuple[Array, Kind | None] | None:
    """The spectrum in ``columns`` (point, label) and its kind; None if each column is a spectrum of its own."""
    roles = roles_of(labels)
    named = {role: column for role, column in zip(roles, columns.T, strict=True) if role}
    if len(labels) < 2 or not named or len(named) < sum(map(bool, roles)):
        return None
    steps = np.diff(columns[:, [role is None for role in roles]], axis=0)
    beside = ~((steps == 0) | (steps == 1) | np.isnan(steps)).all(axis=0)  # not a setting, a text or a row number
    results = [kind for kind in _RESULTS if kind in named and np.nan_to_num(named[kind]).any()]
    if beside.any() and not (results and "reference" in named):
        return None
    if results:
        return named[results[0]], results[0]
    dark = named.get("dark", 0)
    if "sample" in named and "reference" in named and np.nan_to_num(named["reference"]).any():
        with np.errstate(all="ignore"):
            light = named["reference"] - dark
            return np.where(light > 0, (named["sample"] - dark) / light, np.nan), "reflectance"
    if "processed" in named:
        return named["processed"], None
    if len(named.keys() - {"scatter"}) > 1:
        raise no_white_reference()
    return None
