"""A Sphinx extension that adds what the pages leave out in order to stay plain Markdown.

The lists of the front page become the navigation, a comment `<!-- generated: NAME -->` becomes that
part of the reference, and a public name in backticks becomes a link to its entry.
"""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import catalogues, python
from .markdown import fenced

GENERATED: dict[str, Callable[[], str]] = {
    "python": python.index,
    "methods": python.methods,
    "commands": catalogues.commands,
    "json": catalogues.json_keys,
    "causes": catalogues.causes,
    "errors": catalogues.errors,
}
# Fenced code, headings and links come first, so that names inside them are passed over.
_CODE = re.compile(r"(?ms)^```.*?^```|^#[^\n]*|\[[^\]\n]*\]\(|`([^`\n]+)`")


def navigation(front_page: str) -> str:
    trees = []
    for section in front_page.split("\n## ")[1:]:
        pages = re.findall(r"(?m)^- \[([^\]]+)\]\(([\w/-]+)\.md\)", section)
        lines = [":hidden:", f":caption: {section.splitlines()[0]}"]
        lines += [f"{title} <{page}>" for title, page in pages]
        trees.append(fenced("\n".join(lines), "{toctree}"))
    return "\n\n".join(trees)


def with_links(text: str) -> str:
    names = {python.short(name) for name in python.public()}

    def linked(found: re.Match[str]) -> str:
        call = re.fullmatch(r"(?:wb\.|(?=[A-Z]))(\w+)(\([^()]*\))?", found[1] or "")
        return f"[{found[0]}](#{python.label(call[1])})" if call and call[1] in names else found[0]

    return _CODE.sub(linked, text)


def _write_python_pages(app: Any) -> None:
    folder = Path(app.srcdir) / "reference" / "python"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for topic, text in python.pages().items():
        (folder / f"{topic}.md").write_text(text, "utf-8")


def _complete(app: Any, page: str, source: list[str]) -> None:
    if page == "index":
        source[0] += f"\n{navigation(source[0])}\n"
    else:
        linked = with_links(source[0])
        source[0] = re.sub(r"<!-- generated: (\w+) -->", lambda m: GENERATED[m[1]](), linked)


def setup(app: Any) -> None:
    app.connect("builder-inited", _write_python_pages)
    app.connect("source-read", _complete)
