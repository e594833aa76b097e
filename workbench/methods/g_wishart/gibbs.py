"""Gibbs draws from the G-Wishart law on any graph."""

import math
from collections.abc import Mapping

import numpy as np

from workbench.arrays import Array, Mask, Matrix
from workbench.core.sampling.runner import Plan, Target, run_chains
from workbench.errors import ConvergenceError
from workbench.kernels.columns import precision_sweep
from workbench.kernels.compiled import kernel

# Columns alone move slowly along an edge whose ends are this strongly correlated.
_STRONG_CORRELATION = 0.6


def diagonal_start(b: float, scale: Matrix, rng: np.random.Generator) -> tuple[Matrix, Matrix]:
    """A draw for the empty graph, which is a valid start on any other, and its inverse."""
    diagonal = rng.chisquare(b, len(scale)) / scale.diagonal()
    return np.diag(diagonal), np.diag(1 / diagonal)


@kernel
def redraw_strong_edges(
    rng: np.random.Generator,
    precision: Matrix,
    covariance: Matrix,
    graph: Mask,
    b: float,
    scale: Matrix,
) -> None:
    """Redraw the 2 by 2 block of each variable's strongest edge, whose Schur complement is Wishart.

    The choice of edges depends on the graph and the scale, never on the matrix.
    """
    p = len(graph)
    first, second = np.empty(p), np.empty(p)
    for i in range(p):
        j, strongest = -1, _STRONG_CORRELATION**2 * scale[i, i]
        for m in range(p):
            if graph[i, m] and scale[i, m] ** 2 > strongest * scale[m, m]:
                j, strongest = m, scale[i, m] ** 2 / scale[m, m]
        if j < 0:
            continue
        # The block's covariance is held as i's variance, j's slope on i, and j's residual variance.
        old_variance = covariance[i, i]
        old_slope = covariance[i, j] / old_variance
        old_residual = covariance[j, j] - old_slope * covariance[i, j]
        variance = scale[i, i] / (2 * rng.standard_gamma(b / 2))
        residual = (scale[j, j] - strongest * scale[j, j] / scale[i, i]) / (
            2 * rng.standard_gamma((b + 1) / 2)
        )
        slope = scale[i, j] / scale[i, i] + rng.standard_normal() * math.sqrt(
            residual / scale[i, i]
        )
        precision[i, i] += (
            1 / variance + slope**2 / residual - 1 / old_variance - old_slope**2 / old_residual
        )
        precision[j, j] += 1 / residual - 1 / old_residual
        precision[i, j] += old_slope / old_residual - slope / residual
        precision[j, i] = precision[i, j]
        # The other variables keep their regressions on the pair.
        for m in range(p):
            first[m] = covariance[i, m] / old_variance
            second[m] = (covariance[j, m] - old_slope * covariance[i, m]) / old_residual
        turn = slope - old_slope
        for m in range(p):
            along = (variance - old_variance) * first[m] + variance * turn * second[m]
            across = variance * turn * (first[m] + turn * second[m])
            across += (residual - old_residual) * second[m]
            for k in range(p):
                covariance[m, k] += along * first[k] + across * second[k]


@kernel
def fixed_graph_sweeps(
    rng: np.random.Generator,
    precision: Matrix,
    covariance: Matrix,
    graph: Mask,
    free: Matrix,
    b: float,
    scale: Matrix,
    precision_sum: Matrix,
    covariance_sum: Matrix,
    trace: Matrix,
) -> None:
    for sweep in range(len(trace)):
        redraw_strong_edges(rng, precision, covariance, graph, b, scale)
        trace[sweep, 0] = precision_sweep(rng, precision, covariance, scale, b - 2, 0.0, free)
        trace[sweep, 1] = 0.0
        for i in range(len(graph)):
            trace[sweep, 1] += precision[i, i] * scale[i, i]
            for j in range(len(graph)):
                precision_sum[i, j] += precision[i, j]
                covariance_sum[i, j] += covariance[i, j]


class FixedGraphChain:
    """W_G(b, scale), from a start near the law's own size."""

    TRACES = ("log_determinant", "scaled_trace")

    def __init__(self, graph: Mask, b: float, scale: Matrix, rng: np.random.Generator) -> None:
        self._rng = rng
        self._law = (np.array(graph), np.where(graph, np.inf, 0.0), float(b), np.array(scale))
        self._precision, self._covariance = diagonal_start(b, scale, rng)

    def advance(self, sums: Mapping[str, Array], trace: Matrix) -> None:
        state = (self._rng, self._precision, self._covariance)
        graph, free, b, scale = self._law
        totals = (sums["precision"], sums["covariance"])
        fixed_graph_sweeps(*state, graph, free, b, scale, *totals, trace)

    def current(self) -> Mapping[str, Array]:
        return {"precision": self._precision, "covariance": self._covariance}


def fixed_graph_target(graph: Mask, b: float, scale: Matrix) -> Target:
    return Target(
        start=lambda rng: FixedGraphChain(graph, b, scale, rng),
        shapes={"precision": graph.shape, "covariance": graph.shape},
        traces=FixedGraphChain.TRACES,
        cost=3 * len(graph) ** 3 + 500,
    )


def thinned_draws(target: Target, draws: int, seed: int) -> Array:
    """One chain's states, spaced by twice the longest autocorrelation time of a trial run."""
    trial = run_chains(target, Plan(chains=2, tol=np.inf), seed)
    if doubts := trial.doubts(np.inf):
        raise ConvergenceError(f"the Gibbs sampler has not mixed: {'; '.join(doubts)}")
    spacing = math.ceil(2 * trial.chains * trial.draws / trial.ess)
    plan = Plan(chains=1, draws=draws * spacing, burn_in=trial.burn_in, keep_every=spacing)
    stack: Array = np.array(run_chains(target, plan, seed).kept["precision"][0, :draws])
    return stack
