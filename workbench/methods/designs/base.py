"""What all designs share: `truth` and `sample`."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from scipy.special import ndtri

from workbench.arrays import Matrix, Vector
from workbench.core.specification import Specification, resolve_seed
from workbench.data.tables import placeholder_names
from workbench.errors import InputError
from workbench.methods.counts.law import CountLaw, DiscreteWeibull
from workbench.methods.designs.result import Simulation, Truth
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Count, CountFromTwo, number, require_count

LAW_STREAM, _DATA_STREAM = 0, 1
Rows = Literal["normal", "t", "categorical", "binary", "count"]
_COUNTS = DiscreteWeibull(0.8, 1.2)


@dataclass(frozen=True, repr=False)
class Design(Specification, ABC):
    """An immutable recipe for a normal law with mean zero, and for rows that are made from it.

    The truth is always that of the normal rows.

    Parameters
    ----------
    rows : {"normal", "t", "categorical", "binary", "count"}
        What each normal row is turned into. For "t" it is divided by the root of a chi-squared
        variable over its degrees of freedom. For "categorical" each cell is cut into equally likely
        codes from 0, and for "binary" into two. For "count" each cell becomes the same quantile of
        `counts`.
    df : float
        The degrees of freedom of "t" rows.
    levels : int
        The number of codes in "categorical" rows.
    counts : DiscreteWeibull
        The distribution of the cells of "count" rows.
    """

    _: KW_ONLY
    rows: Rows = "normal"
    df: Annotated[float, number(at_least=0.5)] = 3.0
    levels: CountFromTwo = 3
    counts: CountLaw = _COUNTS

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, kind in (("df", "t"), ("levels", "categorical"), ("counts", "count")):
            if self.rows != kind and getattr(self, name) != getattr(Design, name):
                raise InputError(f'{name} has no use unless rows="{kind}"')

    @abstractmethod
    def truth(self, seed: int | None = None) -> Truth:
        """The law alone: the same as that of `sample(n, seed=seed)`, whatever n is."""

    def as_truth(
        self, seed: int | None, names: tuple[str, ...], law: tuple[Matrix, Matrix], **more: Any
    ) -> Truth:
        """`law` holds the covariance and the precision."""
        cov, inverse = law
        return Truth(design=self, seed=seed, names=names, covariance=cov, precision=inverse, **more)

    def sample(self, n: int, *, seed: int | None = None) -> Simulation:
        """Draw `n` rows. Without a seed, one is drawn and recorded."""
        n, seed = require_count("n", n), resolve_seed(seed)
        truth = self.truth(seed)
        p = len(truth.names)
        require_memory(3 * n * p, f"a sample of {n:,} by {p:,}")
        rng = np.random.default_rng([seed, _DATA_STREAM])
        normal = rng.standard_normal((n, p)) @ np.linalg.cholesky(truth.covariance).T
        values = self._of_its_kind(normal, np.sqrt(truth.covariance.diagonal()), rng)
        return Simulation(**{**truth.__getstate__(), "seed": seed}, values=values)

    def _of_its_kind(self, normal: Matrix, spread: Vector, rng: np.random.Generator) -> Matrix:
        if self.rows == "normal":
            return normal
        if self.rows == "t":
            return normal / np.sqrt(rng.chisquare(self.df, (len(normal), 1)) / self.df)
        if self.rows == "count":
            return self.counts.over(*normal.shape).of_normal(normal / spread)
        levels = 2 if self.rows == "binary" else self.levels
        return np.digitize(normal / spread, ndtri(np.arange(1, levels) / levels)) * 1.0


@dataclass(frozen=True, repr=False)
class SizedDesign(Design):
    """A design on `p` variables named V1, V2 and so on.

    Parameters
    ----------
    p : int
        The number of variables, which are named V1, V2 and so on.
    graph_seed : int, optional
        A seed that fixes whatever is random in the true model. By default that is drawn afresh from
        each sample's seed.
    """

    p: Count
    graph_seed: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(
            graph_seed=None if self.graph_seed is None else resolve_seed(self.graph_seed)
        )
        require_memory(8 * self.p**2, f"a design on {self.p:,} variables")

    @property
    def names(self) -> tuple[str, ...]:
        return placeholder_names(self.p)

    def law_seed(self, seed: int | None) -> int:
        return resolve_seed(seed) if self.graph_seed is None else self.graph_seed
