"""Every job and option reaches every interface, and each interface spells the options in messages itself."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import biocalor
from biocalor.catalogue import AREAS, find_job, verbs
from biocalor.cli import build_app, main
from biocalor.cli.commands import command_options
from biocalor.jobs.signature import described, flattened
from biocalor.web.app import create_app

JOBS = [find_job(area, verb) for area in AREAS for verb in verbs(area)]
SOURCE = Path(biocalor.__file__).parent
each_job = pytest.mark.parametrize("job", JOBS, ids=lambda job: job.command)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return TestClient(create_app(tmp_path_factory.mktemp("models")), base_url="http://127.0.0.1")


@each_job
def test_python_has_the_job_and_its_type(job):
    area = job.command.split()[0]
    package, name = getattr(biocalor, area), job.function.__name__
    assert getattr(package, name) is job and name in dir(package)
    assert f"import {name} as {name}" in (SOURCE / area / "__init__.pyi").read_text("utf-8")
    assert not list((SOURCE / area).glob(f"{name}.py")) and not (SOURCE / area / name / "__init__.py").exists()
    assert inspect.signature(job) == inspect.signature(job.function)


@each_job
def test_the_command_has_every_option_with_help(job):
    words = [*job.command.split(), "--help"]
    arguments = build_app(words)[words[0]][words[1]].assemble_argument_collection()
    helps = {argument.field_info.name: argument.parameter.help for argument in arguments}
    wanted = [path for path, option in flattened(job.options).items() if option.hint.takes != "python"]
    assert [path for path in wanted if not helps.get(path.replace(".", "__"))] == []
    flags = [flag for argument in arguments for flag in argument.names if flag.startswith("-")]
    assert len(flags) == len(set(flags))


@each_job
def test_the_route_has_every_option(job, client):
    api = client.app.openapi()
    route = api["paths"].get("/api/" + job.command.replace(" ", "/"))
    if job.command == "nir watch":  # it takes a folder, and no request may name a path
        assert route is None
        return
    reference = route["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
    fields = api["components"]["schemas"][reference.rpartition("/")[2]]["properties"]
    assert set(fields) - {"save_as"} == {option.name for option in job.options}
    assert route["post"]["description"] == described(job.function)[0] != ""


def library_trees():
    for path in SOURCE.rglob("*.py"):
        if path.relative_to(SOURCE).parts[0] not in ("cli", "web", "options.py"):
            yield path, ast.parse(path.read_bytes())


def test_no_message_holds_a_flag():
    found = []
    for path, tree in library_trees():
        declared = [node.value for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg == "flags"]
        allowed = {part for node in declared for part in ast.walk(node)}
        texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in allowed]
        found += [(path.name, text.value) for text in texts if re.search(r"(^|\s)(--[a-z]|-o\b)", str(text.value))]
    assert found == []


def test_messages_name_options_that_exist_and_only_while_a_job_runs():
    known = {name for job in JOBS for path in command_options(job.options) for name in (path, *path.split("."))}
    for path, tree in library_trees():
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
        inside = {node for function in functions for node in ast.walk(function)}
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("option", "setting"):
                names = [one.value for one in call.args if isinstance(one, ast.Constant)]
                names += [one.arg for one in call.keywords if one.arg]
                assert call in inside and known >= set(names), f"{path.name}, line {call.lineno}"


def test_each_interface_spells_an_option_in_its_own_way(client, tmp_path, capsys):
    row = {"moisture": 120, "carbon": 50}
    (table := tmp_path / "wet.csv").write_text("moisture,carbon\n120,50\n")
    main(["hhv", "predict", str(table)])
    assert "pass --moisture-per-dry-mass." in capsys.readouterr().err
    assert "pass moisture_per_dry_mass=True." in biocalor.hhv.predict(row)["notes"]
    for headers, words in (
        ({}, 'send "moisture_per_dry_mass": true.'),
        ({"biocalor-refused": "here"}, "tick “Moisture"),
    ):
        assert (
            words in client.post("/api/hhv/predict", json={"table": [row]}, headers=headers).json()["rows"][0]["notes"]
        )


def test_python_callers_get_the_checks_of_a_parser(wood):
    with pytest.raises(biocalor.InputError, match="basis= must be one of dry, ar"):
        biocalor.hhv.predict(wood, basis="wet")
    with pytest.raises(TypeError, match="bases"):
        biocalor.hhv.predict(wood, bases="dry")


def test_a_result_shows_itself_and_its_figures(wood):
    result = biocalor.hhv.predict.run([{"sample": "<b>pine</b>", **wood}])
    assert "<b>pine</b>" in repr(result) and "&lt;b&gt;pine" in result._repr_html_()
    assert result.figures()[0].data[0].x[0] == pytest.approx(result.frame["predicted_hhv_dry"][0])


def test_no_folder_has_more_than_15_modules():
    assert [path.parent.name for path in SOURCE.rglob("__init__.py") if len(list(path.parent.glob("*.py"))) > 15] == []


def test_a_type_checker_sees_real_types(tmp_path):
    pytest.importorskip("mypy")
    lines = {
        'biocalor.hhv.predict({"C": 50.0})': "dict[",
        'biocalor.hhv.predict("fuels.csv", basis="ar")': "DataFrame",
        'biocalor.fuel.grade.run("fuels.csv", origin="wood")': "Result",
        'biocalor.nir.train("spectra.csv", "ash").model': "ModelFile",
        "biocalor.fuel.net_with_moisture(18.7, 40.0)": "float",
        'biocalor.hhv.predict("fuels.csv", basis="wet")': "error",
    }
    (script := tmp_path / "script.py").write_text("import biocalor\n" + "".join(f"reveal_type({x})\n" for x in lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    said = subprocess.run(command, cwd=SOURCE.parent.parent, capture_output=True, text=True).stdout
    for number, wanted in enumerate(lines.values(), 2):
        assert wanted in re.search(rf"script.py:{number}: .*", said)[0]
