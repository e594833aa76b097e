"""Designs from a covariance or a graph of your own."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import support, to_correlation
from workbench.data.square import GraphSetting, MatrixSetting, as_symmetric_table
from workbench.errors import InputError
from workbench.models.designs.base import Design
from workbench.models.designs.graphs import MARGIN, STRENGTH, checked_weights
from workbench.native.random_graphs import law_on_graph
from workbench.results.inverse import inverse, partial_correlation
from workbench.results.simulation import Truth

_SINGULAR = 1e-12
_INVERSION_NOISE = 64 * np.finfo(float).eps


@dataclass(frozen=True, repr=False)
class CovarianceDesign(Design):
    """A given positive definite covariance, in its own units.

    Entries of its inverse that are within the rounding error of inversion are zeros.
    """

    covariance: MatrixSetting | ArrayLike
    _: KW_ONLY
    names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        setting = MatrixSetting(self.covariance, "the covariance")
        self.normalize(covariance=setting, names=_names(self.covariance, self.names, setting))
        if (np.diag(setting.values) <= 0).any() or self._reciprocal_condition() <= _SINGULAR:
            raise InputError("a design's covariance must be positive definite")

    def truth(self, seed: int | None = None) -> Truth:
        assert isinstance(self.covariance, MatrixSetting)
        names = self.names or as_symmetric_table(self.covariance.values, "the covariance").names
        covariance = self.covariance.over(names)
        precision = inverse(covariance)
        noise = _INVERSION_NOISE / self._reciprocal_condition()
        precision = np.where(np.abs(partial_correlation(precision)) > noise, precision, 0.0)
        return Truth(
            design=self,
            seed=None,
            names=names,
            covariance=covariance,
            precision=precision,
            adjacency=support(precision),
        )

    def _reciprocal_condition(self) -> float:
        assert isinstance(self.covariance, MatrixSetting)
        values = np.linalg.eigvalsh(to_correlation(self.covariance.values))
        return float(values[0] / values[-1])


@dataclass(frozen=True, repr=False)
class GraphDesign(Design):
    """A given graph, weighted as in `BandDesign`.

    `graph` is an adjacency matrix, or a list of pairs together with all the variables' `names`.
    """

    graph: GraphSetting | ArrayLike
    _: KW_ONLY
    names: tuple[str, ...] | None = None
    strength: float = STRENGTH
    margin: float = MARGIN

    def __post_init__(self) -> None:
        setting = GraphSetting(self.graph, "the graph")
        if self.names is not None:
            names = _distinct(self.names)
        elif isinstance(self.graph, np.ndarray | pd.DataFrame):
            names = as_symmetric_table(self.graph, "the graph").names
        else:
            raise InputError("a list of edges needs names=, to say which variables there are")
        setting.over(names)
        self.normalize(graph=setting, names=names, **checked_weights(self.strength, self.margin))

    def truth(self, seed: int | None = None) -> Truth:
        assert isinstance(self.graph, GraphSetting)
        assert self.names is not None
        graph = self.graph.over(self.names)
        covariance, precision = law_on_graph(graph, self.strength, self.margin)
        return Truth(
            design=self,
            seed=None,
            names=self.names,
            covariance=covariance,
            precision=precision,
            adjacency=graph,
        )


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
