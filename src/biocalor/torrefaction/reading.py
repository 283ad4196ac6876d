"""Tables of feeds and of measured runs, as the arrays that the models take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.quantities import MOISTURES
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuel_table, read_fuels
from biocalor.fuel.reading.meanings import OF_THE_PRODUCT, assign_columns
from biocalor.hhv.models import bundled_file
from biocalor.hhv.values import heating_values, hydrogen_content, latent_heat
from biocalor.learning.inputs import column, take
from biocalor.learning.intervals import NORMAL_90
from biocalor.messages import Caution, Guess
from biocalor.options import setting
from biocalor.tables.read import TableSource
from biocalor.tables.table import Table
from biocalor.torrefaction.conditions import check_conditions, check_given
from biocalor.torrefaction.default.severity import REACTIVITY
from biocalor.torrefaction.feed import comparable
from biocalor.torrefaction.own_runs import OBSERVED
from biocalor.torrefaction.quantities import ANALYSIS, RATIOS, Runs
from biocalor.torrefaction.weighings import has_rates, weighed_yield

MAX_RUNS = 20_000
FEED = (*ANALYSIS, "hhv")
GREATEST_RATIOS = {"fuel_ratio": 20.0, "h_c": 0.3, "o_c": 3.0}


@dataclass(frozen=True)
class Feeds:
    """``errors`` holds the standard deviation of each estimated ``hhv``."""

    fuels: Fuels
    runs: dict[str, Array]
    errors: dict[str, Array]
    provenance: dict[str, str]

    def note_gaps(self) -> None:
        """Say in each row which outputs its feed's analysis does not reach."""
        lacks = {name: np.isnan(self.runs[name]) for name in ANALYSIS}
        for rows, gap in [
            (lacks["ash"], "ash, so what rests on it is left empty"),
            (lacks["carbon"] | lacks["hydrogen"], "carbon and hydrogen, so what rests on them is left empty"),
            (lacks["volatile_matter"], "volatile matter, so the proximate analysis and fuel ratio are left empty"),
        ]:
            self.fuels.notes.warn(rows, f"The feed lacks {gap}.")


@dataclass(frozen=True)
class Measured:
    """The usable runs of a table, and the study or feed that each belongs to."""

    name: str
    runs: Runs
    groups: Indices
    messages: list[str]
    grouping: str
    """A sentence on what the groups are."""

    @property
    def provenance(self) -> dict[str, str]:
        return {"runs": f"{len(self.groups)} in {len(np.unique(self.groups))} groups, from {self.name}"}


def read_feeds(source: TableSource, options: FuelOptions) -> Feeds:
    """Dry feeds, each with its measured gross value or else the estimate from its analysis."""
    fuels = read_fuels(source, **options)
    runs = {name: fuels.dry[name] for name in (*FEED, "chlorine")} | {"moisture": fuels.moisture}
    described = np.isfinite(runs["carbon"]) | np.isfinite(runs["volatile_matter"]) | fuels.types.within("biomass")
    fuels.notes.error(~described, "Cannot estimate: give the feed's fuel type, its carbon or its volatile matter.")
    runs["reactivity"] = np.select([fuels.types.within(name) for name in REACTIVITY], list(REACTIVITY.values()), 0.0)
    foreign = fuels.types.known & ~fuels.types.within("biomass")
    fuels.notes.warn(foreign, "The model's feeds were raw plant matter, and this is {}.", fuels.types.names)
    errors, provenance = {}, dict[str, str]()
    if (estimated := np.isnan(runs["hhv"]) & ~fuels.notes.failed).any():
        provenance = {f"heating value {key}": text for key, text in bundled_file("default").provenance.items()}
        values = heating_values(fuels)
        runs["hhv"], errors["hhv"] = values.gross, np.where(estimated, values.gross_margin / NORMAL_90, 0)
        fuels.messages.append(f"{estimated.sum():,} of the feeds had no measured gross value, so it is estimated.")
    if fuels.header("particle_size"):  # only ever flagged, so a cell such as 0.5-1 is no error
        runs["particle_size"] = replace(fuels, notes=fuels.table.notes()).condition("particle_size")
    return Feeds(fuels, runs, errors, provenance)


