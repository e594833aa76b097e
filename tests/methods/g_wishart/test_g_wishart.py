import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import chain_table, mixed_scales, one_factor_table
from scipy import stats
from sklearn.datasets import load_iris

import workbench as wb
from workbench.core.result import Provenance
from workbench.methods.g_wishart import gibbs, rows
from workbench.methods.g_wishart.check import compare_constant, compare_draws, compare_simulation
from workbench.methods.g_wishart.elimination import eliminate
from workbench.referee import g_wishart as referee
from workbench.referee.g_wishart_integrals import completed_wisharts
from workbench.testing import assert_agrees

FROM_R = Provenance("bdgraph", {"R": "4"})


def adjacency(graph):
    return nx.to_numpy_array(graph, nodelist=sorted(graph)) > 0


@pytest.mark.parametrize("graph", [nx.star_graph(4), nx.bull_graph(), nx.cycle_graph(5)])
def test_a_completed_draw_keeps_the_covariances_on_the_graph_and_has_zeros_off_it(graph):
    kept = adjacency(graph) | np.eye(5, dtype=bool)
    drawn, completed = (
        completed_wisharts(adjacency(each)[None], [20], 9, np.eye(5), np.random.default_rng(0))
        for each in (nx.complete_graph(5), graph)
    )

    np.testing.assert_allclose(np.linalg.inv(completed)[:, kept], np.linalg.inv(drawn)[:, kept])
    np.testing.assert_allclose(completed[:, ~kept], 0, atol=1e-3)


def cycle(order):
    return adjacency(nx.cycle_graph(order))


def follows(law, draws):
    found = referee.judge_draws(law.mask, law.b, law.scale_matrix, draws, 1e-3)
    return max(found).used <= 1


def test_decomposability_and_cliques_match_networkx():
    for seed in range(60):
        graph = nx.gnp_random_graph(8, 0.15 + seed / 80, seed=seed)
        law = wb.GWishart(pd.DataFrame(adjacency(graph), columns=list("01234567")))
        assert law.decomposable == nx.is_chordal(graph)
        cliques = [set(map(int, clique)) for clique in law.cliques()]
        assert sorted(map(sorted, cliques)) == sorted(map(sorted, nx.find_cliques(graph)))
        for k, separator in enumerate(law.separators() if law.decomposable else (), 1):
            assert set(map(int, separator)) == cliques[k] & set().union(*cliques[:k])
            assert any(set(map(int, separator)) <= clique for clique in cliques[:k])


def test_complete_graph_is_the_wishart_law():
    scale = np.cov(chain_table(p=3).T)
    law, wishart = (
        wb.GWishart(np.ones((3, 3)), 4.5, scale),
        stats.wishart(6.5, np.linalg.inv(scale)),
    )
    points = law.sample(5, seed=1)
    assert law.log_density(points) == pytest.approx(wishart.logpdf(points.T), rel=1e-10)
    assert law.mean == pytest.approx(wishart.mean())


def test_density_is_zero_off_the_support():
    law = wb.GWishart(cycle(4))
    assert law.density(np.eye(4)) == pytest.approx(np.exp(-2 - 9.261051), rel=1e-6)
    assert law.density(np.eye(4) + 0.1) == law.density(-np.eye(4)) == 0


@pytest.mark.parametrize(
    ("order", "published"),
    [([0, 1, 3, 2], -84.4412), ([0, 2, 1, 3], -85.8854), ([0, 1, 2, 3], -113.5226)],
)
def test_iris_evidence_of_wong_moffa_and_kuipers(order, published):
    virginica = load_iris().data[100:]
    data = wb.Observations(virginica, mean=virginica.mean(axis=0))
    evidence = wb.GWishart(cycle(order)).log_evidence(data)
    assert evidence.exact
    assert evidence.value - 6 * np.log(2) == pytest.approx(published, abs=5e-5)


def test_simulated_constant_of_two_cycles_is_the_sum_of_their_quadratures():
    table = one_factor_table(n=500, p=8)
    both = wb.GWishart(np.kron(np.eye(2), cycle(4))).posterior(table).log_constant(seed=1)
    halves = (table.iloc[:, :4], table.iloc[:, 4:])
    exact = sum(wb.GWishart(cycle(4)).posterior(half).log_constant().value for half in halves)
    assert 0 < both.standard_error < 0.005
    assert abs(both.value - exact) < 4 * both.standard_error


@pytest.mark.parametrize("graph", [nx.path_graph(6), nx.cycle_graph(6), nx.wheel_graph(6)])
def test_constant_matches_the_referee(graph):
    law = wb.GWishart(adjacency(graph)).posterior(mixed_scales(chain_table()))
    ours, exact = law.log_constant(seed=1), referee.integrals(law.mask, law.b, law.scale_matrix)
    error = np.hypot(ours.standard_error, exact.log_constant_error)
    assert abs(ours.value - exact.log_constant) <= 4 * error + 1e-8 < 0.03


def test_collapsed_weights_are_refused():
    law = wb.GWishart(adjacency(nx.gnp_random_graph(60, 0.2, seed=1)))
    with pytest.raises(wb.ConvergenceError, match="collapsed"):
        law.log_constant(seed=1)
    with pytest.raises(wb.InputError, match="gibbs"):
        law.sample(1, method="exact")
    assert law.sampling_method == "gibbs"


@pytest.mark.parametrize("method", ["exact", "gibbs"])
@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.path_graph(5), nx.cycle_graph(5)])
@pytest.mark.parametrize("informed", [False, True])
def test_draws_follow_the_exact_laws(graph, method, informed):
    law = wb.GWishart(adjacency(graph), 3.5)
    law = law.posterior(one_factor_table(n=8, p=law.p)) if informed else law
    draws = law.sample(5000, seed=1, method=method)
    assert draws.shape == (5000, law.p, law.p)
    assert follows(law, draws)
    assert not draws[:, ~law.mask & ~np.eye(law.p, dtype=bool)].any()


