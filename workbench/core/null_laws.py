"""Where a normal-theory test would reject too often, and the corrections that keep its level."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, to_correlation
from workbench.core.estimator import F
from workbench.data.base import Data, once_for_each
from workbench.data.observations import Observations
from workbench.errors import InputError

# Tails count as heavy if they inflate the variance by this much, and beyond sampling error.
_LEAST_INFLATION, _STANDARD_ERRORS = 0.1, 4
# Bartlett's correction is kept while it leaves the mean within this many standard deviations.
_LARGEST_BIAS = 0.05
# So many columns are enough to measure the tails that the rows share.
_COLUMNS_SAMPLED = 200
HEAVY_TAILS = (
    "The rows have heavier tails than a normal law, which makes correlations vary about {:.2g} "
    "times as much. The test allows for that; assume_normal=True gives the textbook one."
)
_FEW_ROWS = (
    "With so few rows Bartlett's correction would still reject too often, so the statistic was "
    "matched to three moments of its law; always_bartlett=True gives the textbook one."
)


_SKEWED = (
    "The columns are so skewed that the test would reject far too often, so it was run on their "
    "normal scores; assume_normal=True gives the textbook one."
)


def without_skew(solve: Callable[[Data], F], data: Data, *, assume_normal: bool) -> F:
    """Run a test of correlations, on the normal scores if skew would spoil its level.

    Between independent columns, a correlation has the product of their skewnesses over sqrt(n) as
    its own. That multiplies a tail beyond z by about exp(skewness z^3 / 6).
    """
    plain = isinstance(data, Observations) and data.has_plain_rows and data.transform is None
    if assume_normal or not plain or data.mean_known or data.p < 2:
        return solve(data)
    assert isinstance(data, Observations)
    if not _too_skewed(data):
        return solve(data)
    if _too_skewed(scores := data.like(data.given, "shrinkage")):
        raise InputError(
            "the columns are too skewed for this test, and too heavily tied for normal scores to "
            "mend that, so it would reject far too often; test such counts by Fisher's exact test, "
            "select a graph with wb.GraphicalLasso(wb.ChanceLevel()), or pass assume_normal=True"
        )
    fit = solve(scores)
    return fit.replaced(notes=(_SKEWED, *fit.notes))


def _too_skewed(data: Observations) -> bool:
    skew = float(np.abs(np.mean(data.standardized() ** 3, axis=0)).mean()) ** 2
    z = -NormalDist().inv_cdf(0.025 / math.comb(data.p, 2))
    return skew >= 18 / data.n and skew / math.sqrt(data.n) * z**3 / 6 >= 1


@once_for_each
def tail_inflation(data: Data) -> float:
    """How many times more than normal theory says the correlations vary, as the rows show."""
    if not isinstance(data, Observations) or data.is_latent or data.p < 2:
        return 1.0
    some, n = _evened(data.centred()[:, :: math.ceil(data.p / _COLUMNS_SAMPLED)], data)
    # A gap stands at its column's mean, which on average leaves the inflation as it is.
    some = np.nan_to_num(some) if data.has_gaps else some
    by_chance = _STANDARD_ERRORS * math.sqrt(8 / (n * some.shape[1] * (some.shape[1] - 1)))
    return found if (found := _common_inflation(some)) > 1 + by_chance else 1.0


def heavy_tailed_rows(data: Data) -> Matrix | None:
    """The standardised rows, if their tails plainly make correlations vary more than usual."""
    if not (isinstance(data, Observations) and data.has_plain_rows):
        return None
    rows, n = _evened(data.standardized(), data)
    # Correlated columns repeat each other's evidence.
    overlap = float(np.mean(data.correlation**2)) * data.p
    by_chance = _STANDARD_ERRORS * overlap * math.sqrt(8 / (n * data.p * (data.p - 1)))
    return rows if _common_inflation(rows) > 1 + max(_LEAST_INFLATION, by_chance) else None


def _evened(rows: Matrix, data: Observations) -> tuple[Matrix, float]:
    """The rows with one variance, and how many independent ones they are worth.

    Removing a mean shortens the rows of a person who has few, which would pass for heavy tails.
    """
    if not data.adjustment:
        return rows, data.n
    counts = np.bincount(data.adjustment.persons)[data.adjustment.persons]
    left = (1 - 1 / counts)[counts > 1]
    return rows[counts > 1] / np.sqrt(left)[:, None], float(left.sum())


def variance_inflation(rows: Matrix, weights: Matrix) -> Matrix:
    """For each pair of the residuals `rows @ weights`, how much more their product varies.

    A regression fits its own outliers, which hides them. So no pair gets less than the rows show.
    """
    return np.asarray(np.maximum(_pair_inflation(rows @ weights), _common_inflation(rows)))


def _pair_inflation(columns: Matrix) -> Matrix:
    products = columns.T @ columns
    squares = np.square(columns)
    squares /= np.diag(products)
    return np.asarray(
        len(columns) * (squares.T @ squares) / (1 + 2 * to_correlation(products) ** 2)
    )


def _common_inflation(rows: Matrix) -> float:
    return mean_over_pairs(_pair_inflation(rows))


def mean_over_pairs(matrix: Matrix) -> float:
    """The mean of a symmetric matrix's entries off the diagonal."""
    return float((matrix.sum() - matrix.trace()) / (matrix.size - len(matrix)))


