import dataclasses
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.methods.designs import random_graphs
from workbench.testing import assert_agrees

AR1 = 0.6 ** np.abs(np.subtract.outer(np.arange(6), np.arange(6)))

DESIGNS = [
    wb.BandDesign(1),
    wb.BandDesign(8, 2),
    wb.HubDesign(9),
    wb.ClusterDesign(12, 3, 0.7),
    wb.RandomGraphDesign(10),
    wb.ScaleFreeDesign(10, 2),
    wb.RandomDAGDesign(10),
    wb.HubDAGDesign(12),
    wb.CovarianceDesign(AR1),
    wb.GraphDesign([("a", "b")], names=("a", "b", "c")),
]


@pytest.mark.parametrize("design", DESIGNS, ids=repr)
def test_samples_follow_the_stated_law(design):
    n = 20_000
    made = design.sample(n, seed=1)
    sigma, p = made.covariance, len(made.names)

    np.testing.assert_allclose(sigma @ made.precision, np.eye(p), atol=1e-12)
    assert np.array_equal(made.precision != 0, made.adjacency | np.eye(p, dtype=bool))
    error = np.sqrt((sigma**2 + np.outer(np.diag(sigma), np.diag(sigma))) / n)
    assert (np.abs(made.values.T @ made.values / n - sigma) < 4.5 * error).all()


@pytest.mark.parametrize("design", DESIGNS, ids=repr)
def test_a_design_is_a_value(design):
    copy = pickle.loads(pickle.dumps(design))
    made = pickle.loads(pickle.dumps(copy.sample(5, seed=2)))

    assert (copy, hash(copy), repr(copy)) == (design, hash(design), repr(design))
    assert dataclasses.replace(design) == design
    assert made.data.equals(design.sample(5, seed=2).data)
    assert np.array_equal(made.precision, design.truth(2).precision)
    assert not made.covariance.flags.writeable


def test_graph_seed_fixes_the_graph_but_not_the_data():
    free = [wb.RandomGraphDesign(20).sample(5, seed=seed) for seed in (1, 2)]
    fixed = [wb.RandomGraphDesign(20, graph_seed=7).sample(5, seed=seed) for seed in (1, 2)]

    assert not np.array_equal(free[0].adjacency, free[1].adjacency)
    assert np.array_equal(fixed[0].adjacency, fixed[1].adjacency)
    assert not np.array_equal(fixed[0].values, fixed[1].values)


def test_the_truth_of_a_dag_is_its_moral_graph():
    truth = wb.RandomDAGDesign(25, 0.12).truth(3)
    dag = nx.from_numpy_array(truth.effects.T, create_using=nx.DiGraph)

    moral = nx.to_numpy_array(nx.moral_graph(dag), nodelist=range(25)) != 0
    assert np.array_equal(truth.adjacency, moral)
    assert truth.edge_count > dag.number_of_edges()


def test_only_hubs_are_parents():
    truth = wb.HubDAGDesign(25, 1.0, fraction=0.28).truth(1)

    assert list(np.flatnonzero(truth.effects.any(axis=0))) == list(range(7))


@pytest.mark.parametrize("m", [1, 2])
def test_degrees_follow_the_limiting_power_law(m):
    degree = random_graphs.preferential_graph(3000, m, np.random.default_rng(1)).sum(axis=1)

    for d in range(m, m + 3):
        law = 2 * m * (m + 1) / (d * (d + 1) * (d + 2))
        assert np.mean(degree == d) == pytest.approx(law, abs=4 * np.sqrt(law / 3000))


@pytest.mark.parametrize(
    ("design", "pairs", "chance"),
    [(wb.RandomGraphDesign(200), 19_900, 3 / 200), (wb.ClusterDesign(200), 1900, 6 / 20)],
)
def test_default_edge_probabilities(design, pairs, chance):
    assert design.truth(1).edge_count == pytest.approx(
        pairs * chance, abs=4 * (pairs * chance) ** 0.5
    )


def test_a_given_covariance_keeps_its_names_and_units():
    units = np.logspace(-4, 4, 6)
    table = pd.DataFrame(AR1 * np.outer(units, units), columns=list("abcdef"))

    truth = wb.CovarianceDesign(table).truth()

    assert truth.names == tuple("abcdef")
    assert np.array_equal(truth.adjacency, wb.BandDesign(6).truth().adjacency)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wb.BandDesign(0), "p must"),
        (lambda: wb.BandDesign(10**7), "memory"),
        (lambda: wb.BandDesign(5, strength=0), "strength"),
        (lambda: wb.HubDesign(3, 4), "cannot form 4 groups"),
        (lambda: wb.RandomGraphDesign(5, 1.5), "probability"),
        (lambda: wb.RandomDAGDesign(150, 1.0).truth(1), "singular"),
        (lambda: wb.CovarianceDesign(np.ones((2, 2))), "positive definite"),
        (lambda: wb.GraphDesign([]), "no edges"),
    ],
)
def test_bad_designs_are_refused(build, message):
    with pytest.raises(wb.InputError, match=message):
        build()


@pytest.mark.needs_r("huge")
@pytest.mark.parametrize(
    "design",
    [
        wb.BandDesign(9, 2),
        wb.HubDesign(43, strength=-0.5, margin=0.05),
        wb.ClusterDesign(14, 3),
        wb.RandomGraphDesign(15),
        wb.ScaleFreeDesign(15),
    ],
    ids=repr,
)
def test_matrices_match_huge_generator(design, each_r):
    assert_agrees(design, seed=1, strict=True)


@pytest.mark.needs_r("huge")
def test_a_one_percent_error_in_the_generator_is_caught(monkeypatch):
    law = random_graphs.law_on_graph
    monkeypatch.setattr(random_graphs, "law_on_graph", lambda g, v, u: law(g, 1.01 * v, u))

    assert wb.crosscheck(wb.BandDesign(6), seed=1).verdict == "disagree"


def test_a_design_that_huge_lacks_is_unchecked():
    assert wb.crosscheck(wb.RandomDAGDesign(5)).verdict == "unchecked"
