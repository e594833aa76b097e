import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from samples import chain_table

import workbench as wb
from workbench.core.plot.canvas import NEGATIVE, POSITIVE
from workbench.core.plot.network import plot_hubs, plot_network

AWKWARD = ["$a_1$ & <b>", "001", "nan", "x" * 90 + "1" + "y" * 20, "x" * 90 + "2" + "y" * 20, "_z"]


def network(names, pairs, strength=0.2):
    ends = np.sort(np.array(list(pairs), int).reshape(-1, 2))
    strengths = np.full(len(ends), strength)
    return wb.Graph.of_edges(tuple(names), "conditional", ends, "strength", strength=strengths)


def numbered(count):
    return [f"gene {index}" for index in range(count)]


def centres(figure):
    return np.array([text.get_position() for text in figure.axes[0].texts])


@pytest.fixture(scope="module")
def fit():
    table = chain_table().set_axis(AWKWARD, axis=1) * [1, -1, 1, 1, 1, 1]
    return wb.GraphicalLasso(0.2).fit(table)


NETWORKS = {
    "one": network(["a"], []),
    "two": network(["a", "b"], [(0, 1)]),
    "awkward": network(AWKWARD, [(0, 1), (3, 4)]),
    "empty": network(numbered(45), []),
    "complete": network(numbered(15), nx.complete_graph(15).edges),
    "star": network(numbered(120), nx.star_graph(100).edges),
    "500": network(numbered(500), nx.gnm_random_graph(500, 700, seed=1).edges),
}


@pytest.mark.parametrize(
    ("case", "inches"), [*((case, None) for case in NETWORKS), ("complete", (3, 2))]
)
def test_every_label_is_whole_distinct_and_clear_of_the_others(case, inches):
    ax = inches and Figure(figsize=inches).subplots()
    figure = plot_network(NETWORKS[case], ax=ax)
    figure.draw_without_rendering()

    texts = figure.axes[0].texts
    boxes = [text.get_window_extent() for text in texts]
    assert len({text.get_text() for text in texts}) == len(NETWORKS[case].names)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.axes[0].bbox.count_contains(box.corners()) == 4 for box in boxes)
    assert inches or min(text.get_fontsize() for text in texts) >= 6


def test_hangul_names_get_their_room():
    from workbench.core.plot.canvas import plain_text

    if len(plain_text()["fontfamily"]) == 1:
        pytest.skip("no font with Hangul is installed")
    figure = plot_network(network([f"국어 점수 {k}" for k in range(12)], nx.path_graph(12).edges))
    figure.draw_without_rendering()

    ax = figure.axes[0]
    for text, shape in zip(ax.texts, ax.collections[1].get_paths(), strict=True):
        assert (
            shape.get_extents(ax.transData).count_contains(text.get_window_extent().corners()) == 4
        )


def test_a_large_network_names_only_its_hubs():
    figure = plot_network(network(numbered(700), nx.star_graph(60).edges))

    assert [text.get_text() for text in figure.axes[0].texts][:1] == ["gene 0"]
    assert len(figure.axes[0].texts) == 20
    assert len(figure.axes[0].collections[1].get_paths()) == 700


def test_colour_shows_the_sign_and_width_the_strength(fit):
    lines = fit.plot().axes[0].collections[0]
    weakest_first = fit.edges()["partial_correlation"][::-1]

    expected = [POSITIVE if value > 0 else NEGATIVE for value in weakest_first]
    assert [to_hex(colour) for colour in lines.get_colors()] == expected
    assert set(expected) == {POSITIVE, NEGATIVE}
    assert (np.diff(lines.get_linewidths()) > 0).all()


def test_groups_may_be_a_mapping_a_series_or_a_sequence(fit):
    labels = ["b", "a", "b", None, "a", "a"]
    by_name = dict(zip(AWKWARD, labels, strict=True))
    forms = [labels, np.array(labels), by_name, pd.Series(by_name)[::-1], pd.Series(labels)]

    fills = [fit.plot(groups=form).axes[0].collections[1].get_facecolors() for form in forms]

    assert all(np.array_equal(fill, fills[0]) for fill in fills)
    assert list(pd.factorize(np.array([to_hex(c) for c in fills[0]]))[0]) == [0, 1, 0, 2, 1, 1]


def test_edges_alone_bring_clusters_together():
    truth = wb.ClusterDesign(45, 3).truth(1)
    points = wb.network_layout(truth).to_numpy()

    distance = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(45, np.inf))
    assert np.array_equal(distance.argmin(axis=1) // 15, np.arange(45) // 15)


def test_a_shared_layout_puts_nodes_in_the_same_places(fit):
    other = wb.GraphicalLasso(0.6).fit(fit.data)
    layout = wb.network_layout(fit, other)

    assert np.array_equal(centres(fit.plot(layout=layout)), centres(other.plot(layout=layout)))
    assert not np.allclose(centres(fit.plot()), centres(other.plot()))


def test_an_edge_bends_round_a_node_in_its_way():
    layout = {"a": (0, 0), "b": (1, 0), "c": (2, 0)}

    ax = plot_network(network("abc", [(0, 2)]), layout=layout).axes[0]

    (path,), middle = ax.collections[0].get_segments(), ax.collections[1].get_paths()[1]
    assert not middle.contains_points(path).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["a"]}, "1 entries for 6"),
        ({"groups": {"a": ["001"]}}, "must map variables"),
        ({"groups": "sector"}, "must be a mapping"),
        ({"layout": {"001": (0, 0)}}, "no position for"),
        ({"layout": dict.fromkeys(AWKWARD, (0, np.nan))}, "finite"),
        ({"layout": "spiral"}, "layout must be"),
        ({"strongest": 0}, "strongest"),
    ],
)
def test_bad_options_are_refused(fit, options, message):
    with pytest.raises(wb.InputError, match=message):
        fit.plot(**options)


