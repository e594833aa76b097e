"""Thresholding, banding, tapering, penalised covariance and the Lam-Fan rate."""

# %%
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, stats

import workbench as wb

Array = NDArray[Any]

lab = wb.Lab("lab10_sparse_covariance")
risk_replicates, rate_replicates = map(int, lab.inputs["replicates"])


def lags(p: int) -> Array:
    return np.asarray(np.abs(np.subtract.outer(range(p), range(p))))


# %% Two kinds of zero
chain = lab.inputs["chain"]
law = wb.CovarianceDesign(np.linalg.inv(chain)).truth()
lab.result("chain_covariance", law.covariance)

# Given the middle variable, the ends' covariance is a Schur complement.
v = law.covariance
lab.erratum(
    "Zeros of Σ and of Ω are two graphs: a chain's missing edge is no zero of Σ (σ₁₃)",
    printed=chain[0, 2],
    correct=v[0, 1] * v[1, 2] / v[1, 1],
    truth=v[0, 2],
)
nodes = [1, 2, 3]
sides = {"Ω": pd.DataFrame(chain, nodes, nodes), "Σ": pd.DataFrame(v, nodes, nodes)}
pd.concat(sides, axis=1).round(2)

# %% Thresholding, banding and tapering
data = wb.Observations(lab.inputs["x"], mean=0)
n, p = lab.inputs["x"].shape
sigma = 0.7 ** lags(p)
estimators: dict[str, wb.Estimator[wb.SparseCovarianceFit]] = {
    "thresholded": wb.Thresholding(np.sqrt(np.log(p) / n), standardize=False),
    "banded": wb.Banding(3, standardize=False),
    "tapered": wb.Tapering(6, standardize=False),
}
fits = {name: estimator.fit(data) for name, estimator in estimators.items()}
for name, fit in fits.items():
    lab.result(name, fit.estimate)
lab.result("smallest_eigenvalues", [fit.smallest_eigenvalue for fit in fits.values()])
lab.result("repaired", fits["banded"].repaired(0.01).covariance)
lab.claim(
    "Dropping entries can destroy positive definiteness",
    any(fit.is_indefinite for fit in fits.values()),
    "smallest eigenvalues: "
    + ", ".join(f"{name} {fit.smallest_eigenvalue:.3f}" for name, fit in fits.items()),
)


def show_matrices(matrices: dict[str, Array]) -> None:
    figure, axes = plt.subplots(1, len(matrices), figsize=(10, 2.7), layout="compressed")
    for ax, (name, matrix) in zip(axes, matrices.items(), strict=True):
        image = ax.imshow(np.where(matrix, matrix, np.nan), cmap="RdBu", vmin=-1.2, vmax=1.2)
        ax.set(title=name, xticks=[], yticks=[])
        ax.set_xlabel(f"least eigenvalue {np.linalg.eigvalsh(matrix)[0]:.2f}", size=9)
    figure.colorbar(image, ax=axes, label="covariance")
    plt.show()


show_matrices({"truth": sigma, "S": data.covariance} | {k: f.estimate for k, f in fits.items()})

# %% Choosing the bandwidth
tuned = wb.Banding(wb.RandomSplits(50, grid=range(13)), standardize=False).fit(data, seed=lab.seed)
assert tuned.tuning is not None
lab.result("split_loss", tuned.tuning.values)
lab.result("chosen_bandwidth", tuned.bandwidth)
tuned.tuning.plot()

# %% Bias against variance
stream = wb.RRandom(100)


def draw_rows(n: int, truth: Array) -> wb.Observations:
    """The same rows as R's next draw."""
    return wb.Observations(
        stream.rnorm(n * len(truth)).reshape(-1, n).T @ wb.cholesky(truth).T, mean=0
    )


def design(
    draw: Callable[[int, Array], object], truth: Array, sizes: list[int], replicates: int
) -> Callable[[int, int], tuple[object, Array]]:
    """A study's seeds are consecutive, so it meets each of R's samples once."""
    samples = {n: [draw(n, truth) for _ in range(replicates)] for n in sizes}
    return lambda n, seed: (samples[n][seed % replicates], truth)


def squared_error(fit: wb.Fit, truth: Array) -> float:
    """Of the raw estimate, which may be indefinite."""
    matrix = fit.estimate if isinstance(fit, wb.SparseCovarianceFit) else fit.data.covariance
    return float(np.sum((matrix - truth) ** 2))


def exact_risk(weights: Array) -> float:
    return float(np.sum((1 - weights) ** 2 * sigma**2 + weights**2 * (sigma**2 + 1) / n))


risks = wb.Study(
    {"decaying": design(draw_rows, sigma, [n], risk_replicates)},
    {"S": wb.SampleCovariance(), **estimators},
    n=n,
    replicates=risk_replicates,
    metrics=squared_error,
    seed=lab.seed,
).run()
risk = risks.table().set_index("estimator")
lab.result("risk", risk["mean"])

