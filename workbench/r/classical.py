"""R's versions of the classical methods, one script for each group, and the input they take."""

from typing import Any

from workbench.arrays import Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript


def ask(script: str, function: str, package: str | None = None, /, **arguments: object) -> Any:
    """Call a function of `r_scripts/backends/<script>.R` that needs at most one package."""
    packages = () if package is None else (package,)
    return RScript(f"backends/{script}", packages).call(function, **arguments)


def rows_for(function: str, data: Data, advice: str) -> Observations:
    """`data`, if it has the complete rows that R's `function` takes."""
    if not isinstance(data, Observations) or not data.has_plain_rows:
        raise UnsupportedError(f"{function} needs complete rows of observations; {advice}")
    return data


def sample_covariance(data: Data) -> Matrix:
    """S by `cov.wt` where there are rows to compute it from, and otherwise as it was given."""
    if not isinstance(data, Observations) or not data.has_plain_rows:
        return data.covariance
    covariance: Matrix = ask(
        "sample_covariance", "maximum_likelihood", rows=data.values, mean=data.known_mean
    )
    return covariance
