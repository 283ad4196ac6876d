"""Where a table's fuels lie among biomass, peat and coal."""

import numpy as np

from biocalor.fuel.arithmetic import atomic_ratio
from biocalor.fuel.reading import Fuels
from biocalor.reports.figures import Figure, labels, points, thinned, van_krevelen


def composition(fuels: Fuels) -> list[Figure]:
    """The van Krevelen diagram, if any row has the elements for it."""
    with np.errstate(all="ignore"):
        x, y = (atomic_ratio(name, fuels.dry[name], fuels.dry["carbon"]) for name in ("oxygen", "hydrogen"))
    if not len(rows := thinned(np.flatnonzero(np.isfinite(x + y)))):
        return []
    return [van_krevelen([points(x[rows], y[rows], text=labels(fuels.names.gather(rows)), marker={"size": 8})])]
