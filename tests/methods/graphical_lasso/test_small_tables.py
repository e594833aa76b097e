import numpy as np
import pytest
from samples import chain_table, heavy_tailed_noise, one_factor_table, wide_table

import workbench as wb
from workbench.methods.graphical_lasso import solver
from workbench.methods.graphical_lasso.bare import bare_networks, may_be_bare
from workbench.referee.glasso import judge_precision


def collinear(n, p, factors, noise):
    rng = np.random.default_rng(0)
    common = rng.normal(size=(n, factors)) @ rng.normal(size=(factors, p))
    return wb.Observations(common + noise * rng.normal(size=(n, p)))


@pytest.mark.parametrize(
    "data", [collinear(200, 5, 1, 0.03), collinear(100, 17, 2, 0.1), collinear(12, 20, 3, 0.5)]
)
def test_newtons_method_solves_nearly_collinear_paths_by_itself(data, monkeypatch):
    monkeypatch.delattr(solver, "solve_block")
    penalties = np.geomspace(1, 1e-3, 40)

    for fit in [*wb.GraphicalLasso().path(data, penalties), wb.GraphicalLasso(1e-3).fit(data)]:
        weights = fit.model.weights(data)
        assert judge_precision(data.correlation, fit.precision * data.units, weights, 1e-6).passed


def test_the_deviance_stays_accurate_where_the_precision_is_large():
    data, rule = collinear(50, 5, 2, 0.003), wb.EBIC(grid=np.geomspace(1, 1e-5, 60))
    usual, exact = (wb.GraphicalLasso(rule, tol=tol).fit(data).tuning for tol in (1e-6, 1e-10))
    np.testing.assert_allclose(usual.deviance, exact.deviance, rtol=0, atol=0.01)


def test_a_path_goes_on_to_a_penalty_of_zero(chain):
    *_, last = wb.GraphicalLasso().path(chain, [0.3, 0.1, 0])
    np.testing.assert_allclose(last.covariance, chain.cov(ddof=0))


@pytest.mark.parametrize(
    "table",
    [
        chain_table(),
        chain_table(30, 20),
        one_factor_table(400, 5),
        wide_table(),
        heavy_tailed_noise(np.random.default_rng(0), 500, 10),
    ],
)
@pytest.mark.parametrize(
    "model",
    [
        wb.GraphicalLasso(),
        wb.GraphicalLasso(wb.ChanceLevel(0.1)),
        wb.GraphicalLasso(0.1, penalize_diagonal=True),
        wb.GraphicalLasso(wb.BIC(), standardize=False, zeros=[(0, 1)]),
        wb.GraphicalLasso(wb.EBIC(1, grid_size=7, grid_ratio=0.5)),
        wb.GraphicalLasso(wb.EBIC(grid=[0.3, 0.2, 0.1])),
    ],
    ids=repr,
)
def test_the_bare_network_is_that_of_the_full_fit(model, table):
    data = wb.Observations(table)
    samples = [data, data.take(np.arange(data.n // 2)), data.take(np.arange(1, data.n))]
    for sample, found in zip(samples, bare_networks(model, samples), strict=True):
        np.testing.assert_allclose(found, np.triu(model.fit(sample).partial_correlation, 1), 1e-13)


def test_a_refused_sample_leaves_the_rest_of_its_batch_alone(chain):
    total = chain.to_numpy().copy()
    total[:, 0] = total[:, 1:].sum(axis=1)
    samples = [wb.Observations(table) for table in (chain, total, chain)]
    first, refused, last = bare_networks(wb.GraphicalLasso(), samples)
    assert refused is None
    assert first.any()
    np.testing.assert_array_equal(first, last)


@pytest.mark.parametrize(
    "model",
    [
        wb.GraphicalLasso(wb.EBIC(threshold=True)),
        wb.GraphicalLasso(wb.CrossValidation()),
        wb.GraphicalLasso(0),
        wb.GraphicalLasso(wb.EBIC(grid=[0.1, 0])),
        wb.PenalizedPrecision(0.1),
    ],
)
def test_other_questions_need_the_full_fit(model, chain):
    data = wb.Observations(chain)
    assert not may_be_bare(model, data.p) or bare_networks(model, [data]) == [None]
