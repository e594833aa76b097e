"""Berger, Sun and Song (2020), Annals of Statistics 48, Table 5, at p = 5 and n = 13."""

import numpy as np
import pytest

import workbench as wb

SHORT = {"draws": 64, "chains": 1}
SPREAD = np.array([33.0, 25, 17, 9, 1])
REPLICATES, PUBLISHED_REPLICATES = 200, 3000

# The risk at the identity, and at diag(SPREAD).
CELLS = [
    ({"a": 8.3228, "b": 0, "scale": 4.6457}, 0.78, 3.13),
    ({"a": 3.5, "b": 1, "scale": 3 * np.eye(5)}, 0.23, 1.51),
    ({"prior": "reference"}, 0.48, 1.12),
    ({"prior": "modified-reference"}, 0.47, 1.11),
    ({"prior": "uniform"}, 0.50, 1.24),
    ({"prior": "jeffreys"}, 1.74, 1.75),
    ({"prior": "constant"}, 7.19, 7.19),
]


@pytest.fixture(scope="module")
def samples():
    rows = np.random.default_rng(1).normal(size=(REPLICATES, 13, 5))
    return [
        (truth, [wb.Observations(one * np.sqrt(truth), mean=0) for one in rows])
        for truth in (np.ones(5), SPREAD)
    ]


@pytest.mark.parametrize(("prior", "at_identity", "at_spread"), CELLS)
def test_published_risks(samples, prior, at_identity, at_spread):
    model = wb.ShrinkageInverseWishart(**prior, **SHORT)
    for (truth, tables), published in zip(samples, (at_identity, at_spread), strict=True):
        estimates = [model.fit(table, seed=seed).covariance for seed, table in enumerate(tables)]
        ratios = np.linalg.inv(estimates) * truth
        losses = np.trace(ratios, axis1=1, axis2=2) - np.linalg.slogdet(ratios)[1] - 5
        error = losses.std() * np.sqrt(1 / REPLICATES + 1 / PUBLISHED_REPLICATES)
        assert losses.mean() == pytest.approx(published, abs=3 * error + 0.005)
