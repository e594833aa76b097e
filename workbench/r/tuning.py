"""The choice of a penalty by qgraph's EBICglasso and by huge.select."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, symmetrized
from workbench.r.calls import RScript
from workbench.r.glasso import threshold_for
from workbench.results.tuning import Tuning
from workbench.runtime.r_random import RRandom

_PATH = "backends/tuning"
_PLAIN = RScript(_PATH)
_HUGE = RScript(_PATH, ("huge",))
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
) -> QgraphTuning:
    """qgraph is told only the length and the span of `grid`."""
    answer = _QGRAPH.call(
        "ebic_glasso",
        correlation=correlation,
        n=n,
        gamma=gamma,
        penalize_diagonal=penalize_diagonal,
        size=len(grid),
        ratio=grid[-1] / grid[0],
        threshold=threshold_for(tol),
        max_iter=max_iter,
    )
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


def huge_ebic(
    rows: Matrix, grid: Vector, settings: Mapping[str, object], *, criterion: str, gamma: float
) -> Tuning:
    answer = _HUGE.call("huge_ebic", rows=rows, penalties=grid, settings=settings, gamma=gamma)
    return Tuning(
        criterion=criterion,
        penalties=grid,
        values=answer["values"],
        chosen=int(answer["chosen"].item()),
        deviance=-len(rows) * answer["loglik"],
        parameters=answer["edges"],
    )


def huge_stars(
    rows: Matrix,
    grid: Vector,
    settings: Mapping[str, object],
    stream: RRandom,
    *,
    criterion: str,
    threshold: float,
    subsample: float | None,
    replicates: int,
) -> Tuning:
    from scipy.sparse import csr_array

    answer = _HUGE.call(
        "huge_stars",
        rows=rows,
        penalties=grid,
        settings=settings,
        threshold=threshold,
        subsample=subsample,
        replicates=replicates,
        state=stream.state.astype(float),
    )
    at, shares = ([entry[name] for entry in answer["shares"]] for name in ("at", "share"))
    starts = np.cumsum([0, *map(len, at)])
    entries = np.concatenate(shares), np.concatenate(at).astype(np.int64), starts
    return Tuning(
        criterion=criterion,
        penalties=grid,
        values=answer["values"],
        chosen=int(answer["chosen"].item()),
        frequencies=csr_array(entries, shape=(len(grid), rows.shape[1] ** 2)),
        threshold=threshold,
    )


def rotation_values(
    rows: Matrix, replicates: int, stream: RRandom, *, by_huge: bool
) -> tuple[Indices, Vector]:
    """RIC's rotations and their values: from huge.select, or from the definition."""
    script, function = (_HUGE, "huge_ric") if by_huge else (_PLAIN, "plain_ric")
    state = stream.state.astype(float)
    answer = script.call(function, rows=rows, replicates=replicates, state=state)
    return answer["rotations"], answer["values"]


def huge_rotated(rows: Matrix, rotations: Indices) -> Any:
    return _HUGE.call("huge_rotated", rows=rows, rotations=rotations)


def chance_level_in_r(
    freedom: int, tail: float, largest_unit: float, rows: Matrix | None, shifts: Indices
) -> float:
    settings = {"freedom": freedom, "tail": tail, "largest_unit": largest_unit}
    return float(_PLAIN.call("chance_level", **settings, rows=rows, shifts=shifts).item())
