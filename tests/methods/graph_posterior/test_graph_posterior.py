import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from samples import chain_table, mixed_scales, one_factor_table, wide_table
from scipy.special import gammaln

import workbench as wb
from workbench.checking.check import check_of
from workbench.checking.stochastic import monte_carlo_differences
from workbench.core.result import Provenance
from workbench.methods.graph_posterior import chain as structure
from workbench.methods.graph_posterior.given_run import compare_search
from workbench.testing import assert_agrees


def error(fit):
    """The largest distance from the referee's edge probabilities."""
    exact = check_of(fit.model).reference(fit).means["edge_probability"]
    return np.abs(fit.edge_probability - exact).max()


def passes(fit):
    return check_of(fit.model).judge(fit, fit).passed


def test_two_variables_give_the_bayes_factor_of_the_two_laws():
    data = wb.Observations(chain_table(8, 2))
    full, empty = (wb.GWishart(g).log_evidence(data).value for g in (np.ones((2, 2)), np.eye(2)))
    fit = wb.GraphPosterior(0.3, standardize=False).fit(data, seed=1)
    assert fit.edge_probability[0, 1] == pytest.approx(1 / (1 + 7 / 3 * np.exp(empty - full)))


@pytest.mark.parametrize("table", [chain_table(30, 4), one_factor_table(p=5)])
def test_enumeration_matches_the_referee(table):
    fit = wb.GraphPosterior(0.5).fit(table, seed=1)
    assert error(fit) < 0.004
    assert passes(fit)
    assert fit.top_graphs(2000)["probability"].sum() == pytest.approx(1)


@pytest.mark.parametrize(("p", "constants"), [(4, "exact"), (5, "exact"), (5, "calibrated")])
def test_mcmc_matches_enumeration(p, constants):
    model = wb.GraphPosterior(0.5, algorithm="mcmc", constants=constants, draws=8000)
    fit = model.fit(chain_table(25, p), seed=1)
    assert error(fit) < 0.01
    assert passes(fit)
    assert ("approximation" in str(fit)) == (constants != "exact")


def test_a_rounded_prior_ratio_is_caught(monkeypatch):
    def rounded(b, p):
        half = (b + np.arange(p)) // 2
        return 2 * np.sqrt(np.pi) * np.exp(gammaln(half + 0.5) - gammaln(half))

    monkeypatch.setattr(structure, "closed_form_ratios", rounded)
    model = wb.GraphPosterior(0.5, algorithm="mcmc", constants="closed-form", draws=3000)
    fit = model.fit(chain_table(25, 4), seed=1)
    assert error(fit) > 0.02
    assert not passes(fit)


@pytest.mark.parametrize(
    ("constants", "right"), [("exact", True), ("calibrated", True), ("closed-form", False)]
)
def test_without_data_the_chain_returns_the_prior(constants, right):
    """Only right constants leave the prior's edge probability, at any p."""
    p, rng = 14, np.random.default_rng(1)
    priors = 0.3 * (1 - np.eye(p))
    chain = structure.StructureChain(priors, 3.0, 3.0, np.eye(p), constants, rng)
    for sweeps in (100, 1500):
        sums = {name: np.zeros((p, p)) for name in ("edge_probability", "precision")}
        chain.advance(sums, np.empty((sweeps, 2)))
    mean = sums["edge_probability"].sum() / sweeps / (p * (p - 1))
    assert (abs(mean - 0.3) < 0.005) == right, mean


@pytest.mark.parametrize("method", [wb.GraphPosterior, wb.PseudoLikelihoodGraph])
def test_shifts_and_units_change_nothing(method, chain):
    model = method(draws=100)
    plain, moved = (model.fit(table, seed=1) for table in (chain, mixed_scales(chain + 10)))
    assert moved.edge_probability == pytest.approx(plain.edge_probability, abs=1e-6)
    summary = wb.Covariance(np.cov(chain.T, bias=True), n=len(chain))
    assert model.fit(summary, seed=1).edge_probability == pytest.approx(plain.edge_probability)


@pytest.mark.parametrize(
    "model",
    [
        lambda prior: wb.GraphPosterior(prior),
        lambda prior: wb.GraphPosterior(prior, algorithm="mcmc"),
        lambda prior: wb.PseudoLikelihoodGraph(prior),
    ],
)
def test_a_prior_matrix_forces_and_forbids_edges(model):
    prior = np.full((4, 4), 0.4)
    prior[0, 1] = prior[1, 0] = 0
    prior[0, 3] = prior[3, 0] = 1
    fit = model(prior).fit(chain_table(30, 4), seed=1)
    assert (fit.edge_probability[0, 1], fit.edge_probability[0, 3]) == pytest.approx((0, 1))
    assert passes(fit)


