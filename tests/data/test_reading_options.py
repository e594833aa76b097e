import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import chain_table, mixed_scales, wide_table
from scipy import stats

import workbench as wb
from workbench.data import ranks
from workbench.data.definite import nearest_correlation
from workbench.data.inputs import require_rows
from workbench.referee.correlations import judge_repair
from workbench.runtime.hashing import fingerprint

BY_RANKS = [
    {"transform": "shrinkage"},
    {"transform": "truncation"},
    {"transform": "skeptic"},
    {"correlation": "kendall"},
    {"correlation": "polychoric"},
]


def with_gaps(table, share=0.1):
    return table.mask(np.random.default_rng(5).random(table.shape) < share)


@pytest.fixture
def items():
    return chain_table(120, 4).round()


@pytest.mark.parametrize("options", BY_RANKS, ids=str)
def test_monotone_changes_leave_the_fit_alone(items, options):
    fits = [
        wb.GraphicalLasso(0.1).fit(wb.Observations(table, **options))
        for table in (items, mixed_scales(np.exp(items)))
    ]

    assert np.array_equal(fits[0].precision, fits[1].precision)
    assert not np.allclose(fits[0].data.correlation, items.corr(), atol=1e-3)
    assert "normal" in str(fits[0])


@pytest.mark.parametrize("options", [*BY_RANKS, {"missing": "em"}], ids=str)
def test_take_and_pickle_keep_the_options(items, options):
    table, options = with_gaps(items), {"missing": "pairwise", **options}
    data = pickle.loads(pickle.dumps(wb.Observations(table, **options)))

    part, fresh = data.take(np.arange(60)), wb.Observations(table[:60], **options)

    assert part.fingerprint == fresh.fingerprint
    assert np.array_equal(part.covariance, fresh.covariance)
    assert not data.raw.flags.writeable
    assert not data.correlation.flags.writeable


def test_fingerprints_tell_the_options_apart_and_plain_ones_keep_their_recipe(items):
    found = [wb.Observations(items, **options).fingerprint for options in [{}, *BY_RANKS]]

    assert len(set(found)) == len(found)
    assert found[0] == fingerprint("observations", items.to_numpy(), tuple(items), None, None)


def test_latent_correlations_never_pass_for_rows(items):
    data = wb.Observations(items, correlation="kendall")

    with pytest.raises(wb.InputError, match="cannot use kendall"):
        require_rows(data, "this method", "another")
    with pytest.raises(wb.UnsupportedError, match="no rows"):
        require_rows(data, "this method", "another", gaps=True).standardized()


def test_transformed_rows_give_the_covariance(items):
    data = require_rows(wb.Observations(items, transform="truncation"), "this method", "another")

    np.testing.assert_allclose(data.covariance, np.cov(data.values.T, bias=True))
    np.testing.assert_allclose(data.values.std(axis=0, ddof=1), 1)


@given(st.integers(0, 1000), st.sampled_from([0, 0.15]))
def test_rank_correlations_match_pandas(seed, share):
    table = with_gaps(chain_table(40, 4, seed).round(), share)
    ranked = ranks.ranks(table.to_numpy())

    for method in (ranks._kendall_by_signs, ranks._kendall_by_sorting):
        np.testing.assert_allclose(method(ranked), table.corr("kendall"), atol=1e-14)
    spearman = wb.RankCorrelation().fit(wb.Observations(table, missing="pairwise"))
    np.testing.assert_allclose(spearman.correlation, table.corr("spearman"), atol=1e-14)


@pytest.mark.parametrize("kind", ["kendall", "spearman", "polychoric"])
def test_the_latent_correlation_is_recovered(kind):
    made = wb.CovarianceDesign([[1, -0.6], [-0.6, 1]]).sample(100_000, seed=1)
    seen = np.digitize(made.values, [0, 1]) if kind == "polychoric" else np.exp(made.values)

    found = wb.Observations(seen, correlation=kind).correlation[0, 1]

    assert found == pytest.approx(-0.6, abs=0.01)


def test_a_median_split_has_sheppards_closed_form():
    table = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [40, 10, 10, 40], axis=0)

    found = wb.Observations(table, correlation="polychoric").correlation[0, 1]

    assert found == pytest.approx(np.sin(2 * np.pi * (0.4 - 0.25)), abs=1e-9)


def test_rare_items_that_never_meet_are_not_perfectly_opposed():
    table = np.repeat([[0, 0], [0, 1], [1, 0]], [90, 5, 5], axis=0)

    assert abs(wb.Observations(table, correlation="polychoric").correlation[0, 1]) < 0.3


def test_em_has_andersons_closed_form_on_a_monotone_pattern():
    table = chain_table(80, 2)
    table.loc[table.x1 > 0.3, "x2"] = np.nan
    both = table.dropna()
    line = stats.linregress(both.x1, both.x2)
    variance, noise = table.x1.var(ddof=0), (both.x2 - line.slope * both.x1).var(ddof=0)
    slopes = np.array([1, line.slope])

    data = wb.Observations(table, missing="em")

    np.testing.assert_allclose(data.mean, slopes * table.x1.mean() + [0, line.intercept], atol=1e-9)
    expected = variance * np.outer(slopes, slopes) + np.diag([0, noise])
    np.testing.assert_allclose(data.covariance, expected, atol=1e-9)


def test_the_repair_matches_highams_example():
    nearest = nearest_correlation(np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]]), 1e-6)

    np.testing.assert_allclose(nearest[0], [1, 0.7607, 0.1573], atol=5e-5)


@given(st.integers(0, 1000), st.integers(3, 30), st.sampled_from([1, 30]))
def test_the_repair_meets_its_optimality_conditions(seed, p, size):
    upper = np.triu(np.random.default_rng(seed).uniform(-size, size, (p, p)), 1)
    matrix = upper + upper.T + np.eye(p)

    assert judge_repair(matrix, nearest_correlation(matrix, 0.01), 0.01, 1e-8).passed


def test_a_repair_is_reported():
    fit = wb.GraphicalLasso(0.3).fit(wb.Observations(wide_table(), transform="skeptic"))

    assert fit.data.repair.smallest_eigenvalue < 0 < np.linalg.eigvalsh(fit.data.correlation)[0]
    assert "repaired" in str(fit)


APART = pd.DataFrame({"a": [1, 2, 4, None, None, None], "b": [None, None, None, 1, 3, 4]})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (chain_table(), {"transform": "log"}, "transform must be one of"),
        (chain_table(), {"correlation": "polychoric"}, "'x1' has 60 distinct values"),
        (chain_table(), {"correlation": "kendall", "transform": "shrinkage"}, "one of the two"),
        (chain_table(), {"transform": "skeptic", "missing": "em"}, "EM gives no spearman"),
        (chain_table(), {"transform": "shrinkage", "mean": 0}, "known mean"),
        (with_gaps(wide_table()), {"missing": "em"}, "n >= 11"),
        (with_gaps(chain_table().eval("y = x1")), {"missing": "em"}, "'x1', 'y'"),
        (APART, {"missing": "em"}, "share no row"),
        (APART, {"missing": "pairwise", "correlation": "kendall"}, "0 rows they share"),
        (APART, {"missing": "pairwise", "correlation": "polychoric"}, "0 rows they share"),
    ],
)
def test_bad_combinations_are_refused(table, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.Correlation().fit(wb.Observations(table, **options))
