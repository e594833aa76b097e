"""The manual's `python` blocks and `rworkbench` lines in `sh` blocks run as they are printed.

An `output` block holds lines that the block before it prints; "..." marks a cut. A block that comes
after the words "as `NAME`:" is saved as that file.
"""

import itertools
import re
import shlex
import sys
from pathlib import Path

import pytest

import workbench as wb
from scripts.manual import markdown, pictures, python, site
from workbench.core.catalogue import estimators

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
MANUAL = sorted(DOCS.glob("*/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", DOCS / "index.md", *MANUAL]
BLOCK = re.compile(r"(?:as `([\w.]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def page_id(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def examples(page):
    return [
        (file, language, code)
        for file, language, code in BLOCK.findall(page.read_text("utf-8"))
        if file
        or language in ("python", "output")
        or (language == "sh" and re.search("(?m)^rworkbench ", code))
    ]


def run_commands(cli, code, shown):
    """Each must succeed, unless the page goes on to show that it disagrees."""
    for line in re.findall("(?m)^rworkbench (.*)", code.replace("\\\n", "")):
        status, out, err = cli(*shlex.split(line, comments=True))
        expected = 1 if shown.startswith("Verdict: disagree") else 0
        assert status == expected, f"rworkbench {line}\n{out}{err}"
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
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=page_id)
@pytest.mark.slow
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope, printed = {"__name__": "__main__"}, ""
    blocks = examples(page)
    for (file, language, code), (_, _, following) in itertools.pairwise([*blocks, ("", "", "")]):
        if file:
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), scope)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = "".join(run_commands(cli, code, following))
        else:
            assert not_printed(code, printed) == [], printed
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_navigation_has_every_page():
    listed = re.findall("<(.*)>", site.navigation((DOCS / "index.md").read_text("utf-8")))
    assert sorted(DOCS / f"{name}.md" for name in listed) == MANUAL


@pytest.mark.parametrize("page", sorted(DOCS.glob("methods/[!i]*.md")), ids=page_id)
def test_a_method_page_has_the_usual_headings_and_draws_its_picture(page):
    text = page.read_text("utf-8")
    assert re.findall("(?m)^## (.*)", text) == ["Example", "Definition", "Limits", "Against R"]
    assert pictures.saved_pictures(text)


def test_the_overview_names_every_estimator():
    named = re.findall(r"`([A-Z]\w+)`", (DOCS / "methods" / "index.md").read_text("utf-8"))
    assert set(named) == {estimator.__name__ for estimator in estimators().values()}


def test_the_pages_use_only_public_names():
    used = {name for page in PAGES for name in re.findall(r"\bwb\.(\w+)", page.read_text("utf-8"))}
    assert used - {"NAME"} <= set(wb.__all__)


def test_the_reference_has_every_public_name():
    reference = "".join(python.pages().values()) + site.GENERATED["errors"]()
    found = re.findall(r"(?m)^(?:## |\| `wb\.)(\w+)", reference)
    assert set(wb.__all__) <= set(found)


def test_a_docstring_keeps_its_formulas_and_its_parameters():
    text = "Sum |K_ij| * `a_b`.\n\nParameters\n----------\ntol : float\n    The largest\n    error."
    assert markdown.docstring(text).split("\n\n") == [
        r"Sum |K\_ij| \* `a_b`.",
        "**Parameters**",
        "`tol` (float)\n: The largest error.",
    ]


def test_only_public_names_in_prose_become_links():
    kept = "# `PCA`\n[`PCA`](a.md), `centrality`, `Lion`\n```\n`PCA`\n```\n"
    linked = "[`wb.PCA(2)`](#class-pca)"
    assert site.with_links(kept + "`wb.PCA(2)`") == kept + linked
