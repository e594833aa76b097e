# %%
import functools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import workbench as wb

lab = wb.Lab("lab04_selection")
Array = NDArray[np.float64]

# %% The lasso, cross-validated
beta = np.array([1, 0.6, 0, 0, 0.8, 0, 0, 0, 0, 0])
sigma = 0.5 ** np.abs(np.subtract.outer(np.arange(10), np.arange(10)))
grid = np.logspace(0, -4, 25)


def draw(n: int, stream: wb.RRandom, sigma: Array, beta: Array) -> Array:
    """The sample that R draws from this stream, with y as the last column."""
    x = stream.rnorm(n * len(beta)).reshape(-1, n).T @ np.linalg.cholesky(sigma).T
    return np.column_stack([x, x @ beta + stream.rnorm(n)])


def cross_validated(data: Array, stream: wb.RRandom) -> wb.RegressionFit:
    rule = wb.CrossValidation(folds=5, grid=grid, random_state=stream)
    stream.sample(len(data))  # the rule copies the stream, so move past the folds as R does
    return wb.PenalizedRegression(response=-1, penalty=rule, standardize=False, tol=1e-11).fit(data)


stream = wb.RRandom(lab.seed)
data = draw(100, stream, sigma, beta)
fits = {"lasso": cross_validated(data, stream)}
paths = {
    "lasso": wb.PenalizedRegression(response=-1, standardize=False, tol=1e-11).path(data, grid)
}

# Solved this tightly, the two sides match to 1e-8.
tuning = fits["lasso"].tuning
assert tuning is not None
lab.result("lasso: path", paths["lasso"].to_frame(), tol=1e-8)
lab.result("lasso: held-out error", tuning.values, tol=1e-8)
lab.result("lasso: penalty", tuning.penalty)
tuning.plot()

# %% SCAD, MCP and the adaptive lasso
bic = wb.BIC(grid=grid)
by_bic = {
    "SCAD": wb.PenalizedRegression(response=-1, penalty=bic, shape="scad", tol=1e-12),
    "MCP": wb.PenalizedRegression(response=-1, penalty=bic, shape="mcp", tol=1e-12),
    "adaptive": wb.PenalizedRegression(response=-1, penalty=bic, shape="adaptive", tol=1e-12),
}
for name, model in by_bic.items():
    fits[name], paths[name] = model.fit(data), model.path(data, grid)
    tuning = fits[name].tuning
    assert tuning is not None
    lab.result(f"{name}: path", paths[name].to_frame(), tol=1e-8)
    lab.result(f"{name}: BIC", tuning.values, tol=1e-8)

figure, axes = plt.subplots(2, 2, figsize=(10, 7), sharey=True, layout="constrained")
for (name, path), ax in zip(paths.items(), axes.flat, strict=True):
    coefficients = path.to_frame().to_numpy()
    noise = ax.semilogx(grid, coefficients[:, beta == 0], color="grey", linewidth=0.8)
    signal = ax.semilogx(grid, coefficients[:, beta != 0], color="tab:red")
    choice = ax.axvline(fits[name].penalty, color="black", linestyle="--", linewidth=1)
    title = f"{name}: {len(fits[name].selected)} predictors chosen"
    ax.set(title=title, xlabel="penalty λ", ylabel="coefficient", xlim=(1, 1e-4))
labels = ["true predictor", "noise predictor", "chosen λ"]
figure.legend([signal[0], noise[0], choice], labels, loc="outside lower center", ncols=3)
plt.show()

# %% As n grows
sizes = [100, 1000, 10000]
for n in sizes:
    estimates = []
    for _ in range(200 if lab.full else 3):
        data = draw(n, stream, sigma, beta)
        tuned = [cross_validated(data, stream), *(model.fit(data) for model in by_bic.values())]
        estimates += [fit.coefficients for fit in tuned]
    lab.result(f"coefficients at n = {n}", estimates, tol=1e-8)


# %%
def regression(n: int, seed: int, sigma: Array, beta: Array) -> tuple[Array, Array]:
    return draw(n, wb.RRandom(seed), sigma, beta), beta


def scores(fit: wb.RegressionFit, beta: Array) -> dict[str, float]:
    error = fit.coefficients - beta
    return {
        "exact recovery": np.array_equal(fit.support, beta != 0),
        "false predictors": float(np.sum(fit.support & (beta == 0))),
        "excess error": float(error @ sigma @ error),
    }


lasso = wb.PenalizedRegression(
    response=-1, penalty=wb.CrossValidation(folds=5, grid=grid), standardize=False
)
replicates = 200 if lab.full else 30
study = wb.Study(
    {"ten predictors": functools.partial(regression, sigma=sigma, beta=beta)},
    {"lasso": lasso, **by_bic},
    n=sizes,
    replicates=replicates,
    metrics=scores,
    seed=lab.seed,
)
table = study.run().table()
mean, error = (
    table.pivot(index="n", columns=["metric", "estimator"], values=column)
    for column in ("mean", "mc_error")
)


