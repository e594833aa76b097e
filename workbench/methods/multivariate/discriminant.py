"""Linear and quadratic discriminant analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from workbench.arrays import Array, Matrix, Vector
from workbench.core.estimator import Fit, backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.data.selection import ClassLabels
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.methods.multivariate import solver as multivariate
from workbench.methods.multivariate.analysis import CovarianceAnalysis
from workbench.methods.multivariate.classifier import DiscriminantFit, class_probabilities
from workbench.r import classical as r
from workbench.runtime.settings import require_number


class _Classes(NamedTuple):
    data: Observations
    labels: ClassLabels
    priors: Vector
    means: Matrix
    estimates: tuple[Fit, ...]
    covariances: Array
    correction: Vector  # the factor from each estimate to its entry of `covariances`


@dataclass(frozen=True, repr=False)
class Discriminant(CovarianceAnalysis[DiscriminantFit]):
    """A classifier of rows, by a normal distribution for each class.

    Parameters
    ----------
    classes : sequence
        Each row's class. A Series is matched to the rows by its index, and anything else by
        position.
    priors : mapping or sequence of float, optional
        The classes' probabilities, by label or in sorted order. By default they are the classes'
        proportions of the rows.
    unbiased : bool
        Whether a covariance divides by its number of rows less the number of class means estimated
        from them, as MASS does by default. Otherwise it divides by the number of rows.
    """

    pooled: ClassVar[bool]

    classes: tuple[str, ...] | Iterable[Any]
    _: KW_ONLY
    priors: tuple[float, ...] | Mapping[Any, float] | Iterable[float] | None = None
    unbiased: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.normalize(classes=ClassLabels.checked(self.classes))
        if self.priors is not None:
            self.normalize(priors=_checked_priors(self.priors, self._labels.levels.tolist()))

    @property
    def _labels(self) -> ClassLabels:
        assert isinstance(self.classes, ClassLabels)
        return self.classes

    def _priors(self, labels: ClassLabels) -> Vector:
        if self.priors is not None and len(labels.levels) < len(self._labels.levels):
            raise InputError("priors names a class that none of the rows belongs to")
        weights = np.bincount(labels.codes) if self.priors is None else np.array(self.priors)
        shares: Vector = weights / weights.sum()
        return shares

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> DiscriminantFit:
        found = self._prepare(data, seed)
        means, covariances = found.means, found.covariances
        posterior = class_probabilities(found.data.values, means, covariances, found.priors)
        if not self.pooled:
            return self._as_fit(found, posterior, means, covariances)
        axes = multivariate.discriminant_axes(covariances[0], means, found.priors)
        return self._as_fit(found, posterior, means, covariances, *axes)

    @backend("mass")
    def _mass(self, data: Data, seed: int) -> DiscriminantFit:
        self._require_plain("MASS")
        return self._from_r(self._prepare(data, seed), "mass", "MASS", unbiased=self.unbiased)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> DiscriminantFit:
        found = self._prepare(data, seed)
        pairs = zip(found.estimates, found.correction, strict=True)
        covariances = [self._for_script(estimate) * factor for estimate, factor in pairs]
        return self._from_r(found, "script", None, covariances=covariances)

    def _prepare(self, data: Data, seed: int) -> _Classes:
        rows = self._rows(data)
        labels = self._labels.of_rows(rows)
        members = [labels.codes == code for code in range(len(labels.levels))]
        means = np.array([rows.values[member].mean(axis=0) for member in members])
        if self.pooled:
            groups = {"the classes pooled": rows.values - means[labels.codes]}
        else:
            names = (f"class {level!r}" for level in labels.levels.tolist())
            groups = {name: rows.values[m] for name, m in zip(names, members, strict=True)}
        estimates, covariances, correction = [], [], []
        for name, values in groups.items():
            try:
                within = _within(values, rows)
                estimate, covariance = self._invertible_estimate(within, seed)
            except InputError as error:
                raise InputError(f"within {name}: {error}") from None
            fitted_means = self.unbiased * (len(members) if self.pooled else 1)
            correction.append(within.n / (within.n - fitted_means))
            estimates.append(estimate)
            covariances.append(covariance * correction[-1])
        stacks = np.array(covariances), np.array(correction)
        return _Classes(rows, labels, self._priors(labels), means, tuple(estimates), *stacks)

    def _rows(self, data: Data) -> Observations:
        rows = require_rows(data, "discriminant analysis", "use wb.PCA(), which needs no rows")
        if rows.mean_known:
            raise InputError("discriminant analysis estimates each class's mean; give no known one")
        if rows.adjustment:
            raise InputError(
                "discriminant analysis needs the classes' means, which within and covariates "
                "would remove in part or in whole; leave those out"
            )
        return rows

    def _from_r(
        self, found: _Classes, variant: str, package: str | None, **arguments: object
    ) -> DiscriminantFit:
        answer = r.ask(
            "multivariate", f"discriminant_{variant}", package, rows=found.data.values,
            codes=found.labels.codes + 1, priors=found.priors, pooled=self.pooled, **arguments,
        )  # fmt: skip
        if self.pooled:
            roots = np.sqrt(answer["separation"][: len(found.means) - 1])
            kept = np.flatnonzero(roots > multivariate.NEGLIGIBLE * max(roots[0], 1))
            answer["separation"] = answer["separation"][kept]
            answer["directions"] = answer["directions"][:, kept]
        # lda does not return its covariance.
        answer["covariances"] = np.array(answer.get("covariances", found.covariances))
        return self._as_fit(found, **answer)

    def _as_fit(
        self,
        found: _Classes,
        posterior: Matrix,
        means: Matrix,
        covariances: Array,
        separation: Vector | None = None,
        directions: Matrix | None = None,
    ) -> DiscriminantFit:
        if directions is not None:
            directions = directions * multivariate.signs(directions * found.data.scale[:, None])
        return DiscriminantFit(
            data=found.data,
            estimates=found.estimates,
            posterior=posterior,
            classes=found.labels.levels,
            codes=found.labels.codes,
            priors=found.priors,
            means=means,
            covariances=covariances,
            directions=directions,
            separation=separation,
        )


@dataclass(frozen=True, repr=False)
class LinearDiscriminant(Discriminant):
    """Linear discriminant analysis, with any estimate of the classes' common covariance.

    The estimator is fitted to the rows less their class means.
    """

    pooled = True


@dataclass(frozen=True, repr=False)
class QuadraticDiscriminant(Discriminant):
    """Quadratic discriminant analysis, with any estimate of each class's covariance.

    The estimator is fitted to each class by itself.
    """

    pooled = False


def _within(values: Matrix, rows: Observations) -> Observations:
    # Subtracting class means from a column that is constant in each class leaves only rounding.
    rounding = 64 * np.spacing(np.abs(rows.values).max(axis=0))
    flat = np.ptp(values, axis=0) <= rounding
    return Observations(np.where(flat, 0.0, values), names=rows.names)


def _checked_priors(priors: Any, levels: list[Any]) -> tuple[float, ...]:
    if hasattr(priors, "keys"):
        if set(priors.keys()) != set(levels):
            raise InputError(f"priors must name exactly the classes {listed(levels)}")
        priors = [priors[level] for level in levels]
    entries = np.ravel(np.asarray(priors, dtype=object))
    values = tuple(require_number("each prior", entry, above=0) for entry in entries)
    if len(values) != len(levels) or abs(sum(values) - 1) > 1e-5:
        raise InputError(f"priors must be {len(levels)} probabilities that sum to 1, got {values}")
    return values
