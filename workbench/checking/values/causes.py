"""The usual reasons why two arrays differ. Each is named only on evidence.

Undoing a cause must make the arrays match, and the match must be one that chance would not give.
Any two numbers have a ratio and a difference, so a factor or a term needs several entries.
"""

import dataclasses
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array, to_correlation
from workbench.checking.causes import Cause
from workbench.checking.values.conventions import are_codes, as_python_has_them
from workbench.checking.values.differences import known_for
from workbench.checking.values.tolerance import Tolerance, gaps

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
    "square": "a value for its square, as a standard deviation for a variance, or the reverse",
    "product": "* for a matrix product",
    "sign": "the sign",
}
# A cause must leave no more than this share of the gap, however wide the tolerance.
_LEFT_OVER = 1e-3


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
        return f"The cause is {self.name}: {self.evidence} {self.mend}".strip()


@dataclass(frozen=True, slots=True)
class Case:
    """Two arrays that differ, and the numbers of rows in the input that they were made from."""

    ours: Array
    theirs: Array
    tolerance: Tolerance
    counts: frozenset[int] = frozenset()
    labelled: bool = False  # the entries were paired by their labels
    words: frozenset[str] = frozenset()  # the names in the R code that gave `theirs`

    def matches(self, ours: Array, theirs: Array | None = None) -> bool:
        first, second = np.squeeze(ours), np.squeeze(self.theirs if theirs is None else theirs)
        if not first.size or not self.tolerance.holds(first, second):
            return False
        before = gaps(self.ours, self.theirs).max() if self.same_shape else np.inf
        return bool(gaps(first, second).max() <= _LEFT_OVER * before)

    @property
    def same_shape(self) -> bool:
        return self.ours.shape == self.theirs.shape

    @property
    def square(self) -> bool:
        return self.same_shape and self.ours.ndim == 2 and self.ours.shape == self.ours.shape[::-1]

    @property
    def whole(self) -> bool:
        """Counts meet in simple ratios by chance."""
        return all(np.array_equal(side, side.round(), True) for side in (self.ours, self.theirs))


def find_mistake(case: Case) -> Mistake | None:
    if {case.ours.dtype.kind, case.theirs.dtype.kind} != {"f"} or not case.ours.size:
        return None
    case = dataclasses.replace(case, ours=np.squeeze(case.ours), theirs=np.squeeze(case.theirs))
    with np.errstate(all="ignore"):
        return next((found for test in _TESTS for found in test(case)), None)


def _distinct(entries: Array) -> int:
    return np.unique(
        np.abs(entries[(np.abs(entries) < 1e38) & (entries != 0)]).astype(np.float32)
    ).size


def _known(case: Case) -> Iterator[Mistake]:
    """A row of the table, if R's code has its call and the two values stand in its relation."""
    if case.same_shape and (_distinct(case.theirs) > 2 or _has_many_digits(case.theirs)):
        for row in (row for row in known_for(case.words) if row.calls):
            if any(case.matches(case.ours, own) for own in row.predicted(case.theirs, case.counts)):
                relation = re.sub(r"\br\b", "R's", row.relation.replace("np.", ""))
                evidence = f"Python's value is {relation}."
                yield Mistake(row.kind or row.id, row.name, evidence, row.remark)


