"""Uploads, examples, and a look at how a file will be read."""

import re
from contextlib import suppress
from typing import Any, cast

import polars as pl
from fastapi import APIRouter, Response, UploadFile
from pydantic import BaseModel, Field

from biocalor import __version__, nir
from biocalor.catalogue import find_job
from biocalor.errors import InputError
from biocalor.fuel.fuel_types import fuel_types
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGY_UNITS, MASS_UNITS, QUANTITIES
from biocalor.fuel.quantities.trade import TRADE
from biocalor.fuel.reading import FuelOptions, read_fuel_table, read_fuels
from biocalor.fuel.reading.meanings import ASSIGNABLE, interpret
from biocalor.hhv.catalogue import catalogue
from biocalor.jobs.examples import example_files
from biocalor.jobs.signature import Option
from biocalor.options import spelled
from biocalor.tables.files import File
from biocalor.tables.read import read_table
from biocalor.trade.schemes import bundled_rows
from biocalor.web.guard import MAX_UPLOAD_BYTES
from biocalor.web.problems import Refusal
from biocalor.web.routes.results import attachment
from biocalor.web.schema import FromPage, body_model, spelling
from biocalor.web.views import MAX_COLUMNS
from biocalor.web.workspace import Held

router = APIRouter(tags=["inputs"])


def _options_among(command: str, *names: str) -> list[Option]:
    return [option for option in find_job(*command.split()).options if option.name in names]


_FUELS = _options_among("hhv predict", "table", *FuelOptions.__annotations__)
_SPECTRA = [option for option in find_job("nir", "convert").options if option.name != "pretreatment"]
_SAMPLES = [*_SPECTRA, *_options_among("nir train", "references", "group", "exclude", "crop")]
FuelsBody: Any = body_model("fuel read", _FUELS)
SamplesBody: Any = body_model("nir read", _SAMPLES)


class About(BaseModel):
    version: str = __version__
    max_upload_bytes: int = MAX_UPLOAD_BYTES
    quantities: list[str] = list(ASSIGNABLE)
    energy_units: dict[str, float] = Field(default=ENERGY_UNITS, description="MJ/kg in one of each.")
    mass_units: dict[str, float] = Field(default=MASS_UNITS, description="Percent in one of each.")
    registry: dict[str, dict[str, Any]] = {
        name: {
            "label": one.label,
            "units": list(one.units),
            "has_basis": one.kind in ("content", "net"),
            "own_words": one.own_words,
        }
        for name, one in QUANTITIES.items()
    }
    limitable: list[str] = ["lhv", "hhv", "moisture", *COMPOSITION, *(one.name for one in TRADE)]
    fuel_types: list[str] = list(fuel_types())
    schemes: dict[str, str] = {row["scheme"]: f"{row['scheme']} ({row['origin']})" for row in bundled_rows()}
    correlations: dict[str, str] = {
        key: f"{one.citation.partition(',')[0]} ({key.replace('_', ' ')})" for key, one in catalogue().items()
    }
    bases: dict[str, str] = BASES
    models_folder: str


class Upload(BaseModel):
    id: str
    name: str


class ColumnReading(BaseModel):
    header: str
    first_cells: list[str]
    name: str | None = Field(default=None, description="The quantity that it is read as, if any.")
    basis: str | None = None
    unit: str | None = None
    unknown: str = Field(default="", description="Words of the header that stop a job until they are stated.")


class Choice(BaseModel):
    text: str
    options: dict[str, Any] = Field(description="The request's fields that pick this reading.")


class TableReading(BaseModel):
    columns: list[ColumnReading]
    question: str | None
    choices: list[Choice] = Field(description="The bases to choose between, where the table fits several.")


class SpectraReading(BaseModel):
    spectra: int
    samples: int
    wavelengths: tuple[float, float]
    instruments: dict[str, list[str]] = Field(description="Columns that tell several instruments' rows apart.")
    numeric_columns: list[str] = Field(description="Beside the spectra or in the references: the possible targets.")


def uploaded(file: UploadFile) -> File:
    """The name serves only in messages and as a sample's name. Nothing is ever written under it."""
    name = re.split(r"[/\\]", file.filename or "")[-1][-200:]
    return File(name or "upload", file.file.read())


@router.get("/about")
def about(held: Held) -> About:
    return About(models_folder=str(held.library.folder))


@router.post("/files", status_code=201)
def upload(file: list[UploadFile], held: Held) -> list[Upload]:
    """Hold up to 1,000 files in memory. Their ids stand for tables and spectra in other requests."""
    return [Upload(id=held.files.put(one, len(one.data) + 1000), name=one.name) for one in map(uploaded, file)]


@router.get("/examples/{name}", response_class=Response)
def example(name: str) -> Response:
    """A file of `biocalor examples`: typical or simulated values, not measurements."""
    if name not in example_files():
        raise Refusal(404, f"There is no such example. They are {', '.join(example_files())}.")
    return attachment(example_files()[name], name)


@router.post("/fuel/read")
def read_columns(body: FuelsBody, held: Held, page: FromPage, for_heat: bool = False) -> TableReading:
    """What each column is read as. It answers even where a job would refuse the table, so that it can be corrected."""
    options = held.arguments(_FUELS, body)
    with spelled(spelling(_FUELS, page)):
        table, question = read_fuel_table(options.pop("table"), cast(FuelOptions, options)), None
        meanings = interpret(table, body.columns or {})
    with suppress(InputError):
        question = read_fuels(table, for_heat=for_heat, **options).question
    choices = [Choice(text=words, options=picked) for words, picked in question.answers.items()] if question else []
    columns = []
    for column in table.frame.head(20).get_columns()[:MAX_COLUMNS]:
        meaning = meanings.get(column.name)
        found: Any = {}
        if meaning and meaning.unknown:
            found = {"name": meaning.name, "unknown": meaning.unknown}
        elif meaning:
            found = {"name": meaning.name, "basis": meaning.basis, "unit": meaning.unit}
        first = [str(cell)[:40] for cell in column.drop_nulls().head(3)]
        columns.append(ColumnReading(header=column.name, first_cells=first, **found))
    return TableReading(columns=columns, question=question.text if question else None, choices=choices)


@router.post("/nir/read")
def read_spectra(body: SamplesBody, held: Held, page: FromPage) -> SpectraReading:
    """How many spectra the files hold, and what could be calibrated."""
    given = held.arguments(_SAMPLES, body)
    with spelled(spelling(_SAMPLES, page)):
        spectra = nir.read_spectra(**held.arguments(_SPECTRA, body))
    tables = [spectra.table, *([read_table(given["references"])] if "references" in given else [])]
    labels = {spectra.name_column.casefold(), "sample", "id", "scan", "replicate"}
    numeric = [
        name
        for table in tables
        for name in table.columns[:MAX_COLUMNS]
        if name.casefold() not in labels and pl.Series(table.numbers(name).values).is_finite().any()
    ]
    devices = [
        name for name in spectra.table.columns if re.search(r"(?i)instrument|spectrometer|device|ger.t|serial", name)
    ]
    kinds = {name: spectra.table.frame[name].cast(pl.String).drop_nulls().unique().sort().to_list() for name in devices}
    return SpectraReading(
        spectra=int((~spectra.notes.failed).sum()),
        samples=spectra.names.filter(~spectra.notes.failed).n_unique(),
        wavelengths=(spectra.wavelengths[0], spectra.wavelengths[-1]),
        instruments={name: names for name, names in kinds.items() if 1 < len(names) <= 20},
        numeric_columns=list(dict.fromkeys(numeric)),
    )
