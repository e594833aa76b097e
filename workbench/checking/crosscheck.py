"""`crosscheck`: one question, put to the native solver and to R."""

import functools
from collections.abc import Callable, Iterable, Sequence

from workbench.checking.check import Inconclusive, check_of, load_checks
from workbench.checking.compare import YOURS, compare_fits
from workbench.checking.comparison import Comparison, undecided
from workbench.checking.report import Report
from workbench.checking.verdict import Verdict
from workbench.core.estimator import Estimator, Fit
from workbench.core.result import NATIVE, Provenance
from workbench.data.inputs import as_data
from workbench.errors import (
    ConvergenceError,
    InputError,
    RError,
    RUnavailableError,
    UnsupportedError,
)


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
    chosen = None if backends is None else [backends] if isinstance(backends, str) else [*backends]
    if chosen is not None and NATIVE in chosen:
        raise InputError("backends are what the native result is checked against: name R's only")
    if result is not None:
        if not isinstance(subject, Estimator):
            raise InputError("result= goes with an estimator and its data")
        model, checked = subject, as_data(data)
        subject, data = model.answered(lambda: model.adopt(result, checked), YOURS), None
    return crosscheck_subject(subject, data, chosen, seed)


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
        ours = model.fit(data, seed=seed)
    except ConvergenceError as error:
        reason = f"The native solver failed: {error}"
        failed = undecided(Verdict.DISAGREE, reason, Provenance(NATIVE), Provenance("R"))
        return Report(repr(model), {NATIVE: failed})
    return _fit(ours, None, backends, seed)


@crosscheck_subject.register(Fit)
def _fit(ours: Fit, data: object, backends: list[str] | None, seed: int | None) -> Report:
    model = ours.model
    if data is not None:
        raise InputError("a fit brings its own data: pass the fit alone")
    if "R" in ours.provenance.versions:
        raise InputError("this fit is R's own: cross-check its estimator, or use wb.compare")
    require_known(model, model.backends(), backends)
    seed = ours.provenance.seed if seed is None else seed

    def against(name: str) -> Comparison:
        return compare_fits(ours, model.fit(ours.data, backend=name, seed=seed), fresh=True)

    size = f"{ours.data.p} variables" + (f", n={ours.data.n}" if ours.data.n else "")
    offered = [name for name in model.backends() if name != NATIVE]
    notes = ours.all_notes
    report = gather(f"{model!r} on {size}", ours.provenance, offered, backends, against, notes)
    return check_of(model).extended(report, ours)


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
        if name not in offered:
            kind = type(subject).__name__
            raise InputError(f"{kind} has no backend {name!r}; it has {', '.join(offered)}")
