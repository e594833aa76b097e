"""Replay of BDgraph's t, discrete and count models, its dmh moves and `auc`."""

import pytest
from scripts.replay.recording import damaged, dropped_edge, judged, record

pytestmark = pytest.mark.needs_r("BDgraph")

DATA = """library(BDgraph); set.seed(3)
z <- matrix(rnorm(420), 60) %*% chol(toeplitz(0.6^(0:6))); b <- 1 * (z > 0)
y <- floor(exp(z[, 1:3])); G <- toeplitz(c(0, 1, 0, 0)); P <- 0.4 + 0.2 * G
"""
RUN = "iter = 1000, cores = 1, verbose = FALSE)"
LONG = "iter = 6000, burnin = 100, print = FALSE)"
# Each call, its verdict or its defect, and the part of its result to damage.
CALLS = [
    (f"bdgraph(z[, 1:3], method = 'tgm', nu = 5, {RUN}", "bdgraph-tgm-drift", "p_links"),
    (f"bdgraph(z, algorithm = 'bd-dmh', {RUN}", "bdgraph-dmh", "K_hat"),
    (f"bdgraph.mpl(b[1:25, 1:3], method = 'dgm-binary', alpha = 2, {RUN}", "agree", "p_links"),
    (f"bdgraph.mpl(b[, 1:3] + 1, method = 'dgm', {RUN}", "bdgraph-dgm-extra-level", None),
    (f"bdgraph.mpl(b, method = 'dgm-binary', algorithm = 'hc', {RUN}", "agree", "selected_graph"),
    (f"bdgraph.dw(y, iter_bdw = 600, {RUN}", "bdgraph-dw-exact-tests", "q.est"),
    (f"bdw.reg(data.frame(n = y[, 1], u = z[, 7]), n ~ u, {LONG}", "agree", "beta.est"),
    ("auc(P, G)", "bdgraph-auc-weighted", ""),
    ("auc(P, G, calibrate = FALSE)", "agree", ""),
    ("ddweibull(1:5, 0.6, 1.5, zero = FALSE)", "agree", ""),
    ("pdweibull(0:5, 0.6, 1.5)", "agree", ""),
    ("qdweibull(c(0.1, 0.9), 0.9, 0.7)", "agree", ""),
    ("rdweibull(9, 0.9)", "agree", ""),
    ("transfer(b[, 1:3])", "agree", ""),
]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    script = DATA + "\n".join(f"found <- {line}" for line, _, _ in CALLS)
    recorded = record(script, tmp_path_factory.mktemp("models"))
    return dict(zip((line for line, _, _ in CALLS), recorded, strict=True))


@pytest.mark.parametrize(("line", "due", "part"), CALLS, ids=[line[:40] for line, _, _ in CALLS])
@pytest.mark.slow
def test_a_call_passes_until_its_result_is_damaged(line, due, part, calls):
    found = judged(calls[line])
    assert (found.cause.defects if found.cause else (found.verdict,)) == (due,), found.reason
    if part is not None:
        damage = [dropped_edge] if part == "selected_graph" else []
        assert judged(damaged(calls[line], [part] if part else [], *damage)).verdict == "disagree"
