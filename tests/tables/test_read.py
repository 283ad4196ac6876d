import csv
import datetime
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from biocalor.errors import InputError
from biocalor.fuel.reading.headings import FUEL_HEADERS
from biocalor.tables import files, limits
from biocalor.tables.cells import parse_numbers
from biocalor.tables.files import File
from biocalor.tables.read import read_table

ROWS = [["sample", "carbon", "ash"], ["Piña", 50.5, 0.5], ["Straw", 45.0, 6.25]]
CLEAN = "sample,carbon,ash\nPiña,50.5,0.5\nStraw,45,6.25\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, name="lab.csv", **options):
    return read_table(File(name, content.encode() if isinstance(content, str) else content), FUEL_HEADERS, **options)


def check(table):
    assert [name.strip() for name in table.frame[table.find("sample")]] == ["Piña", "Straw"]
    assert table.numbers(table.find("carbon")).values.tolist() == [50.5, 45]
    assert table.numbers(table.find("ash")).values.tolist() == [0.5, 6.25]
    assert not table.notes().failed.any()


def workbook(sheets, formats=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in formats:
            sheet[cell].number_format = "0.0%"
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        EUROPEAN,
        EUROPEAN.replace(";", "\t").encode("utf-16"),
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", ").replace(" ash", ' "ash"'),
        CLEAN.replace("\n", ",,\n") + ",,,,\n  \n",
        CLEAN.replace("\n", "\n\n").upper().replace("PIÑA", "Piña").replace("STRAW", "Straw"),
        CLEAN.replace("50.5", '"50,5"'),
        "sep=;\n" + EUROPEAN,
        'Report, March; 5" chips\nOperator;A\n\n' + EUROPEAN,
        "Details,Values,\n" + CLEAN,
        CLEAN.replace("ash\n", "ash\n-,wt%,(%)\n"),
        "sample,Analysis,\n" + CLEAN.removeprefix("sample"),
        "Sample,Unit,Piña,Straw\ncarbon,%,50.5,45\nash,%,0.5,6.25\n",
    ],
)
def test_text_as_people_save_it(content):
    check(read(content))


def test_every_file_format(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.to_excel(tmp_path / "lab.ods", index=False)
    check(read_table(tmp_path / "lab.ods"))
    old = xlwt.Workbook()
    sheet = old.add_sheet("data")
    for row, cells in enumerate(ROWS):
        for place, cell in enumerate(cells):
            sheet.write(row, place, cell)
    old.save(tmp_path / "lab.xls")
    check(read_table(tmp_path / "lab.xls"))
    pl.DataFrame(frame.to_dict("list")).write_parquet(tmp_path / "lab.parquet")
    check(read_table(tmp_path / "lab.parquet"))
    for text in (frame.to_json(), frame.to_json(orient="records"), json.dumps(frame.to_dict("list"))):
        check(read(text, "lab.json"))
    check(read(workbook({"data": ROWS}), "misnamed.csv"))


def test_sheets_of_samples_are_joined_and_notes_skipped():
    content = workbook({"Notes": [["Read me"]], "May": [["Title"], [], *ROWS[:2]], "June": [ROWS[0], ROWS[2]]})
    check(table := read(content))
    assert table.frame["sheet"].to_list() == ["May", "June"]
    assert table.lines.tolist() == [4, 2]
    assert len(read(content, sheet="june")) == 1
    with pytest.raises(InputError, match="Notes, May, June"):
        read(content, sheet="July")


def test_cells_formatted_as_percent_are_read_as_shown():
    rows = [[None, *row] for row in (ROWS[0], ["Piña", 50.5, 0.005], ["Straw", 45, 0.0625])]
    check(read(workbook({"data": [[], *rows]}, formats=["D3", "D4"])))


def test_a_workbooks_other_columns_keep_their_values():
    day = datetime.date(2026, 3, 4)
    table = read(workbook({"data": [["carbon", "ash", "day", "code", "trace"], [50, 1, day, "007", 1.23456789e-12]]}))
    assert table.frame.row(0)[2:] == (day, "007", 1.23456789e-12)


def test_a_sample_named_like_a_quantity_is_no_header():
    assert read("Lot,First,Second\nA,1,2\nB,3,4\n").columns == ["Lot", "First", "Second"]


def test_a_wide_table_keeps_a_late_odd_cell():
    lines = [",".join(map(str, range(1000, 1060))), *[",".join(["0.5"] * 60)] * 200]
    assert read("\n".join(lines)).matrix(["1000", "1059"]).sum() == 200
    assert read("\n".join([*lines, "<0.1" + ",0.5" * 59])).frame["1000"][-1] == "<0.1"


def test_a_late_detection_limit_is_not_lost():
    numbers = read("carbon,sulfur\n" + "50,0.1\n" * 5000 + "50,<0.01\n").numbers("sulfur")
    assert (numbers.values[-1], numbers.below.sum()) == (0.01, 1)


def test_a_row_with_shifted_cells_is_an_error():
    notes = read(CLEAN + "Bark,52,5,3,1\nTotal,148,9.85\n").notes()
    assert notes.failed.tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [
        ("1,234.5", {}, 1234.5),
        ("1.234,5", {}, 1234.5),
        ("1\u202f234,5", {}, 1234.5),
        ("1,234", {"mark": "."}, 1234),
        ("1,234", {"mark": ","}, 1.234),
        ("1.234", {"mark": ","}, 1234),
        ("1.234", {"mark": ",", "thousands": False}, 1.234),
        ("0,234", {}, 0.234),
        ("１２.５", {}, 12.5),
        ("−1,5E-1", {}, -0.15),
        ("12 %", {}, 12),
    ],
)
def test_typed_numbers(cell, options, value):
    assert parse_numbers(pl.Series([cell]), **options).values[0] == value


