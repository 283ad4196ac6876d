"""Each page's main task and its commonest mistake, in a real browser."""

import re
from urllib.parse import urlencode

import polars as pl
import pytest

from biocalor import hhv, torrefaction
from biocalor.cli import main

expect = pytest.importorskip("playwright.sync_api").expect

WOOD = {"moisture": 40, "ash": 0.5, "volatile_matter": 83, "fixed_carbon": 16.5}
WOOD |= {"carbon": 50, "hydrogen": 6.1, "nitrogen": 0.2, "sulfur": 0.02, "oxygen": 43.18}
TAG = "<script>alert(1)</script><img src=x>"
PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def control(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).last.click()


def tile(page, label):
    return page.locator(".tile:visible", has_text=label).locator("strong")


def results(page):
    return page.get_by_role("region", name="Results", exact=True).locator("tbody tr")


def type_in(page, sample):
    for name, value in sample.items():
        control(page, name.replace("_", " ").capitalize()).fill(str(value).replace(".", ","))


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first.click()
    return download.value.path().read_bytes()


def expect_error(field, words):
    expect(field).to_have_accessible_description(re.compile(words))
    expect(field).to_have_attribute("aria-invalid", "true")


def test_heating_value_by_keyboard(page):
    page.goto("/")
    control(page, "Sample name").focus()
    for text in [TAG, "", "", *WOOD.values()]:
        page.keyboard.type(str(text).replace(".", ","))
        page.keyboard.press("Tab")
    expect(page.locator(".sum.ok")).to_have_count(2)
    control(page, "Oxygen").press("Enter")
    expected = hhv.predict(WOOD, basis="dry")
    expect(tile(page, "Gross value, dry")).to_have_text(f"{expected['predicted_hhv_dry']:.2f}")
    expect(tile(page, "Net value, as received")).to_have_text(f"{expected['predicted_lhv_ar']:.2f}")
    expect(tile(page, "Pellet class")).to_have_text("None")
    expect(page.get_by_role("heading", name=TAG)).to_be_visible()
    control(page, "Show in").select_option("kWh/kg")
    expect(tile(page, "Gross value, dry")).to_have_text(f"{expected['predicted_hhv_dry'] / 3.6:.3f}")

    press(page, "Keep")
    control(page, "Model").select_option("network")
    expect(page.get_by_text("The inputs have changed")).to_be_visible()
    press(page, "Calculate")
    press(page, "Keep")
    page.reload()
    by_network = hhv.predict(WOOD, basis="dry", model="network")["predicted_hhv_dry"]
    kept = pl.read_csv(downloaded(page, "CSV"))
    assert kept["predicted_hhv_dry"].to_list() == [expected["predicted_hhv_dry"], by_network]
    expect(page.locator(".ytick").first).to_have_text(TAG)
    assert downloaded(page, "PNG").startswith(b"\x89PNG")


def test_correlations_importance_and_maximum(page):
    page.goto("/")
    press(page, "Try an example")
    press(page, "Correlations", "tab")
    expect(page.get_by_role("cell", name="channiwala_parikh", exact=True)).to_be_visible()
    page.keyboard.press("ArrowRight")
    chart = page.get_by_role("img", name="Index of Relative Importance")
    chart.locator(".point").first.hover(force=True)
    expect(chart.locator(".hovertext")).to_contain_text("carbon")
    press(page, "Maximise", "tab")
    control(page, "Carbon, most").fill("51")
    press(page, "Find the highest value")
    best = hhv.maximize.run({"carbon": (None, 51)}).frame["predicted_hhv_dry"][0]
    expect(tile(page, "Gross value, dry").last).to_have_text(f"{best:.2f}")


def test_heating_value_mistakes_stand_beside_their_fields(page):
    page.goto("/")
    type_in(page, {**WOOD, "carbon": "5o"})
    press(page, "Calculate")
    expect_error(control(page, "Carbon"), "not a number")
    expect(control(page, "Carbon")).to_have_value("5o")
    control(page, "Carbon").fill("500")
    press(page, "Calculate")
    expect_error(control(page, "Carbon"), "over 100")

    type_in(page, {name: round(value * 0.6, 3) for name, value in WOOD.items()} | {"moisture": 40})
    expect(page.locator(".sum.error")).to_have_count(2)
    press(page, "Calculate")
    expect_error(page.get_by_role("group", name="Proximate analysis"), "set “Basis” to as received")
    control(page, "Basis").select_option("ar")
    press(page, "Calculate")
    expect(tile(page, "Gross value, dry")).to_have_text(f"{hhv.predict(WOOD)['predicted_hhv_dry']:.2f}")


