"""R's `sample`, written a second time, so that folds and resamples are not taken on trust."""

from collections.abc import Sequence

import numpy as np

from workbench.arrays import Indices, Vector

_WORD = 2**32


class Stream:
    """Starts from `set.seed(start)`, or from a saved `.Random.seed`."""

    def __init__(self, start: int | Sequence[int]) -> None:
        if isinstance(start, Sequence):
            place, key = start[1], [word % _WORD for word in start[2:]]
        else:
            words = [int(start)]
            for _ in range(50 + 625):
                words.append((69069 * words[-1] + 1) % _WORD)
            place, key = 624, words[-624:]
        self._twister = np.random.RandomState()
        self._twister.set_state(("MT19937", np.array(key, np.uint32), place, 0, 0.0))

    def sample(self, n: int, size: int | None = None) -> Indices:
        """Different numbers from 1 to n."""
        left, drawn = list(range(1, n + 1)), []
        for _ in range(n if size is None else size):
            drawn.append(left[at := self._below(len(left))])
            left[at] = left[-1]
            left.pop()
        return np.array(drawn)

    def uniforms(self, count: int) -> Vector:
        return self._twister.randint(_WORD, size=count, dtype=np.int64) / _WORD

    def resample(self, n: int, size: int | None = None) -> Indices:
        """`size` numbers from 1 to n, by default n of them, with replacement."""
        found, size = np.empty(0, np.int64), size or n
        while len(found) < size:
            tried = self._tries(n, size - len(found))
            found = np.append(found, tried[tried < n])
        return found + 1

    def _below(self, n: int) -> int:
        while (tried := int(self._tries(n, 1)[0])) >= n:
            pass
        return tried

    def _tries(self, n: int, count: int) -> Indices:
        """Each joins the top 16 bits of some words, and keeps as many bits as n needs."""
        bits = (n - 1).bit_length()
        halves = self._twister.randint(_WORD, size=(count, bits // 16 + 1), dtype=np.int64) >> 16
        return np.asarray(halves @ 65536 ** np.arange(bits // 16, -1, -1) % 2**bits)
