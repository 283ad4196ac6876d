"""A file on the desktop that starts the app with a double click."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from biocalor.errors import InputError
from biocalor.tables.files import atomic_write
from biocalor.web.guard import STATIC

_MARK = "Made by biocalor serve --shortcut"


def launcher(command: Sequence[str], platform: str) -> tuple[str, str]:
    """A launcher's file name and text, with each word quoted by that system's rules."""
    if platform == "win32":
        words = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
        return "biocalor.cmd", f"@echo off\r\nrem {_MARK}\r\nchcp 65001 >nul\r\n{words}\r\nif errorlevel 1 pause\r\n"
    if platform == "darwin":
        return "biocalor.command", f"#!/bin/sh\n# {_MARK}\nexec {shlex.join(command)}\n"
    quoted = " ".join('"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"' for word in command)
    line = quoted.replace("\\", "\\\\").replace("%", "%%").replace("\n", "\\n")
    entry = f"Type=Application\nName=biocalor\nExec={line}\nIcon={STATIC / 'icon.svg'}\nTerminal=true"
    return "biocalor.desktop", f"[Desktop Entry]\n# {_MARK}\n{entry}\n"


def write_shortcut(folder: Path, options: Sequence[str]) -> Path:
    name, text = launcher([sys.executable, "-m", "biocalor", "serve", *options], sys.platform)
    path = folder / name
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise InputError(f"{path} is there already, and biocalor did not make it. Move it, and try again.")
    with atomic_write(path) as stream:
        stream.write(text.encode())
    path.chmod(0o755)
    return path
