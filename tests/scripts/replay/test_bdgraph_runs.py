"""Single runs of `bdgraph` and `bdgraph.mpl`, where the graphs cannot be enumerated."""

import dataclasses

import numpy as np
import pytest
from scripts.replay.recording import damaged, judged, record

from workbench.r.calls import intercepted

pytestmark = [pytest.mark.needs_r("BDgraph"), pytest.mark.slow]

DATA = "set.seed(7); x <- scale(matrix(rnorm(700), 100) %*% chol(toeplitz(0.3^(0:6))))\n"
QUIET = "cores = 1, verbose = FALSE) -> fit"


def judged_with_requests(call):
    requests = []
    with intercepted(lambda request, answer: requests.append(request) or answer(request)):
        return judged(call), [r.arguments for r in requests if r.function.startswith("search")]


def test_a_default_call_is_explained_without_reruns(tmp_path):
    (call,) = record(f"{DATA}BDgraph::bdgraph(x, {QUIET}", tmp_path)
    found, searches = judged_with_requests(call)
    assert (found.verdict, found.cause.defects) == ("explained", ("bdgraph-exact-tests",))
    assert {len(search["edge_prior"]) for search in searches} == {3}
    assert judged(damaged(call, ["p_links"], lambda p: 0.99 * p)).verdict == "disagree"
    # R still repeats the saved call, so only the test of the translation can object.
    other = dataclasses.replace(call, arguments={**call.arguments, "g.prior": 0.25})
    assert judged(other).verdict == "disagree"


@pytest.mark.parametrize(
    "line", ["bdgraph.mpl(x, iter = 400, algorithm = 'rjmcmc'", "bdgraph(x, iter = 60"]
)
def test_a_noisy_run_is_unchecked_and_shows_its_own_gap(line, tmp_path):
    (call,) = record(f"{DATA}BDgraph::{line}, {QUIET}", tmp_path)
    found = judged(call)
    gap = np.abs(np.triu(found.ours.fit.edge_probability - np.asarray(call.result["p_links"]), 1))
    assert found.verdict == "unchecked"
    assert found.differences[0].largest == pytest.approx(gap.max())


def test_reruns_keep_the_jump(tmp_path):
    (call,) = record(f"{DATA}BDgraph::bdgraph.mpl(x[1:30, 1:5], jump = 3, {QUIET}", tmp_path)
    found, searches = judged_with_requests(call)
    assert [search["jump"] for search in searches if search["chains"] == 1] == [3] * 16
    assert (found.verdict, found.cause.defects) == ("explained", ("bdgraph-mpl-jump",))


def test_the_copula_model_with_a_continuous_column(tmp_path):
    line = f"BDgraph::bdgraph(cbind(x[, 1], round(x[, 2:3])), method = 'gcgm', iter = 1000, {QUIET}"
    found = judged(record(DATA + line, tmp_path)[0])
    assert (found.verdict, found.ours.fit.model.continuous) == ("explained", (0,))
