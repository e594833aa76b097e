"""The case-dropping bootstrap, against the same subsamples refitted by qgraph."""

import numpy as np
import pytest
from samples import chain_table, labelled

import workbench as wb
from workbench.checking.coverage import coverage_of

TABLE = chain_table(150, 6)
LASSO = wb.GraphicalLasso(0.1)


@pytest.mark.needs_r("qgraph", "glasso")
@pytest.mark.parametrize("settings", [{}, {"estimator": LASSO, "groups": list("aabbcc")}], ids=str)
def test_r_agrees_on_every_subsample(settings):
    assert wb.crosscheck(wb.Stability(replicates=12, **settings), TABLE, seed=1).agrees


@pytest.mark.needs_r("qgraph", "glasso")
def test_other_subsamples_disagree(monkeypatch):
    model, honest = wb.Stability(LASSO, replicates=8), wb.Stability.subsamples

    def last_is_wrong(self, n, seed):
        *others, last = honest(self, n, seed)
        return [*others, np.arange(len(last))]

    monkeypatch.setattr(wb.Stability, "subsamples", last_is_wrong)

    assert wb.crosscheck(model, TABLE, seed=1).verdict == "disagree"


def test_a_clear_network_is_stable_and_one_of_noise_is_not():
    noise = labelled(np.random.default_rng(1).normal(size=(150, 8)))
    model = wb.Stability(wb.GraphicalLasso(0.02), replicates=200)

    clear, unclear = (model.fit(rows, seed=1).coefficients for rows in (chain_table(4000), noise))

    assert clear["strength"] == 0.75
    assert unclear["strength"] < 0.25


def test_the_coefficient_needs_more_than_the_level_above_the_threshold():
    fit = wb.Stability(LASSO, replicates=60, threshold=0.95, level=0.5).fit(TABLE, seed=2)

    above = (fit.to_frame() > 0.95).groupby(fit.dropped).mean()

    due = [max(above.index[above[name] > 0.5], default=0) for name in above]
    assert fit.coefficients.tolist() == due
    assert 0 < min(due) < max(due) < 0.75


def test_a_subsample_that_cannot_be_fitted_is_unstable():
    rare = TABLE.assign(x6=np.arange(150) < 2)

    fit = wb.Stability(LASSO, replicates=40).fit(rare, seed=1)

    assert not fit.fitted.all()
    assert not fit.correlations[~fit.fitted].any()
    assert "could not be fitted" in str(fit)
    assert not coverage_of(fit).flaw


def test_an_empty_network_has_no_stability():
    fit = wb.Stability(wb.GraphicalLasso(0.99), replicates=10).fit(TABLE, seed=1)

    assert not fit.coefficients.any()
    assert "no edges" in str(fit)


def test_it_needs_rows_and_a_graph():
    with pytest.raises(wb.InputError, match="needs the observations"):
        wb.Stability().fit(wb.Covariance(TABLE.cov(), n=150))
    with pytest.raises(wb.InputError, match="must give a graph"):
        wb.Stability(wb.LedoitWolf()).fit(TABLE)


def test_a_coefficient_stops_at_the_first_share_that_fails():
    fit = wb.Stability(LASSO, replicates=20).fit(TABLE, seed=1)

    lowest = fit.to_frame().groupby(fit.dropped).min()

    passes = lowest > 0.7
    assert (passes & ~passes.cummin()).any(axis=None)
    assert fit.coefficients.tolist() == passes.cummin().mul(lowest.index, axis=0).max().tolist()


def test_an_isolated_node_leaves_the_others_closeness_stable():
    chain = wb.BandDesign(5).sample(2000, seed=4).data
    table = chain.assign(lone=np.random.default_rng(4).normal(size=2000))
    fit = wb.Stability(wb.GraphicalLasso(0.15), replicates=20).fit(table, seed=1)

    assert fit.coefficients["closeness"] > 0.5


def test_subsamples_keep_the_rule_that_the_default_chose():
    rows = wb.BandDesign(24).sample(200, seed=5).data
    assert wb.GraphicalLasso().fit(rows).tuning.criterion == "EBIC"

    default, stated = (
        wb.Stability(lasso, replicates=20).fit(rows, seed=1)
        for lasso in (wb.GraphicalLasso(), wb.GraphicalLasso(wb.EBIC()))
    )

    np.testing.assert_array_equal(default.correlations, stated.correlations)
