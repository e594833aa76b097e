import numpy as np
import pytest
from samples import ar_rows

import workbench as wb

R = np.random.default_rng
SHRINKERS = [wb.LedoitWolf, wb.OAS, wb.SchaferStrimmer, wb.Stein, wb.NonlinearShrinkage]


@pytest.mark.parametrize("kind", SHRINKERS)
def test_mixed_units_distort_neither_correlations_nor_variances(kind):
    rows = ar_rows(R(1), 200, 4, 0.6) * [1, 10, 1e4, 0.1]
    fit = kind().fit(rows)

    np.testing.assert_allclose(fit.correlation, np.corrcoef(rows.T), atol=0.06)
    np.testing.assert_allclose(np.diag(fit.covariance), rows.var(axis=0), rtol=0.1)
    assert "unlike units" in fit.notes[0]


@pytest.mark.parametrize("kind", [wb.Stein, wb.NonlinearShrinkage])
def test_an_estimate_that_would_collapse_where_n_is_near_p_is_refused(kind):
    with pytest.raises(wb.InputError, match=r"far too small; wb\.LedoitWolf"):
        kind().fit(R(0).normal(size=(45, 40)))


@pytest.mark.parametrize("kind", [wb.LedoitWolf, wb.OAS])
def test_one_bad_price_leaves_the_other_correlations_alone(kind):
    rows = 0.01 * (R(5).normal(size=(300, 40)) + R(6).normal(size=(300, 1)))
    before = kind().fit(rows).correlation[0, 1]
    rows[17, 9] = -2.3
    fit = kind().fit(rows)

    assert fit.correlation[0, 1] == pytest.approx(before, rel=0.03)
    assert "'V10'" in fit.notes[0]


@pytest.mark.needs_r("corpcor")
@pytest.mark.parametrize("kind", SHRINKERS)
def test_r_follows_the_adapted_default(kind, assert_agrees):
    assert_agrees(kind(), ar_rows(R(1), 30, 14, 0.6) * np.logspace(0, 3, 14), strict=True)


@pytest.mark.parametrize("hub", [False, True])
def test_the_g_inverse_wishart_prior_leaves_the_correlations_their_size(hub):
    rows = np.hstack([ar_rows(R(k), 50, 2, 0.6) for k in range(15)])
    graph = [(2 * k, 2 * k + 1) for k in range(15)] + [(0, k) for k in range(2, 14) if hub]
    fit = wb.GInverseWishart(graph, draws=300).fit(rows, seed=1)
    ours, sample = (
        np.diag(matrix, 1)[::2].mean() for matrix in (fit.correlation, np.corrcoef(rows.T))
    )

    assert ours == pytest.approx(sample, rel=0.12)
    assert np.median(np.diag(fit.covariance) / rows.var(axis=0)) == pytest.approx(1, abs=0.1)


def test_a_nearly_singular_sample_covariance_says_so():
    rows = R(0).normal(size=(200, 3))
    rows[:, 2] = rows[:, 1] + 1e-5 * R(1).normal(size=200)

    assert "'V2', 'V3'" in wb.SampleCovariance().fit(rows).notes[0]


@pytest.mark.needs_r
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_one_bad_cell_leaves_ledoit_and_wolfs_weight_to_the_other_columns(unit):
    rows = wb.BandDesign(8).sample(200, seed=1).data
    rows.iloc[5, 0] = 1e4
    rows.iloc[:, 0] *= unit

    fit = wb.LedoitWolf().fit(rows)

    others = wb.LedoitWolf(standardize=True).fit(rows.iloc[:, 1:])
    assert fit.shrinkage == pytest.approx(others.shrinkage)
    assert wb.crosscheck(fit).verdict == "agree"
