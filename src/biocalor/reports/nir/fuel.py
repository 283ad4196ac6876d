"""The report of ``nir fuel``."""

from biocalor.jobs.nir.fuel import FuelFromSpectra
from biocalor.nir.spectra import clean_names
from biocalor.reports.figures import Figure
from biocalor.reports.nir import predict
from biocalor.reports.nir._figures import interval_figure
from biocalor.reports.page import Section

_FUEL_TITLES = {
    "hhv_dry": ("Gross value, dry", "MJ/kg"),
    "lhv_dry": ("Net value, dry", "MJ/kg"),
    "hhv_ar": ("Gross value, as received", "MJ/kg"),
    "lhv_ar": ("Net value, as received", "MJ/kg"),
}
_PRODUCT_TITLES = {
    "mass_yield": ("Mass yield", "% of the dry feed"),
    "energy_yield": ("Energy yield", "%"),
    "product_hhv_dry": ("Gross value of the product, dry", "MJ/kg"),
    "product_carbon": ("Carbon of the product", "% dry"),
}


def report(result: FuelFromSpectra) -> list[Section]:
    frame, names = result.frame, clean_names(result.frame[result.shown[0]])

    def plots(titles: dict[str, tuple[str, str]]) -> list[Figure]:
        return [
            interval_figure(frame, key, names, *words) for key, words in titles.items() if f"predicted_{key}" in frame
        ]

    classes = [name for name in result.shown if name.startswith(("class", "best_possible_class"))]
    counts = frame.drop_nulls(classes[-1:]).group_by(classes).len("spectra").sort(classes)
    text = (
        "A class is met by the whole interval of each quantity that was checked; the best possible class is one that "
        "no interval rules out. This is no certification."
    )
    sections = [
        Section("Heating value", "Bars are 90% intervals, and hold the calibrations' errors.", plots(_FUEL_TITLES)),
        Section("Pellet class", text, table=counts),
    ]
    if "predicted_product_hhv_dry" in frame:
        text = f"After {frame['time'][0]:g} min at {frame['temperature'][0]:g} °C."
        sections.append(Section("Torrefied product", text, plots(_PRODUCT_TITLES)))
    return sections + [section for answer in result.answers for section in predict.report(answer)]
