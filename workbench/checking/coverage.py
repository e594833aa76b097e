"""Having the referee audit a fit, and saying which of its quantities a verdict covers."""

import dataclasses
import functools
import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

import workbench.referee
from workbench.arrays import Indices, Vector
from workbench.core.estimator import Estimator, Fit
from workbench.core.result import NATIVE
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.information import EBIC
from workbench.core.tuning.tunable import Search, Tunable
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.errors import ConvergenceError, InputError
from workbench.referee.audit import Audit, audit_family
from workbench.referee.defaults import audit_defaults
from workbench.referee.derived import audit_display
from workbench.referee.independence import tested_sample
from workbench.referee.inputs import audit_input
from workbench.referee.sample import Sample, sample_of
from workbench.referee.searches import audit_tuning
from workbench.runtime.public import Public

_ABOUT_THE_RUN = "it describes this run of the solver, and R's run is another"
_A_NEW_FIT = "it gives another fit, which can be cross-checked in its turn"
_A_PICTURE = "it is a picture of quantities that are covered"
_FILE, _TABLE = "reading of a file", "reading of the table"
_NO_FILE = "the verdict starts from the table, so compare that with the file that it came from"
_NO_TABLE = (
    "the table as it was given is not kept for a pickled copy, for some of its rows, or for a "
    "matrix that had to be completed"
)
# Every public part of a result is either audited or listed here. A test holds that.
NEVER_COVERED = {
    **dict.fromkeys(("convergence", "run", "diagnostics", "mixed", "algorithm"), _ABOUT_THE_RUN),
    **dict.fromkeys(("refit", "repaired"), _A_NEW_FIT),
    **dict.fromkeys(("plot", "plot_trace", "plot_intervals", "plot_edge_probability"), _A_PICTURE),
    **dict.fromkeys(("plot_differences", "plot_permutations"), _A_PICTURE),
    "to_arviz": "it hands the draws, which are covered, to another library",
    "sample": "it draws from `law`, which `wb.crosscheck(fit.law)` checks",
}
# These are words, or the question itself, and hold no answer.
NO_QUANTITIES = frozenset([
    "all_notes", "data", "has_curve", "highlights", "home", "indefiniteness", "model", "notes",
    "provenance", "quantity_names", "replaced", "selects_graph", "summary", "title",
])  # fmt: skip
_STEPS = audit_defaults, tested_sample, audit_input, audit_family, audit_tuning, audit_display


@dataclass(frozen=True, slots=True)
class Coverage(Public):
    """What the referee found when it worked a result out afresh from the table and the settings.

    `flaw` is empty if every `covered` quantity was right. `left_out` gives each other's reason.
    """

    covered: tuple[str, ...]
    left_out: Mapping[str, str]
    flaw: str = ""

    @property
    def sentence(self) -> str:
        shown = [name for name in self.covered if name not in ("facts", "quantities", "names")]
        unsaid = _A_PICTURE, _NO_FILE, _NO_TABLE
        left = [name for name, why in self.left_out.items() if why not in unsaid]
        start = "the table as it was given"
        if _TABLE in self.left_out:
            start = "the numbers that the workbench took from the table"
        return (
            f"The verdict covers {', '.join(shown)}."
            + (f" It does not cover {', '.join(left)}." if left else "")
            + f" It starts from {start}, and does not check how any file was read."
        )

    def to_dict(self) -> dict[str, object]:
        return {"covered": list(self.covered), "not_covered": dict(self.left_out)}


def input_of(fit: Fit) -> Data:
    """What the fit was given. A test that adapts to skewed columns holds their normal scores."""
    adapts = not getattr(fit.model, "assume_normal", True)
    return (getattr(fit.data, "before_transform", None) if adapts else None) or fit.data


def coverage_of(fit: Fit, given: Data | Sample | None = None) -> Coverage:
    """`given` is the input as the user passed it, if the fit may hold another reading of it.

    For one of several groups, it is the referee's reading of that group from the whole table.
    """
    _load_families()
    data = given or input_of(fit)
    if fit.model is not None and fit.model.joins_groups and not isinstance(data, Grouped):
        raise InputError("one group's part of a joint fit cannot be judged alone; pass the whole")
    sample = data if isinstance(data, Sample) else sample_of(data)
    audit = Audit(fit, sample, _NativeSolver, _STEPS)
    try:
        with np.errstate(all="ignore"):
            audit.run()
    except (
        InputError,
        ConvergenceError,
        ArithmeticError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        audit.flaws.append(f"it cannot be read as an answer to its question ({error})")
    public = sorted(
        name for name in {*dir(fit), *vars(fit)} if name.isidentifier() and name[0] != "_"
    )
    public = [name for name in public if name not in NO_QUANTITIES]
    # A field that a family leaves empty, such as the bandwidth of a penalised fit, has no value.
    empty = {name for name, value in vars(fit).items() if value is None}
    absent = {name for name, due in audit.due.items() if due is None} & set(fit.quantity_names)
    covered = [name for name in public if name in audit.due and name not in audit.left_out]
    reasons = NEVER_COVERED | audit.left_out
    others = (name for name in public if name not in covered and name not in empty)
    unread = {_FILE: _NO_FILE} | ({} if sample.options.get("as_given") else {_TABLE: _NO_TABLE})
    return Coverage(
        tuple(name for name in covered if name not in empty | absent),
        {name: reasons.get(name, "") for name in others} | unread,
        audit.flaws[0] if audit.flaws else "",
    )


class _NativeSolver:
    """The referee has no solver, so it asks here for fits, and scores them itself."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    def along(
        self, rows: Indices | None, grid: Vector, fixed: Mapping[str, float]
    ) -> Iterator[Fit]:
        search = self._search().fixing(fixed)
        return search.fits(search.data if rows is None else search.take(rows), grid)

    def by_ebic(self) -> Tuning:
        search = self._search()
        assert isinstance(search.rule, EBIC)
        return EBIC.choose(search.rule, search)

    def refit(
        self, model: Estimator[Fit], rows: Indices | None, seed: int, **settings: Any
    ) -> Fit | None:
        data = self._fit.data
        try:
            taken = data if rows is None else cast(Observations, data).take(rows)
            return dataclasses.replace(model, **settings).fit(taken, seed=seed)
        except (InputError, ConvergenceError):
            return None

    def _search(self) -> Search:
        fit = self._fit
        assert isinstance(fit.model, Tunable)
        return fit.model.search(fit.data, NATIVE, fit.provenance.seed or 0)


@functools.cache
def _load_families() -> None:
    for module in pkgutil.iter_modules(workbench.referee.__path__):
        importlib.import_module(f"workbench.referee.{module.name}")
