"""run.py in a copy of its own, with a real environment. Only the installer, which needs the network, is replaced."""

import importlib.util
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
WARNING = "import warnings; warnings.warn('Missing required CPU features.', RuntimeWarning)"


@pytest.fixture
def run(tmp_path, monkeypatch):
    (folder := tmp_path / "Łódź lab [2]" / "src").mkdir(parents=True)
    (folder / "polars.py").touch()
    (folder.parent / "pyproject.toml").write_text("first")
    spec = importlib.util.spec_from_file_location("run", shutil.copy(ROOT / "run.py", folder.parent))
    spec.loader.exec_module(run := importlib.util.module_from_spec(spec))
    run.calls, run.failure = [], None

    def add(arguments, afresh=False):
        run.calls.append((arguments[-1], afresh))
        packages = next(run.ENVIRONMENT.rglob("site-packages"))
        (packages / "_editable_impl_biocalor.pth").write_text(str(folder), "utf-8")  # as hatchling does
        if run.failure:
            raise run.failure

    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    run.real_add, run.add, run.become = run.add, add, lambda *arguments: run.calls.append(arguments[1])
    return run


def test_each_command_installs_only_what_it_needs_and_only_once(run):
    for command in ("hhv", "serve", "install foss", "hhv", "install foss"):
        run.main(command.split())
    assert run.calls == [(".", False), "biocalor", "biocalor", (".[foss]", False), "biocalor"]
    (run.ROOT / "pyproject.toml").write_text("second")
    run.main(["install"])
    assert run.calls[5:] == [(".", False)]


def test_the_test_tools_bring_the_product(run, monkeypatch):
    monkeypatch.chdir(run.ROOT.parent)
    run.main(["test"])
    run.main(["hhv"])
    assert run.calls == [(".[test]", False), "pytest", "biocalor"] and Path.cwd() == run.ROOT


def test_the_source_is_found_in_any_code_page_and_is_compiled_once(run):
    run.main(["install"])
    assert next(run.ENVIRONMENT.rglob("*.pth")).read_bytes().isascii()
    assert subprocess.call([run.PYTHON, "-c", "import polars, sys; sys.exit(sys.dont_write_bytecode)"]) == 0


def test_an_interrupted_installation_is_done_afresh(run):
    run.failure = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        run.ensure()
    run.failure = None
    run.ensure()
    run.ensure()
    assert run.calls == [(".", False), (".", True)]


def test_an_extra_that_fails_offline_leaves_the_product_working(run):
    run.ensure()
    run.failure = SystemExit
    with pytest.raises(SystemExit):
        run.ensure("test")
    run.ensure()
    assert len(run.calls) == 2 and next(run.ENVIRONMENT.rglob("*.pth")).read_bytes().isascii()


def test_only_an_environment_that_no_longer_starts_is_replaced(run):
    run.ensure()
    (own := run.ENVIRONMENT / "own").touch()
    run.ensure("foss")
    assert own.exists()
    run.PYTHON.unlink()
    run.ensure("test")
    assert not own.exists() and run.works(run.PYTHON, "-c", "import polars")


def test_a_second_window_waits_for_the_first(run):
    waiting = threading.Event()
    run.say = lambda message: message.startswith("Waiting") and waiting.set()
    with run.alone():
        (second := threading.Thread(target=run.ensure)).start()
        assert waiting.wait(60) and run.calls == []
    second.join()
    assert run.calls == [(".", False)]


def test_an_old_processor_gets_its_build_of_polars(run):
    (run.ROOT / "src" / "polars.py").write_text(WARNING)
    run.ensure()
    assert run.calls == [(".", False), ("polars[rtcompat]", False)]


@pytest.mark.parametrize(("uv", "status", "tried"), [("uv", 0, ["uv"]), (None, 0, ["pip"]), ("uv", 1, ["uv", "pip"])])
def test_uv_comes_first_and_then_pip(run, monkeypatch, uv, status, tried):
    commands = []
    monkeypatch.setattr("shutil.which", lambda _: uv)
    monkeypatch.setattr("subprocess.call", lambda command, **_: commands.append(command) or status * (command[0] == uv))
    run.works = lambda *_: True
    run.real_add(["."])
    assert ["uv" if command[0] == "uv" else command[2] for command in commands] == tried


def test_the_double_click_file_is_as_cmd_needs_it():
    """cmd misses labels in a file with bare line feeds, and reads it in the console's code page."""
    text = (ROOT / "start-biocalor.cmd").read_bytes()
    assert text.isascii() and text.count(b"\n") == text.count(b"\r\n")
