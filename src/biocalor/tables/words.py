"""Headers as plain words, and the words that lab reports use for their own parts."""

import re
import unicodedata
from functools import lru_cache

_LETTERS = str.maketrans({"ł": "l", "ø": "o", "−": "-", "^": "", "_": " ", "·": " ", "*": " ", "º": "°", "’": "'"})
_ELISION = re.compile(r"\b[dl]['´`](?=[a-z]{3})")  # the d of "taux d'humidité" is no dry basis

STANDARD = re.compile(
    r"(?i)\b(?:(?:din|en|iso|astm|ss|pn|une|uni|nf|bs|gb|cen|[oö]norm|gost|jis|sfs|nrel|tappi)"
    r"(?:[ /-]{0,2}t[sp]?)?[ /-]*)+[a-z]{0,2}[ -]?\d+(?:[-:/]\d+)*[a-z]?\b|\b[de] ?\d{3,4}(?:-\d\d)?\b"
)
"""A reference to a standard, such as EN ISO 18134-2:2017 or D5865."""

_ROLES = {  # English, German, French, Spanish, Italian, Polish and Swedish
    "parameter": r"(test |pruf)?param\w+( name)?|analyte?s?( name)?|analy[sz]\w+( name)?|tests?( name| item)?|"
    r"determina\w+|propert\w+|components?( name)?|constituents?|items?|essais?|ensayos?|prova|oznaczenie|badana cecha",
    "unit": r"(result )?units?|uom|einheit|unites?|unidad(es)?|unita( di misura)?|u ?m|jednostka|j ?m|enhet",
    "value": r"((reported|final|test|numeric|measured) )?(results?|values?)|(mess)?werte?|ergebnis(se)?|resultats?|"
    r"valeurs?|resultados?|valor(es|e|i)?|risultat[oi]|wyniki?|wartosc|varde|concentration|actual|"
    r"mean|average|mittelwert|istwert",
    "basis": r"((reporting|result) )?basis|bezug\w*|base|stan|bas",
    "sign": r"(result )?(qualifier|operator|sign|prefix)",
    "aside": r".*\b(meth?od\w*|verfahren|standards?|norm[ae]?|uncertainty|\w*unsicherheit|incert\w+|niepewnosc|"
    r"\w*osakerhet|mato|mu|guarant\w+|sollwert|limit\w*|lo[dqr]|[mr]?dl|rl|bg|nwg|spec\w*|min\w*|max\w*|requirements?|class|enplus|grenzwerte?|"
    r"anforderung\w*|wymagan\w+|krav|grans\w*|comments?|remarks?|notes?|sd|replicate|rep)\b.*",
}
_IDENTIFIER = re.compile(
    r"\b(samples?|lots?|lott[oi]|lote|batch|charge|los|parti[ae]?|id|no|nr|num(ber|mer|ero)|code|ref\w*|ticket|silo|"
    r"order|invoice|prob(e|ka|en\w+)|prov(nr|nummer)?)\b"
)


def plain(text: str) -> str:
    """Lower case, without accents, and with the words of ``camelCase`` and ``snake_case`` apart."""
    spaced = re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z]|ID\b)", " ", text).replace("º", "°")
    letters = unicodedata.normalize("NFKD", spaced).casefold().translate(_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words(text: str) -> str:
    """Text without its signs and elided words.

    >>> words(plain("Wartość opałowa (kJ/kg)"))
    'wartosc opalowa kj kg'
    """
    return " ".join(re.findall(r"[^\W_]+", _ELISION.sub(" ", text)))


@lru_cache(maxsize=1024)
def role(header: str) -> str | None:
    """What a column of a certificate or a long export holds: parameter, unit, value, basis, sign, or an aside."""
    text = "uncertainty" if "±" in header or "+/-" in header else words(plain(header[:100]))
    return next((name for name, pattern in _ROLES.items() if re.fullmatch(pattern, text)), None)


def is_identifier(header: str) -> bool:
    """Whether a column's numbers are names, as lot 24.10 is."""
    return bool(_IDENTIFIER.search(words(plain(header[:100]))))
