"""The process that runs ports: `python -m workbench.scripts.running.port_process CONNECTION`.

It imports the ports' libraries once, and then forks for each run. It ends, and ends the running
port, as soon as its connection closes.
"""

import ast
import builtins
import contextlib
import functools
import gc
import importlib
import io
import logging
import os
import pickle
import shutil
import signal
import sys
import tempfile
import time
import traceback
import types
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from workbench.scripts.running.folder import clear_up
from workbench.scripts.running.instrument import OBSERVER, instrumented
from workbench.scripts.running.observer import Enough, Observer, Patches
from workbench.scripts.running.run import StepKey, Stop
from workbench.scripts.source import Document

_GRACE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Job:
    """One run of a port, whose `path` is its copy's. It leaves "log" and "printed" in `folder`."""

    document: Document
    path: Path
    folder: Path
    mirror: Path
    original: Path
    timeout: float
    patches: Patches = field(default_factory=dict)
    until: frozenset[StepKey] = frozenset()
    probed: frozenset[int] = frozenset()
    pictures: int = 0


class _OutOfTime(BaseException):
    pass


def serve(connection: Connection) -> None:
    parent, (scratch, libraries) = os.getppid(), connection.recv()
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        for module, names in libraries:
            # The port meets any failure itself, at its own line.
            with contextlib.suppress(BaseException):
                importlib.__import__(module, fromlist=names)
    gc.freeze()
    with contextlib.suppress(EOFError, ConnectionError):
        connection.send(None)
        while True:
            connection.send(_status_of(connection.recv(), connection))
    # If the diff was killed, nobody else is left to clear up.
    if os.getppid() != parent:
        clear_up(scratch)


def _status_of(job: Job, connection: Connection) -> int:
    ended, ending = os.pipe()
    if not (child := os.fork()):
        os.setpgid(0, 0)
        connection.close()
        _run(job)
    os.close(ending)
    try:
        for sent, seconds in ((signal.SIGTERM, job.timeout), (signal.SIGKILL, _GRACE_SECONDS)):
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                # A worker of the port can keep the pipe open after the port has ended.
                ready = wait([connection, ended], 0.2)
                if connection in ready:
                    raise EOFError
                if (found := os.waitpid(child, os.WNOHANG))[0]:
                    return os.waitstatus_to_exitcode(found[1])
                time.sleep(0.001)
            os.kill(child, sent)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    finally:
        os.close(ended)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)


def _run(job: Job) -> NoReturn:
    try:
        log, own = (job.folder / "log").open("wb", buffering=0), os.getpid()

        def emit(*entry: object) -> None:
            if os.getpid() == own:
                log.write(pickle.dumps(entry))

        os.dup2(os.open(job.folder / "printed", os.O_RDWR | os.O_CREAT | os.O_APPEND), 1)
        port = instrumented(job.document, job.probed)
        emit("statements", port.statements)
        observer = Observer(port, lambda *step: emit("step", *step), job.patches, job.until)
        stop = _executed(job, port.trees, observer)
        if not job.until:
            observer.finish()
            for picture in observer.figures.pictures(job.pictures):
                emit("picture", *picture)
        for thing in gc.get_objects():
            if issubclass(type(thing), io.IOBase):
                with contextlib.suppress(Exception):
                    thing.flush()
        sys.stdout.flush()
        emit("end", stop, observer.choices, observer.read)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _executed(job: Job, trees: list[ast.Module], observer: Observer) -> Stop | None:
    cells = {
        f"{job.path} {c.cell}" if c.cell else str(job.path): c.cell for c in job.document.chunks
    }
    files = [f"{job.path} {c.cell}" if c.cell else str(job.path) for c in job.document.chunks]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = str(job.path)
    sys.argv, sys.path[:0] = [str(job.path)], [str(job.path.parent)]
    os.chdir(job.path.parent)
    # Nobody is there to answer, and a notebook has `display`.
    vars(builtins).update({OBSERVER: observer, "input": lambda *_: "", "display": print})
    try:
        codes = [compile(tree, file, "exec") for tree, file in zip(trees, files, strict=True)]
        _watch(job, observer, _originals(job.document, files, codes))
        exec("\n".join(job.document.imports), vars(main))
        for code in codes:
            exec(code, vars(main))
    except Enough:
        pass
    except BaseException as error:
        if isinstance(error, SystemExit) and error.code in (0, None):
            return None
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in cells]
        place = (
            job.document.place(frames[-1].lineno or 1, cells[frames[-1].filename])
            if frames
            else None
        )
        if isinstance(error, _OutOfTime):
            return Stop(place, f"it was stopped after {job.timeout:.3g} s; --timeout allows longer")
        lacking = isinstance(error, ModuleNotFoundError)
        return Stop(place, f"{type(error).__name__}: {error}", lacking, not lacking)
    return None


