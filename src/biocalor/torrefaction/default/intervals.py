"""Intervals that hold only possible fuels, and the chances that they imply."""

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.fuel.quantities import ELEMENTS
from biocalor.learning.intervals import LEVEL, NORMAL_90, Interval
from biocalor.torrefaction.feed import Feed, logistic, unchanged
from biocalor.torrefaction.mixed_model import Limit

RISING = ("hhv_dry", "lhv_dry", "carbon", "fixed_carbon")
FALLING = ("mass_yield", "energy_yield", "h_c", "o_c", "hydrogen", "oxygen", "volatile_matter")
"""What roasting does to the organic matter."""
NEEDED = ("mass_yield", "volatile_matter", "fixed_carbon")
CATCHING_UP = 0.6
"""The part of the way to a harder own run that an interval may reach, besides that run's own reach. It was chosen by
cross-validation."""
RICHEST_CHAR = 35.0
"""MJ per kg of organic matter; pure carbon has 32.8, and chars with some hydrogen a little more."""
GREATEST_LOSS = 0.8
"""Of the organic matter. Slow pyrolysis at 450 °C leaves more than the rest as char."""


def short_of_run(name: str, interval: Interval, rows: Mask, at_run: Interval, raw: Array) -> None:
    """Pull in, in place, the far end of ``rows``: a milder run changes the feed less than the own run ``at_run``."""
    if name in (*RISING, *FALLING):
        way, far, far_at_run = (1, interval.high, at_run.high) if name in RISING else (-1, interval.low, at_run.low)
        value = interval.value[rows]
        change, whole = np.maximum(way * (value - raw), 0), way * (at_run.value - raw)
        reach = CATCHING_UP * (whole - change) + way * (far_at_run - at_run.value) * np.sqrt(change / whole.clip(1e-12))
        far[rows] = value + way * np.minimum(way * (far[rows] - value), np.where(whole > change, reach, np.inf))


def possible(feed: Feed, intervals: dict[str, Interval]) -> dict[str, Interval]:
    """The intervals cut off at the feed, and at what the balances allow. They include those of ``NEEDED``.

    A bound that the estimate itself has crossed does not apply: only own runs can take it there.
    """
    value, low, high = intervals["mass_yield"]
    least = np.minimum(np.maximum(low, 100 * (1 - GREATEST_LOSS * feed.organic)), value)
    yields = Interval(value, least, np.maximum(np.minimum(high, 100), value))
    raw = unchanged(feed)
    hardest = unchanged(feed, (1 - yields.low / 100) / feed.organic)
    found = {}
    for name, (value, low, high) in intervals.items():
        floor = hardest[name] if name in RISING else raw[name] if name == "ash" else np.zeros(1)
        ceiling = raw[name] if name in FALLING else np.full(1, 100.0)
        if name in (*ELEMENTS, "hhv_dry") and name not in FALLING:
            ceiling = np.minimum(100 * raw[name] / yields.low, 100 - raw["ash"])
        if name == "ash":  # ash stays, so only the error of its analysis takes it past the least yield's
            ceiling = np.minimum(1.1 * hardest[name] + 0.1, 100)
        if name in ("hhv_dry", "lhv_dry"):
            ceiling = np.minimum(ceiling, RICHEST_CHAR * feed.organic)
        low = np.maximum(low, np.where(value >= floor - 1e-9, floor, 0))
        high = np.minimum(high, np.where(value <= ceiling + 1e-9, ceiling, 100))
        found[name] = Interval(value, np.minimum(low, value), np.maximum(high, value))
    if "fuel_ratio" in found:  # its errors are too skewed to size apart
        (_, *fixed), (_, *volatile), value = found["fixed_carbon"], found["volatile_matter"], found["fuel_ratio"].value
        least = np.maximum(fixed[0] / volatile[1], np.minimum(raw["fuel_ratio"], value))
        found["fuel_ratio"] = Interval(
            value, np.minimum(least, value), np.maximum(fixed[1] / np.maximum(volatile[0], 1), value)
        )
    return found | {"mass_yield": yields}


def widened_by_feed(name: str, interval: Interval, variance: Array) -> Interval:
    """With the variance that comes from errors in the feed's own values."""
    value, low, high = interval
    down, up = (np.sqrt(reach**2 + NORMAL_90**2 * variance) for reach in (value - low, high - value))
    return Interval(value, np.maximum(value - down, 0), np.minimum(value + up, np.inf if name == "fuel_ratio" else 100))


def chance_within(limit: Limit, interval: Interval) -> Array:
    """The chance that a limit is met, if each side of the interval is half of a logistic distribution."""
    value, low, high = interval
    reach = np.maximum(np.where(limit.value < value, value - low, high - value), 1e-9)
    return logistic(np.log((1 + LEVEL) / (1 - LEVEL)) * limit.margin(value) / reach)
