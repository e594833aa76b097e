"""The screened beta mixture: its screen, its limits, and R."""

import numpy as np
import pytest
import scipy
from samples import chain_table

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.referee.sample import sample_of
from workbench.referee.screening import screen_cutoff


def moving_average(n, p):
    noise = np.random.default_rng(1).normal(size=(n, p + 1))
    return noise[:, 1:] + 0.8 * noise[:, :-1]


@pytest.mark.parametrize("n", [4, 20, 300, 20_000])
@pytest.mark.parametrize("screen", ["auto", "bayes-factor"])
def test_two_forms_of_the_law_of_a_correlation_give_one_cutoff(n, screen):
    model, data = wb.ScreenedBetaMixture(screen=screen), wb.Covariance(np.eye(30), n=n)

    assert model.cutoff(data) == pytest.approx(screen_cutoff(model, sample_of(data)), rel=1e-7)


def test_the_papers_screen_loses_one_in_twenty_correlations_of_a_quarter():
    drawn = scipy.stats.wishart(99, [[1, 0.25], [0.25, 1]]).rvs(40_000, 1)
    r = drawn[:, 0, 1] / np.sqrt(drawn[:, 0, 0] * drawn[:, 1, 1])

    cutoff = wb.ScreenedBetaMixture(screen="bayes-factor").cutoff(wb.Covariance(np.eye(2), n=100))

    assert np.mean(np.abs(r) <= cutoff) == pytest.approx(0.05, abs=0.004)


def test_keeping_no_pair_gives_generalised_inverse_gaussian_variances():
    fit = wb.ScreenedBetaMixture(screen=1, draws=4000).fit(chain_table(20, 15), seed=1)

    mean = scipy.stats.geninvgauss(1 - 19 / 2, 20**0.5, scale=20**0.5).mean()
    np.testing.assert_allclose(fit.covariance / fit.data.units, mean * np.eye(15), atol=0.015)


def test_keeping_every_pair_gives_the_beta_mixture():
    rows, prior = moving_average(40, 5), {"tau": 0.05, "a": 0.7, "b": 0.4, "draws": 8000}
    fits = wb.ScreenedBetaMixture(screen=0, **prior), wb.BetaMixture(**prior)

    ours, plain = (model.fit(rows, seed=1) for model in fits)

    error = np.hypot(ours.monte_carlo_error(), plain.monte_carlo_error())
    assert (np.abs(ours.covariance - plain.covariance) < 4 * error).all()
    assert (error / ours.data.units).max() < 0.01


def test_the_default_mixes_and_finds_a_chain():
    fit = wb.ScreenedBetaMixture().fit(moving_average(200, 40), seed=1)

    assert fit.mixed
    assert np.diag(fit.adjacency, 1).all()
    assert fit.edge_count <= 41 < fit.kept.sum() / 2


@pytest.mark.needs_r
def test_it_agrees_with_r_and_the_referee_and_another_prior_does_not():
    rows, settings = moving_average(10, 3), {"screen": 0.35, "tol": 0.02}
    fit = wb.ScreenedBetaMixture(**settings).fit(rows, seed=1)

    comparison = wb.crosscheck(fit)["script"]

    assert 0 < fit.kept.sum() < 6
    assert comparison.agrees
    assert comparison.ours.ruling.passed
    other = wb.ScreenedBetaMixture(tau=0.005, **settings).fit(rows, seed=1)
    assert wb.compare(fit, other).verdict == "disagree"


@pytest.mark.parametrize("seed", range(3))
def test_heavy_tailed_noise_gives_next_to_no_edges(seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(200, 15)) / np.sqrt(rng.chisquare(5, (200, 1)))
    fit = wb.ScreenedBetaMixture(draws=200).fit(noise, seed=1)

    assert fit.edge_count <= 2
    assert not coverage_of(fit).flaw


def test_more_rows_let_more_true_correlations_through_the_screen():
    kept = []
    for n in (200, 1000, 20_000):
        noise = np.random.default_rng(7).normal(size=(n, 16))
        data = wb.Observations(noise[:, 1:] + 0.15 * noise[:, :-1])
        kept.append((np.diag(data.correlation, 1) > wb.ScreenedBetaMixture().cutoff(data)).sum())

    assert kept[0] < kept[1] <= kept[2] == 14
