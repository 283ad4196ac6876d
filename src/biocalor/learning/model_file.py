"""The model file: one zip of a JSON manifest and plain arrays. Opening one runs no code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from biocalor import __version__
from biocalor.errors import InputError
from biocalor.tables.files import (
    REPORT_SUFFIXES,
    TABLE_SUFFIXES,
    File,
    PathLike,
    atomic_write,
    check_unpacked_size,
    read_file,
)

FORMAT_VERSION = 1
SUFFIX = ".biocalor"
BUNDLED = Path(__file__).parent.parent / "models"
BUNDLED_FILES = {
    "default": BUNDLED / f"hhv-default{SUFFIX}",
    "network": BUNDLED / f"hhv-network{SUFFIX}",
    "torrefaction": BUNDLED / f"torrefaction{SUFFIX}",
    "forest": BUNDLED / f"torrefaction-forest{SUFFIX}",
}
MAX_MANIFEST_BYTES = 20_000_000

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A fitted model as data.

    ``manifest`` is plain JSON. ``model show`` lists its ``description``, ``inputs``, ``targets``, ``units``,
    ``training_range``, ``validation`` and ``provenance``; settings that only the model reads go under ``parameters``.
    ``arrays`` hold numbers only.
    """

    kind: str
    manifest: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]] = field(repr=False)
    name: str = "unsaved model"
    written_by: str = __version__

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the content, which does not depend on how the zip was packed."""
        digest = hashlib.sha256(json.dumps([self.kind, self.manifest], sort_keys=True, allow_nan=False).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
            digest.update(array.tobytes())
        return digest.hexdigest()

    @property
    def provenance(self) -> dict[str, str]:
        """What a result says about the model that made it."""
        return {"model": self.name, "model checksum": self.checksum}

    @property
    def summary(self) -> dict[str, Any]:
        """What ``model show`` lists."""
        head = {
            "name": self.name,
            "kind": self.kind,
            "format": FORMAT_VERSION,
            "written by": f"biocalor {self.written_by}",
        }
        described = {key.replace("_", " "): value for key, value in self.manifest.items() if key != "parameters"}
        return {**head, "checksum": self.checksum, **described}

    def to_bytes(self) -> bytes:
        head = {"format": FORMAT_VERSION, "kind": self.kind, "biocalor": self.written_by, "checksum": self.checksum}
        members = {"manifest.json": json.dumps({**head, "model": self.manifest}, indent=1).encode()}
        for name, array in self.arrays.items():
            np.save(content := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = content.getvalue()
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, data in members.items():  # ZipInfo's fixed date makes a rebuild identical
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
        return packed.getvalue()

    def save(self, path: PathLike) -> None:
        check_model_name(path)
        with atomic_write(path) as stream:
            stream.write(self.to_bytes())


def check_model_name(path: PathLike) -> None:
    if Path(path).suffix.lower() in (*TABLE_SUFFIXES, *REPORT_SUFFIXES, ".xlsb", ".pdf"):
        raise InputError(f"{path} is the name of a table or report. Give the model one that ends in {SUFFIX}.")


ModelSource = PathLike | File | ModelFile


def read_model(source: ModelSource) -> ModelFile:
    """Open a model file of any kind, and check that it is whole."""
    if isinstance(source, ModelFile):
        return source
    file = read_file(source)
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            check_unpacked_size(archive, file.name)
            with archive.open("manifest.json") as stream:
                head = json.loads(stream.read(MAX_MANIFEST_BYTES))
            if head["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{file.name} has model format {head['format']}, and this biocalor ({__version__}) reads up to "
                    f"{FORMAT_VERSION}. Upgrade biocalor to open it."
                )
            arrays = {
                member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for member in archive.namelist()
                if member.endswith(".npy")
            }
        model = ModelFile(str(head["kind"]), dict(head["model"]), arrays, Path(file.name).name, str(head["biocalor"]))
        if model.checksum != head["checksum"] or any(array.dtype.kind not in "biuf" for array in arrays.values()):
            raise ValueError("the content is not what was saved")
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, json and numpy each fail in their own ways on damaged bytes
        raise InputError(f"{file.name} is not a biocalor model file, or is damaged.") from error
    return model


def load_model(source: ModelSource, builders: Mapping[str, Callable[[ModelFile], T]]) -> T:
    """Open a model file with the builder for its kind. A builder raises ValueError where the parts do not fit."""
    model = read_model(source)
    if model.kind not in builders:
        raise InputError(f"{model.name} is a model of kind {model.kind}; this job needs {' or '.join(builders)}.")
    try:
        return builders[model.kind](model)
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{model.name} is damaged: its parts do not make a {model.kind} model.") from error
