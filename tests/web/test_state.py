"""A result belongs to the inputs and the model that made it, and nothing that changes it is hidden or lost."""

import re

import pytest

from biocalor import hhv

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_result_is_stale_while_an_input_differs(user, page, examples):
    page.goto("/#grade")
    user.press("Try an example")
    expect(user.rows).to_have_count(6)
    user.unfold("More options")
    user.type("Moisture where missing", "9")
    expect(user.stale).to_be_visible()
    page.locator("summary:visible", has_text="More options").press("Enter")
    expect(page.get_by_text("Moisture where missing: 9")).to_be_visible()
    user.unfold("More options")
    user.type("Moisture where missing", "")
    expect(user.stale).to_have_count(0)
    user.choose("Table", examples / "fuels.csv")
    expect(user.stale).to_be_visible()


def test_a_result_names_its_model_and_goes_stale_when_that_is_deleted(user, page, server):
    name = "A laboratory with a very long name for its own model, 2026"
    server.finish("hhv/train", table=server.upload("simulated_lab.csv"), save_as=name)
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto("/")
    user.press("Try an example")
    expect(page.locator(".made-by")).to_contain_text(re.compile(r"Model: Default\. Mean error .* 0\.\d\d MJ/kg"))
    user.pick("Model", name)
    expect(page.locator(".made-by")).to_contain_text(name)
    user.press("Models", "link")
    delete = page.get_by_role("button", name=f"Delete {name}")
    assert (box := delete.bounding_box())["x"] + box["width"] < 768
    page.once("dialog", lambda dialog: dialog.accept())
    delete.press("Enter")
    expect(delete).to_have_count(0)
    user.press("Heating value", "link")
    expect(user.stale).to_be_visible()
    expect(page.locator(".made-by")).to_contain_text(name)


def test_an_example_leaves_nothing_of_the_last_fuel_and_can_be_undone(user, page):
    page.goto("/")
    user.type("Kind of fuel", "wheat straw")
    user.type("Value", "18,2")
    user.pick("It is the", "Gross value, dry")
    user.press("Try an example")
    expected = hhv.predict({"moisture": 7.5, "ash": 0.4}, fuel_type="spruce pellets", basis="dry")
    expect(user.tile("Net value, as received")).to_have_text(f"{expected['predicted_lhv_ar']:.2f}")
    expect(user.field("Value")).to_have_value("")
    user.press("Undo the example")
    expect(user.field("Value")).to_have_value("18,2")
    expect(user.field("Kind of fuel")).to_have_value("wheat straw")
    expect(user.stale).to_be_visible()


def test_typed_runs_and_a_file_of_runs_are_never_dropped_for_each_other(user, page, examples):
    page.goto("/#torrefaction")
    user.press("Try an example")
    user.unfold("Own runs")
    user.paste("Own runs: Temp. (°C), row 1", "260\t30\t90")
    user.choose("Or a table of runs", examples / "own_runs.csv")
    user.press("Predict")
    user.sees_error(page.get_by_role("table", name="Own runs"), "both typed in and given as a file")


def test_a_long_job_survives_a_reload(user, page, server, examples):
    endless = {"table": server.upload("simulated_lab.csv"), "network": {"epochs": 1_000_000}}
    server.http.post("hhv/study", json=endless).raise_for_status()
    page.goto("/#models")
    user.press("Train: heating value", "tab")
    user.choose("Table", examples / "simulated_lab.csv")
    user.type("Save as", "After the reload")
    page.keyboard.press("Enter")
    bar = page.get_by_role("region", name="Running jobs")
    expect(bar.get_by_role("progressbar")).to_have_count(2)
    page.reload()
    expect(bar).to_contain_text("Waiting for an earlier job")
    bar.get_by_role("button", name="Cancel").first.press("Enter")
    user.press("Finished: open it", "link")
    user.press("Open Heating value training: After the reload")
    expect(page.get_by_text("Saved as “After the reload”")).to_be_visible()
    expect(page.get_by_role("cell", name="Cancelled").first).to_be_visible()


def test_an_open_question_stops_training_and_goes_once_answered(user, page, server):
    lines = [f"s{n}\t{10 + n % 3}\t{44 + n % 5}\t5,5\t{17 + n % 5 / 3:.2f}".replace(".", ",") for n in range(12)]
    page.goto("/#models")
    user.press("Train: heating value", "tab")
    user.paste("Table: paste cells", "\n".join(["Probe\tWasser\tC\tH\tBrennwert", *lines]))
    user.type("Save as", "Asked")
    user.press("Train")
    expect(page.get_by_role("button", name="They are dry")).to_be_focused()
    assert not (server.models / "Asked.biocalor").exists()
    user.press("They are as received")
    expect(page.locator(".question")).to_have_count(0)
    expect(page.get_by_text("Basis: As received")).to_be_visible()
    user.press("Train")
    expect(page.get_by_text("Saved as “Asked”")).to_be_visible()


def test_a_model_that_left_out_many_rows_says_so_first(user, page, examples):
    head, *rows = (examples / "simulated_lab.csv").read_text().splitlines()[1:]
    page.goto("/#models")
    user.press("Train: heating value", "tab")
    user.paste(
        "Table: paste cells", "\n".join([head, *rows[:10], *(row.rpartition(",")[0] + ",x" for row in rows[10:])])
    )
    user.type("Save as", "Few rows")
    user.press("Train")
    expect(page.locator(".result:visible p").first).to_contain_text(re.compile("left out", re.IGNORECASE))
    expect(page.locator("p.notice", has_text="Saved as")).to_be_visible()


def test_after_a_transfer_the_new_calibration_is_chosen_and_old_predictions_are_stale(
    user, page, examples, calibration
):
    page.goto("/#nir")
    user.pick("Model", calibration)
    user.choose("Spectra", examples / "nir_simulated_new.csv")
    user.press("Predict")
    expect(user.rows).to_have_count(12)
    user.press("Another instrument", "tab")
    user.pick("Model", calibration)
    user.choose("Spectra", examples / "nir_simulated_second_instrument.csv")
    user.choose("The same samples on the first instrument", examples / "nir_simulated.csv")
    user.type("Save as", "Second line")
    user.press("Transfer")
    expect(page.get_by_text("Saved as “Second line”")).to_be_visible()
    expect(user.stale).to_have_count(0)
    user.press("Predict", "tab")
    expect(user.field("Model")).to_have_value("Second line")
    expect(user.stale).to_be_visible()
