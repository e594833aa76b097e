"""Symmetry, definiteness and equivariance, wherever a method promises them."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import chain_table

import workbench as wb

SPLITS = wb.RandomSplits(2, grid_size=8)
ROTATION_EQUIVARIANT = [wb.LedoitWolf(), wb.OAS(), wb.Stein(), wb.NonlinearShrinkage()]
UNIT_FREE = [
    wb.LedoitWolf(standardize=True),
    wb.Stein(standardize=True),
    wb.SchaferStrimmer(shrink_variances=False),
    wb.Thresholding(SPLITS, floor=0.05),
    wb.PenalizedLeastSquares(SPLITS, shape="mcp", floor=0.05),
    wb.PenalizedCovariance(0.1, tol=1e-10),
]
ORDERED = [wb.Banding(SPLITS, floor=0.05), wb.Tapering(SPLITS, floor=0.05)]


def permutation(rng, p):
    return np.eye(p)[rng.permutation(p)] * 1e3


def rotation(rng, p):
    return np.linalg.qr(rng.normal(size=(p, p)))[0]


def units(rng, p):
    return np.diag(10 ** rng.uniform(-4, 4, p))


@pytest.mark.parametrize(
    ("model", "transform"),
    [
        *((model, rotation) for model in ROTATION_EQUIVARIANT),
        *((m, permutation) for m in [*ROTATION_EQUIVARIANT, *UNIT_FREE, wb.SchaferStrimmer()]),
        *((model, units) for model in UNIT_FREE + ORDERED),
    ],
)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), p=st.integers(1, 8))
def test_estimates_are_definite_and_follow_the_data(model, transform, seed, p):
    rows, change = chain_table(40, p, seed).to_numpy(), transform(np.random.default_rng(seed), p)

    before = model.fit(rows, seed=1).covariance
    after = model.fit((rows + 3) @ change, seed=1).covariance

    np.testing.assert_array_equal(after, after.T)
    assert np.linalg.eigvalsh(before)[0] > 0
    back = np.linalg.inv(change)
    np.testing.assert_allclose(back.T @ after @ back, before, atol=1e-8)


@pytest.mark.parametrize("model", ROTATION_EQUIVARIANT + UNIT_FREE + ORDERED, ids=repr)
def test_no_estimator_holds_an_outer_product_for_each_row(model):
    n, p = 1000, 60
    rows = np.random.default_rng(1).normal(size=(n, p))
    model.fit(rows, seed=1)
    tracemalloc.start()
    try:
        model.fit(rows, seed=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * n * p * p / 4
