"""The one lazily started R worker, which any thread may call."""

import atexit
import contextlib
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.core.answers import Answer
from workbench.errors import RCallError, RUnavailableError
from workbench.r.installation import R_VARIABLE, find_r, how_to_install, project_folder
from workbench.r.process import WorkerProcess
from workbench.r.wire import decoded, encoded
from workbench.runtime.files import shipped_folder
from workbench.runtime.settings import require_number

_TIMEOUT_VARIABLE = "WORKBENCH_R_TIMEOUT"
_DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True, slots=True)
class Request:
    """A function in a file under `r_scripts/`, and normalised arguments."""

    script: str
    function: str
    arguments: dict[str, Any]
    packages: tuple[str, ...]
    timeout: float | None = None


class _Session:
    """One worker for each R installation and project that has been called."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workers: dict[tuple[Path, Path | None], WorkerProcess] = {}

    def launch(self) -> None:
        key = find_r(), project_folder()
        with self._lock:
            self._worker(key)

    def _worker(self, key: tuple[Path, Path | None]) -> WorkerProcess:
        if key in self._workers and not self._workers[key].running:
            self._workers.pop(key).stop()
        if key not in self._workers:
            self._workers[key] = WorkerProcess(key[0])
        return self._workers[key]

    def exchange(self, request: object, timeout: float) -> Any:
        key = find_r(), project_folder()
        with self._lock:
            try:
                return self._worker(key).exchange(request, timeout)
            except BaseException:
                # R cannot be interrupted inside compiled code, so Ctrl-C also ends the process.
                if worker := self._workers.pop(key, None):
                    worker.stop()
                raise

    def stop(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()

    def forget(self) -> None:
        """A forked child leaves its parent's workers alone, and starts its own."""
        for worker in self._workers.values():
            worker.disown()
        self._lock, self._workers = threading.Lock(), {}


_session = _Session()
atexit.register(_session.stop)
os.register_at_fork(after_in_child=_session.forget)


def launch_r() -> None:
    """Have R start while Python works. If it cannot, the first call to it says why."""
    with contextlib.suppress(RUnavailableError):
        _session.launch()


def use_r(location: str | Path | None = None, *, timeout: float | None = None) -> None:
    """Choose the R of later calls, and the seconds that each may take (600 by default).

    `location` is an R program, or a folder with `bin/R` such as a conda environment. This sets
    $WORKBENCH_R and $WORKBENCH_R_TIMEOUT, so child processes follow.
    """
    if timeout is not None:
        os.environ[_TIMEOUT_VARIABLE] = repr(require_number("timeout", timeout, above=0))
    if location is not None:
        os.environ[R_VARIABLE] = str(find_r(location))


def time_limit() -> float:
    setting = os.environ.get(_TIMEOUT_VARIABLE, "")
    try:
        seconds: object = float(setting or _DEFAULT_TIMEOUT)
    except ValueError:
        seconds = setting
    return require_number(_TIMEOUT_VARIABLE, seconds, above=0)


def ask_live_r(request: Request) -> Answer:
    return ask_worker(_session, request)


def ask_worker(r: _Session | WorkerProcess, request: Request) -> Answer:
    path = str(shipped_folder("r_scripts") / f"{request.script}.R")
    message = [path, request.function, encoded(request.arguments), list(request.packages)]
    reply = decoded(r.exchange(message, request.timeout or time_limit()))
    if absent := reply.get("absent"):
        raise RUnavailableError(f"R lacks {', '.join(absent)}; {how_to_install(absent)}")
    versions = {name: version for name, (version,) in reply["versions"].items()}
    warned, read = tuple(reply["warnings"]), tuple(reply["read"] or ())
    if "error" in reply:
        error = RCallError("R error: " + " ".join(" ".join(reply["error"]).split()))
        error.versions, error.warnings, error.read = versions, warned, read
        raise error
    return Answer(reply["value"], versions, warned, reply["seconds"].item(), read=read)
