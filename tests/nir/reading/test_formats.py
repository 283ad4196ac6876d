"""Instrument files. The small ones are built here, field by field, from each format's layout."""

import csv
import io
import struct
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor import nir
from biocalor.cli import main
from biocalor.errors import InputError
from biocalor.nir.reading.formats import read_instrument, read_traces
from biocalor.tables.files import File

NM = np.arange(1000.0, 2500, 25)
ABSORBANCE = np.round(0.3 + (NM - 1000) / 5000 + 0.2 * np.exp(-(((NM - 1450) / 60) ** 2)), 4)
REFLECTANCE = 10**-ABSORBANCE
WHITE = 20_000 + 3 * NM


def packed(size, *fields):
    data = bytearray(size)
    for offset, layout, *values in fields:
        struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def asd(version=b"as7", kind=1, taken=True, description=b"panel 3"):
    old = version == b"ASD"
    fields = (186, "B", kind), (191, "<ffB", 1000, 25, 0 if old else 2), (204, "<H", len(NM))
    header = packed(484, (0, "3s", version), *fields, (444, "<ff", 1000, 1800))
    if old:
        return header + (REFLECTANCE if kind == 1 else WHITE).astype("<f4").tobytes()
    reference = packed(20, (0, "<h", -taken), (18, "<H", len(description))) + description
    return header + (REFLECTANCE * WHITE).tobytes() + reference + (WHITE * taken).tobytes()


def spa(values=ABSORBANCE, x=3, y=17):
    directory = (294, "<H", 2), (304, "<HII", 2, 400, 140), (320, "<HII", 3, 540, 4 * len(NM))
    description = (404, "<IIIff", len(NM), x, y, NM[0], NM[-1])
    return packed(540, (0, "20s", b"Spectral Data File\r\n"), *directory, description) + values.astype("<f4").tobytes()


def spc(rows=(ABSORBANCE,), flags=0, exponent=-128, order="<", x=3, y=2, technique=0, labels=b""):
    flags |= 4 * (len(rows) > 1) | 0x20 * bool(labels)
    first = flags, 0x4B if order == "<" else 0x4C, technique, exponent, 0 if flags & 0x40 else len(NM)
    data = packed(512, (0, f"{order}BBBbIddIBB", *first, NM[0], NM[-1], len(rows), x, y), (218, "30s", labels))
    axis = NM.astype(f"{order}f4").tobytes()
    data += axis * (flags & 0xC0 == 0x80)
    for index, row in enumerate(rows):
        own, bits = exponent if exponent == -128 else exponent + index, 16 if flags & 1 else 32
        stored = row.astype(f"{order}f4") if own == -128 else (row * 2.0 ** (bits - own)).astype(f"{order}i{bits // 8}")
        data += packed(32, (1, "b", own), (16, f"{order}I", len(NM))) + axis * bool(flags & 0x40) + stored.tobytes()
    return data


def old_spc():
    integers = (ABSORBANCE * 2.0**30).astype(int).tolist()
    values = b"".join(struct.pack("<hH", value >> 16, value & 0xFFFF) for value in integers)
    return packed(256, (0, "<BBhfffBB", 0, 0x4D, 2, len(NM), NM[0], NM[-1], 3, 2)) + values


