import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import chain_table, mixed_scales, wide_table

import workbench as wb
from workbench.checking.compare import compare_fits
from workbench.testing import assert_agrees


@pytest.mark.needs_r("stats")
def test_decompositions_match_r(chain):
    matrix = chain.cov().to_numpy()
    due = wb.run_r("c(eigen(m), list(upper = chol(m)))", m=matrix)
    values, vectors = wb.spectral(matrix)
    np.testing.assert_allclose(wb.cholesky(matrix), due["upper"].T, atol=1e-10)
    np.testing.assert_allclose(values, due["values"], rtol=1e-10)
    np.testing.assert_allclose(np.abs(vectors.T @ due["vectors"]), np.eye(6), atol=1e-10)


def test_modified_cholesky_holds_the_regressions(chain):
    rows = (chain - chain.mean()).to_numpy()
    coefficients, innovations = wb.modified_cholesky(rows.T @ rows / 60)
    slopes, squares, *_ = np.linalg.lstsq(rows[:, :4], rows[:, 4])
    np.testing.assert_allclose(coefficients[4], [*slopes, 0, 0], atol=1e-12)
    assert innovations[4] == pytest.approx(squares.item() / 60)


@given(st.integers(0, 1000), st.sampled_from([wb.BandedCholesky(2), wb.LassoCholesky(0.2)]))
def test_estimates_are_definite_and_scale_equivariant(seed, model):
    table, units = wide_table(8, 10, seed), np.logspace(-3, 3, 10)
    fit, rescaled = model.fit(table), model.fit(table * units)
    assert np.array_equal(fit.covariance, fit.covariance.T)
    assert np.linalg.eigvalsh(fit.covariance)[0] > 0
    np.testing.assert_allclose(fit.covariance @ fit.precision, np.eye(10), atol=1e-8)
    np.testing.assert_allclose(fit.factor, np.linalg.cholesky(fit.covariance), atol=1e-8)
    np.testing.assert_allclose(
        rescaled.covariance / np.outer(units, units), fit.covariance, atol=1e-6
    )


@pytest.mark.needs_r("ggm", "glmnet")
@pytest.mark.parametrize(
    "model",
    [
        wb.BandedCholesky(2),
        wb.BandedCholesky(),
        wb.LassoCholesky(0.1),
        wb.LassoCholesky(0.1, standardize=False),
        wb.LassoCholesky(wb.CrossValidation(3, grid=[0.3, 0.1, 0.03])),
    ],
    ids=repr,
)
@pytest.mark.parametrize(
    "table", [mixed_scales(chain_table()), wide_table(9, 10)], ids=["tall", "wide"]
)
def test_agreement_with_r(model, table):
    assert_agrees(model, table, seed=1, strict=True)


@pytest.mark.needs_r("ggm", "glmnet")
def test_near_misses_disagree(chain):
    theirs = wb.LassoCholesky(0.101).fit(chain, backend="glmnet")
    assert wb.compare(wb.LassoCholesky(0.1).fit(chain), theirs).verdict == "disagree"
    theirs = wb.BandedCholesky(2).fit(chain * 1.005, backend="ggm")
    assert compare_fits(wb.BandedCholesky(2).fit(chain), theirs, fresh=True).verdict == "disagree"


def test_cross_validation_finds_the_order_of_an_autoregression():
    table = chain_table(300, 12)
    chosen = [wb.BandedCholesky().fit(chain_table(300, 12, s), seed=1).bandwidth for s in range(9)]
    assert min(chosen) == np.median(chosen) == 1
    assert (np.diag(wb.LassoCholesky().fit(table, seed=1).coefficients, -1) > 0.5).all()


@pytest.mark.parametrize("model", [wb.BandedCholesky(1), wb.LassoCholesky(0.1)], ids=repr)
def test_duplicate_columns_are_refused(model, chain):
    with pytest.raises(wb.InputError, match=r"dependent|perfectly correlated"):
        model.fit(chain.assign(copy=chain["x6"]))


def test_the_held_out_loss_is_the_gaussian_likelihood(chain):
    rule = wb.CrossValidation(3)
    fold_of, due = rule.fold_of_rows(wb.Observations(chain), 1), 0.0
    for fold in range(3):
        training, held_out = chain[fold_of != fold], chain[fold_of == fold]
        fit = wb.BandedCholesky(2).fit(training)
        density = wb.log_likelihood(held_out, fit, mean=training.mean()) / len(held_out)
        due += (-2 * density - np.log(2 * np.pi * training.var(ddof=0)).sum()) / 3
    assert wb.BandedCholesky(rule).fit(chain, seed=1).tuning.values[2] == pytest.approx(due)
