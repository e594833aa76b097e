"""What makes a lab's notebook fit to hand out.

R's output follows its code, the harness is folded away, and nothing tells of the author's machine.
"""

import ast
import re
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nbformat import v4

from workbench.scripts.labs.findings import Shown

R_TAG, R_OUTPUT_TAG, HARNESS_TAG = "r-code", "r-output", "harness"

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_WARNING = re.compile(r"(?m)^.*?:\d+: (?:Workbench|R)Warning: (.*)")
_CHECKS = ("result", "fitted", "claim", "erratum")


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def folded(source: str, tag: str = HARNESS_TAG) -> Any:
    metadata = {"tags": [tag, "hide-input"], "jupyter": {"source_hidden": True}}
    return v4.new_code_cell(source, metadata=metadata)


def code_cells(source: str) -> list[Any]:
    """A cell of the twin, and after it a folded one with the checks that can as well come last."""
    body = _statements(source)
    moved: list[ast.stmt] = []
    for statement in reversed(body):
        later = [other for other in body[body.index(statement) + 1 :] if other not in moved]
        read = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if _is_check(statement) and not read & _changed_by(later) - {"lab"}:
            moved.insert(0, statement)
    shown, calls = _separated(source, moved)
    # A statement that has become the last must not start to display its value.
    last = next((statement for statement in reversed(body) if statement not in moved), None)
    if isinstance(last, ast.Expr) and last is not body[-1] and "#" not in shown.splitlines()[-1]:
        shown += ";"
    return [v4.new_code_cell(shown)] * bool(shown) + [folded(calls)] * bool(calls)


def without_harness(source: str) -> tuple[str, str]:
    """For reading only: the code without any check, and the checks."""
    blocks = [_statements(source)]
    blocks += [n.body for s in blocks[0] for n in ast.walk(s) if isinstance(n, ast.For | ast.If)]
    checks = [statement for block in blocks for statement in block if _is_check(statement)]
    emptied = [block[0] for block in blocks[1:] if all(map(_is_check, block))]
    return _separated(source, sorted(checks, key=lambda check: check.lineno), emptied)


def _statements(source: str) -> list[ast.stmt]:
    try:
        body = ast.parse(source).body
    except SyntaxError:
        return []
    # Statements that share a line cannot be parted by lines.
    return body if len({statement.lineno for statement in body}) == len(body) else []


def _is_check(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.For):
        return all(map(_is_check, statement.body))
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func) in [f"lab.{c}" for c in _CHECKS]


def _changed_by(statements: list[ast.stmt]) -> set[str]:
    """The names that these assign, or hand to a call whose value is not kept."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    holders = [
        node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    ]
    holders += [node for node in nodes if isinstance(node, ast.Expr) and not _only_shows(node)]
    return {
        node.id for holder in holders for node in ast.walk(holder) if isinstance(node, ast.Name)
    }


def _only_shows(statement: ast.Expr) -> bool:
    shows = re.compile(r"print|(plt|ax\w*|figure|left|right)\b.*|.*\.(plot|round)")
    call = statement.value
    return not isinstance(call, ast.Call) or bool(shows.fullmatch(ast.unparse(call.func)))


def _separated(
    source: str, checks: Sequence[ast.stmt], emptied: Sequence[ast.stmt] = ()
) -> tuple[str, str]:
    lines: list[str | None] = list(source.split("\n"))
    calls = []
    for check in checks:
        start, end = check.lineno - 1, check.end_lineno or check.lineno
        while start and (lines[start - 1] or "").lstrip().startswith("#"):
            start -= 1
        if None not in lines[start:end]:
            calls.append(textwrap.dedent("\n".join(line or "" for line in lines[start:end])))
            lines[start:end] = [None] * (end - start)
            if check in emptied:
                lines[start] = " " * check.col_offset + "..."
    kept = "\n".join(line for line in lines if line is not None)
    return (re.sub(r"\n{4,}", "\n\n\n", kept).strip("\n") if calls else source), "\n".join(calls)


def show_r(notebook: Any, shown: Sequence[Shown]) -> None:
    """Put what each piece of R code printed and drew after it."""
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        first, last = cell.metadata.get("lines", (0, 0))
        steps = [step for step in shown if first <= step[0] <= last]
        text = "\n".join(printed for _, printed, _ in steps if printed.strip())
        plots = [plot for _, _, drawn in steps for plot in drawn]
        if text:
            cells.append(
                v4.new_markdown_cell(fenced(text, "text"), metadata={"tags": [R_OUTPUT_TAG]})
            )
        for plot in plots:
            picture = v4.new_markdown_cell("![A plot from the R code above](attachment:plot.png)")
            picture.metadata["tags"], picture["attachments"] = (
                [R_OUTPUT_TAG],
                {"plot.png": {"image/png": plot}},
            )
            cells.append(picture)
    notebook.cells = cells


def tidy(notebook: Any, folder: Path) -> None:
    """Of standard error only the workbench's and R's warnings are kept, and no traceback."""
    for cell in notebook.cells:
        if R_OUTPUT_TAG in cell.metadata.get("tags", ()):
            cell.source = without_paths(cell.source, folder)
        for output in list(cell.get("outputs", ())):
            if output.output_type == "error":
                output.evalue = without_paths(output.evalue, folder)
                output.traceback = [f"{output.ename}: {output.evalue}"]
            elif output.output_type == "stream":
                if output.name == "stderr":
                    output.text = "".join(f"Warning: {w}\n" for w in _WARNING.findall(output.text))
                output.text = without_paths(output.text, folder)
                if not output.text:
                    cell.outputs.remove(output)
            elif "text/plain" in output.get("data", ()):
                output.data["text/plain"] = without_paths(output.data["text/plain"], folder)


def without_paths(text: str, folder: Path) -> str:
    package = Path(__file__).parents[3]
    roots = {folder, package, Path(sys.prefix), Path(tempfile.gettempdir()), Path.home()}
    for root in sorted((str(root) for root in roots if root != root.parent), key=len, reverse=True):
        text = re.sub(
            rf"(?<![\w/]){re.escape(root)}(/|(?![\w.-]))", lambda at: "." * (not at[1]), text
        )
    return _COLOUR_CODE.sub("", text)