widths = np.arange(1, 16)
banding = pd.Series([exact_risk(np.where(lags(p) <= k, 1, 0)) for k in widths], widths)
tapering = pd.Series([exact_risk(np.clip(2 - 2 * lags(p) / k, 0, 1)) for k in widths], widths)
exact = {"S": exact_risk(np.ones((p, p))), "banded": banding[3], "tapered": tapering[6]}
lab.claim(
    "The simulated risks match the exact formula",
    all(abs(risk["mean"][k] - value) < 3.6 * risk["mc_error"][k] for k, value in exact.items()),
    "; ".join(
        f"{k} {risk['mean'][k]:.2f} ± {risk['mc_error'][k]:.2f}, exactly {value:.2f}"
        for k, value in exact.items()
    ),
)
gains = risks.differences("S").set_index("estimator")
lab.claim(
    "All three beat S, and thresholding gains least",
    (gains["mean"] < -3.6 * gains["mc_error"]).all() and gains["mean"].idxmax() == "thresholded",
    "risks: " + ", ".join(f"{name} {value:.1f}" for name, value in risk["mean"].items()),
)

figure, ax = plt.subplots(figsize=(8, 3.4), layout="constrained")
for name, curve, k, color in [("banded", banding, 3, "C0"), ("tapered", tapering, 6, "C1")]:
    ax.plot(curve, color=color, label=f"{name}, exact")
    ax.errorbar(k, risk["mean"][name], 2 * risk["mc_error"][name], fmt="o", color=color)
ax.axhline(risk["mean"]["S"], color="0.4", linestyle="--", label="S")
ax.axhline(risk["mean"]["thresholded"], color="C2", linestyle=":", label="thresholded")
ax.set(xlabel="bandwidth k", ylabel="mean squared error", ylim=(0, 25))
ax.set_title("Too narrow is biased, too wide is noisy (dots: simulation)")
ax.legend(ncols=2)
plt.show()


# %% Penalties
def pair(entry: float) -> wb.Covariance:
    return wb.Covariance([[1, entry], [entry, 1]])


entries = lab.inputs["entries"]
shapes = {
    "lasso": wb.PenalizedLeastSquares(0.2, shape="lasso", multiplier=2),
    "SCAD": wb.PenalizedLeastSquares(0.2, shape="scad", multiplier=2),
    "MCP": wb.PenalizedLeastSquares(0.2, shape="mcp", multiplier=2),
}
rules = pd.DataFrame(
    {name: [rule.fit(pair(s)).estimate[0, 1] for s in entries] for name, rule in shapes.items()},
    index=entries,
)
lab.result("rules", rules)

ax = rules.plot(figsize=(5.5, 4), xlabel="sample covariance", ylabel="estimate", title="λ = 0.2")
ax.plot(entries, entries, ":", color="0.5")
plt.show()

# %% [markdown]
# Two traps. The lecture's SCAD derivative uses the signed entry, which would penalise large
# negative covariances ever more. And its λ cannot be handed to software that sums over i ≠ j. For
# the second, the judge is a general optimiser on the lecture's objectives, at s₁₂ = 0.5, λ = 0.2.

# %%
theta, a = -5.0, 3.7
large = wb.Covariance([[10, theta], [theta, 10]])
kept = wb.PenalizedLeastSquares(1, shape="scad", multiplier=2, standardize=False).fit(large)
lab.erratum(
    "SCAD's derivative depends on |θ|, not θ (its value at θ = −5, λ = 1)",
    printed=max(a - theta, 0) / (a - 1),
    correct=max(a - abs(theta), 0) / (a - 1),
    # At a minimum, the derivative is the amount by which the entry was shrunk.
    truth=abs(theta - kept.estimate[0, 1]),
)


def lecture_likelihood(entries: Array) -> float:
    """For a precision matrix with diagonal d and off-diagonal o."""
    d, o = entries
    return float(-np.log(d**2 - o**2) + 2 * d + 2 * 0.5 * o + 0.2 * abs(o) if d > abs(o) else 1e9)


d, o = optimize.fmin(lecture_likelihood, [1, -0.3], xtol=1e-9, ftol=1e-14, disp=False)
whole, half = (wb.GraphicalLasso(rho).fit(pair(0.5)).covariance[0, 1] for rho in (0.2, 0.1))
lab.result("glasso_covariance", [whole, half], tol=1e-7)
lab.erratum(
    "A penalty over i < j is glasso's with half the λ (fitted σ₁₂)",
    printed=whole,
    correct=half,
    truth=-o / (d**2 - o**2),
    tol=1e-6,
)
whole, half = (
    wb.PenalizedLeastSquares(0.2, multiplier=c).fit(pair(0.5)).estimate[0, 1] for c in (1, 0.5)
)
lab.erratum(
    "A penalty over i < j is c = ½ in least squares too (fitted σ₁₂)",
    printed=whole,
    correct=half,
    truth=optimize.minimize_scalar(lambda t: 2 * (0.5 - t) ** 2 + 0.2 * abs(t)).x,
    tol=1e-6,
)


# %% The penalised likelihood
def tridiagonal(p: int) -> Array:
    return np.asarray(np.eye(p) + 0.3 * (lags(p) == 1))