def read_runs(
    source: TableSource,
    options: FuelOptions,
    given: Mapping[str, float] | None = None,
    *,
    moisture: float | None = None,
) -> Feeds:
    """Feeds with their conditions and any measured mass yield. ``given`` conditions replace the table's.

    It is None for a job that has no options for them. ``moisture`` is for the rows that have none.
    """
    has_options, given = given is not None, given or {}
    check_given(given)
    feeds = read_feeds(source, options)
    fuels, runs = feeds.fuels, feeds.runs
    if moisture is not None:
        runs["moisture"] = np.where(np.isnan(fuels.moisture), moisture, fuels.moisture)
    replaced = [name for name in given if fuels.header(name)]
    for name in ("temperature", "time"):
        if name not in given and not fuels.header(name):
            instead = f", or {setting(**{name: ...})}" if has_options else ""
            raise InputError(
                f"{fuels.table.name} has no {name} column. Add one, or {setting(columns={name: ...})} to name "
                f"it{instead}."
            )
        runs[name] = np.full(len(fuels), float(given[name])) if name in given else fuels.condition(name)
    if replaced:
        also = ", so its mass yields do not apply" if fuels.header("mass_yield") else ""
        fuels.messages.append(f"The given {' and '.join(replaced)} applies in place of the table's{also}.")
    else:
        stated = percent(fuels, "mass_yield")
        stated = np.where(np.isnan(stated), 100 - percent(fuels, "mass_loss"), stated)
        if np.isfinite(mass_yield := weighed_yield(fuels, stated, runs["moisture"])).any():
            runs["mass_yield"] = mass_yield
    check_conditions(runs, fuels.notes)
    for name in runs.keys() & {"temperature", "time", "mass_yield"}:
        runs[name] = np.where(fuels.notes.failed, np.nan, runs[name])
    return feeds


def percent(fuels: Fuels, name: str) -> Array:
    values = fuels.condition(name)
    if 0 < np.nanmax(values, initial=0) <= 1:
        fuels.messages.append(Guess(f'"{fuels.header(name)}" holds fractions, and was multiplied by 100.'))
        return 100 * values
    return values


def read_own_runs(source: TableSource, feeds: Feeds, shared: FuelOptions, own: FuelOptions | None = None) -> Measured:
    """The user's measured runs. Without a feed analysis they take it from ``feeds``, by name if need be.

    The options that they have ``shared`` with the feeds apply where their ``own`` do not.
    """
    table = read_fuel_table(source, {"encoding": shared.get("encoding"), **(own or {})})
    columns = {name: header for name, header in (shared.get("columns") or {}).items() if table.lookup(header)}
    options = overridden({**shared, "columns": columns, "sheet": None}, own)
    meanings = assign_columns(table, options.get("columns") or {})
    stated = {meaning.name: header for header, meaning in reversed(meanings.items())}
    if stated.keys() & FEED:
        _refuse_unmarked_product(table, stated, options)
    else:
        table = _with_feeds(table, stated, feeds)
    runs = read_measured(table, options, None)
    return replace(runs, messages=_about("Own runs", runs.messages))


def _refuse_unmarked_product(table: Table, stated: Mapping[str, str], options: FuelOptions) -> None:
    """In a log of runs, a lone HHV, or an analysis that changes from run to run of one feed, may be the product's."""
    if any(name.startswith("product_") for name in stated.keys() - {"product_moisture", "product_rate"}):
        return
    analysis = {name: stated[name] for name in FEED if name in stated}
    if stated.keys() & {"carbon", "volatile_matter"}:
        if "sample" not in stated or set(analysis) & set(options.get("columns") or {}):
            return
        counts = table.frame.group_by(stated["sample"]).agg(pl.col(analysis.values()).drop_nulls().n_unique())
        if not (counts.drop(stated["sample"]).to_numpy() > 1).any():
            return
    as_product = setting(columns={f"product_{name}": header for name, header in analysis.items()})
    as_feed = setting(columns=analysis) if stated.keys() & {"carbon", "volatile_matter"} else "remove it"
    raise InputError(
        f"{table.name}: is {', '.join(analysis.values())} of the product or of the feed? If the product, {as_product}. "
        f"If the feed, {as_feed}."
    )


