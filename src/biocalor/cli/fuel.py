"""``biocalor fuel``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from biocalor import fuel
from biocalor.cli.common import AS_FOUND, PRINT, Basis, Output, Reading, answer, number_pairs
from biocalor.cli.hhv import Model, Table

app = App(name="fuel")
Moisture = Annotated[float | None, Parameter(help="Moisture as received (wt%) of the rows that have none.")]


@Parameter(name="*", group="Limits")
@dataclass(frozen=True)
class Limits:
    min: list[str] = field(default_factory=list)
    """NAME=VALUE, as in lhv_ar=16.5. May be repeated. Net values are as received and contents dry, unless named."""
    max: list[str] = field(default_factory=list)
    """NAME=VALUE, as in ash=1.2 or moisture=10. May be repeated."""

    def options(self) -> Any:
        return {"minimum": number_pairs(self.min, "--min"), "maximum": number_pairs(self.max, "--max")}


NO_LIMITS = Limits()


@app.command
def convert(
    table: Table,
    /,
    *,
    basis_out: Annotated[Basis, Parameter(name="--to")] = "dry",
    unit: str = "MJ/kg",
    include_water: bool = False,
    air_ratio: float = 1.0,
    model: Model = None,
    moisture: Moisture = None,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """Another basis or energy unit, with ratios, air demand, flue gas and CO2.

    Parameters
    ----------
    basis_out
        The basis to convert to.
    unit
        MJ/kg, GJ/t, kJ/kg, J/g, kcal/kg, cal/g, Btu/lb, kWh/kg, MWh/t or kWh/t.
    include_water
        Count the moisture into hydrogen and oxygen in the output.
    air_ratio
        The air supplied over the least needed (lambda).
    """
    settings = {"to": basis_out, "unit": unit, "include_water": include_water, "air_ratio": air_ratio}
    return answer(
        lambda: fuel.convert.run(table, model=model, moisture=moisture, **settings, **reading.options()),
        to,
        table,
        model,
    )


@app.command
def grade(
    table: Table,
    /,
    *,
    scheme: str | None = None,
    origin: str | None = None,
    limits: Path | None = None,
    model: Model = None,
    moisture: Moisture = None,
    own: Limits = NO_LIMITS,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """Check fuels against pellet classes or a contract's limits. This is no certification.

    Parameters
    ----------
    scheme
        iso-17225-2, iso-17225-6, enplus or pfi.
    origin
        wood or non-woody (straw, grass, husks), which picks the part of ISO 17225.
    limits
        Your own table of limits, in the form of pellet_classes.csv from the examples.
    """
    settings = {"scheme": scheme, "origin": origin, "limits": limits, "model": model, "moisture": moisture}
    return answer(
        lambda: fuel.grade.run(table, **settings, **own.options(), **reading.options()), to, table, limits, model
    )


@app.command
def blend(
    table: Table,
    /,
    *,
    share: list[str] | None = None,
    tonnes: float | None = None,
    per: Literal["tonne", "gj"] = "tonne",
    chance: float = 90,
    model: Model = None,
    moisture: Moisture = None,
    own: Limits = NO_LIMITS,
    reading: Reading = AS_FOUND,
    to: Output = PRINT,
) -> int:
    """The properties of a given mix (a share column), or the cheapest mix within limits (a price column).

    Parameters
    ----------
    share
        FEED=SHARE by mass as received, in place of a share column. May be repeated.
    tonnes
        How much blend is needed, which a stock column then limits.
    per
        Whether the mix is cheapest per tonne or per GJ of net value.
    chance
        How sure a limit on a predicted quantity must be, in percent; 50 keeps no margin.
    """
    settings: dict[str, Any] = {
        "shares": number_pairs(share, "--share"),
        "tonnes": tonnes,
        "per": per,
        "chance": chance,
    }
    settings |= {"model": model, "moisture": moisture, **own.options()}
    return answer(lambda: fuel.blend.run(table, **settings, **reading.options()), to, table, model)