@pytest.mark.parametrize("cell", ["1,234", "about 5", "5 6", "inf", "1e308", "#DIV/0!", "1.2.3", "4-5", ">3"])
def test_doubtful_cells_are_unreadable(cell):
    assert parse_numbers(pl.Series([cell])).unreadable[0]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.csv", "is empty"),
        ("carbon,ash\n", "a.csv", "no rows"),
        ('carbon,ash\n"50,1\n40,2\n', "a.csv", "unclosed quote"),
        (b"PK\x03\x04broken", "a.xlsx", "damaged"),
        (b"PAR1broken", "a.parquet", "damaged"),
        ("[" * 100_000, "a.json", "not valid JSON"),
        ("[1, 2]", "a.json", "not a table"),
        (b"%PDF-1.7\n", "a.pdf", "not a table"),
    ],
    ids=range(8),
)
def test_unusable_files_are_named_with_the_cause(content, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(content, name)


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1,000 MB"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="rows"):
        read("1,2\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(InputError, match="columns"):
        read("1," * limits.MAX_COLUMNS + "1\n")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "carbon", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="cells"):
        read_table(tmp_path / "far.xlsx")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    with pytest.raises(InputError, match="unpacks"):
        read(packed.getvalue())


NAMES = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=12).map("s{}x".format)


@given(
    st.lists(st.tuples(NAMES, st.integers(0, 9999), st.integers(0, 9999)), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_dialect_gives_the_same_table(rows, separator, mark, encoding, ending):
    cells = [[name, *(f"{value / 100:.2f}".replace(".", mark) for value in values)] for name, *values in rows]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending).writerows([ROWS[0], *cells])
    table = read(text.getvalue().encode(encoding))
    assert table.frame["sample"].to_list() == [row[0] for row in rows]
    assert np.allclose(table.matrix(["carbon", "ash"]) * 100, [row[1:] for row in rows])


@given(st.binary(max_size=200) | st.text(alphabet='C,;"\n\r\t 1.<%é', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(content):
    try:
        table = read(content)
    except InputError as error:
        assert "lab.csv" in str(error)
    else:
        assert len(table.lines) == len(table) > 0


def test_the_stated_number_of_columns_is_within_the_limit():
    header = ",".join(f"x{place}" for place in range(limits.MAX_COLUMNS))
    assert len(read(f"{header}\n{','.join(['0.5'] * limits.MAX_COLUMNS)}\n").columns) == 20_000
