"""The line and the cause of a difference, and when a cause excuses it."""

import pytest
from script_samples import DATA, PORTED

from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("glasso", "huge", "MASS")


def findings(found):
    return [(v.python_line, v.mistake and v.mistake.id) for v, *_ in found.findings]


def test_an_option_that_the_port_chose_is_not_called_a_default(diff):
    r = "coef(summary(glm(carb ~ wt, quasipoisson, mtcars))); write.csv(mtcars, 'd.csv')"
    python = """import pandas as pd, statsmodels.api as sm; d = pd.read_csv('d.csv')
model = sm.GLM(d.carb, sm.add_constant(d.wt), family=sm.families.Poisson())
fit = model.fit(scale='dev', use_t=True)"""
    assert findings(diff(r, python, timeout=60)) == [(3, "option")]


def test_coarser_rounding_is_no_mend_and_sorting_for_show_is_no_result(diff):
    r = f"{DATA}sd(y)\nsort(colSums(X))"
    python = (
        PORTED + "s = np.sqrt(np.mean((y - y.mean())**2))\nprint(np.round(s, 4))\nprint(X.sum(0))"
    )
    found = diff(r, python)

    assert [result.verdict for result in found.results] == ["disagree", "agree"]
    assert "np.round(s, 1)" not in str(found)


def test_a_variable_that_gives_the_value_by_another_route_is_no_cause(diff):
    r = f"{DATA}m <- lm(y ~ x); f <- fitted(m); e <- resid(m)\nprint(1 - var(e) / var(y))"
    python = f"{PORTED}f = np.polyval(np.polyfit(x, y, 1), x); e = y - f\nprint(e.var() / y.var())"
    found = diff(r, python)

    assert found.verdict == "disagree"
    assert "other-variable" not in [cause for _, cause in findings(found)]


def test_each_independent_mistake_is_found_once_with_the_results_that_it_changes(diff):
    r = f"{DATA}S <- cov(X)\nK <- solve(S)\nlog.det <- log(det(K))\nprint(K)\nprint(log.det)"
    python = f"""{PORTED}def cov(Z):
    Z = Z - Z.mean(0)
    return Z.T @ Z / len(Z)
S = cov(X)
K = np.linalg.inv(S)
log_det = np.log10(np.linalg.det(K))
print(K, log_det)
"""
    found = diff(r, python)

    assert findings(found) == [(4, "divisor"), (7, "log-base")]
    first = found.findings[0][0]
    assert first.worst.ours == pytest.approx(first.worst.theirs * 39 / 40)
    assert [result.r_line for result in first.changes] == [5, 6]
    with pytest.raises(AssertionError, match=r"(?s)S <- cov\(X\).*len\(Z\) - 1"):
        assert_agrees(found)


def test_a_cause_comes_from_the_table_or_from_a_functions_own_options(diff):
    r = f"{DATA}fit <- prcomp(X, scale = TRUE); values <- fit$sdev^2\n"
    r += "ranks <- rank(round(y), ties.method = 'max')"
    python = f"""{PORTED}from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler as Scaler
scaler = Scaler()
Z = scaler.fit_transform(X)
values = PCA().fit(Z).explained_variance_
import pandas as pd; ranks = pd.Series(y.round()).rank()
"""
    found = diff(r, python, timeout=60)

    assert findings(found) == [(5, "divisor"), (7, "option")]
    assert [v.mistake.mend for v, *_ in found.findings] == [
        "After `from scipy import stats`, write: Z = stats.zscore(X, ddof=1)",
        "Write: import pandas as pd; ranks = pd.Series(y.round()).rank(method='max')",
    ]


