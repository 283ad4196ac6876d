"""What holds on every form: its job's options, keys and pastes, the user's words, and accessibility."""

import re

import pytest

from biocalor.catalogue import AREAS, find_job, verbs
from biocalor.jobs.signature import flattened

expect = pytest.importorskip("playwright.sync_api").expect

PAGES = ["heating", "samples", "grade", "deliveries", "blend", "torrefaction", "nir", "models", "jobs"]
ON_THE_FUEL_FORM = "nir predict"  # its options for the step to fuel are those of nir fuel, which has a form of its own
OPTIONS_BY_JOB = """() => [...document.querySelectorAll("form[data-job]")].map((form) => [
    form.dataset.job,
    [form, ...form.shared].flatMap((root) => [root, ...root.querySelectorAll("[data-options]")])
        .flatMap((field) => field.dataset.options?.split(" ") ?? []),
])"""


def each_tab(page, name):
    page.goto(f"/#{name}")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    tabs = page.get_by_role("tab").all()
    for tab in tabs or [None]:
        if tab:
            tab.press("Enter")
        yield


def test_the_pages_have_every_job_and_option_of_the_command_line(page):
    for name in PAGES:
        page.goto(f"/#{name}")
        expect(page.get_by_role("link", name=re.compile(".")).and_(page.locator("[aria-current]"))).to_have_attribute(
            "href", f"#{name}"
        )
    found = {}
    for job, options in page.evaluate(OPTIONS_BY_JOB):
        found.setdefault(job.replace("/", " "), set()).update(options)
    found[ON_THE_FUEL_FORM] |= {"fuel", *found["nir fuel"]}
    for job in (find_job(area, verb) for area in AREAS for verb in verbs(area)):
        wanted = {path for path, option in flattened(job.options).items() if option.hint.takes != "python"}
        assert job.command == "nir watch" or wanted - found.get(job.command, set()) == set(), job.command


@pytest.mark.parametrize("name", PAGES[:-1])
def test_every_form_takes_keys_and_pastes_and_tab_goes_through_it(user, page, name):
    for _ in each_tab(page, name):
        page.evaluate("(text) => navigator.clipboard.writeText(text)", "5")
        fields = page.locator("main input[type=text]:visible:not([data-tried])")
        if not (count := fields.count()):
            continue
        fields.first.focus()
        for _ in range(4 * count + 20):
            if page.evaluate("() => document.activeElement.matches('main input[type=text]:not([data-tried])')"):
                page.keyboard.type("1,")
                page.keyboard.press("ControlOrMeta+v")
                assert (
                    page.evaluate("() => (document.activeElement.dataset.tried = document.activeElement.value)")
                    == "1,5"
                )
            elif not fields.count():
                break
            page.keyboard.press("Tab")
        expect(fields).to_have_count(0)


@pytest.mark.parametrize("name", PAGES)
def test_every_page_is_accessible_in_the_users_words_and_fits_a_tablet(user, page, name, calibration):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page.set_viewport_size({"width": 768, "height": 1024})
    for _ in each_tab(page, name):
        example = page.get_by_role("button", name="Try an example")
        if name not in ("nir", "models") and example.count() and not page.locator(".result .card:visible").count():
            example.first.press("Enter")
            expect(page.locator(".result .card:visible").first).to_be_visible()
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        page.evaluate(
            "() => document.querySelectorAll('form details, .card > details').forEach((one) => (one.open = true))"
        )
        words = re.sub(
            r'"[^"]*"|\S+\.(csv|biocalor)|job: .*|Your models are files in .*', "", page.locator("main").inner_text()
        )
        assert re.findall(r"\b[a-z]+_[a-z_]+\b|\b[hl]hv\b|--[a-z]+|\w=\w", words) == []
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 768
        violations = axe.run(page).response["violations"]
        assert [
            (one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")
        ] == []
