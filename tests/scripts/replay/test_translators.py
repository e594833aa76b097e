"""Each call gets its verdict, and loses it once R's saved result is damaged."""

import dataclasses

import numpy as np
import pytest
from scripts.replay.recording import damaged, dropped_edge, graph_calls, judged, one_percent, record

import workbench as wb

pytestmark = pytest.mark.slow

DATA = """set.seed(2); x <- matrix(rnorm(480), 60); x[, -1] <- x[, -1] + 0.7 * x[, -8]
S <- cov(x %*% diag(1:8 / 4)); truth <- abs(row(S) - col(S)) == 1
"""

# A line of R with one watched call, "agree" or part of the cause, and the parts to damage.
# A name that ends in "!" loses an edge, and any other is put 1% off.
HUGE = [
    ("glasso::glasso(S, 0.05, thr = 0.5)", "stopped early", "wi wi! w"),
    ("glasso::glassopath(S, c(0.1, 0.3), trace = 0)", "agree", "wi w rholist"),
    ("glasso::glasso(S, 0.1, approx = TRUE, thr = 1e-7)", "agree", "wi wi!"),
    ("glasso::glassopath(S, c(0.02, 0.3), approx = TRUE, thr = 1, trace = 0)", "early", "wi"),
    ("mb <- huge(x, nlambda = 5)", "before it converges", "beta.4 path.4! df sparsity lambda data"),
    ("huge.mb(S, lambda = 0.2, sym = 'and')", "agree", "beta.0 beta.0! path.0!"),
    ("huge(x, scr = TRUE, scr.num = 2)", "screening is lossy", "beta.9"),
    (
        "gl <- huge(x, method = 'glasso', cov.output = TRUE)",
        "isolated",
        "icov.5 cov.5 loglik path.5!",
    ),
    ("huge.glasso(S, lambda = 0.1)", "variance is at most", "icov.0 icov.0! loglik"),
    ("huge.glasso(x, lambda = 0.3)", "agree", "icov.0 icov.0! loglik"),
    ("huge.glasso(1.6 * cor(x) - 0.6 * diag(8), lambda = 0.6)", "agree", "icov.0"),
    (
        "ct <- huge(x, method = 'ct', lambda.min.ratio = 0.4, nlambda = 4)",
        "agree",
        "path.0! lambda",
    ),
    ("huge.ct(S, lambda = 0.3)", "agree", "path.0! sparsity"),
    ("huge(x, method = 'tiger', lambda = c(0.3, 0.2))", "in place", "icov.1 path.1!"),
    ("huge.select(gl)", "isolated", "ebic.score opt.icov opt.lambda"),
    (
        "huge.select(gl, 'stars', stars.thresh = 0.3, rep.num = 5)",
        "agree",
        "variability merge.5 opt.icov refit!",
    ),
    ("huge.select(ct, rep.num = 5)", "agree", "variability refit!"),
    ("huge.select(mb)", "without centring", "opt.lambda refit!"),
    ("huge.npn(as.data.frame(round(x)))", "agree", "."),
    ("huge.npn(x, 'truncation')", "agree", "."),
    ("huge.npn(x, 'skeptic')", "agree", ". !"),
    ("huge.roc(mb$path, truth)", "rates instead of counts", "tp F1 AUC"),
    ("huge.roc(rev(mb$path), truth)", "order of tied points", "AUC"),
    ("huge.inference(x, gl$icov[[7]], truth)", "agree", "p"),
    *[
        (f"huge.generator({n}, 14, '{graph}')", "agree", "data sigma omega sigmahat theta!")
        for n, graph in [
            (9, "hub"),
            (30, "band"),
            (30, "random"),
            (9, "cluster"),
            (30, "scale-free"),
        ]
    ],
    ("{RNGkind('Wichmann-Hill'); huge.generator(30, 6)}", "agree", "data sigma theta!"),
]
OLDER_HUGE = [
    ("huge.glasso(scale(mtcars), lambda = c(0.1, 0.5))", "diverges", "icov.1"),
    ("huge.npn(round(x))", "first one's standard deviation", "."),
    ("qgraph::EBICglasso(S, 60)", "agree", ". !"),
    ("qgraph::EBICglasso(S, 60, nlambda = 20, refit = TRUE)", "agree", ". !"),
    (
        "qgraph::EBICglasso(S, 60, 0, nlambda = 20, threshold = FALSE, thr = 0.5)",
        "stopped early",
        ".",
    ),
    ("qgraph::EBICglasso(S, 60, nlambda = 9, returnAll = TRUE)", "agree", "ebic optwi results.w"),
    ("qgraph::EBICglasso(S, 60, nlambda = 9, threshold = TRUE)", "agree", ". !"),
    (
        "qgraph::EBICglasso(S, 59.5, nlambda = 9, threshold = TRUE, returnAll = TRUE)",
        "agree",
        "ebic optnet! results.wi",
    ),
    ("qgraph::EBICglasso(S, 60, nlambda = 9, penalizeMatrix = !truth)", "agree", ". !"),
    (
        "qgraph::cor_auto(cbind(x[, 1:2], a = (x[, 3] > 0) + 0, b = round(x[, 4] / 2)))",
        "agree",
        "!",
    ),
    ("qgraph::cor_auto(airquality[1:4])", "moments from other rows", "!"),
    ("qgraph::cor_auto(mtcars[c('wt', 'am', 'gear')])", "depends on the units", "!"),
]
BDGRAPH = [
    ("sim <- bdgraph.sim(4, n = 40, size = 3)", "agree", "data sigma K G!"),
    ("bdgraph.sim(10, 'cluster', 9, 'mixed', prob = 0.7)", "agree", "data G!"),
    ("bdgraph.sim(5, 'circle', 9)", "rescales sigma but not K", "K sigma data"),
    ("graph.sim(9, 'scale-free')", "agree", "!"),
    ("rmvnorm(5, 1:8, S)", "agree", "."),
    ("rwish(2, 3)", "agree", "."),
    ("rgwish(1, truth[1:3, 1:3] * 1)", "does not sample", ". !"),
    ("gnorm(truth[1:3, 1:3] * 1, iter = 1000)", "agree", "."),
    ("bdgraph.npn(sim)", "agree", "."),
    ("fit <- bdgraph(x[1:20, 1:3], g.prior = 0.5, save = TRUE, cores = 1)", "posterior", "K_hat"),
    ("plinks(fit, 4, burnin = 10)", "agree", ". !"),
    ("select(fit)", "agree", "!"),
    ("select(fit, cut = 0.3)", "agree", "!"),
    ("pgraph(fit, 2)", "agree", "prob_g"),
    ("compare(list(fit, truth[1:3, 1:3] * 1), 1 - diag(3))", "agree", "."),
    ("conf.mat(1 * (abs(cor(x)) > 0.45), truth * 1)", "agree", "."),
    ("precision(fit, 3)", "agree", "."),
    ("covariance(fit, 3)", "agree", "."),
]


