"""What must not matter to any default: the order of rows and columns, the units, and one gap."""

import numpy as np
import pandas as pd
import pytest
from product.generated import DETERMINISTIC, ON_COUNTS, ON_ITEMS, required_settings

import workbench as wb

N, P = 160, 5
# The order of the columns is part of these methods' question.
BY_ORDER = {"banded-cholesky", "lasso-cholesky", "banding", "tapering"}
# So are the units, which these leave as they are unless they differ tenfold in variance.
BY_UNITS = {"pca", "ledoit-wolf", "oas", "schafer-strimmer", "stein", "nonlinear-shrinkage"}


def seasonal_table(method):
    """A chain with a weekly rhythm and heavy tails, which is what adapting defaults react to."""
    rng = np.random.default_rng(23)
    rows = rng.normal(size=(N, P)) / np.sqrt(rng.chisquare(6, (N, 1)) / 6)
    rows += np.sin(np.arange(N)[:, None] * 2 * np.pi / 7 + rng.uniform(0, 6, P))
    for column in range(1, P):
        rows[:, column] += 0.7 * rows[:, column - 1]
    if method in ON_ITEMS or method in ON_COUNTS:
        rows = (rows > 0) * 1.0 if method in ON_ITEMS else np.floor(np.exp(rows / 3))
    table = pd.DataFrame(rows, [f"row {k}" for k in range(N)], list("abcde"))
    return table, pd.Series(np.arange(N) % 2, table.index)


def model_for(method, table, classes):
    estimator = DETERMINISTIC[method]
    settings = required_settings(estimator, wb.Observations(table))
    settings |= {"first": ("a", "b")} if "first" in settings else {}
    return estimator(**settings | ({"classes": classes} if "classes" in settings else {}))


def reading(model, table, classes, **options):
    """Numbers without units, in the order of the columns' names."""
    data = (wb.Grouped if model.joins_groups else wb.Observations)(
        table, *[classes] * model.joins_groups, **options
    )
    fit = model.fit(data)
    order = np.argsort(fit.names)
    if hasattr(fit, "graph"):
        return fit.graph.matrix()[np.ix_(order, order)]
    if np.shape(getattr(fit, "correlation", None)) == (P, P):
        return fit.correlation[np.ix_(order, order)]
    if hasattr(fit, "centrality") or isinstance(model, wb.PenalizedRegression):
        return (fit.to_frame().sort_index().to_numpy() != 0) * 1.0
    if isinstance(model, wb.NormalScores):
        return fit.to_frame().sort_index()[list("abcde")].drop("row 11").to_numpy()
    numbers = [value for value in fit.facts().values() if isinstance(value, float)]
    shares = np.abs(next(iter(fit.quantities().values())))
    return np.array(numbers) if numbers else np.sort(shares / shares.sum(), None)


UNSEEDED = [m for m in DETERMINISTIC if not model_for(m, *seasonal_table(m)).is_random]


@pytest.mark.parametrize("method", UNSEEDED)
def test_order_units_and_one_gap_do_not_matter(method):
    table, classes = seasonal_table(method)
    model = model_for(method, table, classes)
    due = reading(model, table, classes)
    other = table.sample(frac=1, random_state=1)
    if method not in BY_ORDER:
        other = other.iloc[:, [3, 0, 4, 2, 1]]
    if method not in (*ON_ITEMS, *ON_COUNTS):
        other = other * (50 if method in BY_UNITS else np.logspace(-2, 2, P)) + 7

    assert due.size
    np.testing.assert_allclose(reading(model, other, classes), due, rtol=1e-4, atol=1e-4)

    table.iloc[11, 2] = np.nan
    try:
        with_gap = reading(model, table, classes, missing="pairwise")
    except wb.InputError:
        with_gap = reading(model, table, classes, missing="complete")
    np.testing.assert_allclose(with_gap, due, rtol=0.1, atol=0.06)
