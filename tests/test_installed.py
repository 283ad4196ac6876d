"""What an installation depends on: its declared libraries, its folder, the processor and the system."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest

import biocalor
from biocalor.cli import main

ROOT = Path(__file__).parent.parent
PACKAGE = Path(biocalor.__file__).parent
BIOCALOR = [sys.executable, "-m", "biocalor"]
OPTIONAL = {"distributed", "pandas", "wai"}
NETWORK = ["--method", "network", "--epochs", "20", "-o", "lab.biocalor"]


def test_the_dependencies_are_what_the_source_imports():
    modules = set()
    for node in (node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
            modules |= {name.partition(".")[0] for name in names}
    foreign = modules - sys.stdlib_module_names - OPTIONAL - {"biocalor"}
    imported = {module.replace("sklearn", "scikit-learn").replace("_", "-") for module in foreign}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    uploads = {"python-multipart"}  # FastAPI imports it for us
    assert {re.match(r"[\w-]+", entry)[0] for entry in declared} == imported | uploads


def test_a_network_trains_where_no_cache_can_be_written(example, tmp_path):
    """A file stands where each cache folder would be, which stops an administrator too."""
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(PACKAGE, copy := tmp_path / "biocalor", ignore=caches, copy_function=shutil.copyfile)
    (blocked := copy / "hhv" / "network" / "__pycache__").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [*BIOCALOR, "hhv", "train", example("simulated_lab.csv"), *NETWORK]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, **homes}, check=True)
    assert (tmp_path / "lab.biocalor").exists() and not list(tmp_path.rglob("*.nbi"))


def after(preparation, *arguments, cwd=None):
    script = f"import sys, biocalor.cli\n{preparation}\nsys.exit(biocalor.cli.program())"
    return subprocess.run([sys.executable, "-c", script, *arguments], cwd=cwd, capture_output=True, text=True)


def test_without_numba_only_training_a_network_is_refused(example, tmp_path):
    absent = "sys.modules['numba'] = None"
    assert after(absent, "hhv", "predict", example("fuels.csv"), "--model", "network").returncode == 0
    run = after(absent, "hhv", "train", example("simulated_lab.csv"), *NETWORK, cwd=tmp_path)
    assert run.returncode == 2 and "Python 3.13 or older" in run.stderr


WITHOUT_AVX2 = """
import collections, importlib.machinery, importlib.util
folders = importlib.util.find_spec("polars").submodule_search_locations
spec = importlib.machinery.PathFinder.find_spec("polars._cpu_check", folders)
spec.loader.exec_module(check := sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec)))
check._read_cpu_flags = lambda: collections.defaultdict(lambda: True, avx2=False)
check.check_cpu_flags = lambda _, real=check.check_cpu_flags: real("+avx2")  # on whichever build is installed
"""


@pytest.mark.parametrize("command", ["hhv predict fuels.csv", "serve --no-browser --port -1"])
def test_a_processor_without_avx2_is_told_what_to_install(command):
    """The check and its warning are polars' own; only the processor's answer is replaced."""
    run = after(WITHOUT_AVX2, *command.split())
    assert run.returncode == 2 and len(run.stderr.splitlines()) == 1 and "polars[rtcompat]" in run.stderr


def test_a_redirected_table_keeps_every_letter(tmp_path):
    (tmp_path / "lab.csv").write_text("sample,C\nŁódź 木材,50\n", "utf-8")
    narrow = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    narrow.pop("PYTHONIOENCODING", None)
    assert "Łódź 木材".encode() in subprocess.check_output(
        [*BIOCALOR, "hhv", "predict", tmp_path / "lab.csv"], env=narrow
    )


def test_a_wildcard_that_the_shell_left_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("may", "june"):
        pl.DataFrame({"sample": [name], "C": [50]}).write_excel(f"{name}.xlsx")
    Path("~$may.xlsx").write_bytes(b"Excel's lock")
    for output in ("values.xlsx", "values.xlsx", "again.csv"):
        assert main(["hhv", "predict", "*.xlsx", "-o", output]) == 0
    assert pl.read_csv("again.csv").select("file", "sample").rows() == [("june.xlsx", "june"), ("may.xlsx", "may")]
    capsys.readouterr()
    assert main(["hhv", "predict", "*.xlsx", "-o", "may.xlsx"]) == 2 and "is an input" in capsys.readouterr().err
    for absent in ("*.ods", "ma[y].xlsx"):
        assert main(["hhv", "predict", absent]) == 2 and "cannot be read" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "nt", reason="only on Windows does an open file refuse to be replaced")
@pytest.mark.parametrize("name", ["values.xlsx", "values.csv"])
def test_an_output_that_is_open_in_excel_is_kept(example, tmp_path, capsys, name):
    (output := tmp_path / name).write_text("earlier")
    with output.open("r+b"):
        assert main(["hhv", "predict", str(example("fuels.csv")), "-o", str(output)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "close it" in line and [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
