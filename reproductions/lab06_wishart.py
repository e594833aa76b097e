"""Maximum likelihood, the Wishart law and conjugate posteriors."""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import integrate, optimize, special, stats

import workbench as wb

lab = wb.Lab("lab06_wishart")

# %% Maximum likelihood
x = lab.inputs["x"]
n, p = x.shape


def decaying(p: int) -> NDArray[np.float64]:
    return np.asarray(0.5 ** np.abs(np.subtract.outer(range(p), range(p))))


sigma = decaying(p)
mle = wb.SampleCovariance().fit(x)
lab.result("mle", mle.covariance)
lab.result("log_likelihood_at_truth", wb.log_likelihood(x, sigma, mean=0))
lab.result("log_likelihood_at_mle", wb.log_likelihood(x, mle))
mle.to_frame("covariance").round(3)

# %% [markdown]
# The lecture keeps the product over rows after pooling them, and drops the sum from the identity.
# SciPy's density, row by row, is the judge.

# %%
rows = x.to_numpy()
pooled = n * (mle.covariance + np.outer(rows.mean(axis=0), rows.mean(axis=0)))
constant = -n / 2 * np.log(np.linalg.det(2 * np.pi * sigma))
exponent = -np.trace(np.linalg.solve(sigma, pooled)) / 2
lab.erratum(
    "The pooled likelihood has no product over rows (log-likelihood)",
    printed=constant + n * exponent,
    correct=constant + exponent,
    truth=stats.multivariate_normal(cov=sigma).logpdf(rows).sum(),
)
lab.erratum(
    "The scatter identity needs its sum over rows (trace of its left side)",
    printed=rows[0] @ rows[0],
    correct=np.sum(rows**2),
    truth=np.trace(pooled),
)

# %% The Wishart and inverse Wishart laws
b, df, press_index = lab.inputs["b"], 5, 8
wishart, inverse_wishart = wb.Wishart(df, b), wb.InverseWishart.from_press(press_index, b)
points = np.moveaxis(lab.inputs["points"], 2, 0)
lab.result("wishart_log_density", wishart.log_density(points))
lab.result("inverse_wishart_log_density", inverse_wishart.log_density(points))

upper = np.triu_indices(2)
entries = wishart.sample(int(lab.inputs["draws"]), seed=lab.seed)[:, *upper]
for name, values, exact in [
    ("wishart_mean", entries, wishart.mean),
    ("wishart_variance", (entries - entries.mean(axis=0)) ** 2, wishart.variance),
]:
    lab.result(name, values.mean(axis=0), standard_error=stats.sem(values), exact=exact[upper])

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
grid = np.linspace(0, 40, 200)
left.hist(entries[:, 0], grid[::4].tolist(), density=True, color="0.8", label="draws")
left.plot(grid, stats.chi2(df, scale=b[0, 0]).pdf(grid), label="B₁₁ χ²(5)")
left.set(xlabel="W₁₁", ylabel="density", title="A diagonal entry is a scaled χ²")
left.legend()
right.hist(entries[:, 1], 50, range=(-10, 20), density=True, color="0.8")
right.axvline(wishart.mean[0, 1], label="mean 5 B₁₂")
right.set(xlabel="W₁₂", ylabel="density", title="An off-diagonal entry is skewed")
right.legend()
plt.show()

# %% [markdown]
# A density must integrate to 1. At p = 2 we can check, on a grid over two log variances and the
# correlation's Fisher transform. The lecture's two normalising constants both fail.

# %%
steps = 0.35, 0.2
logs, fisher = np.arange(-7, 9, steps[0]), np.arange(-4.5, 4.6, steps[1])
first, second, r = map(np.ravel, np.meshgrid(np.exp(logs), np.exp(logs), np.tanh(fisher)))
cross = r * np.sqrt(first * second)
matrices = np.column_stack([first, cross, cross, second]).reshape(-1, 2, 2)
volumes = (first * second) ** 1.5 * (1 - r**2) * steps[0] ** 2 * steps[1]

mass = np.sum(wishart.density(matrices) * volumes)
lab.erratum(
    "The Wishart constant has |B|^(ν/2), not |B| (total mass)",
    printed=mass * np.linalg.det(b) ** (df / 2 - 1),
    correct=mass,
    truth=1,
    tol=1e-5,
)
mass = np.sum(inverse_wishart.density(matrices) * volumes)
gamma_ratio = np.exp(special.multigammaln(df / 2, 2) - special.multigammaln(press_index / 2, 2))
lab.erratum(
    "The inverse Wishart constant has Γₚ((m − p − 1)/2), not Γₚ(m/2) (total mass)",
    printed=mass * gamma_ratio,
    correct=mass,
    truth=1,
    tol=1e-5,
)

# %% [markdown]
# Which indices m give a law at all? The mass is finite only if each far decade of variances holds
# less than the one before. At p = 1 we solve for the m at which it stops shrinking.


# %%
def decade_ratio(index: float) -> float:
    near, far = (
        integrate.quad(lambda v: v ** (-index / 2) * np.exp(-0.5 / v), start, 10 * start)[0]
        for start in (1e10, 1e11)
    )
    return float(far / near)


dimension = 1
lab.erratum(
    "The inverse Wishart needs m > 2p, not m > p − 1 (the bound at p = 1)",
    printed=dimension - 1,
    correct=2 * dimension,
    truth=optimize.brentq(lambda index: decade_ratio(index) - 1, 0.1, 3),
)

