"""What a price is paid for, and what an amount or a share counts: the words of a header, understood whole."""

import re
from dataclasses import dataclass
from typing import Literal

from biocalor.errors import InputError
from biocalor.fuel.reading.headers import found, phrases
from biocalor.tables.words import plain

Measure = Literal["mass", "dry mass", "volume", "net energy", "gross energy"]

GJ_PER_MWH = 3.6
_POUND = 0.00045359237  # tonnes

_UNITS: dict[str, tuple[Measure, float, str]] = {  # each one's size in tonnes, loose m³ or GJ, and its spellings
    "t": (
        "mass",
        1,
        "t, to, mt, tonne, tonnes, metric ton, metric tons, metric tonne, metric tonnes, tonnen, tonnage, tonelada, "
        "toneladas, tonnellata, tonnellate, mg, tona, tony, tone",
    ),
    "ton": ("mass", 1, "ton, tons, tn"),
    "kg": ("mass", 0.001, "kg, kgs, kilo, kilos, kilogram, kilograms, kilogramm"),
    "quintal": ("mass", 0.1, "q, q li, qli, quintal, quintale, quintali"),
    "lb": ("mass", _POUND, "lb, lbs"),
    "short ton": ("mass", 2000 * _POUND, "short ton, short tons, sh tn, st, us ton, us tons, green ton, green tons"),
    "long ton": ("mass", 2240 * _POUND, "long ton, long tons, imperial ton, imperial tons"),
    "dry t": ("dry mass", 1, "odt, odmt, bdmt, dmt, tdm, tts, tms, amm"),
    "bone-dry ton": ("dry mass", 2000 * _POUND, "bdt, bdts, bone dry ton, bone dry tons"),
    "bone-dry unit": ("dry mass", 2400 * _POUND, "bdu, bdus, bone dry unit, bone dry units"),
    "MWh": ("net energy", GJ_PER_MWH, "mwh"),
    "kWh": ("net energy", GJ_PER_MWH / 1000, "kwh"),
    "GJ": ("net energy", 1, "gj"),
    "MJ": ("net energy", 0.001, "mj"),
    "Gcal": ("net energy", 4.1868, "gcal"),
    "MMBtu": ("net energy", 1.055056, "mmbtu, mm btu, million btu"),
    "m³": ("volume", 1, "m3, m 3, m3s, cbm, cubic metre, cubic metres, cubic meter, cubic meters, srm, map, mp"),
    "yd³": ("volume", 0.764555, "yd3, cubic yard, cubic yards"),
}
_CODES = (
    "eur usd gbp chf sek nok dkk pln czk huf ron bgn uah rub try cad aud nzd jpy cny krw inr idr myr thb vnd brl zar"
)
_SIGNS = {
    "EUR": "€, euro, euros",
    "USD": "us $",
    "CAD": "ca $, c $",
    "GBP": "£",
    "PLN": "zl",
    "CZK": "kc",
    "INR": "₹, rs",
}
_CURRENCIES = {code.upper(): f"{code}, {_SIGNS.get(code.upper(), '')}" for code in _CODES.split()}
_CURRENCIES |= {sign: sign for sign in ("$", "kr", "¥")}
_WORDS = {
    "hundredths": "ct, cts, cent, cents, c, ¢, p, pence, ore, rp, gr",
    "dry": "dry, oven dry, bone dry, dry matter, db, d b, dm, d m, atro, trocken, trockenmasse, tm, ts, sec, seche, "
    "seca, seco, secca, secco, ms, sucha, suchej, torr",
    "gross": "gross, hhv, gcv, ho, pcs, brennwert",
    "net": "net, nett, netto, neto, netta, lhv, ncv, hu, pci, heizwert",
    "energy": "energy, heat, thermal, th, energie, warme, chaleur, energia, calor, energi, energii, varme",
    "volume": "vol, volume, volumen, loose, bulk, objetosci, volym",
    "percent": "%, pct, percent, percentage",
    "harmless": "as received, as delivered, as weighed, ar, a r, wb, w b, wet, green, fresh, lutro, delivered, "
    "ex vat, excl vat, excluding vat, without vat, ohne mwst, zzgl mwst, ht, fob, cif, dap, ddp, exw, fraction, "
    "mass, masse, masa, massa, weight, wt, gewicht, nettogewicht, poids, peso, vikt, nettovikt, waga, quantity, qty, "
    "amount, menge, quantite, cantidad, quantita, ilosc, mangd, basis, fuel, blend, mix, input, load, rate, "
    "contract, received, "
    "per, pro, par, por, je, za, a, al, la, of, in, by, on, the, en, de, d",
}
_PHRASES = phrases({name: spellings for name, (_, _, spellings) in _UNITS.items()} | _CURRENCIES | _WORDS)
_PER = ("per", "pro", "par", "por", "je", "za", *"/([,")
_METRIC_TONGUES = r"pris|vikt|mangd|lager|cena|waga|masa|ilosc|preis|gewicht|menge|peso|precio|cantidad"


