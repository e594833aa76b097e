import json
import pickle

import numpy as np
import pytest
from samples import chain_table, mixed_scales, one_factor_table, wide_table

import workbench as wb
from workbench.kernels import entrywise
from workbench.referee import penalties
from workbench.testing import assert_agrees

CHAIN = chain_table()
SPLITS = wb.RandomSplits(4, grid_size=10)


@pytest.mark.needs_r
@pytest.mark.parametrize(
    "data",
    [CHAIN[["x1"]], wide_table(), mixed_scales(CHAIN), wb.Observations(CHAIN, mean=0)],
    ids=["one column", "wide", "mixed scales", "known mean"],
)
@pytest.mark.parametrize(
    "model",
    [
        wb.Banding(SPLITS),
        wb.Tapering(SPLITS, standardize=False),
        wb.Thresholding(SPLITS, floor=0.3),
        wb.Thresholding(wb.CrossValidation(2, grid_size=10), soft=True),
        wb.PenalizedLeastSquares(SPLITS, shape="scad", multiplier=2),
        wb.PenalizedLeastSquares(SPLITS, shape="hard"),
        wb.PenalizedLeastSquares(SPLITS, shape="mcp", multiplier=8),
    ],
    ids=repr,
)
def test_tuned_fits_agree_with_r(model, data):
    assert_agrees(model, data, seed=3, strict=True)


@pytest.mark.needs_r
def test_a_threshold_one_percent_off_disagrees():
    theirs = wb.Thresholding(0.202, soft=True).fit(CHAIN, backend="script")
    assert wb.compare(wb.Thresholding(0.2, soft=True).fit(CHAIN), theirs).verdict == "disagree"


@pytest.mark.needs_r
def test_splits_are_those_of_r():
    expected = wb.run_r(
        """set.seed(7)
        mean(replicate(3, {
          rows <- sample(60, 20)
          a <- cov.wt(x[rows, ], method = "ML")$cov
          norm(a * (abs(row(a) - col(a)) <= 1) - cov.wt(x[-rows, ], method = "ML")$cov, "O")
        }))""",
        x=CHAIN.to_numpy(),
    )
    fit = wb.Banding(wb.RandomSplits(3), standardize=False).fit(CHAIN, seed=7)
    assert fit.tuning.values[1] == pytest.approx(expected.item(), rel=1e-12)


@pytest.mark.parametrize("multiplier", [0.5, 1, 2, 9])
@pytest.mark.parametrize(
    ("shape", "concavity"), [("lasso", None), ("hard", None), ("scad", 3.7), ("mcp", 3.0)]
)
def test_least_squares_beats_a_grid_search(shape, concavity, multiplier):
    data = wb.Observations(chain_table(12, 9))
    fit = wb.PenalizedLeastSquares(0.15, shape=shape, multiplier=multiplier).fit(data)
    above = np.triu_indices(9, 1)
    entries = data.correlation[above]

    def loss(x):
        return (entries - x) ** 2 + multiplier * penalties.value(x, shape, 0.15, concavity)

    found = (fit.estimate / np.outer(data.scale, data.scale))[above]
    assert (loss(found) <= loss(np.linspace(-1, 1, 4001)[:, None]).min(axis=0) + 1e-14).all()


def test_a_sum_over_one_triangle_has_half_the_weight():
    data = wb.Covariance([[1, 0.5], [0.5, 1]])
    fit = wb.PenalizedLeastSquares(0.2, multiplier=0.5).fit(data)
    assert fit.covariance[0, 1] == pytest.approx(0.45)


@pytest.mark.parametrize(
    "model", [wb.Thresholding(0.5), wb.PenalizedLeastSquares(0.5, shape="hard")]
)
def test_an_entry_at_the_threshold_is_dropped(model):
    assert model.fit(wb.Covariance([[1, 0.5], [0.5, 1]])).edge_count == 0


def test_an_even_taper_averages_bands():
    table = chain_table(30, 9)
    bands = [wb.Banding(k).fit(table).estimate for k in (3, 4, 5)]
    np.testing.assert_allclose(wb.Tapering(6).fit(table).estimate, np.mean(bands, 0), atol=1e-14)


