"""The posterior over every graph on a few variables."""

import itertools
from typing import NamedTuple

import numpy as np

from workbench.arrays import Mask, Matrix, Vector
from workbench.core.sampling.run import Run
from workbench.methods.g_wishart.constant import summarize
from workbench.methods.g_wishart.elimination import eliminate
from workbench.methods.g_wishart.rows import RowSampler

MOST_ENUMERATED = 5

_PILOT_DRAWS, _PILOT_EFFECTIVE, _MOST_DRAWS = 128, 30, 2**20
# Shared among the graphs that are not decomposable, in proportion to their probabilities.
_DRAWS = 400_000
_NEGLIGIBLE_LOG_WEIGHT = 16


class _Evidence(NamedTuple):
    log_value: float
    variance: float
    effective_draws: float
    precision: Matrix


def all_graphs(p: int) -> Mask:
    upper = np.triu_indices(p, 1)
    graphs = np.zeros((2 ** len(upper[0]), p, p), bool)
    graphs[:, *upper] = list(itertools.product((False, True), repeat=len(upper[0])))
    return graphs | graphs.mT


def enumerate_posterior(
    edge_prior: Matrix, prior_b: float, b: float, scale: Matrix, rng: np.random.Generator
) -> tuple[Run, Mask, Vector]:
    """The posterior means, the graphs that the prior allows, and their probabilities."""
    p = len(scale)
    graphs = all_graphs(p)
    chances = np.where(graphs, edge_prior, 1 - edge_prior)[:, *np.triu_indices(p, 1)]
    allowed = chances.all(axis=1)
    graphs, log_prior = graphs[allowed], np.log(chances[allowed]).sum(axis=1)

    evidence, sampled = [], {}
    for index, graph in enumerate(graphs):
        elimination = eliminate(graph)
        prior = RowSampler(graph, elimination, prior_b, np.eye(p))
        posterior = RowSampler(graph, elimination, b, scale)
        if elimination.fill_count:
            sampled[index] = (prior, posterior)
            evidence.append(_estimate(prior, posterior, _PILOT_DRAWS, rng))
        else:
            value = posterior.log_bound() - prior.log_bound()
            evidence.append(_Evidence(value, 0.0, np.inf, posterior.decomposable_mean()))

    best = np.max(log_prior + [found.log_value for found in evidence])
    for index, (prior, posterior) in sampled.items():
        # A poor pilot can hide a graph that matters; its bound cannot.
        bound = log_prior[index] + posterior.log_bound() - prior.log_bound()
        draws = _PILOT_DRAWS
        while (
            evidence[index].effective_draws < _PILOT_EFFECTIVE
            and bound > best - _NEGLIGIBLE_LOG_WEIGHT
            and (draws := 4 * draws) <= _MOST_DRAWS
        ):
            evidence[index] = _estimate(prior, posterior, draws, rng)
    weights = _probabilities(log_prior, evidence)
    for index, samplers in sampled.items():
        if (draws := int(_DRAWS * weights[index])) > _PILOT_DRAWS:
            evidence[index] = _estimate(*samplers, draws, rng)
    weights = _probabilities(log_prior, evidence)
    kept = np.flatnonzero(weights)
    return _averaged(graphs[kept], weights[kept], [evidence[k] for k in kept], b), graphs, weights


def _estimate(
    prior: RowSampler, posterior: RowSampler, draws: int, rng: np.random.Generator
) -> _Evidence:
    log_weights, precision = posterior.weighted(draws, rng)
    above, below = summarize(log_weights), summarize(prior.weighted(draws, rng)[0])
    return _Evidence(
        posterior.log_bound() + above.log_mean - prior.log_bound() - below.log_mean,
        above.relative_error**2 + below.relative_error**2,
        above.effective_draws,
        precision,
    )


def _probabilities(log_prior: Vector, evidence: list[_Evidence]) -> Vector:
    logs = log_prior + [found.log_value for found in evidence]
    weights: Vector = np.exp(logs - logs.max())
    weights /= weights.sum()
    return weights


def _averaged(graphs: Mask, weights: Vector, evidence: list[_Evidence], b: float) -> Run:
    _, variances, effective, precisions = map(np.array, zip(*evidence, strict=True))
    means, squares = {}, {}
    for name, values in (("edge_probability", graphs.astype(float)), ("precision", precisions)):
        means[name] = np.tensordot(weights, values, 1)
        squares[name] = np.tensordot(weights**2 * variances, (values - means[name]) ** 2, 1)
    # The spread of the draws within a graph is taken from the complete graph's, which is wider.
    diagonals = np.einsum("gii->gi", precisions)
    spread = (precisions**2 + diagonals[:, :, None] * diagonals[:, None, :]) / b
    squares["precision"] += np.tensordot(weights**2 / effective, spread, 1)
    return Run(means=means, errors={name: np.sqrt(value) for name, value in squares.items()})
