"""`assert_agrees`. Its imports wait for the first call, to keep unrelated test runs quick."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.errors import InputError, RecordError, RUnavailableError
from workbench.testing.policy import give_up_for_want_of_r, policies

if TYPE_CHECKING:
    from workbench.checking.comparison import Comparison
    from workbench.checking.report import Report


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
) -> "Report | Comparison":
    """Fail unless the verdict is "agree" or, without `strict`, "explained". Returns the report.

    Takes an estimator and its data or a fit alone, as `wb.crosscheck` does; two results, as
    `wb.compare` does; or a finished report. `record` is a file that keeps R's answers for machines
    without R; it is written if it is absent, and it fails the test once it is stale.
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

    finished = isinstance(subject, wb.Report | wb.Comparison)
    asks_r = not finished and (other is None or isinstance(subject, wb.Estimator))
    if not asks_r and any(setting is not None for setting in (backends, result, seed, record)):
        raise InputError("backends, result, seed and record go with an estimator or a single fit")
    if asks_r and tol is not None:
        raise InputError("estimators are checked at their own accuracy: set tol there")
    try:
        with _source_of_answers(record, subject, other), intercepted(note_absence):
            report: Report | Comparison
            if isinstance(subject, wb.Report | wb.Comparison):
                report = subject
            elif asks_r:
                report = wb.crosscheck(subject, other, backends=backends, seed=seed, result=result)
            else:
                report = wb.compare(subject, other, tol=tol)
    except RecordError as error:
        raise AssertionError(f"{error} (pytest --record-r)") from None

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


def _source_of_answers(
    record: str | os.PathLike[str] | None, subject: object, data: object
) -> contextlib.AbstractContextManager[None]:
    import workbench as wb
    from workbench.data.inputs import as_data
    from workbench.r.records import recording, replaying

    if record is None:
        return contextlib.nullcontext()
    if isinstance(subject, wb.Fit):
        data, subject = subject.data, subject.model
    path, policy = Path(record), policies[-1]
    input_hash = "" if data is None else as_data(data).fingerprint
    if policy.record or not (path.exists() or policy.recorded_only):
        return recording(path, repr(subject), input_hash)
    if policy.require_r and not policy.recorded_only:
        return replaying(path, input_hash, source="live")
    return replaying(path, input_hash, source="record" if policy.recorded_only else "either")
