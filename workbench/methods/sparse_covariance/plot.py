"""The picture of a sparse covariance."""

from typing import Any

from matplotlib.figure import Figure

from workbench.arrays import diagonal_units
from workbench.core.drawing import draws
from workbench.core.plot.matrices import plot_matrix
from workbench.core.plot.titles import title_of
from workbench.methods.sparse_covariance.result import SparseCovarianceFit


@draws(SparseCovarianceFit)
def plot_estimate(fit: SparseCovarianceFit, **options: Any) -> Figure:
    """A heat map of the estimate on the correlation scale, in which zeros are blank."""
    title = (
        title_of(fit, "covariance on the correlation scale") + " (indefinite)" * fit.is_indefinite
    )
    return plot_matrix(fit.to_frame().div(diagonal_units(fit.estimate)), title=title, **options)
