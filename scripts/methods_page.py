"""Bring the tables of docs/methods.md up to date with the specifications.

The oracle and the page of each method are written in the page itself, and are kept. A new method
gets a row at the end, to be filled in and moved to its family.
"""

import re
from pathlib import Path
from typing import Any

from workbench.core.catalogue import describe_methods
from workbench.core.result import NATIVE

PAGE = Path(__file__).parents[1] / "docs" / "methods.md"
ROW = re.compile(r"^\| `(\w+)` \|.* \| (.*) \| (.*) \|\n", re.MULTILINE)


def row(method: dict[str, Any], oracle: str = "", page: str = "") -> str:
    summary = method["summary"].removesuffix(".").replace("|", r"\|")
    backends = ", ".join(name for name in method["backends"] if name != NATIVE)
    cells = f"`{method['class']}`", f"`{method['name']}`", summary, backends, oracle, page
    return f"| {' | '.join(cells)} |\n"


def updated(text: str) -> str:
    unlisted = {method["class"]: method for method in describe_methods()}

    def rewritten(found: re.Match[str]) -> str:
        name, oracle, page = found.groups()
        return row(unlisted.pop(name), oracle, page) if name in unlisted else ""

    return ROW.sub(rewritten, text) + "".join(map(row, unlisted.values()))


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
