"""Centralities against qgraph, networkx and small graphs worked out in full."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy
from samples import chain_table

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.methods.centrality import measures, model
from workbench.referee.centrality import centralities

TABLE = chain_table(120, 6)
GROUPS = dict(zip(TABLE, "aabbcc", strict=True))
LASSO = wb.GraphicalLasso(0.15)


def random_weights(seed, p=9):
    """Few sizes make tied paths, and few edges make several components."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0.1, 0.2, -0.2], (p, p)) if seed % 2 else rng.uniform(-0.1, 0.2, (p, p))
    upper = np.triu(sizes * (rng.random((p, p)) < rng.uniform(0.1, 0.6)), 1)
    return upper + upper.T


@pytest.mark.needs_r("qgraph")
def test_the_table_is_that_of_centrality_auto():
    two_pairs = np.kron(np.eye(2), [[0, 0.3], [0.3, 0]])
    for weights in [*map(random_weights, range(10)), two_pairs, np.zeros((4, 4))]:
        theirs = wb.run_r("as.matrix(qgraph::centrality_auto(w)$node.centrality)", w=weights)
        ours = wb.centrality(weights)[
            ["betweenness", "closeness", "strength", "expected_influence"]
        ]
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_bridges_count_the_paths_that_networkx_lists(seed):
    weights, groups = random_weights(seed), np.array([*"aaabbbcc", None])
    # Whole lengths keep networkx's exact ties.
    lengths = np.round(np.divide(1e6, weights, out=0 * weights, where=weights > 0))
    graph, through = nx.from_numpy_array(lengths), np.zeros(9)
    for ends in itertools.combinations(range(8), 2):
        if groups[ends[0]] != groups[ends[1]] and nx.has_path(graph, *ends):
            for path in nx.all_shortest_paths(graph, *ends, weight="weight"):
                through[path[1:-1]] += 1

    table = wb.centrality(weights, groups=groups, measures=measures.MEASURES)

    np.testing.assert_array_equal(table["bridge_betweenness"], [*through[:8], np.nan])
    np.testing.assert_allclose(table, centralities(weights, list(table), groups), atol=1e-12)


def test_the_referee_measures_a_stack_of_networks_as_it_does_each():
    stack = np.array([random_weights(seed) * (seed > 0) / (1 + seed % 3) for seed in range(8)])
    asked = measures.MEASURES, np.array([*"aaabbbcc", None])

    np.testing.assert_allclose(
        centralities(stack, *asked), [centralities(w, *asked) for w in stack], atol=1e-12
    )


def test_bridges_of_a_path_with_a_negative_edge():
    weights = np.diag([0.5, 0.25, -0.2], 1)

    table = wb.centrality(weights + weights.T, groups=list("aabc")).filter(like="bridge")

    due = [[0, 0, 1 / 6, 0], [0.25, 0.25, 1 / 4, 1], [0.45, 0.05, 1 / 5, 0], [0.2, -0.2, 0, 0]]
    np.testing.assert_allclose(table, due)


def test_predictability_without_a_penalty_is_r_squared():
    found = wb.centrality(wb.GraphicalLasso(0.0).fit(TABLE), measures="predictability")

    rows = (TABLE - TABLE.mean()).to_numpy()
    residual = np.linalg.lstsq(rows[:, 1:], rows[:, 0])[1].item()
    assert found.iloc[0, 0] == pytest.approx(1 - residual / np.sum(rows[:, 0] ** 2), abs=1e-5)


def test_a_posterior_interval_is_that_of_the_wishart_law():
    rows = TABLE.iloc[:, :3]
    posterior = wb.GWishartPosterior(np.ones((3, 3)) - np.eye(3), standardize=False)
    table = wb.centrality(posterior.fit(rows, seed=1), level=0.8)

    scale = np.linalg.inv(np.eye(3) + 120 * rows.cov(ddof=0).to_numpy())
    drawn = scipy.stats.wishart(3 + 2 + 119, scale).rvs(20_000, random_state=1)
    root = np.sqrt(np.diagonal(drawn, axis1=1, axis2=2))
    strengths = np.abs(drawn / root[:, None] / root[..., None]).sum(axis=1) - 1
    due = np.quantile(strengths, [0.1, 0.9], axis=0).T
    # Four standard errors of a decile of 1,000 draws.
    np.testing.assert_allclose(table[["strength_lower", "strength_upper"]], due, atol=0.025)


