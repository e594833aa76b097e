"""Spike-and-slab, beta-mixture, G-inverse-Wishart and post-processed posteriors."""

# %%
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import integrate, special, stats

import workbench as wb

lab = wb.Lab("lab12_sparse_priors")
# Fits as small as these gain nothing from threads.
wb.set_threads(1)

# %% Spike-and-slab, and what truncation does
rng = np.random.default_rng(lab.seed)
draws, edge_counts = 100_000, np.arange(4)


def chance_of_definite(edges: int, spike: float) -> float:
    """Before truncation, given that this many of the three pairs are in the slab."""
    matrices = np.zeros((draws, 3, 3))
    matrices[:, [0, 1, 2], [0, 1, 2]] = rng.exponential(2, (draws, 3))
    spread = np.where(np.arange(3) < edges, 1, spike)
    matrices[:, [1, 2, 2], [0, 0, 1]] = rng.normal(0, spread, (draws, 3))
    return float(np.mean(np.linalg.eigvalsh(matrices)[:, 0] > 0))


# Bayes's rule: truncation weights each graph by its chance of a positive definite matrix.
survival = np.array([chance_of_definite(edges, spike=0.3) for edges in range(4)])
nominal = stats.binom.pmf(edge_counts, 3, 0.5)
actual = nominal * survival / (nominal @ survival)
inclusion = actual @ edge_counts / 3
slopes = nominal * (edge_counts / 3 - inclusion) / (nominal @ survival)
error = np.sqrt(slopes**2 @ (survival * (1 - survival)) / draws)

lab.result("prior inclusion probability", inclusion, standard_error=error)
rejection = lab.inputs["inclusion"]
lab.erratum(
    "Wang's prior is printed without its truncation to positive definite matrices, which lowers "
    "the prior probability of an edge (p = 3, π = ½, s₀ = 0.3)",
    printed=nominal @ edge_counts / 3,
    correct=inclusion,
    truth=rejection["estimate"],
    tol=4 * np.hypot(error, rejection["se"]),
)

figure, ax = plt.subplots(figsize=(6.5, 3.2), layout="constrained")
ax.bar(edge_counts - 0.2, nominal, 0.4, color="silver", label="before truncation")
ax.bar(edge_counts + 0.2, actual, 0.4, label="the actual prior")
ax.set(xticks=edge_counts, xlabel="edges", ylabel="probability")
ax.set_title("Truncation favours sparse graphs")
ax.legend()
plt.show()

# %% A posterior without a Markov chain
small = wb.Observations(lab.inputs["small"], mean=0)
settings: dict[str, Any] = {"standardize": False, "draws": 5000}
models: dict[str, Any] = {
    "normal spike": wb.SpikeSlabCovariance(spike=0.3, edge_prior=0.5, **settings),
    "point mass": wb.SpikeSlabCovariance(spike=0, edge_prior=0.5, **settings),
    "normal spike on the precision": wb.SpikeSlabPrecision(spike=0.3, edge_prior=0.5, **settings),
    "beta mixture": wb.BetaMixture(tau=0.3, **settings),
}


def diff_mean(name: str, fit: wb.PosteriorFit, quantity: str, entries: Any) -> None:
    errors = fit.monte_carlo_error(quantity)
    lab.result(name, getattr(fit, quantity)[entries], standard_error=errors[entries])


pairs, entries = ([0, 0, 1], [1, 2, 2]), ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])
fits = {name: model.fit(small, seed=lab.seed) for name, model in models.items()}
chances = {}
for name, fit in fits.items():
    diff_mean(f"{name}: mean", fit, "precision" if "precision" in name else "covariance", entries)
    if name != "beta mixture":
        diff_mean(f"{name}: edges", fit, "edge_probability", pairs)
        chances[name] = fit.edge_probability[pairs]

# %% [markdown]
# Each pair's posterior probability of the slab. Their sample correlations are 0.7, 0 and 0.3.

# %%
pd.DataFrame(chances, index=["(1, 2)", "(1, 3)", "(2, 3)"]).T.round(3)

# %%
names = ["normal spike", "point mass", "beta mixture"]
absent = {name: fits[name].draws("covariance")[..., 0, 2].ravel() for name in names}
zeros = {name: np.mean(values == 0) for name, values in absent.items()}
lab.claim(
    "Wang's spike is a narrow normal, not a point mass: only the latter gives exact zeros",
    zeros["normal spike"] == 0 < zeros["point mass"],
    "share of the draws with σ₁₃ = 0: " + ", ".join(f"{n} {z:.2f}" for n, z in zeros.items()),
)

