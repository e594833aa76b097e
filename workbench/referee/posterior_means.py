"""Posterior means without Markov chains: closed forms, and weighted independent draws.

The data are the scatter matrix of n zero-mean rows. An answer is None where the weights collapse.
"""

from collections.abc import Callable, Mapping

import numpy as np
import scipy

from workbench.arrays import Array, Mask, Matrix, Vector
from workbench.core.sampling.run import Run

# Given a generator and a shape: off-diagonal entries, and their indicators if there are any.
EntryPrior = Callable[[np.random.Generator, tuple[int, int]], tuple[Array, Array | None]]

LARGEST_WEIGHTED = 3

_SEED = 20_150_101
_WEIGHTED_DRAWS = 300_000
_FEWEST_EFFECTIVE = 1000
# Errors from uneven weights are less sure than their count suggests.
_FREEDOM = 100
_DIRECT_DRAWS, _DIRECT_BLOCK = 4000, 100


def in_units(run: Run, **factors: Matrix) -> Run:
    means, errors = (
        {name: value * factors.get(name, 1.0) for name, value in part.items()}
        for part in (run.means, run.errors)
    )
    return Run(means=means, errors=errors, freedom=run.freedom)


def spike_slab_entries(spike: float, slab: float, edge_prior: float) -> EntryPrior:
    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> tuple[Array, Array]:
        included = rng.random(shape) < edge_prior
        return rng.normal(size=shape) * np.where(included, slab, spike), included

    return draw


def beta_mixture_entries(a: float, b: float, tau: float, kept: Mask | None = None) -> EntryPrior:
    free = 1.0 if kept is None else kept[np.triu_indices(len(kept), 1)]

    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> tuple[Array, None]:
        odds = rng.gamma(a, size=shape) / rng.gamma(b, size=shape)
        return rng.normal(size=shape) * tau * np.sqrt(odds) * free, None

    return draw


def truncated_prior_draws(
    rng: np.random.Generator, p: int, entries: EntryPrior, rate: float, tries: int
) -> tuple[Array, Array | None]:
    """The positive definite ones among `tries` draws of the entries, and their graphs."""
    rows, columns = np.triu_indices(p, 1)

    def mirrored(upper: Array) -> Array:
        matrices = np.zeros((tries, p, p))
        matrices[:, rows, columns] = matrices[:, columns, rows] = upper
        return matrices

    values, included = entries(rng, (tries, len(rows)))
    matrices = mirrored(values)
    matrices[:, range(p), range(p)] = rng.exponential(2 / rate, (tries, p))
    kept = np.all([np.linalg.det(matrices[:, :k, :k]) > 0 for k in range(1, p + 1)], axis=0)
    return matrices[kept], None if included is None else mirrored(included)[kept]


def entrywise_prior_means(
    scatter: Matrix, n: int, quantity: str, entries: EntryPrior, rate: float
) -> Run | None:
    """Prior draws of the "covariance" or the "precision", weighted by the likelihood."""
    if len(scatter) > LARGEST_WEIGHTED:
        return None
    rng = np.random.default_rng(_SEED)
    matrices, graphs = truncated_prior_draws(rng, len(scatter), entries, rate, _WEIGHTED_DRAWS)
    precisions = matrices if quantity == "precision" else np.linalg.inv(matrices)
    log_weights = (n * np.linalg.slogdet(precisions)[1] - np.tensordot(precisions, scatter)) / 2
    indicators = {} if graphs is None else {"edge_probability": graphs}
    return _weighted_means(log_weights, {quantity: matrices, **indicators})


def g_inverse_wishart_means(
    scatter: Matrix, n: int, graph: Mask, delta: float, scale: Matrix
) -> Run:
    """tr(Σ^-1 U) is chi-squared on any graph; disjoint cliques are independent inverse Wisharts."""
    p, power = len(graph), delta + n + 2 * len(graph)
    means = {"trace_statistic": np.array([p * power - 2 * p - graph.sum()])}
    blocks = graph | np.eye(p, dtype=bool)
    if np.array_equal(blocks @ blocks, blocks):
        means["covariance"] = blocks * (scale + scatter) / (power - 2 * blocks.sum(axis=0) - 2)
    return Run(means=means)


