"""The shrinkage inverse Wishart prior, and Table 5 of Berger, Sun and Song (2020)."""

# %%
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import integrate, special, stats

import workbench as wb

lab = wb.Lab("lab13_shrinkage_wishart")
# Thousands of tiny fits gain nothing from threads.
wb.set_threads(1)


# %% A prior that does not repel eigenvalues
def mean_eigenvalue(repulsion: float) -> float:
    """Under (l₁l₂)⁻⁴ exp(-2/l₁ - 2/l₂) |l₁ - l₂|^repulsion.

    With l₁ = t(1 + u) and l₂ = t(1 - u), the integral over t is a gamma function.
    """

    def moment(order: int) -> float:
        shape = 6 - repulsion - order
        over_u, _ = integrate.quad(
            lambda u: (1 - u**2) ** (shape - 4), 0, 1, weight="alg", wvar=(repulsion, 0)
        )
        return float(special.gamma(shape) / 4**shape * over_u)

    return moment(1) / moment(0)


weighted = lab.inputs["weighted"]
lab.result("mean eigenvalue at b = 1/2", mean_eigenvalue(1 - 0.5))
lab.erratum(
    "The eigenvalue-gap prior is printed without its measure. It is a density in the entries of Σ, "
    "and read as one in the eigenvalues it is another law (mean eigenvalue at b = ½)",
    printed=mean_eigenvalue(-0.5),
    correct=mean_eigenvalue(1 - 0.5),
    truth=weighted["estimate"],
    tol=4 * weighted["se"],
)
inverse_wishart, inverse_gamma = stats.invwishart(5, 4 * np.eye(2)), stats.invgamma(3, scale=2)
ends = [mean_eigenvalue(1 - b) for b in (0, 1)]
known = [inverse_wishart.mean()[0, 0], inverse_gamma.mean()]
lab.claim(
    "At b = 0 and b = 1 the mean eigenvalue is the inverse Wishart's and the inverse gamma's",
    np.allclose(ends, known, rtol=1e-7),
    f"quadrature {ends[0]:.6f} and {ends[1]:.6f}; those laws {known[0]:g} and {known[1]:g}",
)

grid = np.linspace(0.02, 2.5, 200)
first, second = np.meshgrid(grid, grid)
independent = inverse_gamma.pdf(first) * inverse_gamma.pdf(second)
figure, axes = plt.subplots(1, 3, figsize=(9, 3.8), sharey=True, layout="constrained")
for ax, b in zip(axes, (0, 0.5, 1), strict=True):
    ax.contourf(first, second, independent * np.abs(first - second) ** (1 - b), 12, cmap="Blues")
    ax.set(title=f"b = {b}", xlabel="one eigenvalue", aspect="equal")
axes[0].set_ylabel("the other eigenvalue")
figure.suptitle("The prior density of the eigenvalues: the trench along equality fills in")
plt.show()

# %% The posterior mean
priors: dict[str, dict[str, Any]] = {
    "IW": {"a": 8.3228, "b": 0, "scale": 4.6457},
    "SIW": {"a": 3.5, "b": 1, "scale": 3.0},
}
for name in ("reference", "modified-reference", "uniform", "jeffreys", "constant"):
    priors[name] = {"prior": name}

x = lab.inputs["x"]
p = x.shape[1]
values, vectors = wb.spectral(x.T @ x / len(x))
# Turned to its principal axes, the sample has a diagonal posterior mean.
turned = wb.Observations(x @ vectors, mean=0)
spectra = {"sample": values}
for name, prior in priors.items():
    fit = wb.ShrinkageInverseWishart(**prior, draws=4000).fit(turned, seed=lab.seed)
    spectra[name] = np.diag(fit.covariance)
    error = np.diag(fit.monte_carlo_error("covariance")) if fit.run.chains else None
    lab.result(f"eigenvalues, {name}", spectra[name], standard_error=error)

eigenvalues = pd.DataFrame(spectra, index=range(1, p + 1))
figure, ax = plt.subplots(figsize=(7.5, 3.6), layout="constrained")
for name in spectra:
    ax.plot(eigenvalues[name], [name] * p, "o-", color="C0" if name != "sample" else "black")
ax.axvline(1, color="grey", linestyle="--", label="the true eigenvalues")
ax.set(xscale="log", xlabel="eigenvalues of the posterior mean", title="One sample: p = 5, n = 13")
ax.invert_yaxis()
ax.legend()
plt.show()

condition = eigenvalues.max() / eigenvalues.min()
lab.claim(
    "The reference prior pulls the sample eigenvalues together, and Jeffreys's does not",
    condition["reference"] < condition["sample"] / 2
    and np.isclose(condition["jeffreys"], condition["sample"]),
    "largest over smallest: "
    + ", ".join(f"{name} {condition[name]:.1f}" for name in ("sample", "jeffreys", "reference")),
)

