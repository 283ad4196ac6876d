"""``nir convert``: any spectra as one table of absorbance."""

from dataclasses import dataclass, replace
from typing import Unpack

from biocalor.errors import InputError
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.messages import Caution
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.reading.sources import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.spectra import Spectra
from biocalor.options import setting


@dataclass(eq=False, repr=False, kw_only=True)
class Converted(Result):
    spectra: Spectra


@job
def convert(spectra: SpectraSource, *, pretreatment: str | None = None, **reading: Unpack[SpectraOptions]) -> Result:
    """Write instrument files as one table: a row for each spectrum, with its absorbance at ascending nm.

    Parameters
    ----------
    spectra
        ASD, OPUS, SPC, SPA, JCAMP-DX, SED, SIG, FOSS or text files, tables, or folders of them.
    pretreatment
        Steps that treat each spectrum on its own, such as splice,crop:1100-2400.
    """
    recipe, learned = Recipe.parse(pretreatment or "").split()
    if learned.steps:
        raise InputError(f"The pretreatment {learned} learns from a set of spectra, so it belongs in nir train.")
    crop = next((ends for name, ends in recipe.steps[:1] if name == "crop"), None)
    read = read_spectra(spectra, crop=crop, **reading)  # cropped first, so that files of other ranges can join
    messages = list(read.messages)
    if read.notes.columns()["notes"].str.contains("do not cover").any():
        messages.append(
            Caution(f"Convert each instrument alone, or keep a shared range: {setting(pretreatment='crop:1100-1650')}.")
        )
    if steps := recipe.fit(read.wavelengths, read.values[~read.notes.failed][:1])[0]:
        read = replace(read, wavelengths=steps[-1].wavelengths, values=apply_steps(steps, read.values))
        messages.append(
            Caution(f"The table holds absorbance after {recipe}. Spectra for a model built on it need the same.")
        )
    table = replace(read.table, frame=read.table.extended(read.notes.columns()))
    frame = replace(read, table=table).to_frame()
    points = frame.columns[table.frame.width :]
    shown = dict.fromkeys([read.name_column, *points[:: max((len(points) - 1) // 4, 1)], "status"])
    return Converted(frame, messages, shown=list(shown), spectra=read)
