"""Each everyday call gets its verdict against live R, and loses it once R's result is 1% off."""

import numpy as np
import pytest
from scripts.replay.recording import damaged, judged, record

import workbench as wb
from workbench.checking.check import Inconclusive
from workbench.scripts.replay.translation import GRAPH_PACKAGES, watched_functions

DATA = """set.seed(3); x <- as.matrix(swiss); y <- x[, 1]; z <- x[, -1]
holes <- x; holes[c(2, 60)] <- NA
S <- crossprod(sweep(x, 2, apply(x, 2, mean))) / 46; s <- sqrt(diag(S)); R <- S / outer(s, s)
G <- 1 * (abs(row(S) - col(S)) %in% c(1, 5)); dim(G) <- dim(S); dimnames(G) <- dimnames(S)
items <- apply(x[, c(1, 2, 6)], 2, function(v) 1 + (rank(v) > 20)); bent <- 1.6 * R - 0.6 * diag(6)
unwatched <- getExportedValue
made <- list(components = unwatched("stats", "prcomp")(x, scale. = TRUE),
  line = unwatched("stats", "lm")(Sepal.Width ~ log(Petal.Width) + Species, iris),
  rule = unwatched("MASS", "lda")(Species ~ ., iris), lasso = unwatched("glmnet", "glmnet")(z, y))
"""
LAWS = {"norm": "1, 2", "t": "4", "chisq": "3", "f": "2, 5", "beta": "2, 3", "gamma": "2, 3"}

# A line of R with one watched call, and the parts of its result to damage.
CASES = [
    *[
        (line, ".")
        for line in """
        cov(swiss); cov(z, y); var(y); var(holes, na.rm = TRUE); cov(holes, use = 'pair')
        cor(x); cor(y, z); cor(holes, use = 'complete'); cor(x, method = 'kendall')
        cor(y, z[, 1], method = 'spear'); cov2cor(S); scale(x); scale(x, scale = FALSE)
        scale(holes, FALSE); scale(x, 1:6, s); sd(y); sd(holes, TRUE); colMeans(x); median(y)
        quantile(y, 1:3 / 7); dist(x); mahalanobis(x, x[1, ], S); solve(S); solve(S, 1:6); solve(4)
        qr.solve(S); det(S); chol(S); chol2inv(S); MASS::ginv(x); norm(S); norm(x, 'F')
        Matrix::solve(Matrix::Matrix(S)); corpcor::cor2pcor(S); rnorm(5, -1, 1:5); runif(3, 1, 2)
        sample(9, 4); sample(y, 9, TRUE, y); MASS::mvrnorm(9, 1:6, S)
        MASS::mvrnorm(1, 1:6, diag(6))
        MASS::mvrnorm(9, 1:6, S, empirical = TRUE); rWishart(2, 7, S)
        MCMCpack::rwish(4, S[1:2, 1:2])
        MCMCpack::riwish(5, R[1:2, 1:2]); MCMCpack::dwish(R, 8, R); MCMCpack::diwish(R, 8, R)
        dnorm(y, cbind(y + 1:47 / 9)); qr.solve(z, y)
        pnorm(9, lower.tail = FALSE); dnorm(1:3, log = TRUE); p.adjust(1 / y, 'BH')
        corpcor::cov.shrink(x); corpcor::cov.shrink(x, lambda.var = 0); corpcor::cor.shrink(x)
        corpcor::invcov.shrink(x); corpcor::pcor.shrink(x); ggm::parcor(S)
        ggm::pcor(c('Fertility', 'Catholic', 'Education'), S)
        """.strip()
        .replace("\n", ";")
        .split(";")
    ],
    *[(f"{kind}{law}(1:3 / 4, {given})", ".") for law, given in LAWS.items() for kind in "dpq"],
    ("cov.wt(x, y, cor = TRUE, method = 'ML')", "cov center cor"),
    ("cov.wt(x)", "cov center"),
    ("determinant(S)", "modulus"),
    ("eigen(S)", "values vectors"),
    ("eigen(diag(3) + 1)", "values vectors"),
    ("eigen(S %*% R)", "values"),
    ("eigen(R[6:1, c(2:6, 1)])", ""),
    ("svd(x)", "d u v"),
    ("prcomp(x)", "sdev rotation x"),
    ("prcomp(~ ., swiss, scale = TRUE, subset = Catholic > 5)", "sdev rotation x"),
    ("prcomp(t(x), rank. = 2)", "sdev rotation x"),
    ("princomp(x, cor = TRUE)", "sdev loadings scores"),
    ("predict(made$line, iris[c(1, 70), ], interval = 'pred', level = 0.9)", "."),
    ("predict.lm(made$line, interval = 'conf')", "."),
    ("anova(made$line)", "."),
    ("corpcor::rank.condition(S)", "rank condition"),
    ("cmdscale(eurodist)", "."),
    ("cancor(x[, 1:2], x[, 3:6])", "cor xcoef ycoef"),
    ("MASS::lda(Species ~ ., iris, prior = 1:3 / 6)", "scaling svd means prior"),
    ("MASS::qda(z, y > 70)", "scaling means"),
    ("lm(Fertility ~ . + I(Catholic > 50), swiss)", "coefficients residuals"),
    ("cor.test(y, z[, 1])", "estimate p.value"),
    ("t.test(y, z[, 1])", "statistic p.value"),
    ("ggm::fitConGraph(G[6:1, 6:1], S, 47)", "Shat dev df"),
    ("ggm::fitConGraph(G, R, 47, tol = 0.3)", "Shat"),
    ("ggm::fitCovGraph(G, S, 47)", "Shat dev"),
    ("ggm::pcor.test(0.3, 2, 47)", "tval pvalue"),
    ("psych::cortest.bartlett(R, 47)", "chisq"),
    ("psych::polychoric(items)", "rho"),
    ("Matrix::nearPD(bent, corr = TRUE)", "mat"),
    ("Matrix::nearPD(bent)", "mat"),
    ("glmnet::glmnet(z, y, nlambda = 9)", "beta a0 lambda dev.ratio"),
    ("glmnet::glmnet(z, y, lambda = 1:2, standardize = FALSE, thresh = 0.01)", "beta"),
    ("glmnet::glmnet(z, y, alpha = 0, nlambda = 9)", "beta"),
    ("glmnet::glmnet(z, y, alpha = 0.4, lambda = 1)", "beta"),
    ("glmnet::cv.glmnet(z, y, nfolds = 3, nlambda = 9)", "cvm cvsd lambda.min lambda.1se"),
    ("predict(made$components, swiss[1:3, 6:1])", "."),
    ("predict(made$rule, newdata = iris[c(70, 120), ])", "posterior"),
    ("predict(made$lasso, z, s = 0.7)", "."),
]
EXPLAINED = ("tol = 0.3", "thresh = 0.01", "cv.glmnet")


