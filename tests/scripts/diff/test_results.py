"""What `assert_agrees` says about two finished results."""

import re
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from workbench.scripts.diff.values import rebuilt, value_of
from workbench.testing import assert_agrees

X = np.random.default_rng(3).normal(size=(30, 4)) @ np.triu(np.ones((4, 4)))
S = np.cov(X.T)
NUMBERS = np.arange(1.0, 13) ** 1.5


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        (np.cov(X.T, ddof=0), S, "divisor.* 29/30"),
        (X.std(0), X.std(0, ddof=1), "square root of 29/30"),
        (S * 1.01, S, "constant factor.* 1.01"),
        (X.T, X, "a transpose"),
        (NUMBERS.reshape(3, 4), NUMBERS.reshape(3, 4, order="F"), "filling by row"),
        (np.array([2, 0, 1]), np.array([3, 1, 2]), "counting from 0"),
        (np.linalg.cholesky(S), np.linalg.cholesky(S).T, "lower Cholesky factor for the upper"),
        (S, np.corrcoef(X.T), "covariance for the correlation"),
        (np.log10(7), np.log(7), "base of a logarithm"),
        (np.linalg.inv(S), S, "for its inverse"),
    ],
)
def test_a_failure_names_its_cause(ours, theirs, cause):
    with pytest.raises(AssertionError) as failure:
        assert_agrees({"a": [1, "x"], "b": {"c": ours}}, {"a": [1, "x"], "b": {"c": theirs}})
    assert re.search(rf"b\$c.*{cause}", " ".join(str(failure.value).split()))


@pytest.mark.parametrize(("ours", "theirs"), [(S + np.eye(4)[1][:, None] * X[0], S), (1.2345, 7.7)])
def test_no_cause_is_named_without_a_test_that_passed(ours, theirs):
    with pytest.raises(AssertionError, match=r"Python\s+has") as failure:
        assert_agrees(ours, theirs)
    assert "cause" not in str(failure.value)


def test_the_worst_entry_has_its_labels_and_both_values():
    theirs = pd.DataFrame(S, list("abcd"), list("abcd"))
    ours = theirs.copy()
    ours.loc["b", "d"] = 99.5
    with pytest.raises(AssertionError) as failure:
        assert_agrees(ours, theirs)
    said = " ".join(str(failure.value).split())
    assert f"[2, 4] in R (b, d), where Python has 99.5 and R has {S[1, 3]:.6g}" in said


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"a": 1}, {"a": 1, "b": 2}),
        ({"a": 1, "b": 2}, {"a": 1}),
        ({"a": "x"}, {"a": "y"}),
        ({"a": None}, {"a": 1}),
        ({}, {}),
        ([1, np.nan], [1, 2]),
        ([np.nan], [np.nan]),
        ([S, S], [S, S, S]),
        (pd.Series({"a": 1, "b": 2}), pd.Series({"a": 1, "c": 2})),
        (pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 2})),
        ([[1, 2], [3, 4]], np.array([[1, 3], [2, 4]])),
        ({"cov": -S}, {"cov": S}),
    ],
)
def test_these_never_pass(ours, theirs):
    with pytest.raises(AssertionError):
        assert_agrees(ours, theirs)


def test_forms_gaps_and_the_signs_of_eigenvectors_are_no_difference():
    assert_agrees({"n_obs": 3, "s": sparse.csr_array(S)}, {"s": S, "n.obs": [3]}, strict=True)
    assert_agrees([1, np.nan], np.array([1, np.nan]), strict=True)
    vectors = np.linalg.eigh(S)[1]
    assert (
        assert_agrees({"vectors": -vectors[:, ::-1]}, {"vectors": vectors}).verdict == "explained"
    )


@pytest.mark.parametrize(
    ("thing", "route"),
    [
        ([S, S], ()),
        (pd.DataFrame(S, columns=list("abcd")), ()),
        (pd.DataFrame({"a": [1.5, 2.5], "b": ["x", "y"]}), ("a",)),
        (sparse.csr_array(S), ()),
        ({"k": (1, namedtuple("Fit", "w wi")(S, S))}, ("k", 1, "wi")),
    ],
)
def test_rs_value_takes_the_type_of_the_ports_and_leaves_that_alone(thing, route):
    before = dict(value_of(thing).leaves())[route]
    other = rebuilt(thing, route, before + 0.5)
    assert type(other) is type(thing)
    np.testing.assert_array_equal(dict(value_of(other).leaves())[route], before + 0.5)
    np.testing.assert_array_equal(dict(value_of(thing).leaves())[route], before)
