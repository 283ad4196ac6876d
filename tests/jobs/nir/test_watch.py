import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from biocalor import nir
from biocalor.cli import main
from biocalor.errors import InputError
from biocalor.jobs.nir.watch import Answering
from biocalor.nir.monitoring import watcher as watching
from biocalor.nir.monitoring.ewma import Chart
from biocalor.nir.monitoring.table import ResultsTable, sole_writer
from biocalor.nir.simulation import SPECIES, WAVELENGTHS, simulated_samples, simulated_scans, spectra_table


def scans(count, seed, species=tuple(SPECIES)):
    random = np.random.default_rng(seed)
    samples = simulated_samples((list(species) * count)[:count], [f"s{n}" for n in range(count)], random)
    return samples.references.select("sample", "ash"), simulated_scans(samples, 1, random)


def as_text(values):
    return "".join(f"{x:g},{y:.6f}\n" for x, y in zip(WAVELENGTHS, values, strict=True))


@pytest.fixture(scope="module")
def model():
    return nir.load_calibration(nir.train(spectra_table(*scans(48, 0)), "ash", pretreatment="snv").model)


@pytest.fixture
def plant(model, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    table = tmp_path / "results.csv"

    def deliver(values, first=0):
        for number, row in enumerate(values, first):
            (folder / f"truck_{number:03}.dpt").write_text(as_text(row))

    def run(**options):
        return nir.watch.run(model, folder, table, once=True, settle=0, interval=0.01, **options)

    return SimpleNamespace(folder=folder, table=table, deliver=deliver, run=run, rows=lambda: pl.read_csv(table))


@pytest.fixture
def look(model, plant, monkeypatch):
    """Looks at the folder at a given second, with a settling time of 2 s."""
    watcher, clock = (
        watching.Watcher(Answering(model, {}), ["ash"], {}, "model", plant.folder, plant.table, 2),
        SimpleNamespace(time=time.time),
    )
    monkeypatch.setattr(watching, "time", clock)

    def at(second):
        clock.monotonic = lambda: second
        return sum(watcher.poll())

    return at


def test_rows_equal_those_of_predict_and_a_restart_adds_only_new_files(model, plant):
    values = scans(5, 1)[1]
    plant.deliver(values[:3])
    assert plant.run().frame.height == 3
    plant.deliver(values[3:], 3)
    os.utime(plant.folder / "truck_000.dpt")
    assert plant.run().frame["sample"].to_list() == ["truck_003", "truck_004"]
    assert plant.run().frame.is_empty()
    columns = ["sample", "predicted_ash", "predicted_ash_low", "predicted_ash_high", "status"]
    assert plant.rows()[columns].equals(nir.predict(model, plant.folder)[columns])


def test_a_kill_at_any_byte_neither_repeats_nor_skips(plant):
    references, values = scans(5, 1)
    plant.deliver(values[:2])
    spectra_table(references[2:], values[2:]).write_csv(plant.folder / "three.csv")
    (plant.folder / "bad.asd").write_bytes(b"as7" + bytes(600))
    plant.run()
    whole, expected = plant.table.read_bytes(), plant.rows().drop("id")
    ends = [place for place, byte in enumerate(whole) if byte == 10]
    for size in sorted({0, 2, *(end + shift for end in ends for shift in (-60, -25, -17, -5, 0, 1))}):
        plant.table.write_bytes(whole[:size])
        plant.run()
        assert plant.rows().drop("id").equals(expected), size


def test_a_half_written_file_is_waited_for(plant, look):
    text, path = as_text(scans(1, 1)[1][0]), plant.folder / "slow.dpt"
    path.write_text(text[:2000])
    assert [look(0), look(1), look(3)] == [0, 0, 0]
    path.write_text(text[:-5])  # a whole spectrum to look at, but its last number is cut
    assert [look(4), look(7)] == [0, 0]
    path.write_text(text)
    assert [look(8), look(9), look(10), look(60)] == [0, 0, 1, 0]
    assert plant.rows()["status"].to_list() == ["ok"]


def test_a_bad_file_gets_one_error_row_and_another_chance_when_it_changes(plant, look):
    values = scans(2, 1)[1]
    plant.deliver(values[:1])
    for name, content in {"bad.dpt": b"\x01\x02" * 50, "empty.asd": b""}.items():
        (plant.folder / name).write_bytes(content)
    assert [look(0), look(2), look(9), look(10), look(99)] == [0, 1, 0, 2, 0]
    (plant.folder / "bad.dpt").write_text(as_text(values[1]))
    assert [look(100), look(102)] == [0, 1]
    assert plant.rows()["status"].to_list() == ["ok", "error", "error", "ok"]
    assert all(name in note for name, note in plant.rows()[1:3].select("file", "notes").rows())


def test_files_refused_under_a_wrong_option_are_answered_once_it_is_put_right(plant):
    plant.deliver(10 ** -scans(2, 1)[1])
    assert plant.run().frame["status"].to_list() == ["error", "error"]
    assert plant.run().frame.is_empty()
    assert plant.run(scale="reflectance").frame["predicted_ash"].count() == 2


def test_a_growing_table_and_a_reused_name_give_only_their_new_spectra(plant):
    references, values = scans(6, 1)
    for count in (2, 4):
        spectra_table(references[:count], values[:count]).write_csv(plant.folder / "log.csv")
        plant.deliver(values[3 + count // 2 :][:1])
        assert plant.run().frame.height == 3
    assert sorted(plant.rows()["sample"]) == ["s0", "s1", "s2", "s3", "truck_000", "truck_000"]


def test_files_wait_while_the_table_cannot_be_written(plant, look, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    plant.deliver(scans(2, 1)[1])
    with monkeypatch.context() as patch:
        patch.setattr(ResultsTable, "_write", locked)
        assert [look(0), look(3)] == [0, 0]
    assert [look(4), look(5)] == [2, 0]


def test_a_file_that_another_program_holds_is_answered_once_it_opens(plant, look, monkeypatch):
    def held(path):
        raise InputError(f"{path} cannot be read: Permission denied.")

    plant.deliver(scans(1, 1)[1])
    with monkeypatch.context() as patch:
        patch.setattr(watching, "read_file", held)
        assert sum(map(look, range(0, 40, 3))) == 1
    assert sum(map(look, range(40, 60, 3))) == 1
    assert plant.rows()["status"].to_list() == ["error", "ok"]


def test_another_table_or_a_second_watcher_is_refused(plant):
    plant.table.write_text("my,own\n1,2")
    with pytest.raises(InputError, match="not a results table"):
        plant.run()
    assert plant.table.read_text() == "my,own\n1,2"
    with sole_writer(plant.table), pytest.raises(InputError, match="Another nir watch"):
        plant.run()


def test_the_table_may_be_in_the_watched_folder_and_names_stay_text(model, plant):
    (plant.folder / "=1+1, é.dpt").write_text(as_text(scans(1, 1)[1][0]))
    for added in (1, 0):
        assert len(nir.watch(model, plant.folder, plant.folder / "out.csv", once=True, settle=0)) == added
    assert pl.read_csv(plant.folder / "out.csv")["sample"].to_list() == ["'=1+1, é"]


def test_the_trend_follows_the_ewma_formula_and_one_outlier_is_no_drift():
    chart = Chart("ash")
    for value in [9.0, 11.0] * 10 + [12.0, 12.0]:
        chart.add(value, 0.1, 0.3)
    assert (chart.values.centre, chart.values.level) == pytest.approx((10, 0.2 * 12 + 0.8 * (0.2 * 12 + 0.8 * 10)))
    chart.add(1000, 0.1, 1000)
    assert chart.warnings == []


@pytest.mark.parametrize(("before", "after"), [([0.2] * 20, 0.7), ([], 5.0)])
def test_growing_distances_warn_before_the_models_limit_and_without_a_baseline(before, after):
    chart, warned = Chart("ash"), []
    for distance in before + [after] * 5:
        chart.add(10, 0.1, distance)
        warned.append(bool(chart.warnings))
    assert warned[-1]
    assert not any(warned[: len(before) + 2])


def test_drift_of_the_fuel_is_seen_across_a_restart(plant):
    first, *_, last = SPECIES
    plant.deliver(scans(30, 1, [first])[1])
    assert not plant.run().frame["drift"].any()
    plant.deliver(scans(6, 2, [last])[1], 30)
    added = plant.run().frame
    assert added["drift"].to_list()[::5] == [False, True]
    assert added["status"][-1] == "warning"
    assert "Drift: ash is running" in added["notes"][-1]


def test_drift_of_the_instrument_is_seen_and_charted(model, plant, tmp_path, capsys):
    fouling = np.linspace(0, 1, 40)[:, None] ** 3 * 0.01 * np.exp(-(((WAVELENGTHS - 1720) / 15) ** 2))
    plant.deliver(scans(40, 1)[1] + fouling)
    model.save(path := tmp_path / "ash.biocalor")
    options = ["-o", str(plant.table), "--once", "--settle", "0", "--report", str(tmp_path / "chart.html")]
    assert main(["nir", "watch", str(path), str(plant.folder), *options]) == 0
    assert plant.rows()["drift"].to_list()[::39] == [False, True]
    assert "moving away from the training set" in capsys.readouterr().err
    assert "Control chart of ash" in (tmp_path / "chart.html").read_text("utf-8")


def test_a_watch_in_a_thread_reports_rows_until_it_is_stopped(model, plant):
    stop = threading.Event()
    threading.Timer(0.1, plant.deliver, [scans(1, 1)[1]]).start()
    (failsafe := threading.Timer(20, stop.set)).start()
    added = nir.watch(
        model, plant.folder, plant.table, settle=0.2, interval=0.02, stop=stop, on_rows=lambda _: stop.set()
    )
    failsafe.cancel()
    assert added["sample"].to_list() == ["truck_000"]


def test_a_killed_process_goes_on_where_it_stopped(model, plant, tmp_path):
    model.save(path := tmp_path / "ash.biocalor")
    command = [sys.executable, "-m", "biocalor", "nir", "watch", plant.folder, path, "-o", plant.table]
    values = scans(600, 1)[1]
    plant.deliver(values[:500])
    with subprocess.Popen([*command, "--settle", "0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline().startswith(b"file")
        process.kill()
    plant.deliver(values[500:], 500)
    plant.run()
    assert sorted(plant.rows()["sample"]) == [f"truck_{number:03}" for number in range(600)]


@pytest.mark.parametrize("likeness", [0, 0.5])
def test_alike_loads_raise_few_false_alarms_and_a_step_is_still_seen(likeness):
    def first_warning(values):
        chart = Chart("ash")
        return next((place for place, value in enumerate(values) if chart.add(value, 0.01, 0.3) or chart.warnings), 999)

    runs = lfilter([np.sqrt(1 - likeness**2)], [1, -likeness], np.random.default_rng(0).normal(size=(150, 150)))[:, 30:]
    assert np.mean([first_warning(run) < 999 for run in runs]) < 0.15
    assert np.median([first_warning(run + 3 * (np.arange(120) >= 20)) for run in runs]) < 30


def test_a_row_cut_inside_its_last_number_is_marked_and_then_replaced(model, plant):
    references, values = scans(3, 1)
    text = spectra_table(references, values).write_csv(float_precision=5)
    (log := plant.folder / "log.csv").write_text(text[:-4])
    assert plant.run().frame["status"].to_list() == ["ok", "ok", "warning"]
    assert "cut off" in plant.rows()["notes"][2]
    log.write_text(text)
    assert plant.run().frame["sample"].to_list() == ["s2"]
    columns = ["sample", "predicted_ash", "status"]
    assert plant.rows()[columns].equals(nir.predict(model, log)[columns])


def test_a_whole_file_without_a_last_line_end_is_ok(plant):
    (plant.folder / "whole.dpt").write_text(as_text(scans(1, 1)[1][0]).rstrip())
    assert plant.run().frame["status"].to_list() == ["ok"]


def test_each_failed_scan_under_one_name_gets_its_row(plant):
    references, values = scans(2, 1)
    for number, level in enumerate([0.5, 0.5, 0.7]):
        (path := plant.folder / "scan.dpt").write_text(as_text(np.full(len(WAVELENGTHS), level)))
        os.utime(path, (1e9 + number,) * 2)
        assert [plant.run().frame["status"].to_list() for _ in range(2)] == [["error"], []]
    for level in (0.5, 0.7):
        spectra_table(references, np.vstack([values[0], 0 * values[1] + level])).write_csv(plant.folder / "two.csv")
        assert plant.run().frame["status"][-1] == "error"


def test_a_corrected_name_replaces_the_row(plant):
    references, values = scans(3, 1)
    for name in ("typo", "s1"):
        named = references.with_columns(pl.col("sample").replace("s1", name))
        spectra_table(named, values).write_csv(plant.folder / "log.csv")
        plant.run()
    assert plant.rows()["sample"].to_list() == ["s0", "s2", "s1"]
    assert plant.rows()["notes"][2] == "Renamed from typo."
    assert plant.run().frame.is_empty()


def test_a_watch_goes_on_to_the_fuel_as_predict_does(model, plant):
    options = {"basis": "dry", "moisture": 8, "origin": "wood"}
    plant.deliver(scans(4, 1)[1])
    plant.run(**options)
    columns = ["sample", "predicted_ash", "predicted_lhv_ar", "predicted_lhv_ar_low", "class", "status"]
    assert plant.rows()[columns].equals(nir.predict(model, plant.folder, **options)[columns])
    assert plant.run(**options).frame.is_empty()
