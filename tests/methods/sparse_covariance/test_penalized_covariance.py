import dataclasses

import numpy as np
import pytest
from samples import chain_table, mixed_scales, one_factor_table, wide_table

import workbench as wb
from workbench.checking.check import check_of
from workbench.methods.sparse_covariance.likelihood_solver import weighted_lasso
from workbench.referee import penalties
from workbench.testing import assert_agrees

CHAIN = chain_table()
SHAPES = [("lasso", None), ("hard", None), ("scad", 3.7), ("mcp", 3.0)]


@pytest.mark.needs_r
@pytest.mark.parametrize(
    ("model", "data"),
    [
        *((wb.PenalizedCovariance(0.25, shape=shape), CHAIN) for shape, _ in SHAPES),
        (wb.PenalizedCovariance(0.2), CHAIN[["x1"]]),
        (wb.PenalizedCovariance(0.2), one_factor_table(p=5)),
        (wb.PenalizedCovariance(0.2, ridge=0.1), wide_table()),
        (wb.PenalizedCovariance(0.2, ridge=0.1), CHAIN.assign(copy=CHAIN.x1)),
        (wb.PenalizedCovariance(0.2, standardize=False, multiplier=0.5), mixed_scales(CHAIN)),
        (wb.PenalizedCovariance(wb.BIC(grid_size=4)), wb.Covariance(CHAIN.cov(), n=60)),
    ],
)
def test_agrees_with_r(model, data):
    assert_agrees(model, data, strict=True)


@pytest.mark.needs_r("ggm")
def test_a_known_graph_agrees_with_ggm():
    model = wb.PenalizedCovariance(0, zeros=[("x1", "x3"), ("x2", "x6"), ("x1", "x5")])
    assert_agrees(model, CHAIN, backends="ggm", strict=True)


@pytest.mark.needs_r
@pytest.mark.parametrize("shape", ["lasso", "scad"])
def test_a_penalty_one_percent_off_disagrees(shape):
    ours = wb.PenalizedCovariance(0.2, shape=shape).fit(CHAIN)
    wrong = wb.PenalizedCovariance(0.202, shape=shape).fit(CHAIN, backend="script")

    assert wb.compare(ours, wrong).verdict == "disagree"
    assert wb.crosscheck(ours.model, CHAIN, result=wrong.estimate).verdict == "disagree"


def test_only_the_better_of_two_stationary_points_can_explain_the_other():
    model = wb.PenalizedCovariance(1.2)
    better = model.fit(wb.Covariance([[1, 0.99], [0.99, 1]]))
    worse, check = dataclasses.replace(better, estimate=np.eye(2)), check_of(model)

    assert check.judge(worse, better).passed
    assert "worse stationary point" in str(check.explain(better, worse))
    assert check.explain(worse, better) is None


@pytest.mark.parametrize(("shape", "concavity"), SHAPES)
def test_two_variables_match_a_grid_search(shape, concavity):
    def objective(v, c):
        likelihood = np.log(v * v - c * c) + 2 * (v - 0.5 * c) / (v * v - c * c)
        return likelihood + 2 * penalties.value(c, shape, 0.2, concavity)

    fit = wb.PenalizedCovariance(0.2, shape=shape).fit(wb.Covariance([[1, 0.5], [0.5, 1]]))
    grid = objective(np.linspace(0.7, 1.3, 301)[:, None], np.linspace(0, 0.65, 326))

    assert -1e-5 < objective(*fit.covariance[0]) - grid.min() <= 1e-10


def test_matches_proximal_gradient_descent():
    cov, x, step = CHAIN.corr().to_numpy(), np.eye(6), 0.01
    for _ in range(6000):
        inverse = np.linalg.inv(x)
        x = x - step * (inverse - inverse @ cov @ inverse)
        x = np.sign(x) * np.maximum(np.abs(x) - step * 0.2 * (1 - np.eye(6)), 0)

    fit = wb.PenalizedCovariance(0.2).fit(wb.Covariance(cov))

    np.testing.assert_allclose(fit.covariance, x, atol=1e-5)


def test_descent_never_raises_the_objective():
    cov, weights = one_factor_table().corr().to_numpy(), 0.3 * (1 - np.eye(8))
    estimate, values = np.eye(8), []
    for tol in np.logspace(0, -6, 20):
        estimate = weighted_lasso(cov, weights, estimate, tol, 1000).covariance
        fit = np.linalg.slogdet(estimate)[1] + np.trace(np.linalg.solve(estimate, cov))
        values.append(fit + (weights * np.abs(estimate)).sum())

    assert (np.diff(values) <= 1e-10).all()
    assert values[-1] < values[0]


def test_bic_finds_the_graph_and_cross_validation_contains_it():
    noise = np.random.default_rng(4).normal(size=(5000, 7))
    rows, truth = noise[:, 1:] + 0.6 * noise[:, :-1], np.eye(6, k=1) + np.eye(6, k=-1) > 0

    by_bic = wb.PenalizedCovariance(shape="scad").fit(rows)
    by_folds = wb.PenalizedCovariance(wb.CrossValidation(3, grid_size=6)).fit(rows, seed=1)

    np.testing.assert_array_equal(by_bic.adjacency, truth)
    assert by_folds.adjacency[truth].all()
    assert by_folds.tuning.values.min() < by_folds.tuning.values[0]


def test_a_singular_covariance_needs_a_ridge():
    with pytest.raises(wb.InputError, match=r"needs n >= 11.*ridge"):
        wb.PenalizedCovariance().fit(wide_table())


def test_running_out_of_sweeps_is_an_error():
    with pytest.raises(wb.ConvergenceError, match="max_iter"):
        wb.PenalizedCovariance(0.1, max_iter=2).fit(CHAIN)


def test_a_large_search_stops_early_at_the_choice_of_the_whole_grid():
    table, rule = chain_table(200, 52), wb.BIC(grid_size=10)
    model = wb.PenalizedCovariance(rule)
    grid = model.grids(rule, wb.Observations(table), "penalty")[0]
    short, whole = model.fit(table), model.at(wb.BIC(grid=grid)).fit(table)
    assert len(short.tuning.penalties) < len(whole.tuning.penalties)
    np.testing.assert_array_equal(short.estimate, whole.estimate)