def assert_judged(calls, cases):
    assert len(calls) == len(cases)
    for call, (line, expected, parts) in zip(calls, cases, strict=True):
        found = judged(call)
        assert expected in (found.cause.name if found.cause else found.verdict), (
            line,
            found.reason,
        )
        assert found.verdict.passed, (line, found.reason)
        for part in parts.split():
            name = part.strip("!")
            keys = [name] if name == "ebic.score" or name.startswith("opt.") else name.split(".")
            where = [int(key) if key.isdigit() else key for key in keys if key]
            damage = dropped_edge if part.endswith("!") else one_percent
            assert judged(damaged(call, where, damage)).verdict == "disagree", (line, part)


def script(package, cases):
    return DATA + "\n".join([f"library({package})", *(f"kept <- {line}" for line, *_ in cases)])


@pytest.mark.needs_r("glasso", "huge")
@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_glasso_and_huge(each_r, tmp_path):
    assert_judged(record(script("huge", HUGE), tmp_path), HUGE)


@pytest.mark.needs_r("huge", "qgraph")
def test_qgraph_and_the_older_huge(tmp_path):
    assert_judged(record(script("huge", OLDER_HUGE), tmp_path), OLDER_HUGE)


@pytest.mark.needs_r("BDgraph")
def test_bdgraph(tmp_path):
    assert_judged(record(script("BDgraph", BDGRAPH), tmp_path), BDGRAPH)


@pytest.mark.needs_r("BDgraph")
def test_a_run_is_judged_on_its_own_data(tmp_path):
    lines = "BDgraph::bdgraph.mpl(x[1:25, 1:4], cores = 1, verbose = FALSE) -> fit"
    call = record(DATA + lines, tmp_path)[0]
    found = judged(call)
    assert (found.verdict, "birth-death chain" in found.reason) == ("explained", True), found.reason
    assert judged(damaged(call, ["p_links"], lambda p: 0.99 * p)).verdict == "disagree"
    # R still repeats the saved call, so only the comparison with the native answer can object.
    other = dataclasses.replace(call, arguments={**call.arguments, "g.prior": 0.9})
    assert judged(other).verdict == "disagree"


@pytest.mark.needs_r("huge")
@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_an_edited_path_and_what_has_no_counterpart_never_pass(each_r, tmp_path):
    (tmp_path / "lab.R").write_text(f"""{DATA}library(huge)
        est <- huge(x, method = "glasso", lambda = c(0.2, 0.1))
        est$icov <- lapply(est$icov, `*`, 1.01); huge.select(est)
        huge(S, method = "tiger")
        huge.npn(x, "truncation", npn.thresh = 0.1)
        try(huge(as.data.frame(x)))
        colnames(S) <- letters[1:8]; huge(S, method = "ct", lambda = 0.5)""")
    calls = graph_calls(wb.replay_script(tmp_path / "lab.R"))[1:]
    assert [call.verdict for call in calls] == ["disagree", *["unchecked"] * 3, "agree"]
    assert "took its rows for observations" in calls[-1].reason


@pytest.mark.needs_r("glasso")
def test_a_nearly_singular_input_hides_no_error(tmp_path):
    script = "glasso::glasso(matrix(c(1, 0.99995, 0.99995, 1), 2), 1e-5)"
    (call,) = record(script, tmp_path)
    assert judged(call).verdict.passed
    # So much in this direction hardly moves the inverse, and the referee passes it.
    off = damaged(call, ["wi"], lambda wi: wi + 0.2 * wi[0, 0] * np.array([[1, -1], [-1, 1]]))
    assert judged(off).verdict == "disagree"


@pytest.mark.needs_r("glasso")
def test_a_rerun_is_no_tighter_than_glasso_can_meet_in_mixed_units(tmp_path):
    (call,) = record("glasso::glasso(cov(state.x77), 10)", tmp_path)
    assert judged(call).cause.name == "glasso stopped early"


@pytest.mark.needs_r("BDgraph")
def test_a_run_that_ends_in_nan_is_called_so(tmp_path):
    script = "set.seed(1); BDgraph::select(BDgraph::bdgraph(iris[1:4], iter = 500, cores = 1))"
    (tmp_path / "lab.R").write_text(script)
    run, summary = wb.replay_script(tmp_path / "lab.R").calls
    assert (run.verdict, summary.verdict) == ("disagree", "unchecked")
    assert "NaN" in run.reason
    assert "not centred" in run.reason
