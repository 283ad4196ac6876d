"""The report of ``hhv correlations``."""

from biocalor.jobs.hhv.correlations import Compared
from biocalor.jobs.result import Result
from biocalor.reports.figures import bars, figure, labels, parity
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    if not isinstance(result, Compared):
        return [
            Section(
                "Formulas",
                "Contents are wt% and results MJ/kg, gross.",
                table=result.frame.select("key", "formula", "range", "note"),
            )
        ]
    fuels, values = result.fuels, result.values
    if "rank" in result.frame.columns and result.source is None:
        best = result.frame.head(15)
        pairs = {key: (fuels.dry["hhv"], values[key]) for key in best["model"].head(3)}
        figures = [bars(best["model"], best["mae"], "The fifteen best", "Mean absolute error (MJ/kg)")]
        return [Section("Ranking", figures=[*figures, parity(pairs, "The three best", "MJ/kg, dry", fuels.names)])]
    rows = range(min(len(fuels), 12))
    traces = [
        {
            "type": "box",
            "x": [value[row] for value in values.values()],
            "y0": row,
            "text": list(values),
            "boxpoints": "all",
            "pointpos": 0,
            "marker": {"size": 4},
        }
        for row in rows
    ]
    ticks = {
        "tickvals": list(rows),
        "ticktext": labels(fuels.names.head(12)),
        "autorange": "reversed",
        "zeroline": False,
    }
    spread = figure(
        traces,
        "Each formula's value",
        "Gross value (MJ/kg, dry)",
        showlegend=False,
        yaxis=ticks,
        height=180 + 36 * len(rows),
    )
    return [Section("Side by side", "Each dot is one formula; point at it for its name.", [spread])]
