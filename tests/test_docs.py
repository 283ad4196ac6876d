"""Every ```sh line that starts with biocalor, and every ```python block, runs in a folder of the examples."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from biocalor.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["examples", "."]) == 0
    names = {}
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(block, names)
        for line in block.replace("\\\n", " ").splitlines():
            if language == "sh" and line.startswith("biocalor "):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.+)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], f"{file}#{anchor}"


def test_the_reference_is_what_the_jobs_and_the_registry_give():
    written = runpy.run_path(str(ROOT / "docs" / "reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == written, "Run python docs/reference.py"


def test_the_readme_shows_real_output(capsys):
    assert main(["hhv", "predict", str(ROOT / "examples" / "lab_sheet.csv")]) == 0
    assert (
        capsys.readouterr().out.split()
        == re.search(r"```text\n(Sample.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1].split()
    )
