"""What all designs share: `truth` and `sample`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.arrays import Matrix
from workbench.core.specification import Specification, resolve_seed
from workbench.data.tables import placeholder_names
from workbench.methods.designs.result import Simulation, Truth
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Count, require_count

LAW_STREAM, _DATA_STREAM = 0, 1


@dataclass(frozen=True, repr=False)
class Design(Specification, ABC):
    """An immutable recipe for a normal law with mean zero."""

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
        noise = np.random.default_rng([seed, _DATA_STREAM]).standard_normal((n, p))
        values = noise @ np.linalg.cholesky(truth.covariance).T
        return Simulation(**{**truth.__getstate__(), "seed": seed}, values=values)


@dataclass(frozen=True, repr=False)
class SizedDesign(Design):
    """A design on `p` variables named V1, V2 and so on.

    A random graph is drawn afresh from each sample's seed, unless `graph_seed` fixes it.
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
