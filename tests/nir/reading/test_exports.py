"""Spectra exported as columns of text: which column is the result, and on what scale."""

import numpy as np
import polars as pl
import pytest

from biocalor import nir
from biocalor.errors import InputError
from biocalor.nir.reading.formats import read_instrument
from biocalor.tables.files import File

from .built import ABSORBANCE, NM, REFLECTANCE, SIGNALS, WHITE, columns, text

EXPORTS = {
    "result.csv": columns(
        "Config:,a,,\nWavelength (nm),Absorbance (AU),Reference Signal,Sample Signal\n",
        ",",
        NM,
        ABSORBANCE,
        WHITE,
        WHITE,
    ),
    "units.txt": columns(
        "Wave ;Sample ;Dark ;Reference;Reflectance\n[nm];[counts];[counts];[counts];[%]\n\n",
        ";",
        NM,
        *SIGNALS,
        100 * REFLECTANCE,
    ),
    "signals.txt": columns("Lambda  Sample  Dark  White\n", "  ", NM, *SIGNALS),
    "letters.jaz": columns(
        ">>>>>Begin<<<<<\nW\tS\tD\tR\tP\n", "\t", NM, *SIGNALS, 100 * REFLECTANCE, footer=">>>>>End<<<<<\n"
    ),
    "pixel_first.csv": columns(
        "pixel,wavelength,intensity,reference\n", ",", np.arange(len(NM)), NM, WHITE * REFLECTANCE, WHITE
    ),
    "long.csv": pl.DataFrame(
        {"name": "bark", "gain": 16, "wavelength": NM, "intensity": WHITE * REFLECTANCE, "reference": WHITE}
    )
    .write_csv()
    .encode(),
    "padded.ttt": columns(
        "Name: U1" + "\0" * 40 + "\r\nWave;Transmittance\n[nm];[%]\n", ";", NM, 100 * REFLECTANCE, footer="\0" * 99
    ),
    "remarks.csv": columns(
        "Start Wavelength (nm):,900,,a,b,c\n,,,,,\nWavelength (nm),Absorbance,Reference,Sample,Remark\n",
        ",",
        NM,
        ABSORBANCE,
        WHITE,
        WHITE,
    ).replace(b"\r", b",fine"),
    "black.csv": columns("nm,White,Black,Target\n", ",", NM, WHITE + 90, 0 * WHITE + 90, WHITE * REFLECTANCE + 90),
    "scatter.csv": columns("nm,Reflectance,Std dev\n", ",", NM, REFLECTANCE, REFLECTANCE / 50),
    "commented.txt": columns("# oak\n# nm reflectance\n", " ", NM, REFLECTANCE),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_one_scan_in_several_columns_is_one_spectrum(name):
    spectra = nir.read_spectra(File(name, EXPORTS[name]))
    np.testing.assert_allclose(spectra.values, [ABSORBANCE], atol=4e-5)
    assert spectra.names.to_list() == [name.partition(".")[0]]


def test_spectra_side_by_side_each_with_its_axis():
    content = columns("Wavelength (nm),%R,Wavelength (nm),%R\n", ",", NM, 100 * REFLECTANCE, NM, 10 * REFLECTANCE)
    spectra = nir.read_spectra(File("pair.csv", content))
    np.testing.assert_allclose(spectra.values, [ABSORBANCE, ABSORBANCE + 1], atol=4e-5)
    assert spectra.names.n_unique() == 2


@pytest.mark.parametrize("mark", ["; ", "#", "% ", "// "])
def test_a_commented_header_names_the_spectra(mark):
    content = columns(f"{mark}two scans, dry\n{mark}Wavelength oak pine\n", "  ", NM, ABSORBANCE, 2 * ABSORBANCE)
    spectra = nir.read_spectra(File("two.txt", content))
    np.testing.assert_allclose(spectra.values, [ABSORBANCE, 2 * ABSORBANCE])
    assert spectra.names.to_list() == ["oak", "pine"]


@pytest.mark.parametrize(("whole", "ends"), [(100, -14.0), (100, 163.0), (1, -0.1), (1, 1.9)])
def test_the_scale_is_told_from_the_bulk_and_not_the_noisy_ends(whole, ends):
    values = whole * REFLECTANCE
    values[[0, 1, 2, -2, -1]] = ends
    spectra = nir.read_spectra(File("noisy.csv", text(y=values).encode()))
    np.testing.assert_allclose(spectra.values[0, 3:-2], ABSORBANCE[3:-2])
    assert spectra.notes.levels[0] == (ends < 0)


@pytest.mark.parametrize("header", ["", "nm,Absorbance\n", "nm,Reflectance\n"])
def test_counts_are_never_absorbance(header):
    with pytest.raises(InputError, match="cannot be"):
        nir.read_spectra(File("counts.csv", text(header, y=WHITE * REFLECTANCE).encode()))


def test_an_axis_may_start_in_the_ultraviolet():
    assert nir.read_spectra(File("uv.txt", text(x=NM - 822.5).encode())).wavelengths[0] == 177.5


@pytest.mark.parametrize(
    "content",
    [
        "ASD_id,1000,1002\nx,0.1,0.2\n",
        "sample,ash\n" + "".join(f"{1000 + n},2.{n}\n" for n in range(20)),
        "nm,oak,pine\n" + "".join(f"{1000 + n},1,2\n" for n in range(20)),
    ],
)
def test_tables_are_left_to_the_table_reader(content):
    assert read_instrument(File("table.csv", content.encode())) is None