def by_size(metric: str, estimator: str) -> str:
    values = ", ".join(f"{value:.2g}" for value in mean[metric, estimator])
    return f"{metric} {values} at n = 100, 1,000, 10,000 ({replicates} samples each)"


lab.claim(
    "The cross-validated lasso over-selects at every n",
    (mean["exact recovery", "lasso"] < 0.5).all() and (mean["false predictors", "lasso"] > 1).all(),
    f"{by_size('exact recovery', 'lasso')}; {by_size('false predictors', 'lasso')}",
)
excess = mean["excess error", "lasso"].to_numpy()
lab.claim(
    "Yet it predicts well: its excess error falls at least fivefold with each tenfold n",
    (excess[:-1] > 5 * excess[1:]).all(),
    by_size("excess error", "lasso"),
)
for name in by_bic:
    lab.claim(
        f"The {name} penalty with BIC finds exactly the true predictors as n grows",
        mean["exact recovery", name].iloc[-1] >= 0.9,
        by_size("exact recovery", name),
    )

figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
for metric, ax in zip(("exact recovery", "false predictors", "excess error"), axes, strict=True):
    for name, style in zip(fits, ("o-", "s-", "^--", "x:"), strict=True):
        ax.errorbar(sizes, mean[metric, name], error[metric, name], fmt=style, label=name)
    ax.set(xscale="log", xlabel="observations n", ylabel=metric)
axes[2].set_yscale("log")
axes[2].legend()
figure.suptitle("The lasso by cross-validation, the others by BIC (bars: one standard error)")
plt.show()

# %% Collinearity
truth = np.array([1.0, 1.0, 0.0])
rhos = (0.3, 0.4, 0.5, 0.6, 0.65)
laws = {rho: np.array([[1, 0, rho], [0, 1, rho], [rho, rho, 1]]) for rho in rhos}
index = np.array([abs(S[2, :2] @ np.linalg.solve(S[:2, :2], truth[:2])) for S in laws.values()])
lab.result("irrepresentable index", index)


def right_signs(path: wb.PenaltyPath[wb.RegressionFit], beta: Array) -> float:
    return any(np.array_equal(np.sign(fit.coefficients), np.sign(beta)) for fit in path)


shapes = {"lasso": wb.PenalizedRegression(response=-1), "adaptive": by_bic["adaptive"]}
study = wb.Study(
    {rho: functools.partial(regression, sigma=S, beta=truth) for rho, S in laws.items()},
    {name: functools.partial(model.path, penalties=grid) for name, model in shapes.items()},
    n=1000,
    replicates=1000 if lab.full else 80,
    metrics=right_signs,
    seed=lab.seed,
)
table = study.run().table()

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
success = {}
for name in shapes:
    found = table[table["estimator"] == name]
    success[name], spread = found["mean"].to_numpy(), found["mc_error"].to_numpy()
    lab.result(f"{name}: right signs on the path", success[name], standard_error=spread)
    left.errorbar(index, success[name], spread, marker="o", label=name)
left.axvline(1, color="grey", linestyle=":")
left.set(xlabel="irrepresentable index 2ρ", ylabel="share of paths with the right signs")
left.set(title="n = 1,000", ylim=(0, 1.05))
left.legend()

# The true covariance of (X, y) in place of a sample leaves no luck to help.
loadings = np.vstack([np.eye(3), truth])
limits = {}
for rho, S in laws.items():
    joint = loadings @ S @ loadings.T + np.diag([0, 0, 0, 1])
    limits[rho] = shapes["lasso"].path(wb.Covariance(joint), np.geomspace(1, 0.001, 60))
limit = limits[0.65].to_frame().set_axis(["x₁", "x₂", "x₃ (no effect)"], axis=1)
limit.plot(ax=right, logx=True, style=["-", "--", "-"], xlim=(1, 0.001))
right.set(
    xlabel="penalty λ", ylabel="coefficient", title="The lasso on the true covariance, ρ = 0.65"
)
plt.show()

reachable = np.array([right_signs(path, truth) for path in limits.values()], bool)
below, above = index < 1, index > 1
lab.claim(
    "Below an irrepresentable index of 1, the lasso's path has the right signs",
    (success["lasso"][below] > 0.9).all() and reachable[below].all(),
    f"at worst in {success['lasso'][below].min():.0%} of samples at n = 1,000, and in "
    f"{reachable[below].sum()} of {below.sum()} designs with the true covariance",
)
coin_error = 0.5 / np.sqrt(study.replicates)
lab.claim(
    "Above 1, it has them about half the time at best, and never with the true covariance",
    (success["lasso"][above] < 0.5 + 3.3 * coin_error).all() and not reachable[above].any(),
    f"in {success['lasso'][above].min():.0%} to {success['lasso'][above].max():.0%} of samples "
    f"(standard error {coin_error:.0%}), and in {reachable[above].sum()} of {above.sum()} designs",
)
lab.claim(
    "The adaptive lasso does not need that condition",
    (success["adaptive"][above] > 0.9).all(),
    f"above an index of 1, it has the signs in {success['adaptive'][above].min():.0%} at worst",
)
pd.DataFrame(success, index=pd.Index(index, name="irrepresentable index")).round(2)
