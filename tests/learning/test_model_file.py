import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor import InputError, hhv
from biocalor.learning.model_file import ModelFile, read_model
from biocalor.tables.files import File

FIXTURES = Path(__file__).parent.parent / "fixtures" / "models"
EXPECTED = json.loads((FIXTURES / "hhv-expected.json").read_text())
WHOLE = (FIXTURES / "hhv-linear.biocalor").read_bytes()


def repacked(member, change):
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return File("m.biocalor", packed.getvalue())


@pytest.mark.parametrize("kind", ["default", "adapted", "network", "linear"])
def test_files_of_format_1_give_their_stored_answers(kind):
    frame = hhv.predict(EXPECTED["samples"], model=FIXTURES / f"hhv-{kind}.biocalor")
    assert frame.select("predicted_hhv_dry", "predicted_hhv_dry_high").to_numpy() == pytest.approx(
        np.array(EXPECTED[kind])
    )


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(InputError, match="Upgrade biocalor"):
        read_model(repacked("manifest.json", lambda data: data.replace(b'"format": 1', b'"format": 2')))


def test_an_edited_file_is_refused():
    with pytest.raises(InputError, match="damaged"):
        read_model(repacked("coefficients.npy", lambda data: data[:-1] + b"\x00"))


def test_a_pickle_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(content := io.BytesIO(), np.array([Trap()]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        read_model(repacked("coefficients.npy", lambda _: content.getvalue()))
    assert not (tmp_path / "ran").exists()


def test_a_model_for_another_job_is_refused(wood):
    with pytest.raises(InputError, match="kind nir"):
        hhv.predict(wood, model=ModelFile("nir", {}, {}))


@pytest.mark.parametrize("kind", ["default", "adapted", "network", "linear"])
@pytest.mark.parametrize("spoil", [lambda array: array[:-1], lambda array: array * np.nan])
def test_parts_that_do_not_fit_give_no_number(kind, spoil):
    model = read_model(FIXTURES / f"hhv-{kind}.biocalor")
    for name, array in model.arrays.items():
        foreign = ModelFile(model.kind, model.manifest, {**model.arrays, name: spoil(array)})
        with pytest.raises(InputError, match="damaged"):
            hhv.predict(EXPECTED["samples"], model=File("m.biocalor", foreign.to_bytes()))


@given(st.integers(0, len(WHOLE) - 1), st.binary(min_size=1, max_size=4), st.booleans())
def test_damage_is_refused_or_harmless(place, noise, cut):
    damaged = WHOLE[:place] + noise + (b"" if cut else WHOLE[place + len(noise) :])
    try:
        model = read_model(File("m.biocalor", damaged))
    except InputError as error:
        assert "m.biocalor" in str(error)
    else:
        assert model.checksum == read_model(File("m.biocalor", WHOLE)).checksum