@pytest.mark.needs_r("qgraph")
def test_difference_tests_take_the_quantiles_of_r():
    resampled = wb.Bootstrap(LASSO, replicates=50).fit(TABLE, seed=1)
    found = wb.Centrality.of(resampled, level=0.9)
    weights = resampled.draws.toarray().reshape(50, 6, 6)
    weights = weights + weights.transpose(0, 2, 1)
    drawn = dict(zip(TABLE, np.abs(weights).sum(axis=1).T, strict=True))
    for i, j in itertools.combinations(range(6), 2):
        drawn[f"x{i + 1} – x{j + 1}"] = weights[:, i, j]

    table = pd.concat([found.differences("strength"), found.differences("edge")])

    gaps = [drawn[a] - drawn[b] for a, b in zip(table["first"], table["second"], strict=True)]
    lower, upper = wb.run_r("apply(x, 1, quantile, c(0.05, 0.95), type = 6)", x=np.array(gaps))
    np.testing.assert_allclose(table[["lower", "upper"]].T, [lower, upper], atol=1e-12)
    assert table["differs"].tolist() == ((lower > 0) | (upper < 0)).tolist()
    assert set(table["differs"]) == {True, False}


@pytest.mark.needs_r("qgraph", "glasso")
@pytest.mark.parametrize(
    "inner", [wb.GraphicalLasso(), wb.Bootstrap(LASSO, replicates=8)], ids=repr
)
def test_r_agrees(inner):
    assert wb.crosscheck(wb.Centrality(inner, groups=GROUPS), TABLE, seed=1).agrees


@pytest.mark.needs_r("qgraph", "glasso")
def test_the_centrality_of_a_nearby_penalty_disagrees():
    theirs = wb.Centrality(wb.GraphicalLasso(0.1515)).fit(TABLE, backend="qgraph")

    assert wb.compare(wb.Centrality(LASSO).fit(TABLE), theirs).verdict == "disagree"


@pytest.mark.needs_r("qgraph")
def test_a_posterior_gets_a_verdict_of_its_own():
    posterior = wb.SpikeSlabPrecision(draws=5, chains=2)

    report = wb.crosscheck(wb.Centrality(posterior), TABLE.iloc[:, :3], seed=1)

    assert report["qgraph"].agrees
    assert report.verdict == "unchecked"


def test_the_referee_alone_notices_pairs_that_are_counted_twice(monkeypatch):
    twice = lambda *given: measures.measured(*given) * [1, 1, 1, 1, 2, 1]  # noqa: E731
    monkeypatch.setattr(model, "measured", twice)

    assert "its centrality is" in coverage_of(wb.Centrality(LASSO).fit(TABLE)).flaw


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "fame"}, "must be one of"),
        ({"measures": "bridge_strength"}, "need the variables' groups"),
        ({"measures": "predictability"}, "needs partial correlations"),
        ({"level": 0.9}, "intervals need"),
        ({"groups": {"other": "a"}}, "must map variables"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.centrality(wb.CorrelationThreshold(0.3).fit(TABLE), **options)


def test_plots_tell_apart_long_names_that_start_alike():
    names = [f"In the past two weeks I have often felt {word}" for word in ("sad", "low", "ill")]
    model = wb.Centrality(wb.Bootstrap(wb.GraphicalLasso(0.01), replicates=4), groups=list("aaa"))
    nodes = model.fit(chain_table(80, 3).set_axis(names, axis=1), seed=1)

    def ticks(figure):
        return [text.get_text() for text in figure.axes[0].get_yticklabels()]

    assert {text[-3:] for text in ticks(nodes.plot("strength"))} == {"sad", "low", "ill"}
    edges = nodes.plot_differences("edge")
    assert any(text.startswith("#1 – #2 (") for text in ticks(edges))
    assert edges.legends[-1].texts[1].get_text() == f"#2: {names[1]}"
    assert "A – B" in " ".join(ticks(nodes.plot_differences("edge", labels=list("ABC"))))
    assert "only one group" in str(nodes)
    with pytest.raises(wb.InputError, match="one of 'edge', 'degree'"):
        nodes.differences("edges")
