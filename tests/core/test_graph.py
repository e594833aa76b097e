import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from samples import chain_table

import workbench as wb
from workbench.core.sparse import held

TABLE = chain_table()
NAMES = list(TABLE.columns)
CHAIN = np.eye(6, k=1, dtype=bool) | np.eye(6, k=-1, dtype=bool)
PAIRS = list(itertools.pairwise(NAMES))
FORMS = {
    "adjacency": CHAIN,
    "triangle": np.triu(CHAIN),
    "sparse": scipy.sparse.csr_array(CHAIN),
    "reordered table": pd.DataFrame(CHAIN, NAMES, NAMES).iloc[
        [2, 0, 1, 5, 4, 3], [2, 0, 1, 5, 4, 3]
    ],
    "positions": [(k, k + 1) for k in range(5)],
    "names": PAIRS,
    "edge table": pd.DataFrame(PAIRS, columns=["source", "target"]),
    "networkx": nx.Graph(PAIRS),
    "graph": wb.KnownGraph(CHAIN).fit(TABLE).graph,
    "fit": wb.KnownGraph(CHAIN).fit(TABLE),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_setting_takes_every_form_of_a_graph(form):
    graph = FORMS[form]

    assert np.array_equal(wb.KnownGraph(graph).fit(TABLE).adjacency, CHAIN)
    assert np.array_equal(wb.GWishartPosterior(graph, draws=8).fit(TABLE).adjacency, CHAIN)
    assert wb.GraphFitTest(graph).fit(TABLE).df == 10
    assert not wb.GraphicalLasso(0.01, zeros=graph).fit(TABLE).adjacency[CHAIN].any()
    assert wb.GWishart(graph).mask.sum() == wb.GraphDesign(graph).truth().adjacency.sum() == 10


def test_two_pairs_are_two_edges():
    assert wb.GWishart([(0, 1), (1, 2)]).mask.tolist() == CHAIN[:3, :3].tolist()


def test_a_graph_of_the_other_kind_is_refused():
    with pytest.raises(wb.InputError, match="must be a conditional graph"):
        wb.KnownGraph(wb.Thresholding(0.5).fit(TABLE))
    with pytest.raises(wb.InputError, match="must be a marginal graph"):
        wb.GInverseWishart(FORMS["graph"])


def test_a_covariance_graph_is_scored_against_the_true_covariance_graph():
    made = wb.HubDesign(8, groups=2).sample(20_000, seed=1)

    assert wb.graph_scores(wb.Thresholding(0.05).fit(made.data), made).f1 == 1
    assert made.marginal_graph.edge_count == 12 > made.edge_count


def test_a_sparse_result_is_held_sparsely_and_read_densely():
    fit = wb.GraphicalLasso(0.4).fit(wb.BandDesign(150).sample(80, seed=1).data)

    assert scipy.sparse.issparse(held(fit, "precision"))
    assert isinstance(fit.precision, np.ndarray)
    np.testing.assert_allclose(fit.graph.matrix(), fit.partial_correlation - np.eye(150))