def test_many_samples(page, examples, tmp_path):
    page.goto("/#samples")
    control(page, "Table of analyses").set_input_files(examples / "fuels.csv")
    expect(results(page)).to_have_count(12)
    main(["hhv", "predict", str(examples / "fuels.csv"), "-o", str(tmp_path / "out.csv")])
    assert downloaded(page, "CSV") == (tmp_path / "out.csv").read_bytes()
    assert b"<h1>biocalor hhv predict" in downloaded(page, "Report")
    page.get_by_role("button", name="Gross value, dry").click()
    expect(results(page).first).to_contain_text("Sewage sludge")
    control(page, "Search the rows").fill("husk")
    expect(results(page)).to_have_count(2)
    control(page, "Work out").select_option("fuel/grade")
    expect(page.get_by_role("columnheader", name="Best possible class")).to_be_visible()


def test_a_paste_is_asked_its_basis_and_its_columns_are_corrected(page):
    page.goto("/#samples")
    lines = ["Probe\tWasser\tC\tH\tSpalte 5", f"{TAG}\t8\t46,0\t5,6\t4,6", "B\t9\t45,5\t5,5\t3,0", "C\t9\t4x\t5,5\t1"]
    control(page, "Table of analyses: paste cells").evaluate(PASTE, "\r\n".join(lines))
    expect(page.get_by_role("heading", name="Which basis")).to_be_visible()
    press(page, "As received")
    sample = {"moisture": 8, "carbon": 46, "hydrogen": 5.6}
    expect(results(page).first).to_contain_text(f"{TAG}{hhv.predict(sample, basis='ar')['predicted_hhv_dry']:.2f}")
    page.get_by_text("4 of 5 recognised").click()
    control(page, "Quantity in Spalte 5").select_option("ash")
    with_ash = hhv.predict({**sample, "ash": 4.6}, basis="ar")["predicted_hhv_dry"]
    expect(results(page).first).to_contain_text(f"{TAG}{with_ash:.2f}")
    control(page, "Rows to show").select_option("error")
    expect(results(page)).to_have_text([re.compile('"4x" cannot be read as a number')])


def test_a_table_of_unknown_columns_can_be_named(page):
    page.goto("/#samples")
    control(page, "Table of analyses: paste cells").evaluate(PASTE, "Lot\tFirst\nL1\t4550\nL2\t4700")
    expect_error(control(page, "Table of analyses"), "under “Columns”")
    control(page, "Quantity in First").select_option("carbon")
    expect(results(page).first).to_contain_text("over 100%")
    control(page, "Unit of First").select_option("mg/kg")
    expect(results(page).first).not_to_contain_text("over 100%")


def test_torrefaction(page):
    page.goto("/#torrefaction")
    press(page, "Predict")
    expect_error(page.get_by_role("group", name="Proximate analysis"), "Enter the proximate analysis")
    type_in(page, WOOD)
    press(page, "Predict")
    star = page.locator(".plot:visible").first.locator(".scatterlayer .point")
    before = star.bounding_box()["x"]
    control(page, "Temperature").press("Home")

    def mass_yield(**options):
        return f"{torrefaction.predict(WOOD, temperature=200, time=30, **options)['predicted_mass_yield']:.1f}"

    expect(tile(page, "Mass yield")).to_have_text(mass_yield())
    assert pl.read_csv(downloaded(page, "CSV"))["temperature"].to_list() == [200]
    assert star.bounding_box()["x"] < before - 50

    page.get_by_text("Own runs: correct").click()
    control(page, "Temp. (°C), row 1").evaluate(PASTE, "560\t30\t90")
    press(page, "Predict")
    expect_error(page.get_by_role("table", name="Own runs"), "Row 1 .* 560")
    control(page, "Temp. (°C), row 1").fill("260")
    press(page, "Predict")
    expect(tile(page, "Mass yield")).to_have_text(mass_yield(runs={"temperature": 260, "time": 30, "mass_yield": 90}))

    press(page, "Design to a specification", "tab")
    press(page, "Find the conditions")
    expect_error(page.get_by_role("group", name="Specification"), "at least one limit")
    press(page, "Try an example")
    expect(page.get_by_role("heading", name="These conditions meet")).to_be_visible()


