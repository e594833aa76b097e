"""The manual's `python` blocks and `rworkbench` lines in `sh` blocks run as they are printed.

An `output` block holds lines that the block before it prints; "..." marks a cut.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh|output)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    return [
        (language, code)
        for language, code in BLOCK.findall(page.read_text("utf-8"))
        if language != "sh" or re.search("(?m)^rworkbench ", code)
    ]


def run_commands(cli, code):
    for line in re.findall("(?m)^rworkbench (.*)", code.replace("\\\n", "")):
        status, out, err = cli(*shlex.split(line, comments=True))
        assert status == 0, f"rworkbench {line}\n{out}{err}"
        yield out


def not_printed(shown, printed):
    """The pieces between cuts that do not come, in their order, in what was printed."""
    rest, missing = f" {' '.join(printed.split())} ", []
    for piece in filter(str.strip, re.split(r"\n|\.\.\.", shown)):
        _, found, after = rest.partition(f" {' '.join(piece.split())} ")
        if found:
            rest = f" {after}"
        else:
            missing.append(piece)
    return missing


def anchors(page):
    headings = re.findall("(?m)^#+ (.*)", re.sub("(?s)```.*?```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_output_that_was_not_printed_is_noticed():
    assert not_printed("edges 6\n...\nagree", "edges   6\nnote\nagree\n") == []
    assert not_printed("edges 6\nagree", "edges 60\ndisagree\n") == ["edges 6", "agree"]


@pytest.mark.needs_r("glasso", "huge", "BDgraph", "corpcor", "ggm", "MCMCpack", "psych", "qgraph")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope, printed = {"__name__": "__main__"}, ""
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), scope)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = "".join(run_commands(cli, code))
        else:
            assert not_printed(code, printed) == [], printed
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
