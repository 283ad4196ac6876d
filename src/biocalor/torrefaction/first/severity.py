"""The severity equation, and how a run's outputs follow from seven latent numbers.

The first latent is the severity, the logit of the mass loss; the others are ``chemistry.RATES``. Each is linear in the
run's terms. Saved models hold coefficients for exactly these terms and scales: changing one needs a new kind of model.
The constants were chosen by cross-validation over studies; the terms are centred on the lab runs.
"""

from collections.abc import Sequence

import numpy as np

from biocalor.arrays import Array
from biocalor.torrefaction.feed import FEED_TERMS, Feed, feed_terms, logistic
from biocalor.torrefaction.first.chemistry import RATES, product
from biocalor.torrefaction.own_runs import CAPPED, CEILING, OFFSETS
from biocalor.torrefaction.quantities import Runs

LATENTS = ("severity", *RATES)
TERMS = ("constant", "temperature", "time", *FEED_TERMS)
GREATEST_LOSS = 0.8
"""Of the organic matter; the rest is char."""
LEVELLING_TIME = 200.0
"""Minutes past which more time adds little."""
ONSET = 160.0
"""°C below which decomposition dies away faster than the fitted line says."""

STEP = 1e-5


def terms(feed: Feed, runs: Runs) -> Array:
    """Rows by TERMS, each about 0 ± 1 over lab runs."""
    minutes = np.maximum(runs["time"], 1e-9)
    time = np.log(minutes / (1 + minutes / LEVELLING_TIME) / 35) / 0.7
    return np.column_stack([np.ones(len(time)), (runs["temperature"] - 250) / 35, time, feed_terms(feed)])


def mass_loss(severity: Array, temperature: Array) -> Array:
    """The fraction of the organic matter that leaves."""
    return GREATEST_LOSS * logistic(severity) * logistic((temperature - ONSET) / 10)


def severity_of(loss: Array) -> Array:
    """The severity that gives ``loss``, within the span where a weighing can tell."""
    share = np.clip(loss / GREATEST_LOSS, 0.02, 0.95)
    return np.log(share / (1 - share))


def from_scale(name: str, scaled: Array) -> Array:
    if name in CAPPED:
        return np.minimum(CEILING * logistic(scaled), 100)
    return np.clip(np.exp(np.minimum(scaled, 50)) - OFFSETS.get(name, 0), 0, 100)


def _steepness(name: str, values: Array) -> Array:
    """The derivative of ``to_scale``."""
    if name in CAPPED:
        return CEILING / (values * (CEILING - values))
    return 1 / np.maximum(values + OFFSETS.get(name, 0), 1e-9)


def linearise(
    feed: Feed, temperature: Array, latents: Array, names: Sequence[str], known_loss: Array | None = None
) -> tuple[Array, Array]:
    """The outputs (names by rows) at ``latents`` (rows by LATENTS), and their scaled slopes (rows, names, LATENTS).

    ``known_loss`` stands in for the severity's loss wherever it is not NaN.
    """
    nudged = latents.T[:, None] + STEP * np.eye(len(LATENTS), len(LATENTS) + 1, 1)[:, :, None]
    loss = mass_loss(nudged[0], temperature)
    if known_loss is not None:
        loss = np.where(np.isnan(known_loss), loss, known_loss)
    outputs = product(feed, loss, nudged[1:])
    values = np.stack([outputs[name][0] for name in names])
    slopes = [(outputs[name][1:] - outputs[name][0]) * (_steepness(name, outputs[name][0]) / STEP) for name in names]
    return values, np.ascontiguousarray(np.transpose(slopes, (2, 0, 1)))
