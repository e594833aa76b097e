"""Running a document in a fresh R process, and collecting what it leaves."""

import re
import threading
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, Self

from workbench.errors import RCallError, RCrashError, RTimeoutError, RUnavailableError
from workbench.r.installation import find_r
from workbench.r.process import WorkerProcess
from workbench.r.session import Request, ask_worker
from workbench.r.wire import normalized
from workbench.runtime.public import Public
from workbench.scripts.replay.document import Document
from workbench.scripts.replay.translation import GRAPH_PACKAGES, watched_functions

# So many calls of one site are all saved, for an everyday function and for a graph estimator.
# After that, a call is saved each time that the count doubles.
FIRST_CALLS = (20, 200)
# After so many calls in one statement, an everyday function runs unwatched.
MOST_CALLS = 4096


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


class Capture:
    """The script runs in the background while this block lasts, and is ended with it."""

    def __init__(
        self, document: Document, folder: Path, timeout: float, *, keep_going: bool = False
    ) -> None:
        self.document, self.folder = document, folder
        self.error: Exception | None = None
        arguments = {
            "chunks": [
                {"lines": chunk.lines, "options": chunk.options, "knitted": document.knitted}
                for chunk in document.chunks
            ],
            "front_matter": document.front_matter,
            "watched": watched_functions(),
            "limits": {"first": FIRST_CALLS, "most": MOST_CALLS, "anywhere": GRAPH_PACKAGES},
            "scripts": str(resources.files("workbench.r_scripts") / "replay"),
            "directory": str(document.path.absolute().parent),
            "folder": str(folder),
            "keep_going": keep_going,
        }
        packages = ("knitr",) * document.knitted
        request = Request("replay/watch", "watch_script", normalized(arguments), packages, timeout)
        self._thread = threading.Thread(target=self._run, args=(request,), daemon=True)

    def __enter__(self) -> Self:
        self._worker = WorkerProcess(find_r(), self.folder / "console", with_profile=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.kill()
        self._thread.join()
        self._worker.stop()

    def _run(self, request: Request) -> None:
        try:
            self._worker.await_start()
            ask_worker(self._worker, request)
        except (RCallError, RCrashError, RTimeoutError, RUnavailableError) as error:
            self.error = error
        finally:
            self._worker.kill()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def saved_calls(self, *, unfinished: bool = False) -> list[Path]:
        """In the order in which they began. A call is `unfinished` only once R has ended."""
        found = {path.name.removeprefix("begun"): path for path in self.folder.glob("begun-*.rds")}
        found = found if unfinished else {}
        found |= {path.name.removeprefix("call"): path for path in self.folder.glob("call-*.rds")}
        return [found[label] for label in sorted(found)]

    def rows(self, name: str) -> list[list[str]]:
        """The whole lines of a log that R keeps, split into fields."""
        path = self.folder / name
        text = path.read_text("utf-8", "replace") if path.exists() else ""
        return [line.split("\t") for line in text.split("\n")[:-1]]

    @property
    def reached(self) -> Place:
        rows = self.rows("reached")
        return place_of(self.document, *rows[-1][:4]) if rows else Place(1)

    @property
    def console(self) -> str:
        path = self.folder / "console"
        return path.read_text("utf-8", "replace") if path.exists() else ""

    @property
    def stop(self) -> tuple[Place, str] | None:
        """Where and why the script ended early."""
        if self.error is None or _ends_by_choice(self.document, self.reached, self.error):
            return None
        return self.reached, str(self.error)


def place_of(
    document: Document, file: str, first: Any, last: Any, source: str, function: str = ""
) -> Place:
    """Within a statement of several lines, prefer the one that names `function`."""
    first, last = int(first), int(last)
    if not (numbered := re.fullmatch(r"chunk (\d+)", file)):
        return Place(first, source.strip(), file=Path(file).name)
    chunk = document.chunks[int(numbered[1]) - 1]
    named = re.compile(rf"^[^#]*(?<![\w.]){re.escape(function)}(?![\w.])")
    span = range(first, min(last, len(chunk.lines)) + 1)
    lines = [line for line in span if function and named.match(chunk.lines[line - 1])]
    line = min(lines[0] if len(lines) == 1 else first, len(chunk.lines))
    return Place(line, chunk.lines[line - 1].strip(), chunk.cell)


def _ends_by_choice(document: Document, place: Place, error: Exception) -> bool:
    """A successful `quit()` on the last line of code leaves nothing unrun."""
    code = [
        (chunk.cell, number)
        for chunk in document.chunks
        for number, line in enumerate(chunk.lines, start=1)
        if line.partition("#")[0].strip("` \t@")
    ]
    last = bool(code) and code[-1] == (place.cell, place.line)
    return last and bool(re.match(r"q(uit)?\(", place.source)) and "status 0" in str(error)