@pytest.mark.needs_r("corpcor", "ggm", "glmnet", "MASS", "Matrix", "MCMCpack", "psych")
def test_every_watched_function_passes_and_no_damaged_result_does(tmp_path):
    calls = record(DATA + "\n".join(f"kept <- {line}" for line, _ in CASES), tmp_path, every=True)
    for call, (line, parts) in zip(calls, CASES, strict=True):
        found = judged(call)
        assert found.verdict.passed, (line, found.reason)
        if any(word in line for word in EXPLAINED):
            assert found.verdict == "explained", line
        for part in parts.split():
            assert judged(damaged(call, [part] * (part != "."))).verdict == "disagree", (line, part)

    # mvtnorm is not among the packages that the project installs.
    others = {*GRAPH_PACKAGES, "mvtnorm"}
    watched = {
        f"{package}::{name}"
        for package, names in watched_functions().items()
        for name in names
        if package not in others
    }
    assert {call.function for call in calls} == watched


@pytest.mark.needs_r
def test_rounding_is_allowed_for_and_hides_no_error(tmp_path):
    script = """x <- as.matrix(swiss) %*% diag(10^c(8, 0, -6, 0, 0, 0))
        S <- cov(x); solve(S, tol = 0); colMeans(scale(x)); cor(1:5, c(1, 0, 3, 0, 1))
        cor(x + 1e5 * rep(x[1, ], each = 47))
        det(outer(1:6 / 7, 1:6 / 3) + outer(6:1 / 9, (1:6)^2))"""
    *calls, singular = record(script, tmp_path, every=True)
    assert [judged(call).verdict for call in calls] == ["agree"] * 6

    def smallest_entry(values):
        values[np.unravel_index(np.abs(values).argmin(), values.shape)] *= 1.001
        return values

    for call in calls[:2]:
        assert judged(damaged(call, [], smallest_entry)).verdict == "disagree"
    with pytest.raises(Inconclusive, match="nearly singular"):
        judged(damaged(singular, [], lambda value: value + 1e-20))


@pytest.mark.needs_r
def test_an_argument_that_no_row_accounts_for_is_named(tmp_path):
    (call,) = record("quantile(1:9, 0.3, type = 2)", tmp_path, every=True)
    with pytest.raises(wb.UnsupportedError, match="this use of type"):
        judged(call)
