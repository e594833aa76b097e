"""The quick repair and scores of post-processed draws, against dense algebra and exact laws."""

import numpy as np
import pytest
from scipy import stats

from workbench.kernels.entrywise import banded, floored
from workbench.methods.covariance_priors.chains import lifting
from workbench.methods.covariance_priors.chains.post_processing import PushForward, common_draws


def law(p, df, width=0, units=1.0):
    rng = np.random.default_rng(p)
    loadings = rng.normal(size=(p, 2))
    root = np.linalg.cholesky(df * (loadings @ loadings.T + np.eye(p)))
    return PushForward(df, root * np.reshape(units, (-1, 1)), width, lambda draws: draws, 1e-4)


@pytest.mark.parametrize(("p", "width"), [(1, 0), (3, 1), (12, 0), (12, 4), (70, 9), (70, 69)])
@pytest.mark.parametrize("spread", [0, 4])
def test_draws_are_lifted_as_by_their_eigenvalues(p, width, spread):
    ours = law(p, 3 * p + 5, width, np.logspace(-spread, spread, p))
    dense = floored(banded(ours.unprocessed(np.random.default_rng(1), 20), width), ours.floor)
    # Either side's eigenvalue is rounded in proportion to the largest one.
    allowed = 1e-7 * ours.floor + 16 * np.spacing(np.linalg.norm(dense, 2, axis=(1, 2)).max())
    np.testing.assert_allclose(ours.draw(np.random.default_rng(1), 20), dense, 0, allowed)


def test_scores_are_normal_densities_and_need_no_dense_eigenvalues():
    ours, rng = law(70, 200, 9), np.random.default_rng(1)
    draws, rows = ours.unprocessed(rng, 4), rng.normal(size=(5, 70))
    assert (lifting._proven_shortfalls(draws, 9, ours.floor) > 0).all()
    repaired = floored(banded(draws, 9), ours.floor)
    logs = [stats.multivariate_normal(cov=draw).logpdf(rows) for draw in repaired]
    expected = np.logaddexp.reduce(logs) - np.log(4)
    np.testing.assert_allclose(ours.log_predictive(draws, rows), expected, rtol=1e-6)


@pytest.mark.parametrize(("slip", "passes"), [(0, True), (1, False)])
def test_draws_that_gain_degrees_of_freedom_stay_inverse_wishart(slip, passes):
    first = law(51, 56)
    laws = [first._replace(df=df) for df in (56, 57, 57, 64)]
    *_, draws = common_draws(laws, [1], 300)
    traces = np.einsum("ij,dji->d", first.root @ first.root.T, np.linalg.inv(draws))
    assert (stats.kstest(traces, stats.chi2(51 * (64 + slip)).cdf).pvalue > 1e-3) == passes