def test_graphml_keeps_names_groups_and_values(tmp_path):
    names = [*AWKWARD[:5], "수학\n점수"]
    fit = wb.GraphicalLasso(0.2).fit(chain_table().set_axis(names, axis=1) * [1, -1, 1, 1, 1, 1])

    wb.write_graphml(fit, tmp_path / "graph.graphml", groups={"001": 7})

    graph = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(graph) == names
    assert nx.get_node_attributes(graph, "group") == {"001": "7"}
    found = nx.to_numpy_array(graph, weight="strength") * nx.to_numpy_array(graph, weight="sign")
    assert np.array_equal(found + np.eye(6), fit.partial_correlation)


def test_isolated_nodes_are_exported():
    assert list(wb.to_networkx(NETWORKS["empty"])) == numbered(45)


def test_a_name_that_xml_cannot_hold_leaves_the_old_file(tmp_path):
    path = tmp_path / "graph.graphml"
    path.write_text("old")

    with pytest.raises(wb.InputError, match="control character"):
        wb.write_graphml(network(["a\x07", "b"], [(0, 1)]), path)
    assert path.read_text() == "old"


@pytest.mark.needs_r("qgraph", "igraph")
def test_igraph_finds_qgraphs_betweenness_from_the_distances(tmp_path):
    fit = wb.GraphicalLasso(0.1).fit(wb.ScaleFreeDesign(15, 2).sample(200, seed=1).data)
    wb.write_graphml(fit, plain := tmp_path / "plain.graphml")
    wb.write_graphml(fit, weighted := tmp_path / "weighted.graphml", weight="distance")
    read = 'g <- igraph::read_graph(f, "graphml"); '
    theirs = wb.run_r("qgraph::centrality(w)$Betweenness", w=fit.partial_correlation - np.eye(15))

    assert not wb.run_r(f"{read}igraph::is_weighted(g)", f=str(plain))
    np.testing.assert_allclose(
        2 * wb.run_r(f"{read}igraph::betweenness(g)", f=str(weighted)), theirs
    )


def test_weak_edges_are_hidden_and_labels_replace_names(fit):
    cut = np.median(np.abs(fit.graph.strengths))

    ax = fit.plot(minimum=cut, labels={fit.names[1]: "Worry"}).axes[0]

    assert len(ax.collections[0].get_paths()) == (np.abs(fit.graph.strengths) >= cut).sum()
    assert [text.get_text() for text in ax.texts][:3] == [fit.names[0], "Worry", fit.names[2]]
    assert "hidden" in ax.get_title()


def test_groups_share_a_layout_and_nothing_is_clipped():
    grouped = wb.Grouped(chain_table(120), np.repeat(["a long name of a group " * 3, "b"], 60))

    figure = wb.GraphicalLasso(0.1).fit(grouped).plot(groups=list("aabbcc"))

    figure.draw_without_rendering()
    left, right = figure.axes
    assert [text.get_position() for text in left.texts] == [t.get_position() for t in right.texts]
    assert (left.get_xlim(), left.get_ylim()) == (right.get_xlim(), right.get_ylim())
    for part in (*figure.legends, *figure.texts, left.title, right.title, *left.texts):
        assert figure.bbox.count_contains(part.get_window_extent().corners()) == 4
    assert not left.title.get_window_extent().overlaps(right.title.get_window_extent())


def test_thousands_of_nodes_are_drawn_by_modules_and_hubs():
    hubs = range(0, 1500, 300)
    stars = [(hub, hub + leaf) for hub in hubs for leaf in range(1, 300)]
    graph = network(numbered(1600), [*stars, (0, 300)])

    ax = plot_network(graph).axes[0]

    assert wb.modules(graph).tolist() == [*np.repeat([1, 2, 3, 4, 5], 300), *[0] * 100]
    assert [text.get_text().split(",")[0] for text in ax.texts] == [
        f"Module {k + 1} (300)\ngene {hub}" for k, hub in enumerate(hubs)
    ]
    assert len(ax.collections[0].get_paths()) == 1
    assert "100 other nodes" in ax.get_title()
    named = {text.get_text() for text in plot_hubs(graph).axes[0].texts}
    assert len(named) == 40
    assert named >= {f"gene {hub}" for hub in hubs}


def test_long_labels_stand_whole_in_a_key():
    asked = "I find it difficult to approach other people"
    graph = network(["q1", "age", "sex", "wave", "x" * 40], [(0, 1)])

    figure = plot_network(graph, labels={"q1": asked})

    figure.draw_without_rendering()
    (key,), (ax,) = figure.legends, figure.axes
    assert [text.get_text() for text in ax.texts] == ["q1", "age", "sex", "wave", "#5"]
    assert [text.get_text() for text in key.texts] == [f"q1: {asked}", "#5: " + "x" * 40]
    assert figure.bbox.count_contains(key.get_window_extent().corners()) == 4
    assert not key.get_window_extent().overlaps(ax.get_window_extent())


def test_the_title_names_the_method_in_words(fit):
    title = fit.plot().axes[0].get_title()

    assert title.startswith("Partial correlation network (graphical lasso, penalty 0.2)")
