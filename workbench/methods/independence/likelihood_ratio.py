"""Likelihood ratio tests: mutual independence, independence of two blocks, and a graph's fit."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any

import numpy as np
import scipy

from workbench.arrays import Indices, Mask, Matrix, log_det, support
from workbench.core.estimator import backend
from workbench.core.graph_fit import standardized_precision
from workbench.core.graph_setting import (
    ConditionalGraph,
    edges_over,
    was_chosen_on,
)
from workbench.core.inverse import inverse
from workbench.core.null_laws import Calibration, heavy_tailed_rows
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.selection import Columns, two_blocks
from workbench.errors import InputError
from workbench.methods.independence.pair_tests import GaussianTest
from workbench.methods.independence.result import ChiSquaredFit
from workbench.methods.known_graph.model import KnownGraph
from workbench.methods.multivariate.components import CCA
from workbench.r import classical as r
from workbench.r.classical import sample_covariance
from workbench.r.packages.ggm.adapter import concentration_graph
from workbench.runtime.settings import number


@dataclass(frozen=True, repr=False)
class RatioTest(GaussianTest[ChiSquaredFit]):
    """A likelihood ratio test of a hypothesis that is a graph.

    Parameters
    ----------
    always_bartlett : bool
        Whether to keep Bartlett's correction however few the rows are. Otherwise, where they are
        too few for it, the statistic is matched to the moments of its null distribution.
    """

    textbook_settings = ("assume_normal", "always_bartlett")

    always_bartlett: bool = field(default=False, kw_only=True)

    @abstractmethod
    def adjacency(self, data: Data) -> Mask:
        """The hypothesis as a conditional graph over `columns`."""

    def calibration(self, data: Data) -> Calibration:
        # Heavy tails that the columns share are themselves a dependence between them.
        return Calibration.of(
            self.adjacency(data), data, normal=True, bartlett=self.always_bartlett
        )

    def columns(self, data: Data) -> Indices:
        """The columns that the hypothesis is about."""
        return np.arange(data.p)

    def _checked_df(self, data: Data) -> int:
        df = self._scatter_df(data, len(self.columns(data)))
        self._require_independent(data, self.columns(data))
        return df

    def _from_r(
        self, data: Data, answer: dict[str, Any], fitted: Matrix | None = None
    ) -> ChiSquaredFit:
        """`answer` is R's textbook test, which R corrects further if the native one was."""
        if (law := self.calibration(data)).notes:
            answer = r.ask(
                "independence", "calibrated", log_ratio=answer["log_ratio"], graph=law.graph,
                n=law.scatter_df + 1, df=answer["df"], by_moments=law.by_moments,
                rows=heavy_tailed_rows(data) if law.inflation > 1 else None,
            )  # fmt: skip
        return ChiSquaredFit(
            data=data,
            statistic=answer["statistic"].item(),
            df=int(answer["df"].item()),
            p_value=answer["p_value"].item(),
            deviance=data.require_n("the test") * answer["log_ratio"].item(),
            fitted=fitted,
        )

    def _conclude(
        self, data: Data, log_ratio: float, fitted: Matrix | None = None
    ) -> ChiSquaredFit:

        law, log_ratio = self.calibration(data), max(log_ratio, 0.0)
        df, statistic, n = law.df, law.statistic(log_ratio), data.require_n("the test")
        return ChiSquaredFit(
            data=data,
            statistic=statistic,
            df=df,
            p_value=float(scipy.special.chdtrc(df, statistic)),
            deviance=n * log_ratio,
            fitted=fitted,
            notes=law.notes,
        )


@dataclass(frozen=True, repr=False)
class MutualIndependenceTest(RatioTest):
    """Bartlett's test that all the variables are independent.

    With R the correlation matrix, -(n - 1 - (2p + 5)/6) log det R is about chi-squared with p (p -
    1)/2 degrees of freedom. With a known mean, n takes the place of n - 1.
    """

    def adjacency(self, data: Data) -> Mask:
        return np.zeros((data.p, data.p), bool)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ChiSquaredFit:
        self._checked_df(data)
        return self._conclude(data, -log_det(data.correlation))

    @backend("psych")
    def _psych(self, data: Data, seed: int) -> ChiSquaredFit:
        n, covariance = self._checked_df(data) + 1, sample_covariance(data)
        return self._from_r(
            data, r.ask("independence", "mutual_psych", "psych", covariance=covariance, n=n)
        )


