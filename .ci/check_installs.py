"""Install as users do, outside the checkout and without the reference data, and run every job and the app.

uv installs the wheel with the lowest versions that pyproject.toml allows, and pip the git URL with the newest.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
import venv
from pathlib import Path

from biocalor.catalogue import AREAS, verbs

ROOT = Path(__file__).resolve().parent.parent
MAX_MODEL_BYTES = 10_000_000
UV = [sys.executable, "-m", "uv", "--quiet"]
NEW = "nir_simulated_new.csv"
COMMANDS = [
    "examples .",
    "hhv predict fuels.csv -o fuels.xlsx --report fuels.html",
    "hhv predict fuels.xlsx -o fuels.parquet",
    "hhv correlations simulated_lab.csv",
    "hhv train simulated_lab.csv --method network --epochs 100 -o lab.biocalor",
    "hhv explain fuels.csv",
    "hhv maximize",
    "hhv study simulated_lab.csv --epochs 20 --repeats 2",
    "model show lab.biocalor",
    "fuel types",
    "fuel convert fuels.csv --to ar",
    "fuel grade lots.csv --scheme enplus",
    "fuel blend offers.csv --max ash=2",
    "fuel deliveries loads.csv --analyses analyses.csv -o year.xlsx",
    "torrefaction predict feeds.csv --temperature 270 --time 30",
    "torrefaction predict feeds.csv --temperature 270 --time 30 --model forest",
    "torrefaction design feeds.csv --min-hhv 21 --runs own_runs.csv",
    "torrefaction balance feeds.csv --feed-rate 5000",
    "torrefaction train own_runs.csv --feeds feeds.csv -o plant.biocalor",
    "torrefaction study yields.csv --preset paper",
    "nir explore nir_simulated.csv",
    "nir train nir_simulated.csv --target ash,hhv --basis dry --method pls --folds 3 -o nir.biocalor",
    "nir study nir_simulated.csv --target ash --folds 3",
    f"nir predict nir.biocalor {NEW}",
    f"nir fuel nir.biocalor {NEW}",
    f"nir select nir.biocalor {NEW} --count 3",
    f"nir validate nir.biocalor {NEW} --references nir_simulated_new_references.csv",
    "nir transfer nir.biocalor nir_simulated_second_instrument.csv --first nir_simulated.csv -o second.biocalor",
    "nir explain nir.biocalor",
    "nir equation nir.biocalor",
    f"nir convert {NEW} -o scans/new.csv",
    "nir watch nir.biocalor scans -o watched.csv --once --settle 0",
]


def check(folder, install):
    """Run the command that ``install`` gives for the Python of a new environment, and use the result."""
    venv.create(folder / "venv", symlinks=os.name != "nt")
    (folder / "scans").mkdir()
    runs = (ROOT / "src/biocalor/examples/simulated_runs.csv").read_text("utf-8").splitlines()
    (folder / "yields.csv").write_text("\n".join(",".join(run.split(",")[:15]) for run in runs))  # one forest, not six
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "BIOCALOR"))}
    place = {"cwd": folder, "env": environment}
    subprocess.run(install(scripts / "python"), check=True, **place)
    for command in COMMANDS:
        run = subprocess.run([scripts / "biocalor", *shlex.split(command)], capture_output=True, text=True, **place)
        if run.returncode or re.search(r"\wWarning", run.stderr):
            sys.exit(f"From {folder.name}, biocalor {command} gave status {run.returncode}:\n{run.stderr}")
    serve = [scripts / "biocalor", "serve", "--no-browser", "--port", "0", "--models", "models"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True, **place) as server:
        try:
            if not (line := server.stderr.readline()).startswith("biocalor is running"):
                sys.exit(f"From {folder.name}, the app did not start:\n{line}{server.stderr.read()}")
            use_app(line.split()[-1], folder)
        finally:
            server.terminate()
    print(f"From {folder.name}, {len(COMMANDS)} commands and the app ran.")


def use_app(address, folder):
    """The page with all its files, a job that answers at once, and one that runs in the background."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(path, body=None, kind="application/json"):
        request = urllib.request.Request(address + path, body, {"Content-Type": kind})
        with direct.open(request, timeout=120) as reply:
            return reply.read()

    def post(path, **fields):
        return json.loads(fetch(path, json.dumps(fields).encode()))

    assert b"biocalor" in fetch("")
    static = ROOT / "src/biocalor/web/static"
    assert all(fetch(f"static/{path.relative_to(static).as_posix()}") for path in static.rglob("*.*"))
    assert json.loads(fetch("openapi.json"))["paths"]
    [row] = post("api/hhv/predict", table=[{"carbon": 50, "hydrogen": 6.1, "ash": 0.5}], basis="dry")["rows"]
    assert 19 < row["predicted_hhv_dry"] < 21
    part = b'--end\r\nContent-Disposition: form-data; name="file"; filename="lab.csv"\r\n\r\n%b\r\n--end--\r\n'
    upload = fetch("api/files", part % (folder / "simulated_lab.csv").read_bytes(), "multipart/form-data; boundary=end")
    job = post("api/hhv/train", table=json.loads(upload)[0]["id"], save_as="lab")
    deadline = time.monotonic() + 600
    while job["state"] in ("waiting", "running") and time.monotonic() < deadline:
        time.sleep(0.2)
        job = json.loads(fetch(f"api/jobs/{job['id']}"))
    assert job["state"] == "done", job


if __name__ == "__main__":
    assert sum(path.stat().st_size for path in (ROOT / "src/biocalor/models").iterdir()) < MAX_MODEL_BYTES
    jobs = {f"{area} {verb}" for area in AREAS for verb in verbs(area)}
    if unchecked := jobs - {" ".join(command.split()[:2]) for command in COMMANDS}:
        sys.exit(f"COMMANDS lacks {', '.join(sorted(unchecked))}.")
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    lowest = [entry.replace(">=", "==", 1) for entry in declared]
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        subprocess.run([*UV, "build", "--python", sys.executable, "--out-dir", work, ROOT], check=True)
        [wheel], url = work.glob("*.whl"), f"git+{ROOT.as_uri()}"
        check(work / "a wheel", lambda python: [*UV, "pip", "install", "--python", python, wheel, *lowest])
        pip = [sys.executable, "-m", "pip", "--quiet", "--python"]
        check(work / "a git URL", lambda python: [*pip, python, "install", "--no-compile", url])
