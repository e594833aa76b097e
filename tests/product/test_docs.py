"""The manual's `python` blocks and `rworkbench` lines in `sh` blocks run as they are printed."""

import re
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    return [
        (language, code)
        for language, code in BLOCK.findall(page.read_text("utf-8"))
        if language == "python" or re.search("(?m)^rworkbench ", code)
    ]


@pytest.mark.needs_r("glasso", "huge", "BDgraph", "ggm", "psych", "qgraph")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), scope)
            continue
        for line in re.findall("(?m)^rworkbench (.*)", code.replace("\\\n", "")):
            status, out, err = cli(*shlex.split(line, comments=True))
            assert status == 0, f"rworkbench {line}\n{out}{err}"
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
