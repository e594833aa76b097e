"""Principal components, canonical correlation, tests of independence and discriminant analysis."""

# %%
import itertools
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

import workbench as wb

Array = NDArray[Any]

lab = wb.Lab("lab14_multivariate")
papers = list(lab.inputs["s"].columns)
marks = wb.Covariance(lab.inputs["s"].to_numpy(), int(lab.inputs["n"]), names=papers)

# %% Principal components
components = wb.PCA().fit(marks)
lab.result("component_variances", components.variances)
lab.result("loadings", components.loadings)
if lab.live:
    lab.crosschecked("the students' scores", wb.crosscheck(wb.PCA(), wb.load_example("marks")))
components.plot()

# %% Canonical correlation
closed_book = papers[:2]
canonical = wb.CCA(closed_book).fit(marks)
wilks = wb.BlockIndependenceTest(closed_book).fit(marks)
lab.result("canonical_correlations", canonical.correlations)
lab.result("closed_book_coefficients", canonical.first_coefficients)
lab.result("open_book_coefficients", canonical.second_coefficients)
lab.result("wilks_statistic", wilks.statistic)
print(f"Wilks's statistic is {wilks.statistic:.1f} on {wilks.df} df: p = {wilks.p_value:.1g}")
canonical

# %% Tests of independence
marginal = wb.IndependenceTest().fit(marks)
partial = wb.ConditionalIndependenceTest().fit(marks)
pairs = np.tril_indices(len(papers), -1)
lab.result("correlation_t", marginal.statistic[pairs])
lab.result("partial_correlation_p_value", partial.p_value[pairs])
lab.result("bartlett_statistic", wb.MutualIndependenceTest().fit(marks).statistic)

edges = [*itertools.combinations(papers[:3], 2), *itertools.combinations(papers[2:], 2)]
butterfly = wb.GraphFitTest(edges, tol=1e-12).fit(marks)
lab.result("butterfly_deviance", [butterfly.deviance, butterfly.df])
lab.claim(
    "Every pair of marks is correlated, and yet the butterfly graph fits",
    marginal.adjusted_p_value[pairs].max() < 0.05 < butterfly.p_value,
    f"largest Holm-adjusted p-value {marginal.adjusted_p_value[pairs].max():.1g}; the graph has "
    f"deviance {butterfly.deviance:.3f} on {butterfly.df} df, p = {butterfly.p_value:.2f}",
)
pd.DataFrame(
    {
        "correlation": marginal.correlation[pairs],
        "marginal p-value": marginal.p_value[pairs],
        "partial correlation": partial.correlation[pairs],
        "partial p-value": partial.p_value[pairs],
    },
    index=[f"{papers[j]} and {papers[i]}" for i, j in zip(*pairs, strict=True)],
).round(4)

# %% Do the tests keep their level?
stream = wb.RRandom(lab.seed)
tests = [
    wb.MutualIndependenceTest().fit(stream.rnorm(300).reshape(10, 30).T)
    for _ in range(int(lab.inputs["null_replicates"]))
]
null = np.array([[test.deviance, test.statistic] for test in tests]).T
lab.result("null_statistics", null)

law = stats.chi2(tests[0].df)
plain, corrected = (null > law.isf(0.05)).mean(axis=1)
margin = 3.3 * np.sqrt(0.05 * 0.95 / len(tests))
lab.claim(
    "The plain deviance rejects too often, and Bartlett's correction nearly cures it",
    plain > 0.05 + margin and abs(corrected - 0.05) < margin,
    f"{plain:.1%} and {corrected:.1%} of {len(tests):,} true hypotheses rejected at 5%",
)

figure, ax = plt.subplots(figsize=(8, 3.2), layout="constrained")
grid = np.linspace(15, 100, 200)
for name, values in zip(["deviance", "with Bartlett's correction"], null, strict=True):
    ax.hist(values, grid[::8].tolist(), density=True, alpha=0.45, label=name)
