import pytest

from biocalor import InputError, hhv
from biocalor.fuel.quantities import ELEMENTS, PROXIMATE


@pytest.mark.parametrize("model", [None, "network"])
def test_the_best_composition_closes_and_beats_a_known_one(straw, model):
    best = hhv.maximize({"C": (None, 48), "ash": (3, None)}, model=model).row(0, named=True)
    assert sum(best[name] for name in PROXIMATE) == pytest.approx(100, abs=0.01)
    assert best["ash"] + sum(best[name] for name in ELEMENTS) == pytest.approx(100, abs=0.01)
    assert best["carbon"] <= 48 and best["ash"] >= 3 and best["status"] == "ok"
    assert best["predicted_hhv_dry"] > hhv.predict(straw, model=model)["predicted_hhv_dry"]


def test_a_linear_formula_peaks_at_the_bounds():
    bounds = {"carbon": (45, 50), "hydrogen": (5.5, 6), "ash": (2, 4), "nitrogen": (0.3, 0.3), "sulfur": (0.05, 0.05)}
    best = hhv.maximize(bounds, model="channiwala_parikh").row(0, named=True)
    assert (best["carbon"], best["hydrogen"], best["ash"]) == pytest.approx((50, 6, 4), abs=0.02)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"carbon": (60, 50)}, "must not be above"),
        ({"carbon": (70, None), "oxygen": (45, None)}, "closes"),
        ({"hydrogen": (13, None), "oxygen": (50, None)}, "No real fuel"),
        ({"colour": (1, 2)}, "cannot be bounded"),
    ],
)
def test_impossible_bounds(bounds, message):
    with pytest.raises(InputError, match=message):
        hhv.maximize(bounds)
