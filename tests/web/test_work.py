"""Each kind of user's work, by keyboard alone, with the command line's numbers."""

import re
import shutil
import subprocess
from urllib.parse import urlencode

import polars as pl
import pytest

from biocalor import hhv, torrefaction

expect = pytest.importorskip("playwright.sync_api").expect

TAG = "<script>alert(1)</script><img src=x>"
ELEMENTS = {"carbon": 50, "hydrogen": 6.1, "nitrogen": 0.2, "sulfur": 0.02, "oxygen": 43.18}
WOOD = {"moisture": 40, "ash": 0.5, "volatile_matter": 83, "fixed_carbon": 16.5, **ELEMENTS}
CERTIFICATE = """Sample: fir pellets
Parameter Unit Method As received Dry
Total moisture % ISO 18134-2 8,0
Ash % ISO 18122 0,46 0,50
Hydrogen % ISO 16948 5,61 6,10
Gross calorific value MJ/kg ISO 18125 18,68 20,30"""


def type_in(user, sample):
    for name, value in sample.items():
        label = name.replace("_", " ").capitalize() + (" (%)" if name in ("moisture", "ash") else "")
        user.type(label, str(value).replace(".", ","))


def test_one_fuel_from_its_kind_and_then_its_analysis(user, page):
    page.goto("/")
    user.field("Sample name").focus()
    for text in (TAG, "spruce", "40", "0,5"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    rough = hhv.predict({"moisture": 40, "ash": 0.5}, fuel_type="spruce", basis="dry")
    expect(user.tile("Net value, as received")).to_have_text(f"{rough['predicted_lhv_ar']:.2f}")
    expect(page.get_by_role("heading", name=TAG)).to_be_visible()
    user.press("Keep")
    type_in(user, WOOD)
    expect(page.locator(".sum.ok")).to_have_count(2)
    page.keyboard.press("Enter")
    sharp = hhv.predict(WOOD, fuel_type="spruce", basis="dry")
    expect(page.locator(".tile", has_text="Gross value, dry")).to_contain_text(
        f"{sharp['predicted_hhv_dry_low']:.2f} to"
    )
    user.pick("Show in", "kWh/kg")
    expect(user.tile("Gross value, dry")).to_have_text(f"{sharp['predicted_hhv_dry'] / 3.6:.3f}")
    user.press("Keep")
    user.press("Correlations", "tab")
    expect(page.get_by_role("cell", name="Channiwala & Parikh 2002")).to_be_visible()
    page.reload()
    assert pl.read_csv(user.download("CSV"))["predicted_hhv_dry"].to_list() == [
        one["predicted_hhv_dry"] for one in (rough, sharp)
    ]
    expect(page.locator(".ytick").first).to_have_text(TAG)
    assert user.download("PNG").startswith(b"\x89PNG")


def test_a_measured_value_needs_its_basis_and_mistakes_stand_beside_their_fields(user, page):
    page.goto("/")
    type_in(user, {**WOOD, "carbon": "5o"})
    user.press("Calculate")
    user.sees_error(user.field("Carbon"), "not a number")
    user.type("Carbon", "500")
    user.press("Calculate")
    user.sees_error(user.field("Carbon"), "over 100")
    type_in(user, {name: round(value * 0.6, 3) for name, value in WOOD.items()} | {"moisture": 40})
    user.type("Value", "12")
    user.press("Calculate")
    user.sees_error(user.field("It is the"), "gross or net")
    user.pick("It is the", "Gross value, as received")
    user.press("Calculate")
    user.sees_error(page.get_by_role("group", name="Further analyses"), "set “Basis” to as received")
    user.pick("Basis", "As received")
    user.press("Calculate")
    expect(user.tile("Gross value, dry")).to_have_text("20.00")
    expect(user.tile("Net value, as received")).to_have_text("10.23")  # 10.225 by ISO 18125


def test_a_sheet_and_a_pasted_certificate(user, page, examples, command):
    page.goto("/#samples")
    user.choose("Table", examples / "fuels.csv")
    expect(user.rows).to_have_count(12)
    assert user.download("CSV") == command("hhv", "predict", examples / "fuels.csv")
    assert b"<h1>biocalor hhv predict" in user.download("Report")
    page.get_by_role("button", name="Gross value, dry").press("Enter")
    expect(user.rows.first).to_contain_text("Sewage sludge")
    user.type("Search the rows", "olive")
    expect(user.rows).to_have_count(1)
    user.paste("Table: paste cells", CERTIFICATE)
    expect(user.rows).to_have_text([re.compile(r"fir pellets.*17\.26")])


def test_columns_that_are_not_understood_can_be_stated(user, page):
    page.goto("/#samples")
    user.paste("Table: paste cells", f"Lot\tAsh (dry)\tC (dmmf)\n{TAG}\t18\t50\nB\t18\t5x\nC\t18\t5y")
    user.sees_error(user.field("Table"), "dmmf.*under “Columns”")
    user.pick("Basis of C (dmmf)", "Dry, ash-free")
    expect(user.rows.first).to_contain_text(f"{TAG}{hhv.predict({'ash': 18, 'carbon': 41})['predicted_hhv_dry']:.2f}")
    expect(page.locator(".notice.failed")).to_have_text([re.compile("row 3 .* and 1 more row")])


def test_a_contract_is_saved_by_name_and_grades_lots(user, page, examples, command):
    page.goto("/#grade")
    user.paste("Limits: Quantity, row 1", "Ash\t\t0,6\nnet value\t17\t")
    user.type("Name of the contract", "North mill")
    user.press("Save")
    page.reload()
    user.pick("Saved contracts", "North mill")
    user.choose("Table", examples / "lots.csv")
    user.press("Grade")
    expect(user.rows).to_have_count(6)
    assert user.download("CSV") == command(
        "fuel", "grade", examples / "lots.csv", "--min", "lhv=17", "--max", "ash=0.6"
    )


def test_loads_are_settled_and_the_workbook_opens_in_libreoffice(user, page, examples, command, tmp_path):
    page.goto("/#deliveries")
    user.choose("Loads", examples / "loads.csv")
    user.choose("Analyses", examples / "analyses.csv")
    user.press("Settle")
    expect(user.rows).to_have_count(25)
    settled = command("fuel", "deliveries", examples / "loads.csv", "--analyses", examples / "analyses.csv")
    assert user.download("CSV") == settled
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    (tmp_path / "loads.xlsx").write_bytes(user.download("Excel"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):44,34,76",
        "loads.xlsx",
    ]
    subprocess.run(convert, cwd=tmp_path, check=True, capture_output=True)
    shown, expected = pl.read_csv(tmp_path / "loads.csv"), pl.read_csv(settled)
    assert shown["Date"].equals(expected["Date"]) and shown["Supplier"].equals(expected["Supplier"])
    assert shown["energy_mwh"].to_list() == pytest.approx(expected["energy_mwh"].to_list(), abs=0.01)


def test_a_blend_typed_in_and_a_price_column_corrected(user, page):
    page.goto("/#blend")
    user.paste("Feeds: Feed, row 1", "Clean\t\t10\t1\t\t\t\t17\t200\nDirty\t\t10\t5\t\t\t\t16\t100")
    user.type("Limits: Quantity, row 1", "Ash (%)")
    user.type("Limits: At most, row 1", "0,5")
    page.keyboard.press("Enter")
    user.sees_error(page.get_by_role("table", name="Limits"), "No mix")
    user.type("Limits: At most, row 1", "2")
    page.keyboard.press("Enter")
    expect(user.tile("Cost per tonne")).to_have_text("175.00")  # three parts at 1% ash to one at 5%
    page.reload()
    user.paste("Or a table of feeds: paste cells", "Feed\tMoisture\tNCV ar\tOffer\nA\t10\t18\t30\nB\t10\t9\t40")
    user.unfold("Columns")
    user.field("Quantity in Offer").select_option("price")
    user.type("Unit of Offer", "EUR/MWh")
    page.keyboard.press("Enter")
    expect(user.tile("Cost per tonne")).to_have_text("100.00")  # 2.5 MWh in a tonne of B


def test_a_feed_is_roasted_designed_for_and_balanced(user, page):
    page.goto("/#torrefaction")
    type_in(user, WOOD)
    page.keyboard.press("Enter")
    star = page.locator(".plot:visible").first.locator(".scatterlayer .point").last
    before = star.bounding_box()["x"]
    user.field("Temperature").press("Home")

    def mass_yield(**options):
        return f"{torrefaction.predict(WOOD, temperature=200, time=30, **options)['predicted_mass_yield']:.1f}"

    expect(user.tile("Mass yield")).to_have_text(mass_yield())
    assert pl.read_csv(user.download("CSV"))["temperature"].to_list() == [200]
    assert star.bounding_box()["x"] < before - 50
    user.unfold("Own runs")
    user.paste("Own runs: Temp. (°C), row 1", "560\t30\t90")
    user.press("Predict")
    user.sees_error(page.get_by_role("table", name="Own runs"), "Row 1 .* 560")
    user.type("Own runs: Temp. (°C), row 1", "260")
    page.keyboard.press("Enter")
    run = {"temperature": 260, "time": 30, "mass_yield": 90}
    expect(user.tile("Mass yield")).to_have_text(mass_yield(runs=run))

    user.press("Design to a specification", "tab")
    user.type("Least gross value (MJ/kg)", "22")
    page.keyboard.press("Enter")
    expect(user.tile("Temperature")).to_have_text(
        f"{torrefaction.design(WOOD, min_hhv=22, runs=run)['temperature']:.1f}"
    )
    user.press("Plant balance", "tab")
    for label, text in (("Wet feed (kg/h)", "1000"), ("Temperature (°C)", "280"), ("Time (min)", "30")):
        user.type(label, text)
    page.keyboard.press("Enter")
    expect(user.tile("Drying")).to_have_text("400.0")  # 400 kg/h of water at 3.6 MJ/kg


def test_a_calibration_is_built_on_one_instrument_used_and_updated(user, page, server, examples, command, tmp_path):
    first = pl.read_csv(examples / "nir_simulated.csv", infer_schema=False)
    both = pl.concat(first.select(pl.lit(name).alias("instrument"), pl.all()) for name in ("m5", "mp6"))
    both.write_csv(tmp_path / "both.csv")
    page.goto("/#nir")
    user.press("Calibrate", "tab")
    user.choose("Spectra", examples / "fuels.csv")
    user.sees_error(user.field("Spectra"), "fuels.csv")
    user.choose("Spectra", tmp_path / "both.csv")
    expect(page.get_by_text("“instrument” has m5, mp6")).to_be_visible()
    user.type("Only rows where: Column, row 1", "instrument")
    user.type("Only rows where: Value, row 1", "m5")
    user.type("Save as", "Ash line")
    expect(page.get_by_text("54 scans of 18 samples")).to_be_visible()
    user.field("ash").press("Space")
    user.unfold("More options")
    user.pick("Method", "PLS")
    user.press("Calibrate")
    expect(page.get_by_text("Saved as “Ash line”")).to_be_visible()

    user.press("Predict", "tab")
    user.choose("Spectra", new := examples / "nir_simulated_new.csv")
    user.press("Predict")
    expect(user.rows).to_have_count(12)
    assert user.download("CSV") == command("nir", "predict", server.models / "Ash line.biocalor", new)
    user.press("Convert files", "tab")
    user.choose("Spectra", new)
    user.press("Convert")
    expect(user.rows).to_have_count(12)
    assert user.download("CSV") == command("nir", "convert", new)
    user.press("Add samples", "tab")
    user.pick("Add to", "Ash line")
    user.choose("Spectra", new)
    user.choose("Reference values", examples / "nir_simulated_new_references.csv")
    user.type("Save as", "Ash line 2")
    user.press("Update")
    expect(page.get_by_text("Saved as “Ash line 2”")).to_be_visible()


def test_models_are_trained_downloaded_and_uploaded(user, page, server, tmp_path):
    page.goto("/#models")
    user.press("Train: heating value", "tab")
    user.press("Try an example")
    expect(page.get_by_text("Saved as")).to_be_visible()
    user.press("Train")
    user.sees_error(user.field("Save as"), "already")
    user.unfold("The network")
    user.type("Hidden layers", "6, x")
    user.press("Train")
    user.sees_error(user.field("Hidden layers"), "“x” is not a whole number")

    user.press("Library", "tab")
    user.press(f"Details of {(name := 'Example lab (simulated)')}")
    expect(page.get_by_role("heading", name=f"About “{name}”")).to_be_visible()
    data = user.download(f"Download {name}")
    for content, outcome in ((b"no model", "not a biocalor model"), (data, "Saved as “Mine”")):
        (file := tmp_path / "Mine.biocalor").write_bytes(content)
        user.choose("Model file", file)
        user.press("Upload")
        expect(page.get_by_text(outcome)).to_be_visible()
    user.press("Study: heating value", "tab")
    user.press("Try an example")
    expect(page.get_by_role("heading", name="Heating value study")).to_be_visible(timeout=120_000)


def test_a_browser_signs_in_with_the_token_and_takes_a_dropped_file(user, page, serving, tmp_path):
    with serving(tmp_path, "--token", token := "a=token+for/tests&only") as guarded:
        page.goto(f"{guarded.url}/?{urlencode({'token': token})}#samples")
        drop = """(zone) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["sample,carbon,hydrogen\\npine,50,6"], "dropped.csv"));
            zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }"""
        page.locator(".drop").first.evaluate(drop)
        expect(user.rows).to_have_count(1)
        expect(page.locator(".notice:visible")).to_contain_text("assumed")
        assert page.url == f"{guarded.url}/#samples"
