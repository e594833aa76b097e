import dataclasses
import json
import pickle

import numpy as np
import pytest
from samples import chain_table, mixed_scales, wide_table

import workbench as wb
from workbench.core.answers import observed
from workbench.core.multiple_tests import adjusted
from workbench.errors import RecordError
from workbench.methods.graphical_lasso.batches_in_r import networks_in_r
from workbench.methods.uncertainty.inner import fit_in_r
from workbench.r.records import recording, replaying
from workbench.testing import assert_agrees

BOOTSTRAP = wb.Bootstrap(wb.GraphicalLasso(0.1), replicates=20)


def test_the_bootstrap_of_two_variables_is_that_of_a_soft_threshold(chain):
    pair = chain.iloc[:, [0, 2]].to_numpy()
    stream = wb.RRandom(2)
    r = np.array(
        [np.corrcoef(pair[stream.sample(60, replace=True) - 1].T)[0, 1] for _ in range(50)]
    )
    due = np.sign(r) * np.maximum(np.abs(r) - 0.2, 0)

    fit = wb.Bootstrap(wb.GraphicalLasso(0.2), replicates=50, level=0.8).fit(pair, seed=2)

    assert 0 < fit.frequency[0, 1] == np.mean(due != 0) < 1
    assert [fit.lower[0, 1], fit.upper[1, 0]] == pytest.approx(np.quantile(due, [0.1, 0.9]))


def test_singular_resamples_are_left_out_and_counted():
    table, stream = wide_table(n=10, p=5), wb.RRandom(1)
    singular = sum(len(set(stream.sample(10, replace=True))) <= 5 for _ in range(60))

    fit = wb.Bootstrap(wb.GraphicalLasso(0), replicates=60).fit(table, seed=1)

    assert fit.left_out >= singular > 0
    assert fit.draws.shape[0] == 60 - fit.left_out
    assert f"{fit.left_out} of 60" in fit.notes[0]
    assert np.isfinite([fit.lower, fit.upper]).all()
    assert BOOTSTRAP.fit(wide_table(n=8, p=12), seed=1).left_out == 0
    with pytest.raises(wb.InputError, match="resamples could be fitted"):
        wb.Bootstrap(wb.GraphicalLasso(0), replicates=20).fit(wide_table(n=6, p=5), seed=1)


def test_a_rule_chooses_again_in_each_resample_unless_told_not_to(chain):
    tuned = wb.GraphicalLasso(wb.EBIC(grid_size=8))

    once = wb.Bootstrap(tuned, replicates=5, retune=False).fit(chain, seed=1)
    fixed = wb.Bootstrap(tuned.at(once.estimate.penalty), replicates=5).fit(chain, seed=1)
    retuned = wb.Bootstrap(tuned, replicates=5).fit(chain, seed=1)

    assert np.array_equal(once.upper, fixed.upper)
    assert not np.allclose(once.upper, retuned.upper)


@pytest.mark.needs_r("glasso")
def test_the_bootstrap_agrees_with_r_and_a_near_miss_does_not(chain):
    report = assert_agrees(BOOTSTRAP, chain, seed=1, strict=True)
    ours, theirs = (getattr(report.comparisons["script"], s).fit for s in ("ours", "theirs"))

    for wrong in (
        dataclasses.replace(ours, upper=1.01 * ours.upper),
        dataclasses.replace(
            ours, draws=1.01 * ours.draws, upper=1.01 * ours.upper, lower=1.01 * ours.lower
        ),
        BOOTSTRAP.fit(chain, seed=2),
    ):
        assert wb.compare(wrong, theirs).verdict == "disagree"


