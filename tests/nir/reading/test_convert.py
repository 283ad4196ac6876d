"""Converting instrument files to one table."""

import numpy as np
import polars as pl
import pytest

from biocalor import nir
from biocalor.cli import main
from biocalor.errors import InputError
from biocalor.tables.files import File

from .built import ABSORBANCE, NM, asd, spa, text


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_converting_a_folder_again_leaves_out_the_earlier_output(tmp_path, suffix):
    for name in ("a.asd", "b.asd"):
        (tmp_path / name).write_bytes(asd())
    for _ in range(2):
        assert main(["nir", "convert", str(tmp_path), "-o", str(tmp_path / f"all.{suffix}")]) == 0
    assert nir.read_spectra(tmp_path / f"all.{suffix}").names.to_list() == ["a", "b"]


def test_convert_writes_one_table_and_reads_past_a_bad_file(tmp_path, capsys):
    (folder := tmp_path / "scans").mkdir()
    files = {"truck_001.asd": asd(), "truck_002.spa": spa(), "truck_003.asd": asd()[:900], "notes.pdf": b"%PDF"}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    arguments = ["nir", "convert", str(folder), "-o", str(tmp_path / "all.csv"), "--report", str(tmp_path / "all.html")]
    assert main(arguments) == 1
    table = pl.read_csv(tmp_path / "all.csv")
    assert table.select("sample", "status").rows() == [("truck_001", "ok"), ("truck_002", "ok"), ("truck_003", "error")]
    assert table.columns[4:] == [f"{nm:g}" for nm in NM]
    np.testing.assert_allclose(table[:2, 4:].to_numpy(), [ABSORBANCE] * 2, atol=1e-6)
    assert "truck_003.asd is cut short" in capsys.readouterr().err
    np.testing.assert_allclose(nir.read_spectra(tmp_path / "all.csv").values[0], ABSORBANCE)
    assert set(nir.convert(folder, replicates=r"_\d+$")["sample"]) == {"truck"}


def test_convert_removes_a_detector_jump_and_crops_to_a_shared_range():
    ramp = 0.3 + NM / 10_000
    jumping, shorter = text(y=ramp + 0.05 * (NM > 1800)), text(x=NM[10:], y=ramp[10:])
    files = [File("a.dpt", jumping.encode()), File("b.dpt", shorter.encode())]
    table = nir.convert(files, pretreatment="crop:1300-2400,splice:1800")
    assert table["status"].to_list() == ["ok", "ok"]
    np.testing.assert_allclose(np.diff(table[:, 4:].to_numpy()), 0.0025)
    with pytest.raises(InputError, match="nir train"):
        nir.convert(files, pretreatment="msc")
