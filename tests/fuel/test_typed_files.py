"""Tables with remarks, second headers and units in their cells. Each states 1% ash and 20 MJ/kg on the dry basis."""

import numpy as np
import openpyxl
import pytest

from biocalor.cli import main
from biocalor.fuel import read_fuels
from biocalor.tables.files import File

TABLES = {
    "footer": "id,M,Ash,GCV\na,10,0.9,18\n,,,\nAll results on as received basis,,,",
    "footnote": "id,M,Ash (dry),GCV*\na,10,1,18\n* as received,,,",
    "second header": "id,M,Ash (db),GCV (db)\na,10,1,20\nid,GCV (ar),M,Ash (ar)\nb,18,10,0.9",
    "header of a new page": "id,Ash,GCV\n,% db,kJ/kg db\na,1,20000\nid,Ash,GCV\nb,1,20000",
    "second title": "Results on dry basis\nid,M,Ash,GCV\na,10,1,20\nResults as received\nid,M,Ash,GCV\nb,10,0.9,18",
    "sections": "id,M,Ash,GCV\nAs received,,,\na,10,0.9,18\nDry basis,,,\nb,10,1,20",
    "merged quantities": "id,Ash (%),,GCV (MJ/kg),\n,ar,db,ar,db\na,0.9,1,18,20",
    "gross and net": "id,Ash db,Calorific value db,\n,,Net,Gross\na,1,18.7,20",
    "units in cells": "id,Ash db,GCV\na,1 %,20000 J/g db\nb,1.0 ± 0.1,20000 J/g db",
    "continued": "Parameter,Basis,Unit,Result\nMoisture,ar,%,10\nAsh,ar,%,0.9\n,db,%,1\nGCV,db,MJ/kg,20\n,,J/g,20000",
    "units in a certificate's cells": 'Sample,a\nMoisture,10 %\nAsh,1 % db\nGCV (ar),"18,000 kJ/kg"',
    "unknown parameter": "Probe: a;;\nTrockensubstanz;88;% OS\nRohasche;1;% TS\nKalium;1,1;% TS\nBrennwert;20;MJ/kg TS",
    "limits beside": "Property,Unit,A1,A2,Result\nAsh,w-% dry,≤ 0.7,≤ 1.2,1\nGCV,MJ/kg dry,≥ 18,≥ 17,20",
    "runs and their mean": "Parameter,Unit,Run 1,Run 2,Mean\nAsh,% dry,0.9,1.1,1\nGCV,MJ/kg dry,19.9,20.1,20",
    "American": ",As Received,Dry Basis\n% Moisture,10,xxxxx\n% Ash,0.9,1\n% Oxygen,> 38,> 42\nBtu/lb,7738.6,8598.5",
    "French": "Paramètres;Résultats sur brut;Résultats sur sec\nTaux d'humidité;10;/\nCendres;0,9;1\nPCS;18;20",
    "footnotes in one line": "id,M,Ashᵃ,GCVᵇ\nx,10,1,18\na dry basis; b as received",
    "marked parameters": "Property,x\nMoisture,10\nAsh (%)*,1\nGCV (J/g)**,18000\n* dry basis ** as received",
    "below the elements": "Sample,x\nAsh (db),1\nUltimate analysis (daf),\nCarbon,50.5\nHHV,20",
    "one header for two": "Sample: x\nTest,ar,db\nAsh,0.9,1\nGCV,18,20\nSample: y\nAsh,0.8,1\nGCV,16,20",
    "two ashes": "id,Ash 815°C (db),Ash 550°C (db),GCV db\nx,0.8,1,20",
    "a column of bases": "Probe;Zustand;Wasser;Asche;Brennwert\nx;roh;10;0,9;18\nx;wf;;1;20",
    "sample A": "Sample,Analyte,Result,Unit\nA,Chlorine,ND,% dry\nA,Ash,1,% dry\nA,GCV,20,MJ/kg dry",
    "one unit fits": "Wtr;Ar;Qsr\n50;0,5;10000",
    "gross beside": "Test,,Unit,db\nAsh,,%,1\nCalorific value,Gross,MJ/kg,20\n,Net,MJ/kg,18.7",
    "merged export": "Sample,Test,Basis,Value\nx,GCV,ar,18\n,,db,20\n,Ash,db,1\ny,Ash,db,1\n,GCV,db,20",
    "numbered paste": "No Test Method Unit Dry\n1 Ash SOP-12 % 1.0\n2 Gross calorific value CA11 MJ/kg 20.0",
}


