"""Which line is blamed where no edit mends the port."""

import pytest
from script_samples import DATA, OLS, PORTED

pytestmark = [pytest.mark.needs_r("MASS"), pytest.mark.slow]

CARS = "write.csv(mtcars, 'd.csv', row.names = FALSE); d <- read.csv('d.csv')\n"
READ = "import pandas as pd; d = pd.read_csv('d.csv')\n"


def lines(found):
    return [first.python_line for first, *_ in found.findings]


def test_a_wrong_choice_of_columns_is_blamed_although_each_is_among_rs_data(diff):
    r = f"{CARS}x <- d[, c(1, 3, 4, 6)]\nprint(eigen(cor(x))$values)"
    python = f"""{READ}x = d[['mpg', 'disp', 'qsec', 'wt']]
R = np.corrcoef(x.T)
values = np.linalg.eigvalsh(R)[::-1]
print(values)"""
    assert lines(diff(r, python)) == [2]


def test_a_column_of_categories_is_a_step_of_the_working(diff):
    r = f"{CARS}d$g <- cut(d$hp, c(0, 100, 180, 400))\nprint(tapply(d$mpg, d$g, mean))"
    python = f"""{READ}d['g'] = pd.qcut(d.hp, 3, labels=list('abc'))
means = d.groupby('g', observed=True).mpg.mean()
print(means)"""
    (found, *_), *others = diff(r, python).findings

    assert not others
    assert "qcut" in str(found)


def test_one_line_behind_several_results_that_differ_is_blamed_once(diff):
    r = f"{DATA}print(mean(log(y^2 + 1)))\nprint(sd(log(y^2 + 1)))\nprint(max(log(y^2 + 1)))"
    python = f"""{PORTED}z = np.arcsinh(np.abs(y))
mean = z.sum() / 40
sd = z.std(ddof=1)
top = np.sort(z)[39]
print(mean)
print(sd)
print(top)"""
    assert lines(diff(r, python)) == [2]


def test_the_signs_of_components_do_not_draw_the_blame(diff):
    r = f"{DATA}e <- eigen(cov(X))\nZ <- X %*% e$vectors\nprint(apply(abs(Z), 2, median))"
    python = f"""{PORTED}vectors = np.linalg.eigh(np.cov(X.T))[1][:, ::-1]
Z = X @ (vectors * np.sign(vectors[0]) * [1, -1, 1])
sizes = np.abs(Z[5:]).mean(0)
print(sizes)"""
    assert lines(diff(r, python)) == [4]


def test_nor_do_their_signs_in_a_matrix_of_correlations(diff):
    r = f"{DATA}Z <- X %*% eigen(cov(X))$vectors\nr <- cor(cbind(Z, X))\n"
    r += "print(apply(abs(r[4:6, 1:3]), 2, median))"
    python = f"""{PORTED}Z = X @ (np.linalg.eigh(np.cov(X.T))[1][:, ::-1] * [1, SIGN, 1])
r = np.corrcoef(Z.T, X.T)
sizes = np.abs(r[3:, :3]).mean(0)
print(sizes)"""
    for found in diff(r, *(python.replace("SIGN", sign) for sign in ("1", "-1"))):
        assert lines(found) == [4]
        assert not found.findings[0][0].to_dict()["other_possible_lines"]


def test_a_variable_is_blamed_although_the_port_has_rs_numbers_under_another_name(diff):
    r = f"{CARS}logs <- log(d + 1)\ny <- logs[, 1]\nprint(coef(lm(y ~ d$wt)))"
    python = f"""{READ}logs = np.log(d + 1)
y = np.sqrt(d.iloc[:, 0])
design = np.column_stack([np.ones(32), d.wt])
print(np.linalg.lstsq(design, y, rcond=None)[0])"""
    assert lines(diff(r, python)) == [3]


def test_a_curve_that_answers_to_one_of_rs_is_not_set_against_another(diff):
    r = "x <- seq(-3, 3, 0.1); plot(x, pt(x, 3), type = 'l')\n"
    r += "lines(x, pt(x, 6))\nlines(x, pt(x, 30))"
    python = """import matplotlib.pyplot as plt; from scipy.stats import t
x = np.arange(-4, 4, 0.1)
few = t.cdf(x, 3)
some = t.cdf(x, 6)
plt.plot(x, few)
plt.plot(x, some)
plt.plot(x, few)"""
    assert lines(diff(r, python)) == [7]


