"""The quantities of a fuel analysis."""

from biocalor.fuel.quantities.record import ENERGY_UNITS, MASS_UNITS, Quantity

_PERCENT = (0.0, 100.0)
_MOST_HYDROGEN, _MOST_ENERGY = 26.0, 56.0  # methane has 25.1% and 55.5 MJ/kg


def _content(name: str, symbol: str, spellings: str, possible: tuple[float, float] = _PERCENT) -> Quantity:
    return Quantity(name, name.replace("_", " "), MASS_UNITS, spellings, possible, "content", symbol)


def _moisture(name: str, label: str, spellings: str) -> Quantity:
    return Quantity(name, label, MASS_UNITS, spellings, _PERCENT, "moisture")


ANALYSIS = [
    Quantity(
        "sample",
        "sample",
        spellings="sample, sample id, sample name, sample no, sample code, name, id, fuel, fuel name, feed, feedstock, "
        "material, biomass, muestra, probe, probenname, bezeichnung, echantillon, amostra, campione",
        kind="text",
    ),
    Quantity("fuel_type", "fuel type", spellings="fuel type, type of fuel, biomass type, brennstoffart", kind="text"),
    Quantity("basis", "basis", spellings="basis, reporting basis", kind="text"),
    _moisture(
        "moisture",
        "moisture",
        "m, mc, mo, moist, moisture, water, h2o, humidity, humedad, humidite, feuchte, feuchtigkeit, wassergehalt,"
        " wasser, umidade, umidita, fukt, vocht",
    ),
    _moisture(
        "moisture_ar",
        "total moisture",
        "tm, mt, total moisture, moisture total, total water, gesamtwasser, gesamtwassergehalt, humedad total, "
        "humidite totale",
    ),
    _moisture(
        "moisture_ad",
        "moisture of the analysis sample",
        "im, inherent moisture, moisture inherent, analysis moisture, moisture analysis, residual moisture, "
        "moisture analysis sample, analytical moisture, analysenfeuchte",
    ),
    _moisture("air_dry_loss", "air-dry loss", "adl"),
    _content("ash", "Ash", "a, ac, ash, ashes, cenizas, ceniza, asche, aschegehalt, cendres, cinzas, ceneri, aska"),
    _content(
        "volatile_matter",
        "VM",
        "v, vm, volatile, volatiles, volatile matter, volatile material, vol matter, volatiles matter, materia "
        "volatil, materias volatiles, matieres volatiles, fluchtige, fluchtige bestandteile, volateis",
    ),
    _content(
        "fixed_carbon",
        "FC",
        "fc, fixed carbon, carbon fixed, fixed c, c fixed, cfix, c fix, fix c, carbono fijo, carbono fixo, carbone"
        " fixe, fixer kohlenstoff",
    ),
    _content("carbon", "C", "c, tc, carbon, carbono, carbone, kohlenstoff, carbonio", (0.01, 100.0)),
    _content(
        "hydrogen", "H", "h, hydrogen, hidrogeno, hydrogene, wasserstoff, hidrogenio, idrogeno", (0.0, _MOST_HYDROGEN)
    ),
    _content("nitrogen", "N", "n, nitrogen, nitrogeno, azote, stickstoff, nitrogenio, azoto"),
    _content("sulfur", "S", "s, sulfur, sulphur, azufre, soufre, schwefel, enxofre, zolfo"),
    _content("oxygen", "O", "o, oxygen, oxigeno, oxygene, sauerstoff, oxigenio, ossigeno"),
    _content("chlorine", "Cl", "cl, chlorine, chloride, cloro, chlore, chlor"),
    Quantity(
        "hhv",
        "gross value",
        ENERGY_UNITS,
        "hhv, gcv, hcv, ghv, pcs, ho, qgr, q gr, qv gr, gross, gross cv, cv gross, gross calorific, calorific "
        "gross, higher heating, high heating, heating higher, gross heating, heating gross, higher calorific, "
        "gross energy, brennwert, poder calorifico superior, pouvoir calorifique superieur, potere calorifico "
        "superiore",
        (0.01, _MOST_ENERGY),
        "content",
    ),
    Quantity(
        "lhv",
        "net value",
        ENERGY_UNITS,
        "lhv, ncv, lcv, pci, hu, qnet, q net, qp net, net cv, cv net, net calorific, calorific net, lower heating,"
        " low heating, net heating, heating net, lower calorific, heizwert, poder calorifico inferior, pouvoir "
        "calorifique inferieur, potere calorifico inferiore",
        (-1.0, _MOST_ENERGY),
        "net",
    ),
    Quantity(
        "heating_value",
        "heating value, neither gross nor net",
        ENERGY_UNITS,
        "cv, hv, heating, calorific, poder calorifico, pouvoir calorifique",
    ),
]
