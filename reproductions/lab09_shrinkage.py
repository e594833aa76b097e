"""Stein and Ledoit-Wolf shrinkage, and table 2 of Ledoit and Wolf (2004)."""

# %%
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize

import workbench as wb

Array = NDArray[Any]

lab = wb.Lab("lab09_shrinkage")

# %% The design
n, p = 40, 20
stream = wb.RRandom(lab.seed)


def draw() -> tuple[wb.Observations, Array]:
    """The same data and truth as R's next draw."""
    z = stream.rnorm(p)

    def spectrum(spread: float) -> Array:
        return np.asarray(np.exp(spread * z) / np.exp(spread * z).mean())

    truth = spectrum(optimize.brentq(lambda s: spectrum(s).var() - 0.5, 0, 10, xtol=1e-14))
    rows = stream.rnorm(n * p).reshape(p, n).T * np.sqrt(truth)
    return wb.Observations(rows, mean=0), np.diag(truth)


first, first_truth = draw()

# %% Linear shrinkage
linear = wb.LedoitWolf(standardize=False).fit(first)
# corpcor always estimates the mean.
corpcor = wb.SchaferStrimmer(shrink_variances=True).fit(first.to_frame())
lab.result("ledoit_wolf", linear.covariance)
lab.result("corpcor", corpcor.covariance)
pd.DataFrame(
    [[linear.shrinkage, linear.shrinkage], [corpcor.shrinkage, corpcor.variance_shrinkage]],
    index=["Ledoit–Wolf", "corpcor"],
    columns=["weight on the target: off the diagonal", "on the diagonal"],
).round(3)

# %% Stein's estimator
sample_values = wb.spectral(first.covariance).values
gaps = np.subtract.outer(sample_values, sample_values) + np.diag(np.full(p, np.inf))
raw = n * sample_values / (n - p + 1 + 2 * sample_values * (1 / gaps).sum(axis=1))
stein = wb.Stein(standardize=False).fit(first)
lab.result("raw_stein_eigenvalues", raw)
lab.result("stein", stein.covariance)

rank = np.arange(1, p + 1)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.plot(rank, wb.spectral(first_truth).values, "k--", label="truth")
left.plot(rank, sample_values, ".-", label="S")
left.plot(rank, wb.spectral(linear.covariance).values, ".-", label="Ledoit–Wolf")
left.set(title="Shrinkage pulls the eigenvalues together")
right.axhline(0, color="0.8")
right.plot(rank, raw, "x", color="0.3", label="raw values")
right.set(title="Stein's raw values need their repair")
for ax in (left, right):
    ax.plot(rank, wb.spectral(stein.covariance).values, ".-", color="C3", label="Stein")
    ax.set(xlabel="rank", ylabel="eigenvalue", xticks=[1, 5, 10, 15, 20])
    ax.legend()
plt.show()


# %% The published table
def haff(data: wb.Observations) -> Array:
    level = (p * n - 2 * n - 2) / (p * n**2) * np.linalg.det(data.covariance) ** (1 / p)
    return np.asarray(level * np.eye(p) + n / (n + 1) * data.covariance)


def minimax(data: wb.Observations) -> Array:
    values, vectors = wb.spectral(data.covariance)
    return np.asarray(vectors * (values * n / (n + p + 1 - 2 * rank)) @ vectors.T)


def loss(fit: Any, truth: Array) -> float:
    return float(np.sum((getattr(fit, "covariance", fit) - truth) ** 2) / p)


estimators = {
    "S": wb.SampleCovariance(),
    "Ledoit–Wolf": wb.LedoitWolf(standardize=False),
    "Haff": haff,
    "Stein": wb.Stein(standardize=False),
    "minimax": minimax,
}
replicates = int(lab.inputs["replicates"])
samples = [draw() for _ in range(replicates)]
# A study's seeds are consecutive, so it meets each of R's samples once.
design = {"log-normal": lambda n, seed: samples[seed % replicates]}
study = wb.Study(design, estimators, n=n, replicates=replicates, metrics=loss, seed=lab.seed).run()

ours = study.table().set_index("estimator")
risk, error = ours["mean"], ours["mc_error"]
prial = 100 * (1 - risk / risk["S"])
lab.result("risk", risk)
lab.result("standard_error", error)
lab.result("prial", prial)

# Ledoit and Wolf (2004), table 2, from 1,000 replicates.
table = pd.DataFrame(
    {
        "published risk": [0.5372, 0.2723, 0.5120, 0.3076, 0.3222],
        "published s.e.": [0.0033, 0.0013, 0.0031, 0.0014, 0.0014],
        "published PRIAL": [0.0, 49.3, 4.7, 42.7, 40.0],
    },
    index=list(estimators),
).assign(**{"risk": risk.round(4), "s.e.": error.round(4), "PRIAL": prial.round(1)})
z = (risk - table["published risk"]) / np.hypot(error, table["published s.e."])
table.assign(**{"gap in standard errors": z.round(1)})

# %%
# Five correct cells all lie within 3.7 standard errors, 999 times in 1,000.
for name in estimators:
    lab.claim(
        f"The risk of {name} is that of Ledoit and Wolf (2004), table 2",
        abs(z[name]) < 3.7,
        f"{risk[name]:.4f} against {table['published risk'][name]:.4f}: "
        f"{abs(z[name]):.1f} combined standard errors apart",
    )
lab.claim(
    "The risk of S is (p + 1.5)/n",
    abs(risk["S"] - (p + 1.5) / n) < 3.3 * error["S"],
    f"{risk['S']:.4f} ± {error['S']:.4f} against {(p + 1.5) / n}",
)
excess = study.differences("Ledoit–Wolf").sort_values("mean")
runner_up = excess.iloc[0]
lab.claim(
    "Ledoit–Wolf has the lowest risk of the five in this design",
    (excess["mean"] > 3.7 * excess["mc_error"]).all(),
    f"on the same samples, the runner-up ({runner_up['estimator']}) loses by "
    f"{runner_up['mean']:.4f} ± {runner_up['mc_error']:.4f}",
)

figure, ax = plt.subplots(figsize=(8, 3.2), layout="constrained")
place = np.arange(len(table))
published = table["published risk"], 2 * table["published s.e."]
ax.errorbar(published[0], place - 0.13, xerr=published[1], fmt="s", ms=4, label="published")
ax.errorbar(risk, place + 0.13, xerr=2 * error, fmt="o", ms=4, label="this lab, in R and Python")
ax.set_yticks(place, list(estimators))
ax.invert_yaxis()
ax.set(xlabel="risk ± 2 standard errors", title="Ledoit and Wolf (2004), table 2")
ax.legend(loc="lower right")
plt.show()