@dataclass(frozen=True)
class Unit:
    name: str
    measure: Measure
    size: float = 1.0
    """In tonnes, loose m³ or GJ."""
    stated: bool = True
    """Whether the words gave a unit. Without one it is the tonne."""
    percent: bool = False
    currency: str = ""
    money: float = 1.0
    """0.01 for a price in cents."""
    doubt: str = ""
    """What was assumed."""


def parse_unit(words: str, header: str = "", *, named: bool = False) -> Unit:
    """The unit in ``words``, which are what a ``header`` holds beside its quantity's name.

    If they are still ``named``, the plain words at their start need not be known.

    >>> unit = parse_unit("€/t atro")
    >>> unit.name, unit.measure, unit.currency
    ('dry t', 'dry mass', 'EUR')
    >>> parse_unit("% of heat input").measure
    'net energy'
    """
    tokens = tuple(re.findall(r"[^\W_]+|[^\w\s)\].:;-]", plain(words[:200]).replace("-1", " ")))
    start = next((place for place, token in enumerate(tokens) if token in _PER), len(tokens)) if named else 0
    said, covered = list[str](), set[int]()
    for first, last, meaning in found(tokens, _PHRASES):
        if first not in covered:
            said.append(meaning)
            covered.update(range(first, last))
    unknown = [
        token for place, token in enumerate(tokens) if place >= start and place not in covered and token not in _PER
    ]
    names = [name for name in _UNITS if name in said]
    names = [name for name in names if name not in ("t", "ton")] or names[:1]  # as in "Tonnage (kg)"
    currency = next((name for name in _CURRENCIES if name in said), "")
    if unknown or len(names) > 1:
        raise InputError(
            f'"{" ".join(unknown) or " and ".join(names)}" is not understood. The units are t, dry t, kg, short ton, '
            "MWh, GJ, MMBtu and loose m3"
        )
    name = names[0] if names else "t"
    measure, size, _ = _UNITS[name]
    if name == "ton":
        if currency in ("", "$", "USD", "CAD") and not re.search(_METRIC_TONGUES, plain(header)):
            raise InputError('a ton may be metric or short. Write "t" or "short ton"')
        name = "t"
    if not names and {"energy", "volume"} & {*said}:
        name, measure = ("GJ", "net energy") if "energy" in said else ("m³", "volume")
    if "gross" in said and measure != "net energy":
        raise InputError('"gross" is not understood beside a weight')
    if "dry" in said and measure == "mass":
        name, measure = f"dry {name}", "dry mass"
    doubt = ""
    if name == "MMBtu" and not {"gross", "net"} & {*said}:
        doubt = 'the MMBtu is taken as net. If it is gross, as is usual in North America, add "gross"'
    if measure == "net energy":
        name, measure = (f"{name} gross", "gross energy") if "gross" in said else (f"{name} net", measure)
    return Unit(
        name, measure, size, bool(names), "percent" in said, currency, 0.01 if "hundredths" in said else 1, doubt
    )
