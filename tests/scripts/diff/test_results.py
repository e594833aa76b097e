"""Each kind of result passes where the port is right, and disagrees where it is wrong."""

import numpy as np
import pytest
from script_samples import DATA, OLS, PORTED, PYPLOT, SCIPY

from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("glasso", "huge", "MASS")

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
        "Z <- MASS::mvrnorm(200, c(0, 0), matrix(c(1, .8, .8, 1), 2)); print(colMeans(exp(Z)))",
        *(
            f"Z = np.random.default_rng(1).multivariate_normal([0, 0], [[1, {r}], [{r}, 1]], 200)\n"
            "print(np.exp(Z).mean(0))"
            for r in (0.8, -0.2)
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
    "the whiskers of a box": (
        "boxplot(c(y, 0))",
        *(PYPLOT + f"plt.boxplot([*y, 0], whis={reach})" for reach in (1.5, 0.3)),
    ),
    "a proportion, printed as a percentage": (
        "print(var(x) / var(y)); cat(round(100 * cor(x, y), 1), '%')",
        *(
            PORTED + "print(f'{100 * x.var() / y.var():.1f}%')\n"
            f"print(f'{{np.corrcoef(x, y)[0, 1] ** {power}:.1%}}')"
            for power in (1, 1.1)
        ),
    ),
    "the interval of a test, worked out by hand": (
        "t.test(x)",
        *(
            SCIPY + f"print(stats.ttest_1samp(x, 0)); half = stats.{law} * stats.sem(x)\n"
            "print(x.mean() - half)\nprint(x.mean() + half)"
            for law in ("t.ppf(0.975, 39)", "norm.ppf(0.975)")
        ),
    ),
    "a model that is summarised where it is fitted": (
        "summary(lm(y ~ x))",
        *(OLS + f"print(sm.OLS(y, {design}).fit().summary())" for design in ("D", "X")),
    ),
    "two tests in a loop": (
        "t.test(x, y[1:9])$p.value\nt.test(x, y[1:9], var.equal = TRUE)$p.value",
        *(
            SCIPY + f"for pooled in ({first}, True):\n"
            "    print(stats.ttest_ind(x, y[:9], equal_var=pooled).pvalue)"
            for first in (False, True)
        ),
    ),
    "loadings under their labels": (
        "colnames(X) <- letters[1:3]; p <- prcomp(X); p; summary(p)",
        *(
            OLS + "from sklearn.decomposition import PCA; p = PCA().fit(X)\n"
            "print(p.explained_variance_**0.5, p.explained_variance_ratio_.cumsum())\n"
            f"print(pd.DataFrame(p.components_{turn}, [*'abc'], ['PC1', 'PC2', 'PC3']))"
            for turn in (".T", "")
        ),
    ),
    "a gap in a table that is printed as text": (
        "print(data.frame(y, before = ave(x, rep(1:2, each = 20), FUN = \\(v) c(NA, v[-20]))))",
        *(
            OLS + "d = pd.DataFrame({'y': y, 'x': x, 'k': np.repeat([1, 2], 20)})\n"
            f"d['lag'] = d{groups}.x.shift()\nprint(d[['y', 'lag']].to_string())"
            for groups in (".groupby('k')", "")
        ),
    ),
    "what follows from clusters that both sides found": (
        "z <- cbind(x + 9 * 1:4, y); k <- kmeans(z, 4, nstart = 50); k\n"
        "print(sum(tapply(y, k$cluster, median)))",
        *(
            PORTED + "from sklearn.cluster import KMeans\n"
            "z = np.c_[x + np.tile([9, 18, 27, 36], 10), y]\n"
            "k = KMeans(4, n_init=9, random_state=0).fit(z)\n"
            f"print(k.cluster_centers_); print(sum(np.{mid}(y[k.labels_ == j]) for j in range(4)))"
            for mid in ("median", "mean")
        ),
    ),
    "two counts that change places": (
        "low <- sum(y < -1); high <- sum(y > 2); low; high",
        *(
            PORTED + f"{first} = (y < -1).sum()\n{second} = (y > 2).sum()\nprint(low)\nprint(high)"
            for first, second in (("low", "high"), ("high", "low"))
        ),
    ),
    "draws from a generator of any name": (
        "set.seed(1); w <- rweibull(50, 2); print(sd(w))",
        "g = np.random.default_rng(1); w = g.weibull(2, 50); print(w.std(ddof=1))",
        "g = np.random.default_rng(1); w = g.weibull(2, 50); print(w.std())",
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_the_right_port_passes_and_the_wrong_one_disagrees(diff, case):
    r, *ports = CASES[case]
    np.savetxt("y.txt", np.sin(np.arange(30) ** 2).round(3))
    right, wrong = diff(DATA + r, *ports)

    assert_agrees(right)
    assert wrong.verdict == "disagree", wrong


@pytest.mark.parametrize(("share", "verdict"), [("0.31", "agree"), ("0.39", "disagree")])
def test_two_roundings_that_end_in_other_digits_differ(diff, share, verdict):
    r = f"{DATA}print(sd(y))\nshare <- function(v) round(0.31 * v / v, 1)\nprint(share(mean(y)))"
    python = f"{PORTED}print(y.std(ddof=1))\nprint(round({share} * y.mean() / y.mean(), 1))"

    assert diff(r, python).verdict == verdict