@pytest.mark.parametrize(("n", "p", "strength"), [(300, 10, 0.0), (300, 10, 0.3), (60, 70, 0.3)])
def test_edge_tests_hold_their_size(n, p, strength):
    precision = np.eye(p) - strength * (np.eye(p, k=1) + np.eye(p, k=-1))
    root, null = np.linalg.cholesky(np.linalg.inv(precision)), np.triu(precision == 0)
    rng, runs = np.random.default_rng(1), 300 if p < n else 20

    fits = [wb.EdgeTests().fit(rng.normal(size=(n, p)) @ root.T) for _ in range(runs)]

    size = np.mean([fit.p_value[null] < 0.05 for fit in fits])
    any_false = np.mean([fit.adjacency[null].any() for fit in fits])
    assert size <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / (runs * null.sum()))
    assert any_false <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)
    if p < n:
        edge = np.triu(precision != 0, 1)
        covered = [(fit.lower <= precision) & (precision <= fit.upper) for fit in fits]
        assert size > 0.035
        assert 0.93 < np.mean(covered) < 0.97
        assert all(fit.adjacency[edge].sum() >= 0.6 * edge.sum() for fit in fits)


def test_edge_tests_do_not_depend_on_the_units(chain):
    ours, rescaled = wb.EdgeTests().fit(chain), wb.EdgeTests().fit(mixed_scales(chain))

    assert rescaled.p_value == pytest.approx(ours.p_value, rel=1e-5)


@pytest.mark.needs_r("qgraph", "glasso")
@pytest.mark.parametrize("source", ["record", "either"])
def test_refits_go_to_qgraph_unless_the_record_holds_glassos_answers(chain, tmp_path, source):
    data, path = wb.Observations(chain), tmp_path / "record.json"
    model, other = (wb.GraphicalLasso(wb.EBIC(grid_size=5), tol=tol) for tol in (1e-6, 1e-7))
    assert fit_in_r(model, data, 1).provenance.backend == "qgraph"
    with recording(path, "question", "input"):
        model.fit(data, backend="glasso")

    with replaying(path, "input", source=source):
        assert fit_in_r(model, data, 1).provenance.backend == "glasso"
    with pytest.raises(RecordError, match="stale"), replaying(path, "input", source=source):
        fit_in_r(other, data, 1)


@pytest.mark.needs_r("qgraph", "glasso")
@pytest.mark.parametrize("settings", [{}, {"standardize": False}, {"zeros": [(0, 1)]}])
@pytest.mark.parametrize("penalty", [0.2, wb.ChanceLevel(), wb.EBIC(grid_size=5), wb.Automatic()])
def test_a_batch_of_refits_in_r_gives_the_networks_of_the_full_fits(chain, penalty, settings):
    model, rows = wb.GraphicalLasso(penalty, **settings), chain.to_numpy()[:, :5]
    heavy = rows / np.random.default_rng(0).chisquare(3, (len(rows), 1)) ** 0.5
    samples = [wb.Observations(table) for table in (rows, rows[:5], heavy, 3 * rows[20:])]

    for sample, found in zip(samples, networks_in_r(model, samples), strict=True):
        due = np.triu(fit_in_r(model, sample, 1).graph.matrix())
        np.testing.assert_allclose(found, due, atol=1e-12)


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("standardize", [True, False])
def test_glasso_fits_a_grid_in_one_call_unless_the_record_holds_one_for_each(
    chain, tmp_path, standardize
):
    model = wb.GraphicalLasso(wb.EBIC(grid=[0.4, 0.2, 0.1]), standardize=standardize)
    with observed() as answers:
        at_once = model.fit(chain, backend="glasso").tuning
    with recording(path := tmp_path / "record.json", "question", "input"):
        for penalty in at_once.penalties:
            model.at(penalty).fit(chain, backend="glasso")

    with replaying(path, "input", source="record"):
        singly = model.fit(chain, backend="glasso").tuning

    assert len(answers) == 2
    np.testing.assert_allclose(at_once.values, singly.values, rtol=1e-12)


