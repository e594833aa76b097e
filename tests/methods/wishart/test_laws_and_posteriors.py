import dataclasses

import numpy as np
import pytest
from samples import chain_table, mixed_scales, wide_table
from scipy import stats

import workbench as wb
from workbench.methods.wishart import densities as wishart
from workbench.testing import assert_agrees

B = np.array([[2.0, 0.5], [0.5, 1.0]])
LAWS = [(wb.Wishart, stats.wishart), (wb.InverseWishart, stats.invwishart)]


@pytest.mark.parametrize(("ours", "scipys"), LAWS)
def test_laws_match_scipy_and_their_own_draws(ours, scipys):
    law, reference = ours(14.5, B), scipys(14.5, B)
    draws = law.sample(40_000, seed=1)

    assert law.log_density(draws[0]) == pytest.approx(reference.logpdf(draws[0]), abs=1e-10)
    for moment, due in (("mean", reference.mean()), ("variance", reference.var())):
        np.testing.assert_allclose(getattr(law, moment), due, rtol=1e-12)
    np.testing.assert_allclose(law.mode, reference.mode(), rtol=1e-12)
    assert (np.abs(draws.mean(axis=0) - law.mean) < 4 * np.sqrt(law.variance / len(draws))).all()
    assert law.log_density([B, -B])[1] == -np.inf


def test_press_index():
    law = wb.InverseWishart.from_press(8, B)
    assert (law.df, law.press_index) == (5, 8)
    np.testing.assert_allclose(law.mean, B / (8 - 2 * 2 - 2))
    with pytest.raises(wb.InputError, match="> 4"):
        wb.InverseWishart.from_press(4, B)


@pytest.mark.needs_r("MCMCpack")
@pytest.mark.parametrize("law", [wb.Wishart(5, B), wb.InverseWishart(4.5, B)])
def test_laws_agree_with_r(law):
    assert wb.crosscheck(law, seed=1).verdict == "agree"


@pytest.mark.needs_r("MCMCpack")
def test_mcmcpack_overflows():
    report = wb.crosscheck(wb.Wishart(400, B), seed=1, backends="mcmcpack")
    assert report.verdict == "explained"


@pytest.mark.needs_r("stats")
def test_a_wrong_sampler_disagrees(monkeypatch):
    right = wishart.bartlett_factors
    monkeypatch.setattr(wishart, "bartlett_factors", lambda *given: right(*given) * 1.01**0.5)
    assert wb.crosscheck(wb.Wishart(50, B), seed=1, backends="stats").verdict == "disagree"


@pytest.mark.parametrize("mean", [None, 0.3])
def test_log_likelihood_is_the_sum_of_densities(chain, mean):
    covariance = np.eye(6) + 0.3
    centre = chain.mean() if mean is None else np.full(6, mean)
    due = stats.multivariate_normal(centre, covariance).logpdf(chain).sum()
    assert wb.log_likelihood(chain, covariance, mean=mean) == pytest.approx(due, rel=1e-12)


def test_the_sample_covariance_maximises_it(chain):
    fit = wb.SampleCovariance().fit(chain)
    nearby = [wb.log_likelihood(chain, fit.covariance * factor) for factor in (0.99, 1.01)]
    assert wb.log_likelihood(chain, fit) > max(nearby)


def test_evidence_is_prior_times_likelihood_over_posterior(chain):
    rows, covariance, mean = chain.to_numpy()[:, :2], np.eye(2) + 0.2, np.array([0.1, -0.2])
    normal, inverse = stats.multivariate_normal.logpdf, stats.invwishart.logpdf
    common = normal(rows, mean, covariance).sum() + inverse(covariance, 4, B)

    fit = wb.NormalWishart(df=4, scale=B, prior_mean=[1, 2], prior_count=3).fit(rows)
    due = common + normal(mean, [1, 2], covariance / 3) - inverse(covariance, fit.df, fit.scale)
    due -= normal(mean, fit.mean, covariance / fit.count)
    assert fit.log_evidence == pytest.approx(due, rel=1e-12)

    fit = wb.ZeroMeanWishart(df=4, scale=B).fit(wb.Observations(rows, mean=mean))
    due = common - inverse(covariance, fit.df, fit.scale)
    assert fit.log_evidence == pytest.approx(due, rel=1e-12)