def _originals(document: Document, files: list[str], codes: list[types.CodeType]) -> dict[int, Any]:
    """The code of each function as it was written, by the identity of its instrumented code."""

    def inside(code: types.CodeType) -> Iterator[types.CodeType]:
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType) and not constant.co_name.startswith("<"):
                yield constant
                yield from inside(constant)

    found: dict[int, Any] = {}
    for chunk, file, code in zip(document.chunks, files, codes, strict=True):
        plain = {
            (c.co_name, c.co_firstlineno): c for c in inside(compile(chunk.python, file, "exec"))
        }
        found |= {id(c): plain[c.co_name, c.co_firstlineno] for c in inside(code)}
    return found


def _watch(job: Job, observer: Observer, originals: dict[int, types.CodeType]) -> None:
    """Follow the port's files, its log, its generators, and who reads its functions' code."""
    busy, guarded = False, set[str]()
    scratch, mirror = str(job.mirror.parent), str(job.mirror)

    def guard(path: str) -> None:
        real = os.path.realpath(path)
        ours = path.startswith(mirror) or real.startswith(f"{job.original}/")
        if ours and not real.startswith(scratch) and real not in guarded:
            guarded.add(real)
            kept = tempfile.mktemp(prefix="kept", dir=scratch)
            if os.path.isfile(real):  # noqa: PTH113
                shutil.copy2(real, kept)
            with Path(scratch, "journal").open("a") as journal:
                journal.write(f"{real}\t{kept}\n")

    def audit(event: str, details: tuple[Any, ...]) -> None:
        nonlocal busy
        if busy or event not in ("open", "os.remove", "os.rename", "object.__getattr__"):
            return
        busy = True
        try:
            if event == "object.__getattr__":
                # A compiler such as numba, or a pickler, gets the function as it was written.
                asker = sys._getframe(1).f_globals.get("__name__")
                if details[1] == "__code__" and asker != "inspect":
                    code = details[0].__code__
                    details[0].__code__ = originals.get(id(code), code)
            elif event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR):
                for given in details[: 2 if event == "os.rename" else 1]:
                    if isinstance(given, str | os.PathLike) and "__pycache__" not in str(given):
                        guard(path := os.path.abspath(given))  # noqa: PTH100
                        if event == "open" and path.startswith((mirror, str(job.original))):
                            observer.opened.append(path)
            elif (path := os.path.abspath(details[0])).startswith(mirror):  # noqa: PTH100
                observer.read.add(path)
        except (AttributeError, TypeError, ValueError):
            pass
        finally:
            busy = False

    def out_of_time(*_: object) -> None:
        raise _OutOfTime

    def into_copy(path: Any, change: Any = os.chdir) -> None:
        copied = f"{mirror}{path}"
        change(copied if str(path).startswith("/") and Path(copied).is_dir() else path)

    @functools.wraps(default_rng := np.random.default_rng)
    def watched_rng(seed: Any = None) -> Any:
        return observer.made(default_rng(seed))

    def logged(*details: Any, **options: Any) -> logging.LogRecord:
        if (record := logging.LogRecord(*details, **options)).pathname.startswith(str(job.path)):
            with contextlib.suppress(TypeError, ValueError):
                observer.logged += f"{record.getMessage()}\n"
        return record

    os.chdir, np.random.default_rng = into_copy, watched_rng
    logging.setLogRecordFactory(logged)
    signal.signal(signal.SIGTERM, out_of_time)
    os.register_at_fork(
        after_in_child=lambda: observer.on.__setitem__(slice(None), [False] * len(observer.on))
    )
    sys.addaudithook(audit)


if __name__ == "__main__":
    # Under its own name, so that the jobs that it is sent are of its own classes.
    from workbench.scripts.running import port_process

    port_process.serve(Connection(int(sys.argv[1])))
