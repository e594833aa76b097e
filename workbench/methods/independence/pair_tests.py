"""Tests of independence and of conditional independence, pair by pair."""

import functools
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import scipy

from workbench.arrays import (
    Indices,
    Matrix,
    Vector,
    from_pairs,
    symmetrized,
    to_correlation,
)
from workbench.core import multiple_tests as independence
from workbench.core.estimator import F, backend
from workbench.core.inverse import inverse, partial_correlation
from workbench.core.null_laws import (
    HEAVY_TAILS,
    heavy_tailed_rows,
    mean_over_pairs,
    variance_inflation,
    without_skew,
)
from workbench.core.result import NATIVE
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.data.selection import Columns, positions
from workbench.errors import InputError, UnsupportedError
from workbench.methods.independence.result import PairTestsFit
from workbench.methods.multivariate.analysis import CovarianceAnalysis
from workbench.r import classical as r
from workbench.r.classical import rows_for, sample_covariance

Adjustment = Literal["holm", "bonferroni", "bh", "none"]


@dataclass(frozen=True, repr=False)
class GaussianTest(CovarianceAnalysis[F]):
    """A test whose null law holds for the sample covariance of independent Gaussian rows.

    Parameters
    ----------
    assume_normal : bool
        Whether to give the textbook test whatever the rows look like. Otherwise plainly skewed
        columns are replaced by their normal scores, and the tests of pairs and of a graph allow for
        heavy tails.
    estimator : Estimator
        The estimator of the covariance. The test is calibrated only for `SampleCovariance`, and
        refuses any other.
    """

    textbook_settings: ClassVar[tuple[str, ...]] = ("assume_normal",)

    assume_normal: bool = field(default=False, kw_only=True)

    def solve(self, data: Data, backend: str, seed: int) -> F:
        textbook = functools.partial(super().solve, backend=backend, seed=seed)
        return without_skew(textbook, data, assume_normal=self.assume_normal)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_plain:
            raise InputError(
                f"this test is calibrated only for the sample covariance: {self.estimator!r} "
                "would make its p-values wrong"
            )

    def _scatter_df(self, data: Data, variables: int) -> int:
        """The degrees of freedom of n S, which must suffice for a test of so many `variables`."""
        name = type(self).__name__
        if isinstance(data, Observations):
            require_rows(data, name, "drop the columns with gaps")
        if data.repair is not None:
            raise InputError(f"{name} is not calibrated for a repaired matrix")
        if data.p < 2:
            raise InputError(f"{name} needs at least 2 variables")
        if (df := data.degrees_of_freedom(name)) < variables:
            raise InputError(
                f"{name} needs n >= {variables + (not data.mean_known)}, got n={data.n}; "
                "wb.IndependenceTest() needs 3 rows, and wb.GraphicalLasso() selects a graph"
            )
        return df

    def _require_independent(self, data: Data, columns: Indices) -> None:
        if names := data.dependent_among(columns):
            raise InputError(
                f"columns {names} are linearly dependent, so there is no test; drop one"
            )


