import io
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import polars as pl
import pytest

from biocalor.cli import main

WOOD = {"sample": "007", "carbon": 50.0, "hydrogen": 6.1, "nitrogen": 0.2, "sulfur": 0.02, "oxygen": 43.18, "ash": 0.5}


def written(tmp_path, *command):
    assert main([*map(str, command), "-o", str(tmp_path / "out.csv")]) == 0
    return (tmp_path / "out.csv").read_bytes()


def csv_of(server, path, **fields):
    key = server.http.post(path, json=fields).raise_for_status().json()["id"]
    assert server.http.get(f"results/{key}/sections").json()
    return server.http.get(f"results/{key}/download/csv").content


@pytest.mark.parametrize(
    ("job", "file", "fields", "options"),
    [
        ("hhv predict", "fuels.csv", {"model": "network"}, "--model network"),
        ("hhv correlations", "simulated_lab.csv", {}, ""),
        ("hhv explain", "fuels.csv", {"step": 0.05}, "--step 0.05"),
        ("fuel convert", "fuels.csv", {"to": "ar", "unit": "kcal/kg"}, "--to ar --unit kcal/kg"),
        ("fuel grade", "fuels.csv", {"origin": "wood"}, "--origin wood"),
        ("fuel blend", "fuels.csv", {"maximum": {"ash": 2}, "tonnes": 500}, "--max ash=2 --tonnes 500"),
        ("torrefaction predict", "feeds.csv", {"temperature": 255}, "--temperature 255"),
        ("torrefaction design", "feeds.csv", {"min_hhv": 21}, "--min-hhv 21"),
    ],
)
def test_results_equal_the_command_lines(server, examples, tmp_path, job, file, fields, options):
    served = csv_of(server, job.replace(" ", "/"), table=server.upload(file), **fields)
    assert served == written(tmp_path, *job.split(), examples / file, *options.split())


@pytest.mark.parametrize(("path", "options"), [("nir/predict", []), ("nir/fuel", ["--fuel"])])
def test_nir_results_equal_the_command_lines(server, calibration, examples, tmp_path, path, options):
    served = csv_of(server, path, model=calibration, spectra=[server.upload("nir_simulated_new.csv")])
    model = server.models / f"{calibration}.biocalor"
    assert served == written(tmp_path, "nir", "predict", model, examples / "nir_simulated_new.csv", *options)


def test_one_sample_gives_the_hand_calculated_value(server):
    answer = server.http.post("hhv/predict", json={"table": [WOOD], "model": "channiwala_parikh"}).json()
    expected = 0.3491 * 50 + 1.1783 * 6.1 + 0.1005 * 0.02 - 0.1034 * 43.18 - 0.0151 * 0.2 - 0.0211 * 0.5
    assert answer["rows"][0]["predicted_hhv_dry"] == pytest.approx(expected, abs=1e-3)
    assert answer["rows"][0]["sample"] == "007"


def test_a_spectrum_in_json_equals_the_same_in_a_file(server, calibration, examples):
    scans = pl.read_csv(examples / "nir_simulated_new.csv").drop("sample", "scan")
    spectrum = {"wavelengths": list(map(float, scans.columns)), "values": scans.row(0)}
    sent, uploaded, short = (
        server.http.post("nir/predict", json={"model": calibration, "spectra": [one]}).json()
        for one in (spectrum, server.upload("nir_simulated_new.csv"), {**spectrum, "values": [0.1]})
    )
    assert sent["rows"][0]["predicted_ash"] == uploaded["rows"][0]["predicted_ash"]
    assert short["field"] == "spectra"


def test_the_other_nir_jobs_answer(server, calibration):
    given = {"model": calibration, "spectra": [server.upload("nir_simulated_new.csv")]}
    references = server.upload("nir_simulated_new_references.csv")
    assert csv_of(server, "nir/validate", **given, references=references).count(b"\n") == 3
    assert server.http.post("nir/convert", json={"spectra": given["spectra"]}).json()["row_count"] == 12
    assert server.http.post("nir/equation", json={"model": calibration}).json()["row_count"] > 300
    second, first = ([server.upload(f"nir_simulated{end}.csv")] for end in ("_second_instrument", ""))
    job = server.finish("nir/transfer", model=calibration, spectra=second, first=first, save_as="moved")
    assert server.http.get(f"models/{job['model']}").json()["kind"] == "nir"


