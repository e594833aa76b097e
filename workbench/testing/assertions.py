"""`assert_agrees`. Its imports wait for the first call, to keep unrelated test runs quick."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.errors import InputError, RecordError, RUnavailableError
from workbench.testing.policy import give_up_for_want_of_r, policies
from workbench.testing.recorded import by_the_flags

if TYPE_CHECKING:
    from workbench.checking.comparison import Comparison
    from workbench.checking.report import Report
    from workbench.scripts.diff.outcome import ScriptDiff


def assert_agrees(
    subject: object,
    other: object = None,
    *,
    backends: str | Iterable[str] | None = None,
    result: object = None,
    seed: int | None = None,
    tol: float | None = None,
    record: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> "Report | Comparison | ScriptDiff":
    """Fail unless the verdict is "agree" or, without `strict`, "explained". Returns the report.

    Takes an estimator and its data or a fit alone, as `wb.crosscheck` does; your result and R's,
    which may be nested; or a finished report or diff. `record` is a file that keeps R's answers for
    machines without R; it is written if it is absent, and it fails the test once it is stale.
    """
    __tracebackhide__ = True
    import workbench as wb
    from workbench.r.calls import intercepted

    absences: list[str] = []

    def note_absence(request: Any, outer: Any) -> Any:
        try:
            return outer(request)
        except RUnavailableError as error:
            absences.append(str(error))
            raise

    finished = isinstance(subject, wb.Report | wb.Comparison | wb.ScriptDiff)
    asks_r = not finished and (other is None or isinstance(subject, wb.Estimator))
    if not asks_r and any(setting is not None for setting in (backends, result, seed, record)):
        raise InputError("backends, result, seed and record go with an estimator or a single fit")
    if asks_r and tol is not None:
        raise InputError("estimators are checked at their own accuracy: set tol there")
    try:
        with _source_of_answers(record, subject, other), intercepted(note_absence):
            report: Report | Comparison | ScriptDiff
            if isinstance(subject, wb.Report | wb.Comparison | wb.ScriptDiff):
                report = subject
            elif asks_r:
                report = wb.crosscheck(subject, other, backends=backends, seed=seed, result=result)
            else:
                report = _compared(subject, other, tol)
    except RecordError as error:
        raise AssertionError(f"{error} (pytest --record-r)") from None

    if isinstance(report, wb.ScriptDiff) and report.lacking:
        absences.append(report.lacking)
    unchecked = report.verdict is wb.Verdict.UNCHECKED
    if (
        absences
        and report.verdict is not wb.Verdict.DISAGREE
        and (unchecked or policies[-1].require_r)
    ):
        give_up_for_want_of_r(absences[0])
    if not (report.agrees if strict else report.verdict.passed):
        raise AssertionError(str(report))
    return report


def _compared(ours: Any, theirs: Any, tol: float | None) -> "Comparison":
    import pandas as pd

    import workbench as wb
    from workbench.checking.check import CLOSED_FORM_TOLERANCE
    from workbench.runtime.settings import require_number
    from workbench.scripts.diff.results import compare_results, with_account

    if isinstance(ours, wb.Fit) or isinstance(theirs, wb.Fit):
        return with_account(wb.compare(ours, theirs, tol=tol))
    share = CLOSED_FORM_TOLERANCE if tol is None else require_number("tol", tol, at_least=0)
    labelled = all(isinstance(side, pd.DataFrame | pd.Series) for side in (ours, theirs))
    return compare_results(ours, theirs, share, same_labels=labelled)


def _source_of_answers(
    record: str | os.PathLike[str] | None, subject: object, data: object
) -> contextlib.AbstractContextManager[None]:
    import workbench as wb
    from workbench.data.inputs import as_data

    if record is None:
        return contextlib.nullcontext()
    if isinstance(subject, wb.Fit):
        data, subject = subject.data, subject.model
    if data is None:
        return by_the_flags(Path(record), repr(subject))
    checked = as_data(data)
    return by_the_flags(Path(record), repr(subject), checked.fingerprint, near=_sketch(checked))


def _sketch(data: Any) -> dict[str, Any]:
    """Unlike a hash, it is the same for data that differ in their last bits."""
    from workbench.r.record_format import sketch

    rows = getattr(data, "pooled", data)
    values = rows.raw if hasattr(rows, "raw") else rows.covariance
    described = [list(data.names), data.n, getattr(data, "codes", None), values]
    return sketch(described, by_column=True)
