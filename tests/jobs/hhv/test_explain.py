import numpy as np
import pytest

from biocalor import hhv
from biocalor.hhv.importance import relative_importance
from biocalor.hhv.regression import LinearModel


def test_the_index_by_hand():
    model = LinearModel(("carbon",), {"carbon": (30, 60), "hhv": (12, 22)}, 1, 2, {}, np.array([0.35, 0]))
    assert relative_importance(model, {"carbon": np.array([45.0])})["carbon"] == pytest.approx([0.063])


@pytest.mark.parametrize("model", [None, "network", "channiwala_parikh"])
def test_any_model_is_explained(straw, model):
    result = hhv.explain.run(straw, model=model)
    curve = result.tables["response curves"].filter(input="carbon")["hhv_dry"]
    assert np.isfinite(result.frame["importance_carbon"][0]) and len(curve) > 10
    if model != "network":
        assert result.frame["importance_carbon"][0] > 0 and curve.is_sorted()