def test_jeffreys_intervals_are_the_classical_ones_for_one_variable():
    rows = chain_table(10, 1).to_numpy()
    fit = wb.Jeffreys().fit(rows)
    assert fit.covariance.item() == pytest.approx(10 * rows.var() / 7)
    due = 10 * rows.var() / stats.chi2.ppf([0.975, 0.025], 9)
    np.testing.assert_allclose(np.ravel(fit.interval()), due)
    due = stats.ttest_1samp(rows[:, 0], 0).confidence_interval(0.9)
    np.testing.assert_allclose(np.ravel(fit.interval("mean", level=0.9)), due)


@pytest.mark.parametrize("r", [-0.999, -0.5, 0, 0.2, 0.9])
@pytest.mark.parametrize("df", [3, 12, 5000])
def test_entry_intervals_hold_their_share_of_scipys_draws(df, r):
    scale = np.array([[4, 2 * r], [2 * r, 1]])
    lower, upper = wb.InverseWishart(df, scale).interval(0.9)
    draws = np.linalg.inv(stats.wishart(df, np.linalg.inv(scale)).rvs(10_000, random_state=1))
    for share in ((draws < lower).mean(axis=0), (draws > upper).mean(axis=0)):
        np.testing.assert_allclose(share, 0.05, atol=4 * np.sqrt(0.05 * 0.95 / len(draws)))


def test_interpolated_intervals_match_those_of_a_margin():
    law = wb.Jeffreys().fit(chain_table(40, 25)).law
    margin = wb.InverseWishart(law.df - 21, law.scale_matrix[:4, :4])
    np.testing.assert_allclose(np.array(law.interval())[:, :4, :4], margin.interval(), atol=1e-6)


def test_the_expected_precision_is_the_mean_of_the_draws_inverses(chain):
    fit = wb.NormalWishart().fit(chain[:20])
    inverses = np.linalg.inv(fit.law.sample(10_000, seed=1))
    assert (np.abs(inverses.mean(axis=0) - fit.expected_precision) < 4 * stats.sem(inverses)).all()


def test_draws_of_the_mean_match_its_interval(chain):
    fit = wb.NormalWishart().fit(chain[:8])
    means, (lower, upper) = fit.sample(10_000, seed=1).mean, fit.interval("mean")
    np.testing.assert_allclose(((lower < means) & (means < upper)).mean(axis=0), 0.95, atol=0.009)


@pytest.mark.needs_r("stats")
@pytest.mark.parametrize(
    "model",
    [wb.SampleCovariance(), wb.Jeffreys(), wb.ZeroMeanWishart(), wb.NormalWishart(prior_mean=1)],
    ids=repr,
)
def test_closed_forms_agree_with_r_and_a_near_miss_does_not(model, chain):
    fit = model.fit(mixed_scales(chain))
    assert_agrees(fit, strict=True)
    wrong = dataclasses.replace(fit, covariance=fit.covariance * 1.01)
    assert wb.crosscheck(wrong).verdict == "disagree"


def test_refusals_name_a_way_out(chain):
    with pytest.raises(wb.InputError, match=r"n >= 13.*NormalWishart"):
        wb.Jeffreys().fit(wide_table())
    with pytest.raises(wb.InputError, match="ZeroMeanWishart"):
        wb.NormalWishart().fit(wb.Observations(chain, mean=0))
    with pytest.raises(wb.InputError, match="positive definite"):
        wb.Wishart(5, np.ones((2, 2)))


def test_only_a_prior_that_owes_nothing_to_the_data_has_an_evidence():
    rows = np.random.default_rng(1).normal(size=(20, 3))

    assert wb.NormalWishart().fit(rows).log_evidence is None
    assert wb.NormalWishart(scale=1, prior_mean=0).fit(rows).log_evidence < 0
