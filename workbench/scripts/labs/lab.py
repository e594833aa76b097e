"""What a Python twin works with."""

import contextlib
import json
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from workbench.checking.check import CLOSED_FORM_TOLERANCE
from workbench.checking.comparison import verdict_on
from workbench.checking.crosscheck import crosscheck
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.checking.values.tolerance import Tolerance
from workbench.checking.verdict import Verdict
from workbench.core.estimator import Fit
from workbench.core.summary import shown
from workbench.errors import InputError, RUnavailableError
from workbench.r.records import recording, replaying
from workbench.runtime.hashing import fingerprint
from workbench.scripts.labs.diffing import defects_of, diff_through_backend, diff_values
from workbench.scripts.labs.findings import Finding, LabDiff
from workbench.scripts.labs.r_side import RSide, require_r, run_script
from workbench.scripts.labs.sources import LabSource, find_lab

# How `reproduce` tells a twin which script to run, at which size, and who answers for R.
SETTINGS_VARIABLE = "WORKBENCH_LAB"


class Lab:
    """Runs the R script of lab `name`, and diffs the twin's results against its `results`.

    `inputs` holds the script's list `inputs`; `seed` is the first seed it set, and `full` says
    whether to use the papers' replicate counts. Without R, the lab's recorded answers stand in.

    Parameters
    ----------
    name : str or Path
        A built-in lab's name, or the path of a lab of your own.
    """

    def __init__(self, name: str | Path) -> None:
        settings = json.loads(os.environ.get(SETTINGS_VARIABLE, "{}"))
        self._source = find_lab(_near_here(settings["lab"]) if "lab" in settings else name)
        self.full: bool = settings.get("full", False)
        self._findings: dict[tuple[str, str], Finding] = {}
        _open_lab.close()
        answers = settings.get("answers", "either")
        self._r = _run_r(self._source, self.full, answers)
        self.inputs: dict[str, Any] = self._r.inputs
        self.seed: int = self._r.seeds[0] if self._r.seeds else 1
        # Steps that need live R stay out of a record.
        self.live: bool = not self._r.recorded and answers != "record"

    def result(
        self,
        name: str,
        value: Any,
        *,
        tol: float = CLOSED_FORM_TOLERANCE,
        atol: float = 0.0,
        standard_error: ArrayLike | None = None,
        exact: ArrayLike | None = None,
        cause: str | None = None,
    ) -> None:
        """Diff `value` against R's `results[[name]]`, to `tol` of each entry's size, plus `atol`.

        A Monte Carlo estimate comes with its `standard_error`, and in R as `list(estimate, se)`.
        `exact`, a value known independently, referees both sides; where only R fails it, a `cause`
        makes the verdict "explained". It is the id of a known defect, or your own words.
        """
        if self._has_result(name):
            referee = {"standard_error": standard_error, "exact": exact, "cause": cause}
            theirs, tolerance = self._r.results[name], Tolerance(tol, atol)
            self._add(diff_values(name, value, theirs, tolerance=tolerance, **referee))  # type: ignore[arg-type]

    def fitted(
        self,
        name: str,
        fit: Fit,
        read: str | Callable[[Any], Any],
        *,
        backend: str,
        tol: float | None = None,
    ) -> None:
        """Diff an attribute of `fit`, or a function of it, with the referee's help.

        The fit is cross-checked against `backend`, and that verdict carries over if the script's
        value is within `tol` of the backend's. With no `tol` that is 1e-8, and a script that runs
        the backend at its default accuracy need only match Python to that accuracy.
        """
        if self._has_result(name):
            comparison = crosscheck(fit, backends=backend)[backend]
            reader = operator.attrgetter(read) if isinstance(read, str) else read
            self._add(diff_through_backend(name, comparison, reader, self._r.results[name], tol))

    def crosschecked(self, name: str, report: Report) -> Report:
        """Count a `wb.crosscheck` of the twin's own in the lab's verdict."""
        reasons = (str(c.cause or f"{who}: {c.reason}") for who, c in report.comparisons.items())
        title, defects = f"cross-check: {name}", defects_of(*report.comparisons.values())
        self._add(Finding("quantity", title, report.verdict, " ".join(reasons), defects=defects))
        return report

    def claim(self, statement: str, holds: object, evidence: str, *, timed: bool = False) -> None:
        """A claim that fails makes the lab disagree, unless it is about run times."""
        self._add(Finding("timing" if timed else "claim", statement, _held(holds), evidence))

    def erratum(
        self, statement: str, *, printed: float, correct: float, truth: float, tol: float = 1e-8
    ) -> None:
        """Holds if the `correct` formula gives the independent `truth`, and `printed` does not."""
        right, wrong = (
            Difference.between(statement, truth, value, tol * max(1, abs(truth))).within
            for value in (correct, printed)
        )
        values = {"as printed": printed, "correct": correct, "independently": truth}
        detail = "; ".join(f"{label} {shown(float(value))}" for label, value in values.items())
        self._add(Finding("erratum", statement, _held(right and not wrong), detail))

    def diff(self) -> LabDiff:
        """End the lab. A result that only one side named is a disagreement."""
        _open_lab.close()
        unanswered = [
            Finding(
                "quantity", name, Verdict.DISAGREE, "The Python twin has no result of this name."
            )
            for name in self._r.results
            if ("quantity", name) not in self._findings
        ]
        findings = (*self._findings.values(), *unanswered)
        r = self._r
        return LabDiff(self._source.name, findings, r.versions, r.seeds, r.recorded, r.shown)

    def _has_result(self, name: str) -> bool:
        if name not in self._r.results:
            self._add(
                Finding(
                    "quantity", name, Verdict.DISAGREE, "The R script has no result of this name."
                )
            )
        return name in self._r.results

    def _add(self, finding: Finding) -> None:
        """A rerun cell may name a result again, but a pass never replaces a failure."""
        earlier = self._findings.get((finding.kind, finding.name))
        if earlier is None or earlier.verdict.passed:
            self._findings[finding.kind, finding.name] = finding


def _held(holds: object) -> Verdict:
    return verdict_on("claim", holds)


def _near_here(name: str) -> str:
    """A notebook names its lab by a relative path, and is kept in a folder below that one."""
    paths = (folder / name for folder in (Path.cwd(), *Path.cwd().parents))
    return next((str(path) for path in paths if path.is_file()), name)


# Holds the recording or replay of R's answers from a lab's start to its diff.
_open_lab = contextlib.ExitStack()


def record_hash(source: LabSource, *, full: bool) -> str:
    return fingerprint(source.r_code, full)


def _run_r(source: LabSource, full: bool, answers: str) -> RSide:
    code, input_hash = source.r_code, record_hash(source, full=full)
    replay = answers == "recorded"
    if not replay:
        try:
            require_r(code)
        except RUnavailableError:
            if answers != "either" or full or not source.record.exists():
                raise
            replay = True
    if replay:
        if full:
            raise InputError("R's answers are recorded at the default size only")
        _open_lab.enter_context(replaying(source.record, input_hash, source="record"))
    elif answers == "record":
        _open_lab.enter_context(recording(source.record, source.name, input_hash))
    return run_script(source, full=full)
