"""The quantities of torrefaction."""

from biocalor.fuel.quantities.record import MASS_UNITS, TEMPERATURE_UNITS, Quantity

_RATE_UNITS = {"kg/h": 1.0, "t/h": 1000.0, "lb/h": 0.45359237}

PROCESS = [
    Quantity(
        "temperature",
        "temperature",
        TEMPERATURE_UNITS,
        "temperature, temp, temperatura, temperatur, torrefaction temperature, reactor temperature",
    ),
    Quantity(
        "time",
        "time",
        {"min": 1.0, "h": 60.0, "s": 1 / 60},
        "time, duration, duration time, residence time, holding time, hold time, retention time, torrefaction "
        "time, tiempo, zeit, verweilzeit, duree, temps de sejour, tiempo de residencia, tempo di residenza, czas, "
        "uppehallstid",
    ),
    Quantity("heating_rate", "heating rate", {"°C/min": 1.0}, "heating rate"),
    Quantity("particle_size", "particle size", {"mm": 1.0, "cm": 10.0, "µm": 0.001}, "particle size, chip size"),
    Quantity(
        "mass_yield",
        "mass yield",
        MASS_UNITS,
        "mass yield, solid yield, yield, char yield, massenausbeute, rendement massique, rendimiento masico",
        (0.0, 100.0),
    ),
    Quantity(
        "mass_loss",
        "mass loss",
        MASS_UNITS,
        "mass loss, weight loss, anhydrous weight loss, awl, masseverlust, massenverlust",
        (0.0, 100.0),
    ),
    Quantity("energy_yield", "energy yield", MASS_UNITS, "energy yield", (0.0, 100.0)),
    Quantity("feed_rate", "feed rate", _RATE_UNITS),
    Quantity("product_rate", "product rate", _RATE_UNITS),
    Quantity("fuel_ratio", "fuel ratio"),
    Quantity("h_c", "H/C"),
    Quantity("o_c", "O/C"),
]
