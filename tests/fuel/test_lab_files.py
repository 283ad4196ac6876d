"""Files as labs send them. The figures are worked by hand from ISO 18125's formula and ASTM D3180's factors."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from biocalor import InputError, fuel, hhv
from biocalor.cli import main
from biocalor.fuel import read_fuels
from biocalor.tables.files import File

DRY = "Ash % (dry),C % (dry),H % (dry),N % (dry)"
CERTIFICATE = """Test report 12,,,,,
Sample: fir pellets,,Supplier: North mill,,,
Parameter,Unit,Method,As received,Dry,Limit
Total moisture,%,ISO 18134-2,8.0,,10
Ash,%,ISO 18122,0.46,0.50,0.7
Ultimate analysis,,,,,
Carbon,%,ISO 16948,46.00,50.00,
Sulphur,mg/kg,ISO 16994,<92,<100,400
Gross calorific value,MJ/kg,ISO 18125,18.40,20.00,
The results relate to this sample only.,,,,,
"""
PASTED = """Sample: fir pellets
Parameter Unit Method As received Dry
Total moisture % ISO 18134-2 8,0
Ash (550 °C) % ISO 18122 0,46 0,50
Carbon % ISO 16948 46,0 ± 0,4 50,0 ± 0,4
Sulphur mg/kg ISO 16994 < 92 < 100
Gross calorific value kJ/kg ISO 18125 18 400 20 000
"""
LONG = """Lab no;Sample name;Date;Test;Qualifier;Result;Units;Basis;Method
71;fir pellets;2026-03-04;Moisture;;8,0;%;dry;oven
71;fir pellets;2026-03-04;Ash;;0,5;%;dry;muffle
71;fir pellets;2026-03-04;Carbon;;46;%;as received;CHN
71;fir pellets;2026-03-04;Sulphur;<;100;mg/kg;dry;ICP
71;fir pellets;2026-03-04;GCV;;20;MJ/kg;dry;bomb
"""
FOOTNOTED = """Sample,fir pellets
Moisture (%),8
Ash (%)*,0.5
Carbon (%)*,50
Sulphur (%)*,<0.01
GCV as received (MJ/kg),18.4
* on a dry basis,
"""


def text(content, name="lab.csv"):
    return File(name, content.encode())


def book(rows, title="Sheet1", merged=()):
    sheet = (made := openpyxl.Workbook()).active
    sheet.title = title
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    made.save(stream := io.BytesIO())
    return File("lab.xlsx", stream.getvalue())


def notes(fuels):
    return fuels.notes.columns()["notes"].to_list()


@pytest.mark.parametrize(
    "content", [CERTIFICATE, PASTED, LONG, FOOTNOTED], ids=["certificate", "pasted", "long", "notes"]
)
def test_each_layout_gives_the_same_fuel(content):
    fuels = read_fuels(text(content))
    assert fuels.names.to_list() == ["fir pellets"] and notes(fuels) == [""]
    found = [fuels.values(name)[0] for name in ("moisture", "ash", "carbon", "sulfur", "hhv")]
    assert found == pytest.approx([8, 0.5, 50, 0.005, 20]) and fuels.below["sulfur"][0]


def test_certificates_one_below_the_other_keep_their_own_facts():
    second = CERTIFICATE.replace("fir", "oak").replace("North", "South").replace("0.46,0.50", "0.92,1.00")
    fuels = read_fuels(text(f"{CERTIFICATE}\n{second}"))
    assert fuels.dry["ash"].tolist() == [0.5, 1] and fuels.text("supplier").to_list() == ["North mill", "South mill"]


def test_pasted_values_whose_column_cannot_be_told_are_refused():
    with pytest.raises(InputError, match=r"line 4.*which column"):
        read_fuels(text(PASTED.replace("0,46 ", "")))


def test_a_long_export_may_be_a_frame_and_a_result_given_twice_is_no_number():
    rows = [("a", "Ash", 1), ("a", "Carbon", 50), ("b", "Ash", 1), ("b", "Carbon", 48), ("b", "Carbon", 52)]
    answer = hhv.predict(pd.DataFrame(rows, columns=["sample", "analyte", "result"]))
    assert answer["status"].tolist()[1] == "error" != answer["status"][0] and "48 or 52" in answer["notes"][1]


def test_each_file_of_a_folder_is_read_on_its_own_evidence(tmp_path):
    (tmp_path / "a.csv").write_text(CERTIFICATE)
    (tmp_path / "b.csv").write_text("Results as received\nProbe;Wasser;Asche;C\nbark;20,0;4,0;40,0\n")
    (tmp_path / "c.csv").write_text("Results on dry basis\nsample,M,Ash,C\nhusk,20,4,40\nbad,20,x,40\n")
    (tmp_path / "readme.txt").write_text("Call the lab\n")
    for output in ("out.csv", "out.xlsx"):  # the second run passes over the first one's output
        assert main(["hhv", "predict", str(tmp_path), "-o", str(tmp_path / output)]) == 1
    fuels = read_fuels(tmp_path)
    assert fuels.table.frame["file"].to_list() == ["a.csv", "b.csv", "c.csv", "c.csv"]
    assert fuels.names.to_list()[:3] == ["fir pellets", "bark", "husk"]
    assert fuels.dry["carbon"][:3] == pytest.approx([50, 50, 40]) and fuels.table.place(3).endswith("c.csv, row 4")


def test_a_heading_and_a_sheets_name_cover_their_own_cells():
    rows = [[None, None, "Dry basis"], ["sample", "Moisture", "Ash", "C", "H", "NCV"], ["x", 10, 1, 50, 6, 16.6]]
    fuels = read_fuels(book(rows, merged=["C1:E1"]))
    assert [fuels.dry["carbon"][0], fuels.dry["lhv"][0]] == pytest.approx([50, (16.6 + 0.2443) / 0.9])
    assert read_fuels(book([["Ash (dry)", "C"], [18, 50]], "Dry ash free")).dry["carbon"][0] == pytest.approx(41)
    assert read_fuels(book([["Moisture", "C (dry)"], [25, 50]], "Dry basis")).moisture[0] == 25


@pytest.mark.parametrize(
    "content",
    [
        "Ash (dry),C (dmmf)\n18,50",
        "Results on dmmf basis\nAsh,C\n18,50",
        ",,Elements (dmmf),\nsample,Ash,C,H\nx,18,50,6",
        "sample,analyte,result,basis\nx,Ash,18,dry\nx,Carbon,50,dmmf",
        "Ash (dry),C (dry),C (dmmf)\n18,41,50\n18,,50",
    ],
)
def test_an_unknown_basis_stops_the_job_wherever_it_stands(content):
    with pytest.raises(InputError, match="dmmf"):
        read_fuels(text(content))


def test_an_unknown_column_may_be_stated_left_out_or_unneeded():
    row = {"Ash (dry)": 18, "C (dmmf)": 50}
    assert read_fuels(row, columns={"carbon daf": "C (dmmf)"}).dry["carbon"][0] == pytest.approx(41)
    assert np.isnan(read_fuels(row, columns={"carbon": ""}).dry["carbon"][0])
    assert read_fuels({**row, "C (dry)": 42}).dry["carbon"][0] == 42
    with pytest.raises(InputError, match="dmmf"):
        read_fuels(row, columns={"carbon": "C (dmmf)"})


@pytest.mark.parametrize("header", ["GCV (odd)", "Calorific value", "HHV (char)", "Bomb MJ/kg", "HHV calculated"])
def test_an_unused_heating_value_is_named(header):
    row = {"C": 50, "hhv": 20, header: 22}
    assert any(f'"{header}"' in message and "gross value" in message for message in read_fuels(row).messages)


def test_symbols_are_told_by_their_neighbours():
    assert np.isnan(read_fuels({"CL": 44, "HC": 24, "LG": 23, "C": 49}).dry["chlorine"][0])
    assert "chlorine comes to 44" in notes(read_fuels({"Cl": 44, "C": 49}))[0]
    assert read_fuels({"TS %": 60, "Aska % TS": 2}).moisture[0] == 40
    assert read_fuels({"TM %": 60, "Asche % TM": 2}).moisture[0] == 40
    assert read_fuels({"TM %": 18, "TS % (db)": 0.1}).values("sulfur")[0] == 0.1
    assert read_fuels({"Ad": 10, "Cd": 45, "Hd": 5}).dry["carbon"][0] == 45


@pytest.mark.parametrize(
    ("columns", "cells", "gross"),
    [
        ("Moisture,GCV", "12,17.69", 17.69 / 0.88),
        ("Moisture,GCV", "12,20.10", 20.1),
        ("Moisture,GCV,NCV ar", "4,19.296,17.94", 20.1),
        ("GCV ar,GCV dry", "17.688,20.10", 20.1),
    ],
)
def test_a_heating_value_gets_the_basis_that_fits(columns, cells, gross):
    fuels = read_fuels(text(f"{DRY},{columns}\n1,50.5,6,0.2,{cells}"))
    assert notes(fuels) == [""] and fuels.dry["hhv"][0] == pytest.approx(gross)
    assert fuels.moisture[0] == pytest.approx(4 if "NCV" in columns else 12)


def test_two_bases_that_fit_are_a_question_whose_answers_settle_it():
    source = text(f"{DRY},Moisture,GCV\n1,50.5,6,0.2,4,19.8")
    fuels = read_fuels(source)
    assert fuels.notes.failed[0] and "Which basis" in notes(fuels)[0]
    found = [read_fuels(source, **options).dry["hhv"][0] for options in fuels.question.answers.values()]
    assert sorted(found) == pytest.approx([19.8, 19.8 / 0.96])
    with pytest.raises(InputError, match="Which basis"):
        fuels.require_settled()


def test_columns_that_contradict_each_other_are_an_error():
    assert "disagree" in notes(read_fuels({"Moisture": 10, "GCV ar": 16, "GCV dry": 20}))[0]
    assert "above the gross" in notes(read_fuels({"GCV dry": 18, "NCV dry": 19}))[0]


@pytest.mark.parametrize("job", [hhv.predict, fuel.convert])
@pytest.mark.parametrize("header", ["GCV (dry)", "hhv_dry"])
def test_an_edited_column_wins_over_our_copy_of_it(tmp_path, job, header):
    job.run(text(f"Moisture,{DRY},{header}\n8,0.5,50.6,6.1,0.12,20.30")).save(first := tmp_path / "first.csv")
    fuels = read_fuels(text(first.read_text().replace(",20.30,", ",19.00,", 1).replace(",50.6,", ",46.6,", 1)))
    assert notes(fuels) == [""] and [fuels.dry["hhv"][0], fuels.dry["oxygen"][0]] == pytest.approx([19, 46.68])
    assert np.isnan(fuels.dry["lhv"][0])


def test_our_further_sheets_and_summary_row_are_no_samples(example, tmp_path):
    fuel.blend.run(example("fuels.csv"), maximum={"ash": 2}).save(tmp_path / "mix.xlsx")
    assert read_fuels(tmp_path / "mix.xlsx").names.equals(read_fuels(example("fuels.csv")).names)


@pytest.mark.parametrize(("name", "page"), [("Łódź, słoma", "cp1250"), ("Щепа сосны", "cp1251")])
def test_another_code_page(name, page):
    assert read_fuels(File("lab.csv", f"sample;C\n{name};50\n".encode(page)), encoding=page).names[0] == name


def test_samples_side_by_side_each_with_both_bases():
    content = ",,fir,,oak,\nParameter,Unit,ar,dry,ar,dry\nMoisture,%,10,,20,\nAsh,%,0.9,1,1.6,\nCarbon,%,,50,40,50\n"
    fuels = read_fuels(text(content))
    assert fuels.names.to_list() == ["fir", "oak"] and fuels.dry["ash"].tolist() == [1, 2]


def test_a_small_doubt_about_the_ash_stops_a_grade_but_no_heating_value():
    row = {"fuel_type": "spruce pellets", "moisture": 8, "ash": 0.68}
    assert hhv.predict(row)["predicted_lhv_ar"] == hhv.predict(row, basis="dry")["predicted_lhv_ar"] > 16
    assert "Which basis" in fuel.grade(row, scheme="enplus")["notes"]
    assert "Which basis" in hhv.predict({**row, "moisture": 50, "ash": 5})["notes"]


@pytest.mark.parametrize("names", [("S 1", "Oak ash 2"), ("Ash 3 pellets", "Carbon 12 mix"), ("Ash 1", "N 2")])
def test_samples_named_like_parameters_are_no_pasted_certificate(names):
    text = f"sample,ash,carbon\n{names[0]},1,50\n{names[1]},2.5,49.5\n"
    assert read_fuels(File("lots.csv", text.encode())).dry["carbon"].tolist() == [50, 49.5]
