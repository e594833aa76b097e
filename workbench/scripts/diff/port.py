"""Reading a Python port, and running it in a process of its own."""

import ast
import contextlib
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import InputError
from workbench.runtime.files import read_script
from workbench.scripts.diff.trace import Site, Stop, Trace
from workbench.scripts.diff.tracer import Patches
from workbench.scripts.replay.document import Chunk

_CHUNK = re.compile(r"(?ms)^(`{3,})[ \t]*(\{python[^\n]*\}|python)[ \t]*\n(.*?)^\1[ \t]*$")
_NOT_RUN = re.compile(r"(?i)eval\s*[=:]\s*(false|f\b|no)")
_MAGIC = re.compile(r"^(\s*)(?:%time\s+|(%%?[a-z]|![\w./]).*)")
_TRANSPARENT_CELLS = ("%%time", "%%capture")


@dataclass(frozen=True, slots=True)
class Port:
    path: Path
    chunks: list[Chunk]


@dataclass(frozen=True, slots=True)
class PortRun:
    trace: Trace
    subscripts: set[tuple[str, int, int]]
    printed: str
    seconds: float

    def is_position(self, site: Site) -> bool:
        """Whether the port goes on to use this variable, as it stands, as a subscript."""
        after = site.cell or 0, site.line
        return any(use[0] == site.name and use[1:] >= after for use in self.subscripts)


def read_port(path: Path, encoding: str) -> Port:
    text, kind = read_script(path, encoding), path.suffix.lower()
    if kind == ".py":
        chunks = [Chunk(text.split("\n"))]
    elif kind == ".ipynb":
        chunks = _cells(path, text)
    elif kind in (".qmd", ".rmd", ".md"):
        chunks = [
            Chunk(found[3].split("\n")[:-1], text.count("\n", 0, found.start(3)))
            for found in _CHUNK.finditer(text)
            if (kind == ".md" or found[2] != "python")
            and not _NOT_RUN.search(" ".join([found[2], *re.findall(r"(?m)^#\|.*", found[3])]))
        ]
    else:
        order = "; give the R script first" if kind == ".r" else ""
        raise InputError(f"{path} is not a .py, .ipynb, .qmd, .Rmd or .md file{order}")
    for chunk in chunks:
        try:
            ast.parse(code_of(chunk))
        except (SyntaxError, ValueError) as error:
            cell = f"cell {chunk.cell}, " * bool(chunk.cell)
            line, problem = getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise InputError(
                f"{path} is not valid Python at {cell}line {line}: {problem}"
            ) from None
    return Port(path, chunks)


def _cells(path: Path, text: str) -> list[Chunk]:
    try:
        notebook = json.loads(text)
        language = notebook["metadata"].get("kernelspec", {}).get("language", "python").lower()
        sources = {
            number: "".join(cell["source"])
            for number, cell in enumerate(notebook["cells"], start=1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a Jupyter notebook") from None
    if language != "python":
        raise InputError(f"{path} is not a Python notebook: its language is {language}")
    return [
        Chunk(source.split("\n"), cell=number)
        for number, source in sources.items()
        if not source.startswith("%%") or source.startswith(_TRANSPARENT_CELLS)
    ]


def code_of(chunk: Chunk) -> str:
    """At its own line numbers. IPython's magics and shell commands are skipped."""
    code = "\n" * chunk.offset + "\n".join(chunk.lines)
    try:
        ast.parse(code)
    except SyntaxError:
        lines = code.split("\n")
        return "\n".join(_MAGIC.sub(lambda m: m[1] + "pass" * bool(m[2]), line) for line in lines)
    return code


def run_port(port: Port, patches: Patches, timeout: float) -> PortRun:
    path, started = port.path.absolute(), time.monotonic()
    job = str(path), [(chunk.cell, code_of(chunk)) for chunk in port.chunks], patches
    environment = {**os.environ, "MPLBACKEND": "Agg", "PYTHONHASHSEED": "0"}
    with tempfile.TemporaryDirectory(prefix="diff-") as scratch:
        folder = Path(scratch)
        (folder / "job.pickle").write_bytes(pickle.dumps(job))
        with (folder / "printed").open("wb") as printed:
            process = subprocess.Popen(
                [sys.executable, "-P", "-B", "-m", "workbench.scripts.diff.tracer", scratch],
                cwd=path.parent,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        try:
            reason = f"its process ended with status {process.wait(timeout)}"
        except subprocess.TimeoutExpired:
            reason = f"it was stopped after {timeout:g} s; --timeout allows longer"
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        text = (folder / "printed").read_text("utf-8", "replace")
        try:
            events, stop, subscripts = pickle.loads((folder / "trace.pickle").read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return PortRun(
                Trace([], Stop(None, None, reason)), set(), text, time.monotonic() - started
            )
    return PortRun(Trace(events, stop), subscripts, text, time.monotonic() - started)
