"""What the server holds, and how a request's ids and names become a workflow's arguments."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Request

from biocalor.nir.spectra import Scans
from biocalor.tables.files import File
from biocalor.web.jobs import Jobs
from biocalor.web.library import Library
from biocalor.web.problems import Refusal
from biocalor.web.requests import Body, Spectrum
from biocalor.web.shelf import Shelf
from biocalor.workflow import Result

UPLOAD_ROOM = 1_000_000_000
RESULT_ROOM = 500_000_000
_LEAST_SIZE = 200_000
_TABLES = ("table", "runs", "references", "feeds", "external", "limits")
_SPECTRA = ("spectra", "first")


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.library, self.jobs = Library(folder), Jobs()
        self.files: Shelf[File] = Shelf(UPLOAD_ROOM, "No upload has this id, or it is no longer held. Upload it again.")
        self.results: Shelf[Result] = Shelf(RESULT_ROOM, "This result is no longer held. Calculate it again.")

    def keep(self, result: Result) -> str:
        """Details hold arrays about as large as the tables, and those of NIR jobs the spectra as well."""
        size = 2 * sum(int(frame.estimated_size()) for frame in (result.frame, *result.tables.values()))
        spectra = 20_000 * result.frame.height * result.job.startswith("nir")
        return self.results.put(result, _LEAST_SIZE + size + spectra)

    def arguments(self, name: str, body: Body) -> dict[str, Any]:
        """No text from a request gets through to a place where a workflow takes a path."""
        area = name.partition(".")[0].replace("fuel", "hhv")
        areas = {"model": area, "start": "hhv", "hhv_model": "hhv", "torrefaction_model": "torrefaction"}
        arguments = {}
        for field, value in body:
            if value is None or field == "save_as":
                continue
            if field in _TABLES and isinstance(value, str):
                value = self.files.get(value, field)
            elif field in _SPECTRA:
                value = [self.files.get(one, field) if isinstance(one, str) else _scans(one, field) for one in value]
            elif field in areas:
                value = self.library.choice(areas[field], value, field)
            elif isinstance(value, Body):
                value = value.model_dump(exclude_none=True)
            arguments[field] = value
        if others := arguments.pop("also", None):
            arguments["model"] = [arguments["model"], *(self.library.choice("nir", one, "also") for one in others)]
        return arguments


def _scans(spectrum: Spectrum, field: str) -> Scans:
    if len(spectrum.values) != len(spectrum.wavelengths):
        counts = f"{len(spectrum.wavelengths):,} wavelengths and {len(spectrum.values):,} values"
        raise Refusal(422, f"{spectrum.name[:80]} has {counts}. Give one value for each wavelength.", field)
    name = spectrum.name.encode(errors="replace").decode()
    return Scans(name, np.array(spectrum.wavelengths), np.array([spectrum.values], dtype=float), [name])


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Held = Annotated[Workspace, Depends(_workspace)]
