import json
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from samples import chain_table, one_factor_table, wide_table
from scipy import stats
from sklearn.covariance import ledoit_wolf, oas

import workbench as wb

CHAIN = chain_table()


def test_losses_and_paired_errors_match_a_computation_by_hand():
    ranking = wb.rank_estimators(CHAIN, {"lw": wb.LedoitWolf(), "oas": wb.OAS()}, seed=2)
    rows, expected = CHAIN.to_numpy(), {"lw": np.empty(60), "oas": np.empty(60)}
    for fold in range(5):
        held = ranking.fold_of_rows == fold
        for label, estimate in {"lw": ledoit_wolf, "oas": oas}.items():
            law = stats.multivariate_normal(rows[~held].mean(axis=0), estimate(rows[~held])[0])
            expected[label][held] = -law.logpdf(rows[held])
    best, second = sorted(expected, key=lambda label: expected[label].mean())

    table = pickle.loads(pickle.dumps(ranking)).to_frame()

    assert list(table.index) == [best, second]
    assert table.loss[best] == pytest.approx(expected[best].mean())
    assert table.excess_se[second] == pytest.approx(stats.sem(expected[second] - expected[best]))


def test_the_frobenius_loss_ranks_a_singular_estimate():
    table = wide_table(10, 12)
    ranking = wb.rank_estimators(table, [wb.SampleCovariance()], loss="frobenius", seed=1)
    training = table[ranking.fold_of_rows != ranking.fold_of_rows[0]]
    row = (table.iloc[0] - training.mean()) / training.std(ddof=0)

    expected = ((np.outer(row, row) - training.corr().to_numpy()) ** 2).sum()
    assert ranking.row_losses[0, 0] == pytest.approx(expected)


def test_tuning_never_sees_the_rows_it_is_scored_on():
    seen = []

    @dataclass(frozen=True, repr=False)
    class Watched(wb.Thresholding):
        def fit(self, data, **options):
            seen.append(data.values)
            return super().fit(data, **options)

    ranking = wb.rank_estimators(CHAIN, [Watched(wb.RandomSplits(2), floor=0.1)], folds=3, seed=1)

    for fold, rows in enumerate(seen[-3:]):
        np.testing.assert_array_equal(rows, CHAIN[ranking.fold_of_rows != fold])
    assert len(seen) == 4


def test_banding_wins_on_banded_data():
    noise = np.random.default_rng(1).normal(size=(60, 41))
    ranking = wb.rank_estimators(noise[:, 1:] + 0.4 * noise[:, :-1], seed=1)

    assert isinstance(ranking.best, wb.Banding | wb.Tapering)
    assert ranking.labels[-1] == "SampleCovariance()"
    assert "slow beyond 30" in ranking.skipped["PenalizedCovariance()"]


def test_estimators_that_cannot_apply_are_listed_with_the_reason():
    models = [wb.OAS(), wb.Stein(), wb.SampleCovariance(), wb.Banding(1)]
    ranking = wb.rank_estimators(one_factor_table(10, 8), models, seed=1)

    assert ranking.labels == ("OAS()",)
    assert "about as many rows as variables" in ranking.skipped["Stein()"]
    assert "singular" in ranking.skipped["SampleCovariance()"]
    assert "indefinite" in ranking.skipped["Banding(bandwidth=1)"]
    assert "Not ranked: Stein()" in str(ranking)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (wb.Covariance(np.eye(3), n=9), {}, "needs the observations"),
        (CHAIN, {"folds": 61}, "too few"),
        (CHAIN, {"loss": "absolute"}, "loss must be"),
        (CHAIN, {"estimators": [wb.Stein]}, "list or mapping"),
        (wide_table(), {"estimators": [wb.Stein()]}, "no estimator could be ranked"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.rank_estimators(data, **options)


def test_the_command_prints_and_writes_the_ranking(cli, tmp_path):
    CHAIN.to_csv(file := tmp_path / "data.csv", index=False)
    methods = "--method", "stein", "--method", "banding:bandwidth=0"

    status, output, _ = cli("rank", file, *methods, "--seed", 1, "--json", "--out", tmp_path / "o")

    assert status == 0
    ranked = [row["estimator"] for row in json.loads(output)["ranking"]]
    assert ranked == ["Stein()", "Banding(bandwidth=0)"]
    written = {path.name for path in (tmp_path / "o").iterdir()}
    assert written == {".rworkbench.json", "rank.json", "ranking.csv", "spectra.csv", "ranking.png"}
    assert cli("rank", file, "--method", "nonesuch")[0] == 2