def opus(kind=4, values=ABSORBANCE):
    def parameter(key, code, content):
        return key + b"\0" + struct.pack("<hh", code, len(content) // 2) + content

    status = parameter(b"NPT", 0, struct.pack("<i", len(NM))) + parameter(b"DXU", 3, b"MI\0\0")
    for key, value in ((b"FXV", NM[0] / 1000), (b"LXV", NM[-1] / 1000), (b"CSF", 2.0)):
        status += parameter(key, 1, struct.pack("<d", value))
    status += b"END" + bytes(5)
    code, stored = 0b1111 | kind << 10, (values / 2).astype("<f4").tobytes()
    if values.ndim == 2:  # a series, with 152 bytes about each spectrum
        code |= 2 << 19
        stored = struct.pack("<6i", 0, len(values), 24, 4 * len(NM), 152, 0)
        stored += b"".join((row / 2).astype("<f4").tobytes() + bytes(152) for row in values)
    directory = (24, "<3i", code, len(stored) // 4, 72), (36, "<3i", code | 1 << 4, len(status) // 4, 72 + len(stored))
    return packed(72, (0, "<4sdiii", b"\n\n\xfe\xfe", 920622, 24, 4, 2), *directory) + stored + status


def jcamp(table=None, title="oak", form="XYDATA=(X++(Y..Y))", y="ABSORBANCE", factor=1, points=None, extra=""):
    table = table or "\n".join(f"{NM[n]:g} " + " ".join(map(str, ABSORBANCE[n : n + 6])) for n in range(0, len(NM), 6))
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ a comment\n##XUNITS=NANOMETERS\n##Y UNITS={y}\n##YFACTOR={factor}\n"
        f"{extra}##FIRSTX={NM[0]}\n##LASTX={NM[-1]}\n##NPOINTS={points or len(NM)}\n##{form}\n{table}\n##END=\n"
    ).encode()


def compressed(integers, per_line=7):
    """Differences and repeats, with the check value at the start of each line."""

    def coded(number, positive, negative):
        digits = str(abs(number))
        return (negative if number < 0 else positive)[int(digits[0])] + digits[1:]

    lines = []
    for start in range(0, len(integers), per_line):
        part = integers[start : start + per_line + 1]
        line, steps = f"{start}{coded(part[0], '@ABCDEFGHI', '@abcdefghi')}", np.diff(part)
        for run in np.split(steps, np.flatnonzero(np.diff(steps)) + 1) if len(steps) else []:
            line += coded(run[0], "%JKLMNOPQR", "%jklmnopqr") + coded(len(run), " STUVWXYZs", "") * (len(run) > 1)
        lines.append(line)
    return "\n".join(lines)


def sed(last="Reflect. %", values=100 * REFLECTANCE, measurement="REFLECTANCE"):
    cells = np.column_stack([NM, WHITE, WHITE * REFLECTANCE, values])
    rows = "".join(" {:.1f}\t{:.6E}\t{:.6E}\t{:.6f}\r\n".format(*row) for row in cells)
    header = f"Comment: \r\nVersion: 2.3\r\nMeasurement: {measurement}\r\nChannels: {len(NM)}\r\nData:\r\n"
    return f"{header}Wvl\tRad. (Ref.)\tRad. (Target)\t{last}\r\n{rows}".encode()


def sig():
    """The first detector runs 100 nm into the second, where it reads 1%, and the second starts as badly."""
    rows = [(x, 100 * r if x <= 1400 else 1) for x, r in zip(NM, REFLECTANCE, strict=True) if x <= 1450]
    rows += [(x, 100 * r if x > 1400 else 1) for x, r in zip(NM, REFLECTANCE, strict=True) if x >= 1350]
    body = "".join(f"{x:.1f}  {x:.2f}  {x * r / 100:.2f}  {r:.6f}\n" for x, r in rows)
    return f"/*** Spectra Vista SIG Data ***/\ninstrument= HI: 1 (HR-1024i)\ndata= \n{body}".encode()


def text(header="", separator=",", x=NM, y=ABSORBANCE, end="\n"):
    return header + "".join(f"{a}{separator}{b}{end}" for a, b in zip(x, y, strict=True))


def integer_asd(dtype, white_dtype):
    header = asd()[:199] + b"\1" + asd()[200:484]
    reference = packed(20, (0, "<h", -1))
    counts = np.round(REFLECTANCE * 60_000).astype(dtype)
    return header + counts.tobytes() + reference + np.full(len(NM), 60_000, white_dtype).tobytes()


def columns(header, separator, *values, footer=""):
    rows = "".join(separator.join(f"{cell:.6f}" for cell in row) + "\r\n" for row in zip(*values, strict=True))
    return (header + rows + footer).encode()


def ntuples(*pages):
    head = (
        "##TITLE=run\n##JCAMP-DX=5.00\n##DATA TYPE=INFRARED SPECTRUM\n##NTUPLES=INFRARED SPECTRUM\n"
        "##VAR_NAME=WAVELENGTH, ABSORBANCE, TIME\n##SYMBOL=X, Y, T\n##UNITS=NANOMETERS, ABSORBANCE, SECONDS\n"
        f"##VAR_DIM={len(NM)}, {len(NM)}, {len(pages)}\n##FIRST={NM[0]}, 0, 1\n##LAST={NM[-1]}, 0, 2\n"
        "##FACTOR=1, 1E-4, 1\n"
    )
    body = "".join(
        f"##PAGE=T={n}\n##DATA TABLE=(X++(Y..Y)), XYDATA\n{compressed(page)}\n" for n, page in enumerate(pages)
    )
    return f"{head}{body}##END NTUPLES=INFRARED SPECTRUM\n##END=\n".encode()


DARK = np.full(len(NM), 600.0)
SIGNALS = WHITE * REFLECTANCE + DARK, DARK, WHITE + DARK
INTEGERS = np.round(ABSORBANCE * 1e4).astype(int).tolist()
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


def test_each_page_of_ntuples_is_a_spectrum():
    spectra = nir.read_spectra(File("run.jdx", ntuples(INTEGERS, [2 * n for n in INTEGERS])))
    np.testing.assert_allclose(spectra.values, [ABSORBANCE, 2 * ABSORBANCE])
    assert spectra.names.to_list() == ["run T=0", "run T=1"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_converting_a_folder_again_leaves_out_the_earlier_output(tmp_path, suffix):
    for name in ("a.asd", "b.asd"):
        (tmp_path / name).write_bytes(asd())
    for _ in range(2):
        assert main(["nir", "convert", str(tmp_path), "-o", str(tmp_path / f"all.{suffix}")]) == 0
    assert nir.read_spectra(tmp_path / f"all.{suffix}").names.to_list() == ["a", "b"]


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


def foss_file(folder):
    pytest.importorskip("wai.spectralio")
    from wai.spectralio.api import Spectrum
    from wai.spectralio.nir import Writer

    spectra = [Spectrum(name, list(NM), list(gain * ABSORBANCE), {}) for name, gain in (("oak", 1), ("pine", 2))]
    options = {"segment-widths": len(NM), "start-points": 1000, "increments": 25, "end-points": NM[-1]}
    Writer([f"--{key}={value}" for key, value in options.items()]).write(spectra, str(folder / "set.nir"))
    return (folder / "set.nir").read_bytes()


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


def test_real_files_match_other_readers_or_are_refused(reference_data):
    folder = reference_data / "instruments"
    refused = {"spa/cylohex.spa": "Raman", "spc/s_xy.spc": "chromatogram", "asd/v7sample00000.asd": "radiance"}
    for row in csv.DictReader(io.StringIO((folder / "expected.csv").read_text())):
        file = File(row["file"], (folder / row["file"]).read_bytes())
        if file.name in refused:
            with pytest.raises(InputError, match=f"{file.name} .*{refused[file.name]}"):
                nir.read_spectra(file)
            continue
        spectra = nir.read_spectra(file)
        assert (~spectra.notes.failed).sum() == int(row["n_spectra"]), file.name
        first = next(iter(read_traces(file)), None)
        positions, values = (first.positions, first.values) if first else (spectra.wavelengths, spectra.values)
        overlapping = 26 * ("overlaps kept" in row["note"])
        assert len(positions) == int(row["n_points"]) - overlapping, file.name
        expected = [float(row[name]) for name in ("first_x", "last_x", "first_y")]
        assert [positions[0], positions[-1], values[0, 0]] == pytest.approx(expected, rel=1e-6), file.name


@pytest.mark.parametrize("name", ["BRUKER1.JCM", "PE1800.DX", "SPECFILE.DX"])
def test_whole_jcamp_spectra_match_the_jcamp_package(reference_data, name):
    path = reference_data / "instruments" / "jcamp" / name
    theirs = pytest.importorskip("jcamp").readfile(str(path))
    np.testing.assert_allclose(read_traces(File(name, path.read_bytes()))[0].values[0], theirs["y"])
