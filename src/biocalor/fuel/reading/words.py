"""The words of labs' headers other than the quantities' names, in lower case and without accents.

The languages are English, German, French, Spanish, Italian, Polish and Swedish.
"""

from biocalor.fuel.quantities import ENERGY_UNITS

BASIS_WORDS = {
    "daf": "daf, dafb, maf, waf, dry ash free, dry and ash free, moisture ash free, moisture and ash free, ash free "
    "dry, ash free dry matter, ash free, wasser und aschefrei, wasser u aschefrei, aschefrei, sur pur, sec "
    "sans cendres, sec hors cendres, sec et sans cendres, seco libre de cenizas, seca libre de cenizas, seca y"
    " libre de cenizas, seca sin cenizas, secco senza ceneri, secco e senza ceneri, secco privo di ceneri, "
    "suchy bezpopiolowy, suchy i bezpopiolowy, suchym i bezpopiolowym, bezpopiolowy, bezpopiolowym, torrt "
    "askfritt, torr askfri, askfritt, askfri",
    "ad": "ad, adb, an, air dry, air dried, airdry, airdried, as determined, as analysed, as analyzed, analysis "
    "sample, general analysis sample, lufttrocken, lftr, lutro, analysenfeucht, sec a air, seche a air, "
    "echantillon pour analyse, seco al aire, seca al aire, secada al aire, secco all aria, essiccato all aria, "
    "analityczny, analitycznym,"
    " analitycznej, powietrznie suchy, lufttorr, lufttorrt, lufttorkat, analysprov",
    "ar": "ar, arb, r, wb, as received, as recd, as rec, as rec d, asreceived, as is, asis, as delivered, as fired, "
    "as sampled, wet, wet matter, fresh, fresh matter, fw, raw basis, fm, fs, os, roh, anl, anlieferung, "
    "anlieferungszustand, lieferzustand, wie angeliefert, originalsubstanz, frischmasse, frischsubstanz, "
    "feuchtmasse, sur brut, a reception, a la reception, tel quel, tel que recu, humide, bh, humeda, humedo, "
    "segun se recibe, como se recibe, como recibido, tal cual, tq, stq, tal quale, come ricevuto, umido, "
    "roboczy, roboczym, leveranstillstand, lev tillstand, levtillstand, inlamningstillstand, fuktigt, vid "
    "leverans, lev tillst, received basis, received, moist basis, undried, feucht, brut, produit brut, "
    "tal como se recibe, en recepcion, prodotto tal quale",
    "dry": "d, db, dm, dw, dry, dried, dry matter, dry substance, oven dry, oven dried, bone dry, od, moisture free, "
    "water free, anhydrous, mf, wf, tm, ts, tr, atro, trocken, wasserfrei, trockenmasse, trockensubstanz, sec,"
    " seche, ms, matiere seche, anhydre, bs, sms, seca, seco, materia seca, ss, secco, secca, sostanza secca, "
    "sm, suchy, suchym, sucha masa, suchej masy, suchej masie, torr, torrt, torrsubstans, dwb, dmb, trockenbasis, "
    "masse seche, produit sec, producto seco, prodotto secco",
    "unusable": "dmmf, mmmf, mmf, dry mineral matter free, moist mineral matter free, mineral matter free, mineral "
    "free, moist ash free, equilibrium moisture, extractive free, extractives free",
}
"""An unusable basis is one that cannot be made dry from the table."""

HARMLESS_WORDS = (
    "on a, on an, exp, experimental, actual, observed, crude, as, excl moisture, excluding moisture, "
    "content, contents, value, values, wt, weight, mass, basis, base, based, measured, result, results, mean, "
    "average, avg, total, elemental, elementary, proximate, ultimate, analysis, analyses, chemical, composition, "
    "properties, concentration, determined, diff, difference, deg, degrees, input, sample, fuel, feed, feedstock, "
    "biomass, at, by, in, of, on, per, the, constant volume, const volume, const vol, const press, "
    "constant pressure, const "
    "pressure, isochoric, isobaric, v, p, method, bomb, calorimeter, calorimetry, tga, oven, gravimetric, combustion,"
    " ic, icp, oes, xrf, chn, chns, leco, kjeldahl, dumas, nir, mod, accredited, lab, laboratory, eurofins, sgs, "
    "intertek, als, bureau veritas, dekra, tuv, gehalt, anteil, wert, gesamt, ges, bei, i, im, der, bezogen auf, "
    "nach, differenz, zustand, konstantem volumen, konstantem druck, immediatanalyse, elementaranalyse, labor, "
    "teneur, taux, totale, en, de, des, du, sur, par, etat, volume constant, pression constante, a volume constant, a"
    " pression constante, contenido, sobre, por, diferencia, muestra, a volumen constante, a presion constante, "
    "contenuto, tenore, di, su, sul, sulla, differenza, a volume costante, a pressione costante, zawartosc, "
    "calkowita, calkowity, calkowitej, calkowitego, pierwiastkowy, w, stan, stanie, probce, halt, totalt, av, pa, "
    "oxid, oxidising, oxidizing, atmosphere, vid, prov, konstant volym, konstant tryck, konst volym, konst tryck, tot, "
    "oven dry method, oven dried method, oven drying, drying method, indice, z, roznicy, ergebnis, "
    "ergebnisse, resultat, resultats, resultado, resultados, risultato, risultati, wynik, wyniki, valeur, valor, "
    "valore, echantillon, pour, la, campione"
)
"""They name a method, a standard's conditions or a lab, or only join other words."""

