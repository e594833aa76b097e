import dataclasses

import numpy as np
import pytest
from samples import one_factor_table, wide_table

import workbench as wb
from workbench.checking.compare import compare_fits
from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("glasso", "huge")

MODEL = wb.GraphicalLasso(0.1)


def altered(fit, value):
    precision = fit.precision.copy()
    precision[0, 1] = precision[1, 0] = value
    return dataclasses.replace(fit, precision=precision)


@pytest.mark.parametrize("backend", ["native", "glasso", "huge"])
@pytest.mark.parametrize("table", [one_factor_table(), wide_table()], ids=["one factor", "wide"])
def test_a_one_percent_penalty_error_disagrees(table, backend):
    theirs = wb.GraphicalLasso(0.101).fit(table, backend=backend)
    assert wb.compare(MODEL.fit(table), theirs).verdict == "disagree"


@pytest.mark.parametrize("value", [0.0, np.nan], ids=["dropped edge", "NaN"])
@pytest.mark.parametrize("backend", ["glasso", "huge"])
def test_a_spoilt_result_disagrees_whichever_side_it_is_on(chain, backend, value):
    ours, theirs = MODEL.fit(chain), MODEL.fit(chain, backend=backend)
    assert wb.compare(ours, theirs).verdict.passed
    assert wb.compare(altered(ours, value), theirs).verdict == "disagree"
    assert wb.compare(ours, altered(theirs, value)).verdict == "disagree"
    assert wb.compare(altered(theirs, value), ours).verdict == "disagree"


def test_two_equal_wrong_answers_disagree(chain):
    wrong = altered(MODEL.fit(chain), 0.0)
    assert wb.compare(wrong, wrong).verdict == "disagree"


def test_r_on_other_data_is_not_explained(chain):
    theirs = MODEL.fit(chain.iloc[1:], backend="huge")
    assert compare_fits(MODEL.fit(chain), theirs, fresh=True).verdict == "disagree"


def test_the_report_names_the_edges_that_differ(chain):
    fit = MODEL.fit(chain)
    edges = wb.compare(fit, altered(fit, 0.0).precision).differing_edges()
    assert edges.iloc[:, :3].to_numpy().tolist() == [["x1", "x2", "native"]]


def test_huges_fixed_tolerance_is_explained(each_r):
    report = assert_agrees(wb.GraphicalLasso(0.01), one_factor_table())
    assert (report["glasso"].verdict, report["huge"].verdict) == ("agree", "explained")
    ours, theirs = report["huge"].ours.ruling, report["huge"].theirs.ruling
    assert ours.measures["objective"] < theirs.measures["objective"]
    assert report.closest != "huge"


def test_huges_lost_edges_are_explained_by_name(each_r):
    data = wb.Covariance([[0.2, 0.5], [0.5, 4]], names=["small", "large"])
    model = wb.GraphicalLasso(0.3, penalize_diagonal=True, standardize=False)
    comparison = assert_agrees(model, data, backends="huge")["huge"]
    assert "'small'" in comparison.cause.evidence
    assert len(comparison.differing_edges()) == 1


def test_glasso_stopping_early_is_explained_by_a_rerun(chain):
    theirs = wb.GraphicalLasso(0.1, max_iter=1).fit(chain, backend="glasso")
    assert wb.compare(MODEL.fit(chain), theirs).cause.name == "glasso stopped early"


def test_very_unequal_variances_are_explained_without_a_rerun_that_hangs(monkeypatch):
    monkeypatch.setenv("WORKBENCH_R_TIMEOUT", "60")
    assert_agrees(
        wb.GraphicalLasso(0.1, standardize=False), wb.run_r("state.x77"), backends="glasso"
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([1e12, 0.1], [1e12, -50]),
        ([[1e8, 1e-6], [2e8, 0], [0, 0]], [[1e8, 1e-3], [2e8, 0], [0, 0]]),
    ],
)
def test_a_large_entry_hides_no_error_in_a_small_one(ours, theirs):
    assert wb.compare(ours, theirs).verdict == "disagree"


def test_a_backend_that_cannot_solve_the_problem_refuses_and_names_another(chain):
    model = wb.GraphicalLasso(0.1, zeros=[(0, 1)])
    with pytest.raises(wb.UnsupportedError, match="'glasso'"):
        model.fit(chain, backend="huge")
    assert "huge" in assert_agrees(model, chain, strict=True).skipped
    assert wb.crosscheck(model, chain, backends=["glasso", "huge"]).verdict == "unchecked"


def test_huge_is_refused_where_the_translation_would_lose_edges():
    with pytest.raises(wb.UnsupportedError, match="loses edges"):
        wb.GraphicalLasso(0.6).fit(wb.Covariance([[1, 0.9], [0.9, 1]]), backend="huge")


def test_a_native_failure_disagrees():
    assert wb.crosscheck(wb.GraphicalLasso(0.05, max_iter=1), wide_table()).verdict == "disagree"


def test_without_r_the_verdict_is_unchecked(chain, without_r):
    report = wb.crosscheck(MODEL, chain)
    assert report.verdict == "unchecked"
    assert "apt-get install" in report.skipped["glasso"]


def test_a_timeout_is_unchecked(chain, monkeypatch):
    monkeypatch.setenv("WORKBENCH_R_TIMEOUT", "0.001")
    assert wb.crosscheck(MODEL, chain, backends="huge").verdict == "unchecked"


def test_results_carry_their_provenance(chain):
    origin = MODEL.fit(chain, backend="glasso").provenance
    assert {"R", "glasso", "workbench"} <= origin.versions.keys()
    assert origin.input_hash == MODEL.fit(chain).provenance.input_hash
    assert origin.input_hash != MODEL.fit(chain + 1e-9).provenance.input_hash


def test_the_stock_network_agrees_with_glasso():
    stocks = wb.load_example("stocks")
    assert stocks.shape == (1257, 452)
    report = assert_agrees(wb.GraphicalLasso(0.45), stocks)
    assert report["glasso"].agrees


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ([[1e8, 1e-4], [1e-4, 1e-8]], "agree"),
        ([[1e8, 1e-4], [1e-4, 1.01e-8]], "disagree"),
        ([[1e8, np.nan], [1e-4, 1e-8]], "disagree"),
        ([1e8, 1e-4], "disagree"),
    ],
)
def test_arrays_are_compared_entry_by_entry_in_their_own_units(other, verdict):
    assert wb.compare([[1e8, 1e-4], [1e-4, 1e-8]], other).verdict == verdict
