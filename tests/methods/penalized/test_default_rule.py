import dataclasses

import numpy as np
import pandas as pd
import pytest
from samples import ar_rows
from scipy import stats

import workbench as wb

R = np.random.default_rng
GRAPHS = [
    wb.GraphicalLasso,
    wb.NeighborhoodSelection,
    wb.PenalizedPrecision,
    wb.Tiger,
    wb.CorrelationThreshold,
]


@pytest.mark.parametrize("kind", GRAPHS)
def test_wide_data_get_a_network_and_wide_noise_does_not(kind):
    made = [wb.BandDesign(100).sample(60, seed=seed) for seed in range(20, 24)]

    assert np.mean([wb.graph_scores(kind().fit(one.data), one.adjacency).f1 for one in made]) >= 0.5
    assert max(kind().fit(R(seed).normal(size=(60, 100))).edge_count for seed in range(20, 24)) <= 4


def test_the_default_says_when_it_leaves_ebic_and_an_explicit_ebic_never_does():
    for n, why in [(60, "needs more rows than variables"), (102, "EBIC keeps only")]:
        table = wb.BandDesign(100).sample(n, seed=1).data
        fit = wb.GraphicalLasso().fit(table)

        assert why in fit.notes[0]
        assert fit.edge_count > 30 > wb.GraphicalLasso(wb.EBIC()).fit(table).edge_count


def test_the_chance_level_is_a_quantile_of_the_null_correlation():
    level = wb.GraphicalLasso(wb.ChanceLevel(2)).fit(wb.Covariance(np.eye(100), 60)).penalty

    assert 2 * stats.t.sf(level * np.sqrt(58 / (1 - level**2)), 58) == pytest.approx(2 / 4950)


def test_the_chance_level_rises_for_skewed_columns():
    counts = [
        wb.GraphicalLasso().fit(np.exp(R(seed).normal(size=(60, 100)))).edge_count
        for seed in range(8)
    ]

    assert np.mean(counts) < 5


@pytest.mark.parametrize(
    "kind", [wb.GraphicalLasso, wb.NeighborhoodSelection, wb.CorrelationThreshold]
)
@pytest.mark.parametrize("edges", [1, 25, 200])
def test_a_rule_asks_for_so_many_edges(kind, edges):
    fit = kind(wb.EdgeCount(edges)).fit(wb.HubDesign(50).sample(40, seed=1).data)

    assert abs(fit.edge_count - edges) <= 0.02 * edges


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("rule", [wb.Automatic(), wb.ChanceLevel(), wb.EdgeCount(12)], ids=repr)
def test_r_chooses_the_same_penalty_and_a_one_percent_error_shows(rule):
    table = np.exp(ar_rows(R(1), 15, 20, 0.7))
    ours, theirs = (
        wb.GraphicalLasso(rule).fit(table, backend=name) for name in ("native", "glasso")
    )
    off = wb.GraphicalLasso(ours.penalty * 1.01).fit(table)

    assert wb.compare(ours, theirs).agrees
    assert not wb.compare(dataclasses.replace(ours, precision=off.precision), theirs).verdict.passed


def test_stars_goes_past_the_entry_of_a_small_chains_real_edges():
    table = ar_rows(R(0), 500, 5, 0.6)

    assert wb.GraphicalLasso(wb.StARS()).fit(table, seed=1).edge_count == 4
    assert wb.GraphicalLasso(wb.StARS(first_crossing=True)).fit(table, seed=1).edge_count < 4


@pytest.mark.needs_r("huge")
def test_huges_curve_leads_stars_to_the_same_later_choice(assert_agrees):
    model = wb.GraphicalLasso(wb.StARS(replicates=5), penalize_diagonal=True)

    assert_agrees(model, ar_rows(R(0), 500, 5, 0.6), backends="huge", seed=1)


def test_copies_of_a_row_in_a_resample_share_a_fold():
    model = wb.Bootstrap(wb.GraphicalLasso(wb.CrossValidation()), replicates=20, retune=True)

    assert model.fit(R(0).normal(size=(60, 10)), seed=1).frequency.mean() < 0.1


@pytest.mark.parametrize("model", [wb.GraphicalLasso(wb.CrossValidation()), wb.BandedCholesky()])
def test_a_fold_without_which_a_column_is_constant_is_left_out(model):
    rows = np.c_[R(4).normal(size=(50, 3)), np.arange(50) == 9]

    assert "'V4' is constant without them: 1" in model.fit(rows, seed=1).notes[0]


