"""A sparse matrix in the form that compiled code takes."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Vector


class SparseRows(NamedTuple):
    starts: Indices
    members: Indices
    values: Vector

    @classmethod
    def empty(cls, p: int) -> "SparseRows":
        return cls(np.zeros(p + 1, np.int64), np.empty(0, np.int64), np.empty(0))

    def row_indices(self) -> Indices:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
