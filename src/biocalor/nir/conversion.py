"""``nir convert``: any spectra as one table of absorbance."""

from dataclasses import replace
from typing import Unpack

from biocalor.errors import InputError
from biocalor.nir.pretreatment import Recipe
from biocalor.nir.reading import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.steps import apply_steps
from biocalor.workflow import Result, Workflow


@Workflow
def convert(spectra: SpectraSource, *, pretreatment: str | None = None, **reading: Unpack[SpectraOptions]) -> Result:
    """A row for each spectrum: its name and metadata, its status, then its absorbance at ascending wavelengths in nm.

    ``pretreatment`` takes the steps that treat each spectrum on its own, such as ``splice`` or ``crop:1100-2400``.
    """
    recipe, learned = Recipe.parse(pretreatment or "").split()
    if learned.steps:
        raise InputError(f"The pretreatment {learned} learns from a set of spectra, so it belongs in nir train.")
    crop = next(((ends[0], ends[1]) for name, ends in recipe.steps[:1] if name == "crop"), None)
    read = read_spectra(spectra, crop=crop, **reading)  # cropped first, so that files of other ranges can join
    messages = list(read.messages)
    if read.notes.columns()["notes"].str.contains("do not cover").any():
        messages.append("Convert each instrument on its own, or keep a shared range: --pretreatment crop:1100-1650.")
    if steps := recipe.fit(read.wavelengths, read.values[~read.notes.failed][:1])[0]:
        read = replace(read, wavelengths=steps[-1].wavelengths, values=apply_steps(steps, read.values))
        messages.append(f"The table holds absorbance after {recipe}. Spectra for a model built on it need the same.")
    table = replace(read.table, frame=read.table.extended(read.notes.columns()))
    frame = replace(read, table=table).to_frame()
    points = frame.columns[table.frame.width :]
    shown = dict.fromkeys([read.name_column, *points[:: max((len(points) - 1) // 4, 1)], "status"])
    return Result("nir convert", frame, messages, shown=list(shown), details=read)
