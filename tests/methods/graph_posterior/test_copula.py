import functools

import numpy as np
import pytest
from samples import chain_table
from scipy import stats

import workbench as wb
from workbench.methods.graph_posterior import copula_chain as copula

# An ordinal column with ties and a gap, beside a continuous one.
TABLE = np.column_stack([np.arange(7.0), [0, 0, 1, np.nan, 1, 2, 2]])


@functools.cache
def by_rejection(draws=600_000):
    """Simulate the whole model, and keep the cases whose ranks are the table's."""
    rng = np.random.default_rng(1)
    edge = rng.random(draws) < 0.3
    # The correlation of an inverse Wishart on 4 degrees of freedom is 2 Beta(3/2, 3/2) - 1.
    rho = (edge * (2 * rng.beta(1.5, 1.5, draws) - 1))[:, None]
    first = np.sort(rng.standard_normal((draws, 7)), axis=1)
    second = rho * first + np.sqrt(1 - rho**2) * rng.standard_normal((draws, 7))
    low, middle, high = (second[:, TABLE[:, 1] == level] for level in range(3))
    kept = (low.max(1) < middle.min(1)) & (middle.max(1) < high.min(1))
    sample = np.array([edge[kept], rho[kept, 0]])
    return sample.mean(axis=1), stats.sem(sample, axis=1)


def matches_rejection():
    fit = wb.CopulaGraphPosterior(0.3, draws=3000).fit(TABLE, seed=1)
    exact, error = by_rejection()
    names = ("edge_probability", "correlation")
    ours = np.array([(getattr(fit, n)[0, 1], fit.monte_carlo_error(n)[0, 1]) for n in names])
    return (np.abs(ours[:, 0] - exact) < 3.5 * np.hypot(ours[:, 1], error)).all()


def test_matches_rejection_sampling():
    assert matches_rejection()


def test_a_scale_move_with_the_wrong_law_is_caught(monkeypatch):
    redraw = copula._latent_sweeps
    monkeypatch.setattr(copula, "_latent_sweeps", lambda *state: redraw(*state[:-1], state[-1] + 2))
    assert not matches_rejection()


@pytest.mark.parametrize(
    "bounds", [(-np.inf, np.inf), (-0.5, 1), (0.1, 3), (8, 8.1), (-np.inf, -30), (-1, np.inf)]
)
def test_truncated_normal(bounds):
    rng = np.random.default_rng(1)
    draws = [copula.truncated_normal(rng, *map(float, bounds)) for _ in range(4000)]
    assert stats.kstest(draws, stats.truncnorm(*bounds).cdf).pvalue > 1e-3


def mixed_table(n=300):
    table = chain_table(n, 4)
    table = table.assign(x1=table.x1 > 0, x2=table.x2.round(), x3=np.exp(table.x3))
    return table.astype(float).mask(np.random.default_rng(1).random(table.shape) < 0.1)


def test_recovers_a_chain_from_mixed_and_missing_data_by_order_alone():
    model = wb.CopulaGraphPosterior(draws=400)
    fit = model.fit(mixed_table(), seed=1)
    assert np.array_equal(fit.adjacency, np.eye(4, k=1) + np.eye(4, k=-1))
    assert fit.correlation == pytest.approx(chain_table(300, 4).corr().to_numpy(), abs=0.1)
    assert np.array_equal(model.fit(mixed_table() ** 3, seed=1).precision, fit.precision)


@pytest.mark.needs_r("BDgraph")
def test_bdgraph_is_close_but_fails_the_exact_tests():
    ours = wb.CopulaGraphPosterior(tol=0.02).fit(mixed_table(80), seed=1)
    found = wb.compare(
        ours, wb.CopulaGraphPosterior(draws=300).fit(ours.data, backend="bdgraph", seed=1)
    )
    assert found.theirs.fit.edge_probability == pytest.approx(
        found.ours.fit.edge_probability, abs=0.15
    )
    assert found.theirs.fit.partial_correlation == pytest.approx(
        found.ours.fit.partial_correlation, abs=0.1
    )
    assert (found.verdict, found.theirs.failed) == ("explained", True)


@pytest.mark.needs_r("BDgraph")
def test_bdgraph_takes_a_table_without_ties():
    model = wb.CopulaGraphPosterior(draws=800)
    ours = model.fit(chain_table(25, 3), seed=1)
    theirs = model.ask_bdgraph(ours.data, 1, "rjmcmc")
    assert theirs.edge_probability == pytest.approx(ours.edge_probability, abs=0.1)


def test_with_every_column_continuous_it_is_the_gaussian_model_of_the_scores():
    table = chain_table(15, 3) ** 3
    fit = wb.CopulaGraphPosterior(0.5, continuous=list(table)).fit(table, seed=1)
    scores = wb.Observations(wb.NormalScores().fit(table).scores, mean=0)
    exact = wb.GraphPosterior(0.5, standardize=False).fit(scores)
    assert fit.edge_probability == pytest.approx(exact.edge_probability, abs=0.015)
    with pytest.raises(wb.InputError, match="continuous names 'y'"):
        wb.CopulaGraphPosterior(continuous="y").fit(table)


def test_cells_filled_in_by_em_are_refused(chain):
    with pytest.raises(wb.InputError, match='missing="pairwise"'):
        wb.CopulaGraphPosterior().fit(wb.Observations(chain.mask(chain > 2), missing="em"))
