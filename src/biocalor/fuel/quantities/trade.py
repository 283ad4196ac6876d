"""The quantities of a delivery or a lot: who, when, how much, at what price, and of what quality.

The spellings are English, German, French, Spanish, Italian, Polish and Swedish.
"""

from biocalor.fuel.quantities.record import MASS_UNITS, TEMPERATURE_UNITS, Quantity

_PERCENT = (0.0, 100.0)
_LENGTHS = {"mm": 1.0, "cm": 10.0, "in": 25.4}
_DENSITIES = {"kg/m3": 1.0, "t/m3": 1000.0, "lb/ft3": 16.018463}
_TRACE_UNITS = {unit: MASS_UNITS[unit] / MASS_UNITS["mg/kg"] for unit in ("mg/kg", "g/kg", "%")} | {"µg/kg": 0.001}
_METALS = {
    "arsenic": "as, arsenic, arsen, arsenico, arsenik",
    "cadmium": "cd, cadmium, kadmium, cadmio, kadm",
    "chromium": "cr, chromium, chrom, chrome, cromo, krom",
    "copper": "cu, copper, kupfer, cuivre, cobre, rame, miedz, koppar",
    "lead": "pb, lead, blei, plomb, plomo, piombo, olow, bly",
    "mercury": "hg, mercury, quecksilber, mercure, mercurio, rtec, kvicksilver",
    "nickel": "ni, nickel, niquel, nichel, nikiel",
    "zinc": "zn, zinc, zink, cinc, zinco, cynk",
}
_FINES = (
    "fines, amount of fines, fine material, fine particles, feinanteil, feingut, feingutanteil, finos, "
    "particelle fini, frakcja drobna, finandel"
)
_SHARE = "share, proportion, anteil, part, proporcion, quota, udzial, andel"


def _each(spellings: str, *forms: str) -> str:
    return ", ".join(form.format(word) for word in spellings.split(", ") for form in forms)


def _text(name: str, spellings: str) -> Quantity:
    return Quantity(name, name.replace("_", " "), spellings=spellings, kind="text")


def _worded(name: str, label: str, spellings: str) -> Quantity:
    return Quantity(name, label, spellings=spellings, own_words=True)


LATER_DATES = (
    "date received, received, receipt date, analysis date, date of analysis, date analysed, date analyzed, test date, "
    "report date, probeneingang, eingangsdatum, analysedatum, analysendatum, prufdatum, date analyse, fecha de "
    "analisis, data analisi, data badania, data analizy, analysdatum"
)
"""They stand in for the day on which a sample was taken."""

_PROPERTIES = [
    Quantity(
        "durability",
        "durability",
        MASS_UNITS,
        "durability, mechanical durability, mech durability, du, pdi, durability index, pellet durability, "
        "pellet durability index, "
        "mechanische festigkeit, festigkeit, abriebfestigkeit, durabilite, durabilite mecanique, durabilidad, "
        "durabilidad mecanica, durabilita, durabilita meccanica, wytrzymalosc, wytrzymalosc mechaniczna, hallfasthet, "
        "mekanisk hallfasthet",
        (10.0, 100.0),
    ),
    Quantity(
        "fines",
        "fines",
        MASS_UNITS,
        _each(_FINES, "{}", "{} 3 15 mm", "{} 3 15mm")
        + ", f 3 15 mm, f 3 15mm, fines content 3 15 mm, fines bulk, fines 1 8 in, finfraktion",
        _PERCENT,
    ),
    Quantity(
        "fines_bagged", "fines in bags", MASS_UNITS, "fines bagged, fines bags, fines in bags, bagged fines", _PERCENT
    ),
    Quantity(
        "overlong",
        "pellets over 38.1 mm",
        MASS_UNITS,
        "overlong, overlength, longer than 38 1 mm, length 38 1 mm, length 1 5 in, length 1 5 inches, length 1 50 in",
        _PERCENT,
    ),
    Quantity(
        "additives",
        "additives",
        MASS_UNITS,
        "additives, additive, additive content, presshilfsmittel, additifs, aditivos, additivi, dodatki, tillsatser",
        _PERCENT,
    ),
    Quantity(
        "bulk_density",
        "bulk density",
        _DENSITIES,
        "bulk density, bulk dens, bd, loose density, schuttdichte, schuttgewicht, masse volumique apparente, "
        "densite apparente, "
        "densidad aparente, densidad a granel, massa volumica apparente, densita apparente, gestosc nasypowa, "
        "bulkdensitet, skrymdensitet",
        (20.0, 1500.0),
    ),
    Quantity(
        "diameter",
        "diameter",
        _LENGTHS,
        "diameter, pellet diameter, durchmesser, diametre, diametro, srednica",
        (1.0, 200.0),
    ),
    Quantity(
        "length",
        "length",
        _LENGTHS,
        "length, pellet length, lange, laenge, longueur, longitud, lunghezza, dlugosc, langd",
        (2.0, 1000.0),
    ),
    Quantity(
        "ash_deformation_temperature",
        "ash deformation temperature",
        TEMPERATURE_UNITS,
        _each(
            "deformation, initial deformation",
            "{} temperature",
            "{} temp",
            "ash {}",
            "ash {} temperature",
            "ash {} temp",
        )
        + ", "
        + _each(
            "ash melting, ash fusion, ash softening",
            "{}",
            "{} temperature",
            "{} temp",
            "{} point",
            "{} behaviour",
            "{} behavior",
        )
        + ", dt, idt, adt, erweichungstemperatur, ascheerweichungstemperatur, ascheschmelzverhalten, "
        "ascheschmelzpunkt, temperature de deformation, fusibilite des cendres, temperatura de deformacion, "
        "temperatura di deformazione, temperatura deformacji, temperatura mieknienia, deformationstemperatur, "
        "asksmalttemperatur",
        (500.0, 1800.0),
    ),
]
PHYSICAL = tuple(quantity.name for quantity in _PROPERTIES)
TRACE_METALS = tuple(_METALS)
WEIGHTS = ("tonnes", "gross_weight", "tare")
"""Some of their spellings are units, so their whole header is read for the unit."""

