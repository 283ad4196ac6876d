"""What the server holds, and how a request's ids and names become a job's arguments."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Request
from pydantic import BaseModel

from biocalor.jobs.result import Result
from biocalor.jobs.signature import Option
from biocalor.nir import Scans
from biocalor.tables.files import File
from biocalor.web.jobs import Jobs
from biocalor.web.library import Library
from biocalor.web.problems import Refusal
from biocalor.web.schema import Spectrum
from biocalor.web.shelf import Shelf

UPLOAD_ROOM = 1_000_000_000
RESULT_ROOM = 500_000_000
_LEAST_SIZE = 200_000


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.library, self.jobs = Library(folder), Jobs()
        self.files: Shelf[File] = Shelf(UPLOAD_ROOM, "No upload has this id, or it is no longer held. Upload it again.")
        self.results: Shelf[Result] = Shelf(RESULT_ROOM, "This result is no longer held. Calculate it again.")

    def keep(self, result: Result) -> str:
        """A result holds arrays about as large as the tables, and those of NIR jobs the spectra as well."""
        size = 2 * sum(int(frame.estimated_size()) for frame in (result.frame, *result.tables.values()))
        spectra = 20_000 * result.frame.height if result.job.startswith("nir") else 0
        return self.results.put(result, _LEAST_SIZE + size + spectra)

    def arguments(self, options: Iterable[Option], body: BaseModel) -> dict[str, Any]:
        """What a job takes for the fields that were sent. No text gets through to a place where it takes a path."""
        arguments = {}
        for option in options:
            if option.name not in body.model_fields_set or (value := getattr(body, option.name)) is None:
                continue
            if option.members:
                value = self.arguments(option.members, value)
            elif option.hint.many and isinstance(value, list):
                value = [self._resolved(option, one) for one in value]
                value = value[0] if len(value) == 1 and isinstance(value[0], File) else value
            elif option.hint.takes:
                value = self._resolved(option, value)
            arguments[option.name] = value
        return arguments

    def _resolved(self, option: Option, value: Any) -> Any:
        if isinstance(value, Spectrum):
            return _scans(value, option.name)
        if option.hint.takes in ("table", "spectra"):
            return self.files.get(value, option.name) if isinstance(value, str) else value
        return self.library.choice(str(option.hint.takes).removesuffix(" model"), value, option.name)


def _scans(spectrum: Spectrum, field: str) -> Scans:
    if len(spectrum.values) != len(spectrum.wavelengths):
        counts = f"{len(spectrum.wavelengths):,} wavelengths and {len(spectrum.values):,} values"
        raise Refusal(422, f"{spectrum.name[:80]} has {counts}. Give one value for each wavelength.", field)
    name = spectrum.name.encode(errors="replace").decode()
    return Scans(name, np.array(spectrum.wavelengths), np.array([spectrum.values], dtype=float), [name])


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Held = Annotated[Workspace, Depends(_workspace)]
