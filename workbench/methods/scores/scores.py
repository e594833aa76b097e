"""Scoring estimates against a known truth. Labelled matrices are matched by name."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Mask, Matrix
from workbench.core.estimator import Fit
from workbench.core.graph import Graph, HasGraph, graph_of
from workbench.core.graph_setting import GraphSetting, is_square
from workbench.core.tuning.path import PenaltyPath
from workbench.data.identifiers import is_edge_list
from workbench.data.square import aligned, as_square_table
from workbench.data.tables import Table
from workbench.errors import InputError
from workbench.methods.designs.result import Truth
from workbench.methods.scores.result import ROC, GraphScores, rates
from workbench.runtime.settings import require_choice, require_flag

Target = Literal["covariance", "precision"]

_ROUNDING_ASYMMETRY = 1e-6


def graph_scores(estimate: object, truth: object) -> GraphScores:
    """Precision, recall, F1 and MCC.

    Each side is a graph, a fit, a simulation, or a matrix whose nonzero entries are the edges. A
    marginal graph is scored against a simulation's marginal graph.
    """
    names, real = _true_pairs(truth, estimate)
    chosen = _selected_pairs(estimate, names)
    hits, false = int((chosen & real).sum()), int((chosen & ~real).sum())
    edges, gaps = int(real.sum()), int((~real).sum())
    scores = {name: float(value) for name, value in rates(hits, false, edges, gaps).items()}
    return GraphScores(hits, false, edges - hits, gaps - false, **scores)


def roc(estimates: object, truth: object, *, absolute: bool = True) -> ROC:
    """The ROC curve of a path, a list of graphs, or a matrix of edge scores.

    Scores are ranked by size, or with `absolute=False` by signed value; ties enter together. A
    single fit is scored by its edge probabilities if it has them, else by its edges' strengths.
    """
    require_flag("absolute", absolute)
    graphs = _graph_sequence(estimates)
    names, real = _true_pairs(truth, estimates if graphs is None else graphs[0])
    if real.all() or not real.any():
        raise InputError("a ROC curve needs a true graph with at least one edge and one non-edge")
    if graphs is not None:
        evidence = np.array([_selected_pairs(graph, names) for graph in graphs])
        hits, false = evidence[:, real].sum(axis=1), evidence[:, ~real].sum(axis=1)
        thresholds, kind = np.arange(1.0, len(graphs) + 1), "graph"
        if isinstance(estimates, PenaltyPath):
            thresholds, kind = estimates.penalties, "penalty"
    else:
        scores = _score_pairs(estimates, names)
        evidence = np.abs(scores) if absolute else scores
        thresholds, kind = np.unique(evidence)[::-1], "score"
        hits, false = (
            side.sum() - np.searchsorted(np.sort(evidence[side]), thresholds)
            for side in (real, ~real)
        )
    return ROC(
        names=names,
        truth=real,
        evidence=evidence,
        thresholds=thresholds,
        threshold_name=kind,
        true_positives=hits,
        false_positives=false,
    )


def frobenius_loss(estimate: object, truth: object, *, of: Target | None = None) -> float:
    """The Frobenius norm of the error, not squared.

    Each side is a fit, a simulation or a matrix. `of` says which matrix to take from a fit or a
    simulation: the covariance by default, but it must be named if the other side is a bare matrix.
    """
    ours, real = _matrices(estimate, truth, of)
    return float(np.linalg.norm(ours - real))


def operator_loss(estimate: object, truth: object, *, of: Target | None = None) -> float:
    """The largest singular value of the error. The arguments are as in `frobenius_loss`."""
    ours, real = _matrices(estimate, truth, of)
    return float(np.linalg.norm(ours - real, 2))


def stein_loss(estimate: object, truth: object, *, of: Target | None = None) -> float:
    """tr(E T^-1) - log det(E T^-1) - p, infinite unless the estimate E is positive definite.

    The arguments are as in `frobenius_loss`.
    """

    ours, real = _matrices(estimate, truth, of)
    try:
        ratios = scipy.linalg.eigh((ours + ours.T) / 2, real, eigvals_only=True)
    except np.linalg.LinAlgError:
        raise InputError("Stein's loss needs a positive definite truth") from None
    if ratios[0] <= len(ratios) * np.finfo(float).eps * abs(ratios[-1]):
        return float("inf")
    return float(np.sum(ratios - 1 - np.log(ratios)))


def _matrices(estimate: object, truth: object, of: Target | None) -> tuple[Matrix, Matrix]:
    if of is not None:
        require_choice("of", of, get_args(Target))
    elif isinstance(estimate, Fit | Truth) != isinstance(truth, Fit | Truth):
        raise InputError('say what the bare matrix is: of="covariance" or of="precision"')
    real = _table(truth, of or "covariance", "the truth")
    ours = _table(estimate, of or "covariance", "the estimate")
    return aligned(ours, real.names, "the estimate"), real.values


def _table(source: object, quantity: str, what: str) -> Table:
    if not isinstance(source, Fit | Truth | Graph):
        return as_square_table(source, what)
    if (matrix := getattr(source, quantity, None)) is None:
        raise InputError(f"{what} is a {type(source).__name__}, which has no {quantity}")
    return Table(matrix, source.names, pd.Index(source.names), labelled=True)


def _true_pairs(truth: object, estimate: object) -> tuple[tuple[str, ...], Mask]:
    if isinstance(estimate, Graph | HasGraph) and isinstance(truth, Graph | HasGraph):
        kind = graph_of(estimate).kind
        truth = truth.marginal_graph if isinstance(truth, Truth) and kind == "marginal" else truth
        if (true_kind := graph_of(truth).kind) != kind:
            raise InputError(
                f"the estimate is a {kind} graph and the truth a {true_kind} one, so their edges "
                "mean different things; pass the truth's adjacency to compare them all the same"
            )
    if not _is_matrix_like(truth):
        setting = GraphSetting.of(truth, "the true graph")
        names = estimate.names if isinstance(estimate, Fit | Graph) else setting.own_names()
        return names, _edge_pairs(setting.over(names), "the true graph")
    table = _table(truth, "adjacency", "the true graph")
    return table.names, _edge_pairs(table.values, "the true graph")


def _selected_pairs(estimate: object, names: tuple[str, ...]) -> Mask:
    what = "the estimated graph"
    if not _is_matrix_like(estimate):
        return _edge_pairs(GraphSetting.of(estimate, what).over(names), what)
    return _edge_pairs(aligned(_table(estimate, "adjacency", what), names, what), what)


def _is_matrix_like(source: object) -> bool:
    """A dense matrix must be symmetric here, since a triangle may be a directed graph."""
    if isinstance(source, pd.DataFrame):
        return not is_edge_list(list(source.columns))
    return isinstance(source, Fit | Truth | Graph | np.ndarray) or is_square(source)


def _edge_pairs(matrix: Array, what: str) -> Mask:
    graph: Mask = matrix != 0
    if (graph != graph.T).any():
        raise InputError(f"{what} is not symmetric; join it with its transpose by AND or OR")
    return graph[np.triu_indices(len(graph), 1)]


def _graph_sequence(estimates: object) -> list[object] | None:
    if isinstance(estimates, pd.DataFrame | str) or not isinstance(estimates, Iterable):
        return None
    items = list(estimates)
    if not items:
        raise InputError("a ROC curve needs at least one graph")
    return items if isinstance(items[0], Fit | Graph) or np.ndim(items[0]) == 2 else None


def _score_pairs(source: object, names: tuple[str, ...]) -> Array:
    what = "the matrix of scores"
    if isinstance(source, Graph | HasGraph) and getattr(source, "edge_probability", None) is None:
        graph = graph_of(source)
        table = Table(graph.matrix(), graph.names, pd.Index(graph.names), labelled=True)
    else:
        table = _table(source, "edge_probability", what)
    matrix, pairs = aligned(table, names, what), np.triu_indices(len(names), 1)
    upper, lower = matrix[pairs], matrix.T[pairs]
    if np.abs(upper - lower).max() > _ROUNDING_ASYMMETRY * np.abs(upper).max():
        raise InputError(f"{what} is not symmetric; give each pair one score")
    return upper
