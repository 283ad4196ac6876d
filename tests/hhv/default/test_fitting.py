import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from biocalor.hhv.default.fitting import fit_lattice
from biocalor.hhv.default.lattice import Lattice


def test_interpolation_matches_scipy():
    random = np.random.default_rng(0)
    knots = [np.sort(random.uniform(0, 10, count)) for count in (5, 3, 4)]
    nodes = random.normal(size=(5, 3, 4, 2)).astype(np.float32)
    lattice = Lattice(("carbon", "hydrogen", "nitrogen"), knots, np.zeros(4), np.ones(3), nodes)
    points = np.array([random.uniform(axis[0], axis[-1], 50) for axis in knots])
    found = np.column_stack(lattice.evaluate(dict(zip(lattice.names, points, strict=True))))
    assert found == pytest.approx(RegularGridInterpolator(knots, nodes.astype(float))(points.T))


def test_a_curve_is_learned_despite_outliers():
    random = np.random.default_rng(0)
    carbon, hydrogen = random.uniform(30, 80, 600), random.uniform(3, 7, 600)
    truth = 0.004 * carbon**2 + hydrogen
    measured = truth + random.normal(0, 0.1, 600) + 10 * (random.random(600) < 0.05)
    lattice = fit_lattice({"carbon": carbon[:500], "hydrogen": hydrogen[:500]}, measured[:500])
    assert np.abs(lattice.evaluate({"carbon": carbon[500:], "hydrogen": hydrogen[500:]})[0] - truth[500:]).mean() < 0.15
