"""The permutation test of two networks: against qgraph's refits, enumeration and simulation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from samples import ar_rows, with_gaps

import workbench as wb
from benchmarks.r_tables import r_table
from workbench.checking.coverage import coverage_of
from workbench.methods.comparison import model as comparison
from workbench.runtime.r_random import RRandom

LASSO = wb.GraphicalLasso(0.1)


def two_groups(seed=1, n=60, p=4, shift=1.0, rho=0.5):
    rng = np.random.default_rng(seed)
    rows = np.vstack([ar_rows(rng, n, p, 0.5), shift + ar_rows(rng, n, p, rho)])
    return rows, np.repeat(["men", "women"], n)


ROWS, LABELS = two_groups()
GAPPY = with_gaps(np.random.default_rng(1), ROWS, 0.05)
MIXED = np.column_stack([np.digitize(ROWS[:, :2], [0, 1]), GAPPY[:, 2:]])


@pytest.mark.needs_r("qgraph", "glasso")
@pytest.mark.parametrize(
    ("rows", "reading", "settings"),
    [
        (ROWS, {}, {"estimator": wb.GraphicalLasso()}),
        (ROWS, {"mean": 0.5}, {"paired": True, "adjust": "bh", "measures": "closeness"}),
        (GAPPY, {"missing": "pairwise", "correlation": "spearman"}, {"adjust": "holm"}),
        (MIXED, {"missing": "pairwise", "correlation": "auto"}, {}),
    ],
)
def test_r_agrees_on_every_permutation(rows, reading, settings):
    model = wb.NetworkComparison(**{"estimator": LASSO, "permutations": 5, **settings})

    assert wb.crosscheck(model, wb.Grouped(rows, LABELS, **reading), seed=1).agrees


def test_the_p_value_is_that_of_all_the_splits_of_a_tiny_sample():
    rows, labels = two_groups(n=4, p=2)
    pooled = np.vstack([(part - part.mean(0)) / part.std(0) for part in np.split(rows, 2)])

    def gap(first):
        halves = pooled[list(first)], np.delete(pooled, first, axis=0)
        return abs(np.subtract(*(np.corrcoef(half.T)[0, 1] for half in halves)))

    gaps = np.array([gap(first) for first in itertools.combinations(range(8), 4)])
    exact = np.mean(gaps >= gaps[0] - 1e-9)
    model = wb.NetworkComparison(wb.CorrelationThreshold(0.0), permutations=500)

    test = model.fit(wb.Grouped(rows, labels), seed=1)

    assert 0.1 < exact < 0.9
    assert test.structure_p_value == pytest.approx(
        exact, abs=4 * (exact * (1 - exact) / 500) ** 0.5
    )
    assert np.abs(test.null_structure[:, None] - gaps).min(axis=1).max() < 1e-9


@pytest.mark.parametrize("reading", [{}, {"correlation": "spearman"}], ids=str)
def test_a_groups_means_and_spreads_change_nothing(reading):
    moved = np.where((LABELS == "men")[:, None], ROWS * [1, 2, 3, 4] + 10, ROWS)
    model = wb.NetworkComparison(LASSO, permutations=10)

    plain, other = (model.fit(wb.Grouped(x, LABELS, **reading), seed=1) for x in (ROWS, moved))

    np.testing.assert_allclose(plain.null_structure, other.null_structure, atol=1e-5)


def test_recut_levels_keep_the_latent_correlations():
    rows, labels = two_groups(n=3000, p=3, shift=1.5)
    grouped = wb.Grouped(np.digitize(rows, [0.3, 1.2]), labels, correlation="polychoric")

    pooled = wb.NetworkComparison(LASSO, permutations=2).fit(grouped, seed=1).pooled

    truth = 0.5 ** np.abs(np.subtract.outer(range(3), range(3)))
    assert np.abs(grouped.pooled.like(pooled).correlation - truth).max() < 0.05
    assert np.abs(grouped.pooled.correlation - truth).max() > 0.2


def test_it_finds_a_difference_and_keeps_its_size():
    model = wb.NetworkComparison(wb.CorrelationThreshold(0.0), permutations=4)

    def rejected(count, rho):
        samples = (wb.Grouped(*two_groups(seed, 40, 3, 2.0, rho)) for seed in range(count))
        tests = (model.fit(sample, seed=seed) for seed, sample in enumerate(samples))
        return np.mean([test.structure_p_value <= 0.2 for test in tests])

    assert rejected(200, 0.5) == pytest.approx(0.2, abs=3 * (0.16 / 200) ** 0.5)
    assert rejected(10, -0.5) == 1


def test_the_referee_notices_rows_that_were_not_centred(monkeypatch):
    monkeypatch.setattr(comparison, "pooled_rows", lambda data, *_, **__: data.pooled.raw.copy())

    test = wb.NetworkComparison(LASSO, permutations=3).fit(wb.Grouped(ROWS, LABELS), seed=1)

    assert "its pooled is" in coverage_of(test).flaw


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ROWS, "needs groups"),
        (wb.Grouped(ROWS, np.arange(120) % 3), "takes two groups"),
        (wb.Grouped(ROWS[1:], LABELS[1:]), "equally large"),
        (wb.Grouped(GAPPY, LABELS, missing="complete"), "matched by their order"),
    ],
)
def test_unsuitable_groups_are_refused(data, message):
    with pytest.raises(wb.InputError, match=message):
        wb.NetworkComparison(paired=True).fit(data)


def test_it_says_when_it_could_not_have_found_a_difference():
    grouped = wb.Grouped(np.random.default_rng(1).normal(size=(60, 3)), np.arange(60) % 2)

    test = wb.NetworkComparison(wb.GraphicalLasso(0.99), permutations=4).fit(grouped, seed=1)

    assert "no p-value can reach 0.05" in test.notes[0]
    assert "Neither network has an edge" in test.notes[1]
    with pytest.raises(wb.InputError, match="no group '0'; there are 0 and 1"):
        test["0"]


def test_pairs_are_matched_by_their_labels_or_by_a_subject_column():
    before, after = (wb.BandDesign(3).sample(20, seed=k).data.assign(id=range(20)) for k in (1, 2))
    test, when = wb.NetworkComparison(LASSO, paired=True, permutations=9), np.repeat([0, 1], 20)
    in_order = wb.Grouped(pd.concat([before, after], ignore_index=True).drop(columns="id"), when)
    shuffled = pd.concat([before, after[::-1]])
    due = test.fit(in_order, seed=1).null_structure

    for data in (
        wb.Grouped(shuffled.drop(columns="id"), when),
        wb.Grouped(shuffled, when, subject="id"),
    ):
        np.testing.assert_allclose(test.fit(data, seed=1).null_structure, due, atol=1e-6)
    with pytest.raises(wb.InputError, match="only one group has a usable row for '0'"):
        test.fit(wb.Grouped(shuffled[1:], when[1:], subject="id"))


@pytest.mark.parametrize("noisier", ["gaps", "tails"])
def test_a_noisier_small_group_is_as_noisy_when_permuted(noisier):
    """Its differences are then no larger than the permuted ones, so the test keeps its level."""
    ranks = []
    for seed in range(70, 85):
        rng = np.random.default_rng(seed)
        rows = ar_rows(rng, 400, 4, 0.5)
        if noisier == "gaps":
            rows[:80][rng.random((80, 4)) < 0.35] = np.nan
        else:
            rows[:80] /= np.sqrt(rng.chisquare(3, (80, 1)))
        data = wb.Grouped(rows, np.arange(400) < 80, missing="pairwise")
        ranks.append(
            wb.NetworkComparison(LASSO, permutations=9).fit(data, seed=1).structure_p_value
        )

    assert np.mean(ranks) > 0.42


@pytest.mark.needs_r("qgraph", "glasso", "glmnet")
@pytest.mark.parametrize("kind", ["items", "tails", "ranks with gaps"])
def test_r_and_the_referee_permute_alike(kind, assert_agrees):
    rows, groups = two_groups()
    rows[:60] /= np.sqrt(np.random.default_rng(1).chisquare(3, (60, 1)))
    estimator, data = LASSO, wb.Grouped(rows, groups)
    if kind == "items":
        estimator, data = wb.Ising(0.05), wb.Grouped(1 * (rows > 0.5), groups)
    elif kind != "tails":
        rows[::7, 1] = np.nan
        data = wb.Grouped(rows, groups, missing="pairwise", correlation="spearman")

    assert_agrees(wb.NetworkComparison(estimator, permutations=3), data, seed=1)


@pytest.mark.needs_r("qgraph", "glasso")
def test_r_and_the_referee_agree_where_one_group_has_heavy_tails_and_gaps():
    rng = np.random.default_rng(4)
    heavy = with_gaps(rng, ROWS[:60] / np.sqrt(rng.chisquare(2, (60, 1))), 0.1)
    data = wb.Grouped(np.vstack([heavy, ROWS[60:]]), LABELS, missing="pairwise")

    fit = wb.NetworkComparison(LASSO, permutations=5).fit(data, seed=1)

    assert "tails differed" in wb.methods_paragraph(fit)
    assert wb.crosscheck(fit).verdict == "agree"


def test_permuted_groups_of_binary_items_keep_their_groups_margins():
    rows = np.random.default_rng(5).random((600, 4)) < np.repeat([[0.15], [0.5]], 300, axis=0)
    data = wb.Grouped(rows.astype(int), np.repeat(["a", "b"], 300))

    splits = wb.NetworkComparison(wb.Ising(), permutations=50).splits(data, RRandom(1))

    shares = np.mean([rows[first].mean(axis=0) for first in splits[::2]], axis=0)
    assert shares == pytest.approx(rows[:300].mean(axis=0), abs=0.01)
    assert 0.2 < np.mean(splits[0] >= 300) < 0.4


def test_a_subject_is_not_ignored():
    table = pd.DataFrame(ROWS).add_prefix("x").assign(who=[*range(60)] * 2)
    with pytest.raises(wb.InputError, match="paired=True"):
        wb.NetworkComparison(LASSO).fit(wb.Grouped(table, LABELS, subject="who"))


@pytest.mark.slow
@pytest.mark.needs_r("qgraph", "psych")
def test_a_refit_that_turns_on_the_last_digits_of_rs_rows_is_explained():
    # At its largest penalty qgraph can keep an edge of 1e-17, and so pass over the empty graph.
    table = r_table("psych::Tal.Or")
    halves = wb.Grouped(table, np.arange(len(table)) % 2)
    fit = wb.NetworkComparison(permutations=430).fit(halves, seed=1)

    assert wb.crosscheck(fit).verdict.passed
