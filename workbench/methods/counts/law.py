"""The discrete Weibull distribution, with zero inflation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri_exp

from workbench.arrays import Array
from workbench.core.specification import Specification, resolve_seed
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import Validator, require_count, require_number

_MOST_SHOWN = 12


class Margins(NamedTuple):
    """P(Y >= y) = share * exp(-rate * y^beta) for y >= 1. The three arrays broadcast.

    The rate is -log q. It is held as its logarithm, since large counts have a q that rounds to 1.
    """

    log_rate: Array
    beta: Array
    share: Array

    def log_tail(self, counts: Array) -> Array:
        """The logarithm of P(Y >= count)."""
        with np.errstate(over="ignore"):
            hazard = np.exp(self.log_rate + self.beta * np.log(np.maximum(counts, 1)))
        return np.where(counts <= 0, 0.0, np.log(self.share) - hazard)

    def at_tail(self, log_tail: Array) -> Array:
        """The least count y at which the logarithm of P(Y > y) is at most `log_tail`."""
        with np.errstate(divide="ignore", over="ignore"):
            log_hazard = np.log(np.maximum(np.log(self.share) - log_tail, 0))
            beyond = np.exp((log_hazard - self.log_rate) / self.beta)
        # A probability that the distribution function takes exactly must not round up a count.
        counts: Array = np.maximum(np.ceil(beyond * (1 - 1e-13)) - 1, 0)
        return counts

    def of_normal(self, latent: Array) -> Array:
        """The counts that have the same quantiles as these standard normal values."""
        return self.at_tail(log_ndtr(-latent))

    def normal_bounds(self, counts: Array) -> Array:
        """The lower and upper ends of the values that `of_normal` takes to each count."""
        lower, upper = (-ndtri_exp(self.log_tail(counts + step)) for step in (0, 1))
        return np.where(np.isnan(counts), [[[-np.inf]], [[np.inf]]], [lower, upper])


def _numbers(**bounds: float) -> Validator:
    """A number, or a vector or table of them, stored as tuples so that the law is immutable."""

    def checked(name: str, value: Any) -> object:
        try:
            array = np.asarray(value)
        except ValueError:
            raise InputError(f"the rows of {name} differ in length") from None
        if not array.ndim:
            return require_number(name, array.item(), **bounds)
        if array.ndim > 2 or not array.size or array.dtype.kind not in "iuf":
            raise InputError(f"{name} must be a number, or a vector or a table of numbers")
        for extreme in (array.min(), array.max()):
            require_number(f"every entry of {name}", extreme.item(), **bounds)
        rows = array.astype(float).tolist()
        return tuple(rows if array.ndim == 1 else map(tuple, rows))

    return checked


@dataclass(frozen=True, repr=False)
class DiscreteWeibull(Specification):
    """Counts from 0 with P(Y >= y) = q^(y^beta). At `beta=1` this is the geometric distribution.

    Each setting is a number, or an array that broadcasts against the counts, such as one value for
    each column.

    Parameters
    ----------
    q : float or array
        The probability of a count above 0, before any zero inflation.
    beta : float or array
        The shape. A smaller one gives a longer tail, and a larger one can give less spread than a
        Poisson count has.
    zero_inflation : float or array
        The probability that the count is replaced by 0.
    """

    q: Annotated[ArrayLike, _numbers(above=0, below=1)] = 0.5
    beta: Annotated[ArrayLike, _numbers(above=0)] = 1.0
    zero_inflation: Annotated[ArrayLike, _numbers(at_least=0, below=1)] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shape(())

    def pmf(self, counts: ArrayLike) -> Array:
        """P(Y = count), which is 0 for a negative or fractional one."""
        values = self._checked("counts", counts)
        here, beyond = (self._margins.log_tail(values + step) for step in (0, 1))
        with np.errstate(invalid="ignore"):
            mass = np.exp(here) * -np.expm1(beyond - here)
        return np.where((values == np.floor(values)) & (here > -np.inf), mass, 0.0)[()] + 0.0

    def cdf(self, counts: ArrayLike) -> Array:
        """P(Y <= count)."""
        tail = self._margins.log_tail(np.floor(self._checked("counts", counts)) + 1)
        return 0.0 - np.expm1(tail)

    def quantile(self, probability: ArrayLike) -> Array:
        """The least count at which `cdf` reaches `probability`."""
        values = self._checked("probability", probability)
        if ((values < 0) | (values > 1)).any():
            raise InputError("every probability must be from 0 to 1")
        with np.errstate(divide="ignore"):
            return self._margins.at_tail(np.log1p(-values))

    def sample(self, n: int, *, seed: int | None = None) -> Array:
        """`n` independent draws along the first axis, each with the shape of the settings."""
        shape = require_count("n", n), *self._require_shape(())
        require_memory(4 * np.prod(shape, dtype=float), f"a sample of {n:,}")
        return self.quantile(np.random.default_rng(resolve_seed(seed)).random(shape))

    def over(self, rows: int, columns: int) -> Margins:
        """The distribution of each cell of a table."""
        if self._require_shape((rows, columns)) != (rows, columns):
            raise InputError(f"the distribution has more entries than {rows} by {columns} counts")
        return Margins(*(np.broadcast_to(part, (rows, columns)) for part in self._margins))

    def __repr__(self) -> str:
        if sum(part.size for part in self._margins) <= _MOST_SHOWN:
            return super().__repr__()
        return f"<DiscreteWeibull {self._require_shape(())} {fingerprint(*self._margins)[:12]}>"

    @cached_property
    def _margins(self) -> Margins:
        q, beta, zeros = map(np.asarray, (self.q, self.beta, self.zero_inflation))
        return Margins(np.log(-np.log(q)), beta, 1 - zeros)

    def _checked(self, name: str, given: ArrayLike) -> Array:
        try:
            values = np.asarray(given, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be numbers") from None
        if np.isnan(values).any():
            raise InputError(f"{name} must have no missing value")
        self._require_shape(values.shape)
        return values

    def _require_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        own = [np.shape(part) for part in self._margins]
        try:
            return np.broadcast_shapes(shape, *own)
        except ValueError:
            given = f"the values' shape {shape}" if shape else "each other"
            raise InputError(
                f"q, beta and zero_inflation have the shapes {own}, which do not suit {given}"
            ) from None


def require_law(name: str, law: object) -> object:
    if not isinstance(law, DiscreteWeibull):
        raise InputError(f"{name} must be a wb.DiscreteWeibull, got {law!r}")
    return law


CountLaw = Annotated[DiscreteWeibull, require_law]