def read(content):
    return read_fuels(File("lab.csv", content.encode()))


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_every_row_is_the_same_fuel(content):
    fuels = read(content)
    assert not fuels.notes.levels.any()
    assert fuels.dry["ash"] == pytest.approx(1) and fuels.dry["hhv"] == pytest.approx(20, abs=0.001)


def test_rows_below_a_second_header_keep_their_line():
    assert read(TABLES["second title"]).table.lines.tolist() == [3, 6]


def test_a_sample_without_results_is_no_footnote():
    assert read("id,Ash (dry)\na,1\nDry wood chips,").names.to_list() == ["a", "Dry wood chips"]


@pytest.mark.parametrize(("cells", "net"), [("40;1;2,85", 2.85 * 3.6), ("65;1;5,0", 5.0)])
def test_kilowatt_hours_are_told_from_the_megajoules_of_a_wet_fuel(cells, net):
    moisture = float(cells[:2])
    dry = read(f"Wassergehalt;Asche wf;Heizwert roh\n{cells}").dry["lhv"][0]
    assert dry == pytest.approx((net + 0.02443 * moisture) / (1 - moisture / 100))


def test_the_fuel_type_tells_the_basis_of_a_heating_value():
    assert read("fuel type,M,GCV\nspruce chips,40,20").dry["hhv"][0] == 20
    assert read("fuel type,M,GCV\nspruce chips,40,12").dry["hhv"][0] == pytest.approx(20)
    assert read("M,GCV\n40,12").question


def test_hydrogen_that_no_fuel_has_holds_the_water():
    assert read("M,Ash ar,C ar,H ar\n40,0.6,30,8.076").dry["hydrogen"][0] == pytest.approx(6, abs=0.01)


def test_a_count_is_no_nitrogen():
    assert np.isnan(read("species,n,C,H\npine,3,50,6").dry["nitrogen"][0])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", "parquet"])
def test_our_output_in_a_folder_is_replaced_and_the_users_table_never(tmp_path, suffix):
    (tmp_path / "lab.csv").write_text(content := "id,Ash (dry),C,status,notes\na,1,50,open,late\n")
    command = ["hhv", "predict", str(tmp_path), "-o"]
    assert [main([*command, str(tmp_path / name)]) for name in (f"out.{suffix}",) * 2 + ("lab.csv",)] == [0, 0, 2]
    assert len(read_fuels(tmp_path)) == 1 and (tmp_path / "lab.csv").read_text() == content


def test_a_percent_cell_that_lost_its_format_is_doubted():
    assert read("Moisture (%),C db\n0.085,50").notes.levels.tolist() == [1]
    assert read("Moisture,C db\n0.085,50\n7.5,50\n0.5,80").notes.levels.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "content",
    [
        "Parameter,Unit,db\nAsh,%,1\nCarbon,%,50\nAsh composition,,\nSulphur,%,2.5\nCarbon,%,3",
        ",Fuel,,Ash analysis,\nSample,Ash db,C db,K,S\nx,1,50,12,2.5",
    ],
)
def test_the_ashs_elements_are_not_the_fuels(content):
    fuels = read(content)
    assert fuels.dry["carbon"][0] == 50 and np.isnan(fuels.dry["sulfur"][0])


def test_of_two_net_values_that_at_constant_pressure_counts():
    assert read("NCV db (constant volume),NCV db (constant pressure)\n18.75,18.68").dry["lhv"][0] == 18.68


def test_every_sheet_with_the_same_few_columns_is_read(tmp_path):
    book = openpyxl.Workbook()
    for month, ash in (("Jan", 1), ("Feb", 2)):
        sheet = book.create_sheet(month)
        sheet.append(["Lot", "Ash db"])
        sheet.append([month, ash])
    book.save(tmp_path / "log.xlsx")
    assert read_fuels(tmp_path / "log.xlsx").dry["ash"].tolist() == [1, 2]
