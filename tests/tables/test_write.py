import csv
import errno
import json
import os
import subprocess
import sys
from datetime import datetime, timedelta

import openpyxl
import polars as pl
import pytest

from biocalor import Result
from biocalor.errors import InputError
from biocalor.tables.read import read_table

TEXTS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "{=A1}", "-1.5", "http://example.org"]
RESULT = Result(
    pl.DataFrame({"=name": TEXTS, "value": [-1.5] * 7, "code": ["007"] * 7}), ["=message"], job="hhv predict"
)


def test_csv_keeps_formulas_as_text_and_negative_numbers_as_numbers(tmp_path):
    RESULT.save(tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[0] == "'=name"
    assert [row[0] for row in rows] == ["'=1+1", "'+cmd|x", "'-2+3", "'@SUM(A1)", *TEXTS[4:]]
    assert {row[1] for row in rows} == {"-1.5"}


def test_xlsx_holds_no_formula(tmp_path):
    RESULT.save(tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert list(book["results"].values)[1:] == [(text, -1.5, "007") for text in (*TEXTS[:5], -1.5, TEXTS[6])]
    assert ("biocalor", RESULT.about["biocalor"]) in book["about"].values


@pytest.mark.parametrize("suffix", [".json", ".parquet", ".xlsx"])
def test_output_reads_back(tmp_path, suffix):
    RESULT.save(tmp_path / f"out{suffix}")
    assert read_table(tmp_path / f"out{suffix}").frame.equals(RESULT.frame)
    if suffix == ".json":
        assert json.loads((tmp_path / "out.json").read_text())["about"]["job"] == "hhv predict"


def test_accents_get_the_mark_that_excel_needs(tmp_path):
    Result(pl.DataFrame({"sample": ["Piña"]})).save(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == "sample\nPiña\n".encode("utf-8-sig")


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        RESULT.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_kill_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "model.biocalor").write_text("earlier")
    script = "import os, sys\nfrom biocalor.tables.files import atomic_write\nwith atomic_write(sys.argv[1]) as out:"
    assert (
        subprocess.run(
            [sys.executable, "-c", f"{script} out.write(b'half'); out.flush(); os._exit(9)", path]
        ).returncode
        == 9
    )
    assert path.read_text() == "earlier"


def test_a_column_of_numbers_dates_and_text_keeps_each_kind(tmp_path):
    Result(pl.DataFrame({"name": list("abcd"), "due": ["12.5", "2025-03-04", "7", "open"]})).save(tmp_path / "out.xlsx")
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx")["results"]["B"][1:]]
    assert cells == [12.5, datetime(2025, 3, 4), 7, "open"]


def test_durations_and_times_stay_such(tmp_path):
    frame = pl.DataFrame({"name": ["a"], "held": ["0:30:00"], "taken": ["2025-03-05T14:30:00"]})
    Result(frame).save(tmp_path / "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx")["results"].values
    assert row == ("a", timedelta(minutes=30), datetime(2025, 3, 5, 14, 30))
