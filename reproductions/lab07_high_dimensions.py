"""Eigenvalue spreading and eigenvector inconsistency."""

# %%
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy import integrate, stats

import workbench as wb

Array = NDArray[Any]

lab = wb.Lab("lab07_high_dimensions")
replicates = range(int(lab.inputs["replicates"]))
stream = wb.RRandom(lab.seed)


def noise(n: int, p: int) -> Array:
    """The same numbers as R's, which fills a matrix by columns."""
    return stream.rnorm(n * p).reshape(p, n).T


def eigenvalues(x: Array) -> Array:
    return wb.spectral(wb.SampleCovariance().fit(wb.Observations(x, mean=0)).covariance).values


# %% Eigenvalues spread out
n = 400
spectra = {p: eigenvalues(noise(n, p)) for p in (40, 100, 200)}
lab.result("eigenvalues", np.concatenate(list(spectra.values())))

figure, axes = plt.subplots(1, 3, figsize=(10, 3), sharex=True, sharey=True, layout="constrained")
gaps = {}
for ax, (p, values) in zip(axes, spectra.items(), strict=True):
    y = p / n
    t = np.linspace((1 - y**0.5) ** 2, (1 + y**0.5) ** 2, 2000)
    density = np.sqrt((t[-1] - t) * (t - t[0])) / (2 * np.pi * y * t)
    limit = np.interp(values, t, integrate.cumulative_trapezoid(density, t, initial=0))
    gaps[p] = stats.kstest(limit, "uniform").statistic
    ax.hist(values, int(1.5 * p**0.5), density=True, color="0.8", label="S")
    ax.plot(t, density, label="Marchenko–Pastur")
    ax.axvline(1, color="C3", linestyle=":", label="truth")
    ax.set(xlabel="eigenvalue", title=f"n = {n}, p = {p}")
axes[0].set_ylabel("density")
axes[0].legend(fontsize=8)
plt.show()

# Eigenvalues repel one another, so they fit their law to about log p / p, and not 1 / √p.
lab.claim(
    "The eigenvalues of S follow the Marchenko–Pastur law",
    all(gap < np.log(p) / p for p, gap in gaps.items()),
    "largest gap between the distribution functions: "
    + ", ".join(f"{gap:.3f} at p = {p}" for p, gap in gaps.items()),
)

