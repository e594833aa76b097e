"""Designs that start from a directed acyclic graph."""

import math
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from workbench.arrays import SINGULAR, to_correlation
from workbench.errors import InputError
from workbench.methods.designs.base import LAW_STREAM, SizedDesign
from workbench.methods.designs.random_graphs import dag_effects, law_of_dag
from workbench.methods.designs.result import Truth
from workbench.runtime.settings import Probability, number, require_number


@dataclass(frozen=True, repr=False)
class RandomDAGDesign(SizedDesign):
    """X = A X + e with standard normal e; the true graph is the DAG's moral graph.

    Parameters
    ----------
    probability : float, optional
        The probability of each possible arrow, from an earlier node to a later one. By default p
        arrows are expected.
    effect_range : pair of float
        The range over which an effect's size is uniform. Its sign is random.
    """

    probability: Probability | None = None
    effect_range: tuple[float, float] = field(default=(0.3, 0.8), kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.shape(self.effect_range) != (2,):
            raise InputError(f"effect_range must be two numbers, got {self.effect_range!r}")
        low = require_number("the smallest effect", self.effect_range[0], above=0)
        # Equal sizes could cancel, and remove an edge of the moral graph.
        high = require_number("the largest effect", self.effect_range[1], above=low)
        self.normalize(effect_range=(low, high))

    @property
    def parent_count(self) -> int:
        """How many leading nodes may be parents."""
        return self.p

    def truth(self, seed: int | None = None) -> Truth:
        seed, parents = self.law_seed(seed), self.parent_count
        candidates = parents * self.p - parents * (parents + 1) // 2
        chance = self.p / max(candidates, 1) if self.probability is None else self.probability
        rng = np.random.default_rng([seed, LAW_STREAM])
        effects = dag_effects(self.p, parents, chance, self.effect_range, rng)
        with np.errstate(all="ignore"):
            covariance, precision = law_of_dag(effects)
        finite = np.isfinite(covariance).all()
        if not finite or np.linalg.eigvalsh(to_correlation(covariance))[0] < SINGULAR:
            raise InputError(
                "effects compound along so many paths that the covariance is numerically "
                "singular; lower the probability or effect_range"
            )
        return self.as_truth(seed, self.names, (covariance, precision), effects=effects)


@dataclass(frozen=True, repr=False)
class HubDAGDesign(RandomDAGDesign):
    """A random DAG in which only the leading nodes, the hubs, may be parents.

    Parameters
    ----------
    fraction : float
        The proportion of the nodes that are hubs, rounded up to a whole number of them.
    """

    fraction: Annotated[float, number(above=0, at_most=1)] = field(default=0.25, kw_only=True)

    @property
    def parent_count(self) -> int:
        # Rounding first keeps 0.28 * 25 at 7.
        return max(1, math.ceil(round(self.fraction * self.p, 9)))
