"""``biocalor hhv``."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from biocalor import hhv
from biocalor.cli.common import AS_FOUND, PRINT, ModelOutput, Output, Reading, Scheduler, answer, number_pairs
from biocalor.errors import InputError

app = App(name="hhv")
Table = Annotated[Path, Parameter(help="A CSV, TSV, xlsx, xls, ods, Parquet or JSON table with a sample in each row.")]
Model = Annotated[str | None, Parameter(help="A model file, network (paper 1's), or a correlation's key.")]
Inputs = Annotated[list[str] | None, Parameter(name="--input", help="A column to use as an input. May be repeated.")]


@Parameter(name="*", group="The network")
@dataclass(frozen=True)
class NetworkOptions:
    hidden: str | None = None
    """Units in each hidden layer; the default is 6,6."""
    learning_rate: float | None = None
    """The default is 0.3."""
    momentum: float | None = None
    """The default is 0.4."""
    epochs: int | None = None
    """The default is 15,000; with --from, up to 1,000 with early stopping."""
    seed: int | None = None
    """Seeds the weights and the splits; the default is 0."""

    def given(self) -> dict[str, Any]:
        settings = {name: value for name, value in asdict(self).items() if value is not None}
        if self.hidden is not None:
            units = self.hidden.replace("-", ",").split(",")
            if not all(text.strip().isdecimal() for text in units):
                raise InputError(f'--hidden is "{self.hidden}"; it needs whole numbers, as in 6,6.')
            settings["hidden"] = tuple(map(int, units))
        return settings


AS_PUBLISHED = NetworkOptions()


@app.command
def predict(table: Table, /, *, model: Model = None, reading: Reading = AS_FOUND, to: Output = PRINT) -> int:
    """Gross and net heating value of each sample, with 90% intervals."""
    return answer(lambda: hhv.predict.run(table, model=model, **reading.options()), to, table, model)


@app.command
def correlations(
    table: Path | None = None,
    /,
    *,
    view: Literal["ranking", "samples"] | None = None,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """List the published formulas, apply them side by side, or rank them against measured values.

    Parameters
    ----------
    table
        The samples. Without it, the catalogue is listed.
    view
        By default a ranking if the table has measured values, and otherwise each sample's values.
    """
    return answer(lambda: hhv.correlations.run(table, view=view, **reading.options()), to, table)


@app.command
def train(
    table: Table,
    /,
    *,
    to: ModelOutput,
    method: Literal["adapt", "network", "linear"] | None = None,
    inputs: Inputs = None,
    start: Annotated[str | None, Parameter(name="--from")] = None,
    group: str | None = None,
    early_stopping: bool = False,
    network: NetworkOptions = AS_PUBLISHED,
    reading: Reading = AS_FOUND,
) -> int:
    """Adapt the bundled model to your own bomb results (five or more), or train one afresh.

    Parameters
    ----------
    method
        adapt (the default) corrects the bundled model, and takes --input as extra columns.
    start
        A saved network, or network for the bundled one, to fine-tune.
    group
        A column whose rows are held out together; by default the sample name.
    early_stopping
        Hold back a fifth of the rows, and keep the network that does best on them.
    """
    settings = {"method": method, "inputs": inputs or (), "start": start, "group": group, "network": network.given()}
    return answer(
        lambda: hhv.train(table, early_stopping=early_stopping, **settings, **reading.options()), to, table, start
    )


@app.command
def explain(
    table: Table, /, *, model: Model = None, step: float = 0.03, reading: Reading = AS_FOUND, to: Output = PRINT
) -> int:
    """Which inputs move each sample's value: the Index of Relative Importance, and response curves.

    Parameters
    ----------
    step
        How far each input is moved either way, as a share of its training range.
    """
    return answer(lambda: hhv.explain.run(table, model=model, step=step, **reading.options()), to, table, model)


@app.command
def maximize(
    *,
    least: Annotated[list[str] | None, Parameter(name="--min")] = None,
    most: Annotated[list[str] | None, Parameter(name="--max")] = None,
    model: Model = None,
    any_fuel: bool = False,
    to: Output = PRINT,
) -> int:
    """The realistic composition with the highest heating value within your bounds.

    Parameters
    ----------
    least
        NAME=VALUE in wt% of dry fuel, as in ash=1. May be repeated.
    most
        NAME=VALUE, as in carbon=52. May be repeated.
    any_fuel
        Search among chars and coals as well as raw biomass.
    """
    lows, highs = number_pairs(least, "--min"), number_pairs(most, "--max")
    bounds = {name: (lows.get(name), highs.get(name)) for name in {**lows, **highs}}
    return answer(lambda: hhv.maximize.run(bounds, model=model, any_fuel=any_fuel), to, model)


@app.command
def study(
    table: Table,
    /,
    *,
    inputs: Inputs = None,
    external: Path | None = None,
    repeats: int = 50,
    scheduler: Scheduler = None,
    network: NetworkOptions = AS_PUBLISHED,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """Paper 1's whole analysis. --report draws it, and -o FILE.xlsx holds every table.

    Parameters
    ----------
    external
        A second table with measured values, which nothing is trained on.
    repeats
        How many random 75/24 splits show the spread of the scores.
    """
    settings = {"inputs": inputs or (), "external": external, "repeats": repeats, "network": network.given()}
    return answer(
        lambda: hhv.study.run(table, **settings, **reading.options()), to, table, external, scheduler=scheduler
    )
