from typing import get_args

import numpy as np
import pytest
from matplotlib.legend import Legend
from samples import chain_table, labelled

import workbench as wb
from workbench.kernels.penalties import Shape
from workbench.testing import assert_agrees

Z = np.array([0.05, -0.13, 0.17, -0.25, 0.33, 0.5])
SOFT = np.sign(Z) * np.maximum(abs(Z) - 0.1, 0)
THRESHOLDED = {
    "lasso": SOFT,
    "scad": np.select(
        [abs(Z) <= 0.2, abs(Z) <= 0.37], [SOFT, (2.7 * Z - np.sign(Z) * 0.37) / 1.7], Z
    ),
    "mcp": np.where(abs(Z) <= 0.3, SOFT / (1 - 1 / 3), Z),
    "adaptive": np.sign(Z) * np.maximum(abs(Z) - 0.1 / abs(Z), 0),
    # From the lasso, the hard penalty keeps what exceeds 1.5 times the penalty.
    "hard": Z * (abs(Z) > 0.15),
}


def sparse_model(n, seed):
    rng = np.random.default_rng(seed)
    lags = abs(np.subtract.outer(range(10), range(10)))
    x = rng.multivariate_normal(np.zeros(10), 0.5**lags, n)
    return labelled(x).assign(y=3 + x[:, 0] + 0.6 * x[:, 1] + 0.8 * x[:, 4] + rng.normal(size=n))


@pytest.mark.parametrize("shape", get_args(Shape))
def test_an_orthonormal_design_gives_the_scalar_thresholding_rule(shape):
    cov = np.eye(7)
    cov[6, :6] = cov[:6, 6] = Z
    fit = wb.PenalizedRegression(-1, 0.1, shape=shape, tol=1e-10).fit(wb.Covariance(cov))
    np.testing.assert_allclose(fit.coefficients, THRESHOLDED[shape], atol=1e-9)


def test_without_a_penalty_it_predicts_as_least_squares_does(chain):
    design = np.c_[np.ones(60), chain.drop(columns="x3")]
    expected = design @ np.linalg.lstsq(design, chain["x3"])[0]

    fit = wb.PenalizedRegression("x3", 0, tol=1e-10).fit(chain)

    for rows in (chain.iloc[:, ::-1], chain.to_numpy(), design[:, 1:]):
        np.testing.assert_allclose(fit.predict(rows), expected, atol=1e-8)
    assert fit.residual_variance == pytest.approx(np.mean((chain["x3"] - expected) ** 2))
    with pytest.raises(wb.InputError, match="no column 'x1'"):
        fit.predict(chain.drop(columns="x1"))


@pytest.mark.parametrize("shape", get_args(Shape))
def test_a_path_is_the_separate_fits_and_starts_where_nothing_is_selected(shape):
    table, model = chain_table(n=150, p=110), wb.PenalizedRegression("x5", shape=shape)
    path = model.path(table)

    assert not path[0].selected
    assert path[10 if shape == "hard" else 1].selected  # its threshold is 1.5 penalties
    for at in (15, 35):
        alone = model.at(path.penalties[at]).fit(table)
        np.testing.assert_allclose(path[at].coefficients, alone.coefficients, atol=1e-4)


def test_bic_selects_consistently_where_the_cross_validated_lasso_over_selects():
    tables = [wb.Observations(sparse_model(1000, seed)) for seed in range(20)]

    def recovered(model):
        return np.mean([model.fit(rows, seed=1).selected == ("x1", "x2", "x5") for rows in tables])

    assert recovered(wb.PenalizedRegression("y", wb.CrossValidation())) <= 0.35
    for shape in ("scad", "mcp", "adaptive"):
        assert recovered(wb.PenalizedRegression("y", shape=shape)) >= 0.85


def test_bic_stops_short_of_an_exact_fit():
    fit = wb.PenalizedRegression(0).fit(chain_table(n=20, p=60))
    assert len(fit.selected) <= 10
    assert any("n/2 predictors" in note for note in fit.notes)


@pytest.mark.parametrize("response", ["absent", 6, 1.5])
def test_an_unknown_response_is_refused(chain, response):
    with pytest.raises(wb.InputError, match="response"):
        wb.PenalizedRegression(response, 0.1).fit(chain)


def test_the_plots_name_the_selected_predictors(chain):
    model = wb.PenalizedRegression("x3", 0.2)
    fit = model.fit(chain)
    bars = {text.get_text() for text in fit.plot().axes[0].get_yticklabels()}
    (legend,) = model.path(chain, [0.5, 0.2]).plot().findobj(Legend)
    traces = {text.get_text() for text in legend.texts}
    assert bars == traces == set(fit.selected)


@pytest.mark.needs_r("glmnet")
def test_cross_validation_is_that_of_cv_glmnet():
    table = sparse_model(100, 1)
    grid = np.geomspace(1, 0.01, 12)
    fit = wb.PenalizedRegression("y", wb.CrossValidation(grid=grid), standardize=False).fit(
        table, seed=4
    )
    code = """set.seed(4)
    fit <- glmnet::cv.glmnet(x, y, lambda = grid, nfolds = 5, standardize = FALSE, thresh = 1e-16)
    list(loss = fit$cvm, coefficients = as.numeric(coef(fit, s = "lambda.min")))"""
    theirs = wb.run_r(code, x=table.iloc[:, :10].to_numpy(), y=table["y"].to_numpy(), grid=grid)

    np.testing.assert_allclose(fit.tuning.values, theirs["loss"], rtol=1e-5)
    np.testing.assert_allclose(
        [fit.intercept, *fit.coefficients], theirs["coefficients"], atol=1e-5
    )


@pytest.mark.needs_r("glmnet")
@pytest.mark.parametrize("shape", get_args(Shape))
def test_glmnet_agrees_on_a_tuned_fit(shape):
    model = wb.PenalizedRegression("y", wb.BIC(grid_size=6), shape=shape)
    assert_agrees(model, sparse_model(100, 2), strict=True)


@pytest.mark.needs_r("glmnet")
@pytest.mark.parametrize("shape", ["lasso", "adaptive"])
def test_duplicate_predictors_are_explained_by_an_optimum_that_is_not_unique(chain, shape):
    model = wb.PenalizedRegression("x1", 0.1, shape=shape)
    comparison = wb.crosscheck(model, chain.assign(copy=chain["x2"])).comparisons["glmnet"]
    assert comparison.agrees or "not unique" in comparison.cause.name