@pytest.mark.parametrize(
    "table", [chain_table(p=1), wide_table(), chain_table(p=7).assign(copy=lambda t: t["x1"])]
)
def test_awkward_tables_have_a_posterior(table):
    fit = wb.GraphPosterior(algorithm="mcmc", draws=200).fit(table, seed=1)
    assert np.linalg.eigvalsh(fit.precision)[0] > 0
    assert np.isfinite(fit.edge_probability).all()


def test_recovers_a_graph_of_fifty_variables():
    truth = wb.BandDesign(50).sample(500, seed=1)
    for method in (wb.GraphPosterior, wb.PseudoLikelihoodGraph):
        fit = method(0.05, draws=60).fit(truth.data, seed=1)
        assert (fit.adjacency != truth.adjacency).sum() // 2 <= 6


def test_result_is_a_value_and_a_short_run_says_so(chain):
    fit = pickle.loads(pickle.dumps(wb.GraphPosterior(draws=20).fit(chain, seed=1)))
    assert "NOT MIXED" in str(fit)
    assert not fit.edge_probability.flags.writeable
    assert np.array_equal(fit.adjacency, fit.edge_probability > 0.5)
    assert fit.top_graphs(80)["probability"].sum() == pytest.approx(1)
    assert wb.compare(fit, fit).verdict == "unchecked"


def test_threads_change_nothing(monkeypatch):
    found = []
    for threads in ("1", "2"):
        monkeypatch.setenv("WORKBENCH_THREADS", threads)
        found.append(wb.GraphPosterior(draws=150).fit(chain_table(p=30), seed=1).edge_probability)
    assert np.array_equal(*found)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wb.GraphPosterior(1.0), "edge_prior"),
        (lambda: wb.GraphPosterior(np.full((2, 2), 2)), "probability"),
        (lambda: wb.GraphPosterior(b=2), "b must"),
        (lambda: wb.GraphPosterior(algorithm="enumerate").fit(chain_table()), "at most 5"),
        (lambda: wb.GraphPosterior(constants="exact").fit(chain_table(p=31)), "at most 30"),
        (lambda: wb.GraphPosterior().fit(wb.Covariance(np.eye(3))), "sample size"),
        (lambda: wb.PseudoLikelihoodGraph().fit(chain_table().assign(y=lambda t: t.x1)), "'y'"),
        (lambda: wb.CopulaGraphPosterior().fit(wb.Covariance(np.eye(3), n=9)), "observations"),
    ],
)
def test_bad_questions_are_refused(build, message):
    with pytest.raises(wb.InputError, match=message):
        build()


@pytest.mark.parametrize("table", [chain_table(20, 5), one_factor_table(p=6)])
def test_pseudo_likelihood_matches_enumeration(table):
    fit = wb.PseudoLikelihoodGraph(0.5, tol=0.002).fit(table, seed=1)
    assert error(fit) < 0.01
    assert passes(fit)


def test_the_pseudo_likelihood_does_not_fit_the_noise_of_wide_data():
    genes = wb.load_example("genes")[:30]
    assert wb.PseudoLikelihoodGraph(draws=60, chains=1).fit(genes, seed=1).expected_edges < 150
    # Left to run, this ends with 28 neighbours for every gene.
    with pytest.raises(wb.InputError, match="too few rows"):
        wb.PseudoLikelihoodGraph(0.2).fit(genes, seed=1)


def test_a_pseudo_likelihood_with_two_more_rows_is_caught():
    model, table = wb.PseudoLikelihoodGraph(0.5, tol=0.002), chain_table(20, 5)
    wrong = model.fit(wb.Covariance(table.cov(), n=22), seed=1)
    assert not check_of(model).judge(wrong, model.fit(table, seed=1)).passed


def test_command_line(cli, tmp_path):
    chain_table(p=4).to_csv(file := tmp_path / "data.csv", index=False)
    (edges := tmp_path / "edges.csv").write_text("source,target\nx1,x2\nx2,x3\nx3,x4\n")
    for method in ("graph-posterior", "pseudo-likelihood-graph", "g-wishart-posterior"):
        options = ["--graph", edges] * (method == "g-wishart-posterior")
        status, out, _ = cli("fit", file, "--method", method, *options, "--seed", 1, "--json")
        assert status == 0
        assert np.array_equal(json.loads(out)["adjacency"], np.eye(4, k=1) + np.eye(4, k=-1))


