"""Run biocalor from this folder with nothing but Python: `python run.py COMMAND ...` or `python run.py test`.

The first run installs the project into .venv, which needs the network. Later runs do not.
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install():
    """Install with what the tests need, unless this very pyproject.toml is installed already."""
    stamp = ENVIRONMENT / "installed"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[test]"], stdout=sys.stderr):
        sys.exit("The installation failed; pip's messages are above.")
    compileall.compile_dir(ROOT / "src", quiet=1)
    stamp.write_text(wanted)


if __name__ == "__main__":
    if sys.hexversion < 0x030B0000:
        sys.exit("biocalor needs Python 3.11 or newer.")
    install()
    try:
        if sys.argv[1:2] == ["test"]:
            sys.exit(subprocess.call([PYTHON, "-m", "pytest", *sys.argv[2:]], cwd=ROOT))
        sys.exit(subprocess.call([PYTHON, "-m", "biocalor", *sys.argv[1:]]))
    except KeyboardInterrupt:
        sys.exit(130)
