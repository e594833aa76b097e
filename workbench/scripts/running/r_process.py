"""A document in a fresh R process of its own. The diff, replay and the labs all run R this way."""

import re
import tempfile
import threading
from pathlib import Path
from typing import Any, Self

from workbench.core.answers import Answer
from workbench.errors import RCallError, RCrashError, RTimeoutError, RUnavailableError
from workbench.r.installation import find_r
from workbench.r.process import WorkerProcess
from workbench.r.session import Request, ask_worker
from workbench.r.wire import normalized
from workbench.scripts.running.folder import Workplace, home_of
from workbench.scripts.source import Document, Place


class RProcess:
    """The script runs in the background while this block lasts, and is ended with it.

    `function`, written "file::name", is given the script and `arguments`, and hands the script to
    `run_script` of r_scripts/running/capture.R with an observer of its own.
    """

    def __init__(
        self,
        document: Document,
        workplace: Workplace,
        function: str,
        arguments: dict[str, Any],
        timeout: float,
        *,
        keep_going: bool = False,
        program: Path | None = None,
        packages: tuple[str, ...] = (),
    ) -> None:
        self.document, self.workplace, self._program = document, workplace, program
        self.folder = Path(tempfile.mkdtemp(dir=workplace.scratch))
        self.error: Exception | None = None
        self.answer: Answer | None = None
        script = {
            "chunks": [
                {"lines": chunk.lines, "options": chunk.options, "knitted": document.knitted}
                for chunk in document.chunks
            ],
            "front_matter": document.front_matter,
            "directory": str(workplace.copy_of(document.path).parent),
            "original": str(home_of(document.path)),
            "mirror": str(workplace.root),
            "folder": str(self.folder),
            "keep_going": keep_going,
        }
        file, _, name = function.partition("::")
        given = normalized({"script": script, **arguments})
        request = Request(file, name, given, ("knitr",) if document.knitted else packages, timeout)
        self._thread = threading.Thread(target=self._run, args=(request,), daemon=True)

    def __enter__(self) -> Self:
        program = self._program or find_r()
        self._worker = WorkerProcess(program, self.folder / "console", with_profile=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.kill()
        self._thread.join()
        self._worker.stop()

    def _run(self, request: Request) -> None:
        try:
            self.answer = ask_worker(self._worker, request)
        except (RCallError, RCrashError, RTimeoutError, RUnavailableError) as error:
            self.error = error
        finally:
            self._worker.kill()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def rows(self, name: str) -> list[list[str]]:
        """The whole lines of a log that R keeps, split into fields."""
        path = self.folder / name
        text = path.read_text("utf-8", "replace") if path.exists() else ""
        return [line.split("\t") for line in text.split("\n")[:-1]]

    @property
    def reached(self) -> Place:
        rows = self.rows("reached")
        return self.document.place_in_r(*rows[-1][:4]) if rows else Place(1)

    @property
    def console(self) -> str:
        path = self.folder / "console"
        text = path.read_text("utf-8", "replace") if path.exists() else ""
        return self.workplace.without_paths(text)

    @property
    def read(self) -> tuple[str, ...]:
        """The user's files that the script read or sourced, once it has ended."""
        paths = (self.workplace.original_of(row[0]) for row in self.rows("read"))
        own = home_of(self.document.path) / self.document.path.name
        return tuple(str(path) for path in dict.fromkeys(paths) if path != own)

    @property
    def notes(self) -> list[str]:
        """What was skipped, and the errors after which the script went on."""
        rows = self.rows("notes")
        said = (f"At {self.document.place_in_r(*row[:4])}, {row[5]}" for row in rows)
        return list(dict.fromkeys(map(self.workplace.without_paths, said)))

    @property
    def stop(self) -> tuple[Place, str] | None:
        """Where and why the script ended early."""
        if self.error is None or self._ended_by_choice():
            return None
        return self.reached, self.workplace.without_paths(str(self.error))

    def _ended_by_choice(self) -> bool:
        """A successful `quit()` on the last line of code leaves nothing unrun."""
        place = self.reached
        code = [
            (chunk.cell, number)
            for chunk in self.document.chunks
            for number, line in enumerate(chunk.lines, start=1)
            if line.partition("#")[0].strip("` \t@")
        ]
        last = bool(code) and code[-1] == (place.cell, place.line)
        return last and bool(re.match(r"q(uit)?\(", place.source)) and "status 0" in str(self.error)