@dataclass(frozen=True, repr=False)
class PairTest(GaussianTest[PairTestsFit]):
    """A test of each pair of variables.

    Parameters
    ----------
    adjust : {"holm", "bonferroni", "bh", "none"}
        The adjustment of the p-values for the number of pairs. "bh" controls the false discovery
        rate.
    """

    adjust: Adjustment = field(default="holm", kw_only=True)

    def columns(self, data: Data) -> tuple[Indices, Indices | None]:
        """The columns tested, and those conditioned on. None means all but the pair at hand."""
        return np.arange(data.p), np.empty(0, np.int64)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> PairTestsFit:

        tested, df, correlation = self._correlations(data)
        statistic = correlation * np.sqrt(df / (1 - correlation**2))
        inflation = None
        if not self.assume_normal and (rows := heavy_tailed_rows(data)) is not None:
            inflation = variance_inflation(rows, self._residual_weights(data))
            statistic /= np.sqrt(inflation[np.triu_indices(len(tested), 1)])
        p_value = 2 * scipy.special.stdtr(df, -np.abs(statistic))
        adjusted = independence.adjusted(p_value, self.adjust)
        return _as_fit(data, tested, df, correlation, statistic, p_value, adjusted, inflation)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> PairTestsFit:
        self._correlations(data)  # refuses what has no answer
        tested, given = self.columns(data)
        answer = r.ask(
            "independence", "pairs_ggm", "ggm", covariance=sample_covariance(data),
            n=data.degrees_of_freedom("the test") + 1, tested=tested + 1,
            given=None if given is None else given + 1, adjust=self.adjust,
        )  # fmt: skip
        return self._from_r(data, tested, answer)

    def _residual_weights(self, data: Data) -> Matrix:
        """These take out of each tested column the columns that it is conditioned on."""
        tested, given = self.columns(data)
        if given is None:
            return inverse(data.correlation)
        weights = np.eye(data.p)[:, tested]
        known, cross = (data.correlation[np.ix_(given, side)] for side in (given, tested))
        weights[given] = -np.linalg.solve(known, cross)
        return weights

    def _from_r(self, data: Data, tested: Indices, answer: dict[str, Any]) -> PairTestsFit:
        df = int(answer.pop("df").item())
        if not self.assume_normal and (rows := heavy_tailed_rows(data)) is not None:
            answer = answer | r.ask(
                "independence", "heavy_tailed_pairs",
                rows=rows, weights=self._residual_weights(data),
                statistic=answer["statistic"], df=df, adjust=self.adjust,
            )  # fmt: skip
        return _as_fit(data, tested, df, **answer)

    def _correlations(self, data: Data) -> tuple[Indices, int, Vector]:
        """The columns tested, the degrees of freedom, and the upper triangle of correlations."""
        tested, given = self.columns(data)
        at_once = data.p if given is None else len(given) + 2
        df = self._scatter_df(data, at_once) - at_once + 1
        if len(tested) < 2:
            raise InputError("given must leave at least 2 variables to test")
        first, second = np.triu_indices(len(tested), 1)
        if given is None:
            self._require_independent(data, tested)
            return tested, df, partial_correlation(inverse(data.correlation))[first, second]
        for column in tested if given.size else ():
            self._require_independent(data, np.append(given, column))
        found = correlation_given(data.correlation, tested, given)[first, second]
        strongest = np.abs(found).argmax()
        pair = tested[[first[strongest], second[strongest]]]
        self._require_independent(data, np.append(given, pair))
        return tested, df, found


@dataclass(frozen=True, repr=False)
class IndependenceTest(PairTest):
    """Test each pair of variables for zero correlation.

    r sqrt((n - 2) / (1 - r^2)) is t with n - 2 degrees of freedom, or n - 1 with a known mean.
    """

    @backend("stats")
    def _stats(self, data: Data, seed: int) -> PairTestsFit:
        rows = rows_for("cor.test", data, "backend 'ggm' does not")
        if rows.mean_known:
            raise UnsupportedError("cor.test estimates the mean; backend 'ggm' need not")
        if rows.effective_n != rows.n:
            raise UnsupportedError("cor.test takes n to be the number of rows; 'ggm' need not")
        tested, _, _ = self._correlations(data)
        answer = r.ask("independence", "pairs_stats", rows=rows.values, adjust=self.adjust)
        return self._from_r(data, tested, answer)


@dataclass(frozen=True, repr=False)
class ConditionalIndependenceTest(PairTest):
    """Test each pair of variables for zero partial correlation.

    Given q variables, r sqrt((n - 2 - q) / (1 - r^2)) is t with n - 2 - q degrees of freedom.

    Parameters
    ----------
    given : sequence of str or int, optional
        The columns to condition on, by name or position, which are then not tested. By default each
        pair is conditioned on all the other variables.
    """

    given: Columns | None = None

    def columns(self, data: Data) -> tuple[Indices, Indices | None]:
        if self.given is None:
            return np.arange(data.p), None
        given = positions(self.given, data.names, "given")
        return np.setdiff1d(np.arange(data.p), given), given


def _as_fit(
    data: Data,
    tested: Indices,
    df: int,
    correlation: Vector,
    statistic: Vector,
    p_value: Vector,
    adjusted_p_value: Vector,
    inflation: Matrix | None = None,
) -> PairTestsFit:
    square = functools.partial(from_pairs, len(tested), np.triu_indices(len(tested), 1))

    return PairTestsFit(
        data=data,
        tested=tuple(data.names[column] for column in tested),
        correlation=square(correlation, 1.0),
        statistic=square(statistic, 0.0),
        p_value=square(p_value, 1.0),
        adjusted_p_value=square(adjusted_p_value, 1.0),
        df=df,
        inflation=inflation,
        notes=() if inflation is None else (HEAVY_TAILS.format(mean_over_pairs(inflation)),),
    )


def correlation_given(correlation: Matrix, tested: Indices, given: Indices) -> Matrix:
    cross = correlation[np.ix_(given, tested)]
    explained = cross.T @ np.linalg.solve(correlation[np.ix_(given, given)], cross)
    return to_correlation(correlation[np.ix_(tested, tested)] - symmetrized(explained))