ax.plot(grid, law.pdf(grid), "k", label="χ²(45)")
ax.axvline(law.isf(0.05), color="k", linestyle=":", label="5% critical value")
ax.set(xlabel="statistic", ylabel="density", title="Ten independent variables, 30 rows")
ax.legend()
plt.show()

# %% Discriminant analysis
flowers, species = lab.inputs["flowers"], lab.inputs["species"]
# MASS uses the unbiased divisors.
linear = wb.LinearDiscriminant(species, unbiased=True).fit(flowers)
quadratic = wb.QuadraticDiscriminant(species, unbiased=True).fit(flowers)
lab.result("linear_posterior", linear.posterior)
lab.result("fisher_directions", linear.directions)
lab.result("quadratic_posterior", quadratic.posterior)
figure = linear.plot()
figure.suptitle("Simulated flowers along Fisher's two directions")
figure

# %% A better covariance gives a better rule
stream = wb.RRandom(140)
group = np.repeat([0, 1], 30)
replicates, dimensions = int(lab.inputs["rule_replicates"]), lab.inputs["dimensions"].astype(int)


def population(p: int) -> tuple[Array, Array]:
    """The difference of the two means, and the common covariance."""
    return 1.0 * (np.arange(p) < 5), 0.3 ** np.abs(np.subtract.outer(range(p), range(p)))


def design(p: int) -> Callable[[int, int], tuple[Array, int]]:
    """A study's seeds are consecutive, so it meets each of R's samples once."""
    shift, sigma = population(p)
    noise = stream.rnorm(replicates * p * 60).reshape(replicates, p, 60).transpose(0, 2, 1)
    samples = noise @ wb.cholesky(sigma).T + np.outer(group, shift)
    return lambda n, seed: (samples[seed % replicates], p)


def error_rates(fit: wb.DiscriminantFit, p: int) -> dict[str, float]:
    shift, sigma = population(p)
    w = np.linalg.solve(fit.covariances[0], fit.means[1] - fit.means[0])
    cut = w @ fit.means.mean(axis=0)
    true = stats.norm.cdf(np.array([-cut, cut - w @ shift]) / np.sqrt(w @ sigma @ w)).mean()
    return {"true": true, "training": fit.training_error}


rules = {
    "S": wb.LinearDiscriminant(group),
    "Ledoit–Wolf": wb.LinearDiscriminant(group, estimator=wb.LedoitWolf()),
}
designs = {p: design(p) for p in dimensions}
study = wb.Study(designs, rules, n=60, replicates=replicates, metrics=error_rates, seed=lab.seed)
outcome = study.run()
rates = outcome.table()["mean"].to_numpy().reshape(len(dimensions), len(rules), 2)
true, training = rates[..., 0], rates[..., 1]
lab.result("error_rates", true)

excess = outcome.differences("Ledoit–Wolf").query("metric == 'true'").iloc[-1]
lab.claim(
    "Shrinkage improves the linear rule when p is close to n",
    excess["mean"] > 4 * excess["mc_error"],
    f"at p = {dimensions[-1]}, n = 60 the error rate is {true[-1, 0]:.1%} with S "
    f"and {true[-1, 1]:.1%} with Ledoit–Wolf",
)

best = [
    stats.norm.cdf(-np.sqrt(shift @ np.linalg.solve(sigma, shift)) / 2)
    for shift, sigma in map(population, dimensions)
]
figure, ax = plt.subplots(figsize=(8, 3.8), layout="constrained")
for k, name in enumerate(rules):
    ax.plot(dimensions, true[:, k], "o-", color=f"C{k}", label=f"{name}: true error")
    ax.plot(dimensions, training[:, k], ":", color=f"C{k}", label=f"{name}: training error")
ax.plot(dimensions, best, "--", color="0.4", label="best possible")
ax.set(xlabel="number of variables p", ylabel="error rate", ylim=(0, 0.5), title="60 training rows")
ax.legend(ncols=2, fontsize=9, loc="upper left")
plt.show()
