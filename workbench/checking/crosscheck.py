"""`crosscheck`: one question, put to the native solver and to R."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import cast

import pandas as pd

from workbench.checking.check import INPUT_TESTS, PREPARATIONS, Inconclusive, check_of, load_checks
from workbench.checking.compare import YOURS, compare_fits, flawed
from workbench.checking.comparison import AUDIT, Comparison, Side, decide, undecided
from workbench.checking.coverage import Coverage, coverage_of, input_of
from workbench.checking.difference import Difference
from workbench.checking.plain_answer import with_plain_answer
from workbench.checking.report import Report
from workbench.checking.verdict import Verdict
from workbench.core.estimator import Estimator, Fit, GroupedFit
from workbench.core.result import NATIVE, Provenance
from workbench.core.tuning.path import PenaltyPath
from workbench.data.base import Data
from workbench.errors import (
    ConvergenceError,
    InputError,
    RecordError,
    RError,
    RUnavailableError,
    UnsupportedError,
)
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample, group_samples
from workbench.referee.statements import audit_statements
from workbench.runtime.replicates import blas_threads_for

_REFEREE = Side(Provenance("referee"))


def crosscheck(
    subject: object,
    data: object = None,
    *,
    backends: str | Iterable[str] | None = None,
    seed: int | None = None,
    result: object = None,
) -> Report:
    """Check an estimator on `data`, or a finished fit, against R.

    By default every backend that is installed and can solve the problem takes part, and the rest
    are listed as skipped. A backend named in `backends` must answer, or the verdict is "unchecked".
    `result` is a matrix from your own code, to be judged in place of the native one.
    """
    load_checks()
    for prepare in PREPARATIONS:
        prepare()
    chosen = None if backends is None else [backends] if isinstance(backends, str) else [*backends]
    if chosen is not None and NATIVE in chosen:
        raise InputError("backends are what the native result is checked against: name R's only")
    if result is not None:
        if not isinstance(subject, Estimator):
            raise InputError("result= goes with an estimator and its data")
        model, checked = subject, subject.as_input(data)
        subject, data = model.answered(lambda: model.adopt(result, checked), YOURS), None
    report = crosscheck_subject(subject, data, chosen, seed)
    covered, flaw = audit_statements(subject)
    if flaw:
        sides = Side(Provenance(NATIVE), Ruling(AUDIT, math.inf, 0.0, remark=flaw)), _REFEREE
        return report.replaced(comparisons={**report.comparisons, "referee": decide(*sides, [])})
    note = f"The referee also worked out its {', '.join(covered)}, and found them right."
    return report.replaced(notes=(*report.notes, note)) if covered else report


@functools.singledispatch
def crosscheck_subject(
    subject: object, data: object, backends: list[str] | None, seed: int | None
) -> Report:
    """A family's `check.py` registers here what is not an estimator, such as a law."""
    raise InputError(f"crosscheck takes an estimator or a fit, got {type(subject).__name__}")


@crosscheck_subject.register(Estimator)
def _estimator(
    model: Estimator[Fit], data: object, backends: list[str] | None, seed: int | None
) -> Report:
    if data is None:
        raise InputError("crosscheck needs the data to fit")
    require_known(model, model.backends(), backends)
    try:
        ours = model.fit(given := model.as_input(data), seed=seed)
    except ConvergenceError as error:
        reason = f"The native solver failed: {error}"
        failed = undecided(Verdict.DISAGREE, reason, Provenance(NATIVE), Provenance("R"))
        return Report(repr(model), {NATIVE: failed})
    return _audited(ours, given, backends, seed)


@crosscheck_subject.register(Fit)
def _fit(
    ours: Fit,
    data: object,
    backends: list[str] | None,
    seed: int | None,
    given: Sample | None = None,
) -> Report:
    if data is not None:
        raise InputError("a fit brings its own data: pass the fit alone")
    if "R" in ours.provenance.versions:
        raise InputError("this fit is R's own: cross-check its estimator, or use wb.compare")
    require_known(ours.model, ours.model.backends(), backends)
    return _audited(ours, given or input_of(ours), backends, seed)


def _audited(
    ours: Fit, given: Data | Sample, backends: list[str] | None, seed: int | None
) -> Report:
    # Idle threads of the BLAS spin, which would also take a core from R.
    with blas_threads_for(ours.data.p):
        return _report_on(ours, given, backends, seed)


