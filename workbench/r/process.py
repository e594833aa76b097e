"""Starting, talking to and ending one worker process."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from workbench.errors import RCrashError, RTimeoutError, RUnavailableError
from workbench.r.installation import GET_RPY2, project_folder, require_rpy2

_STARTUP_SECONDS = 120
_POLL_SECONDS = 0.2
# On import rpy2 reads what an Rscript prints. That one must have no profile, and needs no packages.
_WHILE_IMPORTING = {"R_PROFILE_USER": os.devnull, "R_DEFAULT_PACKAGES": "NULL"}


class WorkerProcess:
    """R in its own process group, so that ending it also ends whatever R started.

    It has the libraries that the user's .Rprofile sets up. The profile's options, functions and
    attached packages could change an answer, so only an R `with_profile` has those too.
    """

    def __init__(
        self, r_program: Path, console: Path | None = None, *, with_profile: bool = False
    ) -> None:
        require_rpy2()
        self._r_program, self._has_started = r_program, False
        self._scratch = Path(tempfile.mkdtemp(prefix="rworkbench-"))
        self._console = console or self._scratch / "console"
        self._connection, theirs = Pipe()
        their_lifeline, self._lifeline = os.pipe()
        environment = {
            **{name: value for name, value in os.environ.items() if name != "R_HOME"},
            # Unlike the compiled mode, this one loads any R, not just the one it was built for.
            "RPY2_CFFI_MODE": "ABI",
            "TMPDIR": str(self._scratch),
            "LC_ALL": "C.UTF-8",
            **_WHILE_IMPORTING,
            **{f"HIDDEN_{name}": os.environ.get(name, "") for name in _WHILE_IMPORTING},
        }
        # `R CMD` sets the home and library path of that R; -P keeps users' files off sys.path.
        worker = [sys.executable, "-P", "-m", "workbench.r.worker"]
        descriptors = (theirs.fileno(), their_lifeline)
        start = project_folder() or ".", "profile" if with_profile else "libraries"
        with self._console.open("ab") as output:
            self._process = subprocess.Popen(
                [r_program, "CMD", *worker, *map(str, descriptors), self._scratch, *start],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=descriptors,
                env=environment,
                start_new_session=True,
            )
        theirs.close()
        os.close(their_lifeline)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def await_start(self) -> None:
        try:
            self._has_started = self._has_started or bool(self._receive(_STARTUP_SECONDS))
        except (RCrashError, RTimeoutError) as error:
            why = str(error)
            if "R_getVar" in why:
                why = f"this rpy2 needs R 4.5 or later; for one that loads any R, {GET_RPY2}"
            raise RUnavailableError(f"rpy2 could not start {self._r_program}: {why}") from None

    def exchange(self, request: object, timeout: float) -> Any:
        self.await_start()
        os.truncate(self._console, 0)
        try:
            self._connection.send(request)
        except ConnectionError:
            raise self._crash() from None
        return self._receive(timeout)

    def kill(self) -> None:
        """Unlike `stop`, this may be called while another thread awaits an answer."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.kill()
        self._process.wait()
        self.disown()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def disown(self) -> None:
        """Close this process's ends of the pipes."""
        self._connection.close()
        os.close(self._lifeline)

    def _receive(self, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        try:
            while not self._connection.poll(min(timeout, _POLL_SECONDS)):
                # A child of R can keep the pipe open after R itself has died.
                if not self.running:
                    raise self._crash()
                if time.monotonic() >= deadline:
                    raise RTimeoutError(
                        f"R was stopped after {timeout:g} s; "
                        "wb.use_r(timeout=...) or --timeout allows longer"
                    )
            return self._connection.recv()
        except (EOFError, ConnectionError):
            raise self._crash() from None

    def _crash(self) -> RCrashError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode or 0
        how = (
            f"died of {signal.Signals(-status).name}"
            if status < 0
            else f"quit with status {status}"
        )
        lines = self._console.read_text("utf-8", "replace").strip().splitlines()
        lines = [line for line in lines if line != "Execution halted"]
        return RCrashError(f"R {how}" + (f": {lines[-1][:300]}" if lines else ""))
