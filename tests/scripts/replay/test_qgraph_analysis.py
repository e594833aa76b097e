"""qgraph's centralities and its stepwise search, as R gave them and after damage."""

import pytest
from scripts.replay.recording import damaged, dropped_edge, judged, record

pytestmark = pytest.mark.needs_r("qgraph", "ggm")

SCRIPT = """
library(qgraph)
data(marks, package = "ggm")
found <- ggmModSelect(cor(marks), 88)
ggmModSelect(cov(marks), 88, start = "full", stepwise = FALSE)
centralityTable(found$graph)
centrality(qgraph(found$graph), R2 = TRUE)
apart <- found$graph * (row(diag(5)) < 5 & col(diag(5)) < 5)
centrality_auto(-apart, signed = FALSE)
centrality(apart, weighted = FALSE)
"""


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return record(SCRIPT, tmp_path_factory.mktemp("qgraph"))


def test_every_call_agrees(calls):
    assert [judged(call).verdict for call in calls] == ["agree"] * 6


def test_a_damaged_result_disagrees(calls):
    search, _, auto, plain, *_ = calls
    wrong = [
        damaged(search, ["graph"]),
        damaged(search, ["graph"], dropped_edge),
        damaged(search, ["criterion"], lambda value: value + 0.1),
        damaged(auto, ["node.centrality"]),
        *(damaged(plain, [name]) for name in ("Closeness", "Betweenness", "R2")),
    ]

    assert [judged(call).verdict for call in wrong] == ["disagree"] * 7
