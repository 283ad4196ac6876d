import errno
import io
import os

import polars as pl
import pytest

from biocalor import InputError, hhv
from biocalor.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab.csv").write_text("sample,C,H,N\n<script>alert(1)</script>\x1b[2J,50,6,0.2\n")

    def run(command):
        return main(command.split()), *capsys.readouterr()

    return run


def test_standard_output_holds_only_the_table(run):
    status, out, err = run("hhv predict lab.csv -o - --verbose")
    assert status == 0 and '"C" as carbon' in err
    assert pl.read_csv(io.StringIO(out))["predicted_hhv_dry"].equals(hhv.predict("lab.csv")["predicted_hhv_dry"])


def test_three_lines_need_attention_and_rows_that_share_a_problem_count_together(run, tmp_path):
    rows = [f"lot {n},50,6,0.2,{39.5 + n / 10},2" for n in range(5)] + ["hot,50,6,30,,2", "wet,50,14,0.2,,2"]
    rows += ["sooty,97,1,0.2,,1", "stony,3,0.3,0.1,,96", "bad,x,6,0.2,,2", "worse,y,6,0.2,,2"]
    (tmp_path / "lab.csv").write_text("sample,C,H,N,O,ash\n" + "\n".join(rows))
    lines = run("hhv predict lab.csv --basis dry")[2].splitlines()
    errors, *warnings = (line for line in lines if line.startswith("lab.csv, row"))
    assert "row 11 (bad) and 1 more row: C:" in errors and len(warnings) == 3
    assert "row 2 (lot 0) and 4 more rows: Ash + C" in warnings[0] and "--verbose lists" in warnings[-1]
    assert not any("Columns read" in line for line in lines)


def test_a_guess_always_shows(run):
    assert "Basis: dry (assumed" in run("hhv predict lab.csv")[2]


def test_a_bad_row_gives_status_1_and_the_output(run, tmp_path):
    (tmp_path / "lab.csv").write_text("sample,C\ngood,50\n\nbad,x\n")
    status, _, err = run("hhv predict lab.csv -o out.csv")
    assert status == 1 and "lab.csv, row 4 (bad)" in err
    assert pl.read_csv("out.csv")["status"].to_list() == ["ok", "error"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("hhv predict absent.csv", "absent.csv cannot be read"),
        ("hhv predict lab.csv -o ./lab.csv", "never overwritten"),
        ("hhv predict lab.csv --report lab.csv", "never overwritten"),
        ("hhv predict lab.csv -o out.txt", "must end in"),
        ("hhv predict lab.csv -o no/out.csv", "no such folder"),
        ("hhv predict lab.csv --column carbon", "--column NAME=VALUE"),
        ("hhv predict lab.csv --basis wet", "--basis"),
        ("hhv predict lab.csv --model lab.csv", "not a biocalor model"),
        ("fuel blend lab.csv --max ash=lots", '"lots" cannot be read'),
    ],
)
def test_nothing_could_be_done(run, command, cause):
    status, out, err = run(command)
    assert (status, out) == (2, "") and cause in err


def test_users_text_stays_text(run, tmp_path):
    _, out, _ = run("hhv predict lab.csv --report page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "\x1b" not in out and "<script>alert" not in page and "&lt;script&gt;alert" in page


def test_examples_keep_what_is_there(run, tmp_path):
    (tmp_path / "fuels.csv").write_text("mine")
    assert run("examples .")[0] == 0
    assert (tmp_path / "fuels.csv").read_text() == "mine" and (tmp_path / "pellet_classes.csv").exists()


def test_model_show(run):
    assert "kind: hhv-typed" in run("model show default")[1]


@pytest.mark.parametrize(
    ("command", "kept", "cause"),
    [
        ("hhv predict lab.csv --report keep.biocalor", "keep.biocalor", "must end in .html"),
        ("hhv predict lab.csv --report keep.pdf", "keep.pdf", "must end in .html"),
        ("hhv train lab.csv -o notes.xlsx", "notes.xlsx", "name of a table"),
        ("hhv predict lab.csv -o locked.csv", "locked.csv", "write-protected"),
    ],
)
def test_a_file_of_another_kind_or_a_protected_one_is_kept(run, tmp_path, command, kept, cause):
    (path := tmp_path / kept).write_text("mine")
    path.chmod(0o444 if "locked" in kept else 0o644)
    status, _, err = run(command)
    assert (status, path.read_text()) == (2, "mine") and cause in err


def test_a_result_never_overwrites_its_input(run):
    with pytest.raises(InputError, match="never overwritten"):
        hhv.predict.run("lab.csv").save("lab.csv")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_failed_write_is_one_line_and_leaves_nothing(run, tmp_path, monkeypatch, suffix):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert run(f"hhv predict lab.csv -o out.{suffix}") == (
        2,
        "",
        f"Error: out.{suffix} cannot be written: No space left on device.\n",
    )
    assert [path.name for path in tmp_path.iterdir()] == ["lab.csv"]


def test_a_report_cannot_send_a_chart_to_the_cloud(run, tmp_path):
    run("hhv predict lab.csv --report page.html")
    assert "showSendToCloud: false" in (tmp_path / "page.html").read_text("utf-8")
