import math
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from biocalor import InputError, fuel, hhv
from biocalor.cli import main
from biocalor.reports.page import sections
from biocalor.tables.files import File

MWH = 25 * 10.2254 / 3.6  # 25 t of the reference wood at 40% moisture
BOMB = 25 * 0.6 * 0.235 / 3.6


@pytest.fixture
def analysis(wood):
    return {"date": "2025-01-10", "supplier": "Ek AB", "fuel_type": "spruce chips", **wood, "hhv": 20}


@pytest.fixture
def load():
    return {"date": "2025-01-20", "supplier": "Ek AB", "fuel_type": "spruce chips", "tonnes": 25, "moisture": 40}


def test_a_load_by_hand(load, analysis):
    row = fuel.deliveries([{**load, "Price (EUR/MWh)": 30}], analyses=[analysis]).row(0, named=True)
    assert (row["value_from"], row["analysis_date"], row["status"]) == ("analysis", date(2025, 1, 10), "ok")
    assert (row["lhv_ar"], row["energy_mwh"], row["energy_mwh_low"]) == pytest.approx(
        (10.2254, MWH, MWH - BOMB), abs=1e-3
    )
    assert (row["cost"], row["cost_per_mwh"], row["co2_tonnes"]) == pytest.approx((30 * MWH, 30, 15 * 1.832), abs=0.02)


@pytest.mark.parametrize(
    ("columns", "cost"),
    [
        ({"Net weight (kg)": "25,000 kg", "Price (EUR/t)": "90 EUR/t"}, 2250),
        ({"Gewicht (t)": "25,0", "Preis €/t atro": 150}, 2250),
        ({"Short tons": 27.55778, "Price ($/BDT)": 100}, 1653.47),
        ({"Weight (lb)": "55,115.6", "Price, $/MMBtu (HHV)": 5}, 5 * 300 / 1.055056),
        ({"Gross (kg)": 39000, "Tare (kg)": 14000, "Price per GJ": 8}, 8 * 3.6 * MWH),
        ({"Volume (m3)": 80, "Bulk density (kg/m3)": 312.5, "Price €/m³": 20}, 1600),
        ({"kg": 25000, "EUR/MWh": 30}, 30 * MWH),
        ({"Dry tonnes": 15, "Price": 30, "Price unit": "EUR/MWh", "Total cost (EUR)": 1}, 30 * MWH),
    ],
)
def test_units_of_weight_and_price(load, analysis, columns, cost):
    del load["tonnes"]
    row = fuel.deliveries([{**load, **columns}], analyses=[analysis]).row(0, named=True)
    assert (row["energy_mwh"], row["cost"]) == pytest.approx((MWH, cost), abs=0.02)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Weight": 25000}, "kg, lb or t"),
        ({"Green tons": 25, "$/ton": 31}, "metric or short"),
        ({"Tons": 25}, "metric or short"),
        ({"Gross weight (t)": 39}, "no column of net weights"),
        ({"Gross": 39000, "Tare": 14000, "Net": 25000}, "kg, lb or t"),
        ({"tonnes": 25, "Cost (EUR)": 2100}, "a price or the sum"),
    ],
)
def test_doubtful_units_are_asked_about(load, analysis, columns, message):
    del load["tonnes"]
    with pytest.raises(InputError, match=message):
        fuel.deliveries([{**load, **columns}], analyses=[analysis])


def test_where_each_value_comes_from(load, analysis):
    lab = [analysis, {**analysis, "date": "2025-02-01", "hhv": 19}, {**analysis, "date": "2025-02-05", "hhv": None}]
    changes = [
        {"GCV dry": 21},
        {"date": "2025-01-31", "supplier": " EK ab.", "fuel_type": "Fichte"},
        {"date": "2025-02-01"},
        {"date": "2025-05-02"},
        {"date": "2025-05-03"},
        {"date": "2025-05-07"},
        {"date": "2025-01-09"},
        {"supplier": "Other"},
        {"fuel_type": "bark"},
    ]
    settled = fuel.deliveries([{**load, **change} for change in changes], analyses=lab)
    assert settled["value_from"].to_list() == ["measured", *["analysis"] * 3, "analysis, predicted", *["model"] * 4]
    assert settled["lhv_dry"][1:4].to_list() == pytest.approx([18.671, 17.671, 17.671], abs=1e-3)
    assert settled["lhv_ar"][7] == pytest.approx(
        hhv.predict({"fuel_type": "spruce", "moisture": 40})["predicted_lhv_ar"]
    )
    assert settled["status"].to_list() == ["ok"] * 5 + ["warning"] * 4 and "91 days old" in settled["notes"][5]
    assert fuel.deliveries([load], analyses=lab, max_age=9)["value_from"][0] == "model"


