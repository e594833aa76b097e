"""The graph of multivariate t rows."""

import numpy as np
import pytest
from samples import chain_table, mixed_scales

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.methods.graph_posterior import student_chain
from workbench.methods.graph_posterior.exact_tests import native_outcomes
from workbench.methods.graph_posterior.student_chain import StudentChain

STUDENT = wb.StudentGraphPosterior
HEAVY = wb.BandDesign(4, rows="t").sample(60, seed=1).data


def passes(model, table=HEAVY):
    return all(found.passed for found in native_outcomes(model, model.as_input(table), 1))


def test_the_sampler_matches_the_prior_and_importance_sampling():
    assert passes(STUDENT(b=4, df=2), mixed_scales(HEAVY + 50))
    assert passes(STUDENT(standardize=False), wb.Observations(HEAVY + 1, mean=1.5))


@pytest.mark.parametrize("bug", ["df", "the step in scale"])
@pytest.mark.slow
def test_a_wrong_sampler_fails(bug, monkeypatch):
    start, sweeps = StudentChain.__init__, student_chain._student_sweeps
    if bug == "df":
        monkeypatch.setattr(
            StudentChain, "__init__", lambda self, x, m, df, *rest: start(self, x, m, df + 1, *rest)
        )
    else:
        monkeypatch.setattr(
            student_chain, "_student_sweeps", lambda *given: sweeps(*given[:-1], given[-1] + 1)
        )
    assert not passes(STUDENT())


def test_with_endless_degrees_of_freedom_it_is_the_enumerated_gaussian_model():
    table = chain_table(25, 4) + 3
    exact = wb.GraphPosterior(0.4, standardize=False).fit(table, seed=1)
    fit = STUDENT(0.4, df=1e9, standardize=False, draws=500).fit(table, seed=1)
    for name in ("edge_probability", "precision"):
        error = np.hypot(fit.monte_carlo_error(name), exact.monte_carlo_error(name))
        assert (np.abs(fit.run.means[name] - exact.run.means[name]) <= 4 * error).all()


def test_on_t3_rows_it_recovers_a_chain_where_the_gaussian_model_adds_edges():
    made = wb.BandDesign(10, rows="t", df=3).sample(300, seed=4)
    ours, gaussian = (
        wb.graph_scores(kind(draws=150, chains=2).fit(made.data, seed=1), made)
        for kind in (STUDENT, wb.GraphPosterior)
    )
    assert (ours.recall, ours.false_positives) == (1, 0)
    assert gaussian.false_positives >= 3


def test_an_outlying_row_gets_the_least_weight_and_changes_no_edge():
    table = chain_table(100, 5).rename(lambda row: f"case {row}")
    spoilt = table.copy()
    spoilt.loc["case 7"] = 1e6
    clean, fit = (STUDENT(draws=100).fit(rows, seed=1) for rows in (table, spoilt))
    assert fit.to_frame("weights")["weights"].idxmin() == "case 7"
    assert np.array_equal(fit.adjacency, clean.adjacency)
    assert "case 7" in str(fit)
    assert "may be false" not in str(fit)
    assert "case 7" in [text.get_text() for text in fit.plot_weights().axes[0].texts]


def test_the_seed_decides_the_answer_and_units_do_not():
    fit, moved, other = (
        STUDENT(draws=30).fit(rows, seed=seed)
        for rows, seed in ((HEAVY, 1), (4 * HEAVY + 8, 1), (HEAVY, 2))
    )
    assert moved.weights == pytest.approx(fit.weights)
    assert 16 * moved.precision == pytest.approx(fit.precision)
    assert other.weights != pytest.approx(fit.weights)


def test_the_audit_notices_weights_in_the_wrong_rows():
    fit = STUDENT(tol=0.03, draws=300, keep_draws=True).fit(HEAVY, seed=1)
    run = fit.run.replaced(means={**fit.run.means, "weights": fit.weights[::-1]})
    assert coverage_of(fit).flaw == ""
    assert "its weights" in coverage_of(fit.replaced(run=run)).flaw


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: wb.Covariance(HEAVY.cov(), n=60), "needs the observations"),
        (lambda: wb.Observations(HEAVY.mask(HEAVY > 3), missing="em"), "needs complete rows"),
        (lambda: wb.Observations(HEAVY, sample_size=30), "no other sample_size"),
        (lambda: HEAVY.assign(total=HEAVY.sum(axis=1)), "linearly dependent"),
    ],
)
def test_bad_input_is_named(data, cause):
    with pytest.raises(wb.InputError, match=cause):
        STUDENT().fit(data())


@pytest.mark.needs_r("BDgraph")
def test_bdgraphs_drift_explains_only_a_right_native_result():
    ours, theirs = (
        STUDENT(draws=300, tol=0.03).fit(HEAVY, backend=name, seed=1)
        for name in ("native", "bdgraph")
    )
    assert wb.compare(ours, theirs).cause.defects == ("bdgraph-tgm-drift",)
    other = STUDENT(draws=300, df=8).fit(HEAVY, seed=1).run
    assert wb.compare(ours.replaced(run=other), theirs).verdict == "disagree"
