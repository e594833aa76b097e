"""The usual mistakes of a port. Each is named only if undoing it makes these values match."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from workbench.arrays import Array, to_correlation
from workbench.checking.causes import Cause
from workbench.scripts.diff.conventions import as_python_has_them
from workbench.scripts.diff.tolerance import Accuracy

NAMES = {
    "stopped-early": "that the port's solver stopped early",
    "by-row": "filling by row",
    "transpose": "a transpose",
    "from-zero": "counting from 0",
    "log-base": "the base of a logarithm",
    "divisor": "the divisor, n for n − 1 or the reverse",
    "axis": "the other axis, as after a transpose",
    "cholesky": "the upper Cholesky factor for the lower, or the reverse",
    "correlation": "the covariance for the correlation, or the reverse",
}
_POSITIONS = re.compile(
    r"which|arg|idx|order|match|sample|index|where|nonzero|searchsorted|max\.col"
)


@dataclass(frozen=True, slots=True)
class Mistake:
    """`calls` are the functions and operators with which it is usually made."""

    id: str
    name: str
    evidence: str
    mend: str
    calls: tuple[str, ...] = ()

    @property
    def cause(self) -> Cause:
        return Cause(self.name, self.evidence, (self.id,))

    def __str__(self) -> str:
        return f"The cause is {self.name}: {self.evidence} {self.mend}"


@dataclass(frozen=True, slots=True)
class Case:
    """Two arrays that differ, and what is known of their making."""

    ours: Array
    theirs: Array
    accuracy: Accuracy
    counts: frozenset[int] = frozenset()  # the sizes that occur in the script
    inputs: tuple[Array, ...] = ()
    calls: frozenset[str] = frozenset()

    def matches(self, ours: Array, theirs: Array | None = None) -> bool:
        first, second = np.squeeze(ours), np.squeeze(self.theirs if theirs is None else theirs)
        return bool(first.size) and self.accuracy.holds(first, second)

    @property
    def square(self) -> bool:
        shape = self.ours.shape
        return len(shape) == 2 and shape == shape[::-1] == self.theirs.shape


def find_mistake(case: Case) -> Mistake | None:
    squeezed = np.squeeze(case.ours), np.squeeze(case.theirs)
    case = Case(*squeezed, case.accuracy, case.counts, case.inputs, case.calls)
    with np.errstate(all="ignore"):
        return next((found for test in _TESTS for found in test(case)), None)


def _layout(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs
    if ours.size != theirs.size or ours.size < 2:
        return
    reshaping = ("reshape", "ravel", "flatten", "triu_indices", "tril_indices")
    by_row = Mistake(
        "by-row",
        NAMES["by-row"],
        "read row by row, Python's entries are R's read column by column.",
        'R fills and unrolls a matrix by column, so give reshape or ravel order="F".',
        reshaping,
    )
    if ours.ndim == 2 and case.matches(ours.T):
        if case.square and not (np.triu(ours, 1).any() and np.tril(ours, -1).any()):
            own, other = ("upper", "lower") if np.triu(ours, 1).any() else ("lower", "upper")
            if np.diag(ours).all() and (not case.calls or "cholesky" in case.calls):
                yield Mistake(
                    "cholesky",
                    f"the {own} Cholesky factor for the {other}",
                    "its transpose is R's matrix.",
                    "R's chol gives the upper factor and numpy's the lower, so transpose it.",
                    ("cholesky",),
                )
        if case.square and "reshape" in case.calls:
            yield by_row
        evidence = "Python's matrix, transposed, is R's."
        yield Mistake("transpose", NAMES["transpose"], evidence, "Add or remove a .T.", ("T",))
    if case.matches(ours.ravel(), theirs.ravel("F")) or case.matches(
        ours.ravel("F"), theirs.ravel()
    ):
        yield by_row
    if not case.matches(np.sort(ours, None), np.sort(theirs, None)):
        return
    if ours.ndim == theirs.ndim == 1:
        size, side = ours.size, math.isqrt(2 * ours.size)
        shapes = (ours.reshape(rows, -1) for rows in range(2, min(size, 2000)) if size % rows == 0)
        if any(case.matches(matrix.ravel("F")) for matrix in shapes):
            yield by_row
        if side * (side + 1) == 2 * size and side > 2:
            for rows, columns in (np.triu_indices(side), np.tril_indices(side)):
                if case.matches(ours[np.lexsort((rows, columns))]):
                    mend = "R unrolls a triangle by column, so take the other triangle of M.T."
                    yield Mistake(by_row.id, by_row.name, by_row.evidence, mend, reshaping)
    if ours.shape == theirs.shape and len(np.unique(theirs)) > 2:
        reverse = any(case.matches(np.flip(ours, axis)) for axis in range(ours.ndim))
        yield Mistake(
            "order",
            "the reverse order" if reverse else "another order",
            "the two hold the same numbers.",
            "Check the direction of each sort." if reverse else "Put them in R's order.",
            ("sort", "argsort", "sorted"),
        )


def _counting(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs

    def counted(evidence: str, mend: str) -> Mistake:
        calls = ("argmax", "argmin", "argsort", "where", "nonzero", "flatnonzero", "arange", "[")
        return Mistake("from-zero", NAMES["from-zero"], evidence, mend, calls)

    positions = ours.size > 1 or not case.calls or any(map(_POSITIONS.match, case.calls))
    if positions and np.array_equal(ours + 1, theirs) and np.array_equal(ours, ours.round()):
        mend = "R counts from 1, so add 1 to a position that you report or compare."
        yield counted("Python's value is R's less 1.", mend)
    shifted = "R's x[i] is Python's x[i - 1], and R's x[a:b] is x[a - 1:b]."
    for axis in range(ours.ndim if ours.ndim == theirs.ndim else 0):
        own, other = np.moveaxis(ours, axis, 0), np.moveaxis(theirs, axis, 0)
        overlaps = (own[:-1], other[1:]), (own[1:], other[:-1]), (own, other[1:]), (own, other[:-1])
        if any(np.unique(b).size > 2 and case.matches(a, b) for a, b in overlaps):
            yield counted("Python's entries are R's, with an end that is out by one.", shifted)
    for source in case.inputs:
        for axis in range(source.ndim if source.ndim == ours.ndim + 1 else 0):
            rows = np.moveaxis(source, axis, 0)
            if rows.shape[1:] == ours.shape == theirs.shape and len(rows) <= 5000:
                place = int(np.abs(rows - theirs).reshape(len(rows), -1).sum(1).argmin())
                beside = rows[max(place - 1, 0) : place + 2]
                if case.matches(rows[place]) and any(case.matches(ours, row) for row in beside):
                    yield counted("Python took the item next to the one that R took.", shifted)


def _correlation(case: Case) -> Iterator[Mistake]:
    if not case.square:
        return
    sides = (case.ours, case.theirs, "covariance", "correlation")
    for first, second, own, other in (sides, (sides[1], sides[0], sides[3], sides[2])):
        if (np.diag(first) > 0).all() and case.matches(to_correlation(first), second):
            yield Mistake(
                "correlation",
                f"the {own} for the {other}",
                "scaled to a unit diagonal, the one is the other.",
                "R's cov is np.cov(x, rowvar=False), and its cor is np.corrcoef(x, rowvar=False).",
                ("cov", "corrcoef", "corr"),
            )


def _factor(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs
    if ours.shape != theirs.shape:
        return
    where, kept = "", np.isfinite(theirs)
    if case.square and case.matches(np.diag(ours), np.diag(theirs)):
        where, kept = " off the diagonal", kept & ~np.eye(len(ours), dtype=bool)
    factor = float(ours[kept] @ theirs[kept] / (theirs[kept] @ theirs[kept]))

    def scales(by: float) -> bool:
        return math.isfinite(by) and by != 0 and case.matches(np.where(kept, ours / by, ours))

    if not scales(factor):
        return
    # Any two single numbers have a ratio, so there only a recognisable one is a cause.
    several = np.unique(np.abs(theirs[kept & (theirs != 0)])).size > 1
    sharp = not case.accuracy.source or case.accuracy.share < 1e-5
    times = f"Python's value{where} is R's times"
    if scales(-1.0):
        yield Mistake(
            "sign", "the sign", f"{times} -1, a constant factor.", "Change the sign.", ("-",)
        )
    for base in (10, 2):
        if scales(math.log(base)) or scales(1 / math.log(base)):
            yield Mistake(
                "log-base",
                NAMES["log-base"],
                f"{times} {factor:.6g}, the ratio of logarithms to the bases e and {base}.",
                f"R's log is np.log, and its log{base} is np.log{base}.",
                ("log", "log10", "log2"),
            )
    if scales(math.log2(10)) or scales(math.log10(2)):
        evidence = f"{times} {factor:.6g}, the ratio of logarithms to the bases 2 and 10."
        yield Mistake("log-base", NAMES["log-base"], evidence, "Use R's base.", ("log2", "log10"))
    typed = float(f"{factor:.3g}")
    for power in (1, 0.5, 2) if factor > 0 and factor != 1 else ():
        ratio = min(factor, 1 / factor) ** (1 / power)
        estimate = round(1 / (1 - ratio))
        for n in sorted({estimate, *case.counts}, key=lambda count: abs(count - estimate))[:2]:
            exact = (1 - 1 / max(n, 2)) ** (power if factor < 1 else -power)
            # Large enough, some n would fit any ratio to within the tolerance.
            precise = abs(factor - exact) < 1e-12
            unseen = precise and not scales(typed) and n <= max(case.counts, default=10**5)
            unseen &= not {2 * n, 3 * n} & case.counts
            plain = not case.counts and power == 1 and factor < 1 and precise
            if n > 4 and (n in case.counts or unseen or plain) and scales(exact):
                if abs(factor - exact) > 0.1 * abs(1 - exact):
                    continue
                fraction = f"{n - 1}/{n}" if factor < 1 else f"{n}/{n - 1}"
                shown = {1: "{}", 0.5: "the square root of {}", 2: "the square of {}"}[power]
                yield Mistake(
                    "divisor",
                    NAMES["divisor"],
                    f"{times} {shown.format(fraction)}.",
                    "R's var, sd, cov and scale divide by n - 1, which in numpy is ddof=1.",
                    ("cov", "var", "std", "zscore", "StandardScaler", "empirical_covariance", "/"),
                )
    simple = [typed, float(Fraction(factor).limit_denominator(12))] if sharp else [2.0, 0.5]
    counts = sorted(count for count in case.counts if count > 1)[-40:] if sharp else []
    simple += [count**power for count in counts for power in (1, -1, 0.5, -0.5)]
    simple += [(n - a) / (n - b) for n in counts for a in (0, 1) for b in counts if b < n]
    if several or any(abs(by / factor - 1) < 1e-3 and scales(by) for by in simple if by):
        evidence = f"{times} {factor:.6g}."
        mend = "Look for a multiplier or a divisor that only one side has."
        yield Mistake("factor", "a constant factor", evidence, mend, ("*", "/"))


def _function(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs
    if ours.shape != theirs.shape:
        return
    for value, own, other in (
        (ours**2, "square root", "Square it"),
        (np.sqrt(ours), "square", "Take its square root"),
    ):
        if case.matches(value):
            name = "a variance for a standard deviation, or the reverse"
            evidence = f"Python's value is the {own} of R's."
            yield Mistake("square", name, evidence, f"{other}.", ("sqrt", "var", "std", "**"))
    if case.square:
        if case.matches(ours - np.diag(np.diag(ours)), theirs - np.diag(np.diag(theirs))):
            mend = "Set the diagonal as R does, for example with np.fill_diagonal."
            evidence = "every other entry matches."
            yield Mistake("diagonal", "the diagonal", evidence, mend, ("fill_diagonal", "eye"))
        if np.isfinite(ours).all() and case.matches(np.linalg.pinv(ours)):
            evidence, mend = (
                "Python's matrix, inverted, is R's.",
                "Check which of the two you took.",
            )
            yield Mistake("inverse", "a matrix for its inverse", evidence, mend, ("inv",))
    if np.unique(theirs).size > 2 and case.matches(ours - (shift := np.mean(ours - theirs))):
        evidence = f"Python's value is R's plus {shift:.6g}."
        yield Mistake("offset", "a constant term", evidence, "Look for a term that one side lacks.")
    if ours.ndim == 2 and min(ours.shape) > 1 and as_python_has_them(ours, theirs, case.accuracy):
        evidence = "with R's signs and order, every entry matches."
        mend = "For eigenvectors these are conventions; otherwise give the columns R's signs."
        yield Mistake("columns", "the signs or the order of whole columns or rows", evidence, mend)


def _operation(case: Case) -> Iterator[Mistake]:
    tables = [source for source in case.inputs if source.ndim == 2 and source.size < 10**6]
    summaries: list[Callable[[Array], Array]] = [
        lambda x: x.mean(0), lambda x: x.sum(0), lambda x: x.std(0, ddof=1), lambda x: x.max(0),
        lambda x: x.var(0, ddof=1), lambda x: x - x.mean(0),
        lambda x: np.cov(x.T) if x.shape[1] in case.ours.shape + case.theirs.shape else x,
        lambda x: np.corrcoef(x.T) if x.shape[1] in case.ours.shape + case.theirs.shape else x,
    ]  # fmt: skip
    for table in (side for given in tables if min(given.shape) > 1 for side in (given, given.T)):
        for summary in summaries:
            if case.matches(summary(table)) and case.matches(case.ours, summary(table.T).T):
                evidence = (
                    "Python works along the rows where R works along the columns, or the reverse."
                )
                mend = "Change axis, or give np.cov and np.corrcoef rowvar=False."
                yield Mistake("axis", NAMES["axis"], evidence, mend)
    for first, second in ((a, b) for a in tables for b in tables if case.square):
        alike = first.shape == second.shape == case.ours.shape
        if alike and case.matches(first @ second) and case.matches(case.ours, first * second):
            evidence, mend = "Python multiplied entry by entry.", "R's %*% is Python's @."
            yield Mistake("product", "* for a matrix product", evidence, mend, ("*",))


def _penalized_diagonal(case: Case) -> Iterator[Mistake]:
    """A penalty on the diagonal adds itself to every variance, and leaves the rest within it."""
    sides = case.ours, case.theirs
    if not case.square or len(case.ours) < 3 or not all((side == 0).any() for side in sides):
        return
    if all(np.isfinite(side).all() and np.linalg.cond(side) < 1e10 for side in sides):
        gap = np.linalg.inv(case.theirs) - np.linalg.inv(case.ours)
        added, shared = float(np.diag(gap).mean()), case.ours * case.theirs > 0
        np.fill_diagonal(shared, False)
        rest = np.concatenate([np.diag(gap) - added, gap[shared]])
        if shared.any() and np.abs(rest).max() < 0.02 * abs(added):
            evidence = (
                f"the inverses match on the edges, and their diagonals differ by {abs(added):.3g}."
            )
            yield penalized_diagonal(evidence, in_r=added > 0)


def penalized_diagonal(evidence: str, *, in_r: bool) -> Mistake:
    mend = (
        "Add the penalty to the diagonal of S before scikit-learn's graphical_lasso, or give "
        "wb.GraphicalLasso penalize_diagonal=True."
        if in_r
        else "Leave the diagonal of S as it is, or give wb.GraphicalLasso penalize_diagonal=False."
    )
    name = f"the diagonal, which only {'R' if in_r else 'Python'} penalises"
    return Mistake(
        "penalized-diagonal", name, evidence, mend, ("graphical_lasso", "GraphicalLasso")
    )


def _some_columns(case: Case) -> Iterator[Mistake]:
    """A table, or a short vector, often holds several quantities of which one is wrong."""
    ours, theirs = case.ours, case.theirs
    if ours.shape != theirs.shape or not (ours.ndim == 2 or 1 < ours.size <= 8):
        return
    for axis in reversed(range(ours.ndim)):
        own, other = np.moveaxis(ours, axis, 0), np.moveaxis(theirs, axis, 0)
        wrong = [
            place for place, line in enumerate(own[:50]) if not case.matches(line, other[place])
        ]
        if len(own) <= 50 and 0 < len(wrong) < len(own):
            part = dataclasses.replace(case, ours=own[wrong], theirs=other[wrong])
            if (found := find_mistake(part)) and found.id in (
                "divisor",
                "log-base",
                "offset",
                "sign",
                "square",
                "factor",
            ):
                kind = "entries" if ours.ndim == 1 else "columns" if axis else "rows"
                yield dataclasses.replace(
                    found, evidence=f"in the {kind} that differ, {found.evidence}"
                )


_TESTS = (
    _layout, _counting, _correlation, _factor, _function, _operation, _penalized_diagonal,
    _some_columns,
)  # fmt: skip