ITEMS = pd.DataFrame(R(3).integers(1, 6, (300, 7)), columns=list("tuvwxyz"))


@pytest.mark.parametrize("score", [ITEMS.sum(axis=1), ITEMS.mean(axis=1).round(2)])
@pytest.mark.parametrize("reading", [{}, {"correlation": "spearman"}, {"transform": "shrinkage"}])
@pytest.mark.parametrize(
    "model",
    [wb.GraphicalLasso(), wb.Tiger(), wb.EdgeTests(), wb.GraphPosterior(), wb.SpikeSlabPrecision()],
    ids=repr,
)
def test_a_total_among_the_columns_is_refused_by_name(model, reading, score):
    with pytest.raises(wb.InputError, match=r"columns 'score', .* total|needs Pearson"):
        model.fit(wb.Observations(ITEMS.assign(score=score), **reading))


def test_strong_correlations_are_no_total():
    assert wb.GraphicalLasso().fit(ar_rows(R(1), 200, 6, 0.99)).edge_count >= 5


@pytest.mark.parametrize(("n", "p"), [(60, 100), (250, 30), (1000, 20)])
def test_noise_with_shared_heavy_tails_gets_next_to_no_edges(n, p):
    counts = []
    for rng in map(np.random.default_rng, range(12)):
        rows = rng.normal(size=(n, p)) / np.sqrt(rng.chisquare(5, (n, 1)))
        counts.append(wb.GraphicalLasso().fit(rows).edge_count)

    assert np.mean(counts) <= 2
    assert max(counts) <= 8


@pytest.mark.parametrize("form", ["rounded mean", "total with a slip", "typed matrix"])
def test_an_inexact_total_is_refused(form):
    items = np.random.default_rng(2).integers(1, 6, (300, 10)).astype(float)
    total = items[:, :8].sum(axis=1) + 7 * (np.arange(300) == 9) * (form == "total with a slip")
    data = np.column_stack([items, (total / 8).round(1) if form == "rounded mean" else total])
    if form == "typed matrix":
        data = wb.Covariance(np.corrcoef(data.T).round(2), n=300, repair=True)

    with pytest.raises(wb.InputError, match=r"'V11'.* are linearly dependent"):
        wb.GraphicalLasso().fit(data)
    assert "Edges may be false" in str(wb.GraphicalLasso(0.05).fit(data))


@pytest.mark.parametrize("kind", GRAPHS)
def test_the_order_of_rows_and_columns_and_the_units_do_not_matter(kind):
    rng = R(11)
    weeks = np.arange(42)[:, None] * 2 * np.pi / 7
    seasonal = pd.DataFrame(
        np.sin(weeks + rng.uniform(0, 6, 50)) + rng.normal(size=(42, 50)) ** 3 / 9
    )
    seasonal = seasonal.add_prefix("v")
    other = seasonal.sample(frac=1, random_state=1).iloc[:, ::-1] * rng.uniform(0.1, 9, 50)

    first, second = (kind().fit(table) for table in (seasonal, other))

    assert first.edge_count > 50
    assert second.penalty == pytest.approx(first.penalty)


def test_one_gap_does_not_hide_heavy_tails():
    counts = []
    for seed in range(40, 46):
        rows = R(seed).normal(size=(300, 15)) / np.sqrt(R(seed + 9).chisquare(4, (300, 1)) / 4)
        whole = wb.GraphicalLasso().fit(rows).edge_count
        rows[5, 5] = np.nan
        gappy = wb.GraphicalLasso().fit(wb.Observations(rows, missing="pairwise"))
        counts.append(gappy.edge_count - whole)
    assert max(counts) <= 1


@pytest.mark.parametrize("odd", ["spikes", "a rare item"])
def test_a_few_odd_columns_are_named_and_do_not_empty_the_network(odd):
    if odd == "spikes":
        rows = R(3).normal(size=(40, 200)) + 1.5 * np.repeat(R(4).normal(size=(40, 20)), 10, axis=1)
        rows[R(5).integers(40, size=20), np.arange(20)] += 40
        data, mended = rows, wb.Observations(rows, transform="shrinkage")
    else:
        items = np.digitize(ar_rows(R(3), 400, 8, 0.6), [-1, 0, 1])
        tables = np.c_[np.arange(400) == 5, items], items
        data, mended = (wb.Observations(table, correlation="auto") for table in tables)

    with pytest.raises(wb.InputError, match=r"variance of 'V1'.* drop those columns"):
        wb.GraphicalLasso().fit(data)
    assert wb.GraphicalLasso().fit(mended).edge_count >= 7