def test_the_taper_has_its_exact_risk():
    n, lag = 15, entrywise.lags(6)
    truth, weights = 0.6**lag, np.clip(2 - 2 * lag / 3, 0, 1)
    rows = np.random.default_rng(1).normal(size=(20_000, n, 6)) @ np.linalg.cholesky(truth).T
    losses = ((entrywise.tapered(rows.transpose(0, 2, 1) @ rows / n, 3) - truth) ** 2).sum((1, 2))
    exact = ((1 - weights) ** 2 * truth**2 + weights**2 * (truth**2 + 1) / n).sum()
    assert abs(losses.mean() - exact) < 3.3 * losses.std() / np.sqrt(len(losses))


@pytest.mark.parametrize("model", [wb.Banding(), wb.Thresholding()])
def test_default_tuning_finds_a_moving_average(model):
    noise = np.random.default_rng(4).normal(size=(400, 21))
    fit = model.fit(noise[:, 1:] + 0.6 * noise[:, :-1], seed=1)

    np.testing.assert_array_equal(fit.adjacency, entrywise.lags(20) == 1)
    assert fit.tuning.plot().axes[0].get_xlabel() in fit.tuning.to_frame()
    assert not isinstance(fit, wb.GraphFit)
    assert len(pickle.loads(pickle.dumps(fit)).edges()) == 19


@pytest.mark.parametrize("name", ["covariance", "correlation", "precision", "partial_correlation"])
def test_an_indefinite_estimate_is_not_handed_on(name):
    fit = wb.Banding(1).fit(mixed_scales(one_factor_table()))

    assert fit.is_indefinite
    assert "indefinite" in fit.notes[0]
    with pytest.raises(wb.InputError, match=r"indefinite.*repaired\(\)"):
        getattr(fit, name)


def test_the_repair_reaches_its_floor_and_keeps_the_zeros():
    fit = wb.Banding(1).fit(mixed_scales(one_factor_table()))
    repaired, units = fit.repaired(), np.outer(fit.data.scale, fit.data.scale)

    assert np.linalg.eigvalsh(repaired.covariance / units)[0] == pytest.approx(0.01)
    np.testing.assert_array_equal(repaired.adjacency, fit.adjacency)
    product = (repaired.precision * units) @ (repaired.covariance / units)
    np.testing.assert_allclose(product, np.eye(8), atol=1e-10)


def test_the_command_line_withholds_an_indefinite_covariance(cli, tmp_path):
    one_factor_table().to_csv(file := tmp_path / "data.csv", index=False)
    call = "fit", file, "--method", "banding", "--bandwidth", 1, "--json"

    plain = json.loads(cli(*call, "--out", tmp_path / "out")[1])

    assert plain["indefinite"] is True
    assert "covariance" not in plain
    assert not (tmp_path / "out" / "covariance.csv").exists()
    assert "covariance" in json.loads(cli(*call, "--floor", 0.01)[1])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: wb.Banding(1.5), "whole number"),
        (lambda: wb.Tapering(0), ">= 1"),
        (lambda: wb.Banding(wb.RandomSplits(grid=[0.5, 2])), "whole number"),
        (lambda: wb.Thresholding(wb.BIC()).fit(np.eye(9, 3)), "RandomSplits"),
        (lambda: wb.Thresholding(0.1, floor=0), "floor"),
        (lambda: wb.PenalizedLeastSquares(0.1, shape="adaptive"), "shape"),
        (lambda: wb.Banding().fit(wb.Covariance(np.eye(3), n=9)), "give a number"),
        (lambda: wb.Thresholding().fit(CHAIN[:3]), "too few"),
    ],
)
def test_bad_settings_are_refused(attempt, message):
    with pytest.raises(wb.InputError, match=message):
        attempt()


@pytest.mark.needs_r
@pytest.mark.parametrize("kind", [wb.Banding, wb.Thresholding])
def test_a_default_estimate_is_always_a_covariance(kind, assert_agrees):
    rows = np.cumsum(np.random.default_rng(2).normal(size=(40, 60)), axis=1)
    fit = kind().fit(rows[:, 6:] - rows[:, :-6], seed=1)

    assert "added to the diagonal" in " ".join(fit.notes)
    assert np.linalg.eigvalsh(fit.correlation)[0] > 0
    assert_agrees(fit, seed=1)
