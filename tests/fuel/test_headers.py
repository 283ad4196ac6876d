import pytest

from biocalor.fuel.reading.headers import parse_header, read_header
from biocalor.fuel.reading.headings import basis_in_title


@pytest.mark.parametrize(
    ("text", "name", "basis", "unit"),
    [
        ("C", "carbon", None, None),
        ("Carbon (wt%, db)", "carbon", "dry", "%"),
        ("VM", "volatile_matter", None, None),
        ("Sulphur mg/kg", "sulfur", None, "mg/kg"),
        ("GCV (kcal/kg)", "hhv", None, "kcal/kg"),
        ("Btu/lb", "hhv", None, "Btu/lb"),
        ("Cenizas", "ash", None, None),
        ("Asche (wf) Ma.-%", "ash", "dry", "%"),
        ("Ash (550 °C), % d.b.", "ash", "dry", "%"),
        ("Hidrógeno", "hydrogen", None, None),
        ("Vdaf", "volatile_matter", "daf", None),
        ("A d", "ash", "dry", None),
        ("Ash a.d.", "ash", "ad", None),
        ("FixedCarbon", "fixed_carbon", None, None),
        ("Higher heating value (HHV), MJ kg-1", "hhv", None, "MJ/kg"),
        ("Net calorific value as received (kWh/kg)", "lhv", "ar", "kWh/kg"),
        ("Moisture (total)", "moisture_ar", None, None),
        ("O (by diff.)", "oxygen", None, None),
        ("GAR (kcal/kg)", "hhv", "ar", "kcal/kg"),
        ("NAR", "lhv", "ar", None),
        ("Nar", "nitrogen", "ar", None),
        ("Qnet,v,ar", "lhv", "ar", None),
        ("St,ad", "sulfur", "ad", None),
        ("Total Sulfur (TS) % adb", "sulfur", "ad", "%"),
        ("Svavel (S) % TS", "sulfur", "dry", "%"),
        ("Qir [kJ/kg]", "lhv", "ar", "kJ/kg"),
        ("N (‰ dry)", "nitrogen", "dry", "g/kg"),
        ("Ash, dry basis (ASTM E1755-01), lab 2", "ash", "dry", None),
        ("Calorific value, gross, at constant volume (DIN EN ISO 18125:2017-08)", "hhv", None, None),
        ("HHV (char)", "product_hhv", None, None),
        ("T (K)", "temperature", None, "K"),
        ("time_h", "time", None, "h"),
        ("product_ash", "product_ash", None, None),
    ],
)
def test_labs_spellings(text, name, basis, unit):
    header = parse_header(text)
    assert (header.name, header.basis, header.unit) == (name, basis, unit)


@pytest.mark.parametrize(
    "text",
    ["H/C", "C:N", "Ash melting class", "C (sd)", "Ca", "N (mol/kg)", "hhv_calculated", "predicted_hhv_dry", "1100"],
)
def test_other_columns_are_not_mistaken_for_quantities(text):
    assert parse_header(text) is None


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("C (dmmf)", "dmmf"),
        ("Ash (leached)", "leached"),
        ("S lb/MMBtu", "lb mmbtu"),
        ("Ash ar dry", "ar dry"),
        ("GCV %", "%"),
        ("Rest moisture", "rest"),
    ],
)
def test_a_word_that_is_not_understood_is_left_over(text, left):
    assert parse_header(text) is None and read_header(text).unknown == left


@pytest.mark.parametrize(
    ("title", "basis"),
    [
        ("Samples listed as received at the gate in March; results on dry matter", "dry"),
        ("Samples listed as received at the gate", None),
        ("Lab report - as received", "ar"),
        ("All results on a dry basis, except moisture", "dry"),
        ("Results on a dry basis, except the net value", None),
        ("Ash on a dry basis", None),
        ("Analysis of dry wood", None),
        ("Alle Werte bezogen auf Trockenmasse", "dry"),
    ],
)
def test_a_title_gives_a_basis_only_where_it_speaks_of_the_results(title, basis):
    assert basis_in_title(title) == basis


@pytest.mark.parametrize(
    ("text", "name", "basis"),
    [
        ("Taux d'humidité", "moisture", None),
        ("Moisture (oven dry method)", "moisture", None),
        ("Zawartość popiołu Ad", "ash", "dry"),
        ("Siarka całkowita Std", "sulfur", "dry"),
        ("PCS sur produit sec", "hhv", "dry"),
        ("Brennwert [MJ/kgTM]", "hhv", "dry"),
        ("As Received BTU/lb", "hhv", "ar"),
        ("Net as received", "lhv", "ar"),
        ("qp,net,m", "lhv", "ar"),
        ("Poder calorífico neto base húmeda", "lhv", "ar"),
        ("Gesamtstickstoff", "nitrogen", None),
        ("Cltot", "chlorine", None),
        ("Probe / Sample", "sample", None),
    ],
)
def test_letters_that_look_like_a_basis_and_words_that_are_glued(text, name, basis):
    assert (parse_header(text).name, parse_header(text).basis) == (name, basis)


@pytest.mark.parametrize("text", ["V (mg/kg)", "Mo (mg/kg)", "M/V", "Lignin (% DM)", "Kalium % TS", "Moisture penalty"])
def test_other_measurements_neither_count_nor_stop_a_job(text):
    assert read_header(text) is None