def test_an_edit_that_works_by_chance_or_changes_no_result_is_no_cause(diff):
    r = "a <- rep(0:1, c(30, 18)); print(phyper(4, sum(a), 48 - sum(a), 10))"
    python = """import pandas as pd; from scipy import stats; a = pd.Series([0] * 30 + [1] * 18)
print(stats.hypergeom.cdf(4, 48 - a.sum(), a.sum(), 10))"""
    assert "median" not in str(diff(r, python))

    python = f"""{PORTED}import statsmodels.api as sm
table = sm.stats.acorr_ljungbox(x, lags=[5])
p = table["lb_pvalue"].iloc[0]
"""
    found = diff(f"{DATA}p <- Box.test(x, lag = 5)$p.value", python)
    assert [cause for _, cause in findings(found)] == ["box-pierce"]


def test_a_solver_that_stops_early_is_no_mistake(diff):
    r = "t <- matrix(c(12, 5, 7, 16), 2); print(fisher.test(t)$estimate)"
    python = (
        "from scipy import stats\nprint(stats.contingency.odds_ratio([[12, 7], [5, 16]]).statistic)"
    )
    assert_agrees(diff(r, python))


def test_a_known_fault_of_r_is_explained_and_a_wrong_port_is_not(diff):
    r = "x <- as.matrix(mtcars[c(2, 1, 6)]); write.csv(x, 'x.csv'); Z <- huge::huge.npn(x)"
    port = "import pandas as pd, workbench as wb\nx = pd.read_csv('x.csv', index_col=0)\n"
    port += "Z = wb.NormalScores().fit(x).scores"
    right, wrong = diff(r, port, port + " * 1.02")

    assert [(r.verdict, r.cause_id) for r in right.results] == [("explained", "huge-npn-divisor")]
    assert wrong.verdict == "disagree"


def test_a_count_that_a_solvers_last_digits_tip_is_never_agree(diff):
    r = """S <- cor(log(MASS::UScrime[-2]))
    write.table(S, 'S', row.names = FALSE, col.names = FALSE)
    K <- glasso::glasso(S, 0.02, penalize.diagonal = FALSE)$wi
    edges <- sum(K[upper.tri(K)] != 0); print(edges)"""
    python = """import workbench as wb
K = wb.GraphicalLasso(0.02).fit(wb.Covariance(np.loadtxt('S'))).precision
edges = np.count_nonzero(np.triu(K, 1)); print(edges)"""
    (count,) = diff(r, python).results

    assert (count.verdict, count.cause_id) == ("explained", "solver-accuracy")
    assert count.r_value != count.python_value


def test_a_mend_leaves_out_an_operation_that_it_makes_idle(diff):
    found = diff(f"{DATA}sum(x) / sqrt(40)", f"{PORTED}n = 40\nprint(x.sum() / np.sqrt(n - 1))")
    assert found.findings[0][0].mistake.mend == "Write: print(x.sum() / np.sqrt(n))"


def test_no_cause_is_read_from_values_that_no_run_showed_to_be_partners(diff):
    r = f"{DATA}a <- exp(X); b <- log(a + 1); print(colSums(b) / colSums(b^2))"
    python = f"""{PORTED}b = np.exp(X)
for j in range(3):
    b[:, j] = b[:, j] * b[:, j]
print(b.sum(0) / (b**2).sum(0))"""
    found = diff(r, python)

    assert found.verdict == "disagree"
    assert "square" not in [cause for _, cause in findings(found)]


def test_an_edit_that_spoils_another_result_is_no_mend(diff):
    python = "from scipy import stats; found = stats.wilcoxon(y + 0.2)\nprint(found)"
    found = diff(f"{DATA}wilcox.test(y + 0.2)", PORTED + python)

    assert found.verdict == "disagree"
    assert "alternative" not in str(found)


def test_a_harmless_difference_in_the_working_is_no_cause(diff):
    r = f"{DATA}N <- abs(X) * 7; E <- outer(rowSums(N), colSums(N)); print(svd(N / sqrt(E))$d)"
    python = f"""{PORTED}P = abs(X) / abs(X).sum()
expected = np.outer(P.sum(1), P.sum(0))
print(np.linalg.svd(P / expected**0.4)[1])"""
    found = diff(r, python)

    assert found.verdict == "disagree"
    assert "factor" not in [cause for _, cause in findings(found)]
