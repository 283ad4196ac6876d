"""The quantities of a delivery or a lot: who, when, how much, at what price, and of what quality."""

from biocalor.fuel.quantities.record import MASS_UNITS, TEMPERATURE_UNITS, Quantity

_LENGTHS = {"mm": 1.0, "cm": 10.0, "in": 25.4}
_DENSITIES = {"kg/m3": 1.0, "t/m3": 1000.0, "lb/ft3": 16.018463}
_TRACE_UNITS = {unit: MASS_UNITS[unit] / MASS_UNITS["mg/kg"] for unit in ("mg/kg", "g/kg", "%")}
_METALS = {
    "arsenic": "as, arsenic, arsen",
    "cadmium": "cd, cadmium, kadmium",
    "chromium": "cr, chromium, chrom",
    "copper": "cu, copper, kupfer",
    "lead": "pb, lead, blei",
    "mercury": "hg, mercury, quecksilber",
    "nickel": "ni, nickel",
    "zinc": "zn, zinc, zink",
}

TRADE = [
    Quantity("date", "date", spellings="date, sampling date, date sampled, delivery date, datum", kind="text"),
    Quantity("supplier", "supplier", spellings="supplier, lieferant", kind="text"),
    Quantity("durability", "durability", MASS_UNITS, "durability, mechanical durability", (0.0, 100.0)),
    Quantity("fines", "fines", MASS_UNITS, "fines", (0.0, 100.0)),
    Quantity("additives", "additives", MASS_UNITS, "additives", (0.0, 100.0)),
    Quantity("bulk_density", "bulk density", _DENSITIES, "bulk density"),
    Quantity("diameter", "diameter", _LENGTHS, "diameter"),
    Quantity("length", "length", _LENGTHS, "length"),
    Quantity(
        "ash_deformation_temperature",
        "ash deformation temperature",
        TEMPERATURE_UNITS,
        "ash deformation temperature, deformation temperature",
    ),
    *(Quantity(name, name, _TRACE_UNITS, words, (0.0, 1e6), "content") for name, words in _METALS.items()),
    # blend still finds these four columns by itself; they need spellings before it can stop doing so
    *(Quantity(name, name, own_words=True) for name in ("tonnes", "price", "stock", "share")),
]
