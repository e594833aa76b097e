import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb

LATENT = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 4)).cumsum(1), columns=list("abcd"))
LATENT.iloc[30:] += 6
RAW = np.exp(LATENT / 2).set_axis([f"s{k}" for k in range(60)])
CLASSES = pd.Series(np.repeat(["u", "v"], 30), RAW.index)


def test_raw_rows_are_transformed_as_the_fitted_ones_were():
    data = wb.Observations(RAW, transform="shrinkage")
    rule, components = wb.LinearDiscriminant(CLASSES).fit(data), wb.PCA(2).fit(data)
    regression, lasso = (
        wb.PenalizedRegression("d", 0.01).fit(data),
        wb.GraphicalLasso(0.1).fit(data),
    )

    assert rule.predict(RAW[5:9]).tolist() == rule.predicted[5:9].tolist()
    np.testing.assert_allclose(components.transform(RAW[5:9]), components.scores[5:9])
    due = regression.intercept + data.values[:, :3] @ regression.coefficients
    np.testing.assert_allclose(regression.predict(RAW), due)
    assert wb.log_likelihood(RAW, lasso) == pytest.approx(
        wb.log_likelihood(data.values, lasso.covariance)
    )


def test_a_fit_to_latent_correlations_refuses_rows():
    data = wb.Observations(RAW, correlation="kendall")

    with pytest.raises(wb.InputError, match="latent"):
        wb.PenalizedRegression("d", 0.01).fit(data).predict(RAW)
    with pytest.raises(wb.InputError, match="latent"):
        wb.log_likelihood(RAW, wb.GraphicalLasso(0.1).fit(data))


def test_scores_and_predictions_keep_the_rows_labels():
    gappy = RAW.copy()
    gappy.iloc[1, 0] = np.nan
    data, kept = wb.Observations(gappy, missing="complete"), RAW.index.delete(1).tolist()
    rule = wb.LinearDiscriminant(CLASSES).fit(data)

    assert wb.PCA(2).fit(data).to_frame("scores").index.tolist() == kept
    assert wb.CCA(["a"]).fit(data).tables()["first_scores"].index.tolist() == kept
    assert rule.to_frame("predicted").index.tolist() == kept
    assert rule.predict(RAW[::-1]).index.equals(RAW.index[::-1])


@pytest.mark.parametrize("labelled", [True, False])
def test_a_series_of_classes_is_matched_by_label(labelled):
    table, classes = (
        (LATENT.set_axis(RAW.index), CLASSES)
        if labelled
        else (LATENT, CLASSES.reset_index(drop=True))
    )
    shuffled = table.sample(frac=1, random_state=1)

    assert wb.LinearDiscriminant(classes).fit(shuffled).training_error < 0.05
    with pytest.raises(wb.InputError, match="matched to the rows by its index"):
        wb.LinearDiscriminant(classes[:50]).fit(shuffled)


def test_arrow_and_polars_tables_keep_their_names():
    import polars as pl

    fit, backwards = wb.PenalizedRegression("c", 0.01).fit(LATENT), LATENT[list("dcba")]

    for convert in (pa.table, pl.from_pandas):
        assert wb.GraphicalLasso(0.1).fit(convert(backwards)).names == tuple("dcba")
        np.testing.assert_allclose(fit.predict(convert(backwards)), fit.predict(LATENT))
        with pytest.raises(wb.InputError, match="'id' looks like identifiers"):
            wb.Observations(convert(LATENT.assign(id=range(60))))