truth = tridiagonal(12)
sample = draw_rows(400, truth)
penalized = wb.PenalizedCovariance(0.12, standardize=False, tol=1e-9).fit(sample)
# Both stop within 1e-9 of stationarity, and the curvature is above 0.1.
lab.result("penalized", penalized.estimate, tol=1e-7)
if lab.live:
    lab.crosschecked("penalised likelihood", wb.crosscheck(penalized, backends="script"))
show_matrices({"truth": truth, "S": sample.covariance, "penalised": penalized.estimate})


# %% The Lam–Fan rate
def draw_s(n: int, truth: Array) -> wb.Covariance:
    p = len(truth)
    triangle = np.tril(stream.rnorm(p * p).reshape(p, p).T, -1)
    triangle += np.diag(stats.chi.ppf(stream.runif(p), n - np.arange(p)))
    root = wb.cholesky(truth) @ triangle
    return wb.Covariance(root @ root.T / n, n)


def lasso(data: Any) -> wb.SparseCovarianceFit:
    penalty = 2 * np.sqrt(np.log(data.p) / data.n)
    return wb.PenalizedCovariance(penalty, standardize=False, tol=1e-9).fit(data)


def error_over_rate(fit: wb.Fit, truth: Array) -> float:
    rate = np.count_nonzero(truth) * np.log(len(truth)) / fit.data.n
    return float(squared_error(fit, truth) / rate)


sizes, dimensions = [200 * 16**k for k in range(4)], [10, 20, 40]
rates = wb.Study(
    {f"p = {p}": design(draw_s, tridiagonal(p), sizes, rate_replicates) for p in dimensions},
    {"lasso": lasso, "S": wb.SampleCovariance()},
    n=sizes,
    replicates=rate_replicates,
    metrics=error_over_rate,
    seed=lab.seed,
).run()
ratios = rates.table()["mean"].to_numpy().reshape(len(dimensions), len(sizes), 2)
# The solvers may differ by 1e-8, in errors that are as small as 0.003.
lab.result("error_over_rate", ratios.reshape(-1, 2), tol=1e-5)

growth = ratios[-1].mean(axis=0) / ratios[0].mean(axis=0)
lab.claim(
    "Over the Lam–Fan rate, the error of S grows with p, and the lasso's does not",
    growth[0] < 1.25 and growth[1] > 1.75,
    f"from p = 10 to 40 it changes by a factor of {growth[0]:.2f} for the lasso, "
    f"and {growth[1]:.2f} for S",
)

# %% [markdown]
# The lasso's ratio rises with n. Is it bounded? For large n the objective is quadratic near the
# truth, with Hessian H = Ω ⊗ Ω. On the true support, the error is then a bias of λH⁻¹sign(Σ) plus
# noise of covariance 2H⁻¹/n. That predicts the ceiling, leaving out a few small false entries.


# %%
def ceiling(p: int) -> float:
    precision = np.linalg.inv(tridiagonal(p))
    i, j = np.nonzero(tridiagonal(p))
    inverse_hessian = np.linalg.inv(precision[np.ix_(i, i)] * precision[np.ix_(j, j)])
    bias = 2 * np.sqrt(np.log(p)) * inverse_hessian @ (i != j)
    # Entries ij and ji are one parameter.
    mirrored = (i[:, None] == j) & (j[:, None] == i)
    variance = np.trace(inverse_hessian + inverse_hessian @ mirrored)
    return float((bias @ bias + variance) / (len(i) * np.log(p)))


ceilings = np.array([ceiling(p) for p in dimensions])
errors = rates.table()["mc_error"].to_numpy().reshape(ratios.shape)
by_size = ratios[..., 0].mean(axis=0)
margin = 4 * np.linalg.norm(errors[..., 0], axis=0) / len(dimensions)
excess = by_size - ceilings.mean()
lab.claim(
    "The lasso's error over the Lam–Fan rate (p + s) log p / n is bounded, as predicted",
    (excess < margin).all() and abs(excess[-1]) < margin[-1],
    "averaged over p: "
    + ", ".join(f"{ratio:.2f} at n = {size:,}" for size, ratio in zip(sizes, by_size, strict=True))
    + f"; ceiling {ceilings.mean():.2f}, Monte Carlo error {margin[-1] / 4:.2f}",
)

figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
for k, (ax, title) in enumerate(zip(axes, ["Lasso", "S"], strict=True)):
    for m, size in enumerate(sizes):
        places = np.add(dimensions, 0.4 * (m - 1.5))
        ax.errorbar(places, ratios[:, m, k], 2 * errors[:, m, k], fmt=".-", label=f"n = {size:,}")
    ax.set(title=f"{title} (± 2 standard errors)", xlabel="p", xticks=dimensions, ylim=(0, 6))
axes[0].set_ylabel("squared error / rate")
axes[0].plot(dimensions, ceilings, "k--", label="predicted ceiling")
axes[0].legend(loc="lower center", ncols=2, fontsize=9)
plt.show()
