import numpy as np
import pandas as pd
import polars as pl
import pytest

from biocalor import InputError, nir
from biocalor.nir.pretreatment.grids import Regridding, covered
from biocalor.nir.reading.references import References
from biocalor.nir.spectra import renumbered
from biocalor.tables.files import File

NM = np.arange(1100.0, 2100, 20)
A = (
    np.array([[0.2], [0.25], [0.3]])
    + 0.3 * np.exp(-(((NM - 1450) / 60) ** 2))
    + 0.5 * np.exp(-(((NM - 1930) / 60) ** 2))
)


def text(rows, separator=",", name="spectra.csv"):
    return File(name, "\n".join(separator.join(map(str, row)) for row in rows).encode())


def by_rows(values=A, headers=NM, names="abc", first="sample", **options):
    return text([[first, *headers], *([name, *row] for name, row in zip(names, values, strict=True))], **options)


def by_columns(axis=NM, names="abc", first="wavelength", above=()):
    return text([[first, *names], *above, *([place, *column] for place, column in zip(axis, A.T, strict=True))])


@pytest.mark.parametrize(
    "source",
    [
        by_rows(),
        by_rows(A[:, ::-1], NM[::-1]),
        by_rows(headers=1e7 / NM),
        by_rows(headers=[f"{1e7 / nm:.6f} cm-1" for nm in NM]),
        by_rows(headers=[f"X{nm:g}" for nm in NM], first=""),
        by_rows(headers=[f"NIR.{nm:g} nm" for nm in NM], first="Sample ID"),
        by_rows(headers=[f"{nm:e}" for nm in NM], first="what"),
        by_rows(headers=NM / 1000),
        by_rows(10**-A),
        by_rows(100 * 10**-A),
        File("commas.csv", by_rows(separator=";").data.replace(b".", b",")),
        by_columns(),
        by_columns(first=""),
        text([["", "nm", *"abc"], *([row, nm, *A[:, row]] for row, nm in enumerate(NM))]),
        by_columns(1e7 / NM, first="Wavenumber (cm-1)"),
        pd.DataFrame(A, index=list("abc"), columns=NM),
        [by_rows(A[:1], names="a"), by_rows(A[1:, ::-1], 1e7 / NM[::-1], "bc")],
    ],
)
def test_every_layout_unit_and_scale_gives_the_same_spectra(source):
    spectra = nir.read_spectra(source)
    np.testing.assert_allclose(spectra.wavelengths, NM)
    np.testing.assert_allclose(spectra.values, A)
    assert spectra.names.to_list() == list("abc")


def test_wavelengths_with_a_space_between_thousands():
    headers = [f"{place:,.0f}".replace(",", "\u00a0") for place in NM]
    assert nir.read_spectra(by_rows(headers=headers)).wavelengths.tolist() == NM.tolist()


def test_sample_numbers_that_look_like_wavelengths():
    values, numbers = np.tile(A, (4, 1)) * np.random.default_rng(0).uniform(1, 2, (12, 1)), np.arange(1001, 1013)
    turned = text([["", *numbers], *([place, *column] for place, column in zip(NM, values.T, strict=True))])
    for source in (by_rows(values, names=numbers, first=""), turned):
        np.testing.assert_allclose(nir.read_spectra(source).values, values)


def test_a_column_per_spectrum_keeps_repeated_names_and_rows_of_metadata():
    spectra = nir.read_spectra(by_columns(names="aab", above=[["ash", 1.5, 1.5, 3]]))
    assert spectra.names.to_list() == list("aab")
    assert References(spectra).numbers("ash").tolist() == [1.5, 1.5, 3]


def test_numbers_among_the_metadata_are_no_wavelengths():
    spectra = nir.read_spectra(text([["sample", "550", "ash", *NM], ["a", 1, 2, *A[0]]]))
    assert spectra.table.columns == ["sample", "550", "ash"]


def test_the_scale_can_be_given_and_files_may_not_disagree():
    np.testing.assert_allclose(nir.read_spectra(by_rows(10**-A), scale="absorbance").values, 10**-A)
    with pytest.raises(InputError, match=r"one\.csv looks like absorbance and two\.csv looks like reflectance"):
        nir.read_spectra([by_rows(name="one.csv"), by_rows(10**-A, name="two.csv")])


def test_a_few_blank_points_are_bridged_and_many_are_an_error():
    cells = A.astype(object)
    cells[0, 5], cells[1, 10:30] = "NA", ""
    spectra = nir.read_spectra(by_rows(cells))
    assert spectra.notes.columns()["status"].to_list() == ["warning", "error", "ok"]
    assert spectra.values[0, 5] == pytest.approx((A[0, 4] + A[0, 6]) / 2)
    assert np.isnan(spectra.values[1]).all()


def test_wavelengths_blank_throughout_are_left_out():
    cells = A.astype(object)
    cells[:, 15:20] = ""
    np.testing.assert_array_equal(nir.read_spectra(by_rows(cells)).wavelengths, np.delete(NM, range(15, 20)))