def test_the_options_of_a_fit_are_blamed_for_the_errors_in_its_table(diff):
    python = f"""{OLS}fit = sm.OLS(y, D).fit(cov_type='HC1')
table = pd.DataFrame({{'b': fit.params, 'se': fit.bse, 't': fit.tvalues, 'p': fit.pvalues}})
print(table.round(5))"""
    assert lines(diff(f"{DATA}print(coef(summary(lm(y ~ x))))", python)) == [4]


def test_a_line_that_a_right_result_rests_on_is_not_blamed_for_a_wrong_one(diff):
    python = f"""{PORTED}spread = np.var(x, ddof=1)
print(np.sqrt(spread) * 7)
error = np.exp(1) / (np.sqrt(spread) * np.sqrt(len(x)))
print(error)"""
    assert lines(diff(f"{DATA}sd(x) * 7\nexp(1) / sd(x) / sqrt(length(x) - 1)", python)) == [4]


def test_a_triangular_matrix_that_is_turned_is_no_cholesky_factor_unless_r_takes_one(diff):
    r = f"{DATA}S <- cov(X)\nA <- S * lower.tri(S, TRUE)\nprint(A)"
    found = diff(r, f"{PORTED}A = np.cov(X.T) * np.tri(3)[::-1, ::-1]\nprint(A)")

    assert lines(found) == [2]
    assert found.findings[0][0].mistake.id == "transpose"


def test_a_formula_is_blamed_although_most_of_its_fit_is_right(diff):
    r = f"{CARS}summary(lm(mpg ~ wt + qsec + I(hp^2 / 100), d))"
    python = f"""{READ}import statsmodels.formula.api as smf
model = smf.ols('mpg ~ wt + qsec + I((hp / 100) ** 2)', d)
fit = model.fit()
table = pd.DataFrame({{'b': fit.params, 'se': fit.bse, 'p': fit.pvalues}})
print(table)"""
    assert lines(diff(r, python)) == [3]


def test_a_column_that_r_does_not_use_is_blamed_among_like_lines(diff):
    r = f"{CARS}print(coef(lm(scale(mpg) ~ 0 + scale(wt) + scale(hp), d)))"
    python = f"""{READ}import numpy as np
from scipy.stats import zscore
y = zscore(d.eval('drat'), ddof=1)
a = zscore(d.eval('wt'), ddof=1)
b = zscore(d.eval('hp'), ddof=1)
print(np.linalg.lstsq(np.c_[a, b], y)[0])"""
    assert lines(diff(r, python)) == [4]


def test_a_transformation_that_r_does_not_make_is_named(diff):
    r = f"{CARS}print(colMeans(d[c('wt', 'drat', 'qsec')] / 7))"
    python = f"""{READ}import numpy as np
x = (d[['wt', 'drat', 'qsec']] / 7).apply(np.exp)
print(x.mean())"""
    ((found, *_),) = diff(r, python).findings

    assert (found.python_line, found.mistake.id) == (3, "extra-step")


def test_rows_that_are_out_by_one_differ_although_the_fit_holds_the_missing_one(diff):
    r = f"{CARS}fit <- lm(mpg ~ wt, d)\nprint(cbind(fitted(fit), resid(fit))[1:10, ])"
    python = f"""{READ}import statsmodels.formula.api as smf
fit = smf.ols('mpg ~ wt', d).fit()
table = pd.DataFrame({{'fitted': fit.fittedvalues, 'residual': fit.resid}})
print(table.iloc[ROWS])"""
    ports = diff(r, *(python.replace("ROWS", rows) for rows in (":10", "1:11")))

    assert [port.verdict for port in ports] == ["agree", "disagree"]


def test_a_column_that_r_makes_as_it_reads_a_table_is_compared(diff):
    r = "write.csv(mtcars, 'd.csv', row.names = FALSE); saveRDS(mtcars, 'd.rds')\n"
    r += "d <- transform(readRDS('d.rds'), light = ifelse(wt < 3, mpg, NA))\nd$z <- log(d$hp)"
    python = (
        f"{READ}import numpy as np\nd['light'] = d.COLUMN.where(d.wt < 3)\nd['z'] = np.log(d.hp)"
    )
    ports = diff(r, *(python.replace("COLUMN", name) for name in ("mpg", "qsec")))

    assert [port.verdict for port in ports] == ["agree", "disagree"]
