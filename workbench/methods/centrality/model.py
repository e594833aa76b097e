"""The centrality of a fitted graph's nodes, with intervals where the fit can give them."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Indices, Sparse
from workbench.core.estimator import Estimator, Fit, InnerEstimator, backend
from workbench.core.graph import Graph, HasGraph, graph_of
from workbench.core.graph_fit import NetworkFit
from workbench.core.node_groups import OptionalNodeGroups, group_codes
from workbench.core.result import NATIVE
from workbench.core.sampling.sampler import PosteriorFit, Sampler
from workbench.data.base import Data
from workbench.data.square import as_symmetric_table
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.methods.centrality.in_r import SCRIPT, groups_for_r, networks_for_r
from workbench.methods.centrality.measures import (
    BRIDGES,
    USUAL,
    as_measures,
    has_predictability,
    measured,
    measured_each,
    require_defined,
)
from workbench.methods.centrality.result import CentralityFit
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.uncertainty.refits import as_row, network_by, notes_on
from workbench.methods.uncertainty.result import BootstrapFit
from workbench.runtime.settings import Share

Measures = Annotated[tuple[str, ...], as_measures]

_MOST_POSTERIOR_DRAWS = 1000


@dataclass(frozen=True, repr=False)
class Centrality(Estimator[CentralityFit]):
    """The centrality of each node of an estimated graph, with intervals and difference tests.

    The measures are those of Opsahl, Agneessens and Skvoretz (2010), as in qgraph's
    `centrality_auto`, and the bridge measures of Jones, Ma and McNally (2021).

    Parameters
    ----------
    estimator : Estimator
        The estimator of the graph. A `Bootstrap` or a posterior also gives intervals.
    groups : mapping or sequence, optional
        Each variable's group, by name or in the columns' order. The bridge measures need it.
    measures : sequence of str, optional
        The measures to compute. By default they are "degree", "strength", "expected_influence",
        "closeness" and "betweenness", with the bridge measures if there are groups, and
        "predictability" if the edges are partial correlations.
    level : float
        The level of the intervals.
    """

    estimator: InnerEstimator = GraphicalLasso()
    _: KW_ONLY
    groups: OptionalNodeGroups = None
    measures: Measures | None = None
    level: Share = 0.95

    @classmethod
    def of(cls, fit: Fit, **settings: Any) -> CentralityFit:
        """The result for a fit that is already made."""
        if not isinstance(fit, NetworkFit):
            raise InputError(f"expected a fit that has a graph, got a {type(fit).__name__}")
        return cls(fit.model, **settings).answer_for(fit)

    def answer_for(self, fit: NetworkFit, *, intervals: bool = True) -> CentralityFit:
        draws = _draws(fit) if intervals else None
        return self.answered(lambda: self._natively(fit, draws), NATIVE, fit.provenance.seed)

    @property
    def is_random(self) -> bool:
        return self.estimator.is_random

    def as_input(self, data: object) -> Data:
        return self.estimator.as_input(data)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> CentralityFit:
        estimate = network_by(self.estimator, data, seed, in_r=False)
        return self._natively(estimate, _draws(estimate))

    @backend("qgraph")
    def _qgraph(self, data: Data, seed: int) -> CentralityFit:
        # R's samplers keep no draws, so R measures the native ones.
        in_r = not isinstance(self.estimator, Sampler)
        estimate = network_by(self.estimator, data, seed, in_r=in_r)
        (measures, codes), draws = self._asked(estimate.graph), _draws(estimate)
        answer = SCRIPT.call(
            "centrality",
            estimate=networks_for_r(data.p, as_row(estimate.graph)),
            draws=None if draws is None else networks_for_r(data.p, draws),
            measures=measures,
            groups=groups_for_r(codes),
            level=self.level,
        )
        return self._result(estimate, measures, draws, **answer)

    def _natively(self, estimate: NetworkFit, draws: Sparse | None) -> CentralityFit:
        graph, p = estimate.graph, estimate.data.p
        measures, codes = self._asked(graph)
        found = {"centrality": measured(p, graph.ends, graph.strengths, measures, codes)}
        if draws is not None:
            resampled = measured_each(p, draws, measures, codes)
            if "closeness" in measures:
                at = measures.index("closeness")
                resampled[..., at] = np.nan_to_num(resampled[..., at])
            tail = (1 - self.level) / 2
            lower, upper = np.quantile(resampled, [tail, 1 - tail], axis=0)
            found |= {"resampled": resampled, "lower": lower, "upper": upper}
        return self._result(estimate, measures, draws, **found)

    def _asked(self, graph: Graph) -> tuple[tuple[str, ...], Indices | None]:
        codes = group_codes(graph.names, self.groups)
        more = BRIDGES * (codes is not None) + ("predictability",) * has_predictability(graph)
        require_defined(measures := self.measures or USUAL + more, graph, codes)
        return measures, codes

    def _result(
        self, estimate: NetworkFit, measures: tuple[str, ...], draws: Sparse | None, **found: Any
    ) -> CentralityFit:
        notes, codes = notes_on(estimate), group_codes(estimate.names, self.groups)
        if codes is not None and (codes < 0).any() and set(measures) & set(BRIDGES):
            alone = listed(np.array(estimate.names)[codes < 0])
            notes += (f"Bridge measures leave out the variables that have no group: {alone}.",)
        if codes is not None and len(set(codes) - {-1}) < 2 and set(measures) & set(BRIDGES):
            notes += ("The variables have only one group, so every bridge measure is zero.",)
        if "closeness" in measures:
            outside = np.isnan(found["centrality"][:, measures.index("closeness")]).sum()
            notes += (
                f"The graph is not connected. Closeness is that within its largest component, and "
                f"is missing for the other nodes: {outside:,}.",
            ) * bool(outside)
        return CentralityFit(
            data=estimate.data,
            estimate=estimate,
            measures=measures,
            draws=draws,
            level=self.level,
            notes=notes,
            **found,
        )


def centrality(
    source: object,
    *,
    groups: object = None,
    measures: object = None,
    level: float | None = None,
) -> pd.DataFrame:
    """A row for each variable: degree, strength, expected influence, closeness and betweenness.

    `source` is a fit, a graph, or a symmetric matrix of weights, whose diagonal is ignored.
    `groups` of variables add the bridge measures. `measures` names others, such as
    "predictability". With `level`, a bootstrap or a posterior adds each measure's interval.
    `wb.Centrality.of(fit)` has the same numbers, with plots, difference tests and a cross-check.
    """
    graph = graph_of(source) if isinstance(source, Graph | HasGraph | Fit) else _of_weights(source)
    codes = group_codes(graph.names, groups)
    asked = USUAL + BRIDGES * (codes is not None)
    asked = asked if measures is None else as_measures("measures", measures)
    if level is not None:
        if not isinstance(source, BootstrapFit | PosteriorFit):
            raise InputError("intervals need a wb.Bootstrap of the estimator, or a posterior")
        return Centrality.of(source, groups=groups, measures=asked, level=level).table()
    require_defined(asked, graph, codes)
    values = measured(len(graph.names), graph.ends, graph.strengths, asked, codes)
    table = pd.DataFrame(values, list(graph.names), list(asked))
    return table.astype({"degree": int}) if "degree" in asked else table


def _of_weights(weights: object) -> Graph:
    """As in qgraph, predictability takes them for partial correlations."""
    table, name = as_symmetric_table(weights, "the matrix of weights"), "partial_correlation"
    return Graph.of_matrices(table.names, "conditional", table.values, name, **{name: table.values})


def _draws(estimate: NetworkFit) -> Sparse | None:
    """The graphs behind an interval, in the form of `BootstrapFit.draws`."""
    if not isinstance(estimate, PosteriorFit):
        return estimate.draws if isinstance(estimate, BootstrapFit) else None
    graph, p = estimate.graph, estimate.data.p

    def kept(quantity: str) -> Any:
        states = estimate.draws(quantity).reshape(-1, p, p)
        return states[:: -(-len(states) // _MOST_POSTERIOR_DRAWS)]

    joined = kept("adjacency") if estimate.selects_graph else graph.adjacency
    if graph.strength_name == "edge_probability":
        strengths = 1.0
    else:
        conditional = graph.kind == "conditional"
        matrices = kept("precision" if conditional else "covariance")
        root = np.sqrt(np.diagonal(matrices, axis1=1, axis2=2))
        strengths = (-1 if conditional else 1) * matrices / root[:, None] / root[..., None]
    return scipy.sparse.csr_array(np.triu(joined * strengths, 1).reshape(-1, p * p))
