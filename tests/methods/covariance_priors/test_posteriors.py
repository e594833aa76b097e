"""The posteriors as users meet them: against R, on awkward data, and from the command line."""

import dataclasses
import json
import pickle

import numpy as np
import pytest
from samples import chain_table, labelled, mixed_scales, wide_table
from scipy import stats

import workbench as wb
from workbench.checking.compare import compare_fits
from workbench.core.graph_fit import GraphFit
from workbench.testing import assert_agrees

MODELS = [
    wb.GInverseWishart([("x1", "x2")]),
    wb.SpikeSlabPrecision(),
    wb.SpikeSlabPrecision(spike=0),
    wb.SpikeSlabCovariance(),
    wb.SpikeSlabCovariance(spike=0),
    wb.BetaMixture(),
    wb.ShrinkageInverseWishart(),
    wb.ShrinkageInverseWishart(a=6, b=0.5),
    wb.BandedPosterior(1),
    wb.ThresholdedPosterior(0.3),
    wb.ThresholdedPosterior(0.3, shape="lasso", floor=0.5),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def short(model, draws=100):
    return dataclasses.replace(model, draws=draws)


def moving_average(n=200, p=8, seed=1):
    """Only neighbours are correlated, at 0.4."""
    noise = np.random.default_rng(seed).normal(size=(n, p + 1))
    return labelled(noise[:, 1:] + 0.5 * noise[:, :-1])


@pytest.mark.needs_r
@every_model
def test_the_plain_r_sampler_agrees(model):
    table = mixed_scales(moving_average(80, 4))
    ours = short(model, 4000).fit(table, seed=1)
    theirs = dataclasses.replace(model, draws=600, burn_in=50, chains=2)
    assert_agrees(ours, theirs.fit(table, backend="script", seed=1), strict=True)


@pytest.mark.needs_r
@pytest.mark.parametrize(("factor", "verdict"), [(1.0, "agree"), (1.01, "disagree")])
def test_a_one_percent_error_shows_against_r(factor, verdict):
    table = moving_average(2000, 3)
    model = wb.ShrinkageInverseWishart(scale=3, draws=400)
    theirs = model.fit(table * np.sqrt(factor), backend="script", seed=1)
    assert compare_fits(model.fit(table, seed=1), theirs, fresh=True).verdict == verdict


@pytest.mark.needs_r
def test_a_default_check_agrees_and_a_short_one_is_unchecked(chain):
    assert_agrees(wb.BandedPosterior(), chain, seed=1, strict=True)
    assert wb.crosscheck(wb.BandedPosterior(1, draws=10), chain, seed=1).verdict == "unchecked"


def test_r_is_not_started_on_a_problem_too_large_for_it():
    with pytest.raises(wb.UnsupportedError, match="too slow for 40 variables"):
        wb.SpikeSlabPrecision().fit(chain_table(60, 40), backend="script")


@every_model
@pytest.mark.slow
def test_a_result_that_is_one_percent_off_disagrees(model):
    table = moving_average(3000, 3)
    ours, theirs = (short(model, 1000).fit(table, seed=seed) for seed in (1, 2))
    name = ours.quantity_names[0]
    altered = dataclasses.replace(theirs, **{name: 1.01 * getattr(theirs, name)})
    assert wb.compare(ours, theirs).verdict == "agree"
    assert wb.compare(ours, altered).verdict == "disagree"


@every_model
def test_shifting_and_rescaling_change_only_the_units(model, chain):
    plain, scaled = (short(model).fit(table, seed=1) for table in (chain, mixed_scales(chain + 5)))
    units = np.outer(*[np.logspace(-4, 4, 6)] * 2)
    # Rounding may flip an eigenvector's sign, and so change the draws.
    assert np.abs(scaled.covariance / units - plain.covariance).max() < 0.15
    again = short(model).fit(wb.Covariance(chain.cov(ddof=0), n=len(chain)), seed=1)
    assert np.abs(again.covariance - plain.covariance).max() < 0.15


@every_model
def test_awkward_tables_give_a_valid_matrix_or_a_clear_refusal(model, chain):
    copied = chain.assign(copy=chain["x1"])
    tables = [chain.iloc[:, :2], wide_table()]
    tables += [] if isinstance(model, wb.GInverseWishart) else [chain.iloc[:, :1]]
    if isinstance(model, wb.SpikeSlabCovariance | wb.BetaMixture):
        for table in (copied, copied.head(4)):
            with pytest.raises(wb.InputError, match="'x1', 'copy'"):
                model.fit(table)
    else:
        tables.append(copied)
    for table in tables:
        assert np.linalg.eigvalsh(short(model).fit(table, seed=1).covariance)[0] > 0
    with pytest.raises(wb.InputError, match="sample size"):
        model.fit(wb.Covariance(chain.cov()))


@pytest.mark.parametrize("spike", [0, 0.02])
def test_the_two_spike_and_slab_models_find_their_own_kinds_of_graph(spike):
    path = np.abs(np.subtract.outer(range(5), range(5))) == 1
    concentration = wb.SpikeSlabPrecision(spike=spike).fit(chain_table(400, 5), seed=1)
    covariance = wb.SpikeSlabCovariance(spike=spike).fit(moving_average(400, 5), seed=1)
    for fit in (concentration, covariance):
        assert fit.mixed
        assert np.array_equal(fit.adjacency, path)
        assert len(fit.edges()) == 4
    assert isinstance(concentration, GraphFit)
    assert not isinstance(covariance, GraphFit)
    refitted = wb.GInverseWishart(covariance, draws=50).fit(covariance.data, seed=1)
    assert np.array_equal(refitted.covariance != 0, path | np.eye(5, dtype=bool))
    with pytest.raises(wb.InputError, match="must be a marginal graph"):
        wb.GInverseWishart(concentration)


def test_the_default_g_inverse_wishart_scale_does_not_shrink_the_variances():
    table = moving_average(50, 30)
    fit = wb.GInverseWishart([], draws=200).fit(table, seed=1)
    np.testing.assert_allclose(np.diag(fit.covariance), table.var(), rtol=0.03)


def test_cross_validation_finds_the_band_and_the_edges():
    table, path = moving_average(300), np.abs(np.subtract.outer(range(8), range(8))) == 1
    band, cut = (
        model().fit(table, seed=1) for model in (wb.BandedPosterior, wb.ThresholdedPosterior)
    )
    # Cross-validation errs on the wide side, about one time in four here.
    others = [
        wb.BandedPosterior(draws=4).fit(moving_average(300, 8, s), seed=s) for s in range(2, 8)
    ]
    assert sorted(fit.bandwidth for fit in [band, *others])[:4] == [1] * 4
    assert np.array_equal(cut.adjacency, path)
    assert band.tuning.plot().axes[0].get_xlabel() == "bandwidth"
    lower, upper = band.interval(processed=True)
    assert (lower[path] > 0).all()
    assert not upper[0, band.bandwidth + 1 :].any()


def test_leave_one_out_scores_match_the_exact_predictive_density(monkeypatch):
    monkeypatch.setattr("workbench.methods.covariance_priors.post_processed._DRAWS_PER_SCORE", 2000)
    rows = chain_table(30, 2).to_numpy()
    rule = wb.CrossValidation(folds=30, grid=[1])
    fit = wb.BandedPosterior(rule, standardize=False, draws=10).fit(rows, seed=1)
    scores = []
    for left_out in range(30):
        rest, df = np.delete(rows, left_out, 0), 3 + 28 - 2 + 1
        shape = (np.eye(2) + 28 * np.cov(rest.T)) * (1 + 1 / 29) / df
        scores.append(stats.multivariate_t(rest.mean(axis=0), shape, df).logpdf(rows[left_out]))
    assert fit.tuning.values[0] == pytest.approx(-np.mean(scores), abs=0.012)


def test_every_post_processed_draw_is_repaired():
    model = wb.BandedPosterior(1, floor=0.05, standardize=False, draws=50, keep_draws=True)
    smallest = np.linalg.eigvalsh(model.fit(chain_table(60, 8), seed=1).draws())[..., 0]
    np.testing.assert_allclose(smallest.min(), 0.05)


def test_intervals_cover_at_about_their_level():
    truth, covered = 1.25 * np.eye(5) + 0.5 * (np.eye(5, k=1) + np.eye(5, k=-1)), []
    model = wb.BandedPosterior(1, draws=200, chains=1, burn_in=0, keep_draws=True)
    for seed in range(40):
        lower, upper = model.fit(moving_average(100, 5, seed), seed=seed).interval(level=0.8)
        covered.append(((lower <= truth) & (truth <= upper))[truth != 0])
    assert np.mean(covered) == pytest.approx(0.8, abs=0.06)


def test_the_inverse_wishart_case_is_exact_and_still_has_intervals(chain):
    fit = pickle.loads(
        pickle.dumps(wb.ShrinkageInverseWishart(prior="jeffreys").fit(chain, seed=1))
    )
    scatter = 60 * chain.cov(ddof=0).to_numpy()
    np.testing.assert_allclose(fit.covariance, scatter / (60 - 6 - 2))
    exact = stats.invgamma((59 - 6 + 1) / 2, scale=scatter[0, 0] / 2).interval(0.9)
    np.testing.assert_allclose([end[0, 0] for end in fit.interval(level=0.9)], exact, rtol=0.02)
    assert "MIXED" not in str(fit)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wb.SpikeSlabPrecision(spike=2), "spike"),
        (lambda: wb.SpikeSlabCovariance(edge_prior=1), "edge_prior"),
        (lambda: wb.BetaMixture(tau=0), "tau"),
        (lambda: wb.BetaMixture().fit(wide_table(5, 201)), "at most 200"),
        (lambda: wb.BetaMixture().fit(wide_table().iloc[[0, 0, 1, 2, 3]]), "repeated rows"),
        (lambda: wb.GInverseWishart([], scale=np.ones((2, 2))), "positive definite"),
        (lambda: wb.GInverseWishart([]).fit(wide_table(2)), "finite variance"),
        (lambda: wb.ShrinkageInverseWishart(b=2), "b must"),
        (lambda: wb.ShrinkageInverseWishart(a=1), "no default scale"),
        (lambda: wb.ShrinkageInverseWishart(scale=-np.eye(2)), "semidefinite"),
        (lambda: wb.ShrinkageInverseWishart(a=4, prior="uniform"), "leave them out"),
        (lambda: wb.ShrinkageInverseWishart(prior="reference").fit(wide_table()), "n >= 11"),
        (lambda: wb.ShrinkageInverseWishart(prior="constant").fit(chain_table(13, 5)), "n > 13"),
        (lambda: wb.BandedPosterior(1.5), "bandwidth"),
        (lambda: wb.BandedPosterior().fit(wb.Covariance(np.eye(2), n=9)), "give a number"),
        (lambda: wb.ThresholdedPosterior(0.1, shape="scad"), "shape"),
        (lambda: wb.BandedPosterior(1, draws=9).fit(chain_table()).interval(level=95), "level"),
        (lambda: wb.BandedPosterior(1, draws=9).fit(chain_table()).interval("mean"), "no draws"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(wb.InputError, match=message):
        make()


def test_plots_of_a_run_that_has_not_mixed_say_so(chain):
    fit = wb.SpikeSlabPrecision(draws=10).fit(chain, seed=1)
    assert fit.plot().get_suptitle() == "NOT MIXED"
    assert "MIXED" in fit.plot_edge_probability().axes[0].get_title()


def test_a_spike_does_not_flatten_the_tuning_curve():
    tuning = wb.BandedPosterior(draws=4).fit(wb.load_example("marks"), seed=1).tuning
    low, high = tuning.plot().axes[0].get_ylim()
    assert low < tuning.values.min() < tuning.values[0] < high < tuning.values.max() / 10


def test_only_reported_quantities_have_tables_of_errors(chain):
    tables = wb.ShrinkageInverseWishart(draws=10).fit(chain, seed=1).tables()
    assert [name for name in tables if name.endswith("_error")] == ["covariance_error"]


def test_the_command_line_reports_the_run(cli, chain, tmp_path):
    chain.to_csv(file := tmp_path / "chain.csv", index=False)
    method = "--method", "spike-slab-covariance", "--spike", 0, "--draws", 20, "--seed", 1
    status, output, _ = cli("fit", file, *method, "--json", "--out", tmp_path / "out")
    answer = json.loads(output)
    expected = wb.SpikeSlabCovariance(spike=0, draws=20).fit(chain, seed=1)
    assert (status, answer["mixed"]) == (0, False)
    np.testing.assert_allclose(answer["edge_probability"], expected.edge_probability)
    assert (tmp_path / "out" / "covariance_error.csv").exists()
