"""Recounting a ROC curve, and testing a simulated law against its definition."""

from collections.abc import Iterable, Mapping

import numpy as np

from workbench.arrays import Array, Mask, Matrix
from workbench.referee.ruling import Ruling


def judge_roc(graphs: Iterable[Mask], truth: Mask, claimed: Mapping[str, Array]) -> Ruling:
    """Recount the curve from sets of edges, taking F1 as Dice's coefficient."""
    real = set(np.flatnonzero(truth).tolist())
    points = []
    for graph in graphs:
        chosen = set(np.flatnonzero(graph).tolist())
        shared = len(chosen & real)
        dice = 2 * shared / (len(chosen) + len(real))
        points.append(((len(chosen) - shared) / (len(truth) - len(real)), shared / len(real), dice))
    across, up, f1 = np.array(points).T
    x, y, _ = np.array(sorted(points)).T
    recounted = {
        "false_positive_rate": across,
        "true_positive_rate": up,
        "f1": f1,
        "observed_auc": np.diff(x) @ (y[1:] + y[:-1]) / 2,
    }
    error = np.max([np.abs(claimed[name] - value).max() for name, value in recounted.items()])
    return Ruling("error by recount", float(error), 1e-12, {"best F1": float(claimed["f1"].max())})


def judge_law(covariance: Matrix, precision: Matrix, graph: Mask, limit: float) -> Ruling:
    """Unit variances, mutual inverses, and a precision that vanishes off the graph."""
    identity = np.eye(len(graph))
    off_graph = np.where(graph | (identity == 1), 0.0, precision)
    errors = (np.diag(covariance) - 1, covariance @ precision - identity, off_graph)
    return Ruling("residual", float(np.max([np.abs(error).max() for error in errors])), limit)
