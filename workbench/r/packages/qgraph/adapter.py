"""The choice of a penalty by qgraph's EBICglasso."""

import math
from dataclasses import dataclass, fields

import numpy as np

from workbench.arrays import Matrix, Vector, symmetrized
from workbench.core.tuned_fit import Tuning
from workbench.r.calls import RScript
from workbench.r.packages.glasso.adapter import threshold_for

_PATH = "backends/tuning"
_QGRAPH = RScript(_PATH, ("qgraph", "glasso"))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QgraphTuning(Tuning):
    """qgraph cannot fit one penalty alone, so its choice comes with its fit."""

    precision: Matrix

    def curve(self) -> Tuning:
        return Tuning(**{field.name: getattr(self, field.name) for field in fields(Tuning)})


def qgraph_ebic(
    correlation: Matrix,
    n: int,
    grid: Vector,
    *,
    criterion: str,
    gamma: float,
    penalize_diagonal: bool,
    tol: float,
    max_iter: int,
    cut: bool,
) -> QgraphTuning:
    """qgraph is told only the length and the span of `grid`."""
    answer = _QGRAPH.call(
        "ebic_glasso_cut" if cut else "ebic_glasso",
        correlation=correlation,
        n=n,
        gamma=gamma,
        penalize_diagonal=penalize_diagonal,
        size=len(grid),
        ratio=grid[-1] / grid[0],
        threshold=threshold_for(tol),
        max_iter=max_iter,
    )
    # A cut matrix that is not positive definite has no likelihood.
    answer["values"] = np.nan_to_num(answer["values"], nan=np.inf, posinf=np.inf)
    price = math.log(n) + 4 * gamma * math.log(len(correlation))
    return QgraphTuning(
        criterion=criterion,
        penalties=answer["penalties"],
        values=answer["values"],
        chosen=int(answer["chosen"].item()),
        deviance=answer["values"] - price * answer["edges"],
        parameters=answer["edges"],
        precision=symmetrized(answer["precision"]),
    )
