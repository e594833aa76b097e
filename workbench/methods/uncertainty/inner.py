"""What the specifications that wrap another estimator share."""

from workbench.core.estimator import Estimator, Fit
from workbench.core.result import NATIVE
from workbench.data.base import Data
from workbench.errors import RecordError, RUnavailableError, UnsupportedError


def fit_in_r(estimator: Estimator[Fit], data: Data, seed: int) -> Fit:
    """Fit with the first R backend that can.

    qgraph comes first, since it searches a whole grid in one call. huge comes last, since its
    accuracy is fixed.
    """
    refusal: Exception = UnsupportedError(f"{type(estimator).__name__} has no R backend")
    for name in sorted(estimator.backends(), key=lambda name: (name != "qgraph", name == "huge")):
        if name != NATIVE:
            try:
                return estimator.fit(data, backend=name, seed=seed)
            except (UnsupportedError, RUnavailableError) as error:
                refusal = refusal if isinstance(refusal, RUnavailableError) else error
            except RecordError:
                # An older record can hold the next backend's answers instead.
                if name != "qgraph":
                    raise
    raise refusal
