"""Results decide the verdict of a diff."""

import re
from pathlib import Path

import pytest
from script_samples import DATA, OLS, PORTED, PYPLOT

import workbench as wb
from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("glasso", "huge", "MASS")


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


def test_a_port_that_draws_some_plots_must_draw_them_all(diff):
    r = f"{DATA}z <- exp(x); plot(z, y)\nplot(x, z)"
    port = PYPLOT + "z = np.exp(x); w = z * y\n"
    ports = diff(r, port, port + "plt.scatter(z, y)")

    assert [found.verdict for found in ports] == ["agree", "unchecked"]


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


def test_inputs_alone_never_pass(diff, tmp_path):
    (tmp_path / "x.txt").write_text("1.5\n2.25\n7.125\n3.5\n")
    found = diff("x <- scan('x.txt'); print(x)", "x = np.loadtxt('x.txt'); print(x)")
    assert found.verdict == "unchecked"


def test_the_readme_shows_what_its_pair_gives(tmp_path, monkeypatch):
    root = Path(__file__).parents[3]
    readme = (root / "README.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for language, name in (("r", "lab.R"), ("py", "lab.py")):
        Path(name).write_text(re.search(f"(?s)```{language}\n(.*?)```", readme)[1])
    printed = str(wb.diff_scripts("lab.R", "lab.py"))
    shown = re.search(r"(?s)\$ rworkbench diff lab.R lab.py\n(.*?)```", readme)[1]
    assert [piece for piece in shown.split("...\n") if piece not in printed] == []


def test_a_count_a_truth_value_and_a_name_need_a_showing_of_their_own(diff):
    r = f"""{DATA}colnames(X) <- c("age", "pay", "rent")
    print(table(x > 0, y > 0)); summary(lm(y ~ x))
    print(sum(y > 3))
    print(sd(x) > 1)
    print(qr(X)$rank)
    cat("the widest is", colnames(X)[which.max(apply(X, 2, sd))])"""
    port = f"""{OLS}names = ["age", "pay", "rent"]; print(pd.crosstab(x > 0, y > 0))
print(sm.OLS(y, D).fit().summary())
print((y > 3).sum())
print(x.std(ddof=1) > 1)
print(np.linalg.matrix_rank(X))
print("widest:", names[X.std(0).argmax()])"""
    slips = {"y > 3": "y > 1", "> 1)": "< 1)", "rank(X)": "rank(X[:, :2])", "argmax": "argmin"}
    right, *wrong = diff(r, port, *(port.replace(*slip) for slip in slips.items()))

    assert_agrees(right)
    assert [
        [result.r_line for result in found.results if not result.verdict.passed] for found in wrong
    ] == [[4], [5], [6], [7]]
    assert re.search(r"Python has (age|pay|rent), and R has (age|pay|rent)\.", str(wrong[-1]))


ANSWERS = ("x.mean()", "y.std(ddof=1)", "np.median(X[:, 2])", "np.corrcoef(x, y)[0, 1]")
# The code before the answers, the line for each, and the code after them.
STYLES = {
    "a function": ("def show(*a): print(*(np.round(v, 4) for v in a))", "show({})", ""),
    "a loop": ("found = []", "found.append(('answer', {}))", "for k, v in found: print(k, v)"),
    "lines of text": ("out = []", "out.append(f'{{{}:.5f}}')", "print(*out, sep=';')"),
    "a log": ("import logging", "logging.warning('it is %.4f', {})", ""),
}


def test_answers_are_told_apart_however_the_port_prints_them(diff):
    r = f"{DATA}mean(x)\nsd(y)\nmedian(X[, 3])\ncor(x, y)"
    ports = [
        "\n".join([PORTED + before, *map(each.format, ANSWERS), after]).replace("median", middle)
        for before, each, after in STYLES.values()
        for middle in ("median", "ptp")
    ]
    found = diff(r, *ports)

    for right, wrong in zip(found[::2], found[1::2], strict=True):
        assert_agrees(right)
        assert [result.verdict.passed for result in wrong.results] == [True, True, False, True]
        assert [group[0].python_line for group in wrong.findings] == [5]


def test_what_a_package_says_as_it_is_attached_is_no_result(diff):
    r = f"{DATA}{{ base::message('DOI 10.1007'); library(MASS) }}"
    assert_agrees(diff(f"{r}\nsd(x)", PORTED + "print(x.std(ddof=1))"))


def test_a_labelled_matrix_that_differs_may_be_turned_in_the_port(diff):
    r = f"{DATA}Z <- exp(X); dimnames(Z) <- list(paste0('r', 1:40), letters[1:3]); print(Z)"
    found = diff(r, PORTED + "Z = np.exp(X).T; Z[2, 30] += 0.5; print(Z)")
    assert found.verdict == "disagree"


def test_another_estimate_beside_the_same_test_differs(diff):
    r = f"{DATA}cor.test(round(x), round(y), method = 'kendall', exact = FALSE)"
    port = PORTED + "from scipy import stats\n"
    port += "tau, p = stats.kendalltau(x.round(), y.round(), variant='b')\n"
    port += "print(tau)\nprint(p)\nprint(stats.norm.isf(p / 2))"
    right, wrong = diff(r, port, port.replace("'b'", "'c'"))

    assert (right.verdict, wrong.verdict) == ("agree", "disagree")


def test_the_titles_of_a_matrix_of_scatter_plots_are_no_result(diff):
    port = f"{PORTED}import pandas as pd\npd.plotting.scatter_matrix(pd.DataFrame(np.exp(X)))"
    assert_agrees(diff(f"{DATA}pairs(exp(X))", port))


def test_the_running_total_of_the_shares_is_a_part_of_a_summary_of_components(diff):
    port = f"{PORTED}v = np.linalg.eigvalsh(np.cov(X.T))[::-1]; sdev = v**0.5\n"
    port += "print(np.cumsum(v) / v.sum())"
    assert_agrees(diff(f"{DATA}summary(prcomp(X))", port))


def test_an_object_that_prints_only_counts_is_a_result(diff):
    r = f"{DATA}sd(x)\nrle(sort(round(y / 2)) + 7)"
    port = PORTED + "print(x.std(ddof=1))\n"
    whole, short = diff(
        r, port + "print(*np.unique(np.round(y / 2) + 7, return_counts=True))", port
    )

    assert (whole.verdict, short.verdict) == ("agree", "unchecked")


def test_a_bar_that_is_lost_is_not_made_up_from_another_histogram(diff):
    r = "x <- as.vector(MASS::geyser$waiting) + 0.5; write(x, 'x', 1); par(mfrow = 1:2)\n"
    r += "hist(x, seq(42, 110, 4))\nhist(x, seq(43, 111, 4))"
    port = "import matplotlib.pyplot as plt; x = np.loadtxt('x'); _, (a, b) = plt.subplots(1, 2)\n"
    port += "a.hist(x, np.arange(42, 111, 4)); b.hist(x, np.arange(43, 112, 4))"
    right, wrong = diff(r, port, port.replace("112", "108"))

    assert_agrees(right)
    assert not wrong.verdict.passed


@pytest.mark.parametrize(
    "mark", ["for (i in 1:3) points(mean(x), mean(y))", "abline(h = rep(mean(y), 3))"]
)
def test_a_computed_mark_is_a_result_however_often_it_is_drawn(diff, mark):
    port = f"{PYPLOT}print(x.std(ddof=1)); plt.scatter(x, y)"
    assert not diff(f"{DATA}sd(x)\nplot(x, y)\n{mark}", port).verdict.passed


def test_a_right_fit_does_not_pass_a_wrong_line_that_is_drawn_from_it(diff):
    port = f"{OLS}import matplotlib.pyplot as plt; fit = sm.OLS(y, D).fit()\n"
    port += "plt.scatter(x, y); plt.plot(x, fit.fittedvalues)"
    wrong = port.replace("fittedvalues", "resid"), port.replace("plot(x,", "plot(y,")
    found = diff(f"{DATA}plot(x, y); abline(lm(y ~ x))", port, *wrong)

    assert [each.verdict for each in found] == ["agree", "disagree", "disagree"]


def test_a_small_coefficient_is_not_measured_by_the_size_of_the_others(diff):
    r = f"{DATA}B <- cbind(1, x, 1e4 * x^2)\nprint(glm.fit(B, y)$coefficients)"
    fit = OLS + "b = sm.GLM(y, np.column_stack([x**0, x, UNIT * x**2])).fit().params; print(b)"
    ports = diff(r, *(fit.replace("UNIT", unit) for unit in ("1e4", "2e4")))

    assert [port.verdict for port in ports] == ["agree", "disagree"]


def test_a_result_that_is_only_held_does_not_pass_while_another_is_shown_in_its_place(diff):
    port = OLS + "fit = sm.OLS(y, D).fit()\nprint(fit.{})"
    ports = diff(f"{DATA}lm(y ~ x)", port.format("params"), port.format("bse"))

    assert [port.verdict.passed for port in ports] == [True, False]


def test_a_second_version_that_is_near_a_right_one_withholds_the_pass(diff):
    port = PORTED + "print(y.std(ddof=1) / 7)\nprint({})"
    ports = diff(f"{DATA}sd(y) / 7", *map(port.format, ("y.max()", "y.std() / 7")))

    assert [port.verdict for port in ports] == ["agree", "unchecked"]


def test_a_last_value_that_the_port_has_by_name_but_not_in_a_comparable_form_is_unchecked(diff):
    r = f"{DATA}print(sd(x))\ngaps <- c(dist(sin(1:2100)))"
    port = PORTED + "print(x.std(ddof=1))\nz = np.cos(np.arange(2100))\ngaps = abs(z - z[:, None])"

    assert diff(r, port).verdict == "unchecked"
