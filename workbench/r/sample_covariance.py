"""R's `cov.wt`, and what R's functions need of the input."""

from workbench.arrays import Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/sample_covariance")


def rows_for(function: str, data: Data, advice: str) -> Observations:
    """`data`, if it has the complete rows that R's `function` takes."""
    if not isinstance(data, Observations) or data.has_gaps:
        raise UnsupportedError(f"{function} needs complete rows of observations; {advice}")
    return data


def maximum_likelihood(data: Observations) -> Matrix:
    covariance: Matrix = _SCRIPT.call("maximum_likelihood", rows=data.values, mean=data.known_mean)
    return covariance