@pytest.mark.needs_r
@pytest.mark.parametrize("method", [wb.GraphPosterior, wb.PseudoLikelihoodGraph])
@pytest.mark.parametrize("p", [1, 2, 3])
def test_agrees_with_plain_r_enumeration(method, p):
    assert_agrees(
        method(), mixed_scales(chain_table(15, p)), backends="script", seed=1, strict=True
    )


@pytest.mark.needs_r
def test_a_prior_one_percent_off_disagrees():
    ours = wb.GraphPosterior(0.5).fit(chain_table(15, 3), seed=1)
    assert (
        wb.compare(ours, wb.GraphPosterior(0.505).fit(ours.data, backend="script")).verdict
        == "disagree"
    )


@pytest.mark.needs_r("BDgraph")
class TestAgainstBDgraph:
    def test_bdgraph_misses_enumeration(self):
        report = assert_agrees(wb.GraphPosterior(0.5), chain_table(30, 4), seed=1)
        assert report.verdict == "explained"
        worst = report.answers.iloc[0]
        assert (
            abs(worst["native"] - worst["exact"]) < 0.003 < 0.04 < worst["bdgraph"] - worst["exact"]
        )

    def test_r_is_not_blamed_beside_a_run_too_short_to_judge(self):
        table, model = chain_table(30, 4), wb.GraphPosterior(0.5, algorithm="mcmc", draws=60)
        # Its prior is wrong, but the referee cannot see that through the noise.
        wrong = replace(replace(model, edge_prior=0.56).fit(table, seed=1), model=model)
        assert passes(wrong)
        found = wb.compare(wrong, wb.GraphPosterior(0.5).fit(table, backend="bdgraph", seed=1))
        assert (found.verdict, "Raise draws" in found.reason) == ("unchecked", True)

    def test_a_slip_in_translation_is_not_explained(self, monkeypatch):
        search = wb.GraphPosterior.search_in_r

        def slipped(self, *arguments, n, **settings):
            return search(self, *arguments, n=2 * n, **settings)

        monkeypatch.setattr(wb.GraphPosterior, "search_in_r", slipped)
        model = wb.GraphPosterior(0.5, draws=500)
        assert wb.crosscheck(model, chain_table(30, 3), seed=1).verdict == "disagree"

    def test_pseudo_likelihood_agrees(self):
        assert_agrees(wb.PseudoLikelihoodGraph(0.5), chain_table(30, 5), seed=1, strict=True)

    def test_the_pseudo_likelihood_chains_own_bias_is_explained(self):
        report = wb.crosscheck(wb.PseudoLikelihoodGraph(0.5), wb.load_example("virginica"), seed=1)
        assert "misses its own target" in report["bdgraph"].cause.name

    def test_a_given_run_on_uncentred_data(self):
        table = chain_table(30, 4) + 1
        code = "set.seed(1); BDgraph::bdgraph.mpl(x, cores = 1, verbose = FALSE)"
        answer, origin = wb.run_r(code, x=table.to_numpy()), Provenance("bdgraph", {"R": "4"})
        for mean, verdict in ((0, "agree"), (None, "disagree")):
            ours = wb.PseudoLikelihoodGraph().fit(wb.Observations(table, mean=mean), seed=1)
            found = compare_search(ours, answer, origin, iterations=5000, burn_in=2500)
            assert found.verdict == verdict, found


def near_copies(p, n=25):
    rng = np.random.default_rng(3)
    return rng.normal(size=(n, 1)) + 0.35 * rng.normal(size=(n, p))


@pytest.mark.parametrize(("edge_prior", "right"), [(0.3, True), (0.33, False)])
def test_swaps_and_sweeps_of_clusters_keep_the_posterior(edge_prior, right, monkeypatch):
    """Only triangles are free here, so the closed form is exact. A cluster leaves variables out."""
    monkeypatch.setattr("workbench.methods.graph_posterior.clusters._SIZE", 3)
    free = np.zeros((5, 5))
    free[:3, :3] = free[2:, 2:] = 1
    table, settings = near_copies(5), {"constants": "closed-form", "draws": 6000}
    assert structure.tight_clusters(np.cov(table.T)).shape == (5, 3)
    exact = wb.GraphPosterior(0.3 * free).fit(table, seed=1)
    fit = wb.GraphPosterior(edge_prior * free, algorithm="mcmc", **settings).fit(table, seed=1)
    differences, _ = monte_carlo_differences(exact.run, fit.run)
    assert all(difference.within for difference in differences) == right
