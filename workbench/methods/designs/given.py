"""Designs from a covariance or a graph of your own."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import SINGULAR, to_correlation
from workbench.core.graph_setting import ConditionalGraph, GraphSetting, edges_over
from workbench.core.inverse import inverse, partial_correlation
from workbench.data.square import MatrixSetting, as_symmetric_table
from workbench.errors import InputError
from workbench.methods.designs.base import Design
from workbench.methods.designs.graphs import MARGIN, STRENGTH, require_usable_weights
from workbench.methods.designs.random_graphs import law_on_graph
from workbench.methods.designs.result import Truth
from workbench.runtime.settings import Number

_INVERSION_NOISE = 64 * np.finfo(float).eps


@dataclass(frozen=True, repr=False)
class CovarianceDesign(Design):
    """A given positive definite covariance, in its own units.

    Entries of its inverse that are within the rounding error of inversion are zeros.

    Parameters
    ----------
    covariance : matrix
        The true covariance matrix.
    names : sequence of str, optional
        The variables' names. By default they are the matrix's labels, if it has any.
    """

    covariance: MatrixSetting | ArrayLike
    _: KW_ONLY
    names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        setting = MatrixSetting(self.covariance, "the covariance")
        self.normalize(covariance=setting, names=_names(self.covariance, self.names, setting))
        if (np.diag(setting.values) <= 0).any() or self._reciprocal_condition() <= SINGULAR:
            raise InputError("a design's covariance must be positive definite")

    def truth(self, seed: int | None = None) -> Truth:
        assert isinstance(self.covariance, MatrixSetting)
        names = self.names or as_symmetric_table(self.covariance.values, "the covariance").names
        covariance = self.covariance.over(names)
        precision = inverse(covariance)
        noise = _INVERSION_NOISE / self._reciprocal_condition()
        precision = np.where(np.abs(partial_correlation(precision)) > noise, precision, 0.0)
        return self.as_truth(None, names, (covariance, precision))

    def _reciprocal_condition(self) -> float:
        assert isinstance(self.covariance, MatrixSetting)
        values = np.linalg.eigvalsh(to_correlation(self.covariance.values))
        return float(values[0] / values[-1])


@dataclass(frozen=True, repr=False)
class GraphDesign(Design):
    """A given graph, weighted as in `BandDesign`.

    Parameters
    ----------
    graph : graph
        The true conditional graph: a fit, an adjacency matrix or a list of pairs.
    names : sequence of str, optional
        All the variables, which a list of pairs needs if some of them have no edge.
    strength : float
        The precision's entry on each edge, before rescaling to unit variances.
    margin : float
        The precision's smallest eigenvalue, before that rescaling.
    """

    graph: ConditionalGraph
    _: KW_ONLY
    names: tuple[str, ...] | None = None
    strength: Number = STRENGTH
    margin: Number = MARGIN

    def __post_init__(self) -> None:
        super().__post_init__()
        require_usable_weights(self.strength, self.margin)
        setting = GraphSetting.of(self.graph, "the graph")
        setting.over(names := setting.own_names() if self.names is None else _distinct(self.names))
        self.normalize(names=names)

    def truth(self, seed: int | None = None) -> Truth:
        assert self.names is not None
        graph = edges_over(self.graph, self.names)
        return self.as_truth(None, self.names, law_on_graph(graph, self.strength, self.margin))


def _names(
    source: object, names: tuple[str, ...] | None, setting: MatrixSetting
) -> tuple[str, ...] | None:
    if names is not None:
        setting.over(names := _distinct(names))
        return names
    labelled = isinstance(source, pd.DataFrame)
    return as_symmetric_table(source, setting.what).names if labelled else None


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    labels = tuple(map(str, names))
    if not labels or len(set(labels)) < len(labels):
        raise InputError("names must hold one distinct name for each variable")
    return labels
