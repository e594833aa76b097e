"""The stepwise search, against qgraph and against a search that fits every neighbour."""

import itertools

import numpy as np
import pytest
from samples import chain_table, labelled

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.methods.stepwise.search import Search


def tangled(seed, n=40, p=6):
    rng = np.random.default_rng(seed)
    return labelled(rng.normal(size=(n, p)) @ (np.eye(p) + 0.3 * rng.normal(size=(p, p))))


@pytest.mark.parametrize(("seed", "start"), list(enumerate(["empty", "full", "glasso"] * 2)))
def test_the_bounds_never_hide_the_best_step(seed, start):
    rows = tangled(seed)
    fit = wb.StepwiseGraph(0.1, start=start).fit(rows)

    def criterion(graph):
        known = wb.KnownGraph(graph).fit((rows - rows.mean()) / rows.std(ddof=0))
        return -2 * known.log_likelihood + (known.edge_count + 6) * (np.log(40) + 0.4 * np.log(6))

    flips = np.zeros((16, 6, 6), bool)
    for flip, pair in zip(flips[1:], itertools.combinations(range(6), 2), strict=True):
        flip[pair] = flip[pair[::-1]] = True
    graph, steps = fit.start, []
    while best := np.argmin([criterion(graph ^ flip) for flip in flips]):
        graph = graph ^ flips[best]
        steps.append(np.argwhere(flips[best])[0].tolist())

    assert fit.steps.tolist() == steps
    assert fit.criterion == pytest.approx(criterion(graph))


@pytest.mark.needs_r("qgraph", "ggm")
def test_the_marks_give_the_butterfly():
    report = wb.crosscheck(wb.StepwiseGraph(0), wb.load_example("marks"))

    # Whittaker (1990): algebra separates mechanics and vectors from analysis and statistics.
    butterfly = np.ones((5, 5)) - np.eye(5)
    butterfly[:2, 3:] = butterfly[3:, :2] = 0
    assert report.agrees
    np.testing.assert_array_equal(report["qgraph"].ours.fit.adjacency, butterfly)


@pytest.mark.needs_r("qgraph")
def test_another_local_minimum_is_explained():
    found = wb.crosscheck(wb.StepwiseGraph(0, start="empty"), tangled(1, p=7))["qgraph"]

    assert found.verdict == "explained"
    assert found.cause.defects == ("qgraph-other-minimum",)


def test_a_search_that_misses_a_step_is_noticed(monkeypatch):
    def without_the_first_pair(search, current, bounds=Search._bounds):
        found = bounds(search, current)
        found[0, 1] = np.inf
        return found

    monkeypatch.setattr(Search, "_bounds", without_the_first_pair)

    assert "its steps" in coverage_of(wb.StepwiseGraph(start="empty").fit(chain_table())).flaw


def test_it_needs_more_rows_than_variables():
    with pytest.raises(wb.InputError, match="needs n >= 7"):
        wb.StepwiseGraph().fit(chain_table(5))


def test_the_default_finds_next_to_no_edges_in_noise():
    noise = (np.random.default_rng(seed).normal(size=(150, 20)) for seed in range(60, 64))
    assert sum(wb.StepwiseGraph().fit(rows).edge_count for rows in noise) <= 2