def test_every_job_is_described_with_types(server):
    described = server.http.get(f"{server.url}/openapi.json").json()
    assert {"rows", "about"} <= set(described["components"]["schemas"]["Answer"]["required"])


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ('{"table": [{"carbon": 50}], "basis": "wet"}', "basis", "'dry'"),
        ('{"table": [{"carbon": 50}], "bassis": "dry"}', "bassis", "not permitted"),
        ('{"table": [{"carbon": [50]}]}', "table", "carbon"),
        ('{"table": [{"carbon": NaN}]}', "table", "carbon"),
        ('{"table": [{"colour": "red"}]}', None, "no column that holds a fuel quantity"),
        ('{"table": []}', None, "no rows"),
        ('{"table": [{"carbon": 50}], "sheet": "\\ud800", "columns": {"ash": "\\ud800"}}', ..., ""),
        ("{", None, "JSON"),
        pytest.param("[" * 100_000, None, "", id="deep"),
    ],
)
def test_bad_requests_are_explained(server, body, field, words):
    reply = server.http.post("hhv/predict", content=body, headers={"content-type": "application/json"})
    assert reply.status_code in (400, 422)
    assert field in (..., reply.json()["field"])
    assert words in reply.json()["message"]


def test_rows_sort_as_numbers_and_filter(server):
    rows = [{**WOOD, "sample": name, "lot": lot} for name, lot in (("a", "10"), ("b", "9"), ("c", "<0,5"))]
    rows[1]["carbon"] = 500
    key = server.http.post("hhv/predict?limit=0", json={"table": rows}).json()["id"]

    def names(**query):
        return [row[0] for row in server.http.get(f"results/{key}/cells", params=query).json()["rows"]]

    assert names(sort="lot") == ["c", "b", "a"]
    assert names(sort="lot", descending=True, offset=1, limit=1) == ["b"]
    assert names(status="flagged") == names(search="OVER 100") == ["b"]


def test_text_never_becomes_a_formula_or_a_tag(server):
    rows = [{**WOOD, "sample": name} for name in ("=1+1", "<script>alert(1)</script>")]
    key = server.http.post("hhv/predict", json={"table": rows}).json()["id"]
    for reply in (server.http.get(f"results/{key}/download/xlsx"), server.http.post("export/xlsx", json=rows)):
        cell = openpyxl.load_workbook(io.BytesIO(reply.content)).active["A2"]
        assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert "<script>alert" not in server.http.get(f"results/{key}/download/html").text


def test_a_failed_job_gives_its_reason(server):
    job = server.wait(server.http.post("hhv/train", json={"table": [WOOD], "save_as": "too few"}).json())
    assert job["state"] == "failed"
    assert "measured" in job["message"]
    assert not (server.models / "too few.biocalor").exists()


def test_clients_are_answered_during_a_job_and_cancel_frees_the_queue(server):
    lab = server.upload("simulated_lab.csv")
    endless = {"table": lab, "method": "network", "network": {"epochs": 1_000_000, "hidden": [60, 60]}}
    running, waiting = (server.http.post("hhv/train", json={**endless, "save_as": name}).json() for name in "ab")
    server.wait(running, lambda job: job["total"] > 0 or job["state"] == "failed")

    def ask(number):
        return server.http.post("hhv/predict", json={"table": [{**WOOD, "sample": f"s{number}"}]}).json()["rows"][0]

    with ThreadPoolExecutor(20) as clients:
        answers = list(clients.map(ask, range(60)))
    assert [row["sample"] for row in answers] == [f"s{number}" for number in range(60)]
    assert [server.http.get(f"jobs/{job['id']}").json()["state"] for job in (running, waiting)] == [
        "running",
        "waiting",
    ]
    assert [server.http.delete(f"jobs/{job['id']}").json()["state"] for job in (waiting, running)] == ["cancelled"] * 2
    assert server.finish("hhv/train", table=lab, save_as="a")["model"] == "a"


def test_models_survive_a_restart_and_are_never_replaced(server, serving, calibration):
    data = server.http.get(f"models/{calibration}/file").content
    assert server.http.post("models", files={"file": ("Späne 2.biocalor", data)}).json()["name"] == "Späne 2"
    assert server.http.post("models", files={"file": ("späne 2.biocalor", data)}).status_code == 409
    (server.models / "torn.biocalor").write_bytes(data[:100])
    with serving(server.models) as again:
        listed = {model["name"]: model["kind"] for model in again.http.get("models").json()}
        assert (listed["Späne 2"], listed["torn"]) == ("nir", "damaged")
        assert again.http.get("models/Späne 2/file").content == data
        codes = [again.http.delete(f"models/{name}").status_code for name in ("Späne 2", "torn", "torn", "default")]
    assert codes == [204, 204, 404, 403]
    assert "Späne 2" not in [model["name"] for model in server.http.get("models").json()]


def test_an_answer_that_is_sent_in_pieces_is_whole(server):
    table = [{**WOOD, "sample": f"S{row}"} for row in range(2500)]
    rows = server.http.post("hhv/correlations", json={"table": table}).raise_for_status().json()["rows"]
    assert [row["sample"] for row in rows] == [row["sample"] for row in table] and len(rows[0]) > 80
