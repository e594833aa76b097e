import dataclasses

import numpy as np
import pytest
from samples import chain_table, mixed_scales, wide_table
from scipy import integrate, optimize
from sklearn import covariance as sk

import workbench as wb
from workbench.methods.shrinkage.eigenvalue_solver import epanechnikov_hilbert
from workbench.testing import assert_agrees

CHAIN = chain_table()
TABLES = {
    "chain": CHAIN,
    "one column": CHAIN[["x1"]],
    "two columns": CHAIN[["x1", "x2"]],
    "mixed scales": mixed_scales(chain_table(80, 30)),
    "wide": wide_table(20, 50),
    "wide, mixed scales": mixed_scales(wide_table(20, 50)),
    "duplicate": CHAIN.assign(copy=CHAIN.x1),
    "known mean": wb.Observations(CHAIN, mean=0),
}
MODELS = [
    wb.LedoitWolf(),
    wb.OAS(large_p=False, standardize=True),
    wb.SchaferStrimmer(),
    wb.SchaferStrimmer(shrink_variances=False),
    wb.Stein(),
    wb.NonlinearShrinkage(),
]
REFUSALS = {
    (wb.Stein, "wide"): "needs n >= 51.*LedoitWolf",
    (wb.Stein, "wide, mixed scales"): "needs n >= 51",
    (wb.Stein, "duplicate"): "'x1', 'copy'|'x1' and 'copy'",
    (wb.NonlinearShrinkage, "duplicate"): "linearly dependent",
}


@pytest.mark.parametrize("name", ["chain", "one column", "wide", "mixed scales", "duplicate"])
@pytest.mark.parametrize(
    ("model", "reference"),
    [(wb.LedoitWolf(standardize=False), sk.ledoit_wolf), (wb.OAS(standardize=False), sk.oas)],
)
def test_equals_scikit_learn(model, reference, name):
    fit, (covariance, shrinkage) = model.fit(TABLES[name]), reference(TABLES[name])

    assert_agrees(fit, covariance, strict=True)
    assert fit.shrinkage == pytest.approx(shrinkage, abs=1e-12)
    assert wb.compare(fit, covariance * 1.01).verdict == "disagree"


def test_a_known_mean_is_scikit_learns_assume_centered():
    expected, _ = sk.ledoit_wolf(CHAIN, assume_centered=True)
    assert_agrees(wb.LedoitWolf().fit(TABLES["known mean"]), expected, strict=True)


@pytest.mark.needs_r("corpcor")
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_agrees_with_r_or_refuses(model, name):
    if refusal := REFUSALS.get((type(model), name)):
        with pytest.raises(wb.InputError, match=refusal):
            model.fit(TABLES[name])
    else:
        assert_agrees(model, TABLES[name], strict=True)


@pytest.mark.needs_r("corpcor")
def test_a_weight_one_percent_off_disagrees():
    ours, theirs = (wb.SchaferStrimmer().fit(CHAIN, backend=b) for b in ("native", "corpcor"))
    altered = dataclasses.replace(theirs, shrinkage=theirs.shrinkage * 1.01)
    assert wb.compare(ours, altered).verdict == "disagree"


@pytest.mark.needs_r("Iso")
def test_stein_is_the_isotonic_regression_of_its_reciprocals():
    table, dof, p = wide_table(22, 12), 21, 12
    values = np.linalg.eigvalsh(table.cov())[::-1]
    gaps = values[:, None] - values + np.diag(np.full(p, np.inf))
    alpha = dof - p + 1 + 2 * values * (1 / gaps).sum(axis=1)
    pooled = wb.run_r("Iso::pava(y, w)", y=alpha / (dof * values), w=values)

    shrunk = np.linalg.eigvalsh(wb.Stein().fit(table).covariance)[::-1]

    assert (alpha < 0).any()
    np.testing.assert_allclose(shrunk, 1 / pooled, rtol=1e-10)


@pytest.mark.parametrize("gap", [0, 1e-13, 1e-7])
def test_stein_pools_tied_eigenvalues(gap):
    given = np.diag(2 + gap * np.arange(4))
    fit = wb.Stein().fit(wb.Covariance(given, n=21))
    np.testing.assert_allclose(fit.covariance, np.diag(given).mean() * 21 / 20 * np.eye(4))


def test_risks_match_ledoit_and_wolf_2004_table_2():
    """The design is inferred: log-normal eigenvalues scaled to mean 1 and variance 1/2 exactly."""
    rng, n, p, replicates = np.random.default_rng(2004), 40, 20, 1000
    published = {
        wb.LedoitWolf(standardize=False): (0.2723, 0.0013),
        wb.Stein(standardize=False): (0.3076, 0.0014),
    }
    losses = {model: [] for model in published}
    for _ in range(replicates):
        z = rng.normal(size=p)

        def spectrum(spread, z=z):
            return np.exp(spread * z) / np.exp(spread * z).mean()

        truth = spectrum(optimize.brentq(lambda s, f=spectrum: f(s).var() - 0.5, 0, 10))
        data = wb.Observations(rng.normal(size=(n, p)) * np.sqrt(truth), mean=0)
        for model, found in losses.items():
            found.append(((model.fit(data).covariance - np.diag(truth)) ** 2).sum() / p)

    for model, (risk, error) in published.items():
        own_error = np.std(losses[model], ddof=1) / np.sqrt(replicates)
        print(model, np.mean(losses[model]), own_error)
        assert abs(np.mean(losses[model]) - risk) < 3 * np.hypot(error, own_error)


@pytest.mark.parametrize("x", [0.3, -2.0, np.sqrt(5), 4.0, 9.9, 10.1, -300.0, 1e9])
def test_the_hilbert_transform_equals_its_integral(x):
    def kernel(t):
        return 0.75 / np.sqrt(5) * (1 - t * t / 5) / np.pi

    ends = -np.sqrt(5), np.sqrt(5)
    if abs(x) < np.sqrt(5):
        expected, _ = integrate.quad(kernel, *ends, weight="cauchy", wvar=x)
    else:
        expected, _ = integrate.quad(lambda t: kernel(t) / (t - x), *ends)

    assert epanechnikov_hilbert(np.array([x]))[0] == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize(("n", "p"), [(450, 150), (100, 200)])
def test_nonlinear_shrinkage_nearly_reaches_the_best_eigenvalues(n, p):
    truth = np.repeat([1.0, 3.0, 10.0], [p // 5, 2 * p // 5, 2 * p // 5])
    rows = np.random.default_rng(5).normal(size=(n, p)) * np.sqrt(truth)
    sample = np.cov(rows.T)
    vectors = np.linalg.eigh(sample)[1]
    oracle = vectors * (truth @ vectors**2) @ vectors.T

    def regret(estimate):
        return ((estimate - oracle) ** 2).sum()

    assert regret(wb.NonlinearShrinkage().fit(rows).covariance) < 0.05 * regret(sample)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (wb.LedoitWolf(), wb.Covariance(np.eye(3), n=9), "needs the observations.*OAS"),
        (wb.SchaferStrimmer(), CHAIN[:2], "needs 3 rows"),
        (wb.OAS(), wb.Covariance(np.eye(3)), "sample size"),
        (wb.NonlinearShrinkage(), CHAIN[:12], "needs n >= 13"),
        (wb.NonlinearShrinkage(), wide_table(20, 30).iloc[[0, *range(19)]], "has rank 18"),
    ],
)
def test_unsuitable_input_is_refused(model, data, message):
    with pytest.raises(wb.InputError, match=message):
        model.fit(data)
