import pytest

from biocalor.fuel.reading.headers import parse_header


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