@pytest.mark.needs_r("glasso")
def test_a_record_with_a_call_for_each_refit_still_answers(chain, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, recording(path := tmp_path / "record.json", "q", "input"):
        patch.setattr("workbench.methods.uncertainty.refits.may_be_bare", lambda *_: False)
        singly = BOOTSTRAP.fit(chain, backend="script", seed=1)

    with replaying(path, "input", source="record"):
        assert not (BOOTSTRAP.fit(chain, backend="script", seed=1).draws != singly.draws).nnz


@pytest.mark.needs_r
@pytest.mark.parametrize("method", ["holm", "bonferroni", "BH", "BY", "none"])
def test_adjustments_are_those_of_p_adjust(method):
    p_values = np.random.default_rng(1).uniform(size=40).round(2) ** 3

    due = wb.run_r("p.adjust(p, method)", p=p_values, method=method)

    assert adjusted(p_values, method.lower()) == pytest.approx(due, rel=1e-12)


@pytest.mark.needs_r("huge", "glasso")
def test_edge_tests_agree_with_huge_and_a_near_miss_does_not(each_r, chain):
    model = wb.EdgeTests(wb.GraphicalLasso(0.1), adjust="bh")
    for data in (wb.Covariance(chain.cov(), n=60), wide_table(), chain):
        report = assert_agrees(model, data, strict=True)
    ours, theirs = (getattr(report.comparisons["huge"], s).fit for s in ("ours", "theirs"))

    for name in ("p_value", "adjusted_p_value", "debiased_precision", "standard_error"):
        wrong = dataclasses.replace(ours, **{name: 1.01 * getattr(ours, name)})
        assert wb.compare(wrong, theirs).verdict == "disagree"


def test_what_cannot_be_resampled_or_tested_is_refused(chain):
    for attempt, message in [
        (lambda: wb.Bootstrap(0.1), "must be a specification"),
        (lambda: wb.Bootstrap(wb.LedoitWolf()).fit(chain), "estimator of a graph"),
        (lambda: BOOTSTRAP.fit(wb.Covariance(np.eye(2), 9)), "needs the observations"),
        (lambda: wb.EdgeTests(adjust="fdr"), "adjust"),
        (lambda: wb.EdgeTests(wb.LedoitWolf()).fit(chain), "sparse precision"),
        (lambda: wb.EdgeTests().fit(wb.Observations(chain, correlation="kendall")), "Pearson"),
    ]:
        with pytest.raises(wb.InputError, match=message):
            attempt()


def test_the_results_pickle_and_the_intervals_are_drawn(chain):
    fit = pickle.loads(pickle.dumps(BOOTSTRAP.fit(chain, seed=1)))

    intervals, frequencies = fit.plot_intervals(most=3).axes

    assert len(frequencies.patches) == 3
    assert intervals.collections[0].get_segments()[-1][1, 0] == fit.edges()["upper"][0]
    assert pickle.loads(pickle.dumps(wb.EdgeTests().fit(chain))).edge_count > 0


@pytest.mark.parametrize(("method", "key"), [("bootstrap", "frequency"), ("edge-tests", "p_value")])
def test_the_command_line(cli, tmp_path, method, key):
    chain_table().to_csv(tmp_path / "x.csv", index=False)
    inner = ("--estimator", "graphical-lasso:penalty=0.1")

    status, out, _ = cli("fit", tmp_path / "x.csv", "--method", method, *inner, "--json")

    assert status == 0
    assert json.loads(out)["penalty"] == 0.1
    assert np.shape(json.loads(out)[key]) == (6, 6)


def test_edge_tests_keep_their_size_around_a_strong_hub():
    precision = np.eye(10)
    precision[0, 1:] = precision[1:, 0] = 0.33
    root, rng = np.linalg.cholesky(np.linalg.inv(precision)), np.random.default_rng(1)
    graphs = [wb.EdgeTests().fit(rng.normal(size=(300, 10)) @ root.T).adjacency for _ in range(200)]
    # At 5%, more than 20 of 200 has a chance of about 1 in 1,000.
    assert sum(graph[precision == 0].any() for graph in graphs) <= 20


@pytest.mark.needs_r("glasso")
def test_the_joint_lasso_is_resampled_within_its_groups(chain, assert_agrees):
    data = wb.Grouped(chain, np.arange(len(chain)) % 3 == 0)
    model = wb.Bootstrap(wb.JointGraphicalLasso(0.1, 0.05), replicates=3)

    for rows, _ in model.tasks(data, 1):
        assert np.bincount(data.codes[rows]).tolist() == np.bincount(data.codes).tolist()
    assert_agrees(model, data, seed=1)
    assert "within the groups" in wb.methods_paragraph(model.fit(data, seed=1))
