"""Loads and analyses as streams in time, and each load's dry values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.fuel_types import UNKNOWN, RowTypes, match_all
from biocalor.fuel.quantities import ENERGIES
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuel_table
from biocalor.fuel.reading.meanings import assign_columns
from biocalor.hhv.models import ModelChoice
from biocalor.options import setting, within
from biocalor.tables.notes import Notes
from biocalor.tables.read import TableSource
from biocalor.tables.table import Table
from biocalor.tables.words import plain, words
from biocalor.trade.dates import DateOrder, Dates, as_dates, date_cells, date_question, read_dates
from biocalor.trade.deliveries.carrying import Stream, key
from biocalor.trade.properties import Properties, read_analyses

_OUR_FIRST, _OUR_LAST = "month", "notes"
_FRACTION, _WET = 0.8, 15.0  # percent of moisture
_MONTH_COLUMNS = "month, period, monat, mois, mes, mese, miesiac, manad"
_FUEL_COLUMNS = (
    "fuel, fuel name, material, product, assortment, commodity, feedstock, biomass, species, brennstoff, sortiment, "
    "produkt, combustible, produit, producto, combustibile, materiale, prodotto, paliwo, asortyment, bransle"
)


@dataclass(frozen=True)
class Loads:
    """A table of loads, or of their analyses."""

    properties: Properties
    dates: Dates | None
    streams: list[Stream]
    stream_of: Indices
    suppliers: pl.Series
    fuel_names: pl.Series
    """Each in the spelling that came first."""

    @property
    def fuels(self) -> Fuels:
        return self.properties.fuels

    @property
    def days(self) -> Array:
        return np.full(len(self.fuels), np.nan) if self.dates is None else self.dates.days

    @cached_property
    def months(self) -> pl.Series:
        first, last = np.fmin.reduce(self.days, initial=1e5), np.fmax.reduce(self.days, initial=0)
        calendar = as_dates(np.append(np.arange(first, last + 1), np.nan)).dt.strftime("%Y-%m")
        return calendar.gather(np.nan_to_num(self.days - first, nan=-1).astype(np.intp))


def read_loads(
    source: TableSource,
    supplier: str | None,
    moisture: float | None,
    order: DateOrder | None,
    options: FuelOptions,
    *,
    for_heat: bool,
) -> Loads:
    table = _without_our_columns(read_fuel_table(source, options))
    options = _with_fuel_column(table, _with_weighbridge(table, options))
    if supplier is not None:
        table = _of_supplier(table, supplier, options)
    loads = _streams(read_analyses(table, moisture, options, for_heat=for_heat), order)
    if loads.dates is not None and (doubtful := loads.dates.doubtful).any():
        raise InputError(date_question(loads.fuels, loads.dates, doubtful))
    fuels = loads.fuels
    if np.isnan(fuels.moisture).all() and not loads.properties.has_column("moisture"):
        raise InputError(
            f"{table.name} has no column of the moisture as received. Its columns are {table.listed_columns()}. "
            f"To name one, {setting(columns={'moisture': 'HEADER'})}."
        )
    fuels.notes.error(np.isnan(fuels.moisture), f"The load has no moisture. Add it, or {setting(moisture=...)}.")
    if (slight := (fuels.moisture > 0) & (fuels.moisture < _FRACTION)).any() and np.nanmedian(fuels.moisture) > _WET:
        fuels.notes.error(slight, "The moisture is {}%, among wet loads. Is it a fraction?", fuels.moisture)
    return loads


def read_lab(
    source: TableSource,
    model: ModelChoice,
    order: DateOrder | None,
    shared: FuelOptions,
    own: FuelOptions | None,
    *,
    for_heat: bool,
) -> Loads:
    """The options that the analyses have ``shared`` with the loads apply where their ``own`` do not."""
    options = cast(
        FuelOptions, {**shared, "sheet": None, "columns": None, **{k: v for k, v in (own or {}).items() if v}}
    )
    with within("analyses_reading", FuelOptions.__annotations__):
        table = read_fuel_table(source, options)
        inherited = {name: header for name, header in (shared.get("columns") or {}).items() if table.lookup(header)}
        options["columns"] = {**inherited, **(options.get("columns") or {})}
        options = _with_fuel_column(table, _with_month_column(table, options))
        lab = _streams(read_analyses(table, None, options, for_heat=for_heat), order)
        lab.fuels.require_settled()
        lab.properties.add_heating_values(model, strict=True)
        _refuse_lost_values(lab.properties)
    return lab


def _refuse_lost_values(lab: Properties) -> None:
    """A measured value that cannot be made dry must not pass for no analysis at all."""
    fuels = lab.fuels
    for header in (header for name in ENERGIES for header in fuels.headers(name)):
        lost = fuels.table.frame[header].cast(pl.String).str.contains(r"\d").fill_null(False).to_numpy() & ~lab.measured
        fuels.notes.error(lost, '"{}" cannot be made dry without the moisture of that sample.', header)


def _with_month_column(table: Table, options: FuelOptions) -> FuelOptions:
    """Analyses without dates may be of one month each."""
    given = options.get("columns") or {}
    month = next((header for header in table.columns if words(plain(header)) in _MONTH_COLUMNS.split(", ")), None)
    dated = "date" in given or any(one.name == "date" for one in assign_columns(table, given).values())
    return options if dated or not month else {**options, "columns": {**given, "date": month}}


def _without_our_columns(table: Table) -> Table:
    """An earlier settlement is worked out afresh, since its lhv_ar and cost are no measurement and no price."""
    names = table.columns
    if not {"value_from", "energy_mwh", _OUR_FIRST, _OUR_LAST} <= set(names):
        return table
    ours = names[names.index(_OUR_FIRST) : names.index(_OUR_LAST) + 1]
    restored = {f"input_{name}": name for name in ours if f"input_{name}" in names}
    return replace(table, frame=table.frame.drop(ours).rename(restored))


def _with_weighbridge(table: Table, options: FuelOptions) -> FuelOptions:
    """Beside a tare, Gross and Net are weights and no heating values."""
    given = options.get("columns") or {}
    if not any(meaning.name == "tare" for meaning in assign_columns(table, given).values()):
        return options
    found = {name: table.lookup(word) for name, word in (("gross_weight", "gross"), ("tonnes", "net"))}
    weights = {name: header for name, header in found.items() if header and header not in given.values()}
    return {
        **options,
        "columns": {**{k: v for k, v in weights.items() if not any(one.startswith(k) for one in given)}, **given},
    }


def _with_fuel_column(table: Table, options: FuelOptions) -> FuelOptions:
    """In a book of deliveries, a column such as Material is the kind of fuel, and no sample's name."""
    given = options.get("columns") or {}
    if "fuel_type" in given or any(one.name == "fuel_type" for one in assign_columns(table, given).values()):
        return options
    found = [header for word in _FUEL_COLUMNS.split(", ") for header in table.columns if words(plain(header)) == word]
    found = [header for header in found if header not in given.values()]
    return {**options, "columns": {**given, "fuel_type": found[0]}} if found else options


