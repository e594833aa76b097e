"""Maximum likelihood on a known graph."""

from dataclasses import KW_ONLY, dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Mask, Matrix
from workbench.data.base import Data
from workbench.data.square import GraphSetting, aligned, as_square_table
from workbench.data.tables import listed
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import Estimator, backend
from workbench.models.graphs.shaped import is_invertible
from workbench.native.precision.known_graph import NoEstimate, fit_graph
from workbench.r import glasso as r_glasso
from workbench.r.graph_estimators import ggm_known_graph
from workbench.results.base import NATIVE, Convergence
from workbench.results.graph_estimates import KnownGraphFit
from workbench.results.graphs import GraphFit
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_count, require_number


@dataclass(frozen=True, repr=False)
class KnownGraph(Estimator[KnownGraphFit]):
    """Maximum likelihood precision matrix with zeros off a given graph.

    The fitted covariance equals S on the diagonal and the edges (Dempster 1972). `graph` is an
    adjacency matrix, pairs of names or positions, or another fit whose graph is taken. The estimate
    can exist with fewer rows than variables; when it does not, that is an error. `tol` bounds the
    mismatch with S on the correlation scale.
    """

    graph: GraphSetting | GraphFit | ArrayLike
    _: KW_ONLY
    tol: float = 1e-8
    max_iter: int = 10_000

    def __post_init__(self) -> None:
        graph: object = self.graph
        if isinstance(graph, GraphFit):
            source = None if isinstance(graph, KnownGraphFit) else graph.data.fingerprint
            graph = GraphSetting(graph._labelled("adjacency", graph.adjacency), "the graph")
            graph.chosen_on = source
        self.normalize(
            graph=GraphSetting(graph, "the graph"),
            tol=require_number("tol", self.tol, at_least=1e-14, at_most=0.1),
            max_iter=require_count("max_iter", self.max_iter),
        )

    def edges_over(self, data: Data) -> Mask:
        assert isinstance(self.graph, GraphSetting)
        return self.graph.over(data.names)

    def weights(self, data: Data) -> Matrix:
        """The same problem as a graphical lasso: no penalty on the graph, and infinite off it."""
        return np.where(self.edges_over(data) | np.eye(data.p, dtype=bool), 0.0, np.inf)

    def adopt(self, result: object, data: Data) -> KnownGraphFit:
        what = "the precision matrix"
        precision = aligned(as_square_table(result, what), data.names, what)
        return KnownGraphFit(data=data, precision=precision, graph=self.edges_over(data))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> KnownGraphFit:
        require_memory(6 * data.p**2, f"the fit to a graph on {data.p:,} variables")
        graph = self.edges_over(data)
        try:
            estimate = fit_graph(data.correlation, graph, self.tol, self.max_iter)
        except NoEstimate as error:
            raise InputError(
                "the maximum likelihood estimate does not exist for this graph, to working "
                "accuracy: it joins "
                f"{listed(data.names[at] for at in error.involved)}, which are linearly dependent "
                "in these data; remove edges among them, or use wb.GraphicalLasso"
            ) from None
        return self._as_fit(data, graph, *estimate)

    @backend("ggm")
    def _ggm(self, data: Data, seed: int) -> KnownGraphFit:
        if not is_invertible(data):
            raise UnsupportedError("ggm needs an invertible covariance; backend 'glasso' does not")
        graph = self.edges_over(data)
        return self._as_fit(data, graph, *ggm_known_graph(data.correlation, graph, self.tol))

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> KnownGraphFit:
        if not is_invertible(data):
            # glasso can run without end where there is no estimate.
            self._native(data, 0)
        weights = self.weights(data)
        answer = r_glasso.fit_precision(data.correlation, weights, self.tol, self.max_iter)
        return self._as_fit(data, self.edges_over(data), *answer)

    def _as_fit(
        self, data: Data, graph: Mask, precision: Matrix, steps: int, residual: float | None = None
    ) -> KnownGraphFit:
        return KnownGraphFit(
            data=data,
            precision=precision / np.outer(data.scale, data.scale),
            graph=graph,
            chosen_on_these_data=cast(GraphSetting, self.graph).chosen_on == data.fingerprint,
            convergence=Convergence(steps, residual),
        )
