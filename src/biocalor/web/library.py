"""The user's models: one file each in a folder, beside the bundled ones."""

import re
import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from biocalor import nir
from biocalor.errors import InputError
from biocalor.hhv import models as hhv_models
from biocalor.hhv.catalogue import catalogue
from biocalor.learning.model_file import BUNDLED_FILES, SUFFIX, ModelFile, read_model
from biocalor.reports.headings import in_words
from biocalor.torrefaction import open_model
from biocalor.web.problems import Refusal

_NAME = re.compile(r"\w([\w .,()+-]{0,58}[\w)+-])?")
_DEVICES = re.compile(r"(con|prn|aux|nul|com.|lpt.) *(\..*)?", re.IGNORECASE)  # no file on Windows has these names
_OPENERS: dict[str, Any] = {"hhv": hhv_models.load, "torrefaction": open_model, "nir": nir.load_calibration}


class StoredModel(BaseModel):
    name: str
    area: str = Field(description="hhv, torrefaction or nir; empty if the file cannot be opened.")
    kind: str
    description: str
    error: str = Field(default="", description="How far off it was on samples that it had not seen.")
    checksum: str = ""
    targets: list[str] = []
    bundled: bool = False
    saved: datetime | None = None


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()

    def listed(self) -> list[StoredModel]:
        return [self.entry(name) for name in (*BUNDLED_FILES, *sorted(self._names(), key=str.casefold))]

    def entry(self, name: str) -> StoredModel:
        path, bundled = self.path(name), name in BUNDLED_FILES
        saved = None if bundled else datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return StoredModel(name=name, bundled=bundled, saved=saved, **_described(path, _version(path)))

    def path(self, name: str, field: str | None = None) -> Path:
        if name in BUNDLED_FILES:
            return BUNDLED_FILES[name]
        if name not in self._names():
            raise Refusal(404, f'There is no model named "{name[:80]}".', field)
        return self.folder / f"{name}{SUFFIX}"

    def file(self, name: str, field: str | None = None) -> ModelFile:
        path = self.path(name, field)
        return _read(path, _version(path))

    def choice(self, area: str, name: str, field: str) -> Any:
        """What a job of ``area`` takes for the model of this name. A name never reaches it as a path."""
        own = {"hhv": (*hhv_models.BUNDLED_NAMES, *catalogue()), "torrefaction": ("default", "forest"), "nir": ()}
        if name in own[area]:
            return name
        file = self.file(name, field)
        return _calibration(file) if area == "nir" else file

    def check_free(self, name: str, field: str) -> None:
        if not _NAME.fullmatch(name) or _DEVICES.fullmatch(name):
            raise Refusal(422, "A model's name takes up to 60 letters, digits, spaces and . , ( ) + - _ signs.", field)
        if self._taken(name):
            raise Refusal(409, f'There is a model named "{name}" already. Choose another name, or delete it.', field)

    def add(self, name: str, model: ModelFile) -> str:
        """Save a model, never over another: a name that was taken in the meantime gets a number."""
        if _area(model) not in _OPENERS:
            raise InputError(f"{model.name} is a model of a kind that this biocalor does not know. Upgrade biocalor.")
        _OPENERS[_area(model)](model)
        with self._lock:
            names = (name if number == 1 else f"{name} ({number})" for number in count(1))
            free = next(one for one in names if not self._taken(one))
            model.save(self.folder / f"{free}{SUFFIX}")
        return free

    def delete(self, name: str) -> None:
        if name in BUNDLED_FILES:
            raise Refusal(403, "A bundled model cannot be deleted.")
        self.path(name).unlink(missing_ok=True)

    def _names(self) -> list[str]:
        files = self.folder.glob(f"*{SUFFIX}")
        return [path.stem for path in files if path.is_file() and path.stem not in (*BUNDLED_FILES, *catalogue())]

    def _taken(self, name: str) -> bool:
        reserved = name.lower() in (*BUNDLED_FILES, *catalogue())
        return reserved or name.lower() in map(str.lower, self._names()) or (self.folder / f"{name}{SUFFIX}").exists()


def _area(model: ModelFile) -> str:
    return model.kind.partition("-")[0]


def _version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=16)
def _read(path: Path, _: object) -> ModelFile:
    return read_model(path)


@lru_cache(maxsize=16)
def _calibration(file: ModelFile) -> Any:
    return nir.load_calibration(file)


@lru_cache(maxsize=4096)
def _described(path: Path, _: object) -> dict[str, Any]:
    try:
        model = read_model(path)
    except InputError as error:
        return {"area": "", "kind": "damaged", "description": str(error)}
    targets = model.manifest.get("targets")
    return {
        "area": _area(model),
        "kind": model.kind,
        "description": in_words(str(model.manifest.get("description", ""))),
        "error": _error(model),
        "checksum": model.checksum,
        "targets": list(map(str, targets)) if isinstance(targets, list | dict) else [],
    }


def _error(model: ModelFile) -> str:
    """From the manifest's scores, which each area keeps in its own form."""
    scores: Any = model.manifest.get("validation")
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        if _area(model) == "hhv":
            given = f", from {scores['given']}" if "given" in scores else ""
            return f"Mean error on samples that it had not seen{given}: {scores['cross-validated']['mae']:.2f} MJ/kg."
        if _area(model) == "nir":
            errors = (f"{in_words(target)} {score['rmsecv']:.3g}" for target, score in scores.items())
            return f"Error on samples that it had not seen (RMSECV): {', '.join(errors)}."
        latest = {
            score["target"]: score["mae"] for score in scores or () if score["mae"] and score["scored_on"] != "training"
        }
        parts = [
            f"{latest[name]:.2g} {words}"
            for name, words in (("mass_yield", "points of yield"), ("hhv_dry", "MJ/kg"))
            if name in latest
        ]
        return f"Mean error on runs that it had not seen: {' and '.join(parts)}." if parts else ""
    return ""
