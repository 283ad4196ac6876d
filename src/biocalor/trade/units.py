"""What a price is paid for, and what an amount or a share counts: the words of a header, understood whole."""

import re
from dataclasses import dataclass
from typing import Literal

from biocalor.errors import InputError
from biocalor.tables.words import plain

Measure = Literal["mass", "dry mass", "volume", "net energy", "gross energy"]

GJ_PER_MWH = 3.6
_POUND = 0.00045359237  # tonnes

_UNITS: dict[str, tuple[Measure, float, str]] = {  # each one's size in tonnes, loose m³ or GJ; tried in order
    "bone-dry ton": ("dry mass", 2000 * _POUND, r"bdts?|bone dry (short )?tons?"),
    "bone-dry unit": ("dry mass", 2400 * _POUND, r"bdus?|bone dry units?"),
    "dry t": ("dry mass", 1, r"odt|odmt|bdmt|dmt|tdm|tts|tms|amm"),
    "short ton": ("mass", 2000 * _POUND, r"(short|sh|us|green) ?(tons?|tn|t)|st"),
    "long ton": ("mass", 2240 * _POUND, r"(long|imperial) tons?"),
    "t": ("mass", 1, r"metric (tons?|tonnes?)|t|to|mt|tonnes?|tonnen|tonnage|toneladas?|tonnellat[ae]|ton[ayie]"),
    "ton": ("mass", 1, r"tons?"),
    "kg": ("mass", 0.001, r"kgs?|kilos?|kilogram(me?)?s?"),
    "lb": ("mass", _POUND, r"lbs?"),
    "MWh": ("net energy", GJ_PER_MWH, r"mwh"),
    "kWh": ("net energy", GJ_PER_MWH / 1000, r"kwh"),
    "GJ": ("net energy", 1, r"gj"),
    "MJ": ("net energy", 0.001, r"mj"),
    "Gcal": ("net energy", 4.1868, r"gcal"),
    "MMBtu": ("net energy", 1.055056, r"mm ?btu|million btu"),
    "m³": ("volume", 1, r"m3s?|cbm|cubic met(re|er)s?|srm|map|mp"),
    "yd³": ("volume", 0.764555, r"yd3|cubic yards?"),
}
_CURRENCIES = {"EUR": "€|euros?", "GBP": "£", "PLN": "zl", "CZK": "kc", "INR": "₹|rs", "kr": "kr", "¥": "¥", "$": r"\$"}
_CODES = (
    "eur|usd|gbp|chf|sek|nok|dkk|pln|czk|huf|ron|bgn|uah|rub|try|cad|aud|nzd|jpy|cny|krw|inr|idr|myr|thb|vnd|brl|zar"
)
_WORDS = {
    "hundredths": r"cts?|cents?|c|¢|p|pence|ore|rp|gr",
    "dry": r"(oven |bone )?dry( matter)?|d ?b|d ?m|atro|trocken(masse)?|tm|ts|"
    r"sec|seche|sec[ao]|secc[ao]|ms|such[aey]j?|torr",
    "gross": r"gross|hhv|gcv|ho|pcs|brennwert",
    "energy": r"energy|heat( input)?|thermal|th|energie|warme|chaleur|energia|calor|energii?|varme",
    "volume": r"vol|volumen?|loose|bulk|objetosci(owy)?|volym",
    "percent": r"%|pct|percent(age)?",
    "harmless": r"as (received|delivered|weighed)|(ex|excl|excluding|without|ohne|zzgl) (vat|mwst)|a ?r|w ?b|wet|green|"
    r"fresh|lutro|delivered|fraction|net|netto|nett?[ao]?|lhv|ncv|hu|pci|mass|masse|masa|massa|weight|wt|gewicht|"
    r"poids|peso|vikt|basis|per|pro|par|por|je|za|al?|la|of|in|by|on|the|en|de|d|fuel|blend|mix|input|load|"
    r"quantity|qty|amount|menge|nettogewicht|quantite|cantidad|quantita|waga|ilosc|nettovikt|mangd|ht|fob|cif|dap|ddp|exw",
}
_METRIC_TONGUES = r"pris|vikt|mangd|lager|cena|waga|masa|ilosc|preis|gewicht|menge"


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
    text = re.sub(r"\b(us|ca|au|nz)\$", r"\1d ", plain(words[:200])).replace("^", "").replace("m 3", "m3")
    text = " ".join(re.findall(r"[^\W_]+|[^\w\s/()\[\],.:;-]", re.sub(r"-1\b", " ", text)))

    def take(pattern: str) -> str:
        nonlocal text
        whole = re.compile(rf"(?<!\S)({pattern})(?!\S)")
        found = whole.search(text)
        text = " ".join(whole.sub(" ", text).split())
        return found[0] if found else ""

    start = re.match(r"(?:(?!(per|pro|par|por|je|za) )[^\W_]+ ?)*", plain(words[:200]))
    names = [name for name, (_, _, pattern) in _UNITS.items() if take(pattern)]
    names = (
        [name for name in names if name not in ("t", "ton")] or names[:1] if "t" in names or "ton" in names else names
    )
    signs = [name for name, pattern in _CURRENCIES.items() if take(pattern)]
    currency = take(_CODES).upper() or "".join(signs[:1])
    said = {kind for kind, pattern in _WORDS.items() if take(pattern)}
    if named and start:
        text = " ".join(word for word in text.split() if word not in start[0].split())
    if text or len(names) > 1:
        raise InputError(
            f'"{text or " and ".join(names)}" is not understood. The units are t, dry t, kg, short ton, MWh, GJ, MMBtu '
            "and loose m3"
        )
    name = names[0] if names else "t"
    measure, size, _ = _UNITS[name]
    if name == "ton":
        if currency in ("", "$", "USD", "CAD") and not re.search(_METRIC_TONGUES, plain(header)):
            raise InputError('a ton may be metric or short. Write "t" or "short ton"')
        name = "t"
    if not names and said & {"energy", "volume"}:
        name, measure = ("GJ", "net energy") if "energy" in said else ("m³", "volume")
    if "gross" in said and measure != "net energy":
        raise InputError('"gross" is not understood beside a weight')
    if "dry" in said and measure == "mass":
        name, measure = f"dry {name}", "dry mass"
    doubt = ""
    if name == "MMBtu" and not re.search(r"\b(gross|hhv|gcv|net|lhv|ncv)\b", plain(words).replace("_", " ")):
        doubt = 'the MMBtu is taken as net. If it is gross, as is usual in North America, add "gross"'
    if measure == "net energy":
        name, measure = (f"{name} gross", "gross energy") if "gross" in said else (f"{name} net", measure)
    return Unit(
        name, measure, size, bool(names), "percent" in said, currency, 0.01 if "hundredths" in said else 1, doubt
    )
