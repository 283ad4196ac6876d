import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from joblib import parallel_config

from biocalor import nir
from biocalor.cli import main
from biocalor.nir.simulation import example_tables
from biocalor.reports.page import render


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in example_tables().items():
        frame.write_csv(name)
    with parallel_config(backend="threading"):
        yield tmp_path


def run(line):
    return main(["nir", *line.split()])


def test_the_study_is_nested_leave_three_out_with_means(simulated):
    with parallel_config(backend="threading"):
        result = nir.study.run(simulated, "ash", methods="pcr,pls", pretreatments=["M1", "M4"])
    errors = result.frame.select("M1", "M4", "mean").to_numpy()
    np.testing.assert_allclose(errors[:, 2], errors[:, :2].mean(axis=1))
    np.testing.assert_allclose(errors[2], errors[:2].mean(axis=0))
    values, target, samples = (
        simulated.select(cs.matches(r"^\d")).to_numpy(),
        simulated["ash"].to_numpy(),
        np.arange(54) // 3,
    )
    predicted = [
        nir.PLS(pretreatment="M4", folds=5)
        .fit(values[samples != out], target[samples != out], samples[samples != out])
        .predict(values[samples == out])
        for out in range(18)
    ]
    assert errors[1, 1] == pytest.approx(np.sqrt(np.mean((np.concatenate(predicted) - target) ** 2)))
    assert result.tables["scans held out at random"]["mean"][-1] < errors[2, 2]


def test_the_papers_whole_table(folder):
    assert run("study nir_simulated.csv --target ash,char --folds 2 --no-random-split -o t.csv --report t.html") == 0
    table = pl.read_csv("t.csv")
    assert table.columns == ["target", "method", "M1", "M2", "M3", "M4", "mean"]
    assert table["method"].to_list() == ["PCR", "PLS", "KPLS", "SVR", "mean"] * 2
    assert "Predicted against measured char" in (folder / "t.html").read_text("utf-8")


def test_from_training_to_validation(folder, capsys):
    assert run("train nir_simulated.csv --target ash --target char --method pls -o m.biocalor --report m.html") == 0
    assert all(word in (folder / "m.html").read_text("utf-8") for word in ("RMSECV", "RPD", "RER", "VIP", "Suspect"))
    assert run("predict m.biocalor nir_simulated_new.csv --average -o p.csv --report p.html") == 0
    measured = pl.read_csv("nir_simulated_new_references.csv")
    np.testing.assert_allclose(pl.read_csv("p.csv")["predicted_ash"], measured["ash"], atol=0.3)
    assert (
        run("validate m.biocalor nir_simulated_new.csv --references nir_simulated_new_references.csv --report v.html")
        == 0
    )
    assert "rmsep" in capsys.readouterr().out
    assert run("equation m.biocalor -o e.csv --report e.html") == 0
    assert pl.read_csv("e.csv").height == 2 * 377


def test_exit_statuses_and_inputs_are_safe(folder, pls_model, capsys):
    pls_model.save("m.biocalor")
    (folder / "scans").mkdir()
    before = (folder / "nir_simulated_new.csv").rename("scans/new.csv").read_bytes()
    (folder / "scans" / "empty.csv").touch()
    assert run("predict m.biocalor scans -o out.csv") == 1
    assert pl.read_csv("out.csv")["status"].to_list() == ["error"] + ["ok"] * 12
    assert run("predict m.biocalor scans -o scans/new.csv") == 2
    assert (folder / "scans" / "new.csv").read_bytes() == before
    assert run("predict nir_simulated.csv scans") == 2
    assert "not a biocalor model" in capsys.readouterr().err


def test_names_stay_text_in_every_report(simulated):
    tag = "<img src=x>"
    frame = simulated.with_columns(pl.format(tag + "{}", name).alias(name) for name in ("sample", "species")).rename(
        {"ash": tag}
    )
    trained = nir.train(frame, tag, components=3, folds=2)
    with parallel_config(backend="threading"):
        compared = nir.study.run(frame, tag, methods="pls", folds=2)
    applied = [job.run(trained.model, frame) for job in (nir.predict, nir.validate)]
    for result in (trained, compared, *applied, nir.explore.run(frame), nir.equation.run(trained.model)):
        page = render(result)
        assert "&lt;img src=x&gt;" in page
        assert "<img src=x" not in page
        assert "\\u003cimg src=x" not in page
