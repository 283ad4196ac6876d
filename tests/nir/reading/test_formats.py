"""Each instrument format gives its spectrum, and a damaged file a message."""

import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor import nir
from biocalor.errors import InputError
from biocalor.nir.reading.formats import read_instrument, read_traces
from biocalor.tables.files import File

from .built import (
    ABSORBANCE,
    INTEGERS,
    NM,
    REFLECTANCE,
    SIGNALS,
    asd,
    columns,
    compressed,
    foss_file,
    integer_asd,
    jcamp,
    ntuples,
    old_spc,
    opus,
    sed,
    sig,
    spa,
    spc,
    text,
)

FILES = {
    "version7.asd": asd(),
    "raw_with_reference.asd": asd(b"as8", kind=0, description=b""),
    "shown_as_absorbance.asd": asd(kind=8),
    "version1.000": asd(b"ASD"),
    "radiance_with_reference.asd": asd(kind=2),
    "short_integers.asd": integer_asd("<u2", "<u2"),
    "long_integers.asd": integer_asd("<i4", "<f8"),
    "pages.jdx": ntuples(INTEGERS),
    "absorbance.spa": spa(),
    "percent.SPA": spa(100 * REFLECTANCE, y=11),
    "kubelka.spa": spa((1 - REFLECTANCE) ** 2 / (2 * REFLECTANCE), y=20),
    "floats.spc": spc(),
    "integers.spc": spc(exponent=2),
    "short.spc": spc(flags=1, exponent=1),
    "big_endian.spc": spc(exponent=2, order=">"),
    "listed_axis.spc": spc(flags=0x80),
    "own_axis.spc": spc(flags=0xC0),
    "percent.spc": spc([100 * REFLECTANCE], y=129),
    "fraction.spc": spc([REFLECTANCE], y=128),
    "labelled.spc": spc([100 * REFLECTANCE], x=0, y=0, labels=b"Wavelength (nm)\0%R\0"),
    "old.spc": old_spc(),
    "absorbance.0": opus(),
    "reflectance.12": opus(12, REFLECTANCE),
    "plain.dx": jcamp(),
    "packed.jdx": jcamp("1000" + "".join(f"{n:+}" for n in INTEGERS), factor=1e-4),
    "exponents.dx": jcamp("1.0E+03 " + " ".join(f"{a:.4E}" for a in ABSORBANCE)),
    "commas.dx": jcamp("1000 " + " ".join(map(str, ABSORBANCE)).replace(".", ",")),
    "compressed.jcm": jcamp(compressed(INTEGERS), factor="1,0E-4"),
    "pairs.txt": jcamp(text(end="; "), form="XYPOINTS=(XY..XY)"),
    "percent.sed": sed(),
    "fraction.sed": sed("Reflect. [1.0]", REFLECTANCE),
    "signals_only.sed": sed("Chan.#", NM),
    "commas.sed": sed().replace(b".", b",").replace(b"t,", b"t."),
    "overlap.sig": sig(),
    "bare.dpt": text().encode(),
    "headed.csv": text("wavelength,absorbance\r\n", end="\r\n").encode(),
    "german.txt": text("Wellenlänge;Wert\n", ";").replace(".", ",").encode("cp1252"),
    "unicode.txt": text("nm\t%R\n", "\t", y=100 * REFLECTANCE).encode("utf-16"),
    "wavenumbers.prn": text("", "   ", x=np.round(1e7 / NM, 8)).encode(),
    "micrometres.asc": (text("A title\nBegin\n", " ", x=NM / 1000) + "End of data\n").encode(),
}
REFUSED = {
    "radiance.asd": (asd(kind=2, taken=False), "radiance"),
    "no_reference.asd": (asd(kind=0, taken=False), "white reference"),
    "counts.001": (asd(b"ASD", kind=0), "white reference"),
    "raman.spa": (spa(x=32, y=31), "Raman"),
    "raman.spc": (spc(technique=11), "Raman"),
    "minutes.spc": (spc(x=5), "chromatogram"),
    "other_maker.spc": (bytes(600), "another maker"),
    "raman.0": (opus(10), "Raman"),
    "single_beam.0": (opus(1), "single-beam"),
    "raman.dx": (jcamp(extra="##DATA TYPE=RAMAN SPECTRUM\n"), "Raman"),
    "peaks.dx": (jcamp("1000,1", form="PEAK TABLE=(XY..XY)"), "peak table"),
    "energy.sed": (sed("Chan.#", NM, "DIRECT_ENERGY"), "radiance"),
    "pixels.txt": (text(x=np.arange(1, 61)).encode(), "no wavelengths"),
    "no_white.txt": (columns("nm Sample Dark\n", " ", NM, *SIGNALS[:2]), "white reference"),
    "raman.txt": (text("Raman shift (cm-1),Intensity\n").encode(), "Raman"),
    "wrong_check.dx": (jcamp("1 A0JJ\n3 B0JJ", points=5), "check value"),
    "endless.dx": (jcamp("1 A0%s99999999", points=900_000_000), "too short"),
    "many_repeats.dx": (jcamp("1 A0%s99999999"), "more values"),
    "loop.0": (opus().replace(b"NPT\0\0\0\2\0", b"NPT\0\0\0\xfc\xff"), "negative size"),
    "broken_line.dpt": (text().replace("\n1500.0,", "\n1500.0\n").encode(), "line 21"),
    "cut.dpt": (text(y=[f"{value:.5f}" for value in ABSORBANCE]).encode()[:-3], "last number"),
    "huge.spc": (spc()[:4] + b"\xff\xff\xff\x7f" + spc()[8:], "header calls for"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_absorbance_under_the_files_name(name):
    spectra = nir.read_spectra(File(name, FILES[name]))
    np.testing.assert_allclose(spectra.wavelengths, NM)
    np.testing.assert_allclose(spectra.values, [ABSORBANCE], atol=4e-5)
    stem, _, suffix = name.partition(".")
    assert spectra.names.to_list() == [name if suffix.isdigit() else stem]


def test_each_page_of_ntuples_is_a_spectrum():
    spectra = nir.read_spectra(File("run.jdx", ntuples(INTEGERS, [2 * n for n in INTEGERS])))
    np.testing.assert_allclose(spectra.values, [ABSORBANCE, 2 * ABSORBANCE])
    assert spectra.names.to_list() == ["run T=0", "run T=1"]


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_file_and_the_reason(name):
    data, reason = REFUSED[name]
    with pytest.raises(InputError, match=f"^{name} .*{reason}"):
        nir.read_spectra(File(name, data))


@pytest.mark.parametrize("flags", [0, 0x80, 0xC0])
def test_each_spc_subfile_has_its_own_exponent(flags):
    spectra = nir.read_spectra(File("run.spc", spc([ABSORBANCE, 2 * ABSORBANCE], flags, exponent=2)))
    np.testing.assert_allclose(spectra.values, [ABSORBANCE, 2 * ABSORBANCE], atol=1e-8)
    assert spectra.names.to_list() == ["run_1", "run_2"]


def test_an_opus_series_gives_every_spectrum():
    series = np.array([ABSORBANCE, 2 * ABSORBANCE])
    np.testing.assert_allclose(nir.read_spectra(File("run.0", opus(values=series))).values, series, rtol=1e-6)


@pytest.mark.parametrize("link", [b"", b"##TITLE=all\n##JCAMP-DX=5\n##DATA TYPE=LINK\n##BLOCKS=3\n"])
def test_every_jcamp_block_is_read_with_its_references(link):
    oak = jcamp(extra="##CONCENTRATIONS=(NCU)\n(<ash>, 0.4, %)\n(moisture,8.5,%)\n")
    peaks = jcamp("1000,1", "peaks", "PEAK TABLE=(XY..XY)")
    pine = jcamp(
        compressed([2 * n for n in INTEGERS]), "pine", factor=1e-4, extra="##CONCENTRATIONS=(NCU)\nash,0.3,%\n"
    )
    result = nir.convert.run(File("set.dx", link + oak + peaks + pine + b"##END=" * bool(link)))
    assert result.frame.select("sample", "ash", "moisture").rows() == [("oak", "0.4", "8.5"), ("pine", "0.3", None)]
    assert result.frame["1450"].to_list() == pytest.approx([0.59, 1.18])
    assert any("peak table" in message for message in result.messages)


@given(
    st.lists(st.tuples(st.integers(-30_000, 30_000), st.integers(1, 25)), min_size=2, max_size=20), st.integers(1, 60)
)
def test_compressed_jcamp_gives_back_any_integers(runs, per_line):
    integers = np.cumsum([step for step, count in runs for _ in range(count)]).tolist()
    [traces] = read_traces(File("any.dx", jcamp(compressed(integers, per_line), points=len(integers))))
    assert traces.values[0].tolist() == integers


def test_a_repeat_after_a_plain_value_repeats_the_value():
    [traces] = read_traces(File("any.dx", jcamp("1 A0JB0T", points=4)))
    assert traces.values[0].tolist() == [10, 11, 20, 20]


@given(st.sampled_from(sorted(FILES)), st.data())
def test_a_truncated_file_is_refused_by_name_or_lacks_nothing(name, data):
    whole = FILES[name]
    try:
        cut = read_traces(File(name, whole[: data.draw(st.integers(1, len(whole) - 1))]))
    except InputError as error:
        assert str(error).startswith(name)
        return
    for traces in cut:  # bare columns cannot show that rows are missing, and SIG shows it only by the range
        expected = read_traces(File(name, whole))[0].values
        unsure = name.endswith((".dpt", ".csv", ".txt", ".prn", ".asc", ".sig"))
        points = traces.values.shape[1] - 1 if unsure else expected.shape[1]
        np.testing.assert_array_equal(traces.values[:, :points], expected[:, :points])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", sorted({name.partition(".")[2].lower(): name for name in FILES}.values()))
@given(data=st.data())
def test_a_corrupt_file_gives_spectra_or_a_message_in_bounded_memory(name, data):
    content = bytearray(FILES[name])
    extremes = [b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", bytes(4), b"9999999999", b"\0\0\xc0\x7f", b"\n"]
    for _ in range(data.draw(st.integers(1, 4))):
        place = data.draw(st.integers(0, len(content) - 1) | st.sampled_from([4, 24, 191, 204, 294, 404]))
        patch = data.draw(st.sampled_from(extremes) | st.binary(min_size=1, max_size=4))
        content[place : place + len(patch)] = patch
    read_instrument(File(name, FILES[name]))  # imports are not the file's doing
    tracemalloc.start()
    try:
        for scans in read_instrument(File(name, bytes(content))) or []:
            assert scans.values.shape == (len(scans.names), len(scans.positions))
    except InputError as error:
        assert str(error).startswith(name)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 20e6


def test_foss_files_are_read_and_a_short_one_is_refused(tmp_path):
    data = foss_file(tmp_path)
    spectra = nir.read_spectra(File("set.NIR", data))
    assert spectra.names.to_list() == ["oak", "pine"]
    np.testing.assert_allclose(spectra.values, [ABSORBANCE, 2 * ABSORBANCE], rtol=1e-6)
    with pytest.raises(InputError, match=r"set\.NIR is cut short"):
        nir.read_spectra(File("set.NIR", data[: len(data) // 2]))


def test_foss_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "wai.spectralio.foss.serialisers", None)
    with pytest.raises(InputError, match=r"\[foss\]"):
        nir.read_spectra(File("set.nir", bytes(2000)))
