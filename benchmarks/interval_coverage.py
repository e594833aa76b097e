"""How often the post-processed posteriors' 95% intervals cover the true covariance.

Run `python benchmarks/interval_coverage.py [REPLICATES]`. The truth has unit variances, and a
correlation of 0.4 between neighbours only. Standard errors are over data sets.
"""

import sys

import numpy as np
import pandas as pd

import workbench as wb

SIZES = [(10, 30), (10, 100), (30, 100)]
RUN = {"draws": 500, "chains": 1, "burn_in": 0, "keep_draws": True}
MODELS = {
    "banded, true bandwidth": wb.BandedPosterior(1, **RUN),
    "banded, tuned": wb.BandedPosterior(**RUN),
    "thresholded, tuned": wb.ThresholdedPosterior(wb.CrossValidation(grid_size=12), **RUN),
}


def coverage(model: wb.Estimator, p: int, n: int, replicates: int) -> dict[str, str]:
    lag = np.abs(np.subtract.outer(range(p), range(p)))
    truth = (lag == 0) + 0.4 * (lag == 1)
    kinds = {"variances": lag == 0, "nonzero covariances": lag == 1, "zeros": lag > 1}
    shares = []
    for seed in range(replicates):
        rows = np.random.default_rng([seed, p, n]).multivariate_normal(np.zeros(p), truth, n)
        lower, upper = model.fit(rows, seed=seed).interval(level=0.95)
        covered = (lower <= truth) & (truth <= upper)
        shares.append([covered[entries].mean() for entries in kinds.values()])
    means, errors = np.mean(shares, axis=0), np.std(shares, axis=0, ddof=1) / np.sqrt(replicates)
    return {k: f"{m:.3f} ({e:.3f})" for k, m, e in zip(kinds, means, errors, strict=True)}


def main(replicates: int) -> None:
    rows = [
        {"posterior": name, "p": p, "n": n, **coverage(model, p, n, replicates)}
        for name, model in MODELS.items()
        for p, n in SIZES
    ]
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 40)