def _of_supplier(table: Table, supplier: str, options: FuelOptions) -> Table:
    meanings = assign_columns(table, options.get("columns") or {})
    if not (
        cells := [table.frame[one].cast(pl.String) for one, meaning in meanings.items() if meaning.name == "supplier"]
    ):
        raise InputError(
            f"{table.name} has no supplier column. To name one, {setting(columns={'supplier': 'HEADER'})}."
        )
    places, keys, names = spellings(pl.select(pl.coalesce(cells)).to_series())
    if key(supplier) not in keys:
        listed = ", ".join(names.drop_nulls().head(20))
        raise InputError(f'{table.name} has no load of "{supplier}". Its suppliers are {listed}.')
    return table.rows(places == keys.index(key(supplier)))


def spellings(cells: pl.Series) -> tuple[Indices, list[str], pl.Series]:
    """Each cell's place among the names that differ in more than spelling; their keys; and how each was first typed."""
    cells = cells.cast(pl.String).fill_null("")
    typed = cells.unique(maintain_order=True)
    found: dict[str, tuple[int, str | None]] = {}
    places = [found.setdefault(name := key(text), (len(found), text.strip() if name else None))[0] for text in typed]
    rows = np.array(places)[cells.cast(pl.Enum(typed)).to_physical().to_numpy()]
    return rows, list(found), pl.Series([name for _, name in found.values()], dtype=pl.String)


def _streams(properties: Properties, order: DateOrder | None) -> Loads:
    fuels = properties.fuels
    notes, fuels.notes = fuels.notes, Notes(len(fuels))  # a plant's own name for a fuel is no fault here
    types, fuels.notes = fuels.types, notes

    def cells(name: str) -> pl.Series:
        return pl.repeat("", len(fuels), eager=True) if (text := fuels.text(name)) is None else text

    if (dates := read_dates(fuels, order)) is not None:
        notes.error(dates.unreadable, '"{}" cannot be read as a date.', date_cells(fuels))
    supplier, supplier_keys, supplier_names = spellings(cells("supplier"))
    fuel, fuel_keys, fuel_names = spellings(cells("fuel_type"))
    stated = np.maximum(match_all(fuel_names), UNKNOWN)[fuel]
    typed = RowTypes(np.where(fuel_names.is_null().to_numpy()[fuel], types.codes, stated), types.stated).names
    parts = pl.DataFrame({"supplier": supplier, "fuel": fuel, "type": typed.fill_null("")})
    distinct = parts.unique(maintain_order=True).with_row_index("stream")
    stream_of = parts.join(distinct, on=parts.columns, how="left", maintain_order="left")["stream"].to_numpy()
    streams = [Stream(supplier_keys[one], fuel_keys[other], kind) for _, one, other, kind in distinct.iter_rows()]
    names = supplier_names.gather(supplier), fuel_names.gather(fuel).fill_null(typed)
    return Loads(properties, dates, streams, stream_of.astype(np.intp), *names)