# %% The published table
truths = {"identity": np.ones(p), "spread": np.array([33.0, 25, 17, 9, 1])}
sizes = [13, 25, 50]
# Berger, Sun and Song (2020), Table 5, at p = 5.
published = pd.DataFrame(
    [
        [0.78, 0.23, 0.48, 0.47, 0.50, 1.74, 7.19],
        [0.54, 0.16, 0.23, 0.22, 0.23, 0.72, 1.04],
        [0.30, 0.09, 0.10, 0.10, 0.11, 0.33, 0.38],
        [3.13, 1.51, 1.12, 1.11, 1.24, 1.75, 7.19],
        [1.07, 0.64, 0.55, 0.54, 0.57, 0.73, 1.04],
        [0.41, 0.30, 0.28, 0.28, 0.29, 0.33, 0.38],
    ],
    index=pd.MultiIndex.from_product([list(truths), sizes], names=["design", "n"]),
    columns=list(priors),
)


def normal_rows(variances: Any, n: int, seed: int) -> tuple[wb.Observations, Any]:
    rows = np.random.default_rng(seed).normal(size=(n, p)) * np.sqrt(variances)
    return wb.Observations(rows, mean=0), variances


def loss(fit: wb.CovarianceFit, variances: Any) -> float:
    ratio = np.linalg.inv(fit.covariance) * variances
    return float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - p)


def exact_risk(n: int, k: int) -> float:
    digammas = special.digamma((n - np.arange(p)) / 2).sum()
    return float(k * p / (n - p - 1) - p * np.log(k / 2) + digammas - p)


replicates = 3000 if lab.full else 100
study = wb.Study(
    {name: partial(normal_rows, variances) for name, variances in truths.items()},
    {
        name: wb.ShrinkageInverseWishart(**prior, draws=256 if lab.full else 64, chains=1)
        for name, prior in priors.items()
    },
    n=sizes,
    replicates=replicates,
    metrics=loss,
    seed=lab.seed,
).run()
cells = study.table().pivot(index=["design", "n"], columns="estimator")
risks, errors = (cells[column][list(priors)] for column in ("mean", "mc_error"))

exact = {
    "jeffreys": [exact_risk(n, n - p - 1) for n in sizes * 2],
    "constant": [exact_risk(n, n - 2 * p - 2) for n in sizes * 2],
}
for name in priors:
    lab.result(f"risks, {name}", risks[name], standard_error=errors[name], exact=exact.get(name))

# The paper's risks have Monte Carlo error too, and are rounded to two decimals.
combined = np.sqrt(errors**2 * (1 + replicates / 3000) + 0.01**2 / 12)
distance = ((risks - published) / combined).abs().to_numpy()
limit = stats.t.isf(0.001 / (2 * published.size), replicates - 1)
lab.claim(
    "All 42 risks are those of Table 5 in Berger, Sun and Song (2020)",
    study.failures().empty and distance.max() < limit,
    f"{replicates:,} samples a cell; the furthest is {distance.max():.1f} standard errors off, "
    f"and {limit:.1f} are allowed",
)

# %% [markdown]
# Each recomputed risk ± its standard error, with the published risk below it.

# %%
rows: dict[str, Any] = {
    "here": risks.map("{:.2f}".format) + errors.map(" ± {:.1g}".format),
    "paper": published.map("{:.2f}".format),
}
pd.concat(rows).reorder_levels([1, 2, 0]).sort_index()

# %%
figure, axes = plt.subplots(
    1, 2, figsize=(9.5, 4.2), sharex=True, sharey=True, layout="constrained"
)
for ax, design, title in zip(axes, truths, ("Σ = I", "Σ = diag(33, 25, 17, 9, 1)"), strict=True):
    for shade, n in enumerate(sizes):
        cell, places = (design, n), np.arange(len(priors))
        ax.errorbar(
            risks.loc[cell], places, xerr=2 * errors.loc[cell], fmt="o", color=f"C{shade}", ms=4
        ).set_label(f"n = {n}")
        marks = ax.scatter(published.loc[cell], places, s=170, marker="|", color="black")
    ax.set(xscale="log", xlabel="risk ± 2 standard errors", title=title)
marks.set_label("published")
axes[0].set_xticks([0.1, 0.3, 1, 3, 10], ["0.1", "0.3", "1", "3", "10"])
axes[0].set_yticks(places, list(priors))
axes[0].invert_yaxis()
figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=4)
plt.show()


# %% What to notice
def claim_lower_risk(statement: str, better: str, worse: str, designs: list[str]) -> None:
    """The two priors see the same samples, so their difference has a small error."""
    paired = study.differences(better)
    gains = paired[(paired["estimator"] == worse) & paired["design"].isin(designs)]
    weakest = (gains["mean"] / gains["mc_error"]).min()
    lab.claim(
        statement,
        weakest > 2,
        f"by {gains['mean'].min():.3f} to {gains['mean'].max():.2f}, and by at least "
        f"{weakest:.1f} paired standard errors",
    )


claim_lower_risk("SIW has less risk than IW in every row", "SIW", "IW", list(truths))
claim_lower_risk(
    "The reference prior has less risk than Jeffreys's in every row",
    "reference",
    "jeffreys",
    list(truths),
)
claim_lower_risk(
    "Far from I, the reference prior has less risk than SIW", "reference", "SIW", ["spread"]
)
