"""``biocalor torrefaction``."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from biocalor import torrefaction
from biocalor.cli.common import AS_FOUND, PRINT, ModelOutput, Output, Reading, Scheduler, answer

app = App(name="torrefaction", help="Predict and design torrefaction.")

Limit = Annotated[float | None, Parameter(group="Specification of the dry product")]
Outliers = Literal["target", "all", "none"]


@app.command
def predict(
    table: Path,
    /,
    *,
    temperature: float | None = None,
    time: float | None = None,
    runs: Path | None = None,
    model: str | None = None,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """Yields, analyses and heating values of each feed's torrefied product.

    Parameters
    ----------
    table
        Feeds, with temperature and time unless given here. A mass_yield column is taken as measured.
    temperature
        °C, for every row.
    time
        Minutes at temperature, for every row.
    runs
        Your own measured runs, which correct the model for your reactor and feed.
    model
        A model file, or forest for paper 2's.
    """
    options = {"temperature": temperature, "time": time, "runs": runs, "model": model, **reading.options()}
    return answer(lambda: torrefaction.predict.run(table, **options), to, table, runs, model)


@app.command
def design(
    table: Path,
    /,
    *,
    min_hhv: Limit = None,
    min_lhv: Limit = None,
    max_o_c: Limit = None,
    max_h_c: Limit = None,
    min_fuel_ratio: Limit = None,
    max_fuel_ratio: Limit = None,
    max_ash: Limit = None,
    min_yield: Limit = None,
    chance: float = 90,
    time: float | None = None,
    runs: Path | None = None,
    model: str | None = None,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """The temperature and time with the best energy yield that meet a specification.

    Parameters
    ----------
    table
        Feeds. With moisture as received, the answer includes tonnes of wet feed per tonne of product.
    min_hhv
        Least gross heating value, MJ/kg.
    min_lhv
        Least net heating value, MJ/kg.
    max_o_c
        Most oxygen per carbon, by mass.
    max_h_c
        Most hydrogen per carbon, by mass.
    min_fuel_ratio
        Least fixed carbon per volatile matter.
    max_fuel_ratio
        Most fixed carbon per volatile matter.
    max_ash
        Most ash, percent.
    min_yield
        Least mass yield, percent of the dry feed.
    chance
        The chance, in percent, with which all limits must be met at once.
    time
        Minutes at temperature. Without it, every equally severe pair from 10 to 180 min is given.
    runs
        Your own measured runs, which correct the model for your reactor and feed.
    model
        A model file from torrefaction train.
    """
    options: dict[str, Any] = {"min_hhv": min_hhv, "min_lhv": min_lhv, "max_o_c": max_o_c, "max_h_c": max_h_c}
    options |= {"min_fuel_ratio": min_fuel_ratio, "max_fuel_ratio": max_fuel_ratio, "max_ash": max_ash}
    options |= {"min_yield": min_yield, "chance": chance, "time": time, "runs": runs, "model": model}
    return answer(lambda: torrefaction.design.run(table, **options, **reading.options()), to, table, runs, model)


@app.command
def train(
    table: Path,
    /,
    *,
    to: ModelOutput,
    method: Literal["adapt", "forest", "severity"] = "adapt",
    model: str | None = None,
    feeds: Path | None = None,
    group: str | None = None,
    preset: Literal["paper"] | None = None,
    outliers: Outliers = "target",
    seed: int = 0,
    scheduler: Scheduler = None,
    reading: Reading = AS_FOUND,
) -> int:
    """Save a model fitted to measured runs.

    Parameters
    ----------
    table
        Runs: the feed's analysis, temperature, time, and mass_yield or product_ columns.
    method
        adapt corrects the default model for your reactor, from one run or more. forest is paper 2's method. severity
        fits the default model afresh to many studies.
    model
        The model to adapt, if not the default one.
    feeds
        The feeds' analyses by sample name, for runs to adapt with that have none.
    group
        The column of studies or reactors, held out whole for scoring. By default study, or else each feed.
    preset
        paper takes the forests' settings and features from its Tables 1 and 4, without tuning.
    outliers
        Whose outliers leave the forests' training rows: the target's, all columns', or none.
    seed
        Seeds the forests and the 80/20 split.
    """
    options: dict[str, Any] = {"method": method, "model": model, "feeds": feeds, "group": group, "preset": preset}
    options |= {"outliers": outliers, "seed": seed, **reading.options()}
    return answer(lambda: torrefaction.train.run(table, **options), to, table, model, feeds, scheduler=scheduler)


@app.command
def study(
    table: Path,
    /,
    *,
    group: str | None = None,
    preset: Literal["paper"] | None = None,
    outliers: Outliers = "target",
    seed: int = 0,
    scheduler: Scheduler = None,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """Paper 2's whole analysis of a table of runs; --report has its figures.

    Parameters
    ----------
    table
        Runs: the feed's analysis, temperature, time, and mass_yield or product_ columns.
    group
        The column of studies or reactors, held out whole for scoring. By default study, or else each feed.
    preset
        paper takes the forests' settings and features from its Tables 1 and 4, without tuning.
    outliers
        Whose outliers leave the training rows: the target's, all columns', or none.
    seed
        Seeds the forests and the random splits.
    """
    options = {"group": group, "preset": preset, "outliers": outliers, "seed": seed, **reading.options()}
    return answer(lambda: torrefaction.study.run(table, **options), to, table, scheduler=scheduler)
