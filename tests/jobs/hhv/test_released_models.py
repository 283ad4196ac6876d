"""Model files give the values that their release gave, which released_values.json holds."""

import json
from pathlib import Path

import numpy as np
import pytest

from biocalor import hhv
from biocalor.hhv.models import bundled_file

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "released_values.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", ["default", "adapted", "network", "linear"])
def test_every_value_and_interval_is_as_it_was(kind):
    frame = hhv.predict(
        RELEASED["samples"], model=HERE.parents[1] / f"fixtures/models/hhv-{kind}.biocalor", basis="dry"
    )
    expected = np.array(RELEASED[kind], dtype=float)
    assert frame.select("^predicted_.hv.*$").to_numpy() == pytest.approx(expected, abs=1.1e-4, nan_ok=True)
    assert "fuel_type_used" not in frame.columns


def test_a_model_of_own_results_with_fuel_types_is_as_it_was():
    frame = hhv.predict(
        RELEASED["samples"], model=HERE.parents[1] / "fixtures/models/hhv-own.biocalor", basis="dry", fuel_type="wood"
    )
    expected = np.array(RELEASED["own"], dtype=float)
    assert frame.select("^predicted_.hv.*$").to_numpy() == pytest.approx(expected, abs=1.1e-4, nan_ok=True)


def test_what_they_borrow_from_the_bundled_file_is_as_it_was():
    parameters = bundled_file("default").manifest["parameters"]
    lines = [[line["intercept"], *line["slopes"].values(), line["margin"]] for line in parameters["hydrogen"]]
    assert np.concatenate(lines) == pytest.approx(np.concatenate(RELEASED["hydrogen lines"]))
    assert [np.abs(walls).sum() for walls in parameters["realistic"].values()] == pytest.approx(RELEASED["walls"])
