"""The copula graph of counts."""

import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.methods.counts.law import Margins
from workbench.methods.counts.posterior import CountPosterior
from workbench.methods.graph_posterior import copula_chain
from workbench.methods.graph_posterior.exact_tests import native_outcomes

COUNT, QUICK = wb.CountGraphPosterior, {"draws": 100, "chains": 2}
INFLATED = wb.DiscreteWeibull(0.9, 1.4, zero_inflation=0.3)
TABLE = wb.BandDesign(3, rows="count", counts=INFLATED).sample(80, seed=1).data


def confounded():
    """Counts that are independent given the site and the age."""
    rng = np.random.default_rng(1)
    site, age = rng.choice(["east", "north", "west"], 200), rng.uniform(20, 70, 200)
    mean = np.exp(age / 50 + (site == "west"))
    table = pd.DataFrame(rng.poisson(mean[:, None], (200, 4)), columns=list("abcd"))
    return table.assign(site=site, age=age)


def test_the_sampler_matches_importance_sampling_and_fails_with_shifted_bounds(monkeypatch):
    model = COUNT(b=4, zero_inflated=True)
    data = model.as_input(TABLE.mask(np.eye(80, 3, dtype=bool)))
    assert all(found.passed for found in native_outcomes(model, data, 1))
    bounds = Margins.normal_bounds
    monkeypatch.setattr(Margins, "normal_bounds", lambda self, counts: bounds(self, counts + 1))
    assert not all(found.passed for found in native_outcomes(model, data, 1))


def test_it_recovers_a_chain_and_its_margins():
    made = wb.BandDesign(8, rows="count", counts=INFLATED).sample(500, seed=1)
    fit = COUNT(zero_inflated=True, **QUICK).fit(made.data, seed=1)
    assert np.array_equal(fit.adjacency, made.adjacency)
    assert fit.zero_inflation.mean() == pytest.approx(0.3, abs=0.03)
    assert fit.coefficients.mean(axis=0) == pytest.approx(np.log([9, 1.4]), rel=0.12)


def test_covariates_remove_the_edges_that_they_cause():
    table = confounded()
    fit = COUNT(covariates=["site", "age"], **QUICK).fit(table, seed=1)
    assert (fit.names, fit.edge_count) == (tuple("abcd"), 0)
    assert COUNT(**QUICK).fit(table[list("abcd")], seed=1).edge_count >= 4
    assert (fit.to_frame("coefficients")["logit q: site=west"] > 0).all()
    copy = pickle.loads(pickle.dumps(fit))
    assert np.array_equal(copy.model.fit(copy.data, seed=1).precision, fit.precision)


def test_groups_and_the_command_line_keep_each_rows_covariates(cli, tmp_path):
    table = confounded()
    model = COUNT(covariates="age", **QUICK)
    alone = model.fit(table[table["site"] == "west"].drop(columns="site"), seed=1)
    grouped = model.fit(wb.Grouped(table, "site"), seed=1)
    assert np.array_equal(grouped["west"].coefficients, alone.coefficients)
    table.to_csv(path := tmp_path / "counts.csv", index=False)
    options = "--method=count-graph-posterior", "--covariates=site,age", "--draws=50", "--seed=1"
    status, printed, _ = cli("fit", path, *options)
    assert (status, "0 of 6 possible" in printed) == (0, True)


@pytest.mark.parametrize("mean", [1e3, 1e6])
def test_large_counts_in_noise_give_no_network(mean):
    noise = np.random.default_rng(1).poisson(mean, (150, 6))
    assert COUNT(**QUICK).fit(noise, seed=1).edge_count == 0


def test_margins_that_fit_badly_bring_a_warning():
    bad, good = (
        " ".join(COUNT(margins=law, draws=8).fit(TABLE, seed=1).notes)
        for law in (wb.DiscreteWeibull(0.3), INFLATED)
    )
    assert "margins fit badly" in bad
    assert "margins fit badly" not in good


def test_the_audit_notices_margins_away_from_their_mode(monkeypatch):
    assert coverage_of(COUNT(draws=8).fit(TABLE, seed=1)).flaw == ""
    peaks = CountPosterior.peaks

    def moved(self, name):
        return [peak._replace(parameters=peak.parameters + 0.01) for peak in peaks(self, name)]

    monkeypatch.setattr(CountPosterior, "peaks", moved)
    assert "not at the peak" in coverage_of(COUNT(draws=8).fit(TABLE, seed=1)).flaw


@pytest.mark.parametrize(
    ("settings", "table", "cause"),
    [
        ({}, TABLE.assign(V2=TABLE["V2"] / 2), "fractions in 'V2'"),
        ({}, TABLE.assign(V2=TABLE["V2"] - 2), "negative values in 'V2'"),
        ({"covariates": "sex"}, TABLE, "names 'sex'"),
        ({"covariates": list(TABLE)}, TABLE, "leaves no counts"),
        ({"covariates": "V1"}, TABLE.mask(TABLE > 6), "covariate 'V1' has missing values"),
        ({"covariates": "V1"}, TABLE[:15], "need 20 rows"),
        ({"margins": wb.DiscreteWeibull([0.5, 0.6])}, TABLE, "do not suit"),
        ({"margins": wb.DiscreteWeibull(0.5, 20)}, TABLE, "all but impossible"),
        ({"margins": INFLATED, "zero_inflated": True}, TABLE, "no use beside it"),
    ],
)
def test_bad_input_is_named(settings, table, cause):
    with pytest.raises(wb.InputError, match=cause):
        COUNT(**settings).fit(table)


def test_binary_columns_have_the_exact_posterior_although_their_scale_is_drawn_whole(monkeypatch):
    """With cuts at zero, two signs agree with probability 1/2 + arcsin(rho) / pi."""
    table = np.array([[0, 0]] * 4 + [[1, 1]] * 4 + [[0, 1]])
    rho = np.linspace(-1, 1, 20_001)
    alike = 0.5 + np.arcsin(rho) / np.pi
    # The correlation of an inverse Wishart on 4 degrees of freedom follows the semicircle law.
    density = np.sqrt(1 - rho**2) * 2 / np.pi * alike**8 * (1 - alike)
    with_edge, without = 0.3 * np.trapezoid(density, rho), 0.7 * 0.5**9
    exact = np.array([with_edge, 0.3 * np.trapezoid(rho * density, rho)]) / (with_edge + without)

    def is_exact():
        model = COUNT(0.3, margins=wb.DiscreteWeibull(0.5, 8), draws=20_000)
        fit, names = model.fit(table, seed=1), ("edge_probability", "correlation")
        found, error = np.array([(getattr(fit, n), fit.monte_carlo_error(n)) for n in names]).T[
            1, 0
        ]
        return (np.abs(found - exact) < 3.5 * error).all()

    assert is_exact()
    sweeps = copula_chain._latent_sweeps
    monkeypatch.setattr(copula_chain, "_latent_sweeps", lambda *s: sweeps(*s[:-1], s[-1] + 2))
    assert not is_exact()
