"""Public instrument files, against other readers."""

import csv
import io

import numpy as np
import pytest

from biocalor import nir
from biocalor.errors import InputError
from biocalor.nir.reading.formats import read_traces
from biocalor.tables.files import File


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
