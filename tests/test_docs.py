"""Every ```sh line that starts with biocalor, and every ```python block, runs in a folder of the examples."""

import re
import shlex
from pathlib import Path

import pytest

from biocalor.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["examples", "."]) == 0
    names = {}
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(block, names)
        for line in block.replace("\\\n", " ").splitlines() * (language == "sh"):
            if line.startswith("biocalor "):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
