import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.core.plot.canvas import png

ESTIMATORS = {"glasso": wb.GraphicalLasso(0.2), "sample": wb.SampleCovariance()}


def normal(n, seed):
    return np.random.default_rng(seed).normal(2, 3, n), 2.0


def squared_error(estimate, truth):
    return (estimate - truth) ** 2


def test_means_and_their_errors_follow_the_exact_law():
    result = wb.Study(normal, np.mean, n=[4, 36], replicates=2000, metrics=squared_error).run()
    for row in result.table().itertuples():
        # The squared error is 9 / n times a chi-square on one degree of freedom.
        assert abs(row.mean - 9 / row.n) < 3.5 * row.mc_error
        assert row.mc_error == pytest.approx(9 / row.n * np.sqrt(2 / 2000), rel=0.15)
        assert (row.replicates, row.failed) == (2000, 0)


def test_a_row_can_be_computed_again_by_hand():
    study = wb.Study({"band": wb.BandDesign(6)}, ESTIMATORS, n=30, replicates=3)
    rows = study.run().rows().query("replicate == 2").set_index(["estimator", "metric"])["value"]
    data, truth = study.sample("band", 30, 2)
    error = np.cov(data.T, ddof=0) - truth.covariance
    assert rows["sample", "frobenius_loss"] == pytest.approx(np.sqrt((error**2).sum()))
    assert rows["glasso", "f1"] == wb.graph_scores(ESTIMATORS["glasso"].fit(data), truth).f1
    assert ("sample", "f1") not in rows


def test_every_estimator_sees_the_same_data_even_after_one_writes_to_it():
    def vandal(data):
        data[:] = 0
        return 0.0

    estimators = {"first": np.mean, "vandal": vandal, "last": np.mean}
    result = wb.Study(normal, estimators, n=5, replicates=20, metrics=squared_error).run()
    paired = result.differences("first").set_index("estimator")
    assert paired.loc["last", ["mean", "mc_error"]].tolist() == [0, 0]
    means = result.table().set_index("estimator")["mean"]
    assert paired.loc["vandal", "mean"] == pytest.approx(4 - means["first"])


def test_samples_do_not_depend_on_the_rest_of_the_study():
    def values(designs, **settings):
        rows = wb.Study(designs, np.mean, metrics=squared_error, **settings).run().rows()
        return rows.query("design == 'a' and n == 5 and replicate < 3")["value"].tolist()

    alone = values({"a": normal}, n=5, replicates=3)
    assert len(set(alone)) == 3
    assert values({"b": normal, "a": normal}, n=[9, 5], replicates=7) == alone
    assert not set(values({"a": normal}, n=5, replicates=3, seed=1)) & set(alone)


def test_failures_are_rows_and_spare_the_rest():
    def design(n, seed):
        return 1 / 0 if seed % 5 == 0 else normal(n, seed)

    def fragile(data, seed):
        return data[99] if seed % 2 else data[0]

    metrics = {"error": squared_error, "broken": lambda fit, truth: "no", "nan": lambda *_: np.nan}
    study = wb.Study(design, [np.mean, fragile], n=3, replicates=10, metrics=metrics)
    with pytest.warns(wb.WorkbenchWarning, match="failed"):
        result = study.run()
    table = result.table().set_index(["estimator", "metric"])[["replicates", "failed"]]
    assert table.loc["mean", "error"].tolist() == [8, 2]
    assert table.loc["fragile", "error"].tolist() == [4, 6]
    assert table.loc["mean", "broken"].tolist() == table.loc["mean", "nan"].tolist() == [0, 10]
    errors = result.failures()["error"]
    assert errors.str.startswith("the design failed: ZeroDivisionError").sum() == 4
    assert errors.str.startswith("IndexError").sum() == 4


@pytest.mark.filterwarnings("ignore::workbench.errors.WorkbenchWarning")
def test_an_estimator_that_always_fails_stays_in_the_table(without_r):
    study = wb.Study(
        wb.BandDesign(4), wb.GraphicalLasso(0.2), n=20, replicates=2, backends=["native", "glasso"]
    )
    result = study.run()
    assert result.table().query("backend == 'glasso'")["failed"].tolist() == [2]
    assert "RUnavailableError" in str(result)


@pytest.mark.needs_r("glasso")
def test_backends_are_compared_on_the_same_samples():
    study = wb.Study(wb.HubDesign(8), ESTIMATORS, n=40, replicates=4, backends=["native", "glasso"])
    result = study.run()
    gaps = result.differences("glasso").query("backend == 'glasso'")
    assert len(gaps) == 6
    assert gaps["mean"].abs().max() < 1e-4
    assert result.rows().query("backend == 'glasso'")["versions"].str.contains("glasso").all()


@pytest.mark.parametrize("n", [20, [20, 40]])
def test_a_result_prints_plots_and_pickles_with_labels_as_text(n):
    designs = {r"$\bad{<script>$": wb.BandDesign(4), "hub": wb.HubDesign(4)}
    result = wb.Study(designs, {r"_$\x$": wb.GraphicalLasso(0.1)}, n=n, replicates=3).run()
    assert "<script>" not in result._repr_html_()
    figure = result.plot("stein_loss")
    drawn = [y for ax in figure.axes for y in ax.lines[0].get_ydata()]
    assert drawn == result.table().query("metric == 'stein_loss'")["mean"].tolist()
    assert png(figure).startswith(b"\x89PNG")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).rows(), result.rows())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"designs": []}, "at least one design"),
        ({"designs": lambda n: n}, r"function \(n, seed\)"),
        ({"estimators": wb.GraphicalLasso}, "is a class"),
        ({"estimators": "glasso"}, "a specification or a function"),
        ({"estimators": [lambda x: 1, lambda x: 2]}, "same label"),
        ({"metrics": len}, r"function \(fit, truth\)"),
        ({"backends": ["native", "glaso"]}, "backend 'glaso'"),
        ({"backends": "glasso"}, "'sample' has none of these"),
        ({"n": [10, 0]}, "n must be"),
        ({"replicates": 10**12}, "GB of memory"),
    ],
)
def test_a_study_that_cannot_run_is_refused_at_once(change, message):
    with pytest.raises(wb.InputError, match=message):
        wb.Study(**{"designs": wb.BandDesign(4), "estimators": ESTIMATORS, "n": 10, **change})


def test_unmixed_chains_are_counted_in_every_summary(tmp_path):
    models = {"short": wb.SpikeSlabPrecision(draws=20), "exact": wb.GraphPosterior()}
    wb.Study(wb.BandDesign(3), models, n=30, replicates=2).run(tmp_path / "study.jsonl")
    result = wb.read_study(tmp_path / "study.jsonl")
    for text in (str(result), result.plot().get_suptitle()):
        assert "2 of the fits have NOT MIXED" in text
    assert set(result.rows().query("not mixed")["estimator"]) == {"short"}