figure, axes = plt.subplots(1, 3, figsize=(9.5, 3), sharey=True, layout="constrained")
for ax, (name, values) in zip(axes, absent.items(), strict=True):
    ax.hist(values, np.linspace(-1.5, 1.5, 60), weights=np.full(len(values), 1 / len(values)))
    ax.set(title=name, xlabel="σ₁₃")
axes[0].set_ylabel("share of the draws")
figure.suptitle("Three posteriors of a covariance that is zero in the sample")
plt.show()

# %% Known zeros: the G-inverse-Wishart
x, truth = wb.Observations(lab.inputs["x"], mean=0), lab.inputs["truth"]
n, p = lab.inputs["x"].shape
graph = (truth != 0) & ~np.eye(p, dtype=bool)
# On a symmetric matrix, this is R's order for the upper triangle.
triangle = np.tril_indices(p)

delta, prior_scale = 3, 10 * np.eye(p)
model = wb.GInverseWishart(graph, delta=delta, scale=prior_scale, draws=2000, keep_draws=True)
known = model.fit(x, seed=lab.seed)
diff_mean("G-inverse-Wishart: mean", known, "covariance", triangle)

traces = np.sum(np.linalg.inv(known.draws("covariance")) * (prior_scale + n * x.covariance), (2, 3))
batches = traces.reshape(80, -1).mean(axis=1)
lab.result(
    "G-inverse-Wishart: trace",
    batches.mean(),
    standard_error=stats.sem(batches),
    exact=p * (delta + n + 2 * p - 2) - graph.sum(),
)
known.edges().round(3)

# %% [markdown]
# The exponent matters. With −(δ + 2)/2 in place of −(δ + 2p)/2, the density need not have a finite
# integral. Take the complete graph with p = 2, δ = 2 and U = I, and integrate over the matrices
# whose eigenvalues are below a bound. The change to eigenvalues has the Jacobian π |l₁ − l₂|.


# %%
def mass(exponent: float, bound: float) -> float:
    def density(log_smaller: float, log_larger: float) -> float:
        smaller, larger = np.exp(log_smaller), np.exp(log_larger)
        kernel = (smaller * larger) ** (exponent + 1) * np.exp(-0.5 / smaller - 0.5 / larger)
        return float(np.pi * (larger - smaller) * kernel)

    # Below e⁻⁶ the density underflows to nothing.
    return float(integrate.dblquad(density, -6, np.log(bound), -6, lambda larger: larger)[0])


bounds = 10.0 ** np.array([0, 1, 2, 4, 8, 12])
printed = [mass(-(2 + 2) / 2, bound) for bound in bounds]
correct = [mass(-(2 + 2 * 2) / 2, bound) for bound in bounds]
lab.erratum(
    "The G-inverse-Wishart exponent is −(δ + 2p)/2, not −(δ + 2)/2 (mass up to eigenvalues of "
    "10¹² at p = 2 and δ = 2, against the inverse Wishart's constant)",
    printed=printed[-1],
    correct=correct[-1],
    truth=2**3 * np.exp(special.multigammaln(3 / 2, 2)),
    tol=1e-6,
)
growth = np.diff(printed[-3:])
lab.claim(
    "With the printed exponent the mass grows like the logarithm of the bound, without limit",
    growth[0] > 1 and np.isclose(growth[0], growth[1], rtol=0.01),
    f"it gains {growth[0]:.1f} from 10⁴ to 10⁸, and {growth[1]:.1f} from there to 10¹²",
)

figure, ax = plt.subplots(figsize=(6.5, 3.2), layout="constrained")
ax.semilogx(bounds, printed, "o-", color="C3", label="exponent −(δ + 2)/2")
ax.semilogx(bounds, correct, "o-", label="exponent −(δ + 2p)/2")
ax.set(
    xlabel="bound on the eigenvalues", ylabel="mass", title="Only one of these is a proper prior"
)
ax.legend()
plt.show()

# %% Post-processed posteriors
settings = {"df": p + 1, "standardize": False, "draws": 2000}
banded = wb.BandedPosterior(1, **settings).fit(x, seed=lab.seed)
thresholded = wb.ThresholdedPosterior(0.25, **settings).fit(x, seed=lab.seed)
diff_mean("banded: mean", banded, "covariance", triangle)
diff_mean("thresholded: mean", thresholded, "covariance", triangle)

