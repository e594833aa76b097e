"""The graphical lasso from the rows, on more variables than a dense matrix could hold.

One pass finds the strong correlations, and those split the problem into components. A small one
goes to the dense solver. A large one is solved on a sparse factor, and the pairs outside that are
then shown to meet the optimality conditions too.
"""

import itertools
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.errors import ConvergenceError
from workbench.kernels.components import bundles
from workbench.kernels.sparse_factor import factorize, selected_inverse, walk_factor
from workbench.methods.graphical_lasso.screening import (
    correlations_of,
    doubtful_pairs,
    strong_pairs,
)
from workbench.methods.graphical_lasso.solver import BUNDLE, graphical_lasso
from workbench.runtime.memory import require_memory
from workbench.runtime.threads import checkpoint, thread_map

# From this many variables on, a correlation matrix costs more than it saves.
FEWEST_FROM_ROWS = 5000
_LARGEST_DENSE = 1000
# Correlations are kept from this share below the penalty, and up to this many for each variable.
_SLACK, _MOST_KEPT = 1 / 8, 200
# A dense solver is the quicker once a factorisation takes this many operations for each pair.
_DENSE_WORK = 0.1
_REMEMBERED, _COLUMNS_AT_ONCE = 10, 4096


class Optimum(NamedTuple):
    precision: scipy.sparse.sparray
    steps: int
    residual: float


class _Question(NamedTuple):
    penalty: float
    diagonal: float
    tol: float
    max_iter: int


def lasso_from_rows(
    columns: Matrix, penalty: float, diagonal: float, tol: float, max_iter: int
) -> Optimum:
    """`columns` holds a row of unit length for each variable. `diagonal` is that part's penalty."""
    p, question = len(columns), _Question(penalty, diagonal, tol, max_iter)
    if (pairs := strong_pairs(columns, penalty * (1 - _SLACK), _MOST_KEPT * p)) is None:
        return _dense(columns, question, f"over {_MOST_KEPT * p:,} pairs are near the penalty")
    ends = divmod(pairs, p)
    strong = scipy.sparse.csr_array((correlations_of(columns, *ends), ends), (p, p))
    _, labels = scipy.sparse.csgraph.connected_components(abs(strong) > penalty, directed=False)

    def solve(nodes: Indices) -> Optimum:
        own = columns if len(nodes) == p else columns[nodes]
        if len(nodes) <= _LARGEST_DENSE:
            return _dense(own, question)
        return _on_a_factor(own, strong[nodes][:, nodes].tocoo(), question)

    groups = bundles(labels, BUNDLE, least=2)
    large = [nodes for nodes in groups if len(nodes) > _LARGEST_DENSE]
    parts = [*map(solve, large), *thread_map(solve, groups[len(large) :])]
    alone = np.flatnonzero(np.bincount(labels)[labels] == 1)
    blocks = [
        *(part.precision for part in parts),
        scipy.sparse.eye_array(len(alone)) / (1 + diagonal),
    ]
    back = np.argsort(np.concatenate([*groups, alone]))
    return Optimum(
        scipy.sparse.block_diag(blocks, "csr")[back][:, back],
        max((part.steps for part in parts), default=0),
        max((part.residual for part in parts), default=0.0),
    )


def _dense(columns: Matrix, question: _Question, because: str = "") -> Optimum:
    if because:
        what = f"since {because}, the graphical lasso on {len(columns):,} connected variables"
        require_memory(4 * len(columns) ** 2, what, "raise the penalty")
    correlation = columns @ columns.T
    np.fill_diagonal(correlation, 1.0)
    penalty, diagonal, tol, max_iter = question
    found = graphical_lasso(correlation, penalty, diagonal, tol=tol, max_sweeps=max_iter)
    return Optimum(found.precision(sparse=True), found.sweeps, found.residual)


