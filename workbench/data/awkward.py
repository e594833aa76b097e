"""Seeded tables of numbers, of the kinds that break code."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from workbench.arrays import Array


def chain(rng: Generator, n: int | None = None, p: int | None = None) -> Array:
    """Each column depends on the one before it."""
    values = rng.normal(size=(n or rng.integers(30, 80), p or rng.integers(3, 8)))
    for column in range(1, values.shape[1]):
        values[:, column] += 0.7 * values[:, column - 1]
    return values


def ordinary(rng: Generator) -> Array:
    return chain(rng) + 2


def wide(rng: Generator) -> Array:
    n = int(rng.integers(4, 10))
    return chain(rng, n, n + 1 + int(rng.integers(0, 5)))


def nearly_collinear(rng: Generator) -> Array:
    values = chain(rng)
    noise = 10 ** rng.uniform(-4, -1) * values
    if rng.random() < 0.5:
        return values[:, :1] + noise[:, ::-1]
    values[:, -1] = values[:, 0] - values[:, 1] + noise[:, -1]
    return values


def on_unlike_scales(rng: Generator) -> Array:
    values = chain(rng)
    values *= 10 ** rng.uniform(-4, 4, values.shape[1])
    return values


def collinear(rng: Generator) -> Array:
    values = chain(rng)
    values[:, -1] = rng.choice([1, -2]) * values[:, 0]
    return values


def in_blocks(rng: Generator) -> Array:
    blocks = [chain(rng, 70, p) for p in (3, 1, 2)]
    return np.hstack(blocks)[:, rng.permutation(6)]


def with_gaps(rng: Generator) -> Array:
    values = chain(rng)
    values[rng.random(values.shape) < 0.07] = np.nan
    return values


def with_a_constant(rng: Generator) -> Array:
    values = chain(rng)
    values[:, rng.integers(values.shape[1])] = 2.5
    return values


_KINDS: dict[str, Callable[[Generator], Array]] = {
    "ordinary": ordinary,
    "one row": lambda rng: chain(rng, n=1),
    "wide": wide,
    "collinear": collinear,
    "nearly collinear": nearly_collinear,
    "constant": with_a_constant,
    "tied": lambda rng: np.digitize(chain(rng), [-1, 0, 1]) + 0.5,
    "with gaps": with_gaps,
    "with large means": lambda rng: chain(rng) + 10 ** rng.uniform(6, 8),
    "on unlike scales": on_unlike_scales,
    "in blocks": in_blocks,
}


def awkward_tables(seed: int = 0, each: int = 2) -> Iterator[tuple[str, Array]]:
    """Pairs of a kind, such as "wide" or "with gaps", and a matrix. A kind comes `each` times."""
    rng = np.random.default_rng(seed)
    return ((kind, make(rng)) for kind, make in _KINDS.items() for _ in range(each))
