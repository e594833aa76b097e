"""Running a document in a fresh R process, and collecting what it left."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.errors import RCallError, RCrashError, RTimeoutError
from workbench.r.session import Request, ask_fresh_r
from workbench.r.wire import normalized
from workbench.runtime.public import Public
from workbench.scripts.replay.document import Document
from workbench.scripts.replay.saved_call import read_saved

# The estimating, selecting and sampling functions, whether or not replay can translate them.
WATCHED = {
    "glasso": ["glasso", "glassopath"],
    "huge": [
        "huge", "huge.glasso", "huge.mb", "huge.ct", "huge.tiger", "huge.select", "huge.npn",
        "huge.generator", "huge.roc", "huge.inference",
    ],
    "BDgraph": [
        "bdgraph", "bdgraph.mpl", "bdgraph.dw", "bdgraph.sim", "bdgraph.npn", "graph.sim", "rwish",
        "rgwish", "rmvnorm", "gnorm", "select", "plinks", "pgraph", "precision", "covariance", "bf",
        "bdw.reg", "posterior.predict",
    ],
    "qgraph": ["EBICglasso", "ggmModSelect", "centrality", "centrality_auto"],
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Place(Public):
    """`file` is set for code that the script sourced, and `cell` in a Jupyter notebook."""

    line: int
    source: str = ""
    cell: int | None = None
    file: str | None = None

    def __str__(self) -> str:
        within = self.file or (self.cell and f"cell {self.cell}")
        return f"{within}, line {self.line}" if within else f"line {self.line}"


@dataclass(frozen=True, slots=True)
class Capture:
    calls: list[Path]
    notes: tuple[str, ...]
    stop: tuple[Place, str] | None  # where and why the script ended early
    console: str


def capture(document: Document, folder: Path, timeout: float | None) -> Capture:
    chunks = [
        {"lines": chunk.lines, "options": chunk.options, "knitted": document.knitted}
        for chunk in document.chunks
    ]
    arguments = {
        "chunks": chunks,
        "front_matter": document.front_matter,
        "watched": WATCHED,
        "directory": str(document.path.absolute().parent),
        "folder": str(folder),
    }
    request = Request("replay/capture", "run_script", normalized(arguments), (), timeout)
    console, stop = folder / "console", None
    try:
        ask_fresh_r(request, console)
    except (RCallError, RCrashError, RTimeoutError) as error:
        reached = folder / "reached.rds"
        place = locate(document, read_saved(reached)) if reached.exists() else Place(1)
        if not _ends_by_choice(document, place, error):
            stop = place, str(error)
    noted = read_saved(folder / "notes.rds") if (folder / "notes.rds").exists() else []
    notes = (f"At {locate(document, note['position'])}, {note['text']}" for note in noted)
    printed = console.read_text("utf-8", "replace") if console.exists() else ""
    return Capture(sorted(folder.glob("call-*.rds")), tuple(dict.fromkeys(notes)), stop, printed)


def locate(document: Document, position: dict[str, Any], function: str = "") -> Place:
    """R knows the statement; within a long one, prefer the line that names `function`."""
    first, last = (int(line) for line in position["lines"])
    if not (numbered := re.fullmatch(r"chunk (\d+)", position["file"])):
        return Place(first, position["source"], file=Path(position["file"]).name)
    chunk = document.chunks[int(numbered[1]) - 1]
    named = re.compile(rf"^[^#]*(?<![\w.]){re.escape(function)}(?![\w.])")
    lines = [
        line for line in range(first, last + 1) if function and named.match(chunk.lines[line - 1])
    ]
    line = lines[0] if len(lines) == 1 else first
    return Place(chunk.offset + line, chunk.lines[line - 1].strip(), chunk.cell)


def _ends_by_choice(document: Document, place: Place, error: Exception) -> bool:
    """A successful `quit()` on the last line of code leaves nothing unrun."""
    code = [
        (chunk.cell, chunk.offset + number)
        for chunk in document.chunks
        for number, line in enumerate(chunk.lines, start=1)
        if line.partition("#")[0].strip()
    ]
    last = bool(code) and code[-1] == (place.cell, place.line)
    return last and bool(re.match(r"q(uit)?\(", place.source)) and "status 0" in str(error)
