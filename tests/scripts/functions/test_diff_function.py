"""`diff_function` against live R."""

import json

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("corpcor")

VARIANCES = "apply(x, 2, var)"


def in_one_pass(x):
    return ((x**2).sum(0) - len(x) * x.mean(0) ** 2) / (len(x) - 1)


def test_a_right_port_passes_even_where_rounding_decides_rs_digits():
    assert_agrees(wb.diff_function(VARIANCES, lambda x: x.var(0, ddof=1)), strict=True)

    singular = [
        table for kind, table in wb.awkward_tables() if "collinear" in kind or kind == "ordinary"
    ]
    found = wb.diff_function(
        "min(eigen(cov(x))$values)", lambda x: np.linalg.eigvalsh(np.cov(x.T))[0], inputs=singular
    )
    assert_agrees(found)
    assert found.verdict == "explained"
    assert "rounding decides R's answer" in found.headline


def test_noise_excuses_only_other_noise():
    collinear = [table for kind, table in wb.awkward_tables() if kind == "collinear"]
    found = wb.diff_function("min(eigen(cov(x))$values)", lambda x: 1e-6, inputs=collinear)
    assert {case.verdict for case in found.cases} == {"disagree"}


def test_a_port_that_crashes_has_not_refused():
    def variances(x):
        return x.var(0, ddof=1) if len(x) > 1 else x.no_such_method()

    inputs = [np.array([[1.5, 2], [3, 7]]), np.ones((1, 2))]
    found = wb.diff_function(f"stopifnot(nrow(x) > 1); {VARIANCES}", variances, inputs=inputs)

    assert [case.verdict for case in found.cases] == ["agree", "unchecked"]
    assert "AttributeError" in found.failures[0].reason


def test_a_failure_is_shrunk_and_its_printed_test_fails():
    found = wb.diff_function(VARIANCES, in_one_pass)

    assert {case.kind for case in found.failures} == {"with large means"}
    first = found.failures[0]
    assert first.inputs["x"].size <= 3
    assert first.test in str(found)
    names = {"np": np, "wb": wb, "assert_agrees": assert_agrees, "in_one_pass": in_one_pass}
    exec(first.test, names)
    with pytest.raises(AssertionError, match="disagree"):
        names["test_in_one_pass_with_large_means"]()


def test_ties_are_not_taken_for_rounding():
    found = wb.diff_function("apply(x, 2, rank)", lambda x: x.argsort(0).argsort(0) + 1)
    assert "tied" in {case.kind for case in found.failures}


def test_own_cases_take_several_arguments_and_refusals_must_match():
    def power(a, k):
        return np.linalg.matrix_power(np.linalg.cholesky(a).T, k)

    code = "Reduce(`%*%`, rep(list(chol(a)), k))"
    good, bad = np.array([[2.0, 1], [1, 3]]), np.array([[1.0, 2], [2, 1]])

    assert wb.diff_function(code, power, inputs=[(good, 2), {"a": bad, "k": 1}]).verdict == "agree"
    assert wb.diff_function(code, power, inputs=[(bad, 1)]).verdict == "unchecked"
    found = wb.diff_function(code, lambda a, k: a**k, inputs=[(bad, 1)])
    assert found.failures[0].reason.startswith("Only R refuses")
    table = pd.DataFrame({"u": [1.5, 2, 4.25], "v": [3.5, 1, 9]})
    assert (
        "pd.DataFrame("
        in wb.diff_function("colSums(x)", pd.DataFrame.mean, inputs=table).failures[0].test
    )


def test_code_that_cannot_run_is_no_pass():
    with pytest.raises(wb.InputError, match="could not find function"):
        wb.diff_function("no_such(x)", lambda x: 1 / 0)
    assert wb.diff_function("nosuchpackage::f(x)", np.sum).verdict == "unchecked"


def test_one_record_holds_every_case_with_its_code_errors_and_versions(tmp_path, request):
    code, record = "corpcor::cor2pcor(cor(x))", tmp_path / "r.json"
    live = wb.diff_function(code, lambda x: wb.run_r(code, x=x), record=record)

    stored = json.loads(record.read_text())
    assert live.verdict == "agree"
    assert "corpcor" in stored["versions"]
    assert {call["code"] for call in stored["calls"]} == {code}
    assert any(call.get("failure") and call["warnings"] for call in stored["calls"])
    request.getfixturevalue("without_r")
    assert wb.diff_function(code, lambda x: np.corrcoef(x.T), record=record).verdict == "disagree"
