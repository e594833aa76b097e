"""`diff_scripts`: an R script against its Python port."""

import contextlib
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from workbench.checking.causes import Cause
from workbench.errors import RUnavailableError
from workbench.r.installation import find_r
from workbench.runtime.progress import progress_bar
from workbench.scripts.diff.conclusion import concluded
from workbench.scripts.diff.excuses import excused
from workbench.scripts.diff.mistakes import Departure, departures
from workbench.scripts.diff.outcome import Script, ScriptDiff
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.question import Question, asked, wanted
from workbench.scripts.diff.reference import Reference
from workbench.scripts.diff.trial import Trial, Trials
from workbench.scripts.diff.verdicts import Verdicts
from workbench.scripts.diff.versions import diff_versions
from workbench.scripts.running.folder import Workplace
from workbench.scripts.running.python_run import PythonProcess
from workbench.scripts.running.run import Run
from workbench.scripts.source import Document, read_python, read_r

# Looking for lines and causes may take this many times as long as running the two scripts did.
_PATIENCE, _LEAST_SECONDS = 2.5, 2.0


def diff_scripts(
    r_script: str | os.PathLike[str],
    python_script: str | os.PathLike[str],
    *,
    ignore: Iterable[int | str] | int | str = (),
    pairs: Mapping[str, str] | None = None,
    port_r: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    renew: bool = False,
    timeout: float | None = None,
    encoding: str = "utf-8",
    pictures: bool = False,
) -> ScriptDiff:
    """Run an R script and its Python port, and compare what they print, plot, write and end with.

    Each runs with your rights, in a copy of its folder. `ignore` names lines or variables of R's
    that the port need not have. `pairs` maps R's names to the port's, for variables that must be
    the same. With `port_r`, the place of another R, the second script is R too and runs under that
    one. `record` keeps R's side for machines without R; it is written if it is absent, or anew with
    `renew`. `timeout` is the seconds that one run of either script may take. With `pictures`, the
    outcome keeps the plots.
    """
    question = asked(ignore, pairs, timeout, pictures=pictures)
    document, path = read_r(Path(r_script), encoding), Path(python_script)
    in_r = port_r is not None or path.suffix.lower() == document.path.suffix.lower() == ".r"
    port = read_r(path, encoding) if in_r else read_python(path, encoding)
    started = time.monotonic()
    with contextlib.ExitStack() as stack:
        workplace = stack.enter_context(Workplace([document, port]))
        python = None if in_r else stack.enter_context(PythonProcess([port], workplace))
        program = find_r(port_r) if port_r is not None else None
        try:
            reference = Reference(document, workplace, question, record, renew, encoding)
            if python is None:
                return diff_versions(reference, port, workplace, program, question)
        except RUnavailableError as error:
            return without_r(document, port, error)
        return diff_port(reference, port, python, question, started)


def without_r(document: Document, port: Document, error: RUnavailableError) -> ScriptDiff:
    sides = (
        Script(document.path, document.chunks, stop=(None, str(error))),
        Script(port.path, port.chunks),
    )
    note = f"The R script could not be run: {error}"
    return ScriptDiff(*sides, (), (), (note,), {}, lacking=str(error))


def diff_port(
    reference: Reference, port: Document, python: PythonProcess, question: Question, started: float
) -> ScriptDiff:
    python.workplace.provide(port.path, reference.files_for(port))
    # A script's values may be infinite or missing, which is no news to the reader.
    with progress_bar(f"running {port.path.name}", 0) as bar, np.errstate(all="ignore"):
        python.on_wait = lambda: bar.update(0)
        alone = python.run(port, question.timeout, pictures=question.pictures)
        spent = time.monotonic() - started

        def first_trial() -> tuple[Trials, Trial]:
            r = reference.side
            results = wanted(r, reference.document, alone, port, question)
            trials = Trials(r, results, question.pairs, python, question.timeout)
            # A port that ran out of time would do so again.
            hung = alone.stop is not None and not (alone.stop.failed or alone.stop.lacking)
            patience = 0 if hung else max(_PATIENCE * spent, _LEAST_SECONDS)
            trials.end = time.monotonic() + min(patience, question.timeout)
            return trials, trials.of(port, {}, alone)

        trials, first = first_trial()
        if not first.is_settled() and reference.deepened() is not trials.r:
            trials, first = first_trial()
        trial = trials.with_draws(first, question.pictures)
        differing = [p for p, found in trial.matching.findings.items() if found.status == "differs"]
        excuses = excused(trials, trial, differing, reference.referee)
        bar.set_description_str("looking for the lines at fault", refresh=False)
        located = departures(trials, trial, [piece for piece in differing if piece not in excuses])
    excuses |= _stopped_early(located)
    located = [found for found in located if not set(found.changes) <= excuses.keys()]
    verdicts = Verdicts(trial.matching, first.matching, excuses)
    shown = Run([], alone.stop, trial.run.printed, trial.run.pictures, alone.written)
    return concluded(reference.document, port, shown, verdicts, located, trials.handovers)


def _stopped_early(located: list[Departure]) -> dict[Piece, Cause]:
    """A solver that matches once it is asked for more accuracy is no mistake."""
    early = [found for found in located if found.mistake and found.mistake.id == "stopped-early"]
    wrong = {piece for found in located if found not in early for piece in found.changes}
    return {
        piece: Cause(
            found.mistake.name, f"{found.mistake.evidence} {found.mistake.mend}", ("stopped-early",)
        )
        for found in early
        for piece in found.changes
        if found.mistake and piece not in wrong and piece in found.mends
    }
