"""Likelihood ratio tests: mutual independence, independence of two blocks, and a graph's fit."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Indices, Mask, Matrix
from workbench.data.base import Data
from workbench.data.selection import Columns, as_columns, two_blocks
from workbench.data.square import GraphSetting
from workbench.errors import InputError
from workbench.models.base import backend
from workbench.models.classical.components import CCA
from workbench.models.classical.independence import GaussianTest
from workbench.models.graphs.known_graph import KnownGraph
from workbench.native.covariance.independence import bartlett_multiplier
from workbench.r import classical as r
from workbench.results.base import NATIVE, OWN_SCRIPT
from workbench.results.graphs import standardized_precision
from workbench.results.independence import ChiSquaredFit
from workbench.results.inverse import inverse
from workbench.runtime.settings import require_number

_FEW_ROWS = (
    "With fewer than three rows for each variable, the chi-squared approximation can give p-values "
    "that are too small."
)


@dataclass(frozen=True, repr=False)
class RatioTest(GaussianTest[ChiSquaredFit]):
    def columns(self, data: Data) -> Indices:
        """Those that the hypothesis is about."""
        return np.arange(data.p)

    def _checked_df(self, data: Data) -> int:
        df = self._scatter_df(data, len(self.columns(data)))
        self._require_independent(data, self.columns(data))
        return df

    def _conclude(
        self, data: Data, log_ratio: float, graph: Mask, fitted: Matrix | None = None
    ) -> ChiSquaredFit:
        """`graph` is the hypothesis as a concentration graph."""
        from scipy.special import chdtrc

        df, log_ratio = math.comb(len(graph), 2) - int(graph.sum()) // 2, max(log_ratio, 0.0)
        statistic = bartlett_multiplier(data.degrees_of_freedom("the test"), graph) * log_ratio
        n = data.require_n("the test")
        return ChiSquaredFit(
            data=data,
            statistic=statistic,
            df=df,
            p_value=float(chdtrc(df, statistic)),
            deviance=n * log_ratio,
            fitted=fitted,
            notes=(_FEW_ROWS,) * (n < 3 * len(graph)),
        )


@dataclass(frozen=True, repr=False)
class MutualIndependenceTest(RatioTest):
    """Bartlett's test that all the variables are independent.

    With R the correlation matrix, -(n - 1 - (2p + 5)/6) log det R is about chi-squared with
    p (p - 1)/2 degrees of freedom. With a known mean, n takes the place of n - 1.
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ChiSquaredFit:
        self._checked_df(data)
        empty = np.zeros((data.p, data.p), bool)
        return self._conclude(data, -_log_determinant(data.correlation), empty)

    @backend("psych")
    def _psych(self, data: Data, seed: int) -> ChiSquaredFit:
        n, covariance = self._checked_df(data) + 1, r.sample_covariance(data)
        return _from_r(
            data, r.ask("independence", "mutual_psych", "psych", covariance=covariance, n=n)
        )


@dataclass(frozen=True, repr=False)
class BlockIndependenceTest(RatioTest):
    """Wilks's test that two blocks of variables are independent.

    `first` and `second` list columns by name or position; `second` is by default all the rest. With
    canonical correlations r, -(n - 1 - (p1 + p2 + 1)/2) sum log(1 - r^2) is about chi-squared with
    p1 p2 degrees of freedom. With a known mean, n takes the place of n - 1.
    """

    first: Columns
    second: Columns | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(
            first=as_columns(self.first, "first"),
            second=None if self.second is None else as_columns(self.second, "second"),
        )

    def columns(self, data: Data) -> Indices:
        return np.concatenate(two_blocks(self.first, self.second, data.names))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ChiSquaredFit:
        self._checked_df(data)
        columns = self.columns(data)
        in_first = np.isin(columns, two_blocks(self.first, self.second, data.names)[0])
        together = np.equal.outer(in_first, in_first)
        joint = data.correlation[np.ix_(columns, columns)]
        log_ratio = _log_determinant(joint * together) - _log_determinant(joint)
        return self._conclude(data, log_ratio, together & ~np.eye(len(columns), dtype=bool))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ChiSquaredFit:
        n = self._checked_df(data) + 1
        pairs = CCA(self.first, self.second).fit(data, backend=OWN_SCRIPT)
        sizes = [len(pairs.first), len(pairs.second)]
        return _from_r(
            data, r.ask("independence", "blocks", correlations=pairs.correlations, n=n, sizes=sizes)
        )


@dataclass(frozen=True, repr=False)
class GraphFitTest(RatioTest):
    """Test whether a concentration graph fits, against the complete graph.

    `graph` is an adjacency matrix or a list of edges, chosen without looking at these data. With V
    its maximum likelihood estimate, the deviance is n log(det V / det S), as in ggm. That rejects
    too often, so the statistic replaces n by n - 5/2 - (missing triangles) / (missing edges), and
    is about chi-squared with one degree of freedom for each missing edge. `tol` bounds the residual
    of V's likelihood equations on the correlation scale.
    """

    graph: GraphSetting | ArrayLike
    _: KW_ONLY
    tol: float = 1e-9

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(
            graph=GraphSetting(self.graph, "graph"),
            tol=require_number("tol", self.tol, at_least=1e-13, at_most=1e-3),
        )

    def adjacency(self, data: Data) -> Mask:
        assert isinstance(self.graph, GraphSetting)
        graph = self.graph.over(data.names)
        if graph.sum() == data.p * (data.p - 1):
            raise InputError("the graph is complete, so there is nothing to test")
        return graph

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ChiSquaredFit:
        self._checked_df(data)
        graph, correlation = self.adjacency(data), data.correlation
        # Inverting the estimate, to find its residual, loses this much.
        reachable = max(self.tol, float(np.finfo(float).eps * np.linalg.cond(correlation)))
        precision = standardized_precision(KnownGraph(graph, tol=reachable).fit(data))
        # The trace is p at the optimum; keeping it cancels the solver's error to first order.
        excess = float(np.vdot(correlation, precision)) - data.p
        log_ratio = excess - _log_determinant(precision) - _log_determinant(correlation)
        fitted = inverse(precision) * np.outer(data.scale, data.scale)
        return self._conclude(data, log_ratio, graph, fitted)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> ChiSquaredFit:
        n = self._checked_df(data) + 1
        fit = r.concentration_graph(data.correlation, self.adjacency(data), n, self.tol)
        return self.tested_in_r(data, fit["covariance"], fit["deviance"] / n, fit["df"])

    def tested_in_r(self, data: Data, fitted: Matrix, log_ratio: float, df: int) -> ChiSquaredFit:
        """R's test, from V on the correlation scale and log(det V / det S)."""
        n, graph = self._checked_df(data) + 1, self.adjacency(data)
        answer = r.ask("independence", "corrected", log_ratio=log_ratio, graph=graph, n=n, df=df)
        return _from_r(data, answer, fitted * np.outer(data.scale, data.scale))


def _log_determinant(matrix: Matrix) -> float:
    return float(np.linalg.slogdet(matrix)[1])


def _from_r(data: Data, answer: dict[str, Any], fitted: Matrix | None = None) -> ChiSquaredFit:
    return ChiSquaredFit(
        data=data,
        statistic=answer["statistic"].item(),
        df=int(answer["df"].item()),
        p_value=answer["p_value"].item(),
        deviance=data.require_n("the test") * answer["log_ratio"].item(),
        fitted=fitted,
    )
