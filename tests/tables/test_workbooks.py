"""A cell means what the spreadsheet shows, and comes back as it went in."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from biocalor import hhv
from biocalor.fuel import read_fuels
from biocalor.tables.files import File

HEADERS = ["lot", "ash", "time", "carbon"]
FORMATS = ["0.00", "0.0%", "[h]:mm", "General"]
VALUES = [24.1, 0.018, 1.5 / 24, 50]


def xlsx(values=VALUES):
    sheet = (book := openpyxl.Workbook()).active
    for place, (header, value, code) in enumerate(zip(HEADERS, values, FORMATS, strict=True), 2):
        sheet.cell(2, place, header)
        sheet.cell(3, place, value).number_format = code
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def rewritten(change):
    source = zipfile.ZipFile(io.BytesIO(xlsx()))
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, change(source.read(name).decode()) if "sheet1.xml" in name else source.read(name))
    return stream.getvalue()


def without_references(xml):
    """Each cell follows the one before it, so the empty first column and row are written out."""
    xml = re.sub(r"<row [^>]*>", "<row><c/>", re.sub(r' r="[A-Z]+\d+"', "", xml))
    return xml.replace("<sheetData>", "<sheetData><row></row>")


def xls():
    sheet = (book := xlwt.Workbook()).add_sheet("lots")
    for place, (header, value, code) in enumerate(zip(HEADERS, VALUES, FORMATS, strict=True), 1):
        sheet.write(1, place, header)
        sheet.write(2, place, value, xlwt.easyxf(num_format_str=code))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def ods():
    cells = [
        ({"valuetype": "float", "value": 24.1}, "24,10"),
        ({"valuetype": "percentage", "value": 0.018}, "1,8%"),
        ({"valuetype": "time", "timevalue": "PT01H30M00S"}, "01:30"),
        ({"valuetype": "float", "value": 50}, "50"),
    ]
    (book := opendocument.OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := table.Table(name="lots"))
    for row in ([], [({"valuetype": "string"}, header) for header in HEADERS], cells):
        sheet.addElement(line := table.TableRow())
        line.addElement(table.TableCell(numbercolumnsrepeated=2))
        for attributes, shown in row:
            line.addElement(cell := table.TableCell(**attributes))
            cell.addElement(text.P(text=shown))
    book.write(stream := io.BytesIO())
    return stream.getvalue()


DIALECTS = {
    "xlsx": xlsx,
    "prefixed": lambda: rewritten(lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")),
    "single quotes": lambda: rewritten(lambda xml: xml.replace('"', "'")),
    "no references": lambda: rewritten(without_references),
    "xls": xls,
    "ods": ods,
}


@pytest.mark.parametrize("made", DIALECTS.values(), ids=DIALECTS)
def test_percentages_durations_and_lot_numbers_are_read_as_shown(made):
    fuels = read_fuels(File("lab", made()))
    assert [fuels.dry["ash"][0], fuels.condition("time")[0]] == pytest.approx([1.8, 90])
    assert fuels.table.frame["lot"][0] == "24.10"


@pytest.mark.parametrize(
    ("cell", "words"), [("#DIV/0!", "error #DIV/0!"), ("#N/A", "error #N/A"), ("=1.8/100", "no stored")]
)
def test_an_error_or_a_formula_without_a_value_is_no_blank(cell, words):
    answer = hhv.predict(File("lab.xlsx", xlsx([1, cell, None, 50])))
    assert answer["status"][0] == "error" and words in answer["notes"][0]


def test_the_zero_that_a_writer_stores_for_a_formula_is_no_value():
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["ash", "carbon"])
        sheet.write_row(1, 0, ["=0.9*2", 50])
        sheet.write_formula(2, 0, "=0.9*2", value=1.8)
    assert read_fuels(File("lab.xlsx", stream.getvalue())).notes.failed.tolist() == [True, False]


def written(source, tmp_path):
    hhv.predict.run(source).save(tmp_path / "out.xlsx")
    return {column[0].value: column[1:] for column in openpyxl.load_workbook(tmp_path / "out.xlsx")["results"].columns}


def test_lots_stay_apart_and_measurements_become_numbers(tmp_path):
    content = b"sample;bin;C;S;ash\na;24.10;50,0;<0,01;1,5%\nb;24.11;50;0,02;2%\nc;24.1;49,5;0,020;3%\n"
    columns = written(File("lab.csv", content), tmp_path)
    assert [[cell.value for cell in columns[name]] for name in ("bin", "C", "S", "ash")] == [
        ["24.10", "24.11", "24.1"],
        [50, 50, 49.5],
        ["<0,01", 0.02, 0.02],
        [0.015, 0.02, 0.03],
    ]
    assert columns["ash"][0].number_format == "0.0%"


def test_dates_and_numbers_stay_so_beside_text(tmp_path):
    day, book = datetime.datetime(2025, 3, 4), openpyxl.Workbook()
    for row in (["received", "mass", "C", "ash"], ["pending", 24.5, 50, 1], [day, "not weighed", 50, 1]):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    columns = written(tmp_path / "in.xlsx", tmp_path)
    assert [cell.value for name in ("received", "mass") for cell in columns[name]] == [
        "pending",
        day,
        24.5,
        "not weighed",
    ]
