"""What only a whole process shows: Ctrl-C, a narrow console, and refusals within a memory cap."""

import os
import signal
import subprocess
import sys
import zipfile

import pytest

resource = pytest.importorskip("resource", reason="signals and memory caps are tested on Unix")
BIOCALOR = [sys.executable, "-m", "biocalor"]


def test_ctrl_c_stops_training_and_keeps_the_earlier_model(example, tmp_path):
    (model := tmp_path / "lab.biocalor").write_text("earlier")
    command = [*BIOCALOR, "hhv", "train", example("simulated_lab.csv"), "--method", "network", "--epochs", "10000000"]
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # a background job inherits SIG_IGN
    with subprocess.Popen([*command, "-o", model], stderr=subprocess.PIPE, text=True, **listen) as process:
        assert "Training" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_ascii_console_gets_the_table(tmp_path):
    (tmp_path / "lab.csv").write_text("sample,C\n木材,50\n", "utf-8")
    narrow = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert b"??" in subprocess.check_output([*BIOCALOR, "hhv", "predict", tmp_path / "lab.csv"], env=narrow)


@pytest.fixture(scope="module")
def oversized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    with (folder / "huge.csv").open("wb") as stream:
        stream.truncate(5_000_000_000)
    (folder / "long.csv").write_text("C,H\n" + "1,2\n" * 6_000_000)
    (folder / "wide.csv").write_text("C," * 1_000_000)
    with (
        zipfile.ZipFile(folder / "packed.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("manifest.json", "w") as stream,
    ):
        for _ in range(101):
            stream.write(bytes(10_000_000))
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "hhv predict huge.csv",
        "hhv predict long.csv",
        "hhv predict wide.csv",
        "hhv predict packed.zip",
        "model show packed.zip",
    ],
)
def test_input_past_a_limit_is_refused_within_a_memory_cap(oversized, command):
    run = subprocess.run(
        [*BIOCALOR, *command.split()],
        cwd=oversized,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (600_000_000, 600_000_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2 and "the limit of" in run.stderr


def test_being_terminated_leaves_no_partial_file(example, tmp_path):
    script = "import os, biocalor.cli\nos.fsync = lambda _: os.kill(os.getpid(), 15)\nbiocalor.cli.program()"
    command = [sys.executable, "-c", script, "hhv", "predict", example("fuels.csv"), "-o", tmp_path / "out.csv"]
    assert subprocess.run(command).returncode == 143 and list(tmp_path.iterdir()) == []
