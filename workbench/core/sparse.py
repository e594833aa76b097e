"""Holding a result's sparse matrices sparsely."""

from typing import Any

import numpy as np
import scipy

from workbench.arrays import Array, locked
from workbench.runtime.memory import require_memory

# A smaller or fuller matrix is kept as it is, because converting it would save next to nothing.
SMALLEST_SPARSE, _FULLEST = 100, 0.25
# Over more variables, a sparse result is exported as lists of entries and not as matrices.
MOST_EXPORTED = 1000


class HeldSparsely:
    """A dataclass field that takes a dense or a sparse matrix, and is a dense one when read.

    The instance keeps the compact form under the field's own name, where `held` finds it.
    """

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, matrix: Any) -> None:
        large = (
            isinstance(matrix, np.ndarray) and matrix.ndim == 2 and len(matrix) >= SMALLEST_SPARSE
        )
        if large and np.count_nonzero(matrix) <= _FULLEST * matrix.size:
            matrix = scipy.sparse.csr_array(matrix)
        vars(instance)[self._name] = matrix

    def __get__(self, instance: object, _owner: type) -> Array:
        if instance is None:
            # This tells `dataclass` that the field has no default.
            raise AttributeError(self._name)
        state, dense = vars(instance), f"dense {self._name}"
        if isinstance(matrix := state[self._name], np.ndarray):
            return matrix
        if dense not in state:
            p = matrix.shape[0]
            require_memory(p * p, f"a dense matrix over {p:,} variables", "use edges()")
            state[dense] = locked(matrix.toarray())
        found: Array = state[dense]
        return found


def held(result: object, name: str) -> Any:
    """A field as it is stored, which may be a SciPy sparse array."""
    return vars(result)[name]
