"""A LIMS's long export: a row for each result, with its sample, analyte, unit and basis."""

import polars as pl

from biocalor.tables.layout.grid import Grid, Vocabulary, sheet_heading
from biocalor.tables.layout.parameters import BELOW, columns_under, header_of, pivoted
from biocalor.tables.table import Table, unique_headers
from biocalor.tables.words import is_identifier, role


def long_table(grid: Grid, side: int, rows: list[int], name: str, known: Vocabulary) -> Table | None:
    """A row for each sample; None unless a column names the sample of each result."""
    head = grid.stripped
    filled = [at for at, cell in enumerate(head[rows[0]]) if cell]
    full = [i for i in range(rows[0]) if all(head[i][at] for at in filled) and not known.measures(head[i][side])]
    top = next(
        (i for i in range(rows[0]) if role(head[i][side]) == "parameter" and any(head[i][:side] + head[i][side + 1 :])),
        full[0] if full else None,
    )
    if top is None:
        return None
    titles = head[top]
    facts = [
        at
        for at, title in enumerate(titles)
        if at != side
        and role(title) is None
        and not known.qualifies(title)
        and (known.describes(title) or is_identifier(title))
    ]
    keys = [at for at in facts if known.describes(titles[at]) == "sample" or is_identifier(titles[at])]
    if not keys:
        return None
    body = grid.body(top + 1).select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
    body.columns = list(map(str, range(body.width)))
    label, values = pl.col(str(side)), [str(at) for at, title in enumerate(titles) if role(title) == "value"]
    continued = pl.any_horizontal(pl.lit(False), *(pl.col(at) != "" for at in values))  # under a merged cell
    body = body.with_row_index("line", top + 2).filter((label != "") | continued)
    body = body.with_columns(label.replace("", None).forward_fill().fill_null(""))
    body = body.with_columns(pl.col(map(str, keys)).replace("", None).forward_fill().fill_null(""))
    counts = {at: body[str(at)].n_unique() for at in keys}
    keys = [at for at in keys if counts[at] < body.height or known.describes(titles[at]) == "sample"]
    sample_rows = [["" if at in facts else cell for at, cell in enumerate(head[i])] for i in rows]
    columns = columns_under(titles, [""] * len(titles), sample_rows, side, known)
    results = {
        at: basis
        for at, (sample, basis) in columns.results.items()
        if role(titles[at]) == "value" or known.qualifies(titles[at])
    }
    results = results or {at: basis for at, (_, basis) in columns.results.items() if len(columns.results) == 1}
    if not keys or not results:
        return None

    def part(kind: str) -> pl.Expr:
        place = columns.roles.get(kind, next((at for at, title in enumerate(titles) if role(title) == kind), None))
        return pl.lit("") if place is None else pl.col(str(place))

    key = str(max(keys, key=counts.__getitem__))
    body = body.with_columns(key=pl.col(key), label=pl.col(str(side)), unit=part("unit"), basis=part("basis"))
    dates = [str(at) for at in facts if known.describes(titles[at]) == "date"]
    if dates and body.select("key", "label", "basis").is_duplicated().any():  # one name, sampled on several days
        body = body.with_columns(key=pl.concat_str("key", dates[0], separator=" "))
    sign = (
        pl.when(part("sign").str.to_uppercase().is_in(BELOW))
        .then(pl.lit("<"))
        .when(part("sign") == ">")
        .then(pl.lit(">"))
    )
    records = []
    for place, over in results.items():
        kinds = body.select("label", "unit", "basis").unique()
        headers = [
            header_of(label, unit, basis or over, [sheet_heading(grid, known)], known)
            for label, unit, basis in kinds.iter_rows()
        ]
        cell = pl.coalesce(sign + pl.col(str(place)).str.strip_chars_start("<> "), pl.col(str(place)))
        named = body.join(kinds.with_columns(header=pl.Series(headers)), on=kinds.columns, maintain_order="left")
        records.append(
            named.select(
                "line", "key", "header", cell=pl.when(pl.col(str(place)) != "").then(cell).otherwise(pl.lit(""))
            )
        )
    frame = pivoted(pl.concat(records).sort("line", maintain_order=True), name)

    used = {side, *results, *columns.roles.values()}
    others = [str(at) for at, title in enumerate(titles) if title and at not in used and role(title) is None]
    given = pl.col(others).filter(pl.col(others) != "")
    samples = body.group_by("key", maintain_order=True).agg(
        pl.first("line"), given.first(), given.n_unique().name.prefix("n")
    )
    kept = samples.select(at for at in others if int(at) in facts or (samples[f"n{at}"] <= 1).all())
    names = unique_headers([*(titles[int(at)] for at in kept.columns), *frame.columns])
    frame = pl.DataFrame(dict(zip(names, [*kept, *frame], strict=True)))
    message = "Each result has a row of its own, so they were gathered by sample."
    title = " ; ".join(cell for row in head[:top] for cell in row if cell)
    return Table(name, frame, samples["line"].to_numpy().astype(int), [message], title)
