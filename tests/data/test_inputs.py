import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.testing import assert_agrees

INDEFINITE = [[1, 0.8, -0.8], [0.8, 1, 0.8], [-0.8, 0.8, 1]]


def with_cell(table, value):
    changed = table.astype({"x2": object if isinstance(value, str) else float})
    changed.loc[3, "x2"] = value
    return changed


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(x4=0.1), "column 'x4' is constant"),
        (lambda t: with_cell(t, np.nan), "row 4, column 'x2' is missing.*missing=.*pairwise"),
        (lambda t: with_cell(t, np.inf), "row 4, column 'x2' is infinite"),
        (lambda t: with_cell(t, "n/a?"), "row 4, column 'x2' holds 'n/a\\?'"),
        (lambda t: t.rename(columns={"x2": "x1"}), "named 'x1'"),
        (lambda t: t.head(1), "at least 2 rows"),
        (lambda t: t.x1.to_numpy(), "two-dimensional"),
        (lambda t: t * 1e200, "rescale"),
        (lambda t: t.corr(), r"wb\.Covariance.*wb\.Observations"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(chain, spoil, message):
    with pytest.raises(wb.InputError, match=message):
        wb.GraphicalLasso(0.1).fit(spoil(chain))


def test_observations_overrides_the_covariance_guard(chain):
    assert wb.GraphicalLasso(0.1).fit(wb.Observations(chain.corr())).data.n == 6


def test_moments_divide_by_n_and_respect_a_known_mean(chain):
    values = chain.to_numpy()
    np.testing.assert_allclose(wb.Observations(chain).covariance, chain.cov(ddof=0))
    np.testing.assert_allclose(wb.Observations(chain, mean=0).covariance, values.T @ values / 60)


def test_the_input_is_copied(chain):
    values = chain.to_numpy(copy=True)
    data = wb.Observations(values)
    values[:] = 0
    np.testing.assert_array_equal(data.values, chain)


def test_an_indefinite_matrix_gives_its_eigenvalue_and_the_repair():
    with pytest.raises(wb.InputError, match=r"smallest eigenvalue is -0\.6.*repair=True"):
        wb.Covariance(INDEFINITE)


def test_the_repair_is_the_nearest_valid_matrix_and_is_reported():
    fit = wb.GraphicalLasso(0.1).fit(wb.Covariance(INDEFINITE, repair=True, eigenvalue_floor=1e-6))

    # By symmetry all three shrink alike, and the matrix is singular at one half.
    np.testing.assert_allclose(fit.data.correlation[0], [1, 0.5, -0.5], atol=1e-5)
    assert "largest change 0.3" in " ".join(str(fit).split())


@pytest.mark.needs_r
def test_pairwise_correlations_equal_rs(chain):
    gappy = chain.mask(np.random.default_rng(0).random(chain.shape) < 0.1)
    theirs = wb.run_r("cor(x, use = 'pairwise.complete.obs')", x=gappy)
    assert_agrees(wb.Observations(gappy, missing="pairwise").correlation, theirs)


@pytest.mark.needs_r("glasso", "huge")
@pytest.mark.parametrize("backend", ["native", "glasso", "huge"])
def test_rounding_asymmetry_changes_nothing_on_any_backend(chain, backend):
    exact = chain.corr()
    near = exact + pd.DataFrame(np.triu(np.full((6, 6), 1e-9), 1), exact.index, exact.columns)
    fits = [wb.GraphicalLasso(0.1).fit(wb.Covariance(s), backend=backend) for s in (exact, near)]
    np.testing.assert_allclose(fits[0].precision, fits[1].precision, atol=1e-7)


def test_real_asymmetry_names_the_cell(chain):
    matrix = chain.corr()
    matrix.loc["x1", "x3"] += 0.01
    with pytest.raises(wb.InputError, match=r"not symmetric: row 1 .*column 'x3'"):
        wb.Covariance(matrix)


@pytest.mark.parametrize("cell", [(0, 1), (0, 99), (98, 99)])
def test_a_small_n_is_no_excuse_for_an_indefinite_matrix(cell):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(100, 5)))
    assert wb.Covariance(matrix, n=5).p == 100
    matrix[cell] = matrix[cell[::-1]] = matrix[cell] + 1e-7
    with pytest.raises(wb.InputError, match="not positive semidefinite"):
        wb.Covariance(matrix, n=5)