def test_fuels_of_one_type_are_kept_apart_where_the_lab_does(load, analysis):
    names = ["spruce chips", "pine chips", "Mix 7"]
    lab = [{**analysis, "fuel_type": name, "hhv": 19 + place} for place, name in enumerate(names)]
    settled = fuel.deliveries([{**load, "fuel_type": name} for name in names], analyses=lab)
    assert settled["lhv_dry"].to_list() == pytest.approx([17.671, 18.671, 19.671], abs=1e-3)
    assert set(settled["status"]) == {"ok"}
    untyped, bark = {**analysis, "fuel_type": None}, {**load, "fuel_type": "bark"}
    assert fuel.deliveries([load], analyses=[untyped])["value_from"][0] == "analysis"
    assert set(fuel.deliveries([load, bark], analyses=[untyped])["value_from"]) == {"model"}


def test_a_column_of_materials_tells_the_fuels_apart():
    loads = File("l.csv", b"Ticket,Date,Material,Net (t),MC %\nT1,13/1/2026,Mix 1,20,50\nT2,14/1/2026,Mix 2,21,50\n")
    lab = File("a.csv", b"Sample,Date,Material,NCV dry\nx,2026-01-01,Mix 1,19\ny,2026-01-02,Mix 2,18\n")
    assert fuel.deliveries(loads, analyses=lab)["lhv_dry"].to_list() == [19, 18]


def test_a_folder_of_certificates(load, tmp_path):
    for day, gross in (("02.01.2025", 20), ("02.02.2025", 19)):
        head = f"Sample: chips,,\nSupplier: Ek AB,,\nSampling date: {day},,\nParameter,Unit,Dry\n"
        results = f"Ash,%,0.5\nHydrogen,%,6.1\nGross calorific value,MJ/kg,{gross}\n"
        (tmp_path / f"{gross}.csv").write_text(head + results, "utf-8")
    settled = fuel.deliveries([load, {**load, "date": "2025-02-02"}], analyses=tmp_path)
    assert settled["lhv_dry"].to_list() == pytest.approx([18.671, 17.671], abs=0.005)


def test_an_open_question_about_the_analyses_stops_the_settlement(load):
    with pytest.raises(InputError, match="analyses_reading"):
        fuel.deliveries([load], analyses=[{"date": "2025-01-10", "moisture": 8, "ash": 1, "hhv": 19.5}])


def test_loads_that_share_an_analysis_share_its_error(load, analysis):
    days = ["2025-01-20"] * 3 + ["2025-02-20"] * 4
    lab = [analysis, {**analysis, "date": "2025-02-10"}]
    tables = fuel.deliveries.run([{**load, "date": day} for day in days], analyses=lab, price="30 EUR/MWh").tables
    months, whole = tables["by month"], tables["by supplier"].row(0, named=True)
    assert (months["energy_mwh_high"] - months["energy_mwh"]).to_list() == pytest.approx([3 * BOMB, 4 * BOMB], abs=1e-3)
    assert whole["energy_mwh"] - whole["energy_mwh_low"] == pytest.approx(math.hypot(3, 4) * BOMB, abs=1e-3)
    assert (whole["loads"], whole["tonnes"], whole["moisture"]) == (7, 175, 40)
    assert whole["cost"] == pytest.approx(7 * 30 * MWH, abs=0.2)


def test_a_fuel_that_varies_widens_the_interval(load, analysis):
    lab = [{**analysis, "date": f"2025-01-0{day}", "hhv": 19 + day % 2} for day in range(1, 6)]
    row = fuel.deliveries([load], analyses=lab).row(0, named=True)
    assert row["energy_mwh_high"] - row["energy_mwh"] == pytest.approx(BOMB * 1.645 / 0.235, abs=1e-3)