TRADE = [
    _text(
        "date",
        "date, date time, datetime, timestamp, sampling date, sample date, date sampled, sampled date, "
        "date of sampling, sampled, "
        "sampled on, delivery date, date of delivery, date delivered, delivered on, arrival, arrival date, load date, "
        "production date, datum, lieferdatum, probenahme, probenahmedatum, date de livraison, date de prelevement, "
        "fecha, fecha de entrega, fecha de muestreo, data, data consegna, data di consegna, data campionamento, data "
        f"dostawy, data pobrania, leveransdatum, provtagningsdatum, {LATER_DATES}",
    ),
    _text(
        "supplier",
        "supplier, supplier name, vendor, seller, producer, lieferant, fournisseur, proveedor, fornitore, dostawca, "
        "leverantor",
    ),
    *_PROPERTIES,
    *(Quantity(name, name, _TRACE_UNITS, words, (0.0, 1e6), "content") for name, words in _METALS.items()),
    _worded(
        "tonnes",
        "weight",
        "tonnes, tons, tonnage, weight, net weight, net mass, quantity, qty, amount, volume, bdt, gewicht, "
        "nettogewicht, netto, menge, tonnen, volumen, poids, quantite, peso, cantidad, toneladas, quantita, "
        "tonnellate, waga, ilosc, vikt, nettovikt, mangd, volym, "
        + _each("net, mass, masse, masa, massa", "{} kg", "{} t", "{} lb", "{} lbs", "{} wt"),
    ),
    _worded(
        "gross_weight",
        "gross weight",
        "gross weight, gross wt, gross mass, gross kg, gross t, gross tonnes, gross tons, gross lb, gross lbs, brutto, "
        "bruttogewicht, poids brut, peso bruto, peso lordo, waga brutto, masa brutto, bruttovikt",
    ),
    _worded("tare", "tare", "tare, tare weight, tare wt, tara, leergewicht, taravikt"),
    _worded("price", "price", "price, unit price, cost, preis, einzelpreis, prix, precio, prezzo, cena, pris"),
    _text("price_unit", "price unit, price per, price basis, unit of price, preiseinheit, prisenhet"),
    _text("currency", "currency, wahrung, devise, moneda, valuta, waluta"),
    _worded(
        "stock",
        "stock",
        "stock, in stock, available, availability, inventory, on hand, bestand, lagerbestand, vorrat, verfugbar, "
        "disponible, existencias, disponibile, scorta, zapas, dostepne, lager, tillgangligt",
    ),
    _worded("share", "share", "share, proportion, mix, anteil, mischungsanteil, proporcion, quota, udzial, andel"),
    _worded(
        "min_share",
        "least share",
        _each(_SHARE, "min {}", "{} min") + ", minimum share, least share, share minimum, mindestanteil",
    ),
    _worded(
        "max_share",
        "most share",
        _each(_SHARE, "max {}", "{} max") + ", maximum share, most share, share maximum, hochstanteil",
    ),
]
