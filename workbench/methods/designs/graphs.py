"""Designs that start from an undirected graph."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from workbench.arrays import Mask
from workbench.errors import InputError
from workbench.methods.designs import random_graphs
from workbench.methods.designs.base import LAW_STREAM, SizedDesign
from workbench.methods.designs.result import Truth
from workbench.runtime.settings import (
    Count,
    CountFromZero,
    Number,
    Probability,
    require_number,
)

STRENGTH, MARGIN = 0.3, 0.2


def require_usable_weights(strength: float, margin: float) -> None:
    if strength == 0:
        raise InputError("strength must not be 0, which would remove every edge")
    require_number("margin", margin, above=1e-8 * abs(strength))


@dataclass(frozen=True, repr=False)
class UndirectedDesign(SizedDesign):
    """A design whose precision has one value on every edge of a graph.

    Parameters
    ----------
    strength : float
        The precision's entry on each edge, before rescaling to unit variances. A positive one gives
        negative partial correlations, as in `huge.generator`.
    margin : float
        The precision's smallest eigenvalue before that rescaling, which a constant diagonal sets. A
        smaller one gives stronger partial correlations.
    """

    strength: Number = field(default=STRENGTH, kw_only=True)
    margin: Number = field(default=MARGIN, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_usable_weights(self.strength, self.margin)

    @abstractmethod
    def draw_graph(self, rng: np.random.Generator) -> Mask: ...

    def node_groups(self) -> dict[str, str] | None:
        return None

    def truth(self, seed: int | None = None) -> Truth:
        seed = self.law_seed(seed)
        return self.truth_on(self.draw_graph(np.random.default_rng([seed, LAW_STREAM])), seed)

    def truth_on(self, graph: Mask, seed: int) -> Truth:
        law = random_graphs.law_on_graph(graph, self.strength, self.margin)
        return self.as_truth(seed, self.names, law, groups=self.node_groups())


@dataclass(frozen=True, repr=False)
class BandDesign(UndirectedDesign):
    """Edges between nodes at most `bandwidth` steps apart: along a line, a lattice or a ring.

    Parameters
    ----------
    bandwidth : int
        The greatest number of steps between two nodes that are joined.
    width : int, optional
        If given, the nodes fill a lattice in rows of this length.
    rewire : float, optional
        If given, the line is closed into a ring, and each edge has one end moved to a random node
        with this probability. That gives a small world (Watts and Strogatz).
    """

    bandwidth: CountFromZero = 1
    width: Count | None = field(default=None, kw_only=True)
    rewire: Probability | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width is not None and self.rewire is not None:
            raise InputError("width makes a lattice and rewire a small world, so choose one")

    def draw_graph(self, rng: np.random.Generator) -> Mask:
        if self.rewire is not None:
            return random_graphs.small_world_graph(self.p, self.bandwidth, self.rewire, rng)
        return random_graphs.band_graph(self.p, self.bandwidth, self.width)


@dataclass(frozen=True, repr=False)
class ScaleFreeDesign(UndirectedDesign):
    """A graph that grows by preferential attachment (Barabási and Albert).

    Parameters
    ----------
    attachments : int
        The number of edges that each new node brings.
    """

    attachments: Count = 1

    def draw_graph(self, rng: np.random.Generator) -> Mask:
        return random_graphs.preferential_graph(self.p, self.attachments, rng)


@dataclass(frozen=True, repr=False)
class RandomGraphDesign(UndirectedDesign):
    """A graph in which each pair is an edge independently of the others.

    Parameters
    ----------
    probability : float, optional
        The probability of each edge. By default it is 3/p.
    """

    probability: Probability | None = None

    @property
    def edge_probability(self) -> float:
        return min(1.0, 3 / self.p) if self.probability is None else self.probability

    def draw_graph(self, rng: np.random.Generator) -> Mask:
        one_group = random_graphs.blocks(self.p, 1)
        return random_graphs.block_random_graph(one_group, self.edge_probability, rng)


@dataclass(frozen=True, repr=False)
class GroupedDesign(UndirectedDesign):
    """A design whose nodes fall into groups.

    Parameters
    ----------
    groups : int, optional
        The number of groups of consecutive nodes, between which there is no edge. By default there
        is one for every 20 nodes, and at least two.
    """

    groups: Count | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.groups or 0) > self.p:
            raise InputError(f"{self.p} variables cannot form {self.groups} groups")

    @property
    def group_count(self) -> int:
        return self.groups or min(self.p, max(2, math.ceil(self.p / 20)))

    def node_groups(self) -> dict[str, str]:
        membership = random_graphs.blocks(self.p, self.group_count)
        return {name: f"group {k + 1}" for name, k in zip(self.names, membership, strict=True)}


@dataclass(frozen=True, repr=False)
class HubDesign(GroupedDesign):
    """Disjoint stars: the first node of each of the `groups` is joined to the rest of it."""

    def draw_graph(self, rng: np.random.Generator) -> Mask:
        return random_graphs.star_graph(random_graphs.blocks(self.p, self.group_count))


@dataclass(frozen=True, repr=False)
class ClusterDesign(GroupedDesign):
    """A random graph within each of the `groups`.

    Parameters
    ----------
    probability : float, optional
        The probability of each edge within a group. The default is huge's: 6 over the size of a
        group, or 0.3 for groups of more than 30 nodes.
    """

    probability: Probability | None = None

    @property
    def edge_probability(self) -> float:
        if self.probability is not None:
            return self.probability
        size = self.p / self.group_count
        return 0.3 if size > 30 else min(1.0, 6 / size)

    def draw_graph(self, rng: np.random.Generator) -> Mask:
        membership = random_graphs.blocks(self.p, self.group_count)
        return random_graphs.block_random_graph(membership, self.edge_probability, rng)