def test_a_year_agrees_with_merge_asof():
    random = np.random.default_rng(0)

    def table(rows):
        days = pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 365, rows), "D")
        kinds = {"supplier": random.choice([*"ABC"], rows), "fuel_type": random.choice(["bark", "straw"], rows)}
        return pd.DataFrame({"date": days, **kinds})

    loads = table(500).assign(tonnes=random.uniform(10, 30, 500), moisture=random.uniform(10, 55, 500))
    lab = table(40).drop_duplicates().pipe(lambda lab: lab.assign(lhv_dry=random.uniform(17, 19, len(lab))))
    by = {"on": "date", "by": ["supplier", "fuel_type"], "tolerance": pd.Timedelta(days=90)}
    theirs = pd.merge_asof(loads.reset_index().sort_values("date"), lab.sort_values("date"), **by).set_index("index")
    expected = (
        theirs.tonnes * (theirs.lhv_dry * (1 - theirs.moisture / 100) - 0.02443 * theirs.moisture) / 3.6
    ).sort_index()
    ours = fuel.deliveries(loads, analyses=lab)
    assert ours.energy_mwh.where(ours.value_from == "analysis").tolist() == pytest.approx(
        expected.tolist(), abs=1e-4, nan_ok=True
    )


def test_day_and_month_are_asked_about_only_where_it_matters(load, analysis):
    with pytest.raises(InputError, match='3 April 2025, pass date_order="dmy"'):
        fuel.deliveries([{**load, "date": "03/04/2025"}], analyses=[analysis])
    lab = [{**analysis, "date": "01/02/2025"}]
    assert fuel.deliveries([{**load, "date": "20/02/2025"}], analyses=lab)["value_from"][0] == "analysis"
    with pytest.raises(InputError, match="several ways"):
        fuel.deliveries([load], analyses=lab)
    found = [fuel.deliveries([load], analyses=lab, date_order=order)["value_from"][0] for order in ("dmy", "mdy")]
    assert found == ["model", "analysis"]


def test_a_bad_load_is_left_out_of_the_totals_and_counted(load, analysis):
    bad = [
        {"moisture": None},
        {"tonnes": None},
        {"tonnes": -3},
        {"date": "31.02.2025"},
        {"date": None},
        {"fuel_type": "Mix 9"},
    ]
    result = fuel.deliveries.run([load, *({**load, **change} for change in bad)], analyses=[analysis])
    assert result.frame["status"].to_list() == ["ok"] + ["error"] * 6 and result.frame["energy_mwh"].count() == 1
    assert result.tables["total"].select("loads", "not_settled", "tonnes").row(0) == (1, 6, 25)


def test_a_bad_analysis_is_not_passed_over_in_silence(load, analysis):
    result = fuel.deliveries.run([load], analyses=[analysis, {**analysis, "date": "2025-01-15", "hhv": "2O.1"}])
    assert result.frame["status"][0] == "error" and "2O.1" in " ".join(result.messages)


def test_analyses_in_a_long_export_with_their_own_options(load):
    results = [("Moisture", 10, "%"), ("Hydrogen", 5.49, "%"), ("Gross calorific value", 18, "MJ/kg")]
    lines = "".join(f"L1,10.01.2025,Ek AB,{name},{value},{unit}\n" for name, value, unit in results)
    lab = File("lims.csv", f"sample,date,supplier,analyte,result,unit\n{lines}".encode())
    row = fuel.deliveries([load], analyses=lab, analyses_reading={"basis": "ar"}).row(0, named=True)
    assert (row["energy_mwh"], row["co2_tonnes"]) == pytest.approx((MWH, 15 * 1.832), abs=0.02)


def test_limits_flag_loads_and_are_drawn(example):
    result = fuel.deliveries.run(example("loads.csv"), analyses=example("analyses.csv"), maximum={"ash": 4})
    assert set(result.frame.filter(status="warning")["Supplier"]) == {"Hill Farm"}
    ash = next(f for s in sections(result) for f in s.figures if f["layout"]["title"]["text"].startswith("Ash"))
    assert len(ash["data"]) == 3 and [shape["y0"] for shape in ash["layout"]["shapes"]] == [4]


def test_a_suppliers_workbook_checks_by_hand_and_shows_no_other(example, tmp_path):
    files = [str(example("loads.csv")), "--analyses", str(example("analyses.csv"))]
    assert main(["fuel", "deliveries", *files, "--supplier", "north forest", "-o", str(tmp_path / "out.xlsx")]) == 0
    book = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")}
    assert "Valley" not in str(book) and "Hill" not in str(book)
    loads, (whole,) = (
        [dict(zip(book[name][0], row, strict=True)) for row in book[name][1:]] for name in ("results", "total")
    )
    for row in loads:
        moisture = row["Moisture (%)"]
        mwh = row["Net weight (kg)"] / 1000 * (row["lhv_dry"] * (1 - moisture / 100) - 0.02443 * moisture) / 3.6
        assert row["cost"] == pytest.approx(mwh * row["Price (EUR/MWh)"], abs=0.02)
    assert whole["cost"] == pytest.approx(sum(row["cost"] for row in loads), abs=1e-6)
    assert (book["statement"][-1][0], book["statement"][-1][-1]) == ("Total", whole["cost"])


