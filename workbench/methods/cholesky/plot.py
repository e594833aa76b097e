"""The picture of a covariance in modified Cholesky form."""

from typing import Any

from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.matrices import plot_matrix
from workbench.methods.cholesky.result import CholeskyFit


@draws(CholeskyFit)
def plot_coefficients(fit: CholeskyFit, **options: Any) -> Figure:
    """A heat map of the coefficients between standardised variables."""
    table = fit.to_frame("coefficients").mul(fit.data.scale).div(fit.data.scale, axis=0)
    return plot_matrix(table, title=f"{fit.title}: standardised coefficients", **options)
