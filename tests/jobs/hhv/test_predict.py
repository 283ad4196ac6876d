import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor import hhv
from biocalor.fuel.quantities import ANALYSES
from biocalor.fuel.reading import read_fuels
from biocalor.hhv.models import default_model
from biocalor.tables.files import File


def width(row, name="hhv_dry"):
    return row[f"predicted_{name}_high"] - row[f"predicted_{name}_low"]


def test_reference_fuels(wood, straw):
    for fuel, known in ((wood, 20.0), (straw, 18.2)):
        row = hhv.predict(fuel)
        assert row["predicted_hhv_dry"] == pytest.approx(known, abs=0.35)
        assert row["predicted_hhv_dry_low"] < known < row["predicted_hhv_dry_high"]
        assert row["status"] == "ok"


@pytest.mark.parametrize(("moisture", "net"), [(0, 18.671), (10, 16.560), (40, 10.225), (50, 8.114), (95, -1.387)])
def test_net_value_comes_from_the_measurement(wood, moisture, net):
    row = hhv.predict({**wood, "hhv": 20, "moisture": moisture})
    assert row["predicted_lhv_ar"] == pytest.approx(net, abs=0.001)
    assert width(row, "lhv_dry") < 0.5
    assert row["predicted_hhv_dry"] == hhv.predict(wood)["predicted_hhv_dry"]


def test_two_moistures(wood):
    analysed = {name: 0.92 * value for name, value in {**wood, "hhv": 20}.items()}
    row = hhv.predict({**analysed, "moisture_ad": 8, "moisture_ar": 40})
    assert row["predicted_lhv_ar"] == pytest.approx(10.225, abs=0.001)
    assert "predicted_lhv_ar" not in hhv.predict({**analysed, "moisture": 8}, basis="ad")


def test_moisture_per_dry_mass(wood):
    row = {**wood, "hhv": 20, "moisture": 100}
    assert hhv.predict(row, moisture_per_dry_mass=True)["predicted_lhv_ar"] == pytest.approx(8.114, abs=0.001)
    assert "dry mass" in hhv.predict(row)["notes"]


def test_detection_limits_and_decimal_commas():
    result = hhv.predict.run(File("lab.csv", b"id;C;H;N;S;Cl;Ash\nw1;50,0;6,1;0,2;<0,02;<0,05;0,5"))
    clean = hhv.predict({"C": 50, "H": 6.1, "N": 0.2, "S": 0.01, "Cl": 0.025, "Ash": 0.5})
    assert result.frame["predicted_hhv_dry"][0] == clean["predicted_hhv_dry"]
    assert result.frame["S"][0] == "<0,02"
    assert any("x/2" in message for message in result.messages)


def test_nothing_usable_is_never_a_typical_value(wood):
    frame = hhv.predict([{**wood, "moisture": 10}, {"nitrogen": 0.3}, wood])
    assert frame["status"].to_list() == ["ok", "error", "ok"]
    assert frame["predicted_hhv_dry"][1] is None and "Cannot estimate" in frame["notes"][1]
    assert frame["predicted_lhv_ar"][2] is None and "moisture" in frame["notes"][2]


def test_the_interval_widens_as_less_is_known(wood):
    known = [ANALYSES, ("carbon", "hydrogen", "nitrogen"), ("ash", "volatile_matter"), ("ash",)]
    widths = [width(hhv.predict({name: wood[name] for name in names})) for names in known]
    assert widths == sorted(set(widths))


def test_a_wrong_bomb_result_is_marked(wood):
    frame = hhv.predict([{**wood, "hhv": value} for value in (20.3, 26.0, None)])
    assert frame["recheck"].to_list() == [False, True, None]
    assert frame["residual_hhv_dry"][1] == pytest.approx(26 - frame["predicted_hhv_dry"][1], abs=1e-3)


def test_a_fuel_outside_the_data_is_flagged():
    row = hhv.predict({"C": 2, "H": 0.5, "N": 0.1, "S": 0, "O": 2.4, "ash": 95})
    assert row["status"] == "warning" and "ash is outside" in row["notes"]
    assert 0 <= row["predicted_hhv_dry"] < 1.5


@pytest.mark.parametrize("job", [hhv.predict, hhv.explain, hhv.correlations])
def test_no_gross_interval_reaches_below_zero(job):
    assert job({"C": 2, "H": 0.5, "N": 0.1, "S": 0, "O": 2.4, "ash": 95})["predicted_hhv_dry_low"] == 0


@given(st.floats(0, 90), st.floats(0, 12), st.floats(0, 8), st.floats(0, 60), st.sets(st.sampled_from(ANALYSES)))
def test_more_carbon_never_lowers_the_value_and_never_jumps(ash, hydrogen, nitrogen, fixed, hidden):
    carbon = np.linspace(0, 100 - ash, 400)
    values = {"ash": ash, "hydrogen": hydrogen, "nitrogen": nitrogen, "sulfur": 0.2, "fixed_carbon": fixed}
    inputs = {name: np.full(400, value) for name, value in values.items() if name not in hidden}
    steps = np.diff(default_model().estimate({**inputs, "carbon": carbon}).value)
    assert steps.min() > -1e-5 and steps.max() < 0.6


def test_frames_come_back_as_they_went_in(wood, straw):
    frame = pd.DataFrame([wood, straw], index=["b", "a"]).assign(status=["x", "y"], day=pd.Timestamp("2026-03-04"))
    answer = hhv.predict(frame)
    pd.testing.assert_frame_equal(answer.iloc[:, :10], frame.rename(columns={"status": "input_status"}))
    in_polars = hhv.predict(pl.DataFrame([wood, straw]))
    assert in_polars["predicted_hhv_dry"].to_list() == answer["predicted_hhv_dry"].tolist()


def test_predicting_imports_no_heavy_library(wood):
    script = f"import sys, biocalor; biocalor.hhv.predict({wood}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "sklearn", "numba", "pandas"} & set(modules)


def test_the_interval_holds_coals_known_only_by_their_proximate_analysis(reference_data):
    coals = read_fuels(reference_data / "hhv/coal_as_received.csv").dry
    estimate = default_model().estimate({name: coals[name] for name in ANALYSES[:3]})
    assert np.mean(np.abs(estimate.value - coals["hhv"]) <= estimate.margin) > 0.85


def test_it_beats_the_usual_formula_on_another_labs_fuels(reference_data):
    fuels = read_fuels(reference_data / "hhv/spanish.csv", oxygen_holds_ash=True)
    ours, theirs = (
        hhv.predict(fuels.table, oxygen_holds_ash=True, model=model)["residual_hhv_dry"].abs().mean()
        for model in (None, "channiwala_parikh")
    )
    assert ours < 0.9 * theirs
