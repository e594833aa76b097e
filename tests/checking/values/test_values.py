"""The one comparison of values, against live R. Each right answer has a wrong one beside it."""

import re
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.cluster import hierarchy

import workbench as wb
from workbench.testing import assert_agrees

X = np.random.default_rng(3).normal(size=(30, 4)) @ np.triu(np.ones((4, 4)))
S = np.cov(X.T)
NUMBERS = np.arange(1.0, 13) ** 1.5
TABLE = pd.DataFrame(X, columns=list("yabc")).assign(k=np.arange(30) % 3 * 2 + 4, g=list("uv") * 15)
DESIGN = np.c_[np.ones(30), X[:, 1:3]]
SLOPES = np.linalg.lstsq(DESIGN, X[:, 0])[0]
MEANS = TABLE.groupby("k")["y"].mean()
CELLS = TABLE.groupby(["g", "k"])["y"].mean()
CLUSTERS = hierarchy.fcluster(hierarchy.linkage(X, "complete"), 3, "maxclust")
DAYS = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-02"]), "v": [1.0, 2.0]})
WELCH, POOLED = (stats.ttest_ind(X[:9, 0], X[9:, 3], equal_var=same) for same in (False, True))


@dataclass
class Moments:
    n_obs: int
    center: np.ndarray
    cov: np.ndarray


def said(ours, theirs, **options):
    with pytest.raises(AssertionError) as failure:
        assert_agrees(ours, theirs, **options)
    return " ".join(str(failure.value).split())


RIGHT_AND_WRONG = {
    "coef(lm(y ~ a + b, d))": (
        pd.Series(SLOPES[[0, 2, 1]], ["const", "b", "a"]),
        pd.Series(SLOPES, ["const", "b", "a"]),
    ),
    "coef(lm(y ~ a + b, data = d))": (
        pd.Series(SLOPES[::-1], ["np.log(b)", "a", "Intercept"]),
        pd.Series(SLOPES[1:], ["a", "b"]),
    ),
    "tapply(d$y, d$k, mean)": (MEANS[::-1], MEANS.set_axis([8, 6, 4])),
    "c(tapply(d$y, d$k, mean))": (MEANS.to_dict(), MEANS.set_axis([4, 6, 9])),
    "aggregate(y ~ k, d, mean)": (MEANS[::-1], MEANS.set_axis([8, 6, 4])),
    "aggregate(y ~ k + g, d, mean)": (CELLS.reset_index()[::-1], CELLS.reset_index()[1:]),
    "aggregate(y ~ g + k, d, mean)": (CELLS.to_frame(), CELLS.to_frame() + 1e-6),
    "tapply(d$y, list(d$k, d$g), mean)": (CELLS.unstack(), CELLS.unstack().set_axis(["v", "u"])),
    "table(c(2, 2, 2, 1, 3, 3))": (
        pd.Series([2, 2, 2, 1, 3, 3]).value_counts(),
        pd.Series([2, 2, 2, 1, 1, 3]).value_counts(),
    ),
    "quantile(d$y, 1:3 / 4)": (TABLE.y.quantile([0.75, 0.5, 0.25]), TABLE.y.quantile([0.2, 0.5])),
    "cutree(hclust(dist(x)), 3)": (3 - CLUSTERS, np.roll(CLUSTERS, 1)),
    "k <- cutree(hclust(dist(x)), 3); list(cluster = k, size = tabulate(k))": (
        {"cluster": 3 - CLUSTERS, "size": np.bincount(3 - CLUSTERS)},
        {"cluster": 3 - CLUSTERS, "size": np.roll(np.bincount(3 - CLUSTERS), 1)},
    ),
    "findInterval(d$y, c(-9, 0, 1))": (
        np.digitize(X[:, 0], [-9, 0, 1]),
        np.digitize(X[:, 0], [0, 1]),
    ),
    "factor(ifelse(d$y > 0, 'yes', 'no'))": (1 * (X[:, 0] > 0), 1 * (X[:, 0] < 0)),
    "ordered(d$g, c('v', 'u'))": tuple(
        pd.Categorical(TABLE.g, list(order), ordered=True) for order in ("vu", "uv")
    ),
    "factor(d$g)": (TABLE.g, TABLE.g[::-1].to_numpy()),
    "cov.wt(x)[c('n.obs', 'center', 'cov')]": (Moments(30, X.mean(0), S), Moments(30, X[0], S)),
    "t.test(x[1:9, 1], x[10:30, 4])": (WELCH, POOLED),
    "lm(y ~ a + b, d)": ({"coefficients": SLOPES}, {"rank": 3, "slopes": SLOPES * 0}),
    "data.frame(day = as.Date('2020-01-01') + 0:1, v = 1:2)": (DAYS, DAYS.assign(day=DAYS.day[0])),
    "diff(as.Date('2020-01-01') + 0:1)": (DAYS.day.diff()[1:], pd.Timedelta(hours=1)),
    "fft(d$y)": (np.fft.fft(X[:, 0]), np.fft.fft(X[:, 0]).conj()),
    "pnorm(-c(1, 9, 12))": (stats.norm.sf([1, 9, 12]), 1 - stats.norm.cdf([1, 9, 12])),
    "cbind(c(1e18, 2), c(0.9, 1e-19), 1)": (
        np.array([[1e18, 0.9, 1], [2, 1e-19, 1]]),
        np.array([[1e18, 0.9, 1], [2, 0, 1]]),
    ),
    "solve(cov(x)) %*% cov(x)": (np.eye(4), np.eye(4) + 1e-8),
    "sd(1)": (np.nan, 0.0),
    "which(FALSE)": (np.array([]), np.array([0])),
    "NULL": (None, 0),
    "list(center = colMeans(x), cov = cov(x))": ((X.mean(0), S), (S, X.mean(0))),
    "sapply(1:2, function(k) k * cov(x), simplify = 'array')": ([S, 2 * S], [2 * S, S]),
}


