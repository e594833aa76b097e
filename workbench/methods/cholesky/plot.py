"""The picture of a covariance in modified Cholesky form."""

from typing import Any

from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.matrices import plot_matrix
from workbench.core.plot.titles import title_of
from workbench.methods.cholesky.result import CholeskyFit


@draws(CholeskyFit)
def plot_coefficients(fit: CholeskyFit, **options: Any) -> Figure:
    """A heat map of the coefficients between standardised variables."""
    table = fit.to_frame("coefficients").mul(fit.data.scale).div(fit.data.scale, axis=0)
    return plot_matrix(table, title=title_of(fit, "standardised coefficients"), **options)