class Calibration(NamedTuple):
    """Turns log(det V / det S) for the conditional graph `graph` into a chi-squared statistic."""

    graph: Mask
    scatter_df: int
    by_moments: bool
    inflation: float

    @classmethod
    def of(cls, graph: Mask, data: Data, *, normal: bool, bartlett: bool) -> "Calibration":
        """`normal` and `bartlett` each rule out a correction that is otherwise made as needed."""
        plain = cls(graph, data.degrees_of_freedom("the test"), False, 1.0)
        bias = plain._multiplier() * plain._cumulants()[0] - plain.df
        by_moments = not bartlett and abs(bias) > _LARGEST_BIAS * math.sqrt(2 * plain.df)
        rows = None if normal else heavy_tailed_rows(data)
        inflation = 1.0 if rows is None else _common_inflation(rows)
        return plain._replace(by_moments=bool(by_moments), inflation=inflation)

    @property
    def df(self) -> int:
        return math.comb(len(self.graph), 2) - int(self.graph.sum()) // 2

    @property
    def notes(self) -> tuple[str, ...]:
        return (_FEW_ROWS,) * self.by_moments + (HEAVY_TAILS.format(self.inflation),) * (
            self.inflation > 1
        )

    def statistic(self, log_ratio: float) -> float:
        log_ratio /= self.inflation
        if not self.by_moments:
            return self._multiplier() * log_ratio
        # Wilson and Hilferty's cube root passes from a shifted gamma law to the normal, and back.
        mean, variance, third = self._cumulants()
        spread, target = third**2 / (36 * variance**3), 2 / (9 * self.df)
        ratio = 1 + (log_ratio - mean) * third / (2 * variance**2)
        z = (np.cbrt(ratio) - 1 + spread) / math.sqrt(spread)
        return float(self.df * max(1 - target + z * math.sqrt(target), 0.0) ** 3)

    def _triangles(self) -> float:
        adjacency = self.graph.astype(float)
        return float(np.sum(adjacency @ adjacency * adjacency) / 6)

    def _multiplier(self) -> float:
        """What replaces n in the deviance, so that its mean is nearly the number of missing edges.

        Removing an edge whose ends share c neighbours adds about 1 / (scatter_df - c - 3/2) to the
        mean log ratio, and breaks c triangles. So the average c is the number of missing triangles
        for each missing edge, in whatever order they go.
        """
        shared = (math.comb(len(self.graph), 3) - self._triangles()) / self.df
        return self.scatter_df - shared - 1.5

    def _cumulants(self) -> tuple[float, float, float]:
        """The log ratio's first three, from each variable's regression on those before it.

        Each regression gives an independent beta variable. That is exact if every variable's
        earlier neighbours are joined to each other; the mean allows for the pairs that are not.
        """

        order = np.argsort(-self.graph.sum(axis=0), kind="stable")
        neighbours = np.tril(self.graph[np.ix_(order, order)]).sum(axis=1)
        full, fitted = (
            (self.scatter_df - np.arange(len(order))) / 2,
            (self.scatter_df - neighbours) / 2,
        )
        mean, variance, third = (
            (-1) ** k
            * float(np.sum(scipy.special.polygamma(k, fitted) - scipy.special.polygamma(k, full)))
            for k in range(3)
        )
        unjoined = np.sum(neighbours * (neighbours - 1)) / 2 - self._triangles()
        return mean + unjoined / (self.scatter_df - neighbours.mean()) ** 2, variance, third
