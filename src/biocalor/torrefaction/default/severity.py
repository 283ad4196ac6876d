"""The severity equation, and the terms in which one reactor and feed may differ from the usual.

    s = s0 + sT (T - 250)/35 + st ln(t/35)/0.7 + sA A/(A + 1) + sF F,    mass loss = logistic(char) logistic(s)

T is in °C, t in minutes, A is the ash in percent and F the fuel type's reactivity. The form was chosen by
cross-validation over studies. Saved models hold constants for exactly this form: a change needs a new kind of model.
"""

import numpy as np

from biocalor.arrays import Array
from biocalor.learning.inputs import column
from biocalor.torrefaction.feed import FEED_TERMS, Feed, feed_terms, logistic
from biocalor.torrefaction.quantities import Runs

SEVERITY = ("severity", "temperature", "time", "ash", "fuel_type")
"""The constants of the equation, in its order."""
REACTIVITY = {"softwood": -1.0, "herbaceous": 1.0}
"""Xylan, the hemicellulose of grasses, decomposes before the glucomannan of softwoods. Other types count as 0."""
DEGREES = 35.0
LEVELLING_TIME = 200.0
"""Minutes past which more time adds little."""
ONSET = 160.0
"""°C below which decomposition dies away faster than the fitted line says."""

BEND_WIDTH = 25.0
BENDS = (190.0, 225.0, 260.0, 295.0, 330.0, 365.0, 400.0)
"""°C. Gaussian bumps here let own runs bend the curves, so that doubt grows with the distance from a run."""
CONDITION_TERMS = ("constant", "temperature", "time", *(f"near {bend:g}" for bend in BENDS))
TERMS = (*CONDITION_TERMS, *(f"{wave} {name}" for wave in ("cos", "sin") for name in FEED_TERMS))


def severity_terms(feed: Feed, runs: Runs) -> Array:
    """SEVERITY by rows, each about 0 ± 1 over lab runs. Ash stands for the alkalis, whose catalysis saturates."""
    ash = 100 * (1 - feed.organic)
    reactivity = np.nan_to_num(column(runs, "reactivity"))
    return np.stack([np.ones(len(ash)), _heat(runs), _time(runs), (ash / (ash + 1) - 0.75) / 0.2, reactivity])


def onset(temperature: Array) -> Array:
    """What is added to the severity."""
    return np.log(logistic((temperature - ONSET) / 10))


def mass_loss(severity: Array, char: Array) -> Array:
    """The fraction of the organic matter that leaves. ``char`` is the logit of what is gone once only char is left."""
    return logistic(char) * logistic(severity)


def condition_terms(runs: Runs) -> Array:
    """Rows by CONDITION_TERMS. A reactor's own slope in temperature levels off far from the lab runs."""
    bumps = np.exp(-0.5 * ((runs["temperature"][:, None] - np.array(BENDS)) / BEND_WIDTH) ** 2)
    return np.column_stack([np.ones(len(bumps)), 3 * np.tanh(_heat(runs) / 3), _time(runs), bumps])


def terms(feed: Feed, runs: Runs) -> Array:
    """Rows by TERMS. The feed's have a length of 1 together, and their product for two feeds falls as those differ."""
    angles = np.pi / 2 * np.tanh(feed_terms(feed) / 1.5)
    return np.hstack([condition_terms(runs), np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(len(FEED_TERMS))])


def _heat(runs: Runs) -> Array:
    return (runs["temperature"] - 250) / DEGREES


def _time(runs: Runs) -> Array:
    minutes = np.maximum(runs["time"], 1e-9)
    return np.log(minutes / (1 + minutes / LEVELLING_TIME) / 35) / 0.7