def test_a_sampler_that_never_rejects_is_caught():
    law = wb.GWishart(cycle(5))
    packed = rows.RowSampler(law.mask, eliminate(law.mask), 3.0, np.eye(5))._packed
    draws = np.empty((5000, 5, 5))
    rows._weighted_draws(*packed, 3.0, np.random.default_rng(1), draws, np.empty(5000))
    assert not follows(law, draws)


def test_gibbs_with_the_wrong_power_is_caught():
    law = wb.GWishart(cycle(5))
    target = gibbs.fixed_graph_target(law.mask, 3.2, np.eye(5))
    assert not follows(law, gibbs.thinned_draws(target, 5000, 1))


def test_given_draws_are_judged():
    law = wb.GWishart(cycle(4))
    draws = law.sample(40_000, seed=2)
    verdicts = [compare_draws(law, d, FROM_R, 1).verdict for d in (draws, 1.01 * draws, draws[:50])]
    assert verdicts == ["agree", "disagree", "unchecked"]


def test_a_constant_one_percent_off_disagrees():
    law = wb.GWishart(cycle(4))
    for value, verdict in ((9.261051, "agree"), (9.261051 * 1.01, "disagree")):
        assert compare_constant(law, value, 1000, FROM_R, 1).verdict == verdict


def test_law_is_a_value():
    law = wb.GWishart(np.triu(cycle(4)))
    assert law == wb.GWishart(cycle(4)) == pickle.loads(pickle.dumps(law))
    assert np.array_equal(law.sample(3, seed=1), law.sample(3, seed=1))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"b": 2}, "b must"),
        ({"scale": np.ones((4, 4))}, "positive definite"),
        ({"scale": np.eye(3)}, "3 by 3"),
        ({"adjacency": np.roll(np.eye(4), 1, 0)}, "not symmetric"),
    ],
)
def test_bad_laws_are_refused(settings, message):
    with pytest.raises(wb.InputError, match=message):
        wb.GWishart(**{"adjacency": cycle(4), **settings})


def test_fixed_graph_posterior_has_the_closed_form_mean(chain):
    table = mixed_scales(chain)
    model = wb.GWishartPosterior(list(itertools.pairwise(chain.columns)))
    fit = model.fit(table, seed=1)
    exact = model.law(fit.data).mean
    assert fit.mixed
    assert (np.abs(fit.precision - exact) <= 4.5 * fit.monte_carlo_error()).all()
    lower, upper = fit.interval("precision")
    assert ((lower <= exact) & (exact <= upper)).all()


@pytest.mark.needs_r("BDgraph")
class TestAgainstBDgraph:
    def test_rgwish_breaks_the_trace_law_and_gnorm_agrees(self):
        report = wb.crosscheck(wb.GWishart(cycle(4)), seed=1)
        assert (report["rgwish"].verdict, report["gnorm"].verdict) == ("explained", "agree")
        variance = report.answers.set_index("quantity").loc["variance of the trace"]
        assert variance["exact"] == 40
        assert variance["native"] == pytest.approx(40, abs=1.2)
        assert variance["bdgraph"] == pytest.approx(47, abs=2)

    def test_rgwish_with_another_scale_is_not_explained(self):
        draws = wb.GWishart(cycle(4), 3, 1.05 * np.eye(4)).sample(10_000, seed=1, backend="bdgraph")
        assert compare_draws(wb.GWishart(cycle(4)), draws, FROM_R, 1).verdict == "disagree"

    def test_rwish_agrees(self):
        law = wb.GWishart(np.ones((3, 3)), 4, np.cov(chain_table(p=3).T))
        assert wb.crosscheck(law, seed=1).verdict == "agree"

    @pytest.mark.parametrize(("n", "cause"), [(200, "too few"), (20_000, "underflow")])
    def test_gnorm_fails_where_the_data_contradict_the_graph(self, n, cause):
        law = wb.GWishart(adjacency(nx.path_graph([0, 2, 4, 1, 3]))).posterior(chain_table(n, 5))
        code = "set.seed(1); BDgraph::gnorm(graph, b, D)"
        value = wb.run_r(code, graph=law.mask * 1.0, b=law.b, D=law.scale_matrix).item()
        assert cause in compare_constant(law, value, 100, FROM_R, 1).cause.name

    def test_fixed_graph_posterior(self):
        model = wb.GWishartPosterior(cycle(4), draws=2000)
        assert_agrees(model, chain_table(p=4), seed=1)

    def test_fractional_b_is_refused(self):
        with pytest.raises(wb.UnsupportedError, match="whole b"):
            wb.GWishart(cycle(4), 3.5).sample(1, backend="bdgraph")

    def test_simulations(self):
        design = wb.GWishartDesign(6, probability=0.4)
        assert wb.crosscheck(design, seed=1).verdict == "agree"
        for backend in ("native", "bdgraph"):
            drawn = design.sample(30, seed=1, backend=backend)
            assert drawn.covariance @ drawn.precision == pytest.approx(np.eye(6), abs=1e-8)
            assert np.array_equal(drawn.precision != 0, drawn.adjacency | np.eye(6, dtype=bool))
        circle = wb.run_r('set.seed(1); BDgraph::bdgraph.sim(p = 5, n = 2000, graph = "circle")')
        assert "rescales sigma" in compare_simulation(circle, FROM_R).cause.name
        stretched = {**circle, "data": 1.2 * circle["data"]}
        assert compare_simulation(stretched, FROM_R).verdict == "disagree"
