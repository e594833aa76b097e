"""R's side of a diff: run once, or read from its record, whichever ports are held against it."""

import os
import random
import threading
from pathlib import Path

from workbench.errors import RecordError, RUnavailableError
from workbench.r.record_format import require_replaceable
from workbench.r.records import record_policy
from workbench.scripts.diff.question import Question
from workbench.scripts.diff.record import read_run, write_run
from workbench.scripts.diff.referee import ReplayReferee
from workbench.scripts.diff.side import Side
from workbench.scripts.running.folder import Workplace, home_of
from workbench.scripts.running.r_run import run_r_script
from workbench.scripts.running.run import Run
from workbench.scripts.running.snapshots import hashes
from workbench.scripts.source import Document


class Reference:
    def __init__(
        self,
        document: Document,
        workplace: Workplace,
        limits: Question,
        record: str | os.PathLike[str] | None,
        renew: bool,
        encoding: str,
    ) -> None:
        self.document, self._limits = document, limits
        self.seed, self._deepened = random.randrange(2**31), False
        self.encoding, self._lock = encoding, threading.Lock()
        path, renew, source = record_policy(document.path, Path(record) if record else None, renew)
        try:
            self.side = Side(self._run(workplace, path, renew, source))
        except RecordError as error:
            hint = " (--renew, or renew=True)" if record and "stale" in str(error) else ""
            raise RecordError(f"{error}{hint}") from None
        if path and (renew or not path.exists()):
            self.deepened()
            write_run(path, document, self.side.run)
        self.referee = ReplayReferee(document, self.side.run, limits.timeout, encoding)

    def _run(self, workplace: Workplace, path: Path | None, renew: bool, source: str) -> Run:
        if path and renew:
            require_replaceable(path)
        stored = path and not renew and (path.exists() or source == "record")
        recorded = read_run(path, self.document) if path and stored else None
        if recorded and source == "record":
            return recorded
        try:
            return self._live(workplace, deep=False)
        except RUnavailableError:
            if recorded is None or source == "live":
                raise
            return recorded

    def _live(self, workplace: Workplace, *, deep: bool) -> Run:
        limits = self._limits
        pictures = 0 if deep else limits.pictures
        return run_r_script(
            self.document, workplace, limits.timeout, deep=deep, pictures=pictures, seed=self.seed
        )

    def deepened(self) -> Side:
        """R's side with the statements inside its functions, for which R runs once more.

        That run is kept only if every value outside the functions is that of the untouched run.
        """
        with self._lock:
            first = self.side.run
            if first.has_functions and not (self._deepened or first.recorded or first.stop):
                self._deepened = True
                self._deepen(first)
        return self.side

    def _deepen(self, first: Run) -> None:
        with Workplace([self.document]) as fresh:
            deep = self._live(fresh, deep=True)
        outside = [
            [
                (s.how, s.place, hashes(s.value))
                for s in run.steps
                if not s.statement.inner and s.value and s.how not in ("given", "drawn")
            ]
            for run in (first, deep)
        ]
        if not deep.stop and outside[0] == outside[1]:
            deep.pictures = first.pictures
            self.side = Side(deep)

    def files_for(self, port: Document) -> dict[str, bytes]:
        """What R wrote, and for a port in another folder also the data files that R read."""
        run, home = self.side.run, home_of(self.document.path)
        lacking = (name for name in run.read if not (home_of(port.path) / name).exists())
        read = {name: (home / name).read_bytes() for name in lacking if (home / name).is_file()}
        return read | run.written
