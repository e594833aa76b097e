"""The stepwise search for a graph, without a penalty."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from workbench.arrays import Mask, Matrix, support, symmetrized
from workbench.core.estimator import Estimator, backend
from workbench.core.result import NATIVE
from workbench.core.tuning.grid import Grid
from workbench.data.base import Data
from workbench.data.totals import refuse_totals
from workbench.errors import InputError, UnsupportedError
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.known_graph.solver import NoEstimate
from workbench.methods.stepwise.result import StepwiseFit
from workbench.methods.stepwise.search import Search
from workbench.r.calls import RScript
from workbench.r.packages.glasso.adapter import threshold_for
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Count, NonNegative, Tolerance

SCRIPT = RScript("backends/stepwise", ("qgraph", "glasso"))
# qgraph fits every neighbouring graph, which takes many minutes beyond this.
_QGRAPH_LIMIT = 40
# Without a penalty, glasso does not finish on a matrix that is nearer to singular.
_QGRAPH_SMALLEST_EIGENVALUE = 1e-3


@dataclass(frozen=True, repr=False)
class StepwiseGraph(Estimator[StepwiseFit]):
    """Graph by a stepwise search on EBIC, with no penalty on the edges that it keeps.

    Minimise -2 log L + k (log n + 4 gamma log p), where k counts the edges and the variables
    (Foygel and Drton 2010), as qgraph's `ggmModSelect` does (Isvoranu and Epskamp 2023). L is the
    maximised likelihood of the standardised variables. The search adds or removes the one edge that
    gains most, until none gains, so it ends at a local minimum.

    Parameters
    ----------
    gamma : float
        The weight of the extra price on each edge. Zero gives BIC, which is qgraph's default, and
        finds edges in noise.
    start : {"glasso", "empty", "full"}
        Where the search starts. "glasso" is the best graph on the graphical lasso's path.
    stepwise : bool
        Whether to search at all. Otherwise the starting graph is the answer.
    tol : float
        The accuracy of each graph's maximum likelihood fit, as in `KnownGraph`.
    max_iter : int
        The most iterations of each such fit.
    """

    gamma: NonNegative = 0.5
    _: KW_ONLY
    start: Literal["glasso", "empty", "full"] = "glasso"
    stepwise: bool = True
    tol: Tolerance = 1e-8
    max_iter: Count = 10_000

    def search(self, data: Data) -> Search:
        n = data.require_n("the stepwise search")
        require_memory(30 * data.p**2, f"a stepwise search over {data.p:,} variables")
        data.require_full_rank("the stepwise search", "use wb.GraphicalLasso")
        refuse_totals(data, copies=True, otherwise="use wb.GraphicalLasso with a stated penalty")
        price = math.log(n) + 4 * self.gamma * math.log(data.p)
        return Search(data.correlation, n, price, self.tol, self.max_iter)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> StepwiseFit:
        search = self.search(data)
        try:
            start = search.best_of(self._starts(data))
            found, steps = (
                search.descend(start) if self.stepwise else (start, np.empty((0, 2), int))
            )
        except NoEstimate:
            raise InputError(
                "the columns are too nearly dependent for a fit without a penalty; use "
                "wb.GraphicalLasso"
            ) from None
        return StepwiseFit(
            data=data,
            precision=found.precision / data.units,
            criterion=found.score + data.p * (search.n * math.log(2 * math.pi) + search.price),
            start=start.graph,
            steps=steps,
        )

    @backend("qgraph")
    def _qgraph(self, data: Data, seed: int) -> StepwiseFit:
        return self.by_qgraph(data, self.start)

    def by_qgraph(self, data: Data, start: str | Mask) -> StepwiseFit:
        search = self.search(data)
        smallest = np.linalg.eigvalsh(data.correlation)[0]
        if not 2 < data.p <= _QGRAPH_LIMIT or smallest < _QGRAPH_SMALLEST_EIGENVALUE:
            raise UnsupportedError(
                f"qgraph's search needs 3 to {_QGRAPH_LIMIT} variables that are far from dependent"
            )
        answer = SCRIPT.call(
            "stepwise",
            correlation=data.correlation,
            n=search.n,
            gamma=self.gamma,
            start=start,
            stepwise=self.stepwise,
            threshold=threshold_for(self.tol),
        )
        precision: Matrix = symmetrized(answer["precision"]) / data.units
        criterion = answer["criterion"].item()
        return StepwiseFit(
            data=data, precision=precision, criterion=criterion, start=answer["start"]
        )

    def _starts(self, data: Data) -> Iterator[Mask]:
        largest = float(np.abs(np.triu(data.correlation, 1)).max())
        if self.start != "glasso" or not largest:
            yield support(np.full((data.p, data.p), self.start == "full"))
            return
        path = GraphicalLasso(largest, tol=1e-8).descend(data, next(Grid().grids(largest)))
        yield from (fit.adjacency for fit in path)
