"""The labs as one self-contained page, and as notebooks."""

import datetime
import re
from collections import Counter
from importlib import resources
from typing import Any

import jinja2
import nbformat
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from workbench.checking.verdict import Verdict
from workbench.core.summary import shown
from workbench.runtime.versions import untried
from workbench.scripts.labs.findings import CAPTIONS
from workbench.scripts.labs.notebook import DIFF_TAG, R_TAG
from workbench.scripts.labs.runner import Reproduction

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
# Code and tags, which stay as they are, or an exponent: ^(...) or ^|...|.
_EXPONENT = re.compile(
    r"(?s)<code.*?</code>|<[^>]*>|\^(?:\(((?:[^()<]|\([^()<]*\))+)\)|(\|[^|<]+\|))"
)


def reproduction_files(reproduction: Reproduction) -> dict[str, bytes]:
    files = {"report.html": _page(reproduction).encode()}
    for run in reproduction.labs:
        files[f"{run.source.name}.ipynb"] = nbformat.writes(run.notebook).encode()
    return files


def _page(reproduction: Reproduction) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["shown"] = shown
    template = (resources.files("workbench.report") / "lab_report.html").read_text("utf-8")
    quantities = [f for run in reproduction.labs for f in run.diff.of_kind("quantity")]
    return environment.from_string(template).render(
        reproduction=reproduction,
        untried=untried(reproduction.versions),
        blocks={run.source.name: _blocks(run.notebook) for run in reproduction.labs},
        counts=Counter(str(finding.verdict) for finding in quantities),
        exceptions=[
            (number, run, finding)
            for number, run in enumerate(reproduction.labs, start=1)
            for finding in run.diff.findings
            if finding.kind != "timing" and finding.verdict is not Verdict.AGREE
        ],
        captions=CAPTIONS,
        code_style=Markup(
            HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".code")
        ),
        today=datetime.date.today().isoformat(),
    )


def _blocks(notebook: Any) -> list[tuple[str, str]]:
    """(kind, content) for each thing to show; content is markup only where it is `Markup`."""
    blocks: list[tuple[str, str]] = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", ())
        if DIFF_TAG in tags:
            continue
        if R_TAG in tags:
            blocks.append(("R", _coloured("\n".join(cell.source.splitlines()[1:-1]), "r")))
        elif cell.cell_type == "markdown":
            # The page gives the title itself, and keeps the upper heading levels.
            prose = re.sub(r"(?m)^#", "##", re.sub(r"\A# .*", "", cell.source))
            blocks.append(("prose", _typeset(prose)))
        else:
            blocks.append(("Python", _coloured(cell.source, "python")))
            blocks += filter(None, map(_output, cell.outputs))
    return blocks


def _typeset(prose: str) -> Markup:
    def raised(found: re.Match[str]) -> str:
        return f"<sup>{found[found.lastindex]}</sup>" if found.lastindex else found[0]

    return Markup(_EXPONENT.sub(raised, _MARKDOWN.render(prose)))


def _coloured(source: str, language: str) -> Markup:
    return Markup(highlight(source, get_lexer_by_name(language), HtmlFormatter(nowrap=True)))


def _output(output: Any) -> tuple[str, str] | None:
    if output.output_type == "error":
        return "error", _COLOUR_CODE.sub("", f"{output.ename}: {output.evalue}")
    if output.output_type == "stream":
        # Standard error holds progress bars and notices, which stay in the notebook.
        return ("text", output.text) if output.name == "stdout" else None
    if "image/png" in output.data:
        return "image", output.data["image/png"].strip()
    if "text/html" in output.data:
        return "html", Markup(output.data["text/html"])
    return "text", output.data.get("text/plain", "")