def _report_on(
    ours: Fit, given: Data | Sample, backends: list[str] | None, seed: int | None
) -> Report:
    model, seed = ours.model, ours.provenance.seed if seed is None else seed
    size = f"{ours.data.p} variables" + (f", n={ours.data.n}" if ours.data.n else "")
    question = f"{model!r} on {size}"
    if isinstance(ours, GroupedFit) and not model.joins_groups:
        return _by_group(question, ours, backends, seed)
    if (ruling := check_of(model).judge_alone(ours)) is not None:
        return Report(question, {"referee": _without_r(ours, ruling)})
    coverage = coverage_of(ours, given)
    if failed := flawed(ours, coverage):
        failed = failed.replaced(coverage=coverage)

    @functools.cache
    def of_input() -> list[Difference]:
        try:
            return [found for test in INPUT_TESTS for found in test(ours.data)]
        except (RecordError, RUnavailableError, UnsupportedError):
            # The referee has read the table too, so it can stand in for R here.
            return []

    def against(name: str) -> Comparison:
        theirs = check_of(model).ask(ours, name, seed)
        if failed:
            return failed.replaced(theirs=Side(theirs.provenance, None, theirs))
        found = compare_fits(ours, theirs, fresh=True, of_input=of_input())
        return with_plain_answer(found.replaced(coverage=coverage))

    offered = [name for name in model.backends() if name != NATIVE]
    try:
        report = gather(question, ours.provenance, offered, backends, against, ours.all_notes)
    except (InputError, RecordError):
        # A wrong result can pose R a question that has no answer.
        if failed is None:
            raise
        report = Report(question, {})
    if failed and report.verdict is not Verdict.DISAGREE:
        return report.replaced(comparisons={**report.comparisons, "referee": failed})
    return report if failed else check_of(model).extended(report, ours)


def _without_r(ours: Fit, ruling: Ruling) -> Comparison:
    sides = Side(ours.provenance, ruling, ours), _REFEREE
    reason = (
        "R would need dense matrices that do not fit in memory. The referee alone finds the "
        f"precision optimal at its penalty, with a residual of {ruling.error:.1e}."
    )
    return Comparison(Verdict.UNCHECKED, reason, *sides) if ruling.passed else decide(*sides, [])


def _by_group(
    question: str, ours: GroupedFit, backends: list[str] | None, seed: int | None
) -> Report:
    if not (groups := group_samples(ours.data)):
        flaw = Coverage((), {}, "its groups do not hold the rows that bear their labels")
        return Report(question, {"referee": cast(Comparison, flawed(ours, flaw))})
    due = {label: fit.to_frame() for label, fit in ours.fits.items()}
    if not ours.to_frame().equals(pd.concat(due)):
        flaw = Coverage((), {}, "its table shows a group under another's label")
        return Report(question, {"referee": cast(Comparison, flawed(ours, flaw))})
    if list(ours) != list(groups):
        flaw = Coverage((), {}, "its fits are not those of its groups")
        return Report(question, {"referee": cast(Comparison, flawed(ours, flaw))})
    fits = {str(label): (ours[label], group) for label, group in groups.items()}
    return _each(question, "group", fits, backends, seed)


@crosscheck_subject.register(PenaltyPath)
def _path(
    path: PenaltyPath[Fit], data: object, backends: list[str] | None, seed: int | None
) -> Report:
    if data is not None:
        raise InputError("a path brings its own data: pass the path alone")
    fits = {f"{value:.6g}": (fit, None) for value, fit in zip(path.penalties, path, strict=True)}
    return _each(path.summary().title, path.setting, fits, backends, seed)


def _each(
    question: str,
    kind: str,
    fits: Mapping[str, tuple[Fit, Sample | None]],
    backends: list[str] | None,
    seed: int | None,
) -> Report:
    reports = {
        label: _fit(fit, None, backends, seed, given) for label, (fit, given) in fits.items()
    }
    comparisons = {}
    for label, report in reports.items():
        for name, found in report.comparisons.items():
            comparisons[f"{name}, {label}"] = found.replaced(
                notes=(f"This is {kind} {label!r}.", *found.notes)
            )
        if not report.comparisons:
            reason = f"No backend could check {kind} {label!r}."
            comparisons[label] = undecided(
                Verdict.UNCHECKED, reason, fits[label][0].provenance, Provenance("R")
            )
    skipped = {name: why for report in reports.values() for name, why in report.skipped.items()}
    return Report(question, comparisons, skipped)


def gather(
    question: str,
    ours: Provenance,
    offered: Iterable[str],
    required: list[str] | None,
    against: Callable[[str], Comparison],
    notes: tuple[str, ...] = (),
) -> Report:
    """Run `against` for each backend, and account for those that give no answer."""
    comparisons, skipped = {}, {}
    for name in offered if required is None else required:
        try:
            comparisons[name] = against(name)
        except (RError, UnsupportedError, Inconclusive) as error:
            if required is None and isinstance(error, RUnavailableError | UnsupportedError):
                skipped[name] = str(error)
            else:
                comparisons[name] = undecided(Verdict.UNCHECKED, str(error), ours, Provenance(name))
    if not comparisons and not skipped:
        notes += ("There is no R backend to compare with.",)
    return Report(question, comparisons, skipped, notes)


def gather_without_data(
    subject: object,
    data: object,
    offered: Sequence[str],
    required: list[str] | None,
    against: Callable[[str], Comparison],
    *notes: str,
) -> Report:
    """`gather`, for a law, a design or a curve."""
    kind = type(subject).__name__
    if data is not None:
        raise InputError(f"a {kind} is cross-checked without data, so pass it alone")
    require_known(subject, offered, required)
    return gather(repr(subject), Provenance(NATIVE), offered, required, against, notes)


def require_known(subject: object, offered: Sequence[str], backends: list[str] | None) -> None:
    for name in backends or ():
        if getattr(subject, "backend_aliases", {}).get(name, name) not in offered:
            kind = type(subject).__name__
            raise InputError(f"{kind} has no backend {name!r}; it has {', '.join(offered)}")
