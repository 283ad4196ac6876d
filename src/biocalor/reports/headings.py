"""Our column names in a reader's words, for pages and reports."""

import re

from biocalor.fuel.quantities import BASES, ENERGY_UNITS, QUANTITIES
from biocalor.jobs.result import Result
from biocalor.messages import capital

_WHOLE = {
    "residual_hhv_dry": "measured less predicted (MJ/kg)",
    "fuel_type_used": "kind of fuel",
    "cautious_yield_cost": "yield lost by caution (points)",
    "self_sufficient_moisture": "heats itself up to moisture (%)",
    "o_c_atomic": "O/C, atomic",
    "h_c_atomic": "H/C, atomic",
    "n_c_atomic": "N/C, atomic",
    "n_c": "N/C",
    "share": "share (%)",
    "tonnes": "tonnes",
    "wet_tonnes": "wet tonnes",
    "dry_tonnes": "dry tonnes",
    "chance": "chance of meeting it (%)",
    "gas_gross_kw": "gas, gross (kW)",
}
_WORDS = {"r2": "R²", "t2": "T²", "co2": "CO₂", "so2": "SO₂", "gj": "GJ", "mwh": "MWh", "mj": "MJ", "min": "least"}
_WORDS |= {"max": "most", "hhv": "heating value", "lhv": "net value"}
_ACRONYMS = re.compile(r"mae|mse|rmse(cv|p|c)?|mape|aae|abe|se[pc]|rpd|rer|k?pls|pcr|svr|vip|k?pc\d+|q")
_UNITS = {
    "kg_h": "kg/h",
    "kw": "kW",
    "kg": "kg",
    "m3": "m³",
    "percent": "%",
    "tonnes": "t",
    "mwh": "MWh",
    "g_per_mj": "g/MJ",
}
_UNITS |= {unit.lower().replace("/", "_per_"): unit for unit in ENERGY_UNITS}
_PARTS = re.compile(
    rf"(?:(?:predicted)_)?(?P<before>(?:[a-z0-9]+_)*?)(?P<name>{'|'.join(sorted(QUANTITIES, key=len, reverse=True))})"
    rf"(?:_(?P<basis>{'|'.join(BASES)}))?"
)
_ENDINGS = re.compile(rf"(?P<stem>.+?)(?<!_per)(?:_(?P<unit>{'|'.join(_UNITS)}))?(?:_(?P<end>low|high))?")
_IN_TEXT = re.compile(
    r'"[^"]*"|“[^”]*”|\S+\.(?:csv|xlsx?|txt|ods|biocalor)\b|\b(?:[a-z][a-z0-9]*(?:_[a-z0-9]+)+|hhv|lhv)\b'
)


def heading(name: str, *, units: bool = True) -> str:
    """One of our columns or options in words. Any other header stays as it is.

    >>> heading("predicted_lhv_ar"), heading("predicted_o_c"), heading("external_heat_kw"), heading("Asche (wf)")
    ('Net value, as received (MJ/kg)', 'O/C', 'External heat (kW)', 'Asche (wf)')
    """
    if name in _WHOLE:
        return capital(_WHOLE[name])
    if not re.fullmatch(r"(predicted_.+|[a-z][a-z0-9_]*)", name) or not (ends := _ENDINGS.fullmatch(name)):
        return name
    stem, unit = ends["stem"].removeprefix("predicted_"), _UNITS.get(ends["unit"])
    if parts := _PARTS.fullmatch(stem):
        quantity = QUANTITIES[parts["name"]]
        words = " ".join([*map(_word, parts["before"].split("_")[:-1]), quantity.label])
        words += f", {BASES[parts['basis']]}" if parts["basis"] else ""
        unit = unit or ("" if parts["before"].startswith("importance") else quantity.unit)
    else:
        words = _WHOLE.get(stem) or " ".join(map(_word, stem.split("_")))
    words += f", {ends['end']} end" if ends["end"] else ""
    return capital(f"{words} ({unit})" if unit and units else words)


def _word(word: str) -> str:
    return _WORDS.get(word) or (word.upper() if _ACRONYMS.fullmatch(word) else word)


def in_words(message: str) -> str:
    """A message with our column names in words. What it quotes, and names that hold no quantity, are the user's.

    >>> in_words('Add a mass_yield to my_runs.csv, not "my_yield".')
    'Add a mass yield to my_runs.csv, not "my_yield".'
    """

    def replaced(found: re.Match[str]) -> str:
        if not (found[0] in _WHOLE or _PARTS.fullmatch(re.sub(r"_(low|high|kg_h|kw)$", "", found[0]))):
            return found[0]
        words = heading(found[0], units=False)
        return words if words[1:2].isupper() or words[1:2] == "/" or not found.start() else words[0].lower() + words[1:]

    return re.sub(r"(“[^”]*”) (and|or) \1", r"\1", _IN_TEXT.sub(replaced, message))  # two options may share a field


def column_heading(name: str, result: Result) -> str:
    """The user's own columns keep their headers, and a calibration's targets may be in any unit."""
    own = result.source is not None and name in result.source.frame.schema and name not in QUANTITIES
    return name if own else heading(name, units=not result.job.startswith("nir") or result.job == "nir fuel")
