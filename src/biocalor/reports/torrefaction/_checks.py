"""Figures of a fitted model against its runs."""

from biocalor.jobs.torrefaction._scores import Checks
from biocalor.reports.figures import Figure, bars, parity
from biocalor.torrefaction.quantities import quantity, title


def parities(found: Checks) -> list[Figure]:
    return [parity(series, title(target), quantity(target).unit) for target, series in found.pairs.items()]


def importances(found: Checks) -> list[Figure]:
    figures = []
    for target, shares in found.importances.items():
        ranked = sorted(shares, key=lambda name: -shares[name])
        figures.append(bars(map(title, ranked), [100 * shares[name] for name in ranked], title(target), "Share (%)"))
    return figures
