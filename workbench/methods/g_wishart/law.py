"""The G-Wishart law."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Mask, Matrix, diagonal_units, locked
from workbench.core.answers import traced
from workbench.core.graph_setting import ConditionalGraph, GraphSetting
from workbench.core.result import NATIVE
from workbench.core.specification import Specification, resolve_seed
from workbench.data.factors import root_or_none
from workbench.data.inputs import as_data
from workbench.data.square import MatrixSetting, symmetric_points
from workbench.errors import ConvergenceError, InputError
from workbench.methods.g_wishart.constant import one_chord_log_constant, summarize
from workbench.methods.g_wishart.elimination import Elimination, eliminate, perfect_sequence
from workbench.methods.g_wishart.gibbs import fixed_graph_target, thinned_draws
from workbench.methods.g_wishart.result import LogConstant
from workbench.methods.g_wishart.rows import RowSampler
from workbench.methods.wishart.scales import Scale, scale_over
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.r.packages.bdgraph.adapter import BDGRAPH
from workbench.runtime.hashing import fingerprint
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import number, require_choice, require_count

ShapeParameter = Annotated[float, number(above=2)]
SamplingMethod = Literal["auto", "exact", "gibbs"]
Vertices = tuple[str, ...]

# Fewer effective draws than this, or than this share, cannot vouch for their own error.
_FEWEST_EFFECTIVE, _SMALLEST_EFFECTIVE_SHARE = 200, 0.002
_PILOT_DRAWS = 500
_SMALLEST_ACCEPTANCE = {"auto": 0.01, "exact": 1e-4}
_GNORM_REPEATS = 20
# A structural zero may be this large on the correlation scale.
_ROUNDING = 1e-7


@dataclass(frozen=True, repr=False)
class GWishart(Specification):
    """The law with density proportional to det(K)^((b - 2)/2) exp(-tr(scale K)/2), for b > 2.

    K is positive definite, and zero off the graph. On the complete graph this is Wishart(b + p - 1,
    scale^-1).

    Parameters
    ----------
    adjacency : graph
        The conditional graph: a fit, an adjacency matrix or a list of pairs.
    b : float
        The shape, above 2.
    scale : float or matrix, optional
        The positive definite matrix in the exponent; a number c means c I. By default it is the
        identity.
    """

    adjacency: ConditionalGraph
    b: ShapeParameter = 3.0
    scale: Scale | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        scale_over(self.scale, self.names)

    @classmethod
    def backends(cls) -> tuple[str, ...]:
        return NATIVE, BDGRAPH

    @cached_property
    def names(self) -> Vertices:
        """The graph's variables, or the scale's if the graph is only a list of pairs."""
        if isinstance(self.scale, MatrixSetting) and isinstance(self._adjacency.given, tuple):
            return self.scale.names
        return self._adjacency.own_names()

    @cached_property
    def mask(self) -> Mask:
        return locked(self._adjacency.over(self.names))

    @cached_property
    def scale_matrix(self) -> Matrix:
        return locked(np.array(scale_over(self.scale, self.names)))

    @property
    def p(self) -> int:
        return len(self.mask)

    @property
    def decomposable(self) -> bool:
        return not self._elimination.fill_count

    def cliques(self) -> list[Vertices]:
        """The maximal cliques; in a perfect sequence if the graph is decomposable."""
        if self.decomposable:
            found = [clique for clique, _ in perfect_sequence(self._elimination)]
        else:
            import networkx as nx

            found = sorted(map(sorted, nx.find_cliques(nx.from_numpy_array(self.mask))))
        return [self._named(clique) for clique in found]

    def separators(self) -> list[Vertices]:
        """What each clique after the first shares with those before it."""
        if not self.decomposable:
            raise InputError("only a decomposable graph has a perfect sequence of cliques")
        return [self._named(shared) for _, shared in perfect_sequence(self._elimination)[1:]]

    def posterior(self, data: object) -> Self:
        """W_G(b + m, scale + n S), where m is n, less one if the mean is estimated."""
        checked, purpose = as_data(data), "the G-Wishart posterior"
        return dataclasses.replace(
            self,
            adjacency=_frame(self._adjacency.over(checked.names), checked.names),
            b=self.b + checked.degrees_of_freedom(purpose),
            scale=self._scale_over(checked.names) + checked.require_n(purpose) * checked.covariance,
        )

    def log_constant(
        self, *, draws: int = 100_000, seed: int | None = None, backend: str = NATIVE
    ) -> LogConstant:
        """The log of the density's integral over the diagonal and the edges.

        It is exact on a graph that is decomposable or one edge short of it. Otherwise it is
        estimated from `draws` weighted draws, or refused if their weights have collapsed.
        """
        require_choice("backend", backend, self.backends())
        draws, seed = require_count("draws", draws, at_least=_GNORM_REPEATS), resolve_seed(seed)
        require_memory(3 * draws, f"{draws:,} draws", "ask for fewer")
        solve = self._constant if backend == NATIVE else self._gnorm
        found, origin = traced(lambda: solve(draws, seed), backend, seed, self.fingerprint)
        value, error, method, effective = found
        return LogConstant(
            value=value,
            standard_error=error,
            method=method,
            effective_draws=effective,
            provenance=dataclasses.replace(origin, seed=seed if error else None),
        )

    def log_evidence(
        self, data: object, *, draws: int = 100_000, seed: int | None = None
    ) -> LogConstant:
        """The log marginal likelihood, (2 pi)^(-m p/2) times the ratio of the two constants."""
        posterior, seed = self.posterior(data), resolve_seed(seed)
        above = posterior.log_constant(draws=draws, seed=seed)
        below = self.log_constant(draws=draws, seed=seed ^ 1)
        normal = (posterior.b - self.b) * self.p / 2 * math.log(2 * math.pi)
        return dataclasses.replace(
            above,
            value=above.value - below.value - normal,
            standard_error=math.hypot(above.standard_error, below.standard_error),
        )

    def log_density(
        self, matrix: ArrayLike, *, normalized: bool = True, seed: int = 0
    ) -> float | Array:
        """The log density at one matrix, or at each of a stack; -inf outside the law's support.

        Where the constant is estimated, every value carries the error of `log_constant(seed=seed)`.
        """
        points = self.checked_stack(matrix)
        off_graph = ~(self.mask | np.eye(self.p, dtype=bool))
        values = np.full(len(points), -np.inf)
        for index, point in enumerate(points):
            if (root := root_or_none(point)) is not None:
                units = diagonal_units(point)
                if (np.abs(point / units)[off_graph] <= _ROUNDING).all():
                    values[index] = (self.b - 2) * np.log(root.diagonal()).sum()
                    values[index] -= np.sum(self.scale_matrix * point) / 2
        values -= _log_constant(self, seed) if normalized else 0.0
        return float(values[0]) if np.ndim(matrix) == 2 else values

    def density(self, matrix: ArrayLike, *, seed: int = 0) -> float | Array:
        return np.exp(self.log_density(matrix, seed=seed))

    @property
    def mean(self) -> Matrix:
        """The mean in closed form, which exists only on a decomposable graph."""
        if not self.decomposable:
            raise InputError(
                "the mean has a closed form on decomposable graphs only; average draws"
            )
        return self._rows.decomposable_mean()

    @cached_property
    def acceptance_rate(self) -> float:
        """The share of draws that the exact sampler keeps, as a short trial estimates it."""
        if self.decomposable:
            return 1.0
        return float(np.exp(self._rows.weighted(_PILOT_DRAWS, np.random.default_rng(0))[0]).mean())

    @property
    def sampling_method(self) -> SamplingMethod:
        """What `sample` uses by default."""
        return "exact" if self.acceptance_rate >= _SMALLEST_ACCEPTANCE["auto"] else "gibbs"

    def sample(
        self,
        draws: int,
        *,
        seed: int | None = None,
        method: SamplingMethod = "auto",
        backend: str = NATIVE,
    ) -> Array:
        """Draws in an array of shape (draws, p, p).

        "exact" draws are independent; off decomposable graphs they come by rejection, which suits
        small graphs. "gibbs" suits any graph: it thins a chain by its autocorrelation time.
        """
        require_choice("backend", backend, self.backends())
        require_choice("method", method, get_args(SamplingMethod))
        draws, seed = require_count("draws", draws), resolve_seed(seed)
        require_memory(2 * draws * self.p**2, f"{draws:,} draws", "ask for fewer")
        if backend == BDGRAPH:
            return bdgraph.sample(self.mask, self.b, self.scale_matrix, draws, seed)
        if (self.sampling_method if method == "auto" else method) == "gibbs":
            target = fixed_graph_target(self.mask, self.b, self.scale_matrix)
            return thinned_draws(target, draws, seed)
        if not self.acceptance_rate >= _SMALLEST_ACCEPTANCE["exact"]:
            raise InputError(
                f"the exact sampler would accept {self.acceptance_rate:.1g} of its draws on this "
                'graph; use method="gibbs"'
            )
        return self._rows.accepted(draws, np.random.default_rng(seed))

    def checked_stack(self, matrix: ArrayLike) -> Array:
        """One matrix or a stack of them, as (draws, p, p)."""
        return symmetric_points(matrix, self.p).reshape(-1, self.p, self.p)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.mask, self.b, self.scale_matrix)

    @property
    def _adjacency(self) -> GraphSetting:
        return GraphSetting.of(self.adjacency, "adjacency")

    @cached_property
    def _elimination(self) -> Elimination:
        return eliminate(self.mask)

    @cached_property
    def _rows(self) -> RowSampler:
        return RowSampler(self.mask, self._elimination, self.b, self.scale_matrix)

    def _named(self, vertices: list[int]) -> Vertices:
        return tuple(self.names[vertex] for vertex in vertices)

    def _scale_over(self, names: Vertices) -> Matrix:
        return MatrixSetting(_frame(self.scale_matrix, self.names), "the law's graph").over(names)

    def _constant(self, draws: int, seed: int) -> tuple[float, float, str, float | None]:
        if self.decomposable:
            return self._rows.log_bound(), 0.0, "closed form", None
        if self._elimination.fill_count == 1:
            value = one_chord_log_constant(self.mask, self._elimination, self.b, self.scale_matrix)
            return value, 0.0, "quadrature", None
        rng = np.random.default_rng(seed)
        # A hopeless case is refused on a first, short run.
        for count in sorted({min(draws, 10 * _PILOT_DRAWS), draws}):
            found = summarize(self._rows.weighted(count, rng)[0])
            needed = max(_FEWEST_EFFECTIVE * (count == draws), _SMALLEST_EFFECTIVE_SHARE * count)
            if not found.effective_draws >= needed:
                raise ConvergenceError(
                    f"the weights have collapsed: {count:,} draws are worth "
                    f"{found.effective_draws:.1f}, and a trustworthy constant needs {needed:.0f}"
                )
        value = self._rows.log_bound() + found.log_mean
        return value, found.relative_error, "importance sampling", found.effective_draws

    def _gnorm(self, draws: int, seed: int) -> tuple[float, float, str, float | None]:
        values = bdgraph.log_constants(
            self.mask, self.b, self.scale_matrix, draws // _GNORM_REPEATS, _GNORM_REPEATS, seed
        )
        pooled = summarize(values)
        return pooled.log_mean, pooled.relative_error, f"gnorm, {_GNORM_REPEATS} times", None


@functools.lru_cache(maxsize=16)
def _log_constant(law: GWishart, seed: int) -> float:
    return law.log_constant(seed=seed).value


def _frame(values: Array, names: Vertices) -> pd.DataFrame:
    return pd.DataFrame(values, columns=list(names))
