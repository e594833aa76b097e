"""Pictures of tests of independence."""

from typing import Any

import numpy as np
import scipy
from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import (
    NEGATIVE,
    POSITIVE,
    panels,
)
from workbench.core.plot.matrices import plot_matrix
from workbench.core.plot.titles import title_of
from workbench.methods.independence.result import ChiSquaredFit, PairTestsFit
from workbench.runtime.settings import require_number


@draws(PairTestsFit)
def plot_significant(fit: PairTestsFit, level: float = 0.95, **options: Any) -> Figure:
    """The correlations whose adjusted p-values are at most 1 - `level`; the rest are blank."""
    size = 1 - require_number("level", level, above=0, below=1)
    table = fit.to_frame("correlation").where(fit.adjusted_p_value <= size, 0.0)
    title = title_of(fit, f"correlations with adjusted p ≤ {size:.3g}")
    return plot_matrix(table, title=title, **options)


@draws(ChiSquaredFit)
def plot_null(fit: ChiSquaredFit) -> Figure:

    figure, (ax,) = panels(1, title_of(fit), width=6.4)
    x = scipy.stats.chi2.ppf(np.linspace(0.05 if fit.df == 1 else 1e-4, 0.9999, 1000), fit.df)
    ax.fill_between(
        x, scipy.stats.chi2.pdf(x, fit.df), color=POSITIVE, alpha=0.4, label=f"χ²({fit.df})"
    )
    ax.axvline(
        fit.statistic, color=NEGATIVE, label=f"statistic {fit.statistic:.4g}, p = {fit.p_value:.2g}"
    )
    ax.set(xlabel="statistic", ylabel="density under the hypothesis", ylim=(0, None))
    ax.legend()
    return figure
