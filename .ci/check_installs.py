"""Install as users do, outside the checkout and without the reference data, and run each main command and the app.

The wheel is installed with the lowest versions that pyproject.toml allows, and the git URL with the newest.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAX_MODEL_BYTES = 10_000_000
COMMANDS = [
    "examples .",
    "hhv predict fuels.csv -o fuels.xlsx --report fuels.html",
    "hhv predict fuels.xlsx -o fuels.parquet",
    "hhv correlations simulated_lab.csv",
    "hhv train simulated_lab.csv --method network --epochs 100 -o lab.biocalor",
    "hhv maximize",
    "model show lab.biocalor",
    "fuel convert fuels.csv --to ar",
    "fuel grade fuels.csv --origin wood",
    "fuel blend fuels.csv --max ash=2",
    "torrefaction predict feeds.csv --temperature 270 --time 30",
    "torrefaction predict feeds.csv --temperature 270 --time 30 --model forest",
    "nir train nir_simulated.csv --target ash -o ash.biocalor",
    "nir predict ash.biocalor nir_simulated_new.csv",
]


def check(folder, requirements):
    venv.create(folder / "venv", with_pip=True)
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([scripts / "python", "-m", "pip", "install", "--quiet", *requirements], check=True)
    environment = {**os.environ, "BIOCALOR_DATA": str(folder / "absent"), "XDG_DATA_HOME": str(folder)}
    place = {"cwd": folder, "env": environment}
    for command in COMMANDS:
        run = subprocess.run([scripts / "biocalor", *command.split()], capture_output=True, text=True, **place)
        if run.returncode:
            sys.exit(f"biocalor {command} gave status {run.returncode}:\n{run.stderr}")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([scripts / "biocalor", "serve", "--no-browser", "--port", str(port)], **place) as server:
        try:
            assert json.loads(fetch(port, "/openapi.json"))["paths"]
            assert b"biocalor" in fetch(port, "/")
        finally:
            server.terminate()
    print(f"Installed and ran {requirements[0]}")


def fetch(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(100):
        try:
            return direct.open(f"http://127.0.0.1:{port}{path}", timeout=10).read()
        except OSError:
            time.sleep(0.3)
    sys.exit("The app did not answer.")


if __name__ == "__main__":
    assert sum(path.stat().st_size for path in (ROOT / "src/biocalor/models").iterdir()) < MAX_MODEL_BYTES
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        subprocess.run([sys.executable, "-m", "build", "--outdir", work, ROOT], check=True, capture_output=True)
        check(work / "wheel", [next(work.glob("*.whl")), *(re.sub(">=", "==", entry) for entry in declared)])
        check(work / "git", [f"git+{ROOT.as_uri()}"])
