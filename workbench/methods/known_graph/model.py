"""Maximum likelihood on a known graph."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from workbench.arrays import Mask, Matrix
from workbench.core.estimator import Estimator, backend
from workbench.core.graph_setting import (
    ConditionalGraph,
    edges_over,
    was_chosen_on,
)
from workbench.core.result import NATIVE, Convergence
from workbench.data.base import Data
from workbench.data.square import matrix_over
from workbench.data.tables import listed
from workbench.errors import InputError, UnsupportedError
from workbench.methods.known_graph.result import KnownGraphFit
from workbench.methods.known_graph.solver import NoEstimate, fit_graph
from workbench.r.packages.ggm.adapter import ggm_known_graph
from workbench.r.packages.glasso import adapter as r_glasso
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Count, Tolerance


@dataclass(frozen=True, repr=False)
class KnownGraph(Estimator[KnownGraphFit]):
    """Maximum likelihood precision matrix with zeros off a given graph.

    The fitted covariance equals S on the diagonal and the edges (Dempster 1972). The estimate can
    exist with fewer rows than variables; when it does not, that is an error.

    Parameters
    ----------
    graph : graph
        The conditional graph: another fit, an adjacency matrix, or pairs of names or positions.
    tol : float
        The largest mismatch with S on the diagonal and the edges, on the correlation scale.
    max_iter : int
        The most iterations of the solver.
    """

    graph: ConditionalGraph
    _: KW_ONLY
    tol: Tolerance = 1e-8
    max_iter: Count = 10_000

    def weights(self, data: Data) -> Matrix:
        """The same problem as a graphical lasso: no penalty on the graph, and infinite off it."""
        return np.where(
            edges_over(self.graph, data.names) | np.eye(data.p, dtype=bool), 0.0, np.inf
        )

    def adopt(self, result: object, data: Data) -> KnownGraphFit:
        precision = matrix_over(result, data.names, "the precision matrix")
        return KnownGraphFit(
            data=data, precision=precision, given=edges_over(self.graph, data.names)
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> KnownGraphFit:
        require_memory(6 * data.p**2, f"the fit to a graph on {data.p:,} variables")
        graph = edges_over(self.graph, data.names)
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
        if not data.is_invertible:
            raise UnsupportedError("ggm needs an invertible covariance; backend 'glasso' does not")
        graph = edges_over(self.graph, data.names)
        return self._as_fit(data, graph, *ggm_known_graph(data.correlation, graph, self.tol))

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> KnownGraphFit:
        if not data.is_invertible:
            # glasso can run without end where there is no estimate.
            self._native(data, 0)
        weights = self.weights(data)
        answer = r_glasso.fit_precision(data.correlation, weights, self.tol, self.max_iter)
        return self._as_fit(data, edges_over(self.graph, data.names), *answer)

    def _as_fit(
        self, data: Data, graph: Mask, precision: Matrix, steps: int, residual: float | None = None
    ) -> KnownGraphFit:
        return KnownGraphFit(
            data=data,
            precision=precision / data.units,
            given=graph,
            chosen_on_these_data=was_chosen_on(self.graph, data),
            convergence=Convergence(steps, residual),
        )