def test_nir(page, server, examples, tmp_path):
    page.goto("/#nir")
    control(page, "Spectra").set_input_files(examples / "fuels.csv")
    expect_error(control(page, "Spectra"), "fuels.csv")
    control(page, "Spectra").set_input_files(examples / "nir_simulated.csv")
    expect(page.get_by_text("54 scans of 18 samples")).to_be_visible()
    press(page, "Explore")
    expect(page.get_by_role("heading", name="Scores")).to_be_visible()

    press(page, "Calibrate", "tab")
    control(page, "Name of the new model").fill("Ash line")
    press(page, "Calibrate")
    expect_error(page.get_by_role("group", name="Properties to calibrate"), "Tick a property")
    control(page, "ash").check()
    endless = {"table": server.upload("simulated_lab.csv"), "network": {"epochs": 1_000_000}}
    blocker = server.http.post("hhv/study", json=endless).json()
    press(page, "Calibrate")
    expect(page.get_by_role("progressbar")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("Cancelled. Nothing was saved.")).to_be_visible()
    server.http.delete(f"jobs/{blocker['id']}")
    press(page, "Calibrate")
    expect(page.get_by_role("heading", name="Calibration of ash")).to_be_visible()

    press(page, "Use a calibration", "tab")
    control(page, "New spectra").set_input_files(new := examples / "nir_simulated_new.csv")
    press(page, "Predict")
    expect(results(page)).to_have_count(12)
    main(["nir", "predict", str(server.models / "Ash line.biocalor"), str(new), "-o", str(tmp_path / "out.csv")])
    assert downloaded(page, "CSV") == (tmp_path / "out.csv").read_bytes()


def test_blend(page):
    page.goto("/#blend")
    feeds = "Clean\t10\t1\t80\t19" + "\t" * 8 + "200\nDirty\t10\t5\t77\t18" + "\t" * 8 + "100"
    control(page, "Feed, row 1").evaluate(PASTE, feeds)
    control(page, "Ash, most (%)").fill("0,5")
    press(page, "Find the mix")
    expect_error(page.get_by_role("group", name="Limits"), "No mix")
    control(page, "Ash, most (%)").fill("2")
    press(page, "Find the mix")
    expect(tile(page, "Cost per tonne")).to_have_text("175.00")  # three parts at 1% ash to one at 5%
    press(page, "Try an example")
    expect(results(page)).to_have_count(5)


def test_models(page, server):
    page.goto("/#models")
    press(page, "Train: heating value", "tab")
    press(page, "Try an example")
    expect(page.get_by_text("Saved as")).to_be_visible()
    press(page, "Train")
    expect_error(control(page, "Name of the new model"), "already")

    name = "Example lab (simulated)"
    press(page, "Library", "tab")
    press(page, f"Details of {name}")
    expect(page.get_by_text("hhv-own", exact=True)).to_be_visible()
    data = downloaded(page, f"Download {name}")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, f"Delete {name}")
    expect(page.get_by_role("button", name=f"Delete {name}")).to_have_count(0)
    assert not (server.models / f"{name}.biocalor").exists()
    for content, outcome in ((b"no model", "not a biocalor model"), (data, "Saved as “Mine”")):
        control(page, "Model file").set_input_files({"name": "Mine.biocalor", "mimeType": "", "buffer": content})
        press(page, "Upload")
        expect(page.get_by_text(outcome)).to_be_visible()

    press(page, "Study: heating value", "tab")
    press(page, "Try an example")
    expect(page.get_by_role("heading", name="Heating value study")).to_be_visible()
    press(page, "Heating value", "link")
    expect(control(page, "Model").get_by_role("option", name="Mine")).to_have_count(1)


def test_a_browser_signs_in_with_the_token_and_takes_a_dropped_file(page, serving, tmp_path):
    with serving(tmp_path, "--token", token := "a=token+for/tests&only") as guarded:
        page.goto(f"{guarded.url}/?{urlencode({'token': token})}#samples")
        drop = """(zone) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["sample,carbon,hydrogen\\npine,50,6"], "dropped.csv"));
            zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }"""
        page.locator(".drop").evaluate(drop)
        expect(results(page)).to_have_count(1)
        expect(page.locator(".notice")).to_contain_text("assumed")
        expect(page.get_by_text("3 of 3 recognised")).to_be_visible()
        assert page.url == f"{guarded.url}/#samples"


@pytest.mark.parametrize("name", ["heating", "samples", "torrefaction", "nir", "blend", "models"])
def test_controls_are_labelled_and_fit_a_tablet(page, name):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(f"/#{name}")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    unnamed = "all => all.filter((one) => !(one.ariaLabel || one.labels[0]?.textContent)).map((one) => one.outerHTML)"
    assert page.locator("input, select, textarea").evaluate_all(unnamed) == []
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 768