# %% More data do not help
sizes = lab.inputs["sizes"].astype(int)
extremes = np.transpose(
    [np.mean([eigenvalues(noise(n, n // 2))[[-1, 0]] for _ in replicates], axis=0) for n in sizes]
)
lab.result("extreme_eigenvalues", extremes)

y = 0.5
limits = (1 + np.array([[-1], [1]]) * y**0.5) ** 2
scales = limits ** (2 / 3) * y ** (-1 / 6) * sizes ** (-2 / 3)
# The Tracy–Widom law has mean −1.21 and standard deviation 1.27.
allowed = 1.21 + 4 * 1.27 / np.sqrt(len(replicates))
misses = np.abs(extremes - limits)
lab.claim(
    "For Σ = I the extreme eigenvalues tend to (1 ± √y)²",
    (misses < allowed * scales).all() and (misses[:, -1] < misses[:, 0]).all(),
    f"{extremes[0, -1]:.3f} and {extremes[1, -1]:.3f} at n = 400, p = 200, against "
    f"{limits[0, 0]:.3f} and {limits[1, 0]:.3f}; at every n within "
    f"{(misses / scales).max():.1f} Tracy–Widom scales",
)

figure, axes = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
for ax, name, found, edge in zip(axes, ["smallest", "largest"], extremes, limits, strict=True):
    ax.plot(sizes, found, "o-", label="mean over samples")
    ax.axhline(edge[0], color="0.4", linestyle="--", label="limit")
    ax.set(xlabel="n, with p = n / 2", ylabel=f"{name} eigenvalue (truth: 1)", xticks=sizes)
axes[0].legend()
plt.show()


# %% Eigenvectors point the wrong way
def direction(p: int) -> Array:
    return np.asarray((np.arange(p) < 5) / np.sqrt(5))


def planted(z: Array, beta: float) -> wb.Observations:
    v = direction(z.shape[1])
    return wb.Observations(z + (np.sqrt(1 + beta) - 1) * np.outer(z @ v, v), mean=0)


def overlap(x: wb.Observations) -> float:
    return float((wb.PCA(1).fit(x).loadings[:, 0] @ direction(x.p)) ** 2)


def mean_overlap(n: int, p: int) -> float:
    return float(np.mean([overlap(planted(noise(n, p), 2)) for _ in replicates]))


def limiting_overlap(beta: Array) -> Array:
    return np.asarray(np.maximum(1 - y / beta**2, 0) / (1 + y / beta))


strengths = lab.inputs["strengths"]
samples = (noise(400, 200) for _ in replicates)
overlaps = np.array([[overlap(planted(z, beta)) for beta in strengths] for z in samples])
fixed = [mean_overlap(n, 25) for n in sizes]
growing = [mean_overlap(n, n // 2) for n in sizes]
lab.result("overlap_by_strength", overlaps.T)
lab.result("overlap_with_p_fixed", fixed)
lab.result("overlap_with_p_half_n", growing)

mean, error, limit = overlaps.mean(axis=0), stats.sem(overlaps), limiting_overlap(strengths)
strong = np.flatnonzero(strengths >= 2)
lab.claim(
    "The squared overlap tends to (1 − y/β²)/(1 + y/β), and not to 1",
    (np.abs(mean - limit) < 4 * error)[strong].all(),
    "; ".join(
        f"β = {strengths[k]:g}: {mean[k]:.3f} ± {error[k]:.3f}, limit {limit[k]:.3f}"
        for k in strong
    ),
)
lab.claim(
    "A component well below the threshold √y is lost",
    mean[0] < 0.05,
    f"squared overlap {mean[0]:.3f} at β = {strengths[0]:g}; a random direction has {1 / 200}",
)
lab.claim(
    "The eigenvector is consistent for fixed p, and not for p = n/2",
    1 - fixed[-1] < (1 - fixed[0]) / 4 and 1 - growing[-1] > (1 - growing[0]) / 2,
    f"from n = 50 to 400: {fixed[0]:.2f} to {fixed[-1]:.2f} at p = 25, "
    f"and {growing[0]:.2f} to {growing[-1]:.2f} at p = n/2",
)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
betas = np.linspace(0.05, 4.2, 200)
left.plot(betas, limiting_overlap(betas), "--", color="0.4", label="limit")
left.errorbar(strengths, mean, 2 * error, fmt="o", color="C1", label="mean ± 2 standard errors")
left.axvline(y**0.5, color="0.7", linestyle=":", label="threshold √y")
left.set(xlabel="strength β", ylabel="squared overlap", ylim=(-0.03, 1), title="n = 400, p = 200")
left.legend(loc="lower right")
right.plot(sizes, fixed, "o-", label="p = 25")
right.plot(sizes, growing, "o-", label="p = n / 2")
right.axhline(limit[strengths == 2].item(), color="0.4", linestyle="--", label="limit for y = ½")
right.set(xlabel="n", xticks=sizes, title="β = 2")
right.legend(loc="lower right")
plt.show()

# %% Structure is the way out
data = planted(noise(400, 200), 2)
threshold = 2 * np.sqrt(np.log(200) / 400)
estimators: dict[str, wb.Estimator[wb.Fit]] = {
    "S": wb.SampleCovariance(),
    "thresholded S": wb.Thresholding(threshold, standardize=False),
}
vectors = {k: wb.PCA(1, estimator=e).fit(data).loadings[:, 0] for k, e in estimators.items()}
lab.result("leading_vectors", np.column_stack(list(vectors.values())))

before, after = ((u @ direction(200)) ** 2 for u in vectors.values())
lab.claim(
    "Thresholding recovers a sparse component",
    1 - after < (1 - before) / 10,
    f"squared overlap {before:.3f} from S and {after:.3f} after thresholding",
)

figure, axes = plt.subplots(1, 2, figsize=(9, 3), sharey=True, layout="constrained")
for ax, (name, u) in zip(axes, vectors.items(), strict=True):
    ax.plot(range(1, 201), direction(200), drawstyle="steps-mid", color="C3", label="truth")
    ax.plot(range(1, 201), u, ".", markersize=4, label="estimate")
    ax.set(xlabel="variable", title=f"Leading eigenvector of {name}")
axes[0].set_ylabel("loading")
axes[1].legend()
plt.show()