# %% The conjugate posterior
posterior = wb.NormalWishart(df=6, scale=2, prior_mean=0, prior_count=2).fit(x)
lab.result("log_evidence", [posterior.log_evidence] * 3)
lab.result("posterior_mean_of_mu", posterior.mean)
lab.result("posterior_mean_of_sigma", posterior.covariance)
lab.result("variance_intervals", [np.diag(end) for end in posterior.interval()], tol=1e-8)
posterior.plot()

# %% Jeffreys's prior, and a known mean
jeffreys = wb.Jeffreys().fit(x)
known = wb.ZeroMeanWishart(df=6, scale=2).fit(wb.Observations(x, mean=0))
lab.result("jeffreys_mean", jeffreys.covariance)
lab.result("zero_mean_posterior_mean", known.covariance)

fits = {"maximum likelihood": mle, "conjugate": posterior, "Jeffreys": jeffreys, "μ = 0": known}
variances = {"truth": np.diag(sigma)} | {name: np.diag(f.covariance) for name, f in fits.items()}
pd.DataFrame(variances, index=[f"variance of {name}" for name in x]).round(3)

# %% [markdown]
# With the first column alone, prior × likelihood can be summed on a grid with no theory at all.
# That settles the lecture's scale for Jeffreys's posterior, and its index for the zero-mean one.

# %%
column = rows[:, :1]
v = np.exp(np.linspace(-8, 10, 200))
means = column.mean() + np.outer(np.linspace(-3, 3, 61), np.sqrt(v))
likelihood = stats.norm.pdf(column[..., None], means, np.sqrt(v)).prod(axis=0)
# The prior is 1 / v, and a cell's area is proportional to v in one direction and √v in the other.
weights = likelihood.sum(axis=0) / v * v**1.5
lab.erratum(
    "Jeffreys's posterior has scale nS, not (n − 1)S (posterior mean at p = 1)",
    printed=wb.InverseWishart(n - 1, [[(n - 1) * column.var()]]).mean.item(),
    correct=wb.Jeffreys().fit(column).covariance.item(),
    truth=np.average(v, weights=weights),
)

prior_df = 3
single = wb.ZeroMeanWishart(df=prior_df, scale=1).fit(wb.Observations(column, mean=0))
prior = stats.invgamma.pdf(v, prior_df / 2, scale=1 / 2)
weights = stats.norm.pdf(column, 0, np.sqrt(v)).prod(axis=0) * prior * v
lab.erratum(
    "The zero-mean posterior has index ν₀ + n + p + 1, not ν₀ + n (posterior mean at p = 1)",
    printed=wb.InverseWishart.from_press(prior_df + n, single.scale).mean.item(),
    correct=single.covariance.item(),
    truth=np.average(v, weights=weights),
)

# %% Concentration, and its limits
stream = wb.RRandom(60)


def distance(n: int, p: int) -> float:
    """The mean over the very samples that R drew."""
    truth, found = decaying(p), []
    for _ in range(int(lab.inputs["replicates"])):
        sample = stream.rnorm(n * p).reshape(p, n).T @ wb.cholesky(truth).T
        fit = wb.ZeroMeanWishart(df=p + 2, scale=1).fit(wb.Observations(sample, mean=0))
        spread = wb.InverseWishart(fit.df, fit.scale).variance.sum()
        found.append(np.sum((fit.covariance - truth) ** 2) + spread)
    return float(np.mean(found) / np.sum(truth**2))


sizes, dimensions = np.array([20, 40, 80, 160]), np.array([5, 10, 20, 40, 80])
fixed = np.array([distance(size, 5) for size in sizes])
growing = np.array([distance(size, size // 2) for size in sizes])
by_p = np.array([distance(80, size) for size in dimensions])
lab.result("distance_with_p_fixed", fixed)
lab.result("distance_with_p_half_n", growing)
lab.result("distance_with_n_fixed", by_p)

slope = np.polyfit(np.log(sizes), np.log(fixed), 1)[0]
lab.claim(
    "With p fixed, the conjugate posterior concentrates at the truth at the rate 1/n",
    abs(slope + 1) < 0.25,
    f"squared distance {fixed[0]:.3f} at n = 20 and {fixed[-1]:.3f} at n = 160; "
    f"log-log slope {slope:.2f}",
)
lab.claim(
    "It deteriorates as p/n grows, and does not concentrate when p = n/2",
    (np.diff(by_p) > 0).all() and growing[-1] > 0.75 * growing[0],
    f"at n = 80, from {by_p[0]:.2f} (p = 5) to {by_p[-1]:.2f} (p = 80); "
    f"with p = n/2, {growing[0]:.2f} at n = 20 and {growing[-1]:.2f} at n = 160",
)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
left.loglog(sizes, fixed, "o-", label="p = 5")
left.loglog(sizes, growing, "o-", label="p = n / 2")
left.set(xlabel="n", ylabel="relative squared distance", title="More rows help only if p lags")
left.set_xticks(sizes, map(str, sizes))
left.set_yticks([0.05, 0.1, 0.2, 0.5, 1], ["0.05", "0.1", "0.2", "0.5", "1"])
left.minorticks_off()
left.legend()
right.plot(dimensions / 80, by_p, "o-", color="C2", label="posterior, n = 80")
right.axhline(1, color="0.5", linestyle=":", label="guessing zero")
right.set(xlabel="p / n", ylabel="relative squared distance", title="The price of more variables")
right.legend(loc="lower right")
plt.show()
