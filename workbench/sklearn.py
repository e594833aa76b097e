"""Any covariance or precision estimator, as a scikit-learn estimator."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import pinvh

from workbench.arrays import is_singular, to_correlation
from workbench.core.covariance_fit import covariance_of
from workbench.core.estimator import Estimator, Fit
from workbench.core.inverse import inverse
from workbench.core.result import NATIVE
from workbench.data.observations import Observations
from workbench.data.tables import listed
from workbench.errors import InputError

try:
    from sklearn.covariance import EmpiricalCovariance
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "workbench.sklearn needs scikit-learn 1.6 or later: "
        'pip install "r-interop-workbench[sklearn]"'
    ) from error

_NESTED = "__"


class CovarianceEstimator(EmpiricalCovariance):  # type: ignore[misc]
    """Wraps a specification, such as `wb.GraphicalLasso(0.1)`.

    The specification's fields are parameters: `penalty`, or `penalty__gamma` within a tuning rule.
    `fit` sets `covariance_`, `precision_`, `location_`, and `result_`, the workbench's own fit. An
    estimate that is not positive definite has a pseudo-inverse for `precision_`, and scores -inf.
    """

    store_precision = True

    def __init__(
        self,
        model: Estimator[Fit],
        *,
        backend: str = NATIVE,
        seed: int | None = 0,
        assume_centered: bool = False,
    ) -> None:
        self.model = model
        self.backend = backend
        self.seed = seed
        self.assume_centered = assume_centered

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own: dict[str, Any] = super().get_params(deep=False)
        return {**_settings(self.model), **own} if deep else own

    def set_params(self, **parameters: Any) -> Self:
        own = {
            name: parameters.pop(name) for name in self.get_params(deep=False) if name in parameters
        }
        settings = {name.removeprefix("model__"): value for name, value in parameters.items()}
        model = _replaced(own.get("model", self.model), settings)
        self.__dict__.update(own, model=model)
        return self

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        if not isinstance(self.model, Estimator):
            raise InputError(f"model must be such as wb.GraphicalLasso(0.1), got {self.model!r}")
        values = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        names = getattr(self, "feature_names_in_", None)
        data = Observations(values, names=names, mean=0 if self.assume_centered else None)
        result = self.model.fit(data, backend=self.backend, seed=self.seed)
        self.covariance_ = np.array(covariance_of(result))
        self.result_, self.location_ = result, np.array(data.mean)
        # A posterior mean of the precision is not the inverse of that of the covariance.
        given = vars(result).get("precision") if "precision" in result.quantity_names else None
        self._definite = _is_definite(self.covariance_)
        invert = inverse if self._definite else pinvh
        self.precision_ = np.array(invert(self.covariance_) if given is None else given)
        return self

    def score(self, X_test: ArrayLike, y: object = None) -> float:
        """The mean normal log-likelihood of the rows."""
        check_is_fitted(self)
        likelihood = float(super().score(X_test))
        return likelihood if self._definite else -np.inf


def _is_definite(covariance: Any) -> bool:
    if (np.diag(covariance) <= 0).any():
        return False
    values = np.linalg.eigvalsh(to_correlation(covariance))
    return bool(not is_singular(values))


def _settings(specification: Any) -> dict[str, Any]:
    if not dataclasses.is_dataclass(specification):
        return {}
    settings = {}
    for field in dataclasses.fields(specification):
        settings[field.name] = value = getattr(specification, field.name)
        settings |= {field.name + _NESTED + name: item for name, item in _settings(value).items()}
    return settings


def _replaced(specification: Any, parameters: dict[str, Any]) -> Any:
    """All at once, since settings are validated together."""
    if not parameters:
        return specification
    known = _settings(specification)
    changes = {name: value for name, value in parameters.items() if _NESTED not in name}
    nested: dict[str, dict[str, Any]] = {}
    for path, value in parameters.items():
        name, within, rest = path.partition(_NESTED)
        if name not in known:
            raise InputError(
                f"{specification!r} has no setting {name!r}; it has {listed(known, 20) or 'none'}"
            )
        if within:
            nested.setdefault(name, {})[rest] = value
    for name, inner in nested.items():
        changes[name] = _replaced(changes.get(name, known[name]), inner)
    return dataclasses.replace(specification, **changes)