def overridden(shared: FuelOptions, own: FuelOptions | None) -> FuelOptions:
    """A second table's options: those set for it, and else those of the job's first table."""
    return cast(FuelOptions, {**shared, **{name: value for name, value in (own or {}).items() if value}})


def _about(subject: str, messages: list[str]) -> list[str]:
    return [type(message)(f"{subject}: {message}") for message in messages]


def _has_feed(table: Table, columns: Mapping[str, str]) -> bool:
    return any(meaning.name in FEED for meaning in assign_columns(table, columns).values())


def _with_feeds(table: Table, stated: Mapping[str, str], feeds: Feeds) -> Table:
    """The runs with their feed's analysis: that of the only feed, or of the feed that they name.

    ``stated`` holds the header of each quantity that the runs have themselves.
    """
    usable, source = np.flatnonzero(~feeds.fuels.notes.failed), feeds.fuels.table.name
    analyses = pl.DataFrame({f"{name} (dry)": feeds.runs[name][usable] for name in FEED}, nan_to_null=True)
    if "fuel_type" not in stated:
        analyses = analyses.with_columns(fuel_type=feeds.fuels.types.names.gather(usable))
    if has_rates(table, stated.get) and not stated.keys() & MOISTURES:
        analyses = analyses.with_columns(moisture_ar=pl.Series(feeds.runs["moisture"][usable], nan_to_null=True))
    if analyses.n_unique() == 1:
        frame = table.frame.join(analyses.head(1), how="cross", maintain_order="left")
        return replace(
            table, frame=frame, messages=[*table.messages, Guess(f"All are taken to be of the feed in {source}.")]
        )
    advice = f"Add the feed's analysis to each run, or a sample column with the name of one usable feed in {source}."
    if (header := stated.get("sample")) is None:
        raise InputError(f"{table.name} does not say which feed each run used. {advice}")
    named = analyses.with_columns(name=_plain(feeds.fuels.names.gather(usable))).unique().unique("name", keep="none")
    wanted = _plain(table.frame[header])
    strangers = np.flatnonzero(
        ~(wanted.is_in(named["name"].implode()).fill_null(False).to_numpy() | table.notes().failed)
    )
    if len(strangers):
        row = int(strangers[0])
        name, fuels = str(table.frame[header][row] or "")[:60], feeds.fuels
        if (faulty := (_plain(fuels.names) == (wanted[row] or "")).to_numpy() & fuels.notes.failed).any():
            feed = int(faulty.argmax())
            reason = fuels.notes.columns()["notes"][feed]
            raise InputError(f"{fuels.table.place(feed)} is the feed of an own run, and has an error: {reason}")
        raise InputError(f'{table.place(row)}: "{name}" does not tell which feed it is. {advice}')
    found = wanted.to_frame("name").join(named, on="name", how="left", maintain_order="left").drop("name")
    messages = [*table.messages, f"Their feeds are found by name in {source}."]
    return replace(table, frame=table.frame.hstack(found), messages=messages)


def _plain(names: pl.Series) -> pl.Series:
    return names.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.to_lowercase()


