import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from biocalor.cli import main
from biocalor.jobs.examples import example_files

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Server:
    """`biocalor serve` in its own process, and a client of it."""

    def __init__(self, process, models):
        self.process, self.models = process, models
        self.url = process.stderr.readline().split()[-1].rstrip("/")
        self.http = httpx.Client(base_url=f"{self.url}/api", timeout=120, trust_env=False)

    def upload(self, name, data=None):
        reply = self.http.post("files", files={"file": (name, example_files()[name] if data is None else data)})
        return reply.raise_for_status().json()[0]["id"]

    def wait(self, job, until=lambda job: job["state"] not in ("waiting", "running")):
        for _ in range(2400):
            if until(job := self.http.get(f"jobs/{job['id']}").json()):
                return job
            time.sleep(0.05)
        raise TimeoutError(job)

    def finish(self, path, **fields):
        job = self.wait(self.http.post(path, json=fields).raise_for_status().json())
        assert job["state"] == "done", job["message"]
        return job


@contextmanager
def _serving(models, *options):
    command = [sys.executable, "-m", "biocalor", "serve", "--no-browser", "--port", "0", "--models", models, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            with (server := Server(process, models)).http:
                yield server
        finally:
            process.terminate()
            log = process.communicate(timeout=30)[1]
    assert "Traceback" not in log, log


@pytest.fixture(scope="session")
def serving():
    return _serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for each module, since its pages list every job and model that earlier tests left."""
    with _serving(tmp_path_factory.mktemp("models")) as running:
        yield running


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name, data in example_files().items():
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def calibration(server):
    spectra = [server.upload("nir_simulated.csv")]
    options = {"method": "pls", "pretreatment": "snv", "basis": "dry", "folds": 3}
    return server.finish("nir/train", spectra=spectra, target=["hhv", "ash"], save_as="quick", **options)["model"]


@pytest.fixture(scope="module")
def browser():
    """For a module only, since Playwright's event loop would be in the way of later tests."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, server):
    """A page that fails its test on a console error, or on a request to anywhere but this computer."""
    faults = []
    with browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        near = ("http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(near) or faults.append(request.url))
        yield page
    assert faults == []


class User:
    """Works a page as a person does: keys one by one, the real clipboard, and no value set by script."""

    def __init__(self, page):
        self.page = page

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def type(self, label, text):
        self.field(label).press("ControlOrMeta+a")
        self.page.keyboard.press("Delete")
        self.page.keyboard.type(str(text))
        assert self.field(label).input_value() == str(text)

    def pick(self, label, text):
        """Down the list with the arrow keys."""
        select = self.field(label)
        select.locator("option", has_text=text).first.wait_for(state="attached")
        options = select.locator("option").all_text_contents()
        select.press("Home")
        for _ in range(next(place for place, option in enumerate(options) if option.startswith(text))):
            self.page.keyboard.press("ArrowDown")

    def paste(self, label, text):
        self.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.field(label).press("ControlOrMeta+v")

    def choose(self, label, *files):
        with self.page.expect_file_chooser() as chooser:
            self.page.locator(f"input[type=file][aria-label='{label}']").filter(visible=True).press("Space")
        chooser.value.set_files(files)
        name = f"{len(files)} files" if len(files) > 2 else files[0].name
        self.page.locator(".chosen:visible", has_text=name).first.wait_for()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).last.press("Enter")

    def unfold(self, title):
        summary = self.page.locator("summary:visible", has_text=title).first
        if summary.evaluate("(node) => !node.parentElement.open"):
            summary.press("Enter")

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first.press("Enter")
        return download.value.path().read_bytes()

    def tile(self, label):
        return self.page.locator(".tile:visible", has_text=label).locator("strong").first

    @property
    def rows(self):
        return self.page.get_by_role("region", name="Results", exact=True).locator("tbody tr")

    @property
    def stale(self):
        return self.page.locator(".stale:visible")

    def sees_error(self, field, words):
        from playwright.sync_api import expect

        expect(field).to_have_accessible_description(re.compile(words))
        expect(field).to_have_attribute("aria-invalid", "true")


@pytest.fixture
def user(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    return User(page)


@pytest.fixture
def command(tmp_path):
    """The CSV that the command line writes."""

    def run(*words):
        assert main([*map(str, words), "-o", str(tmp_path / "out.csv")]) in (0, 1)
        return (tmp_path / "out.csv").read_bytes()

    return run
