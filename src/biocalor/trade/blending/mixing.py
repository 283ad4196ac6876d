"""The arithmetic of a mix. Amounts are tonnes as received."""

import re
from statistics import NormalDist

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.quantities import QUANTITIES
from biocalor.learning.intervals import NORMAL_90
from biocalor.tables.words import plain
from biocalor.trade.limits import FAILED, PASSED, UNDECIDED, Limit
from biocalor.trade.properties import Properties, Property, around, split

_NOT_LINEAR = ("durability", "ash_deformation_temperature", "diameter", "length")
_SOUNDS_NOT_LINEAR = (
    r"°|temp|melt|fusi|soften|hemisph|shrink|deform|schmelz|erweich|durab|abrieb|festigkeit|hardness|grindab|"
    r"\b(deg ?c|i?dt|sst|st|ht|ft|aft|pdi|hgi|ph|ratio|index|c/n)\b"
)
_COLUMNS_MIX_BY = {  # what a column that is none of ours is a share of, by its header; tried in order
    "dry mass": r"\b(dry|d\.?b|d\.?m|tm|ts|wf|atro|sec|seca|secco|sucha|torr)\b",
    "net energy": r"(/|per )\s*([mg]j|[km]wh|mmbtu)",
    "ash": r"\b(of|in|on)( the)? ash\b|asche|\b(sio2|al2o3|fe2o3|cao|mgo|na2o|k2o|p2o5|tio2|so3|mno)\b",
}


def mixes_by(key: str) -> str:
    """What weighs each feed in the mean of a property."""
    name, basis = split(key)
    text = plain(key)
    if name in _NOT_LINEAR or (not name and re.search(_SOUNDS_NOT_LINEAR, text)):
        label = QUANTITIES[name].label if name else f'"{key}"'
        raise InputError(
            f"A blend cannot take a limit on {label}: it does not mix linearly, so only a test of the mix tells it."
        )
    if name:
        return "volume" if name == "bulk_density" else "dry mass" if basis == "dry" else "mass as received"
    return next((by for by, pattern in _COLUMNS_MIX_BY.items() if re.search(pattern, text)), "mass as received")


def weights(properties: Properties, key: str) -> Array:
    """What a tonne of each feed counts for in the mean."""
    by, dry = mixes_by(key), 1 - properties["moisture"].value / 100
    if by == "ash":
        return dry * properties["ash_dry"].value
    if by == "volume":
        return 1000 / properties[key].value
    return properties["lhv_ar"].value if by == "net energy" else dry if by == "dry mass" else np.ones(len(dry))


def mixed(properties: Properties, key: str, amounts: Array, fuel: Property | None = None) -> Property:
    """A property of the mix. Errors of one model are taken to move together, so mixing does not narrow an interval."""
    used, fuel = amounts > 0, fuel or properties[key]
    shares = (amounts * weights(properties, key))[used]
    with np.errstate(invalid="ignore"):
        value, low, high = (np.array([shares @ end[used] / shares.sum()]) for end in fuel)
    return Property(value, low, high, np.array([fuel.predicted[used].any()]))


def cautious(fuel: Property, limit: Limit, chance: float) -> Array:
    """Values that a prediction stays within with ``chance``; for ``<x``, the worse end."""
    reach = (fuel.high if limit.upper else fuel.low) - fuel.value
    return fuel.value + reach * np.where(fuel.predicted, NormalDist().inv_cdf(chance) / NORMAL_90, 1)


def checked(properties: Properties, limit: Limit, amounts: Array, chance: float) -> tuple[float, float, int]:
    """The mix's expected value, that with its margin, and the verdict."""
    expected = mixed(properties, limit.key, amounts)
    assured = mixed(properties, limit.key, amounts, around(cautious(properties[limit.key], limit, chance)))
    verdict = int(limit.verdicts(assured)[0])
    if verdict == FAILED and limit.verdicts(expected)[0] in (PASSED, UNDECIDED):
        verdict = UNDECIDED
    return float(expected.value[0]), float(assured.value[0]), verdict