@pytest.mark.needs_r
@pytest.mark.parametrize("code", RIGHT_AND_WRONG)
def test_the_right_answer_passes_and_the_wrong_one_fails(code):
    right, wrong = RIGHT_AND_WRONG[code]
    theirs = wb.run_r(code, x=X, d=TABLE)

    assert wb.compare(right, theirs).verdict == assert_agrees(right, theirs).verdict
    assert wb.compare(wrong, theirs).verdict == "disagree"
    assert "Empty" not in said(wrong, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        (S * 1.01, S, "constant factor.* 1.01"),
        (np.cov(X.T, ddof=0), S, "constant factor.* 0.966667"),
        (X.T, X, "a transpose"),
        (NUMBERS.reshape(3, 4), NUMBERS.reshape(3, 4, order="F"), "filling by row"),
        (np.array([2, 0, 1]), np.array([3, 1, 2]), "counting from 0"),
        (np.linalg.cholesky(S), np.linalg.cholesky(S).T, "lower Cholesky factor for the upper"),
        (S, np.corrcoef(X.T), "covariance for the correlation"),
        (np.log10(7), np.log(7), "base of a logarithm"),
        (np.linalg.inv(S), S, "for its inverse"),
    ],
)
def test_a_failure_opens_with_its_part_and_names_its_cause(ours, theirs, cause):
    text = said({"a": [1, "x"], "b": {"c": ours}}, {"a": [1, "x"], "b": {"c": theirs}})
    assert re.match(rf"Verdict: disagree. In b\$c.*{cause}", text)


@pytest.mark.needs_r
def test_the_divisor_is_named_only_for_the_rows_of_the_input():
    assert "divisor" in said(X[:, 0].std(), wb.run_r("sd(x)", x=X[:, 0]))
    assert "29/30" in said({"s": S * 29 / 30}, {"s": wb.run_r("list(s = cov(x))", x=X)["s"]})
    assert "n − 1" not in said(S * 5 / 6, wb.run_r("cov(x)", x=X))
    assert "cause" not in said(30, wb.run_r("nrow(x) - 1", x=X))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (S + np.eye(4)[1][:, None] * X[0], S),
        (1.2345, 7.7),
        (5, 4),
        ([np.nan, np.nan, 1.5, 2.5, 4], [np.nan, 1.5, 2.5, 4, np.nan]),
        (4, 2),
        ([17, 28, 40], [17, 27, 40]),
        ([1e-6, 1, -82306.66172], [1e-6, 1, -82306.66171]),
    ],
)
def test_no_cause_is_named_without_evidence(ours, theirs):
    assert "cause" not in said(ours, theirs)


def test_a_zero_up_to_rounding_asks_for_atol():
    enough = float(re.search(r"atol=(\S+)\.", said([0.0, 2], [3e-16, 2]))[1])
    assert assert_agrees([0.0, 2], [3e-16, 2], atol=enough).agrees
    assert "atol" not in said([0.1, 2], [3e-16, 2], atol=enough)


