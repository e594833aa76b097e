"""What the uses of a covariance share: any estimator may supply it."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from workbench.arrays import Indices, Matrix, to_correlation
from workbench.data.base import Data
from workbench.data.definite import is_semidefinite
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import Estimator
from workbench.models.classical.sample_covariance import SampleCovariance
from workbench.r import classical as r
from workbench.results.base import Fit

F = TypeVar("F", bound=Fit, covariant=True)

_SINGULAR = 1e-12


@dataclass(frozen=True, repr=False)
class Use(Estimator[F]):
    estimator: Estimator[Any] = field(default=SampleCovariance(), kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, Estimator):
            raise InputError(
                "estimator must be a specification such as wb.LedoitWolf() (ledoit-wolf on the "
                f"command line), got {self.estimator!r}"
            )

    @property
    def is_random(self) -> bool:
        return self.estimator.is_random

    @property
    def is_plain(self) -> bool:
        """Whether the covariance is S itself, as R's classical functions take it."""
        return isinstance(self.estimator, SampleCovariance)

    def _estimate(self, data: Data, seed: int) -> tuple[Fit, Matrix]:
        """The estimator's fit and its covariance, which is positive semidefinite."""
        fit: Fit = self.estimator.fit(data, seed=seed)
        covariance = getattr(fit, "covariance", None)
        if covariance is None:
            raise InputError(
                f"{self.estimator!r} does not estimate a covariance; wb.LedoitWolf() and "
                "wb.GraphicalLasso() do"
            )
        if not ((np.diag(covariance) > 0).all() and is_semidefinite(to_correlation(covariance))):
            raise InputError(
                f"{self.estimator!r} gives an indefinite matrix, which is no covariance (smallest "
                f"eigenvalue {np.linalg.eigvalsh(covariance)[0]:.3g}); ask it for its repair"
            )
        return fit, covariance

    def _invertible_estimate(
        self, data: Data, seed: int, what: str = "the covariance", columns: Indices | None = None
    ) -> tuple[Fit, Matrix]:
        fit, covariance = self._estimate(data, seed)
        part = covariance if columns is None else covariance[np.ix_(columns, columns)]
        values = np.linalg.eigvalsh(to_correlation(part))
        if values[0] <= _SINGULAR * values[-1]:
            few = data.n is not None and data.n <= len(part)
            cause = (
                f"{data.n} rows for {len(part)} variables" if few else "dependent rows or columns"
            )
            raise InputError(
                f"{type(self).__name__} needs to invert {what}, which is singular ({cause}); "
                "estimator=wb.LedoitWolf() gives an invertible one"
            )
        return fit, covariance

    def _for_script(self, estimate: Fit) -> Matrix:
        """The covariance that an R script starts from: its own S, or else the native estimate."""
        covariance: Matrix = estimate.covariance  # type: ignore[attr-defined]
        return r.sample_covariance(estimate.data) if self.is_plain else covariance

    def _require_plain(self, function: str) -> None:
        if not self.is_plain:
            raise UnsupportedError(
                f"{function} takes only the sample covariance; backend 'script' takes any"
            )
