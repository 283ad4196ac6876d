import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor import fuel, hhv
from biocalor.fuel.quantities import ANALYSES
from biocalor.fuel.reading import read_fuels
from biocalor.hhv.models import default_model
from biocalor.learning.metrics import coverage
from biocalor.tables.files import File


def width(row, name="hhv_dry"):
    return row[f"predicted_{name}_high"] - row[f"predicted_{name}_low"]


def test_reference_fuels(wood, straw):
    for sample, known in ((wood, 20.0), (straw, 18.2)):
        row = hhv.predict(sample)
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


@pytest.mark.parametrize(
    ("written", "slip"),
    [
        ({"hhv (dry)": 20.1 * 0.65}, "as received"),
        ({"hhv (dry)": 18.77 * 0.65 - 0.02443 * 35}, "a net value as received"),
        ({"hhv (MJ/kg, dry)": 20.1 / 3.6}, "in kWh/kg, not MJ/kg"),
        ({"hhv (Btu/lb, dry)": 20.1 / 0.0041868}, "in kcal/kg, not Btu/lb"),
    ],
)
def test_a_slip_of_basis_or_unit_is_named(wood, written, slip):
    row = hhv.predict({**wood, "moisture": 35, **written}, basis="dry", fuel_type="spruce")
    assert row["recheck"] and f"if it were {slip}: 20.1 MJ/kg" in row["notes"]


def test_the_type_sharpens_the_interval_and_the_recheck(wood):
    typed, untyped = (hhv.predict({**wood, "hhv": 22.2}, fuel_type=kind) for kind in ("spruce pellets", None))
    assert (typed["fuel_type_used"], untyped["fuel_type_used"]) == ("softwood", None)
    assert width(typed) < 2 < width(untyped)
    assert typed["recheck"] and not untyped["recheck"] and "No slip" in typed["notes"]


@pytest.mark.parametrize("kind", ["unobtainium", "wood and straw", "sewage sludge"])
def test_a_type_that_cannot_be_used_changes_no_number(wood, kind):
    row, plain = hhv.predict(wood, fuel_type=kind), hhv.predict(wood)
    assert {name for name in row if row[name] != plain[name]} == {"status", "notes"}


def test_type_ash_and_moisture_give_the_net_value():
    row = hhv.predict({"fuel_type": "Fichte", "ash": 0.3, "moisture": 40}, basis="dry")
    assert row["status"] == "ok" and row["predicted_hhv_dry"] == pytest.approx(20.3, abs=0.3)
    assert row["predicted_lhv_ar"] == pytest.approx(
        (row["predicted_hhv_dry"] - 0.2122 * 6.1 - 0.035) * 0.6 - 0.02443 * 40, abs=0.03
    )


def test_the_type_alone_gives_the_listed_value():
    listed = fuel.types().select("fuel_type", listed="predicted_hhv_dry")
    frame = hhv.predict(listed)
    assert frame["predicted_hhv_dry"].to_numpy() == pytest.approx(frame["listed"].to_numpy(), abs=0.006)
    assert frame["fuel_type_used"].equals(frame["fuel_type"])


def test_a_measured_value_with_moisture_alone_is_converted():
    row = hhv.predict({"hhv (dry)": 20, "moisture": 40})
    assert (row["status"], row["predicted_hhv_ar"], row["recheck"]) == ("ok", 12, None)
    assert row["predicted_lhv_ar_low"] < 10.225 < row["predicted_lhv_ar_high"] and width(row, "lhv_ar") < 0.8


def test_a_large_table_of_every_level_gives_what_its_rows_give(wood):
    few = pl.DataFrame([{"fuel_type": "pine", **wood}, wood, {"fuel_type": "straw", "ash": 5.0}, {"fuel_type": "peat"}])
    many = hhv.predict(pl.concat([few] * 30_000)).select("^predicted.*$").unique(maintain_order=True)
    assert many.equals(hhv.predict(few).select("^predicted.*$"))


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
    assert coverage(coals["hhv"], estimate.interval.low, estimate.interval.high) > 0.85


def test_a_coal_is_not_taken_for_a_char(reference_data):
    coals = read_fuels(reference_data / "hhv/coal_as_received.csv").dry
    table = pl.DataFrame({name: coals[name] for name in (*ANALYSES[:3], "hhv")}).drop_nans().filter(pl.col("ash") < 50)
    typed, untyped = (hhv.predict(table, fuel_type=kind)["residual_hhv_dry"].median() for kind in ("coal", None))
    assert abs(typed) < 0.5 and untyped > 2


def test_it_beats_the_usual_formula_on_another_labs_fuels(reference_data):
    fuels = read_fuels(reference_data / "hhv/spanish.csv", oxygen_holds_ash=True)
    ours, theirs = (
        hhv.predict(fuels.table, oxygen_holds_ash=True, model=model)["residual_hhv_dry"].abs().mean()
        for model in (None, "channiwala_parikh")
    )
    assert ours < 0.9 * theirs
