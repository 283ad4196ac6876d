"""From mass loss to the product. The balances hold for any rates, so no fit can break them.

Ash stays. Each element leaves the organic matter by first-order decay at its own rate, and the decay runs until the
elements together have lost the given mass. Volatile matter falls toward that of a char, and the energy that stays is
a power, between 0 and 1, of the mass that stays.
"""

import numpy as np

from biocalor.arrays import Array
from biocalor.torrefaction.feed import Feed, dry_product, logistic

RATES = ("carbon", "hydrogen", "nitrogen", "sulfur", "volatile_matter", "energy")
"""The elements' rates are logarithms, relative to oxygen's."""

LASTING_VOLATILES = 0.4
"""The share of the feed's volatile matter content that even the most severe run leaves."""


def product(feed: Feed, loss: Array, rates: Array) -> dict[str, Array]:
    """Every output once the fraction ``loss`` of the organic matter is gone. ``rates`` is RATES by rows."""
    organic_left = 1 - loss
    decay = -np.log(organic_left)
    speeds = np.exp(np.clip(rates[:-1], -8, 2.5))
    elements = [left / organic_left for left in _elements_left(feed.elements, [*speeds[:-1], np.ones(1)], decay)]
    volatiles = feed.volatiles * (LASTING_VOLATILES + (1 - LASTING_VOLATILES) * np.exp(-decay * speeds[-1]))
    return dry_product(feed, loss, elements, volatiles, feed.hhv * np.exp(-decay * logistic(rates[-1])) / organic_left)


def _elements_left(shares: tuple[Array, ...], speeds: list[Array], decay: Array) -> list[Array]:
    """Each share after the extent of reaction that leaves exp(-decay) of their sum.

    The logarithm of the sum is convex in the extent, so Newton's steps rise to it without overshooting.
    """
    extent = decay / sum(share * speed for share, speed in zip(shares, speeds, strict=True))
    for _ in range(50):
        left = [share * np.exp(-extent * speed) for share, speed in zip(shares, speeds, strict=True)]
        total = sum(left)
        gap = np.log(total) + decay
        if not (gap > 1e-12).any():
            break
        extent = extent + gap * total / sum(part * speed for part, speed in zip(left, speeds, strict=True))
    return left
