"""Cholesky, spectral and modified Cholesky decompositions."""

# %%
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy import stats

import workbench as wb

lab = wb.Lab("lab08_decompositions")
x = lab.inputs["x"]
n, p = x.shape
s = wb.SampleCovariance().fit(x).covariance


def heat_maps(matrices: dict[str, NDArray[Any]]) -> None:
    """Side by side, on one colour scale, with exact zeros blank."""
    size = (3.1 * len(matrices) + 0.8, 3.1)
    figure, axes = plt.subplots(1, len(matrices), figsize=size, layout="constrained")
    reach = max(np.abs(matrix).max() for matrix in matrices.values())
    for ax, (title, matrix) in zip(axes, matrices.items(), strict=True):
        image = ax.imshow(np.where(matrix, matrix, np.nan), cmap="RdBu", vmin=-reach, vmax=reach)
        ax.set_title(title, size=10)
        ax.set_xticks(range(p), x.columns, size=7)
        ax.set_yticks(range(p), x.columns, size=7)
    figure.colorbar(image, ax=axes, shrink=0.8)
    plt.show()


# %% The Cholesky decomposition
factor = wb.cholesky(s)
lab.result("cholesky_factor", factor)
lab.result("cholesky_factor_by_rows", factor)

untransposed = factor.T.copy()
untransposed[:-1, :-1] = factor[:-1, :-1]
lab.erratum(
    "The right-hand factor in the Cholesky proof holds C₁′, not C₁ (largest error in Σ)",
    printed=np.abs(factor @ untransposed - s).max(),
    correct=np.abs(factor @ factor.T - s).max(),
    truth=0,
)

# %% The spectral decomposition
values, vectors = wb.spectral(s)
root = vectors * np.sqrt(values) @ vectors.T
lab.result("eigenvalues", values)
lab.result("eigenvectors", vectors)
lab.result("symmetric_root", root)
heat_maps({"S": s, "Cholesky factor C": factor, "Symmetric square root": root})

# %% The modified Cholesky decomposition
a, d = wb.modified_cholesky(s)
residual = np.eye(p) - a
precision = residual.T / d @ residual
lab.result("coefficients", a)
lab.result("innovation_variances", d)
lab.result("precision", precision)

lab.erratum(
    "The Cholesky factor is (I − A)⁻¹D^(1/2), not A (largest error in it)",
    printed=np.abs(a - np.linalg.cholesky(s)).max(),
    correct=np.abs(np.linalg.inv(residual) * np.sqrt(d) - np.linalg.cholesky(s)).max(),
    truth=0,
)
lab.erratum(
    "The precision is (I − A)′D⁻¹(I − A), not (I − A)D⁻¹(I − A)′ (largest error in it)",
    printed=np.abs(residual / d @ residual.T - np.linalg.inv(s)).max(),
    correct=np.abs(precision - np.linalg.inv(s)).max(),
    truth=0,
)
heat_maps({"True A": lab.inputs["effects"], "A by least squares": a})

# %% Bartlett's decomposition
b, df, draws = lab.inputs["b"], 5, int(lab.inputs["draws"])
rows = np.random.default_rng(lab.seed).multivariate_normal(
    [0, 0], b, (draws, df), method="cholesky"
)
factors = np.linalg.cholesky(rows.transpose(0, 2, 1) @ rows)
entries = np.linalg.solve(wb.cholesky(b), factors)[:, *np.tril_indices(2)]
squares = entries**2
lab.result(
    "bartlett_mean_squares",
    squares.mean(axis=0),
    standard_error=stats.sem(squares),
    exact=[df, 1, df - 1],
)

corner = factors[:, 0, 0] ** 2
lab.erratum(
    "Bartlett's law is that of L⁻¹C, not of C (mean of C₁₁², against simulation)",
    printed=df,
    correct=b[0, 0] * df,
    truth=corner.mean(),
    tol=4 * stats.sem(corner) / corner.mean(),
)

figure, axes = plt.subplots(1, 3, figsize=(10, 2.8), layout="constrained")
panels = [
    ("C₁₁²", corner, "χ²(5)", stats.chi2(df)),
    ("T₁₁²", squares[:, 0], "χ²(5)", stats.chi2(df)),
    ("T₂₁", entries[:, 1], "N(0, 1)", stats.norm()),
]
for ax, (name, sample, law_name, law) in zip(axes, panels, strict=True):
    grid = np.linspace(sample.min(), np.quantile(sample, 0.999), 200)
    ax.hist(sample, grid[::6].tolist(), density=True, color="0.8", label="draws")
    ax.plot(grid, law.pdf(grid), label=law_name)
    ax.set(xlabel=name, ylabel="density")
    ax.legend(loc="upper right", fontsize=8, handlelength=1)
figure.suptitle("Bartlett's laws fit T, and not C")
plt.show()

# %% Banding the regressions
banded = {k: wb.BandedCholesky(k).fit(x) for k in range(1, 7)}
bic = {
    k: -2 * wb.log_likelihood(x, fit) + np.count_nonzero(fit.coefficients) * np.log(n)
    for k, fit in banded.items()
}
chosen = min(bic, key=lambda k: bic[k])
lab.result("bic", list(bic.values()))
lab.result("banded_covariance", banded[chosen].covariance)

true_root = np.linalg.inv(np.eye(p) - lab.inputs["effects"]) * np.sqrt(np.linspace(1, 2, p))
truth = true_root @ true_root.T
losses = {k: wb.stein_loss(fit.covariance, truth) for k, fit in banded.items()}
lab.claim(
    "BIC finds the two lags, and banding there beats S",
    chosen == 2 and losses[chosen] < wb.stein_loss(s, truth),
    f"bandwidth {chosen}; Stein's loss {losses[chosen]:.3f} against {wb.stein_loss(s, truth):.3f}",
)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
left.plot(list(bic), list(bic.values()), "o-")
left.set(xlabel="bandwidth k", ylabel="BIC", title="What the data say")
right.plot(list(losses), list(losses.values()), "o-", label="banded")
right.axhline(wb.stein_loss(s, truth), color="0.4", linestyle="--", label="S")
right.set(xlabel="bandwidth k", ylabel="Stein's loss", title="What the truth says")
right.legend()
plt.show()

# %% A lasso for each regression
lasso = wb.LassoCholesky(0.25, standardize=False, tol=1e-10)
shuffle = lab.inputs["shuffle"].astype(int) - 1
sparse, shuffled = lasso.fit(x), lasso.fit(x.iloc[:, shuffle])
# Both solvers stop within about 1e-10 of the optimality conditions, and S is well conditioned.
lab.result("lasso_coefficients", sparse.coefficients, tol=1e-8)
lab.result("lasso_precision", sparse.precision, tol=1e-8)
lab.result("shuffled_lasso_precision", shuffled.precision, tol=1e-8)

restored = shuffled.to_frame("precision").loc[x.columns, x.columns].to_numpy()
change = np.abs(restored - sparse.precision).max()
lab.claim(
    "The estimate depends on the order of the variables",
    change > 0.01,
    f"shuffling moves an entry of the precision by {change:.2f}",
)
true_whitener = np.linalg.inv(true_root)
heat_maps(
    {
        "True precision": (true_whitener.T @ true_whitener).round(12),
        "Lasso, in time order": sparse.precision,
        "Lasso, in shuffled order": restored,
    }
)