def _on_a_factor(columns: Matrix, strong: scipy.sparse.coo_array, question: _Question) -> Optimum:
    """The working pairs grow until every other pair is proved to need no edge."""
    p, penalty, steps, precision = len(columns), question.penalty, 0, None
    first, second = (end.astype(np.int64) for end in strong.coords)
    working = (first * p + second)[np.abs(strong.data) > penalty]
    earlier = strong.T.tocsr()
    neighbors = earlier.indptr.astype(np.int64), earlier.indices.astype(np.int64)
    while True:
        factor = _Factor(p, *divmod(working, p))
        if factor.work > _DENSE_WORK * p * p:
            return _dense(columns, question, f"its factor has {factor.size:,} entries or more")
        try:
            (precision, taken, residual), variances = factor.solve(columns, question, precision)
        except ConvergenceError:
            return _dense(columns, question, "it is too ill-conditioned for a sparse factor")
        steps += taken
        rows = precision.indptr.astype(np.int64), precision.indices.astype(np.int64), precision.data
        known = columns, rows, neighbors, variances, penalty, _SLACK * penalty
        spans = itertools.pairwise([*range(0, p, _COLUMNS_AT_ONCE), p])
        found = thread_map(lambda task: doubtful_pairs(*task), [(*known, *span) for span in spans])
        doubtful = np.setdiff1d(np.concatenate(found), working)
        if not doubtful.size:
            return Optimum(precision, steps, residual)
        if doubtful[0] < 0:
            return _dense(columns, question, "its correlations fade too slowly along the graph")
        working = np.append(working, doubtful)


class _Factor:
    """The pattern of the factor for the pairs `first` and `second`, in minimum degree order."""

    def __init__(self, p: int, first: Indices, second: Indices) -> None:
        self.p, every = p, np.arange(p)
        self.first, self.second = np.append(every, first), np.append(every, second)
        dominant = self._matrix(np.where(self.first == self.second, p, -1.0)).tocsc()
        # SuperLU gives its ordering only with a factor, so it is asked for the roughest.
        options = {"drop_tol": 1, "fill_factor": 1, "options": {"SymmetricMode": True}}
        place = scipy.sparse.linalg.spilu(dominant, permc_spec="MMD_AT_PLUS_A", **options).perm_c
        self._ends = np.sort([place[self.first], place[self.second]], axis=0).astype(np.int64)
        lower = scipy.sparse.csr_array((np.ones(len(self.first)), self._ends[::-1]), (p, p))
        self._lower = lower.indptr.astype(np.int64), lower.indices.astype(np.int64)
        self._counts, most = np.zeros(p, np.int64), int(_DENSE_WORK**0.5 * p**1.5)
        self.size = walk_factor(*self._lower, self._counts, every[:0], most)
        self.work = float(np.square(self._counts, dtype=float).sum())

    def solve(
        self, columns: Matrix, question: _Question, start: scipy.sparse.sparray | None
    ) -> tuple[Optimum, Vector]:
        """By proximal gradient steps of Barzilai and Borwein's length. Also gives diag(inv(K))."""
        p, starts = self.p, np.append(0, np.cumsum(self._counts))
        require_memory(
            5 * self.size, f"a sparse factor of {self.size:,} entries", "raise the penalty"
        )
        walk_factor(
            *self._lower, starts[:-1].copy(), rows := np.empty(self.size, np.int64), self.size
        )
        entries = np.repeat(np.arange(p), self._counts) * p + rows
        places = np.searchsorted(entries, self._ends[0] * p + self._ends[1])
        off = self.first != self.second
        cov = np.where(
            off, correlations_of(columns, self.first, self.second), 1 + question.diagonal
        )
        limits, times = question.penalty * off, 1.0 + off
        x = np.where(off, 0.0, 1 / cov) if start is None else start[self.first, self.second]
        gradient, length, values = np.zeros(len(x)), 0.0, [np.inf]
        for step in range(question.max_iter):
            checkpoint()
            pulled, factor = x - length * gradient, np.zeros(self.size)
            factor[places] = trial = pulled - np.clip(pulled, -length * limits, length * limits)
            value = times @ (cov * trial + limits * np.abs(trial)) - factorize(starts, rows, factor)
            if not value <= max(values) + 1e-12 * p:
                length /= 2
                continue
            inverse = selected_inverse(starts, rows, factor)[places]
            moved, turned = trial - x, cov - inverse - gradient
            x, gradient, values = trial, cov - inverse, [*values[step == 0 :], value][-_REMEMBERED:]
            misses = np.abs(gradient + limits * np.sign(x)) - limits * (x == 0)
            if (residual := float(misses.max())) <= 0.9 * question.tol:
                return Optimum(self._matrix(x), step, residual), inverse[:p]
            bend = times @ (moved * turned)
            length = bend / (times @ turned**2) if bend > 0 else 1.0
        raise ConvergenceError

    def _matrix(self, values: Vector) -> scipy.sparse.csr_array:
        upper = scipy.sparse.csr_array((values, (self.first, self.second)), (self.p, self.p))
        whole = (upper + scipy.sparse.triu(upper, 1).T).tocsr()
        whole.sort_indices()
        return whole
