"""From severity to the product, as a change from the feed.

The logarithms of O/C, H/C, N/C, S/C and the volatiles' share each fall with the decay, -ln(1 - mass loss). The heating
value gains what the elements gain. Ash stays. Whatever the constants and latents, both analyses sum to 100, and no
carbon, hydrogen, oxygen, volatile matter or energy is created.
"""

from collections.abc import Mapping

import numpy as np

from biocalor.arrays import Array
from biocalor.torrefaction.default.severity import SEVERITY, mass_loss, onset, severity_terms
from biocalor.torrefaction.feed import Feed, dry_product, feed_terms
from biocalor.torrefaction.quantities import Runs

CONSTANTS = (
    *SEVERITY,
    *("char", "char_volatiles", "oxygen_rate", "oxygen_power", "hydrogen_rate", "volatiles_rate", "volatiles_power"),
    *("nitrogen_rate", "sulfur_rate"),
)
"""What is fitted to all studies. A rate is the logarithm of a multiple of the typical fall, or for N and S the fall."""

LATENTS = (
    *("severity", "char", "oxygen_rate", "energy_rate"),
    *("oxygen", "hydrogen", "volatiles", "nitrogen", "sulfur", "energy"),
)
"""How one run departs from that. The last six are steps that are complete after the first tenth of the mass is lost:
early decomposition, and any bias between the analyses of feed and product."""

USUAL_DECAY = 0.35
"""At a mass loss of 30%. The factors below are the typical falls there; they only set the constants' units."""
STEP_DECAY = 0.04
"""The decay over which the steps build up; chosen by cross-validation."""
ELEMENT_ENERGIES = (34.91, 117.83, -1.51, 10.05, -10.34)
"""MJ/kg of C, H, N, S and O (Channiwala & Parikh 2002). Saved models rest on these very figures."""


def usual_run(constants: Mapping[str, Array], feed: Feed, runs: Runs) -> tuple[Array, Array]:
    """The severity and the char's logit before any latent."""
    terms = zip(SEVERITY, severity_terms(feed, runs), strict=True)
    severity = onset(runs["temperature"]) + sum(constants[name] * term for name, term in terms)
    return severity, 1 + constants["char"] + constants["char_volatiles"] * feed_terms(feed)[:, 0]


def product(
    constants: Mapping[str, Array], feed: Feed, runs: Runs, latents: Array, weighed_loss: Array | None = None
) -> dict[str, Array]:
    """Every output. ``latents`` is LATENTS by rows; it and the constants may have an axis of variants before the rows.

    ``weighed_loss`` stands in for the mass loss wherever it is not NaN.
    """
    own = dict(zip(LATENTS, latents, strict=True))
    severity, char = usual_run(constants, feed, runs)
    severity = severity + own["severity"]
    loss = mass_loss(severity, char + own["char"])
    if weighed_loss is not None:
        loss = np.where(np.isnan(weighed_loss), loss, weighed_loss)
    decay = -np.log1p(-mass_loss(severity, char))
    extent, step = decay / USUAL_DECAY, -np.expm1(-decay / STEP_DECAY)

    def fall(name: str, rate: Array | float = 0.0) -> Array:
        power = constants.get(f"{name}_power")
        return np.exp(constants[f"{name}_rate"] + rate) * (extent if power is None else extent ** np.exp(power))

    falls = [
        0.25 * fall("hydrogen") + 0.1 * own["hydrogen"] * step,
        *(
            0.3 * np.maximum(constants[f"{x}_rate"], -0.5) * extent + 0.5 * own[x] * step
            for x in ("nitrogen", "sulfur")
        ),
        0.35 * fall("oxygen", np.minimum(own["oxygen_rate"], 3)) + 0.1 * own["oxygen"] * step,
    ]
    kept = [
        feed.elements[0],
        *(share * np.exp(-np.clip(x, -3, 9)) for share, x in zip(feed.elements[1:], falls, strict=True)),
    ]
    room = loss / (1 - loss)
    changes = _changes(feed, kept, room)
    volatiles = feed.volatiles * np.exp(-np.clip(0.17 * fall("volatiles") + 0.05 * own["volatiles"] * step, -1, 4))
    gain = sum(energy * change for energy, change in zip(ELEMENT_ENERGIES, changes, strict=True))
    gain = gain + 2 * (own["energy_rate"] * extent + own["energy"] * step)
    return dry_product(
        feed,
        loss,
        [share + change for share, change in zip(feed.elements, changes, strict=True)],
        np.minimum(volatiles, np.minimum(feed.volatiles * (1 + room), 1)),
        feed.hhv * (1 + np.clip(gain / feed.hhv, -0.5, room)),
    )


def _changes(feed: Feed, kept: list[Array], room: Array) -> list[Array]:
    """The change in each element's share, cut short where C, H or O would gain more than ``room`` times its own.

    Nitrogen and sulfur are left free: their analyses are too poor for the feed's to overrule an own run's.
    """
    total = sum(kept)
    changes = [part / total - share for part, share in zip(kept, feed.elements, strict=True)]
    needed = np.maximum.reduce([changes[at] / np.maximum(feed.elements[at], 1e-9) for at in (0, 1, 4)])
    allowed = np.minimum(room / np.maximum(needed, 1e-12), 1)
    return [allowed * change for change in changes]