def read_measured(source: TableSource, options: FuelOptions, group: str | None, advice: str = "") -> Measured:
    """Runs with something measured of their product. A row that cannot be used is left out, with its reason.

    ``advice`` is the job's other way to give the feeds.
    """
    table = read_fuel_table(source, options)
    if len(table) > MAX_RUNS:
        raise InputError(f"{table.name} has more than the limit of {MAX_RUNS:,} measured runs. Use the latest.")
    if not _has_feed(table, options.get("columns") or {}):
        raise InputError(
            f"{table.name} has no analysis of the feed, such as carbon, ash or volatile_matter. "
            f"Add it to each run{advice}."
        )
    feeds = read_runs(table, options)
    fuels, notes = feeds.fuels, feeds.fuels.notes
    products = read_fuels(table, prefix="product_", **options)
    fuels.require_settled()
    products.require_settled()
    remarks = products.notes.columns()["notes"]
    notes.error(products.notes.failed, "Product: {}", remarks)
    doubtful = np.flatnonzero((products.notes.levels > 0) & ~notes.failed).tolist()
    products.messages.extend(Caution(f"row {table.lines[row]}: {remarks[row]}") for row in doubtful[:3])
    runs = feeds.runs | {f"product_{name}": products.dry[name] for name in FEED}
    if (net_only := np.isnan(products.dry["hhv"]) & ~np.isnan(products.dry["lhv"])).any():
        latent = latent_heat(products.dry, hydrogen_content(products.dry)[0])
        runs["product_hhv"] = np.where(net_only, products.dry["lhv"] + latent, runs["product_hhv"])
    if "ash" in products.derived:  # the small difference of large numbers says nothing about the yield
        runs["product_ash"] = np.where(products.derived["ash"], np.nan, runs["product_ash"])
    runs["energy_yield"] = percent(fuels, "energy_yield")
    for name in RATIOS:
        if header := table.lookup(f"product_{name}"):
            runs[f"product_{name}"] = ratios = fuels.values(header)
            odd = (ratios <= 0) | (ratios > GREATEST_RATIOS[name])
            notes.error(odd, "{} is {}, which is no mass ratio of a fuel.", header, ratios)
    if header := table.lookup("hhv_calculated"):
        calculated = table.frame[header].cast(pl.String).str.to_lowercase().is_in(["true", "yes", "1"]).fill_null(False)
        runs["product_hhv"] = np.where(calculated, np.nan, runs["product_hhv"])
        fuels.messages.append(f'The product\'s gross value is not used where "{header}" is true.')
    informative = np.any([np.isfinite(comparable(runs, name)) for name in OBSERVED], axis=0)
    notes.error(
        ~informative,
        "Nothing measured can be compared with the feed. Give mass_yield, feed_rate and product_rate, or "
        "product_volatile_matter, product_ash, "
        "product_hhv or the product's elements together with the feed's.",
    )
    of_feed = [message for message in fuels.messages if OF_THE_PRODUCT not in message]
    messages = [*of_feed, *_about("Product", products.messages[1:]), *_left_out(fuels)]
    usable = ~notes.failed
    groups, how = _groups(table, group, runs, usable)
    return Measured(table.name, take(runs, usable), groups, messages, how)


def _left_out(fuels: Fuels) -> list[str]:
    rows = np.flatnonzero(fuels.notes.failed)
    reasons = fuels.notes.columns()["notes"]
    lines = [f"{fuels.table.place(row)} is left out: {reasons[row]}" for row in rows[:5].tolist()]
    if len(rows) == len(fuels):
        raise InputError(f"There is no usable run. {lines[0]}")
    if len(rows) > len(lines):
        lines.insert(0, f"In all, {len(rows):,} rows are left out.")
    return list(map(Caution, lines))


def _groups(table: Table, group: str | None, runs: Runs, usable: Mask) -> tuple[Indices, str]:
    """Each usable run's group and what the groups are: a column, or else the feeds' analyses."""
    if header := table.find(group) if group else table.lookup("study"):
        names = table.frame[header].cast(pl.String).str.strip_chars().fill_null("").to_numpy()[usable]
        codes, how = np.unique(names, return_inverse=True)[1], f'the values of "{header}"'
    else:
        analyses = np.nan_to_num(np.column_stack([column(runs, name)[usable] for name in ANALYSIS]))
        codes, how = np.unique(analyses, axis=0, return_inverse=True)[1], "the feeds, as there is no study column"
    if codes.max() == 0:
        return codes, Caution(
            "There is one group only, so single runs are held out: that says little about another feed."
        )
    return codes, f"Groups held out whole are {how}."
