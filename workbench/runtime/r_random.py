"""R's default random stream, so that seeded draws are the same on both sides."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from workbench.arrays import Array, Indices, Vector
from workbench.errors import InputError
from workbench.runtime.public import Public
from workbench.runtime.settings import require_count

# The first entry of .Random.seed under Mersenne-Twister, Inversion and Rejection.
_DEFAULT_KIND = 10403
_WORDS = 624
_WORD = 2**32
_INTEGER_LIMIT = 2**31
# With more likely values than this, R samples by another method.
_MOST_WEIGHTED_WITH_REPLACEMENT = 200
# From this population on, R draws a small sample by rejecting repeats.
_HASHED_POPULATION = 10**7


class RRandom(Public):
    """What R draws after `set.seed(seed)`, with the default generators of R 3.6 and later.

    Parameters
    ----------
    seed : int
        The number that R's `set.seed` would be given.

    Examples
    --------
    >>> wb.RRandom(1).sample(10, 3).tolist()
    [9, 4, 7]
    """

    def __init__(self, seed: int) -> None:
        if require_count("seed", seed, at_least=1 - _INTEGER_LIMIT) >= _INTEGER_LIMIT:
            raise InputError(f"seed must be below 2**31, as in R; got {seed}")
        value, scrambled = int(seed) % _WORD, []
        for _ in range(51 + _WORDS):
            value = (69069 * value + 1) % _WORD
            scrambled.append(value)
        self._restore(np.array(scrambled[51:]), _WORDS)

    @classmethod
    def from_state(cls, random_seed: ArrayLike) -> Self:
        """Continue from a saved `.Random.seed`."""
        # R shows the word 0x80000000 as NA.
        state = np.nan_to_num(np.asarray(random_seed, np.float64).ravel(), nan=-_INTEGER_LIMIT)
        if len(state) != _WORDS + 2 or state[0] != _DEFAULT_KIND or not 0 <= state[1] <= _WORDS:
            raise InputError(
                "expected the 626 integers of a .Random.seed under R's default RNGkind: "
                "Mersenne-Twister, Inversion, Rejection"
            )
        stream = cls.__new__(cls)
        stream._restore(state[2:].astype(np.int64) % _WORD, int(state[1]))
        return stream

    @property
    def state(self) -> Indices:
        """The present `.Random.seed`."""
        inner = self._bits.state["state"]
        words = inner["key"].astype(np.uint32).view(np.int32)
        return np.array([_DEFAULT_KIND, inner["pos"], *words], np.int64)

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Vector:
        low, high = _recycled(n, min=min, max=max)
        if (high < low).any():
            raise InputError("runif needs min <= max")
        # R draws nothing for a degenerate law.
        random = high > low
        low[random] += (high - low)[random] * self._uniforms(int(random.sum()))
        return low

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Vector:
        centre, spread = _recycled(n, mean=mean, sd=sd)
        if (spread < 0).any():
            raise InputError("rnorm needs sd >= 0")
        random = spread > 0
        # Two uniforms give each probability more than 32 bits.
        coarse, fine = self._uniforms(2 * int(random.sum())).reshape(-1, 2).T
        centre[random] += spread[random] * ndtri((np.floor(coarse * 2**27) + fine) / 2**27)
        return centre

    def sample(
        self, x: Any, size: int | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> Array:
        """R's `sample`: a whole number `x` stands for 1 to `x`, so subtract 1 to index an array."""
        items = None if np.ndim(x) == 0 else np.asarray(x)
        population = require_count("x", x) if items is None else len(items)
        size = population if size is None else require_count("size", size, at_least=0)
        if size > population and not (replace and population):
            raise InputError(f"cannot take {size} of {population} without replace=True")
        chosen: list[int] | Indices
        if prob is not None:
            chosen = self._weighted(population, size, replace, prob)
        elif replace:
            chosen = self._indices(population, size)
        elif population > _HASHED_POPULATION and size <= population / 2:
            distinct: dict[int, None] = {}
            while len(distinct) < size:
                distinct[self._index(population)] = None
            chosen = list(distinct)
        else:
            chosen = self._without_replacement(population, size)
        positions = np.array(chosen, np.int64)
        return positions + 1 if items is None else items[positions]

    def _restore(self, words: Array, position: int) -> None:
        self._bits = np.random.MT19937(0)
        key = words.astype(np.uint32)
        self._bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": position}}

    def _uniforms(self, count: int) -> Vector:
        return np.maximum(self._bits.random_raw(count) / _WORD, 0.5 / (_WORD - 1))

    def _index(self, population: int) -> int:
        """Uniform below `population`, by rejection from 16 bits of each word."""
        bits = (population - 1).bit_length()
        while True:
            value = 0
            for _ in range(bits // 16 + 1):
                value = value << 16 | self._bits.random_raw() >> 16
            value &= (1 << bits) - 1
            if value < population:
                return value

    def _indices(self, population: int, size: int) -> Indices:
        """`_index` many times. A round tries as many as are wanted, and so draws no spare word."""
        bits, found = (population - 1).bit_length(), np.empty(0, np.int64)
        while wanted := size - len(found):
            values = np.zeros(wanted, np.uint64)
            for words in self._bits.random_raw((wanted, bits // 16 + 1)).T:
                values = values << np.uint64(16) | words >> np.uint64(16)
            tried = (values & np.uint64((1 << bits) - 1)).astype(np.int64)
            found = np.append(found, tried[tried < population])
        return found

    def _without_replacement(self, population: int, size: int) -> list[int]:
        """Each draw's place is taken by the last of the rest."""
        moved: dict[int, int] = {}
        chosen = []
        for left in range(population, population - size, -1):
            place = self._index(left)
            chosen.append(moved.get(place, place))
            moved[place] = moved.get(left - 1, left - 1)
        return chosen

    def _weighted(self, population: int, size: int, replace: bool, prob: ArrayLike) -> list[int]:
        weights = np.asarray(prob, np.float64)
        if weights.shape != (population,) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError(f"prob must be {population} finite weights, none negative")
        if np.count_nonzero(weights) < (1 if replace else size):
            raise InputError("prob has too few positive weights")
        weights = weights / math.fsum(weights)
        if replace and (population * weights > 0.1).sum() > _MOST_WEIGHTED_WITH_REPLACEMENT:
            raise InputError("R's weighted sample with replacement is matched up to 200 values")
        order = _descending_heap_order(weights.tolist())
        chosen = []
        for uniform in self._uniforms(size):
            cumulative = np.cumsum(weights[order])
            place = int(np.searchsorted(cumulative[:-1], uniform * cumulative[-1]))
            chosen.append(order[place] if replace else order.pop(place))
        return chosen


def _recycled(n: int, **parameters: ArrayLike) -> list[Vector]:
    require_count("n", n, at_least=0)
    vectors = [np.asarray(value, np.float64).ravel() for value in parameters.values()]
    if not all(vector.size and np.isfinite(vector).all() for vector in vectors):
        raise InputError(f"{' and '.join(parameters)} must be finite numbers")
    return [np.tile(vector, -(-n // len(vector)))[:n] for vector in vectors]


def _descending_heap_order(values: list[float]) -> list[int]:
    """Textbook heapsort, which leaves tied weights in the same order as R does."""
    order = list(range(len(values)))

    def sift(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and values[order[child + 1]] < values[order[child]]:
                child += 1
            if values[order[child]] >= values[order[parent]]:
                return
            order[parent], order[child] = order[child], order[parent]
            parent = child

    for parent in reversed(range(len(order) // 2)):
        sift(parent, len(order))
    for end in reversed(range(1, len(order))):
        order[0], order[end] = order[end], order[0]
        sift(0, end)
    return order