@pytest.mark.needs_r
def test_no_atol_is_suggested_for_a_tail_probability():
    theirs = wb.run_r("pnorm(c(2, 7, 9.5), lower.tail = FALSE)")
    assert "atol" not in said(1 - stats.norm.cdf([2, 7, 9.5]), theirs)


def test_the_worst_entry_has_its_labels_and_both_values():
    theirs = pd.DataFrame(S, list("abcd"), list("abcd"))
    ours = theirs.copy()
    ours.loc["b", "d"] = 99.5
    assert f"at b, d, where Python has 99.5 and R has {S[1, 3]:.6g}" in said(ours, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs", "named"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, "Only R has b"),
        ({"a": 1, "b": 2}, {"a": 1}, "Only Python has b"),
        ({"a": "x"}, {"a": "y"}, "'x' and R has 'y'"),
        ({"a": None}, {"a": 1}, "In a"),
        ({"a": 1, "f": len}, {"a": 1, "f": 2}, "In f"),
        ([1, np.nan], [1, 2], "a missing value"),
        ([S, S], [S, S, S], "Only R has"),
        (pd.Series({"a": 1, "b": 2}), pd.Series({"a": 1, "c": 2}), "Python has b"),
        ([[1, 2], [3, 4]], np.array([[1, 3], [2, 4]]), "transpose"),
        ({"cov": -S}, {"cov": S}, "sign"),
    ],
)
def test_these_never_pass(ours, theirs, named):
    assert named in said(ours, theirs)


def test_forms_gaps_and_the_signs_of_eigenvectors_are_no_difference():
    assert_agrees({"n_obs": 3, "s": sparse.csr_array(S)}, {"s": S, "n.obs": [3]}, strict=True)
    assert_agrees([1, np.nan], np.array([1, np.nan]), strict=True)
    assert_agrees(np.ones((3, 1)), np.ones(3), strict=True)
    assert_agrees(TABLE, TABLE.iloc[:, ::-1], strict=True)
    values, vectors = np.linalg.eigh(S)
    ours = namedtuple("Eigen", "eigenvalues eigenvectors")(values, -vectors)
    theirs = {"values": values[::-1], "vectors": vectors[:, ::-1]}
    assert assert_agrees(ours, theirs).verdict == "explained"
    assert "not in the order of values" in said({**theirs, "vectors": vectors}, theirs)


@pytest.mark.needs_r
@pytest.mark.parametrize(("code", "parts"), [("prcomp(x)", "rotation x"), ("svd(x)[-1]", "u v")])
def test_the_parts_of_a_decomposition_must_change_their_signs_together(code, parts):
    theirs = wb.run_r(code, x=X)
    flipped = {name: np.asarray(theirs[name]) * [1, -1, 1, -1] for name in parts.split()}
    first = parts.split()[0]

    assert wb.compare(flipped, theirs).verdict == "explained"
    assert "signs" in said({**flipped, first: np.asarray(theirs[first])}, theirs)


@pytest.mark.needs_r
def test_every_outcome_can_be_asserted(tmp_path):
    (tmp_path / "a.R").write_text("S <- cov(swiss)")
    precision = wb.GraphicalLasso(0.1).fit(X).precision
    for outcome in (wb.replay_script(tmp_path / "a.R"), wb.diagnose(precision, X)):
        assert assert_agrees(outcome) is outcome
        assert (outcome.agrees, outcome.to_dict()["verdict"]) == (True, "agree")
    with pytest.raises(AssertionError, match="solves none"):
        assert_agrees(wb.diagnose(np.linalg.inv(S) + 0.3, X))


@pytest.mark.needs_r
def test_rows_are_matched_by_a_key_of_words_and_doses():
    teeth = pd.DataFrame(dict(wb.run_r("ToothGrowth")))
    theirs = wb.run_r("aggregate(len ~ supp + dose, ToothGrowth, mean)")
    ours = teeth.groupby(["supp", "dose"], as_index=False)["len"].mean()
    swapped = wb.compare(ours.assign(supp=ours["supp"][::-1].to_numpy()), theirs)

    assert wb.compare(ours, theirs).verdict == "agree"
    assert (swapped.verdict, "cause" in swapped.reason) == ("disagree", False)


def test_two_rankings_are_not_put_down_to_their_order():
    found = wb.compare(np.array([2.0, 3, 1, 5, 4]), np.array([3.0, 1, 2, 5, 4]))
    assert (found.verdict, "cause" in found.reason) == ("disagree", False)
