"""Run biocalor from this folder with nothing but Python.

    python run.py COMMAND ...          as `biocalor COMMAND ...`
    python run.py test [OPTION ...]    the tests: side by side, or as pytest's options say
    python run.py install [EXTRA ...]  only install, with extras such as foss or cluster

The first run installs what it needs into .venv, which needs the network. Later runs do not.
"""

import contextlib
import os
import signal
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYTHONS = "a 64-bit Python 3.11 to 3.14"
UNFINISHED = "unfinished"


def say(message):
    print(message, file=sys.stderr, flush=True)


def works(*command):
    """Whether a command succeeds; what it prints is dropped."""
    with contextlib.suppress(OSError):
        return subprocess.run(command, capture_output=True).returncode == 0
    return False


def stamp(extra):
    return ENVIRONMENT / f"installed-{extra or 'product'}"


def state(extra):
    return stamp(extra).read_text() if stamp(extra).exists() else None


def ensure(extra=""):
    """Install, unless this very pyproject.toml is installed already, in this folder and by this Python."""
    place = ascii((ROOT, sys.base_prefix, sys.version_info[:2])).encode()
    wanted = str(zlib.crc32(place + (ROOT / "pyproject.toml").read_bytes()))
    if state(extra) == wanted:
        return
    with alone():
        if state(extra) != wanted:
            install(extra)
            for done in {extra, ""}:
                stamp(done).write_text(wanted)


@contextlib.contextmanager
def alone():
    """Wait for any other installation. SQLite's lock works on every system, and ends with the process."""
    import sqlite3

    (ROOT / ".venv.lock").touch()
    with contextlib.closing(sqlite3.connect(ROOT / ".venv.lock", timeout=1)) as lock:
        told = False
        while True:
            try:
                lock.execute("begin immediate")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    break  # a drive without locks
                if not told:
                    say("Waiting for the installation in another window.")
                told = True
        yield


def install(extra):
    import venv

    say(f"Installing biocalor{f' and its {extra} extra' if extra else ''} into {ENVIRONMENT}. This is done once.")
    say("[1/3] Making the environment")
    link_source()
    if not works(PYTHON, "-c", ""):
        venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt")

    say("[2/3] Fetching and unpacking the libraries")
    interrupted = state(extra) == UNFINISHED
    stamp(extra).write_text(UNFINISHED)
    # An extra may hold packages that come as source, but the product never waits for a compiler.
    wheels_only = [] if extra else ["--only-binary", ":all:", "--no-binary", "biocalor"]
    try:
        add([*wheels_only, "--editable", f".[{extra}]" if extra else "."], afresh=interrupted)
    finally:
        link_source()

    say("[3/3] Preparing for a quick start")
    if not works(PYTHON, "-W", "error:Missing required CPU features", "-c", "import polars"):
        say("This processor needs the build of polars for older processors.")
        add(["polars[rtcompat]"])
    works(PYTHON, "-m", "compileall", ROOT / "src")


def add(arguments, afresh=False):
    """Install with uv if it is there, and otherwise or failing that with pip, which may be set up for a proxy.

    Neither compiles the libraries: most of their modules are never used, and Python compiles the rest on first use.
    """
    import shutil

    def run(*command):
        return subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0

    if uv := shutil.which("uv"):
        if run(uv, "pip", "install", "--python", PYTHON, *["--reinstall"] * afresh, *arguments):
            return
        say("uv failed, so pip has a try.")
    if works(sys.executable, "-c", "import pip"):
        pip = [sys.executable, "-m", "pip", "--python", PYTHON]  # giving the environment its own takes five seconds
    elif works(PYTHON, "-m", "ensurepip"):
        pip = [PYTHON, "-m", "pip"]
    else:
        sys.exit("This Python comes without pip. Install uv, or on Debian and Ubuntu the package python3-pip.")
    if not run(*pip, "install", "--no-compile", *["--ignore-installed"] * afresh, *arguments):
        sys.exit(f"The installation failed; the cause is above. It needs the network, and {PYTHONS}.")


def link_source():
    """Name src by a relative path. Python before 3.13 reads it in the system's code page, which garbles Łódź."""
    for link in ENVIRONMENT.glob("[Ll]ib/**/site-packages/*biocalor.pth"):
        link.write_text(Path(os.path.relpath(ROOT / "src", link.parent)).as_posix())


def become(*arguments):
    """Hand over to the environment's Python, which then gets Ctrl+C and gives the exit status."""
    if os.name != "nt":
        os.execv(PYTHON, [PYTHON, *arguments])
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([PYTHON, *arguments]))


def main(arguments):
    if sys.hexversion < 0x030B0000 or sys.maxsize < 2**32:
        sys.exit(f"biocalor needs {PYTHONS}.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile the libraries again
    if arguments[:1] == ["install"]:
        for extra in arguments[1:] or [""]:
            ensure(extra)
    elif arguments[:1] == ["test"]:
        ensure("test")
        os.chdir(ROOT)
        become("-m", "pytest", *(arguments[1:] or ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]))
    else:
        ensure()
        become("-m", "biocalor", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"biocalor cannot be installed in {ROOT}: {error}. It needs a folder that you can write to.")
