"""The Wishart and inverse Wishart laws."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.arrays import Array, Matrix, locked, outer
from workbench.core.inverse import inverse
from workbench.core.result import NATIVE
from workbench.core.sampling.sampler import Interval
from workbench.core.specification import Specification, resolve_seed
from workbench.data.factors import cholesky_root, root_or_none
from workbench.data.square import MatrixSetting, symmetric_points
from workbench.errors import InputError, UnsupportedError
from workbench.methods.wishart import conjugate_solver as conjugate
from workbench.methods.wishart import densities as wishart
from workbench.r.packages.mcmcpack import adapter as r_wishart
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_choice, require_count, require_number


@dataclass(frozen=True, repr=False)
class MatrixLaw(Specification, ABC):
    """A distribution of positive definite p by p matrices.

    Parameters
    ----------
    df : float
        The degrees of freedom, above p - 1.
    scale : matrix
        The positive definite scale matrix.
    """

    inverted: ClassVar[bool]

    df: float
    scale: MatrixSetting | ArrayLike

    def __post_init__(self) -> None:
        self.normalize(scale=MatrixSetting(self.scale, "scale"))
        self.normalize(df=require_number("df", self.df, above=len(self.root) - 1))

    @classmethod
    def backends(cls) -> tuple[str, ...]:
        return (NATIVE, *r_wishart.BACKENDS)

    @property
    def scale_matrix(self) -> Matrix:
        assert isinstance(self.scale, MatrixSetting)
        return self.scale.values

    @cached_property
    def root(self) -> Matrix:
        """The scale's lower Cholesky factor."""
        return locked(cholesky_root(self.scale_matrix, "scale"))

    @property
    def p(self) -> int:
        return len(self.scale_matrix)

    def log_density(self, matrix: ArrayLike) -> float | Array:
        """The log density at a symmetric matrix, or at each of a stack; -inf if it is indefinite.

        The measure is Lebesgue's on the upper triangle.
        """
        points = symmetric_points(matrix, self.p)
        if (roots := root_or_none(points)) is not None:
            values = self._log_density(roots)
            return float(values) if points.ndim == 2 else values
        return -np.inf if points.ndim == 2 else np.array([*map(self.log_density, points)])

    def density(self, matrix: ArrayLike) -> float | Array:
        return np.exp(self.log_density(matrix))

    def sample(self, draws: int, *, seed: int | None = None, backend: str = NATIVE) -> Array:
        """Independent draws by Bartlett's decomposition, in an array of shape (draws, p, p)."""
        require_choice("backend", backend, self.backends())
        draws, seed = require_count("draws", draws), resolve_seed(seed)
        require_memory(2 * draws * self.p**2, f"{draws:,} draws", "ask for fewer")
        if backend == NATIVE:
            return wishart.squared(self.sample_roots(draws, np.random.default_rng(seed)))
        if self.df < self.p:
            raise UnsupportedError("R's samplers need df >= p; the native one needs df > p - 1")
        return r_wishart.sample(
            backend, self.df, self.scale_matrix, draws, seed, inverse=self.inverted
        )

    @abstractmethod
    def sample_roots(self, draws: int, rng: np.random.Generator) -> Array:
        """Matrices F such that each F F' is a draw."""

    @abstractmethod
    def _log_density(self, roots: Array) -> Array: ...

    def _require_df_above(self, excess: int, moment: str) -> float:
        if self.df <= self.p + excess:
            raise InputError(
                f"the {moment} of this law needs df > p + {excess} = {self.p + excess}, "
                f"got df={self.df:g}"
            )
        return self.df - self.p


@dataclass(frozen=True, repr=False)
class Wishart(MatrixLaw):
    """The law with density proportional to det(W)^((df - p - 1)/2) exp(-tr(scale^-1 W)/2)."""

    inverted = False

    @property
    def mean(self) -> Matrix:
        return self.df * self.scale_matrix

    @property
    def variance(self) -> Matrix:
        """The variance of each entry."""
        diagonal = np.diag(self.scale_matrix)
        return self.df * (self.scale_matrix**2 + outer(diagonal))

    @property
    def mode(self) -> Matrix:
        return (self._require_df_above(1, "mode") - 1) * self.scale_matrix

    def inverse(self) -> "InverseWishart":
        """The law of a draw's inverse."""
        return InverseWishart(self.df, inverse(self.scale_matrix))

    def sample_roots(self, draws: int, rng: np.random.Generator) -> Array:
        return wishart.wishart_roots(self.df, self.root, draws, rng)

    def _log_density(self, roots: Array) -> Array:
        return wishart.wishart_log_density(self.df, self.root, roots)


@dataclass(frozen=True, repr=False)
class InverseWishart(MatrixLaw):
    """The law with density proportional to det(V)^(-(df + p + 1)/2) exp(-tr(scale V^-1)/2).

    `df` is scipy's and MCMCpack's. Press's index is m = df + p + 1: see `from_press`.
    """

    inverted = True

    @classmethod
    def from_press(cls, index: float, scale: MatrixSetting | ArrayLike) -> Self:
        """From Press's index m > 2p, with which the density has det(V)^(-m/2)."""
        matrix = MatrixSetting(scale, "scale")
        p = len(matrix.values)
        return cls(require_number("Press's index", index, above=2 * p) - p - 1, matrix)

    @property
    def press_index(self) -> float:
        return self.df + self.p + 1

    @property
    def mean(self) -> Matrix:
        return self.scale_matrix / (self._require_df_above(1, "mean") - 1)

    @property
    def variance(self) -> Matrix:
        """The variance of each entry."""
        excess, diagonal = self._require_df_above(3, "variance"), np.diag(self.scale_matrix)
        spread = (excess + 1) * self.scale_matrix**2 + (excess - 1) * outer(diagonal)
        return spread / (excess * (excess - 1) ** 2 * (excess - 3))

    @property
    def mode(self) -> Matrix:
        return self.scale_matrix / self.press_index

    def interval(self, level: float = 0.95) -> Interval:
        """Equal-tailed intervals for each entry, by quadrature."""
        level = require_number("level", level, above=0, at_most=1 - 1e-6)
        if self.df < self.p:
            raise InputError(f"intervals need df >= p = {self.p}, got df={self.df:g}")
        return Interval(*conjugate.entry_interval(self.df, self.scale_matrix, level))

    def inverse(self) -> Wishart:
        """The law of a draw's inverse."""
        return Wishart(self.df, inverse(self.scale_matrix))

    def sample_roots(self, draws: int, rng: np.random.Generator) -> Array:
        return wishart.inverse_wishart_roots(self.df, self.root, draws, rng)

    def _log_density(self, roots: Array) -> Array:
        return wishart.inverse_wishart_log_density(self.df, self.root, roots)