OTHER_WORDS = (
    "soluble, insoluble, activity, "
    "sd, std, stdev, dev, deviation, se, sem, rsd, err, error, uncertainty, unc, predicted, pred, prediction, "
    "estimated, estimate, est, residual, importance, ratio, min, max, minimum, maximum, low, high, limit, spec, "
    "target, class, loq, lod, flag, status, unit, units, date, id, no, nr, number, code, count, samples, replicates, "
    "type, source, note, notes, comment, correction, retention, recovery, index, factor, melting, fusion, melt, "
    "demand, vapour, in ash, in the ash, of ash, contract, guaranteed, bonus, penalty, deduction, ok, price, "
    "footprint, credits, relative, "
    "ambient, colour, color, absorption"
)
"""They make a column something other than the quantity's measurement."""

KIND_WORDS = {
    "hhv": "gross, higher, high, upper, superior, superieur, superiore, kalorimetriskt, kalorimetrisk, kal, ovre, "
    "bruto, lordo",
    "lhv": "net, nett, lower, low, inferior, inferieur, inferiore, unterer, effektivt, effektiv, eff, undre, neto, "
    "netto",
}
"""They say which heating value is meant."""

CALCULATED_WORDS = (
    "calculated, calc, calcd, computed, berechnet, calcule, calculado, calcolato, obliczony, beraknat, ber"
)
"""Harmless for what labs always calculate: oxygen, fixed carbon and the net value."""

PRODUCT_WORDS = (
    "product, torrefied, after torrefaction, char, biochar, biocoal, hydrochar, produkt, torrefiziert, produit, "
    "torrefie, producto, prodotto"
)
"""They make a quantity the torrefied product's."""

RESULT_WORDS = (
    "result, results, value, values, analysis, analyses, data, figures, reported, expressed, given, basis, "
    "ergebnisse, werte, angaben, bezogen, resultats, valeurs, exprimes, resultados, valores, expresados, base, "
    "risultati, valori, espressi, wyniki, wartosci, stanie, resultat, varden, analyser"
)
"""In a title, they show that its basis is that of the results."""

UNIT_PATTERNS = {
    **{unit: unit.lower().replace("/", r" ?(?:/|per| |\.) ?") + r"(?:onne|on|s)?(?: ?-1)?" for unit in ENERGY_UNITS},
    "MJ/kg": r"(?:mj ?(?:/|per| |\.)? ?kg|kj ?[/ ] ?g)(?: ?-1)?",
    "GJ/t": r"gj ?(?:/|per| |\.) ?(?:t|ton|tonne|mg)(?: ?-1)?|tj ?/ ?(?:kt|gg)",
    "Mcal/kg": r"mcal ?[/ ] ?kg(?: ?-1)?|gcal ?/ ?t(?:onne)?",
    "mg/kg": r"mg ?[/ ] ?kg(?: ?-1)?|ppmw?|[uμ]g ?/ ?g|g ?/ ?t",
    "µg/kg": r"[uμ]g ?/ ?kg|ppb",
    "g/kg": r"g ?[/ ] ?kg(?: ?-1)?|mg ?/ ?g|kg ?/ ?t|per ?mill?e|promille",
    "kg/m3": r"kg ?(?:/|per| ) ?(?:m ?-?3|cbm|srm)|g ?/ ?l",
    "t/m3": r"t ?/ ?m3|g ?/ ?(?:cm3|ml)|kg ?/ ?(?:l|dm3)",
    "lb/ft3": r"lbs? ?(?:/|per| ) ?(?:ft ?-?3|cu\.? ?ft|cubic foot)|pcf",
    "°C/min": r"(?:deg ?)?[ck] ?[/ ] ?min(?: ?-1)?",
    "fraction": r"(?:mass )?fraction|frac|kg ?/ ?kg|g ?/ ?g",
    "%": r"pct|percent(?:age)?|prozent|procent|g ?/ ?100 ?g|[wm] ?/ ?[wm]|p/p",
}
"""Units that are written with signs. They are looked for in this order."""

UNIT_WORDS = {
    "°C": "c, degc, oc, celsius",
    "K": "k, kelvin",
    "°F": "f, degf, fahrenheit",
    "min": "min, mins, minute, minutes, minuten",
    "h": "h, hr, hrs, hour, hours",
    "s": "s, sec, secs, second, seconds",
    "mm": "mm",
    "cm": "cm",
    "µm": "um, μm, micron, microns",
    "in": "in, inch, inches",
}
"""Units that count only for a quantity that can come in them."""
