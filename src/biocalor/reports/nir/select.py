"""The report of ``nir select``."""

from biocalor.jobs.nir.select import Selected
from biocalor.nir.spectra import clean_names
from biocalor.reports.figures import figure, line, points
from biocalor.reports.nir._figures import flagged_points
from biocalor.reports.page import Section


def report(result: Selected) -> list[Section]:
    names, chosen = clean_names(result.frame[result.shown[0]]), result.frame["selection_order"].is_not_null()
    x, y = result.known.T
    traces = [points(x, y, "training set", marker={"size": 6, "color": "#b4bcb7"}, hoverinfo="skip")]
    traces += flagged_points(
        result.candidates[:, 0], result.candidates[:, 1], names, chosen.to_numpy(), ("others", "chosen")
    )
    steps = result.frame.filter(chosen).unique("selection_order", maintain_order=True)
    gain = line([0, *steps["selection_order"]], [100, *(100 * steps["doubt_left"])], mode="lines+markers")
    plots = [
        figure(traces, "New samples beside the training set", "PCA 1", "PCA 2"),
        figure([gain], "Doubt about the new samples", "Samples analysed", "% left", yaxis={"rangemode": "tozero"}),
    ]
    text = "The chosen samples are those that the training set covers least, and that stand for most of the others."
    return [Section("Samples to analyse", text, plots)]
