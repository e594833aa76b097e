"""Results decide the verdict of a diff, and variables only locate its mistakes."""

import re
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("glasso", "huge", "MASS")

DATA = "X <- matrix(sin((1:120)^2), 40); x <- X[, 1]; y <- X[, 2] * 3 + x\n"
PORTED = "X = np.sin(np.arange(1, 121) ** 2).reshape(3, 40).T; x = X[:, 0]; y = X[:, 1] * 3 + x\n"
SCIPY = PORTED + "from scipy import stats\n"
PYPLOT = PORTED + "import matplotlib.pyplot as plt\n"


def findings(found):
    return [(v.python_line, v.mistake and v.mistake.id) for v, *_ in found.findings]


# R's code, then a right port, then wrong ones.
CASES = {
    "a printed test": (
        "t.test(x[1:9], y)",
        SCIPY + "print(stats.ttest_ind(x[:9], y, equal_var=False))",
        SCIPY + "print(stats.ttest_ind(x[:9], y))",
    ),
    "a tiny p-value": (
        "print(summary(lm(y ~ I(y + x / 2)))$coefficients[2, 4])",
        *(SCIPY + f"print({k} * stats.linregress(y + x / 2, y).pvalue)" for k in (1, 0.5)),
    ),
    "a zero that rounding leaves": (
        "centre <- mean(x - mean(x))",
        PORTED + "centre = (x[::-1] - x.mean()).mean()",
        PORTED + "centre = (x - np.median(x)).mean()",
    ),
    "a rounded answer in a sentence": (
        "ev <- eigen(cov(X))$values; cat('condition', round(ev[1] / ev[3], 3))",
        PORTED + "w = np.linalg.eigvalsh(np.cov(X.T)); print(f'kappa {w[2] / w[0]:.2f}')",
        PORTED + "w = np.linalg.eigvalsh(np.cov(X.T)); print('condition', w[0] / w[2])",
    ),
    "a written table, changed through an alias": (
        "S <- cov(X); A <- S; diag(A) <- 0; write.csv(S, 'S.csv')",
        PORTED + "S = np.cov(X.T); A = S.copy(); np.fill_diagonal(A, 0); np.savetxt('T', S)",
        PORTED + "S = np.cov(X.T)\nA = S\nnp.fill_diagonal(A, 0)\nnp.savetxt('T', S)",
    ),
    "a square matrix the other way round": (
        "colnames(X) <- letters[1:3]; U <- chol(cov(X))",
        PORTED + "U = np.linalg.cholesky(np.cov(X.T)).T",
        PORTED + "U = np.linalg.cholesky(np.cov(X.T))",
    ),
    "a matrix that is named like a plot": (
        "surface <- chol(cov(X))",
        PORTED + "surface = np.linalg.cholesky(np.cov(X.T)).T",
        PORTED + "surface = np.linalg.cholesky(np.cov(X.T))",
    ),
    "a result under another name": (
        "S <- cov(X); R <- cov2cor(S)",
        PORTED + "first = np.cov(X.T); second = np.corrcoef(X.T)",
        PORTED + "first = np.cov(X.T); second = np.cov(X.T)",
    ),
    "arithmetic after a solver": (
        "m <- optimize(function(a) sum((x - a)^2), c(-2, 2))$minimum; v <- sum((x - m)^2) / 399",
        PORTED + "m = x.mean(); v = ((x - m) ** 2).sum() / 399",
        PORTED + "m = x.mean(); v = ((x - m) ** 2).sum() / 400",
    ),
    "a summary by groups": (
        "d <- data.frame(k = rep(1:4, 10), y); means <- aggregate(y ~ k, d, mean)",
        PORTED + "means = y.reshape(10, 4).mean(0)",
        PORTED + "means = y.reshape(4, 10).mean(1)",
    ),
    "components, plotted in two groups": (
        "Z <- X %*% eigen(cov(X))$vectors; plot(Z[, 1], Z[, 2])",
        *(
            PYPLOT + "Z = -X @ np.linalg.eigh(np.cov(X.T))[1][:, ::-1]\n"
            f"plt.scatter(Z[:20, 0], Z[:20, 1])\nplt.scatter(Z[20:, 0], Z[20:, {column}])"
            for column in (1, 2)
        ),
    ),
    "a curve on another grid": (
        "t <- seq(-3, 3, 0.1); plot(t, exp(-t^2 / 2), type = 'l')",
        PYPLOT + "t = np.arange(-3, 3, 0.01); plt.plot(t, np.exp(-t**2 / 2))",
        PYPLOT + "t = np.arange(-3, 3, 0.01); plt.plot(t, np.exp(-t**2))",
    ),
    "contours": (
        "t <- seq(0, 1, 0.1); contour(outer(t, t, function(a, b) sin(a + 2 * b)))",
        *(
            PYPLOT + f"t = np.linspace(0, 1, 11); z = np.sin(t + {k} * t[:, None])\nplt.contour(z)"
            for k in (2, 2.2)
        ),
    ),
    "a column of a table, beside the right fit": (
        "summary(lm(y ~ x))",
        *(
            PORTED + "import pandas as pd, statsmodels.api as sm\n"
            "fit = sm.OLS(y, sm.add_constant(x)).fit()\n"
            f"print(pd.DataFrame({{'b': fit.params, 'se': fit.bse**{k}}}).round(4))"
            for k in (1, 2)
        ),
    ),
    "a dendrogram": (
        "plot(hclust(dist(X)))",
        *(
            PYPLOT + "from scipy.cluster import hierarchy as h\n"
            f"tree = h.linkage(X, {method!r})\nh.dendrogram(tree)"
            for method in ("complete", "average")
        ),
    ),
    "an ellipse, drawn as a shape": (
        "t <- seq(0, 2 * pi, length.out = 90); plot(sd(x) * cos(t), sd(y) * sin(t), type = 'l')",
        *(
            PYPLOT + "from matplotlib.patches import Ellipse\n"
            f"plt.gca().add_patch(Ellipse((0, 0), 2 * x.std(ddof=1), 2 * y.std(ddof={ddof})))"
            for ddof in (1, 0)
        ),
    ),
    "the visible part of a curve": (
        "t <- seq(-6, 6, 0.1); plot(t, exp(-t^2 / 2), type = 'l', xlim = c(1, 3))",
        *(
            PYPLOT + f"t = np.linspace(1, 3, 77); plt.plot(t, np.exp(-t**2 / {k}))"
            for k in (2, 2.1)
        ),
    ),
    "a surface on another grid": (
        "t <- seq(0, 1, 0.02); persp(t, t, outer(t, t, function(a, b) sin(a + 2 * b)))",
        *(
            PYPLOT + f"t = np.linspace(0, 1, 37)\nplt.contour(t, t, np.sin(t + {k} * t[:, None]))"
            for k in (2, 2.2)
        ),
    ),
    "a plot of lattice's": (
        "print(lattice::xyplot(log(y + 5) ~ x))",
        *(PYPLOT + f"plt.plot(x, np.{log}(y + 5), 'o')" for log in ("log", "log2")),
    ),
    "a draw in the middle of a formula": (
        "z <- 1 + 2 * x + rnorm(40); z <- z[z > 0]; print(mean(z))",
        *(
            PORTED + f"z = 1 + {k} * x + np.random.normal(size=40); z = z[z > 0]; print(z.mean())"
            for k in (2, 2.02)
        ),
    ),
    "the head of a table, and its size": (
        "d <- data.frame(x, y, z = x * y); head(d); dim(d)",
        *(
            PORTED + f"import pandas as pd\nd = pd.DataFrame({{'x': x, 'y': y, 'z': x {op} y}})\n"
            "print(d.head()); print(d.shape)"
            for op in "*+"
        ),
    ),
    "a plot in steps": (
        "plot(sort(x), y, type = 's')",
        *(PYPLOT + f"plt.step(np.sort(x), y, where={at!r})" for at in ("post", "pre")),
    ),
    "a fitted line, on a grid of the port's own": (
        "plot(x, y); lines(x, fitted(lm(y ~ x)))",
        *(
            PYPLOT + "b, a = np.polyfit(x, y, 1); h = a + b * x; g = np.linspace(-1, 1, 99)\n"
            f"plt.scatter(x, y); plt.plot(g, {line})"
            for line in ("a + b * g", "b + a * g")
        ),
    ),
    "the other interval of a prediction": (
        "predict(lm(y ~ x), data.frame(x = 1:5), interval = 'prediction')",
        *(
            PORTED + "import statsmodels.api as sm\n"
            "fit = sm.OLS(y, sm.add_constant(x)).fit()\n"
            "new = fit.get_prediction(sm.add_constant(np.arange(1, 6)))\n"
            f"print(new.summary_frame()[['mean', '{kind}_ci_lower', '{kind}_ci_upper']])"
            for kind in ("obs", "mean")
        ),
    ),
    "the dependence between two columns of draws": (
        "Z <- MASS::mvrnorm(4000, c(0, 0), matrix(c(1, .8, .8, 1), 2)); print(colMeans(exp(Z)))",
        *(
            f"Z = np.random.multivariate_normal([0, 0], [[1, {r}], [{r}, 1]], 4000)\n"
            "print(np.exp(Z).mean(0))"
            for r in (0.8, 0.5)
        ),
    ),
    "a simulation with more draws than are kept": (
        "m <- numeric(60)\nfor (i in 1:60) {\n u <- rnorm(50000)\n m[i] <- mean(u^2)\n}\nsd(m)",
        *(
            "m = np.empty(60)\nfor i in range(60):\n    u = np.random.normal(size=50000)\n"
            f"    m[i] = np.mean(u**2){slip}\nprint(m.std(ddof=1))"
            for slip in ("", " * 1.001")
        ),
    ),
    "a series of the data against its dates": (
        "y <- scan('y.txt'); plot(ts(y, start = 1990, frequency = 12))",
        *(
            "import pandas as pd, matplotlib.pyplot as plt\ny = np.loadtxt('y.txt')\n"
            f"plt.plot(pd.date_range('1990', periods=30, freq='MS'), {drawn})"
            for drawn in ("y", "y**2")
        ),
    ),
    "an interval in a sentence": (
        "t.test(x)$conf.int",
        *(
            SCIPY + f"low, high = stats.ttest_1samp(x, 0).confidence_interval({level})\n"
            "print(f'from {low:.4f} to {high:.4f}')"
            for level in (0.95, 0.93)
        ),
    ),
    "one point that is singled out": (
        "plot(x, y); k <- which.max(y); points(x[k], y[k])",
        *(
            PYPLOT + f"plt.scatter(x, y); k = y.{which}()\nplt.scatter(x[k], y[k])"
            for which in ("argmax", "argmin")
        ),
    ),
    "the standard errors of a logistic regression": (
        "coef(summary(glm(I(y > 0) ~ I(y + 4 * X[, 3]), binomial)))[, 2]",
        *(
            PORTED + "import statsmodels.api as sm\n"
            f"print(sm.Logit(y > 0, sm.add_constant(y + 4 * X[:, 2])).fit(disp=0{option}).bse)"
            for option in ("", ", cov_type='HC0'")
        ),
    ),
    "a table that is rounded, and then printed by a function": (
        "round(cov(X), 3)",
        *(
            PORTED + f"def show(a):\n    print(a)\nshow(np.cov(X.T, ddof={ddof}).round(3))"
            for ddof in (1, 0)
        ),
    ),
    "sums of squares, beside the right tests": (
        "anova(lm(log(y + 5) ~ x))",
        *(
            PORTED + "import statsmodels.api as sm, statsmodels.formula.api as smf\n"
            f"fit = smf.ols('np.{log}(y + 5) ~ x', dict(x=x, y=y)).fit()\n"
            "print(sm.stats.anova_lm(fit))"
            for log in ("log", "log10")
        ),
    ),
    "draws from a generator of any name": (
        "set.seed(1); w <- rweibull(50, 2); print(sd(w))",
        "g = np.random.default_rng(1); w = g.weibull(2, 50); print(w.std(ddof=1))",
        "g = np.random.default_rng(1); w = g.weibull(2, 50); print(w.std())",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_right_port_passes_and_the_wrong_one_disagrees(diff, case):
    r, *ports = CASES[case]
    np.savetxt("y.txt", np.sin(np.arange(30) ** 2).round(3))
    right, wrong = diff(DATA + r, *ports)

    assert_agrees(right)
    assert wrong.verdict == "disagree", wrong


def test_a_number_that_is_met_by_chance_in_a_long_column_is_no_match(diff):
    long = "big = np.linspace(0.1, 0.9, 3001) ** 1.1; big[7] = x.std(ddof=1) * (1 + 5e-7)\n"
    assert not diff(f"{DATA}print(sd(x))", PORTED + long + "print(np.ptp(x))").verdict.passed


def test_a_result_that_the_port_lacks_is_unchecked_until_it_is_excused(diff, cli):
    found = diff(f"{DATA}print(cov(X))\nprint(median(y))", f"{PORTED}print(np.cov(X.T))")

    assert str(found).startswith("Verdict: unchecked. 1 of 2 results match.")
    assert [(r.r_line, r.python_line, r.verdict) for r in found.results] == [
        (2, 2, "agree"),
        (3, None, "unchecked"),
    ]
    assert found.ignoring == "rworkbench diff lab.R lab.py --ignore 3"
    assert cli(*found.ignoring.split()[1:])[0] == 0


OLS = PORTED + "import pandas as pd, statsmodels.api as sm\nD = sm.add_constant(x)\n"


def test_what_the_port_leaves_out_is_not_set_against_an_unrelated_value(diff):
    r = f"{DATA}fit <- lm(y ~ x); coef(fit)\nanova(lm(y ~ 1), fit)\nplot(fitted(fit), resid(fit))"
    found = diff(r, OLS + "n = len(x); fit = sm.OLS(y, D).fit(cov_type='HC1'); print(fit.params)")

    assert [result.verdict for result in found.results] == ["agree", "unchecked", "unchecked"]


def test_a_value_of_rs_own_is_a_rival_only_if_the_port_works_it_out_again(diff):
    first = PORTED + "first = np.cov(X.T)"
    ports = diff(f"{DATA}S <- cov(X); K <- solve(S)", first, f"{first}; second = np.cov(X.T)")

    assert [port.verdict for port in ports] == ["unchecked", "disagree"]


def test_one_showing_does_not_pass_for_two_while_another_is_spare(diff):
    r = "pnorm(2 / 3) - pnorm(-2 / 3)\npnorm(6, 4, 3) - pnorm(2, 4, 3)"
    port = "from scipy.stats import norm\nprint(norm.cdf(2 / 3) - norm.cdf(-2 / 3))\n"
    twice = (f"{port}print(norm.cdf(6, 4, {sd}) - norm.cdf(2, 4, {sd}))" for sd in (3, 9))

    assert [found.verdict.passed for found in diff(r, port, *twice)] == [True, True, False]


def test_a_few_draws_do_not_pass_by_being_handed_over(diff):
    found = diff("rbinom(10, 1, 0.5)", "drawn = np.random.binomial(1, 0.05, 10); print(drawn)")
    assert not found.verdict.passed


def test_an_option_that_the_port_chose_is_not_called_a_default(diff):
    r = "coef(summary(glm(carb ~ wt, quasipoisson, mtcars))); write.csv(mtcars, 'd.csv')"
    python = """import pandas as pd, statsmodels.api as sm; d = pd.read_csv('d.csv')
model = sm.GLM(d.carb, sm.add_constant(d.wt), family=sm.families.Poisson())
fit = model.fit(scale='dev', use_t=True)"""
    assert findings(diff(r, python, timeout=60)) == [(3, "option")]


def test_a_port_that_draws_some_plots_must_draw_them_all(diff):
    r = f"{DATA}z <- exp(x); plot(z, y)\nplot(x, z)"
    port = PYPLOT + "z = np.exp(x); w = z * y\n"
    ports = diff(r, port, port + "plt.scatter(z, y)")

    assert [found.verdict for found in ports] == ["agree", "unchecked"]


def test_coarser_rounding_is_no_mend_and_sorting_for_show_is_no_result(diff):
    r = f"{DATA}sd(y)\nsort(colSums(X))"
    python = (
        PORTED + "s = np.sqrt(np.mean((y - y.mean())**2))\nprint(np.round(s, 4))\nprint(X.sum(0))"
    )
    found = diff(r, python)

    assert [result.verdict for result in found.results] == ["disagree", "agree"]
    assert "np.round(s, 1)" not in str(found)


def test_a_stated_pair_is_compared_whatever_else_the_port_shows(diff):
    ports = (f"{PORTED}sigma = np.cov(X.T, ddof={d})\nprint(np.cov(X.T))" for d in (1, 0))
    right, wrong = diff(f"{DATA}S <- cov(X)", *ports, pairs={"S": "sigma"})

    assert_agrees(right)
    assert wrong.verdict == "disagree"


def test_a_table_of_models_is_not_passed_by_errors_that_the_port_only_holds(diff):
    r = f"""{DATA}one <- lm(y ~ x); two <- lm(X[, 3] ~ x)
    invisible(lapply(list(one, two), function(m) printCoefmat(coef(summary(m))[, 1:2])))"""
    port = OLS + "one = sm.OLS(y, D).fit(); two = sm.OLS(X[:, 2], D).fit()\n"
    port += "print(pd.DataFrame({'b': one.params, 'se': one.bse}))\n"
    right, wrong = diff(
        r,
        *(
            port + f"print(pd.DataFrame({{'b': two.params, 'se': {m}.bse}}))"
            for m in ("two", "one")
        ),
    )

    assert_agrees(right)
    assert not wrong.verdict.passed


def test_a_variable_that_gives_the_value_by_another_route_is_no_cause(diff):
    r = f"{DATA}m <- lm(y ~ x); f <- fitted(m); e <- resid(m)\nprint(1 - var(e) / var(y))"
    python = f"{PORTED}f = np.polyval(np.polyfit(x, y, 1), x); e = y - f\nprint(e.var() / y.var())"
    found = diff(r, python)

    assert found.verdict == "disagree"
    assert "other-variable" not in [cause for _, cause in findings(found)]


def test_inputs_alone_never_pass(diff, tmp_path):
    (tmp_path / "x.txt").write_text("1.5\n2.25\n7.125\n3.5\n")
    found = diff("x <- scan('x.txt'); print(x)", "x = np.loadtxt('x.txt'); print(x)")
    assert found.verdict == "unchecked"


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


def test_the_readme_shows_what_its_pair_gives(tmp_path, monkeypatch):
    root = Path(__file__).parents[3]
    readme = (root / "README.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for language, name in (("r", "lab.R"), ("py", "lab.py")):
        Path(name).write_text(re.search(f"(?s)```{language}\n(.*?)```", readme)[1])
    printed = str(wb.diff_scripts("lab.R", "lab.py"))
    shown = re.search(r"(?s)\$ rworkbench diff lab.R lab.py\n(.*?)```", readme)[1]
    assert [piece for piece in shown.split("...\n") if piece not in printed] == []
