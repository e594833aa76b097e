"""The Gaussian log-likelihood."""

# Evaluated, `ArrayLike` would fill several lines of the signature.
from __future__ import annotations

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from workbench.core.covariance_fit import covariance_of
from workbench.core.estimator import Fit
from workbench.data.factors import cholesky_root
from workbench.data.inputs import as_data, require_rows
from workbench.data.new_rows import NewRows
from workbench.data.observations import Observations
from workbench.data.square import MatrixSetting
from workbench.methods.wishart.densities import log_determinant


def log_likelihood(data: object, covariance: object, *, mean: ArrayLike | None = None) -> float:
    """The log density of independent N(mean, covariance) rows.

    `covariance` is a matrix or a fit that has one. `mean` is by default the data's known mean, or
    else their sample mean, which maximises the likelihood. To score new rows, pass the mean of the
    rows that were fitted. If the fit was to normal scores, raw rows are mapped to those first.
    """

    checked, purpose = as_data(data), "the log-likelihood"
    fitted = covariance.data if isinstance(covariance, Fit) else None
    if isinstance(checked, Observations) and isinstance(fitted, Observations):
        rows = require_rows(checked, purpose, "pass wb.Covariance")
        if fitted.is_latent or fitted.transform is not None:
            scores = NewRows.of(rows, fitted).values
            checked = Observations(scores, names=fitted.names)
    if isinstance(checked, Observations) or mean is not None:
        rows = require_rows(checked, "a likelihood at a mean", "pass wb.Covariance and no mean")
        if mean is not None:
            checked = Observations(rows.values, names=rows.names, mean=mean)
    n = checked.require_n(purpose)
    matrix = MatrixSetting(_labelled(covariance), "the covariance").over(checked.names)
    root = cholesky_root(matrix, "the covariance", "wb.LedoitWolf() gives an invertible estimate")
    trace = np.trace(scipy.linalg.cho_solve((root, True), checked.covariance))
    return float(-n / 2 * (checked.p * np.log(2 * np.pi) + log_determinant(root) + trace))


def _labelled(covariance: object) -> object:
    if not isinstance(covariance, Fit):
        return covariance
    return pd.DataFrame(covariance_of(covariance), columns=list(covariance.names))