def test_a_bad_file_in_a_folder_is_a_row_and_the_others_are_read(tmp_path):
    (tmp_path / "a.csv").write_bytes(by_rows().data)
    (tmp_path / "b.csv").write_text("name,ash\nx,1\n")
    (tmp_path / "c.csv").write_bytes(by_rows(A[:, :20], NM[:20]).data)
    (tmp_path / "photo.jpg").write_text("not looked at")
    notes = nir.read_spectra(tmp_path).notes.columns()
    assert notes["status"].to_list() == ["ok"] * 3 + ["error"] * 4
    assert "b.csv holds no spectra" in notes["notes"][3]
    assert "do not cover" in notes["notes"][4]
    assert len(nir.read_spectra(str(tmp_path / "a*.csv"))) == 3


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (text([["sample", "ash"], ["a", 1]]), "holds no spectra"),
        (by_rows(headers=[1100, *NM[:-1]]), "1100 nm twice"),
        (by_rows(np.ones_like(A)), "flat line"),
        ("absent.csv", "no such file"),
        (A, "no wavelengths"),
        ([], "No spectra"),
    ],
)
def test_what_is_no_spectrum_is_refused_plainly(source, message):
    with pytest.raises(InputError, match=message):
        nir.read_spectra(source)


@pytest.mark.parametrize("pattern", [r"_\d+$", r"^(t\d)"])
def test_replicates_are_joined_only_by_the_users_pattern(pattern):
    source = by_rows(names=["t1_001", "t1_002", "t2_001"])
    assert nir.read_spectra(source).names.n_unique() == 3
    assert nir.read_spectra(source, replicates=pattern).names.to_list() == ["t1", "t1", "t2"]


def test_where_picks_rows():
    np.testing.assert_allclose(nir.read_spectra(by_rows(), where={"Sample": "B"}).values, A[1:2])
    with pytest.raises(InputError, match="No spectrum has sample=z"):
        nir.read_spectra(by_rows(), where={"sample": "z"})


def test_resampling_is_exact_for_a_cubic_and_a_gap_is_not_covered():
    source, target = np.sort(np.r_[1000:1200:4.0, 1001.5]), np.arange(1020.5, 1150, 3)
    way = Regridding.between(source, target)
    np.testing.assert_allclose(way.interpolation((source[None, way.used] - 1000) ** 3)[0], (target - 1000) ** 3)
    assert covered(np.r_[1000:1100:2.0, 1200:1300:2.0], np.array([990.0, 1051, 1150, 1298.5])).tolist() == [0, 1, 0, 1]


def test_references_are_joined_by_name_and_strays_are_reported():
    table = text([["Probe", "Ash (%)"], ["7", "1,5"], [" B ", "<0,2"], ["z", "9,0"]], ";", "lab.csv")
    labelled = References(nir.read_spectra(by_rows(names=["007", "b", "c"])), table)
    np.testing.assert_array_equal(labelled.numbers("ash"), [1.5, 0.1, np.nan])
    assert "Names with no row in lab.csv (1): c." in labelled.messages
    assert "Names with a reference but no spectrum (1): z." in labelled.messages


def test_references_that_conflict_or_match_nothing_are_refused():
    spectra = nir.read_spectra(by_rows())
    with pytest.raises(InputError, match="gives a different values of ash"):
        References(spectra, pl.DataFrame({"sample": ["a", "a"], "ash": [1, 2]})).numbers("ash")
    with pytest.raises(InputError, match="No name in"):
        References(spectra, pl.DataFrame({"sample": ["x"], "ash": [1]}))


def test_names_duplicates_and_groups_all_bind_rows_together():
    values = np.vstack([A, A[0], A[0] + 1, A[0] + 2])
    frame = pl.DataFrame({"sample": list("abbcde"), "day": [1, 2, 2, 3, 3, 4]})
    frame = frame.hstack(pl.DataFrame(values, schema=[f"{nm:g}" for nm in NM], orient="row"))
    labelled = References(nir.read_spectra(frame)).labelled(np.arange(6.0), "day")[0]
    data, rows = labelled.grouped(labelled.samples("ash", []), "day")
    assert renumbered(data.samples[np.argsort(rows)]).tolist() == [0, 1, 1, 0, 2, 3]
    assert renumbered(data.groups[np.argsort(rows)]).tolist() == [0, 1, 1, 0, 0, 2]


def test_sugarcane_as_its_authors_saved_it(reference_data):
    folder = reference_data / "nir" / "sugarcane_as_saved"
    saved = nir.read_spectra(folder, skip=folder / "References.csv")
    tidy = nir.read_spectra(reference_data / "nir" / "sugarcane.csv")
    np.testing.assert_array_equal(saved.values, tidy.values)
    sugar = References(saved, folder / "References.csv").numbers("TS")
    np.testing.assert_array_equal(sugar, References(tidy).numbers("total_sugar"))


@pytest.mark.parametrize(
    "name", ["sugarcane", "sugarcane_nirone22", "sugarcane_micronir2200", "wood_moisture", "corn", "nirsoil"]
)
def test_the_scale_of_real_spectra_is_told_both_ways(reference_data, name):
    spectra = nir.read_spectra(reference_data / "nir" / f"{name}.csv")
    reflected = nir.read_spectra(nir.Scans(name, spectra.wavelengths, 10**-spectra.values, spectra.names.to_list()))
    assert (spectra.scale, reflected.scale) == ("absorbance", "reflectance")


def test_spectra_and_references_on_two_sheets_of_one_workbook(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "lab.xlsx") as book:
        pd.DataFrame(A, pd.Index(list("abc"), name="Sample"), NM).to_excel(book, sheet_name="NIR")
        pd.DataFrame({"Sample": list("cab"), "Ash, % db": [3, 1, 2]}).to_excel(book, sheet_name="Lab", index=False)
    assert References(nir.read_spectra(path), path, wanted=["ash"]).numbers("ash").tolist() == [1, 2, 3]