shown = {
    "truth": truth,
    "sample covariance": x.covariance,
    "G-inverse-Wishart": known.covariance,
    "banded": banded.covariance,
    "thresholded": thresholded.covariance,
}
figure, axes = plt.subplots(1, 5, figsize=(10, 2.4), layout="constrained")
for ax, (name, matrix) in zip(axes, shown.items(), strict=True):
    image = ax.imshow(matrix, cmap="RdBu", vmin=-1.2, vmax=1.2)
    ax.set(title=name, xticks=[], yticks=[])
figure.colorbar(image, ax=axes, shrink=0.7, label="covariance")
plt.show()

# %% Which is best?
neighbours = np.eye(12, k=1) + np.eye(12, k=-1)
band = np.eye(12) + 0.4 * neighbours


def band_rows(n: int, seed: int) -> tuple[wb.Observations, Any]:
    rows = np.random.default_rng(seed).normal(size=(n, len(band))) @ np.linalg.cholesky(band).T
    return wb.Observations(rows, mean=0), band


def squared_error(fit: wb.CovarianceFit, truth: Any) -> float:
    return float(np.sum((fit.covariance - truth) ** 2))


short: dict[str, Any] = {"draws": 1000 if lab.full else 200, "chains": 1}
searching = {
    "spike-and-slab": wb.SpikeSlabCovariance(**short),
    "beta mixture": wb.BetaMixture(**short),
    "thresholded": wb.ThresholdedPosterior(np.sqrt(np.log(12) / 100) * 1.5, **short),
}
told = {
    "G-inverse-Wishart": wb.GInverseWishart(neighbours, **short),
    "banded": wb.BandedPosterior(1, **short),
}
study = wb.Study(
    {"band, p = 12": band_rows},
    {"sample covariance": wb.SampleCovariance(), **searching, **told},
    n=100,
    replicates=100 if lab.full else 20,
    metrics=squared_error,
    seed=lab.seed,
).run()


def in_standard_errors(better: str, worse: str) -> float:
    paired = study.differences(better).set_index("estimator")
    return float((paired["mean"] / paired["mc_error"])[worse])


gains = [in_standard_errors(name, "sample covariance") for name in searching | told]
risks = study.table().set_index("estimator")["mean"]
lab.claim(
    "Every sparse posterior has less squared error than the sample covariance",
    study.failures().empty and min(gains) > 3,
    ", ".join(f"{name} {risk:.2f}" for name, risk in risks.items())
    + f"; each gain is at least {min(gains):.1f} paired standard errors",
)
gains = [in_standard_errors(better, worse) for better in told for worse in searching]
lab.claim(
    "Both posteriors that are told the zeros beat all three that look for them",
    min(gains) > 2,
    f"by at least {min(gains):.1f} paired standard errors",
)

figure, ax = plt.subplots(figsize=(7, 3), layout="constrained")
colours = ["silver", *["C0"] * len(searching), *["C1"] * len(told)]
bars = ax.barh(risks.index, risks, xerr=2 * study.table()["mc_error"], color=colours)
ax.legend([bars[1], bars[-1]], ["looks for the zeros", "is told them"], loc="lower right")
ax.set(xlabel="squared Frobenius error ± 2 standard errors", title="A band, p = 12 and n = 100")
ax.invert_yaxis()
plt.show()

# %% [markdown]
# How often does a 95% interval hold a covariance that is not zero? Those here are all 0.4, so a
# threshold of 0.6 is too high.


# %%
def coverage(fit: wb.PostProcessedFit, truth: Any) -> float:
    """The share of the nonzero covariances that their 95% intervals hold."""
    lower, upper = fit.interval("covariance", level=0.95, processed=True)
    return float(((lower <= truth) & (truth <= upper))[neighbours > 0].mean())


kept: dict[str, Any] = {"draws": 400, "chains": 1, "keep_draws": True}
covered = wb.Study(
    {"band, p = 12": band_rows},
    {
        "banded": wb.BandedPosterior(1, **kept),
        "threshold 0.6": wb.ThresholdedPosterior(0.6, **kept),
    },
    n=100,
    replicates=400 if lab.full else 40,
    metrics=coverage,
    seed=lab.seed,
).run()
table = covered.table().set_index("estimator")
rate, rate_error = table["mean"], table["mc_error"]
lab.claim(
    "95% intervals cover more than 90% under the right band, and less under too high a threshold",
    (rate - 3 * rate_error)["banded"] > 0.9 > (rate + 3 * rate_error)["threshold 0.6"],
    ", ".join(f"{name} {rate[name]:.3f} ± {rate_error[name]:.3f}" for name in table.index),
)
pd.DataFrame({"coverage": rate, "standard error": rate_error}).round(3)
