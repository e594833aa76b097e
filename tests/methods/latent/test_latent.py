"""The latent-variable graphical lasso: closed forms, recovery, the referee, and R."""

import numpy as np
import pytest
from samples import ar_rows, chain_table, wide_table

import workbench as wb
from workbench.referee.latent import judge_latent
from workbench.referee.sample import sample_of


def under_a_factor(n=400, p=12):
    rng = np.random.default_rng(1)
    return ar_rows(rng, n, p, 0.5) + rng.normal(size=(n, 1))


def test_a_large_rank_penalty_gives_the_graphical_lasso(chain):
    fit = wb.LatentGraphicalLasso(0.1, 10, tol=1e-9).fit(chain)

    assert fit.rank == 0
    alone = wb.GraphicalLasso(0.1, tol=1e-9).fit(chain)
    np.testing.assert_allclose(fit.precision, alone.precision, atol=1e-7)


def test_equal_correlations_have_a_closed_form():
    """The fit keeps the unit variances, and takes rank_penalty off the largest eigenvalue."""
    p, rho, rank_penalty = 6, 0.5, 0.4
    correlation = (1 - rho) * np.eye(p) + rho

    fit = wb.LatentGraphicalLasso(0.3, rank_penalty, tol=1e-10).fit(wb.Covariance(correlation))

    assert (fit.edge_count, fit.rank) == (0, 1)
    np.testing.assert_allclose(fit.loadings, np.sqrt(rho - rank_penalty / (p - 1)), rtol=1e-8)


def test_the_default_finds_a_chain_under_one_hidden_variable():
    fit = wb.LatentGraphicalLasso().fit(under_a_factor())

    assert fit.rank == 1
    assert (fit.loadings > 0.5).all()
    assert set(np.diff(fit.graph.ends[:11]).ravel()) == {1}
    assert fit.edge_count < wb.GraphicalLasso().fit(under_a_factor()).edge_count / 2


@pytest.mark.parametrize("rows", [under_a_factor(), wide_table()], ids=["long", "wide"])
def test_the_referee_passes_the_fit_and_fails_near_misses(rows):
    fit = wb.LatentGraphicalLasso(0.1, 0.3).fit(rows)
    without = wb.LatentGraphicalLasso(0.1, 100).fit(rows)

    def passes(fit, *penalties):
        model = wb.LatentGraphicalLasso(*penalties)
        return judge_latent(model, sample_of(fit.data), fit.sparse, fit.low_rank, 1e-6).passed

    assert passes(fit, 0.1, 0.3)
    assert not any(passes(fit, *at) for at in [(0.1001, 0.3), (0.1, 0.3003), (0.1, 0.2997)])
    assert not passes(without, 0.1, 0.3)


def test_a_path_equals_its_separate_fits():
    for warm in wb.LatentGraphicalLasso(0.1, 0.3).path(under_a_factor(), [0.2, 0.05, 0]):
        cold = wb.LatentGraphicalLasso(warm.penalty, 0.3).fit(under_a_factor())
        np.testing.assert_allclose(warm.sparse, cold.sparse, atol=1e-4)


@pytest.mark.needs_r
@pytest.mark.parametrize(("rank_penalty", "agrees"), [(0.3, True), (0.303, False)])
def test_agreement_detects_one_percent_in_the_rank_penalty(rank_penalty, agrees):
    ours = wb.LatentGraphicalLasso(0.1, 0.3).fit(under_a_factor())
    theirs = wb.LatentGraphicalLasso(0.1, rank_penalty).fit(under_a_factor(), backend="script")

    assert wb.compare(ours, theirs.replaced(rank_penalty=0.3)).agrees is agrees


@pytest.mark.needs_r
@pytest.mark.parametrize(
    "model", [wb.LatentGraphicalLasso(), wb.LatentGraphicalLasso(0.1)], ids=repr
)
def test_tuning_agrees_with_r(model):
    assert wb.crosscheck(model, ar_rows(np.random.default_rng(1), 200, 6, 0.5)).agrees


@pytest.mark.needs_r("huge")
def test_the_hidden_variable_of_the_stocks_is_the_market():
    returns = wb.load_example("stocks")

    fit = wb.LatentGraphicalLasso(0.14, 11).fit(returns)

    assert fit.rank == 1
    assert (fit.loadings > 0).all()
    hidden = returns @ fit.precision @ fit.loadings[:, 0]
    assert np.corrcoef(hidden, returns.mean(axis=1))[0, 1] > 0.97
    assert fit.edge_count < wb.GraphicalLasso(0.14).fit(returns).edge_count / 3


def test_penalties_that_cannot_split_the_precision_are_refused():
    with pytest.raises(wb.InputError, match="rank_penalty must be above 0"):
        wb.LatentGraphicalLasso(0.1, 0)
    with pytest.raises(wb.InputError, match="too small to tell"):
        wb.LatentGraphicalLasso(0.1, 0.3, standardize=False).fit(chain_table() * 1e4)
