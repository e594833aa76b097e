"""A verdict covers all that a user reads, or says why not."""

import dataclasses

import numpy as np
import pytest
from mutants.scenarios import CHAIN, levels, scenarios, table

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.core.catalogue import estimators

COPULA = wb.CopulaGraphPosterior(tol=0.02)


@pytest.fixture(scope="module")
def fits():
    asked = [(scenario.model(), scenario.data()) for scenario in scenarios()]
    found = [model.fit(data, seed=1) for model, data in [*asked, (COPULA, levels())]]
    return [fit for fit in found if not isinstance(fit, wb.GroupedFit)]


def test_every_public_quantity_is_covered_or_listed_with_a_reason(fits):
    unaccounted, flaws = set(), []
    for fit in fits:
        coverage = coverage_of(fit)
        unaccounted |= {
            (type(fit).__name__, name) for name, why in coverage.left_out.items() if not why
        }
        flaws += [f"{fit.model!r}: {coverage.flaw}"] * bool(coverage.flaw)

    assert not flaws
    assert not unaccounted


def test_those_fits_include_every_estimator_and_every_result_class(fits):
    public = [getattr(wb, name) for name in wb.exported_from("workbench.")]
    results = {kind for kind in public if isinstance(kind, type) and issubclass(kind, wb.Fit)}

    assert {type(fit.model) for fit in fits} == set(estimators().values())
    assert {kind for kind in results if not any(isinstance(fit, kind) for fit in fits)} == {
        wb.GroupedFit
    }


def test_a_new_quantity_is_noticed(monkeypatch):
    monkeypatch.setattr(wb.PrecisionFit, "trace", property(lambda fit: 1.0), raising=False)

    assert coverage_of(wb.GraphicalLasso(0.1).fit(table())).left_out["trace"] == ""


@pytest.mark.needs_r("glasso")
def test_a_report_says_what_it_covered():
    report = wb.crosscheck(wb.KnownGraph(CHAIN), table(), backends="glasso")

    assert {"edges", "p_value", "partial_correlation"} <= set(report.to_dict()["covered"])
    assert "convergence" in report.to_dict()["not_covered"]
    assert "input's covariance" in report["glasso"].difference_table()["quantity"].tolist()
    assert "The verdict covers" in str(report)


def test_a_wrong_sign_disagrees_even_without_r(monkeypatch):
    monkeypatch.setenv("WORKBENCH_R", "/no/such/R")
    flipped = property(lambda fit: wb.Covariance(fit.precision).correlation)
    monkeypatch.setattr(wb.PrecisionFit, "partial_correlation", flipped)

    report = wb.crosscheck(wb.GraphicalLasso(0.1), table())

    assert report.verdict == "disagree"
    assert "its partial_correlation is" in report["referee"].reason


def test_a_changed_default_disagrees(monkeypatch):
    (gamma,) = (field for field in dataclasses.fields(wb.EBIC) if field.name == "gamma")
    monkeypatch.setattr(gamma, "default", 1.0)

    assert "its default" in coverage_of(wb.GraphicalLasso().fit(table())).flaw


def test_fits_to_different_data_are_not_compared():
    model = wb.GraphicalLasso(0.1)

    with pytest.raises(wb.InputError, match="different data"):
        wb.compare(model.fit(table()), model.fit(table(seed=2)))
    own = wb.Covariance(table().cov(ddof=0), n=90)
    assert wb.compare(model.fit(table()), model.fit(own)).agrees


@pytest.mark.needs_r("glasso")
def test_groups_are_checked_one_by_one():
    grouped = wb.Grouped(table(), np.arange(90) % 2)

    report = wb.crosscheck(wb.GraphicalLasso(0.1), grouped, backends="glasso")

    assert report.agrees
    assert list(report.comparisons) == ["glasso, 0", "glasso, 1"]


SIMULATED = wb.BandDesign(6).sample(80, seed=1)
SCALE = table(p=3).cov().to_numpy()


@pytest.mark.parametrize(
    ("subject", "owner", "name"),
    [
        (lambda: wb.Wishart(9, SCALE), wb.Wishart, "variance"),
        (lambda: wb.InverseWishart(9, SCALE), wb.InverseWishart, "mode"),
        (lambda: wb.GWishart([(0, 1), (1, 2)], 4, SCALE), wb.GWishart, "mean"),
        (lambda: wb.RandomGraphDesign(20), wb.RandomGraphDesign, "edge_probability"),
        (lambda: wb.BandDesign(5), wb.Simulation, "data"),
        (lambda: wb.roc(wb.GraphicalLasso().path(SIMULATED.data), SIMULATED), wb.ROC, "auc"),
    ],
)
def test_laws_designs_and_curves_are_audited_too(subject, owner, name, monkeypatch, without_r):
    assert wb.crosscheck(subject(), seed=1).verdict == "unchecked"
    right = getattr(owner, name)
    monkeypatch.setattr(owner, name, property(lambda self: right.fget(self) * 1.6))

    assert wb.crosscheck(subject(), seed=1).verdict == "disagree"


@pytest.mark.needs_r("glasso")
def test_a_path_is_checked_at_each_penalty():
    path = wb.GraphicalLasso().path(table(), [0.3, 0.1])

    assert wb.crosscheck(path, backends="glasso").agrees
    swapped = path.replaced(fits=path.fits[::-1])
    assert wb.crosscheck(swapped, backends="glasso").verdict == "disagree"


@pytest.mark.needs_r("glasso", "qgraph")
@pytest.mark.parametrize("name", ["USJudgeRatings", "mtcars[1:10, ]"])
def test_cut_fits_that_are_indefinite_raise_no_false_alarm(name):
    model = wb.GraphicalLasso(wb.EBIC(threshold=True, grid_size=30))
    report = wb.crosscheck(model, wb.run_r(f"as.matrix(datasets::{name})"))
    assert report.verdict.passed, report