def test_a_settlement_that_is_edited_is_worked_out_afresh(load, analysis):
    first = fuel.deliveries([{**load, "price": 90}], analyses=[analysis])
    again = fuel.deliveries(first.with_columns(moisture=pl.lit(50)), analyses=[analysis])
    assert again.columns == first.columns and again["lhv_ar"][0] == pytest.approx(8.114, abs=1e-3)


def test_a_lone_ash_is_dry_unless_a_limit_rests_on_it(load):
    lab = [{"date": "2025-01-10", "supplier": "Ek AB", "fuel_type": "spruce chips", "moisture": 40, "ash": 1}]
    assert fuel.deliveries([load], analyses=lab)["value_from"][0] == "analysis, predicted"
    with pytest.raises(InputError, match="Which basis"):
        fuel.deliveries([load], analyses=lab, maximum={"ash": 1.5})


def test_subtotals_are_no_loads_and_a_ticket_entered_twice_is_named():
    book = b"Ticket,Date,Supplier,Tonnes,Moisture\n1,2025-02-03,A,25,40\n1,2025-02-03,A,25,40\n,,,50,40\n"
    book += b"2,2025-02-04,B,20,40\n,,B Total,20,40\n,,,70,\n3,,B,21,40"
    result = fuel.deliveries.run(File("loads.csv", book), fuel_type="wood chips")
    assert result.tables["total"].select("loads", "tonnes", "not_settled").row(0) == (4, 91, 0)
    assert "stands above too" in result.frame["notes"][1] and "summary" in result.frame["notes"][5]


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"NCV ar (MJ/kg)": 2.84}, "Check its unit"),
        ({"NCV ar (MJ/kg)": 18.7}, "Check its unit"),
        ({"moisture": 0.4}, "fraction"),
        ({"tonnes": 25_000}, "Check the weight"),
    ],
)
def test_a_slip_of_unit_or_basis_is_not_paid(load, slip, words):
    rows = fuel.deliveries([load, load, {**load, **slip}])
    assert rows["status"].to_list() == ["ok", "ok", "error"] and words in rows["notes"][2]


def test_an_analysis_that_cannot_be_made_dry_is_not_passed_over(load):
    lab = [{"date": "2025-01-10", "supplier": "Ek AB", "fuel_type": "spruce chips", "NCV ar (MJ/kg)": 10.5}]
    result = fuel.deliveries.run([load], analyses=lab)
    assert result.errors == 1 and any("without the moisture of that sample" in text for text in result.messages)


def test_analyses_by_month(load):
    lab = [{"Month": month, "NCV dry": net} for month, net in (("Jan 2025", 18.5), ("Feb 2025", 19))]
    assert fuel.deliveries([load], analyses=lab)["lhv_dry"][0] == 18.5


@pytest.mark.parametrize(
    "columns",
    [
        {"Masa netto [Mg]": "25,0", "Cena [zł/Mg]": "90,-"},
        {"Peso netto (q)": 250, "Prezzo (€/q)": 9},
        {"Peso neto (kg)": "25.000", "Precio (€/Tn)": 90},
        {"Net wt (MT)": 25, "Rate (Rs/MT)": 90},
    ],
)
def test_the_units_of_other_countries(columns):
    assert fuel.deliveries({"fuel_type": "wood chips", "moisture": 40, **columns})["cost"] == 2250


def test_a_column_of_units_is_read():
    load = {"fuel_type": "wood chips", "moisture": 30, "Bulk density": 250}
    amounts = [{**load, "Menge": 80, "Einheit": "Srm", "Preis": 25}, {**load, "Menge": 22, "Einheit": "t", "Preis": 90}]
    assert fuel.deliveries(amounts).select("wet_tonnes", "cost").rows() == [(20, 2000), (22, 1980)]
    result = fuel.deliveries.run({**load, "tonnes": 20, "Price": 150, "Unit": "EUR/dry t", "Haulage (EUR/t)": 9})
    assert result.frame["cost"][0] == 2100 and '"Haulage (EUR/t)" is not counted in the price.' in result.messages
