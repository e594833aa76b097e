"""A ranking of estimators: excess losses above, spectra below."""

from matplotlib.figure import Figure

from workbench.core.drawing import draws
from workbench.core.plot.canvas import NEUTRAL, POSITIVE, new_figure, plain_text, wrapped
from workbench.methods.ranking.result import Ranking
from workbench.methods.shrinkage.plot import plot_spectra


@draws(Ranking)
def plot_ranking(ranking: Ranking) -> Figure:
    table = ranking.to_frame()
    height = 1 + 0.28 * len(table)
    figure = new_figure(9, height + 4.6)
    grid = figure.add_gridspec(2, height_ratios=[height, 4.6])
    top, bottom = (figure.add_subfigure(grid[row]).subplots() for row in range(2))
    for place, (_, row) in enumerate(table.iterrows()):
        color = POSITIVE if row["close_to_best"] else NEUTRAL
        top.errorbar(row["excess"], place, xerr=2 * row["excess_se"], fmt="o", color=color)
    labels = [wrapped(label, 60) for label in ranking.labels]
    top.set_yticks(range(len(table)), labels, size=8, **plain_text())
    top.set_ylim(len(table) - 0.5, -0.5)
    top.axvline(0, color="black", linewidth=0.6)
    # One hopeless estimator must not squeeze the contenders together.
    typical = 2 * table["excess_se"].median()
    if 0 < 20 * typical < table["excess"].max():
        top.set_xscale("symlog", linthresh=float(f"{typical:.0e}"))
        top.xaxis.set_major_formatter("{x:g}")
        bar = 2 * table["excess_se"]
        left, right = (table["excess"] - bar).min(), (table["excess"] + bar).max()
        top.set_xlim(min(1.5 * left, -typical / 2), 1.5 * right)
    top.set_xlabel("held-out loss above the best, with two paired standard errors")
    plot_spectra(ranking.spectra(), title="Eigenvalues of each estimate on all rows", ax=bottom)
    return figure
