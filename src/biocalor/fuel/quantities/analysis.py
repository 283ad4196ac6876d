"""The quantities of a fuel analysis."""

from biocalor.fuel.quantities.record import ENERGY_UNITS, MASS_UNITS, Quantity

_PERCENT = (0.0, 100.0)
_MOST_HYDROGEN, _MOST_ENERGY = 26.0, 56.0  # methane has 25.1% and 55.5 MJ/kg
_MOST_CHLORINE = 15.0  # seaweed and mixed waste stay below; more is cellulose, or mg/kg


def _content(name: str, symbol: str, spellings: str, possible: tuple[float, float] = _PERCENT) -> Quantity:
    return Quantity(name, name.replace("_", " "), MASS_UNITS, spellings, possible, "content", symbol)


def _moisture(name: str, label: str, spellings: str) -> Quantity:
    return Quantity(name, label, MASS_UNITS, spellings, _PERCENT, "moisture")


ANALYSIS = [
    Quantity(
        "sample",
        "sample",
        spellings="sample, sample id, sample name, sample no, sample nr, sample number, sample code, sample "
        "description, sample designation, sample marking, client sample id, name, id, fuel, fuel name, "
        "feed, feedstock, material, biomass, muestra, nombre de la muestra, referencia de la muestra, "
        "probe, probenname, probenbezeichnung, probennummer, proben nr, probe nr, bezeichnung, echantillon, nom de "
        "echantillon, reference echantillon, reference de echantillon, sample reference, sample ref, "
        "sample identification, amostra, campione, nome campione, probka, nazwa probki, nr probki, prov, provnamn, "
        "provnummer, provmarkning, provbeteckning",
        kind="text",
    ),
    Quantity(
        "fuel_type",
        "fuel type",
        spellings="fuel type, type of fuel, biomass type, kind of fuel, fuel kind, feed type, feedstock type, "
        "material type, brennstoffart, brennstofftyp, type de combustible, tipo de combustible, tipo de "
        "biomasa, tipo di combustibile, tipo di biomassa, rodzaj paliwa, rodzaj biomasy, bransletyp, "
        "bransleslag",
        kind="text",
    ),
    Quantity("basis", "basis", spellings="basis, reporting basis, bezug, bezugszustand", kind="text"),
    _moisture(
        "moisture",
        "moisture",
        "m, mc, mo, w, moist, moisture, water, h2o, humidity, humedad, humidite, teneur en eau, feuchte, "
        "feuchtigkeit, feuchtegehalt, wassergehalt, wasser, umidade, umidita, contenuto idrico, wilgoc, wilgoci, "
        "wilgotnosc, fukt, fukthalt, vattenhalt, vocht, contenuto acqua, loss on drying, trocknungsverlust",
    ),
    _moisture(
        "moisture_ar",
        "total moisture",
        "tm, mt, total moisture, moisture total, total water, gesamtwasser, gesamtwassergehalt, gesamtfeuchte, "
        "humedad total, humidite totale, umidita totale, wilgoc calkowita, wilgoci calkowitej, total fukt, total "
        "fukthalt, totalfukt",
    ),
    _moisture(
        "moisture_ad",
        "moisture of the analysis sample",
        "im, inherent moisture, moisture inherent, analysis moisture, moisture analysis, residual moisture, "
        "analytical moisture, analysenfeuchte, analysenfeuchtigkeit, humedad de analisis, humidite analyse, "
        "hygroscopic moisture, umidita"
        " di analisi, wilgoc analityczna, wilgoci analitycznej, analysfukt",
    ),
    _moisture(
        "air_dry_loss", "air-dry loss", "adl, air dry loss, air drying loss, grobe feuchtigkeit, wilgoc przemijajaca"
    ),
    _moisture(
        "dry_matter",
        "dry matter",
        "dm, dry matter, dry solids, total solids, dry substance, trockensubstanz, trockenmasse, trockengehalt, "
        "trockenruckstand, matiere seche, materia seca, sostanza secca, sucha masa, torrhalt, torrsubstans",
    ),
    _content(
        "ash",
        "Ash",
        "a, ac, ash, ash yield, ashes, cenizas, ceniza, asche, aschegehalt, "
        "aschengehalt, cendres, cinzas, ceneri, popiol, "
        "popiolu, aska, askhalt, rohasche, gluhruckstand",
    ),
    _content(
        "volatile_matter",
        "VM",
        "v, vm, volatile, volatiles, volatile matter, volatile material, vol matter, volatiles matter, materia "
        "volatil, materias volatiles, matieres volatiles, fluchtige, fluchtige bestandteile, fluchtigen "
        "bestandteilen, volateis, sostanze volatili, materie volatili, volatili, czesci lotne, czesci lotnych, "
        "flykthalt, flyktiga amnen, flyktiga bestandsdelar, sostanza volatile, vcm",
    ),
    _content(
        "fixed_carbon",
        "FC",
        "fc, fixed carbon, carbon fixed, fixed c, c fixed, cfix, c fix, fix c, fix carbon, fixkohlenstoff, "
        "carbono fijo, carbono fixo, carbone "
        "fixe, fixer kohlenstoff, carbonio fisso, wegiel zwiazany, wegla zwiazanego, fast kol",
    ),
    _content(
        "carbon",
        "C",
        "c, tc, ct, carbon, carbono, carbone, kohlenstoff, kohlenstoffgehalt, carbonio, wegiel, wegla, kol, kolhalt",
        (0.01, 100.0),
    ),
    _content(
        "hydrogen",
        "H",
        "h, ht, hydrogen, hidrogeno, hydrogene, wasserstoff, wasserstoffgehalt, hidrogenio, idrogeno, wodor, wodoru, "
        "vate, vatehalt",
        (0.0, _MOST_HYDROGEN),
    ),
    _content(
        "nitrogen",
        "N",
        "n, tn, nitrogen, nitrogeno, azote, stickstoff, stickstoffgehalt, nitrogenio, azoto, azot, azotu, kvave, "
        "kvavehalt",
    ),
    _content(
        "sulfur",
        "S",
        "s, ts, st, sulfur, sulphur, azufre, soufre, schwefel, schwefelgehalt, gesamtschwefel, enxofre, zolfo, "
        "siarka, siarki, svavel, svavelhalt",
    ),
    _content(
        "oxygen",
        "O",
        "o, oxygen, oxigeno, oxygene, sauerstoff, sauerstoffgehalt, oxigenio, ossigeno, tlen, tlenu, syre, syrehalt",
    ),
    _content(
        "chlorine",
        "Cl",
        "cl, chlorine, chloride, chlorides, cloro, chlore, chlor, chlorgehalt, chloru, klor, klorhalt",
        (0.0, _MOST_CHLORINE),
    ),
    Quantity(
        "hhv",
        "gross value",
        ENERGY_UNITS,
        "hhv, gcv, hcv, ghv, pcs, ho, hs, qs, qgr, q gr, qv gr, q v gr, brennwert, oberer heizwert, heizwert oberer, "
        "uhv, pcsv, verbrennungswarme, energia bruta, cieplo spalania, gross energy, higher heating, gross heating",
        (0.01, _MOST_ENERGY),
        "content",
    ),
    Quantity(
        "lhv",
        "net value",
        ENERGY_UNITS,
        "lhv, ncv, lcv, nhv, pci, hu, hi, qi, qnet, q net, qp net, q p net, heizwert, wartosc opalowa, lower heating,"
        " net heating, pcip, pciv",
        (-1.0, _MOST_ENERGY),
        "net",
    ),
    Quantity(
        "heating_value",
        "heating value",
        ENERGY_UNITS,
        "cv, hv, cal value, heating value, heat value, heat content, calorific, energy content, heat of combustion, "
        "poder "
        "calorifico, pouvoir calorifique, potere calorifico, varmevarde",
        kind="content",
    ),
]