@dataclass(frozen=True, repr=False)
class BlockIndependenceTest(RatioTest):
    """Wilks's test that two blocks of variables are independent.

    With canonical correlations r, -(n - 1 - (p1 + p2 + 1)/2) sum log(1 - r^2) is about chi-squared
    with p1 p2 degrees of freedom. With a known mean, n takes the place of n - 1.

    Parameters
    ----------
    first : sequence of str or int
        The columns of the first block, by name or position.
    second : sequence of str or int, optional
        The columns of the second block. By default they are all the rest.
    """

    first: Columns
    second: Columns | None = None

    def columns(self, data: Data) -> Indices:
        return np.concatenate(two_blocks(self.first, self.second, data.names))

    def adjacency(self, data: Data) -> Mask:
        in_first = np.isin(self.columns(data), two_blocks(self.first, self.second, data.names)[0])
        return support(np.equal.outer(in_first, in_first))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ChiSquaredFit:
        self._checked_df(data)
        columns = self.columns(data)
        together = self.adjacency(data) | np.eye(len(columns), dtype=bool)
        joint = data.correlation[np.ix_(columns, columns)]
        log_ratio = log_det(joint * together) - log_det(joint)
        return self._conclude(data, log_ratio)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ChiSquaredFit:
        n = self._checked_df(data) + 1
        pairs = CCA(self.first, self.second).fit(data, backend=OWN_SCRIPT)
        sizes = [len(pairs.first), len(pairs.second)]
        return self._from_r(
            data, r.ask("independence", "blocks", correlations=pairs.correlations, n=n, sizes=sizes)
        )


@dataclass(frozen=True, repr=False)
class GraphFitTest(RatioTest):
    """Test whether a conditional graph fits, against the complete graph.

    With V the graph's maximum likelihood estimate, the deviance is n log(det V / det S), as in ggm.
    That rejects too often, so the statistic replaces n by n - 5/2 - (missing triangles) / (missing
    edges), and is about chi-squared with one degree of freedom for each missing edge.

    Parameters
    ----------
    graph : graph
        The conditional graph to test, as an adjacency matrix or a list of pairs. It must have been
        chosen without looking at these data.
    tol : float
        The largest residual of V's likelihood equations, on the correlation scale.
    """

    graph: ConditionalGraph
    _: KW_ONLY
    tol: Annotated[float, number(at_least=1e-13, at_most=1e-3)] = 1e-9

    def calibration(self, data: Data) -> Calibration:
        graph, normal = self.adjacency(data), self.assume_normal
        return Calibration.of(graph, data, normal=normal, bartlett=self.always_bartlett)

    def adjacency(self, data: Data) -> Mask:
        if was_chosen_on(self.graph, data):
            raise InputError(
                "the graph was chosen on these same data, so no test of it on them holds; test it "
                "on other rows"
            )
        graph = edges_over(self.graph, data.names)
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
        log_ratio = excess - log_det(precision) - log_det(correlation)
        fitted = inverse(precision) * data.units
        return self._conclude(data, log_ratio, fitted)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> ChiSquaredFit:
        n = self._checked_df(data) + 1
        fit = concentration_graph(data.correlation, self.adjacency(data), n, self.tol)
        return self.tested_in_r(data, fit["covariance"], fit["deviance"] / n, fit["df"])

    def tested_in_r(self, data: Data, fitted: Matrix, log_ratio: float, df: int) -> ChiSquaredFit:
        """R's test, from V on the correlation scale and log(det V / det S)."""
        n, graph = self._checked_df(data) + 1, self.adjacency(data)
        answer = r.ask("independence", "corrected", log_ratio=log_ratio, graph=graph, n=n, df=df)
        return self._from_r(data, answer, fitted * data.units)
