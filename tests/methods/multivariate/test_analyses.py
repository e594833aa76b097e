import dataclasses
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import chain_table, mixed_scales, one_factor_table, wide_table

import workbench as wb
from workbench.testing import assert_agrees

CLASSES = np.array(["b", "a", "c", "a"] * 15)
TABLE = chain_table() + np.outer(CLASSES == "a", [1, 0, 1, 0, 1, 0])
USES = [
    (wb.PCA(), "loadings"),
    (wb.PCA(2, standardize=True), "variances"),
    (wb.CCA(["x1", "x3"]), "second_coefficients"),
    (wb.LinearDiscriminant(CLASSES), "directions"),
    (wb.LinearDiscriminant(CLASSES, unbiased=True, priors=[0.2, 0.3, 0.5]), "posterior"),
    (wb.QuadraticDiscriminant(CLASSES, unbiased=True), "covariances"),
    (wb.CholeskyDecomposition(), "innovations"),
]


@pytest.mark.needs_r("MASS")
@pytest.mark.parametrize(("model", "quantity"), USES, ids=repr)
@pytest.mark.parametrize("table", [TABLE, mixed_scales(TABLE)], ids=["plain", "mixed"])
def test_uses_agree_with_r_and_near_misses_do_not(model, quantity, table):
    fit = model.fit(table)
    assert not assert_agrees(fit, strict=True).skipped
    wrong = dataclasses.replace(fit, **{quantity: getattr(fit, quantity) * 1.01})
    assert wb.crosscheck(wrong).verdict == "disagree"


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("model", [model for model, _ in USES], ids=repr)
@pytest.mark.parametrize("estimator", [wb.LedoitWolf(), wb.Stein()], ids=repr)
def test_other_estimators_feed_every_use_and_are_checked_too(model, estimator):
    report = assert_agrees(dataclasses.replace(model, estimator=estimator), TABLE)
    assert any(name.startswith("estimate") for name in report.comparisons)


@pytest.mark.needs_r("stats")
def test_tied_components_and_uncorrelated_pairs_agree():
    tied = wb.Covariance(np.eye(5) + 0.5)
    assert_agrees(wb.PCA(), tied, strict=True)
    assert_agrees(wb.CCA([0, 1]), tied, strict=True)
    with pytest.raises(wb.InputError, match="same variance"):
        wb.PCA(2).fit(tied)


@pytest.mark.needs_r("MASS")
def test_new_rows_are_classified_as_by_mass():
    new = chain_table(9, seed=5)
    fit = wb.LinearDiscriminant(CLASSES, unbiased=True).fit(TABLE)
    due = wb.run_r(
        "predict(MASS::lda(x, unlist(y)), new)$posterior", x=TABLE.values, y=CLASSES, new=new.values
    )
    shuffled = new.iloc[:, ::-1].assign(other="text")
    np.testing.assert_allclose(fit.predict_probabilities(shuffled), due, atol=1e-10)
    assert list(fit.predict(new)) == ["abc"[column] for column in due.argmax(axis=1)]


@given(st.permutations(range(6)))
def test_the_order_of_columns_changes_nothing(order):
    moved = TABLE.iloc[:, order]
    np.testing.assert_allclose(wb.PCA().fit(moved).scores, wb.PCA().fit(TABLE).scores, atol=1e-10)
    model = wb.QuadraticDiscriminant(CLASSES)
    np.testing.assert_allclose(model.fit(mixed_scales(moved)).posterior, model.fit(TABLE).posterior)


def test_more_variables_than_rows_need_a_regularised_estimate():
    classes = np.arange(12) % 2
    table = wide_table(12, 20).add(3 * classes, axis=0)
    with pytest.raises(wb.InputError, match=r"singular.*LedoitWolf"):
        wb.LinearDiscriminant(classes).fit(table)
    fit = wb.LinearDiscriminant(classes, estimator=wb.GraphicalLasso(0.3)).fit(table)
    assert np.array_equal(fit.predict(wide_table(12, 20, 9).add(3 * classes, axis=0)), classes)


def test_an_indefinite_estimate_is_refused():
    with pytest.raises(wb.InputError, match="indefinite"):
        wb.PCA(estimator=wb.Banding(1)).fit(one_factor_table())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wb.LinearDiscriminant(CLASSES[:5]), "5 labels for 60 rows"),
        (lambda: wb.LinearDiscriminant(["a", None]), "no label for row 2"),
        (lambda: wb.LinearDiscriminant(CLASSES, priors=[0.5, 0.5]), "3 probabilities"),
        (lambda: wb.QuadraticDiscriminant(["z"] + ["y"] * 59), "class 'z'"),
        (lambda: wb.CCA(["x1"], ["x1", "x2"]), "both hold 'x1'"),
        (lambda: wb.CCA("nope"), "'nope'"),
        (lambda: wb.PCA(7), "only 6"),
        (lambda: wb.PCA(estimator=wb.PCA()), "does not estimate a covariance"),
    ],
)
def test_bad_settings(build, message):
    with pytest.raises(wb.InputError, match=message):
        build().fit(TABLE)


def test_a_classifier_pickles():
    fit = wb.LinearDiscriminant(CLASSES).fit(TABLE)
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.model == fit.model
    assert np.array_equal(copy.predict(TABLE), fit.predicted)


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ("linear-discriminant --groups kind --estimator ledoit-wolf", "predicted"),
        ("pca --components 2", "scores"),
        ("cca --first x1,x2", "correlations"),
        ("normal-wishart --prior-mean 0 --scale 2", "log_evidence"),
        ("mutual-independence-test", "p_value"),
        ("conditional-independence-test --given x2", "adjusted_p_value"),
        ("banded-cholesky --bandwidth 1", "precision"),
    ],
)
def test_command_line(cli, tmp_path, options, key):
    table = TABLE.assign(kind=CLASSES) if "--groups" in options else TABLE
    table.to_csv(file := tmp_path / "table.csv", index=False)
    out = tmp_path / "out"
    status, output, errors = cli("fit", file, "--method", *options.split(), "--json", "--out", out)
    assert status == 0, errors
    assert key in json.loads(output)
    assert (out / "plot.png").exists()
