"""Binary items from a known Ising model."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from workbench.arrays import Indices, Matrix, Vector
from workbench.core.graph import Graph, HasGraph
from workbench.core.result import Result
from workbench.core.specification import Specification, resolve_seed
from workbench.core.summary import Summary
from workbench.data.square import MatrixSetting
from workbench.errors import InputError
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Count, require_count, require_number

_MOST_ENUMERATED = 16


def _weights(name: str, weights: object) -> MatrixSetting:
    if np.diag((matrix := MatrixSetting(weights, name)).values).any():
        raise InputError("weights must have a zero diagonal; an item's own term is its threshold")
    return matrix


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IsingSimulation(Result, HasGraph):
    """Independent rows of zeros and ones, with the model that they came from."""

    design: "IsingDesign"
    seed: int
    names: tuple[str, ...]
    weights: Matrix
    thresholds: Vector
    values: Indices

    @property
    def data(self) -> pd.DataFrame:
        """The rows as a table of your own."""
        return pd.DataFrame(self.values, columns=list(self.names), copy=True)

    def _graph(self) -> Graph:
        return Graph.of_matrices(
            self.names, "conditional", self.weights, "log_odds_ratio", log_odds_ratio=self.weights
        )

    def summary(self) -> Summary:
        facts = {"observations": len(self.values), **self.graph.facts(), "seed": self.seed}
        return Summary(repr(self.design), facts, {"True edges": self.edges()})


@dataclass(frozen=True, repr=False)
class IsingDesign(Specification):
    """Zeros and ones with P(x) proportional to exp(sum t_i x_i + sum_{i < j} w_ij x_i x_j).

    Up to 16 items are drawn exactly. With more, each row is the end of its own Gibbs chain.

    Parameters
    ----------
    weights : matrix
        The symmetric matrix of the w_ij, with a zero diagonal.
    thresholds : float or sequence of float, optional
        The t_i: one number, or one for each item. By default they make each item 1 in half the
        rows.
    sweeps : int
        The length of each Gibbs chain. Strong weights on a dense graph can need more.
    """

    weights: Annotated[MatrixSetting | ArrayLike, _weights]
    thresholds: ArrayLike | None = None
    _: KW_ONLY
    sweeps: Count = 200

    def __post_init__(self) -> None:
        super().__post_init__()
        if (given := self.thresholds) is None:
            return
        names = self._matrix.names
        if isinstance(given, pd.Series) and set(map(str, given.index)) == set(names):
            given = given.rename(str)[list(names)]
        values = [require_number("each threshold", t) for t in np.asarray(given, object).ravel()]
        if len(values) not in (1, len(names)):
            raise InputError(f"thresholds must be one number or {len(names)}, got {len(values)}")
        self.normalize(thresholds=tuple(values))

    def sample(self, n: int, *, seed: int | None = None) -> IsingSimulation:
        """Draw `n` rows. Without a seed, one is drawn and recorded."""
        n, rng = require_count("n", n), np.random.default_rng(seed := resolve_seed(seed))
        p = len(weights := self._matrix.values)
        require_memory(3 * n * p, f"a sample of {n:,} by {p:,}")
        given = -weights.sum(axis=0) / 2 if self.thresholds is None else self.thresholds
        thresholds = np.full(p, given, float)
        if p <= _MOST_ENUMERATED:
            states = np.arange(2**p)[:, None] >> np.arange(p) & 1
            energy = states @ thresholds + np.sum(states @ weights * states, axis=1) / 2
            values = rng.choice(states, n, p=scipy.special.softmax(energy))
        else:
            items, partners = rng.integers(0, 2, (p, n)), list(map(np.flatnonzero, weights))
            for item in list(range(p)) * self.sweeps:
                logits = thresholds[item] + weights[item, partners[item]] @ items[partners[item]]
                items[item] = rng.random(n) < scipy.special.expit(logits)
            values = items.T.copy()
        return IsingSimulation(
            design=self,
            seed=seed,
            names=self._matrix.names,
            weights=weights,
            thresholds=thresholds,
            values=values,
        )

    @property
    def _matrix(self) -> MatrixSetting:
        assert isinstance(self.weights, MatrixSetting)
        return self.weights
