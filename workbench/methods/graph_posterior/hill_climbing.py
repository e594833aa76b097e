"""One graph of categorical variables, by hill climbing on the marginal pseudo-likelihood."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np
from scipy.special import logit

from workbench.arrays import Array, Mask, Matrix
from workbench.core.estimator import Estimator, backend
from workbench.core.graph import Graph
from workbench.core.graph_fit import GraphFit
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.errors import UnsupportedError
from workbench.methods.graph_posterior.discrete import (
    DiscreteGraphPosterior,
    PriorCount,
    ReadsCategories,
)
from workbench.methods.graph_posterior.discrete_scores import Tables, rescore_table
from workbench.methods.graph_posterior.model import EdgePrior
from workbench.r.calls import RScript
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.r.packages.bdgraph.adapter import BDGRAPH
from workbench.runtime.threads import checkpoint

# Scores this close, for each row of the table, are equal but for rounding.
_TIE = 1e-11
_SCRIPT = RScript("backends/hill_climbing")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClimbedFit(GraphFit):
    """The graph at which a search ended, and its `log_score`: the log pseudo-likelihood.

    `gain` is the score with each edge less the score without it, all else as in this graph. It is
    an edge's strength, and has no sign of association.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ("gain", "adjacency", "log_score")

    joined: Mask
    gain: Matrix
    log_score: float

    def _graph(self) -> Graph:
        return Graph.of_matrices(self.names, "conditional", self.joined, "gain", gain=self.gain)

    def facts(self) -> dict[str, object]:
        return {**super().facts(), "log score": self.log_score}


@dataclass(frozen=True, repr=False)
class DiscreteGraphSearch(ReadsCategories, Estimator[ClimbedFit]):
    """One graph for binary and nominal columns, by hill climbing on the marginal pseudo-likelihood.

    The columns and the score are `DiscreteGraphPosterior`'s. Each variable first chooses its own
    neighbours greedily, by its score alone, which gives the candidate edges. From the empty graph,
    the candidate that raises the posterior most is then added or removed until none does (Pensar
    and others 2017).

    Parameters
    ----------
    edge_prior : float or matrix, optional
        The prior probability of each edge, with the default of `DiscreteGraphPosterior`. BDgraph's
        search has no prior, which is 0.5.
    prior_count : float
        The count for each level in the score's Dirichlet prior.
    rule : {"or", "and"}
        Whether a pair is a candidate if either end chose the other, or only if both did.
    """

    edge_prior: EdgePrior | None = None
    _: KW_ONLY
    prior_count: PriorCount = 0.5
    rule: Literal["or", "and"] = "or"

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ClimbedFit:
        log_odds, climber = self._log_odds(data), self._climber(data)
        chosen = np.array([climber.neighbours_of(j) for j in range(data.p)])
        candidates = chosen | chosen.T if self.rule == "or" else chosen & chosen.T
        graph = climber.graph_among(candidates, log_odds)
        return climber.as_fit(data, graph).replaced(notes=self.notes_on(data, graph))

    @backend(BDGRAPH)
    def _bdgraph(self, data: Data, seed: int) -> ClimbedFit:
        if np.triu(self._log_odds(data), 1).any():
            raise UnsupportedError(
                "BDgraph's search has no prior on the edges, which is edge_prior=0.5; backend "
                "'script' takes any"
            )
        codes, method = self.for_bdgraph(self.codes(data) * 1.0)
        return self.ending_at(data, bdgraph.climb(codes, method, self.prior_count, self.rule))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ClimbedFit:
        asked = {
            "log_odds": self._log_odds(data),
            "prior_count": self.prior_count,
            "rule": self.rule,
        }
        graph = _SCRIPT.call("climb", codes=self.codes(data) * 1.0, **asked)
        return self.ending_at(data, graph.reshape(data.p, data.p) != 0)

    def ending_at(self, data: Data, graph: Mask) -> ClimbedFit:
        """The result for a graph that was found elsewhere."""
        return self._climber(data).as_fit(data, graph)

    def _log_odds(self, data: Data) -> Matrix:
        return np.asarray(logit(DiscreteGraphPosterior(self.edge_prior).edge_priors(data)))

    def _climber(self, data: Data) -> "_Climber":
        return _Climber(Tables.of(self.codes(data), self.prior_count))


class _Climber:
    """Row j of `_graph` holds j's neighbours, and that of `_gains` what each toggle would add."""

    def __init__(self, tables: Tables) -> None:
        p = len(tables.levels)
        self._tables, self._tie = tables, _TIE * tables.counts.sum()
        self._graph, self._gains = np.zeros((p, p), bool), np.zeros((p, p))

    def neighbours_of(self, j: int) -> Mask:
        """After each addition, any beyond two may go again. One that has gone does not return."""
        own, gains, offered = self._graph[j], self._gains[j], np.ones(len(self._graph), bool)
        self._rescore(j)
        while (best := self._best(gains, offered)) is not None:
            own[best], offered[best] = True, False
            self._rescore(j)
            while own.sum() > 2 and (worst := self._best(gains, own)) is not None:
                own[worst] = False
                self._rescore(j)
        return np.array(own)

    def graph_among(self, candidates: Mask, log_odds: Matrix) -> Mask:
        self._start_at(log_odds == np.inf)
        pairs = first, second = np.nonzero(np.triu(candidates))

        def changes() -> Array:
            prior = np.where(self._graph[pairs], -log_odds[pairs], log_odds[pairs])
            return np.asarray(self._gains[pairs] + self._gains.T[pairs] + prior)

        while (best := self._best(changes(), True)) is not None:
            for i, j in ((first[best], second[best]), (second[best], first[best])):
                self._graph[i, j] ^= True
                self._rescore(i)
        return self._graph.copy()

    def as_fit(self, data: Data, graph: Mask) -> ClimbedFit:
        score = self._start_at(graph)
        gain = np.where(graph, -1, 1) * (self._gains + self._gains.T)
        np.fill_diagonal(gain, 0.0)
        return ClimbedFit(data=data, joined=graph, gain=gain, log_score=score)

    def _start_at(self, graph: Mask) -> float:
        self._graph[:] = graph
        return sum(map(self._rescore, range(len(graph))))

    def _rescore(self, j: int) -> float:
        checkpoint()
        return rescore_table(self._tables, self._graph, self._gains, j)

    def _best(self, gains: Array, allowed: Mask | bool) -> int | None:
        """The first of the allowed moves that gain most, if they gain anything."""
        gains = np.where(allowed, gains, -np.inf)
        top = gains.max(initial=0.0)
        return int((gains >= top - self._tie).argmax()) if top > self._tie else None
