"""Every dependency has a released wheel for each system and each Python that pyproject.toml claims."""

import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"
SYSTEMS = [
    "x86_64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
]
RESOLVE = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary=:all:", "--prerelease=disallow"]
"""uv, since pip would judge environment markers by the system that it runs on."""


def check(target):
    system, python = target
    command = [*RESOLVE, "--no-python-downloads", "--python-platform", system, "--python-version", python, PROJECT]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"The dependencies do not resolve for Python {python} on {system}.")


if __name__ == "__main__":
    classifiers = tomllib.loads(PROJECT.read_text("utf-8"))["project"]["classifiers"]
    pythons = re.findall(r"Python :: (3\.\d+)", "\n".join(classifiers))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, product(SYSTEMS, pythons)))
    print(f"The dependencies resolve for Python {', '.join(pythons)} on {len(SYSTEMS)} systems.")