def _layout(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs
    if ours.size != theirs.size or ours.size < 2:
        return
    if ours.ndim == 2 and case.matches(ours.T):
        triangular = case.square and not (np.triu(ours, 1).any() and np.tril(ours, -1).any())
        factored = "chol" in case.words or not case.words
        if triangular and factored and (np.diag(ours) > 0).all() and not case.whole:
            own, other = ("upper", "lower") if np.triu(ours, 1).any() else ("lower", "upper")
            yield Mistake(
                "cholesky",
                f"the {own} Cholesky factor for the {other}",
                "its transpose is R's matrix.",
                "R's chol gives the upper factor and numpy's the lower, so transpose it.",
                ("cholesky",),
            )
        evidence = "Python's matrix, transposed, is R's."
        yield Mistake("transpose", NAMES["transpose"], evidence, "Add or remove a .T.", ("T",))
    if _distinct(theirs) < 3 or not case.matches(np.sort(ours, None), np.sort(theirs, None)):
        return
    if max(ours.ndim, theirs.ndim) > 1 and (
        case.matches(ours.ravel(), theirs.ravel("F"))
        or case.matches(ours.ravel("F"), theirs.ravel())
    ):
        yield Mistake(
            "by-row",
            NAMES["by-row"],
            "read row by row, Python's entries are R's read column by column.",
            'R fills and unrolls a matrix by column, so give reshape or ravel order="F".',
            ("reshape", "ravel", "flatten"),
        )
    # Any two rankings hold the same numbers, and so does a shifted series, beside its gaps.
    ranks = are_codes(theirs.ravel()) and _distinct(theirs + 1) == theirs.size
    if case.same_shape and not ranks and np.array_equal(np.isnan(ours), np.isnan(theirs)):
        name = "the same numbers under other labels" if case.labelled else "another order"
        mend = "Check which label goes with which." if case.labelled else "Put them in R's order."
        yield Mistake("order", name, "sorted, the two sides match.", mend, ("sort", "argsort"))


def _counting(case: Case) -> Iterator[Mistake]:
    """Positions are whole numbers from 1 on, none of which comes twice."""
    ours, theirs = case.ours, case.theirs
    positions = case.whole and 2 < theirs.size == _distinct(theirs) and theirs.min() >= 1
    if positions and np.array_equal(ours + 1, theirs):
        mend = "R counts from 1, so add 1 to a position that you report or compare."
        yield Mistake(
            "from-zero", NAMES["from-zero"], "each of Python's entries is R's less 1.", mend
        )


def _correlation(case: Case) -> Iterator[Mistake]:
    sides = (case.ours, case.theirs, "covariance", "correlation")
    for first, second, own, other in (sides, (sides[1], sides[0], sides[3], sides[2])):
        varied = case.square and (np.diag(first) > 0).all() and _distinct(np.diag(first)) > 1
        if varied and _distinct(second) > 1 and case.matches(to_correlation(first), second):
            yield Mistake(
                "correlation",
                f"the {own} for the {other}",
                "scaled to a unit diagonal, the one is the other.",
                "R's cov is np.cov(x, rowvar=False), and its cor is np.corrcoef(x, rowvar=False).",
                ("cov", "corrcoef", "corr"),
            )


def _factor(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs
    if not case.same_shape:
        return
    where, kept = "", np.isfinite(theirs)
    if case.square and case.matches(np.diag(ours), np.diag(theirs)):
        where, kept = " off the diagonal", kept & ~np.eye(len(ours), dtype=bool)
    factor = float(ours[kept] @ theirs[kept] / (theirs[kept] @ theirs[kept]))

    def scales(by: float) -> bool:
        return math.isfinite(by) and by != 0 and case.matches(np.where(kept, ours / by, ours))

    # Beside a far larger entry, as among p-values, any factor fits the others.
    telling = kept & (np.abs(theirs) > 1e-6 * np.abs(theirs[kept]).max(initial=0))
    several = _distinct(theirs[telling]) > (2 if case.whole else 1)
    if not scales(factor) or not (several or _has_many_digits(ours[kept], theirs[kept])):
        return
    times = f"Python's value{where} is R's times"
    if scales(-1.0):
        yield Mistake("sign", NAMES["sign"], f"{times} -1.", "Change the sign.", ("-",))
    for bases, ratio in {"e and 10": math.log(10), "e and 2": math.log(2)}.items():
        if scales(ratio) or scales(1 / ratio):
            evidence = f"{times} {factor:.6g}, the ratio of logarithms to the bases {bases}."
            mend = "R's log is np.log, its log2 is np.log2, and its log10 is np.log10."
            yield Mistake("log-base", NAMES["log-base"], evidence, mend, ("log", "log10", "log2"))
    # Below five rows, n for n - 1 is a ratio such as 2 or 3/4, which has many other causes.
    for n in (count for count in sorted(case.counts) if count > 4 and not case.whole):
        for power, shown in {1: "{}", 0.5: "the square root of {}"}.items():
            if scales((1 - 1 / n) ** (power if factor < 1 else -power)):
                fraction = f"{n - 1}/{n}" if factor < 1 else f"{n}/{n - 1}"
                yield Mistake(
                    "divisor",
                    NAMES["divisor"],
                    f"{times} {shown.format(fraction)}, and the input has {n} rows.",
                    "R's var, sd, cov and scale divide by n - 1, which in numpy is ddof=1.",
                    ("cov", "var", "std", "zscore", "StandardScaler", "/"),
                )
    if several:
        mend = "Look for a multiplier or a divisor that only one side has."
        yield Mistake("factor", "a constant factor", f"{times} {factor:.6g}.", mend, ("*", "/"))


def _has_many_digits(*sides: Array) -> bool:
    """Counts, and shares of counts, have few digits, and so meet in known ratios by chance."""
    return any((np.abs(side - side.round(4)) > 1e-9 * np.abs(side)).any() for side in sides)


def _function(case: Case) -> Iterator[Mistake]:
    ours, theirs = case.ours, case.theirs
    if not case.same_shape:
        return
    if _distinct(theirs) > 2 or _has_many_digits(ours, theirs):
        for value, own, mend in (
            (ours**2, "square root", "Square it."),
            (np.sqrt(ours), "square", "Take its square root."),
        ):
            if case.matches(value):
                evidence = f"Python's value is the {own} of R's."
                yield Mistake(
                    "square", NAMES["square"], evidence, mend, ("sqrt", "var", "std", "**")
                )
    if case.square and np.isfinite(ours).all() and len(ours) <= 2000:
        rest = [side - np.diag(np.diag(side)) for side in (ours, theirs)]
        if rest[1].any() and case.matches(*rest):
            mend = "Compare how each side sets the diagonal."
            evidence = "every other entry matches."
            yield Mistake("diagonal", "the diagonal", evidence, mend, ("fill_diagonal", "eye"))
        if case.matches(np.linalg.pinv(ours)):
            evidence, mend = (
                "Python's matrix, inverted, is R's.",
                "Check which of the two you took.",
            )
            yield Mistake("inverse", "a matrix for its inverse", evidence, mend, ("inv",))
    apart = (ours - theirs)[np.isfinite(ours - theirs)]
    if _distinct(theirs) > 2 and apart.size and case.matches(ours - (shift := apart.mean())):
        evidence = f"Python's value is R's {'plus' if shift > 0 else 'less'} {abs(shift):.6g}."
        yield Mistake("offset", "a constant term", evidence, "Look for a term that one side lacks.")
    if ours.ndim == 2 and as_python_has_them(ours, theirs, case.tolerance) is not None:
        evidence = "with R's signs and order, every entry matches."
        mend = "For eigenvectors these are conventions; otherwise give the columns R's signs."
        yield Mistake("columns", "the signs or the order of whole columns", evidence, mend)


_TESTS = (_known, _layout, _counting, _correlation, _factor, _function)
