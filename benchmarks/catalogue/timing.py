"""One call in one checkout, in a process that is stopped at the time limit."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

# The first call of a method may have to compile it.
_WARM_UP_SECONDS, _POLL_SECONDS, _REPEAT_BELOW = 300, 0.05, 2.0


class Python(NamedTuple):
    """An expression in the names of `worker.py`. The warm-up runs on a corner of the table."""

    call: str
    warm_up: str = ""


class Command(NamedTuple):
    """Run in the table's folder. "python" is this interpreter, and "out" is measured."""

    words: tuple[str, ...]


class Timing(NamedTuple):
    seconds: float | None = None
    over: bool = False
    megabytes: float = 0.0
    remark: str = ""


class Checkout:
    """Its worker stays from call to call, unless a call has to be stopped."""

    def __init__(self, root: Path) -> None:
        path = filter(None, [str(root.resolve()), os.environ.get("PYTHONPATH")])
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
        self._worker: subprocess.Popen[bytes] | None = None
        self._peak = 0

    def time(self, call: Python | Command, folder: Path, limit: float) -> Timing:
        self._peak = 0
        try:
            if isinstance(call, Python):
                return self._python(call, folder, limit)
            first = self._command(call, folder, limit)
            if first.seconds is None or first.seconds > _REPEAT_BELOW:
                return first
            return min(first, self._command(call, folder, limit))
        except TimeoutError:
            self.close()
            return Timing(limit, over=True)

    def close(self) -> None:
        if self._worker is not None:
            with self._worker:
                self._worker.kill()
            self._worker = None

    def _python(self, call: Python, folder: Path, limit: float) -> Timing:
        if self._worker is None:
            script = str(Path(__file__).with_name("worker.py"))
            self._worker = self._start([sys.executable, "-P", script], folder, subprocess.DEVNULL)
        job = {"call": call.call, "warm_up": call.warm_up or call.call, "folder": str(folder)}
        self._worker.stdin.write(json.dumps(job).encode() + b"\n")
        for patience in (max(limit, _WARM_UP_SECONDS), limit):
            if not (line := next(self._lines(self._worker, patience), None)):
                self.close()
                return Timing(remark="the process died")
            if "failure" in (answer := json.loads(line)):
                return Timing(remark=answer["failure"])
        return Timing(megabytes=self._peak / 1e6, **answer)

    def _command(self, call: Command, folder: Path, limit: float) -> Timing:
        words = [sys.executable if word == "python" else word for word in call.words]
        if not shutil.which(words[0]):
            return Timing(remark=f"{words[0]} is not installed")
        shutil.rmtree(folder / "out", ignore_errors=True)
        started = time.perf_counter()
        with tempfile.TemporaryFile() as errors, self._start(words, folder, errors) as process:
            try:
                for _ in self._lines(process, limit, whole=False):
                    pass
                status, seconds = process.wait(), time.perf_counter() - started
            finally:
                process.kill()
            if status:
                errors.seek(0)
                return Timing(remark=errors.read().decode().strip().rpartition("\n")[2])
        written = sum(path.stat().st_size for path in folder.glob("out/**/*"))
        return Timing(
            seconds, False, self._peak / 1e6, f"writes {written / 1e6:.3g} MB" * bool(written)
        )

    def _start(self, words: list[str], folder: Path, errors: object) -> subprocess.Popen[bytes]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        return subprocess.Popen(words, cwd=folder, env=self._environment, bufsize=0, **pipes)

    def _lines(
        self, process: subprocess.Popen[bytes], limit: float, *, whole: bool = True
    ) -> Iterator[bytes]:
        """Its output until it ends, as lines or as it comes. Meanwhile its memory is watched."""
        deadline = time.perf_counter() + limit
        while time.perf_counter() < deadline:
            with contextlib.suppress(psutil.Error):
                self._peak = max(self._peak, psutil.Process(process.pid).memory_info().rss)
            if select.select([process.stdout], [], [], _POLL_SECONDS)[0]:
                if not (text := process.stdout.readline() if whole else process.stdout.read(2**16)):
                    return
                yield text
        raise TimeoutError