def shrinkage_inverse_wishart_means(
    scatter: Matrix, n: int, a: float, b: float, scale: Matrix
) -> Run:
    """tr(Σ^-1 H) is chi-squared at any size. Small problems weight random eigenvectors."""
    p, r, posterior = len(scale), a + n / 2, scale + scatter
    statistic = {"trace_statistic": np.array([2 * p * r + b * p * (p - 1) - p * (p + 1)])}
    if b == 0:
        return Run(means={"covariance": posterior / (2 * r - 2 * p - 2)})
    weighted = _weighted_rotations(posterior, r, b) if p <= LARGEST_WEIGHTED else None
    if weighted is None:
        return Run(means=statistic)
    return Run(means={**weighted.means, **statistic}, errors=weighted.errors, freedom=_FREEDOM)


def post_processed_means(
    df: float, scale: Matrix, operation: str, cutoff: float, floor: float
) -> Run:
    """From scipy's draws of IW(df, scale). Banding is linear, so only its repair is simulated."""

    p, rng = len(scale), np.random.default_rng(_SEED)
    lag = np.abs(np.subtract.outer(range(p), range(p)))
    sums: dict[str, list[Array]] = {"covariance": [], "edge_probability": []}
    for _ in range(blocks := _DIRECT_DRAWS // _DIRECT_BLOCK):
        draws = scipy.stats.invwishart.rvs(df, scale, _DIRECT_BLOCK, rng).reshape(-1, p, p)
        kept = lag <= cutoff if operation == "band" else (np.abs(draws) > cutoff) | (lag == 0)
        sparse = kept * (draws - (operation == "lasso") * (lag > 0) * np.sign(draws) * cutoff)
        repair = np.maximum(floor - np.linalg.eigvalsh(sparse)[:, 0], 0).sum() * np.eye(p)
        exact = _DIRECT_BLOCK * (lag <= cutoff) * scale / (df - p - 1)
        sums["covariance"].append(repair + (exact if operation == "band" else sparse.sum(axis=0)))
        sums["edge_probability"].append(((sparse != 0) & (lag > 0)).sum(axis=0))
    means = {name: np.array(batches) / _DIRECT_BLOCK for name, batches in sums.items()}
    return Run(
        means={name: batches.mean(axis=0) for name, batches in means.items()},
        errors={name: batches.std(axis=0, ddof=1) / blocks**0.5 for name, batches in means.items()},
        freedom=blocks - 1,
        chains=1,
        draws=_DIRECT_DRAWS,
    )


def _weighted_rotations(scale: Matrix, r: float, b: float) -> Run | None:
    p, rng, count = len(scale), np.random.default_rng(_SEED), _WEIGHTED_DRAWS // 3
    # Column signs, which QR does not randomise, cancel in Σ.
    vectors = np.linalg.qr(rng.normal(size=(count, p, p)))[0]
    spreads = (vectors * (scale @ vectors)).sum(axis=1)
    # Proposals have the posterior's heaviest tail, which keeps the weights' variance finite.
    shape = r - 1 - (1 - b) * (p - 1)
    values = spreads / (2 * (r - 2) if b == 1 else 2 * rng.gamma(shape, size=(count, p)))
    log_weights = -shape * np.log(spreads).sum(axis=1)
    if b < 1:
        first, second = np.triu_indices(p, 1)
        gaps = np.abs(1 / values[:, first] - 1 / values[:, second])
        log_weights += (1 - b) * np.log(gaps).sum(axis=1)
    return _weighted_means(log_weights, {"covariance": (vectors * values[:, None]) @ vectors.mT})


def _weighted_means(log_weights: Vector, draws: Mapping[str, Array]) -> Run | None:
    if len(log_weights) < _FEWEST_EFFECTIVE:
        return None
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    if not (effective := 1 / (weights**2).sum()) >= _FEWEST_EFFECTIVE:
        return None
    means = {name: np.tensordot(weights, values, 1) for name, values in draws.items()}
    errors = {}
    for name, values in draws.items():
        variance = np.tensordot(weights**2, (values - means[name]) ** 2, 1)
        # An event that no draw showed may still have this much probability.
        unseen = 1 / effective if name.endswith("probability") else 0.0
        errors[name] = np.sqrt(variance + unseen**2)
    return Run(means=means, errors=errors, freedom=_FREEDOM)
